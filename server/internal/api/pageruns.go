package api

import (
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

type pageRuns struct {
	Runs []listedRun `json:"runs"`
	// Total counts the runs on all of the list's pages.
	Total int            `json:"total"`
	Drift []ingest.Drift `json:"drift,omitempty"`
}

type listedRun struct {
	ID       string          `json:"id"`
	State    result.State    `json:"state"`
	Date     *string         `json:"date"`
	Title    *string         `json:"title"`
	Branch   *string         `json:"branch"`
	PR       *int            `json:"pr"`
	Partial  bool            `json:"partial"`
	Held     *string         `json:"held"`
	Decision review.Decision `json:"decision"`
	Verdict  review.Verdict  `json:"verdict"`
	Warnings []review.Kind   `json:"warnings"`
	Models   []string        `json:"models"`
	Hardware []string        `json:"hardware"`
	Points   int             `json:"points"`
	Evals    int             `json:"evals"`
	StagedBy *string         `json:"staged_by"`
	StagedAt *string         `json:"staged_at"`
}

// RunsJSON writes /runs or /staging.
func RunsJSON(r *query.Runs, drift []ingest.Drift) Response {
	runs := lists.Map(r.Rows, func(l query.ListedRun) listedRun {
		return listedRun{
			ID:       l.ID,
			State:    l.State,
			Date:     null(l.Date),
			Title:    null(l.Title),
			Branch:   null(l.Branch),
			PR:       null(l.PR),
			Partial:  l.Partial(),
			Held:     null(l.Held),
			Decision: l.Decision,
			Verdict:  l.Verdict,
			Warnings: list(l.Kinds),
			Models:   list(l.Models),
			Hardware: list(l.Hardware),
			Points:   l.Points,
			Evals:    l.Evals,
			StagedBy: null(l.StagedBy),
			StagedAt: timestamp(l.StagedAt, time.RFC3339),
		}
	})
	return JSON(pageRuns{Runs: runs, Total: r.Total, Drift: drift})
}

// RunsCSV writes /runs or /staging.
func RunsCSV(r *query.Runs, fileName string) Response {
	return csvTable(fileName, r.Rows, []csvColumn[query.ListedRun]{
		column("Run ID", func(l query.ListedRun) any { return l.ID }),
		column("State", func(l query.ListedRun) any { return string(l.State) }),
		column("Date", func(l query.ListedRun) any { return l.Date }),
		column("Title", func(l query.ListedRun) any { return l.Title }),
		column("Branch", func(l query.ListedRun) any { return l.Branch }),
		column("PR", func(l query.ListedRun) any { return blankIfZero(l.PR) }),
		column("Partial", func(l query.ListedRun) any { return l.Partial() }),
		column("Verdict", func(l query.ListedRun) any { return string(l.Verdict) }),
		column("Warnings", func(l query.ListedRun) any { return strings.Join(link.Names(l.Kinds), " ") }),
		column("Models", func(l query.ListedRun) any { return strings.Join(l.Models, " ") }),
		column("Hardware", func(l query.ListedRun) any { return strings.Join(l.Hardware, " ") }),
		column("Points", func(l query.ListedRun) any { return l.Points }),
		column("Evals", func(l query.ListedRun) any { return l.Evals }),
		column("Staged By", func(l query.ListedRun) any { return l.StagedBy }),
		column("Staged At", func(l query.ListedRun) any {
			if at := timestamp(l.StagedAt, time.RFC3339); at != nil {
				return *at
			}
			return nil
		}),
		column("Decision", func(l query.ListedRun) any { return string(l.Decision) }),
		column("Held", func(l query.ListedRun) any { return l.Held != "" }),
	})
}
