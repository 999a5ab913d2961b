package admit

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/curvehouse/curvehouse/store/budget"
)

// turn is one run of some work. It is that work's budget.Meter.
type turn struct {
	gate *Gate
	ctx  context.Context

	mu            sync.Mutex
	spent, weight int64
	// inside says that it holds its weight, and outgrown that it was refused more.
	inside, outgrown bool
	// unpark is set by the first wait. The place is kept, so that an answer once begun is never refused.
	unpark func()
}

func (t *turn) Spend(bytes int64) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.spent += bytes
	t.outgrown = t.outgrown || !t.grow(t.gate.weigh(t.spent))
	if t.outgrown {
		return ErrBusy
	}
	return nil
}

// grow takes more weight, if nobody else is waiting for it.
func (t *turn) grow(weight int64) bool {
	switch {
	case weight <= t.weight:
		return true
	case !t.inside:
		return false
	case t.weight > lightBytes:
		if !t.gate.heavy.TryAcquire(weight - t.weight) {
			return false
		}
	case t.gate.heavy.TryAcquire(weight):
		t.gate.light.Release(t.weight)
	default:
		return false
	}
	t.weight = weight
	return true
}

// Idle is for one goroutine of the work at a time.
func (t *turn) Idle(wait func() error) error {
	if err := t.stepOut(); err != nil {
		return err
	}
	waited := wait()
	if errors.Is(waited, budget.ErrDone) {
		return waited
	}
	return cmp.Or(t.stepIn(), waited)
}

func (t *turn) stepOut() (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.outgrown {
		return ErrBusy
	}
	if t.unpark == nil {
		if t.unpark, err = t.gate.Park(t.spent); err != nil {
			return err
		}
	}
	t.leave()
	return nil
}

func (t *turn) stepIn() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	err := t.gate.laneOf(t.weight).Acquire(t.ctx, t.weight)
	t.inside = err == nil
	return err
}

func (t *turn) leave() {
	if t.inside {
		t.gate.laneOf(t.weight).Release(t.weight)
		t.inside = false
	}
}

func (t *turn) end() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.leave()
	if t.unpark != nil {
		t.unpark()
	}
}
