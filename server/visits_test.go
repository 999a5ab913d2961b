package server_test

import (
	"encoding/xml"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/server"
)

// opened gives a page once the runs that it names are fetched, which its JSON waits for.
func (s *site) opened(path string) reply {
	s.get(as("json", path))
	return s.get(path)
}

func TestLinkFetchesOnceAndNeverPublishes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.github.AddRun(preview(7, results(sweep(1, model("newmodel"), func(r *standin.Row) { r.ISL, r.OSL = 128, 32 }))))
	s.get("/api/v1/runs/7").is(http.StatusNotFound)

	release := s.github.Hold()
	s.get("/inference?unofficialRun=7").is(http.StatusOK).says("Fetching from GitHub")
	release()
	var visitors sync.WaitGroup
	for range 4 {
		visitors.Go(func() {
			s.get("/inference?unofficialRun=7&format=json").says(`"scenario":"128/32"`, `"state":"unofficial"`)
		})
	}
	visitors.Wait()
	same(t, "charts", s.get("/inference?unofficialRun=7").html().Find("#chart").Length(), 1)
	same(t, "downloads", len(s.github.Requests("/storage/results_bmk")), 1)
	s.shows("/inference", "")
}

func TestAProgramDoesNotWaitForGitHubForever(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(preview(1, results(sweep(1))))
	s.github.AddRun(preview(2, results(sweep(2))))
	hurried := &site{backend: s.backend, t: t, server: server.New(s.options).Waiting(time.Millisecond, time.Millisecond)}

	release := s.github.Hold()
	stored := hurried.get("/api/v1/runs/1/review").is(http.StatusOK)
	same(t, "the header says so", strings.Contains(stored.Header().Get(server.StaleHeader), "not+answered"), true)
	pending := hurried.get("/inference?unofficialRun=2&format=json").is(http.StatusServiceUnavailable).says("still being fetched")
	same(t, "Retry-After", pending.Header().Get("Retry-After"), "5")
	release()
	s.shows("/inference?unofficialRun=2", "b200_sglang/fp8@2")
	same(t, "listings", len(s.github.Requests("/runs/2/artifacts")), 1)
}

func TestBadRunSaysWhy(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	running := preview(3)
	running.Status = "in_progress"
	for _, run := range []standin.Run{preview(1, results(sweep(1))), preview(2, results(sweep(1))), running, preview(5, results(sweep(1))),
		preview(4, results(sweep(1, on("x999", "vllm")), sweep(1, on("", "vllm"))),
			standin.Zipped("eval_results_all", "agg_eval_all.json", `[{"hw":`))} {
		s.github.AddRun(run)
	}
	s.github.ExpireArtifacts(2)

	s.opened("/inference?unofficialRun=999").is(http.StatusNotFound).says("999", standin.Repo)
	s.opened("/inference?unofficialRun=2").says("expired")
	s.opened("/inference?unofficialRun=3").is(http.StatusOK).says("no results yet")
	s.opened("/inference?unofficialRun=4").is(http.StatusOK).says("3 kept", "rejected", "agg_eval_all.json")
	s.shows("/inference?unofficialRun=4", "x999_vllm/fp8@4")
	s.shows("/inference?unofficialRun=999,1,2,x", "b200_sglang/fp8@1")

	until := time.Now().Add(30 * time.Minute).UTC()
	s.github.RateLimit(until)
	limited := s.opened("/inference?unofficialRun=5").is(http.StatusTooManyRequests).says(until.Format("15:04"))
	same(t, "has Retry-After", limited.Header().Get("Retry-After") != "", true)
	s.shows("/inference?unofficialRun=1,5", "b200_sglang/fp8@1")
}

func TestLinkWithoutAGitHubTokenSaysWhatToSet(t *testing.T) {
	t.Parallel()
	hub := must(standin.Start())
	defer hub.Close()
	hub.AddRun(preview(1, results(sweep(1))))
	s := newSite(t, func(o *ingest.Options) { o.GitHub = client(hub.URL, "") })
	s.opened("/inference?unofficialRun=1").is(http.StatusServiceUnavailable).says("GITHUB_TOKEN")
}

func TestPreviewAndPublishedPointsCoincide(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(
		official(1, march(1, 8), standin.JobResults(sweep(1, agentic)...)...),
		preview(2, standin.JobResults(sweep(2, on("b200", "vllm"), agentic)...)...),
	)
	s.shows("/inference?unofficialRun=2", "b200_sglang/fp8@1 b200_vllm/fp8@2")
	before := s.data("/inference?unofficialRun=2&i_pctl=p75").Curves[0].Points
	s.admin("/api/v1/runs/2/publish").is(http.StatusOK)
	same(t, "points", s.data("/inference?i_pctl=p75").Curves[0].Points, before)
}

func TestMergeRunLinkShowsTheSweepThatItPublished(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(preview(1, results(sweep(1)), standin.Changelog()))
	s.github.AddMergeRun(standin.Merge{Source: 1, Run: standin.Run{ID: 2, CreatedAt: march(22, 8)}})
	s.admin("/api/v1/runs/2/ingest").is(http.StatusOK)
	s.add(official(3, march(25, 8), results(sweep(2))))
	for _, query := range []string{"g_runid=2", "g_runid=1", "i_gpus=b200_sglang&i_dates=2026-03-22~r2", "g_rundate=2026-03-22"} {
		s.shows("/inference?"+query, "b200_sglang/fp8@1")
	}
	s.shows("/inference?unofficialRun=2,1", "b200_sglang/fp8@1 b200_sglang/fp8@3")
}

func TestTextFromARunStaysText(t *testing.T) {
	t.Parallel()
	const hostile = `=1+1</script><img src=x onerror="alert(1)">` + "\r\nX-Injected: 1"
	s := newSite(t)
	rows := sweep(1, on(hostile, hostile), model(hostile), func(r *standin.Row) { r.Image, r.Precision = hostile, hostile })
	run := preview(
		1,
		standin.Results(rows...),
		standin.EvalResults(standin.EvalRow(4, 0.9).With(func(e *standin.Eval) { e.Config, e.Task = rows[0].Config, hostile })),
		standin.Changelog(standin.ChangelogEntry{
			ConfigKeys:  []string{hostile},
			Description: []string{hostile},
			PRLink:      "javascript:alert(1)",
		}),
	)
	run.Title, run.Branch, run.Jobs = hostile, hostile, []standin.Job{{ID: 1, Name: hostile, Conclusion: "failure", Log: hostile}}
	s.add(run)
	s.get("/runs/1").says("<img src=x")

	paths := []string{
		"/runs",
		"/runs/1",
		"/runs/1/jobs/1",
		"/points/" + s.firstPoint("1"),
		"/inference?g_model=" + url.QueryEscape(hostile),
	}
	for _, page := range dataPages {
		paths = append(paths, page+"?unofficialRun=1")
		table := s.get(page + "?unofficialRun=1&format=csv")
		for _, row := range table.csv() {
			for name, cell := range row {
				if strings.HasPrefix(cell, "=") {
					t.Errorf("%s: %s is a formula: %q", page, name, cell)
				}
			}
		}
		for name, values := range table.Header() {
			if strings.ContainsAny(strings.Join(values, ""), "\r\n") {
				t.Errorf("%s: the header %s breaks its line", page, name)
			}
		}
	}
	for _, path := range paths {
		page := s.get(path).is(http.StatusOK)
		same(
			t,
			path+" injected elements",
			page.html().Find(`img, [onerror], a[href^="javascript"], script:not([src]):not([type="application/json"])`).Length(),
			0,
		)
		same(t, path+" has a policy", strings.Contains(page.Header().Get("Content-Security-Policy"), "script-src 'self';"), true)
	}
	for _, page := range []string{"/inference", "/evaluation", "/calculator"} {
		path := page + "?unofficialRun=1"
		same(t, path+" items", len(s.data(path).items()), 1)
		same(t, path+" by its share link", s.data(s.get(path).href("Copy link")).shown(), s.data(path).shown())
	}
	var badge struct {
		Texts []string `xml:"g>text"`
	}
	must(0, xml.Unmarshal(s.get("/runs/1/badge.svg").is(http.StatusOK).Body.Bytes(), &badge))
	same(t, "the badge says new", strings.HasSuffix(badge.Texts[len(badge.Texts)-1], " · new"), true)
}

func TestRunWithNothingForAPageStillChoosesItsModel(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	other := standin.EvalRow(4, 0.9).With(func(e *standin.Eval) { e.Model, e.ModelPath = "gptoss120b", "gptoss120b" })
	s.add(official(1, march(1, 8), results(sweep(1), sweep(1, model("gptoss120b"))), standin.EvalResults(standin.EvalRow(4, 0.9), other)),
		preview(2, standin.EvalResults(other)), preview(3, results(sweep(2, model("gptoss120b")))))
	for _, path := range []string{"/inference?unofficialRun=2", "/evaluation?unofficialRun=3"} {
		same(t, path, text(s.data(path).Selection["model"]), "gptoss120b")
	}
}

func TestAProgramSeesARunsEndAndItsNextAttempt(t *testing.T) {
	t.Parallel()
	var ahead atomic.Int64
	s := newSite(t, func(o *ingest.Options) {
		o.Now = func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	})
	running := preview(1, standin.JobResults(sweep(1)[0])...)
	running.Status = "in_progress"
	s.github.AddRun(running)
	same(t, "points while it runs", countRows(s.data("/inference?unofficialRun=1")), 1)
	s.github.UpdateRun(1, func(r *standin.Run) { r.Status, r.Artifacts = "completed", append(r.Artifacts, results(sweep(1))) })
	ahead.Store(int64(time.Minute))
	same(t, "points at its end", countRows(s.data("/inference?unofficialRun=1")), 3)
	s.github.Rerun(1, func(r *standin.Run) { r.Artifacts = append(r.Artifacts, standin.EvalResults(standin.EvalRow(4, 0.62))) })
	s.github.SetLatency(100 * time.Millisecond)
	ahead.Store(int64(2 * time.Minute))
	s.get("/api/v1/runs/1/review").says("eval_failed")

	s.github.ClearFaults()
	s.github.Fail("/actions/runs/1", http.StatusUnauthorized, 1)
	ahead.Add(int64(time.Minute))
	unchecked := s.get("/api/v1/runs/1/review").is(http.StatusOK).omits("last fetched")
	same(t, "the header says so", strings.Contains(unchecked.Header().Get(server.StaleHeader), "token"), true)
	s.github.Rerun(1, nil)
	s.github.Fail("/runs/1/artifacts", http.StatusBadGateway, standin.Always)
	ahead.Add(int64(time.Minute))
	s.get("/api/v1/runs/1/review").is(http.StatusServiceUnavailable).says("has a newer attempt")
	s.get("/inference?unofficialRun=1&format=json").is(http.StatusOK).says("as it was last fetched")

	s.github.ClearFaults()
	running.ID = 2
	s.github.AddRun(running)
	s.data("/inference?unofficialRun=2")
	s.github.Fail("/actions/runs/2", http.StatusUnauthorized, standin.Always)
	ahead.Add(int64(time.Minute))
	s.get("/inference?unofficialRun=2&format=json").is(http.StatusOK).says("as it was last fetched", "token")
}
