package ingest

import (
	"strconv"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/ingest/internal/notes"
	"github.com/curvehouse/curvehouse/ingest/internal/prbot"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func reviewing(o *Options) { o.ReviewComments, o.PublicURL = true, "https://curves.example" }

// finish tells of a run's end, and works through that and the review that it queues.
func (w *world) finish(id int64) {
	w.t.Helper()
	w.deliver(w.gh.RunWebhook(id, "completed"))
	w.queue.TryAll(w.ctx, w.worker.Do)
	w.tryQueue(0)
}

// unfolded gives what a reader sees of a pull request's one comment.
func (w *world) unfolded(pr int) string {
	w.t.Helper()
	rt.Same(w.t, 1, len(w.replies(pr)))
	shown, _, _ := strings.Cut(w.replies(pr)[0].Body, "<details>")
	return shown
}

func TestReviewCommentsAreOptionalAndEditedOnReruns(t *testing.T) {
	w := newWorld(t)
	w.addPR(1, 7, 1, 4)
	w.finish(1)
	rt.Same(t, nil, w.replies(7))
	w.restart(reviewing)
	w.finish(1)
	w.rerun(1, row(8))
	w.finish(1)
	rt.Same(t, 1, len(w.replies(7)))
	wantText(t, w.replies(7)[0].Body, "attempt 2", "concurrency 4, 8")
}

func TestAPrivateSitesCommentHasNoPictureThatGitHubCouldNotFetch(t *testing.T) {
	w := newWorld(t, reviewing, func(o *Options) { o.AllowPrivate = true })
	w.addPR(1, 7, 1, 4)
	w.finish(1)
	rt.Same(t, false, strings.Contains(w.unfolded(7), "format=png"))
}

func TestAPullRequestHasOneCommentOnItsNewestResults(t *testing.T) {
	w := newWorld(t, reviewing)
	w.addPR(1, 7, 2, 4)
	w.addPR(2, 7, 1, 4, 8)
	w.addPR(3, 8, 1, 4)
	w.finish(2)
	w.finish(1) // a late delivery must not bring the older try back
	w.finish(3)
	shown := w.unfolded(7)
	wantText(t, shown, "**Look first:", "New: no published baseline", "Try 2", "run 2, attempt 1", "(https://curves.example/pulls/7)",
		"❌ **[Evals](https://curves.example/runs/2#evals)**, fail: The run has no evals.",
		"![The curves of run 2](https://curves.example/inference?unofficialRun=2&attempt=1&format=png)")
	rt.Same(t, false, strings.Contains(shown, "✅") || strings.Contains(shown, "➖"))
	wantText(t, w.replies(7)[0].Body, "➖ **Append-only**", "concurrency 4, 8")
	wantText(t, w.unfolded(8), "Try 1", "run 3")

	w.gh.AddRun(standin.Run{ID: 4, PR: 7, Conclusion: "failure"})
	w.finish(4)
	wantText(t, w.unfolded(7), "This is try 2. Try 3 is newer, and gave no results.")
}

func TestASweepThatMeasuredNothingGetsNoComment(t *testing.T) {
	w := newWorld(t, reviewing)
	w.gh.AddRun(standin.Run{ID: 1, PR: 7, Conclusion: "skipped"})
	w.finish(1)
	rt.Same(t, nil, w.replies(7))
}

func TestAForksSweepGetsTheComment(t *testing.T) {
	w := newWorld(t, reviewing)
	head := standin.CommitSHA(99)
	w.gh.AddPullRequest(standin.PullRequest{Number: 7, HeadRepo: "stranger/InferenceX", Commits: []string{head}})
	w.gh.AddRun(standin.ForkSweep(sweep(1, 1, 4), 7, head))
	w.finish(1)
	wantText(t, w.unfolded(7), "Try 1, commit `"+head[:7])
}

func TestTheCommentFollowsTheChosenRun(t *testing.T) {
	w := newWorld(t, reviewing)
	w.addPR(1, 7, 1, 4)
	w.finish(1)
	const unchosen = "Nobody with write access has chosen a run"
	wantText(t, w.unfolded(7), unchosen)
	for _, c := range []struct {
		author string
		chosen bool
	}{{"reader", false}, {"reviewer", true}} {
		w.deliver(w.comment(c.author, "Fine by me.\n/use 1"))
		w.tryQueue(0)
		rt.Same(t, c.chosen, !strings.Contains(w.unfolded(7), unchosen))
	}
	wantText(t, w.replies(7)[0].Body, "leads to this run")
}

func TestTheCommentOfAnEarlierVersionIsTakenOver(t *testing.T) {
	w := newWorld(t, reviewing)
	w.addPR(1, 7, 2, 4)
	w.ingest("1")
	old := w.gh.AddComment(7, standin.Comment{Author: standin.Bot, Body: "the review of run 1"})
	rt.OK(t, notes.Put(w.ctx, w.opts.Store, prbot.ReplyPrefix+"review/1", strconv.FormatInt(old.ID, 10)))
	w.addPR(2, 7, 1, 4, 8)
	w.finish(2)
	wantText(t, w.unfolded(7), "run 2")
}

func TestACommentThatGitHubRefusedIsPostedLater(t *testing.T) {
	w := newWorld(t, reviewing)
	w.addPR(1, 7, 1, 4)
	w.deliver(w.gh.RunWebhook(1, "completed"))
	w.tryQueue(1)
	w.gh.Fail("POST ", 502, standin.Always)
	w.tryQueue(1)
	w.gh.ClearFaults()
	w.tryQueue(0)
	wantText(t, w.unfolded(7), "run 1")
}

func TestACommentWhoseAnswerWasLostIsNotPostedAgain(t *testing.T) {
	w := newWorld(t, reviewing)
	w.addPR(1, 7, 1, 4)
	w.deliver(w.gh.RunWebhook(1, "completed"))
	w.tryQueue(1)
	w.gh.LoseAnswers("POST ", 1)
	w.tryQueue(1)
	copied := w.gh.AddComment(7, standin.Comment{Author: "stranger", Body: w.replies(7)[0].Body})
	w.restart(reviewing)
	w.tryQueue(0)
	w.addPR(2, 7, 0, 4, 8)
	w.finish(2)
	wantText(t, w.unfolded(7), "run 2")
	rt.Same(t, copied, w.gh.Comments(7)[1])
}

func TestASweepWhoseCommitHasLeftAForksPullRequestGetsTheComment(t *testing.T) {
	w := newWorld(t, reviewing)
	w.gh.AddPullRequest(standin.PullRequest{Number: 6, HeadRepo: "other/InferenceX", Branch: "tune"})
	w.gh.AddPullRequest(standin.PullRequest{Number: 7, HeadRepo: "stranger/InferenceX", Branch: "tune"})
	w.addPR(1, 7, 1, 4)
	w.gh.UpdatePullRequest(7, func(pr *standin.PullRequest) { pr.Commits = []string{standin.CommitSHA(99)} })
	w.finish(1)
	wantText(t, w.unfolded(7), "is no longer in PR 7")
}
