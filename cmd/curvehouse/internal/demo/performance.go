package demo

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

const (
	// noise is the standard deviation between two measurements of one point.
	noise = 0.008
	// toolSeconds is how long an agent works between two requests.
	toolSeconds = 8
	// sharedPrefix is the part of an agent's prompt that it has sent before.
	sharedPrefix = 0.95
)

// software is the state of the serving stack in one run.
type software struct {
	release int
	// speed is relative to the newest official run, at each concurrency.
	speed func(conc int) float64
}

func uniformly(release int, speed float64) software {
	return software{release: release, speed: func(int) float64 { return speed }}
}

// seeded gives the same numbers for the same arguments.
func seeded(seed int64, about ...any) *rand.Rand {
	hash := fnv.New64a()
	fmt.Fprintln(hash, about...)
	return rand.New(rand.NewPCG(uint64(seed), hash.Sum64()))
}

func jitter(random *rand.Rand, deviation float64) float64 { return 1 + deviation*random.NormFloat64() }

// measure gives the recipe's rows in the run with that seed.
func (r recipe) measure(seed int64, stack software) []standin.Row {
	random := seeded(seed, r.configKey(), r.scenario)
	var rows []standin.Row
	for _, l := range r.legs {
		for _, conc := range l.concs {
			row := standin.Row{
				Config: r.config(l, stack.release), Conc: conc, ISL: r.scenario.isl, OSL: r.scenario.osl,
				Agentic: r.scenario.agentic, Offload: l.offload,
			}
			r.simulate(&row, stack.speed(conc)*jitter(random, noise), random)
			rows = append(rows, row)
		}
	}
	return rows
}

// simulate fills in a row's results. Conc users each wait for one answer and
// then ask again, so throughput follows from the latencies by Little's law.
func (r recipe) simulate(row *standin.Row, speed float64, random *rand.Rand) {
	users, answer := float64(row.Conc), float64(row.OSL)
	prompt := float64(row.ISL)
	pause := 0.0
	row.Spread = (0.03 + 0.012*math.Log2(users)) * jitter(random, 0.05)
	if row.Agentic {
		r.fillCache(row, random)
		prompt *= 1 - row.GPUCacheHits - 0.96*row.CPUCacheHits // reloading is not free
		pause = toolSeconds
		row.Spread *= 2
		row.ErrorRate = 0.003 * random.Float64()
	}

	var perToken, firstToken float64
	if row.Disaggregated() {
		// Dedicated workers prefill faster, and never interrupt decoding.
		prefill := r.prefillSeconds(prompt, row.Prefill.TP) / speed / 1.5
		perToken = r.stepSeconds(users*5/float64(row.Decode.GPUs()), min(row.Decode.GPUs(), 16)) / speed
		queued := users*prefill/float64(row.Prefill.Workers) - perToken*answer - pause
		firstToken = max(0.12+prefill*(1+math.Sqrt(users)/8), queued)
	} else {
		prefill := r.prefillSeconds(prompt, row.TP) / speed
		batch := users
		if r.queues {
			batch = min(users, r.sessions(*row))
		}
		perToken = r.stepSeconds(batch, row.TP)/speed + (batch-1)*prefill/answer
		firstToken = 0.06 + prefill*(1+batch/32)
		firstToken += max((users/batch-1)*(firstToken+perToken*answer)-pause, 0)
	}
	row.TTFT = firstToken * jitter(random, 3*noise)
	row.Throughput = users * float64(row.ISL+row.OSL) / (row.TTFT + perToken*answer + pause) / float64(row.GPUs()) * jitter(random, noise/2)
	row.Interactivity = 1 / perToken
	if row.Agentic {
		row.Interactivity /= math.Exp(1.28 * row.Spread) // p90
	}
	// Only fixed-length jobs on one node record power.
	if !row.Disaggregated() && !row.Agentic {
		load := users / (users + 3*float64(row.TP))
		row.Watts = r.gpu.watts * (0.42 + 0.5*load) * jitter(random, noise)
	}
}

// stepSeconds is the time to decode one token for each request of a batch.
func (r recipe) stepSeconds(batch float64, gpus int) float64 {
	lone := r.model.stepMillis / 1000 / r.gpu.bandwidth / r.engine.latency * math.Pow(8/float64(gpus), 0.25)
	growth := 0.3 * (math.Sqrt(max(batch, 1)) - 1) * r.engine.latency / r.engine.batching
	if r.precision == fp4 {
		lone *= 0.84
		growth *= 0.85
	}
	step := lone * (1 + growth) * (1 + float64(r.scenario.isl)/400_000)
	if r.mtp {
		// Drafting helps less as the batch fills the GPU.
		step /= 1.2 + 0.55*64/(64+batch)
	}
	return step
}

func (r recipe) prefillSeconds(tokens float64, gpus int) float64 {
	rate := r.model.prefillRate * r.gpu.compute * r.engine.batching * 8 * math.Pow(float64(gpus)/8, 0.8)
	if r.precision == fp4 {
		rate *= 1.55
	}
	return tokens / rate
}

// fillCache evicts the sessions that do not fit on the GPUs. Offloading keeps
// most of those in host memory.
func (r recipe) fillCache(row *standin.Row, random *rand.Rand) {
	resident := min(r.sessions(*row)/float64(row.Conc), 1)
	if r.queues {
		resident *= resident // a session is evicted while it waits its turn
	}
	row.GPUCacheHits = sharedPrefix * resident * (1 - 0.002*random.Float64())
	if row.Offload != "" {
		row.CPUCacheHits = 0.97 * (sharedPrefix - row.GPUCacheHits)
	}
}
