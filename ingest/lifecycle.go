package ingest

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/store"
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
	// Force publishes past coverage and eval warnings.
	Force    bool
	Progress Progress
}

// refresh fetches a run that is GitHub's or unknown, without changing its state.
func (in *Ingester) refresh(ctx context.Context, id string, r Request, mergedAt time.Time) (*result.Run, error) {
	if run := in.View().Run(id); run == nil || run.Origin == "" || run.Origin == result.FromGitHub {
		err := in.fetch(ctx, id, fetchOptions{actor: r.Actor, progress: r.Progress, mergedAt: mergedAt})
		if err != nil && (run == nil || run.Origin == "" || !errors.Is(err, store.ErrNotFound) && in.opts.GitHub.HasToken()) {
			return nil, err
		}
	}
	return in.stored(id)
}

// decide commits the op that plan makes of a run's ledger.
func (in *Ingester) decide(ctx context.Context, r Request, plan func(*change, *ledger) (op, error)) (*result.Run, error) {
	err := in.commit(ctx, r.Actor, new(blobs), func(c *change) error {
		l, err := in.ledger(ctx, r.RunID)
		if err != nil {
			return err
		}
		o, err := plan(c, l)
		o.RunID, o.Reason, o.PointID = r.RunID, cmp.Or(strings.TrimSpace(r.Reason), o.Reason), r.PointID
		c.add(l, o)
		return err
	})
	return in.View().Run(r.RunID), err
}

// checkPinnable refuses to pin a run that is withdrawn, unfinished or empty.
func (in *Ingester) checkPinnable(c *change, id string, l *ledger, use revision) error {
	if l.Retracted {
		return refuse(ErrConflict, "run %s is retracted: restore it first", id)
	}
	m, err := in.readManifest(c.ctx, c.held, use.SHA256)
	if err != nil {
		return err
	}
	if !m.Run.Finished() {
		return refuse(ErrConflict, "run %s is still in progress: try again when it has finished", id)
	}
	if run := in.View().Run(id); run.ReusedRunID != "" {
		return refuse(ErrConflict, "run %s is a merge run whose results stand under run %s", id, run.ReusedRunID)
	} else if run.Empty() && use == l.Use {
		return refuse(ErrConflict, "run %s has no results. %s", id, strings.Join(run.Problems, " "))
	}
	return nil
}

// Stage keeps a run for review, pinned to its newest attempt. Staging it again
// updates the pin.
func (in *Ingester) Stage(ctx context.Context, r Request) (*result.Run, error) {
	if _, err := in.refresh(ctx, r.RunID, r, time.Time{}); err != nil {
		return nil, err
	}
	return in.stage(ctx, r)
}

func (in *Ingester) stage(ctx context.Context, r Request) (*result.Run, error) {
	return in.decide(ctx, r, func(c *change, l *ledger) (op, error) {
		if l.State == result.Official && !l.Retracted {
			return op{}, refuse(ErrConflict, "run %s is official already: retract it to withdraw it", r.RunID)
		}
		err := in.checkPinnable(c, r.RunID, l, l.Latest)
		if err != nil || l.State == result.Staged && l.Use == l.Latest {
			return op{}, err
		}
		return op{Decision: actStage, State: result.Staged, Use: new(l.Latest)}, nil
	})
}

// Unstage makes a staged run unofficial again.
func (in *Ingester) Unstage(ctx context.Context, r Request) (*result.Run, error) {
	run, err := in.stored(r.RunID)
	if err != nil {
		return nil, err
	}
	return in.decide(ctx, r, func(_ *change, l *ledger) (op, error) {
		if l.State != result.Staged || l.Retracted {
			return op{}, refuse(ErrConflict, "run %s is %s, not staged", r.RunID, run.State)
		}
		return op{Decision: actUnstage, State: result.Unofficial, Why: "It was staged, then unstaged.", Use: new(l.Latest)}, nil
	})
}

// Publish makes a run official, dated now or by a merge run. It is published
// as it was merged, or else as it was staged, or else as it is now.
func (in *Ingester) Publish(ctx context.Context, r Request) (_ *result.Run, err error) {
	var merge *result.Run
	var mergedAt time.Time
	if r.MergeRunID == r.RunID {
		return nil, refuse(ErrInvalid, "a run cannot be its own merge run")
	} else if r.MergeRunID != "" {
		if merge, err = in.refresh(ctx, r.MergeRunID, r, time.Time{}); err != nil {
			return nil, err
		}
		detail, err := in.View().Detail(ctx, merge.ID)
		if err != nil {
			return nil, err
		}
		mergedAt = chosenAt(merge.CreatedAt, detail.Jobs)
	}
	run, err := in.stored(r.RunID)
	if err != nil || run.State != result.Staged || merge != nil {
		if run, err = in.refresh(ctx, r.RunID, r, mergedAt); err != nil {
			return nil, err
		}
	}
	if merge != nil && !in.sameRepo(merge.Repo, run.Repo) && merge.Repo != "" && run.Repo != "" {
		return nil, refuse(ErrInvalid, "merge run %s is in %s, and run %s in %s", merge.ID, merge.Repo, run.ID, run.Repo)
	}
	return in.decide(ctx, r, func(c *change, l *ledger) (op, error) { return in.planPublish(c, r, l, merge) })
}

// toPublish gives the revision that a person's publication pins. See [change.pinMerged].
func (c *change) toPublish(id string, l *ledger, merge *result.Run) (_ revision, standIn bool, err error) {
	switch {
	case merge == nil && l.State == result.Staged:
		return l.Use, false, nil
	case merge == nil:
		return l.Latest, false, nil
	}
	merged, err := c.storedMerging(merge, id)
	if err != nil {
		return revision{}, false, err
	}
	return c.pinMerged(l, l.Latest, merged)
}

func (in *Ingester) planPublish(c *change, r Request, l *ledger, merge *result.Run) (op, error) {
	use, standIn, err := c.toPublish(r.RunID, l, merge)
	if err != nil {
		return op{}, err
	}
	o := op{Decision: actPublish, State: result.Official, Use: &use}
	if err := in.checkPinnable(c, r.RunID, l, *o.Use); err != nil {
		return op{}, err
	}
	switch {
	case merge != nil && (l.Dating == nil || l.Dating.MergeRunID != merge.ID):
		o.Dating = new(mergeDating(merge, merge.Changelog))
	case l.State != result.Official:
		o.Dating = &dating{Date: result.Day(c.entry.At), CreatedAt: c.entry.At, StartedAt: in.afterEveryPublication(c.entry.At)}
	case l.Use == use:
		return op{}, nil
	}

	verdict, err := c.reviewAfter(r.RunID, o)
	if err != nil {
		return op{}, err
	}
	var blockers []string
	for _, w := range verdict.Blockers() {
		blockers = append(blockers, string(w.Kind)+": "+w.Message)
	}
	if standIn {
		blockers = append(blockers, mergedAttemptLost)
	}
	// A pinned run is never fetched again, so the missing points would stay missing.
	if m, err := in.readManifest(c.ctx, c.held, o.Use.SHA256); err != nil {
		return op{}, err
	} else if m.Run.Incomplete {
		blockers = append(blockers, "Some of its artifacts could not be downloaded: try again, and if it is staged, stage it again first.")
	}
	if len(blockers) > 0 && !r.Force {
		return op{}, refuse(ErrConflict, "run %s is not safe to publish; pass --force to publish it anyway.\n%s", r.RunID, strings.Join(blockers, "\n"))
	} else if len(blockers) > 0 {
		o.Reason = "Forced past " + review.Plural(len(blockers), "warning") + "."
	}
	if merge != nil && merge.Empty() {
		mergeLedger, err := in.ledger(c.ctx, merge.ID)
		if err != nil {
			return op{}, err
		}
		c.add(mergeLedger, op{RunID: merge.ID, Reuse: &reuse{SourceID: r.RunID}})
	}
	return o, nil
}

// reviewAfter judges a run as an op would leave it, since a publication may
// bring a newer attempt, or a merge's date and changelog.
func (c *change) reviewAfter(id string, o op) (*review.Review, error) {
	l, err := c.in.ledger(c.ctx, id)
	if err != nil {
		return nil, err
	}
	l.fold(&c.entry, o)
	view := c.in.View()
	w, err := c.in.materialise(c.ctx, c.held, view.Catalog(), id, l)
	if err != nil {
		return nil, err
	}
	l.stamp(&w.Run, &w.Detail)
	return view.ReviewUnwritten(c.ctx, w.Run, w.Results, store.ReviewOptions{Band: c.in.opts.Band})
}

// afterEveryPublication keeps two publications within one second in order.
func (in *Ingester) afterEveryPublication(now time.Time) time.Time {
	at := now
	for _, run := range in.View().Runs() {
		if run.State == result.Official && !run.StartedAt.Before(at) && run.StartedAt.Before(now.Add(time.Minute)) {
			at = run.StartedAt.Add(time.Second)
		}
	}
	return at
}

// Review judges a run against the official results, at the configured band.
func (in *Ingester) Review(ctx context.Context, run *result.Run) (*review.Review, error) {
	return in.View().Review(ctx, run, store.ReviewOptions{Band: in.opts.Band})
}
