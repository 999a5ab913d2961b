package query

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

const (
	// Points past these would squeeze the rest of the chart into a corner.
	costCutoff = 5.0
	ttftCutoff = 60.0
	// maxRangeCurves bounds the curves that a date range draws.
	maxRangeCurves = 400
)

// Curves is the result behind /inference.
type Curves struct {
	Common
	Loaded Loaded
	Axes   curve.Axes
	// Stats lists the statistics that the rows have, by i_xmode.
	Stats map[string][]string
	// Curves come by layer: runs, days, the range, and then what is published.
	Curves []*Curve
	// BestByDefault says whether only the best series would be on, had the link not said.
	BestByDefault bool
}

// Curve is one curve on the chosen axes.
type Curve struct {
	*curve.Trace
	Layer *Layer
	// ID names it in the legend and in i_hide.
	ID string
	// Shown are its points inside the cut-offs, by ascending x. The chart leaves out those PastCutoff.
	Shown, PastCutoff []curve.Placed
	// Leads says that its series is the best of its hardware and precision.
	Leads bool
	// Baseline marks a published curve that a named run has too, and Replaced
	// one whose place that run has taken.
	Baseline, Replaced bool
	// Hidden says that it is off in the legend.
	Hidden bool
}

// AskCurves gives the curves of a link.
func AskCurves(ctx context.Context, source Source, q link.Query) (*Curves, error) {
	var n Notices
	s := selectCurves(source, q, &n)
	r := &Curves{}
	layers, err := loadLayers(ctx, s, &n, &r.Loaded)
	if err != nil {
		return nil, err
	}
	s.noteNamedRuns(&n, "curves of "+s.Subject())
	r.Stats = statsByMode(r.Loaded.Curves)
	r.Axes = chartAxes(s, &n, r.Stats)
	r.Curves = placeCurves(s, &n, layers, r.Axes)
	r.BestByDefault = showsPublished(s) && !s.choosesSeries()
	bestOnly := q.Best.Or(r.BestByDefault)
	hideCurves(s, &n, r.Curves, r.Axes, bestOnly)
	s.noteHidden(&n, r.Loaded)

	var empty *Empty
	if len(r.Curves) == 0 {
		empty = s.whyEmpty(link.Inference, r.Loaded)
	}
	filled := withMetric(s.q, r.Axes.Y)
	filled.XMode, filled.Stat, filled.XMetric = r.Axes.X.Mode, r.Axes.X.Stat, ""
	filled.Best = link.FlagOf(bestOnly)
	filled.FrontierOnly = link.FlagOf(q.FrontierOnly.Or(false))
	filled.LineLabels = link.FlagOf(q.LineLabels.Or(true))
	r.Common, err = s.finish(ctx, filled, n, empty)
	return r, err
}

// Visible gives the curves that are on in the legend.
func (r *Curves) Visible() []*Curve {
	return lists.Keep(r.Curves, func(c *Curve) bool { return !c.Hidden })
}

// LineOf samples a curve's frontier inside the cut-offs. On axes without
// one, it joins the points of each setup by concurrency, with a NaN between setups.
func (r *Curves) LineOf(c *Curve) []curve.XY {
	if !r.Axes.HaveFrontier() {
		return linesBySetup(c.Shown)
	}
	return lists.Keep(c.Line(), func(at curve.XY) bool { return withinCutoffs(r.Selection, r.Axes, at) })
}

func linesBySetup(points []curve.Placed) []curve.XY {
	setup := func(p curve.Placed) string { return p.Setup() }
	ordered := lists.Sorted(points, func(a, b curve.Placed) int { return cmp.Or(cmp.Compare(a.Setup(), b.Setup()), a.Conc-b.Conc) })
	var line []curve.XY
	for i, same := range lists.Groups(ordered, setup) {
		if i > 0 {
			line = append(line, curve.XY{X: math.NaN(), Y: math.NaN()})
		}
		line = append(line, lists.Map(same, func(p curve.Placed) curve.XY { return p.XY })...)
	}
	return line
}

// showsPublished reports whether the latest results stand behind the other
// layers. They do unless the link compares published dates or runs.
func showsPublished(s *Selection) bool {
	if s.q.Current != nil || len(s.q.Dates) == 0 && !s.q.HasRange() {
		return true
	}
	if s.q.HasRange() || s.q.ListsDay() {
		return false
	}
	return len(s.q.Runs) > 0 || len(s.q.Dates) == 1 && s.q.Series == nil ||
		slices.ContainsFunc(s.named, func(run *result.Run) bool { return run.State != result.Official })
}

// loadLayers gives every layer of the chart, with its curves.
func loadLayers(ctx context.Context, s *Selection, n *Notices, loaded *Loaded) ([]*Layer, error) {
	layers := measuredLayers(s, n)
	if s.q.HasRange() {
		picks, _ := picksInRange(s, n, maxRangeCurves, s.named, loaded)
		layers = append(layers, &Layer{Kind: RangeLayer, picks: picks})
	}
	if showsPublished(s) {
		layers = append(layers, publishedLayer(s))
	}
	for _, l := range layers {
		setup := s.q.Compared
		if l.Kind == PublishedLayer {
			setup = s.q.Current
		}
		curves, err := s.load(ctx, l.picks, setup, loaded)
		if err != nil {
			return nil, err
		}
		l.curves = lists.Sorted(curves, func(a, b curve.Curve) int { return s.CompareHardware(a.Hardware, b.Hardware) })
	}
	if runs := len(s.named); s.q.Merge && runs > 1 {
		layers = slices.Replace(layers, 0, runs, mergeLayers(layers[:runs]))
	}
	return layers, nil
}

func chartAxes(s *Selection, n *Notices, stats map[string][]string) curve.Axes {
	x := catalog.Axis{Family: catalog.Interactivity, Stat: s.q.Stat}
	families := catalog.ChartFamilies()
	if at := slices.IndexFunc(families, func(f catalog.Family) bool { return f.Mode == s.q.XMode }); at >= 0 {
		x.Family = families[at]
	}
	// The old dashboard plots input rates against TTFT, and its links expect that.
	metric, _ := catalog.LookupMetric(s.q.Metric)
	movesToTTFT := metric.Field == catalog.InputRate && (!s.scenario.Agentic() || metric.Key == "y_inputTputPerGpu")
	if movesToTTFT && x.Family == catalog.Interactivity && (s.q.XMode == "" || s.q.XMetric != "") {
		x, _ = catalog.ParseAxis(cmp.Or(s.q.XMetric, cmp.Or(x.Stat, "p90")+"_ttft"))
	}
	if len(stats[x.Mode]) == 0 && len(stats[catalog.Interactivity.Mode]) > 0 {
		n.alert("No row here has %s, so this shows interactivity.", strings.ToLower(x.Label))
		x.Family = catalog.Interactivity
	}
	return resolveAxes(s, n, s.q.Metric, x, stats[x.Mode])
}

// withinCutoffs reports whether a place is inside the chart's cut-offs. A point
// past one never dominates a point inside, so the frontier is the same either way.
func withinCutoffs(s *Selection, axes curve.Axes, at curve.XY) bool {
	tooCostly := at.Y > costCutoff && axes.Y.IsCost() && axes.Y.Tier != catalog.UserTier
	tooLate := at.X > ttftCutoff && axes.X.Family == catalog.TTFT && !s.scenario.Agentic()
	return !tooCostly && !tooLate
}

// placeCurves puts the layers' curves on the axes, and keeps those with a point to show.
func placeCurves(s *Selection, n *Notices, layers []*Layer, axes curve.Axes) []*Curve {
	var curves []*Curve
	for _, l := range layers {
		for _, c := range l.curves {
			tag := l.tag
			if l.Kind == RangeLayer {
				tag = runTag(c.Run)
			}
			curves = append(curves, &Curve{Trace: c.Trace(axes), Layer: l, ID: ItemID(c.CurveKey, tag)})
		}
	}
	markBaselines(s, curves)
	traces := lists.Map(curves, func(c *Curve) *curve.Trace { return c.Trace })
	noteUnplaced(n, traces, axes)
	noteCaveats(s, n, traces, axes)

	cut, dominated := 0, 0
	for _, c := range curves {
		for _, p := range c.Placed {
			switch {
			case !p.Frontier && s.q.FrontierOnly == link.On && axes.HaveFrontier():
				dominated++
			case !withinCutoffs(s, axes, p.XY):
				cut++
				c.PastCutoff = append(c.PastCutoff, p)
			default:
				c.Shown = append(c.Shown, p)
			}
		}
		slices.SortStableFunc(c.Shown, func(a, b curve.Placed) int { return cmp.Compare(a.X, b.X) })
	}
	if cut > 0 {
		n.caveat("Cut-offs hide %s from the chart: a cost above $%g per million tokens, or a fixed-length TTFT above %g s.",
			words.Plural(cut, "point"), costCutoff, ttftCutoff)
	}
	if !axes.HaveFrontier() {
		n.note("These axes have no frontier. Lines join the points of one setup by concurrency.")
	}
	if dominated > 0 {
		n.note("Frontier only: %s hidden.", words.Plural(dominated, "dominated point"))
	}
	return lists.Keep(curves, func(c *Curve) bool { return len(c.Shown)+len(c.PastCutoff) > 0 })
}

// markBaselines relies on the runs' curves coming before the published ones.
func markBaselines(s *Selection, curves []*Curve) {
	var standing []curve.Pick
	if slices.ContainsFunc(s.named, s.scope.Admits) {
		standing = curve.Latest(s.tracks, s.scope)
	}
	ofNamedRun := map[result.CurveKey]bool{}
	for _, c := range curves {
		if c.Layer.Kind == RunLayer {
			ofNamedRun[c.CurveKey] = true
		} else if c.Layer.Kind == PublishedLayer && ofNamedRun[c.CurveKey] {
			now, stands := curve.Find(standing, c.CurveKey)
			c.Baseline = true
			c.Replaced = stands && now.Run != c.Run
		}
	}
}

// hideCurves applies the legend's state. A named run is never hidden by a
// choice among the published series.
func hideCurves(s *Selection, n *Notices, curves []*Curve, axes curve.Axes, bestOnly bool) {
	others := lists.Keep(curves, func(c *Curve) bool { return c.Layer.Kind != RunLayer })
	active := s.activeTest(n, lists.Map(others, func(c *Curve) result.CurveKey { return c.CurveKey }))
	markLeaders(others, axes)
	why := yourChoice
	if active == nil && bestOnly {
		kept := map[result.CurveKey]bool{}
		for _, c := range others {
			kept[c.CurveKey] = kept[c.CurveKey] || c.Leads || c.Baseline || c.Run.State == result.Staged || s.namesSeries(c.CurveKey)
		}
		active = func(key result.CurveKey) bool { return kept[key] }
		why = bestSeries
		if !axes.HaveFrontier() {
			why += ", by throughput against interactivity"
		}
	}
	for _, c := range curves {
		inactive := c.Layer.Kind != RunLayer && active != nil && !active(c.CurveKey)
		c.Hidden = inactive || slices.Contains(s.q.Hidden, c.ID)
	}
	n.countOff(why, lists.Count(curves, func(c *Curve) bool { return c.Hidden }), "curve")
}

// Change is a changelog entry with its run.
type Change struct {
	Run *result.Run
	result.ChangelogEntry
}

// Changelog lists the entries behind the visible curves of named runs, dates and ranges, newest first.
func (r *Curves) Changelog() []Change {
	var changes []Change
	for _, c := range r.Visible() {
		if c.Layer.Kind == PublishedLayer && c.Run != r.scope.AsOf && c.Run.Date != r.scope.Date {
			continue
		}
		for _, entry := range changesOf(r.Catalog(), c.Curve) {
			same := func(known Change) bool { return known.Run == c.Run && known.Description == entry.Description }
			if !slices.ContainsFunc(changes, same) {
				changes = append(changes, Change{Run: c.Run, ChangelogEntry: entry})
			}
		}
	}
	return lists.Sorted(changes, func(a, b Change) int { return curve.Rank(b.Run, a.Run) })
}
