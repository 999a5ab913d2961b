package page

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

func inferenceFigure(r *query.Curves) *views.Figure {
	f := curveFigure("chart", r.Axes.Y.Label+" against "+strings.ToLower(r.Axes.X.Label), r.Axes)
	f.Subtitle = r.Subject()
	f.LineLabels = r.Link.LineLabels == link.On
	f.Framed = true
	f.X.Scale, f.Y.Scale = xScale(r), yScale(r.Link)
	styles := newCurveStyles(r)
	for _, c := range lists.Sorted(r.Curves, func(a, b *query.Curve) int { return legendRank(a) - legendRank(b) }) {
		series := withMarks(withTraceLine(styles.series(c), c.Trace, r.LineOf(c), r.Axes), c.Shown, r.Axes)
		for i, p := range curve.EvenSample(c.Shown, maxMarks) {
			series.Marks[i].Label = pointLabel(&r.Link, p)
		}
		f.Series = append(f.Series, series)
	}
	f.Stamp = stampOf(&r.Common, link.Inference, datesOfCurves(r), basisOf(&r.Common))
	return asMainChart(&r.Common, link.Inference, f, "i_active")
}

// datesOfCurves says when the curves that are not of a named run were measured.
func datesOfCurves(r *query.Curves) string {
	var inRange []*result.Run
	published := ""
	for _, c := range r.Curves {
		if c.Layer.Kind == query.RangeLayer {
			inRange = append(inRange, c.Run)
		} else if c.Layer.Kind == query.PublishedLayer && published == "" {
			published = moment(r.Selection)
		}
	}
	return words.Join(" · ", published, period(r.Link, inRange), listedDays(r.Link, "published results of "))
}

// legendRank lets a run's baseline follow it in the legend, and what is off come last.
func legendRank(c *query.Curve) int {
	switch {
	case c.Replaced:
		return 1
	case c.Layer.Kind != query.PublishedLayer || c.Baseline || c.Run.State == result.Staged:
		return 0
	case !c.Hidden:
		return 2
	}
	return 3
}

func pointLabel(q *link.Query, p curve.Placed) string {
	var setup, conc string
	if q.SetupLabels == link.On {
		setup = p.Setup()
	}
	if q.Labels == link.On {
		conc = "c" + strconv.Itoa(p.Conc)
	}
	return words.Join(" ", setup, conc)
}

// xScale is log, unless the link says otherwise, for concurrency, and for input rates over a wide range of TTFT.
func xScale(r *query.Curves) views.Scale {
	if r.Link.XScale == "log" || r.Link.XScale != "linear" && r.Axes.X.Family == catalog.Concurrency {
		return views.Log
	}
	if r.Link.XScale == "linear" || r.Axes.X.Family != catalog.TTFT || r.Axes.Y.Field != catalog.InputRate {
		return views.Linear
	}
	lo, hi := math.Inf(1), 0.0
	for _, c := range r.Curves {
		for _, p := range c.Shown {
			lo, hi = min(lo, p.X), max(hi, p.X)
		}
	}
	if hi > 10*lo {
		return views.Log
	}
	return views.Linear
}

// curveStyles names and styles each curve by its layer, and by what else is drawn.
type curveStyles struct {
	common  *query.Common
	palette palette
	// named holds the curves of runs and days, and ofRuns the first of those.
	named, ofRuns []*query.Curve
	inRange       map[result.CurveKey][]*query.Curve
}

func newCurveStyles(r *query.Curves) curveStyles {
	styles := curveStyles{common: &r.Common, inRange: map[result.CurveKey][]*query.Curve{}}
	var keys []result.CurveKey
	leaders := map[result.CurveKey]bool{}
	for _, c := range r.Curves {
		keys = append(keys, c.CurveKey)
		// A linked run's baseline has the first claim to its hardware's colour.
		isOwn := func(other *query.Curve) bool { return other.Baseline && other.Hardware == c.Hardware }
		leaders[c.CurveKey] = leaders[c.CurveKey] || c.Baseline || c.Leads && !slices.ContainsFunc(r.Curves, isOwn)
		switch c.Layer.Kind {
		case query.RunLayer:
			styles.ofRuns = append(styles.ofRuns, c)
			styles.named = append(styles.named, c)
		case query.DateLayer:
			styles.named = append(styles.named, c)
		case query.RangeLayer:
			styles.inRange[c.CurveKey] = append(styles.inRange[c.CurveKey], c)
		}
	}
	styles.palette = newPalette(&r.Common, keys, leaders)
	return styles
}

func (cs curveStyles) series(c *query.Curve) views.Series {
	s := views.Series{
		ID:     c.ID,
		Key:    c.Series(),
		Name:   cs.common.Label(c.CurveKey),
		Note:   c.Run.Date,
		Hidden: c.Hidden,
		Style:  cs.palette.style(c.CurveKey),
	}
	switch c.Layer.Kind {
	case query.RunLayer:
		s.Key, s.Linked = "", true
		s.Style = cs.namedStyle(c)
		s.Group = c.Layer.Name
		s.Label = s.Name + " · " + c.Layer.Short
	case query.DateLayer:
		s.Style = cs.namedStyle(c)
		s.Group = c.Layer.Name
		s.Label = s.Name + " · " + c.Layer.Short
	case query.RangeLayer:
		s = cs.aged(s, c)
	case query.PublishedLayer:
		s = cs.published(s, c)
	}
	return s
}

// namedStyle tells a named run or day by its line, its marker and its colour. Many keep to their hardware's family of colours.
func (cs curveStyles) namedStyle(c *query.Curve) views.Style {
	hardware := hardwareStyle(cs.common, c.CurveKey)
	if len(cs.named) == 1 {
		return views.RunStyle(c.Layer.Place, views.RunColorBeside(hardware.Color))
	}
	style := views.RunStyle(c.Layer.Place, slices.Index(cs.named, c))
	if len(cs.named) <= link.MaxRuns {
		return style
	}
	if oneLayer := cs.named[len(cs.named)-1].Layer.Place == 0; oneLayer {
		style.Symbol, style.Dash = hardware.Symbol, hardware.Dash
	}
	siblings := lists.Keep(cs.named, func(other *query.Curve) bool { return other.Hardware == c.Hardware })
	return coloured(style, variant(hardware, slices.Index(siblings, c)))
}

// aged lists a curve of a range by date under its series, and shades it by age.
func (cs curveStyles) aged(s views.Series, c *query.Curve) views.Series {
	own := cs.inRange[c.CurveKey]
	alone := len(cs.inRange) == 1
	newer := len(own) - 1 - slices.Index(own, c)
	s.Style = s.Aged(float64(newer)/float64(max(len(own)-1, 1)), alone)
	s.Group, s.Dated = s.Name, true
	s.Name = c.Run.Date
	s.Note = "run " + c.Run.ID
	s.Label = s.Name
	if !alone {
		s.Label = s.Group + " · " + s.Name
	}
	return s
}

func (cs curveStyles) published(s views.Series, c *query.Curve) views.Series {
	if c.Run.State == result.Staged {
		s.Note = "staged"
	}
	if c.Run.State == result.Staged && !c.Baseline {
		s.Group, s.Label = "Staged", s.Name+" · staged"
		s.Note = "run " + c.Run.ID
		s.Width = views.RunStyle(0, 0).Width
		return s
	}
	if !c.Baseline {
		s.Faded = len(cs.ofRuns) > 0
		s.Group = cs.common.Hardware(c.Hardware).Vendor
		if c.Hidden {
			s.Group += ", more series"
		}
		return s
	}
	s.Group, s.Label = "Published, same series", s.Name+" · published"
	if c.Replaced {
		s.Group, s.Label = "Replaced by a linked run", s.Name+" · replaced"
	}
	// Among several curves of one run, a paler shade pairs each baseline with its own.
	at := slices.IndexFunc(cs.ofRuns, func(other *query.Curve) bool { return other.CurveKey == c.CurveKey })
	if at < 0 || len(cs.common.Named()) != 1 || len(cs.ofRuns) == 1 {
		return s
	}
	twin := cs.namedStyle(cs.ofRuns[at])
	s.Style = coloured(s.Style, twin.Shaded(0.5))
	s.Dash = views.NeutralStyle().Dash
	s.Unlabelled = len(cs.ofRuns) > 3
	if len(cs.ofRuns) > link.MaxRuns { // dashes then tell the run's own curves apart
		s.Dash = twin.Dash
		s.Faded = true
	}
	return s
}
