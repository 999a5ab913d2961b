package standin

import (
	"math"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/store/result"
)

func decode(artifacts ...Artifact) artifact.Output {
	in := artifact.Input{RunID: "1"}
	for i, a := range artifacts {
		in.Files = append(in.Files, artifact.File{Artifact: result.Artifact{ID: int64(i + 1), Name: a.Name}, Data: a.Data})
	}
	return artifact.Decode(in)
}

func TestRowsDecodeToTheFiguresGiven(t *testing.T) {
	disaggregated := FixedRow(64, 720, 50).With(func(r *Row) {
		r.Prefill, r.Decode = Pool{Workers: 1, TP: 4}, Pool{Workers: 2, TP: 8}
	})
	for name, test := range map[string]struct {
		row  Row
		want map[string]float64
	}{
		"fixed": {
			FixedRow(4, 900, 80),
			map[string]float64{"tput_per_gpu": 900, "output_tput_per_gpu": 100, "median_intvty": 80, "median_ttft": 0.25},
		},
		"agentic": {
			AgenticRow(4, 5000, 40),
			map[string]float64{"tput_per_gpu": 5000, "p90_intvty": 40, "server_gpu_cache_hit_rate": 0.9},
		},
		"power":         {FixedRow(4, 900, 80).With(func(r *Row) { r.Watts = 450 }), map[string]float64{"joules_per_total_token": 0.5}},
		"disaggregated": {disaggregated, map[string]float64{"output_tput_per_gpu": 100, "input_tput_per_gpu": 3200}},
	} {
		out := decode(append(JobResults(test.row), Results(test.row))...)
		if out.Rows != (result.RowCounts{Read: 2, Kept: 1, Duplicate: 1}) {
			t.Fatalf("%s: rows are %+v: %v", name, out.Rows, out.Skipped)
		}
		for metric, want := range test.want {
			if got, _ := out.Points[0].Metrics.Get(metric); math.Abs(got-want) > 1e-9 {
				t.Errorf("%s: %s is %v, want %v", name, metric, got, want)
			}
		}
	}
}

func TestBadRowsAndEvalsMeetTheirFates(t *testing.T) {
	fail := func(r *Row) { r.Failed = true }
	out := decode(
		Results(
			FixedRow(1, 100, 90).With(fail),
			AgenticRow(2, 100, 90).With(fail),
			FixedRow(4, 0, 0).With(func(r *Row) { r.Hardware = "" }),
		),
		EvalResults(EvalRow(8, 0.95)), EvalFiles(EvalRow(8, 0.95)),
	)
	if want := (result.RowCounts{Read: 5, Kept: 1, Duplicate: 1, Failed: 2, Rejected: 1}); out.Rows != want {
		t.Errorf("rows are %+v, want %+v: %v", out.Rows, want, out.Skipped)
	}
}
