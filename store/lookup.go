package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

const (
	pointTable = "point_records"
	evalTable  = "eval_records"
)

func (t *tableRows) addAliases(runID string, a result.Aliases) {
	for alias, id := range a.Points {
		t.add("row_aliases", alias, id, runID, pointTable)
	}
	for alias, id := range a.Evals {
		t.add("row_aliases", alias, id, runID, evalTable)
	}
}

// rowPlace is where a point or an eval is stored.
type rowPlace struct {
	runID string
	pack  int64
	id    int64
}

// foundRow is a place with its pack loaded.
type foundRow struct {
	id   int64
	pack *pack
	run  *result.Run
}

// find looks a row up by its ID, and failing that by an alias.
func (v *View) find(ctx context.Context, table string, id int64) (foundRow, error) {
	byID := fmt.Sprintf("SELECT run_id, pack, id FROM %s WHERE id = %d", table, id)
	places, err := v.places(ctx, table, byID, func(*replacedRun) []int64 { return []int64{id} })
	if err == nil && len(places) == 0 {
		byAlias := fmt.Sprintf("SELECT run_id, pack, id FROM %s JOIN row_aliases USING (id, run_id) WHERE alias = %d AND records = %s",
			table, id, quote(table))
		places, err = v.places(ctx, table, byAlias, func(kept *replacedRun) []int64 {
			return kept.aliases[aliasKey{table: table, alias: id}]
		})
	}
	if err != nil {
		return foundRow{}, err
	}
	if len(places) == 0 {
		return foundRow{}, ErrNotFound
	}
	first := slices.MinFunc(places, func(a, b rowPlace) int { return cmp.Or(cmp.Compare(a.runID, b.runID), cmp.Compare(a.id, b.id)) })
	if err := spendOnRows(ctx, v.runs[first.runID].rowsIn(1)); err != nil {
		return foundRow{}, err
	}
	packs, err := v.load(ctx, []int64{first.pack})
	return foundRow{id: first.id, pack: packs[first.pack], run: v.Run(first.runID)}, err
}

// places takes a query's word for the runs that the tables still hold as the
// view does. In the packs of the others it looks for the IDs that wanted gives.
func (v *View) places(ctx context.Context, table, query string, wanted func(*replacedRun) []int64) ([]rowPlace, error) {
	var places []rowPlace
	var place rowPlace
	err := v.store.read(ctx, query, []any{&place.runID, &place.pack, &place.id}, func() error {
		if run, ok := v.runs[place.runID]; ok && run.replaced.Load() == nil {
			places = append(places, place)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, run := range v.runs {
		kept := run.replaced.Load()
		if kept == nil {
			continue
		}
		for _, id := range wanted(kept) {
			packs, err := v.load(ctx, run.packIDs())
			if err != nil {
				return nil, err
			}
			for _, ref := range run.packs {
				if ref.key.table() == table && packs[ref.id].holds(id) {
					places = append(places, rowPlace{runID: run.ID, pack: ref.id, id: id})
				}
			}
		}
	}
	return places, nil
}

func (p *pack) holds(id int64) bool {
	return slices.ContainsFunc(p.points, func(point result.Point) bool { return point.ID == id }) ||
		slices.ContainsFunc(p.evals, func(e result.Eval) bool { return e.ID == id })
}

// RunsOfRows gives, for each of some IDs that a point or an eval has, the runs that have it.
func (v *View) RunsOfRows(ctx context.Context, ids []int64) (map[int64][]string, error) {
	const atOnce = 20_000
	runs := map[int64][]string{}
	if len(v.Runs()) == 0 { // a first import may ask of a million
		return runs, nil
	}
	for some := range slices.Chunk(ids, atOnce) {
		list := strings.ReplaceAll(fmt.Sprint(some), " ", ",")
		for _, table := range []string{pointTable, evalTable} {
			query := fmt.Sprintf("SELECT run_id, pack, id FROM %s WHERE id IN (SELECT unnest(%s::BIGINT[]))", table, quote(list))
			places, err := v.places(ctx, table, query, func(*replacedRun) []int64 { return some })
			if err != nil {
				return nil, err
			}
			for _, place := range places {
				runs[place.id] = append(runs[place.id], place.runID)
			}
		}
	}
	return runs, nil
}

// Point gives a point by its ID or an alias, or ErrNotFound.
func (v *View) Point(ctx context.Context, id int64) (curve.Point, error) {
	row, err := v.find(ctx, pointTable, id)
	if err != nil {
		return curve.Point{}, fmt.Errorf("point %d: %w", id, err)
	}
	at := slices.IndexFunc(row.pack.points, func(p result.Point) bool { return p.ID == row.id })
	return curve.Point{Point: &row.pack.points[at], Run: row.run, Seed: row.run}, nil
}

// Eval gives an eval by its ID or an alias, or ErrNotFound.
func (v *View) Eval(ctx context.Context, id int64) (curve.Eval, error) {
	row, err := v.find(ctx, evalTable, id)
	if err != nil {
		return curve.Eval{}, fmt.Errorf("eval %d: %w", id, err)
	}
	at := slices.IndexFunc(row.pack.evals, func(e result.Eval) bool { return e.ID == row.id })
	return curve.Eval{Eval: &row.pack.evals[at], Run: row.run}, nil
}
