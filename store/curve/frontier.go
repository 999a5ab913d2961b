// Package curve holds the one rule for which points make a curve, and the
// maths on a curve: its frontier and the line through it.
//
// A store indexes its points as Tracks. Latest, OfRun and Replace pick from
// them, Resolve loads the picked points, and Trace places a Curve on two axes
// so that it can be drawn or read at a target.
package curve

import (
	"cmp"
	"math"
	"slices"
)

// XY is a place on a chart.
type XY struct{ X, Y float64 }

// Frontier gives the indexes of the Pareto-best points, by ascending x. Points
// without a positive, finite x are left out; of exact duplicates the first wins.
func Frontier(points []XY, lowerX, lowerY bool) []int {
	better := func(lower bool, a, b float64) int {
		if lower {
			return cmp.Compare(a, b)
		}
		return cmp.Compare(b, a)
	}
	order := make([]int, 0, len(points))
	for i, p := range points {
		if p.X > 0 && !math.IsInf(p.X, 0) && !math.IsNaN(p.Y) && !math.IsInf(p.Y, 0) {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(better(lowerX, points[a].X, points[b].X), better(lowerY, points[a].Y, points[b].Y), a-b)
	})
	frontier := order[:0]
	for _, i := range order {
		if len(frontier) == 0 || better(lowerY, points[i].Y, points[frontier[len(frontier)-1]].Y) < 0 {
			frontier = append(frontier, i)
		}
	}
	if !lowerX {
		slices.Reverse(frontier)
	}
	return frontier
}

// Spline is Steffen's monotone cubic through some knots. It never overshoots
// them, and through two it is a straight line.
type Spline struct {
	knots  []XY
	slopes []float64
}

// NewSpline takes knots by strictly ascending x.
func NewSpline(knots []XY) Spline {
	n := len(knots)
	slopes := make([]float64, n)
	secant := func(i int) float64 { return (knots[i+1].Y - knots[i].Y) / (knots[i+1].X - knots[i].X) }
	for i := 1; i < n-1; i++ {
		left, right := secant(i-1), secant(i)
		before, after := knots[i].X-knots[i-1].X, knots[i+1].X-knots[i].X
		parabola := (left*after + right*before) / (before + after)
		slopes[i] = (sign(left) + sign(right)) * min(math.Abs(left), math.Abs(right), math.Abs(parabola)/2)
	}
	switch {
	case n == 2:
		slopes[0], slopes[1] = secant(0), secant(0)
	case n > 2:
		slopes[0] = (3*secant(0) - slopes[1]) / 2
		slopes[n-1] = (3*secant(n-2) - slopes[n-2]) / 2
	}
	return Spline{knots: knots, slopes: slopes}
}

func sign(v float64) float64 {
	if v < 0 {
		return -1
	}
	return 1
}

// bracket gives the knots on either side of x; both are the same at a knot.
func (s Spline) bracket(x float64) (below, above int, ok bool) {
	above, exact := slices.BinarySearchFunc(s.knots, x, func(k XY, x float64) int { return cmp.Compare(k.X, x) })
	if exact {
		return above, above, true
	}
	return above - 1, above, above > 0 && above < len(s.knots)
}

// At gives the value at x. There is none outside the knots.
func (s Spline) At(x float64) (float64, bool) {
	i, j, ok := s.bracket(x)
	if !ok {
		return 0, false
	}
	a, b := s.knots[i], s.knots[j]
	if i == j {
		return a.Y, true
	}
	h := b.X - a.X
	t := (x - a.X) / h
	t2, t3 := t*t, t*t*t
	return (2*t3-3*t2+1)*a.Y + (t3-2*t2+t)*h*s.slopes[i] + (3*t2-2*t3)*b.Y + (t3-t2)*h*s.slopes[j], true
}

// LogSteps gives the middles of n equal steps from lo to hi on a log scale.
func LogSteps(lo, hi float64, n int) []float64 {
	steps := make([]float64, n)
	for i := range steps {
		steps[i] = min(max(lo*math.Pow(hi/lo, (float64(i)+0.5)/float64(n)), lo), hi)
	}
	return steps
}

// RoundSteps gives at most limit round numbers from lo to hi.
func RoundSteps(lo, hi float64, limit int) []float64 {
	if !(hi > lo) || math.IsInf(hi, 0) {
		return nil
	}
	for scale := math.Pow(10, math.Floor(math.Log10((hi-lo)/float64(limit)))); ; scale *= 10 {
		for _, factor := range []float64{1, 2, 2.5, 5} {
			step := scale * factor
			first, last := math.Ceil(lo/step), math.Floor(hi/step)
			if last-first >= float64(limit) || factor == 2.5 && scale < 10 {
				continue
			}
			var steps []float64
			for i := range int(last-first) + 1 {
				if x := math.Round((first+float64(i))*step*1e9) / 1e9; x >= lo && x <= hi {
					steps = append(steps, x)
				}
			}
			return steps
		}
	}
}
