package query

import (
	"cmp"
	"maps"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// Selection is a link resolved against the data: which runs count, and which
// model, scenario and precisions. What the link leaves unset comes from the
// runs that it names, then from what is published.
//
// It never changes. Each step of resolving gives a narrower copy, and the
// lists that its methods return are shared, as a View's are.
type Selection struct {
	source Source
	// asked is the link as it came, and q has its model, scenario and precisions filled in.
	asked, q link.Query
	filter   *filter
	// named are the stored runs that the link draws on their own, and leading
	// those that its defaults come from.
	named, leading []*result.Run
	scope          curve.Scope
	// models are row keys: several when the link names a model with all its releases.
	models   []string
	scenario result.Scenario
	// offered holds the tracks of all models that have a published or named run.
	// ofScenario narrows them to the model and scenario, and tracks to the precisions.
	offered, ofScenario, tracks []*curve.Track
	// ofEvals says that the tracks are of evals, which an evals-only run supplies too.
	ofEvals bool
	// brief loads only the metrics that reading a curve at a target needs.
	brief bool
}

func (s *Selection) inBrief() *Selection {
	next := *s
	next.brief = true
	return &next
}

// selectRuns settles which runs count.
func selectRuns(source Source, q link.Query, n *Notices) *Selection {
	n.Alerts = slices.Clone(q.Notices)
	q.Format, q.Theme, q.Panel, q.Back, q.Embed = "", "", "", "", false
	q.Notices = nil
	s := &Selection{
		source: source,
		asked:  q,
		q:      q,
		filter: &filter{catalog: source.View.Catalog(), q: q},
		scope:  curve.Scope{Staged: q.Staged, Date: q.RunDate},
	}
	for _, id := range q.ChartedRuns() {
		run, err := FindResults(source.View, id)
		if err != nil {
			continue // the server has said why it is missing
		}
		if run.ID != id {
			n.note("Run %s is a merge that %s. That run is shown in its place.", id, review.MergeOutcome(run.ID, run.State))
		}
		s.leading = lists.AppendNew(s.leading, run)
		isMoment := id == q.AsOfRun && run.State == result.Official
		if isMoment {
			s.scope.AsOf = run
			s.scope.Date = cmp.Or(s.scope.Date, run.Date)
		}
		if !isMoment || slices.Contains(q.Runs, id) || slices.ContainsFunc(q.Dates, func(w link.When) bool { return w.RunID == id }) {
			s.named = lists.AppendNew(s.named, run)
		}
	}
	if q.Staged {
		n.note("Staged runs count as published here.")
	}
	s.noteUnknownNames(n)
	return s
}

// selectCurves settles the runs, model, scenario and precisions of a question about curves.
func selectCurves(source Source, q link.Query, n *Notices) *Selection {
	return selectRuns(source, q, n).amongPoints().withModel().withScenario(n).withDefaultPrecisions()
}

func (s *Selection) amongPoints() *Selection {
	next := *s
	next.offered = next.offer(s.source.View.Tracks(nil))
	return &next
}

func (s *Selection) amongEvals() *Selection {
	next := *s
	next.ofEvals = true
	next.offered = next.offer(s.source.View.EvalTracks(nil))
	return &next
}

// offer keeps the tracks that have a published or named run.
func (s *Selection) offer(all []*curve.Track) []*curve.Track {
	published := curve.Scope{Staged: s.q.Staged}
	return lists.Keep(all, func(t *curve.Track) bool {
		return slices.ContainsFunc(t.Entries, func(e curve.Entry) bool { return s.supplies(published, e.Run) || s.isNamed(e.Run) })
	})
}

// supplies reports whether a run's entries on the tracks are published within a scope.
func (s *Selection) supplies(scope curve.Scope, run *result.Run) bool {
	return scope.Admits(run) && (s.ofEvals || !run.EvalsOnly)
}

func (s *Selection) isNamed(run *result.Run) bool { return slices.Contains(s.named, run) }

// previews reports whether the link counts staged runs as published, and one of them is on a track.
func (s *Selection) previews(t *curve.Track) bool {
	return s.q.Staged && slices.ContainsFunc(t.Entries, func(e curve.Entry) bool {
		return e.Run.State == result.Staged && s.supplies(s.scope, e.Run)
	})
}

func hasRun(t *curve.Track, run *result.Run) bool {
	_, ok := t.Entry(run)
	return ok
}

func hasAnyRun(t *curve.Track, runs []*result.Run) bool {
	return slices.ContainsFunc(runs, func(run *result.Run) bool { return hasRun(t, run) })
}

// Catalog is the catalog in force.
func (s *Selection) Catalog() *catalog.Catalog { return s.source.View.Catalog() }

// Band is the noise band in percent.
func (s *Selection) Band() float64 { return s.source.Band }

// Today is the day of the question.
func (s *Selection) Today() string { return result.Day(s.source.Now) }

// Named lists the stored runs that the link draws on their own.
func (s *Selection) Named() []*result.Run { return s.named }

// Scope says which published runs count.
func (s *Selection) Scope() curve.Scope { return s.scope }

// Models lists the row keys of the selected model.
func (s *Selection) Models() []string { return s.models }

// Scenario is the selected scenario.
func (s *Selection) Scenario() result.Scenario { return s.scenario }

// Offered lists the tracks of every model that could be selected.
func (s *Selection) Offered() []*curve.Track { return s.offered }

// OfModel lists the offered tracks of the selected model.
func (s *Selection) OfModel() []*curve.Track {
	return lists.Keep(s.offered, func(t *curve.Track) bool { return slices.Contains(s.models, t.Model) })
}

// OfScenario lists the tracks of the selected model and scenario, in every precision.
func (s *Selection) OfScenario() []*curve.Track { return s.ofScenario }

// Tracks lists the selected tracks, before the link's filters.
func (s *Selection) Tracks() []*curve.Track { return s.tracks }

// Filtered lists the selected tracks that pass the link's filters.
func (s *Selection) Filtered() []*curve.Track { return s.filter.passing(s.tracks) }

// RecentRuns lists, newest first, at most so many published runs on some tracks.
func (s *Selection) RecentRuns(tracks []*curve.Track, limit int) []*result.Run {
	seen := map[*result.Run]bool{}
	for _, t := range tracks {
		left := limit
		for i := len(t.Entries) - 1; i >= 0 && left > 0; i-- {
			if run := t.Entries[i].Run; s.supplies(curve.Scope{}, run) {
				seen[run] = true
				left--
			}
		}
	}
	return lists.First(slices.SortedFunc(maps.Keys(seen), func(a, b *result.Run) int { return curve.Rank(b, a) }), limit)
}

// NewestDate is the day of the last published run on the selected tracks.
func (s *Selection) NewestDate() string {
	if runs := s.RecentRuns(s.tracks, 1); len(runs) > 0 {
		return runs[0].Date
	}
	return ""
}

// PublishedDays lists the days of the published runs on the selected tracks, newest first.
func (s *Selection) PublishedDays() []string {
	seen := map[string]bool{}
	var days []string
	ofModel := map[string][]curve.Entry{}
	for _, t := range s.tracks {
		before := ofModel[t.Model] // a model's tracks are mostly measured by the same runs
		for i := range t.Entries {
			run := t.Entries[i].Run
			if isRepeat := i < len(before) && before[i].Run == run; !isRepeat && !seen[run.Date] && s.supplies(curve.Scope{}, run) {
				seen[run.Date], days = true, append(days, run.Date)
			}
		}
		ofModel[t.Model] = t.Entries
	}
	slices.Sort(days)
	slices.Reverse(days)
	return days
}
