package page

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// findingsSection folds each curve's findings under their headlines.
func findingsSection(e *query.Explanation) views.Section {
	section := views.Section{ID: "findings", Title: "Findings", Text: "They inform, and are no part of the decision."}
	read, points := 0, 0
	for _, c := range e.Curves {
		read, points = read+c.WithEvidence(), points+len(c.Points)
		if len(c.Headlines) == 0 {
			continue
		}
		section.Sections = append(section.Sections, views.Section{
			ID:     fmt.Sprint("findings-", c.Number),
			Title:  strings.Join(c.Headlines, " · "),
			Text:   c.Label,
			Folded: true,
			Table:  findingsTable(c),
		})
	}
	if len(section.Sections) == 0 {
		if read == 0 {
			return views.Section{}
		}
		section.Text = "Nothing stands out in what was read."
	}
	section.Text += fmt.Sprintf(" Evidence has been read for %d of %s.", read, words.Plural(points, "point"))
	section.Text += leftOutText(e)
	section.Links = []views.Link{{Text: "JSON", Href: link.RunAPI(e.Run.ID, "explanation").URL()}}
	return section
}

func leftOutText(e *query.Explanation) string {
	if e.LeftOut == 0 {
		return ""
	}
	return fmt.Sprintf(" This leaves out %s: open one from the table of curves, or run `curvehouse explain %s`.",
		words.Plural(e.LeftOut, "curve"), e.Run.ID)
}

func findingsTable(c query.ExplainedCurve) *views.Table {
	return tabulate(lists.Keep(c.Points, func(p query.Explained) bool { return len(p.Findings) > 0 }),
		cellColumn("Point", func(p query.Explained) views.Cell {
			return views.Cell{Text: "Concurrency " + strconv.Itoa(p.Conc), Sub: p.Setup(), Href: link.Point(p.ID).URL()}
		}),
		proseColumn("What its evidence shows", func(p query.Explained) string {
			return strings.Join(lists.Map(p.Findings, func(f diagnosis.Finding) string { return f.Message }), "\n")
		}),
	)
}

func launchChangesSection(e *query.Explanation) views.Section {
	curves := lists.Keep(e.Curves, func(c query.ExplainedCurve) bool { return c.Baseline != nil })
	if len(curves) == 0 || len(e.Kept.Jobs) == 0 {
		return views.Section{}
	}
	section := views.Section{
		ID:    "launch",
		Title: "What changed in the launch",
		Text:  "Flags and environment, less ports, paths and secrets." + leftOutText(e),
	}
	for _, c := range curves {
		part := views.Section{ID: fmt.Sprint("launch-", c.Number), Title: c.Label, Text: c.LaunchText()}
		if part.Table = changesTable(c.Launch.Changes); part.Table != nil {
			section.Sections = append(section.Sections, part)
		} else {
			section.Facts = append(section.Facts, views.Fact{Name: part.Title, Value: part.Text})
		}
	}
	if len(section.Facts) > 0 {
		rest := views.Section{ID: "launch-rest", Title: words.Plural(len(section.Facts), "curve"), Text: "with no change known"}
		rest.Facts, rest.Folded = section.Facts, len(curves) > 1
		section.Facts = nil
		section.Sections = append(section.Sections, rest)
	}
	return section
}

func keptText(kept query.Kept) string {
	text := fmt.Sprintf("%s left traces, logs or telemetry: %d of %s archived here.", words.Plural(len(kept.Jobs), "job"),
		kept.Archived, words.Plural(kept.Archived+kept.OnGitHub+kept.Expired, "file"))
	if kept.Expired > 0 {
		text += fmt.Sprintf(" %d expired on GitHub first.", kept.Expired)
	}
	switch {
	case kept.OnGitHub == 0:
	case kept.Keeping:
		text += fmt.Sprintf(" %d still to be archived, in the background and within a daily budget.", kept.OnGitHub)
	default:
		text += fmt.Sprintf(" %d only on GitHub, which deletes a file after 90 days unless it has been opened here.", kept.OnGitHub)
	}
	return text
}

// keptSection says what evidence is kept, and leads to that of the jobs that no point's page shows.
func keptSection(e *query.Explanation) views.Section {
	const shown = 10
	if len(e.Kept.Jobs) == 0 {
		return views.Section{}
	}
	section := views.Section{
		Title: "Evidence",
		Text:  keptText(e.Kept),
		Links: []views.Link{{Text: "Every job's evidence", Href: link.Evidence(e.Run.ID).URL()}},
	}
	if pointless := lists.Keep(e.Kept.Jobs, func(job diagnosis.Job) bool { return job.Pointless }); len(pointless) > 0 {
		section.Table = evidenceTable(e.Run, lists.First(pointless, shown), "")
		section.Table.Caption = fmt.Sprintf("%s gave no point.", words.Plural(len(pointless), "job"))
		if len(pointless) > shown {
			section.Table.Caption += fmt.Sprintf(" These are the first %d.", shown)
		}
	}
	return section
}

// evidenceTable links each job to the page of its one point, or else to its own, at a panel if one is given.
func evidenceTable(run *result.Run, jobs []diagnosis.Job, panel string) *views.Table {
	return tabulate(jobs,
		cellColumn("Job", func(job diagnosis.Job) views.Cell {
			page := link.JobEvidence(run.ID, job.Key)
			if len(job.Points) == 1 {
				page = link.Point(job.Points[0].ID)
			}
			return views.Cell{Text: job.Name, Sub: numbered("attempt", job.Attempt), Href: words.Join("#", page.URL(), panel), Wrap: true}
		}),
		cellColumn("Measured", func(job diagnosis.Job) views.Cell {
			if job.Pointless {
				return pill("no point", views.Warn)
			}
			if len(job.Points) == 0 {
				return views.Cell{Text: dash}
			}
			concs := lists.Distinct(job.Points, func(p *result.Point) int { return p.Conc })
			return views.Cell{Text: "Concurrency " + strings.Join(lists.Map(concs, strconv.Itoa), ", "), Sub: job.Points[0].Setup()}
		}),
		textColumn("Size", func(job diagnosis.Job) string {
			var size int64
			for _, a := range job.Artifacts {
				size += a.Size
			}
			return byteSize(size)
		}),
		textColumn("Archived", func(job diagnosis.Job) string {
			kept := query.KeptOf(job)
			text := fmt.Sprintf("%d of %d", kept.Archived, len(job.Artifacts))
			if kept.Expired > 0 {
				text += fmt.Sprintf(", %d expired", kept.Expired)
			}
			return text
		}),
	)
}

// RunEvidence is /runs/{id}/evidence.
func RunEvidence(r *query.RunEvidence) Page {
	path := link.Evidence(r.Run.ID)
	doc := views.Document{
		Heading:  "Evidence of run " + r.Run.ID,
		Badges:   []views.Cell{stateCell(r.Run)},
		Byline:   r.Run.Title,
		Lead:     "No job of this run is known to have left a trace, a log or telemetry.",
		LeadTone: views.Quiet,
		Links:    []views.Link{{Text: "Back to the review", Href: r.Run.Path()}},
	}
	if len(r.Kept.Jobs) > 0 {
		doc.Lead = keptText(r.Kept)
		doc.Form = new(makeForm(r.Link, path, input(views.Search, "q", "With a file named", "such as gpu_metrics")))
		doc.Pager = pager(r.Paging, r.Link, path)
		jobs := views.Section{Title: "Jobs", Table: evidenceTable(r.Run, r.Jobs, r.Link.Panel)}
		if r.Link.Search != "" {
			jobs.Text = fmt.Sprintf("%d of %d with a file whose name holds “%s”.", r.Matching, len(r.Kept.Jobs), r.Link.Search)
			jobs.Links = []views.Link{{Text: "Show every job", Href: path.URL()}}
		}
		if r.Matching == 0 {
			jobs.Table = nil
		}
		doc.Sections = []views.Section{jobs}
	}
	return documentPage(doc.Heading, doc, showing(r.Run))
}

// evidenceAlerts say what keeps a review's findings from being whole.
func evidenceAlerts(progress query.Progress, q link.Query, page link.Page) []views.Alert {
	alerts := unaskedAlerts(progress, q, page)
	if progress.Failure != "" {
		alerts = slices.Insert(alerts, 0, views.Alert{Tone: views.Quiet, Badge: "Evidence", Text: progress.Failure})
	}
	return alerts
}
