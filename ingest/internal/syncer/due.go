package syncer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/fetch"
	"github.com/curvehouse/curvehouse/ingest/internal/progress"
	"github.com/curvehouse/curvehouse/internal/panics"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

// listPushes lists the finished runs of the official branch and event: the
// newest of any workflow, and all of those that publish.
func (s *Syncer) listPushes(ctx context.Context, from time.Time) ([]github.Run, error) {
	filter := github.RunFilter{Branch: s.Rules.Branch, Event: s.Rules.Event, From: from}
	runs, all, err := s.GitHub.NewestRuns(ctx, s.Repos.Official(), filter)
	if err != nil {
		return nil, err
	}
	if !all {
		publishing, err := s.Repos.Runs(ctx, s.Repos.Official(), s.Rules.Publishing, filter)
		if err != nil {
			return nil, err
		}
		runs = append(slices.DeleteFunc(runs, s.Rules.Publishes), publishing...)
	}
	return slices.DeleteFunc(runs, func(run github.Run) bool { return run.Status != "completed" }), nil
}

type dueRun struct{ id, repo string }

// dueRuns lists, oldest first, the runs that need fetching.
func (s *Syncer) dueRuns(ctx context.Context, pushes []github.Run, afresh bool) ([]dueRun, error) {
	view := s.Journal.View()
	attempts := map[string]int{}
	var candidates []dueRun
	for _, run := range pushes {
		if s.Rules.Publishes(run) {
			id := strconv.FormatInt(run.ID, 10)
			attempts[id] = run.Attempt
			candidates = append(candidates, dueRun{id: id, repo: s.Repos.Official()})
		}
	}
	for _, run := range view.Runs() {
		if attempts[run.ID] == 0 && s.mayBeMended(run) {
			candidates = append(candidates, dueRun{id: run.ID, repo: run.Repo})
		}
	}
	ids := make([]string, len(candidates))
	for i, candidate := range candidates {
		ids[i] = candidate.id
	}
	ledgers, err := s.Journal.Ledgers(ctx, ids...)
	if err != nil {
		return nil, err
	}
	var due []dueRun
	for _, candidate := range candidates {
		l := ledgers[candidate.id]
		run := view.Run(candidate.id)
		mayGrow := run != nil && run.Incomplete && (!l.Pinned() || l.Follows)
		passedOver := afresh && run != nil && (!l.Pinned() || run.Alert != "" || len(run.UnreadArtifacts) > 0)
		mended := run != nil && run.Held != "" && !run.LacksResults() && !l.Pinned()
		if l.AwaitsPolicy(attempts[candidate.id]) || mayGrow || passedOver || mended {
			due = append(due, candidate)
		}
	}
	slices.SortFunc(due, func(a, b dueRun) int { return result.CompareIDs(a.id, b.id) })
	return due, nil
}

// mayBeMended reports whether a stored run lacks something that GitHub may still have.
func (s *Syncer) mayBeMended(run *result.Run) bool {
	return run.Origin == result.FromGitHub && (run.Incomplete || run.Alert != "") &&
		s.Repos.Has(run.Repo) && s.Now().Sub(run.CreatedAt) < retention
}

func (s *Syncer) fetchDue(ctx context.Context, due []dueRun, report progress.Func) ([]*result.Run, error) {
	var fetched []*result.Run
	var faults []error
	for i, run := range due {
		report.Count(i+1, len(due), "Fetching run %s", run.id)
		before := s.Journal.View().Seq()
		err := panics.Catch(func() error {
			return s.Fetcher.ByID(ctx, run.id, fetch.Options{Actor: "sync", Repo: run.repo, Judge: true})
		})
		if errors.Is(err, panics.ErrBug) {
			err = fmt.Errorf("run %s: %w", run.id, err)
		}
		if view := s.Journal.View(); err == nil && view.Seq() != before {
			fetched = append(fetched, view.Run(run.id))
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			faults = append(faults, err)
		}
		var limited *github.RateLimitError
		if errors.As(err, &limited) || errors.Is(err, github.ErrBadToken) || ctx.Err() != nil || len(faults) >= maxFaults {
			break
		}
	}
	return fetched, errors.Join(faults...)
}
