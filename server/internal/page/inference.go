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

// Points past these would squeeze the rest of the chart into a corner.
const (
	costCutoff = 5.0
	ttftCutoff = 60.0
)

// drawn is one curve of the inference chart.
type drawn struct {
	*curve.Trace
	layer *layer
	id    string
	// baseline marks a published curve that a named run has too, and replaced
	// one whose place that run has taken.
	baseline, replaced, hidden bool
	// points are those inside the cut-offs, by ascending x.
	points []curve.Placed
}

// inference is the one query result behind the chart, its table and its exports.
type inference struct {
	*selection
	tally   loaded
	offered map[string][]string
	axes    curve.Axes
	curves  []*drawn
	empty   *views.Empty
}

// Inference builds /inference.
func Inference(ctx context.Context, r Request) (Output, error) {
	v := &inference{selection: selectCurves(r)}
	layers, err := v.loadLayers(ctx, &v.tally)
	if err != nil {
		return Output{}, err
	}
	v.noteNamedRuns(v.tracks, "curves of "+v.subject())
	v.chooseAxes()
	v.draw(layers)
	v.chooseVisible()
	v.noteHidden(&v.tally)
	if len(v.curves) == 0 {
		v.empty = v.emptiness(link.Inference, &v.tally)
		v.explain(v.empty)
	}
	switch r.Query.Format {
	case "json":
		return Output{JSON: v.json()}, nil
	case "csv":
		return Output{CSV: v.csv(), Name: v.models[0] + "_" + v.scenario.Name() + "_" + v.axes.X.Mode}, nil
	}
	return v.html(ctx)
}

func (v *inference) chooseAxes() {
	v.offered = axesOffered(v.tally.curves)
	family, stat := catalog.Interactivity, v.q.Stat
	for _, f := range catalog.AxisFamilies() {
		if f.Mode == v.q.XMode {
			family = f
		}
	}
	// The old dashboard plots input rates against TTFT, and its links expect that.
	metric, _ := catalog.LookupMetric(v.q.Metric)
	movesToTTFT := metric.Field == catalog.InputRate && (!v.scenario.Agentic() || metric.Key == "y_inputTputPerGpu")
	if movesToTTFT && family == catalog.Interactivity && (v.q.XMode == "" || v.q.XMetric != "") {
		axis, _ := catalog.ParseAxis(cmp.Or(v.q.XMetric, cmp.Or(stat, "p90")+"_ttft"))
		family, stat = axis.Family, axis.Stat
	}
	if len(v.offered[family.Mode]) == 0 && len(v.offered[catalog.Interactivity.Mode]) > 0 {
		v.alert("No row here has %s (i_xmode), so this shows interactivity.", strings.ToLower(family.Label))
		family = catalog.Interactivity
	}
	v.axes = v.resolveAxes(family, stat, v.offered)
	v.q.XMode, v.q.XMetric = family.Mode, ""
}

// within reports whether a place is inside the chart's cut-offs. A point past
// one never dominates a point inside, so the frontier is the same either way.
func (v *inference) within(at curve.XY) bool {
	return (at.Y <= costCutoff || !v.axes.Y.IsCost() || v.axes.Y.Tier == catalog.UserTier) &&
		(at.X <= ttftCutoff || v.axes.X.Family != catalog.TTFT || v.scenario.Agentic())
}

func (v *inference) draw(layers []*layer) {
	var traces []*curve.Trace
	named := map[result.CurveKey]bool{}
	cut, dominated := 0, 0
	var standing []curve.Pick
	if slices.ContainsFunc(v.named, v.scope.Admits) {
		standing = curve.Latest(v.tracks, v.scope)
	}
	for _, l := range layers {
		for _, c := range l.curves {
			d := &drawn{Trace: c.Trace(v.axes), layer: l, id: itemID(c.CurveKey, choose(l.kind == rangeLayer, "r"+c.Run.ID, l.tag))}
			named[c.CurveKey] = named[c.CurveKey] || l.kind == runLayer
			d.baseline, traces = l.kind == publishedLayer && named[c.CurveKey], append(traces, d.Trace)
			now, stands := curve.Find(standing, c.CurveKey)
			d.replaced = d.baseline && stands && now.Run != c.Run
			for _, p := range d.Placed {
				switch {
				case !v.within(p.XY):
					cut++
				case !p.Frontier && v.q.FrontierOnly == link.On:
					dominated++
				default:
					d.points = append(d.points, p)
				}
			}
			slices.SortStableFunc(d.points, func(a, b curve.Placed) int { return cmp.Compare(a.X, b.X) })
			if len(d.points) > 0 {
				v.curves = append(v.curves, d)
			}
		}
	}
	v.noteUnplaced(traces, v.axes)
	v.noteCaveats(traces, v.axes)
	if cut > 0 {
		v.note("Cut-offs hide %s: a cost above $%g per million tokens, or a fixed-length TTFT above %g s.", plural(cut, "point"), costCutoff, ttftCutoff)
	}
	if dominated > 0 {
		v.note("Frontier only: %s hidden.", plural(dominated, "dominated point"))
	}
}

// bestOnly is on by default, unless the link names series, setups, dates or a range.
func (v *inference) bestOnly() bool {
	return v.q.Best.Or(v.showsPublished() && v.q.Series == nil && v.q.Current == nil)
}

// chooseVisible applies the legend's state. A named run is never hidden by a
// choice among the published series.
func (v *inference) chooseVisible() {
	others := keep(v.curves, func(d *drawn) bool { return d.layer.kind != runLayer })
	active := v.activeTest(mapped(others, func(d *drawn) result.CurveKey { return d.CurveKey }))
	best := active == nil && v.bestOnly()
	if best {
		active = bestSeries(others)
	}
	hidden := 0
	for _, d := range v.curves {
		d.hidden = slices.Contains(v.q.Hidden, d.id) || d.layer.kind != runLayer && active != nil && !active(d.CurveKey)
		if d.hidden {
			hidden++
		}
	}
	if hidden > 0 {
		v.legend = choose(best, "Best series per hardware: ", "Your choice: ") + plural(hidden, "curve") + " off in the legend."
	}
	v.q.Best = link.FlagOf(v.bestOnly())
}

// bestSeries keeps the leading series of each hardware and precision, and every baseline.
func bestSeries(curves []*drawn) func(result.CurveKey) bool {
	groups := map[[2]string][]*curve.Trace{}
	chosen := map[result.CurveKey]bool{}
	for _, d := range curves {
		group := [2]string{d.Hardware, d.Precision}
		groups[group], chosen[d.CurveKey] = append(groups[group], d.Trace), d.baseline
	}
	for _, traces := range groups {
		chosen[curve.Leader(traces).CurveKey] = true
	}
	return func(key result.CurveKey) bool { return chosen[key] }
}

func (v *inference) visible() []*drawn {
	return keep(v.curves, func(d *drawn) bool { return !d.hidden })
}

// curveJSON names a curve in a page's JSON.
type curveJSON struct {
	Model     string       `json:"model"`
	Series    string       `json:"series"`
	Precision string       `json:"precision"`
	State     result.State `json:"state"`
	RunID     string       `json:"run_id"`
	Date      string       `json:"date"`
}

func describeCurve(c curve.Curve) curveJSON {
	return curveJSON{c.Model, c.Series(), c.Precision, c.Run.State, c.Run.ID, c.Run.Date}
}

type inferencePoint struct {
	ID       int64   `json:"id,string"`
	X        float64 `json:"x"`
	Y        float64 `json:"y"`
	Conc     int     `json:"conc"`
	GPUs     int     `json:"gpus"`
	Setup    string  `json:"setup"`
	Frontier bool    `json:"frontier"`
	RunID    string  `json:"run_id"`
	Date     string  `json:"date"`
}

type inferenceCurve struct {
	curveJSON
	Points []inferencePoint `json:"points"`
}

type inferenceJSON struct {
	Selection selectionJSON    `json:"selection"`
	Notices   []string         `json:"notices"`
	Curves    []inferenceCurve `json:"curves"`
}

func (v *inference) json() inferenceJSON {
	return inferenceJSON{v.selection.json(v.axes), v.all(), mapped(v.visible(), func(d *drawn) inferenceCurve {
		return inferenceCurve{describeCurve(d.Curve), mapped(d.points, func(p curve.Placed) inferencePoint {
			return inferencePoint{p.ID, p.X, p.Y, p.Conc, p.GPUs, p.Setup(), p.Frontier, p.RunID, p.Run.Date}
		})}
	})}
}
