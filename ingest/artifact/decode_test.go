package artifact

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/curvehouse/curvehouse/store/result"
)

func throughputs(t *testing.T, out Output) (values []float64) {
	t.Helper()
	for _, p := range out.Points {
		values = append(values, metric(t, p.Metrics, "tput_per_gpu"))
	}
	return values
}

func rated(conc int, throughput float64) string {
	return toJSON(fixedRow(conc).with(fields{"tput_per_gpu": throughput}))
}

func TestWhichUploadWins(t *testing.T) {
	failed := toJSON(fixedRow(4).with(fields{"benchmark_outcome": fields{"status": "failed"}}))
	for name, c := range map[string]struct {
		files []File
		want  []float64
		rows  result.RowCounts
	}{
		"a job beats a newer aggregate": {
			[]File{uploaded(1, "bmk_x", rated(4, 10)), uploaded(2, "results_bmk", rated(4, 20)+rated(8, 30))},
			[]float64{10, 30},
			counts(2, 1, 0, 0),
		},
		"a partial re-run drops nothing": {
			[]File{uploaded(1, "results_bmk", rated(4, 10)+rated(8, 20)), uploaded(2, "results_bmk", rated(8, 30))},
			[]float64{10, 30},
			counts(2, 1, 0, 0),
		},
		"the newer upload, all members": {
			[]File{uploaded(2, "bmk_x", zipped("a.json", rated(4, 30), "b.json", rated(8, 40))), uploaded(1, "bmk_x", rated(4, 10))},
			[]float64{30, 40},
			counts(2, 1, 0, 0),
		},
		"a failed retry hides nothing": {
			[]File{uploaded(1, "bmk_x_1", rated(4, 10)), uploaded(2, "bmk_x_2", failed)}, []float64{10}, counts(1, 0, 1, 0),
		},
		"the run's own beats a newer bundle": {
			[]File{
				uploaded(1, "bmk_x", rated(4, 10)),
				uploaded(2, "reused-ingest-artifacts", zipped("bmk_x/a.json", rated(4, 20), "bmk_y/a.json", rated(8, 30))),
			},
			[]float64{10, 30}, counts(2, 1, 0, 0),
		},
		"copies are not results": {
			[]File{
				uploaded(1, "power_audit_x", rated(4, 10)),
				uploaded(2, "dsr1_old_job", rated(4, 10)),
				imported("run/power_audit_x/agg_x.json", rated(4, 10)),
			},
			nil,
			counts(0, 0, 0, 0),
		},
		"zips as a browser saves them": {
			[]File{imported("all.zip", zipped(
				"results_bmk (11).zip", zipped("agg_bmk.json", rated(4, 10), "__MACOSX/._agg_bmk.json", "\x00\x05"),
				"run/bmk_x/a.json", rated(4, 20), ".DS_Store", "\x00", "agentic_tp8_tests/b.json", rated(8, 30),
			))}, []float64{20, 30}, counts(2, 1, 0, 0),
		},
	} {
		t.Run(name, func(t *testing.T) {
			out := decode(c.files...)
			same(t, c.want, throughputs(t, out))
			same(t, c.rows, out.Rows)
			same(t, nil, out.Problems)
		})
	}
}

func TestDuplicatesSayWhatWon(t *testing.T) {
	agreeing := decode(uploaded(1, "bmk_x", rated(4, 10)), uploaded(2, "results_bmk", rated(4, 10)+rated(4, 10)))
	contains(t, agreeing.Skipped[0].Reason, "bmk_x", "the same values")
	same(t, false, agreeing.Conflicts)

	aggregate := uploaded(2, "results_bmk", rated(4, 10)+rated(4, 20))
	unsettled := decode(aggregate)
	contains(t, unsettled.Skipped[0].Reason, "different values")
	contains(t, unsettled.Problems, "different values")
	same(t, true, unsettled.Conflicts)
	same(t, throughputs(t, unsettled), throughputs(t, decode(uploaded(2, "results_bmk", rated(4, 20)+rated(4, 10)))))

	settled := decode(aggregate, uploaded(1, "bmk_x", rated(4, 20)))
	same(t, true, settled.Conflicts && settled.Problems == nil)
}

func TestDifferentSetupsAreDifferentPoints(t *testing.T) {
	row := fixedRow(4)
	out := decodeRows(row, row.with(fields{"recipe_fingerprint": "a"}),
		row.with(fields{"dcp_size": 2}), row.with(fields{"pp": 2, "num_gpus": 8}),
		row.with(fields{"offloading": "cpu"}), row.with(fields{"offloading": "lmcache"}))
	same(t, counts(6, 0, 0, 0), out.Rows)
}

func TestIDsComeFromTheRunAndTheRawRow(t *testing.T) {
	row := fixedRow(4).with(fields{"hw": "x999"})
	id := onlyPoint(t, decodeRows(row)).ID
	files := []File{uploaded(9, "bmk_x", toJSON(row.with(fields{"tp": "8", "note": nil})))}
	aliased, err := builtin.Extend([]byte(`{"hardware": [{"key": "b200", "aliases": ["x999"]}]}`))
	succeeds(t, err)
	p := onlyPoint(t, Decode(Input{RunID: "7", Files: files, Catalog: aliased}))
	same(t, fmt.Sprint("b200", id), fmt.Sprint(p.Hardware, p.ID))
	same(t, false, id == onlyPoint(t, Decode(Input{RunID: "8", Files: files})).ID)
}

func TestOneBadFileHidesNothing(t *testing.T) {
	whole := zipped("a.json", rated(8, 20))
	out := decode(
		uploaded(1, "bmk_good", zipped("cut.json", rated(16, 10)[:50], "good.json", rated(4, 10))),
		uploaded(2, "bmk_cut", whole[:len(whole)-30]), uploaded(3, "bmk_noise", "<html>"), imported("notes.json", `{"a": 1}`),
	)
	same(t, counts(1, 0, 0, 0), out.Rows)
	same(t, [2]int{3, 4}, [2]int{len(out.Unreadable), len(out.Problems)})
	contains(t, out.Unreadable, "bmk_good/cut.json: the JSON is truncated", "bmk_cut: the zip is corrupt", "bmk_noise")
}

func TestRunInfo(t *testing.T) {
	changelog := func(head string) string {
		return toJSON(fields{"base_ref": "a", "head_ref": head, "entries": []fields{
			{
				"config-keys": []string{"dsr1-fp8-mi355x-sglang-disagg"},
				"description": []string{"One", "PR: https://example.test/pull/5"},
				"append-only": true,
			},
			{"description": "Two", "pr-link": "https://example.test/pull/6", "evals-only": "True"},
		}})
	}
	out := decode(
		uploaded(1, "run-stats", `{"h100": {"n_success": 1, "total": 1}}`),
		uploaded(2, "run-stats", zipped("run_stats.json",
			`{"b200-a": {"n_success": 1, "total": 2}, "cluster:b200-b": {"n_success": 3, "total": 4}, `+
				`"h200": {"n_success": 0, "total": 0}}`)),
		uploaded(3, "changelog-metadata", zipped("changelog_metadata.json", changelog("merge"))),
		uploaded(4, "reused-ingest-artifacts", zipped(
			"changelog-metadata/changelog_metadata.json", changelog("source"), "run-stats/run_stats.json", "null",
			"reused-ingest-metadata/reuse_source_run.json", `{"source_run_id": 123456789012, "source_pr_number": "5"}`,
		)),
	)
	same(t, Output{
		Stats: []result.JobStats{{Hardware: "b200", Succeeded: 4, Total: 6}},
		Reuse: &Reuse{SourceRunID: "123456789012", Attempt: 1, PR: 5},
		Changelog: result.Changelog{BaseRef: "a", HeadRef: "merge", Entries: []result.ChangelogEntry{
			{
				ConfigKeys:  []string{"dsr1-fp8-mi355x-mori-sglang"},
				Description: "One\nPR: https://example.test/pull/5",
				PRLink:      "https://example.test/pull/5",
				AppendOnly:  true,
			},
			{ConfigKeys: []string{}, Description: "Two", PRLink: "https://example.test/pull/6", EvalsOnly: true},
		}},
	}, out)
}

func TestClassify(t *testing.T) {
	for name, want := range map[string]Kind{
		"results_bmk":             Aggregate,
		"bmk_agentic_x":           JobResult,
		"eval_results_all":        EvalAggregate,
		"eval_x":                  EvalJob,
		"eval_server_logs_x":      ServerLogs,
		"eval_gpu_metrics_x":      Telemetry,
		"multinode_server_logs_x": ServerLogs,
		"agentic_x":               Trace,
		"run_stats":               RunStats,
		"graphs_x":                Other,
	} {
		same(t, want, Classify(name))
	}
}

func TestWantedPath(t *testing.T) {
	for path, want := range map[string]bool{
		"results_bmk/agg_bmk.json":     true,
		"./a.CSV":                      true,
		"x.parquet":                    true,
		"server_logs_x/results/a.log":  true,
		"server_logs_x.zip":            true,
		"eval_x/samples_gsm8k_1.jsonl": true,
		"agentic_runs/a.json":          true,
		"multinode_server_logs_x/multinode_server_logs.tar.gz": true,
		"__MACOSX/a.json":                   false,
		"a/.b.json":                         false,
		"agentic_x/aiperf_artifacts/a.json": false,
		"agentic_" + singleJob + "/a.json":  false,
		"gpu_metrics_x/a.csv":               false,
		"power_audit_x.zip":                 false,
		"eval_" + singleJob + "/preds.json": false,
		"plot.png":                          false,
	} {
		if WantedPath(path) != want {
			t.Errorf("WantedPath(%q) is not %v", path, want)
		}
	}
}

func TestSourceRow(t *testing.T) {
	for _, f := range []File{
		imported("run.zip", zipped("bad.json", "{", "results_bmk.zip", zipped("agg_bmk.json", rowsJSON(fixedRow(4), fixedRow(8))))),
		uploaded(1, "results_bmk", rowsJSON(fixedRow(4), fixedRow(8))),
		imported("rows.csv", csvOf(fixedRow(4), fixedRow(8))),
	} {
		source := decode(f).Points[1].Source
		raw, err := SourceRow(f, source)
		succeeds(t, err)
		contains(t, string(raw), "{\n  \"conc\": ", "908.5")
		source.Row = 3
		_, err = SourceRow(f, source)
		same(t, true, err != nil)
	}
}

func anyRow(t *rapid.T) fields {
	base := rapid.SampledFrom([]fields{
		fixedRow(4),
		disaggRow(),
		agenticRow(),
		aggregateEval(),
		fixedRow(4).without("hw"),
		agenticRow().with(fields{"num_requests_successful": 0}),
	}).Draw(t, "shape")
	return base.with(fields{"conc": rapid.IntRange(1, 3).Draw(t, "conc"), "mean_ttft": rapid.IntRange(1, 2).Draw(t, "ttft")})
}

func TestAnyOrderOfFilesGivesTheSameAndEveryRowIsCounted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var files []File
		read := 0
		for i := range rapid.IntRange(1, 5).Draw(t, "files") {
			rows := rapid.SliceOfN(rapid.Custom(anyRow), 1, 4).Draw(t, "rows")
			name := rapid.SampledFrom([]string{"bmk_a", "bmk_b", "results_bmk"}).Draw(t, "name")
			f := imported(name+"/rows.json", rowsJSON(rows...))
			if rapid.Bool().Draw(t, "uploaded") {
				f = uploaded(int64(i+1), name, rowsJSON(rows...))
			}
			files = append(files, f)
			read += len(rows)
		}
		out := decode(files...)
		same(t, read, out.Rows.Read)
		checkInvariants(t, out)
		same(t, out, decode(rapid.Permutation(files).Draw(t, "order")...))
	})
}

func checkInvariants(t reporter, out Output) {
	t.Helper()
	same(t, counts(len(out.Points)+len(out.Evals), out.Rows.Duplicate, out.Rows.Failed, out.Rows.Rejected), out.Rows)
	ids := map[int64]bool{}
	identities := map[result.Identity]bool{}
	for _, p := range out.Points {
		throughput, _ := p.Metrics.Get("tput_per_gpu")
		if p.ID <= 0 || p.ID >= 1<<53 || ids[p.ID] || identities[p.Identity] ||
			p.GPUs <= 0 || p.Conc <= 0 || p.Hardware == "" || throughput <= 0 {
			t.Fatalf("unusable or repeated point %+v", p)
		}
		ids[p.ID] = true
		identities[p.Identity] = true
	}
}

func BenchmarkDecodeFixedLengthRows(b *testing.B) {
	rows := make([]fields, 5000)
	for i := range rows {
		rows[i] = fixedRow(i + 1)
		for _, stat := range []string{"mean", "median", "std", "p90", "p99", "p99.9"} {
			for n, family := range []string{"ttft", "tpot", "itl", "e2el", "intvty"} {
				rows[i][stat+"_"+family] = float64(i+n+1) / 7919
			}
		}
	}
	f := uploaded(1, "results_bmk", zipped("agg_bmk.json", rowsJSON(rows...)))
	for b.Loop() {
		if kept := decode(f).Rows.Kept; kept != len(rows) {
			b.Fatalf("kept %d rows", kept)
		}
	}
	b.ReportMetric(float64(b.N*len(rows))/b.Elapsed().Seconds(), "rows/s")
}
