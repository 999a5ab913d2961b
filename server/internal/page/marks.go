package page

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// maxMarks bounds what is drawn of one series.
const maxMarks = 400

// thin keeps at most limit items, evenly spread, with the first and the last.
func thin[T any](items []T, limit int) []T {
	if len(items) <= limit {
		return items
	}
	kept := make([]T, limit)
	for i := range kept {
		kept[i] = items[i*(len(items)-1)/(limit-1)]
	}
	return kept
}

func lineOf(places []curve.XY) [][2]float64 {
	return mapped(thin(places, 4*maxMarks), func(at curve.XY) [2]float64 { return [2]float64{at.X, at.Y} })
}

func sourceTip(p curve.Point) []string {
	return []string{"Image: " + cmp.Or(p.Image, "not recorded"), "Date: " + p.Run.Date, "Run: " + p.RunID + " (" + string(p.Run.State) + ")"}
}

// plot draws a trace's line and some of its points. What all their tooltips
// share is sent once.
func plot(series *views.Series, line []curve.XY, points []curve.Placed, axes curve.Axes) {
	series.Line, points = lineOf(line), thin(points, maxMarks)
	shared := len(points) > 0 && !slices.ContainsFunc(points, func(p curve.Placed) bool { return p.Run != points[0].Run || p.Image != points[0].Image })
	if shared {
		series.Tip = sourceTip(points[0].Point)
	}
	for _, p := range points {
		y := number(p.Y) + " " + axes.Y.Unit
		if divisor := catalog.Denominator(p.Point.Point, axes.Y.Field, axes.Assumptions); divisor != "all GPUs" {
			y += " (by " + divisor + ")"
		}
		mark := views.Mark{X: p.X, Y: p.Y, Minor: !p.Frontier, Href: pointPath(p.ID), Tip: []string{
			y + " at " + number(p.X) + " " + axes.X.Unit, "Topology: " + p.Setup(), "Concurrency: " + strconv.Itoa(p.Conc), "GPUs: " + strconv.Itoa(p.GPUs)}}
		if !shared {
			mark.Tip = append(mark.Tip, sourceTip(p.Point)...)
		}
		series.Marks = append(series.Marks, mark)
	}
}

// traceSeries draws a whole trace.
func traceSeries(id, name string, style views.Style, t *curve.Trace, axes curve.Axes) views.Series {
	series := views.Series{ID: id, Name: name, Style: style}
	plot(&series, t.Line(), t.Placed, axes)
	return series
}

func curveFigure(id, title string, axes curve.Axes) *views.Figure {
	return &views.Figure{ID: id, Title: title, X: views.Axis{Title: axes.X.Title()}, Y: views.Axis{Title: axes.Y.Title()}}
}

// dress applies the link's choices that every main chart shares.
func (s *selection) dress(f *views.Figure, activeParam string) *views.Figure {
	f.Zoom, f.ActiveParam, f.LegendFolded = s.q.Zoom, activeParam, !s.q.Legend.Or(true)
	states := []string{"published results, " + s.moment()}
	if s.q.Staged {
		states = append(states, "staged runs counted as published")
	}
	for _, run := range s.named {
		states = append(states, "run "+run.ID+" ("+string(run.State)+")")
	}
	if newest := s.newestDate(); newest != "" && s.scope.Date == "" {
		states[0] += " (" + newest + ")"
	}
	f.Stamp = f.Subtitle + " · " + strings.Join(states, " · ")
	if s.q.HighContrast {
		for i := range f.Series {
			contrast := views.RunStyle(i, i)
			f.Series[i].Color, f.Series[i].DarkColor, f.Series[i].Faded = contrast.Color, contrast.DarkColor, false
		}
	}
	return f
}

// changesOf gives a run's changelog entries that cover a curve.
func changesOf(c *catalog.Catalog, on curve.Curve) []result.ChangelogEntry {
	return keep(on.Run.Changelog.Entries, func(entry result.ChangelogEntry) bool {
		return slices.ContainsFunc(entry.ConfigKeys, func(key string) bool {
			return slices.ContainsFunc(on.Points, func(p curve.Point) bool { return p.Run == on.Run && c.MatchesKey(key, p.Line()) })
		})
	})
}

func descriptions(entries []result.ChangelogEntry) string {
	return strings.Join(mapped(entries, func(e result.ChangelogEntry) string { return e.Description }), "\n")
}
