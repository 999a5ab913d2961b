package ingest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/store"
)

const (
	queuePrefix = "queue/"
	// replyPrefix keeps the ID of each comment of ours, so it is edited and never repeated.
	replyPrefix = "reply/"
	// handledPrefix marks a staging comment as answered.
	handledPrefix = "handled/"

	firstRetry, slowestRetry = time.Second, 2 * time.Minute
	// A sweep can wait days for a runner; after this, sync is left to find it.
	taskLife = 3 * day
)

// task is work that a webhook or a dispatch asked for. It stays in the database
// until it is done.
type task struct {
	Key    string    `json:"key"`
	Queued time.Time `json:"queued"`
	Repo   string    `json:"repo,omitempty"`
	RunID  string    `json:"run,omitempty"`
	// SourceHint is the run that a dispatch says RunID reuses.
	SourceHint string `json:"source,omitempty"`

	// Stage asks for a run of a PR to be staged; otherwise RunID goes to the policy.
	Stage bool   `json:"stage,omitempty"`
	PR    int    `json:"pr,omitempty"`
	Actor string `json:"actor,omitempty"`
	// Use is set for /use, which may name the sweep of another PR.
	Use bool `json:"use,omitempty"`
	// Vetted says that the sender has checked the request, as a dispatch's workflow has.
	Vetted bool `json:"vetted,omitempty"`
	// Once marks a request that must not be carried out again on redelivery.
	Once bool `json:"once,omitempty"`

	due   time.Time
	delay time.Duration
}

type queue struct {
	mu    sync.Mutex
	tasks map[string]*task
	wake  chan struct{}
}

func newQueue() *queue { return &queue{tasks: map[string]*task{}, wake: make(chan struct{}, 1)} }

func (q *queue) size() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.tasks)
}

func (q *queue) load(ctx context.Context, s *store.Store) error {
	notes, err := s.Notes(ctx, queuePrefix)
	for key, text := range notes {
		t := new(task)
		if err := json.Unmarshal([]byte(text), t); err != nil {
			return fmt.Errorf("read %s: %w", key, err)
		}
		q.tasks[t.Key] = t
	}
	return err
}

// enqueue stores a task before it returns. A repeat of one that is waiting replaces it.
func (in *Ingester) enqueue(ctx context.Context, t task) error {
	if in.opts.Replica {
		return ErrReplica
	}
	q := in.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	waiting := q.tasks[t.Key]
	if t.Once {
		handled, err := in.opts.Store.Notes(ctx, handledPrefix+t.Key)
		if err != nil || handled[handledPrefix+t.Key] != "" || waiting != nil {
			return err
		}
	}
	if t.Queued = in.now(); waiting != nil && t.SourceHint == "" {
		t.SourceHint = waiting.SourceHint
	}
	if err := in.opts.Store.PutNotes(ctx, map[string]string{queuePrefix + t.Key: string(toJSON(t))}); err != nil {
		return err
	}
	q.tasks[t.Key] = &t
	select {
	case q.wake <- struct{}{}:
	default:
	}
	return nil
}

// next gives the task that is due first, and how long until then.
func (q *queue) next() (first *task, wait time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, t := range q.tasks {
		if first == nil || t.due.Before(first.due) || t.due.Equal(first.due) && t.Queued.Before(first.Queued) {
			first = t
		}
	}
	if first == nil {
		return nil, time.Hour
	}
	return first, time.Until(first.due)
}

// work runs tasks one at a time, as GitHub asks of its clients.
func (in *Ingester) work(ctx context.Context) {
	for ctx.Err() == nil {
		t, wait := in.queue.next()
		if wait > 0 {
			select {
			case <-ctx.Done():
			case <-in.queue.wake:
			case <-time.After(wait):
			}
			continue
		}
		in.attempt(ctx, t)
	}
}

func (in *Ingester) attempt(ctx context.Context, t *task) {
	do := in.judgeQueuedRun
	if t.Stage {
		do = in.stageForComment
	}
	if err := do(ctx, t); ctx.Err() == nil {
		in.settle(ctx, t, err)
	}
}

// errUnfinished makes a task wait for its run.
var errUnfinished = errors.New("the run has not finished")

// lasting reports whether trying again would meet the same refusal.
func lasting(err error) bool {
	for _, kind := range []error{ErrInvalid, ErrConflict, store.ErrNotFound, github.ErrNotFound, github.ErrExpired, github.ErrForbidden, github.ErrNoToken} {
		if errors.Is(err, kind) {
			return true
		}
	}
	return false
}

// settle removes a task, or schedules its next try.
func (in *Ingester) settle(ctx context.Context, t *task, err error) {
	if err != nil && !errors.Is(err, errUnfinished) {
		in.opts.Log.Warn("queued work failed", "task", t.Key, "error", err)
	}
	q := in.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.tasks[t.Key] != t {
		return // a newer delivery replaced it meanwhile
	}
	if err == nil || lasting(err) || in.now().Sub(t.Queued) > taskLife {
		notes := map[string]string{queuePrefix + t.Key: ""}
		if t.Once {
			notes[handledPrefix+t.Key] = in.now().Format(time.RFC3339)
		}
		if err = in.opts.Store.PutNotes(ctx, notes); err == nil {
			delete(q.tasks, t.Key)
			return
		}
	}
	t.delay = min(max(t.delay*3/2, firstRetry), slowestRetry)
	t.due = time.Now().Add(t.delay)
	var limited *github.RateLimitError
	if errors.As(err, &limited) && limited.Until.After(t.due) {
		t.due = limited.Until
	}
}
