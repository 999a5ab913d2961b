package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"github.com/curvehouse/curvehouse/store/result"
)

// searchCap is the most runs that GitHub gives for one filtered search.
const searchCap = 1000

// Run is a workflow run, as of its newest attempt.
type Run struct {
	ID       int64
	Repo     string
	HeadRepo string
	Title    string
	// Workflow is the workflow's file name, such as run-sweep.yml.
	Workflow   string
	Event      string
	Branch     string
	SHA        string
	Status     string
	Conclusion string
	URL        string
	Actor      string
	Attempt    int
	CreatedAt  time.Time
	StartedAt  time.Time
	UpdatedAt  time.Time
	// PRs are the open pull requests with the run's head. A fork's run has none.
	PRs     []int
	Private bool
}

// RunFilter selects runs. A zero field selects all.
type RunFilter struct {
	Workflow, Branch, Event string
	// From and To bound the time of creation, both inclusive.
	From, To time.Time
}

// Run fetches one run.
func (c *Client) Run(ctx context.Context, repo string, id int64) (Run, error) {
	run, _, err := call(ctx, c, repo, func(ctx context.Context, owner, name string) (*gh.WorkflowRun, *gh.Response, error) {
		return c.api.Actions.GetWorkflowRunByID(ctx, owner, name, id)
	})
	if err != nil {
		return Run{}, wrap(err, "run %d of %s", id, repo)
	}
	c.noteName(repo, run.GetRepository())
	return convertRun(run), nil
}

// NewestRuns gives the first page of Runs in one request, and whether that is all of them.
func (c *Client) NewestRuns(ctx context.Context, repo string, filter RunFilter) (runs []Run, all bool, err error) {
	found, response, err := call(ctx, c, repo, func(ctx context.Context, owner, name string) ([]*gh.WorkflowRun, *gh.Response, error) {
		return c.runsPage(filter)(ctx, owner, name, gh.ListOptions{Page: 1, PerPage: pageSize})
	})
	if errors.Is(err, ErrNotFound) && filter.Workflow != "" {
		return nil, true, nil
	}
	if err != nil {
		return nil, false, wrap(err, "list the runs of %s", repo)
	}
	return c.newestFirst(repo, found), response.NextPage == 0, nil
}

// Runs lists runs, newest first, however many there are. A workflow that the
// repository does not have has none.
func (c *Client) Runs(ctx context.Context, repo string, filter RunFilter) ([]Run, error) {
	var found []*gh.WorkflowRun
	for {
		window, err := list(ctx, c, repo, c.runsPage(filter))
		if errors.Is(err, ErrNotFound) && filter.Workflow != "" {
			// A mistyped repository gives the same 404, and must not look idle.
			_, err = c.Private(ctx, repo)
		}
		if err != nil {
			return nil, wrap(err, "list the runs of %s", repo)
		}
		found = append(found, window...)
		if len(window) < searchCap {
			break
		}
		// The cap may have cut the window: go on from its oldest second.
		oldest := window[len(window)-1].GetCreatedAt().Time
		if !filter.To.IsZero() && !oldest.Before(filter.To) {
			return nil, fmt.Errorf("list the runs of %s: %w of %d runs created in one second", repo, ErrTooLarge, searchCap)
		}
		filter.To = oldest
	}
	return c.newestFirst(repo, found), nil
}

func (c *Client) newestFirst(repo string, found []*gh.WorkflowRun) []Run {
	if len(found) > 0 {
		c.noteName(repo, found[0].GetRepository())
	}
	runs := distinct(found, convertRun)
	slices.SortFunc(runs, func(a, b Run) int { return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(b.ID, a.ID)) })
	return runs
}

func (c *Client) runsPage(filter RunFilter) pageRequest[*gh.WorkflowRun] {
	return func(ctx context.Context, owner, name string, page gh.ListOptions) ([]*gh.WorkflowRun, *gh.Response, error) {
		options := &gh.ListWorkflowRunsOptions{Branch: filter.Branch, Event: filter.Event, Created: filter.created(), ListOptions: page}
		if filter.Workflow == "" {
			runs, response, err := c.api.Actions.ListRepositoryWorkflowRuns(ctx, owner, name, options)
			return runs.GetWorkflowRuns(), response, err
		}
		runs, response, err := c.api.Actions.ListWorkflowRunsByFileName(ctx, owner, name, url.PathEscape(filter.Workflow), options)
		return runs.GetWorkflowRuns(), response, err
	}
}

// created writes the time bounds in GitHub's search syntax.
func (f RunFilter) created() string {
	from, to := f.From.UTC().Format(time.RFC3339), f.To.UTC().Format(time.RFC3339)
	switch {
	case f.From.IsZero() && f.To.IsZero():
		return ""
	case f.To.IsZero():
		return ">=" + from
	case f.From.IsZero():
		return "<=" + to
	}
	return from + ".." + to
}

// Jobs lists the jobs of all attempts of a run.
func (c *Client) Jobs(ctx context.Context, repo string, runID int64) ([]result.Job, error) {
	readPage := func(ctx context.Context, owner, name string, page gh.ListOptions) ([]*gh.WorkflowJob, *gh.Response, error) {
		options := &gh.ListWorkflowJobsOptions{Filter: "all", ListOptions: page}
		jobs, response, err := c.api.Actions.ListWorkflowJobs(ctx, owner, name, runID, options)
		return jobs.GetJobs(), response, err
	}
	jobs, err := list(ctx, c, repo, readPage)
	return distinct(jobs, convertJob), wrap(err, "list the jobs of run %d", runID)
}

func convertRun(run *gh.WorkflowRun) Run {
	// The path of a workflow from another ref ends in @<ref>.
	file, _, _ := strings.Cut(run.GetPath(), "@")
	_, workflow := path.Split(file)
	converted := Run{
		ID:         run.GetID(),
		Repo:       run.GetRepository().GetFullName(),
		HeadRepo:   run.GetHeadRepository().GetFullName(),
		Title:      cmp.Or(run.GetDisplayTitle(), run.GetName()),
		Workflow:   workflow,
		Event:      run.GetEvent(),
		Branch:     run.GetHeadBranch(),
		SHA:        run.GetHeadSHA(),
		Status:     run.GetStatus(),
		Conclusion: run.GetConclusion(),
		URL:        run.GetHTMLURL(),
		Actor:      run.GetActor().GetLogin(),
		Attempt:    max(run.GetRunAttempt(), 1),
		CreatedAt:  run.GetCreatedAt().UTC(),
		StartedAt:  run.GetRunStartedAt().UTC(),
		UpdatedAt:  run.GetUpdatedAt().UTC(),
		Private:    run.GetRepository().GetPrivate(),
	}
	for _, pr := range run.PullRequests {
		// GitHub also lists pull requests that forks open to follow this branch.
		if base := pr.GetBase().GetRepo().GetID(); base == 0 || base == run.GetRepository().GetID() {
			converted.PRs = append(converted.PRs, pr.GetNumber())
		}
	}
	return converted
}

func convertJob(job *gh.WorkflowJob) result.Job {
	return result.Job{
		ID:         job.GetID(),
		Name:       job.GetName(),
		Attempt:    max(int(job.GetRunAttempt()), 1),
		Status:     job.GetStatus(),
		Conclusion: job.GetConclusion(),
		URL:        job.GetHTMLURL(),
		StartedAt:  job.GetStartedAt().UTC(),
		EndedAt:    job.GetCompletedAt().UTC(),
	}
}
