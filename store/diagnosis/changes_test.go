package diagnosis

import (
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

type settings = map[string]string

func launched(conc int, launches ...Launch) Measured {
	m := row(conc, nil)
	m.Summary = &Summary{Launches: launches}
	return m
}

func typed(conc int, flags settings) Measured { return launched(conc, Launch{Typed: flags}) }

// said gives the changes, and then the notes.
func said(pairs ...Pair) (sentences []string) {
	compared := CompareLaunches(pairs)
	for _, c := range compared.Changes {
		sentences = append(sentences, strings.TrimSpace(c.Name+" "+c.Values()+" "+c.Where))
	}
	return append(sentences, compared.Notes...)
}

func TestPortsPathsSecretsAndSpellingsAreNoChange(t *testing.T) {
	before := settings{
		"mem-fraction-static": "0.85", "gpu-memory-utilization": "0.9", "tp": "4", "old": "true",
		"port": "8888", "host": "a", "model-path": "/a/m", "random-seed": "1", "api-key": Hidden, "dist-init-addr": "10.0.0.1:5",
		"kv-transfer-config": `{"kv_role":"kv_both","engine_id":"a","extra":{"lmcache.mp.port":1,"size":2}}`,
	}
	after := settings{
		"mem-fraction-static": "0.89", "gpu-memory-utilization": "0.90", "tensor-parallel-size": "4", "chat-template": "/t.jinja",
		"port": "9999", "host": "b", "model-path": "/b/m", "random-seed": "2", "dist-init-addr": "10.0.0.2:5",
		"kv-transfer-config": `{"kv_role":"kv_both","engine_id":"b","extra":{"lmcache.mp.port":2,"size":3}}`,
	}
	rt.Same(t, []string{
		"chat-template not set → a local file", "kv-transfer-config.extra.size 2 → 3", "mem-fraction-static 0.85 → 0.89",
		"old true → not set",
	}, said(Pair{Baseline: typed(4, before), Run: typed(4, after)}))
}

func TestAValueThatFollowsConcurrencyIsSaidOnce(t *testing.T) {
	capped := func(conc, value int) Measured { return typed(conc, settings{"max-num-seqs": strconv.Itoa(value)}) }
	rt.Same(t, []string{"max-num-seqs follows concurrency on both sides."},
		said(Pair{Baseline: capped(8, 8), Run: capped(16, 16)}, Pair{Baseline: capped(8, 8), Run: capped(32, 32)}))
	rt.Same(t, []string{"max-num-seqs concurrency → 2 × concurrency"},
		said(Pair{Baseline: capped(4, 4), Run: capped(4, 8)}, Pair{Baseline: capped(8, 8), Run: capped(8, 16)}))
	rt.Same(t, []string{"max-num-seqs 64 → 128 at concurrency 8"},
		said(Pair{Baseline: capped(4, 64), Run: capped(4, 64)}, Pair{Baseline: capped(8, 64), Run: capped(8, 128)}))
	rt.Same(t, []string{"tensor-parallel-size 4 → 8"},
		said(Pair{Baseline: typed(4, settings{"tp": "4"}), Run: typed(8, settings{"tp": "8"})}))
}

func TestOnlyLikeIsComparedWithLike(t *testing.T) {
	everyDefault := Launch{Logged: settings{"a": "1", "b": "1"}, ListsDefaults: true, LoggedEnv: settings{"SGLANG_X": "1"}}
	rt.Same(t, []string{"a 1 → 2", otherSources, oneSidedEnv},
		said(Pair{Baseline: launched(4, everyDefault), Run: typed(4, settings{"a": "2", "c": "1"})}))

	newer := Launch{Logged: settings{"a": "1", "c": "1"}, ListsDefaults: true, LoggedEnv: settings{"SGLANG_X": "0"}}
	rt.Same(t, []string{"SGLANG_X 1 → 0", otherVersion}, said(Pair{Baseline: launched(4, everyDefault), Run: launched(4, newer)}))

	role := func(name, value string) Launch { return Launch{Role: name, Typed: settings{"a": value}} }
	rt.Same(t, []string{"decode a 1 → 2", otherRoles},
		said(Pair{Baseline: launched(4, role("decode", "1")), Run: launched(4, role("prefill", "3"), role("decode", "2"))}))
	rt.Same(t, 0, CompareLaunches([]Pair{{Baseline: row(4, nil), Run: typed(4, settings{"a": "1"})}}).Compared)
}

func TestTheNearestPointIsOfTheSameSetupIfThereIsOne(t *testing.T) {
	other := row(16, nil)
	other.Config = rt.Config(2)
	points := []*result.Point{other.Point, row(4, nil).Point, row(32, nil).Point}
	rt.Same(t, 2, Nearest(row(16, nil).Point, points))
	rt.Same(t, 0, Nearest(row(1, nil).Point, points[:1]))
	rt.Same(t, -1, Nearest(row(1, nil).Point, nil))
}

func TestSwappingTheSidesSwapsEachChange(t *testing.T) {
	flags := rapid.MapOfN(rapid.SampledFrom([]string{"a", "b", "port", "config"}),
		rapid.SampledFrom([]string{"1", "2", "true", "/p", `{"x":1}`, `{"x":2,"y":null}`}), 1, 4)
	rt.Check(t, 300, func(t *rapid.T) {
		a, b := typed(4, flags.Draw(t, "a")), typed(4, flags.Draw(t, "b"))
		rt.Same(t, nil, said(Pair{Baseline: a, Run: a}))
		back := CompareLaunches([]Pair{{Baseline: b, Run: a}}).Changes
		for i := range back {
			back[i].From, back[i].To = back[i].To, back[i].From
		}
		rt.Same(t, CompareLaunches([]Pair{{Baseline: a, Run: b}}).Changes, back)
	})
}

func TestAnotherModelInAFolderAndAListThatFollowsNothingAreChanges(t *testing.T) {
	before := typed(4, settings{"model": "amd/GLM-FP4", "cuda-graph-bs": "1 2 4"})
	rt.Same(t, []string{"cuda-graph-bs follows concurrency on both sides."},
		said(Pair{Baseline: before, Run: typed(8,
			settings{"model": "/hub/models--amd--GLM-FP4/snapshots/ab12", "cuda-graph-bs": "1 2 4 8"})}))
	rt.Same(t, []string{"cuda-graph-bs 1 2 4 → 1", "model amd/GLM-FP4 → a local file"},
		said(Pair{Baseline: before, Run: typed(8, settings{"model": "/models/GLM-FP8", "cuda-graph-bs": "1"})}))
}
