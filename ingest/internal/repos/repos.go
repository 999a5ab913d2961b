// Package repos knows the configured repositories, under their old and new
// names, and finds runs in them.
package repos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/store"
)

// Set is the only repositories that are fetched from.
type Set struct {
	// Names are as the settings spell them. The first holds the official runs.
	Names []string
	// AllowPrivate admits runs of private repositories.
	AllowPrivate bool
	GitHub       *github.Client
	View         func() *store.View
	Log          *slog.Logger
}

// Official gives the repository of the official runs.
func (s *Set) Official() string { return s.Names[0] }

// Same compares repositories by the names that GitHub now gives them.
func (s *Set) Same(a, b string) bool {
	return strings.EqualFold(s.GitHub.CurrentName(a), s.GitHub.CurrentName(b))
}

// Has reports whether a repository is configured.
func (s *Set) Has(repo string) bool {
	_, ok := s.Configured(repo)
	return ok
}

// Configured gives a repository as the settings spell it.
func (s *Set) Configured(repo string) (string, bool) {
	at := slices.IndexFunc(s.Names, func(known string) bool { return s.Same(known, repo) })
	if at < 0 {
		return "", false
	}
	return s.Names[at], true
}

// renameCheckTime keeps a webhook's answer within the ten seconds that GitHub allows.
const renameCheckTime = 5 * time.Second

// Resolve gives the configured spelling of a name that GitHub sent, which may be
// the first that we hear of a renaming.
func (s *Set) Resolve(ctx context.Context, repo string) (string, bool) {
	if known, ok := s.Configured(repo); ok {
		return known, true
	}
	ctx, cancel := context.WithTimeout(ctx, renameCheckTime)
	defer cancel()
	for _, known := range s.Names {
		if _, err := s.GitHub.Private(ctx, known); err != nil {
			s.Log.Warn("could not ask whether a repository was renamed", "repo", known, "error", err)
		}
	}
	return s.Configured(repo)
}

// Locate finds a run on GitHub. It looks in every repository, unless likely or
// the stored run names a configured one.
func (s *Set) Locate(ctx context.Context, id, likely string) (github.Run, error) {
	number, err := strconv.ParseInt(id, 10, 64)
	if err != nil {
		return github.Run{}, refusal.New(store.ErrNotFound, "run %s is a local import that this warehouse does not hold", id)
	}
	if known := s.View().Run(id); known != nil {
		likely = cmp.Or(likely, known.Repo)
	}
	candidates := s.Names
	if repo, ok := s.Configured(likely); ok {
		candidates = []string{repo}
	}
	for _, repo := range candidates {
		run, err := s.GitHub.Run(ctx, repo, number)
		switch {
		case errors.Is(err, github.ErrNotFound):
			continue
		case err != nil:
			return run, fmt.Errorf("run %s: %w", id, err)
		}
		run.Repo = repo
		return run, s.CheckPrivacy(repo, run.Private)
	}
	return github.Run{}, refusal.New(store.ErrNotFound,
		"there is no run %s in %s. Check the ID, and add the repository to --repo if it is another. GitHub deletes runs after 90 days",
		id, strings.Join(candidates, " or "))
}

// CheckPrivacy refuses a private repository on a site that anyone may read.
func (s *Set) CheckPrivacy(repo string, private bool) error {
	if private && !s.AllowPrivate {
		return refusal.Invalid("%s is a private repository: pass --private, so that reading its results needs sign-in", repo)
	}
	return nil
}

// Runs lists a repository's runs of several workflows.
func (s *Set) Runs(ctx context.Context, repo string, workflows []string, filter github.RunFilter) ([]github.Run, error) {
	var all []github.Run
	for _, workflow := range workflows {
		filter.Workflow = workflow
		runs, err := s.GitHub.Runs(ctx, repo, filter)
		if err != nil {
			return nil, err
		}
		all = append(all, runs...)
	}
	return all, nil
}
