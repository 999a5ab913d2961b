package result

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Try is a sweep of a pull request that measured something, failed, or is under way.
type Try struct {
	Sweep
	// Number counts from 1.
	Number int
	// Run is nil until the sweep has been fetched.
	Run *Run
}

// Name gives "Try 2 · 5ac01fe".
func (t Try) Name() string {
	if t.SHA == "" {
		return fmt.Sprint("Try ", t.Number)
	}
	return fmt.Sprintf("Try %d · %s", t.Number, ShortSHA(t.SHA))
}

// HasOutcome reports whether the try is here, and has something to review.
func (t Try) HasOutcome() bool { return t.Run != nil && t.Run.HasOutcome() }

// Lacks ends a sentence about a try that has no outcome.
func (t Try) Lacks() string {
	switch {
	case t.Status != "completed":
		return "is still running"
	case t.Run == nil:
		return "has not been fetched"
	case t.Run.LacksResults():
		return "has results that could not be had"
	}
	return "gave no results"
}

// Tries are a pull request's, oldest first.
type Tries []Try

// TriesOf joins the sweeps that GitHub lists, which may be none, with those that only the warehouse still has.
// isOfPull picks these from the stored runs. idle are the sweeps that count as no try.
func TriesOf(listed []Sweep, stored []*Run, isOfPull func(*Run) bool) (tries Tries, idle []Sweep) {
	all := map[string]Try{}
	for _, sweep := range listed {
		all[sweep.ID] = Try{Sweep: sweep}
	}
	for _, run := range stored {
		t, isListed := all[run.ID]
		if run.Origin == "" {
			continue
		}
		if !isListed {
			// A pull request's other workflows leave neither results nor a changelog.
			if !isOfPull(run) || !run.IsSweep() || !run.HasOutcome() && !run.LacksResults() && len(run.Changelog.Entries) == 0 {
				continue
			}
			t.Sweep = Sweep{
				ID: run.ID, Attempt: run.Attempt, Status: cmp.Or(run.Status, "completed"), Conclusion: run.Conclusion,
				CreatedAt: run.CreatedAt, Listed: true, HasResults: run.LacksResults(),
			}
		}
		t.Run, t.SHA = run, cmp.Or(run.SHA, t.SHA)
		all[run.ID] = t
	}
	for _, id := range slices.SortedFunc(maps.Keys(all), CompareIDs) {
		if t := all[id]; t.Idle() && !t.HasOutcome() {
			idle = append(idle, t.Sweep)
		} else {
			t.Number = len(tries) + 1
			tries = append(tries, t)
		}
	}
	return tries, idle
}

// Lead gives the place of the newest try that has an outcome, or -1.
func (tries Tries) Lead() int {
	for i, t := range slices.Backward(tries) {
		if t.HasOutcome() {
			return i
		}
	}
	return -1
}
