package page

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

const hoursPerMonth = 730

// ranked is one series in the calculator.
type ranked struct {
	*reading
	// Rank is null for a series that does not span the target.
	Rank *int `json:"rank"`
	// The fleet is what c_mw buys.
	FleetGPUs  *float64 `json:"fleet_gpus,omitempty"`
	FleetUsers *float64 `json:"fleet_users,omitempty"`
	FleetCost  *float64 `json:"fleet_cost_per_month,omitempty"`
}

type calculator struct {
	*selection
	pricing
	tally  loaded
	latest []curve.Pick
	target float64
	// byCost ranks the cheapest first, and not the fastest.
	byCost bool
	rows   []*ranked
	empty  *views.Empty
}

// Calculator builds /calculator.
func Calculator(ctx context.Context, r Request) (Output, error) {
	v := &calculator{selection: selectCurves(r)}
	// A ranking holds what stands now, and never a curve that a named run has replaced.
	v.latest = curve.Latest(v.tracks, v.scope)
	var picks []curve.Pick
	for _, l := range append(v.namedLayers(true), &layer{picks: v.latest}) {
		for _, pick := range l.picks {
			if !slices.ContainsFunc(picks, func(known curve.Pick) bool { return known.CurveKey == pick.CurveKey && known.Run == pick.Run }) {
				picks = append(picks, pick)
			}
		}
	}
	_, err := v.load(ctx, picks, nil, &v.tally)
	if err != nil {
		return Output{}, err
	}
	v.noteNamedRuns(v.tracks, "curves of "+v.subject())
	if v.pricing, err = v.resolvePricing(calculatorTarget, v.tally.curves); err != nil {
		return Output{}, err
	}
	v.rank()
	v.noteHidden(&v.tally)
	v.explain(v.empty)
	switch r.Query.Format {
	case "json":
		return rowsOf(v.selection, v.axes, v.rows), nil
	case "csv":
		return Output{CSV: v.csv(), Name: v.models[0] + "_calculator"}, nil
	}
	return v.html(ctx)
}

func (v *calculator) rank() {
	metric, _ := catalog.LookupMetric(v.q.Metric)
	v.target, v.byCost = v.oneTarget(), metric.IsCost()
	v.q.Metric = choose(v.byCost, "y_costh", catalog.Throughput().Key)
	overCap := 0
	for _, t := range v.traceAll(v.tally.curves, v.axes) {
		row := &ranked{reading: v.describeReading(v.pricing, t.Read(v.target))}
		if latest, _ := curve.Find(v.latest, t.CurveKey); slices.Contains(v.named, t.Run) {
			row.label += " · run " + t.Run.ID
		} else if latest.Run != t.Run {
			row.label += " · " + t.Run.Date
		}
		if v.q.CostCap > 0 && row.Cost != nil && *row.Cost > v.q.CostCap {
			overCap++
			continue
		}
		v.rows = append(v.rows, v.withFleet(row))
	}
	// A bound never enters the ranking: it only follows it.
	tier := map[curve.Reach]int{curve.Faster: 2, curve.Unreachable: 3}
	slices.SortStableFunc(v.rows, func(a, b *ranked) int {
		key := func(r *ranked) (int, float64) {
			if value, ok := v.value(r); ok {
				return 0, choose(v.byCost, value, -value)
			}
			return max(tier[r.Reach], 1), -r.at.Value
		}
		groupA, valueA := key(a)
		groupB, valueB := key(b)
		return cmp.Or(groupA-groupB, cmp.Compare(valueA, valueB))
	})
	for i, row := range v.rows {
		if _, ok := v.value(row); ok {
			row.Rank = new(i + 1)
		}
	}
	if overCap > 0 {
		v.note("The cost cap of $%g hides %d series.", v.q.CostCap, overCap)
	}
	if n := len(keep(v.rows, func(r *ranked) bool { return r.Reach != curve.Within })); n > 0 {
		v.note("Not ranked: %d series measured only above or below %g tok/s/user.", n, v.target)
	}
	if len(v.rows) == 0 && overCap > 0 {
		v.empty = &views.Empty{Title: "Nothing to show", Text: fmt.Sprintf("Every series costs more than the cap of $%g per million tokens.", v.q.CostCap),
			Links: []views.Link{{Text: "Remove the cap", Href: v.q.With(func(q *link.Query) { q.CostCap = 0 }).URL(link.Calculator)}}}
	} else if len(v.rows) == 0 {
		v.empty = v.emptiness(link.Calculator, &v.tally)
	}
}

func (v *calculator) value(r *ranked) (float64, bool) { return deref(choose(v.byCost, r.Cost, r.Tput)) }

func (v *calculator) withFleet(row *ranked) *ranked {
	hardware, assumptions := row.at.Trace.Hardware, v.axes.Assumptions
	kw := v.catalog().KW(hardware, assumptions)
	if v.q.Megawatts == 0 || kw == 0 || row.Reach != curve.Within {
		return row
	}
	gpus := math.Floor(1000 * v.q.Megawatts / kw)
	// Every GPU of the fleet draws power, so the output rate is taken per all of them.
	output := catalog.Metric{Field: catalog.OutputRate}
	assumptions.AllGPUs = true
	rate, ok := row.at.Along(func(p *result.Point) (float64, bool) { return output.Measured(p, assumptions) })
	price := v.catalog().Price(hardware, v.tier, assumptions)
	row.FleetGPUs, row.FleetUsers, row.FleetCost = &gpus, optional(math.Floor(gpus*rate/v.target), ok), optional(gpus*price*hoursPerMonth, price > 0)
	return row
}

func (v *calculator) csv() [][]any {
	columns := mapped(v.csvColumns(v.pricing), func(c readingCSV) csvColumn[*ranked] {
		return csvColumn[*ranked]{c.header, func(r *ranked) any { return c.value(r.reading) }}
	})
	return csvOf(v.rows, append(columns,
		csvColumn[*ranked]{"Fleet Chips", func(r *ranked) any { return r.FleetGPUs }},
		csvColumn[*ranked]{"Fleet Users", func(r *ranked) any { return r.FleetUsers }},
		csvColumn[*ranked]{"Fleet Cost per Month ($)", func(r *ranked) any { return r.FleetCost }}))
}

func (v *calculator) html(ctx context.Context) (Output, error) {
	p, err := v.explorer(ctx, "Calculator", link.Calculator)
	if err != nil {
		return Output{}, err
	}
	p.Empty, p.Form = v.empty, makeForm(v.q, link.Calculator, append(v.subjectFields(),
		targetField("Target, tok/s/user"), selectField("i_metric", "Rank by", pairs(catalog.Throughput().Key, "Throughput per GPU", "y_costh", "Cost per token")),
		v.tierField(), v.dateField("g_rundate", v.tracks),
		menu("Budget", append([]views.Field{
			input(views.Number, "max_ttft", "Longest "+v.ttftAxis().Stat+" TTFT, seconds", ""),
			input(views.Number, "c_costcap", "Cost cap, $ per million tokens", ""),
			input(views.Number, "c_mw", "Power budget, megawatts", ""),
		}, assumptionFields()...)...),
		v.filterMenu(&v.tally), v.runsMenu())...)
	if v.empty == nil {
		p.Exports = v.exports(link.Calculator, v.newestDate())
		p.Answer = fmt.Sprintf("No series was measured on both sides of %g tok/s/user. The table gives each one's range.", v.target)
		if best := v.rows[0]; best.Rank != nil {
			p.Answer = fmt.Sprintf("At %g tok/s/user, %s leads with %s tok/s/GPU", v.target, best.label, number(*best.Tput))
			p.Answer += choose(best.Cost == nil, ".", " at $"+figure(deref(best.Cost))+" per million tokens.")
			p.Figure = v.figure()
		}
		p.Sections = append(p.Sections, views.Section{Title: "Every series", Table: v.table()})
	}
	return v.finish(p, "Calculator · "+v.subject()), nil
}

// barSeries draws one named row of a bar chart.
func barSeries(f *views.Figure, name string, style views.Style, value float64, label, href string, tip ...string) {
	row := float64(len(f.Y.Names))
	style.Dash, style.Bar = nil, true
	f.Y.Names = append(f.Y.Names, name)
	f.Series = append(f.Series, views.Series{ID: strconv.Itoa(len(f.Series)), Name: name, Style: style, Line: [][2]float64{{0, row}, {value, row}},
		Marks: []views.Mark{{X: value, Y: row, Label: label, Href: href, Tip: tip}}})
}

func (v *calculator) figure() *views.Figure {
	metric := choose(v.byCost, catalog.Cost(v.tier, catalog.TotalRate), catalog.Throughput())
	f := &views.Figure{ID: "chart", Title: fmt.Sprintf("%s at %g tok/s/user", metric.Label, v.target), Subtitle: v.subject(), X: views.Axis{Title: metric.Title()}}
	for _, row := range v.rows {
		if value, ok := v.value(row); ok {
			style := v.hardwareStyle(row.at.Trace.CurveKey)
			if at := slices.Index(v.named, row.at.Trace.Run); at >= 0 {
				style = views.RunStyle(at, at)
			}
			barSeries(f, row.label, style, value, number(value), v.curvesOf(row.at.Trace.CurveKey), number(value)+" "+metric.Unit, "Date: "+row.Date, "Run: "+row.RunID)
		}
	}
	return v.dress(f, "")
}

// curvesOf links to one series on the inference page.
func (s *selection) curvesOf(key result.CurveKey) string {
	return s.q.Carried().With(func(q *link.Query) {
		q.Model, q.Precisions, q.Active, q.Targets = key.Model, []string{key.Precision}, []string{key.Series()}, nil
	}).URL(link.Inference)
}

func (v *calculator) table() *views.Table {
	columns := []column[*ranked]{
		{key: "rank", label: "Rank", value: func(r *ranked) (float64, bool) { return float64(*cmp.Or(r.Rank, new(0))), r.Rank != nil }},
		{key: "series", label: "Series", cell: func(r *ranked) views.Cell {
			return views.Cell{Text: r.label, Sub: reachNote(r.at), Href: v.curvesOf(r.at.Trace.CurveKey)}
		}},
		{key: "price", label: "Price ($/GPU/h)", value: func(r *ranked) (float64, bool) {
			price := v.catalog().Price(r.at.Trace.Hardware, v.tier, v.axes.Assumptions)
			return price, price > 0
		}},
	}
	for _, c := range v.figureColumns() {
		wrapped := column[*ranked]{key: c.key, label: c.label, cell: func(r *ranked) views.Cell { return c.cell(r.reading) }}
		if c.value != nil {
			wrapped.value = func(r *ranked) (float64, bool) { return c.value(r.reading) }
		}
		columns = append(columns, wrapped)
	}
	if v.q.Megawatts > 0 {
		columns = slices.Insert(columns, 6,
			column[*ranked]{key: "gpus", label: fmt.Sprintf("GPUs in %g MW", v.q.Megawatts), value: func(r *ranked) (float64, bool) { return deref(r.FleetGPUs) }},
			column[*ranked]{key: "users", label: "Concurrent users", value: func(r *ranked) (float64, bool) { return deref(r.FleetUsers) }},
			column[*ranked]{key: "month", label: "Fleet cost ($/month)", value: func(r *ranked) (float64, bool) { return deref(r.FleetCost) }})
	}
	return sortable(v.q, link.Calculator, v.rows, nil, columns...)
}
