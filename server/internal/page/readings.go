package page

import (
	"fmt"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/views"
)

// metricAt writes a metric of a reading, marked as a bound if that is what it is.
func metricAt(at curve.Reading, m catalog.Metric) string {
	value, ok := at.Metric(m)
	switch {
	case !ok:
		return dash
	case at.Reach == curve.Within:
		return words.Number(value)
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
		return fmt.Sprintf("cannot reach %g: measured from %s to %s tok/s/user", at.Target, words.Number(lo), words.Number(hi))
	case curve.Faster:
		return fmt.Sprintf("a bound: its slowest point gives %s tok/s/user", words.Number(lo))
	}
	return ""
}

func seriesColumn(label string, q link.Query) column[*query.Reading] {
	return cellColumn(label, func(r *query.Reading) views.Cell {
		return views.Cell{Text: r.Label, Sub: reachNote(r.Reading), Href: curvesOf(q, r.Trace.CurveKey)}
	}).sortKey("series")
}

func metricColumn(label string, m catalog.Metric) column[*query.Reading] {
	c := optionalColumn(label+" ("+m.Unit+")", func(r *query.Reading) (float64, bool) { return valueOf(r.Exact(m)) })
	return c.shownAs(func(r *query.Reading) views.Cell { return views.Cell{Text: metricAt(r.Reading, m)} })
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
