package views

import "slices"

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
	// Wide gives a section's figure the room of a main one.
	Wide bool
	// Framed fits the axes to the series that are not faded.
	Framed bool
	// Zoom is left, right, bottom and top, or empty.
	Zoom []float64
	// ActiveParam is the parameter that the legend writes. Without one the
	// legend only names the series.
	ActiveParam  string
	LegendFolded bool
	// LegendReloads says that the rest of the page depends on the legend, so a tick asks for it again.
	LegendReloads bool
	// Stamp says, on an exported picture, which data it shows.
	Stamp string
	// Pictures lead to the figure as an image.
	Pictures []Link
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
	// Top, if set, makes the axis run from 0 to it.
	Top float64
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
	// Linked series are of a run that the link names, and are named on the chart however crowded it is.
	Linked bool
	// Dated series are one run of a range. Their Name is its date, and their Group the series.
	Dated bool
	Style
	// Line is drawn in order; a NaN breaks it. Thin is the rest of it, which is drawn faintly.
	Line, Thin [][2]float64
	// Bounds are dotted levels, each from a bound to the point that gives it.
	Bounds [][2]float64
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
	// Bound marks are no measurement. They are only a ring, and always labelled.
	Bound       bool
	Label, Href string
	// Tip holds "name: value" lines.
	Tip []string
}

func (f *Figure) hasBars() bool {
	return slices.ContainsFunc(f.Series, func(s Series) bool { return s.Bar })
}

// hasContext says whether some series may lie outside the frame.
func (f *Figure) hasContext() bool {
	return f.Framed && slices.ContainsFunc(f.Series, func(s Series) bool { return s.Faded })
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
