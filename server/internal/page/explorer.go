package page

import (
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

// startExplorer gives what every page of charts has: its controls, the decisions
// of the link's runs, its notes, and its exports or the reason that it is empty.
func startExplorer(r *query.Common, heading string, page link.Page, form views.Form) views.Explorer {
	p := views.Explorer{Heading: heading, Empty: emptyOf(r.Empty), Notes: slices.Clone(r.Notices.Notes), LegendNote: r.Notices.Legend}
	if r.Empty == nil || !r.Empty.NoChoices {
		p.Form = form
	}
	if r.Empty == nil {
		p.Exports = views.Exports{Share: r.Share.URL(page), CSV: r.Link.As("csv").URL(page), JSON: r.Link.As("json").URL(page)}
	}
	for _, linked := range r.Linked {
		alert := decisionAlert(linked.Review)
		if linked.PullURL != "" {
			alert.Links = append(alert.Links, views.Link{Text: numbered("PR", linked.Review.Run.PR), Href: linked.PullURL})
		}
		if links := otherResults(r, linked.Elsewhere, page); len(links) > 0 {
			section := views.Section{ID: "other-" + linked.Review.RunID, Title: "Other results of run " + linked.Review.RunID, Links: links}
			alert.Links = append(alert.Links, views.Link{Text: "Its other results (" + count(len(links)) + ")", Href: "#" + section.ID})
			p.Sections = append(p.Sections, section)
		}
		p.Runs = append(p.Runs, alert)
	}
	// Only the first few show without scrolling, so trouble goes first.
	gravity := map[views.Tone]int{views.Bad: 2, views.Warn: 1}
	slices.SortStableFunc(p.Runs, func(a, b views.Alert) int { return gravity[b.Tone] - gravity[a.Tone] })
	if r.Preview != nil {
		p.Runs = slices.Insert(p.Runs, 0, previewAlert(r, page))
	}
	return p
}

func explorerPage(r *query.Common, title string, p views.Explorer) Page {
	return Page{Title: title, Content: views.ExplorerPage(p), Alerts: alertsOf(r.Notices), Link: r.Link}
}

// previewAlert says that the page is not what is published, and leads to the staged results that it lacks.
func previewAlert(r *query.Common, page link.Page) views.Alert {
	const shown = 3
	alert := views.Alert{Tone: views.Info, Badge: "Preview"}
	alert.Text = "This is a preview, as if " + words.Plural(r.Preview.Runs, "staged run") + " had been published."
	if r.Preview.Runs == 0 {
		alert.Text = "This is a preview, but nothing is staged."
	} else if r.Preview.NoneHere {
		alert.Text += " Nothing in this selection is staged."
	}
	for _, other := range lists.First(otherResults(r, r.Preview.Elsewhere, page), shown) {
		other.Text = "Also staged: " + other.Text
		alert.Links = append(alert.Links, other)
	}
	published := r.Link.Carried()
	published.Staged = false
	alert.Links = append(alert.Links,
		views.Link{Text: "All staged runs", Href: link.Staging.URL()},
		views.Link{Text: "Leave the preview", Href: published.URL(page)})
	return alert
}

// decisionAlert is a run's decision and verdict in one line, which leads to its review.
func decisionAlert(r *review.Review) views.Alert {
	text := query.RunName(r.Run) + ": " + r.Grounds()
	if r.Run.State != result.Retracted && r.Run.NothingToPublish == "" {
		text += " " + r.Summary
	}
	return views.Alert{
		Tone:  reviewTone(r),
		Badge: r.Title(),
		Text:  text,
		Links: []views.Link{{Text: "Read the review", Href: r.Run.Path()}},
	}
}

// otherResults links to each other model and scenario that some tracks are of.
func otherResults(r *query.Common, tracks []*curve.Track, page link.Page) []views.Link {
	var links []views.Link
	for _, t := range tracks {
		q := link.Query{Runs: r.Link.Runs, Dates: r.Link.Dates, Staged: r.Link.Staged, Model: t.Model}
		text := modelName(r.Catalog(), t.Model)
		if page != link.Evaluation {
			q.Scenario = &t.Scenario
			text += " " + t.Name()
		}
		links = lists.AppendNew(links, views.Link{Text: text, Href: q.URL(page)})
	}
	return links
}

// curvesOf links to one series on the inference page.
func curvesOf(q link.Query, key result.CurveKey) string {
	q = q.Carried()
	q.Model = key.Model
	q.Precisions = []string{key.Precision}
	q.Active = []string{key.Series()}
	q.Targets = nil
	return q.URL(link.Inference)
}
