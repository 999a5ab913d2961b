package review

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// frontiers makes curves that all overlap, with stretches both narrow and thin.
var frontiers = rapid.Custom(func(t *rapid.T) (points []result.Point) {
	x, y := rapid.Float64Range(5, 6).Draw(t, "x"), rapid.Float64Range(500, 5000).Draw(t, "y")
	for conc := range rapid.IntRange(2, 8).Draw(t, "n") {
		points = append(points, rt.Point(conc+1, y, x))
		x, y = x*rapid.Float64Range(1.25, 3).Draw(t, "dx"), y*rapid.Float64Range(0.2, 0.95).Draw(t, "dy")
	}
	return points
})

func scaled(points []result.Point, field string, k float64) []result.Point {
	return changed(slices.Clone(points), func(p *result.Point) {
		value, _ := p.Metrics.Get(field)
		withMetrics(p, map[string]float64{field: k * value})
	})
}

func judged(run, baseline []result.Point) Curve { return Judge(input(run, baseline)).Curves[0] }

func factor(pct *float64) float64 { return 1 + *pct/100 }

func TestASubsetIsNeverBetterAndASupersetNeverWorse(t *testing.T) {
	rt.Check(t, 300, func(t *rapid.T) {
		all := frontiers.Draw(t, "frontier")
		// A dominated point joins the frontier when those that beat it are left out.
		for i, p := range scaled(all, catalog.TotalRate, rapid.Float64Range(0.3, 0.99).Draw(t, "share")) {
			p.Conc = 100 + i
			all = append(all, p)
		}
		some := slices.DeleteFunc(slices.Clone(all), func(result.Point) bool { return rapid.Bool().Draw(t, "left out") })
		if len(some) == 0 {
			return
		}
		fewer, more := judged(some, all), judged(all, some)
		rt.Same(t, true, fewer.Verdict == Unchanged || fewer.Verdict == Worse)
		rt.Same(t, true, more.Verdict == Unchanged || more.Verdict == Better)
		rt.Same(t, true, *fewer.ChangePct <= 0 && *more.ChangePct >= 0)
	})
}

func TestSwappingSidesInvertsTheChange(t *testing.T) {
	rt.Check(t, 100, func(t *rapid.T) {
		a, b := frontiers.Draw(t, "a"), frontiers.Draw(t, "b")
		there, back := judged(a, b), judged(b, a)
		rt.Near(t, 1, factor(there.ChangePct)*factor(back.ChangePct))
		rt.Near(t, 1, factor(there.DrawnChangePct)*factor(back.DrawnChangePct))
		for i := range there.ThirdsPct {
			rt.Near(t, 1, factor(&there.ThirdsPct[i])*factor(&back.ThirdsPct[i]))
		}
	})
}

func TestScalingThroughputMovesTheChange(t *testing.T) {
	rt.Check(t, 100, func(t *rapid.T) {
		a, b, k := frontiers.Draw(t, "a"), frontiers.Draw(t, "b"), rapid.Float64Range(0.2, 5).Draw(t, "k")
		self := Judge(input(a, a))
		rt.Same(t, Unchanged, self.Verdict)
		rt.Same(t, nil, kinds(self))
		rt.Same(t, 0, *self.Curves[0].ChangePct)
		ka, kb := scaled(a, catalog.TotalRate, k), scaled(b, catalog.TotalRate, k)
		rt.Near(t, k, factor(judged(ka, a).ChangePct))

		// Against another curve the lines move by k, and the backed change the same way, as far as points back it.
		before, after := judged(a, b), judged(ka, b)
		rt.Near(t, k*factor(before.DrawnChangePct), factor(after.DrawnChangePct))
		moved := factor(after.ChangePct) / factor(before.ChangePct)
		rt.Same(t, true, moved > min(k, 1)-1e-9 && moved < max(k, 1)+1e-9)
		rt.Near(t, *before.ChangePct, *judged(ka, kb).ChangePct)
	})
}

func TestTheBackedChangeIsAPartOfTheDrawnOne(t *testing.T) {
	rt.Check(t, 100, func(t *rapid.T) {
		c := judged(frontiers.Draw(t, "a"), frontiers.Draw(t, "b"))
		lo, hi, _ := curve.Overlap(c.Run, c.Baseline)
		rt.Same(t, nil, c.RatiosAt([]float64{math.Nextafter(lo, 0), math.Nextafter(hi, 1e9)}))
		for _, at := range slices.Concat(c.Table, c.RatiosAt(curve.LogSteps(lo, hi, 30))) {
			rt.Same(t, true, at.Interactivity >= lo && at.Interactivity <= hi)
			rt.Same(t, true, at.ChangePct >= min(at.DrawnChangePct, 0)-1e-9 && at.ChangePct <= max(at.DrawnChangePct, 0)+1e-9)
		}
	})
}

// The worked example of docs/reviewing.md.
func TestLeavingOutMiddlePointsIsAGapAndNoGain(t *testing.T) {
	baseline := []result.Point{rt.Point(64, 4000, 20), rt.Point(16, 2000, 40), rt.Point(4, 1000, 80)}
	ends := []result.Point{baseline[0], baseline[2]}
	r := Judge(input(ends, baseline))
	c := r.Curves[0]
	rt.Near(t, 50, c.RatiosAt([]float64{40})[0].DrawnChangePct)
	rt.Same(t, "+32%", Percent(*c.DrawnChangePct))
	rt.Same(t, 0, *c.ChangePct)
	rt.Same(t, Unchanged, r.Verdict)
	rt.Same(t, []Kind{Coverage, Gap}, kinds(r))
	rt.Same(t, "B200 SGLang FP8 DeepSeek-R1-0528, 8k/1k: a gap opens in interactivity from 20 to 80 tok/s/user; "+
		"the drawn line reads +32%, where measured points back 0.0%.", r.Warnings[1].Message)

	faster := judged(scaled(ends, catalog.TotalRate, 1.1), baseline)
	rt.Near(t, 65, faster.RatiosAt([]float64{40})[0].DrawnChangePct)
	rt.Near(t, 10, *faster.ChangePct)
}

func TestAGapIsOneThatPublishingOpens(t *testing.T) {
	line := func(xs ...float64) (points []result.Point) {
		for _, x := range xs {
			points = append(points, rt.Point(int(1000/x), 1000-x, x))
		}
		return points
	}
	for _, c := range []struct {
		run, baseline []result.Point
		gap           bool
	}{
		{line(10, 15, 40, 60), line(10, 15, 25, 40, 60), true},
		{line(10, 20, 40, 60), line(10, 20, 30, 40, 60), false},
		{line(10, 15, 41, 60), line(10, 15, 40, 60), false},
		{append(line(20), rt.Point(25, 960, 41)), line(20, 40), false},
		{line(20, 41), line(20, 38, 41), true},
		{line(10, 25, 60), line(10, 60), false},
		{line(10, 12, 15, 60), line(10, 15, 40, 60), true},
		{line(10, 20, 90), line(10, 20), true},
		{line(10, 90), nil, false},
	} {
		rt.Same(t, c.gap, Judge(input(c.run, c.baseline)).Has("gap"))
	}
}
