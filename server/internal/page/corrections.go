package page

import (
	"fmt"
	"slices"

	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// correctionNotice says whose word stands where a mirrored dashboard and a run's artifacts differ.
func correctionNotice(run *result.Run) string {
	switch c := run.Corrections; {
	case c.Overruled:
		return fmt.Sprintf("Run %s is shown as its artifacts have it, by a maintainer's choice. It differs from what %s published.", run.ID, c.Source)
	case c.Followed > 0:
		return fmt.Sprintf("Run %s follows %s, and not its own artifacts, in %s.", run.ID, c.Source, plural(c.Followed, "place"))
	}
	return ""
}

func (v *runPage) corrections() views.Section {
	all := slices.Clone(v.detail.Corrections)
	if len(all) == 0 {
		return views.Section{}
	}
	// What is missing from the charts goes first, and what changes nothing last.
	order := []result.CorrectionKind{result.Purged, result.Replaced, result.Rescaled, result.Relabelled, result.Added, result.Unlisted}
	slices.SortStableFunc(all, func(a, b result.Correction) int { return slices.Index(order, a.Kind) - slices.Index(order, b.Kind) })
	text := fmt.Sprintf("The run's artifacts and the rows mirrored from %s differ in %s. ", v.run.Corrections.Source, plural(len(all), "place"))
	if all[0].Kind == result.Purged {
		text += "A point counts as purged when the source's history of its model and scenario lacks it. "
	}
	if v.run.Corrections.Overruled {
		text += fmt.Sprintf("A maintainer chose the artifacts; “curvehouse use-source %s” undoes that.", v.run.ID)
	} else {
		text += fmt.Sprintf("A maintainer can restore a purged point on its page, or overrule the source with “curvehouse use-artifacts %s”.", v.run.ID)
	}
	return views.Section{ID: "corrections", Title: "Corrections", Text: text, Table: tabulate(all,
		column[result.Correction]{label: "Difference", cell: func(c result.Correction) views.Cell {
			return views.Cell{Text: string(c.Kind), Badge: true, Tone: choose(c.Followed, views.Warn, views.Quiet)}
		}},
		column[result.Correction]{label: "Row", cell: func(c result.Correction) views.Cell {
			return views.Cell{Text: c.Row, Wrap: true, Href: choose(c.PointID != 0, pointPath(c.PointID), choose(c.EvalID != 0, samplesPath(c.EvalID), ""))}
		}},
		textColumn("", "The artifacts", func(c result.Correction) string { return c.Artifacts }),
		column[result.Correction]{label: "The source", cell: func(c result.Correction) views.Cell { return views.Cell{Text: c.Source, Wrap: true} }},
		textColumn("", "Shown as in", func(c result.Correction) string { return choose(c.Followed, "the source", "the artifacts") }))}
}

func (v *runPage) correctionActions() []views.Action {
	var actions []views.Action
	restored := slices.ContainsFunc(v.detail.Corrections, func(c result.Correction) bool { return c.Kind == result.Purged && !c.Followed })
	if v.run.Corrections.Overruled || restored {
		actions = append(actions, runAction(v.run, "Follow the source", "use-source"))
	}
	if !v.run.Corrections.Overruled && v.run.Corrections.Followed > 0 {
		actions = append(actions, runAction(v.run, "Use the artifacts", "use-artifacts"))
	}
	return actions
}

func (v *pointPage) corrections() []views.Alert {
	own := keep(v.detail.Corrections, func(c result.Correction) bool { return c.PointID == v.point.ID && c.Kind != result.Unlisted })
	return mapped(own, func(c result.Correction) views.Alert {
		text := fmt.Sprintf("In the run's artifacts: %s. At %s: %s. %s", c.Artifacts, v.point.Run.Corrections.Source, c.Source,
			choose(c.Followed, "The source's word stands.", "It is shown as in the artifacts."))
		return views.Alert{Tone: views.Warn, Badge: string(c.Kind), Text: text, Links: []views.Link{{Text: "Details", Href: v.point.Run.Path() + "#corrections"}}}
	})
}
