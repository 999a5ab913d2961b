package query

import (
	"cmp"
	"context"
	"fmt"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

const (
	// The interactivity that curves are read at when the link names none.
	compareTarget    = 50
	calculatorTarget = 35
	// trendDays is how far back a gap or a change is measured.
	trendDays = 30
	// CostKey is the i_metric that ranks or shows cost, whatever the price tier.
	CostKey = "y_costh"
)

// Pricing is how a question that reads curves at a target turns rates into money.
type Pricing struct {
	// Axes is always throughput against interactivity.
	Axes curve.Axes
	// Tier is in force, and linkTier is the link's, which a price of its own overrides.
	Tier, linkTier string
}

// Cost is the metric of cost per million total tokens.
func (p Pricing) Cost() catalog.Metric { return catalog.Cost(p.Tier, catalog.TotalRate) }

// resolvePricing settles the statistic and the price tier.
func resolvePricing(s *Selection, n *Notices, curves []curve.Curve) (Pricing, error) {
	if s.q.HasRange() {
		n.note("This page reads one moment, so i_dstart and i_dend do not apply. History takes a range.")
	}
	asked, _ := catalog.LookupMetric(s.q.Metric)
	tier := cmp.Or(s.q.Tier, asked.Tier, "costh")
	if _, known := s.Catalog().Tier(tier); !known && tier != catalog.UserTier {
		return Pricing{}, &link.Error{Param: "c_tier", Cause: fmt.Errorf("%.40q is not a price tier such as costh, costr or user", tier)}
	}
	p := Pricing{Axes: againstInteractivity(s, n, "", curves), Tier: tier, linkTier: tier}
	if len(s.q.Price) > 0 {
		p.Tier = catalog.UserTier // a price that the link gives is meant to be used
	}
	notePrices(s, n, p.Cost())
	if len(s.q.KW) > 0 {
		notePrices(s, n, catalog.PerMegawatt(catalog.TotalRate))
	}
	return p, nil
}

// fill spells out the pricing and the targets in a link.
func (p Pricing) fill(q link.Query, targets ...float64) link.Query {
	q.Stat = p.Axes.X.Stat
	q.Tier = p.linkTier
	q.Targets = targets
	return q
}

// oneTarget is for the questions that read a single target.
func oneTarget(s *Selection, n *Notices, fallback float64) float64 {
	if len(s.q.Targets) == 0 {
		return fallback
	}
	if len(s.q.Targets) > 1 {
		n.alert("This page reads one target, so it takes the first: %g.", s.q.Targets[0])
	}
	return s.q.Targets[0]
}

// Reading is a curve at a target, with its cost.
type Reading struct {
	curve.Reading
	Label string
	// These are nil unless the target is within the frontier.
	Tput, Cost, TputPerMW *float64
	// These are set when even the slowest frontier point is faster than the target.
	TputBound, CostBound *float64
	// Slowest and Fastest are the frontier's ends.
	Slowest, Fastest float64
	// Price is in dollars per GPU-hour, if the hardware has one.
	Price *float64
}

func priced(s *Selection, p Pricing, at curve.Reading) Reading {
	price := s.Catalog().Price(at.Trace.Hardware, p.Tier, p.Axes.Assumptions)
	r := Reading{Reading: at, Label: s.Label(at.Trace.CurveKey), Price: Optional(price, price > 0)}
	r.Slowest, r.Fastest = at.Trace.Range()
	switch at.Reach {
	case curve.Within:
		r.Tput = new(at.Value)
		r.Cost = Optional(at.Metric(p.Cost()))
		r.TputPerMW = Optional(at.Metric(catalog.PerMegawatt(catalog.TotalRate)))
	case curve.Faster:
		r.TputBound = new(at.Value)
		r.CostBound = Optional(at.Metric(p.Cost()))
	}
	return r
}

// Exact gives a metric only where the target is within the frontier.
func (r *Reading) Exact(m catalog.Metric) *float64 {
	if r.Reach != curve.Within {
		return nil
	}
	return Optional(r.Metric(m))
}

// Concurrency is that of the operating point, if the target is within the frontier.
func (r *Reading) Concurrency() *float64 {
	if r.Reach != curve.Within {
		return nil
	}
	return Optional(r.Along(func(p *result.Point) (float64, bool) { return float64(p.Conc), true }))
}

// Around gives the measured points on either side of the target, where there are any.
func (r *Reading) Around() []curve.Point {
	var points []curve.Point
	for _, p := range []*curve.Placed{r.Below, r.Above} {
		if p != nil {
			points = append(points, p.Point)
		}
	}
	return points
}

// earlierTraces gives the published curves as they stood some days before the link's date.
func earlierTraces(ctx context.Context, s *Selection, days int, axes curve.Axes) (traces []*curve.Trace, date string, err error) {
	date = result.AddDays(lastDay(s), -days)
	curves, err := s.load(ctx, curve.Latest(s.tracks, curve.Scope{Date: date}), nil, &Loaded{})
	return traceEach(curves, axes), date, err
}
