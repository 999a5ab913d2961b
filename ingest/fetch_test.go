package ingest

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/ingest/internal/fetch"
	"github.com/curvehouse/curvehouse/ingest/internal/limits"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func TestOnlyThePolicyPublishes(t *testing.T) {
	w := newWorld(t)
	id := int64(0)
	for says, change := range map[string]func(*standin.Run){
		"workflow_dispatch run": func(r *standin.Run) { r.Event, r.Branch = "workflow_dispatch", "feature" },
		"on feature":            func(r *standin.Run) { r.Branch = "feature" },
		"e2e-tests.yml":         func(r *standin.Run) { r.Workflow = "e2e-tests.yml" },
		"a run of fork/":        func(r *standin.Run) { r.Repo = "fork/InferenceX" },
		"from the fork":         func(r *standin.Run) { r.HeadRepo = "other/InferenceX" },
		"not finished":          func(r *standin.Run) { r.Status = "in_progress" },
		"trigger-ingest":        func(r *standin.Run) { r.Jobs[0].Conclusion = "skipped" },
	} {
		id++
		run := standin.Official(sweep(id, 1, 4))
		change(&run)
		w.gh.AddRun(run)
		wantText(t, w.ingest(fmt.Sprint(id)).Reason, says)
	}
	w.sync()
	w.wantChart("")
	failed := standin.Official(sweep(20, 1, 4))
	failed.Conclusion = "failure"
	w.gh.AddRun(failed)
	rt.Same(t, true, w.ingest("20").Partial())
	w.wantChart("20/4")
}

func TestDownloadsOnlyWhatCurvesNeedAndOnlyOnce(t *testing.T) {
	w := newWorld(t)
	run := standin.Official(sweep(1, 1, 4, 8))
	run.Artifacts = append(run.Artifacts, standin.JobResults(rows(4, 8)...)...)
	run.Artifacts = append(run.Artifacts,
		standin.ServerLog(row(4), "ready"),
		standin.EvalResults(standin.EvalRow(4, 0.95)),
		standin.EvalFiles(standin.EvalRow(4, 0.95), standin.Sample{Target: "1", Answer: "1"}),
		standin.Zipped("agentic_x", "trace.jsonl", "{}"))
	w.gh.AddRun(run)
	rt.Same(t, result.RowCounts{Read: 3, Kept: 3}, w.ingest("1").Rows)
	w.unchanged(func() { w.ingest("1") })
	rt.Same(t, []string{"changelog-metadata", "eval_results_all", "results_bmk"}, w.downloads())

	points, evals, err := w.View().Results(w.ctx, "1")
	rt.OK(t, err)
	for range 2 {
		log, err := w.ServerLog(w.ctx, points[0], Visitor{})
		rt.OK(t, err)
		samples, err := w.Samples(w.ctx, evals[0], Visitor{})
		rt.OK(t, err)
		rt.Same(t, "ready 1", fmt.Sprint(log, " ", len(samples)))
		w.gh.DeleteRun(1)
	}
	w.unchanged(func() { w.ingest("1") })
	detail, err := w.View().Detail(w.ctx, "1")
	rt.OK(t, err)
	source, err := w.SourceRow(w.ctx, detail, points[1].Source)
	rt.OK(t, err)
	wantText(t, source, `"conc": 8`)
	rt.Same(t, false, w.gh.TokenLeaked())
	w.wantVerified()
}

func TestPerJobArtifactsSettleWhatTheAggregateCannot(t *testing.T) {
	w := newWorld(t)
	w.gh.AddRun(standin.Run{ID: 1, Artifacts: standin.JobResults(standin.AgenticRow(1, 100, 50), standin.AgenticRow(2, 200, 40))})
	rt.Same(t, 2, w.ingest("1").Points)

	faster := row(4).With(func(r *standin.Row) { r.Throughput = 999 })
	for id, order := range map[int64][]standin.Row{2: {row(4), faster}, 3: {faster, row(4)}} {
		w.gh.AddRun(standin.Run{ID: id, Artifacts: append(standin.JobResults(row(4), faster), standin.Results(order...))})
		rt.Same(t, 1, w.ingest(fmt.Sprint(id)).Points)
		tput, _ := w.points(fmt.Sprint(id))[0].Metrics.Get("tput_per_gpu")
		rt.Near(t, 999, tput)
	}
}

func TestARetriedEvalTakesItsNewestScore(t *testing.T) {
	w := newWorld(t)
	score := func(id string) float64 {
		w.ingest(id)
		_, evals, err := w.View().Results(w.ctx, id)
		rt.OK(t, err)
		rt.Same(t, 1, len(evals))
		return evals[0].Lowest().Value
	}
	for i, scores := range [][2]float64{{0.96, 0.62}, {0.62, 0.96}} {
		first, second := standin.EvalRow(4, scores[0]), standin.EvalRow(4, scores[1])
		run := w.gh.AddRun(standin.Run{Artifacts: []standin.Artifact{standin.EvalFiles(first)}})
		w.gh.Rerun(run.ID, func(r *standin.Run) {
			r.Artifacts = append(r.Artifacts, standin.EvalFiles(second), standin.EvalResults(first, second))
		})
		rt.Near(t, scores[1], score(fmt.Sprint(run.ID)))
		w.gh.AddRun(standin.Run{ID: int64(i + 1), Artifacts: []standin.Artifact{standin.EvalResults(first, second)}})
		rt.Near(t, 0.62, score(fmt.Sprint(i+1)))
	}
}

func TestAnAggregateThatOmitsJobsLosesNoPoint(t *testing.T) {
	w := newWorld(t)
	w.gh.AddRun(standin.Official(standin.Run{ID: 1, Artifacts: standin.JobResults(rows(4, 8)...)}))
	w.gh.Rerun(1, func(r *standin.Run) {
		r.Artifacts = append(r.Artifacts, standin.JobResults(row(16))...)
		r.Artifacts = append(r.Artifacts, standin.Results(row(16)))
	})
	w.sync()
	w.wantChart("1/4 1/8 1/16")

	passing, failing := standin.EvalRow(4, 0.96), standin.EvalRow(8, 0.62)
	w.gh.AddRun(standin.Run{ID: 2, Artifacts: append(standin.JobResults(rows(4, 8, 16)...), standin.Results(rows(4, 8)...),
		standin.EvalFiles(passing), standin.EvalFiles(failing), standin.EvalResults(passing))})
	w.gh.Rerun(2, func(r *standin.Run) { r.Artifacts = append(r.Artifacts, standin.Results(rows(8, 4)...)) })
	run := w.ingest("2")
	rt.Same(t, []int{3, 2}, []int{run.Points, run.Evals})
}

func TestAReviewWarnsOfResultsThatAreNotThere(t *testing.T) {
	w := newWorld(t)
	jobs := standin.JobResults(rows(4, 8)...)
	w.gh.AddRun(standin.Run{ID: 1, Artifacts: jobs})
	w.gh.AddRun(standin.Run{ID: 2, Artifacts: jobs, Status: "in_progress"})
	w.gh.AddRun(standin.Run{ID: 3, Artifacts: []standin.Artifact{jobs[0], {Name: "bmk_broken", Data: jobs[1].Data[:40]}}})
	w.gh.AddRun(standin.Run{ID: 4, Artifacts: jobs})
	w.gh.ExpireArtifacts(4, jobs[0].Name)
	for id, cause := range map[string]string{"1": "", "2": "in progress", "3": "bmk_broken", "4": "expired"} {
		verdict, err := w.Review(w.ctx, w.ingest(id))
		rt.OK(t, err)
		rt.Same(t, []bool{cause != "", cause != ""}, []bool{verdict.Has("incomplete"), verdict.Run.Partial()})
		wantText(t, verdict.Text(), cause)
	}
}

func TestARerunKeepsEveryPointOnce(t *testing.T) {
	w := newWorld(t)
	run := standin.Official(sweep(1, 2, 4, 8))
	run.Conclusion = "cancelled"
	run.Jobs = append(run.Jobs,
		standin.Job{Name: "c512", Conclusion: "failure"},
		standin.Job{Name: "c1024", Conclusion: "timed_out"})
	run.Artifacts = append(run.Artifacts, standin.JobResults(row(4), row(8), row(512).With(func(r *standin.Row) { r.Failed = true }))...)
	w.gh.AddRun(run)
	rt.Same(t, 2, w.ingest("1").FailedJobs)
	first := w.points("1")[0].ID

	w.gh.ExpireArtifacts(1)
	w.gh.Rerun(1, func(r *standin.Run) {
		elsewhere := func(r *standin.Row) { r.Hardware = "b200-other_7" }
		failed := row(4).With(func(r *standin.Row) { r.Failed = true })
		r.Artifacts = append(r.Artifacts, standin.JobResults(row(512).With(elsewhere), row(8).With(elsewhere), failed)...)
		r.Jobs = append(r.Jobs, standin.Job{Name: "c512"})
	})
	rt.Same(t, []string{"1"}, w.sync())
	w.wantChart("1/4 1/8 1/512")
	rt.Same(t, first, w.points("1")[0].ID)
	rt.Same(t, 1, w.View().Run("1").FailedJobs)
	rt.Same(t, result.Day(run.CreatedAt), w.View().Run("1").Date)
}

func TestBadArtifactsHideNothingAndSayWhy(t *testing.T) {
	w := newWorld(t)
	good := standin.JobResults(row(4))[0]
	w.gh.AddRun(standin.Official(standin.Run{ID: 1, Artifacts: []standin.Artifact{good, {Name: "bmk_broken", Data: good.Data[:40]}}}))
	run := w.ingest("1")
	w.wantChart("1/4")
	rt.Same(t, true, run.Incomplete)
	wantText(t, strings.Join(run.Problems, " "), "bmk_broken")

	w.addOfficial(2, 0, 8)
	w.gh.ExpireArtifacts(2)
	run = w.ingest("2")
	wantText(t, run.Alert+strings.Join(run.Problems, " "), "no rows", "expired")
	w.wantChart("1/4")

	_, err := w.Ingest(w.ctx, "3", "admin", nil)
	wantError(t, err, store.ErrNotFound, "no run 3")
	w.addPR(4, 1, 1, 4)
	w.gh.Fail("/storage/results_bmk", 500, standin.Always)
	_, err = w.Ingest(w.ctx, "4", "admin", nil)
	wantError(t, err, nil, "run 4")
	w.gh.SetPrivate(standin.Repo, true)
	_, err = w.Ingest(w.ctx, "4", "admin", nil)
	wantError(t, err, ErrInvalid, "--private")
	w.wantRun("4", "absent")
}

func TestOddTextInARowCannotDamageTheStore(t *testing.T) {
	w := newWorld(t)
	for i, odd := range []string{
		`"a\u001fb": 1`,
		`"": 1`,
		`"a\u0000b": 1, "A": 2, "a": 3`,
		`"router": "\u0000\ud800'"`,
		"\"\xff\": 1, \"\xfe\": 2, \"router\": \"\xff\"",
	} {
		data := bytes.Replace(standin.RowsJSON(row(4)), []byte("{"), []byte("{"+odd+","), 1)
		w.gh.AddRun(standin.Official(standin.Run{
			ID:        int64(i + 1),
			Artifacts: []standin.Artifact{standin.Zipped("results_bmk", "agg\xff_bmk.json", data)},
		}))
		w.ingest(fmt.Sprint(i + 1))
		w.wantChart(fmt.Sprint(i+1, "/4"))
		rt.OK(t, w.View().ExportParquet(w.ctx, new(bytes.Buffer), store.ExportFilter{}))
	}
	w.wantVerified()
}

func TestManyVisitorsShareOneFetchThatNeverPublishes(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 1, 4)
	var visitors sync.WaitGroup
	for i := range 20 {
		visitors.Go(func() {
			if err := w.click("1", Visitor{Address: fmt.Sprint(i)}); err != nil {
				t.Error(err)
			}
		})
	}
	visitors.Wait()
	rt.Same(t, []string{"changelog-metadata", "results_bmk"}, w.downloads())
	rt.Same(t, 1, len(w.gh.Requests("/runs/1/artifacts")))
	w.wantChart("")
	w.sync()
	w.wantChart("1/4")
}

func TestALinkRefreshesAnUnofficialRunButNotAPinnedOne(t *testing.T) {
	w := newWorld(t)
	look := func(want string) {
		t.Helper()
		w.ahead.Add(int64(time.Minute))
		rt.OK(t, w.click("1", Visitor{}))
		w.wantRun("1", want)
	}
	w.gh.AddRun(standin.Run{ID: 1, Status: "in_progress", Artifacts: standin.JobResults(row(4))})
	look("unofficial, attempt 1, 1 points")
	w.refuses(w.Stage, Request{RunID: "1"}, ErrConflict, "in progress")
	w.gh.UpdateRun(1, func(r *standin.Run) {
		r.Status = "completed"
		r.Artifacts = append(r.Artifacts, standin.Results(rows(4, 8)...))
	})
	look("unofficial, attempt 1, 2 points")
	w.rerun(1, row(16))
	look("unofficial, attempt 2, 3 points")
	w.do(w.Stage, Request{RunID: "1"})
	w.rerun(1, row(32))
	look("staged, attempt 2, 3 points")
	rt.Same(t, 3, w.View().Run("1").NewerAttempt)
	w.do(w.Publish, Request{RunID: "1"})
	w.sync()
	look("official, attempt 2, 3 points")
}

func TestAnAggregateWithoutTheAgenticJobsDoesNotSpeakForThem(t *testing.T) {
	w := newWorld(t)
	manyRows := standin.Artifact{Name: "bmk_multinode", Data: standin.RowsJSON(rows(4, 8, 16)...)}
	w.gh.AddRun(standin.Run{
		ID:        1,
		Artifacts: append(standin.JobResults(standin.AgenticRow(2, 900, 50)), manyRows, standin.Results(rows(4, 8, 16)...)),
	})
	rt.Same(t, 4, w.ingest("1").Points)
}

func TestASlowFetchDoesNotUndoALaterOne(t *testing.T) {
	w := newWorld(t)
	w.gh.AddRun(standin.Run{ID: 1, Status: "in_progress", Artifacts: standin.JobResults(row(4))})
	early, err := w.repos.Locate(w.ctx, "1", "")
	rt.OK(t, err)
	w.gh.UpdateRun(1, func(r *standin.Run) { r.Status = "completed" })
	w.ingest("1")
	rt.OK(t, w.fetcher.Located(w.ctx, early, fetch.Options{}))
	rt.Same(t, true, w.View().Run("1").Finished())
}

func TestVisitorsHaveLimits(t *testing.T) {
	w := newWorld(t, func(o *Options) {
		o.AnonymousBytes = int64(len(standin.Results(row(4)).Data)+len(standin.Changelog().Data)) + 10
	})
	for id := range int64(4) {
		w.addPR(id+1, 1, 1, 4)
	}
	rt.OK(t, w.click("1", Visitor{}))
	w.restart()
	wantError(t, w.click("2", Visitor{}), ErrLimited, "budget")
	w.wantRun("2", "absent")
	rt.OK(t, w.click("3", Visitor{Trusted: true}))

	for id := range limits.ClientBurst {
		wantError(t, w.click(fmt.Sprint(100+id), Visitor{Address: "a"}), store.ErrNotFound, "no run")
	}
	w.gh.ClearRequests()
	wantError(t, w.click("100", Visitor{Address: "b"}), store.ErrNotFound, "no run")
	wantError(t, w.click("999", Visitor{Address: "a"}), ErrLimited, "too many")
	rt.Same(t, nil, w.gh.Requests(""))

	w.gh.SetQuota(5000, 1000, time.Now().Add(2*time.Hour))
	rt.OK(t, w.click("4", Visitor{Trusted: true}))
	wantError(t, w.click("999", Visitor{Address: "b"}), ErrLimited, "kept for sync")
}

func TestAJobLogIsArchivedOnFirstUse(t *testing.T) {
	w := newWorld(t)
	w.gh.AddRun(standin.Run{ID: 1, Jobs: []standin.Job{{Name: "c512", Conclusion: "failure", Log: "out of memory"}}})
	run := w.ingest("1")
	detail, err := w.View().Detail(w.ctx, "1")
	rt.OK(t, err)
	for range 2 {
		log, err := w.JobLog(w.ctx, run, detail.Jobs[0], Visitor{})
		rt.OK(t, err)
		rt.Same(t, "out of memory", log)
		w.gh.ExpireArtifacts(1)
	}
}

func TestSyncNeedsAToken(t *testing.T) {
	w := newWorld(t)
	w.restart(func(o *Options) { o.GitHub, _ = github.New(github.Options{BaseURL: w.gh.URL}) })
	_, err := w.Sync(w.ctx, time.Time{}, nil)
	wantError(t, err, github.ErrNoToken, "")
}
