package fetch

import (
	"context"
	"fmt"

	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// holdIfPartial gives an op that publishes a run, unless the run lacks results and
// would take published points away. It then gives one that leaves the run for a person to decide on.
func holdIfPartial(ctx context.Context, c *journal.Change, l *ledger.Ledger, publish ledger.Op) (ledger.Op, error) {
	official := l.State == result.Official
	if official && *publish.Use == l.Use {
		return publish, nil
	}
	dropped, err := pointsDropped(ctx, c, publish)
	if err != nil || dropped == 0 {
		return publish, err
	}
	if official {
		// It may have been published as it is by choice, and a new attempt that drops no more does no harm.
		already, err := pointsDropped(ctx, c, ledger.Op{RunID: publish.RunID})
		if err != nil || dropped <= already {
			return publish, err
		}
	}
	hold := ledger.Op{RunID: publish.RunID, Latest: publish.Latest, Judged: publish.Judged}
	// This stays in the journal, so it says what was so, and leaves the present to the review.
	hold.Held = fmt.Sprintf("Some of its results were expired or unreadable, and publishing it then would have dropped %s. "+
		"Read its review, then publish or retract it.", review.Plural(dropped, "point"))
	if publish.Dating != nil {
		hold.Held += " To date it by its merge, publish it with --merge-run " + publish.Dating.MergeRunID + "."
	}
	if !l.Pinned() {
		hold.State = result.Unofficial
		hold.Use = publish.Use
	}
	return hold, nil
}

// pointsDropped counts the published points that an op makes a run take away, if that run lacks results.
func pointsDropped(ctx context.Context, c *journal.Change, o ledger.Op) (int, error) {
	after, err := c.Preview(ctx, o.RunID, o)
	if err != nil || !after.Run.LacksResults() {
		return 0, err
	}
	judged, err := after.Review(ctx, 0)
	if err != nil {
		return 0, err
	}
	dropped := 0
	for _, c := range judged.Curves {
		dropped += len(c.PointsLost)
	}
	return dropped, nil
}
