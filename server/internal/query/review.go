package query

import (
	"context"
	"fmt"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// FindRun gives a stored run, or an error that says it is not.
func FindRun(view *store.View, id string) (*result.Run, error) {
	if run := view.Run(id); run != nil {
		return run, nil
	}
	return nil, fmt.Errorf("run %.40s: %w in this warehouse", id, store.ErrNotFound)
}

// FindResults is FindRun, but for a merge it gives the run that it reuses.
func FindResults(view *store.View, id string) (*result.Run, error) {
	run, err := FindRun(view, id)
	if err == nil && run.ReusedRunID != "" {
		return FindRun(view, run.ReusedRunID)
	}
	return run, err
}

// AskReview judges a run against a baseline: another run, a date, or if that is empty what it replaces.
func AskReview(ctx context.Context, source Source, id, baseline string) (*review.Review, error) {
	run, err := FindRun(source.View, id)
	if err != nil {
		return nil, err
	}
	if !result.ValidRunID(baseline) {
		return source.View.Review(ctx, run, store.ReviewOptions{Band: source.Band, BaselineDate: baseline})
	}
	other, err := FindResults(source.View, baseline)
	if err != nil {
		return nil, err
	}
	return source.View.Review(ctx, run, store.ReviewOptions{Band: source.Band, BaselineRun: other})
}

// Run is the result behind /runs/{id}: a review, with everything else that is known of the run.
type Run struct {
	Catalog *catalog.Catalog
	Link    link.Query
	Run     *result.Run
	Review  *review.Review
	Detail  result.Detail
	// Newer is the review of an attempt after the pinned one. Only the writer can give it.
	Newer *review.Review
	// Notices leave out what the review says.
	Notices []RunNotice
	// PullURL is the page of its pull request, if it has one.
	PullURL string
	// Explanation is nil until Explain, and Signoff too. A merge has no sign-off.
	Explanation *Explanation
	Signoff     *Signoff
}

// AskRun describes one run.
func AskRun(ctx context.Context, source Source, id string, q link.Query) (*Run, error) {
	judged, err := AskReview(ctx, source, id, q.Baseline)
	if err != nil {
		return nil, err
	}
	detail, err := source.View.Detail(ctx, id)
	if err != nil {
		return nil, err
	}
	untold := lists.Keep(runNotices(judged.Run), func(notice RunNotice) bool {
		quoted := notice.Topic == AboutProblem && slices.Contains(judged.QuotedProblems, notice.Problem)
		return !quoted && notice.Topic != AboutRows && notice.Topic != AboutRetraction
	})
	return &Run{
		Catalog: source.View.Catalog(),
		Link:    link.Query{Baseline: q.Baseline, Curve: q.Curve, Attempt: q.Attempt, AllEvidence: q.AllEvidence},
		Run:     judged.Run,
		Review:  judged,
		Detail:  detail,
		Notices: untold,
		PullURL: source.PullURL(judged.Run),
	}, nil
}

// Explain adds what the run's evidence shows so far. Unless the link asks for all of it, it never waits for more.
func (r *Run) Explain(ctx context.Context, source Source) (err error) {
	r.Explanation = forPage(r.Review, r.Link.Curve)
	if err := explainAll(ctx, source, r.Link.AllEvidence, r.Explanation); err != nil {
		return err
	}
	if r.Run.ReusedRunID == "" && r.Run.NothingToPublish == "" && r.Run.Origin != "" {
		r.Signoff, err = signoffSoFar(ctx, source, r.Review, r.Detail, r.Explanation.Kept)
	}
	return err
}
