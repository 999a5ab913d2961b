package ingest

import (
	"testing"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// wantDrift checks that one sign stands, and no other.
func (w *world) wantDrift(kind string, says ...string) {
	w.t.Helper()
	signs := w.Drift()
	if len(signs) != 1 || signs[0].Kind != kind {
		w.t.Fatalf("got %+v, want one sign of %s", signs, kind)
	}
	wantText(w.t, signs[0].Message, append(says, signs[0].Setting)...)
}

func TestMergesThatMoveAgainAreReported(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 6, 4)
	w.addPR(2, 7, 4, 8)
	w.gh.AddMergeIngestRun(standin.Merge{Source: 2, Run: standin.Run{ID: 3, Workflow: "publish.yml", CreatedAt: daysAgo(2)}})
	w.gh.AddRun(standin.Run{ID: 4, Workflow: "lint.yml", Event: "push", Branch: "main"})
	w.sync()
	w.wantDrift("unpublished_merges", "publish.yml", "--official-workflow run-sweep.yml,merge-ingest.yml,publish.yml")
	w.restart()
	w.wantDrift("unpublished_merges")

	w.restart(func(o *Options) { o.OfficialWorkflows = []string{"run-sweep.yml", "merge-ingest.yml", "publish.yml"} })
	w.sync()
	w.wantChart("2/8")
	rt.Same(t, nil, w.Drift())
}

func TestMergesThatKeepPublishingNothingAreReported(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 6, 4)
	w.addPR(2, 7, 5, 8)
	for id := range int64(2) {
		rt.Same(t, nil, w.Drift())
		w.gh.AddMergeIngestRun(standin.Merge{Source: 2, OmitLogLine: true, Run: standin.Run{ID: 3 + id, CreatedAt: daysAgo(4 - int(id))}})
		w.sync()
	}
	w.wantDrift("unpublished_merges", "merge-ingest.yml", "run 4")
	w.merge(5, 2, 1)
	w.sync()
	rt.Same(t, nil, w.Drift())
}

func TestResultsUnderANewNameAreReportedAndCanBeRead(t *testing.T) {
	w := newWorld(t)
	w.gh.AddRun(standin.Official(standin.Run{ID: 1, Artifacts: []standin.Artifact{
		standin.Zipped("benchmark-results-v2", "rows.json", standin.RowsJSON(row(4))), standin.Changelog(),
	}}))
	w.sync()
	wantText(t, w.Drift()[0].Message, "benchmark-results-v2", "run 1", "--result-artifacts")

	w.restart(func(o *Options) { o.ResultArtifacts = []string{"benchmark-results-*"} })
	w.sync()
	w.wantChart("1/4")
	rt.Same(t, nil, w.Drift())
	w.twin().wantChart("1/4")
}

func TestUnknownContentsAreReportedAndCanBeIgnored(t *testing.T) {
	w := newWorld(t)
	run := sweep(1, 1, 4)
	run.Artifacts = append(run.Artifacts, standin.Zipped("eval_results_all", "evals.msgpack", "\x00\x01"))
	w.gh.AddRun(standin.Official(run))
	w.sync()
	w.wantDrift("unread_artifacts", "eval_results_all")
	w.restart(func(o *Options) { o.IgnoredArtifacts = []string{"eval_results_*"} })
	rt.Same(t, nil, w.Drift())
}

func TestTodaysOtherArtifactsAreNoDrift(t *testing.T) {
	w := newWorld(t)
	run := sweep(1, 1, 4)
	for _, name := range []string{"klaud-sweep-manifest", "video-sweep-manifest", "h3-results-b200", "source-identity", "job_events",
		"server_logs_x", "multinode_server_logs_x", "power_audit_x", "agentic_x", "gpu_metrics_x"} {
		run.Artifacts = append(run.Artifacts, standin.Zipped(name, "file.json", "{}"))
	}
	w.gh.AddRun(standin.Official(run))
	w.sync()
	rt.Same(t, nil, w.View().Run("1").Problems)
	rt.Same(t, nil, w.Drift())
}

func TestANewerSchemaIsShownAndReported(t *testing.T) {
	w := newWorld(t)
	for version := range int64(2) {
		rt.Same(t, nil, w.Drift())
		versioned := row(4).With(func(r *standin.Row) {
			r.Extra = []standin.Metric{{Name: "result_schema_version", Value: float64(version + 1)}}
		})
		w.gh.AddRun(standin.Official(standin.Run{ID: version + 1, Artifacts: []standin.Artifact{standin.Results(versioned)}}))
		w.sync()
	}
	w.wantChart("2/4")
	w.wantDrift("newer_schema", "results_bmk", "result_schema_version 2")
	w.restart(func(o *Options) { o.ResultSchema = 2 })
	rt.Same(t, nil, w.Drift())
}

func TestTwoSilentWeeksAreReportedOnlyWhileSweepsFinish(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 16, 4)
	w.addPR(2, 7, 15, 8)
	for id := range int64(2) {
		w.sync()
		rt.Same(t, nil, w.Drift())
		w.addPR(3+id, 7, 3, 8)
	}
	w.sync()
	w.wantDrift("nothing_published", "2 sweep runs", "run-sweep.yml")
	w.merge(5, 4, 0)
	w.sync()
	rt.Same(t, nil, w.Drift())
}

func TestAWarehouseThatNeverPublishedIsReported(t *testing.T) {
	w := newWorld(t, func(o *Options) { o.Policy.Branch = "master" })
	for id, days := range []int{20, 3, 2} {
		w.addPR(int64(id+1), 7, days, 4)
	}
	w.merge(9, 3, 1)
	w.sync()
	w.wantDrift("nothing_published", "--official-branch")
}

func TestABusyRepositoryThatNeverPublishedIsReported(t *testing.T) {
	w := newWorld(t)
	w.addPR(1, 7, 30, 4)
	for id := range int64(110) {
		w.gh.AddRun(standin.Run{ID: 10 + id, CreatedAt: daysAgo(3)})
	}
	w.sync()
	w.wantDrift("nothing_published")
}

func TestASignOutlastsTheListingOfPushes(t *testing.T) {
	w := newWorld(t)
	w.gh.AddMergeIngestRun(standin.Merge{Run: standin.Run{ID: 1, Workflow: "publish.yml", CreatedAt: daysAgo(2)}})
	w.sync()
	for id := range int64(101) {
		w.gh.AddRun(standin.Run{ID: 10 + id, Workflow: "lint.yml", Event: "push", Branch: "main"})
	}
	w.sync()
	w.wantDrift("unpublished_merges", "publish.yml")
}

func TestMergesOfSweepsThatGiveNoRowsAreReported(t *testing.T) {
	w := newWorld(t)
	for id := range int64(2) {
		w.gh.AddRun(standin.Run{
			ID:        10 + id,
			PR:        7 + int(id),
			CreatedAt: daysAgo(5),
			Artifacts: []standin.Artifact{standin.Zipped("measurements", "rows.json", standin.RowsJSON(row(4)))},
		})
		w.merge(20+id, 10+id, 3-int(id))
	}
	w.sync()
	w.wantDrift("unpublished_merges", "Its sweep, run 11, gave no rows")
}

func TestTheAdviceMendsAMergedSweepWithVideoAndUnreadResults(t *testing.T) {
	w := newWorld(t)
	w.gh.AddRun(standin.Run{ID: 1, PR: 7, CreatedAt: daysAgo(3), Artifacts: []standin.Artifact{
		standin.Zipped("video-sweep-manifest", "manifest.json", "{}"),
		standin.Zipped("benchmark-results-v2", "rows.json", standin.RowsJSON(row(4))),
	}})
	w.merge(2, 1, 1)
	w.sync()
	w.wantDrift("unread_artifacts", "--result-artifacts", "`curvehouse publish 1`")
	w.restart(func(o *Options) { o.ResultArtifacts = []string{"benchmark-results-*"} })
	w.wantDrift("unread_artifacts", "`curvehouse publish 1`")
	rt.Same(t, "2", w.do(w.Publish, Request{RunID: "1"}).MergeRunID)
	w.wantChart("1/4")
	rt.Same(t, nil, w.Drift())
}
