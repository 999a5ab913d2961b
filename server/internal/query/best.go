package query

import (
	"fmt"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// rivalry is the curves among which one leads.
type rivalry struct{ hardware, precision string }

func rivalryOf(key result.CurveKey) rivalry {
	return rivalry{hardware: key.Hardware, precision: key.Precision}
}

// choosesSeries reports whether the link picks series or frameworks, or leaves one hardware. It then wants to see them all.
func (s *Selection) choosesSeries() bool {
	leavesOne := len(s.q.Hardware) == 1 || len(s.HardwareOf(s.Filtered())) == 1 && len(s.HardwareOf(s.tracks)) > 1
	return leavesOne || s.q.Series != nil || s.q.Frameworks != nil || s.q.Current != nil
}

// namesSeries reports whether the link names a curve's very series, and not only its hardware.
func (s *Selection) namesSeries(key result.CurveKey) bool {
	return slices.ContainsFunc(s.q.Series, func(name string) bool { return name != key.Hardware && s.filter.isSeries(name, key) })
}

// markLeaders marks the leading series of each hardware and precision. A lone point leads only where there is no line.
func markLeaders(curves []*Curve, axes curve.Axes) {
	groups := map[rivalry][]*curve.Trace{}
	leads := map[result.CurveKey]bool{}
	for _, c := range curves {
		ranked := c.Trace
		if !axes.HaveFrontier() {
			ranked = c.Curve.Trace(curve.DefaultAxes(axes.Catalog, c.Scenario))
		}
		if hasFrontier(ranked) {
			groups[rivalryOf(c.CurveKey)] = append(groups[rivalryOf(c.CurveKey)], ranked)
		} else {
			leads[c.CurveKey] = true
		}
	}
	for _, traces := range groups {
		if lines := lists.Keep(traces, func(t *curve.Trace) bool { return len(t.Frontier) > 1 }); lines != nil {
			traces = lines
		}
		leads[curve.Leader(traces).CurveKey] = true
	}
	for _, c := range curves {
		c.Leads = leads[c.CurveKey]
	}
}

// markLeadingHistories marks the series of each hardware and precision whose last value is best.
// One that no longer spans the target comes after those that do.
func markLeadingHistories(rows []*Measurement, lowerIsBetter bool) {
	type candidate struct {
		item      string
		value     float64
		isCurrent bool
	}
	best := map[rivalry]candidate{}
	published := lists.Keep(rows, func(m *Measurement) bool { return m.Place < 0 })
	for _, own := range lists.Groups(published, func(m *Measurement) string { return m.Item }) {
		valued := lists.Keep(own, func(m *Measurement) bool { return m.Value != nil })
		if valued == nil {
			continue
		}
		last := valued[len(valued)-1]
		c := candidate{item: last.Item, value: *last.Value, isCurrent: last == own[len(own)-1]}
		key := rivalryOf(last.At.Trace.CurveKey)
		rival, contested := best[key]
		if !contested || c.isCurrent && !rival.isCurrent || c.isCurrent == rival.isCurrent && (c.value < rival.value) == lowerIsBetter {
			best[key] = c
		}
	}
	for _, m := range published {
		m.Leads = best[rivalryOf(m.At.Trace.CurveKey)].item == m.Item
	}
}

const bestSeries = "Best series per hardware"

// boundsAhead words History.Beyond.
func (r *History) boundsAhead() string {
	const shown = 4
	leading, ahead := map[rivalry]float64{}, map[rivalry]*Measurement{}
	var last []*Measurement
	for _, own := range lists.Groups(r.Rows, func(m *Measurement) string { return m.Item }) {
		last = append(last, own[len(own)-1])
	}
	for _, m := range lists.Keep(r.Rows, func(m *Measurement) bool { return m.Leads && m.Value != nil }) {
		leading[rivalryOf(m.At.Trace.CurveKey)] = *m.Value
	}
	for _, m := range lists.Keep(last, func(m *Measurement) bool { return m.Bound != nil }) {
		key := rivalryOf(m.At.Trace.CurveKey)
		if value, known := leading[key]; !known || beats(r.Axes.Y, *m.Bound, value) {
			leading[key], ahead[key] = *m.Bound, m
		}
	}
	best := lists.Keep(last, func(m *Measurement) bool { return ahead[rivalryOf(m.At.Trace.CurveKey)] == m })
	best = lists.Sorted(best, func(a, b *Measurement) int { return bestFirst(r.Axes.Y, *a.Bound, *b.Bound) })
	names := lists.Map(lists.First(best, shown), func(m *Measurement) string { return m.Label + " " + Gives(m.At, r.Axes.Y) })
	if len(best) > shown {
		names = append(names, fmt.Sprint(len(best)-shown, " more do so too"))
	}
	if len(best) == 0 {
		return ""
	}
	return "Ahead of what is drawn for their hardware, but last measured only at higher speeds: " + words.List(names) + "."
}

// hideMeasurements applies the legend's state. A series with nothing to draw has no entry there, so it stays in the table.
func hideMeasurements(s *Selection, n *Notices, rows []*Measurement, y catalog.Metric, bestOnly bool) {
	markLeadingHistories(rows, y.LowerIsBetter)
	active := s.activeTest(n, lists.Map(rows, func(m *Measurement) result.CurveKey { return m.At.Trace.CurveKey }))
	why := yourChoice
	if active == nil && bestOnly {
		drawn, kept := map[result.CurveKey]bool{}, map[result.CurveKey]bool{}
		for _, m := range rows {
			t := m.At.Trace
			drawn[t.CurveKey] = drawn[t.CurveKey] || m.Value != nil
			kept[t.CurveKey] = kept[t.CurveKey] || m.Leads || m.Place >= 0 || t.Run.State == result.Staged || s.namesSeries(t.CurveKey)
		}
		active = func(key result.CurveKey) bool { return kept[key] || !drawn[key] }
		why = bestSeries
	}
	for _, m := range rows {
		inactive := m.Place < 0 && active != nil && !active(m.At.Trace.CurveKey)
		m.Hidden = inactive || slices.Contains(s.q.Hidden, m.Item)
	}
	n.countOff(why, lists.Count(rows, func(m *Measurement) bool { return m.Hidden }), "measurement")
}
