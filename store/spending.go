package store

import (
	"context"

	"github.com/curvehouse/curvehouse/store/budget"
	"github.com/curvehouse/curvehouse/store/curve"
)

// About what each takes in memory, with what an answer makes of it.
const (
	rowBytes        = 2 << 10
	requestBytes    = 700
	sampleBytes     = 150
	submissionBytes = 1 << 10
)

// largeRun is the number of rows past which one pack may be much larger than the run's average.
const largeRun = 10_000

func (r indexedRun) rows() int { return r.Points + r.RetractedPoints + r.Evals }

// rowsIn estimates the rows in so many of the run's packs. The index does not count them.
func (r indexedRun) rowsIn(packs int) int {
	if r.rows() > largeRun || packs >= len(r.packs) {
		return r.rows()
	}
	return r.rows() * packs / len(r.packs)
}

// rowsOf estimates the rows in some packs.
func (v *View) rowsOf(entries []curve.Entry) (rows int) {
	packs := map[string]int{}
	for _, e := range entries {
		packs[e.Run.ID]++
	}
	for id, n := range packs {
		rows += v.runs[id].rowsIn(n)
	}
	return rows
}

// spendOnRows tells the request's budget of rows that are about to be loaded.
func spendOnRows(ctx context.Context, rows int) error { return budget.Spend(ctx, int64(rows)*rowBytes) }

func entriesOf(picks []curve.Pick) (entries []curve.Entry) {
	for _, p := range picks {
		for _, chain := range p.Chains {
			entries = append(entries, chain.Entries...)
		}
	}
	return entries
}
