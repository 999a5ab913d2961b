package ingest

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/store/result"
)

// maxRunBytes bounds what one fetch downloads, and so holds in memory.
const maxRunBytes = artifact.MaxFileBytes

// download is one fetch of a run from GitHub into the archive.
type download struct {
	in       *Ingester
	progress Progress
	// charge may refuse to spend so many bytes. It may be nil.
	charge func(bytes int64) error
	held   *blobs
	// mergedAt, when set, is a moment whose results are needed beside the newest.
	mergedAt time.Time

	run github.Run
	manifest
	digests map[int64]string
	// reuse is set when the run's artifacts name a run that it reuses.
	reuse *artifact.Reuse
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
	id := strconv.FormatInt(d.run.ID, 10)
	unlock, err := d.in.fetching.lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	l, err := d.in.ledger(ctx, id)
	if err != nil {
		return err
	}
	old, err := d.in.readManifest(ctx, d.held, l.Latest.SHA256)
	if err != nil {
		return err
	}
	d.progress.step(0, 0, "Listing the jobs and artifacts of run %s", id)
	if err := d.list(ctx, id, old); err != nil {
		return fmt.Errorf("run %s: %w", id, err)
	}
	if err := d.results(ctx); err != nil {
		return fmt.Errorf("run %s: %w", id, err)
	}
	if err := d.describeForkSweep(ctx); err != nil {
		return fmt.Errorf("run %s: %w", id, err)
	}
	slices.Sort(d.Run.Problems)
	return nil
}

func (d *download) list(ctx context.Context, id string, old *manifest) error {
	gh, run := d.in.opts.GitHub, d.run
	d.Run = result.Run{
		ID: id, Origin: result.FromGitHub, Repo: run.Repo, Private: run.Private, Title: run.Title, Workflow: run.Workflow, Event: run.Event,
		Branch: run.Branch, SHA: run.SHA, PR: old.Run.PR, URL: run.URL, Attempt: run.Attempt, Status: run.Status, Conclusion: run.Conclusion,
		Date: result.Day(run.CreatedAt), CreatedAt: run.CreatedAt.UTC(), StartedAt: run.StartedAt.UTC(),
	}
	var listed []github.Artifact
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		if d.Jobs, err = gh.Jobs(ctx, run.Repo, run.ID); errors.Is(err, github.ErrNotFound) {
			d.Jobs, err = old.Jobs, nil
		}
		return err
	})
	group.Go(func() (err error) {
		listed, err = gh.Artifacts(ctx, run.Repo, run.ID)
		return err
	})
	if d.Run.PR == 0 {
		group.Go(func() error {
			d.Run.PR = d.in.pullRequestOf(ctx, run)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}

	d.digests, d.tried = map[int64]string{}, map[int64]bool{}
	for _, a := range listed {
		a.Attempt = d.attemptAt(a.CreatedAt)
		d.Artifacts, d.digests[a.ID] = append(d.Artifacts, a.Artifact), a.Digest
	}
	d.Artifacts = withArchived(d.Artifacts, old.Artifacts)
	for i, a := range d.Artifacts {
		d.Artifacts[i] = d.in.marked(a)
	}
	return nil
}

// marked notes on an artifact that the settings say to read it. The manifest
// keeps the mark, so that decoding it again depends on no setting.
func (in *Ingester) marked(a result.Artifact) result.Artifact {
	if a.ID != 0 && artifact.Classify(a.Name) == artifact.Other && matchesAny(in.opts.ResultArtifacts, a.Name) {
		a.ReadAsResults = true
	}
	return a
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // the command line refuses a bad pattern
		return matches
	})
}

// attemptAt tells which attempt uploaded an artifact, as GitHub does not say.
func (d *download) attemptAt(created time.Time) int {
	if d.run.Attempt <= 1 || !created.Before(d.run.StartedAt) {
		return d.run.Attempt
	}
	attempt := d.run.Attempt - 1
	for _, job := range d.Jobs {
		if job.Attempt < attempt && !job.EndedAt.Before(created) {
			attempt = job.Attempt
		}
	}
	return max(attempt, 1)
}

// results downloads the aggregates and, to spare the quota, per-job artifacts
// only where the aggregate cannot speak for them.
func (d *download) results(ctx context.Context) error {
	// A per-job row beats the aggregate's. So once one is archived, a later
	// upload of that job must be as well, or the stale row would win.
	archived := map[artifact.Kind]bool{}
	for _, a := range d.Artifacts {
		archived[artifact.Classify(a.Name)] = archived[artifact.Classify(a.Name)] || a.SHA256 != ""
	}
	merged := 0
	if d.rerunAfter(d.mergedAt) {
		merged = d.attemptBefore(d.mergedAt)
	}
	usable := func(a result.Artifact) bool {
		return (a.SHA256 != "" || !a.Expired && !d.tried[a.ID]) && (merged == 0 || a.Attempt <= merged)
	}
	wanted := func(a result.Artifact) bool {
		kind := artifact.Classify(a.Name)
		return kind == artifact.Changelog || kind == artifact.RunStats || a.Name == sourceIdentityArtifact ||
			holdsResults(a) && (archived[kind] || !covered(a, d.Artifacts, usable))
	}
	if err := d.get(ctx, wanted); err != nil {
		return err
	}

	d.in.unpacking.Lock()
	out, err := d.in.decodeFiles(ctx, d.held, d.in.View().Catalog(), &d.manifest, d.Artifacts)
	d.in.unpacking.Unlock()
	if err != nil {
		return err
	}
	damaged, rows := len(out.Unreadable) > 0, rowsByKind(out)
	d.reuse, d.changelog, d.rowless = out.Reuse, out.Changelog, out.Rows.Read == 0 && !damaged
	// An aggregate with fewer rows than there are jobs, or with none of the agentic jobs', has left some out.
	leftOut := rows[artifact.Aggregate] < d.countJobs(artifact.JobResult) ||
		slices.ContainsFunc(d.Artifacts, func(a result.Artifact) bool { return artifact.IsAgenticResult(a.Name) }) &&
			!slices.ContainsFunc(out.Points, func(p result.Point) bool { return p.Agentic() })
	archived[artifact.JobResult] = archived[artifact.JobResult] || damaged || out.Conflicts || leftOut || len(out.Points) == 0
	archived[artifact.EvalJob] = archived[artifact.EvalJob] || damaged || out.EvalConflicts || rows[artifact.EvalAggregate] < d.countJobs(artifact.EvalJob) || len(out.Evals) == 0
	for i, a := range d.Artifacts {
		// Without a digest, unreadable bytes may have been damaged on the way.
		if a.ID != 0 && a.SHA256 != d.digests[a.ID] && !a.Expired && !d.tried[a.ID] && slices.ContainsFunc(out.Unreadable, func(p string) bool { return strings.Contains(p, a.Name) }) {
			d.Artifacts[i].SHA256 = ""
		}
	}
	if err := d.get(ctx, wanted); err != nil {
		return err
	}
	if len(d.faults) > 0 && !slices.ContainsFunc(d.Artifacts, func(a result.Artifact) bool { return a.SHA256 != "" && holdsResults(a) }) {
		return d.faults[0]
	}
	return nil
}

// rowsByKind counts the rows read from each kind of artifact. Of several uploads
// with one name, the fullest counts.
func rowsByKind(out artifact.Output) map[artifact.Kind]int {
	read := map[result.Source]bool{}
	for i := range out.Points {
		read[out.Points[i].Source] = true
	}
	for i := range out.Evals {
		read[out.Evals[i].Source] = true
	}
	for _, row := range out.Skipped {
		read[row.Source] = true
	}
	rows, fullest := map[result.Source]int{}, map[string]int{}
	for source := range read {
		upload := result.Source{SHA256: source.SHA256, Artifact: source.Artifact, Attempt: source.Attempt}
		rows[upload]++
		fullest[source.Artifact] = max(fullest[source.Artifact], rows[upload])
	}
	byKind := map[artifact.Kind]int{}
	for name, n := range fullest {
		byKind[artifact.Classify(name)] += n
	}
	return byKind
}

// countJobs counts the jobs that uploaded an artifact of a kind.
func (d *download) countJobs(kind artifact.Kind) int {
	jobs := map[string]bool{}
	for _, a := range d.Artifacts {
		if artifact.Classify(a.Name) == kind {
			jobs[a.Name] = true
		}
	}
	return len(jobs)
}

// ranBenchmarks reports whether the run has, or may have had, results of its own.
func (d *download) ranBenchmarks() bool {
	return d.reuse == nil && slices.ContainsFunc(d.Artifacts, func(a result.Artifact) bool {
		kind := artifact.Classify(a.Name)
		emptyAggregate := d.rowless && a.SHA256 != "" && (kind == artifact.Aggregate || kind == artifact.EvalAggregate)
		return holdsResults(a) && kind != artifact.Bundle && !emptyAggregate
	})
}

// get downloads the wanted artifacts that are not archived yet.
func (d *download) get(ctx context.Context, wanted func(result.Artifact) bool) error {
	var todo []*result.Artifact
	var bytes int64
	for i := range d.Artifacts {
		if a := &d.Artifacts[i]; a.SHA256 == "" && !a.Expired && !d.tried[a.ID] && wanted(*a) {
			todo = append(todo, a)
		}
	}
	todo = slices.DeleteFunc(todo, func(a *result.Artifact) bool {
		d.tried[a.ID] = true
		if d.spent+bytes+a.Size > maxRunBytes {
			d.Run.Problems = append(d.Run.Problems, fmt.Sprintf("Artifact %s was not read: its %d MiB pass the limit of %d MiB a run.", a.Name, a.Size>>20, maxRunBytes>>20))
			// A bundle only copies a sweep that can be fetched on its own.
			if artifact.Classify(a.Name) != artifact.Bundle {
				d.faults, d.Run.Incomplete = append(d.faults, fmt.Errorf("artifact %s: %w of %d MiB a run", a.Name, github.ErrTooLarge, maxRunBytes>>20)), true
			}
			return true
		}
		bytes += a.Size
		return false
	})
	if d.spent += bytes; len(todo) > 0 && d.charge != nil {
		if err := d.charge(bytes); err != nil {
			return err
		}
	}
	done := 0
	return inParallel(ctx, len(todo), func(ctx context.Context, i int) error {
		a := todo[i]
		data, err := d.in.opts.GitHub.Download(ctx, d.run.Repo, github.Artifact{Artifact: *a, Digest: d.digests[a.ID]}, maxRunBytes)
		if err == nil {
			if a.SHA256, err = d.held.put(ctx, d.in.opts.Archive, data); err != nil {
				return err
			}
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		done++
		d.progress.step(done, len(todo), "Downloading the artifacts of run %s", d.Run.ID)
		return d.note(ctx, a, err)
	})
}

// note records why one artifact could not be had. It gives back only the
// errors that would stop every other download too.
func (d *download) note(ctx context.Context, a *result.Artifact, err error) error {
	var limited *github.RateLimitError
	switch {
	case err == nil:
	case errors.Is(err, github.ErrExpired), errors.Is(err, github.ErrNotFound):
		a.Expired = true
	case ctx.Err() != nil, errors.As(err, &limited), errors.Is(err, github.ErrNoToken), errors.Is(err, github.ErrBadToken), errors.Is(err, github.ErrForbidden):
		return err
	default:
		d.faults, d.Run.Incomplete = append(d.faults, err), true
		d.Run.Problems = append(d.Run.Problems, fmt.Sprintf("Artifact %s could not be downloaded: %v. The next fetch or staging of the run tries again.", a.Name, err))
	}
	return nil
}

// into lays the download over a run's latest manifest.
func (d *download) into(m *manifest) {
	// A slower fetch, which saw the run at an earlier stage, adds its bytes and nothing else.
	stale := d.Run.Attempt < m.Run.Attempt || d.Run.Attempt == m.Run.Attempt && m.Run.Finished() && !d.Run.Finished()
	if m.Run.Origin != result.FromGitHub || !stale {
		credit := m.Run.Credit
		m.Run, m.Jobs = d.Run, d.Jobs
		m.Run.Credit = credit
	}
	m.Artifacts = withArchived(d.Artifacts, m.Artifacts)
}
