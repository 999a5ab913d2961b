package artifact

import (
	"testing"

	"github.com/curvehouse/curvehouse/store/result"
)

const singleJob = "dsr1_8k1k_fp8_sglang_tp8-pp1-dcp1-pcp1-ep1-dpafalse_disagg-false_spec-none_conc4_b200-dgxc_1"

func TestEvalsPairWithTheirBenchmarks(t *testing.T) {
	sizes := fields{"tp": 2, "ep": 2, "prefill_tp": 2, "decode_tp": 2, "framework": "dynamo-sglang"}
	pools := disaggRow().without("disagg", "num_prefill_gpu", "num_decode_gpu", "prefill_dp_attention", "decode_dp_attention")
	for _, pair := range [][2]fields{
		{fixedRow(4).with(sizes).without("prefill_tp", "decode_tp"), aggregateEval().with(sizes)},
		{disaggRow(), aggregateEval().with(pools).with(fields{"dp_attention": "prefill=true,decode=false"})},
	} {
		out := decodeRows(pair[0], pair[1])
		same(t, onlyPoint(t, out).Config, onlyEval(t, out).Config)
	}
}

func TestAJobsOwnEvalRefreshesTheAggregate(t *testing.T) {
	const name = "eval_dsr1_8k1k_dsr1_8k1k_fp8_sglang_tp8-pp2-dcp1-pcp1-ep8-dpatrue_disagg-false_spec-none_conc4_b200_1"
	row := aggregateEval().without("isl", "osl").with(fields{"source": "evals/" + name + "/results_1.json"})
	aggregate := uploaded(2, "eval_results_all", rowsJSON(row, row))
	before := decode(aggregate)
	same(t, counts(1, 1, 0, 0), before.Rows)

	out := decode(aggregate, uploaded(1, name, zipped(
		"results_2.json", toJSON(harnessOutput(0.9, 1_780_000_900)), "model/results_1.json", toJSON(harnessOutput(0.5, 1_780_000_000)),
		"meta_env.json", toJSON(evalMeta()), "preds.json", "{",
	)))
	e := onlyEval(t, out)
	same(t, counts(1, 3, 0, 0), out.Rows)
	same(t, nil, out.Problems)
	same(t, "gsm8k 8k/1k TP8/PP2/EP8/DPA", e.Task+" "+e.Name()+" "+e.Topology())
	same(t, onlyEval(t, before).ID, e.ID)
	same(t, map[string]float64{
		"em_strict":    0.9,
		"em_strict_se": 0.02,
		"em_flexible":  0.99,
		"score":        0.9,
		"score_se":     0.02,
		"n_eff":        200,
	}, valuesOf(e.Metrics))
}

func TestEvalsAtSeveralConcurrencies(t *testing.T) {
	meta := evalMeta().with(fields{"eval_concs": []int{4, 8, 16}, "completed_eval_concs": []int{4, 8}})
	scored := func(strict float64) string { return toJSON(harnessOutput(strict, 1_780_000_000)) }
	out := decode(
		imported("eval_x/meta_env.json", toJSON(meta)), imported("eval_x/results_a_conc4.json", scored(0.4)),
		imported("eval_x/results_a_conc8.json", scored(0.1)), imported("eval_x/results_a_conc8_2.json", scored(0.8)),
		imported("eval_x/results_a_conc16.json", scored(0.2)), imported("eval_y/meta_env.json", toJSON(meta)),
	)
	same(t, counts(2, 1, 1, 0), out.Rows)
	for _, e := range out.Evals {
		same(t, float64(e.Conc)/10, metric(t, e.Metrics, "em_strict"))
	}
	contains(t, out.Problems, "eval_y/meta_env.json describes an eval")
}

func TestLooseHarnessResult(t *testing.T) {
	output := harnessOutput(0, 1_780_000_000).with(fields{"results": fields{
		"gpqa": fields{"exact_match,extract_abcd": 0.7},
		"arc":  fields{"acc,none": 0.6, "acc_stderr,none": 0.1},
		"wiki": fields{"perplexity,none": 9},
	}})
	files := []File{imported("results.json", toJSON(output))}
	same(t, []string{"hw", "framework", "precision", "tp"}, decode(files...).Missing)

	out := Decode(Input{RunID: "7", Files: files, Set: map[string]string{"hw": "h100", "framework": "vllm", "precision": "fp4", "tp": "2"}})
	same(t, counts(2, 0, 0, 1), out.Rows)
	scores := map[string]result.Score{}
	for _, e := range out.Evals {
		scores[e.Task], _ = e.Score()
		same(t, true, e.Model == "gptoss120b" && e.Conc == 32 && e.GPUs == 2)
	}
	same(t, map[string]result.Score{"gpqa": {Name: "em_flexible", Value: 0.7}, "arc": {Name: "score", Value: 0.6, StdErr: 0.1}}, scores)
	same(t, "2026-05-28", out.Date)
}

func sampleLine(id int, filter string, score int) string {
	chat := rowsJSON(fields{"role": "user", "content": "1+1?"},
		fields{"role": "assistant", "content": "2"}, fields{"role": "user", "content": "2+2?"})
	return toJSON(fields{
		"doc_id":         id,
		"filter":         filter,
		"exact_match":    score,
		"target":         4,
		"filtered_resps": []string{"4"},
		"resps":          [][]string{{"It is 4."}},
		"arguments":      fields{"gen_args_0": fields{"arg_0": []string{chat}}},
	}) + "\n"
}

func TestSamplesFollowTheHeadlineScore(t *testing.T) {
	lines := sampleLine(1, "strict-match", 1) + sampleLine(0, "strict-match", 0) +
		sampleLine(0, "flexible-extract", 1) + sampleLine(1, "flexible-extract", 1)
	other := sampleLine(9, "strict-match", 1)
	f := uploaded(1, "eval_"+singleJob, zipped(
		"samples_gsm8k_2026-01-01T00_conc4.jsonl", other, "samples_gsm8k_2026-01-02T00_conc4.jsonl", lines,
		"samples_gsm8k_2026-01-03T00_conc8.jsonl", other, "samples_gsm8k_cot_2026-01-04T00.jsonl", other,
	))
	e := onlyEval(t, decodeRows(aggregateEval()))
	samples, err := Samples(f, e)
	succeeds(t, err)
	same(t, 2, len(samples))
	same(t, result.Sample{
		Prompt:         "2+2?",
		Target:         "4",
		Answer:         "4",
		RawAnswer:      "It is 4.",
		Demonstrations: []result.Demonstration{{Question: "1+1?", Answer: "2"}},
		Score:          new(float64),
		Metrics:        result.NewMetrics(map[string]float64{"exact_match": 0}),
	}, samples[0])

	flexible := onlyEval(t, decodeRows(aggregateEval().without("em_strict", "score")))
	samples, err = Samples(f, flexible)
	succeeds(t, err)
	same(t, true, samples[0].Passed())

	e.Task = "gpqa"
	_, err = Samples(f, e)
	contains(t, err, "holds no samples of gpqa")
}

func TestSamplesInAZipOfSeveralJobs(t *testing.T) {
	const name = "/samples_gsm8k_2026-01-01T00.jsonl"
	f := imported("run.zip", zipped(
		"eval_a/meta_env.json", toJSON(evalMeta()), "eval_a/results.json", toJSON(harnessOutput(0.9, 0)),
		"eval_a"+name, sampleLine(1, "strict-match", 1), "eval_b"+name, sampleLine(2, "strict-match", 1),
	))
	e := onlyEval(t, decode(f))
	same(t, []result.Artifact{f.Artifact}, SampleArtifactsOf(e, []result.Artifact{f.Artifact}, builtin))
	samples, err := Samples(f, e)
	succeeds(t, err)
	same(t, true, len(samples) == 1 && samples[0].DocID == 1)
}
