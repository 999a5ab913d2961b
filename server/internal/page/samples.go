package page

import (
	"strconv"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// Samples is the viewer of one eval's documents.
func Samples(r *query.Samples) Page {
	e := r.Eval
	run := e.Source.Run
	outcome := passCell(e.Passed)
	doc := views.Document{
		Heading:  e.Task + " samples",
		Badges:   []views.Cell{outcome, stateCell(run)},
		Byline:   e.Where() + " · run " + run.ID + " · " + run.Date + " · samples under the filter of " + e.ScoreName,
		Lead:     e.Text,
		LeadTone: outcome.Tone,
		Samples:  lists.Map(r.Samples, func(s result.Sample) views.Sample { return sampleOf(r, s) }),
		Pager:    pager(r.Paging, r.Link, link.Evaluation),
	}
	for _, filter := range r.Filters {
		doc.Links = append(doc.Links, views.Link{
			Text:    words.Capital(filter.Name) + " (" + count(filter.Count) + ")",
			Href:    link.Query{EvalID: e.ID, SampleFilter: filter.Name}.URL(link.Evaluation),
			Current: filter.InForce,
		})
	}
	scores := showing(run)
	scores.Model = e.Model
	scores.Task = e.Task
	if r.Link.Back == "" {
		doc.Links = append(doc.Links, views.Link{Text: "Back to the scores", Href: scores.URL(link.Evaluation)})
	}
	p := documentPage(doc.Heading, doc, scores)
	p.Alerts = alertsOf(r.Notices)
	return p
}

func sampleOf(r *query.Samples, s result.Sample) views.Sample {
	id := strconv.FormatInt(s.DocID, 10)
	verdict := pill("no score", views.Quiet)
	if s.Score != nil {
		verdict = passCell(s.Passed())
	}
	return views.Sample{
		ID:        id,
		Href:      link.Query{EvalID: r.Eval.ID, Sample: &s.DocID}.URL(link.Evaluation) + "#sample-" + id,
		Verdict:   verdict,
		Prompt:    s.Prompt,
		Target:    s.Target,
		Answer:    s.Answer,
		RawAnswer: s.RawAnswer,
		Open:      r.Wanted != nil && *r.Wanted == s.DocID,
	}
}
