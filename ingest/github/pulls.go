package github

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"
)

// PullRequest is a pull request as it is now.
type PullRequest struct {
	Number   int
	Branch   string
	HeadRepo string
	HeadSHA  string
	Labels   []string
	Merged   bool

	Title, Author, URL string
	// ClosedAt is zero while it is open.
	CreatedAt, ClosedAt time.Time
	Private             bool
}

// PullRequest fetches one pull request.
func (c *Client) PullRequest(ctx context.Context, repo string, n int) (PullRequest, error) {
	pr, _, err := call(ctx, c, repo, func(ctx context.Context, owner, name string) (*gh.PullRequest, *gh.Response, error) {
		return c.api.PullRequests.Get(ctx, owner, name, n)
	})
	if err != nil {
		return PullRequest{}, wrap(err, "pull request %d of %s", n, repo)
	}
	return convertPullRequest(pr), nil
}

// PullRequestsOfCommit lists the pull requests that hold a commit or were
// merged as it.
func (c *Client) PullRequestsOfCommit(ctx context.Context, repo, sha string) ([]PullRequest, error) {
	readPage := func(ctx context.Context, owner, name string, page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		return c.api.PullRequests.ListPullRequestsWithCommit(ctx, owner, name, url.PathEscape(sha), &page)
	}
	prs, err := list(ctx, c, repo, readPage)
	return distinct(prs, convertPullRequest), wrap(err, "list the pull requests of commit %s", sha)
}

// PullRequestsOfBranch lists the pull requests, open or not, that come from a branch of headRepo.
func (c *Client) PullRequestsOfBranch(ctx context.Context, repo, headRepo, branch string) ([]PullRequest, error) {
	headOwner, _, _ := strings.Cut(headRepo, "/")
	readPage := func(ctx context.Context, owner, name string, page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		return c.api.PullRequests.List(ctx, owner, name,
			&gh.PullRequestListOptions{State: "all", Head: headOwner + ":" + branch, ListOptions: page})
	}
	prs, err := list(ctx, c, repo, readPage)
	return distinct(prs, convertPullRequest), wrap(err, "list the pull requests of branch %s", branch)
}

// PullRequestCommits lists the SHAs of a pull request's commits, oldest
// first. GitHub stops at 250.
func (c *Client) PullRequestCommits(ctx context.Context, repo string, n int) ([]string, error) {
	readPage := func(ctx context.Context, owner, name string, page gh.ListOptions) ([]*gh.RepositoryCommit, *gh.Response, error) {
		return c.api.PullRequests.ListCommits(ctx, owner, name, n, &page)
	}
	commits, err := list(ctx, c, repo, readPage)
	var shas []string
	for _, commit := range commits {
		shas = append(shas, commit.GetSHA())
	}
	return shas, wrap(err, "list the commits of pull request %d", n)
}

// LabelsAt gives, sorted, the labels that a pull request had at an instant.
func (c *Client) LabelsAt(ctx context.Context, repo string, n int, at time.Time) ([]string, error) {
	readPage := func(ctx context.Context, owner, name string, page gh.ListOptions) ([]*gh.IssueEvent, *gh.Response, error) {
		return c.api.Issues.ListIssueEvents(ctx, owner, name, n, &page)
	}
	events, err := list(ctx, c, repo, readPage)
	slices.SortStableFunc(events, func(a, b *gh.IssueEvent) int { return a.GetCreatedAt().Compare(b.GetCreatedAt().Time) })
	labels := map[string]bool{}
	for _, event := range events {
		if event.GetCreatedAt().After(at) {
			break
		}
		switch event.GetEvent() {
		case "labeled":
			labels[event.GetLabel().GetName()] = true
		case "unlabeled":
			delete(labels, event.GetLabel().GetName())
		}
	}
	return slices.Sorted(maps.Keys(labels)), wrap(err, "list the label changes of pull request %d", n)
}

// CanWrite reports whether a user may push to a repository.
func (c *Client) CanWrite(ctx context.Context, repo, user string) (bool, error) {
	level, _, err := call(ctx, c, repo, func(ctx context.Context, owner, name string) (*gh.RepositoryPermissionLevel, *gh.Response, error) {
		return c.api.Repositories.GetPermissionLevel(ctx, owner, name, url.PathEscape(user))
	})
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	writes := slices.Contains([]string{"admin", "maintain", "write"}, level.GetPermission())
	return writes, wrap(err, "look up the permission of %s in %s", user, repo)
}

func convertPullRequest(pr *gh.PullRequest) PullRequest {
	converted := PullRequest{
		Number:   pr.GetNumber(),
		Branch:   pr.GetHead().GetRef(),
		HeadRepo: pr.GetHead().GetRepo().GetFullName(),
		HeadSHA:  pr.GetHead().GetSHA(),
		// Lists carry only the time.
		Merged: pr.GetMerged() || !pr.GetMergedAt().IsZero(),

		Title:     pr.GetTitle(),
		Author:    pr.GetUser().GetLogin(),
		URL:       pr.GetHTMLURL(),
		CreatedAt: pr.GetCreatedAt().UTC(),
		ClosedAt:  pr.GetClosedAt().UTC(),
		Private:   pr.GetBase().GetRepo().GetPrivate(),
	}
	for _, label := range pr.Labels {
		converted.Labels = append(converted.Labels, label.GetName())
	}
	return converted
}
