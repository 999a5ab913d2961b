package api

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/result"
)

type runInfo struct {
	ID         int     `json:"id"`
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
		id = strings.TrimSpace(id)
		if id == "" || slices.Contains(ids, id) {
			continue
		}
		if !result.ValidRunID(id) {
			return nil, badRequest("runId must be a comma-separated list of numeric values")
		}
		ids = append(ids, id)
		if len(ids) > link.MaxRuns {
			return nil, badRequest("runId may list at most %d runs", link.MaxRuns)
		}
	}
	if len(ids) == 0 {
		return nil, badRequest("runId must be provided")
	}
	return ids, nil
}

func unofficialRunNeeds(r Request) (query.Needs, error) {
	ids, err := unofficialRunIDs(r)
	return query.Needs{Runs: ids}, err
}

func unofficialRun(ctx context.Context, r Request) (Response, error) {
	ids, _ := unofficialRunIDs(r) // they were checked before they were fetched
	out := unofficialRuns{Benchmarks: []unofficialBenchmark{}, Evaluations: []unofficialEval{}}
	for _, id := range ids {
		run := r.View.Run(id)
		if run == nil || run.Empty() {
			return Response{}, notFound("No results_bmk, per-config bmk_*, or eval_results_all artifact found for runId " + id)
		}
		number, _ := strconv.Atoi(id) // a local run has none
		out.Runs = append(out.Runs, runInfo{
			ID:         number,
			Name:       run.Title,
			Branch:     run.Branch,
			SHA:        run.SHA,
			CreatedAt:  createdAt(run),
			URL:        run.URL,
			Conclusion: null(run.Conclusion),
			Status:     cmp.Or(run.Status, "completed"),
			NonMain:    run.Branch != "main",
		})
		points, evals, err := r.liveResults(ctx, id)
		if err != nil {
			return Response{}, err
		}
		for _, p := range points {
			row := benchmarkRow{benchmarkHead: headOf(p), Metrics: p.Metrics}
			row.RunURL = null(run.URL)
			out.Benchmarks = append(out.Benchmarks, unofficialBenchmark{ID: 0, PointID: p.ID, benchmarkRow: row})
		}
		for _, e := range evals {
			out.Evaluations = append(out.Evaluations, unofficialEval{ID: -1, EvalID: e.ID, evalRow: evalRowOf(e)})
		}
	}
	return JSON(out), nil
}
