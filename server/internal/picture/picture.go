// Package picture draws a figure as SVG or PNG, with no browser. It reads the
// same [views.Figure] that a page hands to ECharts.
package picture

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/views"
)

// Picture is a figure with all that it needs to stand alone.
type Picture struct {
	Figure *views.Figure
	// Notes stand under the legend, and Credit under them.
	Notes  []string
	Credit string
	Dark   bool
}

// Lengths are in points, from the top left. A PNG has two pixels for each.
const (
	width      = 1200.0
	margin     = 28.0
	plotHeight = 480.0
	lineHeight = 18.0
	rowHeight  = 22.0
	pngDPI     = 144
)

// These bound a picture's size, and the time that it takes.
const (
	maxRows      = 60
	maxTextLines = 12
	maxMarks     = 20_000
)

// SVG writes the picture with its text as text.
func (p Picture) SVG(w io.Writer) error {
	s := p.layOut()
	canvas := vgsvg.New(width, vg.Length(s.height))
	s.draw(newPen(canvas, s.height, p.Dark))
	var out bytes.Buffer
	if _, err := canvas.WriteTo(&out); err != nil {
		return err
	}
	// The other fonts have the same widths, so the layout holds where a reader lacks ours.
	const family = `style="font-family:Liberation Sans`
	_, err := w.Write(bytes.ReplaceAll(out.Bytes(), []byte(family), []byte(family+",Arial,Helvetica,sans-serif")))
	return err
}

// PNG writes the picture 2,400 pixels wide.
func (p Picture) PNG(w io.Writer) error {
	s := p.layOut()
	canvas := vgimg.NewWith(vgimg.UseWH(width, vg.Length(s.height)), vgimg.UseDPI(pngDPI))
	s.draw(newPen(canvas, s.height, p.Dark))
	_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(w)
	return err
}

// sheet is a picture laid out.
type sheet struct {
	title, subtitle string
	stamp, notes    []string
	plot            *plot
	legend          legend
	legendTop       float64
	height          float64
}

func (p Picture) layOut() *sheet {
	const room = width - 2*margin
	f := *p.Figure
	notes := slices.Clone(p.Notes)
	if rows := len(f.Y.Names); rows > maxRows {
		notes = append(notes, fmt.Sprintf("These are the first %d of %d rows.", maxRows, rows))
		f.Y.Names = f.Y.Names[:maxRows]
	}
	f.Series = lists.Keep(f.Series, func(s views.Series) bool { return !s.Hidden })
	s := &sheet{
		title:    titleFont.fit(f.Title, room),
		subtitle: subtitleFont.fit(f.Subtitle, room),
		stamp:    textFont.wrap(f.Stamp, room, maxTextLines),
		legend:   legendOf(&f),
	}
	s.plot = newPlot(&f, margin+52+lineHeight*float64(len(s.stamp)))
	notes = append(notes, s.plot.notes()...)
	s.notes = append(smallFont.wrap(strings.Join(notes, " "), room, maxTextLines), smallFont.wrap(p.Credit, room-100, 2)...)
	s.legendTop = s.plot.box.bottom + 62
	s.height = s.legendTop + s.legend.height() + 16*float64(max(len(s.notes), 1)) + margin - 4
	return s
}

func (s *sheet) draw(pen *pen) {
	pen.fill(pen.theme.paper, box{right: width, bottom: s.height}.corners())
	pen.write(titleFont, pen.theme.ink, point{x: margin, y: margin + 8}, s.title)
	pen.write(subtitleFont, pen.theme.ink, point{x: margin, y: margin + 33}, s.subtitle)
	for i, line := range s.stamp {
		pen.write(textFont, pen.theme.quiet, point{x: margin, y: margin + 54 + lineHeight*float64(i)}, line)
	}
	s.plot.draw(pen)
	s.legend.draw(pen, s.legendTop)
	top := s.legendTop + s.legend.height() + 8
	for i, line := range s.notes {
		pen.write(smallFont, pen.theme.quiet, point{x: margin, y: top + 16*float64(i)}, line)
	}
	const maker = "Curvehouse"
	last := top + 16*float64(max(len(s.notes)-1, 0))
	pen.write(labelFont, pen.theme.quiet, point{x: width - margin - labelFont.width(maker), y: last}, maker)
}
