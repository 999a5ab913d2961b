package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

type workflowJob struct {
	Env   map[string]string
	Steps []struct {
		Name, If, Run string
		Env           map[string]string
	}
}

// gate runs the shell steps of the example workflow's gate as GitHub would after
// a sweep, and gives the statuses that they posted.
func (w *world) gate(s site, sweep standin.Run) (posted string) {
	t := w.t
	var workflow struct{ Jobs map[string]workflowJob }
	must(t, yaml.Unmarshal([]byte(readFile(t, "../../docs/examples/curvehouse.yml")), &workflow))
	job := workflow.Jobs["gate"]

	target, err := url.Parse(w.gh.URL)
	must(t, err)
	statuses := new(output)
	routes := http.NewServeMux()
	routes.Handle("/", httputil.NewSingleHostReverseProxy(target))
	routes.HandleFunc("POST /repos/"+standin.Repo+"/statuses/"+sweep.SHA, func(_ http.ResponseWriter, r *http.Request) {
		var status map[string]string
		err := json.NewDecoder(r.Body).Decode(&status)
		fmt.Fprint(statuses, status["context"], " ", status["state"], " ", strings.TrimPrefix(status["target_url"], s.url), " ", err)
		fmt.Fprint(statuses, " ", status["description"])
	})
	github := httptest.NewServer(routes)
	defer github.Close()

	dir := t.TempDir()
	self, err := os.Executable()
	must(t, err)
	must(t, os.Symlink(self, filepath.Join(dir, "curvehouse")))
	outputs := tempFile(t, "outputs", nil)
	status := "success"
	for _, step := range job.Steps {
		swept := !strings.Contains(readFile(t, outputs), "skipped=true")
		runs, known := map[string]bool{
			"":                                      status == "success",
			"steps.sweep.outputs.skipped != 'true'": status == "success" && swept,
			"${{ !cancelled() && steps.sweep.outputs.skipped != 'true' }}": swept,
		}[step.If]
		if !known {
			t.Fatalf("the test cannot evaluate %q", step.If)
		}
		if !runs || step.Run == "" || step.Name == "Build Curvehouse" {
			continue
		}
		expressions := strings.NewReplacer("${{ vars.CURVEHOUSE_URL }}", s.url, "${{ github.event.workflow_run.id }}", fmt.Sprint(sweep.ID),
			"${{ github.token }}", w.gh.Token, "${{ secrets.CURVEHOUSE_ADMIN_TOKEN }}", adminToken,
			"${{ github.event.workflow_run.head_sha }}", sweep.SHA, "${{ job.status }}", status)
		shell := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", step.Run)
		shell.Dir = dir
		shell.Env = []string{
			asMain + "=1",
			"PATH=" + dir + ":" + os.Getenv("PATH"),
			"GOCOVERDIR=" + dir,
			"GORACE=atexit_sleep_ms=0",
			"GITHUB_API_URL=" + github.URL,
			"GITHUB_REPOSITORY=" + standin.Repo,
			"GITHUB_OUTPUT=" + outputs,
			"GITHUB_STEP_SUMMARY=summary",
		}
		env := maps.Clone(job.Env)
		maps.Copy(env, step.Env)
		for name, value := range env {
			shell.Env = append(shell.Env, name+"="+expressions.Replace(value))
		}
		_, err := shell.StdinPipe() // the program ends when this closes
		must(t, err)
		if said, err := shell.CombinedOutput(); err != nil {
			t.Logf("%s: %v\n%s", step.Name, err, said)
			status = "failure"
		}
	}
	return statuses.String()
}

func TestTheExampleGate(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out what needs curl and jq")
	}
	t.Parallel()
	w := newWorld(t)
	w.ingest(official(1, 1))
	s, _, _ := w.serve()
	jobs := func(conclusions ...string) (all []standin.Job) {
		for i, conclusion := range conclusions {
			all = append(all, standin.Job{Name: []string{"check-changelog", "setup", "sweep"}[i], Conclusion: conclusion})
		}
		return all
	}
	ran := jobs("success", "success", "success")
	evalsOnly := standin.Changelog(standin.ChangelogEntry{EvalsOnly: true})
	broken := standin.EvalRow(4, 0).With(func(e *standin.Eval) { e.Error = "no server" })
	passing := standin.EvalResults(standin.EvalRow(4, 0.96))
	evaluated := func(rows ...standin.Row) []standin.Artifact {
		return []standin.Artifact{standin.Changelog(), standin.Results(rows...), passing}
	}
	ends := slices.Delete(sweepRows(1), 1, 3)
	const ready, empty = "Ready to publish: no warning, and no curve is worse.", "Blocked: it has no results."
	for name, c := range map[string]struct {
		jobs      []standin.Job
		artifacts []standin.Artifact
		want, why string
	}{
		"better":                  {ran, evaluated(sweepRows(1.5)...), "success", ready},
		"worse":                   {ran, evaluated(sweepRows(0.5)...), "failure", "Look first: throughput per GPU falls by 50%"},
		"only its two ends":       {ran, evaluated(ends...), "failure", "Look first: 4 points become 2; a gap opens"},
		"better, with no eval":    {ran, sweep(2, 1.5).Artifacts[:1], "failure", "Look first: no eval covers the curve."},
		"every job skipped":       {jobs("skipped", "skipped", "skipped"), nil, "", ""},
		"skipped after its check": {jobs("success", "skipped", "skipped"), nil, "", ""},
		"its check failed":        {jobs("failure", "skipped", "skipped"), nil, "failure", empty},
		"no job started":          {nil, nil, "failure", ""},
		"no results":              {ran, []standin.Artifact{standin.Changelog()}, "failure", empty},
		"evals but no benchmarks": {ran, []standin.Artifact{standin.Changelog(), passing}, "failure", "No results: "},
		"evals only":              {ran, []standin.Artifact{evalsOnly, passing}, "success", ready},
		"evals only, with none":   {ran, []standin.Artifact{evalsOnly}, "failure", empty},
		"evals only, one broken": {
			ran, []standin.Artifact{evalsOnly, standin.EvalResults(standin.EvalRow(8, 0.96), broken)},
			"failure", "Blocked: an eval could not run",
		},
	} {
		t.Run(name, func(t *testing.T) {
			run := w.gh.AddRun(standin.Run{PR: 7, Jobs: c.jobs, Artifacts: c.artifacts})
			posted := (&world{t: t, gh: w.gh, env: w.env}).gate(s, run)
			want := fmt.Sprintf("curvehouse/review %s /runs/%d <nil> %s", c.want, run.ID, c.why)
			if c.want == "" {
				same(t, posted, "")
			} else if !strings.HasPrefix(posted, want) {
				t.Errorf("got %q, want %q", posted, want)
			}
		})
	}
}
