package query

import (
	"cmp"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

const maxSides = 12

// Side is one party to a comparison.
type Side struct {
	// ID names it in the legend and in i_hide, whatever other sides there are.
	ID, Name string
	// Key is its name in exports, where a run goes by its ID alone.
	Key string
	// Traces are of throughput, and Drawn are the same curves on the question's metric.
	Traces, Drawn curve.Side
	Hidden        bool

	layer *Layer
	part  part
	// best reads Drawn.
	best func(x float64) curve.Reading
}

// repeats reports whether two sides are one series under two spellings.
func (d *Side) repeats(other *Side) bool {
	return d.ID == other.ID && slices.EqualFunc(d.Traces, other.Traces, func(a, b *curve.Trace) bool { return a.CurveKey == b.CurveKey })
}

// read gives the throughput of the curve that is best on the question's metric.
func (d *Side) read(target float64) curve.Reading {
	best := d.best(target)
	if best.Reach == curve.Unreachable { // or it has no price
		return curve.Best(d.Traces, target)
	}
	return d.Traces[slices.Index(d.Drawn, best.Trace)].Read(target)
}

// IsThin reports whether the side's best curve at x is thin there.
func (d *Side) IsThin(x float64) bool { return IsThin(d.best(x)) }

// IsRun reports whether the side is made of a named run's curves.
func (d *Side) IsRun() bool { return d.layer.Kind == RunLayer }

// IsPublished reports whether the side is what stands at the link's date.
func (d *Side) IsPublished() bool { return d.layer.Kind == PublishedLayer }

// Lead is the best of a side at every speed.
type Lead struct {
	Line []curve.XY
	// Points are the measured ones on the line, and Traces those that lead anywhere.
	Points []curve.Placed
	Traces []*curve.Trace
}

// Lead follows the side along its whole range.
func (d *Side) Lead() Lead {
	lead := Lead{Line: d.Drawn.Line()}
	leads := map[*curve.Trace]bool{}
	for _, t := range d.Drawn {
		for _, p := range t.Frontier {
			if d.best(p.X).Trace == t {
				lead.Points = append(lead.Points, *p)
				leads[t] = true
			}
		}
	}
	for _, at := range lead.Line { // a trace can lead between its points and at none of them
		if best := d.best(at.X); best.Reach == curve.Within {
			leads[best.Trace] = true
		}
	}
	lead.Traces = lists.Keep(d.Drawn, func(t *curve.Trace) bool { return leads[t] })
	return lead
}

// part is some of a layer's curves, which make one side.
type part struct {
	name   string
	covers func(result.CurveKey) bool
	// speculation, when set, narrows the points: an agentic curve pools both kinds.
	speculation string
}

// of gives the traces that the part covers.
func (p part) of(traces []*curve.Trace, axes curve.Axes) curve.Side {
	traces = lists.Keep(traces, func(t *curve.Trace) bool { return p.covers(t.CurveKey) })
	if p.speculation == "" {
		return traces
	}
	for i, t := range traces {
		narrowed := t.Curve
		narrowed.Points = lists.Keep(t.Points, func(at curve.Point) bool { return speculationOf(&at.Config) == p.speculation })
		traces[i] = narrowed.Trace(axes)
	}
	return lists.Keep(traces, hasFrontier)
}

// withSharedPrecision prefers, when the link names none, a precision that every side has.
// A split brings what it needs: both kinds of speculation, or more precisions than one.
func withSharedPrecision(s *Selection) *Selection {
	next := *s
	next.filter = &filter{catalog: s.Catalog(), q: s.filter.q, anySpec: s.q.SplitBy == "spec"}
	own := next.filter.passing(s.ofScenario)
	if len(own) == 0 {
		return &next
	}
	chosen := PrecisionsOf(own)
	isLone := len(s.q.Series) == 1 && len(s.q.Dates)+len(s.named)+len(s.asked.Precisions) == 0
	switch {
	case s.q.SplitBy == "precision" && len(s.asked.Precisions) < 2:
	case isLone && s.q.SplitBy == "" && len(chosen) > 1:
		next.q.SplitBy = "precision"
	case len(s.asked.Precisions) > 0 || len(s.named) > 0:
		return &next
	default:
		if shared := lists.Keep(chosen, func(p string) bool { return next.EverySideHas(s.q.Series, s.q.SplitBy, p) }); len(shared) > 0 {
			usual := lists.Keep(usualPrecisions(s.ofScenario), func(p string) bool { return slices.Contains(shared, p) })
			chosen = slices.Concat(usual, shared)[:1]
		}
	}
	next.asked.Precisions = chosen
	return next.withPrecisions(chosen)
}

// filterOfAnySeries is the link's filter before sides are chosen.
func (s *Selection) filterOfAnySeries(splitBy string) *filter {
	f := &filter{catalog: s.Catalog(), q: s.filter.q, anySpec: splitBy == "spec"}
	f.q.Series = nil
	return f
}

// EverySideHas reports whether some series or hardware, split in some way, all have curves in a precision.
func (s *Selection) EverySideHas(names []string, splitBy, precision string) bool {
	f := s.filterOfAnySeries(splitBy)
	tracks := lists.Keep(f.passing(s.ofScenario), func(t *curve.Track) bool { return t.Precision == precision })
	for _, name := range names {
		own := lists.Keep(tracks, func(t *curve.Track) bool { return f.isSeries(name, t.CurveKey) })
		plain := lists.Count(own, func(t *curve.Track) bool { return t.Spec == "none" })
		// An agentic curve pools both kinds.
		if len(own) == 0 || f.anySpec && !s.scenario.Agentic() && (plain == 0 || plain == len(own)) {
			return false
		}
	}
	return true
}

// SeriesWith gives the series and the hardware that have curves in any of some precisions.
func (s *Selection) SeriesWith(precisions []string) map[string]bool {
	names := map[string]bool{}
	for _, t := range s.filterOfAnySeries("").passing(s.ofScenario) {
		if slices.Contains(precisions, t.Precision) {
			names[t.Hardware], names[t.Series()] = true, true
		}
	}
	return names
}

// partsOf gives the ways that the link divides each layer: by series or
// hardware, then by precision or speculation.
func partsOf(s *Selection) []part {
	outer := lists.Map(s.q.Series, func(name string) part { return seriesPart(s, name) })
	if len(outer) == 0 {
		outer = []part{{covers: ofNamedRuns(s)}}
	}
	var inner []part
	switch s.q.SplitBy {
	case "precision":
		inner = lists.Map(s.q.Precisions, func(precision string) part {
			return part{name: strings.ToUpper(precision), covers: func(key result.CurveKey) bool { return key.Precision == precision }}
		})
	case "spec":
		every := func(result.CurveKey) bool { return true }
		inner = []part{
			{name: "with speculation", covers: every, speculation: "mtp"},
			{name: "without speculation", covers: every, speculation: "stp"},
		}
	default:
		return outer
	}
	var crossed []part
	for _, a := range outer {
		for _, b := range inner {
			crossed = append(crossed, part{
				name:        words.Join(" ", a.name, b.name),
				covers:      func(key result.CurveKey) bool { return a.covers(key) && b.covers(key) },
				speculation: b.speculation,
			})
		}
	}
	return crossed
}

// seriesPart covers what one name of i_gpus stands for.
func seriesPart(s *Selection, name string) part {
	label := s.Hardware(name).Label
	isOneSeries := func(t *curve.Track) bool { return t.Hardware != name && s.filter.isSeries(name, t.CurveKey) }
	if at := slices.IndexFunc(s.offered, isOneSeries); at >= 0 {
		key := s.offered[at].CurveKey
		if s.filter.anySpec {
			key.Spec = "none"
		}
		label = s.Catalog().SeriesLabel(key.Hardware, key.Framework, key.Spec)
	}
	return part{name: label, covers: func(key result.CurveKey) bool { return s.filter.isSeries(name, key) }}
}

// ofNamedRuns sets runs alone against the published curves of their own series.
func ofNamedRuns(s *Selection) func(result.CurveKey) bool {
	measured := map[result.CurveKey]bool{}
	for _, t := range s.tracks {
		measured[t.CurveKey] = measured[t.CurveKey] || hasAnyRun(t, s.named)
	}
	return func(key result.CurveKey) bool { return len(s.named) == 0 || measured[key] }
}

// makeSides makes a side of each part of each layer.
func makeSides(s *Selection, n *Notices, layers []*Layer, pricing Pricing) []*Side {
	var sides []*Side
	axes := pricing.Axes
	parts := partsOf(s)
	for _, l := range layers {
		traces := drawable(n, l.curves, axes)
		before := len(sides)
		for _, p := range parts {
			side := &Side{ID: sideID(p, l), Name: words.Capital(p.name), Traces: p.of(traces, axes), layer: l, part: p}
			side.Drawn = side.Traces
			if pricing.Metric.IsCost() {
				side.Drawn = lists.Map(side.Traces, func(t *curve.Trace) *curve.Trace { return t.Trace(pricing.MetricAxes()) })
			}
			side.best = side.Drawn.Finder()
			side.Hidden = slices.Contains(s.q.Hidden, side.ID)
			side.Key = side.Name
			if len(layers) > 1 {
				side.Key = words.Capital(words.Join(", ", p.name, l.key()))
				side.Name = words.Capital(words.Join(", ", p.name, l.inSentence()))
			}
			if len(side.Traces) > 0 && !slices.ContainsFunc(sides, side.repeats) {
				sides = append(sides, side)
			} else if len(side.Traces) == 0 && l.Kind != RunLayer {
				n.alert("%s has no results for %s.", cmp.Or(side.Name, "One side"), s.Subject())
			}
		}
		if l.Kind == RunLayer && len(l.picks) > 0 && len(sides) == before {
			n.alert("%s has no curve on the chosen sides.", l.Name)
		}
	}
	if len(sides) > maxSides {
		n.alert("The link makes %d sides, and this shows the first %d.", len(sides), maxSides)
	}
	return lists.First(sides, maxSides)
}

func sideID(p part, l *Layer) string {
	text := strings.ToLower(strings.ReplaceAll("side "+p.name+" "+l.tag, ",", ""))
	return strings.Join(strings.Fields(text), "~")
}

func (l *Layer) key() string {
	if l.Kind == RunLayer {
		return "run " + l.run.ID
	}
	return strings.ToLower(l.Name)
}

func (l *Layer) inSentence() string {
	switch {
	case l.Kind != RunLayer:
	case importLabel(l.run) != "":
		return l.Short
	case l.run.State == result.Official:
		return l.key() + " of " + l.run.Date
	}
	return l.key()
}
