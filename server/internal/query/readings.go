package query

import (
	"context"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/words"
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
)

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
	// Claim is the question's metric, as a value or as a bound. It is nil if there is neither.
	Claim *float64
	Thin  bool
}

// IsThin reports whether a reading is interpolated between points that are too far apart to trust it.
func IsThin(at curve.Reading) bool {
	return at.Reach == curve.Within && curve.Stretch{From: at.Below, To: at.Above}.Thin()
}

// ThinNote explains the marks of thin readings and stretches.
const ThinNote = "≈ and faint stretches lie between points over 2× apart in interactivity, so they are rough."

func noteThin[T any](n *Notices, rows []T, isThin func(T) bool) {
	if slices.ContainsFunc(rows, isThin) {
		n.caveat(ThinNote)
	}
}

func priced(s *Selection, p Pricing, at curve.Reading) Reading {
	price := s.Catalog().Price(at.Trace.Hardware, p.Tier, p.Axes.Assumptions)
	r := Reading{Reading: at, Label: s.Label(at.Trace.CurveKey), Price: Optional(price, price > 0)}
	r.Slowest, r.Fastest = at.Trace.Range()
	r.Claim, r.Thin = Optional(at.Metric(p.Metric)), IsThin(at)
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

func isCostPerToken(m catalog.Metric) bool { return m.IsCost() && m.Field == catalog.TotalRate }

// Said is an Amount with its unit.
func Said(at curve.Reading, m catalog.Metric) string {
	if isCostPerToken(m) {
		return Amount(at, m) + " per million tokens"
	}
	return Amount(at, m) + " " + m.Unit
}

// Amount words a metric of a reading, marked as a bound or as thin where it is.
func Amount(at curve.Reading, m catalog.Metric) string {
	value, _ := at.Metric(m)
	text := words.Rough(value, IsThin(at))
	if isCostPerToken(m) {
		text = words.Dollars(value, IsThin(at))
	}
	switch {
	case at.Reach == curve.Within:
		return text
	case m.LowerIsBetter:
		return "at most " + text
	}
	return "at least " + text
}

// Verb leads to a figure of a metric.
func Verb(m catalog.Metric) string {
	if m.IsCost() {
		return "costs"
	}
	return "gives"
}

// Gives is Said after its Verb.
func Gives(at curve.Reading, m catalog.Metric) string { return Verb(m) + " " + Said(at, m) }
