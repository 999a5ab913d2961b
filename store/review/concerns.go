package review

import (
	"fmt"
	"slices"
)

// concern is a warning with its few words for the decision's sentence.
type concern struct {
	Warning
	reason reason
}

type concernList []concern

// noCurve is the Curve of a warning about the whole run.
const noCurve = -1

func (l *concernList) add(kind Kind, curve int, why reason, format string, args ...any) {
	w := Warning{Kind: kind, Message: fmt.Sprintf(format, args...), Curve: curve}
	if !slices.ContainsFunc(*l, func(known concern) bool { return known.Message == w.Message }) {
		*l = append(*l, concern{Warning: w, reason: why})
	}
}

// addOfCurve adds a concern whose words say it all, unless there are none.
func (l *concernList) addOfCurve(kind Kind, r *Review, i int, words string) {
	if words != "" {
		l.add(kind, i, r.onOneCurve(words), "%s: %s.", r.Curves[i].Label, words)
	}
}

func (l concernList) warnings() []Warning {
	warnings := make([]Warning, len(l))
	for i, c := range l {
		warnings[i] = c.Warning
	}
	return warnings
}

func graverFirst(a, b Warning) int {
	return slices.Index(Kinds(), a.Kind) - slices.Index(Kinds(), b.Kind)
}

// warningsAgainstChosen gives the warnings of publishing, and then what else bears on the chosen comparison.
func (r *Review) warningsAgainstChosen() []Warning {
	warnings := slices.Clone(r.publishing.Warnings)
	for i, w := range warnings {
		if w.Curve != noCurve {
			warnings[i].Curve = r.indexOf(r.publishing.Curves[w.Curve].Run.CurveKey)
		}
	}
	var chosen concernList
	chosen.addComparisons(r)
	for _, w := range chosen.warnings() {
		if !slices.Contains(warnings, w) {
			w.Message += " This is against " + r.against + ", so the decision does not count it."
			warnings = append(warnings, w)
		}
	}
	slices.SortStableFunc(warnings, graverFirst)
	return warnings
}
