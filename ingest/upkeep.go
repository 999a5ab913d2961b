package ingest

import (
	"context"

	"github.com/curvehouse/curvehouse/ingest/internal/prbot"
	"github.com/curvehouse/curvehouse/ingest/internal/queue"
	"github.com/curvehouse/curvehouse/ingest/internal/upkeep"
	"github.com/curvehouse/curvehouse/store/result"
)

// Verification is the outcome of Verify.
type Verification struct {
	Entries int64    `json:"entries"`
	Runs    int      `json:"runs"`
	Blobs   int      `json:"blobs"`
	Faults  []string `json:"faults"`
}

// Verify checks every hash in the archive, and that decoding it again gives
// what the database holds.
func (in *Ingester) Verify(ctx context.Context, progress Progress) (Verification, error) {
	v, err := in.keeper.Verify(ctx, progress.internal())
	return Verification(v), err
}

// Prunable lists the runs from before a day that were never staged, published, held
// or retracted, oldest first.
func (in *Ingester) Prunable(ctx context.Context, before string) ([]*result.Run, error) {
	return in.keeper.Prunable(ctx, before)
}

// Prune removes those of the listed runs that are still prunable, with the
// archived bytes that no other run names.
func (in *Ingester) Prune(ctx context.Context, before string, listed []string, actor string) (pruned []*result.Run, err error) {
	return in.keeper.Prune(ctx, before, listed, actor)
}

// Rebuild makes a fresh database at path from the archive alone, and swaps it
// in. Until then the old one is untouched. opts.Store is ignored.
func Rebuild(ctx context.Context, path string, opts Options) (runs []*result.Run, err error) {
	// Queued work and our comments' IDs are not in the archive.
	keep := []string{queue.WaitingPrefix, queue.HandledPrefix, prbot.ReplyPrefix}
	return upkeep.Rebuild(ctx, path, opts.withDefaults().journalConfig(), keep)
}
