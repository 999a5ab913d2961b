package github

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/store/result"
)

func TestRunAndItsJobsOverAttempts(t *testing.T) {
	server, client := start(t)
	added := server.AddRun(standin.Run{
		ID: 30405836523, Title: "Tune", PR: 7, Branch: "tune", Conclusion: "failure", CreatedAt: noon,
		Jobs: []standin.Job{{ID: 1, Name: "c512", Conclusion: "failure"}},
	})
	again := server.Rerun(added.ID, func(run *standin.Run) {
		run.Status = "in_progress"
		run.Jobs = append(run.Jobs, standin.Job{ID: 2, Name: "c512", Status: "in_progress"})
	})

	const url = "https://github.com/SemiAnalysisAI/InferenceX/actions/runs/30405836523"
	run, err := client.Run(t.Context(), repo, added.ID)
	wantError(t, err, nil)
	wantEqual(t, run, Run{
		ID: added.ID, Repo: repo, HeadRepo: repo, Title: "Tune", Workflow: "run-sweep.yml", Event: "pull_request",
		Branch: "tune", SHA: added.SHA, Status: "in_progress", URL: url, Actor: "contributor", Attempt: 2,
		CreatedAt: noon, StartedAt: again.StartedAt, UpdatedAt: again.UpdatedAt, PRs: []int{7},
	})
	jobs, err := client.Jobs(t.Context(), repo, added.ID)
	wantError(t, err, nil)
	wantEqual(t, jobs, []result.Job{
		{ID: 1, Name: "c512", Attempt: 1, Status: "completed", Conclusion: "failure", URL: url + "/job/1", StartedAt: noon, EndedAt: noon},
		{ID: 2, Name: "c512", Attempt: 2, Status: "in_progress", URL: url + "/job/2", StartedAt: again.StartedAt},
	})

	server.DeleteRun(added.ID)
	_, err = client.Run(t.Context(), repo, added.ID)
	wantError(t, err, ErrNotFound)
}

func TestRunBelongsToOneRepository(t *testing.T) {
	server, client := start(t)
	added := server.AddRun(standin.Run{Repo: "lab/bench", HeadRepo: "fork/bench", PR: 3})
	_, err := client.Run(t.Context(), repo, added.ID)
	wantError(t, err, ErrNotFound)
	run, err := client.Run(t.Context(), "lab/bench", added.ID)
	wantError(t, err, nil)
	wantEqual(t, []any{run.HeadRepo, len(run.PRs)}, []any{"fork/bench", 0})
}

func runIDs(t *testing.T, client *Client, filter RunFilter) []int64 {
	t.Helper()
	runs, err := client.Runs(t.Context(), repo, filter)
	wantError(t, err, nil)
	var ids []int64
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	return ids
}

func TestRunsFilter(t *testing.T) {
	server, client := start(t)
	hour := func(n int) time.Time { return noon.Add(time.Duration(n) * time.Hour) }
	for i, run := range []standin.Run{{}, standin.Official(standin.Run{}), {Workflow: "e2e-tests.yml"}, {Branch: "main"}} {
		run.ID = int64(i + 1)
		run.CreatedAt = hour(i + 1)
		server.AddRun(run)
	}
	for filter, want := range map[RunFilter][]int64{
		{}:                              {4, 3, 2, 1},
		{Workflow: "run-sweep.yml"}:     {4, 2, 1},
		{Workflow: "unknown.yml"}:       nil,
		{Branch: "main"}:                {4, 2},
		{Branch: "main", Event: "push"}: {2},
		{From: hour(3)}:                 {4, 3},
		{To: hour(2)}:                   {2, 1},
		{From: hour(2), To: hour(3)}:    {3, 2},
	} {
		wantEqual(t, runIDs(t, client, filter), want)
	}
	_, err := client.Runs(t.Context(), "no/such", RunFilter{Workflow: "run-sweep.yml"})
	wantError(t, err, ErrNotFound)
}

func TestRunsPassTheSearchCap(t *testing.T) {
	server, client := start(t)
	var want []int64
	for id := int64(2150); id > 0; id-- {
		// Seven runs share each second, so the cap falls inside one.
		server.AddRun(standin.Run{ID: id, CreatedAt: noon.Add(time.Duration(id/7) * time.Second)})
		want = append(want, id)
	}
	wantEqual(t, runIDs(t, client, RunFilter{Event: "pull_request"}), want)
}

func TestRepeatedListCosts304s(t *testing.T) {
	server, client := start(t)
	run := server.AddRun(standin.Run{Artifacts: make([]standin.Artifact, 250)})
	first, err := client.Artifacts(t.Context(), repo, run.ID)
	wantError(t, err, nil)
	second, err := client.Artifacts(t.Context(), repo, run.ID)
	wantError(t, err, nil)
	wantEqual(t, second, first)
	wantStatuses(t, server, "", 200, 200, 200, 304, 304, 304)

	server.UpdateRun(run.ID, func(run *standin.Run) { run.Artifacts = append(run.Artifacts, standin.Artifact{}) })
	third, err := client.Artifacts(t.Context(), repo, run.ID)
	wantError(t, err, nil)
	wantEqual(t, []int{len(first), len(third)}, []int{250, 251})
}

func TestLaterPagesAreFetchedTogetherAndMayGrow(t *testing.T) {
	var together sync.WaitGroup
	together.Add(2)
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.URL.Query().Get("page"))
		if page == 2 || page == 3 {
			together.Done()
			together.Wait()
		}
		if page < 4 { // page 3 reveals a fourth
			w.Header().Set("Link", fmt.Sprintf(`<?page=%d>; rel="next", <?page=%d>; rel="last"`, page+1, max(page+1, 3)))
		}
		fmt.Fprintf(w, `{"jobs": [{"id": %d}, {"id": %d}]}`, page, page+1)
	})
	jobs, err := connect(t, Options{BaseURL: base}).Jobs(t.Context(), repo, 1)
	wantError(t, err, nil)
	if !slices.EqualFunc(jobs, []int64{1, 2, 3, 4, 5}, func(job result.Job, id int64) bool { return job.ID == id }) {
		t.Errorf("got %v, want jobs 1 to 5 once each", jobs)
	}
}

func TestAFailedPageFailsTheList(t *testing.T) {
	server, client := start(t)
	run := server.AddRun(standin.Run{Jobs: make([]standin.Job, 250)})
	server.Fail("page=2", http.StatusInternalServerError, standin.Always)
	jobs, err := client.Jobs(t.Context(), repo, run.ID)
	wantError(t, err, ErrUnavailable)
	wantEqual(t, len(jobs), 0)
}
