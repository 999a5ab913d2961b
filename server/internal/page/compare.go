package page

import (
	"cmp"
	"fmt"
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

// Compare is /compare, once sides are chosen.
func Compare(r *query.Comparison) Page {
	s := r.Selection
	assumptions := []views.Field{ttftField(s), statField(&r.Common, r.Loaded)}
	if !r.Metric.IsCost() {
		assumptions = append(assumptions, logToggle(r.Link))
	}
	form := subjectForm(&r.Common, link.Compare,
		sidesMenu(&r.Common, r.SplitIsImplied),
		targetField("Targets, tok/s/user"),
		selectField("i_metric", "Show", throughputOption, costOption),
		tierField(&r.Common),
		dateField(s, "g_rundate"),
		filterMenu(s, r.Loaded),
		runsMenu(r.Link),
		assumptionsMenu(&r.Common, assumptions...),
	)
	p := startExplorer(&r.Common, "Compare", link.Compare, form)
	if r.Empty != nil {
		return explorerPage(&r.Common, "Compare", p)
	}
	p.Answer = compareAnswer(r)
	p.Grounds = words.Join(" ", groundsOf(&r.Common, r.Pricing, false), curvesBehind(r), p.Grounds)
	overview := views.Link{Text: "Every model and hardware", Href: query.OverviewOf(r.Link).URL(link.Compare)}
	p.Onward = slices.Concat(p.Onward, earlierLink(&r.Common), []views.Link{overview})
	p.Figure = compareFigure(r)
	p.Sections = append(p.Sections, views.Section{Title: "At the target", Table: compareTable(r)})
	if len(r.VisibleSides()) > 1 {
		p.Sections = append(p.Sections, ratioSection(r), differencesSection(r))
	}
	names := lists.Map(r.VisibleSides(), func(side *query.Side) string { return side.Name })
	return explorerPage(&r.Common, cmp.Or(strings.Join(names, " vs "), "Compare"), p)
}

// compareAnswer says which of the sides that are on is ahead at the first target, by how much, and whether the gap is closing.
func compareAnswer(r *query.Comparison) string {
	if len(r.VisibleSides()) == 0 {
		return "Every side is off in the legend."
	}
	text := fmt.Sprintf("At %g tok/s/user, %s", r.Link.Targets[0], leadSentence(r))
	for _, pair := range r.OtherPairs() {
		text += " " + r.Versus(pair[0], pair[1]) + "."
	}
	first, _ := r.Pair()
	for _, row := range r.AtFirstTarget() {
		switch {
		case row.Reach == curve.Unreachable:
			text += fmt.Sprintf(" %s %s.", row.Side.Name, reachNote(row.Reading.Reading))
		case row.Claim == nil:
			text += fmt.Sprintf(" %s has no price.", row.Side.Name)
		case row.Reach == curve.Faster && row == first:
			text += fmt.Sprintf(" %s did so at %s tok/s/user, and was measured no slower.", row.Side.Name, words.Number(row.Slowest))
		case row.Reach == curve.Faster:
			text += fmt.Sprintf(" %s %s: %s did so at %s tok/s/user, and was measured no slower.",
				row.Side.Name, query.Gives(row.Reading.Reading, r.Metric), row.Label, words.Number(row.Slowest))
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
	first, second := r.Pair()
	if first == nil {
		return "no side has a figure."
	}
	if second == nil {
		return first.Side.Name + " " + query.Verb(r.Metric) + " " + rateAndCost(&first.Reading, r.Pricing) + "."
	}
	against := func(m catalog.Metric) string {
		return query.Amount(first.Reading.Reading, m) + " against " + query.Said(second.Reading.Reading, m)
	}
	text := r.Versus(first, second) + " (" + against(r.Metric) + ")"
	_, isPriced := first.Metric(r.Cost())
	if r.Metric.IsCost() {
		ratio := words.Times(first.Value/second.Value, first.Thin || second.Thin)
		if first.Reach == curve.Faster {
			ratio = "at least " + ratio
		}
		text += ", and gives " + ratio + " its throughput per GPU (" + against(catalog.Throughput()) + ")"
	} else if isPriced && second.Cost != nil {
		text += "," + costJoin(first.Reach) + against(r.Cost())
	}
	text += "."
	if first.Reach == curve.Within && !r.IsBeyondNoise(*first.Claim, *second.Claim) {
		text += " That is within the noise band."
	}
	if r.Trend != nil {
		text += fmt.Sprintf(" On %s it was %s, so %s.", r.Trend.Date, words.Times(r.Trend.Ratio, false), courses[r.Trend.Course])
	}
	return text
}

// curvesBehind names the curve behind each figure of the answer, unless its side's name does, and says which are rough.
func curvesBehind(r *query.Comparison) string {
	first, second := r.Pair()
	rows := lists.Keep([]*query.SideReading{first, second}, func(row *query.SideReading) bool { return row != nil })
	curves := ""
	if slices.ContainsFunc(rows, func(row *query.SideReading) bool { return !strings.HasPrefix(row.Side.Name, row.Label) }) {
		curves = "That is " + strings.Join(lists.Map(rows, curveBehind), " against ") + "."
	}
	if second != nil && first.Thin && second.Thin {
		return words.Join(" ", curves, fmt.Sprintf("Both are rough there: their frontiers have no point %s, and %s tok/s/user.",
			gapAround(&first.Reading), gapAround(&second.Reading)))
	}
	rough := lists.Map(rows, func(row *query.SideReading) string { return roughness(&row.Reading) })
	return words.Join(" ", curves, words.Join(" ", rough...))
}

func curveBehind(row *query.SideReading) string {
	if n := len(row.Side.Traces); n > 1 && row.Side.IsRun() {
		return fmt.Sprintf("%s (the best there of the run's %d curves)", row.Label, n)
	}
	return row.Label
}

func compareTable(r *query.Comparison) *views.Table {
	readingOf := func(row *query.SideReading) *query.Reading { return &row.Reading }
	columns := []column[*query.SideReading]{
		proseColumn("Side", func(row *query.SideReading) string { return row.Side.Name }).sortKey("side"),
		numberColumn("Target (tok/s/user)", func(row *query.SideReading) float64 { return row.Target }).sortKey("target"),
	}
	series := seriesColumn("Its best curve there", &r.Common)
	columns = append(columns, columnsOf(slices.Insert(figureColumns(r.Pricing), 0, series), readingOf)...)
	if sides := r.VisibleSides(); len(sides) > 1 {
		label := metricName(r.Metric) + " ÷ that of " + sides[len(sides)-1].Name
		columns = append(columns, figureColumn(label, func(row *query.SideReading) views.Cell {
			if row.Ratio == nil {
				return views.Cell{Text: dash}
			}
			return views.Cell{Text: words.Times(*row.Ratio, row.RatioIsThin())}
		}).sortKey("ratio"))
	}
	columns = append(columns, columnsOf(evidenceColumns(), readingOf)...)
	legend := func(row *query.SideReading) (string, bool) { return row.Side.ID, row.Side.Hidden }
	return sortable(r.Link, link.Compare, r.Listed(), legend, columns...)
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
	for i, side := range r.VisibleSides() {
		columns = append(columns, proseColumn(side.Name, func(d review.Difference) string { return d.Sides[i] }))
	}
	section.Table = tabulate(found, columns...)
	return section
}
