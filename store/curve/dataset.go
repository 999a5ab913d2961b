package curve

import "slices"

// Datasets lists, in order, the agentic datasets that the curve's points name.
func (c Curve) Datasets() []string {
	var names []string
	for _, p := range c.Points {
		if name := p.Dataset(); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// DatasetsDiffer reports whether both curves name their agentic datasets, and
// not the same ones. Their numbers are then of different work.
func DatasetsDiffer(a, b Curve) bool {
	ofA, ofB := a.Datasets(), b.Datasets()
	return len(ofA) > 0 && len(ofB) > 0 && !slices.Equal(ofA, ofB)
}
