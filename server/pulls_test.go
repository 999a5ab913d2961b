package server_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/server"
)

const storyPR = 1162

// story is an agentic sweep of DeepSeek-V4 with five points.
type story struct {
	hardware, framework, spec, image string
	// lowTP is the TP up to concurrency 4.
	lowTP int
	scale float64
	// command starts the server, and log is what it wrote.
	command, log string
}

var sglangStory = story{
	hardware: "mi355x", framework: "sglang", spec: "mtp", image: "lmsysorg/sglang-rocm:v0.5.17", lowTP: 8, scale: 1,
	command: "python3 -m sglang.launch_server --speculative-algorithm EAGLE --speculative-num-steps 3 --mem-fraction-static 0.85",
	log:     "SGLANG_SIMULATE_ACC_LEN=2.49\nSGLANG_DEFAULT_THINKING=1\n",
}

func (y story) rows() (rows []standin.Row) {
	for i := range 5 {
		row := standin.AgenticRow(2<<i, y.scale*float64(1000*(i+1)), float64(100-15*i))
		row.Model, row.ModelPath, row.Precision = "dsv4", "deepseek-ai/DeepSeek-V4-Pro", "fp4"
		row.Hardware, row.Framework, row.Spec, row.Image = y.hardware, y.framework, y.spec, y.image
		if row.Conc <= 4 {
			row.TP = y.lowTP
		}
		rows = append(rows, row)
	}
	return rows
}

// addJobs gives a run the jobs of some rows, with their uploads.
func (y story) addJobs(run *standin.Run, rows []standin.Row) {
	for _, row := range rows {
		run.Jobs = append(run.Jobs, standin.Job{Name: fmt.Sprint("agentic / c", row.Conc)})
		run.Artifacts = append(run.Artifacts, standin.JobResults(row)[0], standin.Artifact{
			Name: "agentic_" + row.JobName(),
			Data: standin.Zip(map[string]string{
				y.framework + "_command.txt": y.command,
				"benchmark_command.txt":      "aiperf profile --endpoint-type chat",
				"server.log":                 y.log + "ready\n",
			}),
		})
	}
}

// run has the eval, the changelog and the jobs of the first n rows.
func (y story) run(id int64, n int) standin.Run {
	eval := standin.EvalRow(4, 0.9674).With(func(e *standin.Eval) { e.Config, e.ISL, e.OSL = y.rows()[1].Config, 0, 0 })
	entry := standin.ChangelogEntry{
		ConfigKeys: []string{strings.TrimSuffix("dsv4-fp4-"+y.hardware+"-"+y.framework+"-agentic-"+y.spec, "-none")},
		PRLink:     standin.PullRequestURL(standin.Repo, storyPR),
	}
	run := standin.Run{
		ID: id, PR: storyPR, Title: "Tune DeepSeek-V4", CreatedAt: march(21, int(id)),
		Artifacts: []standin.Artifact{standin.EvalResults(eval), standin.Changelog(entry)},
	}
	y.addJobs(&run, y.rows()[:n])
	return run
}

func (s *site) use(run, author, permission string) {
	s.github.SetPermission(author, permission)
	s.github.AddComment(storyPR, standin.Comment{Author: author, Body: "/use " + run})
}

type pullData struct {
	Runs    []object
	Lead    *string  `json:"lead_run_id"`
	Reuse   *string  `json:"reuse_run_id"`
	Idle    []string `json:"idle_run_ids"`
	Notices []string
}

// asOwner gets an answer for which GitHub is asked anew.
func (s *site) asOwner(path string) reply { return s.get(path, "Authorization", "Bearer "+adminToken) }

func (s *site) pull() pullData {
	s.t.Helper()
	return decode[pullData](s.asOwner(fmt.Sprint("/api/v1/pulls/", storyPR)))
}

// checks gives the IDs of a run's checks that do not pass, by status.
func (s *site) checks(run string) map[string]string {
	s.t.Helper()
	others := map[string]string{}
	checks := decode[struct{ Checks []struct{ ID, Status string } }](s.asOwner("/api/v1/runs/" + run + "/signoff")).Checks
	same(s.t, "checks", len(checks), 12)
	for _, c := range checks {
		if c.Status != "pass" {
			others[c.Status] = strings.TrimSpace(others[c.Status] + " " + c.ID)
		}
	}
	return others
}

// twoTries puts on GitHub a pull request whose first commit was rebased away, and whose second sweep is better.
func (s *site) twoTries() {
	published := sglangStory
	published.scale = 0.9
	s.add(official(1, march(1, 8), published.run(1, 5).Artifacts...))
	first := sglangStory
	first.image = "rocm/sgl-dev:fork"
	s.github.AddRun(first.run(2, 5))
	second := sglangStory
	second.lowTP, second.scale, second.command = 4, 1.2, strings.Replace(second.command, "0.85", "0.89", 1)
	s.github.AddRun(second.run(3, 5))
	s.github.UpdatePullRequest(storyPR, func(pr *standin.PullRequest) { pr.Commits = pr.Commits[1:] })
}

func TestAPullRequestsPageFindsItsTriesAndSignsOffTheSecond(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.twoTries()
	s.use("3", "owner", "write")

	pull := s.pull()
	for name, want := range map[string]string{
		"id": "2 3", "state": "unofficial unofficial", "decision": "ready ready", "verdict": "better better",
		"verdict_against_previous": "null better", "commit_in_pr": "false true", "sha": list(standin.CommitSHA(2), standin.CommitSHA(3)),
	} {
		same(t, name, column(pull.Runs, name), want)
	}
	same(t, "the lead and the chosen run", list(*pull.Lead, *pull.Reuse), "3 3")
	same(t, "the second try", s.checks("3"), map[string]string{"not_applicable": "engine_first append_only"})
	same(t, "the first try", s.checks("2")["fail"], "sweep reuse upstream_image")

	page := s.comesToSay("/pulls/1162", "0.85 → 0.89").says(
		"Tune DeepSeek-V4", "Ready", "Try 2, run 3. Better: +33%", "+20% against try 1", "left the PR", "TP4",
		"/use by owner has chosen try 2, run 3.", "Every check that applies passes", "scores 0.9674 on gsm8k",
		"Acceptance length 2.49 is the agreed value for DeepSeek-V4-Pro, MTP, three draft tokens", "This signs nothing",
	).omits("comments this")
	for _, name := range []string{"Try 1 · " + standin.CommitSHA(2)[:7], "Try 2 · " + standin.CommitSHA(3)[:7], "Published 2026-03-01"} {
		same(t, "the chart has "+name, strings.Contains(page.html().Find("#curve-1").Text(), name), true)
	}
	for _, a := range page.html().Find(`main a[href^="/"], main a[href^="#"]`).EachIter() {
		to := must(url.Parse("/pulls/1162")).ResolveReference(must(url.Parse(a.AttrOr("href", ""))))
		if target := s.get(to.RequestURI()).is(http.StatusOK); to.Fragment != "" {
			same(t, "what "+to.String()+" leads to", target.html().Find("#"+to.Fragment).Length(), 1)
		}
	}
	for _, path := range []string{"/runs/3", "/inference?unofficialRun=3", "/runs"} {
		same(t, path+" leads here", s.get(path).html().Find(`a[href="/pulls/1162"]`).Length() > 0, true)
	}
	s.get("/runs/3").says("Every check that applies passes")
	s.get("/api/v1/runs/3/signoff?format=markdown").says("- ✅ **", "- [ ] Every exception")
	s.shows("/inference", "mi355x_sglang/fp4@1")
}

func TestASweepWithoutSpeculationPassesOnItsSecondAttempt(t *testing.T) {
	t.Parallel()
	var later atomic.Int64
	s := newSite(t, func(o *ingest.Options) {
		o.Now = func() time.Time { return time.Now().Add(time.Duration(later.Load())) }
	})
	y := story{
		hardware: "b200", framework: "vllm", spec: "none", image: "vllm/vllm-openai:v0.27", lowTP: 8, scale: 1, command: "vllm serve m",
	}
	run := y.run(2, 4)
	run.Conclusion, run.Jobs = "failure", append(run.Jobs, standin.Job{Name: "agentic / c32", Conclusion: "failure"})
	s.github.AddRun(run)
	s.use("2", "owner", "admin")
	const notApplicable = "engine_first chat_template acceptance_length append_only"
	same(t, "attempt 1", s.checks("2"), map[string]string{"fail": "sweep frontier_points", "not_applicable": notApplicable})
	s.get("/pulls/1162").says("Failed jobs", "agentic / c32", "Failing: sweep, frontier points.")

	s.github.Rerun(2, func(run *standin.Run) { y.addJobs(run, y.rows()[4:]) })
	later.Store(int64(time.Hour)) // GitHub's last answer stands for some seconds
	same(t, "the decision", column(s.pull().Runs, "decision"), "ready")
	same(t, "attempt 2", s.checks("2"), map[string]string{"not_applicable": notApplicable})
	s.get("/pulls/1162").says("All 5 benchmark jobs succeeded by attempt 2").omits("Failed jobs")
}

func TestOnlyAWritersNewestChoiceCountsAndNoneAfterTheMerge(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.twoTries()
	s.use("2", "stranger", "read")
	same(t, "a stranger's choice", s.pull().Reuse, nil)
	s.get("/pulls/1162").says("Nobody with write access has chosen a run.", "To have the merge publish try 2")
	same(t, "the line to paste", s.get("/pulls/1162").html().Find("#chosen pre").Text(), "/use 3")

	s.use("2", "owner", "write")
	same(t, "a writer's", *s.pull().Reuse, "2")
	s.get("/pulls/1162").says("The decision above is of try 2, but /use has chosen try 1, run 2.")

	s.github.AddComment(storyPR, standin.Comment{Author: "owner", Body: "/reuse-sweep-run"})
	same(t, "one that names no run", *s.pull().Reuse, "3")

	s.github.AddMergeRun(standin.Merge{Source: 3, Run: standin.Run{ID: 9, CreatedAt: time.Now().Add(time.Minute)}})
	s.admin("/api/v1/runs/9/ingest").is(http.StatusOK)
	s.github.AddComment(storyPR, standin.Comment{Author: "owner", Body: "/use 2", CreatedAt: time.Now().Add(time.Hour)})
	same(t, "one after the merge", *s.pull().Reuse, "3")
	s.get("/pulls/1162").says("merged", "Its merge, run 9", "against try 2, which is published").omits("comments this")
	s.asOwner("/api/v1/runs/9/signoff").says(`"run_id":"3"`)
}

func TestATokenThatCannotAskWhoMayWriteLeavesOnlyTheChoiceUnknown(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.twoTries()
	s.use("3", "owner", "write")
	s.github.Fail("/permission", http.StatusForbidden, standin.Always)
	same(t, "unknown", s.checks("3")["unknown"], "reuse")
	same(t, "tries", column(s.pull().Runs, "id"), "2 3")
	s.get("/pulls/1162").says("Whether a run has been chosen is not known.").omits("Nobody with write access")
}

func TestTheLeadIsTheNewestTryWithResults(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.github.AddRun(sglangStory.run(2, 5))
	s.github.AddRun(standin.Run{ID: 3, PR: storyPR, Conclusion: "skipped"})
	s.github.AddRun(standin.Run{ID: 4, PR: storyPR, Artifacts: []standin.Artifact{standin.Changelog()}})
	s.github.AddRun(standin.Run{ID: 5, PR: storyPR, Conclusion: "failure", Jobs: []standin.Job{{Name: markup, Conclusion: "failure"}}})
	s.github.AddRun(standin.Run{ID: 6, PR: storyPR, Status: "in_progress"})
	s.github.UpdatePullRequest(storyPR, func(pr *standin.PullRequest) { pr.Title = markup })
	pull := s.pull()
	same(t, "tries, idle sweeps and the lead", []string{column(pull.Runs, "id"), list(pull.Idle...), *pull.Lead},
		[]string{"2 5 6", "3 4", "2"})
	page := s.get("/pulls/1162").says(markup, "Try 1, run 2.", "Try 3 is newer, and is still running.",
		"It gave no results", "2 other runs", "the pull request has since moved on")
	same(t, "images", page.html().Find("img").Length(), 0)
}

func TestAPullRequestsPageFindsAForksSweeps(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	head := standin.CommitSHA(77)
	s.github.AddPullRequest(standin.PullRequest{Number: storyPR, HeadRepo: "stranger/InferenceX", Branch: "main", Commits: []string{head}})
	s.github.AddRun(standin.ForkSweep(sglangStory.run(2, 5), storyPR, head))
	s.github.AddRun(standin.ForkSweep(sglangStory.run(3, 5), 116, head))
	pull := s.pull()
	same(t, "its try", list(column(pull.Runs, "id"), column(pull.Runs, "sha"), column(pull.Runs, "commit_in_pr")), "2 "+head+" true")
	same(t, "failing", s.checks("2")["fail"], "reuse")
}

func TestAPullRequestsPageOutlivesGitHub(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.twoTries()
	s.use("3", "owner", "write")
	s.checks("3")
	s.pull()
	s.github.DeleteRun(2)
	same(t, "tries, once one is deleted", column(s.pull().Runs, "id"), "2 3")

	s.github.SetDown(true)
	pull := s.pull()
	same(t, "tries, while GitHub is down", column(pull.Runs, "id"), "2 3")
	same(t, "it says so", strings.Contains(list(pull.Notices...), "GitHub could not be asked again"), true)
	same(t, "what cannot be checked now", s.checks("3")["unknown"], "sweep reuse")
	s.get("/pulls/1162").is(http.StatusOK).says("Try 2, run 3.", "GitHub could not be asked again")
	s.get("/api/v1/pulls/5").is(http.StatusBadGateway)
}

func TestAPullRequestsPageNeverWaitsLongAndSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.twoTries()
	release := s.github.Hold()
	s.get("/pulls/1162").is(http.StatusOK).says("Looking for the sweeps of PR 1162")
	release()
	s.comesToSay("/pulls/1162", "Try 2, run 3.")
	same(t, "looks", len(s.github.Requests("/pulls/1162/commits")), 1)

	s.github.AddPullRequest(standin.PullRequest{Number: 5})
	s.opened("/pulls/5").says("GitHub lists no sweep")
	s.opened("/pulls/6").is(http.StatusNotFound).says("no pull request 6 in " + standin.Repo)
	s.github.ClearRequests()
	for _, path := range []string{"/pulls/0", "/pulls/x", "/pulls/99999999999", "/pulls/5?repo=other/repo"} {
		s.get(path).is(http.StatusNotFound)
	}
	same(t, "requests for those", len(s.github.Requests("/pulls/"))+len(s.github.Requests("other/repo")), 0)
}

func TestAVisitorCannotWalkThroughEveryPullRequest(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var statuses []int
	for number := range 40 {
		statuses = append(statuses, s.get(fmt.Sprint("/api/v1/pulls/", number+1)).Code)
	}
	same(t, "statuses", slices.Compact(statuses)[:2], []int{http.StatusNotFound, http.StatusTooManyRequests})
	same(t, "fewer were asked for", len(s.github.Requests("/pulls/")) < 35, true)
	s.asOwner("/api/v1/pulls/50").is(http.StatusNotFound)
	s.with(func(o *server.Options) { o.Private = true }).get("/api/v1/pulls/1").is(http.StatusUnauthorized)
}

func TestAReplicaAsksItsWriterAboutAPullRequest(t *testing.T) {
	t.Parallel()
	writer := newSite(t)
	listener := httptest.NewServer(writer.server)
	defer listener.Close()
	writer.twoTries()
	writer.use("3", "owner", "write")
	replica := newSite(t, func(o *ingest.Options) {
		o.Archive, o.Replica = writer.archive, true
	}).with(func(o *server.Options) { o.Writer = must(url.Parse(listener.URL)) })
	same(t, "the answer", replica.pull(), writer.pull())
	same(t, "the sign-off", replica.checks("3"), writer.checks("3"))
	replica.comesToSay("/pulls/1162", "Every check that applies passes")

	listener.Close()
	same(t, "without the writer", column(replica.pull().Runs, "id"), "2 3")
	replica.comesToSay("/pulls/1162", "cannot reach its writer").is(http.StatusOK).says("Try 2, run 3.")
	same(t, "the replica's requests to GitHub", len(replica.github.Requests("")), 0)
}

func TestRunsAreFoundByTheirPullRequest(t *testing.T) {
	s := world(t)
	search := func(text string) reply { return s.get("/runs?q=" + url.QueryEscape(text)).is(http.StatusOK) }
	for _, text := range []string{standin.PullRequestURL(standin.Repo, 1201) + "/files", "#1201", "PR 1201", "1201"} {
		same(t, text, search(text).listedRuns(), "201")
		same(t, text+" leads on", search(text).href("Open PR 1201"), "/pulls/1201")
	}
	same(t, "one that is not stored", search("#77").says("No stored run of PR 77").href("Open PR 77"), "/pulls/77")
	search("https://github.com/other/repo/pull/1201").says("other/repo is not among this server's repositories").omits("Open PR")
}
