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
	return explainCurves(ctx, source, judged.Run, numberCurves(judged), true)
}

// explainReview explains as many curves as a page can, from the one that the link asks for.
func explainReview(ctx context.Context, source Source, judged *review.Review, q link.Query) (*Explanation, error) {
	curves := numberCurves(judged)
	if asked := int(q.Curve); asked >= 1 && asked <= len(curves) {
		curves = slices.Concat(curves[asked-1:], curves[:asked-1])
	}
	fitting, points := 0, 0
	for _, c := range curves {
		if points += len(c.Run.Points); points <= maxExplained || fitting == 0 {
			fitting++
		}
	}
	shown := lists.Sorted(curves[:fitting], func(a, b ExplainedCurve) int { return a.Number - b.Number })
	r, err := explainCurves(ctx, source, judged.Run, shown, q.AllEvidence)
	if err == nil {
		r.LeftOut = len(curves) - fitting
	}
	return r, err
}

func numberCurves(judged *review.Review) []ExplainedCurve {
	curves := make([]ExplainedCurve, len(judged.Curves))
	for i := range curves {
		curves[i] = ExplainedCurve{Curve: &judged.Curves[i], Number: i + 1}
	}
	return curves
}

func explainCurves(ctx context.Context, source Source, run *result.Run, curves []ExplainedCurve, all bool) (*Explanation, error) {
	r := &Explanation{Run: run, Curves: curves}
	var err error
	if r.Kept, err = keptOf(ctx, source, run); err != nil {
		return nil, err
	}
	var subjects []diagnosis.Subject
	baselines := map[int64]curve.Point{}
	for _, c := range curves {
		for _, p := range c.Run.Points {
			if len(r.Kept.Jobs) == 0 && p.Run == run {
				continue // there is nothing to compare its baseline's with
			}
			subjects = append(subjects, subjectOf(p))
			// An append-only run inherits points, which have not changed.
			if c.Baseline != nil && p.Run == run && len(c.Baseline.Points) > 0 {
				baselines[p.ID] = *nearestOf(p, c.Baseline.Points)
				subjects = append(subjects, subjectOf(baselines[p.ID]))
			}
		}
	}
	found, progress, err := readEvidence(ctx, source, nil, subjects, all)
	if err != nil {
		return nil, err
	}
	r.Progress = progress
	for i := range curves {
		c := &curves[i]
		c.Points = found.explain(byConcurrency(c.Run.Points), c.Run.Points)
		c.Headlines = diagnosis.Headlines(lists.Map(c.Points, Explained.Measured),
			lists.Map(c.Points, func(p Explained) []diagnosis.Finding { return p.Findings }))
		var pairs []diagnosis.Pair
		for _, p := range c.Points {
			if baseline, ok := baselines[p.ID]; ok {
				pairs = append(pairs, diagnosis.Pair{Run: p.Measured(), Baseline: found.measured(baseline)})
			}
		}
		c.Launch = diagnosis.CompareLaunches(pairs)
	}
	return r, nil
}
