package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/blobs"
	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/limits"
	"github.com/curvehouse/curvehouse/ingest/internal/parallel"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/internal/spool"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/budget"
	"github.com/curvehouse/curvehouse/store/result"
)

// retention is how long GitHub keeps a run unless it is told otherwise.
const retention = 90 * 24 * time.Hour

// hashingBytes is the most that opening a file counts as.
const hashingBytes = 20 << 20

// payer is on whose account files are downloaded. One request or task has one payer.
type payer struct {
	actor   string
	limiter *limits.Limiter
	who     limits.Visitor
	// refused, once set, is the answer to every further download.
	refused error
}

func (r *Reader) visitor(who limits.Visitor) *payer {
	return &payer{actor: "link", limiter: r.Limiter, who: who}
}

func (p *payer) pay(ctx context.Context, size int64) error {
	if p.refused != nil {
		return p.refused
	}
	if err := p.limiter.Admit(p.who); err != nil {
		return err
	}
	p.who.Admitted = true
	return p.limiter.Charge(ctx, p.who, size)
}

// attachment is a file that is fetched after its run.
type attachment struct {
	// key names it in its run's ledger.
	key  string
	size int64
	// download writes it to an empty file, and gives its hash.
	download func(ctx context.Context, to *os.File) (string, error)

	// attach sets one of these.
	sha string
	err error
}

// attach finds some files in the archive, or streams them there from GitHub, with one entry in the journal for all.
// Each has its own outcome. The error is one that keeps any of them from being used.
func (r *Reader) attach(ctx context.Context, run *result.Run, p *payer, files []*attachment) error {
	return budget.Idle(ctx, func(ctx context.Context) error { return r.attachNow(ctx, run, p, files) })
}

func (r *Reader) attachNow(ctx context.Context, run *result.Run, p *payer, files []*attachment) error {
	// Taken in one order, the locks of two requests cannot wait for each other.
	files = slices.SortedFunc(slices.Values(files), func(a, b *attachment) int { return cmp.Compare(a.key, b.key) })
	for _, file := range files {
		unlock, err := r.fetching.Lock(ctx, file.key)
		if err != nil {
			return err
		}
		defer unlock()
	}
	l, err := r.Journal.Ledger(ctx, run.ID)
	if err != nil {
		return err
	}
	var todo []*attachment
	for _, file := range files {
		file.sha = l.Attached[file.key]
		switch {
		case file.sha != "":
		case slices.Contains(l.Gone, file.key):
			file.err = github.ErrExpired
		case !r.Repos.Has(run.Repo):
			file.err = refusal.New(store.ErrNotFound, "it is not archived, and run %s is not in a configured repository", run.ID)
		default:
			file.err = p.pay(ctx, file.size)
			if file.err == nil {
				todo = append(todo, file)
			}
		}
	}
	if len(todo) == 0 {
		return nil
	}
	release := r.Journal.KeepBlobs()
	defer release()
	err = parallel.Each(ctx, len(todo), func(ctx context.Context, i int) error {
		todo[i].sha, todo[i].err = r.store(ctx, todo[i])
		return nil
	})
	if err != nil {
		return err
	}
	op := ledger.Op{RunID: run.ID, Attach: map[string]string{}}
	for _, file := range todo {
		if file.err == nil {
			op.Attach[file.key] = file.sha
		} else if errors.Is(file.err, github.ErrExpired) {
			op.Gone = append(op.Gone, file.key)
		}
	}
	return r.Journal.Commit(ctx, p.actor, r.Journal.NewBatch(), func(c *journal.Change) error {
		c.Add(l, op)
		return nil
	})
}

func (r *Reader) store(ctx context.Context, file *attachment) (string, error) {
	scratch, err := spool.Scratch()
	if err != nil {
		return "", err
	}
	defer scratch.Close()
	sha, err := file.download(ctx, scratch)
	if err != nil {
		return "", err
	}
	data, err := blobs.Whole(scratch)
	if err == nil {
		err = blobs.PutFile(ctx, r.Archive, sha, data)
	}
	if err != nil {
		return "", err
	}
	return sha, nil
}

// fetched is an artifact with its hash, or with the reason that it has none.
type fetched struct {
	result.Artifact
	err error
}

// fetch makes sure that some of a run's artifacts are archived, and gives them in the same order.
func (r *Reader) fetch(ctx context.Context, run *result.Run, p *payer, artifacts []result.Artifact) ([]fetched, error) {
	outcomes := make([]fetched, len(artifacts))
	var files []*attachment
	places := map[*attachment]int{}
	for i, a := range artifacts {
		outcomes[i].Artifact = a
		switch {
		case a.SHA256 != "":
		case a.Expired:
			outcomes[i].err = github.ErrExpired
		case a.Size > artifact.MaxEvidenceBytes:
			outcomes[i].err = tooLarge(a, artifact.MaxEvidenceBytes)
		default:
			file := r.attachmentOf(run, a)
			files = append(files, file)
			places[file] = i
		}
	}
	if len(files) == 0 {
		return outcomes, nil
	}
	err := r.attach(ctx, run, p, files)
	for file, i := range places {
		outcomes[i].SHA256, outcomes[i].err = file.sha, file.err
	}
	return outcomes, err
}

func (r *Reader) fetchOne(ctx context.Context, run *result.Run, p *payer, a result.Artifact) (sha string, err error) {
	outcomes, err := r.fetch(ctx, run, p, []result.Artifact{a})
	return outcomes[0].SHA256, cmp.Or(err, outcomes[0].err)
}

func tooLarge(a result.Artifact, limit int64) error {
	return refusal.New(github.ErrTooLarge, "its %d MiB pass the limit of %d MiB: download it from GitHub", a.Size>>20, limit>>20)
}

func (r *Reader) attachmentOf(run *result.Run, a result.Artifact) *attachment {
	return &attachment{key: ledger.ArtifactKey(a.ID), size: a.Size, download: func(ctx context.Context, to *os.File) (string, error) {
		// What was paid for bounds it, with room for an old upload, whose size was listed otherwise.
		sha, err := r.GitHub.DownloadTo(ctx, run.Repo, github.Artifact{Artifact: a}, max(2*a.Size, maxArtifactBytes), to)
		// Sooner than this, a 404 may only mean that the token cannot see the repository.
		if errors.Is(err, github.ErrNotFound) && r.Now().Sub(a.CreatedAt) > retention {
			err = github.ErrExpired
		}
		return sha, err
	}}
}

// open gives one artifact from the archive, after fetching it if need be.
func (r *Reader) open(ctx context.Context, run *result.Run, p *payer, a result.Artifact) (*blobs.File, error) {
	sha, err := r.fetchOne(ctx, run, p, a)
	var file *blobs.File
	if err == nil {
		// Checking its hash holds nothing, but takes time.
		err = budget.Spend(ctx, min(a.Size/4, hashingBytes))
	}
	if err == nil {
		file, err = r.openBlob(ctx, sha)
	}
	if err != nil {
		return nil, fmt.Errorf("artifact %s: %w", a.Name, err)
	}
	return file, nil
}
