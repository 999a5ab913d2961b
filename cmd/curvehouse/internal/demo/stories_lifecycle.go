package demo

import (
	"fmt"
	"slices"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

// usedThenMerged takes a sweep to the official pages as the benchmark now does.
func (g *generator) usedThenMerged() {
	s := newSweep(usedRun, 1174, g.ago(170*time.Minute), "DeepSeek-V4 Dynamo on NVL72: overlap KV transfer with prefill",
		uniformly(nextRelease, 1.05), dsv4GB200, dsv4GB300Agents)
	s.withCutNames()
	s.withServerLogs()
	s.withSamples()
	s.extras = append(s.extras, standin.JobResults(s.rows...)...)
	g.ingest(s.run())
	use := g.gh.AddComment(s.pr, standin.Comment{Body: "/use " + runID(s.id), Author: reviewer, CreatedAt: g.ago(time.Hour)})
	g.step(s.id, Step{Action: Comment, Actor: reviewer, Webhook: g.gh.CommentWebhook(s.pr, "created", use)})
	g.gh.AddMergeIngestRun(standin.Merge{Source: s.id, Run: standin.Run{
		ID: mergeIngestRun, Title: fmt.Sprintf("%s (#%d)", s.title, s.pr), Actor: maintainer, CreatedAt: g.ago(40 * time.Minute),
	}})
	g.step(mergeIngestRun, Step{Action: Ingest, Actor: maintainer})
	g.linkReview("Staged by /use, and published by Merge Ingest", s.id)
}

// stagedThenMerged does so by /reuse-sweep-run, which forks may still use.
func (g *generator) stagedThenMerged() {
	s := newSweep(mergedRun, 1150, g.ago(5*day), "DeepSeek-V4 B300 SGLang: draft three tokens with MTP",
		uniformly(nextRelease, 1.04), dsv4B300MTP)
	s.withServerLogs()
	lost := s.fail(128, "failure", nodeFailureLog)
	g.ingest(s.run())
	g.stage(s.id)
	g.step(s.id, Step{Action: Rerun, Actor: contributor, Do: func() {
		g.gh.Rerun(s.id, s.retry(g.ago(4*day), lost))
		g.gh.AddComment(s.pr, standin.Comment{
			Body:      "/reuse-sweep-run " + runID(s.id),
			Author:    maintainer,
			CreatedAt: g.ago(21 * time.Hour),
		})
		g.gh.AddMergeRun(standin.Merge{Source: s.id, Run: standin.Run{
			ID: mergeRun, Title: fmt.Sprintf("%s (#%d)", s.title, s.pr), Actor: maintainer, CreatedAt: g.ago(20 * time.Hour),
		}})
	}})
	g.stage(s.id)
	g.step(mergeRun, Step{Action: Ingest, Actor: maintainer})
	g.linkReview("Staged, re-run, staged again, and published by its merge", s.id)
	g.link("The runs now staged", "/staging")
}

func (g *generator) outOfMemory() {
	s := newSweep(outOfMemoryRun, 1152, g.ago(4*day), "DeepSeek-V4 B200 vLLM: extend the sweep to concurrency 1024", unchanged,
		dsv4B200VLLM.withLegs(eightGPUs, node(8, 512, 768, 1024)))
	moveTo := func(runner string, rows []standin.Row) {
		for i := range rows {
			rows[i].Hardware = b200.cluster + runner
		}
	}
	moveTo("_02", s.rows)
	s.extras = standin.JobResults(s.rows[:len(eightGPUs.concs)]...)
	lost := slices.Concat(s.fail(512, "failure", outOfMemoryLog),
		s.fail(768, "cancelled", cancelledLog), s.fail(1024, "cancelled", cancelledLog))
	moveTo("_07", lost)
	g.ingest(s.run())
	g.step(s.id, Step{Action: Rerun, Actor: contributor, Do: func() { g.gh.Rerun(s.id, s.retry(g.ago(90*time.Hour), lost)) }})
	g.step(s.id, Step{Action: Ingest, Actor: maintainer})
	g.linkReview("Out of memory at concurrency 512, then re-run on another runner", s.id)
}

func (g *generator) manualRun() {
	s := newSweep(manualRun, 0, g.ago(130*time.Hour), "DeepSeek-V4 B200 SGLang: try TP4", unchanged, dsv4B200SGLang.withLegs(fourGPUs))
	s.change.PRLink = ""
	run := s.run()
	run.Event = "workflow_dispatch"
	g.ingest(run)
	g.linkReview("A manual run on a feature branch stays unofficial", s.id)
}

func (g *generator) retractedRun() {
	s := newSweep(retractedRun, 1144, g.ago(6*day), "DeepSeek-V4 H200 SGLang: simplify the launch flags",
		uniformly(currentRelease, 1.3), dsv4H200SGLang)
	g.ingest(s.official())
	g.step(s.id, Step{Action: Retract, Actor: maintainer, Reason: "Prefix caching was left on, so repeated prompts skipped prefill."})
	g.linkReview("A retracted run", s.id)
}

func (g *generator) appendOnly() {
	s := newSweep(appendOnlyRun, 1139, g.ago(8*day), "DeepSeek-R1 B200 SGLang: add concurrency 1, 2 and 512",
		unchanged, dsr1B200SGLang.withLegs(node(8, 1, 2, 512)))
	s.change.AppendOnly = true
	g.ingest(s.official())
	g.linkReview("An append-only run extends a curve", s.id)
}

func (g *generator) evalsOnly() {
	const gpqaDocuments = 198
	s := newSweep(evalsOnlyRun, 1141, g.ago(7*day), "DeepSeek-V4: add GPQA Diamond evals",
		unchanged, dsv4B200SGLang, dsv4B200VLLM, dsv4B200TRT, dsv4MI355X)
	s.change.EvalsOnly = true
	s.rows = nil
	random := seeded(s.id, "gpqa")
	for _, eval := range s.evals {
		eval.Task = "gpqa_diamond_cot_n_shot"
		eval.N = gpqaDocuments
		eval.Score = attainable(0.84*jitter(random, 0.02), gpqaDocuments)
		s.evals = append(s.evals, eval)
	}
	g.ingest(s.official())
	g.linkReview("An evals-only run leaves the curves alone", s.id)
}
