package query

import (
	"context"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// Pictures is a diagnosis with all that its page draws.
type Pictures struct {
	*Diagnosis
	// Link holds the span, the overlay and the limits.
	Link link.Query
	// Whole reaches over all the samples. Home is what shows unless the link gives a span, and Shown what does.
	Whole, Home, Shown Span
	// Overlay holds the series of Over.
	Series, Overlay []Sampled
	Distributions   *Distributions
}

// AskPictures gives the evidence of a point or a job as its page shows it.
func AskPictures(ctx context.Context, source Source, subject Subject, q link.Query) (*Pictures, error) {
	d, err := AskDiagnosis(ctx, source, subject, q)
	if err != nil {
		return nil, err
	}
	r := &Pictures{
		Diagnosis: d,
		Link: link.Query{
			Span:        q.Span,
			Over:        q.Over,
			TTFTLimit:   q.TTFTLimit,
			Targets:     q.Targets,
			AllEvidence: q.AllEvidence,
			Back:        q.Back,
		},
	}
	r.Whole, r.Home = spansOf(&d.Record.Summary)
	if d.Over != nil && len(d.Over.Record.Series) > 0 {
		whole, home := spansOf(&d.Over.Record.Summary)
		r.Whole, r.Home = r.Whole.and(whole), r.Home.and(home)
	}
	r.Shown = r.Home
	if q.Span != nil && q.Span[0] < r.Whole.To && q.Span[1] > r.Whole.From {
		r.Shown = Span{From: max(q.Span[0], r.Whole.From), To: min(q.Span[1], r.Whole.To)}
	}
	if r.Series, err = r.sampleShown(ctx, source.View, d.Record); err != nil {
		return nil, err
	}
	if d.Over != nil {
		if r.Overlay, err = r.sampleShown(ctx, source.View, d.Over.Record); err != nil {
			return nil, err
		}
	}
	r.Distributions, err = distributionsOf(ctx, source.View, d.Read, r.Link)
	return r, err
}

func (r *Pictures) sampleShown(ctx context.Context, view *store.View, record *diagnosis.Record) ([]Sampled, error) {
	const each, total = 800, 16_000
	// A line must reach the edge of its chart from a sample beyond it, and a log may have one only every ten seconds.
	margin := max((r.Shown.To-r.Shown.From)/20, 15)
	series, _, err := sample(ctx, view, record, Span{From: r.Shown.From - margin, To: r.Shown.To + margin}, each, total)
	return series, err
}

func (s Span) and(other Span) Span {
	return Span{From: min(s.From, other.From), To: max(s.To, other.To)}
}

// spansOf starts the home span near the measurement, as telemetry begins before the model has loaded.
func spansOf(s *diagnosis.Summary) (whole, home Span) {
	whole = Span{From: min(s.First, 0), To: max(s.Last, s.Duration, 1)}
	if s.Duration == 0 {
		return whole, whole
	}
	from := s.WarmupStart - s.Duration/50
	if s.WarmupStart == 0 {
		from = -s.Duration / 8
	}
	return whole, Span{From: max(from, whole.From), To: min(s.Duration*1.02, whole.To)}
}
