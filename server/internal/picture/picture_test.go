package picture

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image/png"
	"io"
	"math"
	"testing"

	"pgregory.net/rapid"

	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
	"github.com/curvehouse/curvehouse/views"
)

func lineThrough(name string, points ...[2]float64) views.Series {
	s := views.Series{Name: name, Style: views.RunStyle(0, 1), Line: points}
	for _, at := range points {
		s.Marks = append(s.Marks, views.Mark{X: at[0], Y: at[1]})
	}
	return s
}

func TestAMarkIsPaintedWhereItsAxesSayAndAThinStretchFaintly(t *testing.T) {
	s := lineThrough("one", [2]float64{10, 1000}, [2]float64{100, 1000})
	s.Thin = [][2]float64{{10, 10}, {100, 10}}
	p := Picture{Figure: &views.Figure{Y: views.Axis{Scale: views.Log}, Series: []views.Series{s}}}
	var out bytes.Buffer
	rt.OK(t, p.PNG(&out))
	drawn, err := png.Decode(&out)
	rt.OK(t, err)

	// x runs from 0 to 100, and y from 10 ÷ 1.2 to 1000 × 1.2.
	b := p.layOut().plot.box
	colourAt := func(x, y float64) string {
		up := math.Log(y*1.2/10) / math.Log(144)
		r, g, blue, _ := drawn.At(int(2*(b.left+x/100*(b.right-b.left))), int(2*(b.bottom-up*(b.bottom-b.top)))).RGBA()
		return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, blue>>8)
	}
	rt.Same(t, s.Color, colourAt(10, 1000))
	rt.Same(t, s.Color, colourAt(55, 1000))
	rt.Same(t, light.weakened(hex(s.Color), faint).Hex(), colourAt(55, 10))
	rt.Same(t, "#ffffff", colourAt(55, 130))
}

func TestEverySymbolHasAnOutlineAroundItsCentre(t *testing.T) {
	for n := range 10 {
		outline := outlineOf(views.RunStyle(n, 0).Symbol)
		rt.Same(t, true, len(outline) >= 3)
		for _, corner := range outline {
			rt.Same(t, true, math.Hypot(corner.x, corner.y) < 7)
		}
	}
}

func TestAnyFigureGivesAWellFormedPictureOfBoundedSize(t *testing.T) {
	value := rapid.OneOf(rapid.Float64Range(-1e3, 1e3), rapid.Float64Range(1e-9, 1e13), rapid.SampledFrom([]float64{0, math.NaN()}))
	axis := func(t *rapid.T) views.Axis {
		return views.Axis{
			Title: rapid.String().Draw(t, "title"),
			Scale: rapid.SampledFrom([]views.Scale{views.Linear, views.Log, views.Time}).Draw(t, "scale"),
			Tight: rapid.Bool().Draw(t, "tight"),
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		f := &views.Figure{Title: rapid.String().Draw(t, "title"), X: axis(t), Y: axis(t), LineLabels: true}
		f.Y.Names = make([]string, rapid.SampledFrom([]int{0, 0, 1, 500}).Draw(t, "rows"))
		if rapid.Bool().Draw(t, "zoomed") {
			f.Zoom = rapid.SliceOfN(rapid.OneOf(value, rapid.Float64()), 4, 4).Draw(t, "zoom")
		}
		for range rapid.IntRange(0, 4).Draw(t, "series") {
			at := rapid.SliceOfN(value, 6, 6).Draw(t, "points")
			f.Series = append(
				f.Series,
				lineThrough(rapid.String().Draw(t, "name"), [2]float64(at[:2]), [2]float64(at[2:4]), [2]float64(at[4:])),
			)
		}
		p := Picture{Figure: f, Notes: rapid.SliceOf(rapid.String()).Draw(t, "notes")}
		var out bytes.Buffer
		rt.OK(t, p.SVG(&out))
		rt.OK(t, xml.Unmarshal(out.Bytes(), new(struct{})))
		rt.Same(t, true, p.layOut().height < 2400 && out.Len() < 200<<10)
	})
}

// crowded is the most that a range of dates draws.
func crowded() Picture {
	f := &views.Figure{LineLabels: true}
	for n := range 400 {
		var points [][2]float64
		for x := 1.0; x <= 400; x++ {
			points = append(points, [2]float64{x, float64(n+1) * (401 - x)})
		}
		s := lineThrough(fmt.Sprint("series ", n), points...)
		s.Style = views.RunStyle(n, n)
		f.Series = append(f.Series, s)
	}
	return Picture{Figure: f}
}

func TestACrowdedPictureSaysWhatItLeavesOut(t *testing.T) {
	s := crowded().layOut()
	rt.Same(t, []string{"At most 50 points of a series are marked."}, s.notes)
	rt.Same(t, "and 281 more", s.legend.entries[maxEntries-1].note)
}

func BenchmarkCrowdedPNG(b *testing.B) {
	p := crowded()
	for b.Loop() {
		rt.OK(b, p.PNG(io.Discard))
	}
}
