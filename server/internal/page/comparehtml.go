package page

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

func (s *selection) sidesMenu() views.Field {
	group := append(s.hardwareOptions(s.ofScenario), s.seriesOptions(s.ofScenario)...)
	return menu("Sides", resetting("by", checks("i_gpus", "Hardware, at its best, or series", group)),
		selectField("by", "Split each", pairs("", "No further", "precision", "By precision", "spec", "By speculation")),
		s.sideBySideField("Runs"))
}

func (v *comparison) html(ctx context.Context) (Output, error) {
	p, err := v.explorer(ctx, "Compare", link.Compare)
	if err != nil {
		return Output{}, err
	}
	p.Empty, p.Form = v.empty, makeForm(v.q, link.Compare, append(v.subjectFields(), v.sidesMenu(), targetField("Targets, tok/s/user"), v.tierField(),
		v.dateField("g_rundate", v.tracks), v.filterMenu(&v.tally), v.runsMenu(), menu("Assumptions", assumptionFields()...))...)
	if v.empty != nil {
		return v.finish(p, "Compare"), nil
	}
	if p.Answer, err = v.answer(ctx); err != nil {
		return Output{}, err
	}
	p.Figure, p.Exports = v.figure(), v.exports(link.Compare, v.newestDate())
	columns := append([]column[*reading]{
		{key: "target", label: "Target (tok/s/user)", value: func(r *reading) (float64, bool) { return r.Target, true }},
		textColumn("side", "Side", func(r *reading) string { return r.Side }),
		{key: "series", label: "Its best curve there", cell: func(r *reading) views.Cell {
			return views.Cell{Text: r.label, Sub: reachNote(r.at), Href: v.curvesOf(r.at.Trace.CurveKey)}
		}},
	}, v.figureColumns()...)
	legend := func(r *reading) (string, bool) { return v.sideOf(r).id(), v.isOff(v.sideOf(r)) }
	p.Sections = append(p.Sections, views.Section{Title: "At the target", Table: sortable(v.q, link.Compare, slices.Clone(v.rows), legend, columns...)})
	if len(v.sides) > 1 {
		p.Sections = append(p.Sections, v.ratioSection(), v.differences())
	}
	return v.finish(p, strings.Join(mapped(v.sides, func(d *side) string { return d.name }), " vs ")), nil
}

// answer says which side is ahead at the first target, by how much, and
// whether the gap is closing.
func (v *comparison) answer(ctx context.Context) (string, error) {
	rows := v.rows[:len(v.sides)]
	ranking := keep(rows, func(r *reading) bool { return r.Reach == curve.Within })
	slices.SortStableFunc(ranking, func(a, b *reading) int { return cmp.Compare(*b.Tput, *a.Tput) })
	text := fmt.Sprintf("At %g tok/s/user", rows[0].Target)
	switch len(ranking) {
	case 0:
		text += ", no side has a measured range that spans the target."
	case 1:
		text += fmt.Sprintf(", %s gives %s tok/s/GPU.", ranking[0].Side, number(*ranking[0].Tput))
	default:
		first, second := ranking[0], ranking[1]
		ratio := *first.Tput / *second.Tput
		text += fmt.Sprintf(", %s gives %s the throughput per GPU of %s (%s against %s tok/s/GPU)", first.Side, times(ratio), second.Side, number(*first.Tput), number(*second.Tput))
		if first.Cost != nil && second.Cost != nil {
			text += fmt.Sprintf(", at $%s against $%s per million tokens", number(*first.Cost), number(*second.Cost))
		}
		trend, err := v.trend(ctx, v.sideOf(first), v.sideOf(second), first.Target, ratio)
		if err != nil {
			return "", err
		}
		text += "." + choose(100*(ratio-1) <= v.Band, " That is within the noise band.", "") + trend
	}
	for _, r := range rows {
		switch r.Reach {
		case curve.Unreachable:
			text += " " + r.Side + " " + reachNote(r.at) + "."
		case curve.Faster:
			text += " " + r.Side + " gives at least " + number(r.at.Value) + ": " + r.label + " gives that at " + figure(deref(r.Slowest)) + " tok/s/user, and was measured no slower."
		}
	}
	return text, nil
}

func (v *comparison) trend(ctx context.Context, first, second *side, target, ratio float64) (string, error) {
	if first.layer.kind != publishedLayer || second.layer.kind != publishedLayer {
		return "", nil
	}
	traces, date, err := v.earlier(ctx, trendDays, v.axes)
	then := func(d *side) (float64, bool) {
		return (&side{traces: d.cut.of(traces, v.axes)}).at(target)
	}
	a, hadFirst := then(first)
	b, hadSecond := then(second)
	if err != nil || !hadFirst || !hadSecond {
		return "", err
	}
	course := "the gap is steady"
	switch change := 100 * (ratio/(a/b) - 1); {
	case math.Abs(change) <= v.Band:
	case a < b:
		course = "the lead has changed hands"
	default:
		course = choose(change < 0, "the gap is closing", "the gap is widening")
	}
	return fmt.Sprintf(" On %s it was %s, so %s.", date, times(a/b), course), nil
}

func (v *comparison) sideStyle(i int) views.Style {
	hardware := func(d *side) []string { return distinct(d.traces, func(t *curve.Trace) string { return t.Hardware }) }
	own := hardware(v.sides[i])
	style := views.RunStyle(i, i)
	if len(own) == 1 && len(keep(v.sides, func(d *side) bool { return slices.Contains(hardware(d), own[0]) })) == 1 {
		painted := v.hardwareStyle(v.sides[i].traces[0].CurveKey)
		style.Color, style.DarkColor = painted.Color, painted.DarkColor
	}
	return style
}

// stops lists the places along x at which some sides are worth reading.
func stops(sides ...*side) []float64 {
	var xs []float64
	for _, d := range sides {
		for _, t := range d.traces {
			xs = append(xs, mapped(thin(t.Line(), maxMarks), func(at curve.XY) float64 { return at.X })...)
			// Just past a curve's end, the best may fall to another.
			lo, hi := t.Range()
			xs = append(xs, lo*(1-1e-6), hi*(1+1e-6))
		}
	}
	slices.Sort(xs)
	return slices.Compact(xs)
}

// sampled draws a function that has gaps.
func sampled(xs []float64, value func(x float64) (float64, bool)) [][2]float64 {
	var line [][2]float64
	for _, x := range xs {
		if y, ok := value(x); ok {
			line = append(line, [2]float64{x, y})
		} else if len(line) > 0 && !math.IsNaN(line[len(line)-1][1]) {
			line = append(line, [2]float64{x, math.NaN()})
		}
	}
	return line
}

func (v *comparison) targetGuides() []views.Guide {
	return mapped(v.q.Targets, func(target float64) views.Guide {
		return views.Guide{Vertical: true, Value: target, Label: fmt.Sprintf("target %g", target)}
	})
}

func (v *comparison) figure() *views.Figure {
	f := curveFigure("chart", "Best throughput per GPU at each speed", v.axes)
	f.Subtitle, f.LineLabels, f.Guides, f.Y.Scale = v.subject(), true, v.targetGuides(), choose(v.q.LogY, views.Log, views.Linear)
	for i, d := range v.sides {
		series := views.Series{ID: d.id(), Name: d.name, Group: "Sides", Style: v.sideStyle(i), Hidden: v.isOff(d)}
		var leading []curve.Placed
		var names []string
		for _, t := range d.traces {
			for _, p := range t.Frontier {
				if curve.Best(d.traces, p.X).Trace == t {
					leading, names = append(leading, *p), append(names, v.label(t.CurveKey))
				}
			}
		}
		plot(&series, nil, leading, v.axes)
		for n, name := range thin(names, maxMarks) {
			series.Marks[n].Tip = slices.Insert(series.Marks[n].Tip, 1, "Series: "+name)
		}
		xs := stops(d)
		for _, x := range xs { // a curve can lead between its points and at none of them
			if best := curve.Best(d.traces, x); best.Reach == curve.Within {
				names = addNew(names, v.label(best.Trace.CurveKey))
			}
		}
		series.Line, series.Note = sampled(xs, d.at), strings.Join(distinct(names, verbatim), ", ")
		f.Series = append(f.Series, series)
	}
	return v.dress(f, "i_active")
}

// crossings says where the ratio of two sides passes 1.
func crossings(ratio [][2]float64, at func(float64) (float64, bool)) []string {
	// unequal leaves out ties and gaps, so a change of lead across either still shows.
	unequal := keep(ratio, func(r [2]float64) bool { return r[1] < 1 || r[1] > 1 })
	var found []string
	for i := 1; i < len(unequal); i++ {
		lo, hi, ahead := unequal[i-1][0], unequal[i][0], unequal[i-1][1] > 1
		if ahead == (unequal[i][1] > 1) {
			continue
		}
		if slices.ContainsFunc(ratio, func(r [2]float64) bool { return math.IsNaN(r[1]) && lo <= r[0] && r[0] <= hi }) {
			found = append(found, "between "+number(lo)+" and "+number(hi))
			continue
		}
		for range 30 {
			if middle, _ := at((lo + hi) / 2); (middle > 1) == ahead {
				lo = (lo + hi) / 2
			} else {
				hi = (lo + hi) / 2
			}
		}
		found = addNew(found, "at "+number(lo))
	}
	return found
}

// ratioSection sets each side against the last.
func (v *comparison) ratioSection() views.Section {
	reference := v.sides[len(v.sides)-1]
	f := &views.Figure{ID: "ratio", Title: "Throughput per GPU as a multiple of " + reference.name, X: views.Axis{Title: v.axes.X.Title(), Tight: true},
		Y: views.Axis{Suffix: "×"}, Guides: append(v.targetGuides(), views.Guide{Value: 1, Label: "equal"})}
	var said []string
	for i, d := range v.sides[:len(v.sides)-1] {
		ratio := d.over(reference)
		line := sampled(stops(d, reference), ratio)
		known := keep(line, func(at [2]float64) bool { return !math.IsNaN(at[1]) })
		if len(known) < 2 {
			said = append(said, fmt.Sprintf("%s and %s share no range of interactivity.", d.name, reference.name))
			continue
		}
		f.Series = append(f.Series, views.Series{ID: d.id(), Name: d.name, Style: v.sideStyle(i), Line: line})
		values := mapped(known, func(at [2]float64) float64 { return at[1] })
		text := fmt.Sprintf("From %s to %s tok/s/user, %s gives %s to %s what %s does", number(known[0][0]), number(known[len(known)-1][0]), d.name, times(slices.Min(values)), times(slices.Max(values)), reference.name)
		if xs := crossings(line, ratio); len(xs) > 0 {
			text += "; they cross " + strings.Join(xs, ", ") + " tok/s/user."
		} else {
			text += "; they do not cross."
		}
		said = append(said, text)
	}
	for i, d := range v.sides[:len(v.sides)-1] {
		for _, other := range v.sides[i+1 : len(v.sides)-1] {
			if xs := crossings(sampled(stops(d, other), d.over(other)), d.over(other)); len(xs) > 0 {
				said = append(said, fmt.Sprintf("%s and %s cross %s tok/s/user.", d.name, other.name, strings.Join(xs, ", ")))
			}
		}
	}
	section := views.Section{Title: "Ratio along interactivity", Text: strings.Join(said, " ")}
	if len(f.Series) > 0 {
		section.Figures = []*views.Figure{f}
	}
	return section
}

// differences sets out the setups behind the figures at the first target.
func (v *comparison) differences() views.Section {
	rows := v.rows[:len(v.sides)]
	aspect := func(name string, value func(*reading) string) review.Difference {
		return review.Difference{Aspect: name, Sides: mapped(rows, value)}
	}
	found := append(keep([]review.Difference{
		aspect("Series", func(r *reading) string { return r.label }),
		aspect("Precision", func(r *reading) string { return strings.ToUpper(r.Precision) }),
		aspect("Measured", func(r *reading) string { return r.Date }),
	}, func(d review.Difference) bool { return len(distinct(d.Sides, verbatim)) > 1 }),
		review.Differences(mapped(rows, func(r *reading) []curve.Point {
			return mapped(keep([]*curve.Placed{r.at.Below, r.at.Above}, func(p *curve.Placed) bool { return p != nil }), func(p *curve.Placed) curve.Point { return p.Point })
		})...)...)
	section := views.Section{Title: "What differs", Text: fmt.Sprintf("The setups of the measured points around %g tok/s/user.", rows[0].Target)}
	if len(found) == 0 {
		section.Text += " Nothing that the rows record differs."
		return section
	}
	section.Table = differenceTable(found, mapped(rows, func(r *reading) string { return r.Side })...)
	return section
}

func differenceTable(found []review.Difference, sides ...string) *views.Table {
	columns := []column[review.Difference]{textColumn("", "Differs in", func(d review.Difference) string { return d.Aspect })}
	for i, name := range sides {
		columns = append(columns, column[review.Difference]{label: name, cell: func(d review.Difference) views.Cell { return views.Cell{Text: d.Sides[i], Wrap: true} }})
	}
	return tabulate(found, columns...)
}
