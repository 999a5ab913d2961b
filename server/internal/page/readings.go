package page

import (
	"fmt"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/views"
)

// metricAt writes a metric of a reading, marked as a bound or as thin if that is what it is.
func metricAt(at curve.Reading, m catalog.Metric) string {
	value, ok := at.Metric(m)
	switch {
	case !ok:
		return dash
	case at.Reach == curve.Within:
		return words.Rough(value, query.IsThin(at))
	case m.LowerIsBetter:
		return "≤ " + words.Number(value)
	}
	return "≥ " + words.Number(value)
}

// reachNote says why a reading is not a plain value.
func reachNote(at curve.Reading) string {
	lo, hi := at.Trace.Range()
	switch at.Reach {
	case curve.Unreachable:
		if lo == hi {
			return fmt.Sprintf("cannot reach %g: measured only at %s tok/s/user", at.Target, words.Number(lo))
		}
		return fmt.Sprintf("cannot reach %g: measured from %s to %s tok/s/user", at.Target, words.Number(lo), words.Number(hi))
	case curve.Faster:
		return fmt.Sprintf("a bound: its slowest point gives %s tok/s/user", words.Number(lo))
	}
	if query.IsThin(at) {
		return fmt.Sprintf("thin: between points at %s and %s tok/s/user", words.Number(at.Below.X), words.Number(at.Above.X))
	}
	return ""
}

func seriesColumn(label string, common *query.Common) column[*query.Reading] {
	return cellColumn(label, func(r *query.Reading) views.Cell {
		return views.Cell{Text: r.Label, Sub: reachNote(r.Reading), Href: curvesOf(common, r.Trace.CurveKey)}
	}).sortKey("series")
}

func metricColumn(label string, m catalog.Metric) column[*query.Reading] {
	return figureColumn(label+" ("+m.Unit+")", func(r *query.Reading) views.Cell { return views.Cell{Text: metricAt(r.Reading, m)} })
}

func figureColumns(p query.Pricing) []column[*query.Reading] {
	return []column[*query.Reading]{
		metricColumn("Throughput", catalog.Throughput()).sortKey("tput"),
		metricColumn("Cost", p.Cost()).sortKey("cost"),
		metricColumn("Per megawatt", catalog.PerMegawatt(catalog.TotalRate)).sortKey("mw"),
	}
}

// evidenceColumns give the measured points that a reading stands between, and their run.
func evidenceColumns() []column[*query.Reading] {
	return []column[*query.Reading]{
		cellColumn("Measured slower", func(r *query.Reading) views.Cell { return neighbourCell(r.Below) }),
		cellColumn("Measured faster", func(r *query.Reading) views.Cell { return neighbourCell(r.Above) }),
		cellColumn("Run", func(r *query.Reading) views.Cell {
			cell := runCell(r.Trace.Run)
			cell.Sub = words.Join(" · ", r.Trace.Run.Date, cell.Sub)
			return cell
		}),
	}
}

func neighbourCell(p *curve.Placed) views.Cell {
	if p == nil {
		return views.Cell{Text: dash}
	}
	return views.Cell{
		Text: words.Number(p.Y) + " at " + words.Number(p.X),
		Sub:  "concurrency " + count(p.Conc),
		Href: link.Point(p.ID).URL(),
	}
}

var (
	throughputOption = option(catalog.Throughput().Key, "Throughput per GPU")
	costOption       = option(query.CostKey, "Cost per token")
)

// rateAndCost words a reading: "8,413 tok/s/GPU at $0.0763 per million tokens", with the question's metric first.
func rateAndCost(r *query.Reading, p query.Pricing) string {
	rate := query.Said(r.Reading, catalog.Throughput())
	switch {
	case r.Cost == nil && r.CostBound == nil:
		return rate
	case p.Metric.IsCost():
		return query.Said(r.Reading, p.Cost()) + costJoin(r.Reach) + rate
	}
	return rate + costJoin(r.Reach) + query.Said(r.Reading, p.Cost())
}

// costJoin leads from a rate to its cost, or back. A bound starts with an "at" of its own.
func costJoin(reach curve.Reach) string {
	if reach == curve.Faster {
		return " for "
	}
	return " at "
}

// roughness says why a figure is thin, if it is.
func roughness(r *query.Reading) string {
	if !r.Thin {
		return ""
	}
	return fmt.Sprintf("%s is rough there: its frontier has no point %s tok/s/user.", r.Label, gapAround(r))
}

func gapAround(r *query.Reading) string {
	return "between " + words.Number(r.Below.X) + " and " + words.Number(r.Above.X)
}

func readingTip(r *query.Reading, m catalog.Metric) []string {
	tip := []string{query.Said(r.Reading, m), words.Capital(reachNote(r.Reading))}
	return append(lists.Keep(tip, isSaid), runTip(r.Trace.Run)...)
}
