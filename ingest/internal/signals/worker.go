package signals

import (
	"context"
	"fmt"

	"github.com/curvehouse/curvehouse/ingest/internal/fetch"
	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/prbot"
	"github.com/curvehouse/curvehouse/ingest/internal/queue"
	"github.com/curvehouse/curvehouse/ingest/internal/repos"
)

// Worker carries out the tasks that a Receiver queued.
type Worker struct {
	Queue   *queue.Queue
	Journal *journal.Journal
	Repos   *repos.Set
	Fetcher *fetch.Fetcher
	Bot     *prbot.Bot
}

// Do is the queue's handler.
func (w *Worker) Do(ctx context.Context, t queue.Task) error {
	switch {
	case t.Stage:
		return w.Bot.Stage(ctx, t)
	case t.Review:
		return w.Bot.PostReview(ctx, t)
	}
	return w.judge(ctx, t)
}

// judge waits for a run to finish, then lets the policy give its state.
func (w *Worker) judge(ctx context.Context, t queue.Task) error {
	run, err := w.Repos.Locate(ctx, t.RunID, t.Repo)
	if err != nil {
		return err
	}
	if run.Status != "completed" || run.Attempt < t.Attempt {
		return queue.ErrNotYet
	}
	if err := w.Fetcher.Located(ctx, run, fetch.Options{Actor: "github", Judge: true, SourceHint: t.SourceHint}); err != nil {
		return err
	}
	l, err := w.Journal.Ledger(ctx, t.RunID)
	if err != nil {
		return err
	}
	// A server that does not poll has only the queue to try again.
	if l.AwaitsPolicy(run.Attempt) {
		return fmt.Errorf("some results of run %s could not be fetched yet", t.RunID)
	}
	if stored := w.Journal.View().Run(t.RunID); w.Bot.PostsReviews && stored.PR != 0 && stored.IsSweep() {
		return w.Queue.Add(ctx, prbot.ReviewTask(run.Repo, stored.PR))
	}
	return nil
}
