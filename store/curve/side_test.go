package curve

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// straight is a trace of two points, each given as interactivity and throughput.
func straight(x0, y0, x1, y1 float64) *Trace {
	return traceOf(rt.Point(64, y0, x0), rt.Point(4, y1, x1))
}

func TestASideIsItsBestTraceAndHasGapsBetweenThem(t *testing.T) {
	side := Side{straight(10, 1000, 30, 800), straight(20, 2000, 25, 1500), straight(50, 500, 70, 100)}
	for x, want := range map[float64]float64{22: 1800, 28: 820, 60: 300} {
		got, ok := interpolated(Best(side, x))
		rt.Same(t, true, ok)
		rt.Near(t, want, got)
	}
	// At 15 the second trace is only a bound, but that bound beats the first.
	for _, x := range []float64{5, 15, 40, 71} {
		_, ok := interpolated(Best(side, x))
		rt.Same(t, false, ok)
	}
	var gaps []float64
	for _, at := range side.Line() {
		if math.IsNaN(at.Y) {
			gaps = append(gaps, math.Round(at.X))
		}
	}
	rt.Same(t, []float64{30, 70}, gaps)
}

func TestCrossings(t *testing.T) {
	flat := Side{straight(10, 600, 100, 510)} // 610 − x
	steep := Side{straight(10, 1000, 100, 100)}
	found := steep.Over(flat).Crossings // 1100 − 10x = 610 − x
	rt.Same(t, 1, len(found))
	rt.Same(t, found[0].From, found[0].To)
	rt.Same(t, true, math.Abs(found[0].From-490.0/9) < 1e-6)

	broken := Side{straight(10, 1000, 30, 800), straight(70, 400, 100, 100)}
	rt.Same(t, []Crossing{{From: 30, To: 70}}, broken.Over(flat).Crossings)
	rt.Same(t, nil, flat.Over(flat).Crossings)
	rt.Same(t, nil, flat.Over(Side{straight(200, 900, 300, 100)}).Crossings)
}

func TestSidesAreEqualWhereTheyCrossAndInEitherOrder(t *testing.T) {
	rt.Check(t, 200, func(t *rapid.T) {
		side := func(name string) Side {
			step := func() float64 { return float64(rapid.IntRange(1, 50).Draw(t, name)) }
			fast := step()
			middle := fast + step()
			return Side{traceOf(rt.Point(64, middle+step(), 10), rt.Point(16, middle, 40), rt.Point(4, fast, 90))}
		}
		a, b := side("a"), side("b")
		found := a.Over(b).Crossings
		for _, crossing := range found {
			onA, _ := interpolated(Best(a, crossing.From))
			onB, _ := interpolated(Best(b, crossing.From))
			rt.Same(t, true, math.Abs(onA/onB-1) < 1e-6)
		}
		ratios := a.Over(b).Line
		leads := slices.ContainsFunc(ratios, func(at XY) bool { return at.Y > 1 })
		trails := slices.ContainsFunc(ratios, func(at XY) bool { return at.Y < 1 })
		rt.Same(t, leads && trails, len(found) > 0)
		rt.Same(t, len(found), len(b.Over(a).Crossings))
	})
}

func TestAnEvenSampleKeepsBothEnds(t *testing.T) {
	rt.Same(t, []int{0, 3, 6}, EvenSample([]int{0, 1, 2, 3, 4, 5, 6}, 3))
	rt.Same(t, []int{0, 1}, EvenSample([]int{0, 1}, 3))
}
