package api

import (
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

type pageEvals struct {
	Selection evalSelection `json:"selection"`
	Notices   []string      `json:"notices"`
	Evals     []checkedEval `json:"evals"`
}

type evalSelection struct {
	Model *string `json:"model"`
	Task  *string `json:"task"`
	Date  *string `json:"date"`
}

type checkedEval struct {
	review.Eval
	State result.State `json:"state"`
	RunID string       `json:"run_id"`
	Date  string       `json:"date"`
}

// EvalsJSON writes /evaluation. The evals that could not run are among its notices.
func EvalsJSON(r *query.Evals) Response {
	failed := lists.Map(r.Failed, func(e review.FailedEval) string { return e.Sentence() })
	return JSON(pageEvals{
		Selection: evalSelection{Model: null(r.Models()[0]), Task: null(r.Link.Task), Date: null(r.Scope().Date)},
		Notices:   r.AllNotices(failed...),
		Evals: lists.Map(r.Visible(), func(e *query.Eval) checkedEval {
			return checkedEval{Eval: e.Eval, State: e.Source.Run.State, RunID: e.Source.RunID, Date: e.Source.Run.Date}
		}),
	})
}

// EvalsCSV writes /evaluation.
func EvalsCSV(r *query.Evals) Response {
	return csvTable(csvName(&r.Common, "evaluation"), r.Visible(), []csvColumn[*query.Eval]{
		column("Configuration", func(e *query.Eval) any { return e.Where() }),
		column("Hardware Key", func(e *query.Eval) any { return query.OldEvalKey(e.Series) }),
		column("Model", func(e *query.Eval) any { return e.Model }),
		column("Benchmark", func(e *query.Eval) any { return e.Task }),
		column("Mean Score", func(e *query.Eval) any { return e.Score }),
		column("Score Error", func(e *query.Eval) any { return e.StdErr }),
		column("Min Score", func(e *query.Eval) any { return e.Low() }),
		column("Max Score", func(e *query.Eval) any { return e.High() }),
		column("Precision", func(e *query.Eval) any { return e.Precision }),
		column("Framework", func(e *query.Eval) any { return e.Source.Framework }),
		column("Spec Decoding", func(e *query.Eval) any { return e.Source.Spec }),
		column("TP", func(e *query.Eval) any { return e.Source.Prefill.TP }),
		column("EP", func(e *query.Eval) any { return e.Source.Prefill.EP }),
		column("DP Attention", func(e *query.Eval) any { return e.Source.Prefill.DPAttention }),
		column("Concurrency", func(e *query.Eval) any { return blankIfZero(e.Source.Conc) }),
		column("Date", func(e *query.Eval) any { return e.Source.Run.Date }),
		column("Threshold", func(e *query.Eval) any { return e.Threshold }),
		column("Passed", func(e *query.Eval) any { return e.Passed }),
		column("Chips", func(e *query.Eval) any { return e.GPUs }),
		column("State", func(e *query.Eval) any { return string(e.Source.Run.State) }),
		column("Run ID", func(e *query.Eval) any { return e.Source.RunID }),
		column("Run URL", func(e *query.Eval) any { return e.Source.Run.AttemptURL() }),
		column("Lowest Score Name", func(e *query.Eval) any { return e.Source.Lowest().Name }),
		column("Lowest Score", func(e *query.Eval) any { return e.Source.Lowest().Value }),
	})
}
