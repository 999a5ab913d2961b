package page

import (
	"fmt"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/views"
)

// Calculator is /calculator.
func Calculator(r *query.Ranking) Page {
	p := startExplorer(&r.Common, "Calculator", link.Calculator, calculatorForm(r))
	if r.Empty == nil {
		p.Answer = calculatorAnswer(r)
		p.Grounds = words.Join(" ", groundsOf(&r.Common, r.Pricing, true), p.Grounds)
		if lead := r.Leader(); lead != nil {
			p.Grounds = words.Join(" ", p.Grounds, roughness(&lead.Reading))
			if lead.Replaced {
				p.Answer += " That curve is of an earlier date that you added, and has since been replaced."
			}
			p.Figure = calculatorFigure(r)
		}
		p.Sections = append(p.Sections, views.Section{Title: "Every series", Table: calculatorTable(r)})
	}
	return explorerPage(&r.Common, "Calculator · "+r.Subject(), p)
}

func calculatorForm(r *query.Ranking) views.Form {
	s := r.Selection
	return subjectForm(&r.Common, link.Calculator,
		targetField("Target, tok/s/user"),
		selectField("i_metric", "Rank by", throughputOption, costOption),
		tierField(&r.Common),
		dateField(s, "g_rundate"),
		menu("Budget",
			ttftField(s),
			input(views.Number, "c_costcap", link.Control("c_costcap"), ""),
			input(views.Number, "c_mw", link.Control("c_mw"), ""),
		),
		assumptionsMenu(&r.Common, statField(&r.Common, r.Loaded)),
		filterMenu(s, r.Loaded, seriesField(s)),
		runsMenu(r.Link),
	)
}

// calculatorAnswer leads with a bound that beats rank 1, as that series does at least so well at the target.
func calculatorAnswer(r *query.Ranking) string {
	lead, first := r.Leader(), r.First()
	if lead == nil {
		return whyNoRank(r)
	}
	text := fmt.Sprintf("At %g tok/s/user, %s leads with %s", r.Target, lead.Label, rateAndCost(&lead.Reading, r.Pricing))
	if lead == first {
		return text + "."
	}
	text += fmt.Sprintf(": it gave that at %s tok/s/user, and was measured no slower.", words.Number(lead.Slowest))
	if first == nil {
		return text + " " + whyNoRank(r)
	}
	return text + " Rank 1 of those measured on both sides is " + first.Label + ", with " + rateAndCost(&first.Reading, r.Pricing) + "."
}

func whyNoRank(r *query.Ranking) string {
	switch {
	case slices.ContainsFunc(r.Rows, func(row *query.Ranked) bool { return row.Tput != nil }):
		return fmt.Sprintf("No series shown that spans %g tok/s/user has a price. Give your own under Assumptions.", r.Target)
	case r.OverCap > 0:
		return fmt.Sprintf("Every series that spans %g tok/s/user costs more than $%g per million tokens.", r.Target, r.Link.CostCap)
	}
	return fmt.Sprintf("No series was measured on both sides of %g tok/s/user. The table gives each one's range.", r.Target)
}

// calculatorFigure draws the ranked series, and the bounds that would change how a hardware stands. Bounds and thin readings are faint.
func calculatorFigure(r *query.Ranking) *views.Figure {
	f := &views.Figure{
		ID:       "chart",
		Title:    fmt.Sprintf("%s at %g tok/s/user", r.Metric.Label, r.Target),
		Subtitle: r.Subject(),
		X:        views.Axis{Title: r.Metric.Title()},
	}
	f.Stamp = stampOf(&r.Common, link.Calculator, words.Join(" · ", moment(r.Selection), listedDays(r.Link, "and as of ")), r.Basis)
	for _, row := range r.Contenders() {
		t := row.Trace
		style := hardwareStyle(&r.Common, t.CurveKey)
		if place := slices.Index(r.Named(), t.Run); place >= 0 {
			style = views.RunStyle(place, place)
		}
		style.Faded = row.Thin || row.Rank == 0
		addBar(f, row.Label, style, views.Mark{
			X:     *row.Claim,
			Label: metricAt(row.Reading.Reading, r.Metric),
			Href:  curvesOf(&r.Common, t.CurveKey),
			Tip:   readingTip(&row.Reading, r.Metric),
		})
	}
	return asMainChart(&r.Common, link.Calculator, f, "")
}

func calculatorTable(r *query.Ranking) *views.Table {
	readingOf := func(row *query.Ranked) *query.Reading { return &row.Reading }
	price := optionalColumn("Price ($/GPU/h)", func(row *query.Reading) (float64, bool) { return valueOf(row.Price) }).sortKey("price")
	columns := columnsOf(append([]column[*query.Reading]{seriesColumn("Series", &r.Common), price}, figureColumns(r.Pricing)...), readingOf)
	columns = slices.Insert(columns, 1,
		optionalColumn("Rank", func(row *query.Ranked) (float64, bool) { return float64(row.Rank), row.Rank > 0 }).sortKey("rank"))
	if r.Link.Megawatts > 0 {
		columns = append(columns, fleetColumns(r.Link.Megawatts)...)
	}
	columns = append(columns, columnsOf(evidenceColumns(), readingOf)...)
	return sortable(r.Link, link.Calculator, r.Listed(), nil, columns...)
}

func fleetColumns(megawatts float64) []column[*query.Ranked] {
	gpus := fmt.Sprintf("GPUs in %g MW", megawatts)
	return []column[*query.Ranked]{
		optionalColumn(gpus, func(row *query.Ranked) (float64, bool) { return valueOf(row.Fleet.GPUs) }).sortKey("gpus"),
		figureColumn("Concurrent users", func(row *query.Ranked) views.Cell {
			if row.Fleet.Users == nil {
				return views.Cell{Text: dash}
			}
			return views.Cell{Text: words.Rough(*row.Fleet.Users, row.Thin)}
		}).sortKey("users"),
		optionalColumn("Fleet cost ($/month)", func(row *query.Ranked) (float64, bool) {
			return valueOf(row.Fleet.MonthlyCost)
		}).sortKey("month"),
	}
}
