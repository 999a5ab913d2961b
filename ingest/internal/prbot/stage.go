package prbot

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/fetch"
	"github.com/curvehouse/curvehouse/ingest/internal/lifecycle"
	"github.com/curvehouse/curvehouse/ingest/internal/queue"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/ingest/internal/sweeps"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// Either command stages only as a whole comment.
var (
	stageCommand = regexp.MustCompile(`^/stage-results(?:[ \t]+(\S{1,200}))?$`)
	useCommand   = regexp.MustCompile(`^/use[\s\p{Zs}]+(\d{1,200})$`)
)

// replyPatience is how long a reply is retried. Each try stages again, which
// much later could undo what a person has done since.
const replyPatience = 10 * time.Minute

// StageTask gives the staging that a new comment on a pull request asks for, if any.
func StageTask(pr int, comment github.Comment) (queue.Task, bool) {
	t := queue.Task{Key: fmt.Sprint("comment/", comment.ID), Stage: true, PR: pr, Actor: comment.Author, Once: true}
	body := strings.TrimSpace(comment.Body)
	if match := useCommand.FindStringSubmatch(body); match != nil {
		t.RunID = match[1]
		t.Use = true
		return t, true
	}
	if match := stageCommand.FindStringSubmatch(body); match != nil {
		t.RunID = match[1]
		return t, true
	}
	return queue.Task{}, false
}

// Stage carries out /use or /stage-results, reporting in one comment that it
// edits. A comment that cannot be posted never undoes or stops the staging.
func (b *Bot) Stage(ctx context.Context, t queue.Task) error {
	run, err := b.stageNewest(ctx, t)
	switch {
	case err == nil:
		note := fmt.Sprintf("Staged run %s, attempt %d: %s", run.ID, run.Attempt, b.PublicURL+run.ChartPath())
		if run.Partial() {
			note += "\n\nThe run did not end well, so its results are **partial**."
		}
		if run.NewerAttempt > 0 {
			note += fmt.Sprintf("\n\nAttempt %d is newer, and is not staged.", run.NewerAttempt)
		}
		body, err := b.withReview(ctx, t, run, note)
		return errors.Join(err, b.answer(ctx, t, body))
	case errors.Is(err, refusal.ErrOtherAttempt):
		return b.showOtherAttempt(ctx, t)
	case queue.Permanent(err):
		b.Log.Info("a staging request was refused", "pr", t.PR, "reason", err)
		return b.answer(ctx, t, "Nothing was staged: "+review.Literal(err.Error()))
	case ctx.Err() == nil && !t.Retried:
		b.answerForNow(ctx, t, "Staging is delayed and will be tried again: "+review.Literal(err.Error()))
	}
	return err
}

// withReview gives a note with as much of the run's review as a comment can hold. Where the
// pull request has a comment for its review, a link takes the place of a second one.
func (b *Bot) withReview(ctx context.Context, t queue.Task, run *result.Run, note string) (string, error) {
	if b.PostsReviews && run.PR == t.PR {
		return fmt.Sprintf("%s\n\n[Its review](%s)", note, b.PublicURL+run.Path()), nil
	}
	judged, err := b.Decider.Review(ctx, run)
	if err != nil {
		return note, err
	}
	return judged.Comment(note, b.PublicURL+run.Path(), longestBody), nil
}

// showOtherAttempt replies to a dispatch for an attempt that is not the run's newest.
func (b *Bot) showOtherAttempt(ctx context.Context, t queue.Task) error {
	newest, err := b.Decider.ReviewNewest(ctx, t.RunID)
	if err != nil {
		return err
	}
	refused := fmt.Sprintf("Nothing was staged: the request names attempt %d of run %s, and its newest is attempt %d. "+
		"Ask again to stage that one. This is its review.\n\n", t.Attempt, t.RunID, newest.Run.Attempt)
	return b.answer(ctx, t, refused+newest.Markdown(b.PublicURL+newest.Run.Path(), longestBody-len(refused)))
}

// answer replies to a request. It gives back a failure only while trying again soon may mend it.
func (b *Bot) answer(ctx context.Context, t queue.Task, body string) error {
	if t.PR == 0 {
		return nil
	}
	err := b.reply(ctx, t.Key, t.Repo, t.PR, body)
	if err != nil && (queue.Permanent(err) || b.Now().Sub(t.Queued) > replyPatience) {
		b.Log.Warn("the comment could not be posted", "pr", t.PR, "error", err)
		return nil
	}
	return err
}

// answerForNow is answer for a reply that need not arrive, as the outcome takes its place.
func (b *Bot) answerForNow(ctx context.Context, t queue.Task, body string) {
	_ = b.answer(ctx, t, body)
}

// stageNewest stages the newest run with results that a request may mean.
func (b *Bot) stageNewest(ctx context.Context, t queue.Task) (*result.Run, error) {
	candidates, err := b.candidates(ctx, t)
	if err != nil {
		return nil, err
	}
	if !t.Retried {
		b.answerForNow(ctx, t, "Staging the results of this pull request. This comment will be edited with the link.")
	}
	for _, candidate := range candidates {
		promising, err := b.Sweeps.MayHaveResults(ctx, candidate)
		if err != nil {
			return nil, err
		}
		if !promising {
			continue
		}
		if err := b.Fetcher.Located(ctx, candidate, fetch.Options{Actor: t.Actor}); err != nil {
			return nil, err
		}
		if run := b.View().Run(strconv.FormatInt(candidate.ID, 10)); !run.Empty() {
			reason := fmt.Sprintf("%s on PR %d", commandOf(t), t.PR)
			return b.Decider.StageFetched(ctx, lifecycle.Request{RunID: run.ID, Actor: t.Actor, Reason: reason, Attempt: t.Attempt})
		}
	}
	if t.RunID != "" {
		return nil, refusal.New(store.ErrNotFound, "run %s has no results, or its artifacts have expired", t.RunID)
	}
	return nil, refusal.New(store.ErrNotFound, "no finished sweep of PR %d has results; name a run with /use RUN-ID", t.PR)
}

func commandOf(t queue.Task) string {
	if t.Use {
		return "/use"
	}
	return "/stage-results"
}

// candidates checks the request and lists the runs it may mean, newest first.
func (b *Bot) candidates(ctx context.Context, t queue.Task) ([]github.Run, error) {
	if t.Vetted {
		run, err := b.Repos.Locate(ctx, t.RunID, t.Repo)
		return []github.Run{run}, err
	}
	allowed, err := b.GitHub.CanWrite(ctx, t.Repo, t.Actor)
	if err != nil {
		return nil, err
	}
	if !allowed {
		return nil, refusal.Invalid("%s needs write access to %s to stage results", t.Actor, t.Repo)
	}
	pr, err := b.GitHub.PullRequest(ctx, t.Repo, t.PR)
	if err != nil {
		return nil, err
	}
	if t.RunID == "" {
		all, err := b.Sweeps.Of(ctx, t.Repo, pr)
		if err != nil {
			return nil, err
		}
		return b.labelled(ctx, all, pr)
	}
	id, err := result.ParseRunRef(t.RunID)
	if err != nil {
		return nil, refusal.Invalid("%v", err)
	}
	named, err := b.Sweeps.Chosen(ctx, t.Repo, pr, sweeps.Choice{RunID: id, AnyPR: t.Use})
	if err != nil {
		return nil, err
	}
	if t.Use {
		// The labels that count are those of the sweep's own pull request.
		own := b.Sweeps.PullRequestOf(ctx, named[0])
		if own == 0 {
			return named, nil
		}
		if own != pr.Number {
			pr, err = b.GitHub.PullRequest(ctx, t.Repo, own)
			if err != nil {
				return nil, err
			}
		}
	}
	return b.labelled(ctx, named, pr)
}

// labelled keeps the sweeps of a pull request that started under a staging label.
// The labels at a run's creation decided what it swept; later ones did not.
func (b *Bot) labelled(ctx context.Context, runs []github.Run, pr github.PullRequest) ([]github.Run, error) {
	if len(b.StageLabels) == 0 || len(runs) == 0 {
		return runs, nil
	}
	var labelled []github.Run
	for _, sweep := range runs {
		if _, ofFork := b.Rules.ForkSweepOf(sweep); ofFork {
			labelled = append(labelled, sweep) // a maintainer started it
			continue
		}
		labels, err := b.GitHub.LabelsAt(ctx, sweep.Repo, pr.Number, sweep.CreatedAt)
		if errors.Is(err, github.ErrNotFound) {
			labels = pr.Labels
		} else if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(labels, func(label string) bool { return slices.Contains(b.StageLabels, label) }) {
			labelled = append(labelled, sweep)
		}
	}
	if len(labelled) == 0 {
		return nil, refusal.Invalid("the sweep was not started under one of the labels %s", strings.Join(b.StageLabels, ", "))
	}
	return labelled, nil
}
