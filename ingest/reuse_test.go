package ingest

import (
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/ingest/internal/merges"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func TestReuseByComments(t *testing.T) {
	for command, want := range map[string]string{
		"/reuse-sweep-run":                   "2/8",
		"Ship it.\r\n/reuse-sweep-run 1\r\n": "1/4",
		"/reuse-sweep-run 4":                 "",
		"use /reuse-sweep-run":               "",
	} {
		t.Run(command, func(t *testing.T) {
			w := newWorld(t)
			w.addPR(1, 7, 6, 4)
			w.addPR(2, 7, 5, 8)
			w.addPR(3, 7, 4, 16)
			w.gh.UpdateRun(3, func(r *standin.Run) { r.Conclusion = "failure" })
			w.addPR(4, 8, 4, 32)
			w.gh.AddComment(7, standin.Comment{Body: command, CreatedAt: daysAgo(3)})
			w.gh.AddComment(7, standin.Comment{Body: "/reuse-sweep-run 3", Association: "CONTRIBUTOR", CreatedAt: daysAgo(2)})
			w.gh.AddComment(7, standin.Comment{Body: "/reuse-sweep-run 3"})
			w.gh.AddMergeRun(standin.Merge{Source: 2, OmitLogLine: true, Run: standin.Run{ID: 9, CreatedAt: daysAgo(1)}})
			w.sync()
			w.wantChart(want)
			if want == "" {
				wantText(t, w.View().Run("9").Alert, "--merge-run 9")
				w.do(w.Publish, Request{RunID: "2", MergeRunID: "9"})
				w.wantChart("2/8")
			}
			rt.Same(t, "", w.View().Run("9").Alert)
		})
	}
}

func TestReuseWaitsForItsSourceAndStaysInItsRepository(t *testing.T) {
	w := newWorld(t)
	w.addPR(1, 7, 5, 4)
	w.gh.AddMergeRun(standin.Merge{Source: 1, Run: standin.Run{ID: 2, CreatedAt: daysAgo(2)}})
	foreign := sweep(3, 5, 8)
	foreign.Repo = "fork/InferenceX"
	w.gh.AddRun(foreign)
	w.ingest("3")
	w.gh.AddMergeRun(standin.Merge{Source: 3, Run: standin.Run{ID: 4, Repo: standin.Repo, CreatedAt: daysAgo(1)}})
	w.gh.Fail("/storage/results_bmk", 500, standin.Always)
	w.sync()
	w.wantChart("")
	wantText(t, w.View().Run("2").Alert, "could not be published")
	w.gh.ClearFaults()
	w.sync()
	w.wantChart("1/4")
}

func bundleOfRun1() []standin.Artifact {
	return []standin.Artifact{{Name: "reused-ingest-artifacts", Data: standin.Zip(map[string][]byte{
		"results_bmk/agg_bmk.json":                     standin.RowsJSON(rows(4, 8)...),
		"reused-ingest-metadata/reuse_source_run.json": []byte(`{"source_run_id": "1", "source_run_attempt": "1", "source_pr_number": 7}`),
	})}}
}

func TestABundleOutlivesItsSourceAndPublishesOnlyByThePolicy(t *testing.T) {
	w := newWorld(t)
	bundle := bundleOfRun1()
	w.gh.AddRun(standin.Run{ID: 2, PR: 8, Artifacts: bundle})
	w.ingest("2")
	w.wantRun("1", "absent")
	w.gh.AddRun(standin.Official(standin.Run{ID: 3, Artifacts: bundle}))
	w.sync()
	w.wantChart("1/4 1/8")
	w.wantRun("3", "official, attempt 1, 0 points")
	w.wantVerified()
}

func TestARetractedMergePublishesOnlyOnceRestored(t *testing.T) {
	w := newWorld(t)
	w.addPR(1, 7, 5, 4)
	w.gh.AddMergeRun(standin.Merge{Source: 1, Run: standin.Run{ID: 2}})
	w.do(w.Retract, Request{RunID: "2", Reason: "merged by accident"})
	w.sync()
	w.wantChart("")
	w.do(w.Restore, Request{RunID: "2"})
	w.sync()
	w.wantChart("1/4")
}

func TestAMergePublishesNoAttemptThatStartedAfterIt(t *testing.T) {
	for _, status := range []string{"completed", "in_progress"} {
		t.Run(status, func(t *testing.T) {
			w := newWorld(t)
			w.gh.AddRun(standin.Run{
				ID:        1,
				PR:        7,
				CreatedAt: daysAgo(5),
				Artifacts: standin.JobResults(row(4)),
				Jobs:      []standin.Job{{Name: "c8", Conclusion: "failure"}},
			})
			w.gh.AddMergeRun(standin.Merge{Source: 1, Run: standin.Run{ID: 2, CreatedAt: daysAgo(2)}})
			w.gh.Rerun(1, func(r *standin.Run) {
				r.Status = status
				r.Artifacts = append(r.Artifacts, standin.Results(rows(4, 8)...))
				r.Jobs = append(r.Jobs, standin.Job{Name: "c8"})
			})
			w.sync()
			w.wantChart("1/4")
			w.wantRun("1", "official, attempt 1, 1 points")
			rt.Same(t, 2, w.View().Run("1").NewerAttempt)
			rt.Same(t, "failure", w.View().Run("1").Conclusion)
			w.wantVerified()

			w.gh.UpdateRun(1, func(r *standin.Run) { r.Status = "completed" })
			w.do(w.Publish, Request{RunID: "1"})
			w.wantChart("1/4 1/8")
		})
	}
}

// In each story run 2 merges run 1, whose first attempt has concurrency 4 and 8, and whose second adds 16.
func TestSyncAndAPersonPinTheSameAttemptOfAMerge(t *testing.T) {
	byJob := standin.JobResults(rows(4, 8)...)
	merged := func(w *world) {
		w.gh.AddRun(standin.Run{ID: 1, PR: 7, CreatedAt: daysAgo(5), Artifacts: byJob})
		w.gh.AddMergeRun(standin.Merge{Source: 1, Run: standin.Run{ID: 2, CreatedAt: daysAgo(2)}})
	}
	aggregate := func(r *standin.Run) { r.Artifacts = append(r.Artifacts, standin.Results(rows(4, 8, 16)...)) }
	const first, second = "official, attempt 1, 2 points", "official, attempt 2, 3 points"
	for name, story := range map[string]struct {
		tell    func(*world)
		want    string
		standIn bool
	}{
		"only the later aggregate is archived": {func(w *world) { merged(w); w.gh.Rerun(1, aggregate); w.ingest("1") }, first, false},
		"both are archived, and the run is deleted": {func(w *world) {
			merged(w)
			w.ingest("1")
			w.rerun(1, row(16))
			w.ingest("1")
			w.gh.DeleteRun(1)
		}, first, false},
		"only a bundle holds the first": {func(w *world) {
			w.addPR(1, 7, 5, 4, 8)
			w.gh.AddRun(standin.Official(standin.Run{ID: 2, CreatedAt: daysAgo(2), Artifacts: bundleOfRun1()}))
			w.gh.Rerun(1, func(r *standin.Run) { r.Artifacts = nil; aggregate(r) })
		}, first, false},
		"staged, then re-run before the merge": {func(w *world) {
			merged(w)
			w.do(w.Stage, Request{RunID: "1"})
			w.gh.Rerun(1, func(r *standin.Run) {
				r.StartedAt = daysAgo(4)
				r.Artifacts = append(r.Artifacts, standin.JobResults(row(16))...)
			})
		}, second, false},
		"part of the first has expired": {
			func(w *world) { merged(w); w.gh.Rerun(1, aggregate); w.gh.ExpireArtifacts(1, byJob[0].Name) },
			second,
			true,
		},
		"all of the first has expired": {func(w *world) { merged(w); w.gh.ExpireArtifacts(1); w.gh.Rerun(1, aggregate) }, second, true},
		"the first was never archived, and the run is deleted": {func(w *world) {
			merged(w)
			w.gh.Rerun(1, aggregate)
			w.ingest("1")
			w.gh.DeleteRun(1)
		}, second, true},
	} {
		t.Run(name+", by sync", func(t *testing.T) {
			w := newWorld(t)
			story.tell(w)
			w.sync()
			w.wantRun("1", story.want)
			detail, err := w.View().Detail(w.ctx, "1")
			rt.OK(t, err)
			rt.Same(t, story.standIn, strings.Contains(detail.Decisions[len(detail.Decisions)-1].Reason, merges.AttemptLost))
		})
		t.Run(name+", by a person", func(t *testing.T) {
			w := newWorld(t)
			r := Request{RunID: "1", MergeRunID: "2"}
			story.tell(w)
			if story.standIn {
				_, err := w.Publish(w.ctx, r)
				wantError(t, err, ErrConflict, merges.AttemptLost)
				r.Force = true
			}
			w.do(w.Publish, r)
			w.wantRun("1", story.want)
			w.unchanged(func() { w.do(w.Publish, r) })
			w.sync()
			w.wantRun("1", story.want)
			w.wantVerified()
		})
	}
}

func TestAnAttemptThatSpansItsMergeIsPublishedWhole(t *testing.T) {
	w := newWorld(t)
	jobs := standin.JobResults(rows(4, 8)...)
	jobs[1].CreatedAt = daysAgo(2)
	w.gh.AddRun(standin.Run{ID: 1, PR: 7, CreatedAt: daysAgo(5), Artifacts: jobs})
	w.gh.AddMergeRun(standin.Merge{Source: 1, Run: standin.Run{ID: 2, CreatedAt: daysAgo(3)}})
	w.rerun(1, row(16))
	w.gh.Rerun(2, nil)
	w.sync()
	w.wantChart("1/4 1/8")
}

func TestAMergeKeepsTheAttemptThatAPersonPublished(t *testing.T) {
	w := newWorld(t)
	w.addPR(1, 7, 5, 4)
	w.gh.AddMergeRun(standin.Merge{Source: 1, Run: standin.Run{ID: 2, CreatedAt: daysAgo(3)}})
	w.rerun(1, row(8))
	w.do(w.Publish, Request{RunID: "1"})
	w.sync()
	w.wantChart("1/4 1/8")
}

func TestAMergeOfASweepThatIsBeingRerunIsNotLost(t *testing.T) {
	w := newWorld(t)
	w.addPR(1, 7, 5, 4)
	w.gh.Rerun(1, func(r *standin.Run) { r.Status = "in_progress" })
	w.gh.AddMergeRun(standin.Merge{Source: 1, Run: standin.Run{ID: 2}})
	w.sync()
	w.wantChart("")
	w.gh.UpdateRun(1, func(r *standin.Run) { r.Status = "completed" })
	w.sync()
	w.wantChart("1/4")
}

func TestAMergeWithAnEmptyAggregateStillReuses(t *testing.T) {
	w := newWorld(t)
	w.addPR(1, 7, 5, 4)
	w.gh.AddMergeRun(standin.Merge{
		Source: 1,
		Run:    standin.Run{ID: 2, Artifacts: []standin.Artifact{standin.Results(), standin.Changelog()}},
	})
	w.sync()
	w.wantChart("1/4")
	verdict, err := w.Review(w.ctx, w.View().Run("2"))
	rt.OK(t, err)
	wantText(t, verdict.Summary, "published run 1")
}

func TestADispatchCannotNameAManualRunAsTheSweep(t *testing.T) {
	w := newWorld(t)
	manual := sweep(1, 5, 4)
	manual.Event = "workflow_dispatch"
	w.gh.AddRun(manual)
	w.gh.AddMergeRun(standin.Merge{Source: 1, OmitLogLine: true, Run: standin.Run{ID: 2}})
	rt.OK(t, w.Dispatch(w.ctx, []byte(`{"event_type": "ingest-results", "client_payload": {"source-run-id": "1", "merge-run-id": "2"}}`)))
	w.tryQueue(0)
	w.wantChart("")
	wantText(t, w.View().Run("2").Alert, "not a pull request's sweep")
}
