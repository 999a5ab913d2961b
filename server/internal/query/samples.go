package query

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

const samplesPerPage = 25

// NeverUploaded is the error for a file that a run lacks. Pages offer links to
// such files unchecked, so a person should get the way back and not a failure.
type NeverUploaded struct {
	error
	Title string
	Back  Offer
}

func (e *NeverUploaded) Unwrap() error { return e.error }

func orNeverUploaded(err error, title string, back Offer) error {
	if errors.Is(err, store.ErrNotFound) {
		return &NeverUploaded{error: err, Title: title, Back: back}
	}
	return err
}

// Samples is one page of an eval's documents.
type Samples struct {
	Eval review.Eval
	// Link holds the eval, the filter and the way back.
	Link link.Query
	// Filters are all, passed and failed.
	Filters []SampleFilter
	Samples []result.Sample
	Paging  Paging
	// Wanted is the document that the link names, if it names one.
	Wanted  *int64
	Notices Notices
}

// SampleFilter counts the documents that one filter passes.
type SampleFilter struct {
	Name    string
	Count   int
	InForce bool
}

// AskSamples gives the documents of the eval that a link names.
func AskSamples(ctx context.Context, source Source, q link.Query) (*Samples, error) {
	e, err := source.View.Eval(ctx, q.EvalID)
	if err != nil {
		return nil, err
	}
	all, err := source.Files.Samples(ctx, e)
	if err != nil {
		return nil, orNeverUploaded(err, "No samples", Offer{Text: "Back to the scores", URL: e.Run.EvalsPath()})
	}
	r := &Samples{
		Eval:   review.CheckEval(source.View.Catalog(), e),
		Link:   link.Query{EvalID: e.ID, SampleFilter: q.SampleFilter, Back: q.Back},
		Wanted: q.Sample,
	}
	var shown []result.Sample
	for _, name := range []string{"all", "passed", "failed"} {
		matching := lists.Keep(all, func(s result.Sample) bool { return s.Matches(name) })
		filter := SampleFilter{Name: name, Count: len(matching), InForce: name == cmp.Or(q.SampleFilter, "all")}
		r.Filters = append(r.Filters, filter)
		if filter.InForce {
			shown = matching
		}
	}
	page := q.PageNumber
	if q.Sample != nil {
		at := slices.IndexFunc(shown, func(s result.Sample) bool { return s.DocID == *q.Sample })
		page = int64(at/samplesPerPage + 1)
		if at < 0 {
			r.Notices.alert("There is no sample %d among these.", *q.Sample)
		}
	}
	r.Samples, r.Paging = paged(shown, samplesPerPage, page)
	return r, nil
}
