package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tidwall/gjson"

	"github.com/curvehouse/curvehouse/cmd/curvehouse/internal/rig"
)

const connections = 16

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections, DisableCompression: true}}

// fetch sends a request and copies its answer, still compressed, to w.
func fetch(w io.Writer, method, url string) (gzipped bool) {
	request := must(http.NewRequest(method, url, nil))
	request.Header.Set("Accept-Encoding", "gzip")
	if method == http.MethodPost {
		request.Header.Set("Authorization", "Bearer "+rig.AdminToken)
	}
	response, err := client.Do(request)
	check(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		check(fmt.Errorf("%s %s: %s", method, url, response.Status))
	}
	must(io.Copy(w, response.Body))
	return response.Header.Get("Content-Encoding") == "gzip"
}

func (b *bench) get(path string)  { fetch(io.Discard, http.MethodGet, b.server.URL+path) }
func (b *bench) post(path string) { fetch(io.Discard, http.MethodPost, b.server.URL+path) }

func (b *bench) read(path string) []byte {
	var body bytes.Buffer
	if fetch(&body, http.MethodGet, b.server.URL+path) {
		return must(io.ReadAll(must(gzip.NewReader(&body))))
	}
	return body.Bytes()
}

// nightlyRuns gives the generated runs of the newest night: one for each model.
func (b *bench) nightlyRuns() []gjson.Result {
	runs := gjson.GetBytes(b.read("/api/v1/runs?state=official"), "runs").Array()
	date := runs[0].Get("date").String()
	return slices.DeleteFunc(runs, func(run gjson.Result) bool { return run.Get("date").String() != date })
}

// benchmarksPath asks for the model whose rows are nearest to 600.
func (b *bench) benchmarksPath() string {
	off := func(run gjson.Result) int { return int(math.Abs(run.Get("points").Float() - 600)) }
	nearest := slices.MinFunc(b.nightlyRuns(), func(x, y gjson.Result) int { return off(x) - off(y) })
	return "/api/v1/benchmarks?model=" + nearest.Get("models.0").String()
}

// measurePages asks a fresh server for each page under a new URL, so no answer
// comes from its cache, for every model and scenario in turn.
func (b *bench) measurePages() {
	b.restart()
	runs := b.nightlyRuns()
	points := make([]string, len(runs))
	for i, run := range runs {
		points[i] = gjson.GetBytes(b.read("/api/v1/runs/"+run.Get("id").String()+"/points"), "3.id").String()
	}
	b.restart()
	var all []float64
	pages := []string{
		"/inference", "/inference?unofficialRun=", "/evaluation", "/compare", "/compare?i_gpus=b200,mi355x",
		"/calculator", "/historical", "/reliability", "/runs", "/runs/", "/points/",
	}
	for _, page := range pages {
		times := repeat(60, func(i int) float64 {
			run := runs[i%len(runs)]
			scenario := []string{"8k/1k", "1k/1k"}[i/len(runs)%2]
			path := page
			query := fmt.Sprintf("g_model=%s&i_seq=%s&n=%d", run.Get("models.0"), scenario, i)
			switch page {
			case "/inference?unofficialRun=", "/runs/":
				path += run.Get("id").String()
			case "/points/":
				path += points[i%len(runs)]
			case "/runs":
				query = fmt.Sprintf("page=%d&n=%d", 1+i%3, i)
			}
			separator := "?"
			if strings.Contains(path, "?") {
				separator = "&"
			}
			return timed(func() { b.get(path + separator + query) })
		})
		all = append(all, times...)
		name := regexp.MustCompile(`[=/]$`).ReplaceAllString(page, "${0}ID")
		b.report("`"+name+"`, not cached: median, p95, worst", "%.0f, %.0f, %.0f ms",
			median(times), quantile(times, 0.95), slices.Max(times))
	}
	b.report("All of these pages, not cached: p95", "%.0f ms", quantile(all, 0.95))
	b.get("/inference")
	cached := repeat(200, func(int) float64 { return timed(func() { b.get("/inference") }) })
	b.report("`/inference`, cached", "%.2f ms", median(cached))
	rate(b.server.URL + b.benchmarksPath())
	b.report("Peak memory over those pages and the API under load", "%d MB", b.peakMegabytes())

	for _, format := range []string{"svg", "png"} {
		times := repeat(20, func(i int) float64 {
			path := fmt.Sprintf("/inference?unofficialRun=%s&format=%s&n=%d", runs[i%len(runs)].Get("id"), format, i)
			return timed(func() { b.get(path) })
		})
		b.report("A run's chart as "+format+", not cached: median, p95", "%.0f, %.0f ms", median(times), quantile(times, 0.95))
	}
	b.report("Peak memory with those pictures", "%d MB", b.peakMegabytes())

	// A filter by decision reviews every run, once.
	first := timed(func() { b.get("/runs?decision=blocked") })
	next := timed(func() { b.get("/runs?decision=look") })
	b.report("`/runs?decision=`: first, next", "%.0f, %.0f ms", first, next)
}

func (b *bench) peakMegabytes() int {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", b.server.PID())))
	peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)
	return must(strconv.Atoi(string(peak[1]))) * 1024 / 1e6
}

// rate gives the requests a second that some connections get in two seconds.
func rate(url string) float64 {
	var done atomic.Int64
	var clients sync.WaitGroup
	end := time.Now().Add(2 * time.Second)
	took := timed(func() {
		for range connections {
			clients.Go(func() {
				for time.Now().Before(end) {
					fetch(io.Discard, http.MethodGet, url)
					done.Add(1)
				}
			})
		}
		clients.Wait()
	})
	return 1000 * float64(done.Load()) / took
}

func (b *bench) measureAPI() {
	b.restart()
	path := b.benchmarksPath()
	b.report("`/api/v1/benchmarks`, first request after a start", "%.0f ms", timed(func() { b.get(path) }))
	var body bytes.Buffer
	fetch(&body, http.MethodGet, b.server.URL+path)
	file := filepath.Join(b.data, "answer.gz")
	check(os.WriteFile(file, body.Bytes(), 0o600))
	bare := must(rig.Serve(must(os.Executable()), nil, "-bare", file))
	defer func() { check(bare.Stop()) }()
	var ratios []float64
	ours := repeat(5, func(int) float64 {
		own := rate(b.server.URL + path)
		ratios = append(ratios, own/rate(bare.URL))
		return own
	})
	rows := gjson.GetBytes(b.read(path), "#").Int()
	b.report(fmt.Sprintf("`/api/v1/benchmarks`, %d rows, gzip, %d connections, cached", rows, connections),
		"%.0f requests/s, %.2f of a bare handler", median(ours), median(ratios))
}

// serveBare sends the same bytes with nothing else to do.
func serveBare(file string) {
	body := must(os.ReadFile(file))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	fmt.Println("at http://" + listener.Addr().String())
	go func() {
		check(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", strconv.Itoa(len(body)))
			_, _ = w.Write(body)
		})))
	}()
	<-stop
}
