package corrections

import (
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// scale is how the dashboard counts a point's GPUs, and what that does to its rates.
type scale struct {
	factor                float64
	gpus, prefill, decode int
}

func scaleOf(own, published *result.Point) scale {
	before, _ := own.Metrics.Get(catalog.TotalRate)
	after, _ := published.Metrics.Get(catalog.TotalRate)
	return scale{factor: after / before, gpus: published.GPUs, prefill: published.Prefill.GPUs, decode: published.Decode.GPUs}
}

// putOn takes the rates per GPU that were published, and scales any others.
func (s scale) putOn(p *result.Point, published result.Metrics) {
	p.GPUs, p.Prefill.GPUs, p.Decode.GPUs = s.gpus, s.prefill, s.decode
	values := maps.Collect(p.Metrics.All())
	for name, value := range p.Metrics.All() {
		if !strings.HasSuffix(name, catalog.TotalRate) {
			continue
		}
		if theirs, given := published.Get(name); given {
			values[name] = theirs
		} else {
			values[name] = value * s.factor
		}
	}
	p.Metrics = result.NewMetrics(values)
}

// scales holds the scale of each deployment whose points were all rescaled alike,
// and the zero value for others. One curve must not mix two scales.
type scales map[string]scale

func deployment(p *result.Point) string { return fmt.Sprint(labelsOf(&p.Config), p.GPUs) }

func (all scales) learn(own, published *result.Point) {
	var s scale
	if difference(own, published) == result.Rescaled {
		s = scaleOf(own, published)
	}
	if known, seen := all[deployment(own)]; seen && (known.gpus != s.gpus || !near(known.factor, s.factor)) {
		s = scale{}
	}
	all[deployment(own)] = s
}

// difference gives Rescaled, Replaced, or "" where the numbers are the same.
func difference(own, published *result.Point) result.CorrectionKind {
	sameSize := own.GPUs == published.GPUs || !sameParallelism(&own.Config, &published.Config)
	switch {
	// The dashboard computes some latencies again, so they decide only where the rates differ.
	case Measurement(own) != Measurement(published) && !agree(own, published, firstTokenField):
		return result.Replaced
	case sameSize && agree(own, published, catalog.TotalRate):
		return ""
	}
	return result.Rescaled
}

// takeValues gives a point the dashboard's numbers, where they are not its own.
func (m *merger) takeValues(p, published *result.Point) {
	c := result.Correction{Kind: difference(p, published), Artifacts: rateOf(p), Source: rateOf(published), Followed: true}
	if c.Kind == "" {
		return
	}
	scaleOf(p, published).putOn(p, published.Metrics)
	if c.Kind == result.Replaced {
		// Its rates beside our latencies would be a point that nobody measured.
		p.Metrics, p.Workers, p.Source = published.Metrics, published.Workers, published.Source
	}
	m.notePoint(p, c)
}

// rescaleWithSeries treats a measurement that the dashboard lacks as it treated the others.
func (m *merger) rescaleWithSeries(p, uploaded *result.Point) {
	s := m.scales[deployment(uploaded)]
	if s == (scale{}) {
		return
	}
	before := rateOf(p)
	s.putOn(p, result.Metrics{})
	m.notePoint(p, result.Correction{
		Kind:      result.Rescaled,
		Artifacts: before,
		Source:    "scales the series' other points so as to give " + rateOf(p),
		Followed:  true,
	})
}

// agree is true where one point lacks the field.
func agree(a, b *result.Point, field string) bool {
	x, hasX := a.Metrics.Get(field)
	y, hasY := b.Metrics.Get(field)
	return !hasX || !hasY || near(x, y)
}

// near allows for rounding.
func near(x, y float64) bool { return math.Abs(x-y) <= math.Abs(x)/10_000 }

// sameParallelism is false where the dashboard's count may only lack a size, such as PP.
func sameParallelism(a, b *result.Config) bool {
	sizes := func(r result.Role) result.Role {
		r.GPUs = 0
		r.Workers = max(r.Workers, 1)
		return r
	}
	return sizes(a.Prefill) == sizes(b.Prefill) && sizes(a.Decode) == sizes(b.Decode)
}

func rateOf(p *result.Point) string {
	rate, _ := p.Metrics.Get(catalog.TotalRate)
	return strconv.FormatFloat(math.Round(rate*100)/100, 'f', -1, 64) + " tok/s/GPU on " + review.Plural(p.GPUs, "GPU")
}
