package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// Inference is /inference.
func Inference(r *query.Curves) Page {
	p := startExplorer(&r.Common, "Inference results", link.Inference, inferenceForm(r))
	if r.Empty != nil {
		return explorerPage(&r.Common, r.Subject(), p)
	}
	p.Figure = inferenceFigure(r)
	if slices.ContainsFunc(r.Curves, func(c *query.Curve) bool { return len(c.Shown) > maxMarks }) {
		const note = "A curve of over %d points is drawn with an even sample of them. The exports hold all."
		p.Notes = append(p.Notes, fmt.Sprintf(note, maxMarks))
	}
	if changes := r.Changelog(); len(changes) > 0 {
		p.Sections = append(p.Sections, views.Section{Title: "Changelog", Table: changelogTable(changes)})
	}
	p.Sections = append(p.Sections, views.Section{Title: "Points", Table: pointsTable(r)})
	return explorerPage(&r.Common, r.Subject(), p)
}

func inferenceForm(r *query.Curves) views.Form {
	s := r.Selection
	q := r.Link
	var modes []views.Option
	for _, family := range catalog.ChartFamilies() {
		if len(r.Stats[family.Mode]) > 0 {
			modes = append(modes, option(family.Mode, family.Label))
		}
	}
	runs := lists.Map(s.RecentRuns(s.Tracks(), 2*recentRuns), func(run *result.Run) views.Option { return option(run.ID, runLabel(run)) })
	return subjectForm(&r.Common, link.Inference,
		metricField(r.Loaded.Metrics()),
		selectField("i_xmode", "Against", modes...),
		selectField("i_pctl", "Statistic", options(r.Stats[r.Axes.X.Mode], verbatim)...),
		dateField(s, "g_rundate"),
		followingBest(q, r.BestByDefault, filterMenu(s, r.Loaded, seriesField(s))),
		followingBest(q, r.BestByDefault, runsMenu(q,
			toggle("i_merge", "Draw the added runs as one curve", q.Merge),
			resetting("g_rundate", selectField("g_runid", "As of a run", orUnset("Any", runs)...)),
			fromField("Every run from"),
			toField("Every run to"),
			sideBySideField(s, "Side by side"),
		)),
		assumptionsMenu(&r.Common, ttftField(s)),
		menu("Display",
			bestToggle(q),
			toggle("i_optimal", "Frontier points only", q.FrontierOnly == link.On),
			toggle("i_linelabel", "Name the lines", q.LineLabels == link.On),
			toggle("i_label", "Label points with concurrency", q.Labels == link.On),
			toggle("i_advlabel", "Label points with topology", q.SetupLabels == link.On),
			contrastToggle(q),
			logToggle(q),
			selectField("i_scale", "X axis", option("", "Automatic"), option("linear", "Linear"), option("log", "Log")),
		),
	)
}

func changelogTable(changes []query.Change) *views.Table {
	return tabulate(changes,
		textColumn("Date", func(c query.Change) string { return c.Run.Date }),
		cellColumn("Run", func(c query.Change) views.Cell { return runCell(c.Run) }),
		cellColumn("Change", func(c query.Change) views.Cell {
			return views.Cell{Text: c.Description, Sub: strings.Join(c.ConfigKeys, ", "), Wrap: true}
		}),
	)
}

func pointsTable(r *query.Curves) *views.Table {
	other := r.OtherAxis()
	otherValue := func(p query.ListedPoint) (float64, bool) { return other.Value(p.Point.Point) }
	columns := []column[query.ListedPoint]{
		cellColumn("Series", func(p query.ListedPoint) views.Cell {
			cell := views.Cell{Text: p.Label, Href: link.Point(p.ID).URL()}
			if p.PastCutoff {
				cell.Sub = "past the chart's cut-off"
			}
			return cell
		}).sortKey("series"),
		textColumn("Topology", func(p query.ListedPoint) string { return p.Setup() }).sortKey("setup"),
		numberColumn("Concurrency", func(p query.ListedPoint) int { return p.Conc }).sortKey("conc"),
		numberColumn("GPUs", func(p query.ListedPoint) int { return p.GPUs }).sortKey("gpus"),
		numberColumn(r.Axes.Y.Title(), func(p query.ListedPoint) float64 { return p.Y }).sortKey("y"),
		numberColumn(r.Axes.X.Title(), func(p query.ListedPoint) float64 { return p.X }).sortKey("x"),
		optionalColumn(other.Title(), otherValue).sortKey(other.Suffix),
		textColumn("Frontier", func(p query.ListedPoint) string {
			if p.Frontier {
				return "yes"
			}
			return "no"
		}).sortKey("frontier"),
		textColumn("Date", func(p query.ListedPoint) string { return p.Run.Date }).sortKey("date"),
		cellColumn("Run", func(p query.ListedPoint) views.Cell { return runCell(p.Run) }).sortKey("run"),
	}
	columns = slices.DeleteFunc(columns, func(c column[query.ListedPoint]) bool {
		return c.key == "frontier" && !r.Axes.HaveFrontier() || c.key == "x" && r.Axes.X.Family == catalog.Concurrency ||
			c.key == other.Suffix && other == r.Axes.X
	})
	legend := func(p query.ListedPoint) (string, bool) { return p.Of.ID, p.Of.Hidden }
	return sortable(r.Link, link.Inference, r.Listed(), legend, columns...)
}
