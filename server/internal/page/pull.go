package page

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// Pull is /pulls/{number}.
func Pull(r *query.Pull) Page {
	doc := pullHeading(r)
	doc.Sections = titled(pullCurvesSection(r), triesSection(r), triesInDetail(r), choiceSection(r), signoffSection(r.Signoff))
	doc.Contents = len(doc.Sections) > 2
	title := fmt.Sprint("PR ", r.Number)
	var carried link.Query
	if r.Lead != nil {
		title += ": " + r.Lead.Review.Title()
		carried = showing(r.Lead.Run)
	}
	return awaitingEvidence(doc, title, carried, r.Progress)
}

func countOfTries(n int) string {
	if n == 1 {
		return "1 try"
	}
	return fmt.Sprint(n, " tries")
}

func pullHeading(r *query.Pull) views.Document {
	name, path := fmt.Sprint("PR ", r.Number), link.Pull(r.Number)
	doc := views.Document{Heading: name, Byline: words.Join(" · ", name, r.Repo, countOfTries(len(r.Tries)))}
	addLink := func(text, href string) { doc.Links = append(doc.Links, views.Link{Text: text, Href: href}) }
	doc.Lead, doc.LeadTone = noResultsYet(r), views.Quiet
	if lead := r.Lead; lead != nil {
		doc.Lead, doc.LeadTone = lead.Review.Headline, reviewTone(lead.Review)
		doc.Then = fmt.Sprintf("Try %d, run %s. %s", lead.Number, lead.ID, lead.Review.Summary)
		if lead.Run.State == result.Retracted {
			doc.Then = fmt.Sprintf("The results of try %d, run %s, are withdrawn, and are on no official page.", lead.Number, lead.ID)
		}
		doc.Warnings = append(leadAlerts(r), signoffAlert(r.Signoff))
		addLink(fmt.Sprint("Review of try ", lead.Number), lead.Run.Path())
	}
	if drawn := r.Drawn(); len(drawn) > 0 {
		ids := lists.Map(newestFirst(drawn), func(t *query.Try) string { return t.ID })
		addLink("Explore the curves", link.Query{Runs: ids}.URL(link.Inference))
	}
	for _, merge := range r.Merges {
		addLink("Its merge, run "+merge.ID, merge.Path())
	}
	if pull := r.Known; pull != nil {
		doc.Heading = cmp.Or(pull.Title, name)
		doc.Byline = words.Join(" · ", name, r.Repo, pull.Author, pull.Branch, countOfTries(len(r.Tries)))
		doc.Badges = []views.Cell{pill(pull.State, map[string]views.Tone{"open": views.Info, "merged": views.Good}[pull.State])}
		addLink("Open on GitHub", pull.URL)
	}
	addLink("JSON", link.Query{Repo: r.Link.Repo}.URL("/api/v1"+path))
	for _, notice := range r.Notices {
		doc.Warnings = append(doc.Warnings, views.Alert{Tone: views.Warn, Badge: "GitHub", Text: notice})
	}
	doc.Warnings = append(doc.Warnings, evidenceAlerts(r.Progress, r.Link, path)...)
	return doc
}

func noResultsYet(r *query.Pull) string {
	switch {
	case len(r.Tries) > 0:
		newest := r.Tries[len(r.Tries)-1]
		return fmt.Sprintf("No sweep has results here: try %d %s.", newest.Number, newest.Lacks())
	case r.Known == nil:
		return "No sweep of this pull request is stored here."
	case len(r.Idle) > 0:
		return "No sweep of this pull request has measured anything."
	}
	return "GitHub lists no sweep of this pull request."
}

// leadAlerts say where the run that the page leads with is not the pull request as it stands.
func leadAlerts(r *query.Pull) (alerts []views.Alert) {
	lead := r.Lead
	add := func(tone views.Tone, badge, text string, links ...views.Link) {
		alerts = append(alerts, views.Alert{Tone: tone, Badge: badge, Text: text, Links: links})
	}
	if newest := r.Tries[len(r.Tries)-1]; newest != lead {
		text := fmt.Sprintf("Try %d is newer, and %s.", newest.Number, newest.Lacks())
		add(views.Warn, "newer", text, views.Link{Text: "Open it", Href: link.Run(newest.ID).URL()})
	}
	if newer := r.Known.NewerAttemptOf(lead.Run); newer > 0 {
		text := fmt.Sprintf("Try %d is shown as of attempt %d, and attempt %d is newer.", lead.Number, lead.Run.Attempt, newer)
		add(views.Warn, "newer", text, views.Link{Text: "Open it", Href: lead.Run.Path()})
	}
	switch commit := result.ShortSHA(lead.SHA); {
	case lead.InPull == nil:
	case !*lead.InPull:
		add(views.Bad, "commit", fmt.Sprintf("Try %d measured commit %s, which has left the pull request.", lead.Number, commit))
	case !strings.HasPrefix(r.Known.HeadSHA, lead.SHA) && r.Known.State == "open":
		add(views.Quiet, "commit", fmt.Sprintf("Try %d measured commit %s, and the pull request has since moved on to %s.",
			lead.Number, commit, result.ShortSHA(r.Known.HeadSHA)))
	}
	if r.ChosenRunID != "" && r.ChosenRunID != lead.ID {
		text := fmt.Sprintf("The decision above is of try %d, but %s has chosen %s.", lead.Number, r.Known.Reuse.Command, chosenName(r))
		add(views.Warn, "chosen", text, chosenLinks(r)...)
	}
	return alerts
}

func chosenName(r *query.Pull) string {
	for _, t := range r.Tries {
		if t.ID == r.ChosenRunID {
			return fmt.Sprintf("try %d, run %s", t.Number, t.ID)
		}
	}
	return fmt.Sprintf("run %.20s, which is no try of this pull request", r.ChosenRunID)
}

func chosenLinks(r *query.Pull) []views.Link {
	if !result.ValidRunID(r.ChosenRunID) {
		return nil
	}
	return []views.Link{{Text: "Its review", Href: link.Run(r.ChosenRunID).URL()}}
}

// choiceSection says which run a merge would publish, or gives the line that chooses one.
func choiceSection(r *query.Pull) views.Section {
	if r.Lead == nil && r.ChosenRunID == "" {
		return views.Section{}
	}
	section := views.Section{ID: "chosen", Title: "Chosen run"}
	switch pull := r.Known; {
	case pull == nil || pull.ReuseFault != "":
		section.Text = "Whether a run has been chosen is not known."
	case pull.Reuse == nil:
		section.Text = "Nobody with write access has chosen a run."
	default:
		section.Text = fmt.Sprintf("%s by %s finds no successful sweep.", pull.Reuse.Command, pull.Reuse.Author)
		if r.ChosenRunID != "" {
			section.Text = fmt.Sprintf("%s by %s has chosen %s.", pull.Reuse.Command, pull.Reuse.Author, chosenName(r))
		}
		section.Links = append(chosenLinks(r), views.Link{Text: "The comment", Href: pull.Reuse.URL})
	}
	isOpen := r.Known == nil || r.Known.State == "open"
	if lead := r.Lead; isOpen && lead != nil && lead.ID != r.ChosenRunID && lead.Run.State != result.Retracted {
		section.Text += fmt.Sprintf(" To have the merge publish try %d, someone with write access comments this:", lead.Number)
		if !lead.Run.Finished() {
			section.Text = strings.TrimSuffix(section.Text, ":") + " once it has finished:"
		}
		section.Code, section.Copyable = "/use "+lead.ID, true
	}
	return section
}
