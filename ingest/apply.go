package ingest

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
)

// A long replay commits about this many rows at a time, to bound its memory.
const rowsPerTransaction = 16_000

// apply brings the database up to the last of some entries. It folds them all
// first, so each run is decoded once however often it changed.
func (in *Ingester) apply(ctx context.Context, entries []entry, held *blobs) error {
	if len(entries) == 0 {
		return nil
	}
	view, last := in.View(), entries[len(entries)-1]
	final := store.Change{Seq: last.Seq, Notes: map[string]string{headNote: last.hash}}
	touched := map[string]bool{}
	names := view.Catalog()
	for _, e := range entries {
		for _, o := range e.Ops {
			touched[o.RunID] = true
		}
		if e.Catalog != nil {
			var err error
			if names, err = catalog.Parse(e.Catalog.Resolved); err != nil {
				return err
			}
			final.Catalog, final.Notes[extensionNote] = names, e.Catalog.Extension
		}
	}
	// New aliases rename old rows at once, so that every copy of the database
	// is the same function of the journal, whenever it was built.
	renamed := !names.NamesAlike(view.Catalog())
	if renamed {
		for _, run := range view.Runs() {
			touched[run.ID] = true
		}
	}

	ids := slices.SortedFunc(maps.Keys(touched), result.CompareIDs)
	ledgers, err := in.ledgers(ctx, ids...)
	if err != nil {
		return err
	}
	before := map[string]string{}
	for id, l := range ledgers {
		if view.Run(id) != nil && !renamed {
			before[id] = l.contents()
		}
	}
	foldAll(ledgers, entries)
	ids = slices.DeleteFunc(ids, func(id string) bool {
		if !ledgers[id].exists() {
			final.Remove = append(final.Remove, id)
		}
		return !ledgers[id].exists()
	})
	return in.writeRuns(ctx, ids, final, func(ctx context.Context, id string) (w store.RunWrite, err error) {
		if l := ledgers[id]; l.contents() == before[id] {
			w, err = asStored(ctx, view, id)
		} else {
			w, err = in.materialise(ctx, held, names, id, l)
		}
		if known := view.Run(id); (in.opts.SkipDamaged || known != nil && known.Damaged) && isLost(err) {
			lost := result.Run{ID: id, Damaged: true, Problems: []string{fmt.Sprintf("Its results are left out: %v.", err)}}
			w, err = store.RunWrite{Run: lost, Results: &store.Results{}}, nil
		}
		ledgers[id].stamp(&w.Run, &w.Detail)
		w.Ledger = toJSON(ledgers[id])
		return w, err
	})
}

// writeRuns prepares the next runs while it commits the last. A run is never
// split between transactions, and final goes with the last one.
func (in *Ingester) writeRuns(ctx context.Context, ids []string, final store.Change, prepare func(context.Context, string) (store.RunWrite, error)) error {
	group, ctx := errgroup.WithContext(ctx)
	changes := make(chan store.Change)
	group.Go(func() error {
		defer close(changes)
		var writes []store.RunWrite
		rows := 0
		send := func(change store.Change) error {
			change.Runs, writes, rows = writes, nil, 0
			select {
			case changes <- change:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		for batch := range slices.Chunk(ids, parallel/2) {
			if rows >= rowsPerTransaction {
				if err := send(store.Change{}); err != nil {
					return err
				}
			}
			prepared := make([]store.RunWrite, len(batch))
			err := inParallel(ctx, len(batch), func(ctx context.Context, i int) (err error) {
				prepared[i], err = prepare(ctx, batch[i])
				return err
			})
			if err != nil {
				return err
			}
			for _, w := range prepared {
				writes, rows = append(writes, w), rows+w.Run.Rows.Read+1
			}
		}
		return send(final)
	})
	group.Go(func() error {
		for change := range changes {
			if err := in.opts.Store.Apply(ctx, change); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

// change gathers the ops of one entry while no other can be made.
type change struct {
	in    *Ingester
	ctx   context.Context
	held  *blobs
	entry entry
}

// commit journals and applies what plan adds to the change, if anything.
func (in *Ingester) commit(ctx context.Context, actor string, held *blobs, plan func(*change) error) error {
	if in.opts.Replica {
		return ErrReplica
	}
	in.committing.Lock()
	defer in.committing.Unlock()
	if in.behind.Load() {
		if err := in.catchUp(ctx); err != nil {
			return err
		}
	}
	c := &change{in: in, ctx: ctx, held: held, entry: entry{Actor: actor, At: in.now()}}
	if err := plan(c); err != nil || len(c.entry.Ops)+len(c.entry.Files) == 0 {
		return err
	}
	return in.publishEntry(ctx, c.entry, held)
}

// add appends an op unless it would leave the ledger as it is, which is why
// doing anything twice changes nothing.
func (c *change) add(l *ledger, o op) {
	before := string(toJSON(l))
	if l.fold(&c.entry, o); string(toJSON(l)) != before {
		c.entry.Ops = append(c.entry.Ops, o)
	}
}

// revise lets edit change a run's latest manifest, archives the result, and
// gives an op that records it if it is new.
func (c *change) revise(id string, l *ledger, edit func(*manifest)) (op, revision, error) {
	m, err := c.in.readManifest(c.ctx, c.held, l.Latest.SHA256)
	if err != nil {
		return op{}, revision{}, err
	}
	edit(m)
	latest, err := c.archive(m, l.Latest)
	if latest == l.Latest {
		return op{RunID: id}, latest, err
	}
	return op{RunID: id, Latest: &latest}, latest, err
}

// archive stores a manifest, unless it is the known one.
func (c *change) archive(m *manifest, known revision) (revision, error) {
	data := toJSON(m)
	if hashOf(data) == known.SHA256 {
		return known, nil
	}
	sha, err := c.held.put(c.ctx, c.in.opts.Archive, data)
	return revision{sha, m.Run.Attempt}, err
}
