// Package ingest brings runs into the warehouse and moves them through their
// states: fetch, archive, decode, commit.
//
// Every change takes one path. Its bytes go to the archive, then an entry that
// names them is appended to the archive's journal, and only then is that entry
// applied to the database. A restart, a replica and a rebuild apply the same
// entries with the same code.
//
// [Open] gives an [Ingester], which hands each call to the package under
// internal/ whose job it is.
package ingest

import (
	"context"
	"errors"
	"log/slog"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/drift"
	"github.com/curvehouse/curvehouse/ingest/internal/evidence"
	"github.com/curvehouse/curvehouse/ingest/internal/fetch"
	"github.com/curvehouse/curvehouse/ingest/internal/imports"
	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/lifecycle"
	"github.com/curvehouse/curvehouse/ingest/internal/limits"
	"github.com/curvehouse/curvehouse/ingest/internal/merges"
	"github.com/curvehouse/curvehouse/ingest/internal/mirror"
	"github.com/curvehouse/curvehouse/ingest/internal/prbot"
	"github.com/curvehouse/curvehouse/ingest/internal/progress"
	"github.com/curvehouse/curvehouse/ingest/internal/pulls"
	"github.com/curvehouse/curvehouse/ingest/internal/queue"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/ingest/internal/repos"
	"github.com/curvehouse/curvehouse/ingest/internal/signals"
	"github.com/curvehouse/curvehouse/ingest/internal/sweeps"
	"github.com/curvehouse/curvehouse/ingest/internal/syncer"
	"github.com/curvehouse/curvehouse/ingest/internal/upkeep"
	"github.com/curvehouse/curvehouse/ingest/internal/visits"
	"github.com/curvehouse/curvehouse/store"
)

// The kinds of refusal, for errors.Is. A missing thing is store.ErrNotFound.
var (
	// ErrInvalid is a request that is wrong in itself.
	ErrInvalid = refusal.ErrInvalid
	// ErrConflict is a request that the present state does not allow.
	ErrConflict = refusal.ErrConflict
	// ErrOtherAttempt is an ErrConflict: the request would act on another attempt than the one it names.
	ErrOtherAttempt = refusal.ErrOtherAttempt
	// ErrLimited is a visitor's request that is over a limit.
	ErrLimited = refusal.ErrLimited
	// ErrReplica is a change that was asked of a read-only replica.
	ErrReplica = refusal.ErrReplica
)

// Ingester is the one writer of a warehouse. It is safe for concurrent use.
type Ingester struct {
	github *github.Client
	log    *slog.Logger

	journal  *journal.Journal
	repos    *repos.Set
	fetcher  *fetch.Fetcher
	decider  *lifecycle.Decider
	importer *imports.Importer
	mirror   *mirror.Copier
	keeper   *upkeep.Keeper

	visits   *visits.Tracker
	evidence *evidence.Reader
	pulls    *pulls.Reader

	queue    *queue.Queue
	receiver *signals.Receiver
	worker   *signals.Worker
	syncer   *syncer.Syncer
	drift    *drift.Watcher
	// evidenceKeeper is nil if evidence is fetched only on demand.
	evidenceKeeper *evidence.Keeper
}

// Open brings the database up to date with the archive. If the archive cannot
// be reached but the database has data, it opens anyway and catches up later.
func Open(ctx context.Context, opts Options) (*Ingester, error) {
	opts = opts.withDefaults()
	j, err := journal.Open(ctx, opts.journalConfig())
	if err != nil {
		return nil, err
	}
	q, err := queue.Open(ctx, queue.Config{Notes: opts.Store, Replica: opts.Replica, Log: opts.Log, Now: opts.wholeSeconds})
	if err != nil {
		return nil, err
	}
	in := wire(opts, j, q)
	if err := errors.Join(in.syncer.Load(ctx), in.drift.Load(ctx)); err != nil {
		in.Close()
		return nil, err
	}
	return in, nil
}

// wire gives each job what it needs, and nothing else.
func wire(opts Options, j *journal.Journal, q *queue.Queue) *Ingester {
	gh := opts.GitHub
	now := opts.wholeSeconds
	rules := opts.rules()
	in := &Ingester{github: gh, log: opts.Log, journal: j, queue: q}

	// Runs, and the ways in which they come and change.
	in.repos = &repos.Set{Names: opts.Repos, AllowPrivate: opts.AllowPrivate, GitHub: gh, View: j.View, Log: opts.Log}
	sweepFinder := &sweeps.Finder{GitHub: gh, Repos: in.repos, Rules: rules, View: j.View}
	mergeFinder := &merges.Finder{GitHub: gh, Repos: in.repos, Rules: rules, Sweeps: sweepFinder}
	in.fetcher = &fetch.Fetcher{GitHub: gh, Journal: j, Repos: in.repos, Rules: rules, Sweeps: sweepFinder, Merges: mergeFinder}
	in.decider = &lifecycle.Decider{Journal: j, Fetcher: in.fetcher, Repos: in.repos, Band: opts.Band}
	in.importer = &imports.Importer{Journal: j, Band: opts.Band, Now: now}
	in.mirror = &mirror.Copier{Journal: j, Notes: opts.Store, Now: now}
	in.keeper = &upkeep.Keeper{Journal: j, Archive: opts.Archive, CheckTables: opts.Store.CheckTables}

	// What visitors ask for.
	budget := limits.Config{DailyBytes: opts.AnonymousBytes, Replica: opts.Replica, Quota: gh.Quota, Notes: opts.Store, Now: now}
	limiter := limits.New(budget)
	in.visits = visits.New(visits.Config{
		GitHub: gh, Journal: j, Repos: in.repos, Fetcher: in.fetcher, Limiter: limiter, Log: opts.Log, Now: opts.Now,
	})
	in.evidence = evidence.NewReader(evidence.Config{
		GitHub: gh, Archive: opts.Archive, Store: opts.Store, Journal: j, Repos: in.repos, Limiter: limiter, Now: now,
	})
	in.pulls = pulls.NewReader(pulls.Config{GitHub: gh, Notes: opts.Store, Repos: in.repos, Rules: rules, Sweeps: sweepFinder, Now: now})

	// The background work.
	if opts.EvidenceBytes > 0 {
		budget.DailyBytes, budget.Account = opts.EvidenceBytes, "evidence"
		in.evidenceKeeper = &evidence.Keeper{Reader: in.evidence, Limiter: limits.New(budget)}
	}
	bot := &prbot.Bot{
		GitHub: gh, Notes: opts.Store, View: j.View, Repos: in.repos, Rules: rules,
		Sweeps: sweepFinder, Fetcher: in.fetcher, Decider: in.decider, Pulls: in.pulls,
		Evidence: in.evidence, Keeper: in.evidenceKeeper, Background: in.visits,
		StageLabels: opts.StageLabels, PostsReviews: opts.ReviewComments, PublicURL: opts.PublicURL, ShowsCharts: !opts.AllowPrivate,
		Log: opts.Log, Now: now,
	}
	in.receiver = &signals.Receiver{Queue: q, Repos: in.repos, Rules: rules, View: j.View, Bot: bot}
	in.worker = &signals.Worker{Queue: q, Journal: j, Repos: in.repos, Fetcher: in.fetcher, Bot: bot}
	in.drift = &drift.Watcher{
		GitHub: gh, Notes: opts.Store, View: j.View, Repos: in.repos, Rules: rules,
		IgnoredArtifacts: opts.IgnoredArtifacts, ResultSchema: opts.ResultSchema,
		Log: opts.Log, Now: now,
	}
	in.syncer = &syncer.Syncer{
		GitHub: gh, Journal: j, Notes: opts.Store, Repos: in.repos, Rules: rules,
		Fetcher: in.fetcher, Observe: in.drift.Observe, Now: now,
	}
	return in
}

// View gives the warehouse as it is now.
func (in *Ingester) View() *store.View { return in.journal.View() }

// CatchUp applies the journal entries that the database lacks.
func (in *Ingester) CatchUp(ctx context.Context) error { return in.journal.CatchUp(ctx) }

// Close ends the fetches that visitors started.
func (in *Ingester) Close() { in.visits.Close() }

// Progress hears what a long job is doing. It may be nil.
type Progress func(Step)

// Step is one report of progress. Total is 0 when there is nothing to count.
type Step struct {
	Message string `json:"message"`
	Done    int    `json:"done,omitempty"`
	Total   int    `json:"total,omitempty"`
}

func (p Progress) internal() progress.Func {
	if p == nil {
		return nil
	}
	return func(step progress.Step) { p(Step(step)) }
}
