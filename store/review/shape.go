package review

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
)

const (
	// coverageFall is how far, in percent, an end of the curve may draw in.
	coverageFall = 10
	// widening is how much wider than before a thin stretch must be to count as opened.
	widening = 1.25
)

// checkShape notes the range and the points that the curve loses, and the thin stretches that it opens.
func (c *Curve) checkShape() {
	c.checkPeak()
	c.checkAlong(c.Run, c.Baseline, c.Axes.X)
	// The pages draw the default axis, so a curve that is judged on another must hold up on both.
	if drawn := curve.DefaultAxes(c.Axes.Catalog, c.Run.Scenario); drawn.X != c.Axes.X {
		c.checkAlong(c.Run.Trace(drawn), c.Baseline.Trace(drawn), drawn.X)
	}
	if now, was := len(c.Run.Points), len(c.Baseline.Points); 4*now < 3*was {
		c.losses = append(c.losses, fmt.Sprintf("%d points become %d", was, now))
	}
	c.Coverage = strings.Join(c.losses, "; ")
}

func (c *Curve) checkPeak() {
	switch {
	case len(c.Baseline.Frontier) == 0:
	case len(c.Run.Frontier) == 0:
		c.losses = append(c.losses, "no point has an interactivity, so the curve leaves the chart")
	default:
		c.checkFall("peak throughput", "tok/s/GPU", c.Run.Frontier[0].Y, c.Baseline.Frontier[0].Y)
	}
}

func (c *Curve) checkAlong(run, baseline *curve.Trace, axis catalog.Axis) {
	if len(run.Frontier) == 0 || len(baseline.Frontier) == 0 {
		return
	}
	_, top := run.Range()
	_, oldTop := baseline.Range()
	c.checkFall("top "+axisName(axis), axis.Unit, top, oldTop)

	before := baseline.Stretches()
	for _, now := range run.Stretches() {
		if now.Thin() && !slices.ContainsFunc(before, func(was curve.Stretch) bool { return isOldGap(now, was) }) {
			c.thin = append(c.thin, fmt.Sprintf("a gap opens in %s from %s to %s %s",
				axisName(axis), rough(now.From.X), rough(now.To.X), axis.Unit))
		}
	}
}

// isOldGap reports whether a thin stretch is much as it was: thin already, or between
// the same two measurements, which noise has carried just past the limit.
func isOldGap(now, was curve.Stretch) bool {
	same := func(p, q *curve.Placed) bool { return p.Conc == q.Conc && p.Config == q.Config }
	overlaps := was.From.X < now.To.X && now.From.X < was.To.X
	return now.Width() <= widening*was.Width() && (was.Thin() && overlaps || same(now.From, was.From) && same(now.To, was.To))
}

func (c *Curve) checkFall(what, unit string, now, was float64) {
	if changePct(now, was) < -coverageFall {
		c.losses = append(c.losses, fmt.Sprintf("%s falls from %s to %s %s", what, rough(was), rough(now), unit))
	}
}

// gaps says where the line shows more than was measured.
func (c *Curve) gaps(band float64) []string {
	if c.DrawnChangePct == nil || *c.DrawnChangePct-*c.ChangePct <= band {
		return c.thin
	}
	unbacked := fmt.Sprintf("the drawn line reads %s, where measured points back %s", Percent(*c.DrawnChangePct), Percent(*c.ChangePct))
	return append(slices.Clone(c.thin), unbacked)
}

// rough leaves out the decimals that a difference of over 10% does not need.
func rough(v float64) string {
	if v >= 10 {
		v = math.Round(v)
	}
	return Number(v)
}

// AxisName names in a word or two the axis that the curve is judged along.
func (c *Curve) AxisName() string { return axisName(c.Axes.X) }

func axisName(axis catalog.Axis) string {
	if axis == catalog.NormalisedAxis() {
		return "normalised interactivity"
	}
	return "interactivity"
}
