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
		p.Form.Summary = summaryOf(r, page)
	}
	for _, other := range r.Otherwise {
		q := r.Link
		q.Precisions, q.Zoom = []string{other.Precision}, nil
		p.Grounds = words.Join(" ", p.Grounds, other.Text)
		p.Onward = append(p.Onward, views.Link{Text: "Show " + strings.ToUpper(other.Precision), Href: q.URL(page)})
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

// summaryOf stands for a page's controls while they are folded away.
func summaryOf(r *query.Common, page link.Page) string {
	switch {
	case page == link.Reliability:
		return "Dates and hardware"
	case page == link.Evaluation:
		return words.Join(" · ", r.ModelName(), r.Link.Task)
	case r.Link.Reference != "":
		return r.Scenario().Name()
	}
	return r.Subject()
}

func explorerPage(r *query.Common, title string, p views.Explorer) Page {
	if hasThinStretch(p.Figure) {
		p.Notes = lists.AppendNew(p.Notes, query.ThinNote)
	}
	page := Page{
		Title:       title,
		Content:     views.ExplorerPage(p),
		Alerts:      alertsOf(r.Notices),
		Link:        r.Question(),
		Description: words.Join(" ", p.Answer, p.Grounds),
		main:        p.Figure,
		sections:    p.Sections,
		caveats:     slices.Concat(r.Notices.Alerts, []string{r.Notices.Legend}, r.Notices.Caveats),
	}
	if p.Figure != nil {
		page.subject, page.stamp = p.Figure.Subtitle, p.Figure.Stamp
	}
	if r.Empty != nil {
		page.Description = r.Empty.Text
	}
	return page
}

// groundsOf names what an answer in dollars assumes: its precision, its prices and its limits.
func groundsOf(r *query.Common, pricing query.Pricing, withCap bool) string {
	q := r.Link
	precisions := "any precision"
	if len(q.Precisions) > 0 {
		precisions = strings.Join(lists.Map(q.Precisions, strings.ToUpper), " or ")
	}
	parts := []string{"In " + precisions, "prices: " + pricing.Basis}
	if q.TTFTLimit > 0 {
		parts = append(parts, fmt.Sprintf("%s TTFT at most %g s", r.TTFTAxis().Stat, q.TTFTLimit))
	}
	if withCap && q.CostCap > 0 {
		parts = append(parts, fmt.Sprintf("at most $%g per million tokens", q.CostCap))
	}
	if date := r.Scope().Date; date != "" {
		parts = append(parts, "as of "+date)
	}
	return strings.Join(parts, "; ") + "."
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
	published := r.Link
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
		// What narrows this selection might hide the other.
		q := r.Question().For(page).Unfiltered()
		q.Runs, q.Dates, q.TTFTLimit = r.Link.Runs, r.Link.Dates, r.Link.TTFTLimit
		q.Model, q.Precisions, q.Stat = t.Model, nil, ""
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
func curvesOf(r *query.Common, key result.CurveKey) string {
	q := r.Question().For(link.Inference)
	q.Model = key.Model
	q.Precisions = []string{key.Precision}
	q.Active = []string{key.Series()}
	return q.URL(link.Inference)
}
