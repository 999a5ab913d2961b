package page

import (
	"cmp"
	"math"
	"slices"

	"github.com/lucasb-eyer/go-colorful"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// palette gives each published curve of a chart a colour of its own. It goes by which curves
// there are, and never by the legend or the table's order, so that no colour moves with those.
type palette struct {
	common *query.Common
	// place counts the curves of each hardware, from its leader.
	place map[result.CurveKey]int
	// isOfOneHardware frees every hue, as none is needed to tell hardware or runs apart.
	isOfOneHardware bool
}

func newPalette(r *query.Common, keys []result.CurveKey, leaders map[result.CurveKey]bool) palette {
	p := palette{common: r, place: map[result.CurveKey]int{}}
	taken := map[string]int{}
	for _, key := range lists.Sorted(keys, func(a, b result.CurveKey) int {
		return cmp.Or(lists.FalseFirst(!leaders[a], !leaders[b]), curve.CompareKeys(a, b))
	}) {
		if _, placed := p.place[key]; !placed {
			p.place[key] = taken[key.Hardware]
			taken[key.Hardware]++
		}
	}
	p.isOfOneHardware = len(taken) == 1 && len(r.Named()) == 0
	return p
}

func (p palette) style(key result.CurveKey) views.Style {
	style, place := hardwareStyle(p.common, key), p.place[key]
	if place == 0 || !p.isOfOneHardware {
		return variant(style, place)
	}
	const apart = 0.3 // in CIE L*a*b*, where black to white is 1
	own := parseColor(style.Color)
	for n := 0; ; n++ {
		if other := nthColor(n); parseColor(other.Color).DistanceLab(own) > apart {
			if place--; place == 0 {
				return coloured(style, other)
			}
		}
	}
}

// hardwareStyle gives a curve its hardware's colour, and a line by its model,
// precision and speculation.
func hardwareStyle(r *query.Common, key result.CurveKey) views.Style {
	model := max(slices.Index(r.Models(), key.Model), 0)
	precision := max(slices.Index(lists.Set(r.Link.Precisions), key.Precision), 0)
	line := 2 * (model*len(r.Link.Precisions) + precision)
	if key.Spec != "none" {
		line++
	}
	h := r.Hardware(key.Hardware)
	return views.HardwareStyle(h.Key, h.Color, h.DarkColor, key.Framework, line)
}

// coloured gives a style the colours of another.
func coloured(style, like views.Style) views.Style {
	style.Color, style.DarkColor = like.Color, like.DarkColor
	return style
}

func parseColor(hex string) colorful.Color {
	c, _ := colorful.Hex(hex) // the catalog checks its colours
	return c
}

// variant gives the nth colour of a style's family. The first is the style's own, and the rest turn its hue and change its lightness.
func variant(style views.Style, n int) views.Style {
	if n == 0 {
		return style
	}
	steps := []struct{ hue, lightness float64 }{
		{hue: -40, lightness: 0.72}, {hue: 40, lightness: 0.32}, {hue: 35, lightness: 0.72}, {hue: -35, lightness: 0.32},
		{hue: -75, lightness: 0.54}, {hue: 75, lightness: 0.54}, {hue: 0, lightness: 0.8}, {hue: 0, lightness: 0.2},
	}
	step, round := steps[(n-1)%len(steps)], float64((n-1)/len(steps))
	shift := func(hex string, lightness float64) string {
		hue, chroma, _ := parseColor(hex).Hcl()
		return colorful.Hcl(math.Mod(hue+step.hue+19*round+360, 360), max(chroma, 0.45), lightness).Clamped().Hex()
	}
	style.Color = shift(style.Color, step.lightness)
	style.DarkColor = shift(style.DarkColor, 0.32+0.75*step.lightness)
	return style
}

// nthColor gives colours that are as far apart as so many can be.
func nthColor(n int) views.Style {
	const chosen, goldenAngle = 10, 137.508
	if n < chosen {
		return views.RunStyle(0, n)
	}
	hue, lightness := math.Mod(goldenAngle*float64(n), 360), 0.4+0.15*float64(n%3)
	return views.Style{
		Color:     colorful.Hcl(hue, 0.6, lightness).Clamped().Hex(),
		DarkColor: colorful.Hcl(hue, 0.5, lightness+0.2).Clamped().Hex(),
	}
}

// colourEach gives every series a colour that has nothing to do with its hardware.
func colourEach(series []views.Series) {
	ids := lists.Distinct(series, func(s views.Series) string { return s.ID })
	for i, s := range series {
		series[i].Style = coloured(s.Style, nthColor(slices.Index(ids, s.ID)))
		series[i].Faded = false
	}
}

// colourLinked gives each series of the linked runs a colour of its own.
func colourLinked(series []views.Series) {
	n := 0
	for i, s := range series {
		if s.Linked {
			series[i].Style = coloured(s.Style, nthColor(n))
			n++
		}
	}
}
