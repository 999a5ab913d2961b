// Package prbot speaks on pull requests: it carries out the staging commands in
// their comments, and keeps one comment that reviews their sweeps.
package prbot

import (
	"log/slog"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/evidence"
	"github.com/curvehouse/curvehouse/ingest/internal/fetch"
	"github.com/curvehouse/curvehouse/ingest/internal/lifecycle"
	"github.com/curvehouse/curvehouse/ingest/internal/notes"
	"github.com/curvehouse/curvehouse/ingest/internal/policy"
	"github.com/curvehouse/curvehouse/ingest/internal/pulls"
	"github.com/curvehouse/curvehouse/ingest/internal/repos"
	"github.com/curvehouse/curvehouse/ingest/internal/sweeps"
	"github.com/curvehouse/curvehouse/ingest/internal/visits"
	"github.com/curvehouse/curvehouse/store"
)

// Bot reads and writes the comments of pull requests.
type Bot struct {
	GitHub  *github.Client
	Notes   notes.Store
	View    func() *store.View
	Repos   *repos.Set
	Rules   policy.Rules
	Sweeps  *sweeps.Finder
	Fetcher *fetch.Fetcher
	Decider *lifecycle.Decider
	Pulls   *pulls.Reader

	Evidence *evidence.Reader
	// Keeper reads the evidence that a sign-off lacks, in the Background. If it is nil, the comment does without.
	Keeper     *evidence.Keeper
	Background *visits.Tracker

	// StageLabels lists the labels of which a sweep's PR must have had one for
	// a comment to stage it. Empty requires none.
	StageLabels []string
	// PostsReviews turns the review comment on.
	PostsReviews bool
	// PublicURL starts the links in comments.
	PublicURL string
	// ShowsCharts is off where the site asks for sign-in, as GitHub could not fetch a picture.
	ShowsCharts bool

	Log *slog.Logger
	Now func() time.Time
}
