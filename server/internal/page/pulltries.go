package page

import (
	"fmt"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

func newestFirst(tries []*query.Try) []*query.Try {
	return lists.Sorted(tries, func(a, b *query.Try) int { return b.Number - a.Number })
}

func triesSection(r *query.Pull) views.Section {
	if len(r.Tries)+len(r.Idle) == 0 {
		return views.Section{}
	}
	section := views.Section{Title: "Tries"}
	if len(r.Tries) > 0 {
		section.Text = "Changes are of throughput per GPU. Each run's review says where on the curve they were measured."
		section.Table = triesTable(r)
	}
	if len(r.Idle) > 0 {
		section.Sections = []views.Section{{
			ID:     "idle",
			Title:  words.Plural(len(r.Idle), "other run"),
			Text:   "skipped, cancelled before any result, or with nothing to measure",
			Folded: true,
			Table: tabulate(r.Idle,
				cellColumn("Run", func(s result.Sweep) views.Cell { return views.Cell{Text: s.ID, Href: link.Run(s.ID).URL()} }),
				textColumn("Commit", func(s result.Sweep) string { return result.ShortSHA(s.SHA) }),
				textColumn("Started", func(s result.Sweep) string { return stamp(s.CreatedAt) }),
				textColumn("Ended as", func(s result.Sweep) string { return s.Conclusion }),
			),
		}}
	}
	return section
}

func triesTable(r *query.Pull) *views.Table {
	tries := newestFirst(r.Tries)
	table := tabulate(tries,
		cellColumn("Try", func(t *query.Try) views.Cell {
			return views.Cell{Text: t.Name(), Sub: "run " + t.ID, Href: link.Run(t.ID).URL()}
		}),
		cellColumn("Decision", tryDecision),
		cellColumn("Against published", func(t *query.Try) views.Cell { return runChangeCell(t.Review, publishedName(r, t)) }),
		cellColumn("Against the try before", func(t *query.Try) views.Cell {
			if t.Previous == nil {
				return views.Cell{Text: dash}
			}
			return runChangeCell(t.Since, fmt.Sprint("against try ", t.Previous.Number))
		}),
		cellColumn("Jobs", tryJobs),
		cellColumn("Commit", func(t *query.Try) views.Cell {
			switch {
			case t.InPull == nil:
				return views.Cell{Text: "not known", Tone: views.Quiet}
			case *t.InPull:
				return views.Cell{Text: "in the PR"}
			}
			return pill("left the PR", views.Warn)
		}),
		cellColumn("State", func(t *query.Try) views.Cell {
			cell := views.Cell{Text: dash}
			if t.Run != nil {
				cell = stateCell(t.Run)
			}
			if t.ID == r.ChosenRunID {
				cell.Sub = "chosen by " + r.Known.Reuse.Command
			}
			return cell
		}),
		textColumn("Started", func(t *query.Try) string { return stamp(t.CreatedAt) }),
	)
	if at := slices.Index(tries, r.Lead); at >= 0 {
		table.Rows[at].Current = true
	}
	return table
}

func tryDecision(t *query.Try) views.Cell {
	switch {
	case !t.HasOutcome():
		return views.Cell{Text: "It " + t.Lacks(), Tone: views.Quiet}
	case t.Run.State == result.Retracted:
		return pill("Retracted", views.Bad)
	}
	cell := pill(t.Review.Decision.Title(), reviewTone(t.Review))
	if !t.Run.Finished() {
		cell.Sub = "still running"
	}
	return cell
}

// publishedName says so where what is published is by now another try of the same pull request.
func publishedName(r *query.Pull, t *query.Try) string {
	for _, c := range t.Curves() {
		for _, other := range r.Tries {
			if id := c.Review.BaselineRunID; id != nil && *id == other.ID {
				return fmt.Sprintf("against try %d, which is published", other.Number)
			}
		}
	}
	return ""
}

// runChangeCell gives a review's verdict, with its figure if it is of one curve.
func runChangeCell(judged *review.Review, against string) views.Cell {
	if judged == nil || len(judged.Curves) == 0 {
		return views.Cell{Text: dash}
	}
	cell := curveChangeCell(&judged.Curves[0])
	if n := len(judged.Curves); n > 1 {
		cell = verdictCell(judged.Verdict)
		cell.Sub = fmt.Sprintf("%d of %d curves", judged.Count(judged.Verdict), n)
		if judged.Verdict == review.Mixed {
			cell.Sub = fmt.Sprintf("%d better, %d worse, %d both",
				judged.Count(review.Better), judged.Count(review.Worse), judged.Count(review.Mixed))
		}
	}
	cell.Sub = words.Join(" ", cell.Sub, against)
	return cell
}

func curveChangeCell(c *review.Curve) views.Cell {
	if c == nil {
		return views.Cell{Text: dash}
	}
	cell := verdictCell(c.Verdict)
	if c.Verdict != review.New {
		cell.Sub = c.Change()
	}
	return cell
}

func tryJobs(t *query.Try) views.Cell {
	jobs := result.LastAttempts(t.Detail.Jobs)
	if len(jobs) == 0 {
		return views.Cell{Text: dash}
	}
	cell := views.Cell{Text: jobCounts(jobs), Href: t.Run.Path() + "#jobs"}
	if t.Run.Attempt > 1 {
		cell.Sub = fmt.Sprint("by attempt ", t.Run.Attempt)
	}
	return cell
}

// triesInDetail gives each try's failed jobs, its curves' changes, and what changed in its launch. Only the lead's are open.
func triesInDetail(r *query.Pull) views.Section {
	section := views.Section{ID: "changes", Title: "What each try changed"}
	for _, t := range newestFirst(r.Tries) {
		part := views.Section{ID: fmt.Sprint("try-", t.Number), Title: t.Name(), Folded: t != r.Lead && r.Lead != nil}
		if failed := lists.Keep(result.LastAttempts(t.Detail.Jobs), result.Job.Failed); len(failed) > 0 {
			part.Sections = []views.Section{{ID: part.ID + "-jobs", Title: "Failed jobs", Table: jobTable(t.Run, failed)}}
		}
		if curves := t.Curves(); len(curves) > 1 {
			part.Table = tabulate(curves,
				textColumn("Curve", func(c query.TriedCurve) string { return c.Review.Label }),
				cellColumn("Against published", func(c query.TriedCurve) views.Cell { return curveChangeCell(c.Review) }),
				cellColumn("Against the try before", func(c query.TriedCurve) views.Cell { return curveChangeCell(c.Since) }),
			)
		}
		if t.LaunchSince != nil {
			part.Sections = append(part.Sections, trySince(t.Since, t.LaunchSince, part.ID+"-since", fmt.Sprint("try ", t.Previous.Number)))
		}
		if t.Launch != nil && len(t.Review.Curves) > 0 {
			part.Sections = append(part.Sections, trySince(t.Review, t.Launch, part.ID+"-published", "the published curve"))
		}
		if part.Table != nil || len(part.Sections) > 0 {
			section.Sections = append(section.Sections, part)
		}
	}
	if len(section.Sections) == 0 {
		return views.Section{}
	}
	return section
}

// curveChange is one row of a table of what differs from a baseline.
type curveChange struct{ curve, name, values, where string }

// trySince sets out how a try's setup and launch differ from one baseline's.
func trySince(judged *review.Review, e *query.Explanation, id, against string) views.Section {
	section := views.Section{ID: id, Title: "Against " + against}
	var rows []curveChange
	for _, c := range e.Curves {
		text := c.LaunchText()
		if len(judged.Curves) > 1 {
			text = c.Label + ": " + text
		}
		section.Notes = append(section.Notes, text)
		if c.Baseline == nil {
			continue
		}
		for _, d := range review.Differences(c.Baseline.Points, c.Run.Points) {
			rows = append(rows, curveChange{curve: c.Label, name: d.Aspect, values: d.Sides[0] + " → " + d.Sides[1]})
		}
		for _, change := range c.Launch.Changes {
			rows = append(rows, curveChange{curve: c.Label, name: change.Name, values: change.Values(), where: change.Where})
		}
	}
	if e.LeftOut > 0 {
		section.Notes = append(section.Notes, "This leaves out "+words.Plural(e.LeftOut, "curve")+"; the run's review has them.")
	}
	if len(rows) == 0 {
		return section
	}
	columns := []column[curveChange]{
		cellColumn("Setup, flag or variable", func(c curveChange) views.Cell { return pill(c.name, views.Quiet) }),
		cellColumn("Before → this try", func(c curveChange) views.Cell { return views.Cell{Text: c.values, Sub: c.where, Wrap: true} }),
	}
	if len(judged.Curves) > 1 {
		columns = append(columns, proseColumn("Curve", func(c curveChange) string { return c.curve }))
	}
	section.Table = tabulate(rows, columns...)
	section.Table.Stacked = true
	return section
}
