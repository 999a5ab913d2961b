// Package evidence gives the files behind a result that no curve needs: traces, logs, telemetry
// and samples. The first request fetches and archives one, unless the [Keeper] has; later ones
// never ask GitHub. [Reader.Read] decodes a job's files into the database, once.
package evidence

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/klauspost/compress/zip"
	"golang.org/x/sync/semaphore"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/blobs"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/limits"
	"github.com/curvehouse/curvehouse/ingest/internal/parallel"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/ingest/internal/repos"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/budget"
	"github.com/curvehouse/curvehouse/store/result"
)

const (
	// maxArtifactBytes bounds an artifact that is fetched to be handed over as it is.
	maxArtifactBytes = 256 << 20
	// maxJobLogBytes of a job's log are kept, from its end.
	maxJobLogBytes = 4 << 20
	// decoders is how many jobs' files are decoded at once.
	decoders = 2
	// visitorsReads is how many reads that visitors have started go on at once.
	visitorsReads = 8
	// decodedRowBytes is about what a row takes while its file is decoded.
	decodedRowBytes = 8 << 10
)

// Config is what a Reader needs.
type Config struct {
	GitHub  *github.Client
	Archive archive.Archive
	Store   *store.Store
	Journal *journal.Journal
	Repos   *repos.Set
	Limiter *limits.Limiter
	Now     func() time.Time
}

// Reader reads evidence. It is safe for concurrent use.
type Reader struct {
	Config
	// fetching lets one request for a file or a subject go at a time, so the second finds the work done.
	fetching parallel.Locks
	decoding chan struct{}
	browsing *semaphore.Weighted
}

// NewReader gives a reader.
func NewReader(config Config) *Reader {
	return &Reader{Config: config, decoding: make(chan struct{}, decoders), browsing: semaphore.NewWeighted(visitorsReads)}
}

// Open gives the original bytes of one of a run's artifacts, on disk.
func (r *Reader) Open(ctx context.Context, run *result.Run, a result.Artifact, who limits.Visitor) (*blobs.File, error) {
	if err := checkHandOver(a); err != nil {
		return nil, err
	}
	return r.open(ctx, run, r.visitor(who), a)
}

// Artifact is Open for an artifact that is wanted in memory.
func (r *Reader) Artifact(ctx context.Context, run *result.Run, a result.Artifact, who limits.Visitor) (artifact.File, error) {
	return r.load(ctx, run, r.visitor(who), a)
}

// checkHandOver refuses an artifact that is too large to be fetched and handed over as it is.
func checkHandOver(a result.Artifact) error {
	if isOnGitHub(a) && a.Size > maxArtifactBytes {
		return fmt.Errorf("artifact %s: %w", a.Name, tooLarge(a, maxArtifactBytes))
	}
	return nil
}

func (r *Reader) load(ctx context.Context, run *result.Run, p *payer, a result.Artifact) (artifact.File, error) {
	file := artifact.File{Artifact: a}
	if err := checkHandOver(a); err != nil {
		return file, err
	}
	sha, err := r.fetchOne(ctx, run, p, a)
	if err == nil {
		file.Data, err = r.loadBlob(ctx, sha, 2)
	}
	if err == nil {
		err = budget.Spend(ctx, 2*unzippedSize(file.Data))
	}
	if err != nil {
		return file, fmt.Errorf("artifact %s: %w", a.Name, err)
	}
	return file, nil
}

// unzippedSize is the most that one file in an artifact unpacks to.
func unzippedSize(data []byte) (size int64) {
	zipped, _ := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if zipped == nil {
		return int64(len(data))
	}
	for _, member := range zipped.File {
		size = max(size, int64(min(member.UncompressedSize64, artifact.MaxUnzippedBytes)))
	}
	return size
}

// JobLog gives the end of a job's log.
func (r *Reader) JobLog(ctx context.Context, run *result.Run, job result.Job, who limits.Visitor) (string, error) {
	if job.Status != "completed" {
		return "", refusal.Conflict("the job has not finished, so GitHub has no log for it yet")
	}
	file := &attachment{key: ledger.JobKey(job.ID), size: maxJobLogBytes, download: func(ctx context.Context, to *os.File) (string, error) {
		log, truncated, err := r.GitHub.JobLog(ctx, run.Repo, job.ID, maxJobLogBytes)
		if err != nil {
			return "", err
		}
		if truncated {
			notice := fmt.Appendf(nil, "[Only the last %d MiB of this log were kept.]\n", maxJobLogBytes>>20)
			log = append(notice, log...)
		}
		_, err = to.Write(log)
		return encode.Hash(log), err
	}}
	if err := r.attach(ctx, run, r.visitor(who), []*attachment{file}); err != nil || file.err != nil {
		return "", cmp.Or(err, file.err)
	}
	// Searching it for errors takes as long as work that holds several times as much.
	log, err := r.loadBlob(ctx, file.sha, 8)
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
