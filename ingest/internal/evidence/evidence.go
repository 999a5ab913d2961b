// Package evidence gives the files behind a result that no curve needs, such as
// logs and samples. The first request fetches and archives one; later ones never ask GitHub.
package evidence

import (
	"context"
	"fmt"
	"slices"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/limits"
	"github.com/curvehouse/curvehouse/ingest/internal/parallel"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/ingest/internal/repos"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

const (
	// maxArtifactBytes bounds an artifact that is fetched on demand.
	maxArtifactBytes = 256 << 20
	// maxJobLogBytes of a job's log are kept, from its end.
	maxJobLogBytes = 4 << 20
)

// Reader reads evidence. It is safe for concurrent use.
type Reader struct {
	GitHub  *github.Client
	Archive archive.Archive
	Journal *journal.Journal
	Repos   *repos.Set
	Limiter *limits.Limiter

	// fetching lets one request for a file go at a time, so the second finds it archived.
	fetching parallel.Locks
}

// attachment is a file that is fetched on demand.
type attachment struct {
	// key names it in its run's ledger.
	key      string
	size     int64
	download func() ([]byte, error)
}

// attached gives an attachment from the archive, or downloads and archives it.
func (r *Reader) attached(ctx context.Context, run *result.Run, who limits.Visitor, file attachment) ([]byte, error) {
	unlock, err := r.fetching.Lock(ctx, file.key)
	if err != nil {
		return nil, err
	}
	defer unlock()
	l, err := r.Journal.Ledger(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	if sha := l.Attached[file.key]; sha != "" {
		return archive.GetBlob(ctx, r.Archive, sha)
	}
	if !r.Repos.Has(run.Repo) {
		return nil, refusal.New(store.ErrNotFound, "it is not archived, and run %s is not in a configured repository", run.ID)
	}
	if err := r.Limiter.Admit(who); err != nil {
		return nil, err
	}
	if err := r.Limiter.Charge(ctx, who, file.size); err != nil {
		return nil, err
	}
	data, err := file.download()
	if err != nil {
		return nil, err
	}
	release := r.Journal.KeepBlobs()
	defer release()
	sha, err := archive.PutBlob(ctx, r.Archive, data)
	if err != nil {
		return nil, err
	}
	return data, r.Journal.Commit(ctx, "link", r.Journal.NewBatch(), func(c *journal.Change) error {
		c.Add(l, ledger.Op{RunID: run.ID, Attach: map[string]string{file.key: sha}})
		return nil
	})
}

// Artifact gives the original bytes of one of a run's artifacts.
func (r *Reader) Artifact(ctx context.Context, run *result.Run, a result.Artifact, who limits.Visitor) (artifact.File, error) {
	file := artifact.File{Artifact: a}
	var err error
	switch {
	case a.SHA256 != "":
		file.Data, err = archive.GetBlob(ctx, r.Archive, a.SHA256)
	case a.Expired:
		err = github.ErrExpired
	case a.Size > maxArtifactBytes:
		err = refusal.New(github.ErrTooLarge, "its %d MiB pass the limit of %d MiB: download it from GitHub",
			a.Size>>20, maxArtifactBytes>>20)
	default:
		download := func() ([]byte, error) {
			return r.GitHub.Download(ctx, run.Repo, github.Artifact{Artifact: a}, maxArtifactBytes)
		}
		file.Data, err = r.attached(ctx, run, who, attachment{key: ledger.ArtifactKey(a.ID), size: a.Size, download: download})
	}
	if err != nil {
		return file, fmt.Errorf("artifact %s: %w", a.Name, err)
	}
	return file, nil
}

// JobLog gives the end of a job's log.
func (r *Reader) JobLog(ctx context.Context, run *result.Run, job result.Job, who limits.Visitor) (string, error) {
	if job.Status != "completed" {
		return "", refusal.Conflict("the job has not finished, so GitHub has no log for it yet")
	}
	download := func() ([]byte, error) {
		log, truncated, err := r.GitHub.JobLog(ctx, run.Repo, job.ID, maxJobLogBytes)
		if truncated {
			notice := fmt.Appendf(nil, "[Only the last %d MiB of this log were kept.]\n", maxJobLogBytes>>20)
			log = append(notice, log...)
		}
		return log, err
	}
	log, err := r.attached(ctx, run, who, attachment{key: ledger.JobKey(job.ID), size: maxJobLogBytes, download: download})
	return string(log), err
}

// SourceRow gives a row as its artifact holds it.
func (r *Reader) SourceRow(ctx context.Context, detail result.Detail, source result.Source) (string, error) {
	a, ok := artifactOf(detail, source)
	if !ok {
		return "", refusal.New(store.ErrNotFound, "the row's artifact is not among its run's")
	}
	file, err := r.Artifact(ctx, nil, a, limits.Visitor{})
	if err != nil {
		return "", err
	}
	row, err := artifact.SourceRow(file, source)
	return string(row), err
}

// artifactOf finds the artifact that a row was read from.
func artifactOf(detail result.Detail, source result.Source) (result.Artifact, bool) {
	at := slices.IndexFunc(detail.Artifacts, func(a result.Artifact) bool { return a.SHA256 == source.SHA256 })
	if at < 0 {
		return result.Artifact{}, false
	}
	return detail.Artifacts[at], true
}
