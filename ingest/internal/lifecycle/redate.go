package lifecycle

import (
	"cmp"
	"context"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/store/result"
)

// Redate corrects the date of an official import. GitHub or a merge dates any other official run.
func (d *Decider) Redate(ctx context.Context, r Request) (*result.Run, error) {
	if _, err := result.ParseDay(r.Date); err != nil {
		return nil, refusal.Invalid("%v", err)
	}
	if _, err := d.stored(r.RunID); err != nil {
		return nil, err
	}
	why := strings.TrimSpace(r.Reason)
	r.Reason = "" // the journal gets it after the two dates
	return d.decide(ctx, r, func(c *journal.Change, l *ledger.Ledger) (ledger.Op, error) {
		run := d.Journal.View().Run(r.RunID)
		if err := refusal.CheckPast(r.Date, c.At()); err != nil {
			return ledger.Op{}, refusal.Invalid("%v", err)
		}
		switch {
		case run.Origin != result.FromImport || run.MergeRunID != "":
			return ledger.Op{}, refusal.Conflict("run %s has its date from GitHub, a merge or a mirror, and not from an import", run.ID)
		case l.State != result.Official:
			return ledger.Op{}, refusal.Conflict("run %s is not official; an unofficial one is dated by importing it again", run.ID)
		case run.Date == r.Date:
			return ledger.Op{}, nil
		}
		return ledger.Op{
			Decision: ledger.Redate, Dating: &ledger.Dating{Date: r.Date, AppendOnly: run.AppendOnly},
			Reason: strings.TrimSpace("From " + cmp.Or(run.Date, "no date") + " to " + r.Date + ". " + why),
		}, nil
	})
}
