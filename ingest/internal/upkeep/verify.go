// Package upkeep looks after the archive and the database as a whole: it
// verifies, prunes and rebuilds them.
package upkeep

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/internal/blobs"
	"github.com/curvehouse/curvehouse/ingest/internal/decode"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/manifest"
	"github.com/curvehouse/curvehouse/ingest/internal/parallel"
	"github.com/curvehouse/curvehouse/ingest/internal/progress"
	"github.com/curvehouse/curvehouse/internal/panics"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

// Keeper verifies and prunes an open warehouse.
type Keeper struct {
	Journal *journal.Journal
	Archive archive.Archive
	// CheckTables checks that the database agrees with itself.
	CheckTables func(context.Context) error
}

// Verification is the outcome of Verify.
type Verification struct {
	Entries int64
	Runs    int
	Blobs   int
	Faults  []string
}

// Verify checks every hash in the archive, and that decoding it again gives
// what the database holds.
func (k *Keeper) Verify(ctx context.Context, report progress.Func) (Verification, error) {
	release := k.Journal.KeepBlobs()
	defer release()
	view := k.Journal.SettledView()
	v := Verification{Entries: view.Seq(), Runs: len(view.Runs()), Faults: []string{}}
	var mu sync.Mutex
	record := func(err error) {
		if err == nil {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		v.Faults = append(v.Faults, err.Error())
	}
	h, err := k.Journal.History(ctx, view)
	if err != nil {
		record(err)
		return v, ctx.Err()
	}

	names := sharedBlobs(h)
	for i, id := range slices.SortedFunc(maps.Keys(h.Ledgers), result.CompareIDs) {
		report.Count(i+1, len(h.Ledgers), "Decoding runs again")
		record(k.addBlobsOf(ctx, names, id, h.Ledgers[id]))
		record(k.verifyRun(ctx, view, id, h.Ledgers[id]))
	}
	for _, run := range view.Runs() {
		if h.Ledgers[run.ID] == nil {
			record(fmt.Errorf("run %s is in the database and not in the archive", run.ID))
		}
	}
	record(k.CheckTables(ctx))
	hashes := slices.Sorted(maps.Keys(names))
	report.Say("Checking the hashes of %d files", len(hashes))
	err = parallel.Each(ctx, len(hashes), func(ctx context.Context, i int) error {
		if err := panics.Catch(func() error { return blobs.Check(ctx, k.Archive, hashes[i]) }); err != nil {
			record(fmt.Errorf("%s: %w", names[hashes[i]], err))
		}
		return nil
	})
	slices.Sort(v.Faults)
	v.Blobs = len(hashes)
	return v, err
}

func (k *Keeper) verifyRun(ctx context.Context, view *store.View, id string, l *ledger.Ledger) error {
	stored := view.Run(id)
	if stored == nil {
		return fmt.Errorf("run %s is in the archive and not in the database; run `curvehouse rebuild`", id)
	}
	decoder := decode.Decoder{Batch: k.Journal.NewBatch(), Catalog: view.Catalog()}
	w, err := journal.Decode(ctx, decoder, id, l)
	if errors.Is(err, panics.ErrBug) {
		return fmt.Errorf("run %s: %w", id, err)
	} else if err != nil {
		return err
	}
	l.Stamp(&w.Run, &w.Detail)
	w.Results.Describe(&w.Run)
	points, evals, err := view.Results(ctx, id)
	if err != nil {
		return fmt.Errorf("run %s: %w", id, err)
	}
	want, got := map[int64]string{}, map[int64]string{}
	for _, p := range w.Results.Points {
		want[p.ID] = string(encode.JSON(p))
	}
	for _, e := range w.Results.Evals {
		want[e.ID] = string(encode.JSON(e))
	}
	for _, p := range points {
		got[p.ID] = string(encode.JSON(p.Point))
	}
	for _, e := range evals {
		got[e.ID] = string(encode.JSON(e.Eval))
	}
	switch {
	case !maps.Equal(want, got):
		return fmt.Errorf("run %s: the archive gives %d rows, and the database's %d are not the same; run `curvehouse rebuild`",
			id, len(want), len(got))
	case !bytes.Equal(encode.JSON(w.Run), encode.JSON(stored)):
		return fmt.Errorf("run %s: its state or description in the database is not the archive's; run `curvehouse rebuild`", id)
	}
	return nil
}

// blobNames says what each blob is, by its hash.
type blobNames map[string]string

// sharedBlobs names the blobs that belong to no one run.
func sharedBlobs(h journal.History) blobNames {
	names := blobNames{}
	for _, file := range h.Shared {
		names[file.SHA256] = file.Name
	}
	return names
}

// addBlobsOf names every blob of a run.
func (k *Keeper) addBlobsOf(ctx context.Context, names blobNames, id string, l *ledger.Ledger) error {
	for key, sha := range l.Attached {
		names[sha] = key + " of run " + id
	}
	batch := k.Journal.NewBatch()
	for _, sha := range l.Manifests {
		names[sha] = "a manifest of run " + id
		m, err := manifest.Read(ctx, batch, sha)
		if err != nil {
			return fmt.Errorf("run %s: %w", id, err)
		}
		for _, a := range m.Files() {
			if a.SHA256 != "" {
				names[a.SHA256] = a.Name + " of run " + id
			}
		}
	}
	return nil
}
