package curve

import (
	"math/rand/v2"
	"testing"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// crowdOf gives traces that tie, cross, leave gaps and have lone points.
func crowdOf(random *rand.Rand, size int) (side Side) {
	for range size {
		var points []result.Point
		x, y := float64(1+random.IntN(200)), float64(100*(1+random.IntN(40)))
		for conc := range 1 + random.IntN(5) {
			points = append(points, rt.Point(conc+1, y, x))
			x, y = x+float64(1+random.IntN(20)), y*float64(1+random.IntN(9))/10
		}
		side = append(side, traceOf(points...))
	}
	return side
}

func TestAFinderGivesWhatReadingEveryTraceGives(t *testing.T) {
	cost, _ := catalog.LookupMetric("y_costh")
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		side := crowdOf(random, 1+random.IntN(80))
		if seed%2 == 1 {
			for i, trace := range side {
				axes := trace.axes
				axes.Y = cost
				side[i] = trace.Trace(axes)
				rt.Same(t, true, axes.Y.LowerIsBetter && len(side[i].Frontier) > 0)
			}
		}
		best := side.Finder()
		for _, x := range stops(side) {
			if got, want := best(x), Best(side, x); got != want {
				t.Fatalf("seed %d at %v: got %+v, want %+v", seed, x, got, want)
			}
		}
	}
}
