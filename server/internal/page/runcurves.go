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

// curvePlace is where one of a page's curves stands.
type curvePlace struct {
	// number counts from 1, and href leads to the curve's card.
	number int
	href   string
	// detailed says that its card is on this page.
	detailed bool
}

// curvePlaces gives cards to the first few of so many curves, or to the one that the link asks for.
func curvePlaces(n int, q link.Query, page link.Page) []curvePlace {
	asked := int(q.Curve)
	if asked > n {
		asked = 0
	}
	places := make([]curvePlace, n)
	for i := range places {
		at := curvePlace{number: i + 1, href: fmt.Sprint("#curve-", i+1)}
		at.detailed = at.number == asked || asked == 0 && at.number <= detailedCurves
		if !at.detailed {
			at.href = link.Query{Repo: q.Repo, Baseline: q.Baseline, Curve: int64(at.number)}.URL(page) + at.href
		}
		places[i] = at
	}
	return places
}

// judgedCurve is a curve of a review with its place on the page.
type judgedCurve struct {
	*review.Curve
	curvePlace
}

func judgedCurves(r *query.Run) []judgedCurve {
	return lists.Map(curvePlaces(len(r.Review.Curves), r.Link, link.Run(r.Run.ID)), func(at curvePlace) judgedCurve {
		return judgedCurve{Curve: &r.Review.Curves[at.number-1], curvePlace: at}
	})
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
	return tabulate(curves,
		cellColumn("Verdict", func(c judgedCurve) views.Cell { return verdictCell(c.Verdict) }),
		curveColumn,
		figureColumn("Change", func(c judgedCurve) views.Cell {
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
