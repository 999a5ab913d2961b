package admit

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/curvehouse/curvehouse/store/budget"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

const mib = 1 << 20

// job spends so much, and then takes so long.
func job(bytes int64, takes time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		err := budget.Spend(ctx, bytes)
		if err == nil {
			time.Sleep(takes)
		}
		return err
	}
}

// start begins some work, and lets it get as far as it can.
func start(t *testing.T, g *Gate, work func(context.Context) error) <-chan error {
	ended := make(chan error, 1)
	go func() { ended <- g.Do(t.Context(), work) }()
	synctest.Wait()
	return ended
}

func TestHeavyWorkIsRefusedPastTheLimitWhileLightWorkGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(256*mib, 10*time.Second)
		first := start(t, g, job(1000*mib, time.Minute))
		second := start(t, g, job(20*mib, 0))
		rt.Same(t, 1, g.Queued())
		began := time.Now()
		rt.OK(t, g.Do(t.Context(), job(mib, 0)))
		rt.Same(t, 0, time.Since(began))
		rt.Same(t, true, errors.Is(<-second, ErrBusy))
		rt.Same(t, 10*time.Second, time.Since(began))
		rt.OK(t, <-first)
	})
}

func TestWorkThatIgnoresARefusalIsRunAgainAllTheSame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(256*mib, time.Minute)
		start(t, g, job(128*mib, time.Second))
		var refusals []bool
		rt.OK(t, g.Do(t.Context(), func(ctx context.Context) error {
			refusals = append(refusals, budget.Spend(ctx, 50*mib) != nil)
			return nil
		}))
		rt.Same(t, []bool{true, false}, refusals)
	})
}

func TestWorkThatWaitsLendsItsTurnButKeepsItsMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(256*mib, time.Second)
		stalled := func(bytes int64) func(context.Context) error {
			return func(ctx context.Context) error {
				return errors.Join(budget.Spend(ctx, bytes), budget.Idle(ctx, job(0, time.Minute)))
			}
		}
		var waiting []<-chan error
		for range 20 {
			waiting = append(waiting, start(t, g, stalled(4*mib)))
		}
		rt.OK(t, g.Do(t.Context(), job(128*mib, 0)))
		rt.Same(t, true, errors.Is(g.Do(t.Context(), stalled(4*mib)), ErrBusy))
		waiting = append(waiting, start(t, g, stalled(mib)))
		for _, ended := range waiting {
			rt.OK(t, <-ended)
		}
	})
}

func TestAClientThatLeavesLeavesTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(256*mib, time.Hour)
		first := start(t, g, job(128*mib, time.Minute))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		err := g.DoHeavy(ctx, func(context.Context) error { return errors.New("it ran") })
		rt.Same(t, true, errors.Is(err, context.DeadlineExceeded))
		rt.Same(t, 0, g.Queued())
		rt.OK(t, <-first)
	})
}

func TestALongQueueRefusesAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(256*mib, time.Minute)
		var crowd sync.WaitGroup
		defer crowd.Wait()
		for range 1 + maxQueue {
			crowd.Go(func() { _ = g.Do(t.Context(), job(128*mib, time.Hour)) })
			synctest.Wait()
		}
		began := time.Now()
		rt.Same(t, true, errors.Is(g.DoHeavy(t.Context(), job(0, 0)), ErrBusy))
		rt.OK(t, g.Do(t.Context(), job(0, 0)))
		rt.Same(t, 0, time.Since(began))
	})
}

func TestAnyCrowdStaysWithinTheLimitAndGivesAllOfItBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 256 * mib
		g := New(limit, 3*time.Second)
		var held, served atomic.Int64
		var crowd sync.WaitGroup
		for seed := range uint64(500) {
			random := rand.New(rand.NewPCG(seed, 0))
			pause := func(most time.Duration) time.Duration { return time.Duration(random.Int64N(int64(most))) }
			work := func(ctx context.Context) error {
				for range 4 {
					bytes := random.Int64N(mib << random.IntN(6))
					if err := budget.Spend(ctx, bytes); err != nil {
						return err
					}
					defer held.Add(-bytes)
					if now := held.Add(bytes); now > limit*9/8 {
						t.Errorf("%d MiB are held", now/mib)
					}
					time.Sleep(pause(200 * time.Millisecond))
				}
				return budget.Idle(ctx, job(0, pause(time.Second)))
			}
			crowd.Go(func() {
				time.Sleep(pause(30 * time.Second))
				ctx, cancel := context.WithTimeout(t.Context(), pause(10*time.Second))
				defer cancel()
				if g.Do(ctx, work) == nil {
					served.Add(1)
				}
			})
		}
		crowd.Wait()
		rt.Same(t, true, served.Load() > 50 && served.Load() < 450)
		rt.Same(t, true, g.light.TryAcquire(g.light.size) && g.heavy.TryAcquire(g.heavy.size))
		rt.Same(t, 0, g.parked.Load())
	})
}

func TestStalledLargeWorkLeavesRoomForSmaller(t *testing.T) {
	g := New(256<<20, time.Millisecond)
	for _, bytes := range []int64{100 << 20, modestBytes, smallBytes} {
		parked := 0
		for ; parked < 100; parked++ {
			if _, err := g.Park(bytes); err != nil {
				break
			}
		}
		if parked < 2 || parked == 100 {
			t.Errorf("%d of %d bytes were parked", parked, bytes)
		}
	}
}

func TestWorkThatEndsInAWaitDoesNotQueueAgain(t *testing.T) {
	g := New(256<<20, time.Millisecond)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	err := g.DoHeavy(ctx, func(ctx context.Context) error {
		return budget.Idle(ctx, func(context.Context) error {
			if !g.heavy.TryAcquire(g.heavy.size) {
				t.Error("the turn was not lent")
			}
			return budget.ErrDone
		})
	})
	if !errors.Is(err, budget.ErrDone) {
		t.Errorf("got %v", err)
	}
}
