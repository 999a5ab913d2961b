package lifecycle

import (
	"context"
	"time"

	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/store/result"
)

// Stage fetches a run, and pins it to its newest attempt for review.
func (d *Decider) Stage(ctx context.Context, r Request) (*result.Run, error) {
	if _, err := d.refresh(ctx, r.RunID, r, time.Time{}); err != nil {
		return nil, err
	}
	return d.StageFetched(ctx, r)
}

// StageFetched is Stage for a run that the caller has just fetched.
func (d *Decider) StageFetched(ctx context.Context, r Request) (*result.Run, error) {
	return d.decide(ctx, r, func(c *journal.Change, l *ledger.Ledger) (ledger.Op, error) {
		if l.State == result.Official && !l.Retracted {
			return ledger.Op{}, refusal.Conflict("run %s is official already: retract it to withdraw it", r.RunID)
		}
		if err := d.checkPinnable(ctx, c, r.RunID, l, l.Latest); err != nil {
			return ledger.Op{}, err
		}
		if l.State == result.Staged && l.Use == l.Latest {
			return ledger.Op{}, nil
		}
		return ledger.Op{Decision: ledger.Stage, State: result.Staged, Use: new(l.Latest)}, nil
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
