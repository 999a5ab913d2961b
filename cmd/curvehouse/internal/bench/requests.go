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
	"slices"
	"strconv"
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
	path := b.benchmarksPath()
	b.compare("`/api/v1/benchmarks`, first request after a start", "ms", b.byTurns(7, func(b *bench, _ int) float64 {
		b.restart()
		return timed(func() { b.get(path) })
	}))
	var body bytes.Buffer
	fetch(&body, http.MethodGet, b.server.URL+path)
	file := filepath.Join(b.data, "answer.gz")
	check(os.WriteFile(file, body.Bytes(), 0o600))
	bare := must(rig.Serve(must(os.Executable()), nil, "-bare", file))
	defer func() { check(bare.Stop()) }()
	var ofBare []float64
	rates := b.byTurns(5, func(one *bench, _ int) float64 {
		own := rate(one.server.URL + path)
		if one == b {
			ofBare = append(ofBare, own/rate(bare.URL))
		}
		return own
	})
	rows := gjson.GetBytes(b.read(path), "#").Int()
	b.compare(fmt.Sprintf("`/api/v1/benchmarks`, %d rows, gzip, %d connections, cached", rows, connections), "requests/s", rates)
	b.report("The same, as a share of a bare handler's rate", "%.2f", median(ofBare))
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
