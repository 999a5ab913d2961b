package ingest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func scaledRows(k float64, concs ...int) []standin.Row {
	all := rows(concs...)
	for i := range all {
		all[i].Throughput *= k
	}
	return all
}

// betterThenWorse stores attempt 1 of run 2, which gains 20% on run 1, and leaves on GitHub a second that loses 7%.
func (w *world) betterThenWorse() {
	w.addOfficial(1, 5, 4, 8)
	w.ingest("1")
	w.gh.AddRun(standin.Run{ID: 2, PR: 7, CreatedAt: daysAgo(2), Artifacts: standin.JobResults(scaledRows(1.2, 4, 8)...)})
	w.ingest("2")
	w.rerun(2, scaledRows(0.93, 4, 8)...)
}

func TestOnlyTheReviewedAttemptIsStagedOrPublished(t *testing.T) {
	w := newWorld(t)
	w.betterThenWorse()
	for _, decide := range []decision{w.Publish, w.Stage} {
		_, err := decide(w.ctx, Request{RunID: "2", Attempt: 1, Force: true})
		wantError(t, err, ErrOtherAttempt, "would take attempt 2 of run 2, and not attempt 1")
		wantError(t, err, ErrConflict, "Attempt 2. Look first: throughput per GPU falls by 7.0%")
		w.wantRun("2", "unofficial, attempt 2, 2 points")
	}
	w.do(w.Stage, Request{RunID: "2", Attempt: 2})

	w.rerun(2, scaledRows(2, 4, 8)...)
	w.do(w.Stage, Request{RunID: "2", Attempt: 2})
	w.wantRun("2", "staged, attempt 2, 2 points")
	w.refuses(w.Publish, Request{RunID: "2", Attempt: 3}, ErrOtherAttempt, "would take attempt 2")
	w.do(w.Publish, Request{RunID: "2", Attempt: 2})
	w.unchanged(func() { w.do(w.Publish, Request{RunID: "2", Attempt: 2}) })
	w.wantRun("2", "official, attempt 2, 2 points")

	newest, err := w.ReviewNewest(w.ctx, "2")
	rt.OK(t, err)
	wantText(t, newest.OfAttempt(), "Attempt 3. ", "Better: +100%")
	w.do(w.Publish, Request{RunID: "2", Attempt: 3})
	w.wantRun("2", "official, attempt 3, 2 points")
	w.wantVerified()
}

func TestAMergeThatPinsAnEarlierAttemptThanTheReviewedOneShowsIt(t *testing.T) {
	w := newWorld(t)
	w.addPR(1, 7, 5, 4, 8)
	w.merge(2, 1, 2)
	w.rerun(1, row(16))
	_, err := w.Publish(w.ctx, Request{RunID: "1", MergeRunID: "2", Attempt: 2})
	wantError(t, err, ErrOtherAttempt, "would take attempt 1 of run 1")
	w.wantRun("1", "unofficial, attempt 2, 3 points")
	w.do(w.Publish, Request{RunID: "1", MergeRunID: "2", Attempt: 1})
	w.wantRun("1", "official, attempt 1, 2 points")
}

func TestAnImportHasNoAttemptToName(t *testing.T) {
	w := newWorld(t)
	id := w.bring(ImportRequest{}, file("rows.json", standin.RowsJSON(rows(4, 8)...)))[0].Run.ID
	w.refuses(w.Publish, Request{RunID: id, Attempt: 1}, ErrInvalid, "has no attempts")
}

func TestADispatchsAttemptCounts(t *testing.T) {
	w := newWorld(t)
	w.betterThenWorse()
	w.gh.AddPullRequest(standin.PullRequest{Number: 7})
	dispatch := func(kind, id, attempt string) error {
		body := `{"event_type": %q, "client_payload": {"run-id": %q, "run-attempt": %s, "pr-number": "7"}}`
		return w.Dispatch(w.ctx, fmt.Appendf(nil, body, kind, id, attempt))
	}
	wantError(t, dispatch("stage-results", "2", `"first"`), ErrInvalid, "run-attempt")
	rt.OK(t, dispatch("stage-results", "2", `"1"`))
	w.tryQueue(0)
	w.wantRun("2", "unofficial, attempt 2, 2 points")
	wantText(t, w.replies(7)[0].Body, "Nothing was staged: the request names attempt 1", "**Look first: throughput per GPU falls by 7.0%")
	rt.OK(t, dispatch("stage-results", "2", "2"))
	w.tryQueue(0)
	w.wantRun("2", "staged, attempt 2, 2 points")

	w.rerun(2, rows(4, 8)...)
	rt.OK(t, w.Dispatch(w.ctx, []byte(`{"event_type": "stage-results",
		"client_payload": {"source-run-id": "2", "run-attempt": "2", "pr-number": "7"}}`)))
	w.tryQueue(0)
	w.wantRun("2", "staged, attempt 2, 2 points")
	wantText(t, w.replies(7)[0].Body, "Attempt 3 is newer, and is not staged.")

	// GitHub may list a re-run later than its own dispatch arrives.
	rt.OK(t, dispatch("ingest-agentic-results", "1", `"2"`))
	w.tryQueue(1)
	w.rerun(1, row(16))
	w.tryQueue(0)
	w.wantRun("1", "official, attempt 2, 3 points")
}

func TestAStoredRunIsStagedWhileGitHubIsDown(t *testing.T) {
	w := newWorld(t)
	w.addPR(1, 7, 2, 4, 8)
	w.addPR(2, 8, 2, 4, 8)
	running := sweep(3, 1, 4)
	running.PR, running.Status = 9, "in_progress"
	w.gh.AddRun(running)
	w.ingest("1")
	w.ingest("3")

	w.gh.SetDown(true)
	run := w.do(w.Stage, Request{RunID: "1"})
	rt.Same(t, true, run.State == result.Staged && run.Unchecked)
	w.refuses(w.Stage, Request{RunID: "2"}, github.ErrUnavailable, "")
	w.refuses(w.Stage, Request{RunID: "3"}, github.ErrUnavailable, "")
	w.wantVerified()

	w.gh.SetDown(false)
	rt.Same(t, false, w.do(w.Stage, Request{RunID: "1"}).Unchecked)
	rt.Same(t, 1, len(w.decisions("1")))
}

func (w *world) decisions(id string) []result.Decision {
	detail, err := w.View().Detail(w.ctx, id)
	rt.OK(w.t, err)
	return detail.Decisions
}

func TestTheJournalSaysWhatAPublicationWasForcedPast(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 5, 4, 8, 16, 32)
	w.ingest("1")
	w.addPR(2, 7, 2, 4, 8, 16)
	w.do(w.Publish, Request{RunID: "2", Force: true, Reason: "32 no longer fits"})
	w.addPR(3, 8, 2, 4, 8, 16)
	w.do(w.Publish, Request{RunID: "3", Force: true})
	imported := w.bring(ImportRequest{As: result.Official}, file("rows.json", standin.RowsJSON(rows(4, 8)...)))[0].Run.ID

	for _, w := range []*world{w, w.twin()} {
		forced := w.decisions("2")[0]
		rt.Same(t, "32 no longer fits", forced.Reason)
		wantText(t, forced.Forced, "coverage: ", "peak throughput falls from 3,200 to 1,600")
		rt.Same(t, "", w.decisions("3")[0].Forced)
		kept := w.decisions(imported)[0]
		rt.Same(t, true, strings.HasPrefix(kept.Forced, "coverage: "))
		wantText(t, kept.Forced, "peak throughput falls from 1,600 to 800")
	}
}
