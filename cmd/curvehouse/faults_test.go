package main

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/archive/archivetest"
	"github.com/curvehouse/curvehouse/store"
)

// stillServes checks that run 100 is on the pages, also one that no cache holds.
func (s site) stillServes(fresh int) {
	s.t.Helper()
	contains(s.t, s.get("/inference"), "B200")
	s.get("/runs/100")
	contains(s.t, s.get(fmt.Sprint("/calculator?format=json&target=", 50+fresh)), `"run_id":"100"`)
	same(s.t, len(decode[[]any](s.t, s.get("/api/v1/runs/100/points"))), sweepPoints)
}

func TestAFullDisk(t *testing.T) {
	t.Parallel()
	// The archive's files are small, so the second limit stops the database alone.
	for name, limit := range map[string]uint64{"archive": 0, "database": 8 << 10} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.ingest(official(100, 1))
			w.gh.AddRun(sweep(200, 1))
			p, s := w.startServer()

			p.limitFiles(limit)
			refusal := strings.ToLower(w.fails("stage", "200"))
			contains(t, refusal, "file too large")
			s.stillServes(1)
			w.fails("stage", "200")
			s.stillServes(2)

			p.limitFiles(math.MaxUint64)
			if name == "database" {
				contains(t, refusal, "is archived")
				eventually(t, "the archived change lands", func() bool { return w.runs()["200"].Points == sweepPoints })
			} else {
				same(t, len(w.runs()), 1)
			}
			contains(t, w.ok("stage", "200"), "200 staged: 4 points")
			s.get("/readyz")
			w.ok("verify")

			// Stopping cannot write its checkpoint now, and must lose nothing by that.
			p.limitFiles(limit)
			p.signal(syscall.SIGTERM)
			same(t, w.runs()["200"].State, "staged")
			w.ok("verify")
		})
	}
}

func TestAFullDiskUnderAChangeToAStoredRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ingest(official(100, 1))
	p, s := w.startServer()
	for id := range int64(4) { // the database's log grows past the limit, and no archive file does
		w.ingest(sweep(200+id, 1))
	}
	p.limitFiles(8 << 10)
	contains(t, w.fails("stage", "200"), "is archived")
	s.stillServes(1)
	p.limitFiles(math.MaxUint64)
	eventually(t, "the archived change lands", func() bool { return w.runs()["200"].State == "staged" })
	w.ok("verify")
	p.signal(syscall.SIGKILL)
	w.ok("verify")
}

func TestAFailedCommitThenCleanStopsLoseNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p, s := w.startServer()
	w.gh.AddRun(sweep(100, 1))
	w.ok("publish", "100")
	point := decode[[]struct{ ID string }](t, s.get("/api/v1/runs/100/points"))[0].ID
	log, err := os.Stat(filepath.Join(w.data(), store.FileName+".wal"))
	must(t, err)
	p.limitFiles(uint64(log.Size()) + 100)
	contains(t, w.fails("retract", "100", "--point", point, "--reason", "noisy"), "is archived")
	p.limitFiles(math.MaxUint64)
	p.stop()
	for range 2 {
		same(t, w.runs()["100"].Points, sweepPoints-1)
	}
	w.ok("verify")
}

func TestGitHubFaults(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ingest(official(100, 1))
	w.gh.AddRun(sweep(200, 1))
	github := newRelay(t, w.gh.URL)
	_, s := w.with("CURVEHOUSE_GITHUB_URL=" + github.url).startServer()

	arrived, release := github.hold("/runs/200")
	slow := w.start("ingest", "200")
	eventually(t, "GitHub is asked", arrived)
	s.stillServes(1)
	release()
	slow.wait().expect(t, 0)

	w.gh.AddRun(sweep(300, 2))
	github.down()
	contains(t, w.fails("ingest", "300"), "GitHub is unavailable")
	s.stillServes(2)

	github.mend()
	w.gh.CutDownloads(1000)
	contains(t, w.fails("ingest", "300"), "300")
	s.stillServes(3)
	same(t, len(w.runs()), 2)

	w.gh.ClearFaults()
	w.gh.CutDownloads(1)
	contains(t, w.ok("ingest", "300"), "4 points, 1 eval")
	w.ok("verify")
	same(t, w.gh.TokenLeaked(), false)
}

func TestS3Faults(t *testing.T) {
	t.Parallel()
	s3 := archivetest.FakeS3(t)
	relay := newRelay(t, s3.URL)
	s3.URL = relay.url
	w := newWorld(t).with(s3.Env()...).with("CURVEHOUSE_ARCHIVE="+s3.Location, "AWS_MAX_ATTEMPTS=1")
	p, s := w.startServer()
	w.ingest(official(100, 1), sweep(200, 1))

	arrived, release := relay.hold("/journal/")
	slow := w.start("stage", "200")
	eventually(t, "S3 is asked", arrived)
	s.stillServes(1)
	release()
	slow.wait().expect(t, 0)

	point := "/points/" + decode[[]struct{ ID string }](t, s.get("/api/v1/runs/100/points"))[0].ID
	arrived, release = relay.hold("/blobs/")
	var rows sync.WaitGroup
	for i := range 16 { // more than may work at once
		rows.Go(func() {
			_, row := s.try(fmt.Sprint(point, "/row?n=", i))
			contains(t, row, "infmax_model_prefix")
		})
	}
	eventually(t, "S3 is asked for a row", arrived)
	contains(t, s.get(point), "Where the time went")
	release()
	rows.Wait()

	relay.down()
	contains(t, w.fails("unstage", "200"), "archive")
	s.stillServes(2)
	p.stop()
	_, s = w.startServer()
	s.stillServes(3)
	same(t, w.runs()["200"].State, "staged")
	contains(t, w.elsewhere().start("runs").wait().expect(t, 1).stderr, s3.Location)

	// The write arrives and its answer is lost: the change must land once, or not at all.
	relay.set(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method != http.MethodPut || !strings.Contains(r.URL.Path, "/journal/") {
			next.ServeHTTP(out, r)
			return
		}
		next.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	})
	w.fails("unstage", "200")
	eventually(t, "the server finds its own entry", func() bool { return w.runs()["200"].State == "unofficial" })

	cuts := relay.cut("/archive/")
	_, restored := w.elsewhere().startServer()
	same(t, restored.answers(), s.answers())
	same(t, cuts.Load() > 0, true)
	w.ok("verify")
}

func TestReadersSeeWholeRunsDuringWrites(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ingest(official(100, 1))
	_, s := w.startServer()
	var readers sync.WaitGroup
	written := make(chan struct{})
	defer readers.Wait()
	defer close(written)
	for path, whole := range map[string]func(body string) bool{
		"/api/v1/benchmarks?model=dsr1": func(body string) bool { return strings.Count(body, `"conc"`) == sweepPoints },
		"/api/v1/export?state=all":      func(body string) bool { return strings.Count(body, "\n")%sweepPoints == 1 },
		"/inference?staged=1":           func(body string) bool { return strings.Contains(body, "</html>") },
	} {
		readers.Go(func() {
			for {
				if status, body := s.try(path); status != http.StatusOK || !whole(body) {
					t.Errorf("GET %s answered %d: %.1000s", path, status, body)
					return
				}
				select {
				case <-written:
					return
				default:
				}
			}
		})
	}
	for id := range int64(4) {
		run := fmt.Sprint(w.gh.AddRun(sweep(200+id, 1+float64(id)/10)).ID)
		w.ok("stage", run)
		w.ok("publish", run)
		w.ok("retract", run, "--reason", "a trial")
	}
}
