// Package ingest brings runs into the warehouse and moves them through their
// states: fetch, archive, decode, commit.
//
// Every change takes one path. Its bytes go to the archive, then an entry that
// names them is appended to the archive's journal, and only then is that entry
// applied to the database. A restart, a replica and a rebuild apply the same
// entries with the same code.
package ingest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
)

// The kinds of refusal, for errors.Is. A missing thing is store.ErrNotFound.
var (
	ErrInvalid  = errors.New("invalid input")
	ErrConflict = errors.New("not possible in this state")
	ErrLimited  = errors.New("over a limit")
	ErrReplica  = errors.New("this is a read-only replica; changes go to the writer")
)

// refusal is an error whose whole text is meant for the user.
type refusal struct {
	kind error
	text string
}

func (r refusal) Error() string { return r.text }
func (r refusal) Unwrap() error { return r.kind }

func refuse(kind error, format string, args ...any) error {
	return refusal{kind, fmt.Sprintf(format, args...)}
}

// Options configure an Ingester.
type Options struct {
	Store   *store.Store
	Archive archive.Archive
	GitHub  *github.Client
	// Repos are the only repositories fetched from. The first holds the official runs.
	Repos  []string
	Policy Policy
	// OfficialWorkflows publish, and SweepWorkflows measure pull requests. The
	// defaults cover the benchmark as it has been since December 2025.
	OfficialWorkflows, SweepWorkflows []string
	// ResultArtifacts are patterns of names to read as results, beside the known
	// ones. IgnoredArtifacts only look like results, and raise no Drift.
	ResultArtifacts, IgnoredArtifacts []string
	// ResultSchema is the newest result_schema_version that raises no Drift, if
	// it is newer than the one that the decoder was written for.
	ResultSchema int
	// AllowPrivate admits runs of private repositories.
	AllowPrivate bool
	// Catalog extends the built-in catalog. Nil keeps the extension in force.
	Catalog []byte
	// Replica follows the archive and never writes to it.
	Replica bool
	// SkipDamaged leaves a run empty, with its problem, when its archived bytes
	// are lost. Otherwise that stops the work.
	SkipDamaged bool
	// Band is the review's noise band in percent.
	Band float64

	// StageLabels lists the labels of which a sweep's PR must have had one for
	// a comment to stage it. Empty requires none.
	StageLabels []string
	// ReviewComments posts a review on the PR of each finished sweep.
	ReviewComments bool
	// PublicURL starts the links in comments.
	PublicURL string
	// AnonymousBytes is how much visitors may have downloaded in one UTC day.
	AnonymousBytes int64

	Log *slog.Logger
	// Now replaces the clock in tests.
	Now func() time.Time
}

// Ingester is the one writer of a warehouse. It is safe for concurrent use.
type Ingester struct {
	opts   Options
	policy policy

	// committing orders journal entries. behind is set while the archive may
	// hold an entry that the database lacks.
	committing sync.Mutex
	behind     atomic.Bool
	// decoded is set, under committing, once the stored rows are known to be this version's.
	decoded bool
	// collecting keeps a prune from deleting bytes that a change is about to name.
	collecting sync.RWMutex

	// unpacking lets one download at a time be unzipped, so that visitors' memory does not add up.
	unpacking sync.Mutex

	fetching runLocks
	syncing  sync.Mutex
	status   syncStatus
	visits   *visits
	queue    *queue
}

// Open brings the database up to date with the archive. If the archive cannot
// be reached but the database has data, it opens anyway and catches up later.
func Open(ctx context.Context, opts Options) (*Ingester, error) {
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	if opts.Now == nil {
		opts.Now = time.Now
	}
	in := &Ingester{opts: opts, policy: policyOf(opts), visits: newVisits(), queue: newQueue()}
	if opts.Catalog != nil {
		if _, err := catalog.Default().Extend(opts.Catalog); err != nil {
			return nil, err
		}
	}
	in.behind.Store(true)
	err := in.CatchUp(ctx)
	if err != nil && (in.View().Seq() == 0 || errors.Is(err, archive.ErrNewer) || errors.Is(err, errForeignArchive)) {
		return nil, err
	}
	if err != nil {
		opts.Log.Warn("the archive cannot be read; serving what the database holds", "error", err)
	}
	return in, in.loadStatus(ctx)
}

// View gives the warehouse as it is now.
func (in *Ingester) View() *store.View { return in.opts.Store.View() }

// now is in whole seconds, as GitHub's times and every export are.
func (in *Ingester) now() time.Time { return in.opts.Now().UTC().Truncate(time.Second) }

// Run does the background work until ctx ends: queued webhooks, catching up
// with the archive and, if every is not 0, polling GitHub.
func (in *Ingester) Run(ctx context.Context, every time.Duration) {
	var work sync.WaitGroup
	repeat := func(interval time.Duration, name string, step func() error) {
		work.Go(func() {
			for ctx.Err() == nil {
				if err := step(); err != nil && ctx.Err() == nil {
					in.opts.Log.Warn(name+" failed", "error", err)
				}
				select {
				case <-ctx.Done():
				case <-time.After(interval):
				}
			}
		})
	}
	repeat(2*time.Second, "catching up with the archive", func() error {
		if in.opts.Replica || in.behind.Load() {
			return in.CatchUp(ctx)
		}
		return nil
	})
	if !in.opts.Replica {
		work.Go(func() { in.work(ctx) })
		if every > 0 && in.opts.GitHub.HasToken() {
			var logged []Drift
			repeat(every, "sync", func() error {
				_, err := in.Sync(ctx, time.Time{}, nil)
				logged = in.logDrift(logged)
				return err
			})
		}
	}
	work.Wait()
}

// Close ends the fetches that visitors started.
func (in *Ingester) Close() { in.visits.close() }

const extensionNote = "catalog/extension"

// declareCatalog journals the catalog if it is not the one in force: after a
// new --catalog file, or an upgrade. The caller holds in.committing.
func (in *Ingester) declareCatalog(ctx context.Context) error {
	notes, err := in.opts.Store.Notes(ctx, extensionNote)
	if err != nil {
		return err
	}
	extension := cmp.Or(string(in.opts.Catalog), notes[extensionNote], "{}")
	resolved, err := catalog.Default().Extend([]byte(extension))
	if err != nil {
		return err
	}
	wanted := toJSON(resolved)
	if extension == notes[extensionNote] && bytes.Equal(wanted, toJSON(in.View().Catalog())) {
		return nil
	}
	return in.publishEntry(ctx, entry{Actor: "settings", Catalog: &catalogRecord{Extension: extension, Resolved: wanted}}, nil)
}

// toJSON marshals this package's own types, which hold nothing that JSON lacks.
func toJSON[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// Progress hears what a long job is doing. It may be nil.
type Progress func(Step)

// Step is one report of progress. Total is 0 when there is nothing to count.
type Step struct {
	Message string `json:"message"`
	Done    int    `json:"done,omitempty"`
	Total   int    `json:"total,omitempty"`
}

func (p Progress) step(done, total int, format string, args ...any) {
	if p != nil {
		p(Step{fmt.Sprintf(format, args...), done, total})
	}
}

// checkRunID guards the calls that can make a run which GitHub has not named.
func checkRunID(id string) error {
	if !result.ValidRunID(id) {
		return refuse(ErrInvalid, "%.80q is not a run's ID, such as 27406714195 or local-0123abcd", id)
	}
	return nil
}

// stored gives a run that has been fetched or imported.
func (in *Ingester) stored(id string) (*result.Run, error) {
	if run := in.View().Run(id); run != nil && run.Origin != "" {
		return run, nil
	}
	return nil, refuse(store.ErrNotFound, "run %s is not in the warehouse: check the ID, or ingest or import it first", id)
}

// runLocks lets one fetch of a run go at a time, so the second finds the
// first's downloads.
type runLocks struct{ held sync.Map }

func (l *runLocks) lock(ctx context.Context, id string) (unlock func(), err error) {
	mine := make(chan struct{})
	for {
		other, taken := l.held.LoadOrStore(id, mine)
		if !taken {
			return func() { l.held.Delete(id); close(mine) }, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
