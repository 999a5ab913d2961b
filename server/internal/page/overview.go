package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

// Overview is /compare until sides are chosen.
func Overview(r *query.Overview) Page {
	p := startExplorer(&r.Common, "Overview", link.Compare, overviewForm(r))
	if r.Empty == nil {
		const help = "Each cell is that hardware's best curve, with its change since %s. The best of a row is marked. " +
			"Choose a cell to set its curves against %s. ≥ and ≤ mark a bound: the series was measured only at higher speeds."
		p.Sections = []views.Section{{
			ID:    "overview",
			Title: fmt.Sprintf("%s at %g tok/s/user, %s", r.Metric.Title(), r.Link.Targets[0], r.Scenario().Name()),
			Text:  fmt.Sprintf(help, r.Since, r.Hardware(r.Link.Reference).Label),
			Table: overviewTable(r),
		}}
	}
	return explorerPage(&r.Common, "Overview", p)
}

func overviewForm(r *query.Overview) views.Form {
	s := r.Selection
	precision := precisionField(s)
	if len(r.Link.Precisions) == 0 {
		precision.Label += ": any"
	}
	return makeForm(r.Link, link.Compare,
		scenarioField(s.Offered()),
		precision,
		targetField("Target, tok/s/user"),
		selectField("i_metric", "Show", costOption, throughputOption),
		tierField(s),
		selectField("ref", "Cells compare with", hardwareOptions(s, r.Columns)...),
		selectField("compare", "Change over",
			option("7d", "7 days"), option("30d", "30 days"), option("60d", "60 days"), option("90d", "90 days")),
		dateField(s, "g_rundate"),
		sidesMenu(s),
		filterMenu(s, r.Loaded),
		runsMenu(r.Link),
	)
}

func overviewTable(r *query.Overview) *views.Table {
	columns := []column[[]*query.Cell]{cellColumn("Model", func(row []*query.Cell) views.Cell {
		q := r.Link.Carried()
		q.Model = row[0].Trace.Model
		return views.Cell{Text: modelName(r.Catalog(), q.Model), Href: q.URL(link.Calculator)}
	})}
	for _, hardware := range r.Columns {
		columns = append(columns, cellColumn(r.Hardware(hardware).Label, func(row []*query.Cell) views.Cell {
			at := slices.IndexFunc(row, func(c *query.Cell) bool { return c.Trace.Hardware == hardware })
			if at < 0 {
				return views.Cell{Text: dash, Tone: views.Quiet}
			}
			return overviewCell(r, row[at], row)
		}))
	}
	return tabulate(r.Rows(), columns...)
}

func overviewCell(r *query.Overview, c *query.Cell, row []*query.Cell) views.Cell {
	t := c.Trace
	// The column names the hardware.
	engine := strings.TrimPrefix(r.Catalog().SeriesLabel(t.Hardware, t.Framework, t.Spec), r.Hardware(t.Hardware).Label+" ")
	cell := views.Cell{Href: r.Comparing(c, row).URL(link.Compare), Sub: engine + " " + strings.ToUpper(t.Precision)}
	if _, known := c.Metric(r.Metric); !known {
		cell.Tone = views.Quiet
		cell.Text = "no price"
		if c.Reach == curve.Unreachable {
			cell.Text = "tops out at " + words.Number(c.Fastest)
		}
		return cell
	}
	cell.Text = metricAt(c.Reading.Reading, r.Metric)
	if change := r.ChangeOf(c); change != nil {
		cell.Sub += "\n" + review.Percent(*change)
	}
	if r.IsBest(c, row) {
		cell.Text += " best"
		cell.Tone = views.Good
		cell.Badge = true
	}
	return cell
}
