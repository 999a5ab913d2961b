package curve

import (
	"math"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
)

// Axes says how points become places on a chart.
type Axes struct {
	Catalog     *catalog.Catalog
	X           catalog.Axis
	Y           catalog.Metric
	Assumptions catalog.Assumptions
}

// DefaultAxes is throughput per GPU against interactivity.
func DefaultAxes(c *catalog.Catalog, s result.Scenario) Axes {
	return Axes{Catalog: c, X: catalog.DefaultAxis(s), Y: catalog.Throughput()}
}

// HaveFrontier reports whether one point can be better than another on these axes.
func (a Axes) HaveFrontier() bool { return a.X.Family != catalog.Concurrency && !a.Y.Diagnostic }

// Placed is a point on two axes.
type Placed struct {
	Point
	XY
	Frontier bool
}

// Trace is a curve on two axes. Every page draws and reads curves through it,
// so they all give one answer.
type Trace struct {
	Curve
	// Placed leaves out the points that lack a value on either axis.
	Placed []Placed
	// Frontier holds the Pareto-best points by ascending x, if the axes have a frontier.
	Frontier []*Placed
	axes     Axes
	// The spline runs through the measured field and scale derives the metric
	// from it: a cost is that of the interpolated rate.
	spline Spline
	scale  catalog.Scale
}

// Trace places the curve on two axes.
func (c Curve) Trace(axes Axes) *Trace {
	t := &Trace{Curve: c, axes: axes, scale: axes.Catalog.Scale(axes.Y, c.Hardware, axes.Assumptions)}
	if t.scale == nil {
		return t
	}
	t.Placed = make([]Placed, 0, len(c.Points))
	places, measures := make([]XY, 0, len(c.Points)), make([]float64, 0, len(c.Points))
	xField, byConcurrency := axes.X.Field(), axes.X.Family == catalog.Concurrency
	for _, p := range c.Points {
		x, _ := p.Metrics.Get(xField)
		if byConcurrency {
			x = float64(p.Conc)
		}
		measured, ok := axes.Y.Measured(p.Point, axes.Assumptions)
		if !ok || x <= 0 {
			continue
		}
		if place := (XY{X: x, Y: t.scale(measured)}); !math.IsInf(place.Y, 0) {
			t.Placed = append(t.Placed, Placed{Point: p, XY: place})
			places = append(places, place)
			measures = append(measures, measured)
		}
	}
	if !axes.HaveFrontier() {
		return t
	}
	frontier := Frontier(places, axes.X.LowerIsBetter, axes.Y.LowerIsBetter)
	knots := make([]XY, len(frontier))
	t.Frontier = make([]*Placed, len(frontier))
	for n, i := range frontier {
		t.Placed[i].Frontier = true
		t.Frontier[n] = &t.Placed[i]
		knots[n] = XY{X: places[i].X, Y: measures[i]}
	}
	t.spline = NewSpline(knots)
	return t
}

// Range gives the frontier's ends on the x axis; both are 0 without a frontier.
func (t *Trace) Range() (lo, hi float64) {
	if len(t.Frontier) == 0 {
		return 0, 0
	}
	return t.Frontier[0].X, t.Frontier[len(t.Frontier)-1].X
}

// At gives the metric at x. Nothing is extrapolated.
func (t *Trace) At(x float64) (float64, bool) {
	measured, ok := t.spline.At(x)
	if !ok {
		return 0, false
	}
	return t.scale(measured), true
}

// Overlap gives the x range on which all the traces have a line.
func Overlap(traces ...*Trace) (lo, hi float64, ok bool) {
	hi = math.Inf(1)
	for _, t := range traces {
		from, to := t.Range()
		lo, hi = max(lo, from), min(hi, to)
	}
	return lo, hi, len(traces) > 0 && hi > lo
}

// Line samples the interpolated frontier closely enough to be drawn with
// straight strokes. It passes through every frontier point.
func (t *Trace) Line() []XY {
	var line []XY
	lo, hi := t.Range()
	for i, p := range t.Frontier {
		if i > 0 {
			from := t.Frontier[i-1].X
			steps := 3 + int(36*math.Log(p.X/from)/math.Log(hi/lo))
			for _, x := range LogSteps(from, p.X, min(steps, 40)) {
				y, _ := t.At(x)
				line = append(line, XY{X: x, Y: y})
			}
		}
		line = append(line, p.XY)
	}
	return line
}

// Reach says how a target interactivity lies to a frontier.
type Reach string

// The ways a frontier meets a target.
const (
	Within Reach = "interpolated"
	// Faster means that even the slowest frontier point beats the target, so
	// its figure is a bound and not the value there.
	Faster      Reach = "lower_bound"
	Unreachable Reach = "unreachable"
)

// Reading is a trace at one target interactivity.
type Reading struct {
	Trace  *Trace
	Target float64
	Reach  Reach
	// Value is 0 when the target is unreachable.
	Value float64
	// Below and Above are the measured points on either side, where there are any.
	Below, Above *Placed
}

// Read gives the metric at a target interactivity.
func (t *Trace) Read(target float64) Reading {
	r := Reading{Trace: t, Target: target, Reach: Unreachable}
	below, above, within := t.spline.bracket(target)
	if below >= 0 {
		r.Below = t.Frontier[below]
	}
	if above < len(t.Frontier) {
		r.Above = t.Frontier[above]
	}
	if within {
		r.Reach = Within
		r.Value, _ = t.At(target)
	} else if r.Above != nil {
		r.Reach, r.Value = Faster, r.Above.Y
	}
	return r
}

// Along gives another quantity at the same operating point, interpolated over
// the same frontier points. It has no value if one of them lacks it.
func (r Reading) Along(value func(*result.Point) (float64, bool)) (float64, bool) {
	switch r.Reach {
	case Unreachable:
		return 0, false
	case Faster:
		return value(r.Above.Point.Point)
	}
	return r.Trace.splineOf(value).At(r.Target)
}

// splineOf runs through another quantity of the frontier's points. It is empty if one of them lacks it.
func (t *Trace) splineOf(value func(*result.Point) (float64, bool)) Spline {
	knots := make([]XY, len(t.Frontier))
	for i, p := range t.Frontier {
		y, ok := value(p.Point.Point)
		if !ok {
			return Spline{}
		}
		knots[i] = XY{X: p.X, Y: y}
	}
	return NewSpline(knots)
}

// lineOf gives a metric along the frontier, as a function of x.
func (t *Trace) lineOf(m catalog.Metric) func(x float64) (float64, bool) {
	scale := t.axes.Catalog.Scale(m, t.Hardware, t.axes.Assumptions)
	spline := t.spline
	if m.Field != t.axes.Y.Field {
		spline = t.splineOf(func(p *result.Point) (float64, bool) { return m.Measured(p, t.axes.Assumptions) })
	}
	return func(x float64) (float64, bool) {
		measured, ok := spline.At(x)
		if !ok || scale == nil {
			return 0, false
		}
		return scale(measured), true
	}
}

// Metric gives another metric at the same operating point.
func (r Reading) Metric(m catalog.Metric) (float64, bool) {
	if r.Reach == Within {
		return r.Trace.lineOf(m)(r.Target)
	}
	axes := r.Trace.axes
	scale := axes.Catalog.Scale(m, r.Trace.Hardware, axes.Assumptions)
	measured, ok := r.Along(func(p *result.Point) (float64, bool) { return m.Measured(p, axes.Assumptions) })
	if !ok || scale == nil {
		return 0, false
	}
	return scale(measured), true
}

// Best gives the best of some traces at a target. A bound wins only when it is
// itself better than every interpolated value.
func Best(traces []*Trace, target float64) Reading {
	best := Reading{Target: target, Reach: Unreachable}
	for _, t := range traces {
		r := t.Read(target)
		switch {
		case r.Reach == Unreachable:
			if best.Reach == Unreachable && r.Below != nil && (best.Below == nil || r.Below.X > best.Below.X) {
				best = r
			}
		case best.Reach == Unreachable || t.beats(r.Value, best.Value):
			best = r
		}
	}
	return best
}

func (t *Trace) beats(a, b float64) bool {
	if t.axes.Y.LowerIsBetter {
		return a < b
	}
	return a > b
}

// Leader gives the trace with the best mean at nine even steps over the range
// that all share or, without one, the best single point. The first wins a tie.
func Leader(traces []*Trace) *Trace {
	var drawn []*Trace
	for _, t := range traces {
		if len(t.Frontier) > 0 {
			drawn = append(drawn, t)
		}
	}
	lo, hi, _ := Overlap(drawn...)
	shared := hi >= lo // a lone point meets the others at its own x
	var leader *Trace
	var leading float64
	for _, t := range drawn {
		score := t.Frontier[0].Y
		if last := t.Frontier[len(t.Frontier)-1].Y; t.beats(last, score) {
			score = last
		}
		if shared {
			score = 0
			for i := range 9 {
				y, _ := t.At(min(lo+(hi-lo)*float64(i)/8, hi))
				score += y / 9
			}
		}
		if leader == nil || t.beats(score, leading) {
			leader, leading = t, score
		}
	}
	return leader
}
