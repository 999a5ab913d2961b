package demo

import (
	"time"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/store/result"
)

// The runs of the stories. Their IDs rise with time, as GitHub's do.
const (
	appendOnlyRun = 9000000101 + iota
	evalsOnlyRun
	retractedRun
	manualRun
	mergedRun
	outOfMemoryRun
	noBaselineRun
	timedOutRun
	wrongLinkRun
	narrowRun
	failingEvalRun
	mixedRun
	topologyRun
	mergeRun
	clearGainRun
	newModelRun
	usedRun
	brokenEvalRun
	mergeIngestRun
	cliffRun
	secondAttemptRun
	firstTryRun
	secondTryRun
)

const nextRelease = currentRelease + 1

var unchanged = uniformly(currentRelease, 1)

// newModel is left for the first click to fetch.
func (g *generator) newModel() {
	legs := []leg{node(8, 1, 2, 4, 8, 16), offloaded(8, "lmcache", 32, 48)}
	s := newSweep(newModelRun, 1172, g.ago(3*time.Hour), "Kimi-K3: add agentic recipes for B300 and MI355X", unchanged,
		newRecipe(kimik3, b300, vllm, fp4, legs...).agentic(), newRecipe(kimik3, mi355x, vllm, fp4, legs...).agentic())
	s.describe("KV cache stays on the GPUs up to concurrency 16, and is offloaded through LMCache above")
	s.withServerLogs()
	s.withSamples()
	g.gh.AddRun(s.run())
	g.link("A pull request's first results for a new model", "/inference?unofficialRun="+runID(s.id))
}

func (g *generator) clearGain() {
	// Being faster moves a point along both axes, so this is 12% at equal interactivity.
	s := newSweep(clearGainRun, 1170, g.ago(7*time.Hour), "DeepSeek-V4 MI355X SGLang: use the AITER sparse attention kernel",
		uniformly(nextRelease, 1.06), dsv4MI355X)
	s.withServerLogs()
	s.withSamples()
	g.ingest(s.run())
	g.stage(s.id)
	g.linkReview("A clear gain of 12%", s.id)
	g.link("That run, staged beside its baseline", "/inference?i_dates="+result.Day(s.at)+"~r"+runID(s.id))
}

func (g *generator) topologyChange() {
	s := newSweep(topologyRun, 1167, g.ago(26*time.Hour), "DeepSeek-V4 MI355X agentic: serve low concurrency on TP4", unchanged,
		dsv4MI355XAgents.withLegs(node(4, 1, 2, 4, 8, 10), dsv4HostOffload))
	s.describe("TP4 at concurrency 1 to 10 replaces TP8 at 1 to 8", "The host-offload points are measured again, unchanged")
	s.withServerLogs()
	g.ingest(s.run())
	g.stage(s.id)
	g.linkReview("TP4 replaces TP8 on an agentic curve", s.id)
}

func (g *generator) cliff() {
	agents := dsv4MI355XAgents.withLegs(node(4, 2, 4, 8, 16, 32, 48)).withQueueing()
	s := newSweep(cliffRun, 1177, g.ago(98*time.Minute), "DeepSeek-V4 MI355X agentic: serve on TP4 without offload", unchanged, agents)
	s.describe("A larger KV cache, from --mem-fraction-static 0.89, replaces the host offload")
	s.withEvidence(agents, 0.89, true)
	g.ingest(s.run())
	g.link("A cliff, and why the curve bends there", "/inference?unofficialRun="+runID(s.id))
	g.linkReview("That run's changed flag", s.id)
}

func (g *generator) mixedResult() {
	stack := software{release: nextRelease, speed: func(conc int) float64 {
		switch {
		case conc <= 16:
			return 1.06
		case conc >= 64:
			return 0.925
		}
		return 1
	}}
	s := newSweep(mixedRun, 1165, g.ago(31*time.Hour), "DeepSeek-V4 B200 TRT-LLM: switch to the low-latency MoE backend",
		stack, dsv4B200TRT)
	g.ingest(s.run())
	g.linkReview("Faster at low concurrency, slower at high", s.id)
}

func (g *generator) failingEval() {
	s := newSweep(failingEvalRun, 1164, g.ago(40*time.Hour), "Qwen3.5 MI355X SGLang: quantise the KV cache to FP4",
		uniformly(nextRelease, 1.08), qwenMI355X.withLegs(node(4, 4, 8, 16, 32, 64, 128)))
	s.describe("Concurrency 256 is dropped: the new kernel stops at 128")
	s.evals[0].Score = attainable(0.62, gsm8kDocuments)
	s.withSamples()
	g.ingest(s.run())
	g.link("Faster, but its eval scores 0.62", "/evaluation?unofficialRun="+runID(s.id))
}

func (g *generator) brokenEval() {
	s := newSweep(brokenEvalRun, 1175, g.ago(100*time.Minute), "DeepSeek-V4 B200 vLLM: update the image",
		uniformly(nextRelease, 1), dsv4B200VLLM)
	s.withCutNames()
	s.evals[0].Error = "The server closed the connection before the first answer"
	s.extras = append(s.extras, standin.EvalFiles(s.evals[0]))
	g.ingest(s.run())
	g.linkReview("An eval that could not run has no score", s.id)
}

func (g *generator) narrowSweep() {
	s := newSweep(narrowRun, 1162, g.ago(2*day), "DeepSeek-V4 B200 SGLang: update the image, smoke test only", uniformly(nextRelease, 1),
		dsv4B200SGLang.withLegs(node(8, 8, 16, 32)))
	g.ingest(s.run())
	g.linkReview("A narrow sweep that would replace a full curve", s.id)
}

func (g *generator) wrongChangelogLink() {
	s := newSweep(wrongLinkRun, 1160, g.ago(55*time.Hour), "gpt-oss-120b H200 vLLM: update the image",
		uniformly(nextRelease, 1), gptossH200)
	s.change.PRLink = standin.PullRequestURL(Repo, 1159)
	g.ingest(s.run())
	g.linkReview("Within noise, with a changelog that links another pull request", s.id)
}

func (g *generator) timedOutJobs() {
	s := newSweep(timedOutRun, 1157, g.ago(3*day), "DeepSeek-R1 GB200 Dynamo: update the runtime", uniformly(nextRelease, 1), dsr1GB200)
	s.fail(2048, "timed_out", timeoutLog)
	s.fail(4096, "timed_out", timeoutLog)
	g.ingest(s.run())
	g.linkReview("Two jobs timed out", s.id)
}

func (g *generator) noBaseline() {
	older := glm52B200
	older.model = glm5
	s := newSweep(noBaselineRun, 1155, g.ago(80*time.Hour), "GLM-5 B200 SGLang: add an FP8 recipe", unchanged, older)
	g.ingest(s.run())
	g.linkReview("GLM-5 is not compared with GLM-5.2", s.id)
}
