package page

import (
	"fmt"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

const (
	// detailedCurves is how many curves get charts without being asked for.
	detailedCurves = 4
	// unfoldedCurves is how many rows a table of curves shows, whatever they say.
	unfoldedCurves = 8
)

// judgedCurve is a curve of a review with its place on the page.
type judgedCurve struct {
	*review.Curve
	// number counts from 1, and href leads to the curve's card.
	number int
	href   string
	// detailed says that its card is on this page.
	detailed bool
}

func judgedCurves(r *query.Run) []judgedCurve {
	asked := int(r.Link.Curve)
	if asked > len(r.Review.Curves) {
		asked = 0
	}
	var curves []judgedCurve
	for i := range r.Review.Curves {
		c := judgedCurve{Curve: &r.Review.Curves[i], number: i + 1, href: fmt.Sprint("#curve-", i+1)}
		c.detailed = c.number == asked || asked == 0 && c.number <= detailedCurves
		if !c.detailed {
			c.href = link.Query{Baseline: r.Link.Baseline, Curve: int64(c.number)}.URL(link.Run(r.Run.ID)) + c.href
		}
		curves = append(curves, c)
	}
	return curves
}

var curveColumn = cellColumn("Curve", func(c judgedCurve) views.Cell { return views.Cell{Text: c.Label, Href: c.href} })

func curvesSection(r *query.Run, all []judgedCurve) views.Section {
	if len(all) == 0 {
		return views.Section{}
	}
	section := views.Section{Title: "Curves"}
	notable := func(c judgedCurve) bool { return c.number <= unfoldedCurves || c.Verdict.Changed() || c.Coverage != "" }
	if len(all) > 1 {
		section.Table = curveTable(lists.Keep(all, notable), r.Review.Band)
	}
	if rest := lists.Keep(all, func(c judgedCurve) bool { return !notable(c) }); len(rest) > 0 {
		section.Sections = append(section.Sections, views.Section{
			ID:     "more-curves",
			Title:  words.Plural(len(rest), "more curve"),
			Text:   "unchanged, new or not comparable",
			Folded: true,
			Table:  curveTable(rest, r.Review.Band),
		})
	}
	for _, c := range all {
		if c.detailed {
			section.Sections = append(section.Sections, curveCard(r, c))
		}
	}
	return section
}

func curveTable(curves []judgedCurve, band float64) *views.Table {
	third := func(label string, i int) column[judgedCurve] {
		return changeColumn(label, 2*band, false, func(c judgedCurve) *float64 {
			if c.ThirdsPct == nil {
				return nil
			}
			return &c.ThirdsPct[i]
		})
	}
	change := optionalColumn("Change", func(c judgedCurve) (float64, bool) { return valueOf(c.ChangePct) })
	return tabulate(curves,
		cellColumn("Verdict", func(c judgedCurve) views.Cell { return verdictCell(c.Verdict) }),
		curveColumn,
		change.shownAs(func(c judgedCurve) views.Cell {
			if !c.Verdict.Changed() {
				return views.Cell{Text: c.Change()}
			}
			return views.Cell{Text: c.Change(), Tone: verdictTone(c.Verdict)}
		}),
		third("Low speed", 0),
		third("Middle", 1),
		third("High speed", 2),
		cellColumn("Points", func(c judgedCurve) views.Cell {
			text := fmt.Sprintf("%d (+%d −%d)", len(c.Run.Points), len(c.PointsAdded), len(c.PointsLost))
			if c.Coverage != "" {
				return views.Cell{Text: text + " loses coverage", Tone: views.Bad}
			}
			return views.Cell{Text: text}
		}),
		cellColumn("Baseline", func(c judgedCurve) views.Cell {
			if c.Baseline == nil {
				return views.Cell{Text: "none", Tone: views.Quiet}
			}
			return views.Cell{Text: c.Baseline.Run.Date, Href: c.Baseline.Run.Path()}
		}),
	)
}

func curveCard(r *query.Run, c judgedCurve) views.Section {
	id := fmt.Sprint("curve-", c.number)
	axes := curve.DefaultAxes(r.Catalog, c.Run.Scenario)
	chart := curveFigure(id+"-chart", "Frontiers", axes)
	draw := func(series views.Series, t *curve.Trace) {
		chart.Series = append(chart.Series, plot(series, t.Line(), t.Placed, axes))
	}
	draw(views.Series{ID: "run", Name: "This run", Style: views.RunStyle(0, 0)}, c.Run)
	explore := link.Query{Runs: []string{r.Run.ID}, Model: c.Model, Scenario: &c.Run.Scenario, Precisions: []string{c.Precision}}
	card := views.Section{
		ID:      id,
		Title:   c.Label,
		Badge:   c.Verdict.Title(),
		Tone:    verdictTone(c.Verdict),
		Text:    comparisonText(c.Curve),
		Figures: []*views.Figure{chart},
		Links:   []views.Link{{Text: "See it among all hardware", Href: explore.URL(link.Inference)}},
	}
	if c.Baseline == nil {
		return card
	}
	draw(views.Series{ID: "baseline", Name: "Baseline", Style: views.NeutralStyle()}, c.Baseline)
	card.Facts = baselineFacts(r.Run, c.Curve)
	if c.Method == review.ByOverlap {
		card.Figures = append(card.Figures, changeFigure(id+"-ratio", c.Curve, axes, r.Review.Band))
		card.Table = tabulate(c.Table,
			numberColumn("At tok/s/user", func(at review.Ratio) float64 { return at.Interactivity }),
			numberColumn("This run (tok/s/GPU)", func(at review.Ratio) float64 { return at.Run }),
			numberColumn("Baseline (tok/s/GPU)", func(at review.Ratio) float64 { return at.Baseline }),
			changeColumn("Change", r.Review.Band, false, func(at review.Ratio) *float64 { return &at.ChangePct }),
		)
	}
	return card
}

func baselineFacts(run *result.Run, c *review.Curve) []views.Fact {
	baseline := c.Baseline.Run
	days := int(result.DayStart(run.Date).Sub(result.DayStart(baseline.Date)).Hours() / 24)
	when := "the same day"
	if days > 0 {
		when = words.Plural(days, "day") + " before this run"
	} else if days < 0 {
		when = words.Plural(-days, "day") + " after this run"
	}
	facts := []views.Fact{{
		Name:  "Baseline",
		Value: fmt.Sprintf("Run %s of %s, %s", baseline.ID, baseline.Date, when),
		Href:  baseline.Path(),
	}}
	differences := review.Differences(c.Baseline.Points, c.Run.Points)
	if len(differences) == 0 {
		return append(facts, views.Fact{Name: "Setup", Value: "Same image, topology and GPU count"})
	}
	for _, d := range differences {
		facts = append(facts, views.Fact{Name: d.Aspect, Value: "was " + d.Sides[0] + "\nnow " + d.Sides[1]})
	}
	return facts
}

func comparisonText(c *review.Curve) string {
	if c.Baseline == nil {
		return "Nothing is published for this curve, so there is nothing to compare it with."
	}
	switch c.Method {
	case review.ByOverlap:
		lo, hi, _ := curve.Overlap(c.Run, c.Baseline)
		text := fmt.Sprintf("%s throughput per GPU at equal interactivity, from %s to %s tok/s/user",
			c.Change(), words.Number(lo), words.Number(hi))
		return words.Join(": ", text, c.Spread()) + "."
	case review.BySharedPoints:
		return fmt.Sprintf("The frontiers do not overlap. "+
			"On the %s of the same configuration and concurrency, throughput per GPU changes by %s.",
			words.Plural(len(c.PointsShared), "point"), c.Change())
	case review.ByDominance:
		return "The frontiers share no range and no point, but this run is " + c.Change() + "."
	}
	return "The frontiers share no range and no point, and neither is ahead on both axes."
}

// changeFigure draws the run against its baseline, along their overlap.
func changeFigure(id string, c *review.Curve, axes curve.Axes, band float64) *views.Figure {
	lo, hi, _ := curve.Overlap(c.Run, c.Baseline)
	series := views.Series{ID: "ratio", Name: "This run against the baseline", Style: views.RunStyle(0, 0)}
	for _, at := range c.RatiosAt(slices.Concat([]float64{lo}, curve.LogSteps(lo, hi, 80), []float64{hi})) {
		series.Line = append(series.Line, [2]float64{at.Interactivity, at.ChangePct})
	}
	for _, at := range c.Table {
		series.Marks = append(series.Marks, views.Mark{X: at.Interactivity, Y: at.ChangePct, Minor: true, Tip: []string{
			review.Percent(at.ChangePct) + " at " + words.Number(at.Interactivity) + " tok/s/user",
			"This run: " + words.Number(at.Run),
			"Baseline: " + words.Number(at.Baseline),
		}})
	}
	return &views.Figure{
		ID:     id,
		Title:  fmt.Sprintf("Change, with the ±%g%% noise band", band),
		X:      views.Axis{Title: axes.X.Title(), Tight: true},
		Y:      views.Axis{Title: "Throughput per GPU against the baseline", Suffix: "%"},
		Band:   band,
		Series: []views.Series{series},
	}
}
