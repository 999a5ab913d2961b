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
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

// crowdedHistory is the most lines that can be told apart at full strength.
const crowdedHistory = 10

// Historical is /historical.
func Historical(r *query.History) Page {
	s := r.Selection
	form := subjectForm(&r.Common, link.Historical,
		metricField(lists.Keep(r.Loaded.Metrics(), func(m catalog.Metric) bool { return !m.Diagnostic })),
		targetField("Target, tok/s/user"),
		fromField("From"),
		toField("To"),
		filterMenu(s, r.Loaded, seriesField(s)),
		runsMenu(r.Link),
		assumptionsMenu("Display", logToggle(r.Link), contrastToggle(r.Link)),
	)
	p := startExplorer(&r.Common, "History", link.Historical, form)
	if r.Empty != nil {
		return explorerPage(&r.Common, "History", p)
	}
	series := historySeries(r)
	if lists.Count(series, func(s views.Series) bool { return !s.Hidden }) > crowdedHistory {
		leaders := r.Leaders()
		for i, s := range series {
			series[i].Faded = s.Key != "" && !leaders[s.ID]
		}
		p.Notes = append(p.Notes, "Each hardware's leading series is drawn in full, and the others faintly.")
	}
	if slices.ContainsFunc(r.Rows, func(m *query.Measurement) bool { return partlyDrawn(m.ChangePct, m.DrawnChangePct) }) {
		p.Notes = append(p.Notes, "A change counts as far as measured points back it. Where the values differ by more, the table says so.")
	}
	if len(series) > 0 {
		p.Figure = historyFigure(r, series)
	}
	p.Sections = append(p.Sections, historyTables(r)...)
	return explorerPage(&r.Common, "History · "+r.Subject(), p)
}

func historyTables(r *query.History) []views.Section {
	y := r.Axes.Y
	value := optionalColumn(y.Title(), func(m *query.Measurement) (float64, bool) { return valueOf(m.Value) })
	change := optionalColumn("Change", func(m *query.Measurement) (float64, bool) { return valueOf(m.ChangePct) })
	columns := []column[*query.Measurement]{
		textColumn("Date", func(m *query.Measurement) string { return m.At.Trace.Run.Date }).sortKey("date"),
		cellColumn("Series", func(m *query.Measurement) views.Cell {
			return views.Cell{Text: m.Label, Sub: reachNote(m.At)}
		}).sortKey("series"),
		value.shownAs(func(m *query.Measurement) views.Cell { return views.Cell{Text: metricAt(m.At, y)} }).sortKey("value"),
		change.shownAs(func(m *query.Measurement) views.Cell { return stepCell(r, m) }).sortKey("change"),
		cellColumn("Review", func(m *query.Measurement) views.Cell { return runCell(m.At.Trace.Run) }).sortKey("run"),
	}
	legend := func(m *query.Measurement) (string, bool) { return m.Item, m.Hidden }
	newest := lists.Sorted(r.Rows, func(a, b *query.Measurement) int { return curve.Rank(b.At.Trace.Run, a.At.Trace.Run) })
	all := views.Section{Title: "Every measurement", Table: sortable(r.Link, link.Historical, newest, legend, columns...)}
	steps := lists.Keep(newest, func(m *query.Measurement) bool { return m.Step })
	if len(steps) == 0 {
		return []views.Section{all}
	}
	columns = append(columns, proseColumn("Changelog", func(m *query.Measurement) string { return m.Changelog }))
	table := sortable(r.Link, link.Historical, steps, legend, columns...)
	return []views.Section{{ID: "steps", Title: fmt.Sprintf("Steps beyond ±%g%%", r.Band()), Table: table}, all}
}

func stepCell(r *query.History, m *query.Measurement) views.Cell {
	cell := changeCell(m.ChangePct, r.Band(), r.Axes.Y.LowerIsBetter)
	if m.OtherDataset {
		cell.Sub = "another dataset"
	} else if partlyDrawn(m.ChangePct, m.DrawnChangePct) {
		cell.Sub = "drawn " + review.Percent(*m.DrawnChangePct)
	}
	return cell
}

func historyFigure(r *query.History, series []views.Series) *views.Figure {
	return asMainChart(&r.Common, &views.Figure{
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
		return cmp.Or(b.Place-a.Place, r.CompareHardware(a.At.Trace.Hardware, b.At.Trace.Hardware))
	})
	groups := lists.Groups(rows, func(m *query.Measurement) string { return m.Item })
	series := lists.Map(groups, func(group []*query.Measurement) views.Series { return stepSeries(r, group) })
	return lists.Keep(series, func(s views.Series) bool { return len(s.Marks) > 0 })
}

// stepSeries holds each value level until the next run, as a slope between two
// runs would show values that nobody measured.
func stepSeries(r *query.History, rows []*query.Measurement) views.Series {
	first := rows[0]
	t := first.At.Trace
	s := views.Series{
		ID:     first.Item,
		Key:    t.Series(),
		Name:   first.Label,
		Group:  r.Hardware(t.Hardware).Vendor,
		Hidden: first.Hidden,
		Style:  hardwareStyle(&r.Common, t.CurveKey),
	}
	if first.Place >= 0 {
		s = ofNamedRun(s, t.Run, first.Place)
	}
	for _, m := range rows {
		run := m.At.Trace.Run
		x := millis(run)
		if len(s.Line) > 0 {
			last := s.Line[len(s.Line)-1]
			x = max(x, last[0]) // a staged run ranks last, whatever its date
			s.Line = append(s.Line, [2]float64{x, last[1]})
		}
		if m.Value == nil {
			s.Line = append(s.Line, [2]float64{x, math.NaN()})
			continue
		}
		mark := views.Mark{X: x, Y: *m.Value, Flagged: m.Step, Href: run.Path()}
		mark.Tip = append([]string{words.Number(*m.Value) + " " + r.Axes.Y.Unit}, runTip(run)...)
		if m.Step {
			firstLine, _, _ := strings.Cut(m.Changelog, "\n")
			mark.Label = review.Percent(*m.ChangePct)
			mark.Tip = append(mark.Tip, "Step: "+mark.Label+" "+firstLine)
		}
		if partlyDrawn(m.ChangePct, m.DrawnChangePct) {
			mark.Tip = append(mark.Tip, "Change: "+review.Percent(*m.DrawnChangePct)+" drawn, "+review.Percent(*m.ChangePct)+" backed")
		}
		s.Line = append(s.Line, [2]float64{x, mark.Y})
		s.Marks = append(s.Marks, mark)
	}
	return s
}
