package page

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

const runsPerPage = 25

// MatchingRuns gives the runs that pass a link's filters, newest first.
func MatchingRuns(c *catalog.Catalog, runs []*result.Run, q link.Query) []*result.Run {
	var models []string
	if q.Model != "" {
		models = ModelKeys(c, q.Model)
	}
	shares := func(wanted, has []string) bool {
		return wanted == nil || slices.ContainsFunc(wanted, func(name string) bool { return slices.Contains(has, name) })
	}
	id, notID := result.ParseRunRef(q.Search)
	words := strings.ToLower(q.Search)
	found := func(run *result.Run) bool {
		if notID == nil {
			return run.ID == id || run.MergeRunID == id || fmt.Sprint(run.PR) == id
		}
		return words == "" || strings.Contains(strings.ToLower(run.Title+"\n"+run.Branch+"\n"+run.SHA), words)
	}
	return keep(runs, func(run *result.Run) bool {
		return (q.State == "" || run.State == q.State) && run.Date >= q.From && (q.To == "" || run.Date <= q.To) &&
			shares(models, run.Models) && shares(q.Hardware, run.Hardware) &&
			(q.Branch == "" || run.Branch == q.Branch) && (q.PR == 0 || int64(run.PR) == q.PR) && found(run)
	})
}

// listed is a run with its verdict.
type listed struct {
	*result.Run
	*store.Outline
}

func (r Request) withVerdicts(ctx context.Context, runs []*result.Run) ([]listed, error) {
	outlines, err := r.View.Outlines(ctx, runs, r.Band)
	if err != nil {
		return nil, err
	}
	rows := make([]listed, len(runs))
	for i, run := range runs {
		rows[i] = listed{run, outlines[i]}
	}
	return rows, nil
}

func (r Request) runColumns() []column[listed] {
	names := func(keys []string, label func(string) string) string {
		return strings.Join(mapped(keys[:min(len(keys), 3)], label), ", ") + choose(len(keys) > 3, fmt.Sprintf(" +%d", len(keys)-3), "")
	}
	return []column[listed]{
		{label: "Run", cell: func(l listed) views.Cell {
			return views.Cell{Text: cmp.Or(l.Title, "Run "+l.ID), Href: l.Path(), Wrap: true, Sub: joinPresent(" · ", choose(l.Title == "", "", l.ID), l.Branch, choose(l.Partial(), "partial", ""),
				choose(l.Finished(), "", "in progress"), choose(l.NewerAttempt > 0, "a newer attempt exists", ""))}
		}},
		{label: "Verdict", cell: func(l listed) views.Cell {
			switch {
			case l.ReusedRunID != "":
				return views.Cell{Text: "merge of " + l.ReusedRunID, Href: "/runs/" + l.ReusedRunID}
			case l.NothingToPublish != "":
				return views.Cell{Text: "nothing to publish", Tone: views.Quiet, Href: l.Path()}
			case l.Alert != "":
				return views.Cell{Text: "0 rows", Tone: views.Bad, Badge: true, Href: l.Path()}
			case l.Verdict == review.NoResults && l.Evals+len(l.FailedEvals) > 0:
				failed := slices.Contains(l.Kinds, review.EvalFailed)
				return views.Cell{Text: choose(failed, "Evals fail", "Evals pass"), Tone: choose(failed, views.Bad, views.Quiet), Badge: true, Href: l.Path()}
			}
			cell := verdictCell(l.Verdict, l.Path())
			cell.Sub = l.Change
			return cell
		}},
		{label: "Warnings", cell: func(l listed) views.Cell {
			kinds := keep(l.Kinds, func(k review.Kind) bool { return k != review.EvalMissing })
			return views.Cell{Text: strings.ReplaceAll(strings.Join(mapped(kinds, func(k review.Kind) string { return string(k) }), "\n"), "_", " "), Wrap: true,
				Tone: choose(slices.ContainsFunc(kinds, review.Kind.Blocks), views.Bad, views.Warn)}
		}},
		{label: "PR", cell: func(l listed) views.Cell {
			return choose(l.PR > 0, views.Cell{Text: fmt.Sprint(l.PR), Href: linkInRepo(l.Run, fmt.Sprint("/pull/", l.PR))}, views.Cell{})
		}},
		{label: "Models and hardware", cell: func(l listed) views.Cell {
			return views.Cell{Wrap: true, Text: names(l.Models, func(key string) string { m, _ := r.catalog().LookupModel(key); return m.Release }),
				Sub: names(l.Hardware, func(key string) string { h, _ := r.catalog().LookupHardware(key); return h.Label })}
		}},
		{label: "Results", cell: func(l listed) views.Cell {
			if l.Points == 0 && l.Evals > 0 {
				return views.Cell{Text: plural(l.Evals, "eval"), Href: l.ChartPath()}
			}
			return views.Cell{Text: plural(l.Points, "point"), Href: choose(l.Empty(), "", l.ChartPath()), Sub: choose(l.Evals > 0, plural(l.Evals, "eval"), "")}
		}},
	}
}

// Runs builds /runs.
func Runs(status ingest.Status, drift []ingest.Drift) Builder {
	return func(ctx context.Context, r Request) (Output, error) {
		q, all := r.Query, r.View.Runs()
		matching := MatchingRuns(r.catalog(), all, q)
		shown, pager := paged(matching, runsPerPage, q, link.Runs)
		rows, err := r.withVerdicts(ctx, shown)
		if err != nil {
			return Output{}, err
		}
		if isExport(q) {
			return exportRuns(q.Format, "runs", rows, len(matching), drift), nil
		}
		doc := views.Document{Heading: "Runs", Byline: syncSummary(status), Form: new(r.runsForm()), Pager: pager, Warnings: attention(status, drift, all)}
		switch id, err := result.ParseRunRef(q.Search); {
		case len(rows) > 0:
			doc.Sections = []views.Section{{ID: "list", Title: plural(len(matching), "run"), Links: exportLinks(q, link.Runs, len(pager) > 0), Table: tabulate(rows, slices.Insert(r.runColumns(), 3,
				column[listed]{label: "State", cell: func(l listed) views.Cell { return stateCell(l.Run) }},
				textColumn("", "Date", func(l listed) string { return l.Date }))...)}}
		case err == nil && r.View.Run(id) == nil:
			doc.Empty = &views.Empty{Title: "Run " + id + " is not stored yet", Text: "Opening it fetches it from GitHub.", Links: []views.Link{{Text: "Open run " + id, Href: "/runs/" + id}}}
		case len(all) == 0:
			doc.Empty = r.noData()
		default:
			doc.Empty = &views.Empty{Title: "No run matches", Text: "None of the " + plural(len(all), "stored run") + " passes these filters.", Links: []views.Link{{Text: "Clear the filters", Href: string(link.Runs)}}}
		}
		return Output{Title: "Runs", Content: views.DocumentPage(doc)}, nil
	}
}

func (r Request) runsForm() views.Form {
	models, hardware := map[string]string{}, map[string]string{}
	for _, run := range r.View.Runs() {
		for _, key := range run.Models {
			models[key] = key
		}
		for _, key := range run.Hardware {
			hardware[key] = key
		}
	}
	anyOf := func(name, label string, keys []string, text func(string) string) views.Field {
		return selectField(name, label, append(pairs("", "Any"), options(keys, text)...))
	}
	return makeForm(r.Query, link.Runs, slices.Concat([]views.Field{
		input(views.Search, "q", "Find", "Run ID, URL or title"),
		anyOf("state", "State", []string{"official", "staged", "unofficial", "retracted"}, capital),
		anyOf("g_model", "Model", slices.Sorted(maps.Keys(models)), func(key string) string { m, _ := r.catalog().LookupModel(key); return m.Release }),
		anyOf("i_hw", "Hardware", slices.Sorted(maps.Keys(hardware)), func(key string) string { h, _ := r.catalog().LookupHardware(key); return h.Label }),
		input(views.Text, "branch", "Branch", ""), input(views.Text, "pr", "PR", ""),
	}, rangeFields())...)
}

func syncSummary(status ingest.Status) string {
	text := "Runs come from " + strings.Join(status.Repos, " and ") + ". "
	switch {
	case !status.LastSync.IsZero():
		text += "Last good sync: " + stamp(status.LastSync) + "."
	case !status.HasToken:
		text += "There is no GITHUB_TOKEN, so none can be fetched."
	}
	return text + choose(status.Queued > 0, " "+plural(status.Queued, "request")+" queued.", "")
}

// attention lists what an operator must see: a failing sync, drift, and official runs without rows.
func attention(status ingest.Status, drift []ingest.Drift, runs []*result.Run) []views.Alert {
	const shown = 5
	var alerts []views.Alert
	if status.SyncFault != "" {
		alerts = append(alerts, views.Alert{Tone: views.Bad, Badge: "sync", Text: "The last sync failed: " + status.SyncFault})
	}
	for _, d := range drift {
		alert := views.Alert{Tone: views.Warn, Badge: "drift", Text: d.Message}
		if d.RunID != "" {
			alert.Links = []views.Link{{Text: "Run " + d.RunID, Href: "/runs/" + d.RunID}}
		}
		alerts = append(alerts, alert)
	}
	empty := keep(runs, func(run *result.Run) bool { return run.Alert != "" })
	for _, run := range empty[:min(len(empty), shown)] {
		alerts = append(alerts, views.Alert{Tone: views.Bad, Badge: "0 rows", Text: run.Date + ": " + run.Alert, Links: []views.Link{{Text: "Run " + run.ID, Href: run.Path()}}})
	}
	if len(empty) > shown {
		alerts = append(alerts, views.Alert{Tone: views.Bad, Badge: "0 rows", Text: fmt.Sprintf("%d older official runs gave no rows either.", len(empty)-shown)})
	}
	return alerts
}

// Staging builds /staging.
func Staging(ctx context.Context, r Request) (Output, error) {
	staged := MatchingRuns(r.catalog(), r.View.Runs(), link.Query{State: result.Staged})
	slices.SortStableFunc(staged, func(a, b *result.Run) int { return b.StagedAt.Compare(a.StagedAt) })
	q := link.Query{PageNumber: r.Query.PageNumber}
	shown, pager := paged(staged, runsPerPage, q, link.Staging)
	rows, err := r.withVerdicts(ctx, shown)
	if err != nil {
		return Output{}, err
	}
	if isExport(r.Query) {
		return exportRuns(r.Query.Format, "staging", rows, len(staged), nil), nil
	}
	doc := views.Document{Heading: "Staging", Byline: "Staged runs are kept for review and touch no official page.", Pager: pager}
	if len(rows) == 0 {
		doc.Empty = &views.Empty{Title: "Nothing is staged", Text: "Comment /use RUN on a pull request, use the button on a run's page, or run:", Commands: []string{"curvehouse stage RUN"}}
	} else {
		doc.Links = []views.Link{{Text: "Preview the site with all of them", Href: link.Query{Staged: true}.URL(link.Inference)}}
		doc.Sections = []views.Section{{ID: "list", Title: plural(len(staged), "staged run"), Links: exportLinks(q, link.Staging, len(pager) > 0), Table: tabulate(rows, append(r.runColumns(),
			textColumn("", "Requested by", func(l listed) string { return l.StagedBy }),
			column[listed]{label: "Age", cell: func(l listed) views.Cell { return views.Cell{Text: age(r.Now.Sub(l.StagedAt)), Sub: stamp(l.StagedAt)} }})...)}}
	}
	return Output{Title: "Staging", Content: views.DocumentPage(doc)}, nil
}
