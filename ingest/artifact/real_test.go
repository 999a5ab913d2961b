package artifact

import (
	"encoding/json"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/result/resulttest"
)

// realFiles reads files and folders as an import does.
func realFiles(t *testing.T, names ...string) []File {
	t.Helper()
	var files []File
	for _, name := range names {
		root := resulttest.RealPath(t, name)
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			relative := filepath.ToSlash(strings.TrimPrefix(path, filepath.Dir(root)+string(filepath.Separator)))
			if err != nil || entry.IsDir() || !WantedPath(relative) {
				return err
			}
			data, err := os.ReadFile(path)
			files = append(files, imported(relative, string(data)))
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return files
}

func realRows(t *testing.T, name string) (rows []fields) {
	t.Helper()
	if err := json.Unmarshal(realFiles(t, name)[0].Data, &rows); err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestRealRowCounts(t *testing.T) {
	client := map[string]string{"hw": "mi355x", "framework": "sglang", "precision": "fp4", "tp": "4", "isl": "8192", "osl": "1024"}
	for _, c := range []struct {
		name string
		set  map[string]string
		want result.RowCounts
	}{
		{"runs/18577107964", nil, counts(483, 0, 0, 0)},
		{"runs/20244442227", nil, counts(0, 0, 0, 0)},
		{"runs/29003473063", nil, counts(5, 0, 0, 0)},
		{"runs/29337493492", nil, counts(5, 0, 0, 0)},
		{"rows", nil, counts(9, 0, 3, 4)},
		{"rows/inferencex-10780222898.json", nil, counts(0, 0, 2, 0)},
		{"rows/kimik3.1_mi355x_failed_conc32.json", nil, counts(0, 0, 1, 0)},
		{"rows/inferencex-8027554070-tp0.json", nil, counts(0, 0, 0, 4)},
		{"downloads/results_bmk (16).zip", nil, counts(14, 0, 0, 0)},
		{"downloads/results_bmk (11).zip", nil, counts(0, 0, 0, 14)},
		{"downloads/results_bmk (11).zip", client, counts(14, 0, 0, 0)},
		{"downloads/kimik2.5-fp4-mi355x-vllm-agentic-lmcache", nil, counts(20, 20, 0, 0)},
		{"client-results", nil, counts(0, 0, 0, 5)},
		{"client-results", client, counts(5, 0, 0, 0)},
		{"dashboard-csv/InferenceX_DeepSeek-R1-0528_interactivity.csv", nil, counts(5, 0, 0, 0)},
		{"dashboard-csv/august-format.csv", nil, counts(26, 0, 0, 0)},
		{"evals", client, counts(1, 0, 0, 0)},
	} {
		t.Run(c.name, func(t *testing.T) {
			out := Decode(Input{RunID: "1", Files: realFiles(t, c.name), Set: c.set})
			same(t, c.want, out.Rows)
			same(t, nil, out.Problems)
			same(t, false, out.Conflicts)
		})
	}
}

func TestRealAggregatesKeepEveryRow(t *testing.T) {
	paths, _ := filepath.Glob(resulttest.RealPath(t, "runs/2*/results_bmk/agg_bmk.json"))
	same(t, 15, len(paths))
	for _, path := range paths {
		name := "runs/" + filepath.Base(filepath.Dir(filepath.Dir(path)))
		same(t, counts(len(realRows(t, name)), 0, 0, 0), decode(realFiles(t, name)...).Rows)
	}
}

func TestRealDetails(t *testing.T) {
	same(t, 40, onlyPoint(t, decode(realFiles(t, "rows/dsv4_gb300_disagg_conc768.json")...)).GPUs)
	same(t, 8, onlyPoint(t, decode(realFiles(t, "rows/inferencex-10716378525.json")...)).GPUs)
	unknown := onlyPoint(t, decode(realFiles(t, "rows/inferencex-10721648398.json")...))
	same(t, "qwen3-0.6b 128/32", unknown.Model+" "+unknown.Name())
	same(t, []string{"hw", "framework", "precision"}, decode(realFiles(t, "downloads/results_bmk (11).zip")...).Missing)
	same(t, []string{"hw", "framework", "precision", "tp", "isl", "osl"}, decode(realFiles(t, "client-results")...).Missing)

	agentic := decode(realFiles(t, "runs/29003473063")...)
	for _, p := range agentic.Points {
		same(t, 4, p.GPUs)
	}
	near(t, 1/0.01437, metric(t, agentic.Points[0].Metrics, "p90_intvty"))
	same(t, []string{"kimik2.7-fp4-mi355x-vllm-agentic"}, agentic.Changelog.Entries[0].ConfigKeys)
}

func TestRealEvalAndSamples(t *testing.T) {
	files := realFiles(t, "evals")
	set := map[string]string{"hw": "b300", "framework": "vllm", "precision": "fp4", "tp": "8"}
	out := Decode(Input{RunID: "1", Files: files, Set: set})
	eval := onlyEval(t, out)
	same(t, 0.96967, math.Round(metric(t, eval.Metrics, "em_strict")*1e5)/1e5)
	same(t, 1319, metric(t, eval.Metrics, "n_eff"))
	same(t, "kimik3 2026-10-20", eval.Model+" "+out.Date)
	same(t, []result.Artifact{files[1].Artifact},
		SampleArtifactsOf(eval, []result.Artifact{files[0].Artifact, files[1].Artifact}, catalog.Default()))
	samples, err := Samples(files[1], eval)
	succeeds(t, err)
	same(t, 50, len(samples))
	same(t, 5, len(samples[0].Demonstrations))
	contains(t, samples[0].Prompt, "ducks lay 16 eggs")
}

func decodePublished(t *testing.T, files ...File) (all Output) {
	t.Helper()
	runs, local, err := SplitPublished(files, nil)
	succeeds(t, err)
	same(t, 0, len(local))
	for _, run := range runs {
		out := Decode(Input{RunID: run.Run.ID, Files: []File{imported("rows.json", string(run.Rows))}, Catalog: builtin})
		all.Points = append(all.Points, out.Points...)
		all.Evals = append(all.Evals, out.Evals...)
		all.Skipped = append(all.Skipped, out.Skipped...)
		all.Problems = append(all.Problems, out.Problems...)
	}
	return all
}

func TestRealPublishedCounts(t *testing.T) {
	same(t, 435+1462-230, len(decodePublished(t, realFiles(t, "api/benchmarks.json", "api/benchmarks-history.json")...).Points))
	evals := decodePublished(t, realFiles(t, "api/evaluations.json")...)
	same(t, [2]int{519, 12}, [2]int{len(evals.Evals), len(evals.Skipped)})
	for _, e := range evals.Evals {
		if !e.Multinode && (e.Disagg || e.GPUs != e.Prefill.TP) {
			t.Errorf("a single-node eval has %+v", e.Config)
		}
	}
}

func TestRealPublishedRowsComeBackFieldForField(t *testing.T) {
	var want, got []string
	for _, row := range realRows(t, "api/benchmarks.json") {
		if row["is_multinode"] == false {
			row["num_prefill_gpu"], row["num_decode_gpu"] = row["prefill_tp"], row["prefill_tp"]
		}
		want = append(want, toJSON(row.without("date", "run_url")))
	}
	for _, p := range decodePublished(t, realFiles(t, "api/benchmarks.json")...).Points {
		got = append(got, toJSON(oldAPIRow(&p)))
	}
	slices.Sort(want)
	slices.Sort(got)
	if !slices.Equal(want, got) {
		same(t, want, got)
	}
}

func TestRealPublishedRowsAgreeWithTheirRawRows(t *testing.T) {
	published := decodePublished(t, realFiles(t, "api/benchmarks.json", "api/benchmarks-history.json")...).Points
	compared := 0
	for _, run := range []string{"20356790608", "20384527243", "20621824084", "20832485469"} {
		raw := decode(realFiles(t, "runs/"+run)...).Points
		for _, p := range published {
			if p.RunID != run {
				continue
			}
			at := slices.IndexFunc(raw, func(r result.Point) bool { return r.Identity == p.Identity })
			if at < 0 {
				t.Fatalf("run %s has no raw row for %+v", run, p.Identity)
			}
			for name, value := range p.Metrics.All() {
				same(t, value, metric(t, raw[at].Metrics, name))
			}
			if p.Image != "" {
				same(t, p.Image, raw[at].Image)
			}
			compared++
		}
	}
	same(t, 65, compared)
}

func TestRealJobNamesPairWithTheirRows(t *testing.T) {
	for _, name := range []string{"runs/29003473063", "downloads/kimik2.5-fp4-mi355x-vllm-agentic-lmcache"} {
		points := decode(realFiles(t, name)...).Points
		var logs []result.Artifact
		for i, p := range points {
			logs = append(logs, result.Artifact{
				ID:   int64(i + 1),
				Name: strings.Replace(p.Source.Artifact, "bmk_agentic_", "server_logs_", 1),
			})
		}
		for i, p := range points {
			p.Source.Artifact = "results_bmk"
			same(t, logs[i:i+1], ServerLogsOf(&p, logs, builtin))
		}
	}
}
