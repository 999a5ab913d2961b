package page

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

// Health is how the fetching of runs stands.
type Health struct {
	Repos    []string
	HasToken bool
	// LastSync is when a sync last ended well, and SyncFault why the last one did not.
	LastSync  time.Time
	SyncFault string
	Queued    int
	Drift     []Drift
}

// Drift is a sign that the benchmark has changed, with the newest run that shows it, if any does.
type Drift struct{ Message, RunID string }

// Runs is /runs.
func Runs(r *query.Runs, health Health) Page {
	doc := views.Document{
		Heading:  "Runs",
		Byline:   syncSummary(health),
		Warnings: attention(health, r.Stored),
		Form:     new(runsForm(r)),
		Empty:    emptyOf(r.Empty),
		Pager:    pager(r.Paging, r.Link, link.Runs),
	}
	if len(r.Rows) > 0 {
		columns := slices.Insert(runColumns(r.Catalog), 4,
			cellColumn("State", func(l query.ListedRun) views.Cell { return stateCell(l.Run) }),
			textColumn("Date", func(l query.ListedRun) string { return l.Date }),
		)
		list := runList(r, link.Runs, "run", columns)
		if r.Pull != nil {
			text := "The pull request's page sets every try beside the published curve, with the sign-off."
			doc.Warnings = append(doc.Warnings, views.Alert{Tone: views.Info, Text: text, Links: []views.Link{offerLink(*r.Pull)}})
		}
		doc.Sections = []views.Section{list}
	}
	return documentPage("Runs", doc, link.Query{})
}

// Staging is /staging.
func Staging(r *query.Runs) Page {
	doc := views.Document{
		Heading: "Staging",
		Byline:  "Staged runs are kept for review and touch no official page.",
		Pager:   pager(r.Paging, r.Link, link.Staging),
	}
	if len(r.Rows) == 0 {
		doc.Empty = &views.Empty{
			Title:    "Nothing is staged",
			Text:     "Comment /use RUN on a pull request, use the button on a run's page, or run:",
			Commands: []string{"curvehouse stage RUN"},
		}
		return documentPage("Staging", doc, link.Query{})
	}
	columns := append(runColumns(r.Catalog),
		textColumn("Requested by", func(l query.ListedRun) string { return l.StagedBy }),
		cellColumn("Age", func(l query.ListedRun) views.Cell {
			return views.Cell{Text: age(r.Now.Sub(l.StagedAt)), Sub: stamp(l.StagedAt)}
		}),
	)
	doc.Links = []views.Link{{Text: "Preview the site with all of them", Href: link.Query{Staged: true}.URL(link.Inference)}}
	doc.Sections = []views.Section{runList(r, link.Staging, "staged run", columns)}
	return documentPage("Staging", doc, link.Query{})
}

func runList(r *query.Runs, page link.Page, noun string, columns []column[query.ListedRun]) views.Section {
	whole := r.Link
	whole.PageNumber, whole.AllPages = 0, true
	return views.Section{
		ID:    "list",
		Title: words.Plural(r.Total, noun),
		Links: []views.Link{
			{Text: "CSV", Href: whole.As("csv").URL(page)},
			{Text: "JSON", Href: whole.As("json").URL(page)},
		},
		Table: tabulate(r.Rows, columns...),
	}
}

func runColumns(c *catalog.Catalog) []column[query.ListedRun] {
	names := func(keys []string, nameOf func(*catalog.Catalog, string) string) string {
		const shown = 3
		text := strings.Join(lists.Map(lists.First(keys, shown), func(key string) string { return nameOf(c, key) }), ", ")
		if len(keys) > shown {
			text += fmt.Sprintf(" +%d", len(keys)-shown)
		}
		return text
	}
	return []column[query.ListedRun]{
		cellColumn("Run", listedTitle),
		cellColumn("Decision", listedDecision),
		cellColumn("Verdict", listedVerdict),
		cellColumn("Warnings", listedWarnings),
		cellColumn("PR", func(l query.ListedRun) views.Cell {
			if l.PR == 0 {
				return views.Cell{}
			}
			return views.Cell{Text: strconv.Itoa(l.PR), Href: l.PullURL}
		}),
		cellColumn("Models and hardware", func(l query.ListedRun) views.Cell {
			return views.Cell{Text: names(l.Models, modelName), Sub: names(l.Hardware, hardwareName), Wrap: true}
		}),
		cellColumn("Results", listedResults),
	}
}

func listedTitle(l query.ListedRun) views.Cell {
	var facts []string
	if l.Title != "" {
		facts = append(facts, l.ID)
	}
	facts = append(facts, l.Branch)
	if l.Partial() {
		facts = append(facts, "partial")
	}
	if !l.Finished() {
		facts = append(facts, "in progress")
	}
	if l.NewerAttempt > 0 {
		facts = append(facts, "a newer attempt exists")
	}
	return views.Cell{Text: cmp.Or(l.Title, "Run "+l.ID), Sub: words.Join(" · ", facts...), Href: l.Path(), Wrap: true}
}

func listedDecision(l query.ListedRun) views.Cell {
	subject := cmp.Or(l.Sweep, l.Run)
	cell := pill(l.Decision.Title(), decisionTones[l.Decision])
	switch {
	case l.NothingToPublish != "":
		return views.Cell{}
	case subject.State == result.Retracted:
		cell.Text = "Retracted"
	case subject.Held != "":
		cell.Sub = "held back"
	}
	cell.Href = l.Path()
	return cell
}

func listedVerdict(l query.ListedRun) views.Cell {
	if l.ReusedRunID != "" {
		return views.Cell{Text: "merge of " + l.ReusedRunID, Href: link.Run(l.ReusedRunID).URL()}
	}
	onlyEvals := l.Verdict == review.NoResults && l.Evals+len(l.FailedEvals) > 0
	var cell views.Cell
	switch {
	case l.NothingToPublish != "":
		cell = views.Cell{Text: "nothing to publish", Tone: views.Quiet}
	case l.Alert != "":
		cell = pill("0 rows", views.Bad)
	case onlyEvals && slices.Contains(l.Kinds, review.EvalFailed):
		cell = pill("Evals fail", views.Bad)
	case onlyEvals:
		cell = pill("Evals pass", views.Quiet)
	default:
		cell = verdictCell(l.Verdict)
		cell.Sub = l.Change
	}
	if l.State == result.Retracted {
		cell.Tone = views.Quiet
	}
	cell.Href = l.Path()
	return cell
}

func listedWarnings(l query.ListedRun) views.Cell {
	cell := views.Cell{Text: strings.Join(lists.Map(l.Kinds, kindName), "\n"), Tone: views.Warn, Wrap: true}
	if slices.ContainsFunc(l.Kinds, review.Kind.Blocks) {
		cell.Tone = views.Bad
	} else if slices.Equal(l.Kinds, []review.Kind{review.EvalMissing}) {
		cell.Tone = views.Quiet // most sweeps of the past have no eval
	}
	return cell
}

func listedResults(l query.ListedRun) views.Cell {
	points, evals := words.Plural(l.Points, "point"), words.Plural(l.Evals, "eval")
	switch {
	case l.Empty():
		return views.Cell{Text: points}
	case l.Points == 0:
		return views.Cell{Text: evals, Href: l.ChartPath()}
	case l.Evals == 0:
		return views.Cell{Text: points, Href: l.ChartPath()}
	}
	return views.Cell{Text: points, Sub: evals, Href: l.ChartPath()}
}

func runsForm(r *query.Runs) views.Form {
	var models, hardware, before []string
	for _, run := range r.Stored {
		for _, key := range run.Models {
			models = lists.AppendNew(models, key)
		}
		if slices.Equal(run.Hardware, before) {
			continue
		}
		for _, key := range run.Hardware {
			hardware = lists.AppendNew(hardware, key)
		}
		before = run.Hardware
	}
	anyOf := func(name, label string, keys []string, text func(string) string) views.Field {
		return selectField(name, label, orUnset("Any", options(keys, text))...)
	}
	form := makeForm(r.Link, link.Runs,
		input(views.Search, "q", "Find", "Run ID, URL or title"),
		anyOf("state", "State", []string{"official", "staged", "unofficial", "retracted"}, words.Capital),
		anyOf("decision", "Decision", link.Names(review.Decisions()), func(d string) string { return review.Decision(d).Title() }),
		anyOf("verdict", "Verdict", link.Names(review.Verdicts()), func(v string) string { return review.Verdict(v).Title() }),
		anyOf("g_model", "Model", lists.Set(models), func(key string) string { return modelName(r.Catalog, key) }),
		anyOf("i_hw", "Hardware", lists.Set(hardware), func(key string) string { return hardwareName(r.Catalog, key) }),
		input(views.Text, "branch", "Branch", ""),
		input(views.Text, "pr", "PR", ""),
		fromField("From"),
		toField("To"),
	)
	form.Summary = cmp.Or(strings.Join(lists.Map(r.Link.InForce(link.Runs), describe), " · "), "Find and filter")
	return form
}

func syncSummary(health Health) string {
	text := "Runs come from " + strings.Join(health.Repos, " and ") + ". "
	if !health.LastSync.IsZero() {
		text += "Last good sync: " + stamp(health.LastSync) + "."
	} else if !health.HasToken {
		text += "There is no GITHUB_TOKEN, so none can be fetched."
	}
	if health.Queued > 0 {
		text += " " + words.Plural(health.Queued, "request") + " queued."
	}
	return text
}

// attention lists what an operator must see: a failing sync, drift, held runs, and official runs without rows.
func attention(health Health, runs []*result.Run) []views.Alert {
	const shown = 5
	var alerts []views.Alert
	add := func(tone views.Tone, badge, text, runID string) {
		alert := views.Alert{Tone: tone, Badge: badge, Text: text}
		if runID != "" {
			alert.Links = []views.Link{{Text: "Run " + runID, Href: link.Run(runID).URL()}}
		}
		alerts = append(alerts, alert)
	}
	if health.SyncFault != "" {
		add(views.Bad, "sync", "The last sync failed: "+health.SyncFault, "")
	}
	for _, d := range health.Drift {
		add(views.Warn, "drift", d.Message, d.RunID)
	}
	// flag lists the newest few runs that have a trouble, and counts the rest.
	flag := func(badge, rest string, trouble func(*result.Run) string) {
		troubled := lists.Keep(runs, func(run *result.Run) bool { return trouble(run) != "" })
		for _, run := range lists.First(troubled, shown) {
			add(views.Bad, badge, run.Date+": "+trouble(run), run.ID)
		}
		if len(troubled) > shown {
			add(views.Bad, badge, fmt.Sprint(len(troubled)-shown, " ", rest), "")
		}
	}
	flag("held", "older runs are held back too.", func(run *result.Run) string { return run.Held })
	flag("0 rows", "older official runs gave no rows either.", func(run *result.Run) string { return run.Alert })
	return alerts
}
