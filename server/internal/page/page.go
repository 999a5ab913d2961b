// Package page turns a parsed link into what a page shows. Each page has one
// function, which queries once and gives the HTML, the JSON and the CSV from
// that one result. Nothing here knows of HTTP.
package page

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

// Request is everything that a page is built from.
type Request struct {
	View  *store.View
	Query link.Query
	// Ingester gives what is fetched on demand, on behalf of Visitor.
	Ingester *ingest.Ingester
	Visitor  ingest.Visitor
	// Band is the noise band in percent.
	Band float64
	Now  time.Time
}

// Output is one page in the format that its query asked for.
type Output struct {
	Title   string
	Content templ.Component
	Alerts  []views.Alert
	// Query is the request's, with what the page filled in. Links to other pages start from it.
	Query link.Query
	// Fleeting says that the page lacks something that a retry may bring, so it must not be cached.
	Fleeting bool

	JSON any
	// CSV starts with its header. Name is the file's name without its ending.
	CSV  [][]any
	Text string
	Name string
}

// Builder builds one page.
type Builder func(context.Context, Request) (Output, error)

func (r Request) catalog() *catalog.Catalog { return r.View.Catalog() }

func (r Request) review(ctx context.Context, run *result.Run) (*review.Review, error) {
	return r.View.Review(ctx, run, store.ReviewOptions{Band: r.Band})
}

// notices gathers what a page must tell beside its numbers. Alerts stand above
// the chart and notes below it; the JSON has both.
type notices struct {
	alerts, notes []string
	// legend is the note that counts what the legend hides.
	legend string
}

func (n *notices) alert(format string, args ...any) {
	n.alerts = addNew(n.alerts, fmt.Sprintf(format, args...))
}
func (n *notices) note(format string, args ...any) {
	n.notes = addNew(n.notes, fmt.Sprintf(format, args...))
}

func (n *notices) all() []string {
	return slices.DeleteFunc(slices.Concat(n.alerts, []string{n.legend}, n.notes), func(text string) bool { return text == "" })
}

func (n *notices) views() []views.Alert {
	const shown = 4
	var alerts []views.Alert
	for _, text := range n.alerts[:min(len(n.alerts), shown)] {
		alerts = append(alerts, views.Alert{Tone: views.Warn, Text: text})
	}
	if more := len(n.alerts) - shown; more > 0 {
		alerts[shown-1].Text += fmt.Sprintf(" The page's JSON has %d more notices.", more)
	}
	return alerts
}

func addNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// keep gives the items that pass a test, and leaves its input alone.
func keep[T any](items []T, test func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if test(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func mapped[T, U any](items []T, convert func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

// distinct gives the sorted values that some items have.
func distinct[T any, U cmp.Ordered](items []T, value func(T) U) []U {
	values := mapped(items, value)
	slices.Sort(values)
	return slices.Compact(values)
}

func choose[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

// optional gives nil, which JSON writes as null, for an absent value.
func optional(value float64, ok bool) *float64 {
	if !ok {
		return nil
	}
	return &value
}

func deref(value *float64) (float64, bool) {
	if value == nil {
		return 0, false
	}
	return *value, true
}

var (
	number = review.Number
	plural = review.Plural
)

// figure writes a number, or a dash for an absent one.
func figure(value float64, ok bool) string {
	if !ok {
		return "–"
	}
	return number(value)
}

// age says how long ago something was, in its largest unit.
func age(since time.Duration) string {
	switch {
	case since < time.Minute:
		return "under a minute"
	case since < time.Hour:
		return plural(int(since.Minutes()), "minute")
	case since < 48*time.Hour:
		return plural(int(since.Hours()), "hour")
	}
	return plural(int(since.Hours()/24), "day")
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02 15:04 UTC")
}

func capital(text string) string {
	if text == "" || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// Sentence writes an error as a page says it.
func Sentence(err error) string { return strings.TrimSuffix(capital(err.Error()), ".") + "." }

func verdictTone(v review.Verdict) views.Tone {
	tones := map[review.Verdict]views.Tone{review.Better: views.Good, review.Worse: views.Bad, review.Mixed: views.Warn, review.New: views.Info}
	return cmp.Or(tones[v], views.Quiet)
}

// VerdictBadge draws a review as an SVG badge.
func VerdictBadge(r *review.Review) templ.Component {
	text, tone := strings.ToLower(r.Verdict.Title()), verdictTone(r.Verdict)
	if len(r.Curves) == 1 && r.Curves[0].ChangePct != nil {
		text += " " + r.Curves[0].Change()
	}
	if blockers := r.Blockers(); len(blockers) > 0 {
		text, tone = text+", "+strings.ReplaceAll(string(blockers[0].Kind), "_", " "), views.Bad
	}
	return views.Badge(text, tone)
}

func verdictCell(v review.Verdict, href string) views.Cell {
	return views.Cell{Text: v.Title(), Tone: verdictTone(v), Badge: true, Href: href}
}

func stateCell(run *result.Run) views.Cell {
	tones := map[result.State]views.Tone{result.Official: views.Good, result.Staged: views.Info, result.Retracted: views.Bad}
	return views.Cell{Text: string(run.State), Tone: cmp.Or(tones[run.State], views.Quiet), Badge: true}
}

func runCell(run *result.Run) views.Cell {
	return views.Cell{Text: run.ID, Href: run.Path(), Sub: choose(run.State == result.Official, "", string(run.State))}
}

func pointPath(id int64) string { return fmt.Sprint("/points/", id) }

// changeCell colours a change only when it is outside the noise band.
func changeCell(change *float64, band float64, lowerIsBetter bool) views.Cell {
	if change == nil {
		return views.Cell{Text: "–"}
	}
	c := views.Cell{Text: review.Percent(*change)}
	if *change > band || *change < -band {
		c.Tone = choose((*change > 0) != lowerIsBetter, views.Good, views.Bad)
	}
	return c
}

// Message is a page that only says something, such as an error.
func Message(title, text string, links ...views.Link) Output {
	return Output{Title: title, Content: views.DocumentPage(views.Document{Heading: title, Lead: text, LeadTone: views.Quiet, Links: links})}
}
