package diagnosis

import (
	"slices"
	"strconv"
	"strings"
)

// Headlines sums up a curve's findings by kind: "KV cache full from concurrency 16".
// findings has a list for each point. "From" is said only if every point from there on has the finding.
func Headlines(curve []Measured, findings [][]Finding) []string {
	var headlines []string
	for _, kind := range kinds {
		var having []int
		highestWithout := 0
		for i, m := range curve {
			if slices.ContainsFunc(findings[i], func(f Finding) bool { return f.Kind == kind }) {
				having = append(having, m.Conc)
			} else {
				highestWithout = max(highestWithout, m.Conc)
			}
		}
		having = sortedSet(having)
		switch {
		case len(having) == 0:
		case len(having) > 1 && highestWithout < having[0]:
			headlines = append(headlines, kind.Title()+" from concurrency "+strconv.Itoa(having[0]))
		default:
			headlines = append(headlines, kind.Title()+" "+atConcurrencies(having))
		}
	}
	return headlines
}

func sortedSet(values []int) []int { return slices.Compact(slices.Sorted(slices.Values(values))) }

// atConcurrencies gives "at concurrency 1, 4 and 8".
func atConcurrencies(concs []int) string {
	names := make([]string, len(concs))
	for i, conc := range concs {
		names[i] = strconv.Itoa(conc)
	}
	last := len(names) - 1
	if last == 0 {
		return "at concurrency " + names[0]
	}
	return "at concurrency " + strings.Join(names[:last], ", ") + " and " + names[last]
}
