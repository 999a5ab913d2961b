package policy

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/store/result"
)

var forkSweepTitle = regexp.MustCompile(`^e2e Test - External PR #(\d{1,9}) @ ([0-9a-f]{12})$`)

// ForkSweep is what the sweep of a fork's pull request tested. A maintainer
// starts it on the official branch, so GitHub's own fields describe that instead.
type ForkSweep struct {
	PR int
	// SHA is the start of the commit's.
	SHA string
}

// ForkSweepOf reads such a run's title.
func (r Rules) ForkSweepOf(run github.Run) (ForkSweep, bool) {
	match := forkSweepTitle.FindStringSubmatch(run.Title)
	if match == nil || run.Event != "workflow_dispatch" || run.Branch != r.Branch || !slices.Contains(r.Sweeping, run.Workflow) {
		return ForkSweep{}, false
	}
	pr, _ := strconv.Atoi(match[1]) // the pattern admits only digits
	return ForkSweep{PR: pr, SHA: match[2]}, true
}

// LooksLikeSweep reports whether a stored run measured a pull request, under whatever workflow.
func LooksLikeSweep(run *result.Run) bool {
	return run.Event == "pull_request" || forkSweepTitle.MatchString(run.Title)
}
