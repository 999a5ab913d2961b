package demo

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

// sweepDuration is how long one attempt takes.
const sweepDuration = 95 * time.Minute

// sweep is a run in the making.
type sweep struct {
	id      int64
	pr      int
	title   string
	at      time.Time
	recipes []recipe
	change  standin.ChangelogEntry
	rows    []standin.Row
	evals   []standin.Eval
	// failures are the jobs that gave no row.
	failures []failure
	extras   []standin.Artifact
}

// failure is a benchmark job that did not succeed.
type failure struct {
	row        standin.Row
	conclusion string
	log        []string
}

// newSweep measures recipes, and evaluates each configuration once.
func newSweep(id int64, pr int, at time.Time, title string, stack software, recipes ...recipe) *sweep {
	s := &sweep{id: id, pr: pr, title: title, at: at, recipes: recipes}
	s.change = standin.ChangelogEntry{Description: []string{title}, PRLink: standin.PullRequestURL(Repo, pr)}
	for _, r := range recipes {
		rows := r.measure(id, stack)
		s.rows = append(s.rows, rows...)
		if key := r.configKey(); !slices.Contains(s.change.ConfigKeys, key) {
			s.change.ConfigKeys = append(s.change.ConfigKeys, key)
			s.evals = append(s.evals, r.evaluate(id, rows[len(rows)/2]))
		}
	}
	return s
}

func (s *sweep) describe(lines ...string) {
	s.change.Description = append(s.change.Description, lines...)
}

// fail takes the rows at a concurrency out of the results, and returns them.
func (s *sweep) fail(conc int, conclusion string, log []string) []standin.Row {
	var lost []standin.Row
	s.rows = slices.DeleteFunc(s.rows, func(row standin.Row) bool {
		if row.Conc == conc {
			lost = append(lost, row)
			s.failures = append(s.failures, failure{row: row, conclusion: conclusion, log: log})
		}
		return row.Conc == conc
	})
	return lost
}

// withServerLogs uploads each job's server log.
func (s *sweep) withServerLogs() {
	for _, row := range s.rows {
		s.extras = append(s.extras, standin.ServerLog(row, standin.Log(s.at, serverLog(row)...)))
	}
}

// withSamples uploads each eval's own files, with every document.
func (s *sweep) withSamples() {
	for _, eval := range s.evals {
		s.extras = append(s.extras, standin.EvalFiles(eval, samples(s.id, eval)...))
	}
}

// withCutNames gives each recipe a fingerprint, and names the jobs' uploads as the benchmark now does.
func (s *sweep) withCutNames() {
	cut := func(c *standin.Config) {
		c.Fingerprint = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, *c)))
		c.CutNames = true
	}
	for i := range s.rows {
		cut(&s.rows[i].Config)
	}
	for i := range s.evals {
		cut(&s.evals[i].Config)
	}
}

// run gives the sweep as a run of its pull request.
func (s *sweep) run() standin.Run {
	run := standin.Run{
		ID: s.id, Repo: Repo, PR: s.pr, Title: s.title, Branch: branchName(s.title), Actor: contributor,
		CreatedAt: s.at, UpdatedAt: s.at.Add(sweepDuration),
		Jobs:      []standin.Job{{Name: "check-changelog"}, {Name: "setup"}},
		Artifacts: append([]standin.Artifact{standin.Changelog(s.change)}, s.extras...),
	}
	for _, row := range s.rows {
		run.Jobs = append(run.Jobs, standin.Job{Name: jobName(row)})
	}
	for _, f := range s.failures {
		run.Jobs = append(run.Jobs, f.job(s.at))
		run.Conclusion = "failure"
	}
	run.Jobs = append(run.Jobs, standin.Job{Name: "collect-results"}, standin.Job{Name: "collect-evals"})
	run.Artifacts = append(run.Artifacts, standin.EvalResults(s.evals...))
	if len(s.rows) == 0 {
		return run
	}
	if slices.ContainsFunc(s.rows, func(row standin.Row) bool { return !row.Agentic }) {
		run.Artifacts = append(run.Artifacts, standin.Results(s.rows...))
	} else { // an agentic-only sweep has no aggregate
		run.Artifacts = append(run.Artifacts, standin.JobResults(s.rows...)...)
	}
	run.Artifacts = append(run.Artifacts, s.stats())
	return run
}

// official gives the sweep as the run of its merge to main.
func (s *sweep) official() standin.Run {
	run := standin.Official(s.run())
	run.PR = 0
	run.Actor = maintainer
	run.Title = fmt.Sprintf("%s (#%d)", s.title, s.pr)
	return run
}

// retry gives the change to the run that re-running its failed jobs makes,
// when they now give these rows.
func (s *sweep) retry(at time.Time, rows []standin.Row) func(*standin.Run) {
	return func(run *standin.Run) {
		s.rows = append(s.rows, rows...)
		run.StartedAt = at
		run.UpdatedAt = at.Add(sweepDuration)
		for _, row := range rows {
			run.Jobs = append(run.Jobs, standin.Job{Name: jobName(row)})
		}
		run.Artifacts = append(run.Artifacts, standin.JobResults(rows...)...)
		run.Artifacts = append(run.Artifacts, standin.Results(s.rows...), s.stats())
	}
}

// stats counts the jobs of all attempts by cluster.
func (s *sweep) stats() standin.Artifact {
	counts := map[string]standin.JobCount{}
	add := func(row standin.Row, succeeded int) {
		count := counts[cluster(row)]
		counts[cluster(row)] = standin.JobCount{Succeeded: count.Succeeded + succeeded, Total: count.Total + 1}
	}
	for _, row := range s.rows {
		add(row, 1)
	}
	for _, f := range s.failures {
		add(f.row, 0)
	}
	return standin.RunStats(counts)
}

// cluster gives a row's runner without its number.
func cluster(row standin.Row) string {
	name, _, _ := strings.Cut(row.Runner(), "_")
	return name
}

func (f failure) job(at time.Time) standin.Job {
	lines := slices.Concat([]string{"Runner name: '" + f.row.Runner() + "'"}, startupLog(f.row), f.log)
	return standin.Job{
		Name: jobName(f.row), Conclusion: f.conclusion, Attempt: 1,
		StartedAt: at, EndedAt: at.Add(sweepDuration), Log: standin.Log(at, lines...),
	}
}

func jobName(row standin.Row) string {
	lane := fmt.Sprintf("single-node %dk%dk", row.ISL/1024, row.OSL/1024)
	topology := fmt.Sprintf("TP%d", row.TP)
	if row.Agentic {
		lane = "agentic"
	}
	if row.Disaggregated() {
		lane = "multi-node " + strings.TrimPrefix(lane, "single-node ")
		topology = fmt.Sprintf("%dxTP%d+TP%d", row.Prefill.Workers, row.Prefill.TP, row.Decode.TP)
	}
	if row.Spec != "none" {
		topology += " " + row.Spec
	}
	if row.Offload != "" {
		topology += " dram KV offload " + row.Offload
	}
	return fmt.Sprintf("%s / p1 | %s %s %s %s %s c%d", lane, row.Model, row.Precision, cluster(row), row.Framework, topology, row.Conc)
}

// branchName makes one from a title's first words.
func branchName(title string) string {
	words := strings.Fields(strings.NewReplacer(":", "", ",", "").Replace(strings.ToLower(title)))
	return strings.Join(words[:min(len(words), 5)], "-")
}
