package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

// detailedCurves is how many curves get charts without being asked for.
const detailedCurves = 4

func (v *runPage) chooseDetailed() {
	if n := int(v.Query.Curve); n >= 1 && n <= len(v.review.Curves) {
		v.detailed = []int{n - 1}
		return
	}
	for i := range min(len(v.review.Curves), detailedCurves) {
		v.detailed = append(v.detailed, i)
	}
}

func (v *runPage) curveLink(i int) string {
	anchor := fmt.Sprint("#curve-", i+1)
	if slices.Contains(v.detailed, i) {
		return anchor
	}
	return v.url(func(q *link.Query) { q.Curve = int64(i + 1) }) + anchor
}

func (v *runPage) curveChange(c *review.Curve) views.Cell {
	return views.Cell{Text: c.Change(), Tone: choose(c.Verdict.Changed(), verdictTone(c.Verdict), views.Plain)}
}

func (v *runPage) curves() views.Section {
	all := v.review.Curves
	if len(all) == 0 {
		return views.Section{}
	}
	section := views.Section{Title: "Curves"}
	if len(all) > 1 {
		var notable, rest []int
		for i := range all {
			if i < 8 || all[i].Verdict.Changed() || all[i].Coverage != "" {
				notable = append(notable, i)
			} else {
				rest = append(rest, i)
			}
		}
		section.Table = v.curveTable(notable)
		if len(rest) > 0 {
			section.Sections = []views.Section{{ID: "more-curves", Title: plural(len(rest), "more curve"), Text: "unchanged, new or not comparable", Folded: true, Table: v.curveTable(rest)}}
		}
	}
	for _, i := range v.detailed {
		section.Sections = append(section.Sections, v.curveCard(i))
	}
	return section
}

func (v *runPage) curveTable(indexes []int) *views.Table {
	of := func(i int) *review.Curve { return &v.review.Curves[i] }
	numeric := func(int) (float64, bool) { return 0, true }
	columns := []column[int]{
		{label: "Verdict", cell: func(i int) views.Cell { return verdictCell(of(i).Verdict, "") }},
		{label: "Curve", cell: func(i int) views.Cell { return views.Cell{Text: of(i).Label, Href: v.curveLink(i)} }},
		{label: "Change", value: numeric, cell: func(i int) views.Cell { return v.curveChange(of(i)) }},
	}
	for third, label := range []string{"Low speed", "Middle", "High speed"} {
		columns = append(columns, column[int]{label: label, value: numeric, cell: func(i int) views.Cell {
			if of(i).ThirdsPct == nil {
				return changeCell(nil, 0, false)
			}
			return changeCell(&of(i).ThirdsPct[third], 2*v.review.Band, false)
		}})
	}
	return tabulate(indexes, append(columns,
		column[int]{label: "Points", cell: func(i int) views.Cell {
			c := of(i)
			return views.Cell{Text: fmt.Sprintf("%d (+%d −%d)%s", len(c.Run.Points), len(c.PointsAdded), len(c.PointsLost), choose(c.Coverage != "", " loses coverage", "")), Tone: choose(c.Coverage != "", views.Bad, views.Plain)}
		}},
		column[int]{label: "Baseline", cell: func(i int) views.Cell {
			if of(i).Baseline == nil {
				return views.Cell{Text: "none", Tone: views.Quiet}
			}
			return views.Cell{Text: of(i).Baseline.Run.Date, Href: of(i).Baseline.Run.Path()}
		}})...)
}

func (v *runPage) curveCard(i int) views.Section {
	c := &v.review.Curves[i]
	id, axes := fmt.Sprint("curve-", i+1), curve.DefaultAxes(v.catalog(), c.Run.Scenario)
	chart := curveFigure(id+"-chart", "Frontiers", axes)
	chart.Series = []views.Series{traceSeries("run", "This run", views.RunStyle(0, 0), c.Run, axes)}
	explore := link.Query{Runs: []string{v.run.ID}, Model: c.Model, Scenario: &c.Run.Scenario, Precisions: []string{c.Precision}}
	card := views.Section{ID: id, Title: c.Label, Badge: c.Verdict.Title(), Tone: verdictTone(c.Verdict), Figures: []*views.Figure{chart},
		Text: "Nothing is published for this curve, so there is nothing to compare it with.", Links: []views.Link{{Text: "See it among all hardware", Href: explore.URL(link.Inference)}}}
	if c.Baseline == nil {
		return card
	}
	baseline := c.Baseline.Run
	chart.Series = append(chart.Series, traceSeries("baseline", "Baseline", views.NeutralStyle(), c.Baseline, axes))
	card.Text = v.comparisonText(c)
	gap := result.DayStart(v.run.Date).Sub(result.DayStart(baseline.Date))
	when := choose(gap == 0, "the same day", plural(int(gap.Abs().Hours()/24), "day")+choose(gap > 0, " before this run", " after this run"))
	card.Facts = []views.Fact{{Name: "Baseline", Value: fmt.Sprintf("Run %s of %s, %s", baseline.ID, baseline.Date, when), Href: baseline.Path()}}
	differences := review.Differences(c.Baseline.Points, c.Run.Points)
	for _, d := range differences {
		card.Facts = append(card.Facts, views.Fact{Name: d.Aspect, Value: "was " + d.Sides[0] + "\nnow " + d.Sides[1]})
	}
	if len(differences) == 0 {
		card.Facts = append(card.Facts, views.Fact{Name: "Setup", Value: "Same image, topology and GPU count"})
	}
	if lo, hi, overlap := curve.Overlap(c.Run, c.Baseline); overlap {
		card.Figures = append(card.Figures, v.ratioFigure(id, c, axes, lo, hi))
		card.Table = tabulate(c.Table,
			column[review.Ratio]{label: "At tok/s/user", value: func(r review.Ratio) (float64, bool) { return r.Interactivity, true }},
			column[review.Ratio]{label: "This run (tok/s/GPU)", value: func(r review.Ratio) (float64, bool) { return r.Run, true }},
			column[review.Ratio]{label: "Baseline (tok/s/GPU)", value: func(r review.Ratio) (float64, bool) { return r.Baseline, true }},
			changeColumn("Change", v.review.Band, false, func(r review.Ratio) *float64 { return &r.ChangePct }))
	}
	return card
}

func changeColumn[T any](label string, band float64, lowerIsBetter bool, change func(T) *float64) column[T] {
	return column[T]{label: label, value: func(row T) (float64, bool) { return deref(change(row)) },
		cell: func(row T) views.Cell { return changeCell(change(row), band, lowerIsBetter) }}
}

func (v *runPage) comparisonText(c *review.Curve) string {
	switch c.Method {
	case review.ByOverlap:
		lo, hi, _ := curve.Overlap(c.Run, c.Baseline)
		return fmt.Sprintf("%s throughput per GPU at equal interactivity, from %s to %s tok/s/user%s.", c.Change(), number(lo), number(hi), choose(c.Spread() == "", "", ": "+c.Spread()))
	case review.BySharedPoints:
		return fmt.Sprintf("The frontiers do not overlap. On the %s of the same configuration and concurrency, throughput per GPU changes by %s.", plural(len(c.PointsShared), "point"), c.Change())
	case review.ByDominance:
		return "The frontiers share no range and no point, but this run is " + c.Change() + "."
	}
	return "The frontiers share no range and no point, and neither is ahead on both axes."
}

func (v *runPage) ratioFigure(id string, c *review.Curve, axes curve.Axes, lo, hi float64) *views.Figure {
	point := func(r review.Ratio) [2]float64 { return [2]float64{r.Interactivity, r.ChangePct} }
	series := views.Series{ID: "ratio", Name: "This run against the baseline", Style: views.RunStyle(0, 0),
		Line: mapped(c.RatiosAt(slices.Concat([]float64{lo}, curve.LogSteps(lo, hi, 80), []float64{hi})), point)}
	for _, r := range c.Table {
		series.Marks = append(series.Marks, views.Mark{X: r.Interactivity, Y: r.ChangePct, Minor: true,
			Tip: []string{review.Percent(r.ChangePct) + " at " + number(r.Interactivity) + " tok/s/user", "This run: " + number(r.Run), "Baseline: " + number(r.Baseline)}})
	}
	return &views.Figure{ID: id + "-ratio", Title: fmt.Sprintf("Change, with the ±%g%% noise band", v.review.Band), Band: v.review.Band, Series: []views.Series{series},
		X: views.Axis{Title: axes.X.Title(), Tight: true}, Y: views.Axis{Title: "Throughput per GPU against the baseline", Suffix: "%"}}
}

// pointEffect is one row of the net effect: a point dropped, added or measured again.
type pointEffect struct {
	review.PointRef
	what   views.Cell
	change review.PointChange
}

func (v *runPage) effect() views.Section {
	if len(v.review.Curves) == 0 {
		return views.Section{}
	}
	section := views.Section{ID: "effect", Title: "Net effect"}
	var lost, added, again int
	var reshaped []int
	for i := range v.review.Curves {
		c := &v.review.Curves[i]
		lost, added, again = lost+len(c.PointsLost), added+len(c.PointsAdded), again+len(c.PointsShared)
		if slices.Contains(v.detailed, i) {
			section.Sections = append(section.Sections, views.Section{ID: fmt.Sprint("effect-", i+1), Title: c.Label, Text: capital(c.Effect()) + ".",
				Folded: len(v.detailed) > 1 && len(c.PointsLost) == 0, Table: v.effectTable(c)})
		} else if len(c.PointsLost)+len(c.PointsAdded) > 0 {
			reshaped = append(reshaped, i)
		}
	}
	section.Text = fmt.Sprintf("%s drops %s, adds %d and measures %d again.", choose(v.run.State == result.Official, "Published, this run", "Publishing this run"), plural(lost, "point"), added, again)
	if len(reshaped) > 0 {
		section.Sections = append(section.Sections, views.Section{ID: "effect-more", Title: plural(len(reshaped), "other curve") + " that gain or lose points", Folded: len(reshaped) > 8, Table: tabulate(reshaped,
			column[int]{label: "Curve", cell: func(i int) views.Cell { return views.Cell{Text: v.review.Curves[i].Label, Href: v.curveLink(i)} }},
			column[int]{label: "Effect", cell: func(i int) views.Cell { return views.Cell{Text: v.review.Curves[i].Effect(), Wrap: true} }})})
	}
	return section
}

func (v *runPage) effectTable(c *review.Curve) *views.Table {
	marked := func(refs []review.PointRef, what string, tone views.Tone) []pointEffect {
		return mapped(refs, func(ref review.PointRef) pointEffect {
			return pointEffect{PointRef: ref, what: views.Cell{Text: what, Tone: tone, Badge: true}}
		})
	}
	rows := slices.Concat(marked(c.PointsLost, "dropped", views.Bad), marked(c.PointsAdded, "added", views.Info),
		mapped(c.PointsShared, func(p review.PointChange) pointEffect {
			return pointEffect{p.PointRef, views.Cell{Text: "measured again", Tone: views.Quiet, Badge: true}, p}
		}))
	band := v.review.Band
	return tabulate(rows,
		column[pointEffect]{label: "Point", cell: func(p pointEffect) views.Cell { return p.what }},
		column[pointEffect]{label: "Topology", cell: func(p pointEffect) views.Cell { return views.Cell{Text: p.Setup, Href: pointPath(p.ID)} }},
		countColumn("", "Concurrency", func(p pointEffect) int { return p.Conc }),
		countColumn("", "GPUs", func(p pointEffect) int { return p.GPUs }),
		column[pointEffect]{label: "tok/s/GPU", value: func(p pointEffect) (float64, bool) { return p.Tput, true }},
		column[pointEffect]{label: "tok/s/user", value: func(p pointEffect) (float64, bool) { return deref(p.Interactivity) }},
		changeColumn("Throughput", band, false, func(p pointEffect) *float64 { return optional(p.change.TputPct, p.change.ID != 0) }),
		changeColumn("Interactivity", band, false, func(p pointEffect) *float64 { return p.change.InteractivityPct }),
		changeColumn("TTFT", band, true, func(p pointEffect) *float64 { return p.change.TTFTPct }))
}

func joinPresent(separator string, parts ...string) string {
	return strings.Join(keep(parts, func(part string) bool { return part != "" }), separator)
}
