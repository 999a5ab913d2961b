package merges

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/manifest"
	"github.com/curvehouse/curvehouse/ingest/internal/policy"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/ingest/internal/repos"
	"github.com/curvehouse/curvehouse/ingest/internal/sweeps"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

const maxLogBytes = 32 << 20

// Only JSON at the start of a line counts, as a log also quotes text that a PR's author wrote.
var sourceInLog = regexp.MustCompile(`(?m)^(?:\S+Z )?[ \t]*(?:\{.*)?"reuse-source-run-id":\s*"(\d*)"`)

// Finder asks GitHub which sweep a merge run reuses.
type Finder struct {
	GitHub *github.Client
	Repos  *repos.Set
	Rules  policy.Rules
	Sweeps *sweeps.Finder
}

// Run is a merge run that has been downloaded.
type Run struct {
	*manifest.Manifest
	// Commit is the one that GitHub ran it on.
	Commit string
	// Bundle and Changelog are what its artifacts hold.
	Bundle    *artifact.Reuse
	Changelog result.Changelog
}

// Merge gives what the run says of its sweep.
func (r Run) Merge() Merge {
	return Merge{At: ChosenAt(r.Run.CreatedAt, r.Jobs), Bundle: r.Bundle, Artifacts: r.Artifacts}
}

func (r Run) hasIngestJob() bool { return len(policy.JobsNamed(r.Jobs, policy.IngestJob)) > 0 }

// SourceOf gives the run that a merge run reuses, or says why it needs none.
// Both are empty if its log says that it reuses none. hint is the run that a dispatch names.
func (f *Finder) SourceOf(ctx context.Context, merge Run, hint string) (ledger.Reuse, error) {
	if merge.Bundle != nil {
		return ledger.Reuse{SourceID: merge.Bundle.SourceRunID}, nil
	}
	if merge.Changelog.OnlyRetires() {
		return ledger.Reuse{Needless: "it only retires configurations"}, nil
	}
	log := f.readLog(ctx, merge)
	if log.namesSource {
		return ledger.Reuse{SourceID: log.source}, nil
	}
	if hint != "" && hint != merge.Run.ID {
		// A dispatch may name the sweep, but never lets another kind of run past the policy.
		run, err := f.Repos.Locate(ctx, hint, merge.Run.Repo)
		if err == nil && !f.Rules.IsSweep(run) {
			err = refusal.Invalid("the dispatch names run %s, which is not a pull request's sweep", hint)
		}
		return ledger.Reuse{SourceID: hint}, err
	}
	noEntries := ledger.Reuse{Needless: "it adds no changelog entry"}
	lacksChangelog := merge.hasIngestJob() && !merge.Uploaded(artifact.Changelog)
	if lacksChangelog && log.read && log.fault == nil {
		return noEntries, nil
	}
	source, err := f.sourceFromComments(ctx, merge)
	switch {
	case err != nil && log.fault != nil:
		err = log.fault // the log may yet answer
	case lacksChangelog && errors.Is(err, store.ErrNotFound):
		return noEntries, nil
	}
	return ledger.Reuse{SourceID: source}, err
}

// mergeLog is what the log of the job that chose the sweep says.
type mergeLog struct {
	read, namesSource bool
	// source is empty where the log says that no sweep is reused.
	source string
	// fault is set if a log could not be read, and may be later.
	fault error
}

func (f *Finder) readLog(ctx context.Context, merge Run) (log mergeLog) {
	jobs := policy.JobsNamed(merge.Jobs, policy.IngestJob, "setup")
	slices.SortStableFunc(jobs, func(a, b result.Job) int { return b.Attempt - a.Attempt })
	for _, job := range jobs {
		if !policy.Succeeded(job) {
			continue
		}
		text, _, err := f.GitHub.JobLog(ctx, merge.Run.Repo, job.ID, maxLogBytes)
		if matches := sourceInLog.FindAllSubmatch(text, -1); len(matches) > 0 {
			return mergeLog{read: true, namesSource: true, source: string(matches[len(matches)-1][1])}
		}
		if err == nil {
			log.read = true
		} else if !errors.Is(err, github.ErrExpired) && !errors.Is(err, github.ErrNotFound) {
			log.fault = err
		}
	}
	return log
}

// sourceFromComments follows the command on the merged pull request.
func (f *Finder) sourceFromComments(ctx context.Context, merge Run) (string, error) {
	pulls, err := f.GitHub.PullRequestsOfCommit(ctx, merge.Run.Repo, merge.Commit)
	if err != nil && !errors.Is(err, github.ErrNotFound) {
		return "", err
	}
	if len(pulls) != 1 {
		return "", refusal.New(store.ErrNotFound,
			"its log names no source, and its commit belongs to %d pull requests, not one", len(pulls))
	}
	counting := sweeps.Counting{Until: merge.Merge().At, ByAssociation: !merge.hasIngestJob()}
	choice, err := f.Sweeps.LastChoice(ctx, merge.Run.Repo, pulls[0].Number, counting)
	if err != nil {
		return "", err
	}
	if choice == nil {
		return "", refusal.New(store.ErrNotFound,
			"its log names no source, and PR %d has no /use or /reuse-sweep-run from a maintainer", pulls[0].Number)
	}
	candidates, err := f.Sweeps.Chosen(ctx, merge.Run.Repo, pulls[0], *choice)
	if err != nil {
		return "", err
	}
	for _, sweep := range candidates {
		if sweep.CreatedAt.After(merge.Merge().At) {
			continue
		}
		// A named sweep is taken as the log's would be, whatever it holds.
		ok := choice.RunID != "" && choice.AnyPR
		if !ok {
			ok, err = f.Sweeps.MayHaveResults(ctx, sweep)
		}
		if ok || err != nil {
			return strconv.FormatInt(sweep.ID, 10), err
		}
	}
	return "", refusal.New(store.ErrNotFound, "PR %d has no successful sweep with results from before the merge", pulls[0].Number)
}
