package views

import (
	"math"
	"strconv"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"
	"github.com/go-echarts/go-echarts/v2/types"
)

// Clock is the time axis that a page's panels and its timeline share. Its spans are from and to, in seconds.
type Clock struct {
	// Whole bounds the zoom, and Reset returns to Home.
	Whole  [2]float64 `json:"whole"`
	Home   [2]float64 `json:"home"`
	Shown  [2]float64 `json:"shown"`
	Shades []Shade    `json:"shades,omitempty"`
}

// Shade is a stretch that is outside the measurement.
type Shade struct {
	Span  [2]float64 `json:"span"`
	Label string     `json:"label"`
}

// Panel is a chart over time.
type Panel struct {
	ID, Title, Unit string
	// Top, if set, is where the y axis ends. Tight lets it leave out zero.
	Top   float64
	Tight bool
	// Counts keeps the y axis to whole numbers.
	Counts bool
	Lines  []PanelLine
	// Level, if set, is drawn as a dashed line. The Note must name it.
	Level float64
	Note  string
	Links []Link
}

// PanelLine is one series of a panel, as seconds and values.
type PanelLine struct {
	Name string
	Style
	Samples [][2]float64
}

// panelData is what the script reads. It adds the time axis, which follows the zoom.
type panelData struct {
	Option panelOption `json:"option"`
	// Colors holds each line's, light and dark.
	Colors [][2]string `json:"colors"`
	Unit   string      `json:"unit"`
}

type panelOption struct {
	Animation bool        `json:"animation"`
	Grid      grid        `json:"grid"`
	XAxis     axis        `json:"xAxis"`
	YAxis     axis        `json:"yAxis"`
	Legend    opts.Legend `json:"legend"`
	Series    []series    `json:"series"`
}

func (p Panel) data() panelData {
	y := Axis{Tight: p.Tight}.option()
	y.SplitNumber = 3
	y.showOuterTicks()
	if p.Counts {
		y.MinInterval = 1
	}
	if p.Top != 0 {
		y.Min, y.Max = 0, p.Top
		y.SplitNumber = 2
	}
	data := panelData{Unit: p.Unit, Option: panelOption{
		Grid:   grid{Left: 48, Right: 18, Top: 10, Bottom: 22, OuterBoundsMode: "none"},
		XAxis:  Axis{}.option(),
		Legend: opts.Legend{Show: opts.Bool(false)},
	}}
	data.Option.XAxis.showOuterTicks()
	for i, line := range p.Lines {
		data.Colors = append(data.Colors, [2]string{line.Color, line.DarkColor})
		data.Option.Series = append(data.Option.Series, line.series(strconv.Itoa(i)))
	}
	if p.Level != 0 {
		y.reach(p.Level)
		data.Option.Series = append(data.Option.Series, (&Figure{Guides: []Guide{{Value: p.Level}}}).guideSeries())
	}
	data.Option.YAxis = y
	return data
}

func (l PanelLine) series(name string) series {
	places := make([][2]float64, len(l.Samples))
	for i, at := range l.Samples {
		places[i] = [2]float64{math.Round(100*at[0]) / 100, Axis{}.position(at[1])}
	}
	// A lone sample makes no line.
	lone := opts.Bool(len(places) == 1)
	return series{
		SingleSeries: charts.SingleSeries{Name: name, Type: types.ChartLine, Data: places, Symbol: "circle", ShowSymbol: lone},
		Silent:       true,
		LineStyle:    &lineStyle{LineStyle: opts.LineStyle{Width: l.Width, Opacity: opts.Float(l.opacity())}, Dash: l.Dash},
	}
}

// LineStyle gives the nth line of a panel its colour.
func LineStyle(n int) Style {
	order := []int{1, 2, 3, 5, 0, 6, 7, 8, 9, 4}
	pair := runColors[order[n%len(order)]]
	return Style{Color: pair[0], DarkColor: pair[1], Width: 1.5}
}

// span gives where a part of a bar starts and how wide it is, as SVG lengths.
func (b *Bar) span(part int) (x, width string) {
	start := 0.0
	for _, before := range b.Parts[:part] {
		start += before.Share
	}
	percent := func(share float64) string { return strconv.FormatFloat(100*share, 'f', 2, 64) + "%" }
	return percent(start), percent(b.Parts[part].Share)
}
