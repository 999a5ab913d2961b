package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

func TestJobLogNamesTheCause(t *testing.T) {
	s := world(t)
	oom := s.get("/runs/201/jobs/1").is(http.StatusOK).says("Out of memory.", "loading").omits("2026-03-21T")
	same(t, "the marked line", oom.html().Find(".marked span").Text(), "torch.OutOfMemoryError: CUDA out of memory")
	s.get("/runs/201/jobs/2").says("Timed out.")
	s.get("/runs/201/jobs/1?format=text").says("2026-03-21T")
	s.get("/runs/201/jobs/3").is(http.StatusNotFound)
}

func TestServerLogCanBeSearched(t *testing.T) {
	s := world(t)
	log := "/points/" + s.firstPoint("201") + "/log"
	same(t, "the marked line", s.get(log+"?q=kv+CACHE").says("Found on 1 line").html().Find(".marked").Text(), "2KV cache: 12 GiB")
	s.get(log + "?q=absent&page=9").says("Found on 0 lines")
	s.get(log + "?format=text").says("starting\nKV cache: 12 GiB\nready\n")
	absent := "/points/" + s.firstPoint("101") + "/log"
	s.get(absent).is(http.StatusOK).says("no server log")
	s.get(absent + "?format=text").is(http.StatusNotFound)
}

func TestSampleViewerFiltersAndPages(t *testing.T) {
	s := world(t)
	viewer := "/evaluation?eval=" + s.evalOfPreview()
	for query, want := range map[string]int{
		"":               25,
		"&page=2":        5,
		"&filter=passed": 10,
		"&filter=failed": 20,
		"&sample=27":     5,
		"&sample=99":     25,
	} {
		same(t, query, s.get(viewer+query).is(http.StatusOK).html().Find(".sample").Length(), want)
	}
	same(t, "the open sample", s.get(viewer+"&sample=27").html().Find(".sample[open]").AttrOr("id", ""), "sample-27")
	s.get(viewer + "&sample=99").says("no sample 99")
}

func TestArtifactsOutliveGitHub(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	upload := results(sweep(1))
	run := s.github.AddRun(preview(1, upload, standin.ServerLog(sweep(1)[0], "ready")))
	s.admin("/api/v1/runs/1/ingest").is(http.StatusOK)
	s.github.ExpireArtifacts(1)
	s.get("/runs/1/artifacts/" + text(run.Artifacts[1].ID)).is(http.StatusGone).says("expired")
	s.github.DeleteRun(1)
	file := s.get("/runs/1/artifacts/" + text(run.Artifacts[0].ID)).is(http.StatusOK)
	same(t, "bytes", file.Body.Bytes(), upload.Data)
	same(t, "disposition", file.Header().Get("Content-Disposition"), "attachment; filename=results_bmk.zip")
	s.shows("/inference?unofficialRun=1", "b200_sglang/fp8@1")
}

func (r reply) listedRuns() string {
	var ids []string
	for _, row := range r.html().Find("tbody tr").EachIter() {
		ids = append(ids, strings.TrimPrefix(row.Find(`a[href^="/runs/"]`).AttrOr("href", ""), "/runs/"))
	}
	return list(ids...)
}

func TestRunsListFilters(t *testing.T) {
	s := world(t)
	for query, want := range map[string]string{
		"state=staged":                  "202",
		"from=2026-03-01&to=2026-03-01": "101",
		"model=gpt-oss-120b":            "103",
		"hardware=gb200":                "102",
		"branch=tune-203":               "203",
		"pr=1201":                       "201",
		"q=https://github.com/" + standin.Repo + "/actions/runs/104/job/1": "104",
		"q=TUNE-": "203 202 201",
		"q=999":   "",
	} {
		same(t, query, s.get("/runs?"+query).is(http.StatusOK).listedRuns(), want)
		same(t, query+" in the API", column(s.rows("/api/v1/runs?"+query, "runs"), "id"), want)
	}
	same(t, "staging", s.get("/staging").listedRuns(), "202")
}

func TestRunsListPages(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for id := range int64(27) {
		s.add(preview(id + 1))
	}
	first := s.get("/runs?state=unofficial")
	same(t, "runs on the first page", len(strings.Fields(first.listedRuns())), 25)
	same(t, "the second page", s.get(first.href("Next")).listedRuns(), "2 1")
	s.get("/api/unofficial-run?runId=1").
		is(http.StatusNotFound).
		says("No results_bmk, per-config bmk_*, or eval_results_all artifact found for runId 1")
}

func TestMetricsCountByRoute(t *testing.T) {
	s := world(t)
	s.get("/runs/201")
	s.get("/made-up/path")
	s.get("/metrics").
		says(`curvehouse_http_requests_total{route="/runs/:id",status="200"}`, `curvehouse_runs{state="official"} 5`,
			`curvehouse_runs{state="retracted"} 1`,
			"curvehouse_rows_rejected 0", "curvehouse_github_quota_remaining", "curvehouse_last_sync_success_timestamp_seconds 0").
		omits("made-up")
}

func TestListsOfRunsExportWhatTheyShow(t *testing.T) {
	s := world(t)
	for _, path := range []string{"/runs?state=unofficial", "/runs?g_model=dsr1&i_dstart=2026-03-10", "/staging"} {
		page := s.get(path)
		var ids []string
		for _, row := range s.get(page.href("CSV")).csv() {
			ids = append(ids, row["Run ID"])
		}
		same(t, path+" as CSV", list(ids...), page.listedRuns())
		same(t, path+" as JSON", column(decode[struct{ Runs []object }](s.get(page.href("JSON"))).Runs, "id"), page.listedRuns())
	}
	row := s.get("/runs?q=201&format=csv").csv()[0]
	same(t, "run 201", list(row["Verdict"], row["PR"], row["Points"], row["Staged At"]), "better 1201 3 ")
	same(t, "its warnings", strings.Contains(row["Warnings"], "eval_failed"), true)
}
