package views

import (
	"math"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-echarts/go-echarts/v2/opts"
)

// option is a chart as ECharts takes it. Its parts are go-echarts' own, with
// the fields that go-echarts lacks beside them. The script adds what JSON
// cannot hold (formatters), what follows the reader (colours, size), and the
// ends of the axes, which follow the legend.
type option struct {
	Animation bool        `json:"animation"`
	UseUTC    bool        `json:"useUTC"`
	Grid      grid        `json:"grid"`
	XAxis     axis        `json:"xAxis"`
	YAxis     axis        `json:"yAxis"`
	DataZoom  []dataZoom  `json:"dataZoom"`
	Legend    opts.Legend `json:"legend"`
	Tooltip   tooltip     `json:"tooltip"`
	Series    []series    `json:"series"`
}

// grid holds the plot's margins, in pixels.
type grid struct {
	Left            int    `json:"left"`
	Right           int    `json:"right"`
	Top             int    `json:"top"`
	Bottom          int    `json:"bottom"`
	OuterBoundsMode string `json:"outerBoundsMode"`
}

// axis serves for y too, which takes the same options as x.
type axis struct {
	opts.XAxis
	AxisLabel       axisLabel       `json:"axisLabel"`
	SplitLine       splitLine       `json:"splitLine"`
	NameMoveOverlap bool            `json:"nameMoveOverlap"`
	NameTextStyle   *opts.TextStyle `json:"nameTextStyle,omitempty"`
	// DataMin and DataMax are values that the axis must reach, whatever its series do.
	DataMin *float64 `json:"dataMin,omitempty"`
	DataMax *float64 `json:"dataMax,omitempty"`
}

type axisLabel struct {
	opts.AxisLabel
	CustomValues []int `json:"customValues,omitempty"`
}

type splitLine struct {
	opts.SplitLine
	ShowMinLine bool `json:"showMinLine"`
	ShowMaxLine bool `json:"showMaxLine"`
}

type dataZoom struct {
	opts.DataZoom
	StartValue   *float64 `json:"startValue,omitempty"`
	EndValue     *float64 `json:"endValue,omitempty"`
	MinSpan      float64  `json:"minSpan,omitempty"`
	MinValueSpan float64  `json:"minValueSpan,omitempty"`
}

type tooltip struct {
	opts.Tooltip
	ClassName          string  `json:"className"`
	Confine            bool    `json:"confine"`
	TransitionDuration float64 `json:"transitionDuration"`
}

const millisPerDay = float64(24 * time.Hour / time.Millisecond)

func (f *Figure) option() option {
	o := option{
		UseUTC:   true,
		Grid:     f.grid(),
		XAxis:    f.xAxis(),
		YAxis:    f.yAxis(),
		DataZoom: f.dataZoom(),
		// The page has a legend of its own, which drives this one.
		Legend:  opts.Legend{Show: opts.Bool(false), Selected: map[string]bool{}},
		Tooltip: tooltip{Tooltip: opts.Tooltip{Trigger: "item"}, ClassName: "tip", Confine: true},
		Series:  []series{},
	}
	for i, s := range f.Series {
		o.Legend.Selected[strconv.Itoa(i)] = !s.Hidden
		o.Series = append(o.Series, f.series(i)...)
	}
	if len(f.Guides) > 0 || f.Band != 0 {
		o.Series = append(o.Series, f.guideSeries())
	}
	return o
}

func (f *Figure) grid() grid {
	g := grid{Left: 66, Right: 22, Top: 36, Bottom: 48, OuterBoundsMode: "none"}
	if len(f.Y.Names) > 0 {
		const letterWidth = 7.5
		longest := 0
		for _, name := range f.Y.Names {
			longest = max(longest, utf8.RuneCountInString(name))
		}
		g.Left = 24 + int(letterWidth*float64(longest))
		g.Top = 24
	}
	if slices.ContainsFunc(f.Guides, func(guide Guide) bool { return guide.Vertical }) {
		g.Right = 40 // for half the label of a guide at the end
	}
	if f.hasBars() {
		g.Right = 96 // for the longest bar's label
	}
	return g
}

func (f *Figure) xAxis() axis {
	x := f.X.option()
	x.NameLocation = "middle"
	x.NameGap = 30
	x.AxisLine.Show = opts.Bool(true)
	for _, guide := range f.Guides {
		if guide.Vertical {
			x.reach(f.X.position(guide.Value))
		}
	}
	if f.hasBars() { // no zoom cuts this axis, so its ends are round numbers
		x.showOuterTicks()
	}
	return x
}

func (f *Figure) yAxis() axis {
	if len(f.Y.Names) > 0 {
		return f.rowAxis()
	}
	y := f.Y.option()
	// The title stands over the labels, from the chart's left edge.
	y.NameTextStyle = &opts.TextStyle{Align: "left", Padding: []int{0, 0, 0, 12 - f.grid().Left}}
	for _, guide := range f.Guides {
		if !guide.Vertical {
			y.reach(f.Y.position(guide.Value))
		}
	}
	if f.Band != 0 {
		y.reach(f.Y.position(-1.6 * f.Band))
		y.reach(f.Y.position(1.6 * f.Band))
	}
	return y
}

// rowAxis names the rows from the top down.
func (f *Figure) rowAxis() axis {
	y := Axis{}.option()
	y.Inverse = opts.Bool(true)
	y.SplitLine.Show = opts.Bool(false)
	y.AxisLabel = axisLabel{AxisLabel: opts.AxisLabel{HideOverlap: opts.Bool(true), Overflow: "truncate", Ellipsis: "…", Margin: 10}}
	if f.hasBars() {
		y.Type = "category"
		y.Data = f.Y.Names
		return y
	}
	// A row's marks are spread over its height, which a category axis cannot do.
	y.Min = -0.5
	y.Max = float64(len(f.Y.Names)) - 0.5
	for row := range f.Y.Names {
		y.AxisLabel.CustomValues = append(y.AxisLabel.CustomValues, row)
	}
	return y
}

func (a Axis) option() axis {
	no := opts.Bool(false)
	option := axis{
		XAxis: opts.XAxis{
			Type:     "value",
			Name:     a.Title,
			Scale:    opts.Bool(a.Tight || a.Scale == Log),
			AxisLine: &opts.AxisLine{Show: no, OnZero: no},
			AxisTick: &opts.AxisTick{Show: no},
		},
		// The end of a zoomed axis is no round number, so it gets no label or line.
		AxisLabel: axisLabel{AxisLabel: opts.AxisLabel{HideOverlap: opts.Bool(true), ShowMinLabel: no, ShowMaxLabel: no}},
		SplitLine: splitLine{SplitLine: opts.SplitLine{Show: opts.Bool(true)}},
	}
	if a.Scale == Log { // the script lists its ticks, and the ends are not among them
		option.showOuterTicks()
	}
	if a.Scale == Time {
		option.Type = "time"
		option.MinInterval = millisPerDay
		option.AxisLabel.Formatter = "{yyyy}-{MM}-{dd}"
	}
	return option
}

func (a *axis) showOuterTicks() {
	a.AxisLabel.ShowMinLabel = opts.Bool(true)
	a.AxisLabel.ShowMaxLabel = opts.Bool(true)
	a.SplitLine.ShowMinLine = true
	a.SplitLine.ShowMaxLine = true
}

func (a *axis) reach(position float64) {
	if !isFinite(position) {
		return
	}
	if a.DataMin == nil || position < *a.DataMin {
		a.DataMin = &position
	}
	if a.DataMax == nil || position > *a.DataMax {
		a.DataMax = &position
	}
}

// dataZoom gives the zoom of x, and then of y unless that is rows.
func (f *Figure) dataZoom() []dataZoom {
	if f.hasBars() { // a bar must keep its zero
		return []dataZoom{}
	}
	x, y := f.X.dataZoom(), f.Y.dataZoom()
	x.XAxisIndex = 0
	y.YAxisIndex = 0
	if len(f.Zoom) == 4 {
		x.show(f.X.scaled(f.Zoom[0]), f.X.scaled(f.Zoom[1]))
		y.show(f.Y.scaled(f.Zoom[2]), f.Y.scaled(f.Zoom[3]))
	}
	if len(f.Y.Names) > 0 {
		return []dataZoom{x}
	}
	return []dataZoom{x, y}
}

func (a Axis) dataZoom() dataZoom {
	// Without "none", a line would end at its last point in view.
	zoom := dataZoom{DataZoom: opts.DataZoom{Type: "inside", FilterMode: "none"}}
	if a.Scale == Time {
		zoom.MinValueSpan = millisPerDay
	} else {
		zoom.MinSpan = 0.01 // percent
	}
	return zoom
}

func (z *dataZoom) show(start, end float64) {
	if isFinite(start) && isFinite(end) {
		z.StartValue = &start
		z.EndValue = &end
	}
}

// scaled gives the logarithm on a log axis, which ECharts gets as a linear axis
// of exponents. Its own log axis zooms and pans by differences and not by
// ratios, so that the first step throws most of the decades out of view.
func (a Axis) scaled(value float64) float64 {
	if a.Scale == Log {
		return math.Log10(value)
	}
	return value
}

// position is scaled, to six digits: far finer than a pixel, and half the page.
func (a Axis) position(value float64) float64 {
	if a.Scale == Time {
		return value
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(a.scaled(value), 'e', 5, 64), 64) // it reads what it wrote
	return rounded
}

// place is nil, which ECharts takes as a gap, for what the axes cannot show.
func (f *Figure) place(x, y float64) *[2]float64 {
	at := [2]float64{f.X.position(x), f.Y.position(y)}
	if !isFinite(at[0]) || !isFinite(at[1]) {
		return nil
	}
	return &at
}

func isFinite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }
