package ingest

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// tryQueue tries each waiting task once, due or not, and checks how many remain.
func (w *world) tryQueue(remaining int) {
	w.t.Helper()
	w.queue.TryAll(w.ctx, w.worker.Do)
	rt.Same(w.t, remaining, w.Status().Queued)
}

func (w *world) deliver(hook standin.Webhook) bool {
	w.t.Helper()
	queued, err := w.Webhook(w.ctx, hook.Kind, hook.Body)
	rt.OK(w.t, err)
	return queued
}

// comment writes on pull request 7.
func (w *world) comment(author, body string) standin.Webhook {
	w.gh.SetPermission("reviewer", "write")
	w.gh.SetPermission("reader", "read")
	return w.gh.CommentWebhook(7, "created", w.gh.AddComment(7, standin.Comment{Author: author, Body: body}))
}

func (w *world) replies(pr int) []standin.Comment {
	return slices.DeleteFunc(w.gh.Comments(pr), func(c standin.Comment) bool { return c.Author != standin.Bot })
}

func TestQueuedWorkSurvivesARestart(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 1, 4)
	rt.Same(t, false, w.deliver(w.gh.RunWebhook(1, "in_progress")))
	rt.Same(t, true, w.deliver(w.gh.RunWebhook(1, "completed")))
	w.restart()
	ctx, stop := context.WithCancel(w.ctx)
	go func() {
		defer stop()
		for ctx.Err() == nil && w.Status().Queued > 0 {
			time.Sleep(time.Millisecond)
		}
	}()
	w.Run(ctx, 0)
	w.wantChart("1/4")
	w.deliver(w.gh.RunWebhook(1, "completed"))
	w.unchanged(func() { w.tryQueue(0) })
	w.restart()
	rt.Same(t, 0, w.Status().Queued)
}

func TestStageResultsTakesTheNewestRunWithResults(t *testing.T) {
	w := newWorld(t, func(o *Options) { o.StageLabels, o.PublicURL = []string{standin.SweepLabel}, "https://example.com" })
	w.gh.AddPullRequest(standin.PullRequest{Number: 7, LabelEvents: []standin.LabelEvent{
		{Label: standin.SweepLabel, At: daysAgo(9)}, {Label: standin.SweepLabel, Removed: true, At: daysAgo(3)},
	}})
	w.addPR(1, 7, 6, 4)
	w.addPR(2, 7, 5, 8)
	w.gh.UpdateRun(2, func(r *standin.Run) { r.Conclusion = "cancelled" })
	w.addPR(3, 7, 4)
	w.addPR(4, 7, 2, 16)
	hook := w.comment("reviewer", "/stage-results")
	w.deliver(hook)
	w.deliver(hook)
	w.tryQueue(0)
	w.wantRun("2", "staged, attempt 1, 1 points")
	wantText(t, w.replies(7)[0].Body, "https://example.com"+w.View().Run("2").ChartPath(), "partial",
		"**Look first: no eval covers the curve.**\n\nNew:")
	rt.Same(t, 1, w.replies(7)[0].Edits)

	w.do(w.Unstage, Request{RunID: "2"})
	w.restart()
	w.deliver(hook)
	w.unchanged(func() { w.tryQueue(0) })
	rt.Same(t, 1, len(w.replies(7)))

	w.addPR(5, 8, 1, 4)
	for _, c := range [][3]string{{"reader", "1", "write access"}, {"stranger", "1", "write access"}, {"reviewer", "4", "labels"},
		{"reviewer", "5", "not a sweep of PR 7"}, {"reviewer", "99", "no run 99"}, {"reviewer", "@all", "not a run"}} {
		w.deliver(w.comment(c[0], "/stage-results "+c[1]))
		w.unchanged(func() { w.tryQueue(0) })
		replies := w.replies(7)
		wantText(t, replies[len(replies)-1].Body, "Nothing was staged", c[2])
	}
	rt.Same(t, false, w.deliver(w.comment("reviewer", "please /stage-results")))

	w.gh.RefuseComments(true)
	w.deliver(w.comment("reviewer", "/stage-results 1"))
	w.tryQueue(0)
	w.wantRun("1", "staged, attempt 1, 1 points")
}

func TestAnIngestDispatchWaitsForTheRunAndThePolicy(t *testing.T) {
	w := newWorld(t)
	w.addPR(1, 7, 2, 4)
	w.gh.AddMergeRun(standin.Merge{Source: 1, OmitLogLine: true, Run: standin.Run{ID: 2, Status: "in_progress"}})
	w.addPR(3, 8, 0, 8)
	rt.OK(t, w.Dispatch(w.ctx, []byte(`{"event_type": "ingest-agentic-results",
		"client_payload": {"source-run-id": "1", "merge-run-id": "2", "database-target": "production"}}`)))
	rt.OK(t, w.Dispatch(w.ctx, []byte(`{"event_type": "ingest-results", "client_payload": {"run-id": 3}}`)))
	w.tryQueue(1)
	w.wantChart("")
	w.gh.UpdateRun(2, func(r *standin.Run) { r.Status = "completed" })
	w.deliver(w.gh.RunWebhook(2, "completed"))
	w.tryQueue(0)
	w.wantChart("1/4")

	for range 2 {
		rt.OK(t, w.Dispatch(w.ctx, []byte(`{"event_type": "stage-results",
			"client_payload": {"run-id": "3", "pr-number": "8", "requested-by": "ada", "comment-id": "5"}}`)))
		w.tryQueue(0)
	}
	rt.Same(t, "ada", w.View().Run("3").StagedBy)
	rt.Same(t, 1, len(w.replies(8)))
	for body, says := range map[string]string{
		`[`:                                "not a dispatch",
		`{"event_type": "ingest-results"}`: "run-id",
		`{"event_type": "x", "client_payload": {"run-id": "1"}}`:                                                "event_type",
		`{"event_type": "stage-results", "client_payload": {"run-id": "1", "source-repository": "other/repo"}}`: "--repo",
	} {
		wantError(t, w.Dispatch(w.ctx, []byte(body)), ErrInvalid, says)
	}
}

func TestQueuedWorkStaysUntilEveryArtifactIsIn(t *testing.T) {
	w := newWorld(t)
	w.gh.AddRun(standin.Official(standin.Run{ID: 1, CreatedAt: daysAgo(1), Artifacts: standin.JobResults(rows(4, 8)...)}))
	w.gh.AddRun(standin.Run{ID: 2, PR: 7, Artifacts: standin.JobResults(rows(8, 16)...)})
	w.gh.AddMergeRun(standin.Merge{Source: 2, Run: standin.Run{ID: 3}})
	w.deliver(w.gh.RunWebhook(1, "completed"))
	w.deliver(w.gh.RunWebhook(3, "completed"))
	w.gh.Fail("/storage/bmk_"+row(8).JobName(), 500, standin.Always)
	w.tryQueue(2)
	w.gh.ClearFaults()
	w.tryQueue(0)
	w.wantRun("1", "official, attempt 1, 2 points")
	w.wantChart("2/8 2/16")
}

func TestAReplyThatFailsForAWhileStillGetsItsLink(t *testing.T) {
	w := newWorld(t)
	w.addPR(1, 7, 1, 4)
	w.deliver(w.comment("reviewer", "/stage-results"))
	w.gh.Fail("PATCH ", 502, standin.Always)
	w.tryQueue(1)
	w.wantRun("1", "staged, attempt 1, 1 points")
	w.gh.ClearFaults()
	w.tryQueue(0)
	rt.Same(t, 1, len(w.replies(7)))
	wantText(t, w.replies(7)[0].Body, "i_dates=")
}
