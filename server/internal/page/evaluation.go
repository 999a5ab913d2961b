package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

// Evaluation is /evaluation.
func Evaluation(r *query.Evals) Page {
	p := startExplorer(&r.Common, "Evaluation results", link.Evaluation, evaluationForm(r))
	if len(r.Failed) > 0 {
		p.Sections = slices.Insert(p.Sections, 0, failedEvalsSection(r.Failed))
	}
	p.Answer = evaluationAnswer(r)
	if r.Empty == nil {
		p.Figure = evaluationFigure(r)
		p.Sections = append(p.Sections, views.Section{Title: "Evals", Table: evaluationTable(r)})
	}
	return explorerPage(&r.Common, r.ModelName()+" evaluation", p)
}

func evaluationForm(r *query.Evals) views.Form {
	s := r.Selection
	q := r.Link
	if len(q.Precisions) == 0 {
		q.Precisions = query.PrecisionsOf(s.Tracks())
	}
	return makeForm(q, link.Evaluation,
		modelField(s, func([]*curve.Track) string { return "i_prec" }),
		selectField("e_bench", "Task", options(r.Tasks, verbatim)...),
		precisionField(s),
		selectField("e_view", "Show",
			option("scores", "Scores by series"), option("concurrency", "Score against concurrency"), option("time", "Score over time")),
		dateField(s, "e_rundate"),
		filterMenu(s, query.Loaded{}, seriesField(s)),
		runsMenu(q, fromField("From"), toField("To")),
		menu("Display", toggle("i_label", "Label points with their scores", q.Labels == link.On), contrastToggle(q)),
	)
}

// evaluationAnswer speaks of the linked runs first, and apart from what is published.
// It ignores the legend, which must not turn a failure into a pass.
func evaluationAnswer(r *query.Evals) string {
	var sentences []string
	if len(r.Failed) > 0 {
		sentences = append(sentences, words.Plural(len(r.Failed), "eval")+" could not run.", r.Failed[0].Sentence())
	}
	for place, linked := range r.Linked {
		own := lists.Keep(r.Evals, func(e *query.Eval) bool { return e.Place == place })
		sentences = append(sentences, linkedEvalsSentence(r, linked.Review, own))
	}
	published := lists.Keep(r.Evals, func(e *query.Eval) bool { return e.Place < 0 })
	under := lists.Keep(published, isUnder)
	switch {
	case len(published) == 0:
	case len(r.Linked) > 0:
		all := words.Plural(len(published), "published eval")
		sentences = append(sentences, fmt.Sprintf("Beside that, the threshold is reached by %d of %s.", len(published)-len(under), all))
	case len(under) > 0:
		sentences = append(sentences, underSentence(under, len(published)))
	default:
		sentences = append(sentences, fmt.Sprintf("Every eval of %s reaches the threshold: %d of %[2]d.", r.Link.Task, len(published)))
	}
	return words.Join(" ", sentences...)
}

func isUnder(e *query.Eval) bool { return !e.Passed }

func underSentence(under []*query.Eval, of int) string {
	return fmt.Sprintf("Under the threshold: %d of %s. %s: %s.", len(under), words.Plural(of, "eval"), under[0].Where(), under[0].Text)
}

// linkedEvalsSentence judges a run by its own evals, those shown and any others.
func linkedEvalsSentence(r *query.Evals, judged *review.Review, shown []*query.Eval) string {
	name := "Run " + judged.RunID
	under := lists.Keep(shown, isUnder)
	var text string
	switch {
	case len(judged.Evals) == 0 && len(judged.FailedEvals) > 0:
		return name + " has no eval with a score."
	case len(judged.Evals) == 0:
		return name + " has no evals."
	case len(shown) == 0:
		text = fmt.Sprintf("%s has no eval in this selection, and %s outside it.", name, count(len(judged.Evals)))
	case len(under) > 0:
		text = name + " fails. " + underSentence(under, len(shown))
	default:
		text = fmt.Sprintf("%s reaches the threshold of %s in %d of %s.", name, r.Link.Task, len(shown), words.Plural(len(shown), "eval"))
	}
	if elsewhere := lists.Count(judged.Evals, func(e review.Eval) bool { return !e.Passed }) - len(under); elsewhere > 0 {
		text += fmt.Sprintf(" It fails %s outside this selection.", words.Plural(elsewhere, "eval"))
	}
	return text
}

func evaluationTable(r *query.Evals) *views.Table {
	columns := append(columnsOf(evalColumns(), func(e *query.Eval) review.Eval { return e.Eval }),
		textColumn("Date", func(e *query.Eval) string { return e.Source.Run.Date }).sortKey("date"),
		cellColumn("Run", func(e *query.Eval) views.Cell { return runCell(e.Source.Run) }).sortKey("run"),
	)
	legend := func(e *query.Eval) (string, bool) { return e.Item, e.Hidden }
	return sortable(r.Link, link.Evaluation, r.Listed(), legend, columns...)
}

func failedEvalsSection(failed []review.FailedEval) views.Section {
	table := tabulate(failed,
		textColumn("Task", func(e review.FailedEval) string { return e.Task }),
		cellColumn("Error", func(e review.FailedEval) views.Cell { return views.Cell{Text: e.Error, Tone: views.Bad, Wrap: true} }),
		cellColumn("Configuration", func(e review.FailedEval) views.Cell { return views.Cell{Text: e.Where, Sub: e.Model, Wrap: true} }),
	)
	return views.Section{
		ID:    "failed-evals",
		Title: "Could not run",
		Text:  "These have no score, and replace no published eval.",
		Table: table,
	}
}

var (
	resultColumn  = cellColumn("Result", resultCell)
	samplesColumn = cellColumn("Samples", func(e review.Eval) views.Cell { return views.Cell{Text: "View", Href: link.Samples(e.ID)} })
)

// resultCell names the score that an eval fails on, if that is not the one beside it.
func resultCell(e review.Eval) views.Cell {
	cell := passCell(e.Passed)
	if other, fails := query.FailedOn(e); fails {
		cell.Sub = fmt.Sprintf("on %s %.4f", other.Name, other.Value)
	}
	return cell
}

// evalColumns are the columns of a table of evals.
func evalColumns() []column[review.Eval] {
	score := func(label string, value func(review.Eval) *float64) column[review.Eval] {
		return figureColumn(label, func(e review.Eval) views.Cell {
			if value(e) == nil {
				return views.Cell{Text: dash}
			}
			return views.Cell{Text: fmt.Sprintf("%.4f", *value(e))}
		})
	}
	return []column[review.Eval]{
		proseColumn("Series", func(e review.Eval) string { return e.Label }).sortKey("series"),
		resultColumn.sortKey("result"),
		textColumn("Topology", func(e review.Eval) string { return e.Setup }).sortKey("setup"),
		optionalColumn("Concurrency", concurrencyOf).sortKey("conc"),
		cellColumn("Task", func(e review.Eval) views.Cell {
			return views.Cell{Text: e.Task + " " + e.ScoreName, Sub: otherScores(e), Wrap: true}
		}).sortKey("task"),
		score("Score", func(e review.Eval) *float64 { return &e.Score }).sortKey("score"),
		score("± Error", func(e review.Eval) *float64 { return e.StdErr }).sortKey("se"),
		score("Threshold", func(e review.Eval) *float64 { return &e.Threshold }).sortKey("threshold"),
		optionalColumn("n", func(e review.Eval) (float64, bool) { return valueOf(e.N) }).sortKey("n"),
		samplesColumn,
	}
}

func concurrencyOf(e review.Eval) (float64, bool) { return float64(e.Source.Conc), e.Conc != nil }

func evaluationFigure(r *query.Evals) *views.Figure {
	score := views.Axis{Title: r.Link.Task + " score, ± one standard error", Tight: true}
	f := &views.Figure{ID: "chart", Title: r.Link.Task + " accuracy", Subtitle: r.ModelName(), X: score}
	switch r.Link.EvalView {
	case "concurrency":
		f.X, f.Y = views.Axis{Title: "Concurrency", Scale: views.Log}, score
	case "time":
		f.X, f.Y = timeAxis, score
	}
	bySeries := r.Link.EvalView == "scores"
	for _, threshold := range lists.Distinct(r.Evals, func(e *query.Eval) float64 { return e.Threshold }) {
		f.Guides = append(f.Guides, views.Guide{Vertical: bySeries, Value: threshold, Label: fmt.Sprintf("threshold %g", threshold)})
	}
	evals := lists.Sorted(r.Evals, func(a, b *query.Eval) int {
		return cmp.Or(
			query.LinkedFirst(a.Place, b.Place),
			r.CompareHardware(a.Source.Hardware, b.Source.Hardware),
			curve.CompareKeys(a.Key(), b.Key()),
			a.Source.Conc-b.Source.Conc,
		)
	})
	colours := newPalette(&r.Common, lists.Map(evals, (*query.Eval).Key), nil)
	for row, group := range lists.Groups(evals, func(e *query.Eval) string { return e.Item }) {
		series := evalSeries(r, colours, group, row)
		f.Series = append(f.Series, series)
		if bySeries {
			f.Y.Names = append(f.Y.Names, series.Label)
		}
	}
	colourLinked(f.Series)
	dates := moment(r.Selection)
	if r.Link.HasRange() || r.Link.EvalView == "time" {
		dates = period(r.Question(), lists.Map(r.Evals, func(e *query.Eval) *result.Run { return e.Source.Run }))
	}
	f.Stamp = stampOf(&r.Common, link.Evaluation, dates, "")
	return asMainChart(&r.Common, link.Evaluation, f, "e_active")
}

// evalSeries draws the evals of one legend entry with their error bars. In the
// view by series it has the given row to itself.
func evalSeries(r *query.Evals, colours palette, evals []*query.Eval, row int) views.Series {
	first := evals[0]
	s := views.Series{
		ID:     first.Item,
		Key:    first.Series,
		Name:   r.Label(first.Key()),
		Group:  r.Hardware(first.Source.Hardware).Vendor,
		Hidden: first.Hidden,
		Style:  colours.style(first.Key()),
	}
	s.Label = s.Name
	if first.Place >= 0 {
		s = ofNamedRun(&r.Common, s, first.Source.Run)
	}
	s.Dash = nil
	s.Width = 1.5
	evals = curve.EvenSample(evals, maxMarks)
	for i, e := range evals {
		mark := evalMark(e, r.Link.Labels == link.On)
		if r.Link.EvalView == "scores" {
			spread := (float64(i)+0.5)/float64(len(evals)) - 0.5
			mark.X, mark.Y = e.Score, float64(row)+0.6*spread
			s.Line = append(s.Line, [2]float64{e.Low(), mark.Y}, [2]float64{e.High(), mark.Y}, gap)
		} else {
			mark.X, mark.Y = float64(max(e.Source.Conc, 1)), e.Score
			if r.Link.EvalView == "time" {
				mark.X = millis(e.Source.Run)
			}
			s.Line = append(s.Line, [2]float64{mark.X, e.Low()}, [2]float64{mark.X, e.High()}, gap)
		}
		s.Marks = append(s.Marks, mark)
	}
	return s
}

func evalMark(e *query.Eval, labelled bool) views.Mark {
	mark := views.Mark{Flagged: !e.Passed, Href: link.Samples(e.ID)}
	outcome := "Pass, "
	if !e.Passed {
		outcome = "Fail, "
		mark.Label = fmt.Sprintf("fail %.4f", e.Score)
		if other, fails := query.FailedOn(e.Eval); fails {
			mark.Label = fmt.Sprintf("fail on %s %.4f", other.Name, other.Value)
		}
	} else if labelled {
		mark.Label = fmt.Sprintf("%.4f", e.Score)
	}
	tip := []string{outcome + e.Text, "Topology: " + e.Setup, "Concurrency: " + numberOrDash(concurrencyOf(e.Eval))}
	mark.Tip = append(tip, runTip(e.Source.Run)...)
	return mark
}

// otherScores lists the scores that lm-eval gave under names of its own. An error beside it tells a score from a count.
func otherScores(e review.Eval) string {
	var scores []string
	for name, value := range e.Source.Metrics.All() {
		if _, hasError := e.Source.Metrics.Get(name + "_se"); hasError && name != "score" && !strings.HasPrefix(name, "em_") {
			scores = append(scores, fmt.Sprintf("%s %.4f", name, value))
		}
	}
	return strings.Join(scores, ", ")
}
