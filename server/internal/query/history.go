package query

import (
	"context"
	"maps"
	"math"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// History is the result behind /historical.
type History struct {
	Common
	Loaded Loaded
	Axes   curve.Axes
	Target float64
	// Rows come by curve, each from old to new, and then those of the named runs.
	Rows []*Measurement
	// BestByDefault says whether only the leading series would be on, had the link not said.
	BestByDefault bool
	// Beyond names the series that were last measured only at higher speeds, and do better there than their hardware's line.
	Beyond string
}

// Measurement is one curve, as one run left it, read at the target.
type Measurement struct {
	At curve.Reading
	// Item names its legend entry, and Place its run among the named ones, or is -1.
	Item, Label string
	Place       int
	// Leads says that its series is the best of its hardware and precision, by their last values.
	Hidden, Leads bool
	// Value is nil unless the frontier spans the target. Bound is set when the whole frontier is faster.
	Value, Bound *float64
	// DrawnChangePct is against the series' value before, and ChangePct the part of it that
	// measured points back. Step says that this part is beyond the noise band.
	ChangePct, DrawnChangePct *float64
	Step                      bool
	// Thin says that the value is, and ChangeIsThin that it or the one before is.
	Thin, ChangeIsThin bool
	// Standing is the value at the start of the range, on the first row of a series that had one.
	Standing *float64
	// OtherDataset says that the value before is of another agentic dataset, so there is no change to give.
	OtherDataset bool
	// Changelog holds the run's entries for a step, one on each line.
	Changelog string
}

// AskHistory reads each run of a link's range at one target. Past limit
// measurements, it keeps the newest days.
func AskHistory(ctx context.Context, source Source, q link.Query, limit int) (*History, error) {
	var n Notices
	s := selectCurves(source, q, &n).inBrief()
	r := &History{}
	// A named run that is published within the range is in the history already.
	beside := lists.Keep(s.named, func(run *result.Run) bool { return !s.supplies(rangeScope(s), run) || run.Date < q.From })
	picks, from := picksInRange(s, &n, limit, beside, &r.Loaded)
	for _, run := range beside {
		picks = append(picks, standingAfter(s, &n, run)...)
	}
	curves, err := s.load(ctx, picks, nil, &r.Loaded)
	if err != nil {
		return nil, err
	}
	r.Axes = againstInteractivity(s, &n, q.Metric, curves)
	traces := drawable(&n, curves, r.alongThroughput())
	noteCaveats(s, &n, traces, r.Axes)
	r.Target = oneTarget(s, &n, calculatorTarget)
	r.Rows = measure(s, &n, traces, beside, r.Axes.Y, r.Target)
	standing, err := r.standingBefore(ctx, s, from)
	if err != nil {
		return nil, err
	}
	markSteps(s, &n, r.Rows, standing, r.Axes.Y)
	r.BestByDefault = !s.choosesSeries()
	bestOnly := q.Best.Or(r.BestByDefault)
	hideMeasurements(s, &n, r.Rows, r.Axes.Y, bestOnly)
	r.Beyond = r.boundsAhead()
	s.noteNamedRuns(&n, "curves of "+s.Subject())
	s.noteHidden(&n, r.Loaded)

	var empty *Empty
	if len(r.Rows) == 0 {
		empty = s.whyEmpty(link.Historical, r.Loaded)
	}
	filled := withMetric(s.q, r.Axes.Y)
	filled.Best = link.FlagOf(bestOnly)
	filled.Stat = r.Axes.X.Stat
	filled.Targets = []float64{r.Target}
	if r.Common, err = s.finish(ctx, filled, n, empty); err != nil {
		return nil, err
	}
	r.Otherwise, err = r.otherwise(ctx, s)
	return r, err
}

// alongThroughput gives the frontier that every metric is read along, as the calculator reads it.
func (r *History) alongThroughput() curve.Axes {
	axes := r.Axes
	axes.Y = catalog.Throughput()
	return axes
}

// Visible gives the table's rows that are on in the legend.
func (r *History) Visible() []*Measurement {
	return lists.Keep(r.Listed(), func(m *Measurement) bool { return !m.Hidden })
}

// standingBefore gives each curve as it last had a value before a day, so that its first step in a range is known.
func (r *History) standingBefore(ctx context.Context, s *Selection, day string) (map[result.CurveKey]*curve.Trace, error) {
	// Few curves leave the target and come back after more runs than this.
	const runsBack = 8
	standing := map[result.CurveKey]*curve.Trace{}
	if day == "" {
		return standing, nil
	}
	// read keeps the first of each curve's picks that has a value.
	read := func(picks []curve.Pick) error {
		curves, err := s.load(ctx, picks, nil, &Loaded{})
		for _, t := range traceEach(curves, r.alongThroughput()) {
			at := t.Read(r.Target)
			if _, known := at.Metric(r.Axes.Y); known && at.Reach == curve.Within && standing[t.CurveKey] == nil {
				standing[t.CurveKey] = t
			}
		}
		return err
	}
	tracks := s.Filtered()
	last := curve.Latest(tracks, curve.Scope{Date: result.AddDays(day, -1), AsOf: s.scope.AsOf})
	if err := read(last); err != nil {
		return nil, err
	}
	// The rest are loaded together, as a query costs more than the curves that may prove needless.
	var earlier []curve.Pick
	for _, p := range last {
		if standing[p.CurveKey] == nil {
			earlier = append(earlier, picksBefore(tracks, p, runsBack-1)...)
		}
	}
	return standing, read(earlier)
}

// picksBefore gives a curve as it stood before each of its last runs, up to so many, from new to old.
func picksBefore(tracks []*curve.Track, p curve.Pick, most int) []curve.Pick {
	own := lists.Keep(tracks, func(t *curve.Track) bool { return t.CurveKey == p.CurveKey })
	var picks []curve.Pick
	for len(picks) < most {
		before := curve.Latest(own, curve.Scope{Before: p.Run})
		if len(before) == 0 {
			break
		}
		p = before[0]
		picks = append(picks, p)
	}
	return picks
}

func measure(s *Selection, n *Notices, traces []*curve.Trace, beside []*result.Run, y catalog.Metric, target float64) []*Measurement {
	labels := map[result.CurveKey]string{}
	var rows []*Measurement
	for _, t := range traces {
		at := t.Read(target)
		value, known := at.Metric(y)
		if !known && at.Reach != curve.Unreachable {
			continue
		}
		if labels[t.CurveKey] == "" {
			labels[t.CurveKey] = s.Label(t.CurveKey)
		}
		place, item := placeAmong(beside, t.Run, t.CurveKey)
		rows = append(rows, &Measurement{
			At:    at,
			Item:  item,
			Label: labels[t.CurveKey],
			Place: place,
			Thin:  IsThin(at),
			Value: Optional(value, at.Reach == curve.Within),
			Bound: Optional(value, at.Reach == curve.Faster),
		})
	}
	if outside := lists.Count(rows, func(m *Measurement) bool { return m.Value == nil }); outside > 0 {
		n.caveat("Not drawn: %s whose frontier does not span %g tok/s/user.",
			words.Plural(outside, "measurement"), target)
	}
	if lacking := len(traces) - len(rows); lacking > 0 {
		n.caveat("Not drawn: %s whose frontier lacks %s.", words.Plural(lacking, "measurement"), strings.ToLower(y.Label))
	}
	noteThin(n, rows, func(m *Measurement) bool { return m.Thin })
	return rows
}

// markSteps sets each value against the last published one of its curve.
func markSteps(s *Selection, n *Notices, rows []*Measurement, standing map[result.CurveKey]*curve.Trace, y catalog.Metric) {
	last := maps.Clone(standing)
	unmeasured := maps.Clone(standing)
	for _, m := range rows {
		t := m.At.Trace
		if before := unmeasured[t.CurveKey]; before != nil && m.Place < 0 {
			m.Standing = Optional(before.Read(m.At.Target).Metric(y))
			delete(unmeasured, t.CurveKey)
		}
		if m.Value == nil {
			continue
		}
		if before := last[t.CurveKey]; before != nil {
			m.setAgainst(before, y, s.Band())
		}
		if m.OtherDataset {
			n.alert("%s replays another dataset from %s on, so its values before and after are not comparable.", m.Label, t.Run.Date)
		}
		if m.Step {
			descriptions := lists.Map(changesOf(s.Catalog(), t.Curve), func(e result.ChangelogEntry) string { return e.Description })
			m.Changelog = strings.Join(descriptions, "\n")
		}
		if m.Place < 0 {
			last[t.CurveKey] = t
		}
	}
	isUnbacked := func(m *Measurement) bool { return m.ChangeIsThin && !m.Step && math.Abs(*m.ChangePct) > s.Band() }
	if rough := lists.Count(rows, isUnbacked); rough > 0 {
		n.note(
			"Not marked as steps: %s beyond ±%g%% between thin readings of different points. The table has them.",
			words.Plural(rough, "change"),
			s.Band(),
		)
	}
	if len(unmeasured) > 0 {
		n.caveat("Not drawn: %d series with no run on these dates.", len(unmeasured))
	}
}

func (m *Measurement) setAgainst(before *curve.Trace, y catalog.Metric, band float64) {
	m.OtherDataset = curve.DatasetsDiffer(m.At.Trace.Curve, before.Curve)
	if m.OtherDataset {
		return
	}
	if change, ok := curve.NewContrast(m.At.Trace, before, y).At(m.At.Target); ok {
		m.ChangePct, m.DrawnChangePct = &change.BackedPct, &change.DrawnPct
		then := before.Read(m.At.Target)
		m.ChangeIsThin = m.Thin || IsThin(then)
		m.Step = math.Abs(change.BackedPct) > band && (!m.ChangeIsThin || restOnTheSameSetups(m.At, then))
	}
}

// restOnTheSameSetups reports whether two runs measured the same two points around a target.
// A change between thin readings is then those points' own, and does not come from where a line happens to run.
func restOnTheSameSetups(a, b curve.Reading) bool {
	same := func(p, q *curve.Placed) bool { return p.Conc == q.Conc && sameSetup(p.Point, q.Point) }
	return same(a.Below, b.Below) && same(a.Above, b.Above)
}

// TimeOf places a run in time: at its start, if that is on its date.
func TimeOf(run *result.Run) time.Time {
	if result.Day(run.StartedAt) == run.Date {
		return run.StartedAt
	}
	return result.DayStart(run.Date)
}
