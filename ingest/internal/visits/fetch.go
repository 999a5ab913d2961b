package visits

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/curvehouse/curvehouse/ingest/internal/progress"
)

// Fetch is a fetch that a visitor's link started. All who open the link share it.
type Fetch struct {
	done  chan struct{}
	began time.Time
	// foundMore is set once GitHub is known to have more than what is stored.
	foundMore atomic.Bool

	mu   sync.Mutex
	step progress.Step
	err  error
	// standsUntil is zero until the fetch has ended.
	standsUntil time.Time
}

func newFetch(message string) *Fetch {
	return &Fetch{done: make(chan struct{}), began: time.Now(), step: progress.Step{Message: message}}
}

// Done is closed when the fetch has ended.
func (f *Fetch) Done() <-chan struct{} { return f.done }

// Await waits for the fetch to end, until so long after it began: check while
// it is asking whether GitHub has more, and download once it has.
func (f *Fetch) Await(ctx context.Context, check, download time.Duration) {
	f.wait(ctx, check)
	if f.FoundMore() {
		f.wait(ctx, download)
	}
}

func (f *Fetch) wait(ctx context.Context, limit time.Duration) {
	select {
	case <-f.done:
	case <-ctx.Done():
	case <-time.After(time.Until(f.began.Add(limit))):
	}
}

// FoundMore reports whether GitHub is known to have more than was stored when the fetch began.
func (f *Fetch) FoundMore() bool { return f.foundMore.Load() }

// State gives the progress so far, whether the fetch has ended, and how.
func (f *Fetch) State() (step progress.Step, ended bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.step, !f.standsUntil.IsZero(), f.err
}

// report hears the download, which starts only when there is more to fetch.
func (f *Fetch) report(step progress.Step) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.step = step
	f.foundMore.Store(true)
}

func (f *Fetch) end(err error, standsUntil time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.err = err
	f.standsUntil = standsUntil
	close(f.done)
}

// stands reports whether the fetch is under way, or recent enough to answer for another.
func (f *Fetch) stands(now time.Time) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.standsUntil.IsZero() || now.Before(f.standsUntil)
}
