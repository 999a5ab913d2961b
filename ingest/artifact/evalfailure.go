package artifact

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

// maxFailedEvals bounds the list that stays in memory with a run. Each is a failed row all the same.
const maxFailedEvals = 1000

// unknownTask is that of an eval that broke before any task began.
const unknownTask = "unknown"

// evalError says why an eval could not run, or gives "". Such an eval still
// reports scores of 0, which measure nothing.
func evalError(r record.Record) string {
	report := r.Get("integration_error")
	kind := report.At("type").Text()
	message := cmp.Or(report.At("message").Text(), report.Text())
	_, isFlag := report.Bool()
	count, counted := r.Get("n_eff").Float()
	succeeded, stated := r.Get("infrastructure_success").Bool()
	switch {
	case !isFlag && kind+message != "":
		return fmt.Sprintf("%.400s", strings.Trim(kind+": "+message, ": "))
	case report.IsObject(), report.True(), stated && !succeeded:
		return "it reports a failure with no message"
	case counted && count <= 0:
		return "it scored no samples"
	}
	return ""
}

// identifyEvalsByJob gives an aggregate's row the identity of its job's own row,
// which says more of the setup. Otherwise one eval could count as two.
func identifyEvalsByJob(candidates []*candidate) {
	type measured struct {
		job, task string
		conc      int
	}
	own := map[measured]result.EvalIdentity{}
	for _, c := range candidates {
		if c.shape == harnessResult && c.from.kind == EvalJob {
			own[measured{job: c.from.artifact, task: c.eval.Task, conc: c.eval.Conc}] = c.eval.EvalIdentity
		}
	}
	for _, c := range candidates {
		if identity, found := own[measured{job: jobOfResultFile(c.eval.ResultFile), task: c.eval.Task, conc: c.eval.Conc}]; found {
			c.eval.EvalIdentity = identity
		}
	}
}

// reportFailedEvals lists each eval that could not run, once, unless a later try of it did.
func (d *decoder) reportFailedEvals(kept []*candidate) {
	scored := map[result.EvalIdentity]*candidate{}
	for _, c := range kept {
		anyTask := c.eval.EvalIdentity
		anyTask.Task = unknownTask
		scored[c.eval.EvalIdentity] = c
		if other := scored[anyTask]; other == nil || compareTries(c, other) < 0 {
			scored[anyTask] = c
		}
	}
	slices.SortStableFunc(d.failedEvals, func(a, b *candidate) int { return cmp.Or(compareForOutput(a, b), compareTries(a, b)) })
	listed := map[result.EvalIdentity]bool{}
	for _, c := range d.failedEvals {
		e := c.eval
		if good := scored[e.EvalIdentity]; good != nil {
			if compareTries(good, c) < 0 {
				continue
			}
			// An aggregate holds every attempt's row, in no order.
			d.out.EvalConflicts = d.out.EvalConflicts || c.from.kind == EvalAggregate
		}
		if listed[e.EvalIdentity] || len(listed) == maxFailedEvals {
			continue
		}
		listed[e.EvalIdentity] = true
		failed := result.FailedEval{
			Model: e.Model, Hardware: e.Hardware, Framework: e.Framework, Precision: e.Precision, Spec: e.Spec,
			Task: e.Task, Conc: e.Conc, Error: strings.ToValidUTF8(c.evalError, "\ufffd"),
		}
		if e.GPUs > 0 {
			failed.Setup = e.Topology()
		}
		d.out.FailedEvals = append(d.out.FailedEvals, failed)
	}
}

// compareTries puts the later try of an eval first. Within one job's folder,
// the names of the files hold their times.
func compareTries(a, b *candidate) int {
	if a.shape == harnessResult && b.shape == harnessResult && a.from.folder() == b.from.folder() {
		return cmp.Compare(b.from.name, a.from.name)
	}
	return compareAge(a, b)
}
