package page

import (
	"fmt"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// pullCurvesSection draws the first few curves, or the one that the link asks for, and leads to the rest.
func pullCurvesSection(r *query.Pull) views.Section {
	if len(r.Curves) == 0 {
		return views.Section{}
	}
	section := views.Section{Title: "Curves"}
	if measured, drawn := len(r.Measured()), len(r.Drawn()); measured > drawn {
		section.Text = fmt.Sprintf("The charts hold the newest %d of the %d tries with points.", drawn, measured)
	}
	places := curvePlaces(len(r.Curves), r.Link, link.Pull(r.Number))
	newest := func(at curvePlace) query.TriedCurve {
		tries := r.Curves[at.number-1].Tries
		return tries[len(tries)-1]
	}
	if len(places) > 1 {
		section.Table = tabulate(places,
			cellColumn("Curve", func(at curvePlace) views.Cell { return views.Cell{Text: newest(at).Review.Label, Href: at.href} }),
			textColumn("Last measured by", func(at curvePlace) string { return newest(at).Try.Name() }),
			cellColumn("Against published", func(at curvePlace) views.Cell { return curveChangeCell(newest(at).Review) }),
			cellColumn("Against the try before", func(at curvePlace) views.Cell { return curveChangeCell(newest(at).Since) }),
		)
	}
	for _, at := range lists.Keep(places, func(at curvePlace) bool { return at.detailed }) {
		section.Sections = append(section.Sections, pullCurveCard(r.Curves[at.number-1], fmt.Sprint("curve-", at.number)))
	}
	return section
}

func pullCurveCard(c query.PullCurve, id string) views.Section {
	chart := curveFigure(id+"-chart", "Every try", c.Axes)
	chart.Subtitle = c.Label
	chart.LineLabels, chart.Wide = true, true
	for age := range c.Tries {
		tried := c.Tries[len(c.Tries)-1-age]
		series := views.Series{ID: "try-" + tried.Try.ID, Name: tried.Try.Name(), Style: views.RunStyle(age, age)}
		series.Note, series.Linked = "run "+runAndState(tried.Try.Run), age == 0
		if age > 0 {
			series.Width = 2
		}
		chart.Series = append(chart.Series, plot(series, tried.Trace, c.Axes))
	}
	newest := c.Tries[len(c.Tries)-1].Try
	card := views.Section{
		ID:      id,
		Title:   c.Label,
		Badge:   c.Verdict.Title(),
		Tone:    verdictTone(c.Verdict),
		Text:    words.Join(": ", fmt.Sprint("Try ", newest.Number), comparisonText(c.Curve, "")),
		Figures: []*views.Figure{chart},
	}
	if c.Published != nil {
		name := "Published " + c.Published.Run.Date
		if newest.Run.State == result.Official {
			name = "Replaced, of " + c.Published.Run.Date
		}
		series := views.Series{ID: "published", Name: name, Style: views.NeutralStyle()}
		chart.Series = append(chart.Series, plot(series, c.Published, c.Axes))
	}
	return card
}
