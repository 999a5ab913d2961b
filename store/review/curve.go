package review

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/curve"
)

// Method says how two curves were compared.
type Method string

// The methods, in the order they are tried.
const (
	ByOverlap      Method = "overlap"
	BySharedPoints Method = "shared_points"
	ByDominance    Method = "dominance"
)

const samplesPerThird = 7

// Curve is one curve of a run against its baseline.
type Curve struct {
	Model     string  `json:"model"`
	Scenario  string  `json:"scenario"`
	Series    string  `json:"series"`
	Precision string  `json:"precision"`
	Label     string  `json:"label"`
	Verdict   Verdict `json:"verdict"`
	Method    Method  `json:"method,omitempty"`
	// ChangePct is the geometric mean of run ÷ baseline, as a distance from 1.
	ChangePct *float64 `json:"change_pct"`
	// ThirdsPct is the same from the slowest third of the overlap to the fastest.
	ThirdsPct     *[3]float64   `json:"thirds_pct"`
	BaselineRunID *string       `json:"baseline_run_id"`
	BaselineDate  *string       `json:"baseline_date"`
	PointsAdded   []PointRef    `json:"points_added"`
	PointsLost    []PointRef    `json:"points_lost"`
	PointsShared  []PointChange `json:"points_shared"`
	// Table reads both frontiers at round interactivities inside the overlap.
	Table []Ratio `json:"table"`
	// Coverage says what range or points the curve loses, when that is a warning.
	Coverage string `json:"-"`

	// Run and Baseline are the two sides; Baseline is nil for a new curve.
	Run      *curve.Trace `json:"-"`
	Baseline *curve.Trace `json:"-"`
}

// Ratio is both frontiers at one interactivity.
type Ratio struct {
	Interactivity float64 `json:"interactivity"`
	Run           float64 `json:"tput_per_gpu"`
	Baseline      float64 `json:"baseline_tput_per_gpu"`
	ChangePct     float64 `json:"change_pct"`
}

func judgeCurve(in Input, pair Pair) Curve {
	key := pair.Run.CurveKey
	axes := curve.DefaultAxes(in.Catalog, key.Scenario)
	model, _ := in.Catalog.LookupModel(key.Model)
	series := in.Catalog.SeriesLabel(key.Hardware, key.Framework, key.Spec)
	c := Curve{
		Model:     key.Model,
		Scenario:  key.Name(),
		Series:    key.Series(),
		Precision: key.Precision,
		Label:     fmt.Sprintf("%s %s %s, %s", series, strings.ToUpper(key.Precision), model.Release, key.Name()),
		Verdict:   New,
		Table:     []Ratio{},
		Run:       pair.Run.Trace(axes),
	}
	if pair.Baseline == nil {
		c.matchPoints(nil)
		return c
	}
	c.Baseline = pair.Baseline.Trace(axes)
	c.BaselineRunID, c.BaselineDate = &c.Baseline.Run.ID, &c.Baseline.Run.Date
	c.matchPoints(c.Baseline.Points)
	c.Coverage = lostCoverage(c.Run, c.Baseline)

	switch lo, hi, overlap := curve.Overlap(c.Run, c.Baseline); {
	case overlap:
		c.compareOverlap(lo, hi, in.Band)
	case len(c.PointsShared) > 0:
		c.compareShared(in.Band)
	case dominates(c.Run, c.Baseline, in.Band):
		c.Verdict, c.Method = Better, ByDominance
	case dominates(c.Baseline, c.Run, in.Band):
		c.Verdict, c.Method = Worse, ByDominance
	default:
		c.Verdict = NotComparable
	}
	return c
}

// RatiosAt reads both frontiers at those interactivities that are inside both.
func (c *Curve) RatiosAt(xs []float64) []Ratio {
	ratios := make([]Ratio, 0, len(xs))
	for _, x := range xs {
		run, onRun := c.Run.At(x)
		baseline, onBaseline := c.Baseline.At(x)
		if onRun && onBaseline {
			ratios = append(ratios, Ratio{Interactivity: x, Run: run, Baseline: baseline, ChangePct: changePct(run, baseline)})
		}
	}
	return ratios
}

func (c *Curve) compareOverlap(lo, hi, band float64) {
	var changes []float64
	for _, ratio := range c.RatiosAt(curve.LogSteps(lo, hi, 3*samplesPerThird)) {
		changes = append(changes, ratio.ChangePct)
	}
	change := meanChange(changes)
	var thirds [3]float64
	for i := range thirds {
		thirds[i] = meanChange(changes[i*samplesPerThird : (i+1)*samplesPerThird])
	}
	c.Method, c.ChangePct, c.ThirdsPct = ByOverlap, &change, &thirds
	c.Verdict = verdictOf(change > band || slices.Max(thirds[:]) > 2*band, change < -band || slices.Min(thirds[:]) < -2*band)
	c.Table = c.RatiosAt(curve.RoundSteps(lo, hi, 8))
}

func (c *Curve) compareShared(band float64) {
	changes := make([]float64, len(c.PointsShared))
	for i, p := range c.PointsShared {
		changes[i] = p.TputPct
	}
	change := meanChange(changes)
	c.Method, c.ChangePct = BySharedPoints, &change
	bothWays := slices.Max(changes) > band && slices.Min(changes) < -band
	c.Verdict = verdictOf(bothWays || change > band, bothWays || change < -band)
}

func verdictOf(gain, loss bool) Verdict {
	switch {
	case gain && loss:
		return Mixed
	case gain:
		return Better
	case loss:
		return Worse
	}
	return Unchanged
}

// changePct subtracts first, so that exactly 5% more is not read as above 5%.
func changePct(value, baseline float64) float64 { return 100 * (value - baseline) / baseline }

// meanChange is the geometric mean of some changes in percent.
func meanChange(changes []float64) float64 {
	if slices.Min(changes) == slices.Max(changes) {
		return changes[0]
	}
	sum := 0.0
	for _, change := range changes {
		sum += math.Log1p(change / 100)
	}
	return 100 * math.Expm1(sum/float64(len(changes)))
}

// dominates reports whether a matches or beats every frontier point of b on
// both axes, and by the band on one.
func dominates(a, b *curve.Trace, band float64) bool {
	for _, q := range b.Frontier {
		if !slices.ContainsFunc(a.Frontier, func(p *curve.Placed) bool {
			return p.X >= q.X && p.Y >= q.Y && max(changePct(p.X, q.X), changePct(p.Y, q.Y)) >= band
		}) {
			return false
		}
	}
	return len(b.Frontier) > 0
}

func lostCoverage(run, baseline *curve.Trace) string {
	var losses []string
	if len(run.Frontier) > 0 && len(baseline.Frontier) > 0 {
		fall := func(what, unit string, now, was float64) {
			if changePct(now, was) < -10 {
				losses = append(losses, fmt.Sprintf("%s falls from %s to %s %s", what, Number(was), Number(now), unit))
			}
		}
		_, top := run.Range()
		_, oldTop := baseline.Range()
		fall("peak throughput", "tok/s/GPU", run.Frontier[0].Y, baseline.Frontier[0].Y)
		fall("top interactivity", "tok/s/user", top, oldTop)
	} else if len(baseline.Frontier) > 0 {
		losses = append(losses, "no point has an interactivity, so the curve leaves the chart")
	}
	if 4*len(run.Points) < 3*len(baseline.Points) {
		losses = append(losses, fmt.Sprintf("%d points become %d", len(baseline.Points), len(run.Points)))
	}
	return strings.Join(losses, "; ")
}
