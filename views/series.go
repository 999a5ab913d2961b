package views

import (
	"strconv"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"
	"github.com/go-echarts/go-echarts/v2/types"
)

// series has no colour: the series of one name share the next of the theme's.
type series struct {
	charts.SingleSeries
	SymbolRotate int        `json:"symbolRotate,omitempty"`
	Z            int        `json:"z,omitempty"`
	Silent       bool       `json:"silent,omitempty"`
	Cursor       string     `json:"cursor,omitempty"`
	LineStyle    *lineStyle `json:"lineStyle,omitempty"`
	Emphasis     *state     `json:"emphasis,omitempty"`
	MarkLine     *markLine  `json:"markLine,omitempty"`
}

type lineStyle struct {
	opts.LineStyle
	Dash []int `json:"type,omitempty"`
}

// state is how something looks while it, or another series, is highlighted.
type state struct {
	Focus     string   `json:"focus,omitempty"`
	Scale     float64  `json:"scale,omitempty"`
	LineStyle *opacity `json:"lineStyle,omitempty"`
	ItemStyle *opacity `json:"itemStyle,omitempty"`
	Label     *opacity `json:"label,omitempty"`
}

type opacity struct {
	Opacity float32 `json:"opacity"`
}

// styledMark is a mark that differs from the rest of its series.
type styledMark struct {
	Value        *[2]float64 `json:"value"`
	Symbol       string      `json:"symbol,omitempty"`
	SymbolSize   float32     `json:"symbolSize"`
	SymbolRotate *int        `json:"symbolRotate,omitempty"`
	ItemStyle    *opacity    `json:"itemStyle,omitempty"`
}

type markLine struct {
	opts.MarkLines
	// Precision is the decimals that ECharts rounds a line's value to.
	Precision int   `json:"precision"`
	Blur      state `json:"blur"`
}

type guideLine struct {
	Name  string     `json:"name"`
	XAxis *float64   `json:"xAxis,omitempty"`
	YAxis *float64   `json:"yAxis,omitempty"`
	Label guideLabel `json:"label"`
}

type guideLabel struct {
	opts.Label
	Distance int `json:"distance"`
}

// The layers of lines, from the back. Their marks lie in the same order over them all.
const (
	fadedLayer = iota
	plainLayer
	boldLayer
	marksOverLines
)

// firstZ is over the axes, the band and the guides.
const firstZ = 10

const (
	// ECharts fits an outline to the symbol's size. Two empty moves give every
	// outline the same square, so that it keeps its centre and its proportions.
	outlineSquare = "M9 1M21 13"
	outlineSize   = 12
	// ring is a circle around a marker, less a smaller one drawn the other way.
	ring     = "M6.5 7a8.5 8.5 0 1 0 17 0a8.5 8.5 0 1 0-17 0M8 7a7 7 0 1 1 14 0a7 7 0 1 1-14 0"
	ringSize = 18
)

// series gives what draws one legend entry: a bar, or a line and its marks.
func (f *Figure) series(index int) []series {
	s := f.Series[index]
	name := strconv.Itoa(index)
	if s.Bar {
		return []series{f.bar(name, s)}
	}
	// Within a layer the first is on top. Without a z of its own, it would be the last that the legend turned on.
	z := func(layer int) int { return firstZ + (layer+1)*len(f.Series) - index }
	parts := []series{f.line(name, s.Line, s.Style, s.opacity())}
	if len(s.Thin) > 0 {
		parts = append(parts, f.line(name, s.Thin, s.Style, thinOpacity*s.opacity()))
	}
	if len(s.Bounds) > 0 {
		parts = append(parts, f.line(name, s.Bounds, Style{Width: 1.5, Dash: []int{2, 3}}, 1))
	}
	for i := range parts {
		parts[i].Z = z(s.layer())
	}
	if len(s.Marks) == 0 {
		return parts
	}
	scatter := f.scatter(name, s)
	scatter.Z = z(s.layer() + marksOverLines)
	return append(parts, scatter)
}

const thinOpacity = 0.4

func (f *Figure) line(name string, line [][2]float64, s Style, strength float32) series {
	places := make([]*[2]float64, len(line))
	for i, at := range line {
		places[i] = f.place(at[0], at[1])
	}
	return series{
		SingleSeries: charts.SingleSeries{Name: name, Type: types.ChartLine, Data: places, Symbol: "none", ShowSymbol: opts.Bool(false)},
		Silent:       true,
		LineStyle:    &lineStyle{LineStyle: opts.LineStyle{Width: s.Width, Opacity: opts.Float(strength)}, Dash: s.Dash},
		// Only the legend can highlight a silent line, so only it dims the others.
		Emphasis: &state{Focus: "series", LineStyle: &opacity{Opacity: strength / s.opacity()}},
	}
}

func (f *Figure) scatter(name string, s Series) series {
	symbol, size, rotate := s.symbol()
	marks := make([]any, len(s.Marks))
	for i, m := range s.Marks {
		at := f.place(m.X, m.Y)
		switch {
		case at != nil && m.Bound:
			marks[i] = styledMark{Value: at, Symbol: "path://" + ring, SymbolSize: outlineSize, SymbolRotate: new(0)}
		case at != nil && m.Flagged:
			marks[i] = styledMark{Value: at, Symbol: "path://" + ring + s.Symbol, SymbolSize: ringSize, SymbolRotate: new(0)}
		case at != nil && m.Minor:
			marks[i] = styledMark{Value: at, SymbolSize: 0.7 * size, ItemStyle: &opacity{Opacity: 0.45 * s.opacity()}}
		default:
			marks[i] = at
		}
	}
	scatter := series{
		SingleSeries: charts.SingleSeries{
			Name:       name,
			Type:       types.ChartScatter,
			Data:       marks,
			Symbol:     symbol,
			SymbolSize: size,
			ItemStyle:  &opts.ItemStyle{Opacity: opts.Float(s.opacity())},
		},
		SymbolRotate: rotate,
		Cursor:       s.cursor(),
		Emphasis:     &state{Scale: 1.25},
	}
	if s.Faded {
		scatter.Emphasis.ItemStyle = &opacity{Opacity: 1}
	}
	if s.isBold() {
		scatter.SymbolSize = 1.15 * size
	}
	return scatter
}

func (s Style) symbol() (symbol string, size float32, rotate int) {
	for _, m := range markers {
		if m.outline == s.Symbol && m.builtIn != "" {
			return m.builtIn, float32(m.size), m.rotate
		}
	}
	return "path://" + outlineSquare + s.Symbol, outlineSize, 0
}

// bar reaches to the end of the series' line, and takes its mark's label.
func (f *Figure) bar(name string, s Series) series {
	var bar opts.BarData
	if len(s.Line) > 0 {
		end := s.Line[len(s.Line)-1]
		bar.Value = f.place(end[0], end[1])
	}
	label := opts.Label{Show: opts.Bool(false), Position: "right", FontSize: 11.5}
	if len(s.Marks) > 0 && s.Marks[0].Label != "" {
		bar.Name = s.Marks[0].Label
		label.Show = opts.Bool(true)
	}
	return series{
		SingleSeries: charts.SingleSeries{
			Name: name,
			Type: types.ChartBar,
			Data: []opts.BarData{bar},
			// Each series has a row to itself, so none needs to make room for the others.
			BarGap:      "-100%",
			BarWidth:    "62%",
			BarMaxWidth: "22",
			Label:       &label,
			ItemStyle:   &opts.ItemStyle{Opacity: opts.Float(s.opacity())},
		},
		Cursor: s.cursor(),
	}
}

// guideSeries carries the guides and the band, so that the legend cannot hide them.
func (f *Figure) guideSeries() series {
	solid := &opacity{Opacity: 1}
	lines := &markLine{Precision: 12, Blur: state{LineStyle: solid, Label: solid}}
	lines.Symbol = []string{"none", "none"}
	for _, guide := range f.Guides {
		if line, ok := f.guideLine(guide); ok {
			lines.Data = append(lines.Data, line)
		}
	}
	guides := series{SingleSeries: charts.SingleSeries{Name: "guides", Type: types.ChartLine}, Silent: true, MarkLine: lines}
	if f.Band == 0 {
		return guides
	}
	if zero, ok := f.guideLine(Guide{}); ok {
		lines.Data = append(lines.Data, zero)
	}
	band := []opts.MarkLineNameYAxisItem{{YAxis: -f.Band}, {YAxis: f.Band}} // opts.MarkAreaData misspells yAxis
	guides.MarkAreas = &opts.MarkAreas{Data: []any{band}}
	return guides
}

func (f *Figure) guideLine(guide Guide) (line guideLine, ok bool) {
	line = guideLine{Name: guide.Label, Label: guideLabel{Label: opts.Label{Position: "insideStartTop"}, Distance: 3}}
	if !guide.Vertical {
		y := f.Y.position(guide.Value)
		line.YAxis = &y
		return line, isFinite(y)
	}
	x := f.X.position(guide.Value)
	line.XAxis = &x
	line.Label.Position = "end"
	line.Label.Distance = 1 // to stay under the y axis' title
	if len(f.Y.Names) > 0 { // rows run downward, so the line starts at the top
		line.Label.Position = "start"
	}
	return line, isFinite(x)
}

func (s Style) opacity() float32 {
	if s.Faded {
		return 0.42
	}
	return 1
}

func (s Style) layer() int {
	switch {
	case s.Faded:
		return fadedLayer
	case s.isBold():
		return boldLayer
	}
	return plainLayer
}

func (s Style) isBold() bool { return s.Width > 2 }

func (s Series) cursor() string {
	if len(s.Marks) > 0 && s.Marks[0].Href != "" {
		return "pointer"
	}
	return "default"
}
