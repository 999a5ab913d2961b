package prbot

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/ingest/internal/evidence"
	"github.com/curvehouse/curvehouse/ingest/internal/notes"
	"github.com/curvehouse/curvehouse/ingest/internal/progress"
	"github.com/curvehouse/curvehouse/ingest/internal/pulls"
	"github.com/curvehouse/curvehouse/ingest/internal/queue"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/store/signoff"
)

// evidencePatience is how long the queue waits for a sign-off's evidence. After that the comment goes out, and is edited later.
const evidencePatience = 5 * time.Second

// ReviewTask asks for the review comment of a pull request to be brought up to date.
func ReviewTask(repo string, pr int) queue.Task {
	return queue.Task{Key: pulls.Key(repo, pr), Review: true, Repo: repo, PR: pr}
}

// PostReview writes the one comment that reviews a pull request's newest results. Without results it says nothing.
func (b *Bot) PostReview(ctx context.Context, t queue.Task) error {
	if !b.PostsReviews {
		return nil // it was queued before a restart
	}
	pull, err := b.Pulls.Look(ctx, t.Repo, t.PR)
	if err != nil {
		return err
	}
	view := b.View()
	isOfPull := func(run *result.Run) bool { return run.PR == t.PR && b.Repos.Same(run.Repo, t.Repo) }
	tries, _ := result.TriesOf(pull.Sweeps, view.Runs(), isOfPull)
	if tries.Lead() < 0 {
		return nil
	}
	judged, err := b.Decider.Review(ctx, tries[tries.Lead()].Run)
	if err != nil {
		return err
	}
	detail, err := view.Detail(ctx, judged.RunID)
	if err != nil {
		return err
	}
	in := view.SignoffInput(judged, detail)
	in.Pull = pull
	isReading, err := b.addEvidence(ctx, &in)
	if err != nil {
		return err
	}
	if err := b.adoptComment(ctx, pull, tries); err != nil {
		return err
	}
	body := judged.FoldedComment(b.reviewNote(pull, tries, signoff.Judge(in)), longestBody)
	if err := b.reply(ctx, pulls.Key(pull.Repo, pull.Number), pull.Repo, pull.Number, body); err != nil || !isReading {
		return err
	}
	return queue.ErrNotYet
}

// addEvidence gives a sign-off what can be read of its run in a moment, and reports whether more is on its way.
func (b *Bot) addEvidence(ctx context.Context, in *signoff.Input) (isReading bool, err error) {
	subjects := signoff.Subjects(in.Review)
	in.Evidence, in.Unread, err = b.Evidence.Stored(ctx, subjects)
	if err != nil || len(in.Unread) == 0 || b.Keeper == nil {
		return false, err
	}
	name := fmt.Sprint("signoff/", in.Review.RunID, "/", in.Review.Run.Attempt)
	reading := b.Background.Start(name, evidence.Reading, func(ctx context.Context, report progress.Func) error {
		return b.Keeper.Read(ctx, subjects, report)
	})
	select {
	case <-reading.Done():
	case <-ctx.Done():
	case <-time.After(evidencePatience):
	}
	_, ended, fault := reading.State()
	if fault != nil {
		b.Log.Warn("some evidence for a sign-off could not be read", "run", in.Review.RunID, "error", fault)
	}
	in.Evidence, in.Unread, err = b.Evidence.Stored(ctx, subjects)
	return !ended, err
}

// adoptComment takes over the newest comment from the time when each sweep had its own.
func (b *Bot) adoptComment(ctx context.Context, pull *result.Pull, tries result.Tries) error {
	key := ReplyPrefix + pulls.Key(pull.Repo, pull.Number)
	if own, err := notes.Get(ctx, b.Notes, key); own != "" || err != nil {
		return err
	}
	for _, t := range slices.Backward(tries) {
		id, err := notes.Get(ctx, b.Notes, ReplyPrefix+"review/"+t.ID)
		if err != nil {
			return err
		}
		if id != "" && t.Run != nil && t.Run.PR == pull.Number {
			return notes.Put(ctx, b.Notes, key, id)
		}
	}
	return nil
}

// reviewNote is what stands between the verdict and the folded review.
func (b *Bot) reviewNote(pull *result.Pull, tries result.Tries, checked *signoff.Signoff) string {
	lead := tries[tries.Lead()]
	var parts []string
	if newest := tries[len(tries)-1]; newest.Number != lead.Number {
		parts = append(parts, fmt.Sprintf("**This is try %d. Try %d is newer, and %s.**", lead.Number, newest.Number, newest.Lacks()))
	}
	items := func(statuses ...signoff.Status) string {
		var lines []string
		for _, check := range checked.With(statuses...) {
			lines = append(lines, check.Markdown(b.PublicURL))
		}
		return strings.Join(lines, "\n")
	}
	parts = append(parts, strings.TrimSpace("Sign-off: "+checked.Summary+"\n"+items(signoff.Fail, signoff.Unknown)))

	repo := pull.Repo
	if repo == b.Repos.Official() {
		repo = ""
	}
	run := lead.Run
	const links = "**[Open PR %d in Curvehouse](%s)** · Try %d, commit %s: [run %s, attempt %d](%s), with its [curves](%s) and [evals](%s)."
	parts = append(parts, fmt.Sprintf(links,
		pull.Number, b.PublicURL+result.PullPath(repo, pull.Number), lead.Number, review.Literal(result.ShortSHA(lead.SHA)),
		run.ID, run.Attempt, b.PublicURL+run.Path(), b.PublicURL+run.ChartPath(), b.PublicURL+run.EvalsPath()))
	if b.ShowsCharts && run.Points > 0 {
		// GitHub keeps a picture by its address, so each attempt has its own.
		chart := b.PublicURL + run.ChartPath()
		parts = append(parts, fmt.Sprintf("[![The curves of run %s](%s&attempt=%d&format=png)](%[2]s)", run.ID, chart, max(run.Attempt, 1)))
	}
	if rest := items(signoff.Pass, signoff.NotApplicable); rest != "" {
		parts = append(parts, "<details><summary>Checks that pass or do not apply</summary>\n\n"+rest+"\n\n</details>")
	}
	return strings.Join(parts, "\n\n")
}
