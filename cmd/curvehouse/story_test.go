package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/server"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

const webhookSecret = "made-up-webhook-secret"

func (s site) deliver(hook standin.Webhook) {
	s.t.Helper()
	request, err := hook.Request(s.t.Context(), s.url+"/webhooks/github", webhookSecret)
	must(s.t, err)
	response, err := browser.Do(request)
	must(s.t, err)
	must(s.t, response.Body.Close())
	same(s.t, response.StatusCode, http.StatusAccepted)
}

// getAsAdmin is not held to a visitor's number of downloads.
func (s site) getAsAdmin(path string) string {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.url+path, nil)
	must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+adminToken)
	response, err := browser.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(s.t, err)
	same(s.t, response.StatusCode, http.StatusOK)
	return string(body)
}

func (s site) awaitState(id, state string) {
	s.t.Helper()
	eventually(s.t, "run "+id+" is "+state, func() bool {
		return string(decode[server.Run](s.t, s.get("/api/v1/runs/"+id)).State) == state
	})
}

// mergeByUse takes a sweep, as run 1, from its pull request's link to the default page.
func mergeByUse(t *testing.T, artifacts []standin.Artifact) (*world, site) {
	w := newWorld(t).with("CURVEHOUSE_WEBHOOK_SECRET=" + webhookSecret)
	s, _, _ := w.serve()
	w.gh.AddRun(standin.Run{ID: 1, PR: 7, CreatedAt: time.Now().Add(-time.Hour), Artifacts: append(artifacts, standin.Changelog())})
	contains(t, s.get("/inference?unofficialRun=1&format=csv"), "unofficial")
	contains(t, s.get("/inference"), "No published results yet")

	w.gh.SetPermission("reviewer", "write")
	s.deliver(w.gh.CommentWebhook(7, "created", w.gh.AddComment(7, standin.Comment{Body: "/use 1"})))
	s.awaitState("1", "staged")
	eventually(t, "the reply has the link", func() bool { return strings.Contains(fmt.Sprint(w.gh.Comments(7)), "Staged run 1") })

	w.gh.AddMergeIngestRun(standin.Merge{Source: 1, Run: standin.Run{ID: 2}})
	s.deliver(w.gh.RunWebhook(2, "completed"))
	s.awaitState("1", "official")
	contains(t, s.get("/inference?format=csv"), "official")
	contains(t, w.run("sync").expect(t, 0).stderr, "In sync; 0 runs changed.")
	contains(t, w.ok("verify"), "OK: 2 runs")
	return w, s
}

// eachRow gives a query's rows, cut at their commas.
func (w *world) eachRow(query string) (rows [][]string) {
	for line := range strings.Lines(w.sql(query)) {
		rows = append(rows, strings.Split(strings.TrimSpace(line), ","))
	}
	return rows
}

func (s site) sampleCount(evalID string) int {
	s.t.Helper()
	return decode[struct{ Total int }](s.t, s.get("/api/v1/eval-samples?eval_result_id="+evalID)).Total
}

func TestASweepWithCutNamesReachesTheDefaultPageWhole(t *testing.T) {
	t.Parallel()
	pools := func(c *standin.Config) {
		c.Framework = "dynamo-sglang"
		c.Prefill = standin.Pool{Workers: 1, TP: 8, EP: 1, PP: 2}
		c.Decode = standin.Pool{Workers: 2, TP: 8, EP: 8}
	}
	var rows []standin.Row
	for _, conc := range []int{4, 16} {
		fixed := standin.FixedRow(conc, float64(100*conc), 1000/float64(conc))
		agentic := standin.AgenticRow(conc, float64(101*conc), 900/float64(conc))
		rows = append(rows, fixed, agentic.With(func(r *standin.Row) { r.Offload = "hicache" }),
			fixed.With(func(r *standin.Row) {
				pools(&r.Config)
				r.Throughput++
			}))
	}
	evals := []standin.Eval{standin.EvalRow(4, 0.96), standin.EvalRow(8, 0.95), standin.EvalRow(16, 0.97)}
	evals[1].ISL = 0
	evals[1].OSL = 0
	pools(&evals[2].Config)
	today := func(c *standin.Config) {
		c.Model = "dsv41flash"
		c.CutNames = true
		c.Fingerprint = fmt.Sprintf("%x", sha256.Sum256([]byte(c.Framework)))
	}
	var artifacts []standin.Artifact
	for i := range rows {
		today(&rows[i].Config)
		same(t, len(rows[i].JobName()), 120)
		artifacts = append(artifacts, standin.ServerLog(rows[i], fmt.Sprintf("served %.0f\n", rows[i].Throughput)))
	}
	for i := range evals {
		today(&evals[i].Config)
		artifacts = append(artifacts, standin.EvalFiles(evals[i], make([]standin.Sample, evals[i].Conc)...))
	}
	w, s := mergeByUse(t,
		slices.Concat(artifacts, standin.JobResults(rows...), []standin.Artifact{standin.Results(rows...), standin.EvalResults(evals...)}))

	points := w.eachRow("SELECT id, metrics['tput_per_gpu']::INT FROM latest_points")
	same(t, len(points), len(rows))
	for _, p := range points {
		same(t, s.get("/points/"+p[0]+"/log?format=text"), "served "+p[1]+"\n")
	}
	var found []string
	for _, e := range w.eachRow("SELECT id, gpus FROM evals ORDER BY conc") {
		found = append(found, fmt.Sprint(s.sampleCount(e[0]), " samples on ", e[1]))
	}
	same(t, found, []string{"4 samples on 8", "8 samples on 8", "16 samples on 32"})
}

// realRows reads the rows of some files of the real results.
func realRows(t *testing.T, patterns ...string) (rows []map[string]any) {
	for _, pattern := range patterns {
		paths, err := filepath.Glob(rt.RealPath(t, pattern))
		must(t, err)
		for _, path := range paths {
			text := strings.TrimSpace(readFile(t, path))
			if !strings.HasPrefix(text, "[") {
				text = "[" + text + "]"
			}
			rows = append(rows, decode[[]map[string]any](t, text)...)
		}
	}
	return rows
}

func TestRealRowsUnderCutNamesReachTheDefaultPageWhole(t *testing.T) {
	rows := realRows(t, "rows/*.json", "runs/29003473063/bmk_*/*.json", "runs/29337493492/*.json", "runs/20316427102/results_bmk/*.json")
	t.Parallel()
	asJSON := func(value any) []byte {
		data, err := json.Marshal(value)
		must(t, err)
		return data
	}
	artifacts := []standin.Artifact{standin.Zipped("results_bmk", "agg_bmk.json", asJSON(rows))}
	for _, row := range rows {
		conc := cmp.Or(row["conc"], row["users"])
		job := fmt.Sprintf("%v_8k1k_%v_%v_tp%v-pp1-dcp1-pcp1-ep1-dpafalse_disagg-false_spec-none_conc%v_runner",
			row["infmax_model_prefix"], row["precision"], row["framework"], row["tp"], conc)
		stem := standin.Stem(job, fmt.Sprintf("%x", sha256.Sum256(asJSON(row))))
		artifacts = append(artifacts, standin.Zipped("bmk_"+stem, "agg_"+stem+".json", asJSON(row)),
			standin.Zipped("server_logs_"+stem, "server.log", asJSON(row)))
	}
	eval := standin.EvalRow(16, 0.9697)
	eval.ISL = 0
	eval.OSL = 0
	eval.CutNames = true
	eval.Fingerprint = strings.Repeat("ab", 32)
	files := map[string][]byte{}
	paths, err := filepath.Glob(rt.RealPath(t, "evals/*"))
	must(t, err)
	for _, path := range paths {
		files[filepath.Base(path)] = []byte(readFile(t, path))
	}
	same(t, len(files), 2)
	w, s := mergeByUse(t, append(artifacts, standin.EvalResults(eval), standin.Artifact{
		Name: standin.EvalFiles(eval).Name,
		Data: standin.Zip(files),
	}))

	// Three rows are of failed benchmarks, and four have TP 0.
	counts := w.runs()["1"].Rows
	same(t, []int{counts.Kept - 1, counts.Failed, counts.Rejected}, []int{len(rows) - 7, 3, 4})
	points := w.eachRow("SELECT id, metrics['tput_per_gpu'] FROM latest_points")
	same(t, len(points), len(rows)-7)
	for _, p := range points {
		contains(t, s.getAsAdmin("/points/"+p[0]+"/log?format=text"), strings.TrimSuffix(p[1], ".0"))
	}
	same(t, s.sampleCount(w.sql("SELECT id FROM evals")), 50)
}

func TestAnEvalThatCouldNotRunReplacesNothingAndFailsTheGate(t *testing.T) {
	t.Parallel()
	const cause = "the endpoint <b>refused</b> the connection"
	broken := standin.EvalRow(4, 0).With(func(e *standin.Eval) { e.Error = cause })
	for form, artifact := range map[string]standin.Artifact{"aggregate": standin.EvalResults(broken), "job": standin.EvalFiles(broken)} {
		t.Run(form, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			before, after := official(1, 1), official(2, 1)
			before.Artifacts[1] = standin.EvalResults(standin.EvalRow(4, 1))
			after.Artifacts[1] = artifact
			w.ingest(before, after)
			contains(t, w.fails("review", "2", "--fail-on", "eval_failed"), "eval_failed")
			contains(t, w.ok("review", "2"), cause)
			same(t, w.sql("SELECT run_id, metrics['em_strict']::INT FROM evals"), "1,1")
			s, _, _ := w.serve()
			for _, path := range []string{"/runs/2", "/evaluation?unofficialRun=2"} {
				page := s.get(path)
				contains(t, page, "the endpoint &lt;b&gt;refused")
				same(t, strings.Contains(page, "Evals pass"), false)
			}
		})
	}
}

func TestDriftIsOnTheRunsPageInTheMetricsAndAfterASync(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s, _, _ := w.serve()
	w.gh.AddRun(standin.Official(standin.Run{ID: 1, CreatedAt: time.Now().Add(-time.Hour), Artifacts: official(1, 1).Artifacts}))
	contains(t, w.run("sync").expect(t, 0).stderr, "In sync")
	contains(t, s.get("/metrics"), "\ncurvehouse_drift 0\n")
	same(t, strings.Contains(s.get("/runs"), "--official-workflow"), false)

	w.gh.AddMergeIngestRun(standin.Merge{Run: standin.Run{ID: 2, Workflow: "publish.yml"}})
	contains(t, w.run("sync").expect(t, 0).stderr, "Warning: Runs of publish.yml", "--official-workflow", "Synced with 1 warning")
	contains(t, s.get("/metrics"), "\ncurvehouse_drift 1\n",
		`curvehouse_drift_info{kind="unpublished_merges",setting="--official-workflow",subject="publish.yml"} 1`)
	contains(t, s.get("/runs"), "publish.yml", "--official-workflow")
}
