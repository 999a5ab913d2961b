package curve

import (
	"math"

	"github.com/curvehouse/curvehouse/store/catalog"
)

// Contrast sets a run's line against a baseline's. A line also moves when points
// are left out or added, so a difference counts only as far as measured points back it.
type Contrast struct {
	run, baseline contrasted
	// gain is 1 if more of the metric is better, else -1.
	gain float64
}

type contrasted struct {
	line func(x float64) (float64, bool)
	// leads holds, at each frontier point inside the other side's range, the log
	// of how far it is ahead of the other's line, or 0.
	leads []XY
}

// Change is a contrast at one x.
type Change struct {
	// Run and Baseline are the two lines there.
	Run, Baseline float64
	// DrawnPct is their difference, and BackedPct the part that measured points back.
	DrawnPct, BackedPct float64
}

// NewContrast compares two traces on a metric, read along each one's frontier.
func NewContrast(run, baseline *Trace, metric catalog.Metric) Contrast {
	c := Contrast{run: contrasted{line: run.lineOf(metric)}, baseline: contrasted{line: baseline.lineOf(metric)}, gain: 1}
	if metric.LowerIsBetter {
		c.gain = -1
	}
	c.run.leads = c.leads(run.Frontier, c.run, c.baseline)
	c.baseline.leads = c.leads(baseline.Frontier, c.baseline, c.run)
	return c
}

func (c Contrast) leads(frontier []*Placed, own, other contrasted) []XY {
	var leads []XY
	for _, p := range frontier {
		measured, known := own.line(p.X)
		drawn, inside := other.line(p.X)
		if known && inside {
			leads = append(leads, XY{X: p.X, Y: max(0, c.gain*math.Log(measured/drawn))})
		}
	}
	return leads
}

// leadAt is linear in ln x between the measured points, and the nearest one's beyond them.
func (s contrasted) leadAt(x float64) float64 {
	below, above, between := Spline{knots: s.leads}.bracket(x)
	switch {
	case len(s.leads) == 0:
		return 0
	case !between || below == above:
		return s.leads[max(below, 0)].Y
	}
	before, after := s.leads[below], s.leads[above]
	return before.Y + (after.Y-before.Y)*math.Log(x/before.X)/math.Log(after.X/before.X)
}

// At gives the change at x. There is none unless both sides have a line there.
func (c Contrast) At(x float64) (Change, bool) {
	run, onRun := c.run.line(x)
	baseline, onBaseline := c.baseline.line(x)
	if !onRun || !onBaseline {
		return Change{}, false
	}
	// Subtracting first keeps exactly 5% more from reading as above 5%.
	change := Change{Run: run, Baseline: baseline, DrawnPct: 100 * (run - baseline) / baseline}
	drawn := c.gain * math.Log(run/baseline)
	backed := min(max(drawn, -c.baseline.leadAt(x)), c.run.leadAt(x))
	switch {
	case backed == 0: // the formula could give −0
	case math.Abs(backed-drawn) < 1e-12: // or lose a last digit of a change that is wholly backed
		change.BackedPct = change.DrawnPct
	default:
		change.BackedPct = 100 * math.Expm1(c.gain*backed)
	}
	return change, true
}
