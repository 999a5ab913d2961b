package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/archive/archivetest"
	"github.com/curvehouse/curvehouse/store"
)

func (w *world) answers() map[string]string {
	w.t.Helper()
	s, _, stop := w.serve()
	defer stop()
	return s.answers()
}

func TestRebuildNeedsNoGitHub(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.history()
	want := w.answers()
	// Another GitHub, as a stopped server's last check may still reach the first.
	w = newWorld(t).with("CURVEHOUSE_DATA=" + w.data())
	w.gh.SetDown(true)
	contains(t, w.ok("rebuild"), "Rebuilt 5 runs")

	must(t, os.WriteFile(filepath.Join(w.data(), store.FileName), []byte("not a database"), 0o600))
	contains(t, w.fails("runs"), "curvehouse rebuild")
	w.ok("rebuild")
	same(t, w.gh.Requests(""), nil)
	same(t, w.answers(), want)
}

func TestVerifyNamesADamagedFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	run := official(100, 1)
	w.ingest(run)
	for path, content := range filesIn(t, w.data()) {
		if content == string(run.Artifacts[0].Data) {
			must(t, os.WriteFile(path, []byte("rot"), 0o600))
		}
	}
	got := w.run("verify").expect(t, 1)
	contains(t, got.stdout, "results_bmk of run 100", "damaged")
	contains(t, got.stderr, "verification found")
	contains(t, w.fails("rebuild"), "damaged", "--skip-damaged")
	same(t, w.runs()["100"].Points, sweepPoints)

	w.ingest(official(200, 2))
	contains(t, w.run("rebuild", "--skip-damaged").expect(t, 0).stderr, "Run 100: Its results are left out")
	same(t, []int{w.runs()["100"].Points, w.runs()["200"].Points}, []int{0, sweepPoints})
	w.ok("runs", "--catalog", tempFile(t, "catalog.json", []byte(`{"models": [{"key": "mine", "aliases": ["dsr2"]}]}`)))
	w.ok("retract", "200", "--reason", "the rest still works")
}

func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path] = readFile(t, path)
		}
		return err
	}))
	return files
}

func TestANewerArchiveIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ingest(official(100, 1))
	markers, err := filepath.Glob(filepath.Join(w.data(), "archive", "format*"))
	must(t, err)
	must(t, os.WriteFile(markers[0], fmt.Appendf(nil, `{"format": %d}`, archive.Format+1), 0o600))
	before := filesIn(t, w.data())
	for _, args := range [][]string{{"serve"}, {"runs"}, {"ingest", "100"}, {"verify"}, {"rebuild"}} {
		contains(t, w.fails(args...), "newer Curvehouse")
	}
	same(t, filesIn(t, w.data()), before)
}

func TestOnSeaweedFS(t *testing.T) {
	t.Parallel()
	s3 := archivetest.SeaweedFS(t)
	on := func(t *testing.T, prefix string) *world {
		t.Parallel()
		return newWorld(t).with(s3.Env()...).with("CURVEHOUSE_ARCHIVE=" + s3.Location + "/" + prefix)
	}

	t.Run("the data folder is lost", func(t *testing.T) {
		w := on(t, "lost")
		p, s := w.startServer()
		w.history()
		want := s.answers()
		p.stop()
		must(t, os.RemoveAll(w.data()))
		w.gh.SetDown(true)
		_, s = w.startServer()
		same(t, s.answers(), want)
		w.ok("verify")
	})

	t.Run("a second writer fails", func(t *testing.T) {
		first := on(t, "writers")
		second := first.elsewhere()
		first.startServer()
		first.ingest(sweep(1, 1))
		second.startServer()
		first.ok("stage", "1")
		contains(t, second.fails("retract", "1", "--reason", "a race"), "another writer", "--follow")
		same(t, first.runs()["1"].State, "staged")
		first.ok("verify")
	})

	t.Run("a replica follows", func(t *testing.T) {
		w := on(t, "replica")
		p, writer := w.startServer()
		w.ingest(official(100, 1), sweep(200, 1))
		follower := w.elsewhere().with("GITHUB_TOKEN=")
		_, replica := follower.startServer("--follow", writer.url)

		w.ok("stage", "200")
		eventually(t, "the replica shows the staged run", func() bool { return follower.runs()["200"].State == "staged" })
		w.gh.AddRun(sweep(300, 2))
		contains(t, replica.get("/inference?unofficialRun=300&format=json"), `"run_id":"300"`)
		contains(t, follower.ok("stage", "300"), "300 staged")
		eventually(t, "the replica shows its own change", func() bool { return follower.runs()["300"].State == "staged" })
		same(t, replica.answers(), writer.answers())

		p.stop()
		replica.stillServes(1)
		contains(t, follower.fails("unstage", "300"), "cannot reach its writer")
	})
}
