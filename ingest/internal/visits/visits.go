// Package visits fetches in the background the runs that visitors' links name,
// once for all who open a link, and runs other slow work that a link asks for. It never publishes.
package visits

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/semaphore"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/fetch"
	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/limits"
	"github.com/curvehouse/curvehouse/ingest/internal/progress"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/ingest/internal/repos"
	"github.com/curvehouse/curvehouse/internal/panics"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

// How long an answer stands before GitHub is asked again.
const (
	recheckRunning  = 3 * time.Second
	recheckFinished = 10 * time.Second
	rememberMiss    = time.Minute
	rememberFault   = 5 * time.Second
)

const (
	fetchTimeout = 10 * time.Minute
	workTimeout  = time.Hour
	// anonymousDownloads is how many runs are fetched at once for visitors who are not trusted, as each is held in memory.
	anonymousDownloads = 4
)

// Config is what a Tracker needs.
type Config struct {
	GitHub  *github.Client
	Journal *journal.Journal
	Repos   *repos.Set
	Fetcher *fetch.Fetcher
	Limiter *limits.Limiter
	Log     *slog.Logger
	Now     func() time.Time
}

// Tracker starts and remembers fetches. It is safe for concurrent use.
type Tracker struct {
	config Config
	// ctx outlives the request that started a fetch, and ends with Close.
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	// downloading counts the anonymous downloads under way.
	downloading *semaphore.Weighted

	mu      sync.Mutex
	fetches *otter.Cache[string, *Fetch]
}

// New gives a tracker, which must be closed.
func New(config Config) *Tracker {
	t := &Tracker{config: config, fetches: otter.Must(&otter.Options[string, *Fetch]{MaximumSize: 10_000})}
	t.downloading = semaphore.NewWeighted(anonymousDownloads)
	t.ctx, t.cancel = context.WithCancel(context.Background())
	return t
}

// Close ends the fetches, and waits for them.
func (t *Tracker) Close() {
	t.mu.Lock()
	t.cancel()
	t.mu.Unlock()
	t.running.Wait()
}

// Want makes sure that a run is being fetched or, if it is stored, checked for
// a new attempt. It never waits, and gives nil when there is nothing to ask GitHub.
func (t *Tracker) Want(id string, who limits.Visitor) *Fetch {
	run := t.config.Journal.View().Run(id)
	stored := run != nil && run.Origin != ""
	if stored && !t.canCheck(run) {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if f, ok := t.fetches.GetIfPresent(id); ok && f.stands(t.config.Now()) {
		return f
	}
	var refused error
	switch {
	case t.ctx.Err() != nil:
		refused = t.ctx.Err()
	case stored && !t.config.Limiter.AllowCheck(who):
		return nil
	case !stored && (t.config.Journal.Replica() || !result.IsLocal(id)):
		refused = t.config.Limiter.Admit(who)
	}
	f := newFetch("Looking for run " + id + " on GitHub")
	if refused != nil {
		f.end(refused, t.config.Now())
		return f
	}
	t.fetches.Set(id, f)
	t.running.Go(func() {
		err := t.catch(id, func() error { return t.fetchIfNewer(id, who, f.report) })
		f.end(err, t.config.Now().Add(quietTime(t.config.Journal.View().Run(id), err)))
	})
	return f
}

// Start does some work in the background, once for all who ask for it by one name. A failure stands for a while.
func (t *Tracker) Start(name, message string, work func(context.Context, progress.Func) error) *Fetch {
	t.mu.Lock()
	defer t.mu.Unlock()
	if f, ok := t.fetches.GetIfPresent(name); ok && f.stands(t.config.Now()) {
		return f
	}
	return t.start(name, message, 0, work)
}

// Question is something to ask GitHub on a visitor's behalf.
type Question struct {
	Name, Message string
	// Answered says that an earlier answer is stored, so that asking is only a check.
	Answered bool
	// Anew takes no answer that had come before it was asked for.
	Anew bool
	Ask  func(context.Context) error
}

// Ask is Start within a visitor's limits. An answer stands for a while too.
func (t *Tracker) Ask(q Question, who limits.Visitor) *Fetch {
	t.mu.Lock()
	defer t.mu.Unlock()
	if f, ok := t.fetches.GetIfPresent(q.Name); ok && f.stands(t.config.Now()) {
		if _, ended, _ := f.State(); !ended || !q.Anew {
			return f
		}
	}
	var refused error
	switch {
	case t.config.Journal.Replica():
		refused = refusal.ErrReplica
	case !t.config.GitHub.HasToken():
		refused = github.ErrNoToken
	case !q.Answered || who.Trusted || !t.config.Limiter.AllowCheck(who):
		refused = t.config.Limiter.Admit(who)
	}
	if refused != nil {
		f := newFetch(q.Message)
		f.end(refused, t.config.Now())
		return f
	}
	return t.start(q.Name, q.Message, recheckFinished, func(ctx context.Context, _ progress.Func) error { return q.Ask(ctx) })
}

// start begins work whose success stands for so long. The caller holds t.mu.
func (t *Tracker) start(name, message string, stands time.Duration, work func(context.Context, progress.Func) error) *Fetch {
	f := newFetch(message)
	if t.ctx.Err() != nil {
		f.end(t.ctx.Err(), t.config.Now())
		return f
	}
	t.fetches.Set(name, f)
	t.running.Go(func() {
		ctx, cancel := context.WithTimeout(t.ctx, workTimeout)
		defer cancel()
		err := t.catch(name, func() error { return work(ctx, f.report) })
		if err != nil {
			stands = rememberFault
		}
		f.end(err, t.config.Now().Add(stands))
	})
	return f
}

// catch logs a panic in some work, as nobody may be waiting to hear of it.
func (t *Tracker) catch(name string, work func() error) error {
	err := panics.Catch(work)
	if errors.Is(err, panics.ErrBug) {
		t.config.Log.Error("a visitor's fetch failed", "fetch", name, "error", err, panics.Stack(err))
	}
	return err
}

// canCheck reports whether GitHub can be asked about a stored run.
func (t *Tracker) canCheck(run *result.Run) bool {
	return t.config.Repos.Has(run.Repo) && !t.config.Journal.Replica() && run.Origin == result.FromGitHub && t.config.GitHub.HasToken()
}

// quietTime is how long an answer stands.
func quietTime(run *result.Run, err error) time.Duration {
	switch {
	case errors.Is(err, store.ErrNotFound):
		return rememberMiss
	case err != nil || run == nil:
		return rememberFault
	case !run.Finished():
		return recheckRunning
	}
	return recheckFinished
}

func (t *Tracker) fetchIfNewer(id string, who limits.Visitor, report progress.Func) error {
	ctx, cancel := context.WithTimeout(t.ctx, fetchTimeout)
	defer cancel()
	run, err := t.config.Repos.Locate(ctx, id, "")
	if err != nil {
		return err
	}
	if stored := t.config.Journal.View().Run(id); stored != nil && stored.Origin != "" {
		l, err := t.config.Journal.Ledger(ctx, id)
		if err != nil {
			return err
		}
		if run.Attempt <= l.Latest.Attempt && (l.Pinned() || !stored.Incomplete) {
			return nil
		}
	}
	if !who.Trusted {
		if err := t.downloading.Acquire(ctx, 1); err != nil {
			return err
		}
		defer t.downloading.Release(1)
	}
	charge := func(size int64) error { return t.config.Limiter.Charge(ctx, who, size) }
	return t.config.Fetcher.Located(ctx, run, fetch.Options{Actor: "link", Progress: report, Charge: charge})
}
