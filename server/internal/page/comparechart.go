package page

import (
	"fmt"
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
	toLast, amongOthers := r.Ratios()
	f := &views.Figure{
		ID:     "ratio",
		Title:  "Throughput per GPU as a multiple of " + toLast[0].Other.Name,
		X:      views.Axis{Title: r.Axes.X.Title(), Tight: true},
		Y:      views.Axis{Suffix: "×"},
		Guides: append(targetGuides(r), views.Guide{Value: 1, Label: "equal"}),
	}
	var said []string
	for i, ratio := range toLast {
		side := ratio.Side
		if len(ratio.Known()) < 2 {
			said = append(said, fmt.Sprintf("%s and %s share no range of interactivity.", side.Name, ratio.Other.Name))
			continue
		}
		f.Series = append(f.Series, views.Series{ID: side.ID, Name: side.Name, Style: sideStyle(r, i), Line: lineOf(ratio.Line)})
		said = append(said, ratioSentence(ratio))
	}
	for _, ratio := range amongOthers {
		if len(ratio.Crossings) > 0 {
			said = append(said, fmt.Sprintf("%s and %s cross %s.", ratio.Side.Name, ratio.Other.Name, crossingPlaces(ratio.Crossings)))
		}
	}
	section := views.Section{Title: "Ratio along interactivity", Text: strings.Join(said, " ")}
	if len(f.Series) > 0 {
		section.Figures = []*views.Figure{f}
	}
	return section
}

func ratioSentence(ratio query.Ratio) string {
	line := ratio.Known()
	values := lists.Map(line, func(at curve.XY) float64 { return at.Y })
	from, to := words.Number(line[0].X), words.Number(line[len(line)-1].X)
	text := fmt.Sprintf("From %s to %s tok/s/user, %s gives %s to %s what %s does",
		from, to, ratio.Side.Name, times(slices.Min(values)), times(slices.Max(values)), ratio.Other.Name)
	if len(ratio.Crossings) == 0 {
		return text + "; they do not cross."
	}
	return text + "; they cross " + crossingPlaces(ratio.Crossings) + "."
}

// crossingPlaces gives "at 42, between 60 and 80 tok/s/user".
func crossingPlaces(crossings []curve.Crossing) string {
	var places []string
	for _, c := range crossings {
		if c.From == c.To {
			places = lists.AppendNew(places, "at "+words.Number(c.From))
		} else {
			places = append(places, "between "+words.Number(c.From)+" and "+words.Number(c.To))
		}
	}
	return strings.Join(places, ", ") + " tok/s/user"
}
