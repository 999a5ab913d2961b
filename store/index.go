package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// packKey is where a pack is filed: a track of points, or a series of evals.
type packKey struct {
	curve.TrackKey
	evals bool
}

func (a packKey) compare(b packKey) int {
	if a.evals != b.evals {
		if a.evals {
			return 1
		}
		return -1
	}
	return a.Compare(b.TrackKey)
}

func (a packKey) table() string {
	if a.evals {
		return evalTable
	}
	return pointTable
}

// packRef is a pack's place in the index.
type packRef struct {
	key *packKey
	id  int64
	// lines is empty for evals, and for points that are all retracted.
	lines []curve.LineImage
	// slots is empty for points.
	slots string
}

func (p *pack) ref(key packKey, id int64) packRef {
	return packRef{key: &key, id: id, lines: curve.LinesOf(p.points), slots: curve.SlotsOf(p.evals)}
}

func (r packRef) hasRows() bool { return r.key.evals || len(r.lines) > 0 }

type indexedRun struct {
	*result.Run
	packs    []packRef
	replaced *replacedSlot
}

func (r indexedRun) packIDs() []int64 {
	ids := make([]int64, len(r.packs))
	for i, ref := range r.packs {
		ids[i] = ref.id
	}
	return ids
}

// draft is the next View while it is being made. It copies only the tracks
// that it changes, so older Views stay as they were.
type draft struct {
	*View
	old    *View
	copied map[*curve.Track]bool
}

func (v *View) edit(change Change) *draft {
	next := &View{
		store:       v.store,
		version:     v.version + 1,
		seq:         cmp.Or(change.Seq, v.seq),
		catalog:     cmp.Or(change.Catalog, v.catalog),
		runs:        maps.Clone(v.runs),
		tracksByKey: maps.Clone(v.tracksByKey),
	}
	return &draft{View: next, old: v, copied: map[*curve.Track]bool{}}
}

// editTrack gives the draft's own copy of a track.
func (d *draft) editTrack(key packKey) *curve.Track {
	shared := d.tracksByKey[key]
	if d.copied[shared] {
		return shared
	}
	own := &curve.Track{TrackKey: key.TrackKey}
	if shared != nil {
		own.Entries = make([]curve.Entry, len(shared.Entries), len(shared.Entries)+1)
		copy(own.Entries, shared.Entries)
	}
	d.tracksByKey[key] = own
	d.copied[own] = true
	return own
}

func (d *draft) remove(id string) {
	run := d.runs[id]
	for _, ref := range run.packs {
		track := d.editTrack(*ref.key)
		track.Entries = slices.DeleteFunc(track.Entries, func(e curve.Entry) bool { return e.Run == run.Run })
	}
	delete(d.runs, id)
}

func (d *draft) put(run *result.Run, packs []packRef) {
	d.remove(run.ID)
	d.runs[run.ID] = indexedRun{Run: run, packs: packs, replaced: new(replacedSlot)}
	for _, ref := range packs {
		if ref.hasRows() {
			d.editTrack(*ref.key).Add(curve.Entry{Run: run, Pack: ref.id, Lines: ref.lines, Slots: ref.slots})
		}
	}
}

// redescribe replaces a run's description and keeps its rows.
func (d *draft) redescribe(run *result.Run) {
	old := d.runs[run.ID]
	if old.Run != nil {
		run.Points = old.Points
		run.Evals = old.Evals
		run.RetractedPoints = old.RetractedPoints
		run.Models = old.Models
		run.Hardware = old.Hardware
	}
	d.put(run, old.packs)
}

// shareSlots lets the Views from before a reconnection hear of later changes.
func (d *draft) shareSlots(old *View) {
	for id, run := range d.runs {
		if before, ok := old.runs[id]; ok && before.replaced.Load() == nil {
			run.replaced = before.replaced
			d.runs[id] = run
		}
	}
}

func (d *draft) finish() *View {
	maps.DeleteFunc(d.tracksByKey, func(_ packKey, t *curve.Track) bool { return len(t.Entries) == 0 })
	for _, key := range slices.SortedFunc(maps.Keys(d.tracksByKey), packKey.compare) {
		if key.evals {
			d.evalTracks = append(d.evalTracks, d.tracksByKey[key])
		} else {
			d.tracks = append(d.tracks, d.tracksByKey[key])
		}
	}
	d.newestFirst = make([]*result.Run, 0, len(d.runs))
	for _, run := range d.runs {
		d.newestFirst = append(d.newestFirst, run.Run)
	}
	slices.SortFunc(d.newestFirst, func(a, b *result.Run) int {
		return cmp.Or(cmp.Compare(b.Date, a.Date), b.StartedAt.Compare(a.StartedAt), result.CompareIDs(b.ID, a.ID))
	})
	return d.View
}

// loadView reads the whole index. It touches no point, so it stays quick.
func (s *Store) loadView(ctx context.Context, db *sql.DB) error {
	empty := &View{store: s, catalog: catalog.Default(), runs: map[string]indexedRun{}, tracksByKey: map[packKey]*curve.Track{}}
	old := s.View()
	if old != nil {
		empty.version = old.version
	}
	next := empty.edit(Change{})
	var key, value string
	err := eachRow(ctx, db, "SELECT key, value FROM notes WHERE starts_with(key, 'store/')", []any{&key, &value}, func() (err error) {
		switch key {
		case seqNote:
			next.seq, err = strconv.ParseInt(value, 10, 64)
		case nextPackNote:
			s.nextPack, err = strconv.ParseInt(value, 10, 64)
		case catalogNote:
			next.catalog, err = catalog.Parse([]byte(value))
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("read notes: %w", err)
	}
	var set int64
	s.metricSets = map[int64]bool{}
	err = eachRow(ctx, db, "SELECT id FROM metric_sets", []any{&set}, func() error {
		s.metricSets[set] = true
		return nil
	})
	if err != nil {
		return fmt.Errorf("read metric names: %w", err)
	}
	packs, err := loadPackRefs(ctx, db)
	if err != nil {
		return fmt.Errorf("read the index: %w", err)
	}
	err = eachRow(ctx, db, "SELECT summary FROM run_records ORDER BY length(id), id", []any{&value}, func() error {
		run := new(result.Run)
		if err := json.Unmarshal([]byte(value), run); err != nil {
			return err
		}
		next.put(run, packs[run.ID])
		return nil
	})
	if err != nil {
		return fmt.Errorf("read runs: %w", err)
	}
	if old != nil {
		next.shareSlots(old)
	}
	s.view.Store(next.finish())
	return nil
}

// loadPackRefs gives each run's packs. Rows are grouped in SQL, as most packs
// repeat the track and images of the night before.
func loadPackRefs(ctx context.Context, db *sql.DB) (map[string][]packRef, error) {
	byRun := map[string][]packRef{}
	var evals bool
	var track, lines, slots, members string
	err := eachRow(ctx, db, `SELECT holds_evals, track, lines, eval_slots, string_agg(run_id || ' ' || pack, ' ')
		FROM pack_index GROUP BY ALL`, []any{&evals, &track, &lines, &slots, &members}, func() error {
		ref := packRef{key: &packKey{evals: evals}, slots: slots}
		if err := errors.Join(json.Unmarshal([]byte(track), &ref.key.TrackKey), json.Unmarshal([]byte(lines), &ref.lines)); err != nil {
			return err
		}
		for member := range slices.Chunk(strings.Fields(members), 2) {
			var err error
			ref.id, err = strconv.ParseInt(member[1], 10, 64)
			if err != nil {
				return err
			}
			byRun[member[0]] = append(byRun[member[0]], ref)
		}
		return nil
	})
	for _, refs := range byRun {
		slices.SortFunc(refs, func(a, b packRef) int { return cmp.Compare(a.id, b.id) })
	}
	return byRun, err
}
