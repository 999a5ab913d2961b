package server_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/server"
)

var asOwner = []string{"Authorization", "Bearer " + adminToken}

// bulkySite has a run with a log of several megabytes and an artifact of noise. It gives the paths of what can be downloaded.
func bulkySite(t *testing.T, noiseBytes int64) (s *site, log string, paths map[string]string) {
	t.Parallel()
	s = newSite(t)
	log = strings.Repeat("a \"quoted\" line of <text>, naïve and 長い\n", 60_000) + "the end"
	noise := standin.Artifact{ID: 77, Name: "profiles", Data: must(io.ReadAll(io.LimitReader(rand.NewChaCha8([32]byte{}), noiseBytes)))}
	s.add(official(1, march(1, 8), append(standin.JobResults(sweep(1)...), standin.ServerLog(sweep(1)[0], log), noise)...))
	point := s.firstPoint("1")
	paths = map[string]string{
		"artifact": "/runs/1/artifacts/77",
		"log":      "/points/" + point + "/log?format=text",
		"JSON log": "/api/v1/server-log?id=" + point,
		"CSV":      "/api/v1/export",
		"JSON":     "/api/v1/export?format=json",
		"Parquet":  "/api/v1/export?format=parquet",
	}
	s.get(paths["artifact"]).is(http.StatusOK)
	s.get(paths["log"]).is(http.StatusOK)
	return s, log, paths
}

func TestEveryDownloadCanBeResumed(t *testing.T) {
	s, log, paths := bulkySite(t, 1000)
	same(t, "the log", s.get(paths["log"]).Body.String() == log, true)
	same(t, "the log as JSON", decode[object](s.get(paths["JSON log"]))["serverLog"] == log, true)
	for name, path := range paths {
		whole := s.get(path).is(http.StatusOK)
		etag := whole.Header().Get("ETag")
		rest := s.get(path, "Range", "bytes=100-", "If-Range", etag, "Accept-Encoding", "gzip").is(http.StatusPartialContent)
		same(t, name+": the rest", bytes.Equal(rest.Body.Bytes(), whole.Body.Bytes()[100:]), true)
		size := whole.Body.Len()
		same(t, name+": its range", rest.Header().Get("Content-Range"), fmt.Sprintf("bytes 100-%d/%d", size-1, size))
		s.get(path, "Range", "bytes=99999999-").is(http.StatusRequestedRangeNotSatisfiable)
		s.get(path, "If-None-Match", etag).is(http.StatusNotModified)
		same(t, name+": HEAD", s.send(http.MethodHead, path, nil).is(http.StatusOK).Body.Len(), 0)
		if zipped := s.get(path, "Accept-Encoding", "gzip"); zipped.Header().Get("Content-Encoding") == "gzip" {
			same(t, name+": gzipped", bytes.Equal(must(io.ReadAll(must(gzip.NewReader(zipped.Body)))), whole.Body.Bytes()), true)
		}
	}

	etag := s.get(paths["CSV"]).Header().Get("ETag")
	s.add(official(2, march(2, 8), results(sweep(2))))
	same(t, "rows of an export that has changed", len(s.get(paths["CSV"], "Range", "bytes=100-", "If-Range", etag).csv()), 6)
}

// stalledReader is a client that takes no bytes until it is released.
type stalledReader struct {
	*httptest.ResponseRecorder
	reached func()
	release <-chan struct{}
}

func (r stalledReader) Write(p []byte) (int, error) {
	r.reached()
	<-r.release
	return r.ResponseRecorder.Write(p)
}

// stall leaves a visitor's request at its first bytes until the test ends, and gives its status.
func (s *site) stall(path string) int {
	reached, release := make(chan struct{}), make(chan struct{})
	client := stalledReader{ResponseRecorder: httptest.NewRecorder(), reached: sync.OnceFunc(func() { close(reached) }), release: release}
	var served sync.WaitGroup
	served.Go(func() { s.server.ServeHTTP(client, httptest.NewRequest(http.MethodGet, path, nil)) })
	s.t.Cleanup(func() {
		close(release)
		served.Wait()
	})
	<-reached
	return client.Code
}

func TestStalledExportsHoldUpNobodyAndAreBounded(t *testing.T) {
	s, _, paths := bulkySite(t, 1000)
	for range 4 {
		for _, name := range []string{"CSV", "Parquet", "log"} {
			same(t, name, s.stall(paths[name]), http.StatusOK)
		}
	}
	same(t, "a visitor's rows", len(s.get(paths["CSV"]).csv()), 3)

	for stalled := 0; s.stall(paths["CSV"]) == http.StatusOK; stalled++ {
		if stalled > 50 {
			t.Fatal("nothing bounds stalled exports")
		}
	}
	same(t, "Retry-After", s.get(paths["CSV"]).is(http.StatusServiceUnavailable).Header().Get("Retry-After"), "5")
	same(t, "the owner's rows", len(s.get(paths["CSV"], asOwner...).csv()), 3)
	s.get("/inference?format=png").is(http.StatusOK)
}

func TestAVisitorWhoStopsReadingIsDropped(t *testing.T) {
	s, _, paths := bulkySite(t, 40<<20)
	s.server.(*server.Server).Stalling(200 * time.Millisecond)
	ended := make(chan struct{})
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer close(ended)
		s.server.ServeHTTP(w, r)
	}))
	defer listening.Close()
	response, err := http.Get(listening.URL + paths["artifact"])
	must(0, err)
	defer response.Body.Close()
	select {
	case <-ended:
	case <-time.After(time.Minute):
		t.Fatal("the server still waits for the client")
	}
	_, err = io.Copy(io.Discard, response.Body)
	same(t, "the download's end", fmt.Sprint(err), "unexpected EOF")
}

func TestPastTheLimitCostlyWorkIsRefusedButNotPagesOrTheOwner(t *testing.T) {
	s, _, paths := bulkySite(t, 1000)
	s.server.(*server.Server).Crowded(t.Context())
	const picture = "/inference?format=png"
	for _, path := range []string{picture, paths["CSV"], paths["Parquet"], paths["log"], paths["JSON log"]} {
		refused := s.get(path).is(http.StatusServiceUnavailable).says("try again shortly")
		same(t, path, []string{refused.Header().Get("Retry-After"), refused.Header().Get("Content-Disposition")}, []string{"5", ""})
		s.get(path, asOwner...).is(http.StatusOK)
	}
	same(t, "a refused page asks again", s.get(paths["log"]).html().Find("body").AttrOr("data-refresh", ""), "5")
	for _, path := range []string{"/inference", "/runs/1", "/historical", "/runs", "/api/v1/benchmarks?model=dsr1"} {
		s.get(path).is(http.StatusOK)
	}
	s.add(official(2, march(2, 8), results(sweep(2))))
}

func TestWorkStopsWithItsClientUnlessAnotherWantsIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	builds := make(chan context.Context)
	finish := make(chan struct{})
	s.server.(*server.Server).RouteCached("/slow", func(ctx context.Context) error {
		builds <- ctx
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-finish:
			return nil
		}
	})
	ask := func(ctx context.Context) <-chan int {
		status := make(chan int, 1)
		go func() { status <- s.serve(httptest.NewRequestWithContext(ctx, http.MethodGet, "/slow", nil)).Code }()
		return status
	}
	leaving, leave := context.WithCancel(t.Context())
	first := ask(leaving)
	work := <-builds
	second := ask(t.Context())
	time.Sleep(50 * time.Millisecond) // so that it most likely waits for the first's work
	leave()
	<-work.Done()
	<-builds
	close(finish)
	same(t, "statuses", []int{<-first, <-second}, []int{499, http.StatusOK})
	same(t, "a failure in the log", strings.Contains(s.log.String(), "level=ERROR"), false)
}

func TestAPointsRowIsUnpackedOnlyOnItsOwnPage(t *testing.T) {
	s := world(t)
	point := s.get("/points/" + s.firstPoint("201")).is(http.StatusOK).omits(`"tput_per_gpu"`)
	row := s.get(point.href("The row as uploaded")).is(http.StatusOK).says(`"tput_per_gpu": 1500`)
	same(t, "the row's throughput", decode[object](s.get(row.href("JSON")))["tput_per_gpu"], any(1500.0))
}

func TestAHugeAnswerIsSentWholeAndNotKept(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	noise := must(io.ReadAll(io.LimitReader(rand.NewChaCha8([32]byte{}), 9<<20)))
	builds := 0
	s.server.(*server.Server).RouteBytes("/huge", func() []byte {
		builds++
		return noise
	})
	same(t, "plain", bytes.Equal(s.get("/huge").is(http.StatusOK).Body.Bytes(), noise), true)
	zipped := s.get("/huge", "Accept-Encoding", "gzip")
	same(t, "its length", zipped.Header().Get("Content-Length"), fmt.Sprint(zipped.Body.Len()))
	same(t, "gzipped", bytes.Equal(must(io.ReadAll(must(gzip.NewReader(zipped.Body)))), noise), true)
	same(t, "builds", builds, 2)
}

func TestAnAgentsCallStopsWithItsClient(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	waiting := s.server.(*server.Server).Jammed(t.Context())
	leaving, leave := context.WithCancel(t.Context())
	call := httptest.NewRequestWithContext(leaving, http.MethodPost, "/mcp", strings.NewReader(`{"jsonrpc":"2.0","id":1,`+
		`"method":"tools/call","params":{"name":"find_runs","arguments":{}}}`))
	call.Header.Set("Content-Type", "application/json")
	call.Header.Set("Accept", "application/json, text/event-stream")
	go s.serve(call)
	awaitWaiting := func(n int64) {
		for deadline := time.Now().Add(time.Minute); waiting() != n; time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%d requests wait, want %d", waiting(), n)
			}
		}
	}
	awaitWaiting(1)
	leave()
	awaitWaiting(0)
}
