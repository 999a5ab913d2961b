package curve

import (
	"math"
	"slices"
)

// Finder gives a function that is [Best] of the side, for many readings. It learns which traces can lead
// where, so that reading a side of n traces at each of their points takes time in step with n, and not n².
// It is for one goroutine.
func (s Side) Finder() func(x float64) Reading {
	whole := &cell{from: math.Inf(1), traces: s}
	for _, t := range s {
		if lo, hi := t.Range(); hi > 0 {
			whole.from, whole.to = min(whole.from, lo), max(whole.to, hi)
		}
	}
	return whole.best
}

// cell is a range of x with the traces that may be the best somewhere in it, in their side's order.
type cell struct {
	from, to  float64
	traces    []*Trace
	readings  int
	low, high *cell
}

func (c *cell) best(x float64) Reading {
	// Splitting costs about four readings, so even where it never helps, it wastes little.
	const fewTraces, readingsToSplit = 8, 16
	if x < c.from || x > c.to || len(c.traces) <= fewTraces {
		return Best(c.traces, x)
	}
	if c.readings++; c.readings < readingsToSplit {
		return Best(c.traces, x)
	}
	if c.low == nil {
		middle := math.Sqrt(c.from) * math.Sqrt(c.to)
		c.low, c.high = c.narrowed(c.from, middle), c.narrowed(middle, c.to)
	}
	if x <= c.low.to {
		return c.low.best(x)
	}
	return c.high.best(x)
}

// narrowed relies on a frontier getting no better as x rises: a trace that starts
// the range behind what another ends it with leads nowhere in it.
func (c *cell) narrowed(from, to float64) *cell {
	const rounding = 1e-9
	last := Best(c.traces, to)
	cannotLead := func(t *Trace) bool {
		first := t.Read(from)
		if first.Reach == Unreachable {
			return t != last.Trace // which says how far the side reaches
		}
		return last.Reach != Unreachable && t.beats(last.Value, first.Value) && math.Abs(last.Value/first.Value-1) > rounding
	}
	return &cell{from: from, to: to, traces: slices.Clone(slices.DeleteFunc(slices.Clone(c.traces), cannotLead))}
}
