package views

import (
	"fmt"
	"hash/fnv"
	"strings"
)

// marker is the shape of a series' marks.
type marker struct {
	// outline is centred on (15, 7), and a legend draws it as it is.
	outline string
	// builtIn is ECharts' own symbol of that shape, if it has one, with its size
	// and turn. ECharts parses an outline again for every mark.
	builtIn      string
	size, rotate int
}

var markers = []marker{
	{outline: "M11 7a4 4 0 1 0 8 0a4 4 0 1 0-8 0", builtIn: "circle", size: 8},
	{outline: "M11.5 3.5h7v7h-7z", builtIn: "rect", size: 7},
	{outline: "M15 2.5l4.5 8.5h-9z", builtIn: "triangle", size: 9},
	{outline: "M15 2l5 5l-5 5l-5-5z", builtIn: "diamond", size: 10},
	{outline: "M10.5 3h9l-4.5 8.5z", builtIn: "triangle", size: 9, rotate: 180},
	{outline: "M13.5 2h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z"},
	{outline: "M15 1.5l1.6 3.7l4 0.3l-3 2.7l0.9 3.9l-3.5-2.1l-3.5 2.1l0.9-3.9l-3-2.7l4-0.3z"},
	{outline: "M11 2.5l8.5 4.5l-8.5 4.5z", builtIn: "triangle", size: 9, rotate: 270},
	{outline: "M19 2.5l-8.5 4.5l8.5 4.5z", builtIn: "triangle", size: 9, rotate: 90},
	{outline: "M10.5 2.5h9l-9 9h9z"},
}

var dashes = [][]int{nil, {7, 4}, {2, 3}, {9, 3, 2, 3}, {13, 5}, {4, 4}, {9, 3, 2, 3, 2, 3}, {2, 6}, {13, 3, 5, 3}, {5, 2, 2, 7}}

// runColors tell runs and dates apart, in the light and the dark theme. The
// first is far from every hardware's colour.
var runColors = [][2]string{
	{"#c8148c", "#ff6ec7"}, {"#0072b2", "#5cb8f0"}, {"#d55e00", "#ff9548"}, {"#008566", "#35d0a5"}, {"#1c1f26", "#f1f3f7"},
	{"#7a4fd6", "#b79bff"}, {"#a07d00", "#ecd04a"}, {"#0e97a8", "#6fe3f0"}, {"#8a4b2a", "#d9a486"}, {"#6b7685", "#9aa6b6"},
}

// RunStyle gives the nth named run or date its own line and marker, in the given one of ten colours.
func RunStyle(n, color int) Style {
	pair := runColors[color%len(runColors)]
	return Style{Color: pair[0], DarkColor: pair[1], Dash: dashes[n%len(dashes)], Symbol: markers[(n+3)%len(markers)].outline, Width: 3}
}

// RunColorBeside gives the colour that a first run takes beside its baseline's.
func RunColorBeside(baseline string) int {
	const magenta, ink = 0, 4
	if c := channels(baseline); c[0] > c[1]+80 {
		return ink // magenta is lost among reds and purples
	}
	return magenta
}

// NeutralStyle is for a baseline that stands alone beside its run.
func NeutralStyle() Style {
	return Style{Color: "#667080", DarkColor: "#9aa6b6", Dash: dashes[1], Symbol: markers[0].outline, Width: 2}
}

// HardwareStyle draws a series in its hardware's colours, which may be empty
// for hardware that the catalog lacks. The marker shows the framework, and
// variant picks the line.
func HardwareStyle(hardware, color, darkColor, framework string, variant int) Style {
	if color == "" {
		hash := fnv.New32a()
		fmt.Fprint(hash, hardware)
		pair := runColors[1+int(hash.Sum32())%(len(runColors)-1)]
		color, darkColor = pair[0], pair[1]
	} else if darkColor == "" {
		darkColor = color
	}
	symbol := 7
	for i, engine := range []string{"sglang", "vllm", "trt"} {
		if framework == engine {
			symbol = i
		} else if strings.Contains(framework, engine) {
			symbol = 4 + i
		}
	}
	return Style{Color: color, DarkColor: darkColor, Dash: dashes[variant%len(dashes)], Symbol: markers[symbol].outline, Width: 2}
}

// Shaded moves a style's colours toward the background, by a share from 0 to 1.
func (s Style) Shaded(share float64) Style {
	s.Color = blend(0.75*share, s.Color, "#ffffff")
	s.DarkColor = blend(0.75*share, s.DarkColor, "#161a22")
	return s
}

// Aged shades a style by time: age is 0 for the newest and 1 for the oldest.
// A lone series runs through several hues, as one hue gives too few steps.
func (s Style) Aged(age float64, alone bool) Style {
	if alone {
		s.Color = blend(age, "#2a1263", "#1f6fa8", "#1fa187", "#8cbf26", "#e0a800")
		s.DarkColor = blend(age, "#fdf07a", "#7ad151", "#22a884", "#3b7fc4", "#8058c9")
	} else {
		s = s.Shaded(age)
	}
	s.Width = 1.5
	if age == 0 {
		s.Width = 3
	}
	return s
}

// blend gives the colour at a share of the way through some stops.
func blend(share float64, stops ...string) string {
	position := share * float64(len(stops)-1)
	at := min(int(position), len(stops)-2)
	from, to := channels(stops[at]), channels(stops[at+1])
	color := "#"
	for i := range from {
		color += fmt.Sprintf("%02x", from[i]+int(float64(to[i]-from[i])*(position-float64(at))))
	}
	return color
}

func channels(color string) (rgb [3]int) {
	_, _ = fmt.Sscanf(color, "#%02x%02x%02x", &rgb[0], &rgb[1], &rgb[2]) // the catalog checks its colours
	return rgb
}

func (s Style) paint() string { return "light-dark(" + s.Color + "," + s.DarkColor + ")" }

func (s Style) dashArray() string { return strings.Trim(fmt.Sprint(s.Dash), "[]") }
