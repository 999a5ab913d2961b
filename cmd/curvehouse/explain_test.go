package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// figures is an entry of the real results' expected/evidence.json, and the part of a diagnosis that it describes.
type figures struct {
	Artifact   string
	Server     map[string]any
	Requests   map[string]any
	KVFull     bool `json:"kv_full"`
	BatchLimit bool `json:"batch_limit"`
	Cap        int
	Power      []float64 `json:"gpu_power_w"`

	Findings []struct{ Kind string }
	GPUs     []struct {
		Power float64 `json:"power_w"`
	}
	Launch struct{ Flags map[string]string }
}

func (f figures) kinds() (kinds []string) {
	for _, finding := range f.Findings {
		kinds = append(kinds, finding.Kind)
	}
	return kinds
}

// agree allows for the decimals that the expected figures are rounded to.
func agree(t *testing.T, got, want map[string]any) {
	t.Helper()
	for name, value := range want {
		expected, isNumber := value.(float64)
		given, isGiven := got[name].(float64)
		if isNumber != isGiven || math.Abs(given-expected) > 0.5001e-4 {
			t.Errorf("%s is %v, want %v", name, got[name], value)
		}
	}
}

var jobSettings = regexp.MustCompile(`_tp(\d+)_conc(\d+)_`)

// wantExpectedEvidence checks every real job. runOf gives the run that holds a folder's jobs at one TP.
func (w *world) wantExpectedEvidence(runOf func(folder, tp string) string) {
	var expected []figures
	rt.RealJSON(w.t, "expected/evidence.json", &expected)
	same(w.t, len(expected), 18)
	for _, want := range expected {
		settings := jobSettings.FindStringSubmatch(want.Artifact)
		offloads := strings.Contains(want.Artifact, "hicache") || strings.Contains(want.Artifact, "lmcache")
		id := w.sql(fmt.Sprintf("SELECT id FROM points WHERE run_id = '%s' AND prefill_tp = %s AND conc = %s "+
			"AND (offload_mode = 'on') = %t",
			runOf(path.Dir(want.Artifact), settings[1]), settings[1], settings[2], offloads))
		got := decode[figures](w.t, w.ok("explain", id, "--format", "json"))
		w.t.Run(want.Artifact, func(t *testing.T) {
			agree(t, got.Server, want.Server)
			agree(t, got.Requests, want.Requests)
			same(t, got.Requests == nil, want.Requests == nil)
			same(t, slices.Contains(got.kinds(), "kv_full"), want.KVFull)
			same(t, slices.Contains(got.kinds(), "batch_limit"), want.BatchLimit)
			same(t, slices.Contains(got.kinds(), "trace_mismatch"), false)
			if want.Cap > 0 {
				same(t, cmp.Or(got.Launch.Flags["max-num-seqs"], got.Launch.Flags["max-running-requests"]), fmt.Sprint(want.Cap))
			}
			same(t, len(got.GPUs), len(want.Power))
			for i, gpu := range got.GPUs {
				same(t, math.Round(10*gpu.Power)/10, want.Power[i])
			}
		})
	}
}

func (w *world) wantTheCliffAndTheFailedJob(s site, failedRun string) {
	contains(w.t, w.ok("explain", "29003473063"), "KV cache full from concurrency 16.", "Cache hits collapse from concurrency 16.",
		"Batch limit reached at concurrency 1, 4 and 8.", "55 of the 59 seconds to the first token", "from 95% of the prompt tokens",
		"to 9% here")
	job := regexp.MustCompile(`/runs/[^"]+/evidence/\w+`).FindString(s.get("/runs/" + failedRun))
	contains(w.t, s.get(job+"?format=json"), `"measured":0,"failed":32`, "server_metrics_export.json", `"max-num-seqs":"32"`)
	contains(w.t, s.get(job+"?format=csv&panel=kv"), "kv_usage,engine 0,server metrics")
}

var handRunSettings = []string{
	"--set", "hw=h200", "--set", "framework=vllm", "--set", "precision=fp4", "--set", "isl=1024", "--set", "osl=1024",
}

func (w *world) importAs(args ...string) (runID string) {
	return strings.Fields(w.ok(append([]string{"import"}, args...)...))[0]
}

func TestRealEvidenceByImport(t *testing.T) {
	t.Parallel()
	root := rt.RealPath(t, "evidence")
	w := newWorld(t)
	s, _, stop := w.serve()
	runs := map[string]string{
		"29003473063":   w.importAs(filepath.Join(root, "29003473063"), "--run-id", "29003473063"),
		"glm5.1-sglang": w.importAs(filepath.Join(root, "glm5.1-sglang")),
	}
	for _, tp := range []string{"2", "4", "8"} {
		folders, err := filepath.Glob(filepath.Join(root, "gptoss-h200", "*_tp"+tp+"_*"))
		must(t, err)
		runs[tp] = w.importAs(slices.Concat(folders, handRunSettings, []string{"--set", "tp=" + tp})...)
	}
	w.wantExpectedEvidence(func(folder, tp string) string { return cmp.Or(runs[folder], runs[tp]) })
	w.wantTheCliffAndTheFailedJob(s, w.importAs(filepath.Join(root, "kimik2.5-failed")))
	contains(t, s.get("/points/"+w.sql("SELECT id FROM points WHERE run_id = '"+runs["2"]+"'")+"/log"), "Avg generation throughput")

	const traced = "SELECT count(*), round(quantile_cont(ttft, 0.9), 5) FROM requests WHERE measured AND run_id = '29003473063'"
	same(t, w.sql(traced), "195,26.17869")
	before := w.ok("explain", runs["glm5.1-sglang"], "--format", "json")
	stop()
	w.ok("rebuild")
	same(t, w.sql(traced), "195,26.17869")
	same(t, w.ok("explain", runs["glm5.1-sglang"], "--format", "json"), before)
}

// uploadsIn zips each folder of a real run as its artifact.
func uploadsIn(t *testing.T, dir string) (artifacts []standin.Artifact) {
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		files := map[string]string{}
		folder := filepath.Join(dir, entry.Name())
		must(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, file fs.DirEntry, err error) error {
			if err == nil && !file.IsDir() {
				files[name] = readFile(t, filepath.Join(folder, name))
			}
			return err
		}))
		artifacts = append(artifacts, standin.Artifact{Name: entry.Name(), Data: standin.Zip(files)})
	}
	return artifacts
}

// handRunsAsUploads gives each real client result as a job of the benchmark would have uploaded it.
func handRunsAsUploads(t *testing.T, dir string) (artifacts []standin.Artifact) {
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		file := func(name string) string { return readFile(t, filepath.Join(dir, entry.Name(), name)) }
		client := decode[struct {
			Conc  int     `json:"max_concurrency"`
			Start float64 `json:"benchmark_start_time_unix"`
			End   float64 `json:"benchmark_end_time_unix"`
		}](t, file(entry.Name()+".json"))
		row := standin.FixedRow(client.Conc, 1000, 100)
		row.TP = decode[int](t, jobSettings.FindStringSubmatch(entry.Name())[1])
		row.Extra = []standin.Metric{
			{Name: "benchmark_start_time_unix", Value: client.Start}, {Name: "benchmark_end_time_unix", Value: client.End},
		}
		artifacts = append(artifacts, standin.JobResults(row)[0], standin.ServerLog(row, file("server.log")),
			standin.Zipped("gpu_metrics_"+row.JobName(), "gpu_metrics.csv", file("gpu_metrics.csv")))
	}
	return artifacts
}

func TestRealEvidenceThroughGitHub(t *testing.T) {
	t.Parallel()
	root := rt.RealPath(t, "evidence")
	w := newWorld(t)
	s, _, _ := w.serve()
	at := time.Date(2026, 7, 9, 12, 0, 0, 0, time.UTC)
	w.ingest(
		standin.Run{ID: 29003473063, CreatedAt: at, Artifacts: uploadsIn(t, filepath.Join(root, "29003473063"))},
		standin.Run{ID: 2, CreatedAt: at, Artifacts: uploadsIn(t, filepath.Join(root, "glm5.1-sglang"))},
		standin.Run{ID: 3, CreatedAt: at, Artifacts: handRunsAsUploads(t, filepath.Join(root, "gptoss-h200"))},
		standin.Run{ID: 4, CreatedAt: at, Artifacts: uploadsIn(t, filepath.Join(root, "kimik2.5-failed"))},
	)
	runs := map[string]string{"29003473063": "29003473063", "glm5.1-sglang": "2", "gptoss-h200": "3"}
	w.wantExpectedEvidence(func(folder, _ string) string { return runs[folder] })
	w.wantTheCliffAndTheFailedJob(s, "4")
}

func TestExplainTakesARunOrAPointAndKeepsTextFromTheTerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	row := standin.FixedRow(4, 1000, 100)
	run := w.importAs(writeFolder(t, t.TempDir(), map[string]string{
		"mine.json":        string(standin.RowsJSON(row)),
		"server.log":       "INFO 06-11 03:00:00 Engine 000: Avg generation throughput: 1 tokens/s, Running: 4 reqs\n",
		"vllm_command.txt": "vllm serve m --title '\x1b[2J' --api-key hunter2",
	}))
	point := w.sql("SELECT id FROM points")
	contains(t, w.ok("explain", run), "Evidence has been read for 1 of 1 point.", "There is no baseline to compare with.")
	text := w.ok("explain", point)
	contains(t, text, "vllm serve m --title ' [2J' --api-key REDACTED", "Not known: No server metrics give the time queued")
	same(t, w.ok("explain", "http://127.0.0.1:8080/points/"+point+"?over=1#kv"), text)

	w.gh.AddRun(sweep(7, 1))
	contains(t, w.ok("explain", "7"), "Run 7: 1 curve.", "Evidence has been read for 0 of")
	contains(t, w.fails("explain", "8"), "run 8")
	w.run("explain", "nonsense").expect(t, 2)
	w.run("explain", "/points/1", "--baseline", "7").expect(t, 2)
}

func TestEvidenceDoesNotCountTowardsAnImportsLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out large files")
	}
	t.Parallel()
	w := newWorld(t)
	folder := filepath.Dir(tempFile(t, "mine.json", standin.RowsJSON(standin.FixedRow(4, 1000, 100))))
	log := filepath.Join(folder, "server.log")
	must(t, os.WriteFile(log, []byte("non-default args: {'max_num_seqs': 4}\n"), 0o600))
	must(t, os.Truncate(log, 257<<20))
	w.importAs(folder)
	contains(t, w.ok("explain", w.sql("SELECT id FROM points")), "--max-num-seqs 4", "1 line past the limit of 16 MiB")
}
