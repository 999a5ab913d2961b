package demo

import (
	"fmt"
	"slices"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

const (
	shortestCurve = 6
	longestCurve  = 12
	// The most extra metrics that keep a row within 150.
	fixedExtras, agenticExtras = 112, 56
)

var (
	nightlyModels = []model{dsv4, dsr1, gptoss, qwen, glm52, kimik3}
	nightlyConcs  = [longestCurve]int{1, 2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128}
)

// Nightly gives an agg_bmk.json of that many distinct points, up to 4,000, in
// curves of 6 to 12. Every night has the same points, with its own noise.
func Nightly(night, configurations int) []byte {
	rows, _ := measureNight(night, configurations)
	return standin.RowsJSON(rows...)
}

// NightlyUploads gives those points as the artifacts of one run for each model,
// with job counts and an eval of each 8k/1k curve.
func NightlyUploads(night, configurations int) (runs [][]standin.Artifact) {
	allRows, allEvals := measureNight(night, configurations)
	for _, m := range nightlyModels {
		rows := slices.DeleteFunc(slices.Clone(allRows), func(r standin.Row) bool { return r.Model != m.prefix })
		evals := slices.DeleteFunc(slices.Clone(allEvals), func(e standin.Eval) bool { return e.Model != m.prefix })
		jobs := map[string]standin.JobCount{}
		for _, row := range rows {
			n := jobs[row.Runner()].Total + 1
			jobs[row.Runner()] = standin.JobCount{Succeeded: n, Total: n}
		}
		runs = append(runs, []standin.Artifact{standin.Results(rows...), standin.EvalResults(evals...), standin.RunStats(jobs)})
	}
	return runs
}

func measureNight(night, configurations int) (rows []standin.Row, evals []standin.Eval) {
	names := extraMetricNames()
	for i, r := range nightlyRecipes() {
		left := configurations - len(rows)
		if left <= 0 {
			break
		}
		size := left
		if left > longestCurve { // leave enough for a whole last curve
			size = min(shortestCurve+i%(longestCurve-shortestCurve+1), left-shortestCurve)
		}
		extras := i * 37 % (fixedExtras + 1)
		if r.scenario.agentic {
			extras %= agenticExtras + 1
		}
		random := seeded(int64(night), i)
		for _, row := range r.withLegs(node(8, nightlyConcs[:size]...)).measure(int64(night), unchanged) {
			row.Extra = make([]standin.Metric, extras)
			for j := range row.Extra {
				row.Extra[j] = standin.Metric{Name: names[j], Value: float64(row.Conc+j) * jitter(random, noise)}
			}
			rows = append(rows, row)
		}
		if r.scenario == longPrompts {
			evals = append(evals, r.evaluate(int64(night), rows[len(rows)-1]))
		}
	}
	return rows, evals
}

// nightlyRecipes gives every combination, in an order that varies all of them early.
func nightlyRecipes() []recipe {
	var recipes []recipe
	for _, m := range nightlyModels {
		for _, gpu := range []accelerator{h100, h200, b200, b300, gb200, mi300x, mi325x, mi355x} {
			engines := []engine{sglang, vllm}
			if !gpu.amd() {
				engines = append(engines, trt)
			}
			for _, e := range engines {
				for _, workload := range []scenario{longPrompts, shortPrompts, longAnswers, agentTraces} {
					for _, precision := range []string{fp4, fp8} {
						recipes = append(recipes, recipe{model: m, gpu: gpu, engine: e, precision: precision, scenario: workload})
					}
				}
			}
		}
	}
	seeded(0, "nightly").Shuffle(len(recipes), func(i, j int) { recipes[i], recipes[j] = recipes[j], recipes[i] })
	return recipes
}

func extraMetricNames() []string {
	var names []string
	for rank := 0; len(names) < fixedExtras; rank++ {
		for _, stat := range []string{"mean", "p90"} {
			counters := []string{"batch_size", "queue_depth", "attention_us", "moe_us", "all_reduce_us", "sampling_us", "kv_blocks"}
			for _, name := range counters {
				names = append(names, fmt.Sprintf("%s_rank%d_%s", stat, rank, name))
			}
		}
	}
	return names
}
