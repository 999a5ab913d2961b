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
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

// Compare is /compare, once sides are chosen.
func Compare(r *query.Comparison) Page {
	s := r.Selection
	form := subjectForm(&r.Common, link.Compare,
		sidesMenu(s),
		targetField("Targets, tok/s/user"),
		tierField(s),
		dateField(s, "g_rundate"),
		filterMenu(s, r.Loaded),
		runsMenu(r.Link),
		assumptionsMenu("Assumptions"),
	)
	p := startExplorer(&r.Common, "Compare", link.Compare, form)
	if r.Empty != nil {
		return explorerPage(&r.Common, "Compare", p)
	}
	p.Answer = compareAnswer(r)
	p.Figure = compareFigure(r)
	p.Sections = append(p.Sections, views.Section{Title: "At the target", Table: compareTable(r)})
	if len(r.Sides) > 1 {
		p.Sections = append(p.Sections, ratioSection(r), differencesSection(r))
	}
	names := lists.Map(r.Sides, func(side *query.Side) string { return side.Name })
	return explorerPage(&r.Common, strings.Join(names, " vs "), p)
}

// compareAnswer says which side is ahead at the first target, by how much, and
// whether the gap is closing.
func compareAnswer(r *query.Comparison) string {
	text := fmt.Sprintf("At %g tok/s/user, %s", r.Link.Targets[0], leadSentence(r))
	for _, row := range r.AtFirstTarget() {
		switch row.Reach {
		case curve.Unreachable:
			text += fmt.Sprintf(" %s %s.", row.Side.Name, reachNote(row.Reading.Reading))
		case curve.Faster:
			text += fmt.Sprintf(" %s gives at least %s: %s gives that at %s tok/s/user, and was measured no slower.",
				row.Side.Name, words.Number(row.Value), row.Label, words.Number(row.Slowest))
		}
	}
	return text
}

var courses = map[query.Course]string{
	query.Steady:       "the gap is steady",
	query.Closing:      "the gap is closing",
	query.Widening:     "the gap is widening",
	query.ChangedHands: "the lead has changed hands",
}

func leadSentence(r *query.Comparison) string {
	if len(r.Ranking) == 0 {
		return "no side has a measured range that spans the target."
	}
	first := r.Ranking[0]
	if len(r.Ranking) == 1 {
		return fmt.Sprintf("%s gives %s tok/s/GPU.", first.Side.Name, words.Number(first.Value))
	}
	second := r.Ranking[1]
	ratio := first.Value / second.Value
	text := fmt.Sprintf("%s gives %s the throughput per GPU of %s (%s against %s tok/s/GPU)",
		first.Side.Name, times(ratio), second.Side.Name, words.Number(first.Value), words.Number(second.Value))
	if first.Cost != nil && second.Cost != nil {
		text += fmt.Sprintf(", at $%s against $%s per million tokens", words.Number(*first.Cost), words.Number(*second.Cost))
	}
	text += "."
	if 100*(ratio-1) <= r.Band() {
		text += " That is within the noise band."
	}
	if r.Trend != nil {
		text += fmt.Sprintf(" On %s it was %s, so %s.", r.Trend.Date, times(r.Trend.Ratio), courses[r.Trend.Course])
	}
	return text
}

func compareTable(r *query.Comparison) *views.Table {
	columns := []column[*query.SideReading]{
		numberColumn("Target (tok/s/user)", func(row *query.SideReading) float64 { return row.Target }).sortKey("target"),
		textColumn("Side", func(row *query.SideReading) string { return row.Side.Name }).sortKey("side"),
	}
	series := []column[*query.Reading]{seriesColumn("Its best curve there", r.Link)}
	shared := slices.Concat(series, figureColumns(r.Pricing), evidenceColumns())
	columns = append(columns, columnsOf(shared, func(row *query.SideReading) *query.Reading { return &row.Reading })...)
	legend := func(row *query.SideReading) (string, bool) { return row.Side.ID, row.Side.Hidden }
	return sortable(r.Link, link.Compare, r.Rows, legend, columns...)
}

// differencesSection sets out the setups behind the figures at the first target.
func differencesSection(r *query.Comparison) views.Section {
	section := views.Section{Title: "What differs"}
	section.Text = fmt.Sprintf("The setups of the measured points around %g tok/s/user.", r.Link.Targets[0])
	found := r.Differences()
	if len(found) == 0 {
		section.Text += " Nothing that the rows record differs."
		return section
	}
	columns := []column[review.Difference]{textColumn("Differs in", func(d review.Difference) string { return d.Aspect })}
	for i, side := range r.Sides {
		columns = append(columns, proseColumn(side.Name, func(d review.Difference) string { return d.Sides[i] }))
	}
	section.Table = tabulate(found, columns...)
	return section
}
