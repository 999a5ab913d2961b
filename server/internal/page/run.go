package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

// Run is /runs/{id}. Those who are signed in get its buttons.
func Run(r *query.Run, signedIn bool) Page {
	doc := runHeading(r)
	if signedIn {
		doc.Actions = runActions(r)
	}
	curves := judgedCurves(r)
	doc.Sections = titled(
		curvesSection(r, curves),
		signoffSection(r.Signoff),
		launchChangesSection(r.Explanation),
		findingsSection(r.Explanation),
		effectSection(r, curves),
		runEvalsSection(r),
		correctionsSection(r),
		jobsSection(r),
		keptSection(r.Explanation),
		changelogSection(r.Run),
		sourceSection(r),
	)
	progress := r.Explanation.Progress
	if r.Signoff != nil && r.Run.IsSweep() && r.Run.State != result.Retracted {
		doc.Warnings = append(doc.Warnings, signoffAlert(r.Signoff))
	}
	doc.Warnings = append(doc.Warnings, evidenceAlerts(progress, r.Link, link.Run(r.Run.ID))...)
	return awaitingEvidence(doc, "Run "+r.Run.ID+": "+r.Review.Title(), showing(r.Run), progress)
}

// awaitingEvidence gives a page that asks again for as long as its evidence is being read.
func awaitingEvidence(doc views.Document, title string, carried link.Query, progress query.Progress) Page {
	doc.Progress = progressOf(progress)
	p := documentPage(title, doc, carried)
	p.Fleeting = !progress.Settled()
	if progress.Pending {
		p.Awaiting = "evidence"
	}
	return p
}

func runHeading(r *query.Run) views.Document {
	run := r.Run
	byline := words.Join(" · ", "Run "+run.ID, numbered("attempt", run.Attempt), run.Date, numbered("PR", run.PR), run.Branch,
		words.Plural(run.Points, "point"), words.Plural(run.Evals, "eval"))
	doc := views.Document{
		Heading:  cmp.Or(run.Title, "Run "+run.ID),
		Badges:   []views.Cell{stateCell(run)},
		Byline:   byline,
		Lead:     r.Review.Headline,
		Then:     r.Review.Summary,
		LeadTone: reviewTone(r.Review),
		Warnings: slices.Concat(attemptAlerts(r), runWarnings(r)),
		Contents: true,
	}
	addLink := func(text, href string) { doc.Links = append(doc.Links, views.Link{Text: text, Href: href}) }
	against := link.Query{Baseline: r.Link.Baseline}
	if run.Partial() {
		doc.Badges = append(doc.Badges, pill("partial", views.Warn))
	}
	if run.Held != "" {
		doc.Badges = append(doc.Badges, pill("held", views.Bad))
	}
	if run.State == result.Retracted {
		doc.Then = "Its results are withdrawn, and are on no official page."
	} else if run.NothingToPublish != "" {
		doc.Then = ""
	}
	if run.ReusedRunID != "" {
		doc.Lead = words.Capital(r.Review.Finding)
		doc.Then = r.Review.Headline
		addLink("Review of run "+run.ReusedRunID, link.Run(run.ReusedRunID).URL())
	}
	if r.PullURL != "" {
		addLink(fmt.Sprint("Every try of PR ", run.PR), r.PullURL)
	}
	if run.Points > 0 {
		addLink("Explore the curves", run.ChartPath())
		baseline := input(views.Text, "baseline", "Against another run or date", "run ID or YYYY-MM-DD")
		doc.Form = new(makeForm(against, link.Run(run.ID), baseline))
	}
	if run.Evals > 0 {
		addLink("Explore the evals", run.EvalsPath())
	}
	if run.URL != "" {
		addLink("Open on GitHub", run.AttemptURL())
	}
	addLink("JSON", against.URL(link.RunAPI(run.ID, "review")))
	addLink("Markdown", against.As("markdown").URL(link.RunAPI(run.ID, "review")))
	addLink("Badge", link.Badge(run.ID).URL())
	return doc
}

var warningAnchors = map[review.Kind]string{
	review.EvalFailed:         "#evals",
	review.EvalDropped:        "#evals",
	review.JobsFailed:         "#jobs",
	review.RowsRejected:       "#rows",
	review.ChangelogLink:      "#changelog",
	review.ChangelogUnmatched: "#changelog",
	review.Coverage:           "#effect",
	review.Latency:            "#effect",
	review.Gap:                "#curves",
	review.Workload:           "#curves",
}

func warningTone(kind review.Kind) views.Tone {
	if kind.Blocks() {
		return views.Bad
	}
	return views.Warn
}

// runWarnings shows the first few of each kind, so that a large run still reads at a glance.
func runWarnings(r *query.Run) []views.Alert {
	const perKind = 2
	var alerts []views.Alert
	for _, same := range lists.Groups(r.Review.Warnings, func(w review.Warning) review.Kind { return w.Kind }) {
		for _, w := range lists.First(same, perKind) {
			alert := views.Alert{Tone: warningTone(w.Kind), Badge: kindName(w.Kind), Text: w.Message}
			if anchor := warningAnchors[w.Kind]; anchor != "" {
				alert.Links = []views.Link{{Text: "Details", Href: anchor}}
			}
			alerts = append(alerts, alert)
		}
		if more := len(same) - perKind; more > 0 {
			alerts[len(alerts)-1].Text += fmt.Sprintf(" And %d more like it.", more)
		}
	}
	if against := r.Review.Against(); against != "" {
		text := "The verdict and the charts are against " + against + ". The decision and the net effect are about publishing this run."
		back := views.Link{Text: "Compare with what is published", Href: r.Run.Path()}
		alerts = append(alerts, views.Alert{Tone: views.Info, Badge: "baseline", Text: text, Links: []views.Link{back}})
	}
	for _, notice := range r.Notices {
		alert := views.Alert{Tone: views.Warn, Badge: "run", Text: notice.Text}
		if notice.Topic == query.AboutCorrections {
			alert.Links = []views.Link{{Text: "Details", Href: "#corrections"}}
		}
		alerts = append(alerts, alert)
	}
	return alerts
}

func runEvalsSection(r *query.Run) views.Section {
	section := views.Section{Title: "Evals"}
	switch {
	case len(r.Review.Evals) > 0:
		section.Table = runEvalsTable(r)
	case len(r.Review.FailedEvals) > 0:
		section.Text = "No eval of this run has a score."
	case r.Run.Points > 0:
		section.Text = "This run has no evals."
	default:
		return views.Section{}
	}
	if len(r.Review.FailedEvals) > 0 {
		section.Sections = []views.Section{failedEvalsSection(r.Review.FailedEvals)}
	}
	return section
}

func runEvalsTable(r *query.Run) *views.Table {
	return tabulate(r.Review.Evals,
		resultColumn,
		cellColumn("Score against threshold", func(e review.Eval) views.Cell {
			if e.Passed {
				return views.Cell{Text: e.Text, Wrap: true}
			}
			return views.Cell{Text: e.Text, Tone: views.Bad, Wrap: true}
		}),
		cellColumn("Configuration", func(e review.Eval) views.Cell {
			return views.Cell{Text: e.Where(), Sub: modelName(r.Catalog, e.Model), Wrap: true}
		}),
		cellColumn("Baseline", evalBaselineCell),
		samplesColumn,
	)
}

func evalBaselineCell(e review.Eval) views.Cell {
	if e.Baseline == nil {
		return views.Cell{Text: "none", Tone: views.Quiet}
	}
	cell := views.Cell{Sub: "run " + *e.BaselineRunID}
	if e.Baseline.Config != e.Source.Config || e.Baseline.Conc != e.Source.Conc {
		cell.Sub += fmt.Sprintf(", nearest: %s concurrency %d", e.Baseline.Topology(), e.Baseline.Conc)
	}
	change := fmt.Sprintf("%+.4f", e.Score-*e.BaselineScore)
	if e.Dropped {
		change += ", dropped"
		cell.Tone = views.Bad
	}
	cell.Text = fmt.Sprintf("%.4f (%s)", *e.BaselineScore, change)
	return cell
}

func changelogSection(run *result.Run) views.Section {
	if len(run.Changelog.Entries) == 0 {
		return views.Section{}
	}
	return views.Section{Title: "Changelog", Table: tabulate(run.Changelog.Entries,
		cellColumn("Configurations", func(e result.ChangelogEntry) views.Cell {
			return views.Cell{Text: strings.Join(e.ConfigKeys, "\n"), Sub: entryFlags(e), Wrap: true}
		}),
		proseColumn("Change", func(e result.ChangelogEntry) string { return e.Description }),
		cellColumn("Link", func(e result.ChangelogEntry) views.Cell {
			cell := views.Cell{Text: strings.TrimPrefix(e.PRLink, "https://github.com/")}
			if strings.HasPrefix(e.PRLink, "https://") {
				cell.Href = e.PRLink
			}
			return cell
		}),
	)}
}

func entryFlags(e result.ChangelogEntry) string {
	var flags []string
	if e.AppendOnly {
		flags = append(flags, "append-only")
	}
	if e.EvalsOnly {
		flags = append(flags, "evals-only")
	}
	if e.Retired {
		flags = append(flags, "retired")
	}
	return strings.Join(flags, " ")
}
