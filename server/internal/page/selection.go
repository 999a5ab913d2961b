package page

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// selection is a link resolved against the data. What the link leaves unset
// comes from the runs that it names, then from what is published.
type selection struct {
	Request
	notices
	// q is the link with its model, scenario and precisions filled in.
	q link.Query
	// named are the stored runs that the link draws on their own, and leading
	// those that its defaults come from.
	named, leading []*result.Run
	scope          curve.Scope
	models         []string
	scenario       result.Scenario
	// offered holds the tracks of all models that have a published or named run.
	// ofScenario narrows them to the model and scenario, and tracks to the precisions.
	offered, ofScenario, tracks []*curve.Track
	// ofEvals says that the tracks are of evals, which an evals-only run supplies too.
	ofEvals bool
}

// newSelection starts a selection among tracks of points.
func newSelection(r Request, all []*curve.Track) *selection {
	return (&selection{Request: r}).among(all)
}

// among settles which runs count and which model is shown.
func (s *selection) among(all []*curve.Track) *selection {
	s.q = s.Query
	s.alerts = slices.Clone(s.q.Notices)
	s.q.Format, s.q.Notices = "", nil
	s.resolveRuns()
	s.noteUnknownNames()
	published := curve.Scope{Staged: s.q.Staged}
	s.offered = keep(all, func(t *curve.Track) bool {
		return slices.ContainsFunc(t.Entries, func(e curve.Entry) bool { return s.supplies(published, e.Run) || slices.Contains(s.named, e.Run) })
	})
	s.resolveModel()
	return s
}

// selectCurves settles the model, scenario and precisions of a page of curves.
func selectCurves(r Request) *selection {
	s := newSelection(r, r.View.Tracks(nil))
	s.resolveScenario()
	s.resolvePrecisions(s.ofScenario)
	return s
}

// supplies reports whether a run's entries on the tracks are published within a scope.
func (s *selection) supplies(scope curve.Scope, run *result.Run) bool {
	return scope.Admits(run) && (s.ofEvals || !run.EvalsOnly)
}

func (s *selection) resolveRuns() {
	s.scope = curve.Scope{Staged: s.q.Staged, Date: s.q.RunDate}
	for _, id := range s.q.ChartedRuns() {
		run, err := FindResults(s.View, id)
		if err != nil {
			continue // the server has said why it is missing
		}
		if run.ID != id {
			s.note("Run %s is a merge that published run %s, which is shown in its place.", id, run.ID)
		}
		s.leading = addNew(s.leading, run)
		asOf := id == s.q.AsOfRun && run.State == result.Official
		if asOf {
			s.scope.AsOf, s.scope.Date = run, cmp.Or(s.scope.Date, run.Date)
		}
		if !asOf || slices.Contains(s.q.Runs, id) || slices.ContainsFunc(s.q.Dates, func(w link.When) bool { return w.RunID == id }) {
			s.named = addNew(s.named, run)
		}
	}
	if s.q.Staged {
		s.note("Staged runs count as published here.")
	}
}

// ofLeadingRun narrows tracks to those of the first named run that has any.
func (s *selection) ofLeadingRun(tracks []*curve.Track) []*curve.Track {
	for _, run := range s.leading {
		if own := keep(tracks, func(t *curve.Track) bool { return hasRun(t, run) }); len(own) > 0 {
			return own
		}
	}
	return nil
}

func hasRun(t *curve.Track, run *result.Run) bool {
	_, ok := t.Entry(run)
	return ok
}

// commonest gives the value that most tracks have; the first to get there wins a tie.
func commonest[T comparable](tracks []*curve.Track, value func(*curve.Track) T) (best T) {
	counts := map[T]int{}
	most := 0
	for _, t := range tracks {
		if counts[value(t)]++; counts[value(t)] > most {
			best, most = value(t), counts[value(t)]
		}
	}
	return best
}

func modelOf(t *curve.Track) string             { return t.Model }
func scenarioOf(t *curve.Track) result.Scenario { return t.Scenario }
func precisionOf(t *curve.Track) string         { return t.Precision }

// ModelKeys gives the row keys that a link's name for a model stands for.
func ModelKeys(c *catalog.Catalog, name string) []string {
	if keys := c.ModelKeys(name); len(keys) > 0 {
		return keys
	}
	return []string{strings.ToLower(name)}
}

func (s *selection) resolveModel() {
	available := distinct(s.offered, modelOf)
	if s.q.Model == "" {
		// The rest of the link narrows the choice, as long as something is left.
		candidates := s.offered
		if own := s.ofLeadingRun(candidates); own != nil {
			candidates = own
		}
		for _, test := range []func(*curve.Track) bool{
			// A run with nothing for this page, such as one of evals alone, still has a model.
			func(t *curve.Track) bool {
				return slices.ContainsFunc(s.leading, func(run *result.Run) bool { return triedModel(run, t.Model) })
			},
			func(t *curve.Track) bool { return s.q.Scenario == nil || t.Scenario == *s.q.Scenario },
			func(t *curve.Track) bool { return allows(s.q.Precisions, t.Precision) },
			func(t *curve.Track) bool { return s.q.Series == nil || s.listsSeries(s.q.Series, t.CurveKey) },
		} {
			if narrowed := keep(candidates, test); len(narrowed) > 0 {
				candidates = narrowed
			}
		}
		s.q.Model = s.defaultModel(candidates)
	}
	if slices.Contains(available, s.q.Model) {
		s.models = []string{s.q.Model}
		return
	}
	s.models = ModelKeys(s.catalog(), s.q.Model)
	switch present := keep(s.models, func(key string) bool { return slices.Contains(available, key) }); len(present) {
	case 0:
	case 1:
		s.models, s.q.Model = present, present[0]
	default:
		model, _ := s.catalog().LookupModel(present[0])
		s.models, s.q.Model = present, model.Display
	}
}

func triedModel(run *result.Run, model string) bool {
	return slices.Contains(run.Models, model) || slices.ContainsFunc(run.FailedEvals, func(e result.FailedEval) bool { return e.Model == model })
}

// recentDays is how far behind the newest result another may be and still count as recent.
const recentDays = 30

// defaultModel is the catalog's while that has recent results, as the benchmark
// moves on from its models. Otherwise it is the one with most recent curves.
func (s *selection) defaultModel(tracks []*curve.Track) string {
	lastDay, newest := map[*curve.Track]string{}, ""
	for _, t := range tracks {
		for _, e := range slices.Backward(t.Entries) {
			if s.supplies(s.scope, e.Run) || slices.Contains(s.named, e.Run) {
				lastDay[t], newest = e.Run.Date, max(newest, e.Run.Date)
				break
			}
		}
	}
	if newest != "" {
		since := result.AddDays(newest, -recentDays)
		tracks = keep(tracks, func(t *curve.Track) bool { return lastDay[t] >= since })
	}
	preferred := s.catalog().DefaultModel
	if slices.ContainsFunc(tracks, func(t *curve.Track) bool { return t.Model == preferred }) {
		return preferred
	}
	return commonest(tracks, modelOf)
}

func (s *selection) ofModel() []*curve.Track {
	return keep(s.offered, func(t *curve.Track) bool { return slices.Contains(s.models, t.Model) })
}

var defaultScenario = result.Scenario{ISL: 8192, OSL: 1024}

// preferredScenario is 8k/1k if some track has it, else the commonest.
func preferredScenario(tracks []*curve.Track) result.Scenario {
	if len(tracks) == 0 || slices.ContainsFunc(tracks, func(t *curve.Track) bool { return t.Scenario == defaultScenario }) {
		return defaultScenario
	}
	return commonest(tracks, scenarioOf)
}

func (s *selection) resolveScenario() {
	ofModel := s.ofModel()
	candidates := s.ofLeadingRun(ofModel)
	if candidates == nil {
		candidates = s.inScope(ofModel)
	}
	s.scenario = preferredScenario(candidates)
	if asked := s.q.Scenario; asked != nil {
		if len(ofModel) == 0 || slices.ContainsFunc(ofModel, func(t *curve.Track) bool { return t.Scenario == *asked }) {
			s.scenario = *asked
		} else {
			s.alert("%s has no results for i_seq=%s, so this shows %s.", s.modelName(), asked.Name(), s.scenario.Name())
		}
	}
	s.q.Scenario = &s.scenario
	s.ofScenario = keep(ofModel, func(t *curve.Track) bool { return t.Scenario == s.scenario })
}

// inScope narrows tracks to those that had results at the link's date, then to
// those measured on a day that it names, as long as some are left.
func (s *selection) inScope(tracks []*curve.Track) []*curve.Track {
	narrow := func(test func(*result.Run) bool) {
		then := keep(tracks, func(t *curve.Track) bool {
			return slices.ContainsFunc(t.Entries, func(e curve.Entry) bool { return s.supplies(s.scope, e.Run) && test(e.Run) })
		})
		tracks = choose(len(then) > 0, then, tracks)
	}
	if narrow(func(*result.Run) bool { return true }); len(s.q.Dates) > 0 {
		narrow(func(run *result.Run) bool { return slices.Contains(s.q.Dates, link.When{Date: run.Date}) })
	}
	return tracks
}

// resolvePrecisions takes those of the named runs, or else the default of some tracks.
func (s *selection) resolvePrecisions(candidates []*curve.Track) {
	s.q.Precisions = mapped(s.Query.Precisions, s.catalog().PrecisionKey)
	if len(s.q.Precisions) == 0 {
		s.q.Precisions = distinct(keep(s.ofScenario, func(t *curve.Track) bool {
			return slices.ContainsFunc(s.leading, func(run *result.Run) bool { return hasRun(t, run) })
		}), precisionOf)
	}
	if len(s.q.Precisions) == 0 {
		s.q.Precisions = defaultPrecisions(s.inScope(candidates))
		// A default must not hide a series that the link names.
		for _, name := range slices.Concat(s.q.Series, s.q.Active) {
			own := s.inScope(keep(candidates, func(t *curve.Track) bool { return s.listsSeries([]string{name}, t.CurveKey) }))
			if len(own) > 0 && !slices.ContainsFunc(own, func(t *curve.Track) bool { return slices.Contains(s.q.Precisions, t.Precision) }) {
				s.q.Precisions = append(s.q.Precisions, commonest(own, precisionOf))
			}
		}
	}
	s.tracks = keep(s.ofScenario, func(t *curve.Track) bool { return slices.Contains(s.q.Precisions, t.Precision) })
}

// defaultPrecisions is the one with the most series, or all if any has few.
func defaultPrecisions(tracks []*curve.Track) []string {
	series := map[string][]string{}
	for _, t := range tracks {
		series[t.Precision] = addNew(series[t.Precision], t.Series())
	}
	all := slices.Sorted(maps.Keys(series))
	if len(all) == 0 || slices.ContainsFunc(all, func(p string) bool { return len(series[p]) < 4 }) {
		return all
	}
	return []string{slices.MaxFunc(all, func(a, b string) int {
		return cmp.Or(len(series[a])-len(series[b]), choose(a == "fp4", 1, 0)-choose(b == "fp4", 1, 0))
	})}
}

func allows(list []string, value string) bool { return len(list) == 0 || slices.Contains(list, value) }

// listsSeries reports whether a list names a curve's series or its bare hardware.
func (s *selection) listsSeries(list []string, key result.CurveKey) bool {
	series := key.Series()
	return slices.ContainsFunc(list, func(name string) bool {
		if name == key.Hardware || name == series {
			return true
		}
		if !strings.HasPrefix(name, key.Hardware+"_") {
			return false
		}
		name = s.catalog().ReplaceFrameworkAliases(name)
		return name == series || key.Agentic() && name == series+"_mtp"
	})
}

// modelName names the selected model for people.
func (s *selection) modelName() string {
	model, _ := s.catalog().LookupModel(s.models[0])
	return choose(len(s.models) > 1, model.Display, model.Release)
}

// subject names the model, scenario and precisions.
func (s *selection) subject() string {
	return joinPresent(" · ", s.modelName(), s.scenario.Name(), strings.ToUpper(strings.Join(s.q.Precisions, ", ")))
}

// moment says which data the page shows.
func (s *selection) moment() string {
	switch {
	case s.scope.AsOf != nil:
		return "as of run " + s.scope.AsOf.ID
	case s.scope.Date != "":
		return "as of " + s.scope.Date
	}
	return "latest"
}

// label names a curve, with whatever sets it apart on this page.
func (s *selection) label(key result.CurveKey) string {
	label := s.catalog().SeriesLabel(key.Hardware, key.Framework, key.Spec)
	if len(s.q.Precisions) != 1 {
		label += " " + strings.ToUpper(key.Precision)
	}
	if len(s.models) > 1 {
		model, _ := s.catalog().LookupModel(key.Model)
		label += " " + model.Release
	}
	return label
}

func (s *selection) hardware(key string) catalog.Hardware {
	h, _ := s.catalog().LookupHardware(key)
	return h
}

// compareHardware orders hardware as the catalog does, which groups vendors.
func (s *selection) compareHardware(a, b string) int {
	place := func(key string) int {
		all := s.catalog().Hardware
		vendor := s.hardware(key).Vendor
		first := slices.IndexFunc(all, func(h catalog.Hardware) bool { return h.Vendor == vendor })
		return choose(first < 0, len(all), first)*(len(all)+1) + slices.IndexFunc(all, func(h catalog.Hardware) bool { return h.Key == key })
	}
	if a == b {
		return 0
	}
	return cmp.Or(place(a)-place(b), cmp.Compare(a, b))
}

// recentlyPublished lists, newest first, at most so many published runs on some tracks.
func (s *selection) recentlyPublished(tracks []*curve.Track, limit int) []*result.Run {
	seen := map[*result.Run]bool{}
	for _, t := range tracks {
		for i, left := len(t.Entries)-1, limit; i >= 0 && left > 0; i-- {
			if run := t.Entries[i].Run; s.supplies(curve.Scope{}, run) {
				seen[run], left = true, left-1
			}
		}
	}
	runs := slices.SortedFunc(maps.Keys(seen), func(a, b *result.Run) int { return curve.Rank(b, a) })
	return runs[:min(len(runs), limit)]
}

// publishedDays lists the days of the published runs on some tracks, newest first.
func (s *selection) publishedDays(tracks []*curve.Track) []string {
	seen := map[string]bool{}
	for _, t := range tracks {
		for _, e := range t.Entries {
			if !seen[e.Run.Date] && s.supplies(curve.Scope{}, e.Run) {
				seen[e.Run.Date] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(seen), func(a, b string) int { return cmp.Compare(b, a) })
}

// selectionJSON is the resolved link in a page's JSON.
type selectionJSON struct {
	Model      *string   `json:"model"`
	Scenario   string    `json:"scenario"`
	Precisions []string  `json:"precisions"`
	X          string    `json:"x"`
	Y          string    `json:"y"`
	Date       *string   `json:"date"`
	Targets    []float64 `json:"targets,omitempty"`
}

func (s *selection) json(axes curve.Axes) selectionJSON {
	model := s.models[0]
	if len(s.models) > 1 && len(s.tracks) > 0 {
		model = commonest(s.tracks, modelOf) // of several releases, one that is shown
	}
	return selectionJSON{nullable(model), s.scenario.Name(), append([]string{}, s.q.Precisions...), axes.X.Field(), axes.Y.Key, nullable(s.scope.Date), s.q.Targets}
}

func nullable(text string) *string { return choose(text == "", nil, &text) }
