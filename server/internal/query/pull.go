package query

import (
	"context"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// maxTries bounds the tries that a pull request's page fetches unasked, and those that it draws and explains.
const maxTries = 10

// Pull is the result behind /pulls/{number}.
type Pull struct {
	PullState
	Catalog *catalog.Catalog
	Link    link.Query
	// Tries come oldest first. Lead is the newest with something to review, or nil.
	Tries []*Try
	Lead  *Try
	// Idle are the sweeps that measured nothing, and Merges the stored runs of the pull request's merge.
	Idle   []result.Sweep
	Merges []*result.Run
	// ChosenRunID is the run that /use leads to, which need not be among the tries.
	ChosenRunID string
	// Curves are those of the Drawn tries, the lead's first.
	Curves []PullCurve
	// Notices are those of the PullState, and say which tries could not be had.
	Notices []string

	// Signoff is the lead's. It and Progress are set by Explain.
	Signoff  *Signoff
	Progress Progress
}

// Try is one sweep of a pull request.
type Try struct {
	result.Try
	// InPull says whether its commit is still in the pull request, and is nil if that is not known.
	InPull *bool
	// Review is nil until the sweep has been fetched.
	Review *review.Review
	// Previous is the nearest earlier try with points, and Since the review against that. Both may be nil.
	Previous *Try
	Since    *review.Review

	// These are set by Explain, the launches only for a try that is drawn.
	Detail              result.Detail
	Launch, LaunchSince *Explanation
}

// PullCurve is one curve as each try measured it, all on the same axes.
type PullCurve struct {
	// Curve is the newest try's, with its baseline.
	*review.Curve
	Axes curve.Axes
	// Published is the baseline, or nil.
	Published *curve.Trace
	Tries     []TriedCurve
}

// TriedCurve is one try's part of a PullCurve. Since is nil if the try has none before it.
type TriedCurve struct {
	Try           *Try
	Trace         *curve.Trace
	Review, Since *review.Curve
}

// AskPull sets out the tries of the source's pull request.
func AskPull(ctx context.Context, source Source, q link.Query) (*Pull, error) {
	r := &Pull{PullState: source.Pull, Catalog: source.View.Catalog(), ChosenRunID: source.Pull.ChosenRun()}
	r.Notices = slices.Concat(q.Notices, source.Pull.Notices())
	r.Link, _ = source.pullLink(r.Repo)
	r.Link.Curve, r.Link.AllEvidence = q.Curve, q.AllEvidence
	r.Merges = lists.Keep(source.View.Runs(), func(run *result.Run) bool { return source.isOfPull(run) && run.Event == "push" })
	var tries result.Tries
	tries, r.Idle = source.tries()
	var previous *Try
	for _, sweep := range tries {
		t, err := reviewTry(ctx, source, sweep, previous)
		if err != nil {
			return nil, err
		}
		r.Tries = append(r.Tries, t)
		if t.Run != nil && t.Run.Points > 0 {
			previous = t
		}
	}
	if at := tries.Lead(); at >= 0 {
		r.Lead = r.Tries[at]
	}
	r.Curves = pullCurves(r.Catalog, r.Drawn())
	return r, nil
}

func reviewTry(ctx context.Context, source Source, sweep result.Try, previous *Try) (t *Try, err error) {
	t = &Try{Try: sweep}
	if pull := source.Pull.Known; pull != nil {
		if holds, known := pull.Holds(t.SHA); known {
			t.InPull = &holds
		}
	}
	if t.Run == nil {
		return t, nil
	}
	if previous == nil || t.Run.Points == 0 {
		t.Review, err = source.View.Review(ctx, t.Run, store.ReviewOptions{Band: source.Band})
		return t, err
	}
	t.Previous = previous
	if t.Since, err = source.View.Review(ctx, t.Run, store.ReviewOptions{Band: source.Band, BaselineRun: previous.Run}); err != nil {
		return nil, err
	}
	t.Review = t.Since.Publishing()
	return t, nil
}

// Curves gives each of the try's curves, without its Trace.
func (t *Try) Curves() (curves []TriedCurve) {
	if t.Review == nil {
		return nil
	}
	for i := range t.Review.Curves {
		c := &t.Review.Curves[i]
		curves = append(curves, TriedCurve{Try: t, Review: c, Since: curveOf(t.Since, c.Run.CurveKey)})
	}
	return curves
}

// Measured gives the tries that have curves, oldest first.
func (r *Pull) Measured() []*Try {
	return lists.Keep(r.Tries, func(t *Try) bool { return t.Review != nil && len(t.Review.Curves) > 0 })
}

// Drawn gives the newest of those.
func (r *Pull) Drawn() []*Try {
	measured := r.Measured()
	return measured[max(len(measured)-maxTries, 0):]
}

func curveOf(judged *review.Review, key result.CurveKey) *review.Curve {
	if judged == nil {
		return nil
	}
	if at := slices.IndexFunc(judged.Curves, func(c review.Curve) bool { return c.Run.CurveKey == key }); at >= 0 {
		return &judged.Curves[at]
	}
	return nil
}

func pullCurves(names *catalog.Catalog, tries []*Try) (curves []PullCurve) {
	seen := map[result.CurveKey]bool{}
	for _, t := range slices.Backward(tries) {
		for i := range t.Review.Curves {
			if newest := &t.Review.Curves[i]; !seen[newest.Run.CurveKey] {
				seen[newest.Run.CurveKey] = true
				curves = append(curves, pullCurve(names, newest, tries))
			}
		}
	}
	return curves
}

func pullCurve(names *catalog.Catalog, newest *review.Curve, tries []*Try) PullCurve {
	key := newest.Run.CurveKey
	c := PullCurve{Curve: newest, Axes: newest.Axes}
	for _, t := range tries {
		if judged := curveOf(t.Review, key); judged != nil {
			c.Tries = append(c.Tries, TriedCurve{Try: t, Review: judged, Since: curveOf(t.Since, key)})
			if judged.Axis != newest.Axis { // some rows lack the normalised axis, and would not be drawn on it
				c.Axes = curve.DefaultAxes(names, key.Scenario)
			}
		}
	}
	for i := range c.Tries {
		c.Tries[i].Trace = c.Tries[i].Review.Run.Trace(c.Axes)
	}
	if newest.Baseline != nil {
		c.Published = newest.Baseline.Trace(c.Axes)
	}
	return c
}

// Explain adds the tries' jobs, what changed in their launches, and the sign-off. Unless the link asks for all evidence, it never waits.
func (r *Pull) Explain(ctx context.Context, source Source) (err error) {
	for _, t := range r.Tries {
		if t.Run == nil {
			continue
		}
		if t.Detail, err = source.View.Detail(ctx, t.ID); err != nil {
			return err
		}
	}
	if r.Lead == nil {
		return nil
	}
	r.Lead.Launch = forPage(r.Lead.Review, 0)
	all := []*Explanation{r.Lead.Launch}
	for _, t := range r.Drawn() {
		if t != r.Lead {
			t.Launch = forPage(t.Review, 0)
			all = append(all, t.Launch)
		}
		if t.Since != nil {
			t.LaunchSince = forPage(t.Since, 0)
			all = append(all, t.LaunchSince)
		}
	}
	if err := explainAll(ctx, source, r.Link.AllEvidence, all...); err != nil {
		return err
	}
	r.Progress = r.Lead.Launch.Progress
	// All the tries together cost too much to fetch unasked. The lead alone may not, and the sign-off rests on it.
	if r.Progress.Unasked > 0 && len(all) > 1 {
		if err := explainAll(ctx, source, false, r.Lead.Launch); err != nil {
			return err
		}
		if ofLead := r.Lead.Launch.Progress; !ofLead.Settled() {
			r.Progress = ofLead
		}
	}
	r.Signoff, err = signoffSoFar(ctx, source, r.Lead.Review, r.Lead.Detail, r.Lead.Launch.Kept)
	return err
}
