package lifecycle

import (
	"context"

	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/store/review"
)

// ReviewNewest judges the newest attempt that has been fetched of a run, even if it is pinned to an earlier one.
func (d *Decider) ReviewNewest(ctx context.Context, id string) (*review.Review, error) {
	if _, err := d.stored(id); err != nil {
		return nil, err
	}
	l, err := d.Journal.Ledger(ctx, id)
	if err != nil {
		return nil, err
	}
	newest, err := d.Journal.Preview(ctx, id, ledger.Op{Use: &l.Latest})
	if err != nil {
		return nil, err
	}
	return newest.Review(ctx, d.Band)
}

// checkAttempt refuses to pin another attempt than the one that was reviewed, and says how that one fares.
func (d *Decider) checkAttempt(ctx context.Context, c *journal.Change, r Request, use ledger.Revision) error {
	if r.Attempt == 0 || r.Attempt == use.Attempt {
		return nil
	}
	if use.Attempt == 0 {
		return refusal.Invalid("run %s was imported, and has no attempts", r.RunID)
	}
	other, err := c.Preview(ctx, r.RunID, ledger.Op{Use: &use})
	if err != nil {
		return err
	}
	judged, err := other.Review(ctx, d.Band)
	if err != nil {
		return err
	}
	return refusal.New(refusal.ErrOtherAttempt, "nothing was changed: this would take attempt %d of run %s, and not attempt %d.\n"+
		"%s", use.Attempt, r.RunID, r.Attempt, judged.OfAttempt())
}

// isPinnedTo reports whether a request names the attempt that the run is pinned to, and so must not move the pin.
func isPinnedTo(l *ledger.Ledger, r Request) bool {
	return r.Attempt != 0 && r.Attempt == l.Use.Attempt && l.Latest.Attempt > r.Attempt && l.Pinned()
}
