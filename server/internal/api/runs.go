package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/page"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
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
	// FailedEvals could not run, and are not among Evals.
	FailedEvals []result.FailedEval `json:"failed_evals"`
	// Corrections is set when a mirrored dashboard differs from the run's artifacts.
	Corrections *result.Corrections `json:"corrections"`
	// Link is the path of the run's chart on this server.
	Link string `json:"link"`
}

// RunOf describes a run.
func RunOf(r *result.Run) Run {
	problems := append([]string{}, r.Problems...)
	if r.Alert != "" {
		problems = append(problems, r.Alert)
	}
	return Run{
		ID: r.ID, State: r.State, Reason: null(r.Reason), Attempt: null(r.Attempt), NewerAttempt: null(r.NewerAttempt),
		Status: null(r.Status), Conclusion: null(r.Conclusion), Partial: r.Partial(), Incomplete: r.LacksResults(),
		Date: null(r.Date), StartedAt: timestamp(r.StartedAt, time.RFC3339), Points: r.Points, Evals: r.Evals, Rows: r.Rows, Problems: problems,
		Title: null(r.Title), Origin: null(r.Origin), Credit: null(r.Credit), Repo: null(r.Repo), Branch: null(r.Branch), SHA: null(r.SHA),
		PR: null(r.PR), URL: null(r.URL), MergeRunID: null(r.MergeRunID), ReusedRunID: null(r.ReusedRunID), StagedBy: null(r.StagedBy),
		AppendOnly: r.AppendOnly, Models: append([]string{}, r.Models...), Hardware: append([]string{}, r.Hardware...),
		NothingToPublish: null(r.NothingToPublish), FailedEvals: append([]result.FailedEval{}, r.FailedEvals...),
		Corrections: null(r.Corrections), Link: r.ChartPath(),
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
func ListOf(runs []*result.Run) RunList {
	list := RunList{Runs: make([]Run, len(runs))}
	for i, run := range runs {
		list.Runs[i] = RunOf(run)
	}
	return list
}

func listRuns(_ context.Context, r Request) (RunList, error) {
	q, err := link.Parse(r.Params)
	if err != nil {
		return RunList{}, err
	}
	runs := page.MatchingRuns(r.View.Catalog(), r.View.Runs(), q)
	start := int(min((max(q.PageNumber, 1)-1)*runsPerPage, int64(len(runs))))
	list := ListOf(runs[start:min(start+runsPerPage, len(runs))])
	if q.PageNumber = max(q.PageNumber, 1) + 1; start+runsPerPage < len(runs) {
		list.Next = new(q.URL("/api/v1/runs"))
	}
	return list, nil
}

func oneRun(_ context.Context, r Request) (Run, error) {
	run, err := page.FindRun(r.View, r.ID)
	if err != nil {
		return Run{}, err
	}
	return RunOf(run), nil
}

func (r Request) liveResults(ctx context.Context, id string) ([]curve.Point, []curve.Eval, error) {
	points, evals, err := r.View.Results(ctx, id)
	return byConfig([]curve.Curve{{Points: slices.DeleteFunc(points, func(p curve.Point) bool { return p.Retracted })}}), evals, err
}

func runPoints(ctx context.Context, r Request) (Response, error) {
	if _, err := page.FindRun(r.View, r.ID); err != nil {
		return Response{}, err
	}
	points, _, err := r.liveResults(ctx, r.ID)
	return rowWriter{}.respond(points), err
}

var reviewType = reflect.TypeFor[review.Review]()

func reviewedRuns(r Request) ([]string, error) {
	q, err := link.Parse(r.Params)
	if err == nil && !result.ValidRunID(r.ID) {
		_, err = page.FindRun(r.View, r.ID)
	}
	return link.Query{Runs: []string{r.ID}, Baseline: q.Baseline}.NamedRuns(), err
}

func runReview(ctx context.Context, r Request) (_ Response, err error) {
	if r.Query, err = link.Parse(r.Params); err != nil {
		return Response{}, err
	}
	verdict, err := page.Review(ctx, r.Request, r.ID)
	switch {
	case err != nil:
		return Response{}, err
	case r.Query.Format == "csv":
		return Response{}, &link.Error{Param: "format", Cause: errors.New("a review is json, text or markdown")}
	case r.Query.Format == "text":
		return Text(verdict.Text()), nil
	case r.Query.Format == "markdown":
		address := ""
		if r.Origin != "" {
			address = r.Origin + link.Query{Baseline: r.Query.Baseline}.URL(link.Page(verdict.Run.Path()))
		}
		return Text(verdict.Markdown(address, github.MaxCommentLength)), nil
	}
	return JSON(verdict), nil
}

type runInfo struct {
	ID         int64   `json:"id"`
	Name       string  `json:"name"`
	Branch     string  `json:"branch"`
	SHA        string  `json:"sha"`
	CreatedAt  string  `json:"createdAt"`
	URL        string  `json:"url"`
	Conclusion *string `json:"conclusion"`
	Status     string  `json:"status"`
	NonMain    bool    `json:"isNonMainBranch"`
}

// The old API gives unofficial rows the numbers 0 and -1 for IDs. Ours have
// real ones, which stand beside those.
type unofficialBenchmark struct {
	ID      int   `json:"id"`
	PointID int64 `json:"point_id,string"`
	benchmarkRow
}

type unofficialEval struct {
	ID     int   `json:"id"`
	EvalID int64 `json:"eval_id,string"`
	evalRow
}

type unofficialRuns struct {
	Runs        []runInfo             `json:"runInfos"`
	Benchmarks  []unofficialBenchmark `json:"benchmarks"`
	Evaluations []unofficialEval      `json:"evaluations"`
}

func unofficialRunIDs(r Request) ([]string, error) {
	var ids []string
	for id := range strings.SplitSeq(r.Params.Get("runId"), ",") {
		if id = strings.TrimSpace(id); id != "" && !result.ValidRunID(id) {
			return nil, badRequest("runId must be a comma-separated list of numeric values")
		} else if id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
		if len(ids) > link.MaxRuns {
			return nil, badRequest("runId may list at most %d runs", link.MaxRuns)
		}
	}
	if len(ids) == 0 {
		return nil, badRequest("runId must be provided")
	}
	return ids, nil
}

func unofficialRun(ctx context.Context, r Request) (Response, error) {
	ids, _ := unofficialRunIDs(r) // they were checked before they were fetched
	out := unofficialRuns{Benchmarks: []unofficialBenchmark{}, Evaluations: []unofficialEval{}}
	for _, id := range ids {
		run := r.View.Run(id)
		if run == nil || run.Empty() {
			return Response{}, &Error{http.StatusNotFound, fmt.Sprintf("No results_bmk, per-config bmk_*, or eval_results_all artifact found for runId %s", id)}
		}
		number, _ := strconv.ParseInt(id, 10, 64) // a local run has none
		out.Runs = append(out.Runs, runInfo{number, run.Title, run.Branch, run.SHA, createdAt(run), run.URL, null(run.Conclusion), cmp.Or(run.Status, "completed"), run.Branch != "main"})
		points, evals, err := r.liveResults(ctx, id)
		if err != nil {
			return Response{}, err
		}
		for _, p := range points {
			row := benchmarkRow{headOf(p), p.Metrics}
			row.RunURL = null(run.URL)
			out.Benchmarks = append(out.Benchmarks, unofficialBenchmark{0, p.ID, row})
		}
		for _, e := range evals {
			out.Evaluations = append(out.Evaluations, unofficialEval{-1, e.ID, evalRowOf(e)})
		}
	}
	return JSON(out), nil
}
