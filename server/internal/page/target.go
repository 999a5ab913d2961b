package page

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// The interactivity that a page reads curves at when the link names none.
const (
	compareTarget    = 50
	calculatorTarget = 35
)

// pricing is how a page that reads curves at a target turns rates into money.
type pricing struct {
	// axes is always throughput against interactivity.
	axes curve.Axes
	tier string
}

// resolvePricing settles the target, the statistic and the price tier.
func (s *selection) resolvePricing(defaultTarget float64, curves []curve.Curve) (pricing, error) {
	if len(s.q.Targets) == 0 {
		s.q.Targets = []float64{defaultTarget}
	}
	if s.q.From+s.q.To != "" {
		s.note("This page reads one moment, so i_dstart and i_dend do not apply. History takes a range.")
	}
	asked, _ := catalog.LookupMetric(s.q.Metric)
	metric := s.q.Metric
	s.q.Metric = ""
	p := pricing{axes: s.resolveAxes(catalog.Interactivity, s.q.Stat, axesOffered(curves))}
	s.q.Metric = metric
	p.tier = cmp.Or(s.q.Tier, asked.Tier, "costh")
	if _, known := s.catalog().Tier(p.tier); !known && p.tier != catalog.UserTier {
		return p, &link.Error{Param: "c_tier", Cause: fmt.Errorf("%.40q is not a price tier such as costh, costr or user", p.tier)}
	}
	if s.q.Tier = p.tier; len(s.q.Price) > 0 {
		p.tier = catalog.UserTier // a price that the link gives is meant to be used
	}
	s.notePrices(catalog.Cost(p.tier, catalog.TotalRate))
	if len(s.q.KW) > 0 {
		s.notePrices(catalog.PerMegawatt(catalog.TotalRate))
	}
	return p, nil
}

// oneTarget is for the pages that read a single target.
func (s *selection) oneTarget() float64 {
	if len(s.q.Targets) > 1 {
		s.alert("This page reads one target, so it takes the first: %g.", s.q.Targets[0])
		s.q.Targets = s.q.Targets[:1]
	}
	return s.q.Targets[0]
}

func targetField(label string) views.Field { return input(views.Text, "target", label, "") }

func (s *selection) tierField() views.Field {
	list := mapped(s.catalog().Tiers, func(t catalog.Tier) views.Option {
		return views.Option{Value: t.Key, Label: t.Label + choose(t.Retired != "", " (retired)", "")}
	})
	return resetting("gpu_price", selectField("c_tier", "Price", list))
}

// reading is a curve at a target, as the calculator and compare pages give it.
type reading struct {
	curveJSON
	// Side is set on the compare page.
	Side   string      `json:"side,omitempty"`
	Target float64     `json:"target"`
	Reach  curve.Reach `json:"reach"`
	// These are null unless the target is within the frontier.
	Tput      *float64 `json:"tput_per_gpu"`
	Cost      *float64 `json:"cost_per_mtok"`
	TputPerMW *float64 `json:"tput_per_mw"`
	// These are set when even the slowest frontier point is faster than the target.
	TputBound *float64 `json:"tput_per_gpu_lower_bound"`
	CostBound *float64 `json:"cost_per_mtok_upper_bound"`

	Slowest *float64   `json:"min_interactivity"`
	Fastest *float64   `json:"max_interactivity"`
	Below   *neighbour `json:"point_below"`
	Above   *neighbour `json:"point_above"`

	at    curve.Reading
	label string
}

// neighbour is a measured point beside a target.
type neighbour struct {
	ID            int64   `json:"id,string"`
	Interactivity float64 `json:"interactivity"`
	Tput          float64 `json:"tput_per_gpu"`
	Conc          int     `json:"conc"`
}

func neighbourOf(p *curve.Placed) *neighbour {
	if p == nil {
		return nil
	}
	return &neighbour{p.ID, p.X, p.Y, p.Conc}
}

func (s *selection) describeReading(p pricing, at curve.Reading) *reading {
	lo, hi := at.Trace.Range()
	r := &reading{curveJSON: describeCurve(at.Trace.Curve), Target: at.Target, Reach: at.Reach, at: at, label: s.label(at.Trace.CurveKey),
		Slowest: optional(lo, lo > 0), Fastest: optional(hi, hi > 0), Below: neighbourOf(at.Below), Above: neighbourOf(at.Above)}
	cost := optional(at.Metric(catalog.Cost(p.tier, catalog.TotalRate)))
	switch at.Reach {
	case curve.Within:
		r.Tput, r.Cost, r.TputPerMW = &at.Value, cost, optional(at.Metric(catalog.PerMegawatt(catalog.TotalRate)))
	case curve.Faster:
		r.TputBound, r.CostBound = &at.Value, cost
	}
	return r
}

// exact gives a metric only where the target is within the frontier.
func (r *reading) exact(m catalog.Metric) *float64 {
	value, ok := r.at.Metric(m)
	return optional(value, ok && r.Reach == curve.Within)
}

// bounded writes a value, marked as a bound if that is what it is.
func bounded(value float64, reach curve.Reach, lowerIsBetter bool) string {
	switch reach {
	case curve.Unreachable:
		return "–"
	case curve.Faster:
		return choose(lowerIsBetter, "≤ ", "≥ ") + number(value)
	}
	return number(value)
}

// reachNote says why a reading is not a plain value.
func reachNote(at curve.Reading) string {
	lo, hi := at.Trace.Range()
	switch at.Reach {
	case curve.Unreachable:
		return fmt.Sprintf("cannot reach %g: measured from %s to %s tok/s/user", at.Target, number(lo), number(hi))
	case curve.Faster:
		return fmt.Sprintf("a bound: its slowest point gives %s tok/s/user", number(lo))
	}
	return ""
}

func metricColumn(key, label string, m catalog.Metric) column[*reading] {
	return column[*reading]{key, label + " (" + m.Unit + ")", func(r *reading) (float64, bool) { return deref(r.exact(m)) }, func(r *reading) views.Cell {
		value, ok := r.at.Metric(m)
		return views.Cell{Text: bounded(value, choose(ok, r.Reach, curve.Unreachable), m.LowerIsBetter)}
	}}
}

// figureColumns are the figures of a reading with the points that they stand between.
func (p pricing) figureColumns() []column[*reading] {
	beside := func(label string, point func(*reading) *neighbour) column[*reading] {
		return column[*reading]{label: label, cell: func(r *reading) views.Cell {
			n := point(r)
			if n == nil {
				return views.Cell{Text: "–"}
			}
			return views.Cell{Text: number(n.Tput) + " at " + number(n.Interactivity), Sub: "concurrency " + number(float64(n.Conc)), Href: pointPath(n.ID)}
		}}
	}
	return []column[*reading]{
		metricColumn("tput", "Throughput", catalog.Throughput()),
		metricColumn("cost", "Cost", catalog.Cost(p.tier, catalog.TotalRate)),
		metricColumn("mw", "Per megawatt", catalog.PerMegawatt(catalog.TotalRate)),
		beside("Measured slower", func(r *reading) *neighbour { return r.Below }),
		beside("Measured faster", func(r *reading) *neighbour { return r.Above }),
		{label: "Run", cell: func(r *reading) views.Cell {
			return views.Cell{Text: r.RunID, Href: r.at.Trace.Run.Path(), Sub: r.Date + choose(r.State == result.Official, "", " · "+string(r.State))}
		}},
	}
}

type readingCSV = csvColumn[*reading]

// csvColumns keeps the old calculator's columns, and adds the bounds and the source.
func (s *selection) csvColumns(p pricing) []readingCSV {
	metric := func(header string, m catalog.Metric) readingCSV {
		return readingCSV{header, func(r *reading) any { return r.exact(m) }}
	}
	divisor := func(header, field string) readingCSV {
		return readingCSV{header, func(r *reading) any {
			if r.Reach != curve.Within {
				return ""
			}
			// A figure can stand between a point of one kind and one of another.
			around := []*curve.Placed{r.at.Below, r.at.Above}
			return strings.Join(distinct(around, func(at *curve.Placed) string { return catalog.Denominator(at.Point.Point, field, p.axes.Assumptions) }), " and ")
		}}
	}
	rate := func(field string) catalog.Metric { m := catalog.Throughput(); m.Field = field; return m }
	return []readingCSV{
		{"Chip", func(r *reading) any { return r.label }},
		{"Hardware Key", func(r *reading) any { return r.Series }},
		{"Precision", func(r *reading) any { return r.Precision }},
		metric("Total Throughput (tok/s/chip)", rate(catalog.TotalRate)),
		metric("Output Throughput (tok/s/chip)", rate(catalog.OutputRate)),
		metric("Input Throughput (tok/s/chip)", rate(catalog.InputRate)),
		metric("Cost per Million Total Tokens ($)", catalog.Cost(p.tier, catalog.TotalRate)),
		metric("Cost per Million Input Tokens ($)", catalog.Cost(p.tier, catalog.InputRate)),
		metric("Cost per Million Output Tokens ($)", catalog.Cost(p.tier, catalog.OutputRate)),
		metric("Total tok/s/MW", catalog.PerMegawatt(catalog.TotalRate)),
		metric("Input tok/s/MW", catalog.PerMegawatt(catalog.InputRate)),
		metric("Output tok/s/MW", catalog.PerMegawatt(catalog.OutputRate)),
		{"Concurrency at Operating Point", func(r *reading) any {
			conc, ok := r.at.Along(func(p *result.Point) (float64, bool) { return float64(p.Conc), true })
			return optional(conc, ok && r.Reach == curve.Within)
		}},
		{"Target Interactivity (tok/s/user)", func(r *reading) any { return r.Target }},
		divisor("Input Divided By", catalog.InputRate),
		divisor("Output Divided By", catalog.OutputRate),
		{"Reach", func(r *reading) any { return string(r.Reach) }},
		{"Total Throughput Lower Bound (tok/s/chip)", func(r *reading) any { return r.TputBound }},
		{"Min Interactivity (tok/s/user)", func(r *reading) any { return r.Slowest }},
		{"Max Interactivity (tok/s/user)", func(r *reading) any { return r.Fastest }},
		{"Price ($/chip/hour)", func(r *reading) any {
			price := s.catalog().Price(r.at.Trace.Hardware, p.tier, p.axes.Assumptions)
			return optional(price, price > 0)
		}},
		{"Model Key", func(r *reading) any { return r.Model }},
		{"State", func(r *reading) any { return string(r.State) }},
		{"Run ID", func(r *reading) any { return r.RunID }},
		{"Date", func(r *reading) any { return r.Date }},
	}
}

// rowsJSON is the JSON of a page that is a list of rows.
type rowsJSON[T any] struct {
	Selection selectionJSON `json:"selection"`
	Notices   []string      `json:"notices"`
	Rows      []T           `json:"rows"`
}

func rowsOf[T any](s *selection, axes curve.Axes, rows []T) Output {
	return Output{JSON: rowsJSON[T]{s.json(axes), s.all(), append([]T{}, rows...)}}
}

// traceAll places curves on axes, and leaves out those with nothing to draw.
func (s *selection) traceAll(curves []curve.Curve, axes curve.Axes) []*curve.Trace {
	traces := mapped(curves, func(c curve.Curve) *curve.Trace { return c.Trace(axes) })
	s.noteUnplaced(traces, axes)
	return keep(traces, func(t *curve.Trace) bool { return len(t.Frontier) > 0 })
}

func times(ratio float64) string {
	return strings.TrimSuffix(fmt.Sprintf("%.*f", choose(ratio < 2, 2, 1), ratio), ".0") + "×"
}
