package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

const (
	day = 24 * time.Hour
	// GitHub allows a re-run for this long after a run.
	rerunWindow = 30 * day
	retention   = 90 * day
	syncNote    = "sync/complete-until"
)

type syncStatus struct {
	sync.Mutex
	lastGood time.Time
	fault    string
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
	in.status.Lock()
	defer in.status.Unlock()
	return Status{in.status.lastGood, in.status.fault, in.queue.size(), in.opts.GitHub.Quota(), in.opts.GitHub.HasToken(), in.opts.Repos}
}

// loadStatus restores what the background work left in the database.
func (in *Ingester) loadStatus(ctx context.Context) error {
	notes, err := in.opts.Store.Notes(ctx, syncNote)
	if err != nil {
		return err
	}
	in.status.lastGood, _ = time.Parse(time.RFC3339, notes[syncNote]) // none before the first sync
	return in.queue.load(ctx, in.opts.Store)
}

// Sync catches up with GitHub once and gives the runs that it fetched: new
// official ones, re-runs, and those left incomplete. Each is committed alone,
// so after a crash or a rate limit the next sync goes on where this one stopped.
func (in *Ingester) Sync(ctx context.Context, since time.Time, progress Progress) ([]*result.Run, error) {
	if in.opts.Replica {
		return nil, ErrReplica
	}
	if !in.opts.GitHub.HasToken() {
		return nil, github.ErrNoToken
	}
	in.syncing.Lock()
	defer in.syncing.Unlock()
	started, lastGood := in.now(), in.Status().LastSync
	// Whole days keep the listing's URL the same, so an idle poll gets 304s.
	from := lastGood.Add(-rerunWindow).Truncate(day)
	if lastGood.IsZero() {
		from = time.Time{}
	}
	leavesGap := since.After(from)
	if !since.IsZero() {
		from = since
	}

	fetched, err := in.syncFrom(ctx, from, progress)
	if err == nil && !leavesGap {
		err = in.opts.Store.PutNotes(ctx, map[string]string{syncNote: started.Format(time.RFC3339)})
	}
	in.status.Lock()
	defer in.status.Unlock()
	if in.status.fault = ""; err != nil {
		in.status.fault = err.Error()
	} else if !leavesGap {
		in.status.lastGood = started
	}
	return fetched, err
}

func (in *Ingester) syncFrom(ctx context.Context, from time.Time, progress Progress) ([]*result.Run, error) {
	due, err := in.dueRuns(ctx, from)
	if err != nil {
		return nil, err
	}
	var fetched []*result.Run
	var faults []error
	for i, run := range due {
		progress.step(i+1, len(due), "Fetching run %s", run.id)
		before := in.View().Seq()
		err := in.fetch(ctx, run.id, fetchOptions{actor: "sync", repo: run.repo, judge: true})
		if in.View().Seq() != before && err == nil {
			fetched = append(fetched, in.View().Run(run.id))
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			faults = append(faults, err)
		}
		var limited *github.RateLimitError
		if errors.As(err, &limited) || errors.Is(err, github.ErrBadToken) || ctx.Err() != nil || len(faults) >= 20 {
			break
		}
	}
	return fetched, errors.Join(faults...)
}

type dueRun struct{ id, repo string }

// dueRuns lists, oldest first, the runs that need fetching.
func (in *Ingester) dueRuns(ctx context.Context, from time.Time) ([]dueRun, error) {
	policy, repo, view := in.opts.Policy, in.opts.Repos[0], in.View()
	listed, err := in.opts.GitHub.Runs(ctx, repo, github.RunFilter{Workflow: policy.Workflow, Branch: policy.Branch, Event: policy.Event, From: from})
	if err != nil {
		return nil, fmt.Errorf("list the runs of %s: %w", repo, err)
	}
	attempts := map[string]int{}
	var candidates []dueRun
	var ids []string
	for _, run := range listed {
		if id := strconv.FormatInt(run.ID, 10); run.Status == "completed" {
			attempts[id], candidates, ids = run.Attempt, append(candidates, dueRun{id, repo}), append(ids, id)
		}
	}
	for _, run := range view.Runs() {
		if _, ours := in.configured(run.Repo); ours && run.Origin == result.FromGitHub && attempts[run.ID] == 0 &&
			(run.Incomplete || run.Alert != "") && in.now().Sub(run.CreatedAt) < retention {
			candidates, ids = append(candidates, dueRun{run.ID, run.Repo}), append(ids, run.ID)
		}
	}
	ledgers, err := in.ledgers(ctx, ids...)
	if err != nil {
		return nil, err
	}
	due := slices.DeleteFunc(candidates, func(candidate dueRun) bool {
		l, run := ledgers[candidate.id], view.Run(candidate.id)
		mayGrow := run != nil && run.Incomplete && (!l.pinned() || l.Follows)
		return l.Judged >= attempts[candidate.id] && (!l.Reuse.Retry || l.Retracted) && !mayGrow
	})
	slices.SortFunc(due, func(a, b dueRun) int { return result.CompareIDs(a.id, b.id) })
	return due, nil
}
