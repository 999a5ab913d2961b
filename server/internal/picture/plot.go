package picture

import (
	"fmt"
	"math"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/views"
)

// plot is the part of a picture within its axes.
type plot struct {
	figure *views.Figure
	x, y   axis
	box    box
	// marksEach bounds the marks that are drawn of one series.
	marksEach int
}

func isBar(s views.Series) bool { return s.Bar }

func newPlot(f *views.Figure, top float64) *plot {
	p := &plot{figure: f, marksEach: max(maxMarks/max(len(f.Series), 1), 2)}
	p.x, p.y = fitAxis(f.X, p.values(0)), fitAxis(f.Y, p.values(1))
	if len(f.Zoom) == 4 && !slices.ContainsFunc(f.Series, isBar) {
		p.x.zoom(f.Zoom[0], f.Zoom[1])
		p.y.zoom(f.Zoom[2], f.Zoom[3])
	}
	widest := 0.0
	for _, t := range p.y.ticks() {
		widest = max(widest, textFont.width(textFont.fit(t.label, longestRowName)))
	}
	p.box = box{left: margin + widest + 10, right: width - margin - 24, top: top + 40}
	height := plotHeight
	if rows := len(f.Y.Names); rows > 0 {
		p.box.top -= 14 // it has no title over it
		height = max(rowHeight*float64(rows), min(2*rowHeight*float64(rows), plotHeight))
		if !rowsAreSeries(f) { // a row then has a labelled mark of each
			height = max(height, min(1.5*labelHeight*float64(rows*len(f.Series)), 2*plotHeight))
		}
	}
	if slices.ContainsFunc(f.Series, isBar) {
		p.box.right -= 80 // for the longest bar's label
	}
	p.box.bottom = p.box.top + height
	return p
}

const longestRowName = 380.0

// rowsAreSeries reports whether a figure has a named row for each series.
func rowsAreSeries(f *views.Figure) bool {
	return len(f.Y.Names) > 0 && (len(f.Series) == 0 || f.Series[0].Bar || f.Series[0].Label != "")
}

// values gives all that an axis must hold. A framed figure holds its subject, and of its context what is near.
func (p *plot) values(dimension int) []float64 {
	f := p.figure
	var all, subject []float64
	for _, s := range f.Series {
		own := lists.Map(slices.Concat(s.Line, s.Thin), func(at [2]float64) float64 {
			if math.IsNaN(at[1]) {
				return math.NaN()
			}
			return at[dimension]
		})
		own = append(own, lists.Map(s.Marks, func(m views.Mark) float64 { return [2]float64{m.X, m.Y}[dimension] })...)
		own = lists.Keep(own, func(value float64) bool { return !math.IsNaN(value) })
		all = append(all, own...)
		if !s.Faded {
			subject = append(subject, own...)
		}
	}
	isLinear := [2]views.Axis{f.X, f.Y}[dimension].Scale != views.Log
	if f.Framed && isLinear && len(subject) > 0 && slices.Max(all) > 1.3*slices.Max(subject) {
		all = append(subject, 1.1*slices.Max(subject))
	}
	for _, guide := range f.Guides {
		if guide.Vertical == (dimension == 0) {
			all = append(all, guide.Value)
		}
	}
	if f.Band != 0 && dimension == 1 {
		all = append(all, -1.6*f.Band, 1.6*f.Band)
	}
	return all
}

func (p *plot) place(x, y float64) (point, bool) {
	at := point{x: p.box.left + p.x.share(x)*(p.box.right-p.box.left), y: p.box.bottom - p.y.share(y)*(p.box.bottom-p.box.top)}
	return at, p.x.canShow(x) && p.y.canShow(y)
}

// strokes places a line, in the pieces between its gaps. Points that a reader could not tell apart are left out.
func (p *plot) strokes(line [][2]float64) [][]point {
	var pieces [][]point
	var piece []point
	for i, value := range line {
		at, ok := p.place(value[0], value[1])
		if ok && (len(piece) < 2 || math.Hypot(at.x-piece[len(piece)-1].x, at.y-piece[len(piece)-1].y) > 0.5) {
			piece = append(piece, at)
		}
		if (!ok || i == len(line)-1) && piece != nil {
			pieces, piece = append(pieces, piece), nil
		}
	}
	return pieces
}

// notes count the points that the picture lacks.
func (p *plot) notes() []string {
	var notes []string
	outside, sampled := 0, false
	for _, s := range p.figure.Series {
		sampled = sampled || len(s.Marks) > p.marksEach
		outside += lists.Count(s.Marks, func(m views.Mark) bool {
			at, ok := p.place(m.X, m.Y)
			return !ok || !p.box.holds(at)
		})
	}
	if outside > 0 && len(p.figure.Y.Names) == 0 {
		notes = append(notes, "Outside this view: "+words.Plural(outside, "point")+".")
	}
	if sampled {
		notes = append(notes, fmt.Sprintf("At most %d points of a series are marked.", p.marksEach))
	}
	if len(p.figure.Series) == 0 {
		notes = append(notes, "Every series is off in the legend.")
	}
	return notes
}

func (p *plot) draw(pen *pen) {
	p.drawAxes(pen)
	labels := newLabeller(p)
	p.drawGuides(pen, labels)
	// The first is on top, within the faded, the plain and the bold.
	ordered := lists.Sorted(p.figure.Series, func(a, b views.Series) int { return prominence(b) - prominence(a) })
	for _, s := range slices.Backward(ordered) {
		if s.Bar {
			p.drawBar(pen, s)
		} else {
			p.drawLines(pen, s, labels)
		}
	}
	ordered = lists.Keep(ordered, func(s views.Series) bool { return !s.Bar })
	for _, s := range slices.Backward(ordered) {
		p.drawMarks(pen, s, labels)
	}
	labels.draw(pen, ordered)
}

func prominence(s views.Series) int {
	switch {
	case s.Faded:
		return 0
	case s.Linked:
		return 2
	}
	return 1
}

var wholeSheet = box{right: width, bottom: 1e5}

func (p *plot) drawAxes(pen *pen) {
	b, grid := p.box, stroke{color: pen.theme.grid, width: 1}
	if band := p.figure.Band; band != 0 {
		top, _ := p.place(p.x.min, band)
		bottom, _ := p.place(p.x.min, -band)
		pen.fill(pen.theme.weakened(pen.theme.edge, 0.17), box{left: b.left, right: b.right, top: top.y, bottom: bottom.y}.corners())
	}
	for _, t := range p.x.ticks() {
		at, _ := p.place(t.value, p.y.min)
		pen.line(grid, b, point{x: at.x, y: b.top}, point{x: at.x, y: b.bottom})
		pen.write(textFont, pen.theme.quiet, point{x: at.x - textFont.width(t.label)/2, y: b.bottom + 15}, t.label)
	}
	for _, t := range p.y.ticks() {
		at, _ := p.place(p.x.min, t.value)
		label, ink := textFont.fit(t.label, longestRowName), pen.theme.ink
		if len(p.y.Names) == 0 {
			ink = pen.theme.quiet
			pen.line(grid, b, point{x: b.left, y: at.y}, point{x: b.right, y: at.y})
		} else if !rowsAreSeries(p.figure) {
			edge, _ := p.place(p.x.min, t.value-0.5)
			pen.line(grid, b, edge, point{x: b.right, y: edge.y})
		}
		pen.write(textFont, ink, point{x: b.left - 10 - textFont.width(label), y: at.y}, label)
	}
	pen.line(stroke{color: pen.theme.edge, width: 1}, b, point{x: b.left, y: b.bottom}, point{x: b.right, y: b.bottom})
	xTitle := textFont.fit(p.x.Title, b.right-b.left)
	pen.write(textFont, pen.theme.ink, point{x: (b.left + b.right - textFont.width(xTitle)) / 2, y: b.bottom + 37}, xTitle)
	pen.write(textFont, pen.theme.ink, point{x: margin, y: b.top - 26}, textFont.fit(p.y.Title, width/2))
}

func (p *plot) drawGuides(pen *pen, labels *labeller) {
	b, rule := p.box, stroke{color: pen.theme.quiet, width: 1, dash: []int{4, 4}}
	guides := p.figure.Guides
	if p.figure.Band != 0 {
		guides = append(slices.Clone(guides), views.Guide{})
	}
	for _, guide := range guides {
		from, ok := p.place(p.x.min, guide.Value)
		to, label := point{x: b.right, y: from.y}, point{x: b.left + 6, y: from.y - 10}
		if guide.Vertical {
			from, ok = p.place(guide.Value, p.y.min)
			to, label = point{x: from.x, y: b.top}, point{x: from.x - smallFont.width(guide.Label)/2, y: b.top - 9}
		}
		if ok && b.holds(from) {
			pen.line(rule, b, from, to)
			labels.putIfFree(pen, label, guide.Label)
		}
	}
}

func (p *plot) drawBar(pen *pen, s views.Series) {
	if len(s.Marks) == 0 {
		return
	}
	end, ok := p.place(s.Marks[0].X, s.Marks[0].Y)
	if !ok || !p.box.holds(end) {
		return
	}
	half := min(0.32*(p.box.bottom-p.box.top)/float64(len(p.y.Names)), 11)
	pen.fill(pen.theme.of(s.Style), box{left: p.box.left, right: end.x, top: end.y - half, bottom: end.y + half}.corners())
	pen.write(textFont, pen.theme.ink, point{x: end.x + 6, y: end.y}, s.Marks[0].Label)
}

func (p *plot) drawLines(pen *pen, s views.Series, labels *labeller) {
	own := stroke{color: pen.theme.of(s.Style), width: float64(s.Width), dash: s.Dash}
	thin := stroke{color: pen.theme.weakened(pen.theme.of(s.Style), faint), width: own.width, dash: own.dash}
	for _, part := range []struct {
		stroke
		line [][2]float64
	}{
		{stroke: thin, line: s.Thin},
		{stroke: own, line: s.Line},
		{stroke: stroke{color: own.color, width: 1.5, dash: []int{2, 3}}, line: s.Bounds},
	} {
		for _, piece := range p.strokes(part.line) {
			pen.line(part.stroke, p.box, piece...)
			labels.avoid(trail(piece)...)
		}
	}
}

func (p *plot) drawMarks(pen *pen, s views.Series, labels *labeller) {
	c, outline := pen.theme.of(s.Style), outlineOf(s.Symbol)
	ring := stroke{color: c, width: 1.5}
	for _, m := range curve.EvenSample(s.Marks, p.marksEach) {
		at, ok := p.place(m.X, m.Y)
		if !ok || !p.box.holds(at) {
			continue
		}
		labels.avoid(at, at, at)
		switch {
		case m.Bound:
			pen.line(ring, wholeSheet, circle(at, 5.5)...)
		case m.Flagged:
			pen.marker(c, outline, at, 1)
			pen.line(ring, wholeSheet, circle(at, 8)...)
		case m.Minor:
			pen.marker(pen.theme.weakened(c, faint), outline, at, 0.75)
		default:
			pen.marker(c, outline, at, 0.9+0.1*float64(s.Width))
		}
	}
}
