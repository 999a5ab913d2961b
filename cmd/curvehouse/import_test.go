package main

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func TestRealFilesImport(t *testing.T) {
	t.Parallel()
	dir := rt.RealPath(t, "")
	w := newWorld(t)
	w.serve()
	importing := func(path, settings string) []string {
		args := []string{"import", filepath.Join(dir, path)}
		for setting := range strings.FieldsSeq(settings) {
			args = append(args, "--set", setting)
		}
		return args
	}
	const setup = "hw=b200 framework=sglang precision=fp8"
	for _, c := range []struct{ path, settings, want string }{
		{"runs/18577107964", "", ": 483 points"},
		{"runs/29003473063", "", ": 5 points"},
		{"runs/29337493492", "", ": 5 points"},
		{"rows", "", "9 kept, 0 duplicate, 3 failed, 4 rejected"},
		{"downloads/results_bmk (16).zip", "", ": 14 points"},
		{"downloads/results_bmk (11).zip", setup, ": 14 points"},
		{"downloads/kimik2.5-fp4-mi355x-vllm-agentic-lmcache", "", "20 kept, 20 duplicate"},
		{"client-results", setup + " tp=4 isl=8192 osl=1024", ": 5 points"},
		{"dashboard-csv/InferenceX_DeepSeek-R1-0528_interactivity.csv", "", ": 5 points"},
		{"dashboard-csv/august-format.csv", "", ": 26 points"},
		{"evals", setup + " tp=8", "0 points, 1 eval"},
	} {
		if c.settings != "" {
			contains(t, w.fails(importing(c.path, "")...), "nothing was imported", "--set hw=")
		}
		contains(t, w.ok(importing(c.path, c.settings)...), c.want)
	}
	contains(t, w.fails(importing("runs/20244442227", "")...), "The files hold no results")
	same(t, len(w.runs()), 11)
	same(t, w.sql("SELECT task, round(metrics['em_strict'], 5) FROM evals"), "gsm8k,0.96967")

	sweeps, err := filepath.Glob(filepath.Join(dir, "runs/2*/results_bmk/*.json"))
	must(t, err)
	same(t, len(sweeps), 15)
	for _, file := range sweeps {
		rows := len(decode[[]any](t, readFile(t, file)))
		if rows == 0 {
			continue // refused above
		}
		contains(t, w.ok("import", filepath.Dir(filepath.Dir(file))), fmt.Sprintf(" %d kept, 0 duplicate, 0 failed, 0 rejected", rows))
	}
	w.ok("verify")
}

func TestRealAPICapturesImport(t *testing.T) {
	t.Parallel()
	dir := rt.RealPath(t, "")
	w := newWorld(t)
	w.serve()
	w.ok("import", "--as", "official", filepath.Join(dir, "api/benchmarks.json"))
	same(t, w.sql("SELECT (SELECT count(*) FROM points), count(*) FROM latest_points"), "435,374")
	w.ok("import", "--as", "official", filepath.Join(dir, "api/benchmarks-history.json"), filepath.Join(dir, "api/evaluations.json"))
	same(t, w.sql("SELECT (SELECT count(*) FROM points), count(*) FROM evals"), fmt.Sprint(435+1462-230, ",519"))
	w.ok("verify")
}

func TestImport(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.serve()
	rows := standin.RowsJSON(sweepRows(1)...)
	file := tempFile(t, "rows.json", rows)
	first := w.ok("import", file)
	same(t, w.ok("import", file), first)
	same(t, len(w.runs()), 1)
	contains(t, w.ok("import", file, "--run-id", "77", "--as", "staged", "--date", "2026-03-04"), "77 staged", "i_dates=2026-03-04~r77")

	folder := filepath.Dir(tempFile(t, "agg_bmk.json", standin.RowsJSON(sweepRows(2)...)))
	link := filepath.Join(t.TempDir(), "latest")
	must(t, os.Symlink(folder, link))
	contains(t, w.ok("import", link+"/"), "4 points")

	contains(t, w.fails("import", file, "missing.json"), "missing.json")
	contains(t, w.fails("import", t.TempDir()), "no files to import")
	contains(t, w.fails("import", tempFile(t, "cut.json", rows[:40])), "cut.json")
	same(t, len(w.runs()), 3)
}

// zipBomb makes a zip of one member that unpacks to 10 GiB of spaces, and whose
// header claims the given size. Repeating one flushed block spares compressing it all.
func zipBomb(t *testing.T, claimed uint64) []byte {
	t.Helper()
	var block, packed bytes.Buffer
	deflater, err := flate.NewWriter(&block, flate.BestCompression)
	must(t, err)
	_, err = deflater.Write(bytes.Repeat([]byte(" "), 1<<20))
	must(t, err)
	must(t, deflater.Flush())
	stream := append(bytes.Repeat(block.Bytes(), 10<<10), 3, 0) // an empty last block
	archive := zip.NewWriter(&packed)
	member, err := archive.CreateRaw(&zip.FileHeader{
		Name:               "agg_bmk.json",
		Method:             zip.Deflate,
		CompressedSize64:   uint64(len(stream)),
		UncompressedSize64: claimed,
	})
	must(t, err)
	_, err = member.Write(stream)
	must(t, err)
	must(t, archive.Close())
	return packed.Bytes()
}

func TestAZipOf10GiBIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	honest := zipBomb(t, 10<<30)
	contains(t, w.start("import", tempFile(t, "results_bmk.zip", honest)).wait().expect(t, 1).stderr, "limit")
	contains(t, w.start("import", tempFile(t, "results_bmk.zip", zipBomb(t, 1000))).wait().expect(t, 1).stderr, "results_bmk.zip")
	same(t, len(w.runs()), 0)

	w.gh.AddRun(standin.Run{ID: 1, Artifacts: []standin.Artifact{{Name: "results_bmk", Data: honest}}})
	contains(t, w.start("ingest", "1").wait().stderr, "limit")
	same(t, w.runs()["1"].Points, 0)
}
