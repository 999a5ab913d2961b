package review

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/catalog"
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
	// Axis is the row field along which the two sides were compared, such as median_intvty.
	Axis string `json:"axis"`
	// ChangePct is the geometric mean of the change that measured points back.
	ChangePct *float64 `json:"change_pct"`
	// ThirdsPct is the same from the slowest third of the overlap to the fastest.
	ThirdsPct *[3]float64 `json:"thirds_pct"`
	// DrawnChangePct is the geometric mean of run ÷ baseline on the lines alone.
	DrawnChangePct *float64 `json:"drawn_change_pct"`
	BaselineRunID  *string  `json:"baseline_run_id"`
	BaselineDate   *string  `json:"baseline_date"`
	// ReplacesRunID, PointsAdded and PointsLost speak of publishing, whatever the baseline.
	ReplacesRunID *string       `json:"replaces_run_id"`
	PointsAdded   []PointRef    `json:"points_added"`
	PointsLost    []PointRef    `json:"points_lost"`
	PointsShared  []PointChange `json:"points_shared"`
	// Table reads both frontiers at round interactivities inside the overlap.
	Table []Ratio `json:"table"`
	// Coverage says what range or points the curve loses, when that is a warning.
	Coverage string `json:"-"`
	// Evaluated says that an eval of the run covers the curve.
	Evaluated bool `json:"-"`

	// Run and Baseline are the two sides; Baseline is nil for a new curve.
	Run      *curve.Trace `json:"-"`
	Baseline *curve.Trace `json:"-"`
	// Axes are those that both sides are on.
	Axes curve.Axes `json:"-"`

	// publishing is set when the baseline is a chosen one. See [Curve.Publishing].
	publishing *Curve
	// losses and thin are what the coverage and gap warnings say.
	losses, thin []string
}

// Publishing gives the curve against the one that publishing it replaces.
func (c *Curve) Publishing() *Curve { return cmp.Or(c.publishing, c) }

// OtherDataset reports whether the two sides replayed different agentic datasets.
func (c *Curve) OtherDataset() bool {
	return c.Baseline != nil && curve.DatasetsDiffer(c.Run.Curve, c.Baseline.Curve)
}

// Ratio is both frontiers at one interactivity.
type Ratio struct {
	Interactivity float64 `json:"interactivity"`
	Run           float64 `json:"tput_per_gpu"`
	Baseline      float64 `json:"baseline_tput_per_gpu"`
	// ChangePct is the part of DrawnChangePct that measured points back.
	ChangePct      float64 `json:"change_pct"`
	DrawnChangePct float64 `json:"drawn_change_pct"`
}

func judgeCurve(in Input, pair Pair) Curve {
	key := pair.Run.CurveKey
	axes := judgedAxes(in.Catalog, pair)
	model, _ := in.Catalog.LookupModel(key.Model)
	series := in.Catalog.SeriesLabel(key.Hardware, key.Framework, key.Spec)
	c := Curve{
		Model:     key.Model,
		Scenario:  key.Name(),
		Series:    key.Series(),
		Precision: key.Precision,
		Label:     fmt.Sprintf("%s %s %s, %s", series, strings.ToUpper(key.Precision), model.Release, key.Name()),
		Verdict:   New,
		Axis:      axes.X.Field(),
		Axes:      axes,
		Table:     []Ratio{},
		Run:       pair.Run.Trace(axes),
	}
	if pair.Baseline == nil {
		c.matchPoints(nil)
		return c
	}
	c.Baseline = pair.Baseline.Trace(axes)
	c.BaselineRunID, c.BaselineDate = &c.Baseline.Run.ID, &c.Baseline.Run.Date
	c.ReplacesRunID = c.BaselineRunID
	c.matchPoints(c.Baseline.Points)
	c.checkShape()

	lo, hi, overlap := curve.Overlap(c.Run, c.Baseline)
	switch {
	case c.OtherDataset():
		c.Verdict = NotComparable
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

// judgedAxes puts an agentic pair on the normalised axis if every point of both sides has it.
func judgedAxes(c *catalog.Catalog, pair Pair) curve.Axes {
	axes := curve.DefaultAxes(c, pair.Run.Scenario)
	lacksIt := func(p curve.Point) bool {
		_, has := catalog.NormalisedAxis().Value(p.Point)
		return !has
	}
	if !pair.Run.Agentic() || slices.ContainsFunc(pair.Run.Points, lacksIt) {
		return axes
	}
	if pair.Baseline == nil || !slices.ContainsFunc(pair.Baseline.Points, lacksIt) {
		axes.X = catalog.NormalisedAxis()
	}
	return axes
}

// RatiosAt reads both frontiers at those interactivities that are inside both.
func (c *Curve) RatiosAt(xs []float64) []Ratio {
	return ratiosAt(c.contrast(), xs)
}

func (c *Curve) contrast() curve.Contrast {
	return curve.NewContrast(c.Run, c.Baseline, catalog.Throughput())
}

func ratiosAt(contrast curve.Contrast, xs []float64) []Ratio {
	ratios := make([]Ratio, 0, len(xs))
	for _, x := range xs {
		if at, ok := contrast.At(x); ok {
			ratios = append(ratios, Ratio{
				Interactivity:  x,
				Run:            at.Run,
				Baseline:       at.Baseline,
				ChangePct:      at.BackedPct,
				DrawnChangePct: at.DrawnPct,
			})
		}
	}
	return ratios
}

func (c *Curve) compareOverlap(lo, hi, band float64) {
	contrast := c.contrast()
	backed, drawn := make([]float64, 0, 3*samplesPerThird), make([]float64, 0, 3*samplesPerThird)
	for _, ratio := range ratiosAt(contrast, curve.LogSteps(lo, hi, 3*samplesPerThird)) {
		backed = append(backed, ratio.ChangePct)
		drawn = append(drawn, ratio.DrawnChangePct)
	}
	change := meanChange(backed)
	var thirds [3]float64
	for i := range thirds {
		thirds[i] = meanChange(backed[i*samplesPerThird : (i+1)*samplesPerThird])
	}
	c.Method, c.ChangePct, c.ThirdsPct = ByOverlap, &change, &thirds
	c.DrawnChangePct = new(meanChange(drawn))
	c.Verdict = verdictOf(change > band || slices.Max(thirds[:]) > 2*band, change < -band || slices.Min(thirds[:]) < -2*band)
	c.Table = ratiosAt(contrast, curve.RoundSteps(lo, hi, 8))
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
