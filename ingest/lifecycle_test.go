package ingest

import (
	"sync"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func TestFromLinkToMerge(t *testing.T) {
	w := newWorld(t)
	w.addPR(1, 7, 5, 4, 8)
	w.addOfficial(2, 3, 2)
	w.sync()
	rt.OK(t, w.click("1", Visitor{}))
	rt.Same(t, "/inference?i_dates="+result.Day(daysAgo(5))+"~r1", w.do(w.Stage, Request{RunID: "1"}).ChartPath())
	w.unchanged(func() { w.do(w.Stage, Request{RunID: "1"}) })
	w.rerun(1, row(16))
	w.do(w.Stage, Request{RunID: "1"})
	w.wantRun("1", "staged, attempt 2, 3 points")
	w.wantChart("2/2")

	merge := w.gh.AddMergeRun(standin.Merge{Source: 1, Run: standin.Run{ID: 3, CreatedAt: daysAgo(1)}})
	w.sync()
	w.wantChart("1/4 1/8 1/16")
	run := w.View().Run("1")
	rt.Same(t, []string{result.Day(merge.CreatedAt), "3", "1", ""}, []string{
		run.Date,
		run.MergeRunID,
		w.View().Run("3").ReusedRunID,
		w.View().Run("3").Alert,
	})
	w.rerun(1, row(32))
	w.ingest("1")
	w.unchanged(func() { w.ingest("3") })
	w.wantChart("1/4 1/8 1/16")
	w.refuses(w.Stage, Request{RunID: "1"}, ErrConflict, "official already")
	w.refuses(w.Retract, Request{RunID: "3", Reason: "wrong"}, ErrConflict, "retract that one")
	w.wantVerified()
}

func TestSimultaneousStagingLeavesOneResultEach(t *testing.T) {
	w := newWorld(t)
	w.addPR(1, 7, 1, 4)
	w.addPR(2, 8, 1, 4, 8)
	var requests sync.WaitGroup
	for _, id := range []string{"1", "2", "1", "2"} {
		requests.Go(func() {
			if _, err := w.Stage(w.ctx, Request{RunID: id, Actor: "reviewer"}); err != nil {
				t.Error(err)
			}
		})
	}
	requests.Wait()
	w.wantRun("1", "staged, attempt 1, 1 points")
	w.wantRun("2", "staged, attempt 1, 2 points")
	detail, err := w.View().Detail(w.ctx, "1")
	rt.OK(t, err)
	rt.Same(t, 1, len(detail.Decisions))
	rt.Same(t, "reviewer", w.View().Run("1").StagedBy)
	rt.Same(t, result.Unofficial, w.do(w.Unstage, Request{RunID: "1"}).State)
	w.refuses(w.Unstage, Request{RunID: "1"}, ErrConflict, "not staged")
	w.addPR(3, 9, 1)
	w.ingest("3")
	w.refuses(w.Stage, Request{RunID: "3"}, ErrConflict, "no results")
	w.wantChart("")
}

func TestAnUnstagedRunGoesBackToThePolicy(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 1, 4)
	w.do(w.Stage, Request{RunID: "1"})
	w.sync()
	w.wantChart("")
	w.do(w.Unstage, Request{RunID: "1"})
	w.sync()
	w.wantChart("1/4")
}

func TestPublishingPastAWarningNeedsForce(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(3, 1, 1, 8, 32)
	w.addPR(2, 7, 9, 1)
	failing := sweep(1, 9, 1)
	failing.Artifacts = append(failing.Artifacts, standin.EvalResults(standin.EvalRow(1, 0.62)))
	w.gh.AddRun(failing)
	w.sync()
	w.ingest("1")
	w.ingest("2")
	w.refuses(w.Publish, Request{RunID: "2"}, ErrConflict, "coverage")
	rt.Same(t, result.Day(w.do(w.Publish, Request{RunID: "2", Force: true}).CreatedAt), w.View().Run("2").Date)
	w.wantChart("2/1")
	w.unchanged(func() { w.do(w.Publish, Request{RunID: "2"}) })
	w.refuses(w.Publish, Request{RunID: "1"}, ErrConflict, "eval_failed")
	w.do(w.Publish, Request{RunID: "1", Force: true})
	w.wantChart("1/1")
}

func TestPublishingAgainReviewsTheNewAttempt(t *testing.T) {
	w := newWorld(t)
	w.addPR(1, 7, 1, 4)
	w.do(w.Publish, Request{RunID: "1"})
	w.gh.Rerun(1, func(r *standin.Run) { r.Artifacts = append(r.Artifacts, standin.EvalResults(standin.EvalRow(4, 0.62))) })
	w.ingest("1")
	w.refuses(w.Publish, Request{RunID: "1"}, ErrConflict, "eval_failed")
	rt.Same(t, 1, w.do(w.Publish, Request{RunID: "1", Force: true}).Evals)
}

func TestPublishingWaitsForEveryDownload(t *testing.T) {
	w := newWorld(t)
	w.gh.AddRun(standin.Run{ID: 1, Artifacts: standin.JobResults(rows(4, 8)...)})
	w.gh.Fail("/storage/bmk_"+row(8).JobName(), 500, standin.Always)
	w.ingest("1")
	w.refuses(w.Publish, Request{RunID: "1"}, ErrConflict, "could not be downloaded")
	w.gh.ClearFaults()
	w.do(w.Publish, Request{RunID: "1"})
	w.wantChart("1/4 1/8")
}

func TestRetractionSurvivesSyncAndCanBeUndone(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 3, 4, 8)
	w.addOfficial(2, 2, 16, 32)
	w.addOfficial(3, 1, 64)
	w.refuses(w.Retract, Request{RunID: "3", Reason: " "}, ErrInvalid, "reason")
	w.refuses(w.Retract, Request{RunID: "no such", Reason: "typo"}, ErrInvalid, "not a run")
	w.do(w.Retract, Request{RunID: "3", Reason: "a test run"})
	w.sync()
	w.wantChart("2/16 2/32")
	rt.Same(t, "a test run", w.View().Run("3").Reason)
	w.refuses(w.Publish, Request{RunID: "3"}, ErrConflict, "restore it first")

	point := w.points("2")[0].ID
	w.refuses(w.Retract, Request{RunID: "1", PointID: point, Reason: "noisy"}, store.ErrNotFound, "no point")
	w.do(w.Retract, Request{RunID: "2", PointID: point, Reason: "noisy"})
	w.rerun(2, row(128))
	w.sync()
	w.wantChart("2/32 2/128")
	w.do(w.Retract, Request{RunID: "2", Reason: "wrong image"})
	w.rerun(2)
	w.sync()
	w.wantChart("1/4 1/8")
	w.wantVerified()
	w.do(w.Restore, Request{RunID: "2"})
	w.do(w.Restore, Request{RunID: "2", PointID: point})
	w.wantChart("2/16 2/32 2/128")
	w.refuses(w.Restore, Request{RunID: "2"}, ErrConflict, "no such retraction")
	w.do(w.Restore, Request{RunID: "3"})
	w.wantChart("3/64")
}

func TestTheMergesChangelogHolds(t *testing.T) {
	w := newWorld(t)
	merge := func(id, source int64, days int, entry standin.ChangelogEntry) {
		w.gh.AddMergeRun(standin.Merge{
			Source: source,
			Run:    standin.Run{ID: id, CreatedAt: daysAgo(days), Artifacts: []standin.Artifact{standin.Changelog(entry)}},
		})
	}
	w.addOfficial(1, 9, 4)
	w.addPR(2, 7, 8, 8)
	w.addPR(3, 8, 8, 16)
	merge(4, 2, 5, standin.ChangelogEntry{AppendOnly: true})
	merge(5, 3, 4, standin.ChangelogEntry{EvalsOnly: true})
	w.sync()
	w.wantChart("1/4 2/8")

	w.gh.AddRun(standin.Run{ID: 6, CreatedAt: daysAgo(1)})
	w.do(w.Publish, Request{RunID: "2", MergeRunID: "6", Force: true})
	w.wantChart("2/8")
	w.wantVerified()
}

func TestPublishingIsReviewedWithTheMergesChangelog(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 9, 4, 8, 16)
	narrow := sweep(2, 8, 32)
	narrow.Artifacts[1] = standin.Changelog(standin.ChangelogEntry{AppendOnly: true})
	w.gh.AddRun(narrow)
	w.gh.AddRun(standin.Run{ID: 3, Artifacts: []standin.Artifact{standin.Changelog()}})
	for _, id := range []string{"1", "2", "3"} {
		w.ingest(id)
	}
	w.refuses(w.Publish, Request{RunID: "2", MergeRunID: "3"}, ErrConflict, "coverage")
	w.do(w.Publish, Request{RunID: "2"})
	w.wantChart("1/4 1/8 1/16 2/32")
}
