package page

import (
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

// listedJSON is one row of a list of runs.
type listedJSON struct {
	ID       string         `json:"id"`
	State    result.State   `json:"state"`
	Date     *string        `json:"date"`
	Title    *string        `json:"title"`
	Branch   *string        `json:"branch"`
	PR       *int           `json:"pr"`
	Partial  bool           `json:"partial"`
	Verdict  review.Verdict `json:"verdict"`
	Warnings []review.Kind  `json:"warnings"`
	Models   []string       `json:"models"`
	Hardware []string       `json:"hardware"`
	Points   int            `json:"points"`
	Evals    int            `json:"evals"`
	StagedBy *string        `json:"staged_by"`
	StagedAt *string        `json:"staged_at"`
}

func (l listed) json() listedJSON {
	return listedJSON{l.ID, l.State, nullable(l.Date), nullable(l.Title), nullable(l.Branch), choose(l.PR > 0, &l.PR, nil), l.Partial(), l.Verdict,
		append([]review.Kind{}, l.Kinds...), append([]string{}, l.Models...), append([]string{}, l.Hardware...), l.Points, l.Evals,
		nullable(l.StagedBy), nullable(l.stagedAt())}
}

func (l listed) stagedAt() string {
	return choose(l.StagedAt.IsZero(), "", l.StagedAt.UTC().Format(time.RFC3339))
}

type runListJSON struct {
	Runs []listedJSON `json:"runs"`
	// Total counts the runs on all of the list's pages.
	Total int            `json:"total"`
	Drift []ingest.Drift `json:"drift,omitempty"`
}

func isExport(q link.Query) bool { return q.Format == "json" || q.Format == "csv" }

// exportRuns gives one page of a list of runs as JSON or CSV.
func exportRuns(format, name string, rows []listed, total int, drift []ingest.Drift) Output {
	if format == "json" {
		return Output{JSON: runListJSON{Runs: mapped(rows, listed.json), Total: total, Drift: drift}}
	}
	return Output{Name: name, CSV: csvOf(rows, []csvColumn[listed]{
		{"Run ID", func(l listed) any { return l.ID }},
		{"State", func(l listed) any { return string(l.State) }},
		{"Date", func(l listed) any { return l.Date }},
		{"Title", func(l listed) any { return l.Title }},
		{"Branch", func(l listed) any { return l.Branch }},
		{"PR", func(l listed) any { return blankIfZero(l.PR) }},
		{"Partial", func(l listed) any { return l.Partial() }},
		{"Verdict", func(l listed) any { return string(l.Verdict) }},
		{"Warnings", func(l listed) any {
			return strings.Join(mapped(l.Kinds, func(k review.Kind) string { return string(k) }), " ")
		}},
		{"Models", func(l listed) any { return strings.Join(l.Models, " ") }},
		{"Hardware", func(l listed) any { return strings.Join(l.Hardware, " ") }},
		{"Points", func(l listed) any { return l.Points }},
		{"Evals", func(l listed) any { return l.Evals }},
		{"Staged By", func(l listed) any { return l.StagedBy }},
		{"Staged At", func(l listed) any { return l.stagedAt() }},
	})}
}

func exportLinks(q link.Query, page link.Page, partial bool) []views.Link {
	return mapped([]string{"CSV", "JSON"}, func(format string) views.Link {
		return views.Link{Text: format + choose(partial, " of this page", ""), Href: q.With(func(q *link.Query) { q.Format = strings.ToLower(format) }).URL(page)}
	})
}
