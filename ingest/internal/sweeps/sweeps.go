// Package sweeps ties pull requests to the runs that measured them, by asking GitHub.
package sweeps

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/manifest"
	"github.com/curvehouse/curvehouse/ingest/internal/policy"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/ingest/internal/repos"
	"github.com/curvehouse/curvehouse/store"
)

// Finder finds sweeps. It changes nothing.
type Finder struct {
	GitHub *github.Client
	Repos  *repos.Set
	Rules  policy.Rules
	View   func() *store.View
}

// Of lists the finished sweeps of the commits that a pull request has now, newest first.
func (f *Finder) Of(ctx context.Context, repo string, pr github.PullRequest) ([]github.Run, error) {
	all, commits, err := f.All(ctx, repo, pr)
	return slices.DeleteFunc(all, func(run github.Run) bool { return run.Status != "completed" || !f.tested(run, pr, commits) }), err
}

// All lists every sweep of a pull request, newest first, and the commits that it has now.
func (f *Finder) All(ctx context.Context, repo string, pr github.PullRequest) (found []github.Run, commits []string, err error) {
	commits, err = f.GitHub.PullRequestCommits(ctx, repo, pr.Number)
	if err != nil {
		return nil, nil, err
	}
	filters := []github.RunFilter{{Branch: pr.Branch, Event: "pull_request"}}
	if !f.Repos.Same(pr.HeadRepo, repo) {
		filters = append(filters, github.RunFilter{Branch: f.Rules.Branch, Event: "workflow_dispatch", From: pr.CreatedAt})
	}
	for _, filter := range filters {
		runs, err := f.Repos.Runs(ctx, repo, f.Rules.Sweeping, filter)
		if err != nil {
			return nil, nil, err
		}
		for _, run := range runs {
			if f.Rules.IsSweep(run) && (f.tested(run, pr, commits) || f.ranOnBranchOf(run, pr)) {
				run.Repo = repo
				found = append(found, run)
			}
		}
	}
	slices.SortFunc(found, func(a, b github.Run) int { return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(b.ID, a.ID)) })
	return found, commits, nil
}

// ranOnBranchOf ties a sweep to a pull request that its commit has left. A branch's name
// is not enough: other forks have it too, and so may an earlier or a later pull request.
func (f *Finder) ranOnBranchOf(sweep github.Run, pr github.PullRequest) bool {
	wasOpen := !sweep.CreatedAt.Before(pr.CreatedAt) && (pr.ClosedAt.IsZero() || !sweep.CreatedAt.After(pr.ClosedAt))
	// GitHub lists the open pull requests of the branch, and so never a closed one.
	isAnothers := pr.ClosedAt.IsZero() && len(sweep.PRs) > 0 && !slices.Contains(sweep.PRs, pr.Number)
	return sweep.Event == "pull_request" && f.Repos.Same(sweep.HeadRepo, pr.HeadRepo) && wasOpen && !isAnothers
}

// tested reports whether a sweep ran on a pull request that has these commits.
func (f *Finder) tested(sweep github.Run, pr github.PullRequest, commits []string) bool {
	if fork, ok := f.Rules.ForkSweepOf(sweep); ok {
		return fork.PR == pr.Number
	}
	return sweep.SHA == pr.HeadSHA || slices.Contains(commits, sweep.SHA)
}

// Chosen lists the sweeps that a command on a pull request may mean, newest first.
func (f *Finder) Chosen(ctx context.Context, repo string, pr github.PullRequest, choice Choice) ([]github.Run, error) {
	if choice.RunID == "" {
		all, err := f.Of(ctx, repo, pr)
		return slices.DeleteFunc(all, func(run github.Run) bool { return run.Conclusion != "success" }), err
	}
	sweep, err := f.finishedSweep(ctx, repo, choice.RunID)
	if err != nil {
		return nil, err
	}
	if choice.AnyPR {
		return []github.Run{sweep}, nil
	}
	commits, err := f.GitHub.PullRequestCommits(ctx, repo, pr.Number)
	if err != nil {
		return nil, err
	}
	// After a rebase the commit is gone from the PR, but GitHub still ties the run to it.
	if !f.tested(sweep, pr, commits) && !slices.Contains(sweep.PRs, pr.Number) {
		return nil, refusal.Invalid("run %s is not a sweep of PR %d; /use takes another's", choice.RunID, pr.Number)
	}
	return []github.Run{sweep}, nil
}

// finishedSweep checks that a run is a finished sweep, of any pull request.
func (f *Finder) finishedSweep(ctx context.Context, repo, id string) (github.Run, error) {
	run, err := f.Repos.Locate(ctx, id, repo)
	switch {
	case err != nil:
		return run, err
	case !f.Rules.IsSweep(run):
		return run, refusal.Invalid("run %s is not a pull request's sweep, but a %s run of %s; "+
			"--sweep-workflow lists the workflows that sweep", id, run.Event, run.Workflow)
	case run.Status != "completed":
		return run, refusal.Conflict("run %s has not finished", id)
	}
	return run, nil
}

// PullRequestOf finds a run's PR, or gives 0. A run can be stored without, so failing is no error.
func (f *Finder) PullRequestOf(ctx context.Context, run github.Run) int {
	if fork, ok := f.Rules.ForkSweepOf(run); ok {
		return fork.PR
	}
	if run.Event == "pull_request" && len(run.PRs) == 1 {
		return run.PRs[0]
	}
	pulls, _ := f.GitHub.PullRequestsOfCommit(ctx, run.Repo, run.SHA)
	if len(pulls) > 1 {
		pulls = slices.DeleteFunc(pulls, func(pr github.PullRequest) bool { return pr.Branch != run.Branch })
	}
	// GitHub ties no run to a fork's pull request or a closed one, and no commit to one that it has left.
	if len(pulls) != 1 && run.Event == "pull_request" && run.HeadRepo != "" {
		pulls, _ = f.GitHub.PullRequestsOfBranch(ctx, run.Repo, run.HeadRepo, run.Branch)
		pulls = slices.DeleteFunc(pulls, func(pr github.PullRequest) bool { return !f.ranOnBranchOf(run, pr) })
	}
	if len(pulls) == 1 {
		return pulls[0].Number
	}
	return 0
}

// MayHaveResults reports whether a run has rows here, or results to download.
func (f *Finder) MayHaveResults(ctx context.Context, run github.Run) (bool, error) {
	if stored := f.View().Run(strconv.FormatInt(run.ID, 10)); stored != nil && !stored.Empty() {
		return true, nil
	}
	artifacts, err := f.GitHub.Artifacts(ctx, run.Repo, run.ID)
	return slices.ContainsFunc(artifacts, func(a github.Artifact) bool { return !a.Expired && f.HoldsResults(a) }), err
}

// HoldsResults reports whether an artifact has, or had, rows.
func (f *Finder) HoldsResults(a github.Artifact) bool {
	return manifest.HoldsResults(f.Rules.MarkResults(a.Artifact))
}
