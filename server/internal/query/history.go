package query

import (
	"context"
	"math"
	"slices"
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
}

// Measurement is one curve, as one run left it, read at the target.
type Measurement struct {
	At curve.Reading
	// Item names its legend entry, and Place its run among the named ones, or is -1.
	Item, Label string
	Place       int
	Hidden      bool
	// Value is nil unless the frontier spans the target. Bound is set when the whole frontier is faster.
	Value, Bound *float64
	// DrawnChangePct is against the series' value before, and ChangePct the part of it that
	// measured points back. Step says that this part is beyond the noise band.
	ChangePct, DrawnChangePct *float64
	Step                      bool
	// OtherDataset says that the value before is of another agentic dataset, so there is no change to give.
	OtherDataset bool
	// Changelog holds the run's entries for a step, one on each line.
	Changelog string
}

// AskHistory reads each run of a link's range at one target. Past limit
// measurements, it keeps the newest days.
func AskHistory(ctx context.Context, source Source, q link.Query, limit int) (*History, error) {
	var n Notices
	s := selectCurves(source, q, &n)
	r := &History{}
	// A named run that is published within the range is in the history already.
	beside := lists.Keep(s.named, func(run *result.Run) bool { return !s.supplies(rangeScope(s), run) || run.Date < q.From })
	picks := picksInRange(s, &n, limit, beside, &r.Loaded)
	for _, run := range beside {
		picks = append(picks, standingAfter(s, &n, run)...)
	}
	curves, err := s.load(ctx, picks, nil, &r.Loaded)
	if err != nil {
		return nil, err
	}
	r.Axes = againstInteractivity(s, &n, q.Metric, curves)
	// Every metric is read along the throughput frontier, as the calculator reads it.
	onThroughput := r.Axes
	onThroughput.Y = catalog.Throughput()
	traces := drawable(&n, curves, onThroughput)
	noteCaveats(s, &n, traces, r.Axes)
	r.Target = oneTarget(s, &n, calculatorTarget)
	r.Rows = measure(s, &n, traces, beside, r.Axes.Y, r.Target)
	markSteps(s, &n, r.Rows, r.Axes.Y)
	s.noteNamedRuns(&n, "curves of "+s.Subject())
	s.noteHidden(&n, r.Loaded)

	var empty *Empty
	if len(r.Rows) == 0 {
		empty = s.whyEmpty(link.Historical, r.Loaded)
	}
	filled := s.q
	filled.Metric = r.Axes.Y.Key
	filled.Stat = r.Axes.X.Stat
	filled.Targets = []float64{r.Target}
	r.Common, err = s.finish(ctx, filled, n, empty)
	return r, err
}

// Visible gives the rows that are on in the legend.
func (r *History) Visible() []*Measurement {
	return lists.Keep(r.Rows, func(m *Measurement) bool { return !m.Hidden })
}

func measure(s *Selection, n *Notices, traces []*curve.Trace, beside []*result.Run, y catalog.Metric, target float64) []*Measurement {
	active := s.activeTest(n, lists.Map(traces, func(t *curve.Trace) result.CurveKey { return t.CurveKey }))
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
		inactive := place < 0 && active != nil && !active(t.CurveKey)
		rows = append(rows, &Measurement{
			At:     at,
			Item:   item,
			Label:  labels[t.CurveKey],
			Place:  place,
			Hidden: inactive || slices.Contains(s.q.Hidden, item),
			Value:  Optional(value, at.Reach == curve.Within),
			Bound:  Optional(value, at.Reach == curve.Faster),
		})
	}
	if outside := lists.Count(rows, func(m *Measurement) bool { return m.Value == nil }); outside > 0 {
		n.note("Not drawn: %s whose frontier does not span %g tok/s/user. The table gives their ranges.",
			words.Plural(outside, "measurement"), target)
	}
	if lacking := len(traces) - len(rows); lacking > 0 {
		n.note("Not drawn: %s whose frontier lacks %s.", words.Plural(lacking, "measurement"), strings.ToLower(y.Label))
	}
	n.countOff(yourChoice, lists.Count(rows, func(m *Measurement) bool { return m.Hidden }), "measurement")
	return rows
}

// markSteps sets each value against the last published one of its curve.
func markSteps(s *Selection, n *Notices, rows []*Measurement, y catalog.Metric) {
	last := map[result.CurveKey]*curve.Trace{}
	for _, m := range rows {
		if m.Value == nil {
			continue
		}
		t := m.At.Trace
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
}

func (m *Measurement) setAgainst(before *curve.Trace, y catalog.Metric, band float64) {
	m.OtherDataset = curve.DatasetsDiffer(m.At.Trace.Curve, before.Curve)
	if m.OtherDataset {
		return
	}
	if change, ok := curve.NewContrast(m.At.Trace, before, y).At(m.At.Target); ok {
		m.ChangePct, m.DrawnChangePct = &change.BackedPct, &change.DrawnPct
		m.Step = math.Abs(change.BackedPct) > band
	}
}

// Leaders names the visible published series of each hardware whose last value is best.
func (r *History) Leaders() map[string]bool {
	seen := map[string]bool{}
	best := map[string]*Measurement{}
	for _, m := range slices.Backward(r.Rows) {
		if m.Value == nil || m.Hidden || m.Place >= 0 || seen[m.Item] {
			continue
		}
		seen[m.Item] = true
		hardware := m.At.Trace.Hardware
		if known := best[hardware]; known == nil || (*m.Value > *known.Value) != r.Axes.Y.LowerIsBetter {
			best[hardware] = m
		}
	}
	leaders := map[string]bool{}
	for _, m := range best {
		leaders[m.Item] = true
	}
	return leaders
}

// TimeOf places a run in time: at its start, if that is on its date.
func TimeOf(run *result.Run) time.Time {
	if result.Day(run.StartedAt) == run.Date {
		return run.StartedAt
	}
	return result.DayStart(run.Date)
}
