package query

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// maxExplained bounds the points that a review's page explains. Its first curve is explained whatever its size.
const maxExplained = 300

// Explanation says why a run's curves bend, and how their launches differ from their baselines'.
type Explanation struct {
	Run    *result.Run
	Curves []ExplainedCurve
	// LeftOut counts the curves that are past maxExplained.
	LeftOut  int
	Progress Progress
	Kept     Kept

	// baselines holds, by a point's ID, the nearest of its baseline.
	baselines map[int64]curve.Point
}

// ExplainedCurve is one curve of a review.
type ExplainedCurve struct {
	*review.Curve
	// Number is its place in the review, from 1.
	Number int
	// Points come by concurrency.
	Points    []Explained
	Headlines []string
	Launch    diagnosis.LaunchChanges
}

// WithEvidence counts the points of which some file has been read.
func (c ExplainedCurve) WithEvidence() int {
	return lists.Count(c.Points, func(p Explained) bool { return p.Summary != nil })
}

// LaunchText says what the curve's launch changes rest on, or why there are none.
func (c ExplainedCurve) LaunchText() string {
	if c.Baseline == nil {
		return "There is no baseline to compare with."
	}
	against := "run " + c.Baseline.Run.ID
	if c.Launch.Compared == 0 {
		knowsOwn := slices.ContainsFunc(c.Points, func(p Explained) bool { return p.Summary != nil && len(p.Summary.Launches) > 0 })
		if knowsOwn {
			return "Not compared: no launch command or log of the nearest points of " + against + " has been read."
		}
		return "Not compared: no launch command or log of this curve has been read."
	}
	basis := fmt.Sprintf("%d of %s against the nearest of %s", c.Launch.Compared, words.Plural(len(c.Points), "point"), against)
	if len(c.Launch.Changes) == 0 {
		basis = "Ports, paths and secrets aside, no recorded flag or variable differs, for " + basis
	}
	return words.Join(" ", basis+".", strings.Join(c.Launch.Notes, " "))
}

// AskExplanation explains every curve of a run, fetching all that it needs. For a merge it explains the run that it reuses.
func AskExplanation(ctx context.Context, source Source, id string, q link.Query) (*Explanation, error) {
	run, err := FindResults(source.View, id)
	if err != nil {
		return nil, err
	}
	judged, err := AskReview(ctx, source, run.ID, q.Baseline)
	if err != nil {
		return nil, err
	}
	e := &Explanation{Run: judged.Run, Curves: numberCurves(judged)}
	return e, explainAll(ctx, source, true, e)
}

// forPage gives an explanation, not yet filled, of as many curves as a page can take, from the one with a number on.
func forPage(judged *review.Review, number int64) *Explanation {
	curves := numberCurves(judged)
	if asked := int(number); asked >= 1 && asked <= len(curves) {
		curves = slices.Concat(curves[asked-1:], curves[:asked-1])
	}
	fitting, points := 0, 0
	for _, c := range curves {
		if points += len(c.Run.Points); points <= maxExplained || fitting == 0 {
			fitting++
		}
	}
	shown := lists.Sorted(curves[:fitting], func(a, b ExplainedCurve) int { return a.Number - b.Number })
	return &Explanation{Run: judged.Run, Curves: shown, LeftOut: len(curves) - fitting}
}

func numberCurves(judged *review.Review) []ExplainedCurve {
	curves := make([]ExplainedCurve, len(judged.Curves))
	for i := range curves {
		curves[i] = ExplainedCurve{Curve: &judged.Curves[i], Number: i + 1}
	}
	return curves
}

// explainAll fills some explanations from one reading of their evidence. all fetches it whatever that costs.
func explainAll(ctx context.Context, source Source, all bool, explanations ...*Explanation) error {
	var subjects []diagnosis.Subject
	for _, e := range explanations {
		var err error
		if e.Kept, err = keptOf(ctx, source, e.Run); err != nil {
			return err
		}
		subjects = append(subjects, e.pairPoints()...)
	}
	found, progress, err := readEvidence(ctx, source, nil, subjects, all)
	for _, e := range explanations {
		e.Progress = progress
		e.fill(found)
	}
	return err
}

// pairPoints finds each point's nearest in its baseline, and lists the points of both sides.
func (e *Explanation) pairPoints() (subjects []diagnosis.Subject) {
	e.baselines = map[int64]curve.Point{}
	for _, c := range e.Curves {
		for _, p := range c.Run.Points {
			if len(e.Kept.Jobs) == 0 && p.Run == e.Run {
				continue // there is nothing to compare its baseline's with
			}
			subjects = append(subjects, subjectOf(p))
			// An append-only run inherits points, which have not changed.
			if c.Baseline != nil && p.Run == e.Run && len(c.Baseline.Points) > 0 {
				e.baselines[p.ID] = *nearestOf(p, c.Baseline.Points)
				subjects = append(subjects, subjectOf(e.baselines[p.ID]))
			}
		}
	}
	return subjects
}

func (e *Explanation) fill(found records) {
	for i := range e.Curves {
		c := &e.Curves[i]
		c.Points = found.explain(byConcurrency(c.Run.Points), c.Run.Points)
		c.Headlines = diagnosis.Headlines(lists.Map(c.Points, Explained.Measured),
			lists.Map(c.Points, func(p Explained) []diagnosis.Finding { return p.Findings }))
		var pairs []diagnosis.Pair
		for _, p := range c.Points {
			if baseline, ok := e.baselines[p.ID]; ok {
				pairs = append(pairs, diagnosis.Pair{Run: p.Measured(), Baseline: found.measured(baseline)})
			}
		}
		c.Launch = diagnosis.CompareLaunches(pairs)
	}
}
