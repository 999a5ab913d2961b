package ingest

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/curvehouse/curvehouse/ingest/github"
)

// sweepsOf lists a pull request's finished sweeps, newest first.
func (in *Ingester) sweepsOf(ctx context.Context, repo string, pr github.PullRequest) ([]github.Run, error) {
	commits, err := in.opts.GitHub.PullRequestCommits(ctx, repo, pr.Number)
	if err != nil {
		return nil, err
	}
	filters := []github.RunFilter{{Branch: pr.Branch, Event: "pull_request"}}
	if !in.sameRepo(pr.HeadRepo, repo) {
		filters = append(filters, github.RunFilter{Branch: in.policy.branch, Event: "workflow_dispatch"})
	}
	var sweeps []github.Run
	for _, filter := range filters {
		runs, err := in.runsOfWorkflows(ctx, repo, in.policy.sweeps, filter)
		if err != nil {
			return nil, err
		}
		for _, run := range runs {
			if run.Status == "completed" && in.policy.isSweep(run) && in.tested(run, pr, commits) {
				run.Repo = repo
				sweeps = append(sweeps, run)
			}
		}
	}
	slices.SortFunc(sweeps, func(a, b github.Run) int { return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(b.ID, a.ID)) })
	return sweeps, nil
}

func (in *Ingester) runsOfWorkflows(ctx context.Context, repo string, workflows []string, filter github.RunFilter) (all []github.Run, err error) {
	for _, workflow := range workflows {
		filter.Workflow = workflow
		runs, err := in.opts.GitHub.Runs(ctx, repo, filter)
		if err != nil {
			return nil, err
		}
		all = append(all, runs...)
	}
	return all, nil
}

// tested reports whether a sweep ran on a pull request that has these commits.
func (in *Ingester) tested(sweep github.Run, pr github.PullRequest, commits []string) bool {
	if fork, ok := in.policy.forkSweepOf(sweep); ok {
		return fork.PR == pr.Number
	}
	return sweep.SHA == pr.HeadSHA || slices.Contains(commits, sweep.SHA)
}

// namedSweep checks that a run is a finished sweep, of any pull request.
func (in *Ingester) namedSweep(ctx context.Context, repo, id string) (github.Run, error) {
	run, err := in.locate(ctx, id, repo)
	switch {
	case err != nil:
		return run, err
	case !in.policy.isSweep(run):
		return run, refuse(ErrInvalid, "run %s is not a pull request's sweep, but a %s run of %s; --sweep-workflow lists the workflows that sweep", id, run.Event, run.Workflow)
	case run.Status != "completed":
		return run, refuse(ErrConflict, "run %s has not finished", id)
	}
	return run, nil
}

// namedSweepOf checks that a run is a finished sweep of one pull request.
func (in *Ingester) namedSweepOf(ctx context.Context, repo, id string, pr github.PullRequest) (github.Run, error) {
	run, err := in.namedSweep(ctx, repo, id)
	if err != nil {
		return run, err
	}
	commits, err := in.opts.GitHub.PullRequestCommits(ctx, repo, pr.Number)
	// After a rebase the commit is gone from the PR, but GitHub still ties the run to it.
	if err == nil && !in.tested(run, pr, commits) && !slices.Contains(run.PRs, pr.Number) {
		err = refuse(ErrInvalid, "run %s is not a sweep of PR %d; /use takes another's", id, pr.Number)
	}
	return run, err
}

// pullRequestOf finds a run's PR, or gives 0. The number is a nicety, so failing is no error.
func (in *Ingester) pullRequestOf(ctx context.Context, run github.Run) int {
	if fork, ok := in.policy.forkSweepOf(run); ok {
		return fork.PR
	}
	if run.Event == "pull_request" && len(run.PRs) == 1 {
		return run.PRs[0]
	}
	pulls, _ := in.opts.GitHub.PullRequestsOfCommit(ctx, run.Repo, run.SHA)
	pulls = slices.DeleteFunc(pulls, func(pr github.PullRequest) bool { return len(pulls) > 1 && pr.Branch != run.Branch })
	if len(pulls) == 1 {
		return pulls[0].Number
	}
	return 0
}

func (in *Ingester) mayHaveResults(ctx context.Context, run github.Run) (bool, error) {
	if stored := in.View().Run(strconv.FormatInt(run.ID, 10)); stored != nil && !stored.Empty() {
		return true, nil
	}
	artifacts, err := in.opts.GitHub.Artifacts(ctx, run.Repo, run.ID)
	return slices.ContainsFunc(artifacts, func(a github.Artifact) bool { return !a.Expired && holdsResults(in.marked(a.Artifact)) }), err
}
