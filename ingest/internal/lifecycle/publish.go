package lifecycle

import (
	"context"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/merges"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/store/result"
)

// Publish makes a run official, dated now or by a merge run. It is published
// as it was merged, or else as it was staged, or else as it is now.
func (d *Decider) Publish(ctx context.Context, r Request) (*result.Run, error) {
	merge, mergedAt, err := d.mergeOf(ctx, r)
	if err != nil {
		return nil, err
	}
	run, err := d.stored(r.RunID)
	if err != nil || run.State != result.Staged || merge != nil {
		run, err = d.refresh(ctx, r.RunID, r, mergedAt)
		if err != nil {
			return nil, err
		}
	}
	if merge != nil && merge.Repo != "" && run.Repo != "" && !d.Repos.Same(merge.Repo, run.Repo) {
		return nil, refusal.Invalid("merge run %s is in %s, and run %s in %s", merge.ID, merge.Repo, run.ID, run.Repo)
	}
	return d.decide(ctx, r, func(c *journal.Change, l *ledger.Ledger) (ledger.Op, error) {
		return d.planPublish(ctx, c, r, l, merge)
	})
}

// mergeOf fetches the merge run that a request names, if any, and says when it chose its sweep.
func (d *Decider) mergeOf(ctx context.Context, r Request) (merge *result.Run, at time.Time, err error) {
	if r.MergeRunID == r.RunID {
		return nil, at, refusal.Invalid("a run cannot be its own merge run")
	}
	if r.MergeRunID == "" {
		return nil, at, nil
	}
	merge, err = d.refresh(ctx, r.MergeRunID, r, time.Time{})
	if err != nil {
		return nil, at, err
	}
	detail, err := d.Journal.View().Detail(ctx, merge.ID)
	if err != nil {
		return nil, at, err
	}
	return merge, merges.ChosenAt(merge.CreatedAt, detail.Jobs), nil
}

func (d *Decider) planPublish(ctx context.Context, c *journal.Change, r Request, l *ledger.Ledger, merge *result.Run) (ledger.Op, error) {
	use, standIn, err := revisionToPublish(ctx, c, r, l, merge)
	if err != nil {
		return ledger.Op{}, err
	}
	if err := d.checkPinnable(ctx, c, r, l, use); err != nil {
		return ledger.Op{}, err
	}
	o := ledger.Op{Decision: ledger.Publish, State: result.Official, Use: &use}
	switch {
	case merge != nil && (l.Dating == nil || l.Dating.MergeRunID != merge.ID):
		o.Dating = merges.Dating(merge, merge.Changelog)
	case l.State != result.Official:
		now := c.At()
		o.Dating = &ledger.Dating{
			Date:      result.Day(now),
			CreatedAt: now,
			StartedAt: ledger.AfterEveryPublication(d.Journal.View().Runs(), now),
		}
	case l.Use == use:
		return ledger.Op{}, nil
	}

	blockers, err := blockersOf(ctx, c, r.RunID, o, standIn)
	if err != nil {
		return ledger.Op{}, err
	}
	if len(blockers) > 0 {
		if !r.Force {
			return ledger.Op{}, refusal.Conflict("run %s is not safe to publish; pass --force to publish it anyway.\n%s",
				r.RunID, strings.Join(blockers, "\n"))
		}
		o.Forced = blockers
	}
	if merge != nil && merge.Empty() {
		mergeLedger, err := c.Ledger(ctx, merge.ID)
		if err != nil {
			return ledger.Op{}, err
		}
		c.Add(mergeLedger, ledger.Op{RunID: merge.ID, Reuse: &ledger.Reuse{SourceID: r.RunID}})
	}
	return o, nil
}

// revisionToPublish gives the revision that a person's publication pins. See [merges.Merge.Pin].
func revisionToPublish(
	ctx context.Context, c *journal.Change, r Request, l *ledger.Ledger, merge *result.Run,
) (use ledger.Revision, standIn bool, err error) {
	switch {
	case merge == nil && (l.State == result.Staged || isPinnedTo(l, r)):
		return l.Use, false, nil
	case merge == nil:
		return l.Latest, false, nil
	}
	merged, err := merges.Stored(ctx, c, merge, r.RunID)
	if err != nil {
		return ledger.Revision{}, false, err
	}
	return merged.Pin(ctx, c, l, l.Latest)
}

// blockersOf says why a publication is not safe. The run is judged as the op would
// leave it, since that may bring a newer attempt, or a merge's date and changelog.
func blockersOf(ctx context.Context, c *journal.Change, id string, o ledger.Op, standIn bool) ([]string, error) {
	after, err := c.Preview(ctx, id, o)
	if err != nil {
		return nil, err
	}
	blockers, err := after.Blockers(ctx)
	if err != nil {
		return nil, err
	}
	if standIn {
		blockers = append(blockers, merges.AttemptLost)
	}
	m, err := c.Manifest(ctx, *o.Use)
	if err != nil {
		return nil, err
	}
	// A pinned run is never fetched again, so the missing points would stay missing.
	if m.Run.Incomplete {
		blockers = append(blockers, "Some of its artifacts could not be downloaded: try again, and if it is staged, stage it again first.")
	}
	return blockers, nil
}
