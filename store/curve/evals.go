package curve

import "github.com/curvehouse/curvehouse/store/result"

// Eval is an eval with the run that measured it.
type Eval struct {
	*result.Eval
	Run *result.Run
}

// LatestEvals keeps, for each configuration, task and concurrency, the evals of
// the newest run in scope.
func LatestEvals(evals []Eval, scope Scope) []Eval {
	slot := func(e Eval) result.EvalIdentity {
		return result.EvalIdentity{Config: e.Config, Task: e.Task, Conc: e.Conc}
	}
	newest := map[result.EvalIdentity]*result.Run{}
	for _, e := range evals {
		if scope.Admits(e.Run) {
			if known := newest[slot(e)]; known == nil || Rank(e.Run, known) > 0 {
				newest[slot(e)] = e.Run
			}
		}
	}
	var latest []Eval
	for _, e := range evals {
		if newest[slot(e)] == e.Run {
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
