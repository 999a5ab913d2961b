package artifact

import (
	"fmt"
	"testing"

	"github.com/curvehouse/curvehouse/store/result"
)

func brokenHarnessOutput() fields {
	return fields{
		"result_format":     "inferencex-eval-v1",
		"eval_adapter":      "bfcl",
		"integration_error": fields{"type": "TimeoutError", "message": "no answer"},
		"results":           fields{"gsm8k": fields{"exact_match,strict-match": 0}},
		"n-samples":         fields{"gsm8k": fields{"effective": 0}},
	}
}

func brokenAggregateEval() fields {
	return aggregateEval().with(fields{
		"em_strict": nil, "em_strict_se": "N/A", "em_flexible": nil, "score": nil, "n_eff": 0,
		"infrastructure_success": false, "integration_error": fields{"type": "TimeoutError", "message": "no answer"},
	})
}

func evalJob(id int64, name string, output fields) File {
	return uploaded(id, name,
		zipped("meta_env.json", toJSON(evalMeta().with(fields{"eval_suite": "gsm8k"})), "results_1.json", toJSON(output)))
}

func evalAggregate(id int64, rows ...fields) File {
	return uploaded(id, "eval_results_all", zipped("agg_eval_all.json", rowsJSON(rows...)))
}

func TestAnEvalThatCouldNotRunIsAFailedRow(t *testing.T) {
	const timeout, unscored = "TimeoutError: no answer", "it scored no samples"
	silent := brokenHarnessOutput().without("integration_error")
	for name, c := range map[string]struct {
		file File
		says string
	}{
		"its job's file":   {evalJob(1, "eval_x", brokenHarnessOutput()), timeout},
		"no task began":    {evalJob(1, "eval_x", brokenHarnessOutput().without("results", "n-samples")), timeout},
		"an error as text": {evalJob(1, "eval_x", silent.with(fields{"integration_error": "broke"})), "broke"},
		"no samples":       {evalJob(1, "eval_x", silent), unscored},
		"a null count":     {evalJob(1, "eval_x", silent.with(fields{"n-samples": fields{"gsm8k": fields{"effective": nil}}})), unscored},
		"the aggregate":    {evalAggregate(1, brokenAggregateEval()), timeout},
		"only its flag": {
			evalAggregate(1, aggregateEval().with(fields{"infrastructure_success": false})),
			"it reports a failure with no message",
		},
		"an old aggregate": {evalAggregate(1, aggregateEval().with(fields{"em_strict": 0, "n_eff": 0})), unscored},
		"a negative count": {evalAggregate(1, aggregateEval().with(fields{"n_eff": -1})), unscored},
		"a published score": {
			imported("a.json", toJSON(apiRow(4).with(fields{
				"task":            "gsm8k",
				"framework":       "sglang",
				"prefill_ep":      1,
				"num_prefill_gpu": 8,
				"metrics":         fields{"em_strict": 0, "n_eff": 0},
			}))),
			unscored,
		},
	} {
		t.Run(name, func(t *testing.T) {
			out := decode(c.file)
			same(t, counts(0, 0, 1, 0), out.Rows)
			same(t, []result.FailedEval{{
				Model:     "dsr1",
				Hardware:  "b200",
				Framework: "sglang",
				Precision: "fp8",
				Spec:      "none",
				Setup:     "TP8",
				Task:      "gsm8k",
				Conc:      4,
				Error:     c.says,
			}}, out.FailedEvals)
			contains(t, out.Skipped[0].Reason, c.says)
		})
	}
}

func TestAScoreOfZeroThatWasMeasuredStays(t *testing.T) {
	vendor := brokenHarnessOutput().with(fields{"integration_error": nil, "n-samples": fields{"gsm8k": fields{"effective": 12}}})
	healthy := aggregateEval().with(fields{"em_strict": 0, "em_strict_se": "N/A", "infrastructure_success": true, "integration_error": nil})
	for _, out := range []Output{decode(evalJob(1, "eval_x", vendor)), decode(evalAggregate(1, healthy))} {
		same(t, 0, metric(t, onlyEval(t, out).Metrics, "em_strict"))
		same(t, nil, out.FailedEvals)
	}
}

func TestOnlyALaterTryClearsAFailedEval(t *testing.T) {
	good := harnessOutput(0.9, 1_780_000_000)
	both := evalAggregate(9, brokenAggregateEval(), aggregateEval())

	undecided := decode(both)
	same(t, true, undecided.EvalConflicts)
	same(t, 1, len(undecided.FailedEvals))

	mended := decode(both, evalJob(1, "eval_x_1", brokenHarnessOutput()), evalJob(2, "eval_x_2", good))
	same(t, nil, mended.FailedEvals)
	same(t, counts(1, 1, 2, 0), mended.Rows)

	broken := decode(both, evalJob(1, "eval_x_1", good), evalJob(2, "eval_x_2", brokenHarnessOutput()))
	same(t, 1, len(broken.FailedEvals))
	same(t, 0.9, metric(t, onlyEval(t, broken).Metrics, "em_strict"))

	for failedFile, failures := range map[string]int{"results_1.json": 0, "results_3.json": 1} {
		inOneJob := uploaded(1, "eval_x",
			zipped("meta_env.json", toJSON(evalMeta()), "results_2.json", toJSON(good), failedFile, toJSON(brokenHarnessOutput())))
		same(t, failures, len(decode(inOneJob).FailedEvals))
	}
}

func TestAnEvalThatBrokeBeforeAnyTaskIsClearedByALaterTry(t *testing.T) {
	job := func(id int64, output fields) File {
		return uploaded(id, fmt.Sprint("eval_x_", id), zipped("meta_env.json", toJSON(evalMeta()), "results_1.json", toJSON(output)))
	}
	broken := brokenHarnessOutput().without("results", "n-samples")
	good := harnessOutput(0.9, 0)
	same(t, 0, len(decode(job(1, broken), job(2, good)).FailedEvals))
	same(t, 1, len(decode(job(1, good), job(2, broken)).FailedEvals))
}
