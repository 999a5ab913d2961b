package ingest

import (
	"context"

	"github.com/curvehouse/curvehouse/ingest/internal/lifecycle"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// Request is a person's decision about a run.
type Request struct {
	RunID  string
	Actor  string
	Reason string
	// PointID narrows a retraction, or its undoing, to one point.
	PointID int64
	// MergeRunID dates a publication by that run and takes its changelog.
	MergeRunID string
	// Attempt, unless 0, is the one that was reviewed. No other is staged or published.
	Attempt int
	// Force publishes past the review's blockers.
	Force    bool
	Progress Progress
	// Date is the day that Redate gives the run.
	Date string
}

func (r Request) internal() lifecycle.Request {
	return lifecycle.Request{
		RunID:      r.RunID,
		Actor:      r.Actor,
		Reason:     r.Reason,
		PointID:    r.PointID,
		MergeRunID: r.MergeRunID,
		Attempt:    r.Attempt,
		Date:       r.Date,
		Force:      r.Force,
		Progress:   r.Progress.internal(),
	}
}

// Ingest fetches a run from GitHub. The policy gives its state.
func (in *Ingester) Ingest(ctx context.Context, id, actor string, progress Progress) (*result.Run, error) {
	report := progress.internal()
	run, err := in.fetcher.Ingest(ctx, id, actor, report)
	for _, renamed := range in.drift.Renames() {
		report.Say("Warning: %s", renamed.Message)
	}
	return run, err
}

// Review judges a run against the official results, at the configured band.
func (in *Ingester) Review(ctx context.Context, run *result.Run) (*review.Review, error) {
	return in.decider.Review(ctx, run)
}

// ReviewNewest judges the newest attempt that has been fetched of a run, even if it is pinned to an earlier one.
func (in *Ingester) ReviewNewest(ctx context.Context, id string) (*review.Review, error) {
	return in.decider.ReviewNewest(ctx, id)
}

// Stage keeps a run for review, pinned to its newest attempt. Staging it again
// updates the pin. While GitHub is down, a stored run is staged as it is, and marked Unchecked.
func (in *Ingester) Stage(ctx context.Context, r Request) (*result.Run, error) {
	return in.decider.Stage(ctx, r.internal())
}

// Unstage makes a staged run unofficial again.
func (in *Ingester) Unstage(ctx context.Context, r Request) (*result.Run, error) {
	return in.decider.Unstage(ctx, r.internal())
}

// Publish makes a run official, dated now or by a merge run. It is published
// as it was merged, or else as it was staged, or else as it is now.
func (in *Ingester) Publish(ctx context.Context, r Request) (*result.Run, error) {
	return in.decider.Publish(ctx, r.internal())
}

// Retract withdraws a run, which need not be fetched yet, or one of its points.
func (in *Ingester) Retract(ctx context.Context, r Request) (*result.Run, error) {
	return in.decider.Retract(ctx, r.internal())
}

// Restore undoes a retraction, or a mirrored dashboard's purge of one point.
func (in *Ingester) Restore(ctx context.Context, r Request) (*result.Run, error) {
	return in.decider.Restore(ctx, r.internal())
}

// Redate corrects the date of a run that was imported and is official.
func (in *Ingester) Redate(ctx context.Context, r Request) (*result.Run, error) {
	return in.decider.Redate(ctx, r.internal())
}

// UseArtifacts shows a mirrored run as its artifacts have it, without the
// dashboard's corrections, past or future.
func (in *Ingester) UseArtifacts(ctx context.Context, r Request) (*result.Run, error) {
	return in.decider.UseArtifacts(ctx, r.internal())
}

// UseSource undoes UseArtifacts, and the restoring of any purged point.
func (in *Ingester) UseSource(ctx context.Context, r Request) (*result.Run, error) {
	return in.decider.UseSource(ctx, r.internal())
}
