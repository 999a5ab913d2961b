package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// repoURL gives the address of a run's repository, if the run has a page.
func repoURL(run *result.Run) string {
	base, _, ok := strings.Cut(run.URL, "/actions/runs/")
	return choose(ok, base, "")
}

func linkInRepo(run *result.Run, path string) string {
	return choose(repoURL(run) == "", "", repoURL(run)+path)
}

func present(facts ...views.Fact) []views.Fact {
	return keep(facts, func(f views.Fact) bool { return f.Value != "" })
}

// provenance says where a run's numbers came from.
func provenance(run *result.Run) []views.Fact {
	return present(
		views.Fact{Name: "Run", Value: joinPresent(", ", run.ID, choose(run.Attempt > 0, fmt.Sprint("attempt ", run.Attempt), ""), run.Conclusion), Href: run.Path()},
		views.Fact{Name: "State", Value: joinPresent(". ", capital(string(run.State)), run.Reason)},
		views.Fact{Name: "Date", Value: joinPresent(", started ", run.Date, stamp(run.StartedAt))},
		views.Fact{Name: "Repository", Value: run.Repo, Href: repoURL(run)},
		views.Fact{Name: "Pull request", Value: choose(run.PR > 0, fmt.Sprint(run.PR), ""), Href: linkInRepo(run, fmt.Sprint("/pull/", run.PR))},
		views.Fact{Name: "Commit", Value: run.SHA, Href: linkInRepo(run, "/commit/"+run.SHA)},
		views.Fact{Name: "Workflow", Value: joinPresent(" · ", run.Workflow, run.Event, run.Branch)},
		views.Fact{Name: "Published by merge", Value: run.MergeRunID, Href: "/runs/" + run.MergeRunID},
		views.Fact{Name: "Data from", Value: run.Credit})
}

// ArtifactKey names an artifact in its download's path.
func ArtifactKey(a result.Artifact) string { return choose(a.ID != 0, fmt.Sprint(a.ID), a.SHA256) }

func artifactPath(run *result.Run, a result.Artifact) string {
	return run.Path() + "/artifacts/" + ArtifactKey(a)
}

func sourceName(source result.Source) string {
	return joinPresent(", row ", joinPresent(" / ", source.Artifact, choose(source.File == source.Artifact, "", source.File)), choose(source.Row > 0, fmt.Sprint(source.Row), ""))
}

func skippedTable(rows []result.SkippedRow) *views.Table {
	rows = slices.Clone(rows)
	slices.SortStableFunc(rows, func(a, b result.SkippedRow) int { return strings.Compare(string(b.Fate), string(a.Fate)) })
	return tabulate(rows,
		column[result.SkippedRow]{label: "Fate", cell: func(r result.SkippedRow) views.Cell {
			return views.Cell{Text: string(r.Fate), Badge: true, Tone: choose(r.Fate == result.Duplicate, views.Quiet, views.Bad)}
		}},
		column[result.SkippedRow]{label: "Why", cell: func(r result.SkippedRow) views.Cell { return views.Cell{Text: r.Reason, Wrap: true} }},
		column[result.SkippedRow]{label: "Row", cell: func(r result.SkippedRow) views.Cell { return views.Cell{Text: sourceName(r.Source), Wrap: true} }})
}

// RowSummary says what became of a run's rows.
func RowSummary(rows result.RowCounts) string {
	return fmt.Sprintf("%s read: %d kept, %d duplicate, %d failed, %d rejected.", plural(rows.Read, "row"), rows.Kept, rows.Duplicate, rows.Failed, rows.Rejected)
}

func byteSize(n int64) string {
	for _, unit := range []struct {
		name string
		size int64
	}{{" GiB", 1 << 30}, {" MiB", 1 << 20}, {" KiB", 1 << 10}} {
		if n >= unit.size {
			return fmt.Sprintf("%.1f%s", float64(n)/float64(unit.size), unit.name)
		}
	}
	return fmt.Sprint(n, " B")
}

func (v *runPage) source() views.Section {
	run := v.run
	rows := views.Section{ID: "rows", Title: "Rows", Text: RowSummary(run.Rows)}
	if len(v.detail.Skipped) > 0 {
		rows.Table, rows.Folded = skippedTable(v.detail.Skipped), run.Rows.Failed+run.Rows.Rejected == 0
	}
	if run.Points > 0 {
		rows.Links = []views.Link{{Text: "Kept points as JSON", Href: "/api/v1" + run.Path() + "/points"}, {Text: "As CSV", Href: "/api/v1/export?format=csv&run=" + run.ID}}
	}
	section := views.Section{Title: "Source", Facts: provenance(run), Sections: []views.Section{rows}}
	if len(v.detail.Decisions) > 0 {
		section.Sections = append(section.Sections, views.Section{Title: "Journal", Table: tabulate(v.detail.Decisions,
			textColumn("", "When", func(d result.Decision) string { return stamp(d.At) }),
			column[result.Decision]{label: "What", cell: func(d result.Decision) views.Cell {
				if d.PointID != 0 {
					return views.Cell{Text: fmt.Sprint(d.Action, " point ", d.PointID), Href: pointPath(d.PointID)}
				}
				return views.Cell{Text: d.Action + choose(d.Attempt > 0, fmt.Sprint(", attempt ", d.Attempt), "")}
			}},
			textColumn("", "Who", func(d result.Decision) string { return d.Actor }),
			column[result.Decision]{label: "Why", cell: func(d result.Decision) views.Cell { return views.Cell{Text: d.Reason, Wrap: true} }})})
	}
	if artifacts := v.detail.Artifacts; len(artifacts) > 0 {
		archived := len(keep(artifacts, func(a result.Artifact) bool { return a.SHA256 != "" }))
		section.Sections = append(section.Sections, views.Section{Title: "Artifacts", Text: fmt.Sprintf("%d of %d archived; the rest are fetched when asked for.", archived, len(artifacts)),
			Folded: len(artifacts) > 8, Table: tabulate(artifacts,
				column[result.Artifact]{label: "Artifact", cell: func(a result.Artifact) views.Cell {
					return views.Cell{Text: a.Name, Wrap: true, Href: choose(a.SHA256 == "" && a.Expired, "", artifactPath(run, a))}
				}},
				textColumn("", "Size", func(a result.Artifact) string { return byteSize(a.Size) }),
				textColumn("", "Attempt", func(a result.Artifact) string { return figure(float64(a.Attempt), a.Attempt > 0) }),
				textColumn("", "Kept", func(a result.Artifact) string {
					return choose(a.SHA256 != "", "archived", choose(a.Expired, "expired", "on GitHub"))
				}))})
	}
	return section
}
