package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

func writeFolder(t *testing.T, folder string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o750))
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	return folder
}

func gzipped(t *testing.T, content string) string {
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	_, err := compressor.Write([]byte(content))
	must(t, err)
	must(t, compressor.Close())
	return out.String()
}

func tarball(t *testing.T, files map[string]string) string {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	must(t, archive.AddFS(os.DirFS(writeFolder(t, t.TempDir(), files))))
	must(t, archive.Close())
	return gzipped(t, out.String())
}

func launchLog(limit int) string {
	return fmt.Sprintf("non-default args: {'max_num_seqs': %d}\n", limit)
}

func kvTable(peak float64) string {
	return fmt.Sprintf("Endpoint,Metric,max\nh,vllm:kv_cache_usage_perc,%g\n", peak)
}

func resultAt(conc int) string { return string(standin.RowsJSON(standin.FixedRow(conc, 1000, 100))) }

// diagnosisAt gives the JSON of the only point at a concurrency.
func (w *world) diagnosisAt(conc int) string {
	w.t.Helper()
	return w.ok("explain", w.sql(fmt.Sprint("SELECT id FROM points WHERE conc = ", conc)), "--format", "json")
}

func TestEvidenceImportedLaterJoinsItsResultAndACorrectedFileReplacesTheOld(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	folder := writeFolder(t, t.TempDir(), map[string]string{"mine.json": resultAt(4), "server_metrics_export.csv": kvTable(0.1)})
	run := w.importAs(filepath.Join(folder, "mine.json"))
	contains(t, w.diagnosisAt(4), "No trace, server metrics, log or telemetry")
	same(t, w.importAs(folder), run)
	contains(t, w.diagnosisAt(4), `"kv_peak":0.1`)
	same(t, w.importAs(writeFolder(t, folder, map[string]string{"server_metrics_export.csv": kvTable(0.2)})), run)
	contains(t, w.diagnosisAt(4), `"kv_peak":0.2`)
	w.ok("rebuild")
	contains(t, w.diagnosisAt(4), `"kv_peak":0.2`)
	w.ok("verify")
}

func TestEachResultGetsOnlyItsOwnEvidence(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.importAs(writeFolder(t, t.TempDir(), map[string]string{
		"a/mine.json": resultAt(2), "a/server.log.gz": gzipped(t, launchLog(2)), "a/server_metrics_export.csv.gz": gzipped(t, kvTable(0.2)),
		"b/mine.json": resultAt(8), "b/conc_1/server_metrics_export.csv": kvTable(0.1), "b/conc_8/server_metrics_export.csv": kvTable(0.8),
		"c/mine.json": resultAt(16),
	}))
	contains(t, w.diagnosisAt(2), `"kv_peak":0.2`, `"max-num-seqs":"2"`)
	contains(t, w.diagnosisAt(8), `"kv_peak":0.8`, `"launch":null`)
	contains(t, w.diagnosisAt(16), `"kv_peak":null`, `"launch":null`)
}

func TestTheWorkersOfAMultiNodeJobAreReadFromItsTarball(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	row := standin.FixedRow(64, 1000, 100)
	row.Prefill, row.Decode = standin.Pool{Workers: 1, TP: 4, EP: 1}, standin.Pool{Workers: 1, TP: 8, EP: 1}
	logs := tarball(t, map[string]string{"logs/node0_prefill_w0.out": launchLog(4), "logs/decode/node1.log": launchLog(512),
		"logs/a.err": ""})
	w.ingest(standin.Run{ID: 1, Artifacts: append(standin.JobResults(row),
		standin.Zipped("multinode_server_logs_"+row.JobName(), "multinode_server_logs.tar.gz", logs))})
	contains(t, w.ok("explain", w.sql("SELECT id FROM points")),
		"Launch of prefill, put together from the log:\n  vllm serve --max-num-seqs 4\n", "Launch of decode", "--max-num-seqs 512")
}

func TestARerunJobsPointGetsTheEvidenceOfItsOwnAttempt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	uploads := func(conc, limit int) []standin.Artifact {
		row := standin.FixedRow(conc, float64(1000+limit), 100)
		return append(standin.JobResults(row), standin.ServerLog(row, launchLog(limit)))
	}
	w.ingest(standin.Run{ID: 1, Artifacts: append(uploads(4, 1), uploads(8, 1)...)})
	contains(t, w.diagnosisAt(8), `"max-num-seqs":"1"`)
	w.gh.Rerun(1, func(run *standin.Run) { run.Artifacts = append(run.Artifacts, uploads(8, 2)...) })
	w.ok("ingest", "1")
	contains(t, w.diagnosisAt(4), `"max-num-seqs":"1"`)
	contains(t, w.diagnosisAt(8), `"max-num-seqs":"2"`)
}

func TestAFoldersLogsAreAllShownByName(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.importAs(writeFolder(t, filepath.Join(t.TempDir(), "mine"),
		map[string]string{"mine.json": resultAt(4), "server_prefill.log": "first", "server_decode.log": "second"}))
	s, _, _ := w.serve()
	same(t, s.get("/points/"+w.sql("SELECT id FROM points")+"/log?format=text"),
		"==> mine/server_decode.log <==\nsecond\n==> mine/server_prefill.log <==\nfirst\n")
}
