package upkeep

import (
	"context"
	"maps"
	"slices"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/parallel"
	"github.com/curvehouse/curvehouse/store/result"
)

// Prunable lists the runs from before a day that were never staged, published,
// held or retracted, oldest first.
func (k *Keeper) Prunable(ctx context.Context, before string) ([]*result.Run, error) {
	var old []*result.Run
	var ids []string
	for _, run := range slices.Backward(k.Journal.View().Runs()) {
		if run.State == result.Unofficial && run.Date < before && run.ReusedRunID == "" && run.Held == "" {
			old = append(old, run)
			ids = append(ids, run.ID)
		}
	}
	ledgers, err := k.Journal.Ledgers(ctx, ids...)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(old, func(run *result.Run) bool { return len(ledgers[run.ID].Decisions) > 0 }), nil
}

// Prune removes those of the listed runs that are still prunable, with the
// archived bytes that no other run names.
func (k *Keeper) Prune(ctx context.Context, before string, listed []string, actor string) ([]*result.Run, error) {
	release := k.Journal.OwnBlobs()
	defer release()
	var pruned []*result.Run
	var unused []string
	err := k.Journal.Commit(ctx, actor, k.Journal.NewBatch(), func(c *journal.Change) error {
		prunable, err := k.Prunable(ctx, before)
		if err != nil {
			return err
		}
		pruned = slices.DeleteFunc(prunable, func(run *result.Run) bool { return !slices.Contains(listed, run.ID) })
		unused, err = k.planPrune(ctx, c, pruned)
		return err
	})
	if err != nil {
		return nil, err
	}
	return pruned, parallel.Each(ctx, len(unused), func(ctx context.Context, i int) error {
		return archive.DeleteBlob(ctx, k.Archive, unused[i])
	})
}

// planPrune adds the removal of some runs to a change, and gives the hashes that only they name.
func (k *Keeper) planPrune(ctx context.Context, c *journal.Change, runs []*result.Run) ([]string, error) {
	h, err := k.Journal.History(ctx, k.Journal.View())
	if err != nil || len(runs) == 0 {
		return nil, err
	}
	kept := sharedBlobs(h)
	dropped := blobNames{}
	for id, l := range h.Ledgers {
		if !slices.ContainsFunc(runs, func(run *result.Run) bool { return run.ID == id }) {
			if err := k.addBlobsOf(ctx, kept, id, l); err != nil {
				return nil, err
			}
			continue
		}
		if err := k.addBlobsOf(ctx, dropped, id, l); err != nil {
			return nil, err
		}
		c.Add(l, ledger.Op{RunID: id, Prune: true})
	}
	maps.DeleteFunc(dropped, func(sha, _ string) bool { return kept[sha] != "" })
	return slices.Collect(maps.Keys(dropped)), nil
}
