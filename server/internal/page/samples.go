package page

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

const samplesPerPage = 25

// paged gives one page of items, and the links to the pages beside it.
func paged[T any](items []T, size int, q link.Query, page link.Page) ([]T, []views.Link) {
	last := int64(max(len(items)-1, 0)/size + 1)
	current := min(max(q.PageNumber, 1), last)
	var links []views.Link
	add := func(text string, n int64) {
		if q.PageNumber = n; last > 1 && n >= 1 && n <= last {
			links = append(links, views.Link{Text: text, Href: q.URL(page), Current: n == current})
		}
	}
	add("Previous", current-1)
	add(fmt.Sprintf("Page %d of %d", current, last), current)
	add("Next", current+1)
	start := int(current-1) * size
	return items[start:min(start+size, len(items))], links
}

// neverUploaded answers a link to a file that a run lacks. Pages offer such
// links unchecked, so for a person it is an empty page and not an error.
func (r Request) neverUploaded(err error, title string, back views.Link) (Output, error) {
	if !errors.Is(err, store.ErrNotFound) || r.Query.Format != "" {
		return Output{}, err
	}
	return Message(title, Sentence(err), back), nil
}

// samples builds the viewer of one eval's documents.
func samples(ctx context.Context, r Request) (Output, error) {
	e, err := r.View.Eval(ctx, r.Query.EvalID)
	if err != nil {
		return Output{}, err
	}
	all, err := r.Ingester.Samples(ctx, e, r.Visitor)
	if err != nil {
		return r.neverUploaded(err, "No samples", views.Link{Text: "Back to the scores", Href: e.Run.EvalsPath()})
	}
	checked := review.CheckEval(r.catalog(), e)
	q := link.Query{EvalID: e.ID, SampleFilter: r.Query.SampleFilter, PageNumber: r.Query.PageNumber}
	out := Output{Title: e.Task + " samples", Query: link.Query{Model: e.Model}}
	if e.Run.State != result.Official {
		out.Query.Runs = []string{e.RunID}
	}
	doc := views.Document{Heading: out.Title, Badges: []views.Cell{passCell(&checked), stateCell(e.Run)}, Lead: checked.Text, LeadTone: passCell(&checked).Tone,
		Byline: checked.Where() + " · run " + e.RunID + " · " + e.Run.Date + " · samples under the filter of " + checked.ScoreName}

	shown := all
	for _, filter := range []string{"all", "passed", "failed"} {
		matching := keep(all, func(s result.Sample) bool { return s.Matches(filter) })
		current := filter == cmp.Or(q.SampleFilter, "all")
		doc.Links = append(doc.Links, views.Link{Text: capital(filter) + " (" + number(float64(len(matching))) + ")", Current: current,
			Href: link.Query{EvalID: e.ID, SampleFilter: filter}.URL(link.Evaluation)})
		shown = choose(current, matching, shown)
	}
	doc.Links = append(doc.Links, views.Link{Text: "Back to the scores", Href: out.Query.With(func(q *link.Query) { q.Task = e.Task }).URL(link.Evaluation)})
	if wanted := r.Query.Sample; wanted != nil {
		at := slices.IndexFunc(shown, func(s result.Sample) bool { return s.DocID == *wanted })
		if q.PageNumber = int64(at/samplesPerPage + 1); at < 0 {
			out.Alerts = []views.Alert{{Tone: views.Warn, Text: fmt.Sprintf("There is no sample %d among these.", *wanted)}}
		}
	}
	shown, doc.Pager = paged(shown, samplesPerPage, q, link.Evaluation)
	for _, s := range shown {
		id := strconv.FormatInt(s.DocID, 10)
		verdict := views.Cell{Text: choose(s.Passed(), "pass", "fail"), Tone: choose(s.Passed(), views.Good, views.Bad), Badge: true}
		doc.Samples = append(doc.Samples, views.Sample{ID: id, Prompt: s.Prompt, Target: s.Target, Answer: s.Answer, RawAnswer: s.RawAnswer,
			Verdict: choose(s.Score == nil, views.Cell{Text: "no score", Tone: views.Quiet, Badge: true}, verdict),
			Href:    link.Query{EvalID: e.ID, Sample: &s.DocID}.URL(link.Evaluation) + "#sample-" + id, Open: r.Query.Sample != nil && *r.Query.Sample == s.DocID})
	}
	out.Content = views.DocumentPage(doc)
	return out, nil
}
