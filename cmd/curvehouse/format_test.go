package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

var update = flag.Bool("update", false, "write the folder of the newest format again, if that is not released")

const newestFormat = "format5"

// formatFolder is a data folder of one format, as that version wrote it.
type formatFolder string

func (f formatFolder) path(name string) string {
	return filepath.Join("../../testdata", string(f), name)
}
func (f formatFolder) archive() string  { return f.path("archive") }
func (f formatFolder) database() string { return f.path(store.FileName + ".gz") }
func (f formatFolder) answers() string  { return f.path("answers.json") }

// opensWhole checks the folder's answers, and then more, from its database and from its archive alone.
func (f formatFolder) opensWhole(t *testing.T, more func(*testing.T, *world)) {
	t.Parallel()
	golden := decode[map[string]any](t, readFile(t, f.answers()))
	for _, from := range []string{"database", "archive"} {
		t.Run(from, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			must(t, os.CopyFS(filepath.Join(w.data(), "archive"), os.DirFS(f.archive())))
			if from == "database" {
				packed, err := gzip.NewReader(strings.NewReader(readFile(t, f.database())))
				must(t, err)
				database, err := io.ReadAll(packed)
				must(t, err)
				must(t, os.WriteFile(filepath.Join(w.data(), store.FileName), database, 0o600))
			}
			w.gh.SetDown(true)
			s, _, _ := w.serve()
			for path, want := range golden {
				t.Run(strings.TrimPrefix(path, "/api/v1/"), func(t *testing.T) {
					same(t, fieldsOf(want, decode[any](t, s.get(path))), want)
				})
			}
			// A history reads brief packs, which formats before 5 did not store.
			contains(t, s.get("/historical?format=csv&g_model=dsr1&i_seq=8k/1k&i_prec=fp8"),
				"2026-01-14,,,false,35,lower_bound,4000,,official,100,", "2026-02-20,,,false,35,lower_bound,4400,,official,400,")
			more(t, w)
		})
	}
}

func TestFormat1OpensWhole(t *testing.T) {
	formatFolder("format1").opensWhole(t, func(t *testing.T, w *world) {
		same(t, w.sql("SELECT state, count(*) FROM points GROUP BY ALL ORDER BY 1"), "official,7\nretracted,4\nstaged,4\nunofficial,4")
		contains(t, w.ok("restore", "300"), "300 official: 4 points, 1 eval")
		contains(t, w.ok("verify"), "OK: 5 runs")
	})
}

func TestFormat2OpensWhole(t *testing.T) {
	formatFolder("format2").opensWhole(t, func(t *testing.T, w *world) {
		same(t, w.sql("SELECT run_id, prefill_dp_size, gpus FROM points WHERE prefill_dp_size > 1"), "700,8,8")
		same(t, w.sql("SELECT run_id, framework, count(*) FROM points WHERE run_id IN ('800', '900') GROUP BY ALL ORDER BY 1"),
			"800,atom,3\n900,sglang,4")
		contains(t, w.ok("retract", "800", "--point", "8000", "--reason", "by the source's ID"), "800 official: 2 points")
		contains(t, w.ok("use-source", "900"), "900 official: 2 points")
		contains(t, w.ok("runs", "--format", "json"), `"held":"Some of its results`, "could not check for a newer attempt")
		contains(t, w.ok("verify"), "OK: 12 runs")
	})
}

func TestFormat3OpensWhole(t *testing.T) {
	formatFolder("format3").opensWhole(t, func(t *testing.T, w *world) {
		same(t, w.sql("SELECT run_id, conversation, ttft FROM requests"), "980,generated,0.25")
		contains(t, w.diagnosisAt(3), `"kv_peak":0.5`, `"max-num-seqs":"3"`, `"p90_ttft":0.25`, "expired on GitHub before it was archived")
		contains(t, w.diagnosisAt(5), `"kv_peak":0.7`)
		contains(t, w.ok("verify"), "OK: 14 runs")
	})
}

func TestFormat4OpensWhole(t *testing.T) {
	formatFolder("format4").opensWhole(t, func(t *testing.T, w *world) {
		same(t, w.sql("SELECT date, hardware, framework, gpus, metrics['tput_per_gpu'] FROM points WHERE run_id = '990' ORDER BY 2"),
			"2026-02-03,b200,sglang,8,150\n2026-02-03,h200,vllm,2,400")
		contains(t, w.ok("verify"), "OK: 15 runs")
	})
}

func TestFormat5OpensWhole(t *testing.T) {
	if *update {
		writeNewestFormat(t)
	}
	formatFolder("format5").opensWhole(t, func(t *testing.T, w *world) { contains(t, w.ok("verify"), "OK: 15 runs") })
}

// fieldsOf drops from a JSON value the fields that model lacks: later versions may add some.
func fieldsOf(model, value any) any {
	switch value := value.(type) {
	case map[string]any:
		known, _ := model.(map[string]any)
		for name := range value {
			if field, ok := known[name]; ok {
				value[name] = fieldsOf(field, value[name])
			} else {
				delete(value, name)
			}
		}
	case []any:
		known, _ := model.([]any)
		for i := range min(len(known), len(value)) {
			value[i] = fieldsOf(known[i], value[i])
		}
	}
	return value
}

// laterHistory adds what format 1 could not hold. Merge Ingest run 701 publishes
// 700, with replicas and a failed eval. A dashboard has relabelled 800 and 900 and
// purged two points of each; one of 800's is restored, and 900 is shown by its artifacts.
func (w *world) laterHistory() {
	merged := sweep(700, 1)
	merged.Artifacts = []standin.Artifact{
		standin.Results(sweepRows(1)[0].With(func(r *standin.Row) {
			r.TP = 1
			r.Extra = []standin.Metric{{Name: "dp_size", Value: 8}}
		})),
		standin.EvalResults(standin.EvalRow(4, 0).With(func(e *standin.Eval) { e.Error = "the server did not start" })),
	}
	w.gh.AddRun(merged)
	w.gh.AddMergeIngestRun(standin.Merge{Source: 700, Run: standin.Run{ID: 701, CreatedAt: merged.CreatedAt.Add(time.Hour)}})
	w.ok("ingest", "701")

	var published []map[string]any
	for _, run := range []standin.Run{official(800, 1), official(900, 1)} {
		w.ingest(run)
		for i, row := range sweepRows(1)[:2] {
			published = append(published, map[string]any{
				"id":          10*run.ID + int64(i),
				"model":       "dsr1",
				"hardware":    "b200",
				"framework":   "atom",
				"precision":   "fp8",
				"spec_method": "none",
				"prefill_tp":  8,
				"decode_tp":   8,
				"isl":         8192,
				"osl":         1024,
				"conc":        row.Conc,
				"date":        result.Day(run.CreatedAt),
				"run_url":     fmt.Sprintf("https://github.com/%s/actions/runs/%d/attempts/1", standin.Repo, run.ID),
				"metrics":     map[string]float64{"tput_per_gpu": row.Throughput},
			})
		}
	}
	source := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.URL.Path, "benchmarks") && !strings.HasSuffix(r.URL.Path, "availability") ||
			json.NewEncoder(out).Encode(published) != nil {
			http.NotFound(out, r)
		}
	}))
	defer source.Close()
	w.ok("mirror", source.URL)
	w.ok("use-artifacts", "900", "--reason", "it was SGLang")
	// SQL leaves out a purged point, so its ID is read while it is shown.
	w.ok("use-artifacts", "800", "--reason", "to look")
	purged := w.sql("SELECT id FROM points WHERE run_id = '800' AND conc = 16")
	w.ok("use-source", "800")
	w.ok("restore", "800", "--point", purged)
}

// guardedHistory publishes 950 by force, holds back 960, and stages 970 while GitHub is down.
func (w *world) guardedHistory() {
	narrow, partial := sweep(950, 1), official(960, 1)
	narrow.Artifacts = standin.JobResults(sweepRows(1)[:2]...)
	partial.Artifacts = standin.JobResults(sweepRows(1)[:2]...)
	partial.Artifacts[1].Expired = true
	w.ingest(partial, narrow, sweep(970, 1))
	w.ok("publish", "950", "--force", "--reason", "agreed")
	w.gh.SetDown(true)
	w.ok("stage", "970")
	w.gh.SetDown(false)
}

// evidenceHistory reads the evidence of 980, some of which has expired since it was listed, and of an imported folder.
func (w *world) evidenceHistory() {
	row := standin.AgenticRow(3, 1000, 50)
	trace := fmt.Sprintf(`{"metadata":{"request_start_ns":%d,"request_end_ns":%d,"conversation_id":"generated"},`+
		`"metrics":{"time_to_first_token":{"value":250}}}`, int64(178e16), int64(178e16+1e9))
	telemetry := standin.Zipped("gpu_metrics_"+row.JobName(), "gpu_metrics.csv", "")
	w.ingest(standin.Run{ID: 980, Artifacts: append(standin.JobResults(row), telemetry, standin.Artifact{
		Name: "agentic_" + row.JobName(),
		Data: standin.Zip(map[string]string{
			"server.log": launchLog(3), "server_metrics_export.csv": kvTable(0.5), "profile_export.jsonl": trace,
		}),
	})})
	w.gh.ExpireArtifacts(980, telemetry.Name)
	w.diagnosisAt(3)
	w.importAs(writeFolder(w.t, filepath.Join(w.t.TempDir(), "mine"),
		map[string]string{"mine.json": resultAt(5), "server_metrics_export.csv": kvTable(0.7)}))
	w.diagnosisAt(5)
}

// readingHistory makes 990 of two imports, each with readings of its own, and corrects its date.
func (w *world) readingHistory() {
	dir := writeFolder(w.t, filepath.Join(w.t.TempDir(), "own"), map[string]string{
		"first/out.csv": "Clients,All\n4,800\n", "first/vllm_command.txt": "vllm serve openai/gpt-oss-120b --tensor-parallel-size 2",
		"tp8/out.csv": "Clients;All\n4;1.200\n",
	})
	const shared = `import --run-id 990 --as official --date 2026-03-02 --map Clients=conc --map All=total_token_throughput
		--set precision=fp4 --set isl=1k --set osl=1k `
	w.ok(append(strings.Fields(shared+"--set hw=h200"), filepath.Join(dir, "first"))...)
	w.ok(append(strings.Fields(shared+`--set hw=b200 --set framework=sglang --set model=gptoss --from-name tp(?P<tp>\d+) --decimal comma`),
		filepath.Join(dir, "tp8"))...)
	w.ok("redate", "990", "--date", "2026-02-03")
}

func writeNewestFormat(t *testing.T) {
	f := formatFolder(newestFormat)
	w := newWorld(t).with("GITHUB_ACTOR=maintainer")
	w.history()
	w.laterHistory()
	w.guardedHistory()
	w.evidenceHistory()
	w.readingHistory()
	// Only what is stored is kept: verdicts and charts are free to improve.
	answers := w.answers()
	maps.DeleteFunc(answers, func(path, _ string) bool {
		return !strings.HasPrefix(path, "/api/") || strings.Contains(path, "/review") ||
			strings.Contains(path, "/export") || strings.Contains(path, "/history")
	})
	golden := map[string]json.RawMessage{}
	for path, body := range answers {
		golden[path] = json.RawMessage(body)
	}
	text, err := json.MarshalIndent(golden, "", "\t")
	must(t, err)

	var database bytes.Buffer
	packer, err := gzip.NewWriterLevel(&database, gzip.BestCompression)
	must(t, err)
	_, err = io.WriteString(packer, readFile(t, filepath.Join(w.data(), store.FileName)))
	must(t, err)
	must(t, packer.Close())

	must(t, os.RemoveAll(f.archive()))
	must(t, os.CopyFS(f.archive(), os.DirFS(filepath.Join(w.data(), "archive"))))
	must(t, os.WriteFile(f.database(), database.Bytes(), 0o644))
	must(t, os.WriteFile(f.answers(), append(text, '\n'), 0o644))
}
