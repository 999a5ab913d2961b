package ingest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

// history is the whole journal, folded.
type history struct {
	ledgers map[string]*ledger
	// shared holds the blobs that belong to no one run.
	shared []result.Artifact
}

// readHistory folds the journal as far as a view has applied it.
func (in *Ingester) readHistory(ctx context.Context, view *store.View) (history, error) {
	entries, err := readJournal(ctx, in.opts.Archive, 0, "")
	if err != nil {
		return history{}, err
	}
	if int64(len(entries)) < view.Seq() {
		return history{}, fmt.Errorf("the database has applied %d journal entries, and the archive has only %d", view.Seq(), len(entries))
	}
	h := history{ledgers: map[string]*ledger{}}
	foldAll(h.ledgers, entries[:view.Seq()])
	maps.DeleteFunc(h.ledgers, func(_ string, l *ledger) bool { return !l.exists() })
	for _, e := range entries {
		h.shared = append(h.shared, e.Files...)
	}
	return h, nil
}

// blobsOf names every blob of a run, by its hash.
func (in *Ingester) blobsOf(ctx context.Context, id string, l *ledger, into map[string]string) error {
	for name, sha := range l.Attached {
		into[sha] = name + " of run " + id
	}
	for _, sha := range l.Manifests {
		into[sha] = "a manifest of run " + id
		m, err := in.readManifest(ctx, nil, sha)
		if err != nil {
			return fmt.Errorf("run %s: %w", id, err)
		}
		for _, a := range m.files() {
			if a.SHA256 != "" {
				into[a.SHA256] = a.Name + " of run " + id
			}
		}
	}
	return nil
}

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
	in.collecting.RLock()
	defer in.collecting.RUnlock()
	in.committing.Lock() // a long replay passes through views that match no entry
	view := in.View()
	in.committing.Unlock()
	v := Verification{Entries: view.Seq(), Runs: len(view.Runs()), Faults: []string{}}
	var mu sync.Mutex
	fault := func(err error) {
		if mu.Lock(); err != nil {
			v.Faults = append(v.Faults, err.Error())
		}
		mu.Unlock()
	}
	h, err := in.readHistory(ctx, view)
	if fault(err); err != nil {
		return v, ctx.Err()
	}

	names := map[string]string{}
	for _, file := range h.shared {
		names[file.SHA256] = file.Name
	}
	for i, id := range slices.SortedFunc(maps.Keys(h.ledgers), result.CompareIDs) {
		progress.step(i+1, len(h.ledgers), "Decoding runs again")
		fault(in.blobsOf(ctx, id, h.ledgers[id], names))
		fault(in.verifyRun(ctx, view, id, h.ledgers[id]))
	}
	for _, run := range view.Runs() {
		if h.ledgers[run.ID] == nil {
			fault(fmt.Errorf("run %s is in the database and not in the archive", run.ID))
		}
	}
	fault(in.opts.Store.CheckTables(ctx))
	hashes := slices.Sorted(maps.Keys(names))
	progress.step(0, 0, "Checking the hashes of %d files", len(hashes))
	err = inParallel(ctx, len(hashes), func(ctx context.Context, i int) error {
		if _, err := archive.GetBlob(ctx, in.opts.Archive, hashes[i]); err != nil {
			fault(fmt.Errorf("%s: %w", names[hashes[i]], err))
		}
		return nil
	})
	slices.Sort(v.Faults)
	v.Blobs = len(hashes)
	return v, err
}

func (in *Ingester) verifyRun(ctx context.Context, view *store.View, id string, l *ledger) error {
	stored := view.Run(id)
	if stored == nil {
		return fmt.Errorf("run %s is in the archive and not in the database; run `curvehouse rebuild`", id)
	}
	w, err := in.materialise(ctx, nil, view.Catalog(), id, l)
	if err != nil {
		return err
	}
	l.stamp(&w.Run, &w.Detail)
	w.Results.Describe(&w.Run)
	points, evals, err := view.Results(ctx, id)
	if err != nil {
		return fmt.Errorf("run %s: %w", id, err)
	}
	want, got := map[int64]string{}, map[int64]string{}
	for _, p := range w.Results.Points {
		want[p.ID] = string(toJSON(p))
	}
	for _, e := range w.Results.Evals {
		want[e.ID] = string(toJSON(e))
	}
	for _, p := range points {
		got[p.ID] = string(toJSON(p.Point))
	}
	for _, e := range evals {
		got[e.ID] = string(toJSON(e.Eval))
	}
	switch {
	case !maps.Equal(want, got):
		return fmt.Errorf("run %s: the archive gives %d rows, and the database's %d are not the same; run `curvehouse rebuild`", id, len(want), len(got))
	case !bytes.Equal(toJSON(w.Run), toJSON(stored)):
		return fmt.Errorf("run %s: its state or description in the database is not the archive's; run `curvehouse rebuild`", id)
	}
	return nil
}

// Prunable lists the runs from before a day that were never staged, published
// or retracted, oldest first.
func (in *Ingester) Prunable(ctx context.Context, before string) ([]*result.Run, error) {
	var old []*result.Run
	var ids []string
	for _, run := range slices.Backward(in.View().Runs()) {
		if run.State == result.Unofficial && run.Date < before && run.ReusedRunID == "" {
			old, ids = append(old, run), append(ids, run.ID)
		}
	}
	ledgers, err := in.ledgers(ctx, ids...)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(old, func(run *result.Run) bool { return len(ledgers[run.ID].Decisions) > 0 }), nil
}

// Prune removes those of the listed runs that are still prunable, with the
// archived bytes that no other run names.
func (in *Ingester) Prune(ctx context.Context, before string, listed []string, actor string) (pruned []*result.Run, err error) {
	in.collecting.Lock()
	defer in.collecting.Unlock()
	doomed, kept := map[string]string{}, map[string]string{}
	err = in.commit(ctx, actor, nil, func(c *change) error {
		if pruned, err = in.Prunable(ctx, before); err != nil {
			return err
		}
		pruned = slices.DeleteFunc(pruned, func(run *result.Run) bool { return !slices.Contains(listed, run.ID) })
		h, err := in.readHistory(ctx, in.View())
		if err != nil || len(pruned) == 0 {
			return err
		}
		for _, file := range h.shared {
			kept[file.SHA256] = file.Name
		}
		for id, l := range h.ledgers {
			into := kept
			if slices.ContainsFunc(pruned, func(run *result.Run) bool { return run.ID == id }) {
				into, c.entry.Ops = doomed, append(c.entry.Ops, op{RunID: id, Prune: true})
			}
			if err := in.blobsOf(ctx, id, l, into); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(doomed, func(sha, _ string) bool { return kept[sha] != "" })
	hashes := slices.Collect(maps.Keys(doomed))
	return pruned, inParallel(ctx, len(hashes), func(ctx context.Context, i int) error { return archive.DeleteBlob(ctx, in.opts.Archive, hashes[i]) })
}

// Rebuild makes a fresh database at path from the archive alone, and swaps it
// in. Until then the old one is untouched. opts.Store is ignored.
func Rebuild(ctx context.Context, path string, opts Options) (runs []*result.Run, err error) {
	if first, err := opts.Archive.List(ctx, journalPrefix, ""); err != nil || len(first) == 0 {
		return nil, cmp.Or(err, errors.New("the archive is empty, so there is nothing to rebuild from: check --data and --archive"))
	}
	// Holding the old database open keeps a server from starting on it meanwhile.
	old, err := store.Open(ctx, path)
	if errors.Is(err, store.ErrLocked) || errors.Is(err, store.ErrNewer) {
		return nil, err
	}
	var notes map[string]string
	if err == nil {
		// Queued work and our comments' IDs are not in the archive; keep them if they can be read.
		notes, _ = old.Notes(ctx, "")
		maps.DeleteFunc(notes, func(key, _ string) bool {
			return !slices.ContainsFunc([]string{queuePrefix, replyPrefix, handledPrefix}, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
		})
	}
	fresh := path + ".rebuild"
	runs, err = build(ctx, fresh, opts, notes)
	if old != nil {
		_ = old.Close() // it may be damaged, which is a reason to rebuild
	}
	if err != nil {
		return nil, errors.Join(err, store.Remove(fresh))
	}
	return runs, store.Replace(path, fresh)
}

func build(ctx context.Context, path string, opts Options, notes map[string]string) (runs []*result.Run, err error) {
	if err := store.Remove(path); err != nil {
		return nil, err
	}
	if opts.Store, err = store.Open(ctx, path); err != nil {
		return nil, err
	}
	in, err := Open(ctx, opts)
	if err == nil {
		in.Close()
		runs, err = in.View().Runs(), opts.Store.PutNotes(ctx, notes)
	}
	return runs, errors.Join(err, opts.Store.Close())
}
