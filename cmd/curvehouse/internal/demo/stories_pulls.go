package demo

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

// twoTries is a pull request whose first sweep would not be signed off, and whose second is.
// The manual walks through it. The second is left for the first click to fetch, and runs past what its KV cache holds.
func (g *generator) twoTries() {
	const pr = 1180
	const title = "DeepSeek-V4 MI355X agentic: speculate with MTP, and serve low concurrency on TP4"
	agents := dsv4MI355XAgents.simulating(2.49)

	forked := agents
	forked.engine.rocm = "rocm/sgl-dev:sglang-0.5.%d-mtp"
	first := newSweep(firstTryRun, pr, g.ago(4*time.Hour), title, uniformly(nextRelease, 0.72), forked)
	first.withEvidence(forked, 0.85, false)
	g.ingest(first.run())

	agents = agents.withLegs(node(4, 1, 2, 3, 4, 6, 8), offloaded(8, "hicache", 16, 32, 64)).withQueueing()
	second := newSweep(secondTryRun, pr, g.ago(96*time.Minute), title, uniformly(nextRelease, 0.76), agents)
	second.describe("TP4 at concurrency 1 to 8 replaces TP8", "--mem-fraction-static rises to 0.89")
	second.evals[0].Score = attainable(0.9674, gsm8kDocuments)
	second.withEvidence(agents, 0.89, true)
	second.withSamples()
	g.gh.AddRun(second.run())

	g.gh.UpdatePullRequest(pr, func(pr *standin.PullRequest) { pr.Commits = pr.Commits[1:] }) // a rebase
	g.choose(second)
	g.link("A pull request's run, beside the published curves", "/inference?unofficialRun="+runID(second.id))
	g.link("That pull request's two tries, and its sign-off", fmt.Sprint("/pulls/", pr))
}

// secondAttempt is a sweep without speculation that passes once its failed job is run again.
func (g *generator) secondAttempt() {
	s := newSweep(secondAttemptRun, 1179, g.ago(5*time.Hour), "DeepSeek-V4 B200 vLLM agentic: update the image",
		uniformly(nextRelease, 1), dsv4B200VLLMAgents)
	lost := s.fail(32, "failure", nodeFailureLog)
	s.extras = vllmCommands(s.rows)
	g.ingest(s.run())
	g.step(s.id, Step{Action: Rerun, Actor: contributor, Do: func() {
		g.gh.Rerun(s.id, func(run *standin.Run) {
			s.retry(g.ago(3*time.Hour), lost)(run)
			run.Artifacts = slices.Concat(run.Artifacts, vllmCommands(lost))
		})
	}})
	g.step(s.id, Step{Action: Ingest, Actor: maintainer})
	g.choose(s)
	g.link("A sweep that passes its sign-off on attempt 2", fmt.Sprint("/pulls/", s.pr))
}

// choose names a sweep for the merge to publish. Inside a longer comment, the command stages nothing.
func (g *generator) choose(s *sweep) {
	g.gh.AddComment(s.pr, standin.Comment{Body: "This one looks right.\n/use " + runID(s.id), Author: reviewer, CreatedAt: g.now})
}

// vllmCommands uploads each job's launch command.
func vllmCommands(rows []standin.Row) (uploads []standin.Artifact) {
	for _, row := range rows {
		words := []string{"vllm serve", row.ModelPath, fmt.Sprint("--tensor-parallel-size ", row.TP),
			fmt.Sprint("--max-num-seqs ", 2*row.Conc)}
		if row.Offload != "" {
			words = append(words, "--kv-offloading-backend "+row.Offload)
		}
		uploads = append(uploads, standin.Zipped("agentic_"+row.JobName(), "vllm_command.txt", strings.Join(words, " ")+"\n"))
	}
	return uploads
}
