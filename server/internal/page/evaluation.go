package page

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

// scored is one eval on the evaluation page.
type scored struct {
	review.Eval
	// id names its legend entry, and place its run among the named ones, or is -1.
	id     string
	place  int
	hidden bool
}

func (e *scored) key() result.CurveKey {
	return result.CurveKey{Model: e.Model, Hardware: e.Source.Hardware, Framework: e.Source.Framework, Spec: e.Source.Spec, Precision: e.Precision}
}

// evaluation is the one query result behind the page and its exports.
type evaluation struct {
	*selection
	tasks []string
	evals []*scored
	empty *views.Empty
}

// Evaluation builds /evaluation.
func Evaluation(ctx context.Context, r Request) (Output, error) {
	if r.Query.EvalID != 0 {
		return samples(ctx, r)
	}
	scenario := r.Query.Scenario
	r.Query.Scenario = nil // evals have none, but the next page may want it
	v := &evaluation{selection: (&selection{Request: r, ofEvals: true}).among(r.View.EvalTracks(nil))}
	v.q.Scenario, v.q.Precisions = scenario, mapped(v.q.Precisions, v.catalog().PrecisionKey)
	v.ofScenario = v.ofModel()
	v.tracks = keep(v.ofScenario, func(t *curve.Track) bool { return allows(v.q.Precisions, t.Precision) })
	v.scope.Date = cmp.Or(v.q.To, v.q.EvalDate, v.scope.Date)
	v.noteNamedRuns(v.tracks, strings.TrimSuffix("evals of "+v.modelName(), " of "))
	if err := v.query(ctx); err != nil {
		return Output{}, err
	}
	v.explain(v.empty)
	if r.Query.Format != "" { // the page has a table of them
		for _, e := range v.failedEvals() {
			v.alert("%s", e.Sentence())
		}
	}
	switch r.Query.Format {
	case "json":
		return Output{JSON: v.json()}, nil
	case "csv":
		return Output{CSV: v.csv(), Name: v.models[0] + "_evaluation"}, nil
	}
	return v.html(ctx)
}

// failedEvals gives those of the linked runs that could not run, of any model or task.
func (v *evaluation) failedEvals() (failed []review.FailedEval) {
	for _, run := range v.named {
		failed = append(failed, review.FailedEvals(v.catalog(), run)...)
	}
	return failed
}

// overTime reports whether every run in the range counts, and not only the latest.
func (v *evaluation) overTime() bool { return v.q.EvalView == "time" || v.q.From+v.q.To != "" }

func (v *evaluation) query(ctx context.Context) error {
	tally := &loaded{}
	tracks := keep(v.tracks, func(t *curve.Track) bool { return v.passesCurve(t.CurveKey) })
	if tally.hiddenCurves = len(v.tracks) - len(tracks); tally.hiddenCurves > 0 {
		v.note("Filters hide the evals of %d series.", tally.hiddenCurves)
	}
	if n := len(v.ofScenario) - len(v.tracks); n > 0 {
		v.note("Not selected: the evals of %d series in other precisions.", n)
	}
	scope := v.scope
	scope.Except = v.named
	own, err := v.View.Evals(ctx, tracks, func(run *result.Run) bool { return slices.Contains(v.named, run) })
	if err != nil {
		return err
	}
	var published []curve.Eval
	if v.overTime() {
		published, err = v.View.Evals(ctx, tracks, func(run *result.Run) bool {
			return scope.Admits(run) && (run.Date >= v.q.From || run.State == result.Staged)
		})
	} else {
		published, err = v.View.LatestEvals(ctx, tracks, scope)
	}
	if err != nil {
		return err
	}
	all := keep(append(own, published...), func(e curve.Eval) bool { return v.passesConfig(&e.Config) })
	if tally.hiddenPoints = len(own) + len(published) - len(all); tally.hiddenPoints > 0 {
		v.note("Filters hide %s.", plural(tally.hiddenPoints, "eval"))
	}
	v.chooseTask(own, all)
	for _, e := range all {
		if e.Task == v.q.Task {
			row := &scored{Eval: review.CheckEval(v.catalog(), e), place: slices.Index(v.named, e.Run)}
			row.id = itemID(row.key(), choose(row.place < 0, "", "r"+e.RunID))
			v.evals = append(v.evals, row)
		}
	}
	// The linked runs come first, then failures.
	group := func(e *scored) int { return 2*choose(e.place < 0, len(v.named), e.place) + choose(e.Passed, 1, 0) }
	slices.SortStableFunc(v.evals, func(a, b *scored) int {
		return cmp.Or(group(a)-group(b), v.compareHardware(a.Source.Hardware, b.Source.Hardware), curve.CompareKeys(a.key(), b.key()), curve.Rank(b.Source.Run, a.Source.Run), a.Source.Conc-b.Source.Conc)
	})
	v.chooseVisible()

	switch {
	case len(v.evals) > 0:
	case len(all) > 0:
		v.empty = &views.Empty{Title: "Nothing to show", Text: v.modelName() + " has no evals of the task " + v.q.Task + " (e_bench).",
			Links: []views.Link{{Text: "Show " + v.tasks[0], Href: v.q.With(func(q *link.Query) { q.Task = v.tasks[0] }).URL(link.Evaluation)}}}
	default:
		v.empty = v.emptiness(link.Evaluation, tally)
	}
	return nil
}

// chooseTask defaults to a task that the linked run fails or could not run, else its first, else the first.
func (v *evaluation) chooseTask(own, all []curve.Eval) {
	task := func(e curve.Eval) string { return e.Task }
	failing := keep(own, func(e curve.Eval) bool { return !review.CheckEval(v.catalog(), e).Passed })
	v.tasks = distinct(all, task)
	unscored := keep(mapped(v.failedEvals(), func(e review.FailedEval) string { return e.Task }), func(t string) bool { return slices.Contains(v.tasks, t) })
	if candidates := slices.Concat(distinct(failing, task), unscored, distinct(own, task), v.tasks); v.q.Task == "" && len(candidates) > 0 {
		v.q.Task = candidates[0]
	}
	if others := keep(distinct(own, task), func(t string) bool { return t != v.q.Task }); len(others) > 0 {
		v.note("The linked runs also have evals of %s.", strings.Join(others, ", "))
	}
}

func (v *evaluation) chooseVisible() {
	// The old dashboard's evaluation keys have underscores for hyphens.
	plain := strings.NewReplacer("-", "_")
	active := mapped(v.q.EvalActive, plain.Replace)
	listed := func(e *scored) bool {
		return slices.Contains(active, plain.Replace(e.Series)) || slices.Contains(active, e.Source.Hardware)
	}
	chosen := slices.ContainsFunc(v.evals, listed)
	if !chosen && len(active) > 0 {
		v.note("No series here matches e_active, so all are shown.")
	}
	hidden := 0
	for _, e := range v.evals {
		if e.hidden = slices.Contains(v.q.Hidden, e.id) || e.place < 0 && chosen && !listed(e); e.hidden {
			hidden++
		}
	}
	if hidden > 0 {
		v.legend = "Your choice: " + plural(hidden, "eval") + " off in the legend."
	}
}

func (v *evaluation) visible() []*scored {
	return keep(v.evals, func(e *scored) bool { return !e.hidden })
}

type evalJSON struct {
	review.Eval
	State result.State `json:"state"`
	RunID string       `json:"run_id"`
	Date  string       `json:"date"`
}

type evaluationJSON struct {
	Selection struct {
		Model *string `json:"model"`
		Task  *string `json:"task"`
		Date  *string `json:"date"`
	} `json:"selection"`
	Notices []string   `json:"notices"`
	Evals   []evalJSON `json:"evals"`
}

func (v *evaluation) json() evaluationJSON {
	out := evaluationJSON{Notices: v.all(), Evals: mapped(v.visible(), func(e *scored) evalJSON {
		return evalJSON{e.Eval, e.Source.Run.State, e.Source.RunID, e.Source.Run.Date}
	})}
	out.Selection.Model, out.Selection.Task, out.Selection.Date = nullable(v.models[0]), nullable(v.q.Task), nullable(v.scope.Date)
	return out
}

// bounds gives the score less and plus its standard error, within 0 and 1.
func (e *scored) bounds() (lo, hi float64) {
	stdErr, _ := deref(e.StdErr)
	return max(e.Score-stdErr, 0), min(e.Score+stdErr, 1)
}

func (v *evaluation) csv() [][]any {
	return csvOf(v.visible(), []csvColumn[*scored]{
		{"Configuration", func(e *scored) any { return e.Where() }},
		{"Hardware Key", func(e *scored) any { return strings.ReplaceAll(e.Series, "-", "_") }},
		{"Model", func(e *scored) any { return e.Model }},
		{"Benchmark", func(e *scored) any { return e.Task }},
		{"Mean Score", func(e *scored) any { return e.Score }},
		{"Score Error", func(e *scored) any { return e.StdErr }},
		{"Min Score", func(e *scored) any { lo, _ := e.bounds(); return lo }},
		{"Max Score", func(e *scored) any { _, hi := e.bounds(); return hi }},
		{"Precision", func(e *scored) any { return e.Precision }},
		{"Framework", func(e *scored) any { return e.Source.Framework }},
		{"Spec Decoding", func(e *scored) any { return e.Source.Spec }},
		{"TP", func(e *scored) any { return e.Source.Prefill.TP }},
		{"EP", func(e *scored) any { return e.Source.Prefill.EP }},
		{"DP Attention", func(e *scored) any { return e.Source.Prefill.DPAttention }},
		{"Concurrency", func(e *scored) any { return blankIfZero(e.Source.Conc) }},
		{"Date", func(e *scored) any { return e.Source.Run.Date }},
		{"Threshold", func(e *scored) any { return e.Threshold }},
		{"Passed", func(e *scored) any { return e.Passed }},
		{"Chips", func(e *scored) any { return e.GPUs }},
		{"State", func(e *scored) any { return string(e.Source.Run.State) }},
		{"Run ID", func(e *scored) any { return e.Source.RunID }},
		{"Run URL", func(e *scored) any { return e.Source.Run.AttemptURL() }},
	})
}
