package query

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// LayerKind says why a layer's curves are there.
type LayerKind int

// The kinds of layer.
const (
	// RunLayer is one named run, or several drawn as one.
	RunLayer LayerKind = iota
	DateLayer
	RangeLayer
	PublishedLayer
)

// Layer is a set of curves that a link asks for as a whole.
type Layer struct {
	Kind LayerKind
	// Name is a heading, and Short what its lines are labelled with.
	Name, Short string
	// Place counts the run and date layers.
	Place int
	// tag tells the layer's curves from those of the same series in another.
	tag    string
	run    *result.Run
	picks  []curve.Pick
	curves []curve.Curve
}

func runLayer(s *Selection, run *result.Run, picks []curve.Pick) *Layer {
	return &Layer{Kind: RunLayer, Name: RunName(run), Short: s.ShortName(run), tag: runTag(run), run: run, picks: picks}
}

func dateLayer(s *Selection, n *Notices, scope curve.Scope) *Layer {
	name := "As of " + scope.Date
	if scope.Exact {
		name = "Measured on " + scope.Date
	}
	picks := curve.Latest(s.tracks, scope)
	if len(picks) == 0 {
		n.alert("Nothing in this selection was %s.", strings.ToLower(name))
	}
	return &Layer{Kind: DateLayer, Name: name, Short: scope.Date, tag: scope.Date, picks: picks}
}

func listedDays(s *Selection) []string {
	var days []string
	for _, when := range s.q.Dates {
		if when.RunID == "" {
			days = append(days, when.Date)
		}
	}
	return days
}

// measuredLayers gives what each named run, then each listed day, measured.
// The last day of the selection stands for the latest results.
func measuredLayers(s *Selection, n *Notices) []*Layer {
	var layers []*Layer
	for _, run := range s.named {
		layers = append(layers, runLayer(s, run, curve.OfRun(s.tracks, run, curve.Scope{Staged: s.q.Staged})))
	}
	for _, day := range listedDays(s) {
		layers = append(layers, dateLayer(s, n, curve.Scope{Date: day, Exact: day != lastDay(s)}))
	}
	for place, l := range layers {
		l.Place = place
	}
	return layers
}

// standingLayers gives what stood after each named run, then each listed day.
func standingLayers(s *Selection, n *Notices) []*Layer {
	var layers []*Layer
	for _, run := range s.named {
		layers = append(layers, runLayer(s, run, standingAfter(s, n, run)))
	}
	for _, day := range listedDays(s) {
		layers = append(layers, dateLayer(s, n, curve.Scope{Date: day}))
	}
	return layers
}

// lastDay is the link's date, or else that of the newest results.
func lastDay(s *Selection) string { return cmp.Or(s.scope.Date, s.NewestDate()) }

// standingAfter gives the curves that publishing a run makes, which are the ones
// that its review judges: its own lines, with those that it leaves in place.
func standingAfter(s *Selection, n *Notices, run *result.Run) []curve.Pick {
	picks := curve.OfRun(s.tracks, run, curve.Scope{Staged: s.q.Staged})
	before := curve.Latest(s.tracks, curve.BaselineScope(run))
	for i, own := range picks {
		old, _ := curve.Find(before, own.CurveKey)
		picks[i] = own.Replace(old)
		if len(picks[i].Chains) > len(own.Chains) {
			n.note("Run %s measures only some lines of %s, so its figures include the published lines that it leaves in place.",
				run.ID, s.Label(own.CurveKey))
		}
	}
	return picks
}

func publishedLayer(s *Selection) *Layer {
	scope := s.scope
	scope.Except = s.named
	l := &Layer{Kind: PublishedLayer, Name: "Published", picks: curve.Latest(s.tracks, scope)}
	// Beside an official run this may be what it replaced, which is no longer the latest.
	if slices.ContainsFunc(s.named, s.scope.Admits) {
		l.Name = "Published by other runs"
	}
	return l
}

// rangeScope holds the runs up to the end of the link's range.
func rangeScope(s *Selection) curve.Scope {
	scope := s.scope
	scope.Date = cmp.Or(s.q.To, scope.Date)
	return scope
}

// picksInRange gives the curves as they stood after each run in the link's range.
// Past limit, it keeps the newest days and says so. from is the first day that it holds.
func picksInRange(s *Selection, n *Notices, limit int, except []*result.Run, loaded *Loaded) (picks []curve.Pick, from string) {
	scope := rangeScope(s)
	tracks := s.Filtered()
	loaded.hiddenCurves += len(curve.Latest(s.tracks, scope)) - len(curve.Latest(tracks, scope))

	measured := map[string]int{}
	for _, t := range tracks {
		for _, e := range t.Entries {
			if e.Run.Date >= s.q.From && s.supplies(scope, e.Run) {
				measured[e.Run.Date]++
			}
		}
	}
	from = s.q.From
	kept, leftOut := 0, 0
	for _, day := range slices.Backward(slices.Sorted(maps.Keys(measured))) {
		if leftOut > 0 || kept > 0 && kept+measured[day] > limit {
			leftOut += measured[day]
		} else {
			kept += measured[day]
			from = day
		}
	}
	if leftOut > 0 {
		n.alert("This shows the runs since %s. Narrow the filters or the dates to see the %s before.", from, words.Plural(leftOut, "curve"))
	}
	return slices.DeleteFunc(curve.History(tracks, scope, from), func(p curve.Pick) bool { return slices.Contains(except, p.Run) }), from
}

// mergeLayers pools the points that several runs have on each curve.
func mergeLayers(layers []*Layer) *Layer {
	merged := &Layer{Kind: RunLayer, Name: words.Plural(len(layers), "run") + " as one", Short: "merged", tag: "merged"}
	pooled := map[*result.Point]bool{}
	for _, l := range layers {
		for _, c := range l.curves {
			at := slices.IndexFunc(merged.curves, func(known curve.Curve) bool { return known.CurveKey == c.CurveKey })
			if at < 0 {
				at = len(merged.curves)
				merged.curves = append(merged.curves, curve.Curve{CurveKey: c.CurveKey, Run: c.Run})
			}
			into := &merged.curves[at]
			if curve.Rank(c.Run, into.Run) > 0 {
				into.Run = c.Run
			}
			for _, p := range c.Points {
				if !pooled[p.Point] {
					pooled[p.Point] = true
					into.Points = append(into.Points, p)
				}
			}
		}
	}
	return merged
}

// changesOf gives a run's changelog entries that cover a curve.
func changesOf(c *catalog.Catalog, on curve.Curve) []result.ChangelogEntry {
	covers := func(key string) bool {
		return slices.ContainsFunc(on.Points, func(p curve.Point) bool { return p.Run == on.Run && c.MatchesKey(key, p.Line()) })
	}
	return lists.Keep(on.Run.Changelog.Entries, func(entry result.ChangelogEntry) bool {
		return slices.ContainsFunc(entry.ConfigKeys, covers)
	})
}
