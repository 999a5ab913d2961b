// Package prbot speaks on pull requests: it carries out the staging commands in
// their comments, and posts the reviews of their sweeps.
package prbot

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/fetch"
	"github.com/curvehouse/curvehouse/ingest/internal/lifecycle"
	"github.com/curvehouse/curvehouse/ingest/internal/notes"
	"github.com/curvehouse/curvehouse/ingest/internal/policy"
	"github.com/curvehouse/curvehouse/ingest/internal/repos"
	"github.com/curvehouse/curvehouse/ingest/internal/sweeps"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

// ReplyPrefix starts the notes that keep the ID of each comment of ours, so
// that it is edited and never repeated. They are not in the archive.
const ReplyPrefix = "reply/"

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

	// StageLabels lists the labels of which a sweep's PR must have had one for
	// a comment to stage it. Empty requires none.
	StageLabels []string
	// PostsReviews turns PostReview on.
	PostsReviews bool
	// PublicURL starts the links in comments.
	PublicURL string

	Log *slog.Logger
	Now func() time.Time
}

// PostReview comments on the pull request of a finished sweep that has been
// fetched. It says nothing of other runs, or of one without results.
func (b *Bot) PostReview(ctx context.Context, sweep github.Run) error {
	run := b.View().Run(strconv.FormatInt(sweep.ID, 10))
	ofPR := run.PR != 0 && (run.Event == "pull_request" || b.Rules.IsSweep(sweep))
	if !b.PostsReviews || !ofPR || run.Empty() && len(run.FailedEvals) == 0 {
		return nil
	}
	body, err := b.withReview(ctx, run, fmt.Sprintf("Results of run %s, attempt %d: [curves](%s) and [evals](%s).",
		run.ID, run.Attempt, b.PublicURL+run.ChartPath(), b.PublicURL+run.EvalsPath()))
	if err != nil {
		return err
	}
	return b.reply(ctx, "review/"+run.ID, run.Repo, run.PR, body)
}

// withReview gives as much of the run's review as a comment can hold, with a note under its decision.
func (b *Bot) withReview(ctx context.Context, run *result.Run, note string) (string, error) {
	judged, err := b.Decider.Review(ctx, run)
	if err != nil {
		return note, err
	}
	return judged.Comment(note, b.PublicURL+run.Path(), github.MaxCommentLength), nil
}

// reply posts the comment that key names, or edits it if it has been posted.
func (b *Bot) reply(ctx context.Context, key, repo string, pr int, body string) error {
	key = ReplyPrefix + key
	posted, err := notes.Get(ctx, b.Notes, key)
	if err != nil {
		return err
	}
	if id, err := strconv.ParseInt(posted, 10, 64); err == nil {
		if err := b.GitHub.EditComment(ctx, repo, id, body); !errors.Is(err, github.ErrNotFound) {
			return err
		}
	}
	id, err := b.GitHub.PostComment(ctx, repo, pr, body)
	if err != nil {
		return err
	}
	return notes.Put(ctx, b.Notes, key, strconv.FormatInt(id, 10))
}
