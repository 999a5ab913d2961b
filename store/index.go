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

// shelf is where a pack is filed: a track of points, or a series of evals.
type shelf struct {
	curve.TrackKey
	evals bool
}

func (a shelf) compare(b shelf) int {
	if a.evals != b.evals {
		if a.evals {
			return 1
		}
		return -1
	}
	return a.Compare(b.TrackKey)
}

// packRef is a pack's place in the index.
type packRef struct {
	shelf *shelf
	id    int64
	// lines is empty for evals, and for points that are all retracted.
	lines []curve.LineImage
	// slots is empty for points.
	slots string
}

func (p *pack) ref(at shelf, id int64) packRef {
	return packRef{&at, id, curve.LinesOf(p.points), curve.SlotsOf(p.evals)}
}

func (r packRef) live() bool { return r.shelf.evals || len(r.lines) > 0 }

type indexedRun struct {
	*result.Run
	packs []packRef
}

// draft is the next View while it is being made. It copies only the tracks
// that it changes, so older Views stay as they were.
type draft struct {
	*View
	old    *View
	copied map[*curve.Track]bool
}

func (v *View) edit(change Change) *draft {
	next := &View{store: v.store, version: v.version + 1, seq: cmp.Or(change.Seq, v.seq), catalog: cmp.Or(change.Catalog, v.catalog),
		runs: maps.Clone(v.runs), shelves: maps.Clone(v.shelves)}
	return &draft{next, v, map[*curve.Track]bool{}}
}

func (d *draft) track(at shelf) *curve.Track {
	track := d.shelves[at]
	if !d.copied[track] {
		fresh := &curve.Track{TrackKey: at.TrackKey}
		if track != nil {
			fresh.Entries = append(make([]curve.Entry, 0, len(track.Entries)+1), track.Entries...)
		}
		track, d.shelves[at], d.copied[fresh] = fresh, fresh, true
	}
	return track
}

func (d *draft) remove(id string) {
	run := d.runs[id]
	for _, ref := range run.packs {
		track := d.track(*ref.shelf)
		track.Entries = slices.DeleteFunc(track.Entries, func(e curve.Entry) bool { return e.Run == run.Run })
	}
	delete(d.runs, id)
}

func (d *draft) put(run *result.Run, packs []packRef) {
	d.remove(run.ID)
	d.runs[run.ID] = indexedRun{run, packs}
	for _, ref := range packs {
		if ref.live() {
			d.track(*ref.shelf).Add(curve.Entry{Run: run, Pack: ref.id, Lines: ref.lines, Slots: ref.slots})
		}
	}
}

// restate replaces a run's description and keeps its rows.
func (d *draft) restate(run *result.Run) {
	old := d.runs[run.ID]
	if old.Run != nil {
		run.Points, run.Evals, run.RetractedPoints, run.Models, run.Hardware = old.Points, old.Evals, old.RetractedPoints, old.Models, old.Hardware
	}
	d.put(run, old.packs)
}

func (d *draft) finish() *View {
	maps.DeleteFunc(d.shelves, func(_ shelf, t *curve.Track) bool { return len(t.Entries) == 0 })
	for _, at := range slices.SortedFunc(maps.Keys(d.shelves), shelf.compare) {
		if at.evals {
			d.evalTracks = append(d.evalTracks, d.shelves[at])
		} else {
			d.tracks = append(d.tracks, d.shelves[at])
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
	empty := &View{store: s, catalog: catalog.Default(), runs: map[string]indexedRun{}, shelves: map[shelf]*curve.Track{}}
	if old := s.View(); old != nil {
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
		ref := packRef{shelf: &shelf{evals: evals}, slots: slots}
		if err := errors.Join(json.Unmarshal([]byte(track), &ref.shelf.TrackKey), json.Unmarshal([]byte(lines), &ref.lines)); err != nil {
			return err
		}
		for member := range slices.Chunk(strings.Fields(members), 2) {
			var err error
			if ref.id, err = strconv.ParseInt(member[1], 10, 64); err != nil {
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
