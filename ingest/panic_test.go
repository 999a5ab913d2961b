package ingest

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/ingest/internal/queue"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// buggy stands in for a bug that one file sets off, in whichever goroutine has that file.
type buggy struct {
	archive.Archive
	key string
}

func (a buggy) meet(key string) {
	if key == a.key {
		panic("a reader's bug")
	}
}

func (a buggy) Create(ctx context.Context, key string, body io.ReadSeeker) error {
	a.meet(key)
	return a.Archive.Create(ctx, key, body)
}

func (a buggy) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	a.meet(key)
	return a.Archive.Open(ctx, key)
}

func bugIn(a standin.Artifact) func(*Options) {
	return func(o *Options) { o.Archive = buggy{Archive: o.Archive, key: archive.BlobKey(encode.Hash(a.Data))} }
}

var poison = standin.Results(row(4))

func TestAPanicFailsOnlyItsOwnRun(t *testing.T) {
	w := newWorld(t, bugIn(poison))
	w.addOfficial(1, 3, 4)
	w.addOfficial(2, 2, 8)
	w.deliver(w.gh.RunWebhook(1, "completed"))
	w.deliver(w.gh.RunWebhook(2, "completed"))
	w.tryQueue(0)
	w.wantRun("1", "absent")
	w.wantChart("2/8")

	w.addOfficial(3, 1, 16)
	_, err := w.Sync(w.ctx, time.Time{}, nil)
	wantError(t, err, nil, "run 1: a bug in Curvehouse, at ingest.buggy.meet (panic_test.go:")
	w.wantChart("3/16")
	wantError(t, w.click("1", Visitor{Trusted: true}), nil, "a reader's bug")
	w.wantVerified()
}

func TestAJournalledRunThatPanicsIsLeftOutAndSaysSo(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 1, 4)
	w.addOfficial(2, 2, 8)
	w.sync()

	other := w.twin(bugIn(poison))
	for range 2 {
		other.wantChart("2/8")
		wantText(t, strings.Join(other.View().Run("1").Problems, ""), "left out", "a reader's bug", "rebuild")
		other.restart()
	}
	other.do(other.Retract, Request{RunID: "2", Reason: "writes go on"})
	v, err := other.Verify(w.ctx, nil)
	rt.OK(t, err)
	wantText(t, strings.Join(v.Faults, "\n"), "run 1: a bug in Curvehouse")
	w.twin(replica).wantChart("1/4") // a version without the bug

	rt.OK(t, w.opts.Store.PutNotes(w.ctx, map[string]string{"decoder/version": "0"}))
	w.restart(bugIn(poison)) // an upgrade that brings the bug keeps what was stored
	w.wantChart("1/4")
}

func TestAPanicInTheJournalLeavesStoredRunsServing(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 1, 4)
	w.sync()
	w.restart(func(o *Options) { o.Archive = buggy{Archive: o.Archive, key: "format.json"} })
	w.wantChart("1/4")
	wantError(t, w.CatchUp(w.ctx), nil, "a reader's bug")
}

func TestATaskThatEndsTheProcessIsDroppedAfterAFewStarts(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 1, 4)
	w.deliver(w.gh.RunWebhook(1, "completed"))
	// What no recover can catch, such as running out of memory, leaves the database as the handler found it.
	dieInTheTask := func() {
		w.restart()
		var found map[string]string
		w.queue.TryAll(w.ctx, func(context.Context, queue.Task) (err error) {
			found, err = w.opts.Store.Notes(w.ctx, queue.WaitingPrefix)
			return err
		})
		rt.Same(t, 1, len(found))
		rt.OK(t, w.opts.Store.PutNotes(w.ctx, found))
	}
	dieInTheTask()
	dieInTheTask()
	for range 5 { // a try that returns, even at a clean stop, starts the count again
		w.restart()
		ctx, stop := context.WithCancel(w.ctx)
		w.queue.TryAll(ctx, func(context.Context, queue.Task) error {
			stop()
			return ctx.Err()
		})
		stop()
	}
	for range 3 {
		dieInTheTask()
	}
	w.restart()
	w.tryQueue(0)
	w.wantRun("1", "absent")
	w.restart()
	rt.Same(t, 0, w.Status().Queued)
}
