package ingest

import (
	"context"
	"encoding/json"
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
	// settingsNote holds the settings under which that sync was made.
	settingsNote = "sync/settings"
)

type syncStatus struct {
	sync.Mutex
	lastGood time.Time
	fault    string
	settings string
	seen     sightings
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
	return Status{
		LastSync: in.status.lastGood, SyncFault: in.status.fault, Queued: in.queue.size(),
		Quota: in.opts.GitHub.Quota(), HasToken: in.opts.GitHub.HasToken(), Repos: in.opts.Repos,
	}
}

// loadStatus restores what the background work left in the database.
func (in *Ingester) loadStatus(ctx context.Context) error {
	notes, err := in.opts.Store.Notes(ctx, "sync/")
	if err != nil {
		return err
	}
	in.status.lastGood, _ = time.Parse(time.RFC3339, notes[syncNote]) // none before the first sync
	in.status.settings = notes[settingsNote]
	_ = json.Unmarshal([]byte(notes[sightingsNote]), &in.status.seen) // likewise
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
	started, settings := in.now(), in.syncSettings()
	in.status.Lock()
	lastGood, afresh := in.status.lastGood, in.status.settings != settings
	in.status.Unlock()
	// Whole days keep the listing's URL the same, so an idle poll gets 304s.
	from := lastGood.Add(-rerunWindow).Truncate(day)
	if lastGood.IsZero() || afresh {
		from = time.Time{}
	}
	leavesGap := since.After(from)
	if !since.IsZero() {
		from = since
	}

	fetched, err := in.syncFrom(ctx, from, afresh, progress)
	if err == nil && !leavesGap {
		err = in.opts.Store.PutNotes(ctx, map[string]string{syncNote: started.Format(time.RFC3339), settingsNote: settings})
	}
	in.status.Lock()
	defer in.status.Unlock()
	if in.status.fault = ""; err != nil {
		in.status.fault = err.Error()
	} else if !leavesGap {
		in.status.lastGood, in.status.settings = started, settings
	}
	return fetched, err
}

// syncSettings spells all that decides what a sync publishes. When it changes,
// what earlier syncs passed over is looked at afresh.
func (in *Ingester) syncSettings() string {
	return fmt.Sprint(in.opts.Repos[0], in.policy, in.opts.ResultArtifacts)
}

func (in *Ingester) syncFrom(ctx context.Context, from time.Time, afresh bool, progress Progress) ([]*result.Run, error) {
	pushes, err := in.listPushes(ctx, from)
	if err != nil {
		return nil, err
	}
	due, err := in.dueRuns(ctx, pushes, afresh)
	if err != nil {
		return nil, err
	}
	fetched, err := in.fetchDue(ctx, due, progress)
	if err != nil {
		return fetched, err
	}
	return fetched, in.lookForDrift(ctx, pushes)
}

// listPushes lists the finished runs of the official branch and event: the
// newest of any workflow, and all of those that publish.
func (in *Ingester) listPushes(ctx context.Context, from time.Time) ([]github.Run, error) {
	repo, filter := in.opts.Repos[0], github.RunFilter{Branch: in.policy.branch, Event: in.policy.event, From: from}
	runs, all, err := in.opts.GitHub.NewestRuns(ctx, repo, filter)
	if err == nil && !all {
		var publishing []github.Run
		publishing, err = in.runsOfWorkflows(ctx, repo, in.policy.publishing, filter)
		runs = append(slices.DeleteFunc(runs, in.policy.publishes), publishing...)
	}
	return slices.DeleteFunc(runs, func(run github.Run) bool { return run.Status != "completed" }), err
}

func (in *Ingester) fetchDue(ctx context.Context, due []dueRun, progress Progress) ([]*result.Run, error) {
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
func (in *Ingester) dueRuns(ctx context.Context, pushes []github.Run, afresh bool) ([]dueRun, error) {
	repo, view := in.opts.Repos[0], in.View()
	attempts := map[string]int{}
	var candidates []dueRun
	var ids []string
	for _, run := range pushes {
		if id := strconv.FormatInt(run.ID, 10); in.policy.publishes(run) {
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
		passedOver := afresh && run != nil && (!l.pinned() || run.Alert != "" || len(run.UnreadArtifacts) > 0)
		return l.Judged >= attempts[candidate.id] && (!l.Reuse.Retry || l.Retracted) && !mayGrow && !passedOver
	})
	slices.SortFunc(due, func(a, b dueRun) int { return result.CompareIDs(a.id, b.id) })
	return due, nil
}
