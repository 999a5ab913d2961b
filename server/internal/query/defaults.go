package query

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// recentDays is how far behind the newest result another may be and still count as recent.
const recentDays = 30

var defaultScenario = result.Scenario{ISL: 8192, OSL: 1024}

// ModelKeys gives the row keys that a link's name for a model stands for.
func ModelKeys(c *catalog.Catalog, name string) []string {
	if keys := c.ModelKeys(name); len(keys) > 0 {
		return keys
	}
	return []string{strings.ToLower(name)}
}

func (s *Selection) withModel() *Selection {
	next := *s
	if next.q.Model == "" {
		next.q.Model = s.defaultModel(s.modelCandidates())
	}
	available := lists.Distinct(s.offered, modelOf)
	if slices.Contains(available, next.q.Model) {
		next.models = []string{next.q.Model}
		return &next
	}
	next.models = ModelKeys(s.Catalog(), next.q.Model)
	present := lists.Keep(next.models, func(key string) bool { return slices.Contains(available, key) })
	if len(present) == 0 {
		return &next
	}
	next.models = present
	next.q.Model = present[0]
	if len(present) > 1 {
		model, _ := s.Catalog().LookupModel(present[0])
		next.q.Model = model.Display
	}
	return &next
}

// modelCandidates narrows the offered tracks by the rest of the link, as long as something is left.
func (s *Selection) modelCandidates() []*curve.Track {
	tracks := s.offered
	if own := s.ofLeadingRun(tracks); own != nil {
		tracks = own
	}
	// A run with nothing for this question, such as one of evals alone, still has a model.
	tracks = narrowed(tracks, func(t *curve.Track) bool {
		return slices.ContainsFunc(s.leading, func(run *result.Run) bool { return triedModel(run, t.Model) })
	})
	tracks = narrowed(tracks, func(t *curve.Track) bool { return s.q.Scenario == nil || t.Scenario == *s.q.Scenario })
	tracks = narrowed(tracks, func(t *curve.Track) bool { return allows(s.q.Precisions, t.Precision) })
	tracks = narrowed(tracks, func(t *curve.Track) bool { return s.filter.listsSeries(s.q.Series, t.CurveKey) })
	return narrowed(tracks, s.previews)
}

func triedModel(run *result.Run, model string) bool {
	return slices.Contains(run.Models, model) ||
		slices.ContainsFunc(run.FailedEvals, func(e result.FailedEval) bool { return e.Model == model })
}

// defaultModel is the catalog's while that has recent results, as the benchmark
// moves on from its models. Otherwise it is the one with most recent curves.
func (s *Selection) defaultModel(tracks []*curve.Track) string {
	lastDay := map[*curve.Track]string{}
	newest := ""
	for _, t := range tracks {
		for _, e := range slices.Backward(t.Entries) {
			if s.supplies(s.scope, e.Run) || s.isNamed(e.Run) {
				lastDay[t] = e.Run.Date
				newest = max(newest, e.Run.Date)
				break
			}
		}
	}
	if newest != "" {
		since := result.AddDays(newest, -recentDays)
		tracks = lists.Keep(tracks, func(t *curve.Track) bool { return lastDay[t] >= since })
	}
	preferred := s.Catalog().DefaultModel
	if slices.ContainsFunc(tracks, func(t *curve.Track) bool { return t.Model == preferred }) {
		return preferred
	}
	return commonest(tracks, modelOf)
}

func (s *Selection) withScenario(n *Notices) *Selection {
	ofModel := s.OfModel()
	candidates := s.ofLeadingRun(ofModel)
	if candidates == nil {
		candidates = narrowed(s.inScope(ofModel), s.previews)
	}
	scenario := preferredScenario(candidates)
	if asked := s.q.Scenario; asked != nil {
		if len(ofModel) == 0 || slices.ContainsFunc(ofModel, func(t *curve.Track) bool { return t.Scenario == *asked }) {
			scenario = *asked
		} else {
			n.alert("%s has no results for the scenario %s, so this shows %s.", s.ModelName(), asked.Name(), scenario.Name())
		}
	}
	return s.inScenario(scenario, ofModel)
}

func (s *Selection) inScenario(scenario result.Scenario, tracks []*curve.Track) *Selection {
	next := *s
	next.scenario = scenario
	next.q.Scenario = &scenario
	next.ofScenario = lists.Keep(tracks, func(t *curve.Track) bool { return t.Scenario == scenario })
	return &next
}

// preferredScenario is 8k/1k if some track has it, else the commonest.
func preferredScenario(tracks []*curve.Track) result.Scenario {
	if len(tracks) == 0 || slices.ContainsFunc(tracks, func(t *curve.Track) bool { return t.Scenario == defaultScenario }) {
		return defaultScenario
	}
	return commonest(tracks, func(t *curve.Track) result.Scenario { return t.Scenario })
}

// withPrecisions narrows the tracks to some precisions. None means all.
func (s *Selection) withPrecisions(names []string) *Selection {
	next := *s
	next.q.Precisions = lists.Map(names, s.Catalog().PrecisionKey)
	next.tracks = lists.Keep(s.ofScenario, func(t *curve.Track) bool { return allows(next.q.Precisions, t.Precision) })
	return &next
}

// withDefaultPrecisions takes those of the link, else of its runs, else the usual ones.
func (s *Selection) withDefaultPrecisions() *Selection {
	if len(s.q.Precisions) > 0 {
		return s.withPrecisions(s.q.Precisions)
	}
	if own := lists.Keep(s.ofScenario, func(t *curve.Track) bool { return hasAnyRun(t, s.leading) }); len(own) > 0 {
		return s.withPrecisions(PrecisionsOf(own))
	}
	precisions := usualPrecisions(s.inScope(s.ofScenario))
	// A default must not hide what is previewed, or a series that the link names.
	for _, precision := range PrecisionsOf(lists.Keep(s.ofScenario, s.previews)) {
		precisions = lists.AppendNew(precisions, precision)
	}
	for _, name := range slices.Concat(s.q.Series, s.q.Active) {
		own := s.inScope(lists.Keep(s.ofScenario, func(t *curve.Track) bool { return s.filter.isSeries(name, t.CurveKey) }))
		if len(own) > 0 && !slices.ContainsFunc(own, func(t *curve.Track) bool { return slices.Contains(precisions, t.Precision) }) {
			precisions = append(precisions, commonest(own, precisionOf))
		}
	}
	return s.withPrecisions(precisions)
}

// usualPrecisions is the one with the most series, or all if any has few.
func usualPrecisions(tracks []*curve.Track) []string {
	series := map[string][]string{}
	for _, t := range tracks {
		series[t.Precision] = lists.AppendNew(series[t.Precision], t.Series())
	}
	all := slices.Sorted(maps.Keys(series))
	if len(all) == 0 || slices.ContainsFunc(all, func(p string) bool { return len(series[p]) < 4 }) {
		return all
	}
	return []string{slices.MaxFunc(all, func(a, b string) int {
		return cmp.Or(len(series[a])-len(series[b]), lists.FalseFirst(a == "fp4", b == "fp4"))
	})}
}

// ofLeadingRun narrows tracks to those of the first named run that has any.
func (s *Selection) ofLeadingRun(tracks []*curve.Track) []*curve.Track {
	for _, run := range s.leading {
		if own := lists.Keep(tracks, func(t *curve.Track) bool { return hasRun(t, run) }); len(own) > 0 {
			return own
		}
	}
	return nil
}

// inScope narrows tracks to those that had results at the link's date, then to
// those measured on a day that it names, as long as some are left.
func (s *Selection) inScope(tracks []*curve.Track) []*curve.Track {
	tracks = narrowed(tracks, func(t *curve.Track) bool {
		return slices.ContainsFunc(t.Entries, func(e curve.Entry) bool { return s.supplies(s.scope, e.Run) })
	})
	if !s.q.ListsDay() {
		return tracks
	}
	return narrowed(tracks, func(t *curve.Track) bool {
		return slices.ContainsFunc(t.Entries, func(e curve.Entry) bool {
			return s.supplies(s.scope, e.Run) && slices.Contains(s.q.Dates, link.When{Date: e.Run.Date})
		})
	})
}

// narrowed keeps the tracks that pass a test, or all of them if none does.
func narrowed(tracks []*curve.Track, test func(*curve.Track) bool) []*curve.Track {
	if kept := lists.Keep(tracks, test); len(kept) > 0 {
		return kept
	}
	return tracks
}

// commonest gives the value that most tracks have; the first to get there wins a tie.
func commonest[T comparable](tracks []*curve.Track, valueOf func(*curve.Track) T) T {
	var best T
	most := 0
	counts := map[T]int{}
	for _, t := range tracks {
		value := valueOf(t)
		counts[value]++
		if counts[value] > most {
			best, most = value, counts[value]
		}
	}
	return best
}

func modelOf(t *curve.Track) string     { return t.Model }
func precisionOf(t *curve.Track) string { return t.Precision }

// PrecisionsOf lists the precisions of some tracks.
func PrecisionsOf(tracks []*curve.Track) []string { return lists.Distinct(tracks, precisionOf) }
