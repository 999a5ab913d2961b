package ingest

import (
	"slices"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// partial is run 2, a sweep of four jobs, of which the last two uploaded something that cannot be had.
func partial(spoil func(*standin.Artifact)) standin.Run {
	run := standin.Run{ID: 2, CreatedAt: daysAgo(2), Artifacts: standin.JobResults(rows(4, 8, 16, 32)...)}
	spoil(&run.Artifacts[2])
	spoil(&run.Artifacts[3])
	return run
}

func expired(a *standin.Artifact) { a.Expired = true }

func unreadable(a *standin.Artifact) { a.Data = []byte("PK not a zip") }

var spoilers = map[string]func(*standin.Artifact){"expired": expired, "unreadable": unreadable}

// afterAPartialRun has synced a run of four points, and then run 2.
func afterAPartialRun(t *testing.T, spoil func(*standin.Artifact)) *world {
	w := newWorld(t)
	w.addOfficial(1, 5, 4, 8, 16, 32)
	w.gh.AddRun(standin.Official(partial(spoil)))
	w.sync()
	return w
}

func (w *world) wantHeld(says string) {
	w.t.Helper()
	wantText(w.t, w.View().Run("2").Held, "would have dropped 2 points", says)
	w.wantChart("1/4 1/8 1/16 1/32")
}

func TestAPartialRunDoesNotReplaceAFullerCurveByItself(t *testing.T) {
	for name, spoil := range spoilers {
		t.Run(name, func(t *testing.T) {
			w := afterAPartialRun(t, spoil)
			w.wantHeld("publish or retract it")
			w.unchanged(func() { w.sync() })
			rt.OK(t, w.click("2", Visitor{}))
			w.twin().wantHeld("")
			prunable, err := w.Prunable(w.ctx, "2999-01-01")
			rt.OK(t, err)
			rt.Same(t, nil, prunable)

			_, err = w.Publish(w.ctx, Request{RunID: "2"})
			wantError(t, err, ErrConflict, "incomplete: ")
			w.wantHeld("")
			rt.Same(t, "", w.do(w.Publish, Request{RunID: "2", Force: true}).Held)
			w.sync()
			w.wantChart("2/4 2/8")
			w.wantVerified()
		})
	}
}

func TestAHeldRunIsPublishedOnceItIsWhole(t *testing.T) {
	for name, spoil := range spoilers {
		t.Run(name, func(t *testing.T) {
			w := afterAPartialRun(t, spoil)
			w.wantHeld("")
			w.rerun(2, rows(16, 32)...)
			w.sync()
			w.wantChart("2/4 2/8 2/16 2/32")
			run := w.View().Run("2")
			rt.Same(t, false, run.Held != "" || run.LacksResults())
			rt.Same(t, nil, run.Problems)
		})
	}
}

func TestANewAggregateMakesUpForALostOneUnlessAJobIsGoneToo(t *testing.T) {
	for name, spoil := range spoilers {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			lost := sweep(2, 2, 4, 8)
			spoil(&lost.Artifacts[0])
			w.gh.AddRun(lost)
			rt.Same(t, true, w.ingest("2").LacksResults())
			w.gh.Rerun(2, func(r *standin.Run) { r.Artifacts = append(r.Artifacts, standin.Results(rows(4, 8)...)) })
			rt.Same(t, false, w.ingest("2").LacksResults())
		})
	}
	w := newWorld(t)
	w.gh.AddRun(standin.Run{ID: 2, Artifacts: append(standin.JobResults(rows(4, 8)...), standin.Results(rows(4, 8)...))})
	w.gh.ExpireArtifacts(2)
	w.gh.Rerun(2, func(r *standin.Run) {
		r.Artifacts = slices.Concat(r.Artifacts, standin.JobResults(row(8)), []standin.Artifact{standin.Results(row(8))})
	})
	rt.Same(t, true, w.ingest("2").LacksResults())
}

func TestRestoringDoesNotGetPastAHold(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 5, 4, 8, 16, 32)
	w.gh.AddRun(standin.Official(partial(expired)))
	for range 2 { // before it is fetched, and while it is held
		w.do(w.Retract, Request{RunID: "2", Reason: "to look into"})
		w.sync()
		rt.Same(t, "", w.ingest("2").Held)
		w.do(w.Restore, Request{RunID: "2"})
		w.wantHeld("")
	}
}

func TestNewPointsDoNotMakeUpForLostOnes(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 5, 4, 8, 16, 32)
	run := partial(expired)
	run.Artifacts = append(run.Artifacts, standin.JobResults(rows(48, 64, 96)...)...)
	w.gh.AddRun(standin.Official(run))
	w.sync()
	w.wantHeld("")
}

func TestAPartialRunThatTakesNothingAwayIsPublished(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 5, 4, 8)
	w.gh.AddRun(standin.Official(partial(expired)))
	w.sync()
	w.wantChart("2/4 2/8")
}

func TestAMergeDoesNotPublishAPartialSweepOverAFullerCurve(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 5, 4, 8, 16, 32)
	sweep := partial(expired)
	sweep.PR = 7
	w.gh.AddRun(sweep)
	w.gh.AddMergeIngestRun(standin.Merge{Source: 2, Run: standin.Run{ID: 3, CreatedAt: daysAgo(1)}})
	w.sync()
	w.wantHeld("--merge-run 3")
	merge, err := w.Review(w.ctx, w.View().Run("3"))
	rt.OK(t, err)
	rt.Same(t, "this merge reused run 2, which is not published.", merge.Finding)

	run := w.do(w.Publish, Request{RunID: "2", MergeRunID: "3", Force: true})
	rt.Same(t, result.Day(daysAgo(1)), run.Date)
	w.wantChart("2/4 2/8")
}

func TestAnEmptyOfficialRunsPartialRerunIsHeld(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 5, 4, 8, 16, 32)
	w.gh.AddRun(standin.Official(partial(expired)))
	w.gh.ExpireArtifacts(2)
	w.sync()
	w.wantRun("2", "official, attempt 1, 0 points")
	w.rerun(2, rows(4, 8)...)
	w.sync()
	w.wantHeld("")
	w.do(w.Publish, Request{RunID: "2", Force: true})
	w.wantChart("2/4 2/8")
}
