package lifecycle

import (
	"context"

	"github.com/curvehouse/curvehouse/ingest/internal/fetch"
	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/store/result"
)

// Stage fetches a run, and pins it to its newest attempt for review. Staging can
// be undone, so while GitHub is down it takes a stored run as it is.
func (d *Decider) Stage(ctx context.Context, r Request) (*result.Run, error) {
	checked, err := d.Fetcher.RefreshUnlessDown(ctx, r.RunID, fetch.Options{Actor: r.Actor, Progress: r.Progress})
	if err != nil {
		return nil, err
	}
	if _, err := d.stored(r.RunID); err != nil {
		return nil, err
	}
	return d.stage(ctx, r, checked)
}

// StageFetched is Stage for a run that the caller has just fetched.
func (d *Decider) StageFetched(ctx context.Context, r Request) (*result.Run, error) {
	return d.stage(ctx, r, true)
}

func (d *Decider) stage(ctx context.Context, r Request, checked bool) (*result.Run, error) {
	return d.decide(ctx, r, func(c *journal.Change, l *ledger.Ledger) (ledger.Op, error) {
		if l.State == result.Official && !l.Retracted {
			return ledger.Op{}, refusal.Conflict("run %s is official already: retract it to withdraw it", r.RunID)
		}
		use := l.Latest
		if isPinnedTo(l, r) {
			use = l.Use
		}
		if err := d.checkPinnable(ctx, c, r, l, use); err != nil {
			return ledger.Op{}, err
		}
		o := ledger.Op{State: result.Staged, Unchecked: !checked}
		if l.State != result.Staged || l.Use != use {
			o.Decision, o.Use = ledger.Stage, &use
		}
		return o, nil
	})
}

// Unstage makes a staged run unofficial again.
func (d *Decider) Unstage(ctx context.Context, r Request) (*result.Run, error) {
	run, err := d.stored(r.RunID)
	if err != nil {
		return nil, err
	}
	return d.decide(ctx, r, func(_ *journal.Change, l *ledger.Ledger) (ledger.Op, error) {
		if l.State != result.Staged || l.Retracted {
			return ledger.Op{}, refusal.Conflict("run %s is %s, not staged", r.RunID, run.State)
		}
		return ledger.Op{Decision: ledger.Unstage, State: result.Unofficial, Why: "It was staged, then unstaged.", Use: new(l.Latest)}, nil
	})
}
