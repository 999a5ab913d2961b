package page

import (
	"fmt"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// Reliability is /reliability.
func Reliability(r *query.Reliability) Page {
	window := selectField("r_range", "Window",
		option("last-3-days", "Last 3 days"),
		option("last-7-days", "Last 7 days"),
		option("last-month", "Last month"),
		option("last-3-months", "Last 3 months"),
		option("all-time", "All time"),
	)
	if r.Link.HasRange() {
		window.Options = orUnset("From and To", window.Options)
	}
	form := makeForm(r.Link, link.Reliability,
		resetting("i_dstart i_dend", window),
		fromField("From"),
		toField("To"),
		menu("Filters", checks("r_active", "Hardware", hardwareOptions(r.Selection, r.Counted))),
		runsMenu(r.Link),
	)
	p := startExplorer(&r.Common, "Reliability", link.Reliability, form)
	if r.Empty == nil {
		p.Figure = reliabilityFigure(r)
		p.Sections = append(p.Sections, views.Section{Title: "Jobs", Table: reliabilityTable(r)})
	}
	p.Notes = append(p.Notes, "Benchmark jobs over all attempts. Skipped jobs are left out, and cancelled ones count as failures.")
	return explorerPage(&r.Common, "Reliability", p)
}

func reliabilityFigure(r *query.Reliability) *views.Figure {
	f := &views.Figure{ID: "chart", Title: "Benchmark jobs that succeeded", Subtitle: r.Period()}
	f.X = views.Axis{Title: "Success rate", Suffix: "%"}
	for _, j := range r.Rates {
		counts := fmt.Sprintf("%.1f%% of %s", j.Percent, count(j.Total))
		mark := views.Mark{X: j.Percent, Tip: []string{counts + " jobs"}}
		if r.Link.Labels.Or(true) {
			mark.Label = counts
		}
		addBar(f, r.Hardware(j.Hardware).Label, hardwareStyle(&r.Common, result.CurveKey{Hardware: j.Hardware}), mark)
	}
	f.Stamp = stampOf(&r.Common, link.Reliability, "jobs of published runs", "")
	return asMainChart(&r.Common, link.Reliability, f, "")
}

func reliabilityTable(r *query.Reliability) *views.Table {
	return sortable(r.Link, link.Reliability, r.Listed(), nil,
		textColumn("Hardware", func(j query.JobRate) string { return r.Hardware(j.Hardware).Label }).sortKey("hardware"),
		figureColumn("Success rate", func(j query.JobRate) views.Cell {
			return views.Cell{Text: fmt.Sprintf("%.2f%%", j.Percent)}
		}).sortKey("rate"),
		numberColumn("Succeeded", func(j query.JobRate) int { return j.Succeeded }).sortKey("succeeded"),
		numberColumn("Failed or cancelled", func(j query.JobRate) int { return j.Total - j.Succeeded }).sortKey("failed"),
		numberColumn("Jobs", func(j query.JobRate) int { return j.Total }).sortKey("total"),
	)
}
