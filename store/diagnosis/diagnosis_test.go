package diagnosis

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// row is a point with only these metrics.
func row(conc int, metrics map[string]float64) Measured {
	p := rt.Point(conc, 1, 1)
	p.ID = int64(conc)
	p.Metrics = result.Metrics{Names: slices.Sorted(maps.Keys(metrics))}
	for _, name := range p.Metrics.Names {
		p.Metrics.Values = append(p.Metrics.Values, metrics[name])
	}
	return Measured{Point: &p}
}

// served is a server whose requests take ten seconds to their first token, under a cap of 8.
func served(queueShare, kvPeak, running float64) *Summary {
	return &Summary{
		Server: Server{
			Source: FromMetrics, KVPeak: &kvPeak, QueueSeconds: new(10 * queueShare), TTFTSeconds: new(10.0), QueueShare: &queueShare,
		},
		Engines:  []Engine{{Name: "engine 0", RunningPeak: &running}},
		Launches: []Launch{{Typed: map[string]string{"max-num-seqs": "8"}}},
	}
}

func kindsOf(m Measured, curve ...Measured) (found []Kind) {
	for _, f := range Findings(m, curve) {
		found = append(found, f.Kind)
	}
	return found
}

func message(t *testing.T, m Measured, curve ...Measured) string {
	t.Helper()
	found := Findings(m, curve)
	rt.Same(t, 1, len(found))
	return found[0].Message
}

func TestQueueingHasOneCause(t *testing.T) {
	for _, c := range []struct {
		share, kv, running float64
		want               []Kind
	}{
		{share: 0.499, kv: 1, running: 8},
		{share: 0.5, kv: 0.95, running: 8, want: []Kind{KVFull}},
		{share: 0.5, kv: 0.949, running: 8, want: []Kind{BatchLimit}},
		{share: 0.5, kv: 0.949, running: 7, want: []Kind{Queueing}},
	} {
		rt.Same(t, c.want, kindsOf(Measured{Summary: served(c.share, c.kv, c.running)}))
	}
	rt.Same(t, "The KV cache is full, so requests wait for room: 9 of the 10 seconds to the first token (90%) are spent queued. "+
		"KV use peaks at 100%.", message(t, Measured{Summary: served(0.9, 1, 8)}))

	capless := served(0.9, 0.2, 8)
	capless.Launches = nil
	rt.Same(t, true, strings.HasSuffix(message(t, Measured{Summary: capless}), "whether the server's cap on running requests was reached."))
}

func TestSGLangSharesItsCapAmongDPRanks(t *testing.T) {
	s := served(0.9, 0.2, 8)
	s.Launches = []Launch{{Logged: map[string]string{"max-running-requests": "32", "dp-size": "4", "enable-dp-attention": "true"}}}
	rt.Same(t, []Kind{BatchLimit}, kindsOf(Measured{Summary: s}))
	s.Launches[0].Logged["enable-dp-attention"] = "false"
	rt.Same(t, []Kind{Queueing}, kindsOf(Measured{Summary: s}))
}

func TestCacheHitsCollapseUnderHalfOfTheNeighboursOrTheWorkloads(t *testing.T) {
	hits := func(conc int, rate, possible float64) Measured {
		return row(conc, map[string]float64{catalog.GPUCacheHits: rate, catalog.PossibleCacheHits: possible})
	}
	curve := []Measured{hits(4, 0.2, 0), hits(8, 0.9, 0), hits(32, 0.9, 0)}
	curve[1].Offload = "on"
	rt.Same(t, "GPU cache hits fall from 90% of the prompt tokens at concurrency 8 to 44% here.", message(t, hits(16, 0.44, 0), curve...))
	rt.Same(t, nil, kindsOf(hits(16, 0.45, 0.9), curve...))
	rt.Same(t, "GPU cache hits are 40% of the prompt tokens, where the workload allows 96%.", message(t, hits(1, 0.4, 0.96), curve...))
	rt.Same(t, nil, kindsOf(hits(8, 0.001, 0), hits(4, 0.01, 0)))
}

func TestMoreLoadIsUnproductiveOnlyWithinOneSetup(t *testing.T) {
	load := func(conc int, rate, ttft float64) Measured {
		return row(conc, map[string]float64{catalog.TotalRate: rate, "mean_ttft": ttft})
	}
	lower := load(8, 100, 1)
	rt.Same(t, []Kind{Unproductive}, kindsOf(load(16, 100, 2), lower))
	rt.Same(t, nil, kindsOf(load(16, 101, 2), lower))
	rt.Same(t, nil, kindsOf(load(16, 100, 1.9), lower))
	lower.Offload = "on"
	rt.Same(t, nil, kindsOf(load(16, 100, 2), lower))
}

func TestImbalanceIsWithinARoleAndNotTrivial(t *testing.T) {
	engines := func(role string, kv ...float64) (list []Engine) {
		for i := range kv {
			list = append(list, Engine{Name: role + strconv.Itoa(i), Role: role, KVMean: &kv[i]})
		}
		return list
	}
	of := func(list ...[]Engine) Measured { return Measured{Summary: &Summary{Engines: slices.Concat(list...)}} }
	rt.Same(t, "The load is uneven: KV use averages 70% on decode2, and 30% on the typical other engine of its kind.",
		message(t, of(engines("decode", 0.3, 0.3, 0.7))))
	rt.Same(t, []Kind{Imbalance}, kindsOf(of(engines("", 0.9, 0.02))))
	rt.Same(t, nil, kindsOf(of(engines("prefill", 0.1, 0.1, 0.1), engines("decode", 0.8))))
	rt.Same(t, nil, kindsOf(of(engines("", 0.01, 0.01, 0.1))))
}

func TestATraceIsHeldToItsRow(t *testing.T) {
	m := row(4, map[string]float64{"num_requests_successful": 10, "p90_ttft": 1.23457})
	m.Summary = &Summary{Requests: &RequestCounts{Measured: 10, P90TTFT: new(1.234567)}}
	rt.Same(t, nil, kindsOf(m))
	m.Summary.Requests.P90TTFT = new(1.25)
	rt.Same(t, "The trace gives a p90 TTFT of 1.25 s, and the row 1.2346 s.", message(t, m))
	m.Summary.Requests = &RequestCounts{Measured: 9, Partial: true}
	rt.Same(t, "The trace has 9 measured requests, and the row 10. Some of the trace could not be read, which may be why.", message(t, m))
}

func TestAHeadlineSaysFromOnlyIfEveryLaterPointHasIt(t *testing.T) {
	curve := []Measured{row(4, nil), row(8, nil), row(16, nil), row(32, nil)}
	full := []Finding{{Kind: KVFull}}
	rt.Same(t, []string{"KV cache full from concurrency 16"}, Headlines(curve, [][]Finding{nil, nil, full, full}))
	rt.Same(t, []string{"KV cache full at concurrency 8 and 32"}, Headlines(curve, [][]Finding{nil, full, nil, full}))
	rt.Same(t, []string{"KV cache full at concurrency 32"}, Headlines(curve, [][]Finding{nil, nil, nil, full}))
}

func TestTimeSpentQuotesTheServerWhereItCan(t *testing.T) {
	m := row(4, map[string]float64{"mean_ttft": 20, "mean_e2el": 50})
	rt.Same(t, TimeSpent{FirstToken: new(20.0), Decode: new(30.0)}, m.TimeSpent())
	m.Summary = served(0.75, 1, 1)
	rt.Same(t, TimeSpent{Queued: new(7.5), Prefill: new(2.5), FirstToken: new(10.0), Decode: new(30.0)}, m.TimeSpent())
}

func TestAPercentileLiesBetweenItsNeighboursInOrder(t *testing.T) {
	rt.Near(t, 3.7, Percentile([]float64{4, 1, 3, 2}, 0.9))
	rt.Check(t, 200, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64Range(0, 1e6), 1, 30).Draw(t, "values")
		low := rapid.Float64Range(0, 1).Draw(t, "low")
		high := rapid.Float64Range(low, 1).Draw(t, "high")
		rt.Same(t, true, slices.IsSorted([]float64{slices.Min(values), Percentile(values, low), Percentile(values, high) + 1e-9}))
		rt.Same(t, slices.Max(values), Percentile(values, 1))
	})
}

func TestAFullCacheIsBlamedOnlyWhereRequestsWait(t *testing.T) {
	s := served(0.9, 0.96, 0)
	s.Engines = []Engine{{Role: "prefill", KVPeak: new(0.2), RunningPeak: new(1.0)},
		{Role: "decode", KVPeak: new(0.96), RunningPeak: new(8.0)}}
	s.Server.QueueRole = "prefill"
	rt.Same(t, []Kind{Queueing}, kindsOf(Measured{Summary: s}))
	s.Server.QueueRole = "decode"
	rt.Same(t, []Kind{KVFull}, kindsOf(Measured{Summary: s}))
}
