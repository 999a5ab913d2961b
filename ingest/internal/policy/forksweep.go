package policy

import (
	"slices"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/store/result"
)

// ForkSweep is what the sweep of a fork's pull request tested. A maintainer
// starts it on the official branch, so GitHub's own fields describe that instead.
type ForkSweep struct {
	PR int
	// SHA is the start of the commit's.
	SHA string
}

// ForkSweepOf reads such a run's title.
func (r Rules) ForkSweepOf(run github.Run) (ForkSweep, bool) {
	pr, sha := result.ForkSweepIn(run.Title)
	if pr == 0 || run.Event != "workflow_dispatch" || run.Branch != r.Branch || !slices.Contains(r.Sweeping, run.Workflow) {
		return ForkSweep{}, false
	}
	return ForkSweep{PR: pr, SHA: sha}, true
}
