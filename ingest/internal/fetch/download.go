package fetch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/blobs"
	"github.com/curvehouse/curvehouse/ingest/internal/manifest"
	"github.com/curvehouse/curvehouse/ingest/internal/parallel"
	"github.com/curvehouse/curvehouse/ingest/internal/progress"
	"github.com/curvehouse/curvehouse/internal/panics"
	"github.com/curvehouse/curvehouse/store/result"
)

// maxRunBytes bounds what one fetch downloads, and so holds in memory.
const maxRunBytes = artifact.MaxFileBytes

// download is one fetch of a run from GitHub into the archive.
type download struct {
	fetcher *Fetcher
	remote  github.Run
	batch   *blobs.Batch
	// These three are as in Options.
	mergedAt time.Time
	charge   func(bytes int64) error
	report   progress.Func

	manifest.Manifest
	digests map[int64]string
	// bundle is set when the run's artifacts name a run that it reuses.
	bundle *artifact.Reuse
	// changelog is the run's own.
	changelog result.Changelog
	// rowless is set when its aggregates are readable and empty.
	rowless bool

	mu    sync.Mutex
	tried map[int64]bool
	spent int64
	// faults says why each artifact that may yet be had could not be downloaded.
	faults []error
}

// fetch archives what curves and evals need of a run.
func (d *download) fetch(ctx context.Context) error {
	id := strconv.FormatInt(d.remote.ID, 10)
	unlock, err := d.fetcher.running.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	l, err := d.fetcher.Journal.Ledger(ctx, id)
	if err != nil {
		return err
	}
	old, err := manifest.Read(ctx, d.batch, l.Latest.SHA256)
	if err != nil {
		return err
	}
	d.report.Say("Listing the jobs and artifacts of run %s", id)
	if err := d.list(ctx, id, old); err != nil {
		return fmt.Errorf("run %s: %w", id, err)
	}
	if err := d.getResults(ctx); err != nil {
		return fmt.Errorf("run %s: %w", id, err)
	}
	if err := d.describeForkSweep(ctx); err != nil {
		return fmt.Errorf("run %s: %w", id, err)
	}
	slices.Sort(d.Run.Problems)
	return nil
}

// list fills the manifest with what GitHub says of the run, its jobs and its artifacts.
func (d *download) list(ctx context.Context, id string, old *manifest.Manifest) error {
	run := d.remote
	d.Run = result.Run{
		ID: id, Origin: result.FromGitHub, Repo: run.Repo, Private: run.Private,
		Title: run.Title, Workflow: run.Workflow, Event: run.Event,
		Branch: run.Branch, SHA: run.SHA, PR: old.Run.PR, URL: run.URL,
		Attempt: run.Attempt, Status: run.Status, Conclusion: run.Conclusion,
		Date: result.Day(run.CreatedAt), CreatedAt: run.CreatedAt.UTC(), StartedAt: run.StartedAt.UTC(),
	}
	var listed []github.Artifact
	group, ctx := errgroup.WithContext(ctx)
	group.Go(panics.Guard(func() (err error) {
		d.Jobs, err = d.fetcher.GitHub.Jobs(ctx, run.Repo, run.ID)
		if errors.Is(err, github.ErrNotFound) {
			d.Jobs = old.Jobs
			return nil
		}
		return err
	}))
	group.Go(panics.Guard(func() (err error) {
		listed, err = d.fetcher.GitHub.Artifacts(ctx, run.Repo, run.ID)
		return err
	}))
	if d.Run.PR == 0 {
		group.Go(panics.Guard(func() error {
			d.Run.PR = d.fetcher.Sweeps.PullRequestOf(ctx, run)
			return nil
		}))
	}
	if err := group.Wait(); err != nil {
		return err
	}

	d.digests = map[int64]string{}
	d.tried = map[int64]bool{}
	for _, a := range listed {
		a.Attempt = d.attemptAt(a.CreatedAt)
		d.Artifacts = append(d.Artifacts, a.Artifact)
		d.digests[a.ID] = a.Digest
	}
	d.Artifacts = manifest.WithArchived(d.Artifacts, old.Artifacts)
	for i, a := range d.Artifacts {
		d.Artifacts[i] = d.fetcher.Rules.MarkResults(a)
	}
	return nil
}

// attemptAt tells which attempt uploaded an artifact, as GitHub does not say.
func (d *download) attemptAt(created time.Time) int {
	if d.remote.Attempt <= 1 || !created.Before(d.remote.StartedAt) {
		return d.remote.Attempt
	}
	attempt := d.remote.Attempt - 1
	for _, job := range d.Jobs {
		if job.Attempt < attempt && !job.EndedAt.Before(created) {
			attempt = job.Attempt
		}
	}
	return max(attempt, 1)
}

// get downloads the wanted artifacts that are not archived yet.
func (d *download) get(ctx context.Context, wanted func(result.Artifact) bool) error {
	var todo []*result.Artifact
	for i := range d.Artifacts {
		if a := &d.Artifacts[i]; a.SHA256 == "" && !a.Expired && !d.tried[a.ID] && wanted(*a) {
			todo = append(todo, a)
		}
	}
	todo, size := d.withinLimit(todo)
	if len(todo) > 0 && d.charge != nil {
		if err := d.charge(size); err != nil {
			return err
		}
	}
	done := 0
	return parallel.Each(ctx, len(todo), func(ctx context.Context, i int) error {
		a := todo[i]
		data, err := d.fetcher.GitHub.Download(ctx, d.remote.Repo, github.Artifact{Artifact: *a, Digest: d.digests[a.ID]}, maxRunBytes)
		if err == nil {
			a.SHA256, err = d.batch.Put(ctx, data)
			if err != nil {
				return err
			}
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		done++
		d.report.Count(done, len(todo), "Downloading the artifacts of run %s", d.Run.ID)
		return d.recordFailure(ctx, a, err)
	})
}

// withinLimit marks some artifacts as tried, and gives those that the run's limit
// has room for, with their size.
func (d *download) withinLimit(artifacts []*result.Artifact) (taken []*result.Artifact, size int64) {
	for _, a := range artifacts {
		d.tried[a.ID] = true
		if d.spent+a.Size <= maxRunBytes {
			taken = append(taken, a)
			size += a.Size
			d.spent += a.Size
			continue
		}
		d.Run.Problems = append(d.Run.Problems,
			fmt.Sprintf("Artifact %s was not read: its %d MiB pass the limit of %d MiB a run.", a.Name, a.Size>>20, maxRunBytes>>20))
		// A bundle only copies a sweep that can be fetched on its own.
		if artifact.Classify(a.Name) != artifact.Bundle {
			d.addFault(fmt.Errorf("artifact %s: %w of %d MiB a run", a.Name, github.ErrTooLarge, maxRunBytes>>20))
		}
	}
	return taken, size
}

// recordFailure records why one artifact could not be had. It gives back only the
// errors that would stop every other download too.
func (d *download) recordFailure(ctx context.Context, a *result.Artifact, err error) error {
	switch {
	case err == nil:
	case errors.Is(err, github.ErrExpired), errors.Is(err, github.ErrNotFound):
		a.Expired = true
	case ctx.Err() != nil, isRateLimit(err),
		errors.Is(err, github.ErrNoToken), errors.Is(err, github.ErrBadToken), errors.Is(err, github.ErrForbidden):
		return err
	default:
		d.addFault(err)
		d.Run.Problems = append(d.Run.Problems,
			fmt.Sprintf("Artifact %s could not be downloaded: %v. The next fetch or staging of the run tries again.", a.Name, err))
	}
	return nil
}

func (d *download) addFault(err error) {
	d.faults = append(d.faults, err)
	d.Run.Incomplete = true
}

func isRateLimit(err error) bool {
	var limited *github.RateLimitError
	return errors.As(err, &limited)
}

// addTo lays the download over a run's latest manifest.
func (d *download) addTo(m *manifest.Manifest) {
	// A slower fetch, which saw the run at an earlier stage, adds its bytes and nothing else.
	stale := d.Run.Attempt < m.Run.Attempt || d.Run.Attempt == m.Run.Attempt && m.Run.Finished() && !d.Run.Finished()
	if m.Run.Origin != result.FromGitHub || !stale {
		credit := m.Run.Credit
		m.Run, m.Jobs = d.Run, d.Jobs
		m.Run.Credit = credit
	}
	m.Artifacts = manifest.WithArchived(d.Artifacts, m.Artifacts)
}
