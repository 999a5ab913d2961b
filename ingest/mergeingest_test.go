package ingest

import (
	"fmt"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func (w *world) merge(id, source int64, days int) {
	w.gh.AddMergeIngestRun(standin.Merge{Source: source, Run: standin.Run{ID: id, CreatedAt: daysAgo(days)}})
}

func TestAMergeIngestRunPublishesItsSweepByEverySignal(t *testing.T) {
	for name, signal := range map[string]func(*world){
		"sync":    func(w *world) { w.sync() },
		"ingest":  func(w *world) { w.ingest("2") },
		"webhook": func(w *world) { rt.Same(w.t, true, w.deliver(w.gh.RunWebhook(2, "completed"))) },
		"dispatch": func(w *world) {
			body := `{"event_type": "ingest-results", "client_payload": {"source-run-id": "1", "merge-run-id": "2"}}`
			rt.OK(w.t, w.Dispatch(w.ctx, []byte(body)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.addPR(1, 7, 5, 4, 8)
			w.merge(2, 1, 2)
			signal(w)
			w.tryQueue(0)
			w.wantChart("1/4 1/8")
			sweep, merge := w.View().Run("1"), w.View().Run("2")
			rt.Same(t, []string{"2", result.Day(daysAgo(2)), "1", ""}, []string{
				sweep.MergeRunID,
				sweep.Date,
				merge.ReusedRunID,
				merge.Alert,
			})
			rt.Same(t, nil, w.Drift())
			w.wantVerified()
		})
	}
}

func TestBothErasPublishWithNoFlag(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 9, 4)
	w.addPR(2, 6, 8, 8)
	w.gh.AddMergeRun(standin.Merge{Source: 2, Run: standin.Run{ID: 3, CreatedAt: daysAgo(7)}})
	w.addPR(4, 7, 5, 16)
	w.merge(5, 4, 2)
	w.sync()
	for _, id := range []string{"1", "2", "4"} {
		w.wantRun(id, "official, attempt 1, 1 points")
	}
	w.unchanged(func() { w.sync() })
}

func TestAnOfficialWorkflowIsTheOnlyOneThatPublishes(t *testing.T) {
	for name, set := range map[string]func(*Options){
		"policy": func(o *Options) { o.Policy.Workflow = "nightly.yml" },
		"list":   func(o *Options) { o.OfficialWorkflows = []string{"nightly.yml"} },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, set)
			own := sweep(1, 6, 4)
			own.Workflow = "nightly.yml"
			own.PR = 6
			w.gh.AddRun(own)
			w.gh.AddComment(6, standin.Comment{Body: "/reuse-sweep-run", CreatedAt: daysAgo(5)})
			w.gh.AddMergeRun(standin.Merge{
				Source:      1,
				OmitLogLine: true,
				Run:         standin.Run{ID: 2, Workflow: "nightly.yml", CreatedAt: daysAgo(4)},
			})
			w.addOfficial(3, 3, 8)
			w.addPR(4, 7, 3, 16)
			w.merge(5, 4, 2)
			w.sync()
			w.wantChart("1/4")
		})
	}
}

func TestASyncAfterAChangeOfSettingsTakesWhatItPassedOver(t *testing.T) {
	w := newWorld(t, func(o *Options) { o.OfficialWorkflows = []string{"run-sweep.yml"} })
	w.addPR(1, 7, 70, 4)
	w.merge(2, 1, 60)
	w.sync()
	w.ingest("2")
	w.wantChart("")
	w.restart(func(o *Options) { o.OfficialWorkflows = nil })
	w.sync()
	w.wantChart("1/4")
}

func TestAMergeBehindManyOtherPushesIsFound(t *testing.T) {
	w := newWorld(t)
	w.addPR(1, 7, 5, 4)
	w.merge(2, 1, 3)
	for id := range int64(150) {
		w.gh.AddRun(standin.Run{ID: 100 + id, Workflow: "lint.yml", Event: "push", Branch: "main", CreatedAt: daysAgo(1)})
	}
	w.sync()
	w.wantChart("1/4")
	rt.Same(t, nil, w.Drift())
}

func TestAFailedIngestJobPublishesNothingUntilItIsRunAgain(t *testing.T) {
	w := newWorld(t)
	w.addPR(1, 7, 5, 4)
	w.gh.AddMergeIngestRun(standin.Merge{Source: 1, Run: standin.Run{ID: 2, CreatedAt: daysAgo(2), Conclusion: "failure"}})
	rt.OK(t, w.Dispatch(w.ctx, []byte(`{"event_type": "ingest-results", "client_payload": {"source-run-id": "1", "merge-run-id": "2"}}`)))
	w.tryQueue(0)
	w.sync()
	w.wantChart("")
	wantText(t, w.View().Run("2").Reason, "ingest job did not succeed")

	w.gh.SetPermission("reviewer", "write")
	w.gh.AddComment(7, standin.Comment{Body: "/use 1", CreatedAt: daysAgo(1)})
	w.gh.Rerun(2, func(r *standin.Run) { r.Jobs = append(r.Jobs, standin.Job{Name: "ingest", LogExpired: true}) })
	w.sync()
	w.wantChart("1/4")
}

func TestAMergeWithNothingToPublishRaisesNoAlert(t *testing.T) {
	for why, tell := range map[string]func(*world){
		"retires": func(w *world) {
			w.gh.AddMergeIngestRun(standin.Merge{Run: standin.Run{
				ID:        2,
				Artifacts: []standin.Artifact{standin.Changelog(standin.ChangelogEntry{Retired: true})},
			}})
		},
		"no changelog entry": func(w *world) {
			w.gh.AddMergeIngestRun(standin.Merge{Run: standin.Run{ID: 2, Artifacts: []standin.Artifact{}}})
		},
		"video": func(w *world) {
			w.gh.AddRun(standin.Run{ID: 1, PR: 7, CreatedAt: daysAgo(3), Artifacts: []standin.Artifact{standin.Changelog(),
				standin.Zipped("video-sweep-manifest", "manifest.json", "{}"), standin.Zipped("h3-results-b200", "result.json", "{}")}})
			w.merge(2, 1, 1)
		},
	} {
		t.Run(why, func(t *testing.T) {
			w := newWorld(t)
			w.addOfficial(9, 5, 4)
			tell(w)
			w.sync()
			wantText(t, w.View().Run("2").NothingToPublish, why)
			for _, run := range w.View().Runs() {
				rt.Same(t, "[] ", fmt.Sprint(run.Problems, " ", run.Alert))
			}
			rt.Same(t, nil, w.Drift())
			w.wantChart("9/4")
			w.unchanged(func() { w.sync() })
		})
	}
}

func TestAMergeOfAnEmptySweepRaisesAnAlert(t *testing.T) {
	w := newWorld(t)
	w.addPR(1, 7, 5)
	w.merge(2, 1, 1)
	w.sync()
	wantText(t, w.View().Run("2").Alert+w.View().Run("1").Alert, "no r")
}

func TestWithoutALogTheNewestUseOfAWriterChooses(t *testing.T) {
	for command, want := range map[string]string{
		"/use 1": "1/4", "Looks good.\r\n/use 1\r\n": "1/4", "/use 4": "4/32", "/use 5": "5/64", "/reuse-sweep-run": "2/8",
		"/use": "", "please /use 1": "", "/use 6": "", "/use 99": "",
	} {
		t.Run(command, func(t *testing.T) {
			w := newWorld(t)
			w.addPR(1, 7, 6, 4)
			w.gh.UpdateRun(1, func(r *standin.Run) { r.Conclusion = "failure" })
			w.addPR(2, 7, 5, 8)
			w.addPR(4, 8, 4, 32)
			w.gh.AddRun(standin.ForkSweep(sweep(5, 4, 64), 7, standin.CommitSHA(70)))
			manual := sweep(6, 4, 128)
			manual.Workflow, manual.Event, manual.Branch = "e2e-tests.yml", "workflow_dispatch", "main"
			w.gh.AddRun(manual)
			w.gh.SetPermission("writer", "write")
			w.gh.SetPermission("member", "read")
			w.gh.AddComment(7, standin.Comment{Author: "writer", Association: "CONTRIBUTOR", Body: command, CreatedAt: daysAgo(3)})
			w.gh.AddComment(7, standin.Comment{Author: "member", Association: "MEMBER", Body: "/use 2", CreatedAt: daysAgo(2)})
			w.gh.AddComment(7, standin.Comment{Author: "writer", Body: "/use 2"})
			w.gh.AddMergeIngestRun(standin.Merge{Source: 2, OmitLogLine: true, Run: standin.Run{ID: 9, CreatedAt: daysAgo(1)}})
			w.sync()
			w.wantChart(want)
			rt.Same(t, want == "", w.View().Run("9").Alert != "")
		})
	}
}

func TestTheLogBeatsTheCommentsAndQuotedText(t *testing.T) {
	w := newWorld(t)
	w.addPR(1, 7, 6, 4)
	w.addPR(2, 7, 5, 8)
	w.gh.SetPermission("reviewer", "write")
	w.gh.AddComment(7, standin.Comment{Body: "/use 2", CreatedAt: daysAgo(3)})
	w.merge(3, 1, 1)
	w.gh.UpdateRun(3, func(r *standin.Run) {
		r.Jobs[0].Log += standin.Log(time.Now(), `Title: "reuse-source-run-id": "2"`, `  "description": "\"reuse-source-run-id\": \"2\""`)
	})
	w.sync()
	w.wantChart("1/4")
}

func TestUseStagesAnySweepForAWriter(t *testing.T) {
	w := newWorld(t, func(o *Options) { o.StageLabels = []string{standin.SweepLabel} })
	w.addPR(1, 7, 6, 4)
	w.addPR(2, 8, 5, 8)
	head := standin.CommitSHA(90)
	w.gh.AddPullRequest(standin.PullRequest{Number: 9, HeadRepo: "someone/InferenceX", Commits: []string{head}})
	w.gh.AddRun(standin.ForkSweep(sweep(3, 4, 16), 9, head))
	w.addOfficial(4, 3, 32)

	for _, refused := range [][3]string{
		{"reader", "1", "write access"},
		{"reviewer", "4", "--sweep-workflow"},
		{"reviewer", "99", "no run 99"},
	} {
		w.deliver(w.comment(refused[0], "/use "+refused[1]))
		w.unchanged(func() { w.tryQueue(0) })
		replies := w.replies(7)
		wantText(t, replies[len(replies)-1].Body, "Nothing was staged", refused[2])
	}
	for _, onlyChooses := range []string{"/use", "Looks good.\n/use 1", "/useful 1"} {
		rt.Same(t, false, w.deliver(w.comment("reviewer", onlyChooses)))
	}
	for id, pr := range map[string]int{"1": 7, "2": 8, "3": 9} {
		w.deliver(w.comment("reviewer", "/use "+id+"\r\n"))
		w.tryQueue(0)
		w.wantRun(id, "staged, attempt 1, 1 points")
		rt.Same(t, pr, w.View().Run(id).PR)
	}
	rt.Same(t, head, w.View().Run("3").SHA)
	w.wantChart("")

	w.gh.AddMergeIngestRun(standin.Merge{Source: 3, PR: 9, Run: standin.Run{ID: 5}})
	w.sync()
	w.wantChart("3/16")
	rt.Same(t, 9, w.View().Run("3").PR)
}

func TestStageResultsFindsAForksSweep(t *testing.T) {
	w := newWorld(t)
	head := standin.CommitSHA(70)
	w.gh.AddPullRequest(standin.PullRequest{Number: 7, HeadRepo: "someone/InferenceX", Commits: []string{head}})
	w.gh.AddRun(standin.ForkSweep(sweep(1, 4, 4), 7, head))
	w.gh.AddRun(standin.ForkSweep(sweep(2, 3, 8), 8, standin.CommitSHA(80)))
	w.deliver(w.comment("reviewer", "/stage-results"))
	w.tryQueue(0)
	w.wantRun("1", "staged, attempt 1, 1 points")
}

func TestARenamedRepositoryKeepsPublishingAndSaysSo(t *testing.T) {
	const name = "SemiAnalysisAI/InferenceY"
	for signal, send := range map[string]func(*world){
		"sync":    func(w *world) { w.sync() },
		"ingest":  func(w *world) { w.ingest("2") },
		"webhook": func(w *world) { rt.Same(w.t, true, w.deliver(w.gh.RunWebhook(2, "completed"))) },
	} {
		t.Run(signal, func(t *testing.T) {
			w := newWorld(t)
			w.addPR(1, 7, 5, 4)
			w.addPR(3, 7, 1, 8)
			w.merge(2, 1, 2)
			w.gh.RenameRepo(standin.Repo, name)
			send(w)
			w.tryQueue(0)
			w.wantChart("1/4")
			w.wantDrift("renamed_repository", "has been renamed "+name, "--repo")

			w.restart(func(o *Options) { o.GitHub = w.client() })
			w.deliver(w.comment("reviewer", "/use 3"))
			w.tryQueue(0)
			w.wantRun("3", "staged, attempt 1, 1 points")

			w.restart(func(o *Options) { o.GitHub, o.Repos = w.client(), []string{name, standin.Repo} })
			w.sync()
			w.wantChart("1/4")
			rt.Same(t, nil, w.Drift())
		})
	}
}

func TestAForksPushIsStillAForksAfterARenaming(t *testing.T) {
	w := newWorld(t)
	run := standin.Official(sweep(1, 1, 4))
	run.HeadRepo = "someone/InferenceX"
	w.gh.AddRun(run)
	w.gh.RenameRepo(standin.Repo, "SemiAnalysisAI/InferenceY")
	wantText(t, w.ingest("1").Reason, "the fork someone/InferenceX")
}

func TestAMergeThatFailedBeforeItsJobPublishesNothing(t *testing.T) {
	w := newWorld(t)
	w.addPR(1, 7, 5, 4)
	w.gh.SetPermission("reviewer", "write")
	w.gh.AddComment(7, standin.Comment{Body: "/use 1", CreatedAt: daysAgo(3)})
	w.gh.AddMergeIngestRun(standin.Merge{
		Source: 1,
		Run:    standin.Run{ID: 2, Conclusion: "startup_failure", Artifacts: []standin.Artifact{}},
	})
	w.gh.UpdateRun(2, func(r *standin.Run) { r.Jobs = nil })
	w.sync()
	w.wantChart("")
}

func TestAMergeWhoseLogAndChangelogAreGoneFollowsTheComments(t *testing.T) {
	w := newWorld(t)
	w.addPR(1, 7, 5, 4)
	w.gh.SetPermission("reviewer", "write")
	w.gh.AddComment(7, standin.Comment{Body: "/use 1", CreatedAt: daysAgo(3)})
	w.gh.AddMergeIngestRun(standin.Merge{Source: 1, Run: standin.Run{ID: 2, Artifacts: []standin.Artifact{}}})
	w.gh.ExpireArtifacts(2)
	w.sync()
	w.wantChart("1/4")
}
