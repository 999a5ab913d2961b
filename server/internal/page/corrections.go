package page

import (
	"fmt"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// What is missing from the charts goes first, and what changes nothing last.
var correctionOrder = []result.CorrectionKind{
	result.Purged, result.Replaced, result.Rescaled, result.Relabelled, result.Added, result.Unlisted,
}

// correctionsSection lists where a mirrored dashboard and a run's artifacts differ.
func correctionsSection(r *query.Run) views.Section {
	all := lists.Sorted(r.Detail.Corrections, func(a, b result.Correction) int {
		return slices.Index(correctionOrder, a.Kind) - slices.Index(correctionOrder, b.Kind)
	})
	if len(all) == 0 {
		return views.Section{}
	}
	run := r.Run
	text := fmt.Sprintf("The run's artifacts and the rows mirrored from %s differ in %s. ",
		run.Corrections.Source, words.Plural(len(all), "place"))
	if all[0].Kind == result.Purged {
		text += "A point counts as purged when the source's history of its model and scenario lacks it. "
	}
	if run.Corrections.Overruled {
		text += fmt.Sprintf("A maintainer chose the artifacts; “curvehouse use-source %s” undoes that.", run.ID)
	} else {
		text += "A maintainer can restore a purged point on its page, "
		text += fmt.Sprintf("or overrule the source with “curvehouse use-artifacts %s”.", run.ID)
	}
	return views.Section{ID: "corrections", Title: "Corrections", Text: text, Table: correctionsTable(all)}
}

func correctionsTable(all []result.Correction) *views.Table {
	return tabulate(all,
		cellColumn("Difference", func(c result.Correction) views.Cell {
			if c.Followed {
				return pill(string(c.Kind), views.Warn)
			}
			return pill(string(c.Kind), views.Quiet)
		}),
		cellColumn("Row", func(c result.Correction) views.Cell {
			cell := views.Cell{Text: c.Row, Wrap: true}
			if c.PointID != 0 {
				cell.Href = link.Point(c.PointID).URL()
			} else if c.EvalID != 0 {
				cell.Href = link.Samples(c.EvalID)
			}
			return cell
		}),
		textColumn("The artifacts", func(c result.Correction) string { return c.Artifacts }),
		proseColumn("The source", func(c result.Correction) string { return c.Source }),
		textColumn("Shown as in", func(c result.Correction) string {
			if c.Followed {
				return "the source"
			}
			return "the artifacts"
		}),
	)
}

func correctionActions(r *query.Run) []views.Action {
	var actions []views.Action
	corrections := r.Run.Corrections
	restored := slices.ContainsFunc(r.Detail.Corrections, func(c result.Correction) bool { return c.Kind == result.Purged && !c.Followed })
	if corrections.Overruled || restored {
		actions = append(actions, runAction(r.Run, "Follow the source", "use-source"))
	}
	if !corrections.Overruled && corrections.Followed > 0 {
		actions = append(actions, runAction(r.Run, "Use the artifacts", "use-artifacts"))
	}
	return actions
}

func pointCorrections(r *query.Point) []views.Alert {
	run := r.Point.Run
	own := lists.Keep(r.Detail.Corrections, func(c result.Correction) bool { return c.PointID == r.Point.ID && c.Kind != result.Unlisted })
	return lists.Map(own, func(c result.Correction) views.Alert {
		outcome := "It is shown as in the artifacts."
		if c.Followed {
			outcome = "The source's word stands."
		}
		return views.Alert{
			Tone:  views.Warn,
			Badge: string(c.Kind),
			Text:  fmt.Sprintf("In the run's artifacts: %s. At %s: %s. %s", c.Artifacts, run.Corrections.Source, c.Source, outcome),
			Links: []views.Link{{Text: "Details", Href: run.Path() + "#corrections"}},
		}
	})
}
