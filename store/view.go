package store

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// View is the warehouse at one moment: no later change alters what its methods
// give. What they return is shared, so do not change it.
type View struct {
	store       *Store
	version     uint64
	seq         int64
	catalog     *catalog.Catalog
	runs        map[string]indexedRun
	tracksByKey map[packKey]*curve.Track
	// unwritten holds, under negative IDs, the packs of a run that is only supposed.
	unwritten map[int64]*pack

	// outlineKeys holds the key of each run's outline, which takes a walk through its tracks to work out.
	outlineKeys sync.Map

	newestFirst        []*result.Run
	tracks, evalTracks []*curve.Track
}

// Version rises with every change, so it can key a cache.
func (v *View) Version() uint64 { return v.version }

// Seq is the last journal entry that the view covers.
func (v *View) Seq() int64 { return v.seq }

// Catalog is the catalog in force.
func (v *View) Catalog() *catalog.Catalog { return v.catalog }

// Run gives a run, or nil.
func (v *View) Run(id string) *result.Run { return v.runs[id].Run }

// Runs lists every run, newest first.
func (v *View) Runs() []*result.Run { return v.newestFirst }

// Tracks lists the tracks of points that pass a test, in key order. A nil test passes all.
func (v *View) Tracks(keep func(result.CurveKey) bool) []*curve.Track {
	return filterTracks(v.tracks, keep)
}

// EvalTracks is Tracks for evals, whose keys have no scenario.
func (v *View) EvalTracks(keep func(result.CurveKey) bool) []*curve.Track {
	return filterTracks(v.evalTracks, keep)
}

func filterTracks(tracks []*curve.Track, keep func(result.CurveKey) bool) []*curve.Track {
	if keep == nil {
		return tracks
	}
	var kept []*curve.Track
	for _, track := range tracks {
		if keep(track.CurveKey) {
			kept = append(kept, track)
		}
	}
	return kept
}

// TracksOf lists every track of the curves that a run has points on.
func (v *View) TracksOf(run *result.Run) []*curve.Track {
	curves := map[result.CurveKey]bool{}
	for _, ref := range v.runs[run.ID].packs {
		if !ref.key.evals {
			curves[ref.key.CurveKey] = true
		}
	}
	return v.Tracks(func(key result.CurveKey) bool { return curves[key] })
}

// load gives packs through the cache. A pack never changes, so none can be stale.
func (v *View) load(ctx context.Context, ids []int64) (map[int64]*pack, error) {
	packs := make(map[int64]*pack, len(ids))
	maps.Copy(packs, v.unwritten)
	var missing []int64
	for _, id := range ids {
		if _, seen := packs[id]; seen {
			continue
		}
		cached, ok := v.store.packs.GetIfPresent(id)
		packs[id] = cached
		if !ok {
			missing = append(missing, id)
		}
	}
	read, err := v.store.readPacks(ctx, missing)
	for id, p := range read {
		packs[id] = p
		v.store.packs.Set(id, p)
	}
	return packs, err
}

// Curves loads the points of some picks.
func (v *View) Curves(ctx context.Context, picks []curve.Pick) ([]curve.Curve, error) {
	if err := spendOnRows(ctx, v.rowsPicked(picks)); err != nil {
		return nil, err
	}
	packs, err := v.load(ctx, curve.Packs(picks))
	if err != nil {
		return nil, err
	}
	return curve.Resolve(picks, func(id int64) []result.Point { return packs[id].points }), nil
}

// Evals loads the evals on some tracks whose runs pass a test, oldest run first
// within each track.
func (v *View) Evals(ctx context.Context, tracks []*curve.Track, keep func(*result.Run) bool) ([]curve.Eval, error) {
	var entries []curve.Entry
	for _, track := range tracks {
		for _, e := range track.Entries {
			if keep(e.Run) {
				entries = append(entries, e)
			}
		}
	}
	return v.evalsOf(ctx, entries)
}

// LatestEvals loads the newest evals in scope on some tracks, in the order of Evals.
func (v *View) LatestEvals(ctx context.Context, tracks []*curve.Track, scope curve.Scope) ([]curve.Eval, error) {
	var entries []curve.Entry
	for _, track := range tracks {
		entries = append(entries, track.Unreplaced(scope)...)
	}
	evals, err := v.evalsOf(ctx, entries)
	return curve.LatestEvals(evals), err
}

func (v *View) evalsOf(ctx context.Context, entries []curve.Entry) ([]curve.Eval, error) {
	if err := spendOnRows(ctx, v.rowsOf(entries)); err != nil {
		return nil, err
	}
	ids := make([]int64, len(entries))
	for i, e := range entries {
		ids[i] = e.Pack
	}
	packs, err := v.load(ctx, ids)
	if err != nil {
		return nil, err
	}
	var evals []curve.Eval
	for _, e := range entries {
		for i := range packs[e.Pack].evals {
			evals = append(evals, curve.Eval{Eval: &packs[e.Pack].evals[i], Run: e.Run})
		}
	}
	return evals, nil
}

// Results gives a run's own points, the retracted ones too, and its evals.
func (v *View) Results(ctx context.Context, runID string) (points []curve.Point, evals []curve.Eval, err error) {
	run := v.runs[runID]
	if err := spendOnRows(ctx, run.rows()); err != nil {
		return nil, nil, err
	}
	ids := run.packIDs()
	packs, err := v.load(ctx, ids)
	if err != nil {
		return nil, nil, err
	}
	for _, id := range ids {
		for i := range packs[id].points {
			points = append(points, curve.Point{Point: &packs[id].points[i], Run: run.Run, Seed: run.Run})
		}
		for i := range packs[id].evals {
			evals = append(evals, curve.Eval{Eval: &packs[id].evals[i], Run: run.Run})
		}
	}
	return points, evals, nil
}

// JobStats gives the job counts of the runs that pass a test, each with its
// date. A mirrored day's counts cover our own runs of that day, and replace them.
func (v *View) JobStats(keep func(*result.Run) bool) iter.Seq[result.JobStats] {
	return func(yield func(result.JobStats) bool) {
		mirrored := map[string]*result.Run{}
		for _, run := range v.newestFirst {
			for _, count := range run.Stats {
				if count.Date == "" || !keep(run) {
					continue
				}
				if newer := mirrored[count.Date]; newer != nil && newer != run {
					continue
				}
				mirrored[count.Date] = run
				if !yield(count) {
					return
				}
			}
		}
		for _, run := range v.newestFirst {
			if !keep(run) || run.EvalsOnly || mirrored[run.Date] != nil && run.State == result.Official {
				continue
			}
			for _, count := range run.Stats {
				if count.Date == "" && count.Total > 0 {
					count.Date = run.Date
					if !yield(count) {
						return
					}
				}
			}
		}
	}
}

// Ledgers gives what the ingester stored with those of some runs that exist.
func (s *Store) Ledgers(ctx context.Context, runIDs ...string) (map[string]json.RawMessage, error) {
	ledgers := map[string]json.RawMessage{}
	var id, ledger string
	for batch := range slices.Chunk(runIDs, 1000) {
		err := s.read(ctx, "SELECT id, ledger FROM run_records WHERE id IN ("+quoteAll(batch)+")", []any{&id, &ledger}, func() error {
			ledgers[id] = json.RawMessage(ledger)
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("read ledgers: %w", err)
		}
	}
	return ledgers, nil
}
