package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

const pointTable, evalTable = "point_records", "eval_records"

func (t tableRows) addAliases(runID string, a result.Aliases) {
	for alias, id := range a.Points {
		t.add("row_aliases", alias, id, runID, pointTable)
	}
	for alias, id := range a.Evals {
		t.add("row_aliases", alias, id, runID, evalTable)
	}
}

// foundRow is where a point or an eval is stored.
type foundRow struct {
	id   int64
	pack *pack
	run  *result.Run
}

// find looks a row up by its ID, and failing that by an alias.
func (v *View) find(ctx context.Context, table string, id int64) (foundRow, error) {
	var packID int64
	var runID string
	err := v.store.readOne(ctx, fmt.Sprintf("SELECT pack, run_id FROM %s WHERE id = %d ORDER BY run_id LIMIT 1", table, id), &packID, &runID)
	if errors.Is(err, ErrNotFound) {
		query := fmt.Sprintf(`SELECT pack, run_id, id FROM %s JOIN row_aliases USING (id, run_id)
			WHERE alias = %d AND records = %s ORDER BY run_id, id LIMIT 1`, table, id, quote(table))
		err = v.store.readOne(ctx, query, &packID, &runID, &id)
	}
	if err != nil {
		return foundRow{}, err
	}
	if v.Run(runID) == nil {
		return foundRow{}, ErrNotFound
	}
	packs, err := v.load(ctx, []int64{packID})
	return foundRow{id: id, pack: packs[packID], run: v.Run(runID)}, err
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
