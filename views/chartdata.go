package views

import (
	"cmp"
	"math"
)

// chartData is what the script in the browser reads. It reaches the page as
// JSON and never through go-echarts' own rendering, which would let a name run
// as script.
type chartData struct {
	// Option is what ECharts is given. The rest is for the tooltips and the labels.
	Option     option       `json:"option"`
	Items      []chartItem  `json:"items"`
	Axes       [2]chartAxis `json:"axes"`
	LineLabels bool         `json:"lineLabels"`
	Framed     bool         `json:"framed"`
}

// chartAxis says how to word an axis' values.
type chartAxis struct {
	Scale  Scale    `json:"scale"`
	Suffix string   `json:"suffix"`
	Names  []string `json:"names,omitempty"`
	Top    float64  `json:"top,omitempty"`
}

// chartItem is a legend entry. The option's series for it are named by its index.
type chartItem struct {
	ID         string      `json:"id"`
	Name       string      `json:"name"`
	Note       string      `json:"note"`
	Label      string      `json:"label"`
	Color      string      `json:"color"`
	DarkColor  string      `json:"darkColor"`
	Faded      bool        `json:"faded,omitempty"`
	Unlabelled bool        `json:"unlabelled,omitempty"`
	Linked     bool        `json:"linked,omitempty"`
	Hidden     bool        `json:"hidden"`
	Tip        []string    `json:"tip,omitempty"`
	Marks      []chartMark `json:"marks"`
	// Span is the least and the greatest x, and y, on the axes, if anything is drawn.
	Span *[2][2]float64 `json:"span,omitempty"`
}

type chartMark struct {
	Tip     []string `json:"tip,omitempty"`
	Href    string   `json:"href,omitempty"`
	Label   string   `json:"label,omitempty"`
	Flagged bool     `json:"flagged,omitempty"`
}

func (f *Figure) data() chartData {
	items := make([]chartItem, len(f.Series))
	for i, s := range f.Series {
		items[i] = s.item()
		items[i].Span = f.span(s)
	}
	return chartData{
		Option:     f.option(),
		Items:      items,
		Axes:       [2]chartAxis{f.X.wording(), f.Y.wording()},
		LineLabels: f.LineLabels,
		Framed:     f.Framed,
	}
}

func (f *Figure) span(s Series) *[2][2]float64 {
	left, right, bottom, top := math.Inf(1), math.Inf(-1), math.Inf(1), math.Inf(-1)
	add := func(x, y float64) {
		if isFinite(f.X.scaled(x)) && isFinite(f.Y.scaled(y)) {
			left, right = min(left, x), max(right, x)
			bottom, top = min(bottom, y), max(top, y)
		}
	}
	for _, line := range [][][2]float64{s.Line, s.Thin} {
		for _, at := range line {
			add(at[0], at[1])
		}
	}
	for _, m := range s.Marks {
		add(m.X, m.Y)
	}
	if left > right {
		return nil
	}
	return &[2][2]float64{{f.X.position(left), f.X.position(right)}, {f.Y.position(bottom), f.Y.position(top)}}
}

func (a Axis) wording() chartAxis {
	return chartAxis{Scale: cmp.Or(a.Scale, Linear), Suffix: a.Suffix, Names: a.Names, Top: a.Top}
}

func (s Series) item() chartItem {
	marks := make([]chartMark, len(s.Marks))
	for i, m := range s.Marks {
		marks[i] = chartMark{Tip: m.Tip, Href: m.Href, Label: m.Label, Flagged: m.Flagged}
	}
	return chartItem{
		ID:         s.ID,
		Name:       s.Name,
		Note:       s.Note,
		Label:      cmp.Or(s.Label, s.Name),
		Color:      s.Color,
		DarkColor:  s.DarkColor,
		Faded:      s.Faded,
		Unlabelled: s.Unlabelled,
		Linked:     s.Linked,
		Hidden:     s.Hidden,
		Tip:        s.Tip,
		Marks:      marks,
	}
}
