package ingest

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

const (
	// maxAttachmentBytes bounds an artifact that is fetched on demand.
	maxAttachmentBytes = 256 << 20
	// maxJobLogBytes of a job's log are kept, from its end.
	maxJobLogBytes = 4 << 20
)

func artifactAttachment(id int64) string { return "artifact/" + strconv.FormatInt(id, 10) }

// attached gives bytes that no curve needs. The first request fetches and
// archives them; later ones never ask GitHub.
func (in *Ingester) attached(ctx context.Context, run *result.Run, name string, size int64, who Visitor, fetch func() ([]byte, error)) ([]byte, error) {
	unlock, err := in.fetching.lock(ctx, name)
	if err != nil {
		return nil, err
	}
	defer unlock()
	l, err := in.ledger(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	if sha := l.Attached[name]; sha != "" {
		return archive.GetBlob(ctx, in.opts.Archive, sha)
	}
	if _, ours := in.configured(run.Repo); !ours {
		return nil, refuse(store.ErrNotFound, "it is not archived, and run %s is not in a configured repository", run.ID)
	}
	if err := in.admit(who); err != nil {
		return nil, err
	}
	if err := in.charge(ctx, who, size); err != nil {
		return nil, err
	}
	data, err := fetch()
	if err != nil {
		return nil, err
	}
	in.collecting.RLock()
	defer in.collecting.RUnlock()
	sha, err := archive.PutBlob(ctx, in.opts.Archive, data)
	if err != nil {
		return nil, err
	}
	return data, in.commit(ctx, "link", nil, func(c *change) error {
		c.add(l, op{RunID: run.ID, Attach: map[string]string{name: sha}})
		return nil
	})
}

// Artifact gives the original bytes of one of a run's artifacts.
func (in *Ingester) Artifact(ctx context.Context, run *result.Run, a result.Artifact, who Visitor) (artifact.File, error) {
	file := artifact.File{Artifact: a}
	var err error
	switch {
	case a.SHA256 != "":
		file.Data, err = archive.GetBlob(ctx, in.opts.Archive, a.SHA256)
	case a.Expired:
		err = github.ErrExpired
	case a.Size > maxAttachmentBytes:
		err = refuse(github.ErrTooLarge, "its %d MiB pass the limit of %d MiB: download it from GitHub", a.Size>>20, maxAttachmentBytes>>20)
	default:
		file.Data, err = in.attached(ctx, run, artifactAttachment(a.ID), a.Size, who, func() ([]byte, error) {
			return in.opts.GitHub.Download(ctx, run.Repo, github.Artifact{Artifact: a}, maxAttachmentBytes)
		})
	}
	if err != nil {
		return file, fmt.Errorf("artifact %s: %w", a.Name, err)
	}
	return file, nil
}

// JobLog gives the end of a job's log.
func (in *Ingester) JobLog(ctx context.Context, run *result.Run, job result.Job, who Visitor) (string, error) {
	if job.Status != "completed" {
		return "", refuse(ErrConflict, "the job has not finished, so GitHub has no log for it yet")
	}
	log, err := in.attached(ctx, run, "job/"+strconv.FormatInt(job.ID, 10), maxJobLogBytes, who, func() ([]byte, error) {
		log, truncated, err := in.opts.GitHub.JobLog(ctx, run.Repo, job.ID, maxJobLogBytes)
		if truncated {
			log = append(fmt.Appendf(nil, "[Only the last %d MiB of this log were kept.]\n", maxJobLogBytes>>20), log...)
		}
		return log, err
	})
	return string(log), err
}

// SourceRow gives a row as its artifact holds it.
func (in *Ingester) SourceRow(ctx context.Context, detail result.Detail, source result.Source) (string, error) {
	at := slices.IndexFunc(detail.Artifacts, func(a result.Artifact) bool { return a.SHA256 == source.SHA256 })
	if at < 0 {
		return "", refuse(store.ErrNotFound, "the row's artifact is not among its run's")
	}
	file, err := in.Artifact(ctx, nil, detail.Artifacts[at], Visitor{})
	if err != nil {
		return "", err
	}
	row, err := artifact.SourceRow(file, source)
	return string(row), err
}
