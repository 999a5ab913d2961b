package demo

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

// replaySeconds is how long an agentic row says that it was measured.
const replaySeconds = 3600

// request is one generated request. Its times are seconds from the start of the replay.
type request struct {
	session, parent string
	turn            int
	warmup, failed  bool
	input, output   int
	// It is sent, then admitted to the batch, then gives its first token and its last.
	sent, admitted, first, last float64
}

// agent is one user of a replay.
type agent struct {
	number, conversation, turn int
	// errands counts the requests that its sub-agent has yet to make.
	errands int
	readyAt float64
}

// next gives the agent's next request, without its times.
func (a *agent) next(random *rand.Rand) request {
	const turnsPerConversation = 40
	a.turn++
	if a.turn > turnsPerConversation && a.errands == 0 {
		a.conversation, a.turn = a.conversation+1, 1
	}
	session := fmt.Sprintf("demo-%d-%d", a.number, a.conversation)
	if a.errands > 0 {
		a.errands--
		return request{session: session + "::sa:search", parent: session, turn: a.turn}
	}
	if random.IntN(12) == 0 {
		a.errands = 3 + random.IntN(6)
	}
	return request{session: session, turn: a.turn}
}

// replay plays as many requests as a row counts. Each user waits for an
// answer before asking again, and a request waits until the cache has room.
func (r recipe) replay(row standin.Row, random *rand.Rand) []request {
	measured := max(int(row.Throughput*float64(row.GPUs())/float64(row.ISL+row.OSL)*replaySeconds), 1)
	failures := int(math.Round(float64(measured) * row.ErrorRate / (1 - row.ErrorRate)))
	warmups := 2 * row.Conc
	perToken := 1 / (row.Interactivity * math.Exp(1.28*row.Spread))
	uncached := 1 - row.GPUCacheHits - 0.96*row.CPUCacheHits
	around := func(mean, sigma float64) float64 { return mean * math.Exp(sigma*random.NormFloat64()-sigma*sigma/2) }

	agents := make([]*agent, row.Conc)
	for i := range agents {
		agents[i] = &agent{number: i + 1, conversation: 1, readyAt: toolSeconds * random.Float64()}
	}
	freeAt := make([]float64, row.Conc)
	if r.queues {
		freeAt = freeAt[:min(row.Conc, int(r.sessions(row)))]
	}
	requests := make([]request, warmups+measured+failures)
	for i := range requests {
		a := slices.MinFunc(agents, func(a, b *agent) int { return cmp.Compare(a.readyAt, b.readyAt) })
		slot := slices.Index(freeAt, slices.Min(freeAt))
		next := a.next(random)
		next.warmup = i < warmups
		next.failed = !next.warmup && failures > 0 && (i-warmups)%(measured/failures+1) == measured/failures
		next.input, next.output = int(around(float64(row.ISL), 0.4)), 2+int(around(float64(row.OSL), 0.7))
		next.sent = a.readyAt
		next.admitted = max(next.sent, freeAt[slot]) + 0.01
		next.first = next.admitted + 0.05 + around(r.prefillSeconds(float64(next.input)*uncached, row.TP), 0.5)
		next.last = next.first + around(perToken, row.Spread)*float64(next.output-1)
		freeAt[slot], a.readyAt = next.last, next.last+around(toolSeconds, 0.6)
		requests[i] = next
	}
	return requests
}

// moment is the server's state at one time.
type moment struct {
	at, running, waiting float64
	// kv is the share of the cache in use, and tokens how many it generates a second.
	kv, tokens float64
}

// watch looks at the server every ten seconds.
func (r recipe) watch(row standin.Row, requests []request) []moment {
	const step = 10
	end := slices.MaxFunc(requests, func(a, b request) int { return cmp.Compare(a.last, b.last) }).last
	moments := make([]moment, int(end/step)+1)
	for _, request := range requests {
		for i := int(math.Ceil(request.sent / step)); float64(i*step) < request.last; i++ {
			at, m := float64(i*step), &moments[i]
			if at < request.admitted {
				m.waiting++
				continue
			}
			m.running++
			m.kv = min(m.kv+float64(request.input)/float64(row.ISL)/r.sessions(row), 1)
			if at >= request.first {
				m.tokens += float64(request.output) / (request.last - request.first)
			}
		}
	}
	for i := range moments {
		moments[i].at = float64(i * step)
	}
	return moments
}
