package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/views"
)

func metricName(m catalog.Metric) string {
	if m.IsCost() {
		return costOption.Label
	}
	return throughputOption.Label
}

func compareFigure(r *query.Comparison) *views.Figure {
	axes := r.MetricAxes()
	f := curveFigure("chart", "Best throughput per GPU at each speed", axes)
	f.Y.Scale = yScale(r.Link)
	if r.Metric.IsCost() {
		// Cost soars toward the fast end, which would flatten all the rest.
		f.Title, f.Y.Scale = "Lowest cost per token at each speed", views.Log
	}
	f.Subtitle = r.Subject()
	f.LineLabels, f.LegendReloads = true, true
	f.Guides = targetGuides(r)
	f.Stamp = stampOf(&r.Common, link.Compare, datesOfSides(r), r.Basis)
	label := func(t *curve.Trace) string { return r.Label(t.CurveKey) }
	for _, side := range r.Sides {
		series := views.Series{ID: side.ID, Name: side.Name, Group: "Sides", Style: sideStyle(r, side), Hidden: side.Hidden}
		lead := side.Lead()
		series = withMarks(withLine(series, lead.Line, side.IsThin), lead.Points, axes)
		for n, p := range curve.EvenSample(lead.Points, maxMarks) {
			series.Marks[n].Tip = slices.Insert(series.Marks[n].Tip, 1, "Series: "+r.Label(p.Line().Curve()))
		}
		series.Note, series.Linked = strings.Join(lists.Distinct(lead.Traces, label), ", "), side.IsRun()
		f.Series = append(f.Series, withBounds(series, r, side))
	}
	return asMainChart(&r.Common, link.Compare, f, "i_active")
}

func datesOfSides(r *query.Comparison) string {
	published := ""
	if slices.ContainsFunc(r.Sides, (*query.Side).IsPublished) {
		published = moment(r.Selection)
	}
	return words.Join(" · ", published, listedDays(r.Link, "published results as of "))
}

// withBounds rings a side's bound at each target, and leads from there to the point that gives it.
func withBounds(series views.Series, r *query.Comparison, side *query.Side) views.Series {
	for _, row := range r.Rows {
		if row.Side != side || row.Reach != curve.Faster || row.Claim == nil {
			continue
		}
		y := *row.Claim
		series.Bounds = append(series.Bounds, [2]float64{row.Target, y}, [2]float64{row.Slowest, y}, gap)
		series.Marks = append(series.Marks, views.Mark{
			X: row.Target, Y: y, Bound: true,
			Label: metricAt(row.Reading.Reading, r.Metric), Href: link.Point(row.Above.ID).URL(), Tip: readingTip(&row.Reading, r.Metric),
		})
	}
	return series
}

// sideStyle gives a side its hardware's colour, if it is all of one hardware that no other side has.
// Any other goes by its ID, so that the order of the sides moves no colour.
func sideStyle(r *query.Comparison, side *query.Side) views.Style {
	place := slices.Index(lists.Distinct(r.Sides, func(side *query.Side) string { return side.ID }), side.ID)
	style := coloured(views.RunStyle(place, place), nthColor(place))
	first := side.Traces[0]
	isOwn := func(t *curve.Trace) bool { return t.Hardware == first.Hardware }
	sharing := lists.Count(r.Sides, func(side *query.Side) bool { return slices.ContainsFunc(side.Traces, isOwn) })
	if sharing > 1 || lists.Count(side.Traces, isOwn) < len(side.Traces) {
		return style
	}
	style.Dash = nil
	return coloured(style, hardwareStyle(&r.Common, first.CurveKey))
}

func targetGuides(r *query.Comparison) []views.Guide {
	return lists.Map(r.Link.Targets, func(target float64) views.Guide {
		return views.Guide{Vertical: true, Value: target, Label: fmt.Sprintf("target %g", target)}
	})
}

func whyNoRatio(r *query.Comparison, ratio query.Ratio) string {
	isUnpriced := func(t *curve.Trace) bool { return r.LacksPrice(t.Hardware) }
	if slices.ContainsFunc(slices.Concat(ratio.Side.Traces, ratio.Other.Traces), isUnpriced) {
		return fmt.Sprintf("%s and %s have no ratio of cost, as a price is missing.", ratio.Side.Name, ratio.Other.Name)
	}
	return fmt.Sprintf("%s and %s share no range of interactivity.", ratio.Side.Name, ratio.Other.Name)
}

// ratioSection sets each side against the last, and says where any two cross.
func ratioSection(r *query.Comparison) views.Section {
	toLast, amongOthers := r.Ratios()
	f := &views.Figure{
		ID:     "ratio",
		Title:  metricName(r.Metric) + " as a multiple of " + toLast[0].Other.Name,
		X:      views.Axis{Title: r.Axes.X.Title(), Tight: true},
		Y:      views.Axis{Suffix: "×"},
		Guides: append(targetGuides(r), views.Guide{Value: 1, Label: "equal"}),
	}
	var said []string
	for _, ratio := range toLast {
		side := ratio.Side
		if ratio.Extent() == nil {
			said = append(said, whyNoRatio(r, ratio))
			continue
		}
		series := views.Series{ID: side.ID, Name: side.Name, Style: sideStyle(r, side)}
		f.Series = append(f.Series, withLine(series, ratio.Line, ratio.IsThin))
		said = append(said, ratioSentence(ratio, r.Metric))
	}
	for _, ratio := range amongOthers {
		if places := crossingPlaces(ratio.Crossings); places != "" {
			said = append(said, fmt.Sprintf("%s and %s cross %s.", ratio.Side.Name, ratio.Other.Name, places))
		}
	}
	section := views.Section{Title: "Ratio along interactivity", Text: strings.Join(said, " ")}
	if len(f.Series) > 0 {
		section.Figures = []*views.Figure{f}
	}
	return section
}

func ratioSentence(ratio query.Ratio, m catalog.Metric) string {
	e := ratio.Extent()
	times := func(at curve.XY) string { return words.Times(at.Y, ratio.IsThin(at.X)) }
	text := fmt.Sprintf("From %s to %s tok/s/user, %s %s %s to %s what %s does",
		words.Number(e.From), words.Number(e.To), ratio.Side.Name, query.Verb(m), times(e.Least), times(e.Most), ratio.Other.Name)
	places := crossingPlaces(ratio.Crossings)
	switch {
	case places != "" && slices.ContainsFunc(ratio.Crossings, isThinCrossing):
		return text + "; they cross " + places + ". Where the lines meet again, the points are too far apart to tell."
	case places != "":
		return text + "; they cross " + places + "."
	case len(ratio.Crossings) > 0:
		return text + ". Where the lines meet, the points are too far apart to tell which is ahead."
	case ratio.HasThinStretch():
		return text + ". The lines do not meet, but their faint stretches rest on points far apart."
	}
	return text + "; they do not cross."
}

func isThinCrossing(c query.Crossing) bool { return c.Thin }

// crossingPlaces gives "at 42, between 60 and 80 tok/s/user", of the crossings that measured points support.
func crossingPlaces(crossings []query.Crossing) string {
	var places []string
	for _, c := range crossings {
		switch {
		case c.Thin:
		case c.From == c.To:
			places = lists.AppendNew(places, "at "+words.Number(c.From))
		default:
			places = append(places, "between "+words.Number(c.From)+" and "+words.Number(c.To))
		}
	}
	if places == nil {
		return ""
	}
	return strings.Join(places, ", ") + " tok/s/user"
}
