package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// The values of the panel parameter. Each is also the anchor of its part of the page.
const (
	TimePanel          = "time"
	TimelinePanel      = "timeline"
	DistributionsPanel = "distributions"
	kvPanel            = "kv"
	queuePanel         = "queue"
)

// Panel is a chart of some quantities over time.
type Panel struct {
	ID, Title  string
	Quantities []diagnosis.Quantity
}

var panels = []Panel{
	{ID: kvPanel, Title: "KV cache in use", Quantities: []diagnosis.Quantity{diagnosis.KVUsage, diagnosis.HostKVUsage}},
	{ID: queuePanel, Title: "Running and waiting", Quantities: []diagnosis.Quantity{diagnosis.Running, diagnosis.Waiting}},
	{ID: "cache", Title: "Cache hits", Quantities: []diagnosis.Quantity{
		diagnosis.GPUHitRate, diagnosis.OffloadHitRate, diagnosis.CacheHitRate, diagnosis.GPULookupRate, diagnosis.OffloadLookupRate,
	}},
	{ID: "prompt", Title: "Prompt tokens", Quantities: []diagnosis.Quantity{
		diagnosis.PromptRate, diagnosis.PromptComputed, diagnosis.PromptFromGPU, diagnosis.PromptFromOffload, diagnosis.PromptFromCache,
	}},
	{ID: "output", Title: "Output tokens", Quantities: []diagnosis.Quantity{diagnosis.OutputRate}},
	{ID: "power", Title: "GPU power", Quantities: []diagnosis.Quantity{diagnosis.Power}},
	{ID: "temperature", Title: "GPU temperature", Quantities: []diagnosis.Quantity{diagnosis.Temperature}},
	{ID: "clock", Title: "GPU clock", Quantities: []diagnosis.Quantity{diagnosis.Clock}},
}

// Panels lists the charts over time, in the page's order.
func Panels() []Panel { return panels }

// FindPanel gives the chart over time with an ID.
func FindPanel(id string) (Panel, bool) {
	at := slices.IndexFunc(panels, func(p Panel) bool { return p.ID == id })
	if at < 0 {
		return Panel{}, false
	}
	return panels[at], true
}

// Has reports whether a series is one of the panel's.
func (p Panel) Has(s diagnosis.Series) bool { return slices.Contains(p.Quantities, s.Name) }

// Span is a stretch of time, in seconds from the start of the measurement.
type Span struct{ From, To float64 }

// Sampled is a series with its samples in some span.
type Sampled struct {
	diagnosis.Series
	Samples []diagnosis.Sample
}

// sample keeps at most each samples of one series, and about total of them all.
func sample(ctx context.Context, view *store.View, record *diagnosis.Record, span Span, each, total int) ([]Sampled, int, error) {
	limit := max(min(each, total/max(len(record.Series), 1)), 2)
	samples, err := view.Samples(ctx, record, span.From, span.To, limit)
	if err != nil {
		return nil, 0, err
	}
	series := make([]Sampled, len(samples))
	for i := range series {
		series[i] = Sampled{Series: record.Series[i], Samples: samples[i]}
	}
	return series, limit, nil
}

// Series is a subject's time series, for export.
type Series struct {
	Read
	Panel  string
	Series []Sampled
	// Limit is how many samples a series may have before it is thinned.
	Limit int
}

// AskSeries gives the series of one panel or of all, over the link's span or the whole job.
func AskSeries(ctx context.Context, source Source, subject Subject, q link.Query) (*Series, error) {
	const unasked, most = 2000, 2_000_000
	panel, ok := FindPanel(q.Panel)
	if !ok && q.Panel != "" {
		ids := append(lists.Map(panels, func(p Panel) string { return p.ID }), TimePanel, TimelinePanel, DistributionsPanel)
		return nil, &link.Error{Param: "panel", Cause: fmt.Errorf("%.40q is not one of %s", q.Panel, strings.Join(ids, ", "))}
	}
	read, err := readSubject(ctx, source, subject)
	if err != nil {
		return nil, err
	}
	span := Span{From: read.Record.First, To: read.Record.Last}
	if q.Span != nil {
		span = Span{From: q.Span[0], To: q.Span[1]}
	}
	r := &Series{Read: read, Panel: q.Panel}
	r.Series, r.Limit, err = sample(ctx, source.View, read.Record, span, int(cmp.Or(q.Samples, unasked)), most)
	if q.Panel != "" {
		r.Series = lists.Keep(r.Series, func(s Sampled) bool { return panel.Has(s.Series) })
	}
	return r, err
}

// Requests is a subject's whole trace.
type Requests struct {
	Read
	Requests []diagnosis.Request
}

// AskRequests gives a subject's trace.
func AskRequests(ctx context.Context, source Source, subject Subject, _ link.Query) (*Requests, error) {
	read, err := readSubject(ctx, source, subject)
	if err != nil {
		return nil, err
	}
	requests, err := source.View.Requests(ctx, read.Record)
	return &Requests{Read: read, Requests: requests}, err
}

// Distributions sums up a subject's measured requests.
type Distributions struct {
	Read
	diagnosis.Distributions
	// MaxTTFT and MinSpeed are the reader's limits, where 0 is none. Meeting counts the requests that meet both.
	MaxTTFT, MinSpeed float64
	Meeting           int
}

// AskDistributions sums up a subject's trace, and counts the requests that meet the link's max_ttft and target.
func AskDistributions(ctx context.Context, source Source, subject Subject, q link.Query) (*Distributions, error) {
	read, err := readSubject(ctx, source, subject)
	if err != nil {
		return nil, err
	}
	return distributionsOf(ctx, source.View, read, q)
}

func distributionsOf(ctx context.Context, view *store.View, read Read, q link.Query) (r *Distributions, err error) {
	r = &Distributions{Read: read, Distributions: read.Record.Distributions, MaxTTFT: q.TTFTLimit, MinSpeed: cmp.Or(q.Targets...)}
	if read.Record.Requests != nil {
		r.Meeting, err = view.Meeting(ctx, read.Record, r.MaxTTFT, r.MinSpeed)
	}
	return r, err
}

// Sent counts the requests of the measurement. One that failed meets no limit.
func (r *Distributions) Sent() int {
	if r.Record.Requests == nil {
		return 0
	}
	return r.Record.Requests.Measured + r.Record.Requests.Failed
}
