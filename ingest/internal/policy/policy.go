// Package policy says what the settings make of a workflow run: whether it is
// official, whether it is a sweep, and which of its artifacts are results. It does no I/O.
package policy

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/store/result"
)

// The benchmark's workflows. The first both swept and published until September 2026.
const (
	sweepWorkflow     = "run-sweep.yml"
	mergeWorkflow     = "merge-ingest.yml"
	forkSweepWorkflow = "e2e-tests.yml"
)

// Rules are the settings that judge a run.
type Rules struct {
	// Branch and Event are those of official runs.
	Branch, Event string
	// Publishing workflows publish, and Sweeping ones measure pull requests.
	Publishing, Sweeping []string
	// ResultArtifacts are read as results, beside the known ones.
	ResultArtifacts Patterns
}

// WithDefaults fills in the rules that are empty.
func (r Rules) WithDefaults() Rules {
	r.Branch = cmp.Or(r.Branch, "main")
	r.Event = cmp.Or(r.Event, "push")
	if len(r.Sweeping) == 0 {
		// A repository with a workflow of its own may sweep its pull requests with it too.
		r.Sweeping = slices.Concat(r.Publishing, []string{sweepWorkflow, forkSweepWorkflow})
		slices.Sort(r.Sweeping)
		r.Sweeping = slices.Compact(r.Sweeping)
	}
	if len(r.Publishing) == 0 {
		r.Publishing = []string{sweepWorkflow, mergeWorkflow}
	}
	return r
}

// Publishes reports whether a run is of a publishing workflow, whatever else it is.
func (r Rules) Publishes(run github.Run) bool { return slices.Contains(r.Publishing, run.Workflow) }

// IsSweep reports whether a run measures a pull request, a fork's included.
func (r Rules) IsSweep(run github.Run) bool {
	_, ofFork := r.ForkSweepOf(run)
	return ofFork || run.Event == "pull_request" && slices.Contains(r.Sweeping, run.Workflow)
}

// Repos is what the policy asks about repositories.
type Repos interface {
	Official() string
	Same(a, b string) bool
}

// WhyNotOfficial gives the reason that a run fails the policy, or "".
func (r Rules) WhyNotOfficial(run github.Run, jobs []result.Job, known Repos) string {
	ingests := JobsNamed(jobs, IngestJob)
	triggers := JobsNamed(jobs, "trigger-ingest", "trigger-agentic-ingest")
	switch {
	case !known.Same(run.Repo, known.Official()):
		return fmt.Sprintf("It is a run of %s, and official runs come from %s.", run.Repo, known.Official())
	case run.Event != r.Event || run.Branch != r.Branch || !r.Publishes(run):
		return fmt.Sprintf("It is a %s run of %s on %s, and official runs are %s runs of %s on %s.",
			run.Event, run.Workflow, cmp.Or(run.Branch, "no branch"), r.Event, strings.Join(r.Publishing, " or "), r.Branch)
	case run.HeadRepo != "" && !known.Same(run.HeadRepo, run.Repo):
		return fmt.Sprintf("Its commit comes from the fork %s.", run.HeadRepo)
	case run.Status != "completed":
		return "It has not finished."
	case slices.ContainsFunc(ingests, Succeeded):
		return ""
	case len(ingests) > 0, run.Workflow == mergeWorkflow && run.Conclusion != "success":
		return "Its ingest job did not succeed."
	case len(triggers) > 0 && !slices.ContainsFunc(triggers, Succeeded):
		return "None of its trigger-ingest jobs succeeded."
	}
	return ""
}

// IngestJob is the job whose success says that a merge is to be published.
const IngestJob = "ingest"

// JobsNamed also matches the jobs of a called workflow, which are named "caller / job".
func JobsNamed(jobs []result.Job, names ...string) (named []result.Job) {
	for _, job := range jobs {
		caller, _, _ := strings.Cut(job.Name, " / ")
		if slices.Contains(names, caller) {
			named = append(named, job)
		}
	}
	return named
}

// Succeeded reports whether a job ended well.
func Succeeded(job result.Job) bool { return job.Conclusion == "success" }

// Patterns match the names of artifacts, as path.Match does.
type Patterns []string

// Match reports whether any of the patterns matches a name.
func (p Patterns) Match(name string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // the command line refuses a bad pattern
		return matches
	})
}

// MarkResults notes on an artifact that the settings say to read it. The manifest
// keeps the mark, so that decoding it again depends on no setting.
func (r Rules) MarkResults(a result.Artifact) result.Artifact {
	if a.ID != 0 && artifact.Classify(a.Name) == artifact.Other && r.ResultArtifacts.Match(a.Name) {
		a.ReadAsResults = true
	}
	return a
}
