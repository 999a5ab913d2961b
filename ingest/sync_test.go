package ingest

import (
	"strconv"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func TestSyncBackfillsResumesAndIdles(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 80, 4)
	w.addOfficial(2, 10, 8)
	w.addOfficial(3, 2, 16)
	runs, err := w.Sync(w.ctx, daysAgo(5), nil)
	rt.OK(t, err)
	rt.Same(t, 1, len(runs))

	_, err = w.Sync(w.ctx, time.Time{}, func(step Step) {
		if step.Done == 2 {
			w.gh.RateLimit(time.Now().Add(time.Hour))
		}
	})
	wantError(t, err, nil, "run 2")
	rt.Same(t, err.Error(), w.Status().SyncFault)
	w.gh.ClearFaults()
	w.restart(func(o *Options) { o.GitHub = w.client() })
	rt.Same(t, []string{"2"}, w.sync())
	w.wantChart("3/16")

	w.sync()
	w.gh.ClearRequests()
	w.unchanged(func() { w.sync() })
	requests := w.gh.Requests("")
	rt.Same(t, 1, len(requests))
	rt.Same(t, 304, requests[0].Status)
}

func TestAPolicyRunWaitsForAllItsArtifacts(t *testing.T) {
	for _, status := range []int{500, 404} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			w := newWorld(t)
			w.addOfficial(1, 2, 4, 8)
			w.gh.AddRun(standin.Official(standin.Run{ID: 2, Artifacts: standin.JobResults(rows(4, 8)...)}))
			w.gh.Fail("/storage/bmk_"+row(8).JobName(), status, standin.Always)
			w.sync()
			w.wantChart("1/4 1/8")
			wantText(t, w.View().Run("2").Reason, "waits")
			w.gh.ClearFaults()
			w.sync()
			w.wantChart("2/4 2/8")
			rt.Same(t, nil, w.View().Run("2").Problems)
		})
	}
}

func TestAnArtifactPastTheLimitHoldsPublicationBack(t *testing.T) {
	w := newWorld(t)
	artifacts := standin.JobResults(rows(4, 8)...)
	artifacts[1].ListedSize = artifact.MaxFileBytes + 1
	w.gh.AddRun(standin.Official(standin.Run{ID: 1, Artifacts: artifacts}))
	w.sync()
	w.wantRun("1", "unofficial, attempt 1, 1 points")
	wantText(t, w.View().Run("1").Problems[0], "limit of 2048 MiB")
	rt.Same(t, []string{artifacts[0].Name}, w.downloads())
}
