package api

import (
	"context"
	"errors"
	"time"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

const runsPerPage = 500

// Run is a run as the API gives it. A value that is not known is null.
type Run struct {
	ID           string           `json:"id"`
	State        result.State     `json:"state"`
	Reason       *string          `json:"reason"`
	Attempt      *int             `json:"attempt"`
	NewerAttempt *int             `json:"newer_attempt"`
	Status       *string          `json:"status"`
	Conclusion   *string          `json:"conclusion"`
	Partial      bool             `json:"partial"`
	Incomplete   bool             `json:"incomplete"`
	Date         *string          `json:"date"`
	StartedAt    *string          `json:"started_at"`
	Points       int              `json:"points"`
	Evals        int              `json:"evals"`
	Rows         result.RowCounts `json:"rows"`
	Problems     []string         `json:"problems"`
	Title        *string          `json:"title"`
	Origin       *result.Origin   `json:"origin"`
	Credit       *string          `json:"credit"`
	Repo         *string          `json:"repo"`
	Branch       *string          `json:"branch"`
	SHA          *string          `json:"sha"`
	PR           *int             `json:"pr"`
	URL          *string          `json:"url"`
	MergeRunID   *string          `json:"merge_run_id"`
	ReusedRunID  *string          `json:"reused_run_id"`
	StagedBy     *string          `json:"staged_by"`
	AppendOnly   bool             `json:"append_only"`
	Models       []string         `json:"models"`
	Hardware     []string         `json:"hardware"`
	// NothingToPublish says why a merge rightly has no results.
	NothingToPublish *string `json:"nothing_to_publish"`
	// ReusedRunState is the present state of the run that a merge reuses.
	ReusedRunState *result.State `json:"reused_run_state"`
	// Held says why the run, or its newest attempt, was not published by itself.
	Held *string `json:"held"`
	// FailedEvals could not run, and are not among Evals.
	FailedEvals []result.FailedEval `json:"failed_evals"`
	// Corrections is set when a mirrored dashboard differs from the run's artifacts.
	Corrections *result.Corrections `json:"corrections"`
	// Link is the path of the run's chart on this server.
	Link string `json:"link"`
}

// RunOf describes a run.
func RunOf(view *store.View, r *result.Run) Run {
	problems := append([]string{}, r.Problems...)
	if r.Alert != "" {
		problems = append(problems, r.Alert)
	}
	if r.Unchecked {
		problems = append(problems, query.UncheckedNote)
	}
	var sweepState *result.State
	if sweep := view.Run(r.ReusedRunID); sweep != nil {
		sweepState = &sweep.State
	}
	return Run{
		ID:               r.ID,
		State:            r.State,
		Reason:           null(r.Reason),
		Attempt:          null(r.Attempt),
		NewerAttempt:     null(r.NewerAttempt),
		Status:           null(r.Status),
		Conclusion:       null(r.Conclusion),
		Partial:          r.Partial(),
		Incomplete:       r.LacksResults(),
		Date:             null(r.Date),
		StartedAt:        timestamp(r.StartedAt, time.RFC3339),
		Points:           r.Points,
		Evals:            r.Evals,
		Rows:             r.Rows,
		Problems:         problems,
		Title:            null(r.Title),
		Origin:           null(r.Origin),
		Credit:           null(r.Credit),
		Repo:             null(r.Repo),
		Branch:           null(r.Branch),
		SHA:              null(r.SHA),
		PR:               null(r.PR),
		URL:              null(r.URL),
		MergeRunID:       null(r.MergeRunID),
		ReusedRunID:      null(r.ReusedRunID),
		StagedBy:         null(r.StagedBy),
		AppendOnly:       r.AppendOnly,
		Models:           list(r.Models),
		Hardware:         list(r.Hardware),
		NothingToPublish: null(r.NothingToPublish),
		ReusedRunState:   sweepState,
		Held:             null(r.Held),
		FailedEvals:      list(r.FailedEvals),
		Corrections:      null(r.Corrections),
		Link:             r.ChartPath(),
	}
}

// RunList is one page of runs.
type RunList struct {
	Runs []Run   `json:"runs"`
	Next *string `json:"next"`
	// Drift is given by a sync, if there is any.
	Drift []ingest.Drift `json:"drift,omitempty"`
}

// ListOf describes some runs.
func ListOf(view *store.View, runs []*result.Run) RunList {
	return RunList{Runs: lists.Map(runs, func(run *result.Run) Run { return RunOf(view, run) })}
}

func listRuns(ctx context.Context, r Request) (RunList, error) {
	q, err := link.Parse(r.Params)
	if err != nil {
		return RunList{}, err
	}
	runs, err := query.MatchingRuns(ctx, r.Source, q)
	if err != nil {
		return RunList{}, err
	}
	page := max(q.PageNumber, 1)
	rest := runs[min((page-1)*runsPerPage, int64(len(runs))):]
	out := ListOf(r.View, lists.First(rest, runsPerPage))
	if len(rest) > runsPerPage {
		q.PageNumber = page + 1
		out.Next = new(q.URL("/api/v1/runs"))
	}
	return out, nil
}

func oneRun(_ context.Context, r Request) (Run, error) {
	run, err := query.FindRun(r.View, r.ID)
	if err != nil {
		return Run{}, err
	}
	return RunOf(r.View, run), nil
}

func (r Request) liveResults(ctx context.Context, id string) ([]curve.Point, []curve.Eval, error) {
	points, evals, err := r.View.Results(ctx, id)
	live := lists.Keep(points, func(p curve.Point) bool { return !p.Retracted })
	return byConfig([]curve.Curve{{Points: live}}), evals, err
}

func runPoints(ctx context.Context, r Request) (Response, error) {
	if _, err := query.FindRun(r.View, r.ID); err != nil {
		return Response{}, err
	}
	points, _, err := r.liveResults(ctx, r.ID)
	return rowWriter{}.respond(points), err
}

func reviewedRuns(r Request) (query.Needs, error) {
	q, err := link.Parse(r.Params)
	if err == nil && !result.ValidRunID(r.ID) {
		_, err = query.FindRun(r.View, r.ID)
	}
	return query.Needs{Runs: link.Query{Runs: []string{r.ID}, Baseline: q.Baseline}.NamedRuns()}, err
}

func runReview(ctx context.Context, r Request) (Response, error) {
	q, err := link.Parse(r.Params)
	if err != nil {
		return Response{}, err
	}
	judged, err := query.AskReview(ctx, r.Source, r.ID, q.Baseline)
	if err != nil {
		return Response{}, err
	}
	switch q.Format {
	case "csv":
		return Response{}, &link.Error{Param: "format", Cause: errors.New("a review is json, text or markdown")}
	case "text":
		return plainText("", judged.Text()), nil
	case "markdown":
		address := ""
		if r.Site != "" {
			address = r.Site + link.Query{Baseline: q.Baseline}.URL(link.Run(judged.RunID))
		}
		return plainText("", judged.Markdown(address, github.MaxCommentLength)), nil
	}
	return JSON(judged), nil
}
