package store

import (
	"context"

	"github.com/curvehouse/curvehouse/store/budget"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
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
func (v *View) rowsOf(entries []curve.Entry) int {
	packs := map[*result.Run]int{}
	for _, e := range entries {
		packs[e.Run]++
	}
	return v.rowsInPacks(packs)
}

// spendOnRows tells the request's budget of rows that are about to be loaded.
func spendOnRows(ctx context.Context, rows int) error { return budget.Spend(ctx, int64(rows)*rowBytes) }

// rowsPicked estimates the rows of some curves.
func (v *View) rowsPicked(picks []curve.Pick) int {
	packs := map[*result.Run]int{}
	for _, p := range picks {
		for _, chain := range p.Chains {
			for _, e := range chain.Entries {
				packs[e.Run]++
			}
		}
	}
	return v.rowsInPacks(packs)
}

func (v *View) rowsInPacks(packs map[*result.Run]int) (rows int) {
	for run, n := range packs {
		rows += v.runs[run.ID].rowsIn(n)
	}
	return rows
}
