package page

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/views"
)

const longestLogLine = 2000

// A job log's timestamps and a terminal's colours are noise on a page.
var logNoise = regexp.MustCompile(`^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z |\x1b\[[0-9;?]*[a-zA-Z]`)

func logLine(line query.LogLine) views.LogLine {
	if line.LeftOut > 0 {
		return views.LogLine{Text: words.Plural(line.LeftOut, "line") + " left out"}
	}
	text := strings.TrimRight(logNoise.ReplaceAllString(line.Text, ""), "\r\n")
	if len(text) > longestLogLine {
		text = text[:longestLogLine] + " …"
	}
	return views.LogLine{Number: line.Number, Text: strings.ToValidUTF8(text, ""), Marked: line.Marked}
}

// JobLog shows the lines around a job's error.
func JobLog(r *query.JobLog) Page {
	cause, lines := r.Diagnose()
	doc := views.Document{
		Heading:  r.Job.Name,
		Byline:   fmt.Sprintf("Run %s · attempt %d · %s", r.Run.ID, r.Job.Attempt, jobOutcome(r.Job)),
		Lead:     cause,
		LeadTone: views.Bad,
		Links: []views.Link{
			{Text: "Back to the review", Href: r.Run.Path() + "#jobs"},
			{Text: "Open on GitHub", Href: r.Job.URL},
			{Text: "Download", Href: link.Query{Format: "text"}.URL(link.JobLog(r.Run.ID, r.Job.ID))},
		},
		Log: lists.Map(lines, logLine),
	}
	return documentPage("Log of "+r.Job.Name, doc, link.Query{})
}

// ServerLog is the searchable log of the server of a point or a job.
func ServerLog(r *query.ServerLog) Page {
	path := r.Path.Log()
	excerpt := r.Excerpt
	setup := r.Origin.Name
	if p := r.Point; p != nil {
		setup = fmt.Sprintf("%s %s, concurrency %d", r.Catalog.SeriesLabel(p.Hardware, p.Framework, p.Spec), p.Setup(), p.Conc)
	}
	doc := views.Document{
		Heading: "Server log",
		Byline:  words.Join(" · ", setup, "run "+r.Run.ID, words.Plural(excerpt.Total, "line")),
		Form:    new(makeForm(r.Link, path, input(views.Search, "q", "Find", "Text, in any letter case"))),
		Links: []views.Link{
			offerLink(r.Back()),
			{Text: "Download", Href: link.Query{Format: "text"}.URL(path)},
		},
		Log:   lists.Map(excerpt.Lines, logLine),
		Pager: pager(excerpt.Paging, r.Link, path),
	}
	if r.Link.Search != "" {
		doc.Lead = "Found on " + words.Plural(excerpt.Matches, "line") + "."
		doc.LeadTone = views.Info
	}
	return documentPage("Server log", doc, link.Query{})
}
