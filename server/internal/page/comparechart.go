package page

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/views"
)

func compareFigure(r *query.Comparison) *views.Figure {
	f := curveFigure("chart", "Best throughput per GPU at each speed", r.Axes)
	f.Subtitle = r.Subject()
	f.LineLabels = true
	f.Guides = targetGuides(r)
	f.Y.Scale = yScale(r.Link)
	label := func(t *curve.Trace) string { return r.Label(t.CurveKey) }
	for i, side := range r.Sides {
		series := views.Series{ID: side.ID, Name: side.Name, Group: "Sides", Style: sideStyle(r, i), Hidden: side.Hidden}
		lead := side.Lead()
		series = plot(series, nil, lead.Points, r.Axes)
		for n, p := range curve.EvenSample(lead.Points, maxMarks) {
			series.Marks[n].Tip = slices.Insert(series.Marks[n].Tip, 1, "Series: "+r.Label(p.Line().Curve()))
		}
		series.Line = lineOf(lead.Line) // whole, as a sample of it could lose a gap
		series.Note = strings.Join(lists.Distinct(lead.Traces, label), ", ")
		f.Series = append(f.Series, series)
	}
	return asMainChart(&r.Common, f, "i_active")
}

// sideStyle gives a side its hardware's colour, if it is all of one hardware that no other side has.
func sideStyle(r *query.Comparison, i int) views.Style {
	style := views.RunStyle(i, i)
	first := r.Sides[i].Traces[0]
	isOwn := func(t *curve.Trace) bool { return t.Hardware == first.Hardware }
	sharing := lists.Count(r.Sides, func(side *query.Side) bool { return slices.ContainsFunc(side.Traces, isOwn) })
	if sharing > 1 || lists.Count(r.Sides[i].Traces, isOwn) < len(r.Sides[i].Traces) {
		return style
	}
	return coloured(style, hardwareStyle(&r.Common, first.CurveKey))
}

func targetGuides(r *query.Comparison) []views.Guide {
	return lists.Map(r.Link.Targets, func(target float64) views.Guide {
		return views.Guide{Vertical: true, Value: target, Label: fmt.Sprintf("target %g", target)}
	})
}

// ratioSection sets each side against the last, and says where any two cross.
func ratioSection(r *query.Comparison) views.Section {
	others, reference := r.Sides[:len(r.Sides)-1], r.Sides[len(r.Sides)-1]
	f := &views.Figure{
		ID:     "ratio",
		Title:  "Throughput per GPU as a multiple of " + reference.Name,
		X:      views.Axis{Title: r.Axes.X.Title(), Tight: true},
		Y:      views.Axis{Suffix: "×"},
		Guides: append(targetGuides(r), views.Guide{Value: 1, Label: "equal"}),
	}
	var said []string
	for i, side := range others {
		line := side.Traces.Over(reference.Traces)
		known := lists.Keep(line, func(at curve.XY) bool { return !math.IsNaN(at.Y) })
		if len(known) < 2 {
			said = append(said, fmt.Sprintf("%s and %s share no range of interactivity.", side.Name, reference.Name))
			continue
		}
		f.Series = append(f.Series, views.Series{ID: side.ID, Name: side.Name, Style: sideStyle(r, i), Line: lineOf(line)})
		said = append(said, ratioSentence(side, reference, known))
	}
	for i, side := range others {
		for _, other := range others[i+1:] {
			if where := crossingsOf(side, other); where != "" {
				said = append(said, fmt.Sprintf("%s and %s cross %s.", side.Name, other.Name, where))
			}
		}
	}
	section := views.Section{Title: "Ratio along interactivity", Text: strings.Join(said, " ")}
	if len(f.Series) > 0 {
		section.Figures = []*views.Figure{f}
	}
	return section
}

func ratioSentence(side, reference *query.Side, line []curve.XY) string {
	ratios := lists.Map(line, func(at curve.XY) float64 { return at.Y })
	from, to := words.Number(line[0].X), words.Number(line[len(line)-1].X)
	text := fmt.Sprintf("From %s to %s tok/s/user, %s gives %s to %s what %s does",
		from, to, side.Name, times(slices.Min(ratios)), times(slices.Max(ratios)), reference.Name)
	if where := crossingsOf(side, reference); where != "" {
		return text + "; they cross " + where + "."
	}
	return text + "; they do not cross."
}

// crossingsOf gives "at 42, between 60 and 80 tok/s/user", or nothing.
func crossingsOf(a, b *query.Side) string {
	var places []string
	for _, c := range curve.Crossings(a.Traces, b.Traces) {
		if c.From == c.To {
			places = lists.AppendNew(places, "at "+words.Number(c.From))
		} else {
			places = append(places, "between "+words.Number(c.From)+" and "+words.Number(c.To))
		}
	}
	if len(places) == 0 {
		return ""
	}
	return strings.Join(places, ", ") + " tok/s/user"
}
