// Package page turns a result of package query into the structs that package
// views draws: it words, styles and links. Each page is one function of its
// result. None reads the warehouse, changes its result or can fail.
package page

import (
	"fmt"
	"strings"

	"github.com/a-h/templ"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// Page is what goes inside the site's frame.
type Page struct {
	Title   string
	Content templ.Component
	Alerts  []views.Alert
	// Link is what the links to other pages start from.
	Link link.Query
	// Tabs holds the links that start from something else.
	Tabs map[link.Page]link.Query
	// Fleeting says that the page lacks something that a retry may bring, so it must not be cached.
	Fleeting bool
	// Awaiting names what the page is still being given. It asks again until that changes, and only then is drawn anew.
	Awaiting string
	// Description is the page's finding, if it has one.
	Description string

	// These are parts of the content, for its pictures and its links.
	main     *views.Figure
	sections []views.Section
	links    []views.Link
	clock    *views.Clock
	// subject, stamp and caveats are said on the picture of a figure that does not say its own.
	subject, stamp string
	caveats        []string
}

// documentPage draws a document. Links to other pages start from carried.
func documentPage(title string, doc views.Document, carried link.Query) Page {
	badges := lists.Map(doc.Badges, func(c views.Cell) string { return c.Text })
	return Page{
		Title:       title,
		Content:     views.DocumentPage(doc),
		Link:        carried,
		Description: words.Join(" ", doc.Lead, doc.Then),
		sections:    doc.Sections,
		links:       doc.Links,
		clock:       doc.Clock,
		subject:     doc.Heading,
		stamp:       words.Join(" · ", doc.Byline, strings.Join(badges, " · ")),
	}
}

// Message is a page that only says something, such as an error.
func Message(title, text string, links ...views.Link) Page {
	doc := views.Document{Heading: title, Lead: words.Sentence(text), LeadTone: views.Quiet, Links: links}
	return documentPage(title, doc, link.Query{})
}

// Refused says what is wrong with a control. The script shows its lead beside the form, and finds the control by the code.
func Refused(title string, err *link.Error, links ...views.Link) Page {
	doc := views.Document{Heading: title, Lead: words.Sentence(err.Spoken()), LeadTone: views.Quiet, Links: links}
	if link.Control(err.Param) != "" {
		doc.Sections = []views.Section{{ID: "parameter", Title: "Its name in the link", Code: err.Param}}
	}
	return documentPage(title, doc, link.Query{})
}

// NeverUploaded stands in for the page of a file that a run lacks.
func NeverUploaded(err *query.NeverUploaded) Page {
	return Message(err.Title, err.Error(), offerLink(err.Back))
}

func offerLink(offer query.Offer) views.Link { return views.Link{Text: offer.Text, Href: offer.URL} }

func alertsOf(n query.Notices) []views.Alert {
	const shown = 4
	alerts := lists.Map(lists.First(n.Alerts, shown), func(text string) views.Alert { return views.Alert{Tone: views.Warn, Text: text} })
	if more := len(n.Alerts) - shown; more > 0 {
		alerts[shown-1].Text += fmt.Sprintf(" The page's JSON has %d more notices.", more)
	}
	return alerts
}

func emptyOf(empty *query.Empty) *views.Empty {
	if empty == nil {
		return nil
	}
	shown := &views.Empty{Title: empty.Title, Text: empty.Text, Links: lists.Map(empty.Offers, offerLink)}
	if empty.NeedsData {
		shown.Links = append([]views.Link{{Text: "Import your own results", Href: link.Import.URL()}}, shown.Links...)
		shown.Commands = []string{
			"curvehouse mirror https://inferencex.semianalysis.com",
			"GITHUB_TOKEN=… curvehouse sync",
			"curvehouse import results_bmk.zip --as official",
			"curvehouse serve --demo",
		}
	}
	return shown
}

// pager links to the pages of a list beside the one shown.
func pager(paging query.Paging, q link.Query, page link.Page) []views.Link {
	if paging.Last == 1 {
		return nil
	}
	var links []views.Link
	add := func(text string, number int64) {
		q.PageNumber = number
		if number >= 1 && number <= paging.Last {
			links = append(links, views.Link{Text: text, Href: q.URL(page), Current: number == paging.Number})
		}
	}
	add("Previous", paging.Number-1)
	add(fmt.Sprintf("Page %d of %d", paging.Number, paging.Last), paging.Number)
	add("Next", paging.Number+1)
	return links
}

// showing gives a link on which a run's results are drawn: only an official run needs no naming.
func showing(run *result.Run) link.Query {
	if run.State == result.Official {
		return link.Query{}
	}
	return link.Query{Runs: []string{run.ID}}
}

// titled drops the sections that had nothing to show.
func titled(sections ...views.Section) []views.Section {
	return lists.Keep(sections, func(s views.Section) bool { return s.Title != "" })
}
