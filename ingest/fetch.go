package ingest

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

// fetchOptions say on whose behalf a run is fetched.
type fetchOptions struct {
	actor string
	// repo is where the run is, if the caller knows.
	repo string
	// judge applies the policy, and so may publish. A visitor's fetch does not.
	judge bool
	// sourceHint is the run that a dispatch says this one reuses.
	sourceHint string
	// mergedAt is when the run was merged, if the caller knows.
	mergedAt time.Time
	charge   func(bytes int64) error
	progress Progress
}

// Ingest fetches a run from GitHub. The policy gives its state.
func (in *Ingester) Ingest(ctx context.Context, id, actor string, progress Progress) (*result.Run, error) {
	err := in.fetch(ctx, id, fetchOptions{actor: actor, judge: true, progress: progress})
	for _, renamed := range in.renames() {
		progress.step(0, 0, "Warning: %s", renamed.Message)
	}
	if run := in.View().Run(id); err == nil || errors.Is(err, store.ErrNotFound) && run != nil && run.Origin != "" {
		return run, nil // a later 404 is retention at work, not a retraction
	}
	return nil, err
}

func (in *Ingester) fetch(ctx context.Context, id string, opts fetchOptions) error {
	if in.opts.Replica {
		return ErrReplica
	}
	run, err := in.locate(ctx, id, opts.repo)
	if err != nil {
		return err
	}
	return in.fetchLocated(ctx, run, opts)
}

func (in *Ingester) fetchLocated(ctx context.Context, run github.Run, opts fetchOptions) error {
	in.collecting.RLock()
	defer in.collecting.RUnlock()
	d := &download{in: in, run: run, progress: opts.progress, charge: opts.charge, held: new(blobs), mergedAt: opts.mergedAt}
	if err := d.fetch(ctx); err != nil {
		return err
	}
	why := in.whyNotOfficial(run, d.Jobs)
	judged := opts.judge && d.Run.Finished() && len(d.faults) == 0
	switch {
	case why != "":
	case len(d.faults) > 0:
		// Publishing part of a sweep would replace whole curves with it.
		why = "It matches the policy, and waits for artifacts that could not be downloaded."
	case !opts.judge:
		why = "It matches the policy, but opening a link never publishes; the next sync will."
	}
	var merge *reusedSweep
	if why == "" {
		var err error
		if merge, err = in.findReusedSweep(ctx, d, opts.sourceHint); err != nil {
			return err
		}
	}

	return in.commit(ctx, opts.actor, d.held, func(c *change) error {
		l, err := in.ledger(ctx, d.Run.ID)
		if err != nil {
			return err
		}
		o, latest, err := c.revise(d.Run.ID, l, d.into)
		if err != nil {
			return err
		}
		if judged {
			o.Judged = run.Attempt
		}
		switch stored := in.View().Run(d.Run.ID); {
		case !l.pinned() && why == "":
			o.Use, o.State, o.Follows = &latest, result.Official, true
			o.Decision, o.Reason = actPublish, "It matches the policy for official runs."
		case !l.pinned():
			o.Use, o.State, o.Why = &latest, result.Unofficial, why
		case l.Follows && why == "":
			o.Use = &latest
		case l.State == result.Official && stored.Credit != "" && why == "":
			// It was mirrored first, and is official by the policy all the same.
			o.Use, o.State, o.Follows = &latest, result.Official, true
		case l.State == result.Official && stored.Credit != "" && stored.Origin != result.FromGitHub && opts.judge &&
			d.Run.Finished() && cmp.Or(l.Use.Attempt, run.Attempt) == run.Attempt:
			o.Use = &latest // the published attempt's own artifacts beat its mirrored rows
		}
		if merge != nil && l.Retracted {
			o.Reuse = &reuse{Retry: true} // for the sync after it is restored
		} else if merge != nil && (l.Follows || o.Follows) {
			if err := merge.publish(c, d, l, &o); err != nil {
				return err
			}
		}
		c.add(l, o)
		return nil
	})
}
