package store

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"hash/fnv"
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
	reusable, err := s.View().packsOf(ctx, change.Runs)
	if err != nil {
		return err
	}
	next := s.View().edit(change)
	rows := tableRows{}
	var replaced, emptied []string
	forget := func(id string, rowsToo bool) {
		if next.old.Run(id) != nil {
			if replaced = append(replaced, id); rowsToo {
				emptied = append(emptied, id)
			}
		}
	}
	for _, id := range change.Remove {
		forget(id, true)
		next.remove(id)
	}
	for _, w := range change.Runs {
		forget(w.Run.ID, w.Results != nil)
		run := &w.Run
		if w.Results == nil {
			next.restate(run)
		} else {
			w.Results.Describe(run)
			next.put(run, s.packUp(run.ID, w.Results, reusable, rows))
			rows.addAliases(run.ID, w.Results.Aliases)
		}
		rows.add("run_records", run.ID, mustJSON(run), mustJSON(w.Detail), string(w.Ledger))
	}

	notes := map[string]string{nextPackNote: strconv.FormatInt(s.nextPack, 10), seqNote: strconv.FormatInt(next.seq, 10)}
	if change.Catalog != nil {
		notes[catalogNote] = mustJSON(change.Catalog)
	}
	maps.Copy(notes, change.Notes)
	err = s.transact(ctx, func(tx *transaction) {
		tx.deleteRuns(replaced, emptied)
		for table, values := range rows {
			tx.appendRows(table, values)
		}
		tx.putNotes(notes)
	})
	if err != nil {
		for _, set := range rows["metric_sets"] {
			delete(s.metricSets, set[0].(int64))
		}
		return err
	}
	s.view.Store(next.finish())
	return nil
}

// metricSet gives the ID of a list of names, adding its row if it is new.
func (s *Store) metricSet(names []string, rows tableRows) int64 {
	hash := fnv.New64a()
	hash.Write([]byte(strings.Join(names, nameSeparator)))
	id := int64(hash.Sum64())
	if !s.metricSets[id] {
		s.metricSets[id] = true
		rows.add("metric_sets", id, names)
	}
	return id
}

type tableRows map[string][][]driver.Value

func (t tableRows) add(table string, values ...driver.Value) { t[table] = append(t[table], values) }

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
	models, hardware := map[string]bool{}, map[string]bool{}
	run.Points, run.Evals = 0, len(r.Evals)
	for i := range r.Points {
		p := &r.Points[i]
		if models[p.Model], hardware[p.Hardware] = true, true; !p.Retracted {
			run.Points++
		}
	}
	for i := range r.Evals {
		models[r.Evals[i].Model], hardware[r.Evals[i].Hardware] = true, true
	}
	run.RetractedPoints = len(r.Points) - run.Points
	run.Models, run.Hardware = slices.Sorted(maps.Keys(models)), slices.Sorted(maps.Keys(hardware))
}

// packs sorts the results by shelf.
func (r *Results) packs() map[shelf]*pack {
	packs := map[shelf]*pack{}
	packAt := func(at shelf) *pack {
		if packs[at] == nil {
			packs[at] = new(pack)
		}
		return packs[at]
	}
	for i := range r.Points {
		p := packAt(shelf{TrackKey: curve.TrackOf(r.Points[i].Line())})
		p.points = append(p.points, r.Points[i])
	}
	for _, e := range r.Evals {
		key := result.CurveKey{Model: e.Model, Hardware: e.Hardware, Framework: e.Framework, Spec: e.Spec, Precision: e.Precision}
		p := packAt(shelf{curve.TrackKey{CurveKey: key}, true})
		p.evals = append(p.evals, e)
	}
	return packs
}

// packsOf gives the IDs, by content, of the packs that some runs are about to
// replace. A run in progress is written again and again, mostly unchanged.
func (v *View) packsOf(ctx context.Context, writes []RunWrite) (map[string]int64, error) {
	var ids []int64
	for _, w := range writes {
		for _, ref := range v.runs[w.Run.ID].packs {
			if w.Results != nil {
				ids = append(ids, ref.id)
			}
		}
	}
	packs, err := v.store.readPacks(ctx, ids)
	byContent := make(map[string]int64, len(packs))
	for id, p := range packs {
		byContent[string(p.encode())] = id
	}
	return byContent, err
}

// packUp gives a run's packs their IDs and adds their rows to the tables.
func (s *Store) packUp(runID string, results *Results, reusable map[string]int64, rows tableRows) []packRef {
	packs := results.packs()
	var refs []packRef
	for _, at := range slices.SortedFunc(maps.Keys(packs), shelf.compare) {
		p := packs[at]
		data := p.encode()
		id, stored := reusable[string(data)]
		if !stored {
			s.nextPack++
			id = s.nextPack
			rows.add("packs", id, data)
		}
		ref := p.ref(at, id)
		refs = append(refs, ref)
		rows.add("pack_index", ref.id, runID, at.evals, mustJSON(at.TrackKey), mustJSON(ref.lines), ref.slots)
		table := pointTable
		if at.evals {
			table = evalTable
		}
		var set int64
		flat := p.flatten()
		for i, row := range flat {
			if i == 0 || !slices.Equal(row.metrics.Names, flat[i-1].metrics.Names) {
				set = s.metricSet(row.metrics.Names, rows)
			}
			head := []driver.Value{ref.id, row.retracted, set, row.metrics.Values, row.id, runID}
			rows.add(table, append(head, row.values...)...)
		}
	}
	return refs
}
