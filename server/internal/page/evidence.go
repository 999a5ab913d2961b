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
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/views"
)

// Job is the page of what one job left, whether or not it gave a point.
func Job(r *query.Pictures) Page {
	job := r.Origin
	doc := views.Document{
		Heading:  job.Name,
		Badges:   []views.Cell{stateCell(r.Run)},
		Byline:   words.Join(" · ", "Evidence of one job", "run "+r.Run.ID, numbered("attempt", job.Attempt)),
		Contents: true,
		Links: []views.Link{
			{Text: "Its run's review", Href: r.Run.Path()},
			{Text: "All its run's evidence", Href: link.Evidence(r.Run.ID).URL()},
			{Text: "Server log", Href: r.Path.Log().URL()},
		},
	}
	if job.Pointless {
		doc.Lead, doc.LeadTone = "No point is known to have come from this job. This is what it left.", views.Warn
	}
	for _, p := range lists.First(job.Points, 8) {
		doc.Links = append(doc.Links, views.Link{Text: fmt.Sprint("Its point at concurrency ", p.Conc), Href: link.Point(p.ID).URL()})
	}
	doc.Sections = evidenceSections(r)
	return withEvidence(doc, r, showing(r.Run))
}

// evidenceSections are the pictures, in the order that a reader asks for them.
func evidenceSections(r *query.Pictures) []views.Section {
	return titled(timeSpentSection(r), panelsSection(r), timelineSection(r), distributionsSection(r), launchSection(r), figuresSection(r))
}

// withEvidence puts the findings at the head of a document, and makes it a page.
func withEvidence(doc views.Document, r *query.Pictures, q link.Query) Page {
	doc.Warnings = slices.Concat(doc.Warnings, findingAlerts(r), unaskedAlerts(r.Progress, r.Link, r.Path))
	doc.Clock = clockOf(r)
	doc.Progress = progressOf(r.Progress)
	p := Page{Title: doc.Heading, Content: views.DocumentPage(doc), Link: q, Fleeting: !r.Progress.Settled()}
	if r.Progress.Pending {
		p.Awaiting = fmt.Sprint("evidence/", r.Record.ID, "/", r.Over != nil && r.Over.Record.ID != 0)
	}
	return p
}

func findingAlerts(r *query.Pictures) []views.Alert {
	alerts := lists.Map(r.Findings, func(f diagnosis.Finding) views.Alert {
		return views.Alert{
			Tone:  views.Warn,
			Badge: f.Kind.Title(),
			Text:  f.Message + " From the " + string(f.Source) + ".",
			Links: []views.Link{{Text: "See it", Href: "#" + r.ShownBy(f)}},
		}
	})
	if share := r.Record.Server.QueueShare; len(alerts) == 0 && share != nil {
		text := "Nothing stands out in what was read. Queueing takes " + percentOf(*share) + " of the time to the first token."
		alerts = append(alerts, views.Alert{Tone: views.Quiet, Badge: "No finding", Text: text})
	}
	if missing := r.Missing(); len(missing) > 0 && !r.Progress.Pending {
		alert := views.Alert{Tone: views.Quiet, Badge: "Not known", Text: strings.Join(missing, " ")}
		if r.Progress.Failure != "" {
			alert.Tone = views.Bad
		}
		alerts = append(alerts, alert)
	}
	return alerts
}

func progressOf(progress query.Progress) *views.Progress {
	if !progress.Pending {
		return nil
	}
	return &views.Progress{Message: "Reading traces, logs and telemetry", Done: progress.Done, Total: progress.Total}
}

// unaskedAlerts offers to fetch the evidence that a page left on GitHub.
func unaskedAlerts(progress query.Progress, q link.Query, page link.Page) []views.Alert {
	if progress.Unasked == 0 {
		return nil
	}
	q.AllEvidence = true
	return []views.Alert{{
		Tone:  views.Info,
		Badge: "Evidence",
		Text: fmt.Sprintf("The traces and logs of %s here are not read yet, which takes about %s from GitHub.",
			words.Plural(progress.Unasked, "point"), byteSize(progress.UnaskedBytes)),
		Links: []views.Link{{Text: "Fetch and read them", Href: q.URL(page)}},
	}}
}

func percentOf(share float64) string {
	if share > 0 && share < 0.01 {
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func percentOrDash(share float64, ok bool) string {
	if !ok {
		return dash
	}
	return percentOf(share)
}

// panelExports link to one part of a page as data.
func panelExports(r *query.Pictures, q link.Query, panel string) []views.Link {
	q.Panel = panel
	return []views.Link{{Text: "CSV", Href: q.As("csv").URL(r.Path)}, {Text: "JSON", Href: q.As("json").URL(r.Path)}}
}

func launchSection(r *query.Pictures) views.Section {
	launches := r.Record.Launches
	if len(launches) == 0 {
		return views.Section{}
	}
	section := commandSection(launches[0])
	if len(launches) > 1 {
		section = views.Section{Sections: lists.Map(launches, commandSection)}
	}
	section.ID, section.Title = "launch", "Launch"
	if r.Launch.Compared == 0 {
		return section
	}
	against := fmt.Sprintf("Against %s at concurrency %d of run %s.", r.Baseline.Setup(), r.Baseline.Conc, r.Baseline.Run.ID)
	changes := views.Section{Title: "What changed in the launch", Text: against, Table: changesTable(r.Launch.Changes), Notes: r.Launch.Notes}
	if len(r.Launch.Changes) == 0 {
		changes.Text += " Ports, paths and secrets aside, no recorded flag or variable differs."
	}
	section.Sections = append(section.Sections, changes)
	return section
}

func commandSection(l diagnosis.Launch) views.Section {
	section := views.Section{Title: words.Capital(words.Join(" ", l.Role, "server")), Code: strings.Join(l.Command, " \\\n  "), Copyable: true}
	if len(l.Typed) == 0 {
		section.Text = "The job left no command file, so this is put together from the settings in the server's log."
	}
	if len(l.Typed) == 0 && l.ListsDefaults {
		section.Text += " That lists every default too, so only the main ones are here, and the job may have set others."
	}
	if strings.Contains(section.Code, diagnosis.Hidden) {
		section.Notes = []string{diagnosis.Hidden + " stands for a key, a token or a password."}
	}
	return section
}

func changesTable(changes []diagnosis.Change) *views.Table {
	if len(changes) == 0 {
		return nil
	}
	columns := []column[diagnosis.Change]{
		cellColumn("Flag or variable", func(c diagnosis.Change) views.Cell { return pill(c.Name, views.Quiet) }),
		proseColumn("Baseline → this run", diagnosis.Change.Values),
	}
	if slices.ContainsFunc(changes, func(c diagnosis.Change) bool { return c.Where != "" }) {
		columns = append(columns, proseColumn("Where", func(c diagnosis.Change) string { return cmp.Or(c.Where, "at every point compared") }))
	}
	return tabulate(changes, columns...)
}

// figuresSection holds the figures behind the findings, and names the files that they came from.
func figuresSection(r *query.Pictures) views.Section {
	record := r.Record
	if len(record.Files) == 0 {
		return views.Section{}
	}
	server := record.Server
	number := func(name string, value *float64) views.Fact {
		if value == nil {
			return views.Fact{}
		}
		return views.Fact{Name: name, Value: words.Number(*value)}
	}
	added := ""
	if len(record.Engines) > 1 {
		added = ", each engine's peak added"
	}
	section := views.Section{ID: "figures", Title: "Server and GPUs", Text: "the figures read from the job's files", Folded: true}
	section.Facts = present(
		views.Fact{Name: "Figures from", Value: string(server.Source)},
		number("Mean time queued (s)", server.QueueSeconds),
		number("Mean TTFT at the server (s)", server.TTFTSeconds),
		number("Most running"+added, server.RunningPeak),
		number("Most waiting"+added, server.WaitingPeak),
		number("Preemptions", server.Preemptions),
		views.Fact{Name: "Files read", Value: strings.Join(record.Files, "\n")},
	)
	if len(record.Engines) > 0 {
		section.Sections = append(section.Sections, views.Section{Title: "Engines", Table: enginesTable(record.Engines)})
	}
	if len(record.GPUs) > 0 {
		const text = "Means over the measurement, of every GPU of the node, used or not."
		section.Sections = append(section.Sections, views.Section{Title: "GPUs", Text: text, Table: gpusTable(record.GPUs)})
	}
	section.Links = []views.Link{{Text: "JSON", Href: link.Query{Format: "json"}.URL(r.Path)}}
	return section
}

func shareColumn[T any](label string, share func(T) (float64, bool)) column[T] {
	return optionalColumn(label, share).shownAs(func(item T) views.Cell { return views.Cell{Text: percentOrDash(share(item))} })
}

func enginesTable(engines []diagnosis.Engine) *views.Table {
	return tabulate(engines,
		textColumn("Engine", func(e diagnosis.Engine) string { return cmp.Or(e.Name, "the server") }),
		shareColumn("KV use, peak", func(e diagnosis.Engine) (float64, bool) { return valueOf(e.KVPeak) }),
		shareColumn("KV use, mean", func(e diagnosis.Engine) (float64, bool) { return valueOf(e.KVMean) }),
		optionalColumn("Most running", func(e diagnosis.Engine) (float64, bool) { return valueOf(e.RunningPeak) }),
		optionalColumn("Most waiting", func(e diagnosis.Engine) (float64, bool) { return valueOf(e.WaitingPeak) }),
		optionalColumn("Mean waiting", func(e diagnosis.Engine) (float64, bool) { return valueOf(e.WaitingMean) }),
	)
}

func gpusTable(gpus []diagnosis.GPU) *views.Table {
	return tabulate(gpus,
		textColumn("GPU", diagnosis.GPU.Name),
		optionalColumn("Power (W)", func(g diagnosis.GPU) (float64, bool) { return valueOf(g.Power) }),
		optionalColumn("Temperature (°C)", func(g diagnosis.GPU) (float64, bool) { return valueOf(g.Temperature) }),
		optionalColumn("Clock (MHz)", func(g diagnosis.GPU) (float64, bool) { return valueOf(g.Clock) }),
	)
}
