// Package fetch brings a run from GitHub into the archive, and commits it in
// the state that the policy gives it.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/merges"
	"github.com/curvehouse/curvehouse/ingest/internal/parallel"
	"github.com/curvehouse/curvehouse/ingest/internal/policy"
	"github.com/curvehouse/curvehouse/ingest/internal/progress"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/ingest/internal/repos"
	"github.com/curvehouse/curvehouse/ingest/internal/sweeps"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

// Fetcher fetches runs. It is safe for concurrent use.
type Fetcher struct {
	GitHub  *github.Client
	Journal *journal.Journal
	Repos   *repos.Set
	Rules   policy.Rules
	Sweeps  *sweeps.Finder
	Merges  *merges.Finder

	// running lets one fetch of a run go at a time, so the second finds the first's downloads.
	running parallel.Locks
	// unpacking lets one download at a time be unzipped, so that visitors' memory does not add up.
	unpacking sync.Mutex
}

// Options say on whose behalf a run is fetched.
type Options struct {
	Actor string
	// Repo is where the run is, if the caller knows.
	Repo string
	// Judge applies the policy, and so may publish. A visitor's fetch does not.
	Judge bool
	// SourceHint is the run that a dispatch says this one reuses.
	SourceHint string
	// MergedAt, when set, is a moment whose results are needed beside the newest.
	MergedAt time.Time
	// Charge may refuse to spend so many bytes. It may be nil.
	Charge   func(bytes int64) error
	Progress progress.Func
}

// Ingest fetches a run for the policy to judge, and gives it.
func (f *Fetcher) Ingest(ctx context.Context, id, actor string, report progress.Func) (*result.Run, error) {
	err := f.ByID(ctx, id, Options{Actor: actor, Judge: true, Progress: report})
	run := f.Journal.View().Run(id)
	if err == nil || errors.Is(err, store.ErrNotFound) && run != nil && run.Origin != "" {
		return run, nil // a later 404 is retention at work, not a retraction
	}
	return nil, err
}

// Refresh fetches a run that is GitHub's or unknown. A stored one stands as it
// is if GitHub has deleted it, or there is no token to ask with.
func (f *Fetcher) Refresh(ctx context.Context, id string, opts Options) error {
	run := f.Journal.View().Run(id)
	stored := run != nil && run.Origin != ""
	if stored && run.Origin != result.FromGitHub {
		return nil
	}
	err := f.ByID(ctx, id, opts)
	if err == nil || stored && (errors.Is(err, store.ErrNotFound) || !f.GitHub.HasToken()) {
		return nil
	}
	return err
}

// RefreshUnlessDown is Refresh, but a finished run also stands as it is stored while
// GitHub does not answer. checked is false if that leaves open whether it has a newer attempt.
func (f *Fetcher) RefreshUnlessDown(ctx context.Context, id string, opts Options) (checked bool, err error) {
	stored := f.Journal.View().Run(id)
	if stored == nil || stored.Origin != result.FromGitHub || !stored.Finished() || f.Journal.Replica() {
		return true, f.Refresh(ctx, id, opts)
	}
	isDown := func(err error) bool {
		return err != nil && (errors.Is(err, github.ErrUnavailable) || isRateLimit(err) || !f.GitHub.HasToken())
	}
	remote, err := f.Repos.Locate(ctx, id, opts.Repo)
	if isDown(err) {
		return false, nil
	}
	if err == nil {
		err = f.Located(ctx, remote, opts)
	}
	if errors.Is(err, store.ErrNotFound) || isDown(err) && remote.Attempt == stored.Attempt {
		return true, nil
	}
	return true, err
}

// ByID finds a run in the configured repositories, and fetches it.
func (f *Fetcher) ByID(ctx context.Context, id string, opts Options) error {
	if f.Journal.Replica() {
		return refusal.ErrReplica
	}
	run, err := f.Repos.Locate(ctx, id, opts.Repo)
	if err != nil {
		return err
	}
	return f.Located(ctx, run, opts)
}

// Located fetches a run that has been found already.
func (f *Fetcher) Located(ctx context.Context, run github.Run, opts Options) error {
	release := f.Journal.KeepBlobs()
	defer release()
	d := &download{
		fetcher: f, remote: run, batch: f.Journal.NewBatch(),
		mergedAt: opts.MergedAt, charge: opts.Charge, report: opts.Progress,
	}
	if err := d.fetch(ctx); err != nil {
		return err
	}
	why := f.whyUnofficial(d, opts.Judge)
	var reused *reusedSweep
	if why == "" {
		var err error
		reused, err = f.findReusedSweep(ctx, d, opts.SourceHint)
		if err != nil {
			return err
		}
	}

	return f.Journal.Commit(ctx, opts.Actor, d.batch, func(c *journal.Change) error {
		l, err := c.Ledger(ctx, d.Run.ID)
		if err != nil {
			return err
		}
		o, latest, err := c.Revise(ctx, d.Run.ID, l, d.addTo)
		if err != nil {
			return err
		}
		if opts.Judge && d.Run.Finished() && len(d.faults) == 0 {
			o.Judged = run.Attempt
		}
		stored := f.Journal.View().Run(d.Run.ID)
		switch {
		case !l.Pinned() && why == "":
			o.Use = &latest
			o.State, o.Follows = result.Official, true
			o.Decision, o.Reason = ledger.Publish, "It matches the policy for official runs."
		case !l.Pinned():
			o.Use = &latest
			o.State, o.Why = result.Unofficial, why
		case l.Follows && why == "":
			o.Use = &latest
		case l.State == result.Official && stored.Credit != "" && why == "":
			// It was mirrored first, and is official by the policy all the same.
			o.Use = &latest
			o.State, o.Follows = result.Official, true
		case l.State == result.Official && stored.Credit != "" && stored.Origin != result.FromGitHub && opts.Judge &&
			d.Run.Finished() && cmp.Or(l.Use.Attempt, run.Attempt) == run.Attempt:
			o.Use = &latest // the published attempt's own artifacts beat its mirrored rows
		}
		if why == "" && reused == nil && (o.Decision == ledger.Publish || l.Follows) {
			o, err = holdIfPartial(ctx, c, l, o)
			if err != nil {
				return err
			}
		}
		switch {
		case reused == nil:
		case l.Retracted:
			o.Reuse = &ledger.Reuse{Retry: true} // for the sync after it is restored
		case (l.Follows || o.Follows) && l.Reuse.SourceID == "":
			o.Reuse = &reused.outcome
			if err := reused.publish(ctx, c); err != nil {
				return err
			}
		}
		c.Add(l, o)
		return nil
	})
}

// whyUnofficial gives the reason that this fetch does not publish its run, or "".
func (f *Fetcher) whyUnofficial(d *download, judge bool) string {
	why := f.Rules.WhyNotOfficial(d.remote, d.Jobs, f.Repos)
	switch {
	case why != "":
		return why
	case len(d.faults) > 0:
		// Publishing part of a sweep would replace whole curves with it.
		return "It matches the policy, and waits for artifacts that could not be downloaded."
	case !judge:
		return "It matches the policy, but opening a link never publishes; the next sync will."
	}
	return ""
}
