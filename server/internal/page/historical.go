package page

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

const (
	// maxHistoryCurves bounds the measurements on one page of history.
	maxHistoryCurves = 600
	// crowdedHistory is the most lines that can be told apart at full strength.
	crowdedHistory = 10
)

// measurement is one curve, as one run left it, read at the target.
type measurement struct {
	curveJSON
	Target float64     `json:"target"`
	Reach  curve.Reach `json:"reach"`
	// Value is null unless the run's frontier spans the target. Bound is set
	// when the whole frontier is faster.
	Value *float64 `json:"value"`
	Bound *float64 `json:"bound"`
	// ChangePct is against the series' value before, and Step says it is beyond the noise band.
	ChangePct *float64 `json:"change_pct"`
	Step      bool     `json:"step"`
	Changelog string   `json:"changelog,omitempty"`

	at        curve.Reading
	id, label string
	// place is the run's among the named ones, or -1.
	place  int
	hidden bool
}

type historical struct {
	*selection
	tally loaded
	axes  curve.Axes
	rows  []*measurement
	empty *views.Empty
}

// Historical builds /historical.
func Historical(ctx context.Context, r Request) (Output, error) {
	v := &historical{selection: selectCurves(r)}
	// A named run that is published within the range is in the history already.
	named := v.named
	v.named = keep(named, func(run *result.Run) bool { return !v.supplies(v.rangeScope(), run) || run.Date < v.q.From })
	picks := v.history(choose(r.Query.Format == "", maxHistoryCurves, 20*maxHistoryCurves), &v.tally)
	for _, run := range v.named {
		picks = append(picks, v.standingAfter(run)...)
	}
	curves, err := v.load(ctx, picks, nil, &v.tally)
	if err != nil {
		return Output{}, err
	}
	if len(v.q.Targets) == 0 {
		v.q.Targets = []float64{calculatorTarget}
	}
	v.axes = v.resolveAxes(catalog.Interactivity, v.q.Stat, axesOffered(curves))
	// Every metric is read along the throughput frontier, as the calculator reads it.
	onThroughput := v.axes
	onThroughput.Y = catalog.Throughput()
	traces := v.traceAll(curves, onThroughput)
	v.noteCaveats(traces, v.axes)
	v.measure(traces, v.oneTarget())
	v.named = named
	v.noteNamedRuns(v.tracks, "curves of "+v.subject())
	v.noteHidden(&v.tally)
	if len(v.rows) == 0 {
		v.empty = v.emptiness(link.Historical, &v.tally)
		v.explain(v.empty)
	}
	visible := keep(v.rows, func(m *measurement) bool { return !m.hidden })
	switch r.Query.Format {
	case "json":
		return rowsOf(v.selection, v.axes, visible), nil
	case "csv":
		return Output{CSV: v.csv(visible), Name: v.models[0] + "_historical"}, nil
	}
	return v.html(ctx)
}

func (v *historical) measure(traces []*curve.Trace, target float64) {
	active := v.activeTest(mapped(traces, func(t *curve.Trace) result.CurveKey { return t.CurveKey }))
	last, labels := map[result.CurveKey]float64{}, map[result.CurveKey]string{}
	outside, lacking, hidden := 0, 0, 0
	for _, t := range traces {
		if labels[t.CurveKey] == "" {
			labels[t.CurveKey] = v.label(t.CurveKey)
		}
		m := &measurement{curveJSON: describeCurve(t.Curve), Target: target, at: t.Read(target), label: labels[t.CurveKey], place: slices.Index(v.named, t.Run)}
		value, known := m.at.Metric(v.axes.Y)
		if !known && m.at.Reach != curve.Unreachable {
			lacking++
			continue
		}
		m.Reach, m.Bound, m.id = m.at.Reach, optional(value, m.at.Reach == curve.Faster), itemID(t.CurveKey, choose(m.place < 0, "", "r"+t.Run.ID))
		m.hidden = slices.Contains(v.q.Hidden, m.id) || m.place < 0 && active != nil && !active(t.CurveKey)
		v.rows, hidden = append(v.rows, m), hidden+choose(m.hidden, 1, 0)
		if m.Reach != curve.Within {
			outside++
			continue
		}
		m.Value = &value
		if before, ok := last[t.CurveKey]; ok && before > 0 {
			m.ChangePct = new(100 * (value - before) / before)
			if m.Step = math.Abs(*m.ChangePct) > v.Band; m.Step {
				m.Changelog = descriptions(changesOf(v.catalog(), t.Curve))
			}
		}
		if m.place < 0 {
			last[t.CurveKey] = value
		}
	}
	if outside > 0 {
		v.note("Not drawn: %s whose frontier does not span %g tok/s/user. The table gives their ranges.", plural(outside, "measurement"), target)
	}
	if lacking > 0 {
		v.note("Not drawn: %s whose frontier lacks %s.", plural(lacking, "measurement"), strings.ToLower(v.axes.Y.Label))
	}
	if hidden > 0 {
		v.legend = "Your choice: " + plural(hidden, "measurement") + " off in the legend."
	}
}

func (v *historical) csv(rows []*measurement) [][]any {
	return csvOf(rows, []csvColumn[*measurement]{
		{"Chip", func(m *measurement) any { return m.label }},
		{"Hardware Key", func(m *measurement) any { return m.Series }},
		{"Precision", func(m *measurement) any { return m.Precision }},
		{"Date", func(m *measurement) any { return m.Date }},
		{v.axes.Y.Title(), func(m *measurement) any { return m.Value }},
		{"Interactivity (tok/s/user)", func(m *measurement) any { return optional(m.Target, m.Value != nil) }},
		{"Synthetic", func(*measurement) any { return false }},
		{"Target Interactivity (tok/s/user)", func(m *measurement) any { return m.Target }},
		{"Reach", func(m *measurement) any { return string(m.Reach) }},
		{"Bound", func(m *measurement) any { return m.Bound }},
		{"Change (%)", func(m *measurement) any { return m.ChangePct }},
		{"State", func(m *measurement) any { return string(m.State) }},
		{"Run ID", func(m *measurement) any { return m.RunID }},
	})
}

func (v *historical) html(ctx context.Context) (Output, error) {
	p, err := v.explorer(ctx, "History", link.Historical)
	if err != nil {
		return Output{}, err
	}
	p.Empty, p.Form = v.empty, makeForm(v.q, link.Historical, slices.Concat(v.subjectFields(),
		[]views.Field{metricField(v.tally.curves), targetField("Target, tok/s/user")}, rangeFields(), []views.Field{
			v.filterMenu(&v.tally, checks("i_gpus", "Series", v.seriesOptions(v.tracks))), v.runsMenu(),
			menu("Display", append([]views.Field{toggle("i_log", "Log y axis", v.q.LogY), toggle("i_hc", "A colour for each series", v.q.HighContrast)}, assumptionFields()...)...),
		})...)
	if v.empty != nil {
		return v.finish(p, "History"), nil
	}
	p.Exports = v.exports(link.Historical, v.newestDate())
	if f := v.figure(); len(f.Series) > 0 {
		p.Figure = f
	}
	newest := slices.Clone(v.rows)
	slices.SortStableFunc(newest, func(a, b *measurement) int { return curve.Rank(b.at.Trace.Run, a.at.Trace.Run) })
	legend := func(m *measurement) (string, bool) { return m.id, m.hidden }
	columns := []column[*measurement]{
		textColumn("date", "Date", func(m *measurement) string { return m.Date }),
		{key: "series", label: "Series", cell: func(m *measurement) views.Cell { return views.Cell{Text: m.label, Sub: reachNote(m.at)} }},
		{"value", v.axes.Y.Title(), func(m *measurement) (float64, bool) { return deref(m.Value) }, func(m *measurement) views.Cell {
			value, _ := deref(cmp.Or(m.Value, m.Bound))
			return views.Cell{Text: bounded(value, m.Reach, v.axes.Y.LowerIsBetter)}
		}},
		{"change", "Change", func(m *measurement) (float64, bool) { return deref(m.ChangePct) }, func(m *measurement) views.Cell {
			return changeCell(m.ChangePct, v.Band, v.axes.Y.LowerIsBetter)
		}},
		{key: "run", label: "Review", cell: func(m *measurement) views.Cell { return runCell(m.at.Trace.Run) }},
	}
	if steps := keep(newest, func(m *measurement) bool { return m.Step }); len(steps) > 0 {
		p.Sections = append(p.Sections, views.Section{ID: "steps", Title: fmt.Sprintf("Steps beyond ±%g%%", v.Band), Table: sortable(v.q, link.Historical, steps, legend, append(slices.Clone(columns),
			column[*measurement]{label: "Changelog", cell: func(m *measurement) views.Cell { return views.Cell{Text: m.Changelog, Wrap: true} }})...)})
	}
	p.Sections = append(p.Sections, views.Section{Title: "Every measurement", Table: sortable(v.q, link.Historical, newest, legend, columns...)})
	return v.finish(p, "History · "+v.subject()), nil
}

// figure holds each value level until the next run, as a slope between two
// runs would show values that nobody measured.
func (v *historical) figure() *views.Figure {
	f := &views.Figure{ID: "chart", Title: fmt.Sprintf("%s at %g tok/s/user", v.axes.Y.Label, v.q.Targets[0]), Subtitle: v.subject(), LineLabels: v.q.LineLabels.Or(true),
		X: views.Axis{Title: "Date (UTC)", Scale: views.Time}, Y: views.Axis{Title: v.axes.Y.Title(), Scale: choose(v.q.LogY, views.Log, views.Linear)}}
	rows := slices.Clone(v.rows)
	slices.SortStableFunc(rows, func(a, b *measurement) int {
		return choose(a.place == b.place, v.compareHardware(a.at.Trace.Hardware, b.at.Trace.Hardware), b.place-a.place)
	})
	for _, m := range rows {
		t := m.at.Trace
		if len(f.Series) == 0 || f.Series[len(f.Series)-1].ID != m.id {
			s := views.Series{ID: m.id, Key: m.Series, Name: m.label, Group: v.hardware(t.Hardware).Vendor, Hidden: m.hidden, Style: v.hardwareStyle(t.CurveKey)}
			if m.place >= 0 {
				s.Key, s.Group, s.Style = "", runName(t.Run), views.RunStyle(m.place, m.place)
			}
			f.Series = append(f.Series, s)
		}
		s, x := &f.Series[len(f.Series)-1], millis(t.Run)
		if n := len(s.Line); n > 0 {
			x = max(x, s.Line[n-1][0]) // a staged run ranks last, whatever its date
			s.Line = append(s.Line, [2]float64{x, s.Line[n-1][1]})
		}
		if m.Value == nil {
			s.Line = append(s.Line, [2]float64{x, math.NaN()})
			continue
		}
		mark := views.Mark{X: x, Y: *m.Value, Flagged: m.Step, Href: t.Run.Path(), Tip: []string{number(*m.Value) + " " + v.axes.Y.Unit, "Date: " + m.Date, "Run: " + m.RunID + " (" + string(m.State) + ")"}}
		if m.Step {
			summary, _, _ := strings.Cut(m.Changelog, "\n")
			mark.Label, mark.Tip = review.Percent(*m.ChangePct), append(mark.Tip, "Step: "+review.Percent(*m.ChangePct)+" "+summary)
		}
		s.Line, s.Marks = append(s.Line, [2]float64{x, mark.Y}), append(s.Marks, mark)
	}
	f.Series = keep(f.Series, func(s views.Series) bool { return len(s.Marks) > 0 })
	if len(keep(f.Series, func(s views.Series) bool { return !s.Hidden })) > crowdedHistory {
		leaders := v.leaders()
		for i := range f.Series {
			f.Series[i].Faded = f.Series[i].Key != "" && !leaders[f.Series[i].ID]
		}
		v.note("Each hardware's leading series is drawn in full, and the others faintly.")
	}
	return v.dress(f, "i_active")
}

// leaders names the visible series of each hardware whose last value is best.
func (v *historical) leaders() map[string]bool {
	seen, best := map[string]bool{}, map[string]*measurement{}
	for _, m := range slices.Backward(v.rows) {
		if m.Value == nil || m.hidden || m.place >= 0 || seen[m.id] {
			continue
		}
		seen[m.id] = true
		if known := best[m.at.Trace.Hardware]; known == nil || (*m.Value > *known.Value) != v.axes.Y.LowerIsBetter {
			best[m.at.Trace.Hardware] = m
		}
	}
	leaders := map[string]bool{}
	for _, m := range best {
		leaders[m.id] = true
	}
	return leaders
}
