package page

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// maxMarks bounds what is drawn of one series.
const maxMarks = 400

var timeAxis = views.Axis{Title: "Date (UTC)", Scale: views.Time}

// millis places a run on a time axis.
func millis(run *result.Run) float64 { return float64(query.TimeOf(run).UnixMilli()) }

func yScale(q link.Query) views.Scale {
	if q.LogY {
		return views.Log
	}
	return views.Linear
}

func curveFigure(id, title string, axes curve.Axes) *views.Figure {
	return &views.Figure{ID: id, Title: title, X: views.Axis{Title: axes.X.Title()}, Y: views.Axis{Title: axes.Y.Title()}}
}

// asMainChart applies the link's zoom, legend and colours to a page's main
// chart, and stamps it. legendParam is what its legend writes, if anything.
func asMainChart(r *query.Common, f *views.Figure, legendParam string) *views.Figure {
	f.Zoom = r.Link.Zoom
	f.ActiveParam = legendParam
	f.LegendFolded = !r.Link.Legend.Or(true)
	f.Stamp = f.Subtitle + " · published results, " + moment(r.Selection)
	if r.Link.Staged {
		f.Stamp += " · staged runs counted as published"
	}
	for _, run := range r.Named() {
		f.Stamp += " · run " + runAndState(run)
	}
	if r.Link.HighContrast {
		for i := range f.Series {
			f.Series[i].Style = coloured(f.Series[i].Style, views.RunStyle(i, i))
			f.Series[i].Faded = false
		}
	}
	return f
}

// moment says which published results a page shows.
func moment(s *query.Selection) string {
	scope := s.Scope()
	if scope.AsOf != nil {
		return "as of run " + scope.AsOf.ID
	}
	if scope.Date != "" {
		return "as of " + scope.Date
	}
	if newest := s.NewestDate(); newest != "" {
		return "latest (" + newest + ")"
	}
	return "latest"
}

// coloured gives a style the colours of another.
func coloured(style, like views.Style) views.Style {
	style.Color, style.DarkColor = like.Color, like.DarkColor
	return style
}

// hardwareStyle gives a curve its hardware's colour, and a line by its model,
// precision and speculation.
func hardwareStyle(r *query.Common, key result.CurveKey) views.Style {
	model := max(slices.Index(r.Models(), key.Model), 0)
	precision := max(slices.Index(r.Link.Precisions, key.Precision), 0)
	variant := 2 * (model*len(r.Link.Precisions) + precision)
	if key.Spec != "none" {
		variant++
	}
	h := r.Hardware(key.Hardware)
	return views.HardwareStyle(h.Key, h.Color, h.DarkColor, key.Framework, variant)
}

// runSuffix tells a named run's line from the published one.
func runSuffix(r *query.Common, id string) string {
	if len(r.Named()) == 1 {
		return " · this run"
	}
	return " · " + id
}

func lineOf(places []curve.XY) [][2]float64 {
	return lists.Map(places, func(at curve.XY) [2]float64 { return [2]float64{at.X, at.Y} })
}

func runTip(run *result.Run) []string {
	return []string{"Date: " + run.Date, "Run: " + runAndState(run)}
}

func sourceTip(p curve.Point) []string {
	return append([]string{"Image: " + cmp.Or(p.Image, "not recorded")}, runTip(p.Run)...)
}

// plot gives a series a line and marks for at most maxMarks points. What all
// their tooltips share is sent once.
func plot(series views.Series, line []curve.XY, points []curve.Placed, axes curve.Axes) views.Series {
	series.Line = lineOf(curve.EvenSample(line, 4*maxMarks))
	points = curve.EvenSample(points, maxMarks)
	differs := func(p curve.Placed) bool { return p.Run != points[0].Run || p.Image != points[0].Image }
	shared := len(points) > 0 && !slices.ContainsFunc(points, differs)
	if shared {
		series.Tip = sourceTip(points[0].Point)
	}
	for _, p := range points {
		mark := views.Mark{X: p.X, Y: p.Y, Minor: !p.Frontier && axes.HaveFrontier(), Href: link.Point(p.ID).URL(), Tip: pointTip(p, axes)}
		if !shared {
			mark.Tip = append(mark.Tip, sourceTip(p.Point)...)
		}
		series.Marks = append(series.Marks, mark)
	}
	return series
}

func pointTip(p curve.Placed, axes curve.Axes) []string {
	y := words.Number(p.Y) + " " + axes.Y.Unit
	if divisor := catalog.Denominator(p.Point.Point, axes.Y.Field, axes.Assumptions); divisor != "all GPUs" {
		y += " (by " + divisor + ")"
	}
	x := words.Number(p.X) + " " + axes.X.Unit
	if axes.X.Family == catalog.Concurrency {
		x = "concurrency " + strconv.Itoa(p.Conc)
	}
	return []string{
		y + " at " + x,
		"Topology: " + p.Setup(),
		"Concurrency: " + strconv.Itoa(p.Conc),
		"GPUs: " + strconv.Itoa(p.GPUs),
	}
}

// addBar gives a bar chart one more named row, which ends at the mark's X.
func addBar(f *views.Figure, name string, style views.Style, mark views.Mark) {
	mark.Y = float64(len(f.Y.Names))
	style.Dash = nil
	style.Bar = true
	f.Y.Names = append(f.Y.Names, name)
	f.Series = append(f.Series, views.Series{
		ID:    strconv.Itoa(len(f.Series)),
		Name:  name,
		Style: style,
		Line:  [][2]float64{{0, mark.Y}, {mark.X, mark.Y}},
		Marks: []views.Mark{mark},
	})
}

// ofNamedRun moves a series out of the published ones, to its run's place in the legend.
func ofNamedRun(s views.Series, run *result.Run, place int) views.Series {
	s.Key = ""
	s.Group = query.RunName(run)
	s.Style = views.RunStyle(place, place)
	return s
}
