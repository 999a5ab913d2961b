package page

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

func (v *evaluation) html(ctx context.Context) (Output, error) {
	p, err := v.explorer(ctx, "Evaluation results", link.Evaluation)
	if err != nil {
		return Output{}, err
	}
	v.q.EvalView = cmp.Or(v.q.EvalView, choose(v.overTime(), "time", "scores"))
	v.q.EvalDate, v.q.RunDate = cmp.Or(v.q.EvalDate, v.q.RunDate), ""
	shown := v.q.With(func(q *link.Query) {
		q.Precisions = choose(len(q.Precisions) == 0, distinct(v.tracks, precisionOf), q.Precisions)
	})
	p.Empty, p.Form = v.empty, makeForm(shown, link.Evaluation, v.modelField(),
		selectField("e_bench", "Task", options(v.tasks, verbatim)), precisionField(v.ofScenario),
		selectField("e_view", "Show", pairs("scores", "Scores by series", "concurrency", "Score against concurrency", "time", "Score over time")),
		v.dateField("e_rundate", v.tracks), v.filterMenu(&loaded{}), v.runsMenu(rangeFields()...),
		menu("Display", toggle("i_label", "Label points with their scores", v.q.Labels == link.On), toggle("i_hc", "A colour for each series", v.q.HighContrast)))
	if v.empty == nil {
		p.Answer = v.headline()
		p.Figure, p.Exports = v.figure(), v.exports(link.Evaluation, v.newestDate())
		columns := evalColumns(func(e *scored) *review.Eval { return &e.Eval })
		p.Sections = append(p.Sections, views.Section{Title: "Evals", Table: sortable(v.q, link.Evaluation, v.evals, func(e *scored) (string, bool) { return e.id, e.hidden }, append(columns,
			textColumn("date", "Date", func(e *scored) string { return e.Source.Run.Date }),
			column[*scored]{key: "run", label: "Run", cell: func(e *scored) views.Cell { return runCell(e.Source.Run) }})...)})
	}
	if unrun := v.failedEvals(); len(unrun) > 0 {
		p.Sections = slices.Insert(p.Sections, 0, failedEvalsSection(unrun))
	}
	v.q.RunDate = v.q.EvalDate
	return v.finish(p, v.modelName()+" evaluation"), nil
}

// headline ignores the legend, which must not turn a failure into a pass.
func (v *evaluation) headline() string {
	var sentences []string
	if unrun := v.failedEvals(); len(unrun) > 0 {
		sentences = append(sentences, plural(len(unrun), "eval")+" could not run.", unrun[0].Sentence())
	}
	if failed := keep(v.evals, func(e *scored) bool { return !e.Passed }); len(failed) > 0 {
		sentences = append(sentences, fmt.Sprintf("Under the threshold: %d of %s. %s: %s.", len(failed), plural(len(v.evals), "eval"), failed[0].Where(), failed[0].Text))
	}
	if len(sentences) == 0 {
		return fmt.Sprintf("Every eval of %s reaches the threshold: %d of %[2]d.", v.q.Task, len(v.evals))
	}
	return strings.Join(sentences, " ")
}

func failedEvalsSection(failed []review.FailedEval) views.Section {
	return views.Section{ID: "failed-evals", Title: "Could not run", Text: "These have no score, and replace no published eval.", Table: tabulate(failed,
		textColumn("", "Task", func(e review.FailedEval) string { return e.Task }),
		column[review.FailedEval]{label: "Error", cell: func(e review.FailedEval) views.Cell { return views.Cell{Text: e.Error, Tone: views.Bad, Wrap: true} }},
		column[review.FailedEval]{label: "Configuration", cell: func(e review.FailedEval) views.Cell { return views.Cell{Text: e.Where, Sub: e.Model, Wrap: true} }})}
}

func passCell(e *review.Eval) views.Cell {
	return views.Cell{Text: choose(e.Passed, "pass", "fail"), Tone: choose(e.Passed, views.Good, views.Bad), Badge: true}
}

func samplesPath(id int64) string { return link.Query{EvalID: id}.URL(link.Evaluation) }

// evalColumns are the columns of every table of evals.
func evalColumns[T any](of func(T) *review.Eval) []column[T] {
	decimals := func(key, label string, value func(*review.Eval) (float64, bool)) column[T] {
		return column[T]{key, label, func(row T) (float64, bool) { return value(of(row)) }, func(row T) views.Cell {
			score, ok := value(of(row))
			return views.Cell{Text: choose(ok, fmt.Sprintf("%.4f", score), "–")}
		}}
	}
	return []column[T]{
		{key: "result", label: "Result", cell: func(row T) views.Cell { return passCell(of(row)) }},
		textColumn("series", "Series", func(row T) string { return of(row).Label }),
		textColumn("setup", "Topology", func(row T) string { return of(row).Setup }),
		{key: "conc", label: "Concurrency", value: func(row T) (float64, bool) { return float64(of(row).Source.Conc), of(row).Conc != nil }},
		{key: "task", label: "Task", cell: func(row T) views.Cell { return views.Cell{Text: of(row).Task + " " + of(row).ScoreName, Wrap: true} }},
		decimals("score", "Score", func(e *review.Eval) (float64, bool) { return e.Score, true }),
		decimals("se", "± Error", func(e *review.Eval) (float64, bool) { return deref(e.StdErr) }),
		decimals("threshold", "Threshold", func(e *review.Eval) (float64, bool) { return e.Threshold, true }),
		{key: "n", label: "n", value: func(row T) (float64, bool) { return deref(of(row).N) }},
		{label: "Samples", cell: func(row T) views.Cell { return views.Cell{Text: "View", Href: samplesPath(of(row).ID)} }},
	}
}

func (v *evaluation) figure() *views.Figure {
	score := views.Axis{Title: v.q.Task + " score, ± one standard error", Tight: true}
	f := &views.Figure{ID: "chart", Title: v.q.Task + " accuracy", Subtitle: v.modelName(), X: score}
	switch v.q.EvalView {
	case "concurrency":
		f.X, f.Y = views.Axis{Title: "Concurrency", Scale: views.Log}, score
	case "time":
		f.X, f.Y = views.Axis{Title: "Date (UTC)", Scale: views.Time}, score
	}
	for _, threshold := range distinct(v.evals, func(e *scored) float64 { return e.Threshold }) {
		f.Guides = append(f.Guides, views.Guide{Vertical: v.q.EvalView == "scores", Value: threshold, Label: fmt.Sprintf("threshold %g", threshold)})
	}

	evals := slices.Clone(v.evals)
	slices.SortStableFunc(evals, func(a, b *scored) int {
		return cmp.Or(cmp.Compare(uint(a.place), uint(b.place)), v.compareHardware(a.Source.Hardware, b.Source.Hardware), curve.CompareKeys(a.key(), b.key()), a.Source.Conc-b.Source.Conc)
	})
	for len(evals) > 0 {
		n := 1
		for n < len(evals) && evals[n].id == evals[0].id {
			n++
		}
		series := v.series(evals[:n], len(f.Series))
		if f.Series, evals = append(f.Series, series), evals[n:]; v.q.EvalView == "scores" {
			f.Y.Names = append(f.Y.Names, series.Label)
		}
	}
	return v.dress(f, "e_active")
}

// series draws the evals of one legend entry with their error bars. In the
// view by series it has the given row to itself.
func (v *evaluation) series(evals []*scored, row int) views.Series {
	first := evals[0]
	name := v.label(first.key())
	s := views.Series{ID: first.id, Key: first.Series, Name: name, Label: name, Group: v.hardware(first.Source.Hardware).Vendor, Hidden: first.hidden, Style: v.hardwareStyle(first.key())}
	if first.place >= 0 {
		s.Key, s.Group, s.Style = "", runName(first.Source.Run), views.RunStyle(first.place, first.place)
		s.Label += " · " + choose(len(v.named) == 1, "this run", first.Source.RunID)
	}
	s.Dash, s.Width = nil, 1.5
	evals = thin(evals, maxMarks)
	for i, e := range evals {
		lo, hi := e.bounds()
		mark := views.Mark{Flagged: !e.Passed, Href: samplesPath(e.ID), Tip: []string{choose(e.Passed, "Pass, ", "Fail, ") + e.Text, "Topology: " + e.Setup,
			"Concurrency: " + figure(float64(e.Source.Conc), e.Conc != nil), "Date: " + e.Source.Run.Date, "Run: " + e.Source.RunID + " (" + string(e.Source.Run.State) + ")"}}
		if !e.Passed || v.q.Labels == link.On {
			mark.Label = fmt.Sprintf("%s%.4f", choose(e.Passed, "", "fail "), e.Score)
		}
		gap := [2]float64{0, math.NaN()}
		if v.q.EvalView == "scores" {
			mark.X, mark.Y = e.Score, float64(row)+0.6*((float64(i)+0.5)/float64(len(evals))-0.5)
			s.Line = append(s.Line, [2]float64{lo, mark.Y}, [2]float64{hi, mark.Y}, gap)
		} else {
			mark.X, mark.Y = choose(v.q.EvalView == "time", millis(e.Source.Run), float64(max(e.Source.Conc, 1))), e.Score
			s.Line = append(s.Line, [2]float64{mark.X, lo}, [2]float64{mark.X, hi}, gap)
		}
		s.Marks = append(s.Marks, mark)
	}
	return s
}

// millis places a run on a time axis: at its start, if that is on its date.
func millis(run *result.Run) float64 {
	at := choose(result.Day(run.StartedAt) == run.Date, run.StartedAt, result.DayStart(run.Date))
	return float64(at.UnixMilli())
}
