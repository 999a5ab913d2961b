// Package admit is the one limit on costly work. Work is weighed by the memory that it
// says it needs, through package budget, so no route has to guess that from its URL.
//
// Work starts in the light lane. Once it has spent more than an ordinary page does, it moves to
// the heavy lane, so ordinary pages never queue behind it. Work that only waits, as for a slow
// client, is parked: its memory is counted, and its turn goes to others.
package admit

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/curvehouse/curvehouse/store/budget"
)

// ErrBusy refuses work for which there is no room.
var ErrBusy = errors.New("the server has as much work as it can take; try again shortly")

const (
	// lightBytes is the most that light work spends, and the weight of any.
	lightBytes = 16 << 20
	// heavyBytes is the least weight of heavy work, as it also keeps a core busy.
	heavyBytes = 40 << 20
	// smallBytes is the most that an ordinary answer parks, and modestBytes an export of ordinary runs.
	smallBytes, modestBytes = 2 << 20, 5 << 20
	maxQueue                = 256
)

// Gate admits work. It is safe for concurrent use.
type Gate struct {
	light, heavy lane
	parked       atomic.Int64
	parking      int64
	patience     time.Duration
	queued       atomic.Int64
}

type lane struct {
	*semaphore.Weighted
	size int64
}

func newLane(size int64) lane { return lane{Weighted: semaphore.NewWeighted(size), size: size} }

// New gives a gate for so many bytes: half for heavy work, and a quarter each for light and
// parked work. Work waits for its turn as long as patience, or as its context lasts if that is 0.
func New(bytes int64, patience time.Duration) *Gate {
	return &Gate{
		light:    newLane(max(bytes/4, lightBytes)),
		heavy:    newLane(max(bytes/2, heavyBytes)),
		parking:  max(bytes/4, lightBytes),
		patience: patience,
	}
}

// Queued counts the work that waits for its turn.
func (g *Gate) Queued() int64 { return g.queued.Load() }

// Do runs work in its turn. Work that outgrows its weight while others need the room is
// stopped, and run again as heavier work: waiting with its memory in hand could lock everyone out.
// So it must spend what it needs before it does anything that cannot be done twice.
func (g *Gate) Do(ctx context.Context, work func(context.Context) error) error {
	return g.run(ctx, lightBytes, work)
}

// DoHeavy is Do for work that takes long, however little it holds.
func (g *Gate) DoHeavy(ctx context.Context, work func(context.Context) error) error {
	return g.run(ctx, heavyBytes, work)
}

func (g *Gate) run(ctx context.Context, weight int64, work func(context.Context) error) error {
	for {
		if err := g.enter(ctx, weight); err != nil {
			return err
		}
		t := &turn{gate: g, ctx: ctx, weight: weight, inside: true}
		err := func() error {
			defer t.end()
			return work(budget.With(ctx, t))
		}()
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case !t.outgrown:
			return err
		}
		weight = g.weigh(max(t.spent, 2*t.weight))
	}
}

// weigh gives the weight of work that spends so much. The heaviest has its lane to itself.
func (g *Gate) weigh(spent int64) int64 {
	if spent <= lightBytes {
		return lightBytes
	}
	return min(max(spent, heavyBytes), g.heavy.size)
}

func (g *Gate) laneOf(weight int64) lane {
	if weight <= lightBytes {
		return g.light
	}
	return g.heavy
}

func (g *Gate) enter(ctx context.Context, weight int64) error {
	queued := g.queued.Add(1)
	defer g.queued.Add(-1)
	if g.patience == 0 {
		return g.laneOf(weight).Acquire(ctx, weight)
	}
	if queued > maxQueue && weight > lightBytes || queued > 2*maxQueue {
		return ErrBusy
	}
	waiting, cancel := context.WithTimeoutCause(ctx, g.patience, ErrBusy)
	defer cancel()
	if g.laneOf(weight).Acquire(waiting, weight) != nil {
		return context.Cause(waiting)
	}
	return nil
}

// Park counts bytes that are held while a client takes its time.
func (g *Gate) Park(bytes int64) (release func(), err error) {
	if g.patience == 0 {
		return func() {}, nil // whoever may wait without end is never refused
	}
	bytes = min(max(bytes, smallBytes/4), g.parking/2)
	// Each size has some room that stalled larger ones cannot take.
	room := g.parking
	if bytes <= modestBytes {
		room += g.parking / 4
	}
	if bytes <= smallBytes {
		room += g.parking / 4
	}
	if g.parked.Add(bytes) > room {
		g.parked.Add(-bytes)
		return nil, ErrBusy
	}
	return func() { g.parked.Add(-bytes) }, nil
}
