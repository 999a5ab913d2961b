package queue

import (
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/notes"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/store"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// fixture is a queue on a real database, with a clock that the test moves.
type fixture struct {
	*Queue
	t   *testing.T
	db  *store.Store
	now time.Time
}

func newFixture(t *testing.T) *fixture {
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), store.FileName))
	rt.OK(t, err)
	t.Cleanup(func() { rt.OK(t, db.Close()) })
	f := &fixture{t: t, db: db, now: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)}
	f.restart()
	return f
}

func (f *fixture) restart() {
	q, err := Open(f.t.Context(), Config{Notes: f.db, Log: slog.New(slog.DiscardHandler), Now: func() time.Time { return f.now }})
	rt.OK(f.t, err)
	f.Queue = q
}

func (f *fixture) add(t Task) { rt.OK(f.t, f.Add(f.t.Context(), t)) }

// tryWith has every task end with an outcome, and gives those that were tried.
func (f *fixture) tryWith(outcome error) (tried []Task) {
	f.TryAll(f.t.Context(), func(_ context.Context, t Task) error {
		tried = append(tried, t)
		return outcome
	})
	return tried
}

func TestATaskIsStoredAsReleasedVersionsReadIt(t *testing.T) {
	f := newFixture(t)
	f.add(Task{Key: "k", Repo: "a/b", RunID: "1", SourceHint: "2", Stage: true, PR: 7, Actor: "x", Use: true, Vetted: true, Once: true})
	stored, err := notes.Get(t.Context(), f.db, "queue/k")
	rt.OK(t, err)
	rt.Same(t, `{"key":"k","queued":"2026-03-01T12:00:00Z","repo":"a/b","run":"1","source":"2",`+
		`"stage":true,"pr":7,"actor":"x","use":true,"vetted":true,"once":true}`, stored)
}

func TestARepeatReplacesATaskAndKeepsItsHint(t *testing.T) {
	f := newFixture(t)
	f.add(Task{Key: "run/2", Repo: "old/name", SourceHint: "1"})
	f.add(Task{Key: "run/2", Repo: "new/name"})
	f.restart()
	rt.Same(t, []Task{{Key: "run/2", Queued: f.now, Repo: "new/name", SourceHint: "1"}}, f.tryWith(nil))
	f.restart()
	rt.Same(t, 0, f.Len())
}

func TestARepeatThatComesDuringATryIsNotLost(t *testing.T) {
	f := newFixture(t)
	f.add(Task{Key: "run/1"})
	f.TryAll(t.Context(), func(ctx context.Context, task Task) error { return f.Add(ctx, task) })
	f.restart()
	rt.Same(t, 1, f.Len())
}

func TestATaskMarkedOnceIgnoresRedelivery(t *testing.T) {
	f := newFixture(t)
	f.add(Task{Key: "comment/1", Once: true, Actor: "first"})
	f.add(Task{Key: "comment/1", Once: true, Actor: "second"})
	rt.Same(t, "first", f.tryWith(nil)[0].Actor)
	f.restart()
	f.add(Task{Key: "comment/1", Once: true})
	rt.Same(t, 0, f.Len())
}

func TestATaskStaysUntilItIsRefusedOrOld(t *testing.T) {
	f := newFixture(t)
	f.add(Task{Key: "refused"})
	rt.Same(t, false, f.tryWith(github.ErrUnavailable)[0].Retried)
	rt.Same(t, true, f.tryWith(refusal.Invalid("no"))[0].Retried)
	rt.Same(t, 0, f.Len())

	f.add(Task{Key: "old"})
	f.now = f.now.Add(taskLife)
	f.tryWith(ErrNotYet)
	rt.Same(t, 1, f.Len())
	f.now = f.now.Add(time.Second)
	f.tryWith(ErrNotYet)
	rt.Same(t, 0, f.Len())
}

func TestTriesSlowDownAndWaitOutARateLimit(t *testing.T) {
	f := newFixture(t)
	f.add(Task{Key: "run/1"})
	synctest.Test(t, func(t *testing.T) {
		waitAfter := func(outcome error) time.Duration {
			f.tryWith(outcome)
			_, wait := f.next()
			return wait
		}
		var waits []time.Duration
		for range 20 {
			waits = append(waits, waitAfter(ErrNotYet))
		}
		rt.Same(t, []time.Duration{time.Second, 1500 * time.Millisecond, 2250 * time.Millisecond}, waits[:3])
		rt.Same(t, 2*time.Minute, slices.Max(waits))
		rt.Same(t, time.Hour, waitAfter(&github.RateLimitError{Until: time.Now().Add(time.Hour)}))
	})
}

func TestWorkTakesTheOldestFirstAndKeepsWhatItWasStoppedIn(t *testing.T) {
	f := newFixture(t)
	for _, key := range []string{"c", "a", "b"} {
		f.add(Task{Key: key})
		f.now = f.now.Add(time.Second)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var order []string
	f.Work(ctx, func(_ context.Context, task Task) error {
		order = append(order, task.Key)
		if len(order) == 3 {
			stop()
		}
		return nil
	})
	rt.Same(t, []string{"c", "a", "b"}, order)
	rt.Same(t, 1, f.Len())
}
