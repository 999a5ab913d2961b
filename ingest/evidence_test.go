package ingest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/ingest/internal/limits"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func TestAVisitorGetsALogWhoseCutNameLooksLikeManyOthers(t *testing.T) {
	w := newWorld(t)
	var jobs []standin.Row
	var logs []standin.Artifact
	for conc := range 2 * limits.ClientBurst {
		job := row(conc + 1).With(func(r *standin.Row) {
			r.CutNames = true
			r.Fingerprint = strings.Repeat("ab", 32)
			r.Prefill, r.Decode = standin.Pool{Workers: 1, TP: 4, EP: 4}, standin.Pool{Workers: 1, TP: 8, EP: 8}
		})
		jobs = append(jobs, job)
		logs = append(logs, standin.ServerLog(job, fmt.Sprint("concurrency ", job.Conc)))
	}
	w.gh.AddRun(standin.Run{
		ID:        1,
		Artifacts: slices.Concat(standin.JobResults(jobs...), logs, []standin.Artifact{standin.Results(jobs...)}),
	})
	w.ingest("1")
	for _, at := range []int{0, limits.ClientBurst, 2*limits.ClientBurst - 1} {
		p := w.points("1")[at]
		log, err := w.ServerLog(w.ctx, p, Visitor{Address: "one visitor"})
		rt.OK(t, err)
		rt.Same(t, fmt.Sprint("concurrency ", p.Conc), strings.TrimSpace(log))
	}
	w.wantVerified()
}
