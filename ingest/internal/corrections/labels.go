package corrections

import (
	"strings"

	"github.com/curvehouse/curvehouse/store/result"
)

// labels name a series.
type labels struct{ model, hardware, framework, precision, spec string }

func labelsOf(c *result.Config) labels {
	return labels{model: c.Model, hardware: c.Hardware, framework: c.Framework, precision: c.Precision, spec: c.Spec}
}

// publishedLabels keeps a method of speculation that the dashboard does not
// name, since it says "none" of rows that it was not told about.
func publishedLabels(own, published *result.Config) labels {
	l := labelsOf(published)
	if l.spec == "none" {
		l.spec = own.Spec
	}
	return l
}

func (l labels) putOn(c *result.Config) {
	c.Model, c.Hardware, c.Framework, c.Precision, c.Spec = l.model, l.hardware, l.framework, l.precision, l.spec
}

// apartFrom names the labels that other does not share: "framework atom".
func (l labels) apartFrom(other labels) string {
	var parts []string
	for _, label := range []struct{ name, value, other string }{
		{name: "model", value: l.model, other: other.model},
		{name: "hardware", value: l.hardware, other: other.hardware},
		{name: "framework", value: l.framework, other: other.framework},
		{name: "precision", value: l.precision, other: other.precision},
		{name: "speculation", value: l.spec, other: other.spec},
	} {
		if label.value != label.other {
			parts = append(parts, label.name+" "+label.value)
		}
	}
	return strings.Join(parts, ", ")
}

// renames holds what the dashboard calls each series. Rows that it lacks go
// with their series, or they would make a curve of their own under the old name.
type renames map[labels]labels

// learn keeps the artifacts' name for a series that the dashboard splits.
func (r renames) learn(own, published labels) {
	if known, seen := r[own]; seen && known != published {
		published = own
	}
	r[own] = published
}

func (r renames) of(own labels) labels {
	if renamed, known := r[own]; known {
		return renamed
	}
	return own
}
