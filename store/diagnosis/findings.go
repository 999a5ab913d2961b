package diagnosis

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/internal/words"
	"github.com/curvehouse/curvehouse/store/result"
)

// Kind names a finding.
type Kind string

// The kinds of finding. The first three exclude each other.
const (
	KVFull        Kind = "kv_full"
	BatchLimit    Kind = "batch_limit"
	Queueing      Kind = "queueing"
	CacheCollapse Kind = "cache_collapse"
	Unproductive  Kind = "unproductive"
	Imbalance     Kind = "imbalance"
	TraceMismatch Kind = "trace_mismatch"
)

var kinds = []Kind{KVFull, CacheCollapse, BatchLimit, Queueing, Unproductive, Imbalance, TraceMismatch}

// Title names the kind in a few words.
func (k Kind) Title() string {
	return map[Kind]string{
		KVFull:        "KV cache full",
		BatchLimit:    "Batch limit reached",
		Queueing:      "Mostly queued",
		CacheCollapse: "Cache hits collapse",
		Unproductive:  "More load gains nothing",
		Imbalance:     "Uneven engines",
		TraceMismatch: "Trace differs from its row",
	}[k]
}

const (
	mostlyQueued = 0.5
	fullKV       = 0.95
	// Below these, twice the median engine's load is still next to nothing.
	leastUnevenKV    = 0.2
	leastUnevenQueue = 2
)

// Finding is one thing that the evidence shows.
type Finding struct {
	Kind    Kind   `json:"kind"`
	Message string `json:"message"`
	Source  Source `json:"source"`
}

// Measured is a point with its evidence. A failed job has no Point, and Summary is nil while nothing has been read.
type Measured struct {
	*result.Point
	Summary *Summary
}

// Findings explains a point, beside the other points of its curve.
func Findings(m Measured, curve []Measured) []Finding {
	var found []Finding
	for _, f := range []*Finding{m.queueing(), m.cacheCollapse(curve), m.unproductive(curve), m.imbalance(), m.traceMismatch()} {
		if f != nil {
			found = append(found, *f)
		}
	}
	return found
}

func percent(share float64) string {
	if share > 0 && share < 0.01 {
		return "under 1%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func seconds(value float64) string {
	if value >= 20 {
		value = math.Round(value)
	}
	return words.Number(value)
}

// GPUHitRate gives the share of prompt tokens found in the GPUs' cache: the row's, or else the server metrics'.
func (m Measured) GPUHitRate() (rate float64, from Source, ok bool) {
	return m.rate(catalog.GPUCacheHits, func(s Server) *float64 { return s.GPUHitRate })
}

// KVPeak gives how full the KV cache got: by the server's own figures, which the findings quote, or else by the row.
func (m Measured) KVPeak() (float64, bool) {
	if m.Summary != nil && m.Summary.Server.KVPeak != nil {
		return *m.Summary.Server.KVPeak, true
	}
	if m.Point == nil {
		return 0, false
	}
	return m.Metrics.Get(catalog.PeakKVUse)
}

func (m Measured) rate(field string, ofServer func(Server) *float64) (float64, Source, bool) {
	if m.Point != nil {
		if rate, ok := m.Metrics.Get(field); ok {
			return rate, FromRow, true
		}
	}
	if m.Summary != nil && ofServer(m.Summary.Server) != nil {
		return *ofServer(m.Summary.Server), m.Summary.Server.Source, true
	}
	return 0, "", false
}

// NextLower gives the point of a curve at the next lower concurrency. Of several, the most alike is taken.
func (m Measured) NextLower(curve []Measured) (Measured, bool) {
	lower := slices.DeleteFunc(slices.Clone(curve), func(other Measured) bool { return other.Conc >= m.Conc })
	if len(lower) == 0 {
		return Measured{}, false
	}
	return slices.MinFunc(lower, func(a, b Measured) int {
		return cmp.Or(b.Conc-a.Conc, unlikeness(m.Point, a.Point)-unlikeness(m.Point, b.Point), cmp.Compare(a.ID, b.ID))
	}), true
}

// unlikeness is 0 for one setup, 1 for one topology, and 2 otherwise.
func unlikeness(a, b *result.Point) int {
	switch {
	case a.Config != b.Config:
		return 2
	case a.Offload != b.Offload || a.OffloadBackend != b.OffloadBackend:
		return 1
	}
	return 0
}

// leastHitRate keeps a workload with nothing to reuse from collapsing by noise.
const leastHitRate = 0.05

func (m Measured) cacheCollapse(curve []Measured) *Finding {
	rate, from, ok := m.GPUHitRate()
	if !ok || m.Point == nil {
		return nil
	}
	f := &Finding{Kind: CacheCollapse, Source: from}
	lower, _ := m.NextLower(curve)
	before, _, _ := lower.GPUHitRate()
	possible, _ := m.Metrics.Get(catalog.PossibleCacheHits)
	switch {
	case rate < before/2 && before >= leastHitRate:
		f.Message = fmt.Sprintf("GPU cache hits fall from %s of the prompt tokens at concurrency %d to %s here.",
			percent(before), lower.Conc, percent(rate))
	case rate < possible/2 && possible >= leastHitRate:
		f.Message = fmt.Sprintf("GPU cache hits are %s of the prompt tokens, where the workload allows %s.", percent(rate),
			percent(possible))
	default:
		return nil
	}
	if offloaded, _, _ := m.rate(catalog.OffloadCacheHits, func(s Server) *float64 { return s.OffloadHitRate }); offloaded >= 0.01 {
		f.Message += " Offloaded memory serves another " + percent(offloaded) + "."
	}
	return f
}

func (m Measured) unproductive(curve []Measured) *Finding {
	if m.Point == nil {
		return nil
	}
	sameSetup := slices.DeleteFunc(slices.Clone(curve), func(other Measured) bool { return unlikeness(m.Point, other.Point) > 0 })
	lower, ok := m.NextLower(sameSetup)
	if !ok {
		return nil
	}
	rate, hasRate := m.Metrics.Get(catalog.TotalRate)
	rateBefore, hadRate := lower.Metrics.Get(catalog.TotalRate)
	if !hasRate || !hadRate {
		return nil
	}
	for _, stat := range catalog.Stats() {
		axis := catalog.Axis{Family: catalog.TTFT, Stat: stat}
		ttft, has := axis.Value(m.Point)
		ttftBefore, had := axis.Value(lower.Point)
		if !has || !had {
			continue
		}
		if rate > rateBefore || ttft < 2*ttftBefore {
			return nil
		}
		return &Finding{Kind: Unproductive, Source: FromRow, Message: fmt.Sprintf(
			"More load buys nothing: from concurrency %d to %d, throughput goes from %s to %s tok/s/GPU "+
				"while %s TTFT rises from %s to %s s.",
			lower.Conc, m.Conc, words.Number(rateBefore), words.Number(rate), stat, seconds(ttftBefore), seconds(ttft))}
	}
	return nil
}

func (m Measured) imbalance() *Finding {
	if m.Summary == nil {
		return nil
	}
	f := &Finding{Kind: Imbalance, Source: m.Summary.Server.Source}
	if e, median, ok := outlier(m.Summary.Engines, leastUnevenKV, func(e Engine) *float64 { return e.KVMean }); ok {
		f.Message = fmt.Sprintf("The load is uneven: KV use averages %s on %s, and %s on the typical other engine of its kind.",
			percent(*e.KVMean), e.Name, percent(median))
		return f
	}
	if e, median, ok := outlier(m.Summary.Engines, leastUnevenQueue, func(e Engine) *float64 { return e.WaitingMean }); ok {
		f.Message = fmt.Sprintf("The load is uneven: on average %s requests wait on %s, and %s on the typical other engine of its kind.",
			words.Number(*e.WaitingMean), e.Name, words.Number(median))
		return f
	}
	return nil
}

// outlier gives the most loaded engine of those with over twice the median load of their role.
func outlier(engines []Engine, least float64, load func(Engine) *float64) (worst Engine, itsMedian float64, found bool) {
	byRole := map[string][]float64{}
	for _, e := range engines {
		if load(e) != nil {
			byRole[e.Role] = append(byRole[e.Role], *load(e))
		}
	}
	for _, e := range engines {
		if load(e) == nil {
			continue
		}
		median := Percentile(byRole[e.Role], 0.5)
		if len(byRole[e.Role]) == 2 { // neither of two can be twice their mean
			median = slices.Min(byRole[e.Role])
		}
		if value := *load(e); value >= least && value > 2*median && (!found || value > *load(worst)) {
			worst, itsMedian, found = e, median, true
		}
	}
	return worst, itsMedian, found
}

func (m Measured) traceMismatch() *Finding {
	if m.Point == nil || m.Summary == nil || m.Summary.Requests == nil {
		return nil
	}
	trace := m.Summary.Requests
	f := &Finding{Kind: TraceMismatch, Source: FromTrace}
	count, counted := m.Metrics.Get("num_requests_successful")
	p90, timed := m.Metrics.Get("p90_ttft")
	switch {
	case counted && count != float64(trace.Measured):
		f.Message = fmt.Sprintf("The trace has %s, and the row %s.", words.Plural(trace.Measured, "measured request"), words.Number(count))
	case timed && trace.P90TTFT != nil && math.Abs(*trace.P90TTFT-p90) > 1e-5+p90/1000: // rows are rounded to five decimals
		f.Message = fmt.Sprintf("The trace gives a p90 TTFT of %.5g s, and the row %.5g s.", *trace.P90TTFT, p90)
	default:
		return nil
	}
	if trace.Partial {
		f.Message += " Some of the trace could not be read, which may be why."
	}
	return f
}
