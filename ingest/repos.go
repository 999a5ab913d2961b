package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/store"
)

// sameRepo compares repositories by the names that GitHub now gives them.
func (in *Ingester) sameRepo(a, b string) bool {
	return strings.EqualFold(in.opts.GitHub.CurrentName(a), in.opts.GitHub.CurrentName(b))
}

// configured gives a repository as the settings spell it.
func (in *Ingester) configured(repo string) (string, bool) {
	at := slices.IndexFunc(in.opts.Repos, func(known string) bool { return in.sameRepo(known, repo) })
	if at < 0 {
		return "", false
	}
	return in.opts.Repos[at], true
}

// renameCheckTime keeps a webhook's answer within the ten seconds that GitHub allows.
const renameCheckTime = 5 * time.Second

// configuredOrRenamed is configured for a name that GitHub sent, which may be
// the first that we hear of a renaming.
func (in *Ingester) configuredOrRenamed(ctx context.Context, repo string) (string, bool) {
	if known, ok := in.configured(repo); ok {
		return known, true
	}
	ctx, cancel := context.WithTimeout(ctx, renameCheckTime)
	defer cancel()
	for _, known := range in.opts.Repos {
		if _, err := in.opts.GitHub.Private(ctx, known); err != nil {
			in.opts.Log.Warn("could not ask whether a repository was renamed", "repo", known, "error", err)
		}
	}
	return in.configured(repo)
}

// locate finds a run in the configured repositories, trying the likeliest first.
func (in *Ingester) locate(ctx context.Context, id, likely string) (github.Run, error) {
	number, err := strconv.ParseInt(id, 10, 64)
	if err != nil {
		return github.Run{}, refuse(store.ErrNotFound, "run %s is a local import that this warehouse does not hold", id)
	}
	repos := in.opts.Repos
	if known := in.View().Run(id); known != nil {
		likely = cmp.Or(likely, known.Repo)
	}
	if repo, ok := in.configured(likely); ok {
		repos = []string{repo}
	}
	for _, repo := range repos {
		run, err := in.opts.GitHub.Run(ctx, repo, number)
		switch {
		case errors.Is(err, github.ErrNotFound):
			continue
		case err != nil:
			return run, fmt.Errorf("run %s: %w", id, err)
		case run.Private && !in.opts.AllowPrivate:
			return run, refuse(ErrInvalid, "%s is a private repository: pass --private, so that reading its results needs sign-in", repo)
		}
		run.Repo = repo
		return run, nil
	}
	return github.Run{}, refuse(store.ErrNotFound, "there is no run %s in %s. Check the ID, and add the repository to --repo if it is another. GitHub deletes runs after 90 days", id, strings.Join(repos, " or "))
}
