package corrections

import (
	"fmt"
	"maps"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
)

// unpaired marks a row with no partner.
const unpaired = -1

// pairing holds, for each row of one side, the index of its partner on the other.
type pairing struct{ ofOwn, ofPublished []int }

// pairUp tries each key in turn on the rows that are still alone. A key that is
// empty, or that two rows of one side share, pairs nothing.
func pairUp[Row any](own, published []Row, keys ...func(*Row) string) pairing {
	p := pairing{ofOwn: allUnpaired(len(own)), ofPublished: allUnpaired(len(published))}
	for _, key := range keys {
		p.join(loneRows(own, p.ofOwn, key), loneRows(published, p.ofPublished, key))
	}
	return p
}

func (p pairing) join(own, published map[string]int) {
	for key, i := range own {
		if j, found := published[key]; found && i != unpaired && j != unpaired {
			p.ofOwn[i], p.ofPublished[j] = j, i
		}
	}
}

func allUnpaired(n int) []int {
	partners := make([]int, n)
	for i := range partners {
		partners[i] = unpaired
	}
	return partners
}

// loneRows indexes the rows that have no partner yet. A shared key leads to none.
func loneRows[Row any](rows []Row, partners []int, key func(*Row) string) map[string]int {
	byKey := map[string]int{}
	for i := range rows {
		if partners[i] != unpaired {
			continue
		}
		k := key(&rows[i])
		if _, shared := byKey[k]; shared || k == "" {
			byKey[k] = unpaired
		} else {
			byKey[k] = i
		}
	}
	return byKey
}

// pairPoints goes by what was measured before it goes by labels, which are
// what a dashboard corrects.
func pairPoints(own, published []result.Point) pairing {
	return pairUp(own, published,
		func(p *result.Point) string { return fmt.Sprint(p.Identity) + Measurement(p) },
		func(p *result.Point) string { return slot(p) + Measurement(p) },
		func(p *result.Point) string { return p.Hardware + Measurement(p) },
		Measurement,
		latency,
		func(p *result.Point) string { return slot(p) + p.Fingerprint },
		slot)
}

// pairRemeasured pairs the relabelled points that a later attempt measured again,
// which have only their other labels in common.
func (p pairing) pairRemeasured(own, published []result.Point, seen func(*result.Point) bool) {
	for _, key := range []func(*result.Point) string{
		slotWithout(func(c *result.Config) { c.Framework = "" }),
		slotWithout(func(c *result.Config) { c.Precision = "" }),
		slotWithout(func(c *result.Config) { c.Hardware = "" }),
		slotWithout(func(c *result.Config) { c.Model = "" }),
	} {
		later := loneRows(own, p.ofOwn, key)
		maps.DeleteFunc(later, func(_ string, i int) bool { return i == unpaired || seen(&own[i]) })
		p.join(later, loneRows(published, p.ofPublished, key))
	}
}

func slotWithout(blank func(*result.Config)) func(*result.Point) string {
	return func(p *result.Point) string {
		blanked := *p
		blank(&blanked.Config)
		return slot(&blanked)
	}
}

func pairEvals(own, published []result.Eval) pairing {
	return pairUp(own, published,
		func(e *result.Eval) string { return fmt.Sprint(e.EvalIdentity) },
		func(e *result.Eval) string { return fmt.Sprint(labelsOf(&e.Config), layout(&e.Config), outcome(e)) },
		func(e *result.Eval) string { return fmt.Sprint(labelsOf(&e.Config), outcome(e)) },
		func(e *result.Eval) string { return fmt.Sprint(e.Model, e.Hardware, layout(&e.Config), outcome(e)) },
		func(e *result.Eval) string { return fmt.Sprint(labelsOf(&e.Config), layout(&e.Config), e.Task, e.Conc) })
}

// Measurement tells a point by its workload and throughput, to nine digits.
func Measurement(p *result.Point) string {
	rate, _ := p.Metrics.Get(catalog.TotalRate)
	return fmt.Sprintf("%v %d %.9g", p.Scenario, p.Conc, rate)
}

// latency tells a point whose rates were rescaled. Latencies are not per GPU.
func latency(p *result.Point) string {
	if ttft, _ := p.Metrics.Get(firstTokenField); ttft > 0 {
		return fmt.Sprintf("%s %v %v %d %.9g", p.Hardware, layout(&p.Config), p.Scenario, p.Conc, ttft)
	}
	return ""
}

const firstTokenField = "median_ttft"

// slot is as much of a point's identity as every version of the old API gives.
func slot(p *result.Point) string {
	return fmt.Sprint(labelsOf(&p.Config), layout(&p.Config), p.Scenario, p.Conc, p.Offload)
}

// layout is as much of a topology as every version of the old API gives.
func layout(c *result.Config) string {
	role := func(r result.Role) string { return fmt.Sprint(r.TP, r.EP, r.DPAttention, max(r.Workers, 1)) }
	return fmt.Sprint(c.Disagg, role(c.Prefill), "+", role(c.Decode))
}

func outcome(e *result.Eval) string {
	score, _ := e.Score()
	return fmt.Sprintf("%s %d %.9g", e.Task, e.Conc, score.Value)
}
