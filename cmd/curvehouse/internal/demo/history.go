package demo

import (
	"slices"
	"time"
)

const (
	firstHistoryRun = 9000000001
	firstHistoryPR  = 700
	// The history runs between these ages. The stories come after it.
	historyStart = 183 * day
	historyEnd   = 9 * day
)

// upgrade is a change between two official runs of a suite.
type upgrade struct {
	title, detail string
	speedup       float64
}

var upgrades = []upgrade{
	{title: "enable fused MoE kernels", detail: "Routing and the expert GEMMs run in one kernel", speedup: 1.11},
	{title: "update the images", detail: "No change to the server's flags", speedup: 1},
	{title: "use an FP8 KV cache", detail: "Halves the memory traffic of attention", speedup: 1.07},
	{title: "overlap scheduling with decode", detail: "The next batch is prepared while this one runs", speedup: 1.05},
	{title: "fix sampling under graph capture", detail: "Correct output costs one more synchronisation a step", speedup: 0.965},
	{title: "fuse all-reduce with RMSNorm", detail: "Saves two kernel launches a layer", speedup: 1.06},
	{title: "tune chunked prefill", detail: "Chunks of 16,384 tokens, up from 8,192", speedup: 1.035},
}

// history adds every suite's official runs, oldest first.
func (g *generator) history() {
	type planned struct {
		suite   suite
		age     time.Duration
		upgrade upgrade
		stack   software
	}
	var plan []planned
	for i, suite := range suites {
		// Suites are staggered so that few runs share a day.
		stagger := time.Duration(i) * 29 * time.Hour
		interval := (historyStart - historyEnd - 2*stagger) / time.Duration(suite.runs-1)
		speed := 1.0
		for back := range suite.runs {
			change := upgrades[(2*i+back)%len(upgrades)]
			if back == suite.runs-1 {
				change = upgrade{title: "add the first recipes", detail: "Default server flags"}
			}
			age := (historyEnd + stagger + time.Duration(back)*interval).Truncate(time.Minute)
			plan = append(plan, planned{suite: suite, age: age, upgrade: change, stack: uniformly(currentRelease-back, speed)})
			if change.speedup != 0 {
				speed /= change.speedup
			}
		}
	}
	slices.SortStableFunc(plan, func(a, b planned) int { return g.ago(a.age).Compare(g.ago(b.age)) })

	for i, p := range plan {
		s := newSweep(firstHistoryRun+int64(i), firstHistoryPR+9*i, g.ago(p.age),
			p.suite.name+": "+p.upgrade.title, p.stack, p.suite.recipes...)
		s.describe(p.upgrade.detail)
		isAgents := func(r recipe) bool { return r.configKey() == dsv4MI355XAgents.configKey() }
		if p.stack.release == currentRelease && slices.ContainsFunc(p.suite.recipes, isAgents) {
			s.withEvidence(dsv4MI355XAgents, 0.85, false) // the baseline of the cliff
		}
		g.publishAfterRetries(s)
	}
	g.link("The official DeepSeek-V4 curves", "/inference")
	g.link("Six months of progress", "/historical")
}

// publishAfterRetries adds an official run in which flaky nodes may have
// failed some jobs, which a second attempt then ran.
func (g *generator) publishAfterRetries(s *sweep) {
	random := seeded(s.id, "flaky nodes")
	flakiness := map[string]float64{}
	for _, r := range s.recipes {
		flakiness[r.gpu.cluster] = r.gpu.flakiness
	}
	for _, row := range s.rows {
		if random.Float64() < flakiness[cluster(row)] {
			s.failures = append(s.failures, failure{row: row, conclusion: "failure", log: nodeFailureLog})
		}
	}
	run := s.official()
	if len(s.failures) > 0 {
		run.Attempt = 2
		run.Conclusion = "success"
		run.StartedAt = run.UpdatedAt
		run.UpdatedAt = run.UpdatedAt.Add(sweepDuration)
	}
	g.ingest(run)
}
