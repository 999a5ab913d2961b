package page

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// maxRangeCurves bounds the curves that a date range draws.
const maxRangeCurves = 400

type layerKind int

const (
	// A run layer is one named run, or several drawn as one.
	runLayer layerKind = iota
	dateLayer
	rangeLayer
	publishedLayer
)

// layer is a set of curves that a link asks for as a whole.
type layer struct {
	kind layerKind
	// tag tells the layer's curves from those of the same series in another.
	name, tag string
	// place counts the run and date layers, each of which has its own line and marker.
	place  int
	picks  []curve.Pick
	curves []curve.Curve
}

// showsPublished reports whether the latest results stand behind the other
// layers. They do unless the link compares published dates or runs.
func (s *selection) showsPublished() bool {
	if s.q.Current != nil || len(s.q.Dates) == 0 && s.q.From+s.q.To == "" {
		return true
	}
	if s.q.From+s.q.To != "" || slices.ContainsFunc(s.q.Dates, func(w link.When) bool { return w.RunID == "" }) {
		return false
	}
	return len(s.q.Runs) > 0 || len(s.q.Dates) == 1 && s.q.Series == nil ||
		slices.ContainsFunc(s.named, func(run *result.Run) bool { return run.State != result.Official })
}

// standingAfter gives the curves that publishing a run makes, which are the ones
// that its review judges: its own lines, with those that it leaves in place.
func (s *selection) standingAfter(run *result.Run) []curve.Pick {
	picks := curve.OfRun(s.tracks, run, curve.Scope{Staged: s.q.Staged})
	before := curve.Latest(s.tracks, curve.BaselineScope(run))
	for i, own := range picks {
		old, _ := curve.Find(before, own.CurveKey)
		if picks[i] = own.Replace(old); len(picks[i].Chains) > len(own.Chains) {
			s.note("Run %s measures only some lines of %s, so its figures include the published lines that it leaves in place.", run.ID, s.label(own.CurveKey))
		}
	}
	return picks
}

// namedLayers gives a layer for each named run, then each named date. With
// asOf, each means what stood after it and not only what it measured.
func (s *selection) namedLayers(asOf bool) []*layer {
	var layers []*layer
	for _, run := range s.named {
		l := &layer{kind: runLayer, name: runName(run), tag: "r" + run.ID, place: len(layers)}
		if layers = append(layers, l); asOf {
			l.picks = s.standingAfter(run)
		} else {
			l.picks = curve.OfRun(s.tracks, run, curve.Scope{Staged: s.q.Staged})
		}
	}
	for _, when := range s.q.Dates {
		if when.RunID != "" {
			continue
		}
		exact := !asOf && when.Date != cmp.Or(s.scope.Date, s.newestDate())
		l := &layer{kind: dateLayer, name: choose(exact, "Measured on ", "As of ") + when.Date, tag: when.Date, place: len(layers),
			picks: curve.Latest(s.tracks, curve.Scope{Date: when.Date, Exact: exact})}
		if layers = append(layers, l); len(l.picks) == 0 {
			s.alert("Nothing in this selection was %s (i_dates).", strings.ToLower(l.name))
		}
	}
	return layers
}

func (s *selection) publishedLayer() *layer {
	scope := s.scope
	scope.Except = s.named
	// Beside an official run this may be what it replaced, which is no longer the latest.
	published := slices.ContainsFunc(s.named, s.scope.Admits)
	return &layer{kind: publishedLayer, name: choose(published, "Published by other runs", "Published"), picks: curve.Latest(s.tracks, scope)}
}

// rangeScope holds the runs up to the end of the link's range.
func (s *selection) rangeScope() curve.Scope {
	scope := s.scope
	scope.Date = cmp.Or(s.q.To, scope.Date)
	return scope
}

// history gives the curves as they stood after each run in the link's range.
// Past limit, it keeps the newest days and says so.
func (s *selection) history(limit int, tally *loaded) []curve.Pick {
	scope := s.rangeScope()
	tracks := keep(s.tracks, func(t *curve.Track) bool { return s.passesCurve(t.CurveKey) })
	tally.hiddenCurves += len(curve.Latest(s.tracks, scope)) - len(curve.Latest(tracks, scope))

	measured := map[string]int{}
	for _, t := range tracks {
		for _, e := range t.Entries {
			if e.Run.Date >= s.q.From && s.supplies(scope, e.Run) {
				measured[e.Run.Date]++
			}
		}
	}
	from, total, left := s.q.From, 0, 0
	for _, day := range slices.Backward(slices.Sorted(maps.Keys(measured))) {
		if left > 0 || total > 0 && total+measured[day] > limit {
			left += measured[day]
		} else {
			total, from = total+measured[day], day
		}
	}
	if left > 0 {
		s.alert("This shows the runs since %s. Narrow the filters or the dates to see the %s before.", from, plural(left, "curve"))
	}
	return slices.DeleteFunc(curve.History(tracks, scope, from), func(p curve.Pick) bool { return slices.Contains(s.named, p.Run) })
}

// loadLayers gives every layer of an inference chart, with its curves.
func (s *selection) loadLayers(ctx context.Context, tally *loaded) ([]*layer, error) {
	layers := s.namedLayers(false)
	if s.q.From+s.q.To != "" {
		layers = append(layers, &layer{kind: rangeLayer, picks: s.history(maxRangeCurves, tally)})
	}
	if s.showsPublished() {
		layers = append(layers, s.publishedLayer())
	}
	for _, l := range layers {
		var err error
		if l.curves, err = s.load(ctx, l.picks, choose(l.kind == publishedLayer, s.q.Current, s.q.Compared), tally); err != nil {
			return nil, err
		}
		slices.SortStableFunc(l.curves, func(a, b curve.Curve) int { return s.compareHardware(a.Hardware, b.Hardware) })
	}
	if n := len(s.named); s.q.Merge && n > 1 {
		layers = append([]*layer{mergeLayers(layers[:n])}, layers[n:]...)
	}
	return layers, nil
}

// mergeLayers pools the points that several runs have on each curve.
func mergeLayers(layers []*layer) *layer {
	merged := &layer{kind: runLayer, name: plural(len(layers), "run") + " as one", tag: "merged"}
	pooled := map[*result.Point]bool{}
	for _, l := range layers {
		for _, c := range l.curves {
			at := slices.IndexFunc(merged.curves, func(known curve.Curve) bool { return known.CurveKey == c.CurveKey })
			if at < 0 {
				at, merged.curves = len(merged.curves), append(merged.curves, curve.Curve{CurveKey: c.CurveKey, Run: c.Run})
			}
			into := &merged.curves[at]
			into.Run = choose(curve.Rank(c.Run, into.Run) > 0, c.Run, into.Run)
			for _, p := range c.Points {
				if !pooled[p.Point] {
					pooled[p.Point], into.Points = true, append(into.Points, p)
				}
			}
		}
	}
	return merged
}

// hardwareStyle gives a curve its hardware's colour, and a line by its
// speculation and precision.
func (s *selection) hardwareStyle(key result.CurveKey) views.Style {
	h := s.hardware(key.Hardware)
	variant := choose(key.Spec == "none", 0, 1) + 2*(max(slices.Index(s.q.Precisions, key.Precision), 0)+len(s.q.Precisions)*max(slices.Index(s.models, key.Model), 0))
	return views.HardwareStyle(h.Key, h.Color, h.DarkColor, key.Framework, variant)
}

// itemID names a curve of a layer in the legend and in i_hide.
func itemID(key result.CurveKey, tag string) string {
	return strings.ReplaceAll(strings.TrimSuffix(key.Series()+"~"+key.Precision+"~"+key.Model+"~"+tag, "~"), ",", " ")
}

// activeTest gives the legend's choice from i_active, or nil if the link makes none.
func (s *selection) activeTest(keys []result.CurveKey) func(result.CurveKey) bool {
	listed := func(key result.CurveKey) bool { return s.listsSeries(s.q.Active, key) }
	if slices.ContainsFunc(keys, listed) {
		return listed
	}
	if len(s.q.Active) > 0 {
		s.note("No series here matches i_active, so all are shown.")
		return func(result.CurveKey) bool { return true }
	}
	return nil
}
