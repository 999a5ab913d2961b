package page

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// maxMarks bounds what is drawn of one series.
const maxMarks = 400

// gap breaks a line.
var gap = [2]float64{0, math.NaN()}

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
// chart, and links it to its pictures. legendParam is what its legend writes, if anything.
func asMainChart(r *query.Common, page link.Page, f *views.Figure, legendParam string) *views.Figure {
	f.Zoom = r.Link.Zoom
	f.ActiveParam = legendParam
	f.LegendFolded = !r.Link.Legend.Or(true)
	f.Pictures = pictureLinks(r.Link, page, "png", "svg")
	if r.Link.HighContrast {
		colourEach(f.Series)
	}
	return f
}

// withLine gives a series a line, whose thin stretches are drawn faintly.
func withLine(series views.Series, line []curve.XY, isThin func(x float64) bool) views.Series {
	var last *[][2]float64
	for i := 1; i < len(line); i++ {
		from, to := line[i-1], line[i]
		if math.IsNaN(from.Y) || math.IsNaN(to.Y) {
			last = nil
			continue
		}
		part := &series.Line
		if isThin((from.X + to.X) / 2) {
			part = &series.Thin
		}
		if part != last && len(*part) > 0 {
			*part = append(*part, gap)
		}
		if part != last {
			*part = append(*part, [2]float64{from.X, from.Y})
		}
		*part = append(*part, [2]float64{to.X, to.Y})
		last = part
	}
	return series
}

func runTip(run *result.Run) []string {
	return []string{"Date: " + run.Date, "Run: " + runAndState(run)}
}

func sourceTip(p curve.Point) []string {
	return append([]string{"Image: " + cmp.Or(p.Image, "not recorded")}, runTip(p.Run)...)
}

// plot draws a trace whole.
func plot(series views.Series, t *curve.Trace, axes curve.Axes) views.Series {
	return withMarks(withTraceLine(series, t, t.Line(), axes), t.Placed, axes)
}

// withTraceLine gives a series some of a trace's line. Only along a speed can that be thin.
func withTraceLine(series views.Series, t *curve.Trace, line []curve.XY, axes curve.Axes) views.Series {
	isSpeed := axes.X.Unit == catalog.Interactivity.Unit
	return withLine(series, curve.EvenSample(line, 4*maxMarks), func(x float64) bool { return isSpeed && query.IsThin(t.Read(x)) })
}

// withMarks gives a series marks for at most maxMarks points. What all their tooltips share is sent once.
func withMarks(series views.Series, points []curve.Placed, axes curve.Axes) views.Series {
	points = curve.EvenSample(points, maxMarks)
	differs := func(p curve.Placed) bool { return p.Run != points[0].Run || p.Image != points[0].Image }
	shared := len(points) > 0 && !slices.ContainsFunc(points, differs)
	if shared {
		series.Tip = sourceTip(points[0].Point)
	}
	series.Marks = slices.Grow(series.Marks, len(points))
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
func ofNamedRun(r *query.Common, s views.Series, run *result.Run) views.Series {
	place := slices.Index(r.Named(), run)
	s.Key, s.Linked = "", true
	s.Label = s.Name + " · " + r.ShortName(run)
	s.Group = query.RunName(run)
	s.Style = views.RunStyle(place, place)
	return s
}
