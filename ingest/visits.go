package ingest

import (
	"context"
	"time"

	"github.com/curvehouse/curvehouse/ingest/internal/limits"
	"github.com/curvehouse/curvehouse/ingest/internal/visits"
)

// Visitor is whoever opened a page.
type Visitor struct {
	// Address tells clients apart for the rate limit.
	Address string
	// Trusted visitors are signed in, and have no limits.
	Trusted bool
}

func (v Visitor) internal() limits.Visitor {
	return limits.Visitor{Address: v.Address, Trusted: v.Trusted}
}

// Want makes sure that a run named in a link is being fetched or, if it is
// stored, checked for a new attempt. It never waits and never publishes. It
// gives nil when there is nothing to ask GitHub.
func (in *Ingester) Want(id string, who Visitor) *Fetch {
	return (*Fetch)(in.visits.Want(id, who.internal()))
}

// Fetch is a fetch that a visitor's link started. All who open the link share it.
type Fetch visits.Fetch

func (f *Fetch) internal() *visits.Fetch { return (*visits.Fetch)(f) }

// Done is closed when the fetch has ended.
func (f *Fetch) Done() <-chan struct{} { return f.internal().Done() }

// Await waits for the fetch to end, until so long after it began: check while
// it is asking whether GitHub has more, and download once it has.
func (f *Fetch) Await(ctx context.Context, check, download time.Duration) {
	f.internal().Await(ctx, check, download)
}

// HasNews reports whether GitHub is known to have more than was stored when the fetch began.
func (f *Fetch) HasNews() bool { return f.internal().FoundMore() }

// State gives the progress so far, whether the fetch has ended, and how.
func (f *Fetch) State() (step Step, ended bool, err error) {
	last, ended, err := f.internal().State()
	return Step(last), ended, err
}
