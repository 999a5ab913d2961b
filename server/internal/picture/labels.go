package picture

import (
	"cmp"
	"math"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/views"
)

const (
	maxLineLabels = 30
	maxMarkLabels = 300
	labelHeight   = 16.0
	// cellSize is the side of the squares that ink is counted in.
	cellSize = 6.0
)

// labeller names lines and marks where the names cover least.
type labeller struct {
	plot  *plot
	ink   map[[2]int]int
	taken []box
}

func newLabeller(p *plot) *labeller { return &labeller{plot: p, ink: map[[2]int]int{}} }

func cellOf(at point) [2]int { return [2]int{int(at.x / cellSize), int(at.y / cellSize)} }

func (l *labeller) avoid(points ...point) {
	for _, at := range points {
		if l.plot.box.holds(at) {
			l.ink[cellOf(at)]++
		}
	}
}

// trail gives points along a line, about a cell apart.
func trail(line []point) []point {
	const mostSteps = 250 // a zoom can make a stroke any length
	var points []point
	for i := 1; i < len(line); i++ {
		from, to := line[i-1], line[i]
		steps := min(math.Ceil(math.Hypot(to.x-from.x, to.y-from.y)/cellSize), mostSteps)
		for n := 0.0; n < steps; n++ {
			points = append(points, point{x: from.x + (to.x-from.x)*n/steps, y: from.y + (to.y-from.y)*n/steps})
		}
	}
	return points
}

func (l *labeller) covered(b box) int {
	from, to := cellOf(point{x: b.left, y: b.top}), cellOf(point{x: b.right, y: b.bottom})
	sum := 0
	for x := from[0]; x <= to[0]; x++ {
		for y := from[1]; y <= to[1]; y++ {
			sum += l.ink[[2]int{x, y}]
		}
	}
	return sum
}

func labelAt(start point, length float64) box {
	return box{left: start.x, right: start.x + length, top: start.y - labelHeight/2, bottom: start.y + labelHeight/2}
}

func (l *labeller) putIfFree(pen *pen, at point, text string) {
	if place := labelAt(at, smallFont.width(text)); !slices.ContainsFunc(l.taken, place.overlaps) {
		l.taken = append(l.taken, place)
		pen.write(smallFont, pen.theme.quiet, at, text)
	}
}

// take gives the free place that covers least, unless even that covers more than is allowed.
func (l *labeller) take(starts []point, length float64, allowed int) (best box, ok bool) {
	within := l.plot.box
	least := math.MaxInt
	for _, start := range starts {
		place := labelAt(start, length)
		fits := place.left >= within.left && place.right <= width-margin/2 && place.top >= within.top-labelHeight &&
			place.bottom <= within.bottom
		if !fits || slices.ContainsFunc(l.taken, place.overlaps) {
			continue
		}
		// A name beside another line would pass for that one's.
		const near = 12
		around := box{left: place.left - near, right: place.right + near, top: place.top - near, bottom: place.bottom + near}
		under := l.covered(place)
		if cost := 5*under + l.covered(around); under <= allowed && cost < least {
			best, least, ok = place, cost, true
		}
	}
	if ok {
		l.taken = append(l.taken, best)
	}
	return best, ok
}

// draw takes the series with the most prominent first.
func (l *labeller) draw(pen *pen, series []views.Series) {
	for _, s := range series {
		l.nameMarks(pen, s, lists.Keep(s.Marks, func(m views.Mark) bool { return m.Bound }))
	}
	if l.plot.figure.LineLabels {
		for _, s := range lists.First(lists.Keep(series, func(s views.Series) bool { return !s.Unlabelled }), maxLineLabels) {
			l.nameLine(pen, s)
		}
	}
	for _, s := range series {
		l.nameMarks(pen, s, lists.Keep(s.Marks, func(m views.Mark) bool { return !m.Bound }))
	}
}

// anchors gives places in view along a series.
func (l *labeller) anchors(s views.Series) []point {
	var along []point
	for _, piece := range slices.Concat(l.plot.strokes(s.Line), l.plot.strokes(s.Thin)) {
		along = append(along, trail(piece)...)
	}
	for _, m := range s.Marks {
		if at, ok := l.plot.place(m.X, m.Y); ok {
			along = append(along, at)
		}
	}
	return curve.EvenSample(lists.Keep(along, l.plot.box.holds), 24)
}

// nameLine gives a name the colour of its line. One that would bury others is left to the legend, but for a linked run's.
func (l *labeller) nameLine(pen *pen, s views.Series) {
	text := labelFont.fit(cmp.Or(s.Label, s.Name), width/3)
	const dash = 12
	length := dash + 4 + labelFont.width(text)
	var starts []point
	for _, at := range l.anchors(s) {
		starts = append(starts, point{x: at.x + 8, y: at.y - 13}, point{x: at.x + 8, y: at.y + 13},
			point{x: at.x - 8 - length, y: at.y + 13}, point{x: at.x - 8 - length, y: at.y - 13})
	}
	ink, allowed := pen.theme.ink, 8
	if s.Linked {
		allowed = math.MaxInt32
	} else if s.Faded {
		ink, allowed = pen.theme.quiet, 0
	}
	place, ok := l.take(starts, length, allowed)
	if !ok {
		return
	}
	middle := place.top + labelHeight/2
	dashLeft, textLeft := place.left, place.left+dash+4
	if isLeftOfLine := slices.Index(starts, point{x: place.left, y: middle})%4 >= 2; isLeftOfLine {
		dashLeft, textLeft = place.right-dash, place.left
	}
	if l.covered(place) > 0 {
		pen.fill(pen.theme.paper, box{left: place.left, right: place.right, top: place.top + 2, bottom: place.bottom - 2}.corners())
	}
	pen.fill(pen.theme.of(s.Style), box{left: dashLeft, right: dashLeft + dash, top: middle - 1.5, bottom: middle + 1.5}.corners())
	pen.write(labelFont, ink, point{x: textLeft, y: middle}, text)
}

func (l *labeller) nameMarks(pen *pen, s views.Series, marks []views.Mark) {
	for _, m := range marks {
		at, ok := l.plot.place(m.X, m.Y)
		if m.Label == "" || !ok || !l.plot.box.holds(at) || len(l.taken) > maxMarkLabels {
			continue
		}
		text := smallFont.fit(m.Label, width/4)
		length := smallFont.width(text)
		starts := []point{
			{x: at.x + 13, y: at.y},
			{x: at.x - length/2, y: at.y - 18},
			{x: at.x - 13 - length, y: at.y},
			{x: at.x - length/2, y: at.y + 18},
		}
		// In a crowd a step keeps its ring, and loses its figure.
		allowed := math.MaxInt32
		if m.Flagged && l.plot.figure.LineLabels && !s.Linked {
			allowed = 1
		}
		if place, ok := l.take(starts, length, allowed); ok {
			pen.write(smallFont, pen.theme.ink, point{x: place.left, y: place.top + labelHeight/2}, text)
		}
	}
}
