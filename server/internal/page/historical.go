package page

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

// Historical is /historical.
func Historical(r *query.History) Page {
	s := r.Selection
	form := subjectForm(&r.Common, link.Historical,
		metricField(lists.Keep(r.Loaded.Metrics(), func(m catalog.Metric) bool { return !m.Diagnostic })),
		targetField("Target, tok/s/user"),
		fromField("From"),
		toField("To"),
		dateField(s, "g_rundate"),
		followingBest(r.Link, r.BestByDefault, filterMenu(s, r.Loaded, seriesField(s))),
		runsMenu(r.Link),
		assumptionsMenu(&r.Common, ttftField(s), statField(&r.Common, r.Loaded)),
		menu("Display", bestToggle(r.Link), logToggle(r.Link), contrastToggle(r.Link)),
	)
	p := startExplorer(&r.Common, "History", link.Historical, form)
	if r.Empty != nil {
		return explorerPage(&r.Common, "History", p)
	}
	p.Grounds = words.Join(" ", r.Beyond, p.Grounds)
	series := historySeries(r)
	if slices.ContainsFunc(r.Rows, func(m *query.Measurement) bool { return partlyDrawn(m.ChangePct, m.DrawnChangePct) }) {
		p.Notes = append(p.Notes, "A change counts as far as measured points back it. Where the values differ by more, the table says so.")
	}
	if len(series) > 0 {
		p.Figure = historyFigure(r, series)
	}
	p.Sections = append(p.Sections, historyTables(r)...)
	page := explorerPage(&r.Common, "History · "+r.Subject(), p)
	page.caveats = append(page.caveats, r.Beyond)
	return page
}

func historyTables(r *query.History) []views.Section {
	y := r.Axes.Y
	columns := []column[*query.Measurement]{
		cellColumn("Series", func(m *query.Measurement) views.Cell {
			return views.Cell{Text: m.Label, Sub: reachNote(m.At), Wrap: true}
		}).sortKey("series"),
		textColumn("Date", func(m *query.Measurement) string { return m.At.Trace.Run.Date }).sortKey("date"),
		figureColumn(y.Title(), func(m *query.Measurement) views.Cell { return views.Cell{Text: metricAt(m.At, y)} }).sortKey("value"),
		figureColumn("Change", func(m *query.Measurement) views.Cell { return stepCell(r, m) }).sortKey("change"),
		cellColumn("Review", func(m *query.Measurement) views.Cell { return runCell(m.At.Trace.Run) }).sortKey("run"),
	}
	legend := func(m *query.Measurement) (string, bool) { return m.Item, m.Hidden }
	rows := r.Listed()
	all := views.Section{Title: "Every measurement", Table: sortable(r.Link, link.Historical, rows, legend, columns...)}
	steps := lists.Keep(rows, func(m *query.Measurement) bool { return m.Step })
	if len(steps) == 0 {
		return []views.Section{all}
	}
	columns = append(columns, proseColumn("Changelog", func(m *query.Measurement) string { return m.Changelog }))
	table := sortable(r.Link, link.Historical, steps, nil, columns...)
	table.ID = "" // the other is the main one
	const extent = "Of every series, whether or not it is on in the legend."
	return []views.Section{{ID: "steps", Title: fmt.Sprintf("Steps beyond ±%g%%", r.Band()), Text: extent, Table: table}, all}
}

func stepCell(r *query.History, m *query.Measurement) views.Cell {
	cell := changeCell(m.ChangePct, r.Band(), r.Axes.Y.LowerIsBetter)
	if m.OtherDataset {
		cell.Sub = "another dataset"
	} else if partlyDrawn(m.ChangePct, m.DrawnChangePct) {
		cell.Sub = "drawn " + review.Percent(*m.DrawnChangePct)
	}
	if m.ChangeIsThin {
		cell.Text = roughChange(*m.ChangePct, true)
	}
	if !m.Step {
		cell.Tone = views.Plain
	}
	return cell
}

func historyFigure(r *query.History, series []views.Series) *views.Figure {
	published := lists.Keep(r.Rows, func(m *query.Measurement) bool { return m.Place < 0 })
	dates := period(r.Link, lists.Map(published, func(m *query.Measurement) *result.Run { return m.At.Trace.Run }))
	return asMainChart(&r.Common, link.Historical, &views.Figure{
		Stamp:      stampOf(&r.Common, link.Historical, dates, basisOf(&r.Common)),
		ID:         "chart",
		Title:      fmt.Sprintf("%s at %g tok/s/user", r.Axes.Y.Label, r.Target),
		Subtitle:   r.Subject(),
		X:          timeAxis,
		Y:          views.Axis{Title: r.Axes.Y.Title(), Scale: yScale(r.Link)},
		LineLabels: r.Link.LineLabels.Or(true),
		Series:     series,
	}, "i_active")
}

// historySeries gives a series for each legend entry that has a value to draw.
func historySeries(r *query.History) []views.Series {
	rows := lists.Sorted(r.Rows, func(a, b *query.Measurement) int {
		return cmp.Or(
			query.LinkedFirst(a.Place, b.Place),
			lists.FalseFirst(a.Hidden, b.Hidden),
			r.CompareHardware(a.At.Trace.Hardware, b.At.Trace.Hardware),
		)
	})
	groups := lists.Groups(rows, func(m *query.Measurement) string { return m.Item })
	groups = lists.Keep(groups, func(group []*query.Measurement) bool {
		return slices.ContainsFunc(group, func(m *query.Measurement) bool { return m.Value != nil })
	})
	var keys []result.CurveKey
	leaders := map[result.CurveKey]bool{}
	for _, group := range groups {
		key := group[0].At.Trace.CurveKey
		keys = append(keys, key)
		leaders[key] = leaders[key] || group[0].Leads
	}
	colours := newPalette(&r.Common, keys, leaders)
	series := lists.Map(groups, func(group []*query.Measurement) views.Series { return stepSeries(r, colours, group) })
	colourLinked(series)
	return series
}

// stepSeries holds each value level until the next run, as a slope between two
// runs would show values that nobody measured.
func stepSeries(r *query.History, colours palette, rows []*query.Measurement) views.Series {
	first := rows[0]
	t := first.At.Trace
	s := views.Series{
		ID:     first.Item,
		Key:    t.Series(),
		Name:   first.Label,
		Group:  r.Hardware(t.Hardware).Vendor,
		Hidden: first.Hidden,
		Style:  colours.style(t.CurveKey),
	}
	if first.Hidden {
		s.Group += ", more series"
	}
	if first.Place >= 0 {
		s = ofNamedRun(&r.Common, s, t.Run)
	}
	// held is the value that stands so far, and line the part that draws it.
	held, line := gap, &s.Line
	if first.Standing != nil && r.Link.From != "" {
		held = [2]float64{float64(result.DayStart(r.Link.From).UnixMilli()), *first.Standing}
	}
	for _, m := range rows {
		run := m.At.Trace.Run
		x := max(millis(run), held[0]) // a staged run ranks last, whatever its date
		next := [2]float64{x, math.NaN()}
		if m.Value != nil {
			next[1] = *m.Value
		}
		if !math.IsNaN(held[1]) {
			*line = append(*line, held, [2]float64{x, held[1]}, next)
		}
		before := line
		line = &s.Line
		if m.Thin {
			line = &s.Thin
		}
		if line != before && len(*before) > 0 {
			*before = append(*before, gap)
		}
		held = next
		if m.Value == nil {
			continue
		}
		mark := views.Mark{X: x, Y: *m.Value, Flagged: m.Step, Minor: m.Thin, Href: run.Path()}
		mark.Tip = append([]string{query.Said(m.At, r.Axes.Y)}, runTip(run)...)
		if m.Step {
			firstLine, _, _ := strings.Cut(m.Changelog, "\n")
			mark.Label = roughChange(*m.ChangePct, m.ChangeIsThin)
			mark.Tip = append(mark.Tip, "Step: "+mark.Label+" "+firstLine)
		}
		if partlyDrawn(m.ChangePct, m.DrawnChangePct) {
			mark.Tip = append(mark.Tip, "Change: "+review.Percent(*m.DrawnChangePct)+" drawn, "+review.Percent(*m.ChangePct)+" backed")
		}
		s.Marks = append(s.Marks, mark)
	}
	return s
}
