package demo

import (
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

// scenario is a workload. An agentic one has its lengths as means.
type scenario struct {
	isl, osl int
	agentic  bool
}

var (
	longPrompts  = scenario{isl: 8192, osl: 1024}
	shortPrompts = scenario{isl: 1024, osl: 1024}
	longAnswers  = scenario{isl: 1024, osl: 8192}
	agentTraces  = scenario{isl: 112_000, osl: 950, agentic: true}
)

const (
	fp4 = "fp4"
	fp8 = "fp8"
)

// recipe is what one curve is measured with.
type recipe struct {
	model     model
	gpu       accelerator
	engine    engine
	precision string
	mtp       bool
	scenario  scenario
	legs      []leg
	// queues makes the requests that find no room in the KV cache wait.
	queues bool
	// acceptance is the length that speculation is made to accept, or 0.
	acceptance float64
}

// leg is one topology and the concurrencies that it runs at.
type leg struct {
	tp              int
	prefill, decode standin.Pool
	offload         string
	concs           []int
}

func newRecipe(m model, gpu accelerator, e engine, precision string, legs ...leg) recipe {
	return recipe{model: m, gpu: gpu, engine: e, precision: precision, scenario: longPrompts, legs: legs}
}

func node(tp int, concs ...int) leg { return leg{tp: tp, concs: concs} }

func offloaded(tp int, backend string, concs ...int) leg {
	return leg{tp: tp, offload: backend, concs: concs}
}

// split is a disaggregated leg: prefill workers of four GPUs, and one decode worker.
func split(prefillWorkers, decodeGPUs int, concs ...int) leg {
	return leg{
		prefill: standin.Pool{Workers: prefillWorkers, TP: 4, EP: 4, DPAttention: true},
		decode:  standin.Pool{Workers: 1, TP: decodeGPUs, EP: decodeGPUs, DPAttention: true},
		concs:   concs,
	}
}

func (r recipe) withMTP() recipe {
	r.mtp = true
	return r
}

func (r recipe) simulating(acceptance float64) recipe {
	r.mtp, r.acceptance = true, acceptance
	return r
}

func (r recipe) withLegs(legs ...leg) recipe {
	r.legs = legs
	return r
}

func (r recipe) agentic() recipe {
	r.scenario = agentTraces
	return r
}

func (r recipe) withQueueing() recipe {
	r.queues = true
	return r
}

// sessions is how many agent sessions the KV cache of a row's GPUs holds.
func (r recipe) sessions(row standin.Row) float64 { return r.gpu.memory * float64(row.GPUs()) }

// inBothLengths gives each recipe at 8k/1k and at 1k/1k.
func inBothLengths(recipes ...recipe) []recipe {
	both := slices.Clone(recipes)
	for _, r := range recipes {
		r.scenario = shortPrompts
		both = append(both, r)
	}
	return both
}

// configKey names the recipe in a changelog.
func (r recipe) configKey() string {
	parts := []string{r.model.prefix, r.precision, r.gpu.key, r.engine.key}
	if r.mtp {
		parts = append(parts, "mtp")
	}
	if r.scenario.agentic {
		parts = append(parts, "agentic")
	}
	return strings.Join(parts, "-")
}

func (r recipe) config(l leg, release int) standin.Config {
	config := standin.Config{
		Model: r.model.prefix, ModelPath: r.model.path, Hardware: "cluster:" + r.gpu.cluster,
		Framework: r.engine.key, Precision: r.precision, Spec: "none", Image: r.engine.image(r.gpu, release),
		TP: l.tp, EP: 1, Prefill: l.prefill, Decode: l.decode,
	}
	if r.mtp {
		config.Spec = "mtp"
	}
	return config
}
