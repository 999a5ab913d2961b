package page

import (
	"fmt"
	"math"
	"slices"
	"strconv"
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

func curveCard(r *query.Run, c judgedCurve) views.Section {
	id := fmt.Sprint("curve-", c.number)
	axes := c.Axes
	chart := curveFigure(id+"-chart", "Frontiers", axes)
	chart.Subtitle = c.Label
	draw := func(series views.Series, t *curve.Trace) {
		chart.Series = append(chart.Series, plot(series, t, axes))
	}
	draw(views.Series{ID: "run", Name: "This run", Note: runAndState(r.Run), Style: views.RunStyle(0, 0)}, c.Run)
	explore := link.Query{Runs: []string{r.Run.ID}, Model: c.Model, Scenario: &c.Run.Scenario, Precisions: []string{c.Precision}}
	card := views.Section{
		ID:      id,
		Title:   c.Label,
		Badge:   c.Verdict.Title(),
		Tone:    verdictTone(c.Verdict),
		Text:    comparisonText(c.Curve, r.Review.Against()),
		Figures: []*views.Figure{chart},
		Links:   []views.Link{{Text: "See it among all hardware", Href: explore.URL(link.Inference)}},
	}
	if r.Run.State == result.Retracted {
		card.Tone = views.Quiet
	}
	card.Facts = replacedFacts(c.Curve)
	if c.Baseline == nil {
		return card
	}
	draw(views.Series{ID: "baseline", Name: "Baseline", Note: datedRun(c.Baseline.Run), Style: views.NeutralStyle()}, c.Baseline)
	card.Facts = append(baselineFacts(r.Run, c.Curve), card.Facts...)
	if c.Method == review.ByOverlap {
		card.Figures = append(card.Figures, changeFigure(id+"-ratio", c.Curve, r.Review.Band))
		card.Table = tabulate(c.Table,
			numberColumn("At tok/s/user", func(at review.Ratio) float64 { return at.Interactivity }),
			numberColumn("This run (tok/s/GPU)", func(at review.Ratio) float64 { return at.Run }),
			numberColumn("Baseline (tok/s/GPU)", func(at review.Ratio) float64 { return at.Baseline }),
			changeColumn("Drawn change", math.Inf(1), false, func(at review.Ratio) *float64 { return &at.DrawnChangePct }),
			changeColumn("Backed change", r.Review.Band, false, func(at review.Ratio) *float64 { return &at.ChangePct }),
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

// replacedFacts name the published curve, when the baseline is another.
func replacedFacts(c *review.Curve) []views.Fact {
	replaced := c.Publishing().Baseline
	if replaced == nil || c.Baseline != nil && c.Baseline.Run == replaced.Run {
		return nil
	}
	run := replaced.Run
	return []views.Fact{{Name: "Publishing replaces", Value: "Run " + run.ID + " of " + run.Date, Href: run.Path()}}
}

func comparisonText(c *review.Curve, against string) string {
	switch {
	case c.Baseline == nil && against != "":
		return "The chosen baseline, " + against + ", has no such curve."
	case c.Baseline == nil:
		return "Nothing is published for this curve, so there is nothing to compare it with."
	case c.OtherDataset():
		return fmt.Sprintf("This run replays %s, and its baseline %s, so their numbers cannot be compared.",
			strings.Join(c.Run.Datasets(), " and "), strings.Join(c.Baseline.Datasets(), " and "))
	case c.Method == review.ByOverlap:
		return overlapText(c)
	case c.Method == review.BySharedPoints:
		return fmt.Sprintf("The frontiers do not overlap. "+
			"On the %s of the same configuration and concurrency, throughput per GPU changes by %s.",
			words.Plural(len(c.PointsShared), "point"), c.Change())
	case c.Method == review.ByDominance:
		return "The frontiers share no range and no point, but this run is " + c.Change() + "."
	}
	return "The frontiers share no range and no point, and neither is ahead on both axes."
}

func overlapText(c *review.Curve) string {
	lo, hi, _ := curve.Overlap(c.Run, c.Baseline)
	text := fmt.Sprintf("%s throughput per GPU at equal %s, from %s to %s tok/s/user",
		c.Change(), c.AxisName(), words.Number(lo), words.Number(hi))
	text = words.Join(": ", text, c.Spread()) + "."
	if partlyDrawn(c.ChangePct, c.DrawnChangePct) {
		text += " The lines alone read " + review.Percent(*c.DrawnChangePct) + ", but only what measured points back is counted."
	}
	return text
}

// changeFigure draws the run against its baseline along their overlap: what measured
// points back, what the lines alone give, and the points themselves.
func changeFigure(id string, c *review.Curve, band float64) *views.Figure {
	lo, hi, _ := curve.Overlap(c.Run, c.Baseline)
	backed := views.Series{ID: "backed", Name: "Backed", Style: views.RunStyle(0, 0)}
	drawn := views.Series{ID: "drawn", Name: "Only drawn", Style: views.RunStyle(2, 0)}
	drawn.Width = 1.5
	ofRun := views.Series{ID: "run", Name: "Run's points", Style: views.RunStyle(0, 0), Marks: changeMarks(c, c.Run)}
	ofBaseline := views.Series{ID: "baseline", Name: "Baseline's", Style: views.NeutralStyle(), Marks: changeMarks(c, c.Baseline)}
	// Both lines bend at the measured points.
	bends := lists.Map(slices.Concat(ofRun.Marks, ofBaseline.Marks), func(m views.Mark) float64 { return m.X })
	for _, at := range c.RatiosAt(lists.Set(slices.Concat(bends, curve.LogSteps(lo, hi, 80)))) {
		backed.Line = append(backed.Line, [2]float64{at.Interactivity, at.ChangePct})
		drawn.Line = append(drawn.Line, [2]float64{at.Interactivity, at.DrawnChangePct})
	}
	return &views.Figure{
		ID:       id,
		Subtitle: c.Label + ", against run " + datedRun(c.Baseline.Run),
		Title:    fmt.Sprintf("Change, ±%g%% is noise", band),
		X:        views.Axis{Title: c.Axes.X.Title(), Tight: true},
		Y:        views.Axis{Title: "Throughput per GPU against the baseline", Suffix: "%"},
		Band:     band,
		Series:   []views.Series{backed, drawn, ofRun, ofBaseline},
	}
}

// changeMarks places those of one side's frontier points that lie inside the other's range.
func changeMarks(c *review.Curve, side *curve.Trace) []views.Mark {
	lo, hi, _ := curve.Overlap(c.Run, c.Baseline)
	inside := curve.EvenSample(lists.Keep(side.Frontier, func(p *curve.Placed) bool { return p.X >= lo && p.X <= hi }), maxMarks)
	var marks []views.Mark
	for i, at := range c.RatiosAt(lists.Map(inside, func(p *curve.Placed) float64 { return p.X })) {
		p := inside[i]
		marks = append(marks, views.Mark{X: p.X, Y: at.DrawnChangePct, Href: link.Point(p.ID).URL(), Tip: []string{
			review.Percent(at.DrawnChangePct) + " at " + words.Number(p.X) + " tok/s/user",
			"Backed: " + review.Percent(at.ChangePct),
			"This run: " + words.Number(at.Run),
			"Baseline: " + words.Number(at.Baseline),
			"Measured: " + p.Setup() + " concurrency " + strconv.Itoa(p.Conc),
		}})
	}
	return marks
}
