package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/views"
)

// Job is the page of what one job left, whether or not it gave a point.
func Job(r *query.Pictures) Page {
	job := r.Origin
	doc := views.Document{
		Heading:  job.Name,
		Badges:   []views.Cell{stateCell(r.Run)},
		Byline:   words.Join(" · ", "Evidence of one job", "run "+r.Run.ID, numbered("attempt", job.Attempt)),
		Contents: true,
		Links: []views.Link{
			{Text: "Its run's review", Href: r.Run.Path()},
			{Text: "All its run's evidence", Href: link.Evidence(r.Run.ID).URL()},
			{Text: "Server log", Href: r.Path.Log().URL()},
		},
	}
	if job.Pointless {
		doc.Lead, doc.LeadTone = "No point is known to have come from this job. This is what it left.", views.Warn
	}
	for _, p := range lists.First(job.Points, 8) {
		doc.Links = append(doc.Links, views.Link{Text: fmt.Sprint("Its point at concurrency ", p.Conc), Href: link.Point(p.ID).URL()})
	}
	doc.Sections = evidenceSections(r)
	return withEvidence(doc, r, showing(r.Run))
}

// evidenceSections are the pictures, in the order that a reader asks for them.
func evidenceSections(r *query.Pictures) []views.Section {
	return titled(timeSpentSection(r), panelsSection(r), timelineSection(r), distributionsSection(r), launchSection(r), figuresSection(r))
}

// withEvidence puts the findings at the head of a document, and makes it a page.
func withEvidence(doc views.Document, r *query.Pictures, q link.Query) Page {
	doc.Warnings = slices.Concat(doc.Warnings, findingAlerts(r), unaskedAlerts(r.Progress, r.Link, r.Path))
	doc.Clock = clockOf(r)
	doc.Progress = progressOf(r.Progress)
	p := documentPage(doc.Heading, doc, q)
	p.Fleeting = !r.Progress.Settled()
	if r.Progress.Pending {
		p.Awaiting = fmt.Sprint("evidence/", r.Record.ID, "/", r.Over != nil && r.Over.Record.ID != 0)
	}
	return p
}

func findingAlerts(r *query.Pictures) []views.Alert {
	alerts := lists.Map(r.Findings, func(f diagnosis.Finding) views.Alert {
		return views.Alert{
			Tone:  views.Warn,
			Badge: f.Kind.Title(),
			Text:  f.Message + " From the " + string(f.Source) + ".",
			Links: []views.Link{{Text: "See it", Href: "#" + r.ShownBy(f)}},
		}
	})
	if share := r.Record.Server.QueueShare; len(alerts) == 0 && share != nil {
		text := "Nothing stands out in what was read. Queueing takes " + percentOf(*share) + " of the time to the first token."
		alerts = append(alerts, views.Alert{Tone: views.Quiet, Badge: "No finding", Text: text})
	}
	if missing := r.Missing(); len(missing) > 0 && !r.Progress.Pending {
		alert := views.Alert{Tone: views.Quiet, Badge: "Not known", Text: strings.Join(missing, " ")}
		if r.Progress.Failure != "" {
			alert.Tone = views.Bad
		}
		alerts = append(alerts, alert)
	}
	return alerts
}

func progressOf(progress query.Progress) *views.Progress {
	if !progress.Pending {
		return nil
	}
	return &views.Progress{Message: progress.Message, Done: progress.Done, Total: progress.Total}
}

// unaskedAlerts offers to fetch the evidence that a page left on GitHub.
func unaskedAlerts(progress query.Progress, q link.Query, page link.Page) []views.Alert {
	if progress.Unasked == 0 {
		return nil
	}
	q.AllEvidence = true
	return []views.Alert{{
		Tone:  views.Info,
		Badge: "Evidence",
		Text: fmt.Sprintf("The traces and logs of %s here are not read yet, which takes about %s from GitHub.",
			words.Plural(progress.Unasked, "point"), byteSize(progress.UnaskedBytes)),
		Links: []views.Link{{Text: "Fetch and read them", Href: q.URL(page)}},
	}}
}

func percentOf(share float64) string {
	if share > 0 && share < 0.01 {
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func percentOrDash(share float64, ok bool) string {
	if !ok {
		return dash
	}
	return percentOf(share)
}

// panelExports link to one part of a page as data.
func panelExports(r *query.Pictures, q link.Query, panel string) []views.Link {
	q.Panel = panel
	return []views.Link{{Text: "CSV", Href: q.As("csv").URL(r.Path)}, {Text: "JSON", Href: q.As("json").URL(r.Path)}}
}
