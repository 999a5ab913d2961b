// Package syncer polls GitHub for the runs that need fetching: new official
// ones, re-runs, and those left incomplete.
package syncer

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/fetch"
	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/notes"
	"github.com/curvehouse/curvehouse/ingest/internal/policy"
	"github.com/curvehouse/curvehouse/ingest/internal/progress"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/ingest/internal/repos"
	"github.com/curvehouse/curvehouse/store/result"
)

const (
	day = 24 * time.Hour
	// GitHub allows a re-run for this long after a run.
	rerunWindow = 30 * day
	retention   = 90 * day
	// maxFaults ends a sync in which run after run fails.
	maxFaults = 20

	completeNote = "sync/complete-until"
	// settingsNote holds the settings under which that sync was made.
	settingsNote = "sync/settings"
)

// Syncer catches up with GitHub. It is safe for concurrent use, after Load.
type Syncer struct {
	GitHub  *github.Client
	Journal *journal.Journal
	Notes   notes.Store
	Repos   *repos.Set
	Rules   policy.Rules
	Fetcher *fetch.Fetcher
	// Observe is shown the pushes that a sync listed, once it has fetched all that were due.
	Observe func(ctx context.Context, pushes []github.Run) error
	Now     func() time.Time

	running sync.Mutex

	mu sync.Mutex
	// lastGood is the start of the last sync that left no gap, under lastSettings.
	lastGood     time.Time
	lastSettings string
	fault        string
}

// Load restores what the last sync left in the database.
func (s *Syncer) Load(ctx context.Context) error {
	stored, err := s.Notes.Notes(ctx, "sync/")
	if err != nil {
		return err
	}
	s.lastGood, _ = time.Parse(time.RFC3339, stored[completeNote]) // none before the first sync
	s.lastSettings = stored[settingsNote]
	return nil
}

// Last says when a sync last ended well, and why the last one did not.
func (s *Syncer) Last() (good time.Time, fault string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastGood, s.fault
}

// Sync catches up once, from since if that is set, and gives the runs that it fetched. Each is
// committed alone, so after a crash or a rate limit the next sync goes on where this one stopped.
func (s *Syncer) Sync(ctx context.Context, since time.Time, report progress.Func) ([]*result.Run, error) {
	if s.Journal.Replica() {
		return nil, refusal.ErrReplica
	}
	if !s.GitHub.HasToken() {
		return nil, github.ErrNoToken
	}
	s.running.Lock()
	defer s.running.Unlock()
	started := s.Now()
	settings := spellSettings(s.Repos.Official(), s.Rules)
	from, afresh := s.resumeFrom(settings)
	leavesGap := since.After(from)
	if !since.IsZero() {
		from = since
	}

	fetched, err := s.syncFrom(ctx, from, afresh, report)
	if err == nil && !leavesGap {
		err = s.Notes.PutNotes(ctx, map[string]string{completeNote: started.Format(time.RFC3339), settingsNote: settings})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.fault = err.Error()
		return fetched, err
	}
	s.fault = ""
	if !leavesGap {
		s.lastGood, s.lastSettings = started, settings
	}
	return fetched, nil
}

// spellSettings spells all that decides what a sync publishes. It is stored: when
// it changes, what earlier syncs passed over is looked at afresh.
func spellSettings(repo string, r policy.Rules) string {
	return fmt.Sprintf("%s{%s %s %v %v} %v", repo, r.Branch, r.Event, r.Publishing, r.Sweeping, r.ResultArtifacts)
}

// resumeFrom gives how far back a sync must look, and whether the settings have changed.
func (s *Syncer) resumeFrom(settings string) (from time.Time, afresh bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	afresh = s.lastSettings != settings
	if s.lastGood.IsZero() || afresh {
		return time.Time{}, afresh
	}
	// Whole days keep the listing's URL the same, so an idle poll gets 304s.
	return s.lastGood.Add(-rerunWindow).Truncate(day), false
}

func (s *Syncer) syncFrom(ctx context.Context, from time.Time, afresh bool, report progress.Func) ([]*result.Run, error) {
	pushes, err := s.listPushes(ctx, from)
	if err != nil {
		return nil, err
	}
	due, err := s.dueRuns(ctx, pushes, afresh)
	if err != nil {
		return nil, err
	}
	fetched, err := s.fetchDue(ctx, due, report)
	if err != nil {
		return fetched, err
	}
	return fetched, s.Observe(ctx, pushes)
}
