package page

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// inRepo gives the address of a path in a run's repository, if the run has a page.
func inRepo(run *result.Run, path string) string {
	repo, _, ok := strings.Cut(run.URL, "/actions/runs/")
	if !ok {
		return ""
	}
	return repo + path
}

func pullURL(run *result.Run) string { return inRepo(run, "/pull/"+strconv.Itoa(run.PR)) }

func present(facts ...views.Fact) []views.Fact {
	return lists.Keep(facts, func(f views.Fact) bool { return f.Value != "" })
}

// provenance says where a run's numbers came from.
func provenance(run *result.Run) []views.Fact {
	merge := "Published by merge"
	if run.State == result.Retracted {
		merge = "Reused by merge"
	}
	return present(
		views.Fact{Name: "Run", Value: words.Join(", ", run.ID, numbered("attempt", run.Attempt), run.Conclusion), Href: run.Path()},
		views.Fact{Name: "State", Value: words.Join(". ", words.Capital(string(run.State)), run.Reason)},
		views.Fact{Name: "Date", Value: words.Join(", started ", run.Date, stamp(run.StartedAt))},
		views.Fact{Name: "Repository", Value: run.Repo, Href: inRepo(run, "")},
		views.Fact{Name: "Pull request", Value: numbered("", run.PR), Href: pullURL(run)},
		views.Fact{Name: "Commit", Value: run.SHA, Href: inRepo(run, "/commit/"+run.SHA)},
		views.Fact{Name: "Workflow", Value: words.Join(" · ", run.Workflow, run.Event, run.Branch)},
		views.Fact{Name: merge, Value: run.MergeRunID, Href: link.Run(run.MergeRunID).URL()},
		views.Fact{Name: "Data from", Value: run.Credit},
	)
}

func sourceName(source result.Source) string {
	file := source.Artifact
	if source.File != source.Artifact {
		file = words.Join(" / ", source.Artifact, source.File)
	}
	return words.Join(", row ", file, numbered("", source.Row))
}

func skippedTable(rows []result.SkippedRow) *views.Table {
	rows = lists.Sorted(rows, func(a, b result.SkippedRow) int { return strings.Compare(string(b.Fate), string(a.Fate)) })
	return tabulate(rows,
		cellColumn("Fate", func(r result.SkippedRow) views.Cell {
			if r.Fate == result.Duplicate {
				return pill(string(r.Fate), views.Quiet)
			}
			return pill(string(r.Fate), views.Bad)
		}),
		proseColumn("Why", func(r result.SkippedRow) string { return r.Reason }),
		proseColumn("Row", func(r result.SkippedRow) string { return sourceName(r.Source) }),
	)
}

// rowSummary says what became of a run's rows.
func rowSummary(rows result.RowCounts) string {
	return fmt.Sprintf("%s read: %d kept, %d duplicate, %d failed, %d rejected.",
		words.Plural(rows.Read, "row"), rows.Kept, rows.Duplicate, rows.Failed, rows.Rejected)
}

func sourceSection(r *query.Run) views.Section {
	parts := titled(rowsSection(r), journalSection(r.Detail.Decisions), artifactsSection(r))
	return views.Section{Title: "Source", Facts: provenance(r.Run), Sections: parts}
}

func rowsSection(r *query.Run) views.Section {
	run := r.Run
	section := views.Section{ID: "rows", Title: "Rows", Text: rowSummary(run.Rows)}
	if len(r.Detail.Skipped) > 0 {
		section.Table = skippedTable(r.Detail.Skipped)
		section.Folded = run.Rows.Failed+run.Rows.Rejected == 0
	}
	if run.Points > 0 {
		section.Links = []views.Link{
			{Text: "Kept points as JSON", Href: link.RunAPI(run.ID, "points").URL()},
			{Text: "As CSV", Href: link.RunExport(run.ID)},
		}
	}
	return section
}

func journalSection(decisions []result.Decision) views.Section {
	if len(decisions) == 0 {
		return views.Section{}
	}
	return views.Section{Title: "Journal", Table: tabulate(decisions,
		textColumn("When", func(d result.Decision) string { return stamp(d.At) }),
		cellColumn("What", func(d result.Decision) views.Cell {
			if d.PointID != 0 {
				return views.Cell{Text: fmt.Sprint(d.Action, " point ", d.PointID), Href: link.Point(d.PointID).URL()}
			}
			return views.Cell{Text: words.Join(", ", d.Action, numbered("attempt", d.Attempt))}
		}),
		textColumn("Who", func(d result.Decision) string { return d.Actor }),
		proseColumn("Why", decisionGrounds),
	)}
}

func decisionGrounds(d result.Decision) string {
	if d.Forced == "" {
		return d.Reason
	}
	forced := "Forced past " + words.Plural(strings.Count(d.Forced, "\n")+1, "warning") + ":"
	return words.Join("\n", d.Reason, forced, d.Forced)
}

func isArchived(a result.Artifact) bool { return a.SHA256 != "" }

func artifactsSection(r *query.Run) views.Section {
	artifacts := r.Detail.Artifacts
	if len(artifacts) == 0 {
		return views.Section{}
	}
	table := tabulate(artifacts,
		cellColumn("Artifact", func(a result.Artifact) views.Cell {
			cell := views.Cell{Text: a.Name, Sub: readWith(a), Wrap: true}
			if isArchived(a) || !a.Expired {
				cell.Href = link.Artifact(r.Run.ID, a).URL()
			}
			return cell
		}),
		textColumn("Size", func(a result.Artifact) string { return byteSize(a.Size) }),
		textColumn("Attempt", func(a result.Artifact) string { return numberOrDash(float64(a.Attempt), a.Attempt > 0) }),
		textColumn("Kept", func(a result.Artifact) string {
			switch {
			case isArchived(a):
				return "archived"
			case a.Expired:
				return "expired"
			}
			return "on GitHub"
		}),
	)
	text := fmt.Sprintf("%d of %d archived.", lists.Count(artifacts, isArchived), len(artifacts))
	if slices.ContainsFunc(artifacts, func(a result.Artifact) bool { return !isArchived(a) && !a.Expired }) {
		text += " Those on GitHub are fetched when asked for."
	}
	return views.Section{Title: "Artifacts", Text: text, Folded: len(artifacts) > 8, Table: table}
}

// readWith says what an imported file was told, as the archive records it.
func readWith(a result.Artifact) string {
	reading, _ := result.ParseReading(a.Reading) // the run's problems name a damaged one
	var parts []string
	add := func(from string, fields map[string]string) {
		if len(fields) > 0 {
			pairs := lists.Map(slices.Sorted(maps.Keys(fields)), func(name string) string { return name + "=" + fields[name] })
			parts = append(parts, from+": "+strings.Join(pairs, " "))
		}
	}
	bare := reading.Given[""]
	add(string(result.GivenForFile), bare.Typed)
	add(string(result.GivenByName), bare.Named)
	add(string(result.GivenByLog), bare.Logged)
	add("given at its import", reading.Set)
	add("columns", reading.Columns)
	if reading.Decimal != "" {
		parts = append(parts, "decimal "+reading.Decimal)
	}
	return words.Capital(strings.Join(parts, "; "))
}
