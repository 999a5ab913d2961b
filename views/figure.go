package views

import (
	"math"
	"strconv"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"
)

// Figure is a chart with its legend.
type Figure struct {
	ID, Title, Subtitle string
	X, Y                Axis
	Series              []Series
	Guides              []Guide
	// Band shades y from -Band to +Band.
	Band float64
	// LineLabels names each line on the chart.
	LineLabels bool
	// Framed fits the axes to the series that are not faded.
	Framed bool
	// Zoom is left, right, bottom and top, or empty.
	Zoom []float64
	// ActiveParam is the parameter that the legend writes. Without one the
	// legend only names the series.
	ActiveParam  string
	LegendFolded bool
	// Stamp says, on an exported picture, which data it shows.
	Stamp string
}

// Scale is how an axis spaces its values.
type Scale string

// The scales. Time is in milliseconds since 1970.
const (
	Linear Scale = "value"
	Log    Scale = "log"
	Time   Scale = "time"
)

// Axis is one axis of a figure.
type Axis struct {
	Title string
	Scale Scale
	// Tight leaves out zero when the data is far from it.
	Tight bool
	// Names label the values 0, 1, 2… from the top down.
	Names  []string
	Suffix string
}

// Guide is a labelled rule across the chart, such as a threshold.
type Guide struct {
	Vertical bool    `json:"vertical"`
	Value    float64 `json:"value"`
	Label    string  `json:"label"`
}

// Style is how one series looks.
type Style struct {
	Color, DarkColor string
	// Dash holds stroke and gap lengths, and is empty for a solid line.
	Dash []int
	// Symbol is the marker's outline.
	Symbol string
	Width  float32
	// Faded series are context for the others.
	Faded bool
	// Bar draws the line as a bar, without its marks.
	Bar bool
}

// Series is one legend entry: a line, its marks, or both.
type Series struct {
	// ID is unique in the figure. Key is what ActiveParam lists, and is empty
	// for a series that the link names itself.
	ID, Key           string
	Name, Note, Group string
	// Label is the name on the chart, if it is not Name.
	Label string
	// Unlabelled series are named on the chart only while they are highlighted.
	Unlabelled bool
	Style
	// Line is drawn in order; a NaN breaks it.
	Line   [][2]float64
	Marks  []Mark
	Hidden bool
	// Tip holds the tooltip lines that all the marks share.
	Tip []string
}

// Mark is one measurement on a chart.
type Mark struct {
	X, Y float64
	// Minor marks are drawn small, and Flagged ones large with a ring.
	Minor, Flagged bool
	Label, Href    string
	// Tip holds "name: value" lines.
	Tip []string
}

// chartData is what the script in the browser reads.
type chartData struct {
	// Option is go-echarts' own output: a line and a scatter series for each item.
	Option     map[string]any `json:"option"`
	Items      []chartItem    `json:"items"`
	Guides     []Guide        `json:"guides"`
	Band       float64        `json:"band"`
	Names      []string       `json:"names"`
	Suffixes   [2]string      `json:"suffixes"`
	LineLabels bool           `json:"lineLabels"`
	Framed     bool           `json:"framed"`
	Zoom       []float64      `json:"zoom"`
	Title      string         `json:"title"`
	Stamp      string         `json:"stamp"`
}

type chartItem struct {
	ID         string      `json:"id"`
	Name       string      `json:"name"`
	Note       string      `json:"note"`
	Label      string      `json:"label"`
	Colors     [2]string   `json:"colors"`
	Dash       []int       `json:"dash"`
	Faded      bool        `json:"faded"`
	Bar        bool        `json:"bar"`
	Unlabelled bool        `json:"unlabelled"`
	Hidden     bool        `json:"hidden"`
	Tip        []string    `json:"tip"`
	Marks      []chartMark `json:"marks"`
}

type chartMark struct {
	Tip     []string `json:"tip,omitempty"`
	Href    string   `json:"href,omitempty"`
	Label   string   `json:"label,omitempty"`
	Minor   bool     `json:"minor,omitempty"`
	Flagged bool     `json:"flagged,omitempty"`
}

// data builds the chart's options. They reach the page as JSON and never
// through go-echarts' own rendering, which would let a name run as script.
func (f *Figure) data() chartData {
	chart := charts.NewLine()
	x := opts.XAxis{Name: f.X.Title, Type: string(f.X.scale()), NameLocation: "middle", NameGap: 30, Scale: opts.Bool(f.X.Tight)}
	y := opts.YAxis{Name: f.Y.Title, Type: string(f.Y.scale()), Scale: opts.Bool(f.Y.Tight)}
	chart.SetGlobalOptions(charts.WithXAxisOpts(x), charts.WithYAxisOpts(y))
	data := chartData{Items: []chartItem{}, Guides: append([]Guide{}, f.Guides...), Band: f.Band, Names: f.Y.Names, Suffixes: [2]string{f.X.Suffix, f.Y.Suffix},
		LineLabels: f.LineLabels, Framed: f.Framed, Zoom: f.Zoom, Title: f.Title, Stamp: f.Stamp}
	for _, s := range f.Series {
		line, marks := make([]opts.LineData, len(s.Line)), make([]opts.ScatterData, len(s.Marks))
		for i, at := range s.Line {
			if line[i].Value = "-"; !math.IsNaN(at[1]) {
				line[i].Value = [2]float64{f.X.round(at[0]), f.Y.round(at[1])}
			}
		}
		item := chartItem{s.ID, s.Name, s.Note, s.Label, [2]string{s.Color, s.DarkColor}, s.Dash, s.Faded, s.Bar, s.Unlabelled, s.Hidden, s.Tip, make([]chartMark, len(s.Marks))}
		for i, m := range s.Marks {
			marks[i].Value = [2]float64{f.X.round(m.X), f.Y.round(m.Y)}
			item.Marks[i] = chartMark{m.Tip, m.Href, m.Label, m.Minor, m.Flagged}
		}
		chart.AddSeries(s.ID, line, charts.WithLineChartOpts(opts.LineChart{ShowSymbol: opts.Bool(false)}), charts.WithLineStyleOpts(opts.LineStyle{Width: s.Width}))
		chart.Overlap(charts.NewScatter().AddSeries(s.ID, marks, charts.WithScatterChartOpts(opts.ScatterChart{Symbol: "path://" + s.Symbol})))
		data.Items = append(data.Items, item)
	}
	chart.Validate()
	data.Option = chart.JSON()
	return data
}

func (a Axis) scale() Scale {
	if a.Scale == "" {
		return Linear
	}
	return a.Scale
}

// round keeps six digits, which is far finer than a pixel and halves the page.
func (a Axis) round(v float64) float64 {
	if a.Scale == Time {
		return v
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 5, 64), 64)
	return rounded
}

// legendGroups gives the series in runs that share a group.
func (f *Figure) legendGroups() [][]Series {
	return groups(f.Series, func(s Series) string { return s.Group })
}

func groups[T any](items []T, name func(T) string) [][]T {
	var grouped [][]T
	for i, item := range items {
		if i == 0 || name(item) != name(items[i-1]) {
			grouped = append(grouped, nil)
		}
		grouped[len(grouped)-1] = append(grouped[len(grouped)-1], item)
	}
	return grouped
}
