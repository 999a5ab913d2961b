package artifact

import (
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/store/result"
)

const (
	cutHash       = "-0123456789abcdef0123"
	poolsEvalName = "eval_dsr1_8k1k_fp8_dynamo-trt_p1x8p2c1k1e1dfalse_d2x8p1c2k1e8dtrue_gtrue" +
		"_r0123456789abcdef_c0123456789ab_kv-_specnone_lm-eval__gb200-nv_0_1"
)

func evalFrom(job string) fields {
	return aggregateEval().with(fields{"source": "eval_results/" + job + "/results_1.json"})
}

func TestAMultiNodeEvalTakesItsSizesFromItsName(t *testing.T) {
	row := evalFrom(poolsEvalName).with(fields{"is_multinode": true, "decode_num_workers": 2, "decode_ep": 8})
	e := onlyEval(t, decodeRows(row))
	same(t, 32, e.GPUs)
	same(t, "1×TP8/PP2 + 2×TP8/EP8/DCP2", e.Topology())

	// The metadata of one engine on several nodes still names a decode worker.
	row["source"] = strings.Replace(row["source"].(string), "_gtrue", "_gfalse", 1)
	e = onlyEval(t, decodeRows(row))
	same(t, 16, e.GPUs)
	same(t, false, e.Disagg)
}

func TestAnEvalWhoseNameIsCutTakesItsSizesFromItsJob(t *testing.T) {
	const job = "eval_dsr1_tp8_conc4_kvdram-a-long-backend_fp8_sglang_tp8-p" + cutHash + "_lm-eval__1"
	aggregate := evalAggregate(2, evalFrom(job))
	same(t, true, decode(aggregate).EvalConflicts)
	same(t, false, decode(evalAggregate(2, evalFrom("eval_"+singleJob+"_lm-eval__1"))).EvalConflicts)

	out := decode(aggregate, uploaded(1, job,
		zipped("meta_env.json", toJSON(evalMeta().with(fields{"pp": 2})), "results_1.json", toJSON(harnessOutput(0.9, 0)))))
	same(t, counts(1, 1, 0, 0), out.Rows)
	same(t, 16, onlyEval(t, out).GPUs)
}

func TestSamplesAreThoseOfTheJobThatTheAggregateNames(t *testing.T) {
	const agentic = "eval_dsr1_tp8_conc4_kvnone_fp8_sglang_tp8-pp1-dcp1-pcp1-ep1-dpafalse_disagg-f" + cutHash + "_lm-eval__"
	all := listing(agentic+"1", agentic+"2", poolsEvalName, "eval_"+singleJob, "eval_results_all")
	for i, job := range []string{agentic + "1", agentic + "2", poolsEvalName} {
		same(t, all[i:i+1], SampleArtifactsOf(onlyEval(t, decodeRows(evalFrom(job))), all, builtin))
	}
	same(t, nil, SampleArtifactsOf(onlyEval(t, decodeRows(evalFrom("eval_lost"))), all, builtin))

	flat := onlyEval(t, decodeRows(aggregateEval().with(fields{"source": "eval_results/results_1.json"})))
	same(t, all[:1], SampleArtifactsOf(flat, all[:1], builtin))
	same(t, nil, SampleArtifactsOf(flat, all[:2], builtin))
}

func TestACutNameIsNotParsedWhileItsJobCanBeAsked(t *testing.T) {
	stem := strings.TrimSuffix(singleJob, "_1") + cutHash
	p := onlyPoint(t, decodeRows(fixedRow(4)))
	all := listing("server_logs_"+stem, "bmk_"+stem)
	same(t, nil, ServerLogsOf(p, all, builtin))
	same(t, all[1:], JobResultsOf(p, all, builtin))
	same(t, all[:1], ServerLogsOf(p, all[:1], builtin))
}

func TestTheLikeliestJobIsAskedFirst(t *testing.T) {
	const own = "bmk_dsr1_8k1k_fp8_sglang_tp8-pp1-dcp1-pcp1-ep1-dpafalse_disagg-false_spec-none_conc4_b2"
	names := []string{own + cutHash}
	otherWords := map[string]string{"dsr1": "dsv4", "8k1k": "1k1k", "fp8": "fp4", "sglang": "vllm", "tp8": "tp4", "conc4": "conc48"}
	for from, to := range otherWords {
		names = append(names, strings.Replace(own, from, to, 1)+cutHash)
	}
	found := JobResultsOf(onlyPoint(t, decodeRows(fixedRow(4))), listing(names...), builtin)
	same(t, len(names), len(found))
	same(t, names[0], found[0].Name)
}

func TestReplicasCountTowardGPUsAndIdentity(t *testing.T) {
	for want, c := range map[string]struct {
		sizes fields
		gpus  int
	}{
		"TP1/DP8":     {fields{"tp": 1, "dp_size": 8}, 8},
		"TP2/DP2/PP2": {fields{"tp": 2, "dp_size": "2", "pp": 2}, 8},
		"TP4":         {fields{"tp": 4, "dp_size": 1}, 4},
		"TP8/DPA":     {fields{"tp": 8, "dp_size": 8, "dp_attention": true}, 8},
		"TP8/DP4/DPA": {fields{"tp": 8, "dp_size": 4, "dp_attention": true}, 8},
		"TP1/DP8/DPA": {fields{"tp": 1, "dp_size": 8, "dp_attention": true}, 8},
		"TP1/DP4":     {fields{"tp": 1, "dp_size": 4, "num_gpus": 2}, 2},
	} {
		p := onlyPoint(t, decodeRows(fixedRow(4).with(c.sizes)))
		same(t, want, p.Topology())
		same(t, c.gpus, p.GPUs)
		job := uploaded(1, "eval_x",
			zipped("meta_env.json", toJSON(evalMeta().with(c.sizes)), "results.json", toJSON(harnessOutput(0.9, 0))))
		same(t, p.Config, onlyEval(t, decode(job)).Config)
	}
	pools := disaggRow().without("num_prefill_gpu", "num_decode_gpu").with(fields{"decode_dp_size": 2})
	same(t, 4+2*8*2, onlyPoint(t, decodeRows(pools)).GPUs)

	// The same GPUs, divided in two ways.
	out := decodeRows(fixedRow(4).with(fields{"tp": 1, "dp_size": 8}), fixedRow(4).with(fields{"tp": 1, "num_gpus": 8}))
	same(t, result.RowCounts{Read: 2, Kept: 2}, out.Rows)
}
