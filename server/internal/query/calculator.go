package query

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

const hoursPerMonth = 730

// Ranking is the result behind /calculator.
type Ranking struct {
	Common
	Pricing
	Loaded Loaded
	Target float64
	// Rows come best first. A bound never enters the ranking: it only follows it.
	Rows []*Ranked
	// OverCap counts the series that span the target and cost more than the link allows.
	OverCap int
}

// Ranked is one series at the target.
type Ranked struct {
	Reading
	// Score is its value of the ranking's metric, and Rank its place from 1.
	// They are nil and 0 if it has no such value.
	Score *float64
	Rank  int
	Fleet Fleet
	// Replaced says that it is of one of the link's days, and no longer stands.
	Replaced bool
}

// Fleet is what the link's power budget buys. What cannot be known is nil.
type Fleet struct{ GPUs, Users, MonthlyCost *float64 }

// AskRanking ranks the series of a link at one target.
func AskRanking(ctx context.Context, source Source, q link.Query) (*Ranking, error) {
	var n Notices
	s := selectCurves(source, q, &n)
	r := &Ranking{}
	curves, err := s.load(ctx, standingPicks(s, &n), nil, &r.Loaded)
	if err != nil {
		return nil, err
	}
	s.noteNamedRuns(&n, "curves of "+s.Subject())
	r.Pricing, err = resolvePricing(s, &n, curves, s.q.Metric)
	if err != nil {
		return nil, err
	}
	r.Target = oneTarget(s, &n, calculatorTarget)
	filled := r.fill(s.q, r.Target)
	r.rankCurves(s, &n, curves)
	if r.OverCap > 0 {
		n.caveat("The cost cap of $%g hides %d series.", q.CostCap, r.OverCap)
	}
	if outside := lists.Count(r.Rows, func(row *Ranked) bool { return row.Reach != curve.Within }); outside > 0 {
		n.caveat("Not ranked: %d series measured only above or below %g tok/s/user.", outside, r.Target)
	}
	noteThin(&n, r.Rows, func(row *Ranked) bool { return row.Thin })
	s.noteHidden(&n, r.Loaded)

	var empty *Empty
	if len(r.Rows) == 0 && r.OverCap > 0 {
		text := fmt.Sprintf("Every series costs more than the cap of $%g per million tokens.", q.CostCap)
		empty = nothingToShow(text, "Remove the cap", filled.With(func(q *link.Query) { q.CostCap = 0 }).URL(link.Calculator))
	} else if len(r.Rows) == 0 {
		empty = s.whyEmpty(link.Calculator, r.Loaded)
	}
	if r.Common, err = s.finish(ctx, filled, n, empty); err != nil {
		return nil, err
	}
	r.Otherwise, err = r.otherwise(ctx, s)
	return r, err
}

// rankCurves fills the rows, and counts those that the cost cap leaves out.
func (r *Ranking) rankCurves(s *Selection, n *Notices, curves []curve.Curve) {
	latest := curve.Latest(s.tracks, s.scope)
	for _, t := range drawable(n, curves, r.Axes) {
		row := &Ranked{Reading: priced(s, r.Pricing, t.Read(r.Target))}
		if s.q.CostCap > 0 && row.Cost != nil && *row.Cost > s.q.CostCap {
			r.OverCap++
			continue
		}
		if s.q.CostCap > 0 && row.CostBound != nil && *row.CostBound > s.q.CostCap {
			row.Claim = nil // it may be under the cap at the target, but was not measured so
		}
		if s.q.CostCap > 0 && row.Price == nil {
			n.alert("%s has no price, so it may cost more than the cap.", s.Hardware(t.Hardware).Label)
		}
		now, _ := curve.Find(latest, t.CurveKey)
		row.Replaced = now.Run != t.Run && !s.isNamed(t.Run)
		if row.Replaced {
			row.Label += " · " + t.Run.Date
		} else if s.isNamed(t.Run) {
			row.Label += " · " + cmp.Or(importLabel(t.Run), "run "+t.Run.ID)
		}
		row.Score = row.Exact(r.Metric)
		row.Fleet = fleetOf(s, &row.Reading, r.Axes.Assumptions)
		r.Rows = append(r.Rows, row)
	}
	rank(r.Rows, r.Metric)
}

// First is the row of rank 1, or nil if no series spans the target.
func (r *Ranking) First() *Ranked {
	if len(r.Rows) == 0 || r.Rows[0].Rank != 1 {
		return nil
	}
	return r.Rows[0]
}

// Contenders lists, best first, the ranked rows and the bounds that beat all the ranked rows of their hardware.
func (r *Ranking) Contenders() []*Ranked {
	best := map[string]float64{}
	for _, row := range slices.Backward(r.Rows) {
		if row.Rank > 0 {
			best[row.Trace.Hardware] = *row.Claim
		}
	}
	rows := lists.Keep(r.Rows, func(row *Ranked) bool {
		rival, hasRival := best[row.Trace.Hardware]
		return row.Rank > 0 || row.Claim != nil && (!hasRival || beats(r.Metric, *row.Claim, rival))
	})
	return lists.Sorted(rows, func(a, b *Ranked) int { return bestFirst(r.Metric, *a.Claim, *b.Claim) })
}

// Leader is the best row, be it a value or a bound, or nil if there is neither.
func (r *Ranking) Leader() *Ranked { return cmp.Or(r.Contenders()...) }

func bestFirst(m catalog.Metric, a, b float64) int {
	if m.LowerIsBetter {
		return cmp.Compare(a, b)
	}
	return cmp.Compare(b, a)
}

// standingPicks gives the curves of the link's runs and days and then the latest, each once.
// It holds what stands now, and never a curve that a named run has replaced.
func standingPicks(s *Selection, n *Notices) []curve.Pick {
	var picks []curve.Pick
	add := func(more []curve.Pick) {
		for _, pick := range more {
			same := func(known curve.Pick) bool { return known.CurveKey == pick.CurveKey && known.Run == pick.Run }
			if !slices.ContainsFunc(picks, same) {
				picks = append(picks, pick)
			}
		}
	}
	for _, l := range standingLayers(s, n) {
		add(l.picks)
	}
	add(curve.Latest(s.tracks, s.scope))
	return picks
}

// rank sorts the rows by score. Those without one follow by throughput: first
// the unpriced, then bounds, then those that cannot reach the target.
func rank(rows []*Ranked, metric catalog.Metric) {
	reaches := []curve.Reach{curve.Within, curve.Faster, curve.Unreachable}
	slices.SortStableFunc(rows, func(a, b *Ranked) int {
		if a.Score != nil && b.Score != nil && metric.LowerIsBetter {
			return cmp.Compare(*a.Score, *b.Score)
		}
		return cmp.Or(
			lists.FalseFirst(a.Score == nil, b.Score == nil),
			slices.Index(reaches, a.Reach)-slices.Index(reaches, b.Reach),
			cmp.Compare(b.Value, a.Value),
		)
	})
	for i, row := range rows {
		if row.Score != nil {
			row.Rank = i + 1
		}
	}
}

func fleetOf(s *Selection, r *Reading, assumptions catalog.Assumptions) Fleet {
	kw := s.Catalog().KW(r.Trace.Hardware, assumptions)
	if s.q.Megawatts == 0 || kw == 0 || r.Reach != curve.Within {
		return Fleet{}
	}
	gpus := math.Floor(1000 * s.q.Megawatts / kw)
	// Every GPU of the fleet draws power, so the output rate is taken per all of them.
	assumptions.AllGPUs = true
	output := catalog.Metric{Field: catalog.OutputRate}
	rate, hasRate := r.Along(func(p *result.Point) (float64, bool) { return output.Measured(p, assumptions) })
	fleet := Fleet{GPUs: &gpus, Users: Optional(math.Floor(gpus*rate/r.Target), hasRate)}
	if r.Price != nil {
		fleet.MonthlyCost = new(gpus * *r.Price * hoursPerMonth)
	}
	return fleet
}
