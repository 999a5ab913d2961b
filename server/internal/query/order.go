package query

import (
	"cmp"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// order compares two rows by one column. The direction is 1 or -1.
type order[T any] func(a, b T, direction int) int

// orders holds a table's columns by their names in the sort parameter.
type orders[T any] map[string]order[T]

// sorted gives rows as a link's sort asks, so that a table and its exports agree.
func (o orders[T]) sorted(rows []T, sort string) []T {
	key, descending := strings.CutPrefix(sort, "-")
	compare, known := o[key]
	if !known {
		return rows
	}
	direction := 1
	if descending {
		direction = -1
	}
	return lists.Sorted(rows, func(a, b T) int { return compare(a, b, direction) })
}

func by[T any, V cmp.Ordered](value func(T) V) order[T] {
	return func(a, b T, direction int) int { return direction * cmp.Compare(value(a), value(b)) }
}

// byOptional puts absent values last in either direction.
func byOptional[T any](value func(T) *float64) order[T] {
	return func(a, b T, direction int) int {
		x, y := value(a), value(b)
		if x == nil || y == nil {
			return lists.FalseFirst(x == nil, y == nil)
		}
		return direction * cmp.Compare(*x, *y)
	}
}

func byTruth[T any](value func(T) bool) order[T] {
	return func(a, b T, direction int) int { return direction * lists.FalseFirst(value(a), value(b)) }
}

func byRunID[T any](run func(T) *result.Run) order[T] {
	return func(a, b T, direction int) int { return direction * result.CompareIDs(run(a).ID, run(b).ID) }
}

// readingOrders are the columns that the calculator and the comparison share.
func readingOrders[T any](reading func(T) *Reading) orders[T] {
	return orders[T]{
		"series": by(func(row T) string { return reading(row).Label }),
		"price":  byOptional(func(row T) *float64 { return reading(row).Price }),
		"tput":   byOptional(func(row T) *float64 { return reading(row).Tput }),
		"cost":   byOptional(func(row T) *float64 { return reading(row).Cost }),
		"mw":     byOptional(func(row T) *float64 { return reading(row).TputPerMW }),
	}
}

// Listed gives the rows in the table's order.
func (r *Ranking) Listed() []*Ranked {
	o := readingOrders(func(row *Ranked) *Reading { return &row.Reading })
	o["rank"] = byOptional(func(row *Ranked) *float64 { return Optional(float64(row.Rank), row.Rank > 0) })
	o["gpus"] = byOptional(func(row *Ranked) *float64 { return row.Fleet.GPUs })
	o["users"] = byOptional(func(row *Ranked) *float64 { return row.Fleet.Users })
	o["month"] = byOptional(func(row *Ranked) *float64 { return row.Fleet.MonthlyCost })
	return o.sorted(r.Rows, r.Link.Sort)
}

// Listed gives the rows in the table's order, with those that are off in the legend.
func (r *Comparison) Listed() []*SideReading {
	o := readingOrders(func(row *SideReading) *Reading { return &row.Reading })
	o["target"] = by(func(row *SideReading) float64 { return row.Target })
	o["side"] = by(func(row *SideReading) string { return row.Side.Name })
	o["ratio"] = byOptional(func(row *SideReading) *float64 { return row.Ratio })
	return o.sorted(r.Rows, r.Link.Sort)
}

// Listed gives the rows in the table's order, with those that are off in the legend.
func (r *History) Listed() []*Measurement {
	return orders[*Measurement]{
		"date": func(a, b *Measurement, direction int) int {
			return direction * curve.Rank(a.At.Trace.Run, b.At.Trace.Run)
		},
		"series": by(func(m *Measurement) string { return m.Label }),
		"value":  byOptional(func(m *Measurement) *float64 { return m.Value }),
		"change": byOptional(func(m *Measurement) *float64 { return m.ChangePct }),
		"run":    byRunID(func(m *Measurement) *result.Run { return m.At.Trace.Run }),
	}.sorted(r.Rows, r.Link.Sort)
}

// Listed gives the evals in the table's order, with those that are off in the legend.
func (r *Evals) Listed() []*Eval {
	return orders[*Eval]{
		"result":    byTruth(func(e *Eval) bool { return e.Passed }),
		"series":    by(func(e *Eval) string { return e.Label }),
		"setup":     by(func(e *Eval) string { return e.Setup }),
		"conc":      byOptional(func(e *Eval) *float64 { return Optional(float64(e.Source.Conc), e.Conc != nil) }),
		"task":      by(func(e *Eval) string { return e.Task + " " + e.ScoreName }),
		"score":     by(func(e *Eval) float64 { return e.Score }),
		"se":        byOptional(func(e *Eval) *float64 { return e.StdErr }),
		"threshold": by(func(e *Eval) float64 { return e.Threshold }),
		"n":         byOptional(func(e *Eval) *float64 { return e.N }),
		"date":      by(func(e *Eval) string { return e.Source.Run.Date }),
		"run":       byRunID(func(e *Eval) *result.Run { return e.Source.Run }),
	}.sorted(r.Evals, r.Link.Sort)
}

// Listed gives the rates in the table's order.
func (r *Reliability) Listed() []JobRate {
	return orders[JobRate]{
		"hardware":  by(func(j JobRate) string { return r.Hardware(j.Hardware).Label }),
		"rate":      by(func(j JobRate) float64 { return j.Percent }),
		"succeeded": by(func(j JobRate) int { return j.Succeeded }),
		"failed":    by(func(j JobRate) int { return j.Total - j.Succeeded }),
		"total":     by(func(j JobRate) int { return j.Total }),
	}.sorted(r.Rates, r.Link.Sort)
}

// ListedPoint is a row of the table under the chart of curves.
type ListedPoint struct {
	*curve.Placed
	Of    *Curve
	Label string
	// PastCutoff says that the chart leaves it out.
	PastCutoff bool
}

// Listed gives the points in the table's order, with those that are off in the legend or past a cut-off.
func (r *Curves) Listed() []ListedPoint {
	var rows []ListedPoint
	for _, c := range r.Curves {
		label, start := r.Label(c.CurveKey), len(rows)
		for i := range c.PastCutoff {
			rows = append(rows, ListedPoint{Placed: &c.PastCutoff[i], Of: c, Label: label, PastCutoff: true})
		}
		for i := range c.Shown {
			rows = append(rows, ListedPoint{Placed: &c.Shown[i], Of: c, Label: label})
		}
		slices.SortStableFunc(rows[start:], func(a, b ListedPoint) int { return cmp.Compare(a.X, b.X) })
	}
	other := r.OtherAxis()
	return orders[ListedPoint]{
		"series":     by(func(p ListedPoint) string { return p.Label }),
		"setup":      by(func(p ListedPoint) string { return p.Setup() }),
		"conc":       by(func(p ListedPoint) int { return p.Conc }),
		"gpus":       by(func(p ListedPoint) int { return p.GPUs }),
		"y":          by(func(p ListedPoint) float64 { return p.Y }),
		"x":          by(func(p ListedPoint) float64 { return p.X }),
		other.Suffix: byOptional(func(p ListedPoint) *float64 { return Optional(other.Value(p.Point.Point)) }),
		"frontier":   byTruth(func(p ListedPoint) bool { return p.Frontier }),
		"date":       by(func(p ListedPoint) string { return p.Run.Date }),
		"run":        byRunID(func(p ListedPoint) *result.Run { return p.Run }),
	}.sorted(rows, r.Link.Sort)
}

// VisiblePoints gives the table's rows that are on in the legend.
func (r *Curves) VisiblePoints() []ListedPoint {
	return lists.Keep(r.Listed(), func(p ListedPoint) bool { return !p.Of.Hidden })
}

// OtherAxis is the latency that the table gives beside the chart's two axes.
func (r *Curves) OtherAxis() catalog.Axis {
	other := catalog.Axis{Family: catalog.TTFT, Stat: r.Axes.X.Stat}
	if r.Axes.X.Family == catalog.TTFT || r.Axes.Y.Field == other.Field() {
		other.Family = catalog.Interactivity
	}
	return other
}
