package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

func TestEveryCommandByEveryRoute(t *testing.T) {
	t.Parallel()
	for name, route := range map[string]func(*world) *world{
		"alone": func(w *world) *world { return w },
		"socket": func(w *world) *world {
			w.serve()
			return w.with("GITHUB_TOKEN=", "CURVEHOUSE_ADMIN_TOKEN=")
		},
		"deep socket": func(w *world) *world {
			w = w.with("CURVEHOUSE_DATA=" + filepath.Join(w.data(), strings.Repeat("it's 100% deep/", 20)))
			w.serve()
			return w.with("GITHUB_TOKEN=")
		},
		"server": func(w *world) *world {
			s, _, _ := w.serve()
			return w.elsewhere().with("GITHUB_TOKEN=", "CURVEHOUSE_SERVER="+s.url+"/")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			local := newWorld(t)
			w := route(local)
			useEveryCommand(w)
			if name == "server" {
				absent(t, w.data())
				w = local
			}
			same(t, w.sql("SELECT count(*) FROM latest_points"), "4")
		})
	}
}

func useEveryCommand(w *world) {
	t := w.t
	w.gh.AddRun(official(100, 1))
	w.gh.AddRun(sweep(200, 1.5))
	contains(t, w.ok("sync"), "100 official: 4 points, 1 eval;")

	fetched := w.run("ingest", "200").expect(t, 0)
	contains(t, fetched.stdout, "200 unofficial: 4 points", "/inference?unofficialRun=200\n")
	contains(t, fetched.stderr, "200: Not official")
	same(t, strings.Count(fetched.stdout, "\n"), 2)

	contains(t, w.ok("review", "200"), "better")
	contains(t, w.ok("stage", "200"), "200 staged", "/inference?i_dates=2026-01-26~r200\n")
	same(t, strings.Count(w.ok("runs", "--state", "staged"), "\n"), 2)
	contains(t, w.ok("unstage", "200"), "200 unofficial")
	contains(t, w.ok("publish", "200"), "200 official")
	contains(t, w.fails("unstage", "200"), "official")
	contains(t, w.ok("retract", "200", "--reason", "wrong clocks"), "200 retracted")
	same(t, strings.Count(w.ok("export"), "\n"), 1+sweepPoints)
	contains(t, w.ok("restore", "200"), "200 official")
	same(t, strings.Count(w.ok("export"), "\n"), 1+2*sweepPoints)

	contains(t, w.ok("import", tempFile(t, "my rows.json", standin.RowsJSON(sweepRows(2)...)), "--date", "2025-05-05", "--label", "Mine"),
		"local-", "unofficial: 4 points")
	contains(t, w.ok("prune", "--before", "2026-06-01", "--dry-run"), "2025-05-05", "Mine")
	same(t, len(w.runs()), 3)
	contains(t, w.ok("prune", "--before", "2026-06-01"), "Mine")
	same(t, len(w.runs()), 2)

	source := newWorld(t)
	source.ingest(official(400, 1))
	dashboard, _, _ := source.serve()
	contains(t, w.ok("mirror", dashboard.url), "1 run added", "curvehouse retract ")
	contains(t, w.ok("verify"), "OK: 3 runs")
}

func TestPastedURLsNameTheirRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.serve()
	w.gh.AddRun(sweep(200, 1))
	for _, ref := range []string{
		" 200\n",
		"https://github.com/" + standin.Repo + "/actions/runs/200",
		"https://github.com/" + standin.Repo + "/actions/runs/200/job/999?pr=7#step:3:1",
		"https://github.com/" + standin.Repo + "/actions/runs/200/attempts/1",
		"https://dashboard.example/inference?g_model=x&unofficialRun=200",
		"https://dashboard.example/inference?i_dates=2026-01-26~r200",
		"https://dashboard.example/runs/200",
	} {
		contains(t, w.ok("ingest", ref), "200 unofficial")
		contains(t, w.ok("review", ref), "200")
		same(t, strings.Count(w.ok("export", "--run", strings.TrimSpace(ref)), "\n"), 1+sweepPoints)
	}
}

func TestOneBadRunDoesNotStopTheRest(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.gh.AddRun(sweep(1, 1))
	w.gh.AddRun(sweep(2, 1))
	got := w.run("ingest", "1", "latest", "404", "2").expect(t, 1)
	contains(t, got.stdout, "1 unofficial", "2 unofficial")
	contains(t, got.stderr, `"latest" is not a run`, "run 404")
	same(t, len(w.runs()), 2)
}

func TestFetchFailuresSayWhatToDo(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		arrange func(*world)
		code    int
		want    []string
	}{
		"no such run": {func(w *world) { w.gh.DeleteRun(7) }, 1, []string{"run 7", standin.Repo}},
		"no token":    {func(w *world) { delete(w.env, "GITHUB_TOKEN") }, 1, []string{"GITHUB_TOKEN"}},
		"wrong token": {func(w *world) { w.env["GITHUB_TOKEN"] = "made-up-and-wrong" }, 1, []string{"token"}},
		"expired":     {func(w *world) { w.gh.ExpireArtifacts(7) }, 1, []string{"expired"}},
		"rate limit":  {func(w *world) { w.gh.RateLimit(time.Now().Add(time.Hour)) }, 1, []string{"rate limit", "UTC"}},
		"private":     {func(w *world) { w.gh.SetPrivate(standin.Repo, true) }, 1, []string{"--private"}},
		"no results yet": {func(w *world) {
			w.gh.UpdateRun(7, func(r *standin.Run) {
				r.Status = "in_progress"
				r.Conclusion = ""
				r.Artifacts = nil
			})
		}, 0, []string{"in progress and has no results yet"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.gh.AddRun(sweep(7, 1))
			c.arrange(w)
			got := w.run("ingest", "7").expect(t, c.code)
			contains(t, got.stderr, c.want...)
			if token := w.env["GITHUB_TOKEN"]; token != "" && strings.Contains(got.String(), token) {
				t.Errorf("the token is printed: %v", got)
			}
			same(t, w.runs()["7"].Points, 0)
		})
	}
}

func TestReviewGates(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.serve()
	w.ingest(official(100, 1), sweep(200, 0.5), sweep(300, 0.5))
	w.gh.AddRun(sweep(400, 2))

	got := w.run("review", "200", "--format", "json", "--fail-on", "eval_failed, worse,coverage").expect(t, 1)
	same(t, decode[struct{ Verdict string }](t, got.stdout).Verdict, "worse")
	same(t, got.stderr, "curvehouse: the review meets --fail-on: worse, coverage\n")
	contains(t, w.ok("review", "200", "--format", "markdown", "--fail-on", "better,eval_failed"), "|")
	contains(t, w.ok("review", "200", "--baseline", "300", "--fail-on", "worse"), "unchanged")
	contains(t, w.fails("review", "200", "--baseline", "2025-01-01", "--fail-on", "new"), "--fail-on: new")
	contains(t, w.ok("review", "400", "--fail-on", "worse"), "better")
	contains(t, w.fails("review", "404", "--fail-on", "worse"), "404")
	contains(t, w.run("review", "200", "--noise-band", "20").stderr, "server's own --noise-band is in force")

	running := sweep(500, 1)
	running.Status = "in_progress"
	w.gh.AddRun(running)
	contains(t, w.ok("review", "500"), "covers a part of it")
	contains(t, w.fails("review", "500", "--fail-on", "incomplete"), "--fail-on: incomplete")

	contains(t, w.fails("publish", "200"), "force")
	contains(t, w.ok("publish", "200", "--force"), "200 official")
}

func TestRetractingAPointLeavesTheRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ingest(official(100, 1))
	point := w.sql("SELECT min(id) FROM points")
	contains(t, w.ok("retract", "100", "--point", point, "--reason", "noise"), "100 official")
	same(t, w.sql("SELECT count(*) FROM points"), "3")
	contains(t, w.fails("retract", "100", "--point", "1", "--reason", "noise"), "point")
	w.ok("restore", "100", "--point", point)
	same(t, w.sql("SELECT count(*) FROM points"), "4")
}

func TestRemoteServerFailures(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s, _, stop := w.serve()
	w.ingest(sweep(1, 1))
	for _, token := range []string{"", "wrong"} {
		remote := w.with("CURVEHOUSE_SERVER="+s.url, "CURVEHOUSE_ADMIN_TOKEN="+token)
		contains(t, strings.ToLower(remote.fails("stage", "1")), "token")
		same(t, remote.runs()["1"].State, "unofficial")
	}

	moved := httptest.NewServer(http.RedirectHandler(s.url, http.StatusMovedPermanently))
	defer moved.Close()
	contains(t, w.fails("stage", "1", "--server", moved.URL), "redirects to "+s.url)
	other := httptest.NewServer(http.FileServerFS(os.DirFS(t.TempDir())))
	defer other.Close()
	contains(t, w.fails("runs", "--server", other.URL), "404")
	stop()
	contains(t, w.fails("runs", "--server", s.url), "did not answer")
}

func TestPublishTakesAMergeRunsDate(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ingest(sweep(200, 1))
	w.gh.AddRun(standin.Official(standin.Run{
		ID:        300,
		CreatedAt: time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC),
		Artifacts: []standin.Artifact{standin.Changelog()},
	}))
	w.ok("publish", "200", "--merge-run", "https://github.com/"+standin.Repo+"/actions/runs/300")
	same(t, w.sql("SELECT state, date FROM runs WHERE id = '200'"), "official,2026-03-04")
}

func TestAMergeRunStandsForTheSweepThatItPublished(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for id, scale := range map[int64]float64{10: 2, 20: 1} {
		source := w.gh.AddRun(sweep(id, scale))
		w.gh.AddMergeRun(standin.Merge{Source: id, Run: standin.Run{ID: id + 1, CreatedAt: source.CreatedAt.Add(time.Hour)}})
	}
	w.ok("ingest", "11", "21")
	contains(t, w.run("review", "20", "--baseline", "11", "--fail-on", "worse").expect(t, 1).stdout, "50%")
	contains(t, w.fails("review", "21", "--fail-on", "worse"), "published run 20", "meets --fail-on: worse")
	same(t, w.ok("export", "--run", "11"), w.ok("export", "--run", "10"))
}

func TestAMergeStopsSayingThatItPublishedARetractedRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	source := w.gh.AddRun(sweep(10, 1))
	w.gh.AddMergeRun(standin.Merge{Source: 10, Run: standin.Run{ID: 11, CreatedAt: source.CreatedAt.Add(time.Hour)}})
	contains(t, w.ok("ingest", "11"), "11 official, published run 10")
	w.ok("retract", "10", "--reason", "wrong clocks")
	contains(t, w.ok("ingest", "11"), "11 official, reused run 10, which has been retracted")
	got := w.run("review", "11", "--fail-on", "blocked").expect(t, 1)
	contains(t, got.stderr, "reused run 10, which has been retracted")
	same(t, strings.HasPrefix(got.stdout, "Retracted: wrong clocks.\n"), true)
}

func TestFailOnTakesDecisions(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ingest(official(1, 1), sweep(2, 1.2), sweep(3, 0.93))
	contains(t, w.ok("review", "2", "--fail-on", "blocked,look"), "Ready to publish")
	contains(t, w.fails("review", "3", "--fail-on", "blocked,look"), "meets --fail-on: look")
	contains(t, w.fails("review", "3", "--baseline", "3", "--fail-on", "look"), "meets --fail-on: look")
	w.ok("review", "3", "--fail-on", "blocked")
}

func TestStageAndPublishTakeAnAttempt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ingest(official(1, 1), sweep(2, 1.2))
	contains(t, w.ok("review", "2"), "Better: +20%", "Run 2, attempt 1")
	w.gh.Rerun(2, func(r *standin.Run) { r.Artifacts = append(r.Artifacts, standin.JobResults(sweepRows(0.93)...)...) })
	for _, verb := range []string{"stage", "publish"} {
		contains(t, w.fails(verb, "2", "--attempt", "1"), "would take attempt 2", "Worse: −7.0%")
		w.run(verb, "2", "--attempt", "0").expect(t, 2)
	}
	w.gh.SetDown(true)
	staged := w.run("stage", "2", "--attempt", "2").expect(t, 0)
	contains(t, staged.stdout, "2 staged")
	contains(t, staged.stderr, "could not check for a newer attempt")
}
