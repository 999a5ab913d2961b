package ingest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/store/result"
)

// Policy says which runs of the first repository are official. Workflow, when
// set, is the only one that publishes; [Options.OfficialWorkflows] names several.
type Policy struct{ Workflow, Branch, Event string }

// The benchmark's workflows. The first both swept and published until September 2026.
const (
	sweepWorkflow     = "run-sweep.yml"
	mergeWorkflow     = "merge-ingest.yml"
	forkSweepWorkflow = "e2e-tests.yml"
)

// The jobs whose success says that a run is to be published.
const ingestJob = "ingest"

var triggerJobs = []string{"trigger-ingest", "trigger-agentic-ingest"}

// policy is the settings that judge a run, with their defaults filled in.
type policy struct {
	branch, event      string
	publishing, sweeps []string
}

func policyOf(opts Options) policy {
	p := policy{
		branch: cmp.Or(opts.Policy.Branch, "main"), event: cmp.Or(opts.Policy.Event, "push"),
		publishing: opts.OfficialWorkflows, sweeps: opts.SweepWorkflows,
	}
	if len(p.publishing) == 0 && opts.Policy.Workflow != "" {
		p.publishing = []string{opts.Policy.Workflow}
	}
	if len(p.sweeps) == 0 {
		// A repository with a workflow of its own may sweep its pull requests with it too.
		p.sweeps = slices.Concat(p.publishing, []string{sweepWorkflow, forkSweepWorkflow})
		slices.Sort(p.sweeps)
		p.sweeps = slices.Compact(p.sweeps)
	}
	if len(p.publishing) == 0 {
		p.publishing = []string{sweepWorkflow, mergeWorkflow}
	}
	return p
}

// publishes reports whether a run is of a publishing workflow, whatever else it is.
func (p policy) publishes(run github.Run) bool { return slices.Contains(p.publishing, run.Workflow) }

// isSweep reports whether a run measures a pull request, a fork's included.
func (p policy) isSweep(run github.Run) bool {
	_, ofFork := p.forkSweepOf(run)
	return ofFork || run.Event == "pull_request" && slices.Contains(p.sweeps, run.Workflow)
}

// whyNotOfficial gives the reason that a run fails the policy, or "".
func (in *Ingester) whyNotOfficial(run github.Run, jobs []result.Job) string {
	p, ingests := in.policy, jobsNamed(jobs, ingestJob)
	switch {
	case !in.sameRepo(run.Repo, in.opts.Repos[0]):
		return fmt.Sprintf("It is a run of %s, and official runs come from %s.", run.Repo, in.opts.Repos[0])
	case run.Event != p.event || run.Branch != p.branch || !p.publishes(run):
		return fmt.Sprintf("It is a %s run of %s on %s, and official runs are %s runs of %s on %s.",
			run.Event, run.Workflow, cmp.Or(run.Branch, "no branch"), p.event, strings.Join(p.publishing, " or "), p.branch)
	case run.HeadRepo != "" && !in.sameRepo(run.HeadRepo, run.Repo):
		return fmt.Sprintf("Its commit comes from the fork %s.", run.HeadRepo)
	case run.Status != "completed":
		return "It has not finished."
	case slices.ContainsFunc(ingests, succeeded):
		return ""
	case len(ingests) > 0, run.Workflow == mergeWorkflow && run.Conclusion != "success":
		return "Its ingest job did not succeed."
	case allFellShort(jobsNamed(jobs, triggerJobs...)):
		return "None of its trigger-ingest jobs succeeded."
	}
	return ""
}

// jobsNamed also matches the jobs of a called workflow, which are named "caller / job".
func jobsNamed(jobs []result.Job, names ...string) (named []result.Job) {
	for _, job := range jobs {
		caller, _, _ := strings.Cut(job.Name, " / ")
		if slices.Contains(names, caller) {
			named = append(named, job)
		}
	}
	return named
}

func succeeded(job result.Job) bool { return job.Conclusion == "success" }

// allFellShort reports whether there are jobs, and none succeeded.
func allFellShort(jobs []result.Job) bool {
	return len(jobs) > 0 && !slices.ContainsFunc(jobs, succeeded)
}
