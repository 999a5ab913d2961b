package arrival

import (
	"context"

	"github.com/curvehouse/curvehouse/ingest/internal/blobs"
	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/store/result"
)

// Delivery is the arrivals of one journal entry.
type Delivery struct {
	Arrivals []*Arrival
	// Batch holds their bytes, and those of Shared.
	Batch *blobs.Batch
	// Shared are files that belong to no one run.
	Shared []result.Artifact
	// As is the state of the runs that are new or unofficial.
	As    result.State
	Actor string
}

// Commit archives a delivery, and journals it.
func Commit(ctx context.Context, j *journal.Journal, d Delivery) error {
	if j.Replica() {
		return refusal.ErrReplica
	}
	release := j.KeepBlobs()
	defer release()
	if err := d.Batch.Flush(ctx); err != nil {
		return err
	}
	return j.Commit(ctx, d.Actor, d.Batch, func(c *journal.Change) error {
		ids := make([]string, len(d.Arrivals))
		for i, a := range d.Arrivals {
			ids[i] = a.Run.ID
		}
		ledgers, err := j.Ledgers(ctx, ids...)
		if err != nil {
			return err
		}
		c.AddShared(d.Shared)
		for _, a := range d.Arrivals {
			if err := d.add(ctx, c, a, ledgers[a.Run.ID], j.View().Run(a.Run.ID)); err != nil {
				return err
			}
		}
		return nil
	})
}

// add puts the op of one arrival in the change.
func (d Delivery) add(ctx context.Context, c *journal.Change, a *Arrival, l *ledger.Ledger, stored *result.Run) error {
	as := d.As
	if a.Withdrawn {
		as = result.Unofficial
	}
	if l.State == result.Official && as != result.Official {
		return nil // kept with the run, its files would be published with the next attempt
	}
	a.Redate = a.Redate && !l.Pinned() && !l.Retracted
	if err := a.mergeEarlierRows(ctx, d.Batch, l); err != nil {
		return err
	}
	o, latest, err := c.Revise(ctx, a.Run.ID, l, a.addTo)
	if err != nil {
		return err
	}
	switch {
	case !l.Pinned():
		o.Use = &latest
		a.setState(&o, l, as)
	case as == l.State && (a.Local || stored.Origin != result.FromGitHub || latest.Attempt == l.Use.Attempt):
		// Importing as the state it has is staging or publishing again, but rows
		// from elsewhere never move the pin on a run that we fetched ourselves.
		o.Use = &latest
	case a.Share != nil && l.State == result.Official && a.Run.Attempt <= l.Use.Attempt:
		use, err := correctPinned(ctx, c, l.Use, latest)
		if err != nil {
			return err
		}
		o.Use = &use
	}
	// The runs of a history follow one another, so what is published now is not their baseline.
	isHistory := a.Share != nil || !a.Local && len(d.Arrivals) > 1
	publishes := o.Decision == ledger.Publish || as == result.Official && o.Use != nil && *o.Use != l.Use
	if publishes && !isHistory {
		if err := noteForced(ctx, c, &o); err != nil {
			return err
		}
	}
	c.Add(l, o)
	return nil
}

// noteForced records the warnings that keeping an import as official goes past.
func noteForced(ctx context.Context, c *journal.Change, o *ledger.Op) error {
	after, err := c.Preview(ctx, o.RunID, *o)
	if err != nil {
		return err
	}
	o.Forced, err = after.Blockers(ctx)
	if len(o.Forced) > 0 && o.Decision == "" {
		o.Decision, o.Reason = ledger.Publish, "More files were imported as official."
	}
	return err
}

// setState gives a run that is not pinned the state that it arrives as.
func (a *Arrival) setState(o *ledger.Op, l *ledger.Ledger, as result.State) {
	switch {
	case as == result.Unofficial && l.State == "":
		o.State, o.Why = as, "It was imported from files."
	case as == result.Staged:
		o.State = as
		o.Decision, o.Reason = ledger.Stage, "Imported as staged."
	case as == result.Official:
		o.State = as
		o.Decision, o.Reason = ledger.Publish, "Imported as official."
		if a.Run.Origin == result.FromMirror {
			o.Reason = "Published by " + a.Run.Credit + "."
		}
		if !a.Local {
			// The publisher's date may be a merge's, which the run's own artifacts lack.
			o.Dating = &ledger.Dating{
				Date:       a.Run.Date,
				CreatedAt:  a.Run.CreatedAt,
				StartedAt:  a.Run.StartedAt,
				AppendOnly: a.Run.AppendOnly,
			}
		}
	}
}

// correctPinned brings a mirror's rows to a published run that is pinned to an
// earlier attempt than its newest. The pin stays on that attempt.
func correctPinned(ctx context.Context, c *journal.Change, use, latest ledger.Revision) (ledger.Revision, error) {
	newest, err := c.Manifest(ctx, latest)
	if err != nil {
		return ledger.Revision{}, err
	}
	pinned, err := c.Manifest(ctx, use)
	if err != nil {
		return ledger.Revision{}, err
	}
	pinned.Extracts, pinned.Originals, pinned.Mirror = newest.Extracts, newest.Originals, newest.Mirror
	return c.Archive(ctx, pinned, use)
}
