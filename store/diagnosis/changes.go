package diagnosis

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/store/result"
)

// Nearest gives the place of the point that is most like p: of its setup if there is one, and then closest in concurrency.
// It gives -1 for no points.
func Nearest(p *result.Point, points []*result.Point) int {
	if len(points) == 0 {
		return -1
	}
	distance := func(other *result.Point) float64 { return math.Abs(math.Log(float64(other.Conc) / float64(p.Conc))) }
	return slices.Index(points, slices.MinFunc(points, func(a, b *result.Point) int {
		return cmp.Or(unlikeness(p, a)-unlikeness(p, b), cmp.Compare(distance(a), distance(b)), cmp.Compare(a.ID, b.ID))
	}))
}

// Pair is a point beside its baseline's nearest.
type Pair struct{ Run, Baseline Measured }

// Comparable reports whether both launches are known.
func (p Pair) Comparable() bool {
	return p.Run.Summary != nil && p.Baseline.Summary != nil && len(p.Run.Summary.Launches) > 0 && len(p.Baseline.Summary.Launches) > 0
}

// Change is one setting that differs from the baseline's. From or To is empty where it is not set.
type Change struct {
	// Name starts with its role, if it has one.
	Name string `json:"name"`
	From string `json:"from"`
	To   string `json:"to"`
	// Where is empty for a change at every point that was compared.
	Where string `json:"where"`
}

// Values gives "0.85 → 0.89".
func (c Change) Values() string { return cmp.Or(c.From, "not set") + " → " + cmp.Or(c.To, "not set") }

// LaunchChanges is how the launches of a curve differ from its baseline's.
type LaunchChanges struct {
	// Compared counts the points of which both launches are known.
	Compared int      `json:"points_compared"`
	Changes  []Change `json:"changes"`
	// Notes say what only follows concurrency, and what was not compared.
	Notes []string `json:"notes"`
}

// sighting is a difference at one pair of points.
type sighting struct {
	difference
	pair               int
	conc, baselineConc int
}

// CompareLaunches says each change once, however many points have it.
func CompareLaunches(pairs []Pair) LaunchChanges {
	out := LaunchChanges{Changes: []Change{}, Notes: []string{}}
	note := func(text string) {
		if !slices.Contains(out.Notes, text) {
			out.Notes = append(out.Notes, text)
		}
	}
	pairs = slices.DeleteFunc(slices.Clone(pairs), func(p Pair) bool { return !p.Comparable() })
	out.Compared = len(pairs)
	var names []string
	byName := map[string][]sighting{}
	for i, pair := range pairs {
		found, caveats := pair.differences()
		for _, caveat := range caveats {
			note(caveat)
		}
		for _, d := range found {
			if byName[d.name] == nil {
				names = append(names, d.name)
			}
			byName[d.name] = append(byName[d.name], sighting{difference: d, pair: i, conc: pair.Run.Conc, baselineConc: pair.Baseline.Conc})
		}
	}
	for _, name := range names {
		changed := slices.DeleteFunc(slices.Clone(byName[name]), sighting.onlyFollows)
		if len(changed) < len(byName[name]) {
			note(name + " follows concurrency on both sides.")
		}
		out.Changes = append(out.Changes, changesOf(changed, pairs)...)
	}
	return out
}

func (p Pair) differences() (all []difference, caveats []string) {
	before, after := p.Baseline.Summary.Launches, p.Run.Summary.Launches
	matched := 0
	for _, to := range after {
		at := slices.IndexFunc(before, func(from Launch) bool { return from.Role == to.Role })
		if at < 0 {
			continue
		}
		matched++
		found, more := differences(before[at], to)
		for _, d := range found {
			d.name = strings.TrimSpace(to.Role + " " + d.name)
			all = append(all, d)
		}
		caveats = append(caveats, more...)
	}
	if matched < max(len(before), len(after)) {
		caveats = append(caveats, otherRoles)
	}
	return all, caveats
}

// multiple gives a whole number's ratio to a concurrency, and 0 for any other value.
func multiple(value string, conc int) float64 {
	n, _ := strconv.Atoi(value)
	return float64(max(n, 0)) / float64(conc)
}

// isParallelism is true of what may double along with concurrency, and is a change all the same.
func (s sighting) isParallelism() bool { return strings.Contains(s.name, "parallel") }

// onlyFollows reports whether the two values differ just as their concurrencies do.
func (s sighting) onlyFollows() bool {
	if s.conc == s.baselineConc || s.isParallelism() {
		return false
	}
	from, to := s.from, s.to
	if strings.HasSuffix(s.name, "cuda-graph-bs") { // SGLang works this list out from its last size
		from, to = from[strings.LastIndex(from, " ")+1:], to[strings.LastIndex(to, " ")+1:]
	}
	ratio := multiple(to, s.conc)
	return ratio > 0 && ratio == multiple(from, s.baselineConc)
}

// changesOf groups the sightings of one setting by their values.
func changesOf(seen []sighting, pairs []Pair) []Change {
	if len(seen) == 0 {
		return nil
	}
	from := asMultiple(seen, func(s sighting) (string, int) { return s.from, s.baselineConc })
	to := asMultiple(seen, func(s sighting) (string, int) { return s.to, s.conc })
	var changes []Change
	places := map[Change][]int{}
	for _, s := range seen {
		c := Change{Name: s.name, From: cmp.Or(from, s.from), To: cmp.Or(to, s.to)}
		if places[c] == nil {
			changes = append(changes, c)
		}
		places[c] = append(places[c], s.pair)
	}
	for i, c := range changes {
		changes[i].Where = where(places[c], pairs)
	}
	return changes
}

// asMultiple gives "concurrency" or "2 × concurrency" if one side's value is that at several concurrencies.
func asMultiple(seen []sighting, side func(sighting) (value string, conc int)) string {
	ratio := multiple(side(seen[0]))
	var concs []int
	for _, s := range seen {
		value, conc := side(s)
		if multiple(value, conc) != ratio || s.isParallelism() {
			return ""
		}
		concs = append(concs, conc)
	}
	switch {
	case ratio == 0 || len(sortedSet(concs)) < 2:
		return ""
	case ratio == 1:
		return "concurrency"
	}
	return strconv.FormatFloat(ratio, 'g', 4, 64) + " × concurrency"
}

// where names some of the pairs by their concurrencies, and by their setups if that does not tell them from the rest.
func where(places []int, pairs []Pair) string {
	if len(places) == len(pairs) {
		return ""
	}
	var concs []int
	var setups []string
	for _, i := range places {
		concs = append(concs, pairs[i].Run.Conc)
		if setup := pairs[i].Run.Setup(); !slices.Contains(setups, setup) {
			setups = append(setups, setup)
		}
	}
	text := atConcurrencies(sortedSet(concs))
	for i, pair := range pairs {
		if !slices.Contains(places, i) && slices.Contains(concs, pair.Run.Conc) {
			return "on " + strings.Join(setups, ", ") + " " + text
		}
	}
	return text
}
