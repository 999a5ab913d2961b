package curve

import (
	"math"
	"slices"
)

// Side is one party to a comparison. At each x it is the best of its traces.
type Side []*Trace

// interpolated gives a reading's value, unless that is a bound.
func interpolated(r Reading) (float64, bool) { return r.Value, r.Reach == Within }

// Line samples the side closely enough to be drawn. A y of NaN marks a gap.
func (s Side) Line() []XY {
	best := s.Finder()
	return sample(stops(s), func(x float64) (float64, bool) { return interpolated(best(x)) })
}

// Ratio is one side as a multiple of another.
type Ratio struct {
	// Line has a y of NaN in each gap.
	Line []XY
	// Crossings come by ascending x.
	Crossings []Crossing
}

// Over sets the side against another.
func (s Side) Over(other Side) Ratio {
	best, bestOther := s.Finder(), other.Finder()
	ratio := func(x float64) (float64, bool) {
		above, onSide := interpolated(best(x))
		below, onOther := interpolated(bestOther(x))
		return above / below, onSide && onOther
	}
	line := sample(stops(s, other), ratio)
	return Ratio{Line: line, Crossings: crossings(line, ratio)}
}

// Crossing is a change of lead between two sides. From and To are equal,
// unless the lead changes across a gap in which one of them has no line.
type Crossing struct{ From, To float64 }

func crossings(line []XY, ratio func(float64) (float64, bool)) []Crossing {
	var found []Crossing
	var last *XY
	afterGap := false
	for _, at := range line {
		if math.IsNaN(at.Y) {
			afterGap = true
			continue
		}
		if at.Y == 1 { // a change of lead across a tie still counts
			continue
		}
		if last != nil && (last.Y > 1) != (at.Y > 1) {
			crossing := Crossing{From: last.X, To: at.X}
			if !afterGap {
				x := bisect(ratio, last.X, at.X)
				crossing = Crossing{From: x, To: x}
			}
			found = append(found, crossing)
		}
		last = &at
		afterGap = false
	}
	return found
}

// bisect finds where a ratio passes 1 between lo and hi.
func bisect(ratio func(float64) (float64, bool), lo, hi float64) float64 {
	atLo, _ := ratio(lo)
	for range 30 {
		middle := (lo + hi) / 2
		if atMiddle, _ := ratio(middle); (atMiddle > 1) == (atLo > 1) {
			lo = middle
		} else {
			hi = middle
		}
	}
	return lo
}

// stops lists the places along x at which some sides are worth reading.
func stops(sides ...Side) []float64 {
	// inAll is many times what a screen can show, and binds only where there are hundreds of traces.
	const perTrace, inAll = 400, 20_000
	var along, ends []float64
	for _, side := range sides {
		for _, t := range side {
			for _, at := range EvenSample(t.Line(), perTrace) {
				along = append(along, at.X)
			}
			// Just past a trace's end, the best may fall to another.
			lo, hi := t.Range()
			ends = append(ends, lo*(1-1e-6), lo, hi, hi*(1+1e-6))
		}
	}
	slices.Sort(along)
	xs := append(ends, EvenSample(slices.Compact(along), inAll)...)
	slices.Sort(xs)
	return slices.Compact(xs)
}

// sample reads a function that has gaps, and marks each with one NaN.
func sample(xs []float64, value func(x float64) (float64, bool)) []XY {
	var line []XY
	for _, x := range xs {
		if y, ok := value(x); ok {
			line = append(line, XY{X: x, Y: y})
		} else if len(line) > 0 && !math.IsNaN(line[len(line)-1].Y) {
			line = append(line, XY{X: x, Y: math.NaN()})
		}
	}
	return line
}

// EvenSample keeps at most limit items, evenly spread, with the first and the
// last. The limit is at least 2.
func EvenSample[T any](items []T, limit int) []T {
	if len(items) <= limit {
		return items
	}
	kept := make([]T, limit)
	for i := range kept {
		kept[i] = items[i*(len(items)-1)/(limit-1)]
	}
	return kept
}
