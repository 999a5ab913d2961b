package page

import (
	"fmt"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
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
			text := fmt.Sprintf("%d (+%d −%d)", len(c.Publishing().Run.Points), len(c.PointsAdded), len(c.PointsLost))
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
