package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// replyPatience is how long a reply is retried. Each try stages again, which
// much later could undo what a person has done since.
const replyPatience = 10 * time.Minute

// stageForComment carries out /use or /stage-results, reporting in one comment that
// it edits. A comment that cannot be posted never undoes or stops the staging.
func (in *Ingester) stageForComment(ctx context.Context, t *task) error {
	// say gives back a failure only while trying again soon may mend it.
	say := func(body string) error {
		if t.PR == 0 {
			return nil
		}
		err := in.reply(ctx, t.Key, t.Repo, t.PR, body)
		if err != nil && (lasting(err) || in.now().Sub(t.Queued) > replyPatience) {
			in.opts.Log.Warn("the comment could not be posted", "pr", t.PR, "error", err)
			return nil
		}
		return err
	}
	run, err := in.stageRequested(ctx, t, func() {
		_ = say("Staging the results of this pull request. This comment will be edited with the link.") // the outcome takes its place
	})
	switch {
	case err == nil:
		lead := fmt.Sprintf("Staged run %s, attempt %d: %s", run.ID, run.Attempt, in.opts.PublicURL+run.ChartPath())
		if run.Partial() {
			lead += "\n\nThe run did not end well, so its results are **partial**."
		}
		body, err := in.withReview(ctx, run, lead)
		return errors.Join(err, say(body))
	case lasting(err):
		in.opts.Log.Info("a staging request was refused", "pr", t.PR, "reason", err)
		return say("Nothing was staged: " + review.Literal(err.Error()))
	case ctx.Err() == nil && t.delay == 0:
		_ = say("Staging is delayed and will be tried again: " + review.Literal(err.Error())) // as above
	}
	return err
}

func (in *Ingester) stageRequested(ctx context.Context, t *task, started func()) (*result.Run, error) {
	candidates, err := in.stageCandidates(ctx, t)
	if err != nil {
		return nil, err
	}
	if t.delay == 0 {
		started()
	}
	for _, candidate := range candidates {
		if ok, err := in.mayHaveResults(ctx, candidate); err != nil {
			return nil, err
		} else if !ok {
			continue
		}
		if err := in.fetchLocated(ctx, candidate, fetchOptions{actor: t.Actor}); err != nil {
			return nil, err
		}
		if run := in.View().Run(strconv.FormatInt(candidate.ID, 10)); !run.Empty() {
			return in.stage(ctx, Request{RunID: run.ID, Actor: t.Actor, Reason: fmt.Sprintf("%s on PR %d", t.command(), t.PR)})
		}
	}
	if t.RunID != "" {
		return nil, refuse(store.ErrNotFound, "run %s has no results, or its artifacts have expired", t.RunID)
	}
	return nil, refuse(store.ErrNotFound, "no finished sweep of PR %d has results; name a run with /use RUN-ID", t.PR)
}

func (t *task) command() string {
	if t.Use {
		return "/use"
	}
	return "/stage-results"
}

// stageCandidates checks the request and lists the runs it may mean, newest first.
func (in *Ingester) stageCandidates(ctx context.Context, t *task) ([]github.Run, error) {
	gh := in.opts.GitHub
	if t.Vetted {
		run, err := in.locate(ctx, t.RunID, t.Repo)
		return []github.Run{run}, err
	}
	if allowed, err := gh.CanWrite(ctx, t.Repo, t.Actor); err != nil {
		return nil, err
	} else if !allowed {
		return nil, refuse(ErrInvalid, "%s needs write access to %s to stage results", t.Actor, t.Repo)
	}
	pr, err := gh.PullRequest(ctx, t.Repo, t.PR)
	if err != nil {
		return nil, err
	}
	choice := sweepChoice{anyPR: t.Use}
	if t.RunID == "" {
		sweeps, err := in.sweepsOf(ctx, t.Repo, pr)
		if err != nil {
			return nil, err
		}
		return in.labelled(ctx, sweeps, pr)
	}
	if choice.runID, err = result.ParseRunRef(t.RunID); err != nil {
		return nil, refuse(ErrInvalid, "%v", err)
	}
	sweeps, err := in.chosenSweeps(ctx, t.Repo, pr, choice)
	if err != nil {
		return nil, err
	}
	if t.Use {
		// The labels that count are those of the sweep's own pull request.
		switch own := in.pullRequestOf(ctx, sweeps[0]); own {
		case 0:
			return sweeps, nil
		case pr.Number:
		default:
			if pr, err = gh.PullRequest(ctx, t.Repo, own); err != nil {
				return nil, err
			}
		}
	}
	return in.labelled(ctx, sweeps, pr)
}

// labelled keeps the sweeps of a pull request that started under a staging label.
// The labels at a run's creation decided what it swept; later ones did not.
func (in *Ingester) labelled(ctx context.Context, sweeps []github.Run, pr github.PullRequest) ([]github.Run, error) {
	if len(in.opts.StageLabels) == 0 || len(sweeps) == 0 {
		return sweeps, nil
	}
	var labelled []github.Run
	for _, sweep := range sweeps {
		if _, ofFork := in.policy.forkSweepOf(sweep); ofFork {
			labelled = append(labelled, sweep) // a maintainer started it
			continue
		}
		labels, err := in.opts.GitHub.LabelsAt(ctx, sweep.Repo, pr.Number, sweep.CreatedAt)
		if errors.Is(err, github.ErrNotFound) {
			labels = pr.Labels
		} else if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(labels, func(label string) bool { return slices.Contains(in.opts.StageLabels, label) }) {
			labelled = append(labelled, sweep)
		}
	}
	if len(labelled) == 0 {
		return nil, refuse(ErrInvalid, "the sweep was not started under one of the labels %s", strings.Join(in.opts.StageLabels, ", "))
	}
	return labelled, nil
}

// withReview gives lead and as much of the run's review as a comment can hold.
func (in *Ingester) withReview(ctx context.Context, run *result.Run, lead string) (string, error) {
	verdict, err := in.Review(ctx, run)
	if err != nil {
		return lead, err
	}
	lead += "\n\n"
	return lead + verdict.Markdown(in.opts.PublicURL+run.Path(), github.MaxCommentLength-len(lead)), nil
}

// reply posts the comment that key names, or edits it if it has been posted.
func (in *Ingester) reply(ctx context.Context, key, repo string, pr int, body string) error {
	key = replyPrefix + key
	notes, err := in.opts.Store.Notes(ctx, key)
	if err != nil {
		return err
	}
	if id, err := strconv.ParseInt(notes[key], 10, 64); err == nil {
		if err := in.opts.GitHub.EditComment(ctx, repo, id, body); !errors.Is(err, github.ErrNotFound) {
			return err
		}
	}
	id, err := in.opts.GitHub.PostComment(ctx, repo, pr, body)
	if err != nil {
		return err
	}
	return in.opts.Store.PutNotes(ctx, map[string]string{key: strconv.FormatInt(id, 10)})
}
