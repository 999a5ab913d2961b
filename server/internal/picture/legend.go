package picture

import (
	"cmp"
	"fmt"
	"math"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/views"
)

const (
	maxEntries  = 120
	swatchWidth = 38.0
)

// legend names each series under the plot, in columns that are read downward.
type legend struct {
	entries []entry
	columns int
}

// entry is a series, or without one a remark.
type entry struct {
	series     *views.Series
	name, note string
}

func legendOf(f *views.Figure) legend {
	if rowsAreSeries(f) {
		return legend{}
	}
	var l legend
	for _, group := range lists.Groups(f.Series, func(s views.Series) string { return s.Group }) {
		l.entries = append(l.entries, entriesOf(group, len(f.Series) > maxEntries/4)...)
	}
	if more := len(l.entries) - maxEntries; more > 0 {
		l.entries = append(l.entries[:maxEntries-1], entry{note: fmt.Sprintf("and %d more", more+1)})
	}
	widest := 1.0
	for _, e := range l.entries {
		widest = max(widest, swatchWidth+textFont.width(e.name)+smallFont.width(" "+e.note)+24)
	}
	l.columns = min(max(int((width-2*margin)/widest), 1), 5, len(l.entries))
	if len(l.entries) > 8 { // then a long one is cut short
		l.columns = max(l.columns, 2)
	}
	return l
}

// entriesOf names a group's series. Where there are many, the runs of one series are named by the first and the last.
func entriesOf(group []views.Series, isCrowded bool) []entry {
	first, last := &group[0], &group[len(group)-1]
	if first.Dated && isCrowded && len(group) > 2 {
		return []entry{{series: last, name: first.Group, note: fmt.Sprintf("%d runs, %s to %s", len(group), first.Name, last.Name)}}
	}
	entries := make([]entry, len(group))
	for i, s := range group {
		entries[i] = entry{series: &group[i], name: cmp.Or(s.Label, s.Name), note: s.Note}
		if s.Dated {
			entries[i].name = words.Join(" · ", s.Group, s.Name)
		}
	}
	return entries
}

func (l legend) rows() int {
	return int(math.Ceil(float64(len(l.entries)) / float64(max(l.columns, 1))))
}

func (l legend) height() float64 {
	if len(l.entries) == 0 {
		return 0
	}
	return (lineHeight+1)*float64(l.rows()) + 10
}

func (l legend) draw(pen *pen, top float64) {
	room := (width - 2*margin) / float64(max(l.columns, 1))
	for i, e := range l.entries {
		at := point{x: margin + room*float64(i/l.rows()), y: top + 8 + (lineHeight+1)*float64(i%l.rows())}
		if s := e.series; s != nil {
			c := pen.theme.of(s.Style)
			if len(s.Line)+len(s.Thin) > 0 {
				pen.line(stroke{color: c, width: 2, dash: s.Dash}, wholeSheet, at, point{x: at.x + 30, y: at.y})
			}
			if len(s.Marks) > 0 {
				pen.marker(c, outlineOf(s.Symbol), point{x: at.x + 15, y: at.y}, 1)
			}
		}
		name := textFont.fit(e.name, room-swatchWidth-12)
		pen.write(textFont, pen.theme.ink, point{x: at.x + swatchWidth, y: at.y}, name)
		if used := swatchWidth + textFont.width(name) + 6; room-used > 40 {
			pen.write(smallFont, pen.theme.quiet, point{x: at.x + used, y: at.y}, smallFont.fit(e.note, room-used-12))
		}
	}
}
