package page

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

const (
	maxSides = 12
	// trendDays is how far back a gap or a change is measured.
	trendDays = 30
)

// side is one party to a comparison: at each speed, the best of its curves.
type side struct {
	name   string
	layer  *layer
	cut    slice
	traces []*curve.Trace
}

// id names the side in the legend and in i_hide, whatever other sides there are.
func (d *side) id() string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll("side "+d.cut.name+" "+d.layer.tag, ",", ""))), "~")
}

// repeats reports whether two sides are one series under two spellings.
func (d *side) repeats(other *side) bool {
	return d.id() == other.id() && slices.EqualFunc(d.traces, other.traces, func(a, b *curve.Trace) bool { return a.CurveKey == b.CurveKey })
}

// at gives the side's value where it is interpolated and not a bound.
func (d *side) at(x float64) (float64, bool) {
	r := curve.Best(d.traces, x)
	return r.Value, r.Reach == curve.Within
}

// over gives the side's value as a multiple of another's.
func (d *side) over(other *side) func(x float64) (float64, bool) {
	return func(x float64) (float64, bool) {
		a, onSide := d.at(x)
		b, onOther := other.at(x)
		return a / b, onSide && onOther
	}
}

// slice is one way of cutting the curves of a layer.
type slice struct {
	name   string
	covers func(result.CurveKey) bool
	// speculation, when set, narrows the points: an agentic curve pools both kinds.
	speculation string
}

// of gives the traces that the slice covers.
func (c slice) of(traces []*curve.Trace, axes curve.Axes) []*curve.Trace {
	traces = keep(traces, func(t *curve.Trace) bool { return c.covers(t.CurveKey) })
	if c.speculation == "" {
		return traces
	}
	return keep(mapped(traces, func(t *curve.Trace) *curve.Trace {
		narrowed := t.Curve
		narrowed.Points = keep(t.Points, func(p curve.Point) bool { return speculationOf(&p.Config) == c.speculation })
		return narrowed.Trace(axes)
	}), func(t *curve.Trace) bool { return len(t.Frontier) > 0 })
}

type comparison struct {
	*selection
	pricing
	tally loaded
	sides []*side
	// rows holds each side at the first target, then at the next.
	rows  []*reading
	empty *views.Empty
}

// Compare builds /compare, which is the overview until sides are chosen.
func Compare(ctx context.Context, r Request) (Output, error) {
	if q := r.Query; len(q.Series)+len(q.Dates)+len(q.Runs) == 0 && q.SplitBy == "" {
		return overview(ctx, r)
	}
	v := &comparison{selection: selectCurves(r)}
	v.matchPrecisions()
	if err := v.chooseSides(ctx); err != nil {
		return Output{}, err
	}
	v.noteNamedRuns(v.tracks, "curves of "+v.subject())
	for _, target := range v.q.Targets {
		for _, d := range v.sides {
			row := v.describeReading(v.pricing, curve.Best(d.traces, target))
			row.Side, v.rows = d.name, append(v.rows, row)
		}
	}
	v.noteUnlike()
	v.noteHidden(&v.tally)
	if len(v.sides) == 0 {
		v.empty = v.emptiness(link.Compare, &v.tally)
		v.explain(v.empty)
	} else if len(v.sides) == 1 {
		v.alert("Only one side has results here. Choose another under Sides.")
	}
	if off := len(keep(v.sides, v.isOff)); off > 0 {
		v.legend = "Your choice: " + plural(off, "side") + " off in the legend."
	}
	visible := keep(v.rows, func(r *reading) bool { return !v.isOff(v.sideOf(r)) })
	switch r.Query.Format {
	case "json":
		return rowsOf(v.selection, v.axes, visible), nil
	case "csv":
		return Output{CSV: csvOf(visible, v.sideColumns(v.pricing)), Name: v.models[0] + "_compare"}, nil
	}
	return v.html(ctx)
}

func (v *comparison) sideOf(r *reading) *side { return v.sides[slices.Index(v.rows, r)%len(v.sides)] }

func (v *comparison) isOff(d *side) bool { return slices.Contains(v.q.Hidden, d.id()) }

// matchPrecisions prefers, when the link names none, a precision that every side has.
func (v *comparison) matchPrecisions() {
	if len(v.Query.Precisions) > 0 || len(v.named) > 0 {
		return
	}
	own := keep(v.ofScenario, func(t *curve.Track) bool { return v.passesCurve(t.CurveKey) })
	everySideHas := func(precision string) bool {
		return !slices.ContainsFunc(v.q.Series, func(name string) bool {
			return !slices.ContainsFunc(own, func(t *curve.Track) bool {
				return t.Precision == precision && v.listsSeries([]string{name}, t.CurveKey)
			})
		})
	}
	chosen := distinct(own, precisionOf)
	if len(v.q.Series) == 1 && len(v.q.Dates) == 0 && v.q.SplitBy == "" && len(chosen) > 1 {
		v.q.SplitBy = "precision"
	}
	if shared := keep(chosen, everySideHas); v.q.SplitBy != "precision" && len(shared) > 0 {
		usual := keep(defaultPrecisions(v.ofScenario), func(p string) bool { return slices.Contains(shared, p) })
		chosen = choose(len(usual) > 0, usual, shared)[:1]
	}
	if len(chosen) > 0 {
		v.Query.Precisions = chosen
		v.resolvePrecisions(nil)
	}
}

// cuts gives the ways that the link cuts each layer: by series or hardware,
// then by precision or speculation.
func (v *comparison) cuts() []slice {
	cuts := mapped(v.q.Series, func(name string) slice {
		label := v.hardware(name).Label
		if at := slices.IndexFunc(v.offered, func(t *curve.Track) bool { return t.Hardware != name && v.listsSeries([]string{name}, t.CurveKey) }); at >= 0 {
			label = v.catalog().SeriesLabel(v.offered[at].Hardware, v.offered[at].Framework, v.offered[at].Spec)
		}
		return slice{name: label, covers: func(key result.CurveKey) bool { return v.listsSeries([]string{name}, key) }}
	})
	if len(cuts) == 0 {
		// Runs alone are set against the published curves of their own series.
		cuts = []slice{{covers: func(key result.CurveKey) bool {
			return len(v.named) == 0 || slices.ContainsFunc(v.tracks, func(t *curve.Track) bool {
				return t.CurveKey == key && slices.ContainsFunc(v.named, func(run *result.Run) bool { return hasRun(t, run) })
			})
		}}}
	}
	var inner []slice
	switch v.q.SplitBy {
	case "precision":
		inner = mapped(v.q.Precisions, func(p string) slice {
			return slice{name: strings.ToUpper(p), covers: func(key result.CurveKey) bool { return key.Precision == p }}
		})
	case "spec":
		every := func(result.CurveKey) bool { return true }
		inner = []slice{{"with speculation", every, "mtp"}, {"without speculation", every, "stp"}}
	default:
		return cuts
	}
	var crossed []slice
	for _, a := range cuts {
		for _, b := range inner {
			crossed = append(crossed, slice{strings.TrimSpace(a.name + " " + b.name), func(key result.CurveKey) bool { return a.covers(key) && b.covers(key) }, b.speculation})
		}
	}
	return crossed
}

func (v *comparison) chooseSides(ctx context.Context) (err error) {
	layers := v.namedLayers(true)
	if len(layers) < 2 || len(v.q.Dates) == 0 && len(v.q.Series) > 0 {
		layers = append(layers, v.publishedLayer())
	}
	for _, l := range layers {
		if l.curves, err = v.load(ctx, l.picks, nil, &v.tally); err != nil {
			return err
		}
	}
	v.tally.hiddenCurves = 0 // choosing sides is the point of the page, not a filter
	if v.pricing, err = v.resolvePricing(compareTarget, v.tally.curves); err != nil {
		return err
	}
	for _, l := range layers {
		traces := v.traceAll(l.curves, v.axes)
		suffix := choose(len(layers) == 1, "", choose(l.kind == runLayer, "run "+strings.TrimPrefix(l.tag, "r"), strings.ToLower(l.name)))
		for _, cut := range v.cuts() {
			d := &side{name: capital(strings.Trim(cut.name+", "+suffix, ", ")), layer: l, cut: cut}
			d.traces = cut.of(traces, v.axes)
			if slices.ContainsFunc(v.sides, d.repeats) {
				continue
			}
			if len(d.traces) > 0 {
				v.sides = append(v.sides, d)
			} else if l.kind != runLayer {
				v.alert("%s has no results for %s.", cmp.Or(d.name, "One side"), v.subject())
			}
		}
		if l.kind == runLayer && len(l.picks) > 0 && !slices.ContainsFunc(v.sides, func(d *side) bool { return d.layer == l }) {
			v.alert("%s has no curve on the chosen sides.", l.name)
		}
	}
	if len(v.sides) > maxSides {
		v.alert("The link makes %d sides, and this shows the first %d.", len(v.sides), maxSides)
		v.sides = v.sides[:maxSides]
	}
	return nil
}

// noteUnlike warns where the figures at a target are not like for like.
func (v *comparison) noteUnlike() {
	for rows := range slices.Chunk(v.rows, max(len(v.sides), 1)) {
		reached := keep(rows, func(r *reading) bool { return r.Reach != curve.Unreachable })
		if precisions := distinct(reached, func(r *reading) string { return strings.ToUpper(r.Precision) }); len(precisions) > 1 && v.q.SplitBy != "precision" {
			v.alert("The sides differ in precision (%s), so their accuracy may differ too.", strings.Join(precisions, ", "))
		}
		divisors := distinct(reached, func(r *reading) string {
			return catalog.Denominator(r.at.Above.Point.Point, catalog.OutputRate, v.axes.Assumptions)
		})
		if len(divisors) > 1 {
			v.note("Denominators differ: a disaggregated side reports input and output rates per prefill or decode GPU. This page counts every GPU on all sides; its CSV does so for input and output only with basis=all.")
		}
	}
}

func (s *selection) sideColumns(p pricing) []readingCSV {
	return append(s.csvColumns(p), readingCSV{"Side", func(r *reading) any { return r.Side }})
}

// earlier gives the published curves as they stood some days before the page's date.
func (s *selection) earlier(ctx context.Context, days int, axes curve.Axes) (traces []*curve.Trace, date string, err error) {
	date = result.AddDays(cmp.Or(s.scope.Date, s.newestDate()), -days)
	curves, err := s.load(ctx, curve.Latest(s.tracks, curve.Scope{Date: date}), nil, &loaded{})
	return mapped(curves, func(c curve.Curve) *curve.Trace { return c.Trace(axes) }), date, err
}
