package store

import "github.com/curvehouse/curvehouse/store/result"

// Change is everything that one transaction writes.
type Change struct {
	// Seq is the last journal entry that the change covers.
	Seq int64
	// Catalog, when set, is the JSON of the catalog in force from now on.
	Catalog []byte
	Runs    []RunWrite
	// Remove names runs to delete with all their rows.
	Remove []string
}

// RunWrite adds a run or replaces it.
type RunWrite struct {
	Run    result.Run
	Detail result.Detail
	// Ledger is the ingester's own record of the run, kept as given.
	Ledger []byte
	// Results is nil when the run's points and evals stay as they are.
	Results *Results
}

// Results are all the points and evals of one run.
type Results struct {
	Points []result.Point
	Evals  []result.Eval
}
