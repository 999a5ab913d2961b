package store

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// Change is everything that one transaction writes.
type Change struct {
	// Seq, when not 0, is the last journal entry that the database now covers.
	Seq int64
	// Catalog, when set, is in force from now on.
	Catalog *catalog.Catalog
	Runs    []RunWrite
	// Remove names runs to delete with all their rows.
	Remove []string
	// Notes are written with the rest; an empty value deletes its key.
	Notes map[string]string
}

// RunWrite adds a run or replaces it.
type RunWrite struct {
	Run    result.Run
	Detail result.Detail
	// Ledger is the ingester's own record of the run, kept as given.
	Ledger json.RawMessage
	// Results is nil when the run's points and evals stay as they are.
	Results *Results
}

// Results are all the points and evals of one run.
type Results struct {
	Points  []result.Point
	Evals   []result.Eval
	Aliases result.Aliases
}

// Apply writes a change in one transaction. Views see all of it or none.
func (s *Store) Apply(ctx context.Context, change Change) error {
	written := map[string]bool{}
	for _, w := range change.Runs {
		if written[w.Run.ID] { // the table has no key that would refuse it
			return fmt.Errorf("one change writes run %s twice", w.Run.ID)
		}
		written[w.Run.ID] = true
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	reusable, err := s.View().reusablePacks(ctx, change.Runs)
	if err != nil {
		return err
	}
	if err := s.keepForOldViews(ctx, slices.Concat(change.Remove, slices.Collect(maps.Keys(written)))); err != nil {
		return err
	}
	next := s.View().edit(change)
	var replaced, emptied []string
	forget := func(id string, rowsToo bool) {
		if next.old.Run(id) == nil {
			return
		}
		replaced = append(replaced, id)
		if rowsToo {
			emptied = append(emptied, id)
		}
	}
	for _, id := range change.Remove {
		forget(id, true)
		next.remove(id)
	}
	for _, w := range change.Runs {
		forget(w.Run.ID, w.Results != nil)
	}

	rows := new(tableRows)
	err = s.transact(ctx, func(tx *transaction) {
		tx.deleteRuns(replaced, emptied)
		if len(change.Remove) > 0 {
			tx.deleteEvidence("run_id IN (" + quoteAll(change.Remove) + ")")
		}
		tx.appendTo(rows, func() {
			for _, w := range change.Runs {
				run := new(w.Run) // a pointer into w would keep its rows for as long as the run is stored
				if w.Results == nil {
					next.redescribe(run)
				} else {
					w.Results.Describe(run)
					next.put(run, s.addPacks(run.ID, w.Results, reusable, rows))
					rows.addAliases(run.ID, w.Results.Aliases)
				}
				rows.add("run_records", run.ID, mustJSON(run), mustJSON(w.Detail), string(w.Ledger))
			}
		})
		notes := map[string]string{nextPackNote: strconv.FormatInt(s.nextPack, 10), seqNote: strconv.FormatInt(next.seq, 10)}
		if change.Catalog != nil {
			notes[catalogNote] = mustJSON(change.Catalog)
		}
		maps.Copy(notes, change.Notes)
		tx.putNotes(notes)
	})
	if err != nil {
		for _, set := range rows.metricSets {
			delete(s.metricSets, set)
		}
		return err
	}
	s.view.Store(next.finish())
	return nil
}

// metricSet gives the ID of a list of names, adding its row if it is new.
func (s *Store) metricSet(names []string, rows *tableRows) int64 {
	hash := fnv.New64a()
	hash.Write([]byte(strings.Join(names, nameSeparator)))
	id := int64(hash.Sum64())
	if !s.metricSets[id] {
		s.metricSets[id] = true
		rows.metricSets = append(rows.metricSets, id)
		rows.add("metric_sets", id, names)
	}
	return id
}

// deleteRuns deletes the records of some runs, and the rows of some of those.
func (tx *transaction) deleteRuns(records, rows []string) {
	if len(records) > 0 {
		tx.exec("DELETE FROM run_records WHERE id IN (" + quoteAll(records) + ")")
	}
	if len(rows) == 0 {
		return
	}
	for _, table := range []string{pointTable, evalTable, "pack_index", "row_aliases"} {
		tx.exec("DELETE FROM " + table + " WHERE run_id IN (" + quoteAll(rows) + ")")
	}
}

// Describe fills in the counts and names of a run that has these results.
func (r *Results) Describe(run *result.Run) {
	models := map[string]bool{}
	hardware := map[string]bool{}
	run.Points = 0
	for i := range r.Points {
		p := &r.Points[i]
		models[p.Model] = true
		hardware[p.Hardware] = true
		if !p.Retracted {
			run.Points++
		}
	}
	for i := range r.Evals {
		models[r.Evals[i].Model] = true
		hardware[r.Evals[i].Hardware] = true
	}
	run.Evals = len(r.Evals)
	run.RetractedPoints = len(r.Points) - run.Points
	run.Models = slices.Sorted(maps.Keys(models))
	run.Hardware = slices.Sorted(maps.Keys(hardware))
}

// packs files the results. It makes a pack at a time, as each is a copy of its rows.
func (r *Results) packs() iter.Seq2[packKey, *pack] {
	indexes := map[packKey][]int{}
	for i := range r.Points {
		key := packKey{TrackKey: curve.TrackOf(r.Points[i].Line())}
		indexes[key] = append(indexes[key], i)
	}
	for i, e := range r.Evals {
		of := result.CurveKey{Model: e.Model, Hardware: e.Hardware, Framework: e.Framework, Spec: e.Spec, Precision: e.Precision}
		key := packKey{TrackKey: curve.TrackKey{CurveKey: of}, evals: true}
		indexes[key] = append(indexes[key], i)
	}
	return func(yield func(packKey, *pack) bool) {
		for _, key := range slices.SortedFunc(maps.Keys(indexes), packKey.compare) {
			p := new(pack)
			if key.evals {
				p.evals = pick(r.Evals, indexes[key])
			} else {
				p.points = pick(r.Points, indexes[key])
			}
			if !yield(key, p) {
				return
			}
		}
	}
}

func pick[Row any](rows []Row, indexes []int) []Row {
	picked := make([]Row, len(indexes))
	for i, at := range indexes {
		picked[i] = rows[at]
	}
	return picked
}

// reusablePacks gives the IDs, by content, of the packs that some runs are about to
// replace. A run in progress is written again and again, mostly unchanged.
func (v *View) reusablePacks(ctx context.Context, writes []RunWrite) (map[string]int64, error) {
	var ids []int64
	for _, w := range writes {
		if w.Results != nil {
			ids = append(ids, v.runs[w.Run.ID].packIDs()...)
		}
	}
	packs, err := v.store.readPacks(ctx, ids)
	byContent := make(map[string]int64, len(packs))
	for id, p := range packs {
		byContent[string(p.encode())] = id
	}
	return byContent, err
}

// addPacks gives a run's packs their IDs and adds their rows to the tables.
func (s *Store) addPacks(runID string, results *Results, reusable map[string]int64, rows *tableRows) []packRef {
	var refs []packRef
	for key, p := range results.packs() {
		data := p.encode()
		id, stored := reusable[string(data)]
		if !stored {
			s.nextPack++
			id = s.nextPack
			rows.add(wholePacks.name, id, data)
			if !key.evals {
				rows.add(briefPacks.name, id, p.brief().encode())
			}
		}
		ref := p.ref(key, id)
		refs = append(refs, ref)
		rows.add("pack_index", ref.id, runID, key.evals, mustJSON(key.TrackKey), mustJSON(ref.lines), ref.slots)
		var set int64
		var names []string
		for row := range p.flatRows {
			if set == 0 || !slices.Equal(row.metrics.Names, names) {
				set, names = s.metricSet(row.metrics.Names, rows), row.metrics.Names
			}
			head := []driver.Value{ref.id, row.retracted, set, row.metrics.Values, row.id, runID}
			rows.add(key.table(), append(head, row.values...)...)
		}
	}
	return refs
}
