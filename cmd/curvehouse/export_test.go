package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/archive/archivetest"
)

const everyPoint = "SELECT run_id, date, conc, gpus, metrics FROM points WHERE state = 'official' ORDER BY run_id, conc"

func TestExport(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.serve()
	w.history()
	want := w.sql(everyPoint)

	for line, rows := range map[string]int{
		"": 7, "--state all": 19, "--state staged": 4, "--run 600,500": 8, "--table evals": 2,
		"--model dsr1 --hardware b200 --framework sglang": 7, "--hardware h100": 0, "--from 2026-02-01": 3, "--to 2026-01-31 --out -": 4,
	} {
		if got := strings.Count(w.ok(strings.Fields("export "+line)...), "\n") - 1; got != rows {
			t.Errorf("export %s gave %d rows, want %d", line, got, rows)
		}
	}

	for name, start := range map[string]string{"points.csv": "id,", "points.json": "[", "points.parquet": "PAR1"} {
		path := tempFile(t, name, []byte("old"))
		same(t, w.ok("export", "--out", path), "")
		same(t, readFile(t, path)[:len(start)], start)
		other := w.elsewhere()
		other.ok("import", "--as", "official", path)
		same(t, other.sql(everyPoint), want)
	}

	lake := filepath.Join(t.TempDir(), "lake")
	contains(t, w.fails("export", "--format", "parquet", "--out", lake, "--hardware", "h100"), "no rows match")
	w.ok("export", "--format", "parquet", "--out", lake)
	parts, err := filepath.Glob(filepath.Join(lake, "month=2026-0[12]", "*.parquet"))
	must(t, err)
	same(t, len(parts), 2)
	ordinary := filepath.Join(t.TempDir(), "ordinary")
	must(t, os.WriteFile(ordinary, nil, 0o666))
	same(t, modeOf(t, parts[0]), modeOf(t, ordinary))
	contains(t, w.fails("export", "--format", "parquet", "--out", lake), "holds a lake already")
	other := w.elsewhere()
	other.ok("import", "--as", "official", lake)
	same(t, other.sql(everyPoint), want)

	target := tempFile(t, "target", nil)
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(target, link))
	w.ok("export", "--out", link)
	same(t, readFile(t, target), w.ok("export"))
	contains(t, w.fails("export", "--out", filepath.Join(lake, "none", "x.csv")), "x.csv: no such file")
}

func modeOf(t *testing.T, path string) os.FileMode {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	return info.Mode()
}

func TestAnExportCutShortKeepsTheOldFile(t *testing.T) {
	t.Parallel()
	cutting := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "1000")
		_, _ = w.Write([]byte("id,run_id\n"))
	}))
	defer cutting.Close()
	path := tempFile(t, "points.csv", []byte("old"))
	contains(t, newWorld(t).fails("export", "--server", cutting.URL, "--out", path), "EOF")
	same(t, readFile(t, path), "old")
	left, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	same(t, len(left), 1)
}

func TestExportToS3(t *testing.T) {
	s3 := archivetest.FakeS3(t)
	relay := newRelay(t, s3.URL)
	s3.URL = relay.url
	s3.Setenv(t)
	w := newWorld(t)
	w.ingest(official(100, 1), official(400, 1))
	bucket, err := archive.Open(t.Context(), s3.Location)
	must(t, err)
	count := func(prefix string) int {
		keys, err := bucket.List(t.Context(), prefix, "")
		must(t, err)
		return len(keys)
	}

	w.ok("export", "--out", s3.Location+"/points.csv")
	stored, err := archive.Read(t.Context(), bucket, "points.csv")
	must(t, err)
	same(t, string(stored), w.ok("export"))
	contains(t, w.fails("export", "--out", s3.Location+"/points.csv"), "exists")

	lake := []string{"export", "--format", "parquet", "--out", s3.Location + "/lake"}
	room := make(chan bool, 1)
	relay.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPut {
			select {
			case room <- true:
			default:
				w.WriteHeader(http.StatusForbidden)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
	contains(t, w.fails(lake...), "403")
	same(t, count("lake/"), 0)
	relay.mend()
	w.ok(lake...)
	same(t, count("lake/month=2026-0"), 2)
	contains(t, w.fails(lake...), "holds a lake already")
}
