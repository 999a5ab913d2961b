package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

const (
	// maxAttachmentBytes bounds an artifact that is fetched on demand.
	maxAttachmentBytes = 256 << 20
	// maxJobLogBytes of a job's log are kept, from its end.
	maxJobLogBytes = 4 << 20
	// maxServerLogBytes of a point's server log are shown.
	maxServerLogBytes = 32 << 20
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

// firstOf reads candidate artifacts until one gives what is wanted.
func (in *Ingester) firstOf(ctx context.Context, run *result.Run, what string, who Visitor, choose func([]result.Artifact) []result.Artifact, read func(artifact.File) error) error {
	detail, err := in.View().Detail(ctx, run.ID)
	if err != nil {
		return err
	}
	err = refuse(store.ErrNotFound, "run %s has no %s in its known artifacts", run.ID, what)
	for _, candidate := range choose(detail.Artifacts) {
		var file artifact.File
		if file, err = in.Artifact(ctx, run, candidate, who); errors.Is(err, github.ErrExpired) {
			continue
		} else if err != nil {
			return err
		}
		if err = read(file); err == nil {
			return nil
		}
		err = refuse(store.ErrNotFound, "artifact %s holds no %s: %v", candidate.Name, what, err)
	}
	return err
}

// ServerLog gives the log of the server that a point measured.
func (in *Ingester) ServerLog(ctx context.Context, p curve.Point, who Visitor) (log string, err error) {
	err = in.firstOf(ctx, p.Run, "server log for this point", who,
		func(all []result.Artifact) []result.Artifact {
			return artifact.ServerLogsOf(p.Point, all, in.View().Catalog())
		},
		func(file artifact.File) error {
			text, truncated, err := artifact.ServerLog(file, maxServerLogBytes)
			if log = text; truncated {
				log += fmt.Sprintf("\n[Cut at %d MiB; the artifact holds the whole log.]\n", maxServerLogBytes>>20)
			}
			return err
		})
	return log, err
}

// Samples gives an eval's documents under the filter of its headline score.
func (in *Ingester) Samples(ctx context.Context, e curve.Eval, who Visitor) (samples []result.Sample, err error) {
	err = in.firstOf(ctx, e.Run, "samples for this eval", who,
		func(all []result.Artifact) []result.Artifact {
			return artifact.SampleArtifactsOf(e.Eval, all, in.View().Catalog())
		},
		func(file artifact.File) (err error) {
			if samples, err = artifact.Samples(file, e.Eval); err == nil && len(samples) == 0 {
				err = errors.New("it has none of this task")
			}
			return err
		})
	return samples, err
}
