package journal

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/curvehouse/curvehouse/ingest/internal/blobs"
	"github.com/curvehouse/curvehouse/ingest/internal/decode"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/parallel"
	"github.com/curvehouse/curvehouse/internal/panics"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
)

// Many runs are committed about this many rows at a time, to bound the memory that takes.
// A database that serves nothing yet takes more at once, which is faster.
const rowsPerTransaction, rowsPerFirstTransaction = 4_000, 16_000

// apply brings the database up to the last of some entries. It folds them all
// first, so each run is decoded once however often it changed.
func (j *Journal) apply(ctx context.Context, entries []entry, batch *blobs.Batch) error {
	if len(entries) == 0 {
		return nil
	}
	view := j.View()
	last := entries[len(entries)-1]
	final := store.Change{Seq: last.Seq, Notes: map[string]string{headNote: last.hash}}
	decoder := decode.Decoder{Batch: batch, Catalog: view.Catalog()}
	touched := map[string]bool{}
	for _, e := range entries {
		for _, o := range e.Ops {
			touched[o.RunID] = true
		}
		if e.Catalog != nil {
			declared, err := catalog.Parse(e.Catalog.Resolved)
			if err != nil {
				return err
			}
			decoder.Catalog = declared
			final.Catalog = declared
			final.Notes[extensionNote] = e.Catalog.Extension
		}
	}
	// New aliases rename old rows at once, so that every copy of the database
	// is the same function of the journal, whenever it was built.
	renamed := !decoder.Catalog.NamesAlike(view.Catalog())
	if renamed {
		for _, run := range view.Runs() {
			touched[run.ID] = true
		}
	}

	ids := slices.SortedFunc(maps.Keys(touched), result.CompareIDs)
	ledgers, err := j.Ledgers(ctx, ids...)
	if err != nil {
		return err
	}
	storedKeys := map[string]string{}
	for id, l := range ledgers {
		if view.Run(id) != nil && !renamed {
			storedKeys[id] = l.DecodeKey()
		}
	}
	foldAll(ledgers, entries)
	var remaining []string
	for _, id := range ids {
		if ledgers[id].Exists() {
			remaining = append(remaining, id)
		} else {
			final.Remove = append(final.Remove, id)
		}
	}
	return j.writeRuns(ctx, remaining, final, func(ctx context.Context, id string) (w store.RunWrite, err error) {
		l := ledgers[id]
		if l.DecodeKey() == storedKeys[id] {
			w, err = asStored(ctx, view, id)
		} else {
			w, err = Decode(ctx, decoder, id, l)
		}
		// The entry is written, so failing here would stop the journal at every start.
		if errors.Is(err, panics.ErrBug) {
			j.config.Log.Error("a run cannot be decoded, and is left out", "run", id, "error", err, panics.Stack(err))
			err = fmt.Errorf("%w. With a version that mends it, `curvehouse rebuild` brings them back", err)
			return withLedger(damaged(id, err), l), nil
		}
		known := view.Run(id)
		if blobs.IsLost(err) && (j.config.SkipDamaged || known != nil && known.Damaged) {
			return withLedger(damaged(id, err), l), nil
		}
		return withLedger(w, l), err
	})
}

// Decode is decoder.Run, with a panic as its error.
func Decode(ctx context.Context, decoder decode.Decoder, id string, l *ledger.Ledger) (w store.RunWrite, err error) {
	err = panics.Catch(func() (err error) {
		w, err = decoder.Run(ctx, id, l)
		return err
	})
	return w, err
}

// damaged gives a write that empties a run, and says why.
func damaged(id string, cause error) store.RunWrite {
	run := result.Run{ID: id, Damaged: true, Problems: []string{fmt.Sprintf("Its results are left out: %v.", cause)}}
	return store.RunWrite{Run: run, Results: &store.Results{}}
}

// asStored gives a write that leaves a run's rows alone.
func asStored(ctx context.Context, view *store.View, id string) (store.RunWrite, error) {
	detail, err := view.Detail(ctx, id)
	return store.RunWrite{Run: *view.Run(id), Detail: detail}, err
}

func withLedger(w store.RunWrite, l *ledger.Ledger) store.RunWrite {
	l.Stamp(&w.Run, &w.Detail)
	w.Ledger = encode.JSON(l)
	return w
}

type prepareRun func(ctx context.Context, id string) (store.RunWrite, error)

// writeRuns prepares the next runs while it commits the last. A run is never
// split between transactions, and final goes with the last one.
func (j *Journal) writeRuns(ctx context.Context, ids []string, final store.Change, prepare prepareRun) error {
	group, ctx := errgroup.WithContext(ctx)
	changes := make(chan store.Change)
	most := rowsPerTransaction
	if j.View().Seq() == 0 {
		most = rowsPerFirstTransaction
	}
	group.Go(panics.Guard(func() error {
		defer close(changes)
		return prepareChanges(ctx, ids, most, final, prepare, changes)
	}))
	group.Go(panics.Guard(func() error {
		for change := range changes {
			if err := j.config.Store.Apply(ctx, change); err != nil {
				return err
			}
		}
		return nil
	}))
	return group.Wait()
}

func prepareChanges(
	ctx context.Context, ids []string, mostRows int, final store.Change, prepare prepareRun, changes chan<- store.Change,
) error {
	send := func(change store.Change) error {
		select {
		case changes <- change:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	var writes []store.RunWrite
	rows := 0
	for chunk := range slices.Chunk(ids, parallel.Width/2) {
		if rows >= mostRows {
			if err := send(store.Change{Runs: writes}); err != nil {
				return err
			}
			writes = nil
			rows = 0
		}
		prepared := make([]store.RunWrite, len(chunk))
		err := parallel.Each(ctx, len(chunk), func(ctx context.Context, i int) (err error) {
			prepared[i], err = prepare(ctx, chunk[i])
			return err
		})
		if err != nil {
			return err
		}
		writes = append(writes, prepared...)
		for _, w := range prepared {
			rows += w.Run.Rows.Read + 1
		}
	}
	final.Runs = writes
	return send(final)
}
