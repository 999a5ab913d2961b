package picture

import (
	"image/color"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/lucasb-eyer/go-colorful"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/views"
)

type point struct{ x, y float64 }

type box struct{ left, top, right, bottom float64 }

func (b box) corners() []point {
	return []point{{x: b.left, y: b.top}, {x: b.right, y: b.top}, {x: b.right, y: b.bottom}, {x: b.left, y: b.bottom}}
}

func (b box) holds(p point) bool {
	const slack = 0.5
	return p.x >= b.left-slack && p.x <= b.right+slack && p.y >= b.top-slack && p.y <= b.bottom+slack
}

func (b box) overlaps(other box) bool {
	return b.left < other.right && other.left < b.right && b.top < other.bottom && other.top < b.bottom
}

// theme holds the colours that the stylesheet gives a chart.
type theme struct {
	isDark                        bool
	paper, ink, quiet, grid, edge colorful.Color
}

func hex(text string) colorful.Color {
	c, _ := colorful.Hex(text) // the catalog checks its colours
	return c
}

var (
	light = theme{paper: hex("#ffffff"), ink: hex("#1a1e26"), quiet: hex("#596273"), grid: hex("#ebedf1"), edge: hex("#868f9e")}
	dark  = theme{
		isDark: true,
		paper:  hex("#161a22"),
		ink:    hex("#e6e9ef"),
		quiet:  hex("#9fa9b9"),
		grid:   hex("#262c39"),
		edge:   hex("#667083"),
	}
)

// faint is how much of its colour is left to what is faded, thin or minor.
const faint = 0.42

func (t theme) weakened(c colorful.Color, strength float64) colorful.Color {
	return t.paper.BlendRgb(c, strength)
}

func (t theme) of(s views.Style) colorful.Color {
	c := hex(s.Color)
	if t.isDark {
		c = hex(s.DarkColor)
	}
	if s.Faded {
		return t.weakened(c, faint)
	}
	return c
}

// pen draws from the top left on a canvas, whose own origin is at the bottom.
type pen struct {
	canvas draw.Canvas
	height float64
	theme  theme
}

func newPen(canvas vg.CanvasSizer, height float64, isDark bool) *pen {
	p := &pen{canvas: draw.New(canvas), height: height, theme: light}
	if isDark {
		p.theme = dark
	}
	return p
}

func (p *pen) on(at point) vg.Point {
	return vg.Point{X: vg.Length(at.x), Y: vg.Length(p.height - at.y)}
}

// write starts text at a point, which is halfway up its letters.
func (p *pen) write(t typeface, c color.Color, at point, text string) {
	if text != "" {
		p.canvas.SetColor(c)
		p.canvas.FillString(t.face(), p.on(point{x: at.x, y: at.y + 0.35*t.size}), plain(text))
	}
}

func (p *pen) fill(c color.Color, corners []point) { p.canvas.FillPolygon(c, lists.Map(corners, p.on)) }

type stroke struct {
	color color.Color
	width float64
	dash  []int
}

// line draws as much of a line as lies within a box.
func (p *pen) line(s stroke, within box, points ...point) {
	clip := p.canvas
	clip.Min, clip.Max = p.on(point{x: within.left - 1, y: within.bottom + 1}), p.on(point{x: within.right + 1, y: within.top - 1})
	style := draw.LineStyle{
		Color:  s.color,
		Width:  vg.Length(s.width),
		Dashes: lists.Map(s.dash, func(n int) vg.Length { return vg.Length(n) }),
	}
	p.canvas.StrokeLines(style, clip.ClipLinesXY(lists.Map(points, p.on))...)
}

func circle(centre point, radius float64) []point {
	const sides = 20
	points := make([]point, sides+1)
	for i := range points {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / sides)
		points[i] = point{x: centre.x + radius*cos, y: centre.y + radius*sin}
	}
	return points
}

// marker draws an outline, scaled, around a point.
func (p *pen) marker(c color.Color, outline []point, at point, scale float64) {
	p.fill(c, lists.Map(outline, func(corner point) point { return point{x: at.x + scale*corner.x, y: at.y + scale*corner.y} }))
}

var (
	pathStep   = regexp.MustCompile(`([Mlhv])([^a-zA-Z]+)`)
	pathNumber = regexp.MustCompile(`-?[\d.]+`)
)

// outlineOf reads a style's symbol, which is a circle or a path of straight strokes around (15, 7).
func outlineOf(symbol string) []point {
	if symbol == "" || strings.Contains(symbol, "a") {
		return circle(point{}, 4)
	}
	var corners []point
	var at point
	for _, step := range pathStep.FindAllStringSubmatch(symbol, -1) {
		by := lists.Map(pathNumber.FindAllString(step[2], -1), func(text string) float64 {
			value, _ := strconv.ParseFloat(text, 64) // the symbols are our own
			return value
		})
		switch step[1] {
		case "M":
			at = point{x: by[0] - 15, y: by[1] - 7}
		case "l":
			at = point{x: at.x + by[0], y: at.y + by[1]}
		case "h":
			at.x += by[0]
		case "v":
			at.y += by[0]
		}
		corners = append(corners, at)
	}
	return corners
}
