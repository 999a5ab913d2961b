package query

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// Evals is the result behind /evaluation.
type Evals struct {
	Common
	// Tasks lists every task that passes the filters, and Link.Task is the chosen one.
	Tasks []string
	// Evals are of that task: those of the linked runs first, then failures.
	Evals []*Eval
	// Failed are the linked runs' evals that could not run, of any model or task.
	Failed []review.FailedEval
}

// Eval is one eval against its threshold.
type Eval struct {
	review.Eval
	// Item names its legend entry, and Place its run among the named ones, or is -1.
	Item   string
	Place  int
	Hidden bool
}

// Key gives the eval's series as a curve with no scenario.
func (e *Eval) Key() result.CurveKey { return evalKey(&e.Source.Config) }

func evalKey(c *result.Config) result.CurveKey {
	return result.CurveKey{Model: c.Model, Hardware: c.Hardware, Framework: c.Framework, Spec: c.Spec, Precision: c.Precision}
}

// Low is the score less its standard error, and at least 0.
func (e *Eval) Low() float64 { return max(e.Score-e.margin(), 0) }

// High is the score plus its standard error, and at most 1.
func (e *Eval) High() float64 { return min(e.Score+e.margin(), 1) }

func (e *Eval) margin() float64 {
	if e.StdErr == nil {
		return 0
	}
	return *e.StdErr
}

// Visible gives the table's evals that are on in the legend.
func (r *Evals) Visible() []*Eval {
	return lists.Keep(r.Listed(), func(e *Eval) bool { return !e.Hidden })
}

// AskEvals gives the evals of a link.
func AskEvals(ctx context.Context, source Source, q link.Query) (*Evals, error) {
	var n Notices
	s := selectEvals(source, q, &n)
	s.noteNamedRuns(&n, words.Join(" of ", "evals", s.ModelName()))
	var loaded Loaded
	own, all, err := loadEvals(ctx, s, &n, &loaded)
	if err != nil {
		return nil, err
	}
	r := &Evals{Tasks: lists.Distinct(all, taskOf)}
	for _, run := range s.named {
		r.Failed = append(r.Failed, review.FailedEvals(s.Catalog(), run)...)
	}
	task := cmp.Or(q.Task, defaultTask(s, own, r.Failed, r.Tasks))
	if others := lists.Keep(lists.Distinct(own, taskOf), func(t string) bool { return t != task }); len(others) > 0 {
		n.note("The linked runs also have evals of %s.", strings.Join(others, ", "))
	}
	r.Evals = checkEvals(s, lists.Keep(all, func(e curve.Eval) bool { return e.Task == task }))
	hideEvals(s, &n, r.Evals)

	filled := s.q
	filled.Scenario = q.Scenario // evals have none, but the next page may want it
	var empty *Empty
	if len(all) == 0 {
		empty = s.whyEmpty(link.Evaluation, loaded)
	} else if len(r.Evals) == 0 {
		other := filled.With(func(q *link.Query) { q.Task = r.Tasks[0] })
		empty = nothingToShow(s.ModelName()+" has no evals of the task "+task+".", "Show "+other.Task, other.URL(link.Evaluation))
	}
	filled.Task = task
	filled.EvalDate, filled.RunDate = cmp.Or(q.EvalDate, q.RunDate), ""
	filled.EvalView = cmp.Or(q.EvalView, "scores")
	if q.EvalView == "" && q.HasRange() {
		filled.EvalView = "time"
	}
	r.Common, err = s.finish(ctx, filled, n, empty)
	return r, err
}

func selectEvals(source Source, q link.Query, n *Notices) *Selection {
	q.Scenario = nil
	s := *selectRuns(source, q, n).amongEvals().withLinkedModel().withModel()
	s.ofScenario = s.OfModel()
	s.scope.Date = cmp.Or(q.To, q.EvalDate, s.scope.Date)
	return s.withPrecisions(q.Precisions)
}

// withLinkedModel keeps a link to runs on their own model, even if nobody has an eval of it.
func (s *Selection) withLinkedModel() *Selection {
	var models []string
	for _, run := range s.named {
		models = slices.Concat(models, lists.Map(run.FailedEvals, func(e result.FailedEval) string { return e.Model }), run.Models)
	}
	isOfRuns := func(t *curve.Track) bool { return slices.Contains(models, t.Model) }
	if s.q.Model != "" || slices.ContainsFunc(s.offered, isOfRuns) {
		return s
	}
	next := *s
	next.q.Model = cmp.Or(models...)
	return &next
}

// FailedOn names the other score that an eval fails on, if its main one reaches the threshold.
func FailedOn(e review.Eval) (score result.Score, ok bool) {
	return e.Source.Lowest(), !e.Passed && e.Score >= e.Threshold
}

func taskOf(e curve.Eval) string { return e.Task }

// loadEvals gives the named runs' own evals, and all that pass the link's filters.
func loadEvals(ctx context.Context, s *Selection, n *Notices, loaded *Loaded) (own, all []curve.Eval, err error) {
	tracks := s.Filtered()
	loaded.hiddenCurves = len(s.tracks) - len(tracks)
	if loaded.hiddenCurves > 0 {
		n.note("Filters hide the evals of %d series.", loaded.hiddenCurves)
	}
	if others := len(s.ofScenario) - len(s.tracks); others > 0 {
		n.note("Not selected: the evals of %d series in other precisions.", others)
	}
	own, err = s.source.View.Evals(ctx, tracks, s.isNamed)
	if err != nil {
		return nil, nil, err
	}
	published, err := publishedEvals(ctx, s, tracks)
	if err != nil {
		return nil, nil, err
	}
	all = lists.Keep(slices.Concat(own, published), func(e curve.Eval) bool { return s.filter.passesConfig(&e.Config) })
	loaded.hiddenPoints = len(own) + len(published) - len(all)
	if loaded.hiddenPoints > 0 {
		n.note("Filters hide %s.", words.Plural(loaded.hiddenPoints, "eval"))
	}
	return own, all, nil
}

// publishedEvals gives the latest or, over time, those of every run in the range.
func publishedEvals(ctx context.Context, s *Selection, tracks []*curve.Track) ([]curve.Eval, error) {
	scope := s.scope
	scope.Except = s.named
	if s.q.EvalView != "time" && !s.q.HasRange() {
		return s.source.View.LatestEvals(ctx, tracks, scope)
	}
	return s.source.View.Evals(ctx, tracks, func(run *result.Run) bool {
		return scope.Admits(run) && (run.Date >= s.q.From || run.State == result.Staged)
	})
}

// defaultTask is one that a linked run fails or could not run, else its first, else the first.
func defaultTask(s *Selection, own []curve.Eval, failed []review.FailedEval, tasks []string) string {
	failing := lists.Keep(own, func(e curve.Eval) bool { return !review.CheckEval(s.Catalog(), e).Passed })
	candidates := lists.Distinct(failing, taskOf)
	for _, e := range failed {
		if slices.Contains(tasks, e.Task) {
			candidates = append(candidates, e.Task)
		}
	}
	return cmp.Or(slices.Concat(candidates, lists.Distinct(own, taskOf), tasks)...)
}

// LinkedFirst orders places among the named runs, with -1 last.
func LinkedFirst(a, b int) int { return cmp.Or(lists.FalseFirst(a < 0, b < 0), a-b) }

func checkEvals(s *Selection, evals []curve.Eval) []*Eval {
	checked := lists.Map(evals, func(e curve.Eval) *Eval {
		place, item := placeAmong(s.named, e.Run, evalKey(&e.Config))
		return &Eval{Eval: review.CheckEval(s.Catalog(), e), Item: item, Place: place}
	})
	slices.SortStableFunc(checked, func(a, b *Eval) int {
		return cmp.Or(
			LinkedFirst(a.Place, b.Place),
			lists.FalseFirst(a.Passed, b.Passed),
			s.CompareHardware(a.Source.Hardware, b.Source.Hardware),
			curve.CompareKeys(a.Key(), b.Key()),
			curve.Rank(b.Source.Run, a.Source.Run),
			a.Source.Conc-b.Source.Conc,
		)
	})
	return checked
}

// OldEvalKey spells a series as the old dashboard's evaluation page does.
func OldEvalKey(series string) string { return strings.ReplaceAll(series, "-", "_") }

func hideEvals(s *Selection, n *Notices, evals []*Eval) {
	active := lists.Map(s.q.EvalActive, OldEvalKey)
	listed := func(e *Eval) bool {
		return slices.Contains(active, OldEvalKey(e.Series)) || slices.Contains(active, e.Source.Hardware)
	}
	chosen := slices.ContainsFunc(evals, listed)
	if !chosen && len(active) > 0 {
		n.note("No series here is among those ticked in the legend, so all are shown.")
	}
	for _, e := range evals {
		inactive := e.Place < 0 && chosen && !listed(e)
		e.Hidden = inactive || slices.Contains(s.q.Hidden, e.Item)
	}
	n.countOff(yourChoice, lists.Count(evals, func(e *Eval) bool { return e.Hidden }), "eval")
}
