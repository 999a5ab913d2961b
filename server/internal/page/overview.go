package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// Overview is /compare until sides are chosen.
func Overview(r *query.Overview) Page {
	p := startExplorer(&r.Common, "Overview", link.Compare, overviewForm(r))
	if r.Empty == nil {
		const help = "Each cell is that hardware's best curve, with its change since %s. The best of a row is marked. " +
			"Choose a cell to set its curves against %s. ≥ and ≤ mark a bound: the series was measured only at higher speeds."
		title := fmt.Sprintf("%s at %g tok/s/user, %s", r.Metric.Title(), r.Link.Targets[0], r.Scenario().Name())
		answer, rough := overviewAnswer(r)
		p.Answer = answer
		p.Grounds = words.Join(" ", groundsOf(&r.Common, r.Pricing, false), rough, p.Grounds)
		p.Sections = titled(views.Section{
			ID:    "overview",
			Title: title,
			Text:  fmt.Sprintf(help, r.Since, r.Hardware(r.Link.Reference).Label),
			Table: overviewTable(r),
		}, overviewChart(r))
	}
	page := explorerPage(&r.Common, "Overview", p)
	page.Link = r.Question()
	ranked := page.Link
	ranked.Metric = r.Link.Metric // so that the same hardware leads there
	page.Tabs = map[link.Page]link.Query{link.Calculator: ranked, link.Compare: r.Link}
	return page
}

// overviewForm ticks every precision for "any", so that a side chosen here is compared as its cell is.
func overviewForm(r *query.Overview) views.Form {
	s, q := r.Selection, r.Link
	q.Stat = q.For(link.Compare).Stat
	scenario := scenarioField(q, s.Offered())
	if all := query.PrecisionsOf(s.OfScenario()); len(q.Precisions) == 0 || slices.Equal(lists.Set(q.Precisions), all) {
		q.Precisions, scenario.Resets = all, "i_prec"
	}
	return makeForm(q, link.Compare,
		scenario,
		precisionField(s),
		targetField("Target, tok/s/user"),
		selectField("i_metric", "Show", costOption, throughputOption),
		tierField(&r.Common),
		selectField("ref", "Cells compare with", hardwareOptions(s, r.Columns)...),
		selectField("compare", "Change over",
			option("7d", "7 days"), option("30d", "30 days"), option("60d", "60 days"), option("90d", "90 days")),
		dateField(s, "g_rundate"),
		sidesMenu(&r.Common, false),
		filterMenu(s, r.Loaded),
		runsMenu(r.Link),
		assumptionsMenu(&r.Common, ttftField(s), statField(&r.Common, r.Loaded)),
	)
}

// overviewAnswer names the best hardware for each model, be its figure a value or a bound, and says which of those are rough.
func overviewAnswer(r *query.Overview) (text, rough string) {
	const shown = 3
	var leads []string
	for _, row := range r.Rows() {
		if at := slices.IndexFunc(row, func(c *query.Cell) bool { return r.IsBest(c, row) }); at >= 0 {
			t := row[at].Trace
			if len(leads) < shown {
				rough = words.Join(" ", rough, roughness(&row[at].Reading))
			}
			leads = append(leads, fmt.Sprintf("%s leads on %s with %s in %s", r.Hardware(t.Hardware).Label, modelName(r.Catalog(), t.Model),
				query.Said(row[at].Reading.Reading, r.Metric), strings.ToUpper(t.Precision)))
		}
	}
	if leads == nil {
		return fmt.Sprintf("At %g tok/s/user, no model has figures to set against each other.", r.Link.Targets[0]), ""
	}
	text = fmt.Sprintf("At %g tok/s/user, %s.", r.Link.Targets[0], strings.Join(lists.First(leads, shown), "; "))
	if more := len(leads) - shown; more > 0 {
		text += " The table marks the best for " + words.Plural(more, "more model") + "."
	}
	return text, rough
}

// overviewChart has a row for each model, and a mark for each hardware.
func overviewChart(r *query.Overview) views.Section {
	f := &views.Figure{
		ID:       "overview-chart",
		Title:    fmt.Sprintf("%s at %g tok/s/user", r.Metric.Label, r.Link.Targets[0]),
		Subtitle: "Each hardware's best curve · " + r.Scenario().Name(),
		X:        views.Axis{Title: r.Metric.Title(), Scale: views.Log},
		Stamp:    stampOf(&r.Common, link.Compare, moment(r.Selection), r.Basis),
		Wide:     true,
	}
	rows := r.Rows()
	f.Y.Names = lists.Map(rows, func(row []*query.Cell) string { return modelName(r.Catalog(), row[0].Trace.Model) })
	for column, hardware := range r.Columns {
		s := views.Series{
			ID:    hardware,
			Name:  r.Hardware(hardware).Label,
			Style: hardwareStyle(&r.Common, result.CurveKey{Hardware: hardware}),
		}
		s.Symbol = views.RunStyle(column, 0).Symbol
		for i, row := range rows {
			at := slices.IndexFunc(row, func(c *query.Cell) bool { return c.Trace.Hardware == hardware && c.Claim != nil })
			if at < 0 {
				continue
			}
			c := row[at]
			s.Marks = append(s.Marks, views.Mark{
				X:     *c.Claim,
				Y:     float64(i) + 0.7*((float64(column)+0.5)/float64(len(r.Columns))-0.5),
				Bound: c.Reach == curve.Faster,
				Label: s.Name + " " + strings.ToUpper(c.Trace.Precision) + " " + metricAt(c.Reading.Reading, r.Metric),
				Href:  r.Comparing(c, row).URL(link.Compare),
				Tip:   slices.Insert(readingTip(&c.Reading, r.Metric), 1, c.Label),
			})
		}
		if s.Marks != nil {
			f.Series = append(f.Series, s)
		}
	}
	if f.Series == nil {
		return views.Section{}
	}
	return views.Section{ID: "drawn", Title: "The same, drawn", Figures: []*views.Figure{f}}
}

func overviewTable(r *query.Overview) *views.Table {
	columns := []column[[]*query.Cell]{cellColumn("Model", func(row []*query.Cell) views.Cell {
		q := r.OfModel(row[0].Trace.Model).For(link.Calculator)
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
		cell.Sub += "\n" + roughChange(*change, c.ChangeIsThin)
	}
	if r.IsBest(c, row) {
		cell.Text += " best"
		cell.Tone = views.Good
		cell.Badge = true
	}
	return cell
}
