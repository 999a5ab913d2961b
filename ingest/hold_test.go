package ingest

import (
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

func (w *world) wantHeld(says string) {
	w.t.Helper()
	wantText(w.t, w.View().Run("2").Held, "would have dropped 2 points", says)
	w.wantChart("1/4 1/8 1/16 1/32")
}

func TestAPartialRunDoesNotReplaceAFullerCurveByItself(t *testing.T) {
	for name, spoil := range map[string]func(*standin.Artifact){"expired": expired, "unreadable": unreadable} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.addOfficial(1, 5, 4, 8, 16, 32)
			w.gh.AddRun(standin.Official(partial(spoil)))
			w.sync()
			w.wantHeld("`curvehouse publish 2 --force`")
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
	w := newWorld(t)
	w.addOfficial(1, 5, 4, 8, 16, 32)
	w.gh.AddRun(standin.Official(partial(expired)))
	w.sync()
	w.wantHeld("")
	w.rerun(2, rows(16, 32)...)
	w.sync()
	w.wantChart("2/4 2/8 2/16 2/32")
	rt.Same(t, "", w.View().Run("2").Held)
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
	w.wantHeld("--force --merge-run 3")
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
