package query

import (
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// statsByMode lists the statistics of each axis family that some point has.
func statsByMode(curves []curve.Curve) map[string][]string {
	shapes := metricShapes(curves)
	stats := map[string][]string{}
	for _, family := range catalog.AxisFamilies() {
		stats[family.Mode] = statsOf(family, shapes)
	}
	// Against concurrency, the statistic is that of TTFT.
	stats[catalog.Concurrency.Mode] = stats[catalog.TTFT.Mode]
	if len(stats[catalog.TTFT.Mode]) == 0 {
		stats[catalog.Concurrency.Mode] = stats[catalog.Interactivity.Mode]
	}
	return stats
}

func statsOf(family catalog.Family, shapes [][]string) []string {
	return lists.Keep(catalog.Stats(), func(stat string) bool {
		field := catalog.Axis{Family: family, Stat: stat}.Field()
		return slices.ContainsFunc(shapes, func(names []string) bool {
			_, found := slices.BinarySearch(names, field)
			return found
		})
	})
}

// isSameList reports whether two lists of names are one slice, as those of points of one shape mostly are.
func isSameList(a, b []string) bool { return len(a) > 0 && len(a) == len(b) && &a[0] == &b[0] }

// metricShapes gives the first hundred different lists of names that points have.
func metricShapes(curves []curve.Curve) [][]string {
	var shapes [][]string
	var last []string
	for _, c := range curves {
		for _, p := range c.Points {
			names := p.Metrics.Names
			if len(names) == 0 || isSameList(names, last) {
				continue
			}
			last = names
			isSame := func(known []string) bool { return isSameList(known, names) || slices.Equal(known, names) }
			if len(shapes) < 100 && !slices.ContainsFunc(shapes, isSame) {
				shapes = append(shapes, names)
			}
		}
	}
	return shapes
}

// resolveAxes settles the y metric, and the statistic on x among those that the
// rows have. An empty metric or statistic takes the default.
func resolveAxes(s *Selection, n *Notices, metric string, x catalog.Axis, stats []string) curve.Axes {
	axes := curve.DefaultAxes(s.Catalog(), s.scenario)
	y, isNamed := catalog.LookupMetric(metric)
	axes.Assumptions = assumptionsAt(s, y.Tier)
	if isNamed {
		axes.Y = y.Under(axes.Assumptions)
	}
	axes.X.Family = x.Family
	if !allows(stats, axes.X.Stat) {
		axes.X.Stat = stats[0]
	}
	if x.Stat != "" && allows(stats, x.Stat) {
		axes.X.Stat = x.Stat
	} else if x.Stat != "" && (s.q.Stat != "" || s.q.XMetric != "") {
		n.alert("No row here has the %s of %s, so this shows the %s.", x.Stat, strings.ToLower(x.Label), axes.X.Stat)
	}
	axes.Y = axes.Y.AtStat(axes.X.Stat)
	if y.Tier != "" {
		notePrices(s, n, y.Tier)
	}
	if axes.Y.UserPower {
		n.note(ownPowerNote)
	}
	return axes
}

// againstInteractivity gives the axes of a question that reads curves at a target.
func againstInteractivity(s *Selection, n *Notices, metric string, curves []curve.Curve) curve.Axes {
	x := catalog.Axis{Family: catalog.Interactivity, Stat: s.q.Stat}
	if asked, _ := catalog.LookupMetric(metric); asked.Diagnostic {
		n.alert("%s has no frontier to be read along, so this shows throughput. The inference page draws it.", asked.Label)
		metric = ""
	}
	return resolveAxes(s, n, metric, x, statsByMode(curves)[x.Mode])
}

func traceEach(curves []curve.Curve, axes curve.Axes) []*curve.Trace {
	return lists.Map(curves, func(c curve.Curve) *curve.Trace { return c.Trace(axes) })
}

func hasFrontier(t *curve.Trace) bool { return len(t.Frontier) > 0 }

// drawable places curves on axes, and leaves out those with nothing to draw.
func drawable(n *Notices, curves []curve.Curve, axes curve.Axes) []*curve.Trace {
	traces := traceEach(curves, axes)
	noteUnplaced(n, traces, axes)
	return lists.Keep(traces, hasFrontier)
}

// canScale reports whether the catalog has the price or power that the y metric needs.
func canScale(axes curve.Axes, hardware string) bool {
	return axes.Catalog.Scale(axes.Y, hardware, axes.Assumptions) != nil
}

// noteUnplaced counts the points of some traces that lack a value on their axes.
func noteUnplaced(n *Notices, traces []*curve.Trace, axes curve.Axes) {
	unplaced := 0
	for _, t := range traces {
		if canScale(axes, t.Hardware) {
			unplaced += len(t.Points) - len(t.Placed)
		}
	}
	if unplaced == 0 {
		return
	}
	fields := axes.X.Field() + " or " + axes.Y.Field
	if axes.X.Family == catalog.Concurrency {
		fields = axes.Y.Field
	}
	n.note("Not drawn: %s without %s.", words.Plural(unplaced, "point"), fields)
	if axes.Y.Diagnostic {
		n.note("This chart reads only result rows. A point's own page also reads its job's server metrics and log.")
	}
}

// noteCaveats says what could mislead when a metric is read from some traces.
func noteCaveats(s *Selection, n *Notices, traces []*curve.Trace, axes curve.Axes) {
	field := axes.Y.Field
	perPool, oneRole := 0, 0
	for _, t := range traces {
		if !canScale(axes, t.Hardware) {
			n.alert("%s has no price or power in the catalog, so it has no %s.",
				s.Hardware(t.Hardware).Label, strings.ToLower(axes.Y.Label))
			continue
		}
		for _, p := range t.Placed {
			if field != catalog.TotalRate && catalog.Denominator(p.Point.Point, field, axes.Assumptions) != "all GPUs" {
				perPool++
			}
			if strings.HasPrefix(field, "joules_per_") && mayMeasureOneRole(p.Point.Point) {
				oneRole++
			}
		}
	}
	if perPool > 0 {
		role := "decode"
		if field == catalog.InputRate {
			role = "prefill"
		}
		n.alert("%s divide this rate by their %s GPUs only, which flatters them beside the others. "+
			"Under Assumptions they can be divided by every GPU.", words.Plural(perPool, "disaggregated point"), role)
	}
	if oneRole > 0 {
		n.alert("The measured energy of %s may cover one role only, so do not compare it with the others.",
			words.Plural(oneRole, "disaggregated point"))
	}
}

func mayMeasureOneRole(p *result.Point) bool {
	version, _ := p.Metrics.Get(catalog.PowerSchema)
	return p.Disagg && version < 2
}

// Metrics lists those that some of the curves have, or all if there are no curves.
func (l Loaded) Metrics() []catalog.Metric {
	if len(l.Curves) == 0 {
		return catalog.Metrics()
	}
	measured := map[string]bool{}
	return lists.Keep(catalog.Metrics(), func(m catalog.Metric) bool {
		if _, looked := measured[m.Field]; !looked {
			measured[m.Field] = l.measures(m)
		}
		return measured[m.Field]
	})
}

func (l Loaded) measures(m catalog.Metric) bool {
	var without []string
	for _, c := range l.Curves {
		for _, p := range c.Points {
			// Points of one shape share their names, so one look settles it for them all.
			if names := p.Metrics.Names; len(names) == 0 || isSameList(names, without) {
				continue
			}
			if _, ok := m.Measured(p.Point, catalog.Assumptions{}); ok {
				return true
			}
			if _, has := p.Metrics.Get(m.Field); !has {
				without = p.Metrics.Names
			}
		}
	}
	return false
}

// InteractivityStats lists the statistics of interactivity that the curves have.
func (l Loaded) InteractivityStats() []string {
	return statsOf(catalog.Interactivity, metricShapes(l.Curves))
}
