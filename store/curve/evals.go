package curve

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/curvehouse/curvehouse/store/result"
)

// Eval is an eval with the run that measured it.
type Eval struct {
	*result.Eval
	Run *result.Run
}

// slotOf gives what a newer eval must share with an older to replace it.
func slotOf(e *result.Eval) result.EvalIdentity {
	return result.EvalIdentity{Config: e.Config, Task: e.Task, Conc: e.Conc}
}

// SlotsOf digests the configurations, tasks and concurrencies of some evals.
func SlotsOf(evals []result.Eval) string {
	if len(evals) == 0 {
		return ""
	}
	slots := make([]string, len(evals))
	for i := range evals {
		slots[i] = fmt.Sprintf("%#v", slotOf(&evals[i]))
	}
	slices.Sort(slots)
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, slices.Compact(slots))))
}

// Unreplaced gives the entries in scope that may hold a latest eval, oldest
// first. Most nights repeat the night before, so these are few.
func (t *Track) Unreplaced(scope Scope) []Entry {
	var kept []Entry
	seen := map[string]bool{}
	for _, e := range slices.Backward(t.Entries) {
		if !seen[e.Slots] && scope.Admits(e.Run) {
			seen[e.Slots] = true
			kept = append(kept, e)
		}
	}
	slices.Reverse(kept)
	return kept
}

// LatestEvals keeps, for each configuration, task and concurrency, the evals of
// the newest run.
func LatestEvals(evals []Eval) []Eval {
	newest := map[result.EvalIdentity]*result.Run{}
	for _, e := range evals {
		if known := newest[slotOf(e.Eval)]; known == nil || Rank(e.Run, known) > 0 {
			newest[slotOf(e.Eval)] = e.Run
		}
	}
	var latest []Eval
	for _, e := range evals {
		if newest[slotOf(e.Eval)] == e.Run {
			latest = append(latest, e)
		}
	}
	return latest
}

// Covers reports whether an eval speaks for a curve: same model, series and precision.
func (e Eval) Covers(key result.CurveKey) bool {
	return e.Model == key.Model && e.Hardware == key.Hardware && e.Framework == key.Framework &&
		e.Precision == key.Precision && (key.Agentic() || e.Spec == key.Spec)
}
