package ingest

import (
	"context"
	"fmt"

	"github.com/curvehouse/curvehouse/ingest/internal/pulls"
	"github.com/curvehouse/curvehouse/ingest/internal/visits"
	"github.com/curvehouse/curvehouse/store/result"
)

// Repo gives a repository as the settings spell it, if it is among them. An empty name is that of the official runs.
func (in *Ingester) Repo(name string) (configured string, ok bool) {
	if name == "" {
		return in.repos.Official(), true
	}
	return in.repos.Configured(name)
}

// Pull gives a pull request as GitHub last showed it, or nil. repo is as [Ingester.Repo] gives it. It never asks GitHub.
func (in *Ingester) Pull(ctx context.Context, repo string, number int) (*result.Pull, error) {
	return in.pulls.Known(ctx, repo, number)
}

// WantPull makes sure that GitHub is being asked about a pull request, or was a moment ago. With
// anew, an answer from before the call does not do. It never waits.
func (in *Ingester) WantPull(ctx context.Context, repo string, number int, who Visitor, anew bool) *Fetch {
	known, _ := in.Pull(ctx, repo, number) // the look meets the same fault, and reports it
	return (*Fetch)(in.visits.Ask(visits.Question{
		Name:     pulls.Key(repo, number),
		Message:  fmt.Sprintf("Looking for the sweeps of PR %d on GitHub", number),
		Answered: known != nil,
		Anew:     anew,
		Ask: func(ctx context.Context) error {
			_, err := in.pulls.Look(ctx, repo, number)
			return err
		},
	}, who.internal()))
}
