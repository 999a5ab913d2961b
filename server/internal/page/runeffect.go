package page

import (
	"fmt"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

// effectSection lists the points that publishing a run drops, adds and measures again.
func effectSection(r *query.Run, all []judgedCurve) views.Section {
	if len(all) == 0 {
		return views.Section{}
	}
	subject := "Publishing this run"
	if r.Run.State == result.Official {
		subject = "Published, this run"
	}
	section := views.Section{ID: "effect", Title: "Net effect", Text: effectSentence(subject, r.Review.Publishing())}
	detailed := lists.Keep(all, func(c judgedCurve) bool { return c.detailed })
	for _, c := range detailed {
		section.Sections = append(section.Sections, views.Section{
			ID:     fmt.Sprint("effect-", c.number),
			Title:  c.Label,
			Text:   words.Capital(c.Effect()) + ".",
			Folded: len(detailed) > 1 && len(c.PointsLost) == 0,
			Table:  effectTable(c.Publishing(), r.Review.Band),
		})
	}
	reshaped := lists.Keep(all, func(c judgedCurve) bool { return !c.detailed && len(c.PointsLost)+len(c.PointsAdded) > 0 })
	if len(reshaped) > 0 {
		section.Sections = append(section.Sections, views.Section{
			ID:     "effect-more",
			Title:  words.Plural(len(reshaped), "other curve") + " that gain or lose points",
			Folded: len(reshaped) > unfoldedCurves,
			Table:  tabulate(reshaped, curveColumn, proseColumn("Effect", judgedCurve.Effect)),
		})
	}
	return section
}

func effectSentence(subject string, judged *review.Review) string {
	var lost, added, again int
	for _, c := range judged.Curves {
		lost += len(c.PointsLost)
		added += len(c.PointsAdded)
		again += len(c.PointsShared)
	}
	return fmt.Sprintf("%s drops %s, adds %d and measures %d again.", subject, words.Plural(lost, "point"), added, again)
}

// pointEffect is a point that is dropped, added or measured again. Only the last has changes.
type pointEffect struct {
	review.PointRef
	what                                        views.Cell
	tputPct, interactivityPct, ttftPct, tpotPct *float64
}

func effectTable(c *review.Curve, band float64) *views.Table {
	var rows []pointEffect
	for _, p := range c.PointsLost {
		rows = append(rows, pointEffect{PointRef: p, what: pill("dropped", views.Bad)})
	}
	for _, p := range c.PointsAdded {
		rows = append(rows, pointEffect{PointRef: p, what: pill("added", views.Info)})
	}
	for _, p := range c.PointsShared {
		rows = append(rows, pointEffect{
			PointRef:         p.PointRef,
			what:             pill("measured again", views.Quiet),
			tputPct:          &p.TputPct,
			interactivityPct: p.InteractivityPct,
			ttftPct:          p.TTFTPct,
			tpotPct:          p.TPOTPct,
		})
	}
	return tabulate(rows,
		cellColumn("Point", func(p pointEffect) views.Cell { return p.what }),
		cellColumn("Topology", func(p pointEffect) views.Cell { return views.Cell{Text: p.Setup, Href: link.Point(p.ID).URL()} }),
		numberColumn("Concurrency", func(p pointEffect) int { return p.Conc }),
		numberColumn("GPUs", func(p pointEffect) int { return p.GPUs }),
		numberColumn("tok/s/GPU", func(p pointEffect) float64 { return p.Tput }),
		optionalColumn("tok/s/user", func(p pointEffect) (float64, bool) { return valueOf(p.Interactivity) }),
		changeColumn("Throughput", band, false, func(p pointEffect) *float64 { return p.tputPct }),
		changeColumn("Interactivity", band, false, func(p pointEffect) *float64 { return p.interactivityPct }),
		changeColumn("TTFT", band, true, func(p pointEffect) *float64 { return p.ttftPct }),
		changeColumn("TPOT", band, true, func(p pointEffect) *float64 { return p.tpotPct }),
	)
}
