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
		if r.Rows[0].Score != nil {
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
		tierField(s),
		dateField(s, "g_rundate"),
		assumptionsMenu("Budget",
			input(views.Number, "max_ttft", "Longest "+s.TTFTAxis().Stat+" TTFT, seconds", ""),
			input(views.Number, "c_costcap", "Cost cap, $ per million tokens", ""),
			input(views.Number, "c_mw", "Power budget, megawatts", ""),
		),
		filterMenu(s, r.Loaded),
		runsMenu(r.Link),
	)
}

func calculatorAnswer(r *query.Ranking) string {
	best := r.Rows[0]
	if best.Score == nil {
		return fmt.Sprintf("No series was measured on both sides of %g tok/s/user. The table gives each one's range.", r.Target)
	}
	text := fmt.Sprintf("At %g tok/s/user, %s leads with %s tok/s/GPU", r.Target, best.Label, words.Number(best.Value))
	if best.Cost == nil {
		return text + "."
	}
	return text + " at $" + words.Number(*best.Cost) + " per million tokens."
}

func calculatorFigure(r *query.Ranking) *views.Figure {
	f := &views.Figure{
		ID:       "chart",
		Title:    fmt.Sprintf("%s at %g tok/s/user", r.Metric.Label, r.Target),
		Subtitle: r.Subject(),
		X:        views.Axis{Title: r.Metric.Title()},
	}
	for _, row := range r.Rows {
		if row.Score == nil {
			continue
		}
		t := row.Trace
		style := hardwareStyle(&r.Common, t.CurveKey)
		if place := slices.Index(r.Named(), t.Run); place >= 0 {
			style = views.RunStyle(place, place)
		}
		score := words.Number(*row.Score)
		addBar(f, row.Label, style, views.Mark{
			X:     *row.Score,
			Label: score,
			Href:  curvesOf(r.Link, t.CurveKey),
			Tip:   []string{score + " " + r.Metric.Unit, "Date: " + t.Run.Date, "Run: " + t.Run.ID},
		})
	}
	return asMainChart(&r.Common, f, "")
}

func calculatorTable(r *query.Ranking) *views.Table {
	readingOf := func(row *query.Ranked) *query.Reading { return &row.Reading }
	named := []column[*query.Reading]{
		seriesColumn("Series", r.Link),
		optionalColumn("Price ($/GPU/h)", func(row *query.Reading) (float64, bool) { return valueOf(row.Price) }).sortKey("price"),
	}
	columns := []column[*query.Ranked]{
		optionalColumn("Rank", func(row *query.Ranked) (float64, bool) { return float64(row.Rank), row.Rank > 0 }).sortKey("rank"),
	}
	columns = append(columns, columnsOf(append(named, figureColumns(r.Pricing)...), readingOf)...)
	if r.Link.Megawatts > 0 {
		columns = append(columns, columnsOf(fleetColumns(r.Link.Megawatts), func(row *query.Ranked) query.Fleet { return row.Fleet })...)
	}
	columns = append(columns, columnsOf(evidenceColumns(), readingOf)...)
	return sortable(r.Link, link.Calculator, r.Rows, nil, columns...)
}

func fleetColumns(megawatts float64) []column[query.Fleet] {
	gpus := fmt.Sprintf("GPUs in %g MW", megawatts)
	return []column[query.Fleet]{
		optionalColumn(gpus, func(f query.Fleet) (float64, bool) { return valueOf(f.GPUs) }).sortKey("gpus"),
		optionalColumn("Concurrent users", func(f query.Fleet) (float64, bool) { return valueOf(f.Users) }).sortKey("users"),
		optionalColumn("Fleet cost ($/month)", func(f query.Fleet) (float64, bool) { return valueOf(f.MonthlyCost) }).sortKey("month"),
	}
}
