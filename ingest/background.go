package ingest

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/drift"
	"github.com/curvehouse/curvehouse/internal/panics"
	"github.com/curvehouse/curvehouse/store/result"
)

const catchUpEvery = 2 * time.Second

// Run does the background work until ctx ends: queued webhooks, catching up
// with the archive, archiving evidence and, if every is not 0, polling GitHub.
func (in *Ingester) Run(ctx context.Context, every time.Duration) {
	var work sync.WaitGroup
	defer work.Wait()
	work.Go(func() {
		repeat(ctx, in.log, "catching up with the archive", catchUpEvery, func() error {
			if !in.journal.Behind() {
				return nil
			}
			return in.journal.CatchUp(ctx)
		})
	})
	if in.journal.Replica() {
		return
	}
	work.Go(func() { in.queue.Work(ctx, in.worker.Do) })
	if in.KeepsEvidence() {
		work.Go(func() {
			repeat(ctx, in.log, "archiving evidence", catchUpEvery, func() error { return in.evidenceKeeper.Pass(ctx) })
		})
	}
	if every > 0 && in.github.HasToken() {
		work.Go(func() {
			var logged []drift.Sign
			repeat(ctx, in.log, "sync", every, func() error {
				_, err := in.syncer.Sync(ctx, time.Time{}, nil)
				logged = in.drift.LogNew(logged)
				return err
			})
		})
	}
}

// repeat does a step until ctx ends, and logs its failures.
func repeat(ctx context.Context, log *slog.Logger, name string, interval time.Duration, step func() error) {
	for ctx.Err() == nil {
		if err := panics.Catch(step); err != nil && ctx.Err() == nil {
			log.Warn(name+" failed", "error", err, panics.Stack(err))
		}
		select {
		case <-ctx.Done():
		case <-time.After(interval):
		}
	}
}

// Webhook queues what a delivery, whose signature the caller has checked, asks
// for. It reports whether that was anything.
func (in *Ingester) Webhook(ctx context.Context, kind string, body []byte) (queued bool, err error) {
	return in.receiver.Webhook(ctx, kind, body)
}

// Dispatch queues a repository_dispatch body as the benchmark's workflows send it.
func (in *Ingester) Dispatch(ctx context.Context, body []byte) error {
	return in.receiver.Dispatch(ctx, body)
}

// Sync catches up with GitHub once and gives the runs that it fetched: new
// official ones, re-runs, and those left incomplete. Each is committed alone,
// so after a crash or a rate limit the next sync goes on where this one stopped.
func (in *Ingester) Sync(ctx context.Context, since time.Time, progress Progress) ([]*result.Run, error) {
	return in.syncer.Sync(ctx, since, progress.internal())
}

// Status is the health of the background work.
type Status struct {
	// LastSync is when a sync last ended well, and SyncFault why the last one did not.
	LastSync  time.Time
	SyncFault string
	Queued    int
	Quota     github.Quota
	HasToken  bool
	Repos     []string
}

// Status reports on sync, the queue and the quota.
func (in *Ingester) Status() Status {
	lastSync, fault := in.syncer.Last()
	return Status{
		LastSync:  lastSync,
		SyncFault: fault,
		Queued:    in.queue.Len(),
		Quota:     in.github.Quota(),
		HasToken:  in.github.HasToken(),
		Repos:     in.repos.Names,
	}
}

// Drift is a sign that the benchmark has changed in a way that is not followed.
type Drift struct {
	// Kind is renamed_repository, unpublished_merges, unread_artifacts, newer_schema or nothing_published.
	Kind string `json:"kind"`
	// Subject is the workflow, artifact or repository, and Setting the flag to try.
	Subject string `json:"subject"`
	Setting string `json:"setting"`
	// RunID is the newest run that shows it, if any does.
	RunID   string `json:"run_id,omitempty"`
	Message string `json:"message"`
}

// Drift lists the signs that stand now, from the stored runs and what the last sync saw.
func (in *Ingester) Drift() []Drift {
	var signs []Drift
	for _, sign := range in.drift.Signs() {
		signs = append(signs, Drift(sign))
	}
	return signs
}
