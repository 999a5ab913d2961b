package ingest

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

// What anonymous visitors may make us ask of GitHub.
const (
	clientBurst, clientEvery   = 30, 30 * time.Second
	overallBurst, overallEvery = 120, 10 * time.Second
	// A check for a new attempt is one conditional request, so it has a looser limit.
	checkBurst, checkEvery = 60, time.Second
	// quotaReserve is the share of the hourly quota that only sync and admins use.
	quotaReserve = 0.25
	// DefaultAnonymousBytes is the daily download budget of all visitors together.
	DefaultAnonymousBytes = 2 << 30

	recheckRunning  = 3 * time.Second
	recheckFinished = 10 * time.Second
	rememberMiss    = time.Minute
	rememberFault   = 5 * time.Second
	visitTimeout    = 10 * time.Minute
	budgetNote      = "visitors/bytes"
)

// Visitor is whoever opened a page.
type Visitor struct {
	// Address tells clients apart for the rate limit.
	Address string
	// Trusted visitors are signed in, and have no limits.
	Trusted bool
	// admitted is set once a request that needs several downloads has been counted.
	admitted bool
}

// Fetch is a fetch that a visitor's link started. All who open the link share it.
type Fetch struct {
	done  chan struct{}
	began time.Time
	// news is set once GitHub is known to have more than what is stored.
	news  atomic.Bool
	mu    sync.Mutex
	step  Step
	err   error
	until time.Time
}

// Done is closed when the fetch has ended.
func (f *Fetch) Done() <-chan struct{} { return f.done }

// Await waits for the fetch to end, until so long after it began: check while
// it is asking whether there is news, and news once there is.
func (f *Fetch) Await(ctx context.Context, check, news time.Duration) {
	for _, limit := range []time.Duration{check, news} {
		select {
		case <-f.done:
		case <-ctx.Done():
		case <-time.After(time.Until(f.began.Add(limit))):
		}
		if !f.news.Load() {
			return
		}
	}
}

// HasNews reports whether GitHub is known to have more than was stored when the fetch began.
func (f *Fetch) HasNews() bool { return f.news.Load() }

// State gives the progress so far, whether the fetch has ended, and how.
func (f *Fetch) State() (step Step, ended bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.step, !f.until.IsZero(), f.err
}

func (f *Fetch) end(err error, until time.Time) *Fetch {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.err, f.until = err, until
	close(f.done)
	return f
}

func (f *Fetch) current(now time.Time) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.until.IsZero() || now.Before(f.until)
}

type visits struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu              sync.Mutex
	fetches         *otter.Cache[string, *Fetch]
	clients         *otter.Cache[string, *rate.Limiter]
	overall, checks *rate.Limiter
	budgeting       sync.Mutex
}

func newVisits() *visits {
	v := &visits{
		fetches: otter.Must(&otter.Options[string, *Fetch]{MaximumSize: 10_000}),
		clients: otter.Must(&otter.Options[string, *rate.Limiter]{MaximumSize: 10_000}),
		overall: rate.NewLimiter(rate.Every(overallEvery), overallBurst),
		checks:  rate.NewLimiter(rate.Every(checkEvery), checkBurst),
	}
	v.ctx, v.cancel = context.WithCancel(context.Background())
	return v
}

func (v *visits) close() {
	v.mu.Lock()
	v.cancel()
	v.mu.Unlock()
	v.running.Wait()
}

// Want makes sure that a run named in a link is being fetched or, if it is
// stored, checked for news. It never waits and never publishes. It gives nil
// when there is nothing to ask GitHub.
func (in *Ingester) Want(id string, who Visitor) *Fetch {
	v, run := in.visits, in.View().Run(id)
	known := run != nil && run.Origin != ""
	if known {
		if _, ours := in.configured(run.Repo); !ours || in.opts.Replica || run.Origin != result.FromGitHub || !in.opts.GitHub.HasToken() {
			return nil
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if f, ok := v.fetches.GetIfPresent(id); ok && f.current(in.opts.Now()) {
		return f
	}
	f := &Fetch{done: make(chan struct{}), began: time.Now(), step: Step{Message: "Looking for run " + id + " on GitHub"}}
	var refused error
	switch {
	case v.ctx.Err() != nil:
		refused = v.ctx.Err()
	case known && (!v.checks.Allow() || in.checkQuota(who) != nil):
		return nil
	case !known && (in.opts.Replica || !result.IsLocal(id)):
		refused = in.admit(who)
	}
	if refused != nil {
		return f.end(refused, in.opts.Now())
	}
	v.fetches.Set(id, f)
	v.running.Go(func() {
		err := in.visit(id, who, func(step Step) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.step = step
			f.news.Store(true)
		})
		f.end(err, in.opts.Now().Add(quietTime(in.View().Run(id), err)))
	})
	return f
}

// quietTime is how long an answer stands before GitHub is asked again.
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

func (in *Ingester) visit(id string, who Visitor, progress Progress) error {
	ctx, cancel := context.WithTimeout(in.visits.ctx, visitTimeout)
	defer cancel()
	run, err := in.locate(ctx, id, "")
	if err != nil {
		return err
	}
	if stored := in.View().Run(id); stored != nil && stored.Origin != "" {
		l, err := in.ledger(ctx, id)
		if err != nil {
			return err
		}
		if run.Attempt <= l.Latest.Attempt && (l.pinned() || !stored.Incomplete) {
			return nil
		}
	}
	return in.fetchLocated(ctx, run, fetchOptions{actor: "link", progress: progress, charge: func(bytes int64) error { return in.charge(ctx, who, bytes) }})
}

// admit counts one first fetch against a visitor's limits.
func (in *Ingester) admit(who Visitor) error {
	if in.opts.Replica {
		return ErrReplica
	}
	if who.Trusted {
		return nil
	}
	if err := in.checkQuota(who); err != nil || who.admitted {
		return err
	}
	client, _ := in.visits.clients.SetIfAbsent(who.Address, rate.NewLimiter(rate.Every(clientEvery), clientBurst))
	if !client.Allow() || !in.visits.overall.Allow() {
		return refuse(ErrLimited, "too many fetches from GitHub were asked for just now: try again in a minute, or sign in")
	}
	return nil
}

func (in *Ingester) checkQuota(who Visitor) error {
	q := in.opts.GitHub.Quota()
	if who.Trusted || q.Remaining == 0 || float64(q.Remaining) >= quotaReserve*float64(q.Limit) || !in.opts.Now().Before(q.Reset) {
		return nil // with none left, the client's own error says until when
	}
	return refuse(ErrLimited, "the rest of the GitHub quota is kept for sync until %s: try again then, or sign in", q.Reset.UTC().Format("15:04 UTC"))
}

// charge spends of the visitors' daily bytes. The count survives a restart.
func (in *Ingester) charge(ctx context.Context, who Visitor, bytes int64) error {
	if who.Trusted {
		return nil
	}
	in.visits.budgeting.Lock()
	defer in.visits.budgeting.Unlock()
	notes, err := in.opts.Store.Notes(ctx, budgetNote)
	if err != nil {
		return err
	}
	today := budgetNote + "/" + result.Day(in.now())
	spent, _ := strconv.ParseInt(notes[today], 10, 64) // none yet today
	if spent+bytes > in.opts.AnonymousBytes {
		return refuse(ErrLimited, "visitors' downloads from GitHub would pass today's budget of %d MiB: sign in, or ask an operator to run `curvehouse ingest`", in.opts.AnonymousBytes>>20)
	}
	for key := range notes {
		notes[key] = ""
	}
	notes[today] = strconv.FormatInt(spent+bytes, 10)
	return in.opts.Store.PutNotes(ctx, notes)
}
