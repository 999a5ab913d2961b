// Package queue keeps tasks in the database until they are done, and tries
// them one at a time, as GitHub asks of its clients.
package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/ingest/internal/notes"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/ingest/internal/retry"
	"github.com/curvehouse/curvehouse/internal/panics"
	"github.com/curvehouse/curvehouse/store"
)

// The prefixes of the queue's notes, which are not in the archive.
const (
	// WaitingPrefix holds each task.
	WaitingPrefix = "queue/"
	// HandledPrefix marks a task that is carried out only once as done.
	HandledPrefix = "handled/"
)

const (
	firstRetry, slowestRetry = time.Second, 2 * time.Minute
	// A sweep can wait days for a runner; after this, sync is left to find it.
	taskLife = 3 * 24 * time.Hour
	// maxDeaths is how many starts in a row may end inside one task, in a way that cannot be caught, such as running out of memory.
	maxDeaths = 3
)

// Task is work that a webhook or a dispatch asked for.
type Task struct {
	Key    string    `json:"key"`
	Queued time.Time `json:"queued"`
	Repo   string    `json:"repo,omitempty"`
	RunID  string    `json:"run,omitempty"`
	// Attempt is the one that a dispatch names, or 0.
	Attempt int `json:"attempt,omitempty"`
	// SourceHint is the run that a dispatch says RunID reuses.
	SourceHint string `json:"source,omitempty"`

	// Stage asks for a run of a PR to be staged. Without that or Review, RunID goes to the policy.
	Stage bool   `json:"stage,omitempty"`
	PR    int    `json:"pr,omitempty"`
	Actor string `json:"actor,omitempty"`
	// Review asks for the PR's review comment to be brought up to date.
	Review bool `json:"review,omitempty"`
	// Use is set for /use, which may name the sweep of another PR.
	Use bool `json:"use,omitempty"`
	// Vetted says that the sender has checked the request, as a dispatch's workflow has.
	Vetted bool `json:"vetted,omitempty"`
	// Once marks a request that must not be carried out again on redelivery.
	Once bool `json:"once,omitempty"`

	// Deaths counts the starts in a row that took the task up and did not live to finish the try.
	Deaths int `json:"deaths,omitempty"`
	// Retried is set once a try has failed since the queue was opened.
	Retried bool `json:"-"`
}

// Handler carries out a task. An error has it tried again, unless that is Permanent.
type Handler func(context.Context, Task) error

// ErrNotYet has a task tried again, and is no failure.
var ErrNotYet = errors.New("the run has not finished")

var permanentErrors = []error{
	refusal.ErrInvalid, refusal.ErrConflict, store.ErrNotFound, panics.ErrBug,
	github.ErrNotFound, github.ErrExpired, github.ErrForbidden, github.ErrNoToken,
}

// Permanent reports whether trying again would meet the same refusal.
func Permanent(err error) bool {
	return slices.ContainsFunc(permanentErrors, func(kind error) bool { return errors.Is(err, kind) })
}

// Config is what a Queue needs.
type Config struct {
	Notes notes.Store
	// Replica refuses every task.
	Replica bool
	Log     *slog.Logger
	Now     func() time.Time
}

// Queue holds the waiting tasks. Any goroutine may add to it, and one works on it.
type Queue struct {
	config Config
	wake   chan struct{}

	mu      sync.Mutex
	waiting map[string]*scheduled
	// length is that of waiting, for those who must not wait for mu, which is held while the database is written.
	length atomic.Int64
}

// scheduled is a task, and when to try it.
type scheduled struct {
	Task
	due       time.Time
	nextDelay func() time.Duration
	// inherited is set until the first try of a task that an earlier process left, and may have died of.
	inherited bool
}

func schedule(t Task) *scheduled {
	return &scheduled{Task: t, nextDelay: retry.Delays(firstRetry, slowestRetry)}
}

// Open loads the tasks that were left waiting.
func Open(ctx context.Context, config Config) (*Queue, error) {
	stored, err := config.Notes.Notes(ctx, WaitingPrefix)
	if err != nil {
		return nil, err
	}
	q := &Queue{config: config, wake: make(chan struct{}, 1), waiting: map[string]*scheduled{}}
	for key, text := range stored {
		var t Task
		if err := json.Unmarshal([]byte(text), &t); err != nil {
			return nil, fmt.Errorf("read %s: %w", key, err)
		}
		q.waiting[t.Key] = schedule(t)
		q.waiting[t.Key].inherited = true
	}
	q.length.Store(int64(len(q.waiting)))
	return q, nil
}

// Len counts the waiting tasks.
func (q *Queue) Len() int { return int(q.length.Load()) }

// Add stores a task before it returns. A repeat of one that is waiting replaces it.
func (q *Queue) Add(ctx context.Context, t Task) error {
	if q.config.Replica {
		return refusal.ErrReplica
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	earlier := q.waiting[t.Key]
	if t.Once {
		handled, err := notes.Get(ctx, q.config.Notes, HandledPrefix+t.Key)
		if err != nil || handled != "" || earlier != nil {
			return err
		}
	}
	t.Queued = q.config.Now()
	if earlier != nil {
		t.SourceHint = cmp.Or(t.SourceHint, earlier.SourceHint)
	}
	if err := notes.Put(ctx, q.config.Notes, WaitingPrefix+t.Key, string(encode.JSON(t))); err != nil {
		return err
	}
	q.waiting[t.Key] = schedule(t)
	q.length.Store(int64(len(q.waiting)))
	select {
	case q.wake <- struct{}{}:
	default:
	}
	return nil
}

// Work tries each task as it falls due, until ctx ends.
func (q *Queue) Work(ctx context.Context, handle Handler) {
	for ctx.Err() == nil {
		next, wait := q.next()
		if wait <= 0 {
			q.try(ctx, next, handle)
			continue
		}
		select {
		case <-ctx.Done():
		case <-q.wake:
		case <-time.After(wait):
		}
	}
}

// TryAll stands in for Work where nothing should wait: it tries each task once,
// due or not, in the order of their keys.
func (q *Queue) TryAll(ctx context.Context, handle Handler) {
	q.mu.Lock()
	all := slices.SortedFunc(maps.Values(q.waiting), func(a, b *scheduled) int { return cmp.Compare(a.Key, b.Key) })
	q.mu.Unlock()
	for _, s := range all {
		q.try(ctx, s, handle)
	}
}

// next gives the task that is due first, and how long until then.
func (q *Queue) next() (first *scheduled, wait time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		return nil, time.Hour
	}
	first = slices.MinFunc(slices.Collect(maps.Values(q.waiting)), func(a, b *scheduled) int {
		return cmp.Or(a.due.Compare(b.due), a.Queued.Compare(b.Queued))
	})
	return first, time.Until(first.due)
}

// try runs a task, and then removes it or schedules its next try.
func (q *Queue) try(ctx context.Context, s *scheduled, handle Handler) {
	err := q.survive(ctx, s, handle)
	if ctx.Err() != nil {
		return
	}
	if err != nil && !errors.Is(err, ErrNotYet) {
		q.config.Log.Warn("queued work failed", "task", s.Key, "error", err, panics.Stack(err))
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting[s.Key] != s {
		return // a newer delivery replaced it meanwhile
	}
	if err == nil || Permanent(err) || q.config.Now().Sub(s.Queued) > taskLife {
		if err = q.remove(ctx, s.Task); err == nil {
			return
		}
	}
	s.Retried = true
	s.due = time.Now().Add(s.nextDelay())
	if limited, ok := errors.AsType[*github.RateLimitError](err); ok && limited.Until.After(s.due) {
		s.due = limited.Until
	}
}

// survive runs a task, unless that has ended the process again and again.
func (q *Queue) survive(ctx context.Context, s *scheduled, handle Handler) error {
	if s.Deaths >= maxDeaths {
		return fmt.Errorf("%w, or too little memory: the process ended %d times in a row during this task, so it is dropped",
			panics.ErrBug, s.Deaths)
	}
	task := s.Task
	if s.inherited {
		s.inherited = false
		q.noteDeaths(ctx, s, s.Deaths+1)
		defer q.noteDeaths(context.WithoutCancel(ctx), s, 0)
	}
	return panics.Catch(func() error { return handle(ctx, task) })
}

func (q *Queue) noteDeaths(ctx context.Context, s *scheduled, deaths int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting[s.Key] != s {
		return
	}
	s.Deaths = deaths
	if err := notes.Put(ctx, q.config.Notes, WaitingPrefix+s.Key, string(encode.JSON(s.Task))); err != nil {
		q.config.Log.Warn("the tries of a queued task cannot be counted", "task", s.Key, "error", err)
	}
}

// remove forgets a task. The caller holds q.mu.
func (q *Queue) remove(ctx context.Context, t Task) error {
	changes := map[string]string{WaitingPrefix + t.Key: ""}
	if t.Once {
		changes[HandledPrefix+t.Key] = q.config.Now().Format(time.RFC3339)
	}
	if err := q.config.Notes.PutNotes(ctx, changes); err != nil {
		return err
	}
	delete(q.waiting, t.Key)
	q.length.Store(int64(len(q.waiting)))
	return nil
}
