package query

import (
	"math"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/curve"
)

// Ratio is one side as a multiple of another, along interactivity.
type Ratio struct {
	Side, Other *Side
	// Line has a y of NaN in each gap.
	Line      []curve.XY
	Crossings []Crossing
}

// Crossing is where the lines change places. A thin one does not show that the sides do.
type Crossing struct {
	curve.Crossing
	Thin bool
}

func ratioOf(side, other *Side) Ratio {
	over := side.Drawn.Over(other.Drawn)
	r := Ratio{Side: side, Other: other, Line: over.Line}
	r.Crossings = lists.Map(over.Crossings, func(c curve.Crossing) Crossing {
		return Crossing{Crossing: c, Thin: r.IsThin(c.From) || r.IsThin(c.To)}
	})
	return r
}

// IsThin reports whether either side is thin at x.
func (r Ratio) IsThin(x float64) bool { return r.Side.IsThin(x) || r.Other.IsThin(x) }

// Extent is where a ratio is known, and how far it goes.
type Extent struct {
	From, To    float64
	Least, Most curve.XY
}

// Extent is nil if the sides share no range.
func (r Ratio) Extent() *Extent {
	known := lists.Keep(r.Line, func(at curve.XY) bool { return !math.IsNaN(at.Y) })
	if len(known) < 2 {
		return nil
	}
	e := &Extent{From: known[0].X, To: known[len(known)-1].X, Least: known[0], Most: known[0]}
	for _, at := range known {
		if at.Y < e.Least.Y {
			e.Least = at
		}
		if at.Y > e.Most.Y {
			e.Most = at
		}
	}
	return e
}

// HasThinStretch reports whether the ratio is thin anywhere.
func (r Ratio) HasThinStretch() bool {
	return slices.ContainsFunc(r.Line, func(at curve.XY) bool { return !math.IsNaN(at.Y) && r.IsThin(at.X) })
}

// Ratios sets each side that is on against the last, and then the others against each other.
func (r *Comparison) Ratios() (toLast, amongOthers []Ratio) {
	sides := r.VisibleSides()
	last := len(sides) - 1
	for i := range last {
		toLast = append(toLast, ratioOf(sides[i], sides[last]))
		for _, other := range sides[i+1 : last] {
			amongOthers = append(amongOthers, ratioOf(sides[i], other))
		}
	}
	return toLast, amongOthers
}
