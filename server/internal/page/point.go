package page

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// Point is /points/{id}. Those who are signed in get its button.
func Point(r *query.Point, signedIn bool) Page {
	p := r.Point
	q := showing(p.Run)
	q.Model = p.Model
	q.Scenario = &p.Scenario
	q.Precisions = []string{p.Precision}
	doc := pointHeading(r, q)
	if signedIn {
		doc.Actions = []views.Action{pointAction(p)}
	}
	tables := titled(
		views.Section{Title: "Configuration", Facts: configuration(p)},
		latencySection(p),
		requestsSection(p),
		acrossRunsSection(r),
		pointEvalsSection(r),
		pointSourceSection(r),
		metricsSection(r),
	)
	for i := range tables {
		tables[i].Folded = tables[i].Figures == nil
	}
	doc.Sections = append(evidenceSections(r.Pictures), views.Section{Title: "The row", Sections: tables})
	return withEvidence(doc, r.Pictures, q)
}

func pointHeading(r *query.Point, q link.Query) views.Document {
	p := r.Point
	c := r.Axes.Catalog
	x := r.Axes.X
	q.Runs = []string{p.RunID}
	q.Active = []string{p.Line().Curve().Series()}
	series := c.SeriesLabel(p.Hardware, p.Framework, p.Spec)
	tput, speed := numberOrDash(p.Metrics.Get(catalog.TotalRate)), numberOrDash(x.Value(p.Point))
	doc := views.Document{
		Heading:  fmt.Sprintf("%s %s, %s, concurrency %d", series, strings.ToUpper(p.Precision), p.Setup(), p.Conc),
		Badges:   []views.Cell{stateCell(p.Run)},
		Byline:   words.Join(" · ", modelName(c, p.Model), p.Name(), words.Plural(p.GPUs, "GPU"), p.Run.Date, "run "+p.RunID),
		Lead:     fmt.Sprintf("%s tok/s/GPU at %s tok/s/user (%s).", tput, speed, x.Stat),
		LeadTone: views.Info,
		Contents: true,
		Links: []views.Link{
			{Text: "Its curve", Href: q.URL(link.Inference)},
			{Text: "Its run's review", Href: p.Run.Path()},
			{Text: "Server log", Href: link.ServerLog(p.ID).URL()},
		},
	}
	if p.Retracted {
		const text = "This point is withdrawn and joins no curve. Its run's page says why."
		doc.Warnings = []views.Alert{{Tone: views.Bad, Badge: "retracted", Text: text}}
	}
	doc.Warnings = append(doc.Warnings, pointCorrections(r)...)
	return doc
}

func pointAction(p curve.Point) views.Action {
	action := runAction(p.Run, "Retract this point", "retract")
	if p.Retracted {
		action = runAction(p.Run, "Restore this point", "restore")
	}
	action.PointID = strconv.FormatInt(p.ID, 10)
	return action
}

// speedColumns are what points of one setup are compared by.
func speedColumns(axes curve.Axes) []column[curve.Point] {
	ttft := catalog.Axis{Family: catalog.TTFT, Stat: axes.X.Stat}
	return []column[curve.Point]{
		optionalColumn(axes.Y.Title(), func(p curve.Point) (float64, bool) { return p.Metrics.Get(catalog.TotalRate) }),
		optionalColumn(axes.X.Title(), func(p curve.Point) (float64, bool) { return axes.X.Value(p.Point) }),
		optionalColumn(ttft.Title(), func(p curve.Point) (float64, bool) { return ttft.Value(p.Point) }),
	}
}

// otherPointColumn links to each point but the page's own.
func otherPointColumn(r *query.Point, label string, text func(curve.Point) string) column[curve.Point] {
	return cellColumn(label, func(p curve.Point) views.Cell {
		if p.ID == r.Point.ID {
			return views.Cell{Text: text(p) + " (this point)"}
		}
		return views.Cell{Text: text(p), Href: link.Point(p.ID).URL()}
	})
}

func acrossRunsSection(r *query.Point) views.Section {
	section := views.Section{ID: "history", Title: "Across runs"}
	if len(r.History) == 1 {
		section.Text = "No other published run measured this configuration at this concurrency."
		return section
	}
	if r.HistoryCut {
		section.Text = fmt.Sprintf("The newest %d published runs.", query.MaxPointHistory)
	}
	series := views.Series{ID: "history", Name: "This configuration", Style: views.RunStyle(0, 1)}
	for _, p := range r.History {
		tput, _ := p.Metrics.Get(catalog.TotalRate)
		series.Marks = append(series.Marks, views.Mark{
			X:       millis(p.Run),
			Y:       tput,
			Flagged: p.ID == r.Point.ID,
			Href:    link.Point(p.ID).URL(),
			Tip:     append([]string{words.Number(tput) + " " + r.Axes.Y.Unit}, sourceTip(p)...),
		})
	}
	section.Figures = []*views.Figure{{
		ID:     "history-chart",
		Title:  r.Axes.Y.Label + ", with this point ringed",
		X:      timeAxis,
		Y:      views.Axis{Title: r.Axes.Y.Title()},
		Series: []views.Series{series},
	}}
	section.Table = tabulate(r.History, slices.Insert(speedColumns(r.Axes), 0,
		otherPointColumn(r, "Date", func(p curve.Point) string { return p.Run.Date }),
		cellColumn("Run", func(p curve.Point) views.Cell { return runCell(p.Run) }),
		proseColumn("Image", func(p curve.Point) string { return p.Image }),
	)...)
	return section
}

func pointEvalsSection(r *query.Point) views.Section {
	if len(r.Evals) == 0 {
		return views.Section{Title: "Evals", Text: "No eval covers this series."}
	}
	text := "This run has none for the series; these are the latest published."
	if r.OwnEvals {
		text = "Of this series, from the same run."
	}
	return views.Section{Title: "Evals", Text: text, Table: tabulate(r.Evals, evalColumns()...)}
}

func pointSourceSection(r *query.Point) views.Section {
	p := r.Point
	artifacts := r.Detail.Artifacts
	from := views.Fact{Name: "Row", Value: words.Join(", ", sourceName(p.Source), numbered("uploaded by attempt", p.Source.Attempt))}
	if at := slices.IndexFunc(artifacts, func(a result.Artifact) bool { return a.SHA256 == p.Source.SHA256 }); at >= 0 {
		from.Href = link.Artifact(p.RunID, artifacts[at]).URL()
	}
	facts := append(provenance(p.Run), from, views.Fact{Name: "SHA-256", Value: p.Source.SHA256})
	return views.Section{Title: "Source", Facts: facts, Links: []views.Link{{Text: uploadedRow, Href: link.SourceRow(p.ID).URL()}}}
}

const uploadedRow = "The row as uploaded"

// SourceRow is /points/{id}/row.
func SourceRow(r *query.SourceRow) Page {
	p := r.Point
	doc := views.Document{
		Heading: uploadedRow,
		Byline:  fmt.Sprintf("%s, concurrency %d · run %s", p.Setup(), p.Conc, p.RunID),
		Links:   []views.Link{offerLink(r.Back()), {Text: "JSON", Href: link.Query{Format: "json"}.URL(link.SourceRow(p.ID))}},
		Sections: []views.Section{{
			ID: "row", Title: "Source", Facts: []views.Fact{{Name: "Row", Value: sourceName(p.Source)}}, Code: r.Text, Copyable: true,
		}},
	}
	return documentPage(uploadedRow, doc, link.Query{})
}
