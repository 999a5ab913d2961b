package artifact

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
)

var builtin = catalog.Default()

// fields is a row to be written into a test's file.
type fields map[string]any

func (f fields) with(changes fields) fields {
	changed := maps.Clone(f)
	maps.Copy(changed, changes)
	return changed
}

func (f fields) without(names ...string) fields {
	kept := maps.Clone(f)
	for _, name := range names {
		delete(kept, name)
	}
	return kept
}

func fixedRow(conc int) fields {
	return fields{
		"hw": "b200", "model": "deepseek-ai/DeepSeek-R1-0528", "infmax_model_prefix": "dsr1", "framework": "sglang",
		"precision": "fp8", "spec_decoding": "none", "disagg": false, "is_multinode": false, "image": "example.test#sglang:1",
		"isl": 8192, "osl": 1024, "conc": conc, "tp": 8, "ep": 1, "dp_attention": "false",
		"tput_per_gpu": 900.5 + float64(conc), "output_tput_per_gpu": 100.25, "input_tput_per_gpu": 800.25 + float64(conc),
		"median_ttft": 0.25, "median_tpot": 0.02, "median_intvty": 50,
	}
}

func disaggRow() fields {
	return fixedRow(64).without("tp", "ep", "dp_attention").with(fields{
		"hw": "gb200-nv", "framework": "dynamo-trtllm", "disagg": true, "is_multinode": true,
		"prefill_tp": 4, "prefill_ep": 4, "prefill_dp_attention": "True", "prefill_num_workers": 1, "num_prefill_gpu": 4,
		"decode_tp": 8, "decode_ep": 8, "decode_dp_attention": "false", "decode_num_workers": 2, "num_decode_gpu": 16,
	})
}

func agenticRow() fields {
	return fixedRow(4).without("isl", "osl", "median_intvty", "median_tpot").with(fields{
		"scenario_type": "agentic-coding", "num_requests_total": 20, "num_requests_successful": 18, "p90_itl": 0.025,
	})
}

func aggregateEval() fields {
	return fields{
		"model_prefix":        "dsr1",
		"model":               "deepseek-ai/DeepSeek-R1-0528",
		"hw":                  "B200",
		"framework":           "sglang",
		"precision":           "fp8",
		"spec_decoding":       "none",
		"is_multinode":        false,
		"isl":                 8192,
		"osl":                 1024,
		"conc":                4,
		"tp":                  8,
		"ep":                  1,
		"dp_attention":        "none",
		"prefill_tp":          8,
		"prefill_ep":          1,
		"prefill_num_workers": 1,
		"decode_tp":           8,
		"decode_ep":           1,
		"decode_num_workers":  1,
		"task":                "GSM8K",
		"em_strict":           0.95,
		"em_strict_se":        0.01,
		"em_flexible":         0.96,
		"score":               0.95,
		"score_name":          "em_strict",
		"n_eff":               1319,
	}
}

func evalMeta() fields {
	return fixedRow(4).without("tput_per_gpu", "output_tput_per_gpu", "input_tput_per_gpu", "disagg").with(fields{
		"isl": "8192", "osl": "1024", "prefill_tp": 8, "prefill_num_workers": 1, "decode_tp": 8, "decode_num_workers": 1,
	})
}

func harnessOutput(strict float64, date int) fields {
	return fields{
		"lm_eval_version": "0.4.9", "date": date, "n-samples": fields{"gsm8k": fields{"effective": 200}},
		"config": fields{"model_args": "model=openai/gpt-oss-120b,num_concurrent=32"},
		"results": fields{"gsm8k": fields{
			"alias": "gsm8k", "exact_match,strict-match": strict, "exact_match_stderr,strict-match": 0.02,
			"exact_match,flexible-extract": 0.99, "exact_match_stderr,flexible-extract": "N/A",
		}},
	}
}

func clientOutput() fields {
	return fields{
		"date": "20260704-101500", "backend": "openai", "model_id": "openai/gpt-oss-120b", "max_concurrency": 16, "completed": 160,
		"total_token_throughput": 8000, "output_throughput": 1600, "request_rate": "inf", "input_lens": []int{1, 2},
		"median_ttft_ms": 250, "median_tpot_ms": 20, "std_tpot_ms": 2, "mean_e2e_latency_ms": 4000,
	}
}

// oldAPIRow writes a point as the old dashboard's API does, less its run.
func oldAPIRow(p *result.Point) fields {
	row := fields{
		"model": p.Model, "hardware": p.Hardware, "framework": p.Framework, "precision": p.Precision, "spec_method": p.Spec,
		"disagg": p.Disagg, "is_multinode": p.Multinode, "isl": p.ISL, "osl": p.OSL, "conc": p.Conc,
		"image": nil, "metrics": p.Metrics, "workers": nil,
	}
	if p.Image != "" {
		row["image"] = p.Image
	}
	if p.Workers != "" {
		var workers []fields
		if err := json.Unmarshal([]byte(p.Workers), &workers); err != nil {
			panic(err)
		}
		row["workers"] = workers
	}
	for name, role := range map[string]result.Role{"prefill": p.Prefill, "decode": p.Decode} {
		row[name+"_tp"] = role.TP
		row[name+"_ep"] = role.EP
		row[name+"_dp_attention"] = role.DPAttention
		row[name+"_num_workers"] = role.Workers
		row["num_"+name+"_gpu"] = role.GPUs
	}
	return row
}

func toJSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func rowsJSON(rows ...fields) string { return toJSON(rows) }

// zipped takes names and contents in turn.
func zipped(members ...string) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for i := 0; i < len(members); i += 2 {
		w, err := archive.Create(members[i])
		if err == nil {
			_, err = w.Write([]byte(members[i+1]))
		}
		if err != nil {
			panic(err)
		}
	}
	if err := archive.Close(); err != nil {
		panic(err)
	}
	return data.String()
}

func imported(name, content string) File {
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	return File{Artifact: result.Artifact{Name: name, Size: int64(len(content)), SHA256: sum}, Data: []byte(content)}
}

// uploaded makes a GitHub artifact. A higher ID is newer.
func uploaded(id int64, name, content string) File {
	f := imported(name, content)
	f.ID = id
	f.CreatedAt = time.Unix(1_780_000_000+id*60, 0)
	return f
}

func decode(files ...File) Output { return Decode(Input{RunID: "7", Files: files, Catalog: builtin}) }

func decodeRows(rows ...fields) Output {
	return decode(uploaded(1, "results_bmk", zipped("agg_bmk.json", rowsJSON(rows...))))
}

func counts(kept, duplicate, failed, rejected int) result.RowCounts {
	return result.RowCounts{
		Read:      kept + duplicate + failed + rejected,
		Kept:      kept,
		Duplicate: duplicate,
		Failed:    failed,
		Rejected:  rejected,
	}
}

// reporter is what *testing.T and *rapid.T share.
type reporter interface {
	Helper()
	Fatalf(format string, args ...any)
}

var ignoreSource = cmpopts.IgnoreTypes(result.Source{})

func same[T any](t reporter, want, got T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func near(t *testing.T, want, got float64) {
	t.Helper()
	if math.Abs(got-want) > 1e-9*math.Abs(want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func succeeds(t reporter, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func contains(t *testing.T, text any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(text), part) {
			t.Fatalf("%.300q does not contain %q", fmt.Sprint(text), part)
		}
	}
}

func only[T any](t *testing.T, items []T, out Output) *T {
	t.Helper()
	if len(items) != 1 {
		t.Fatalf("kept %d, want 1; skipped %+v; problems %q", len(items), out.Skipped, out.Problems)
	}
	return &items[0]
}

func onlyPoint(t *testing.T, out Output) *result.Point {
	t.Helper()
	return only(t, out.Points, out)
}

func onlyEval(t *testing.T, out Output) *result.Eval {
	t.Helper()
	return only(t, out.Evals, out)
}

func metric(t *testing.T, metrics result.Metrics, name string) float64 {
	t.Helper()
	value, ok := metrics.Get(name)
	if !ok {
		t.Fatalf("no %s among %q", name, metrics.Names)
	}
	return value
}

func valuesOf(metrics result.Metrics) map[string]float64 { return maps.Collect(metrics.All()) }
