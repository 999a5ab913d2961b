package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

type evalRow struct {
	ID       int64 `json:"id,string"`
	ConfigID int   `json:"config_id"`
	config
	Task      string         `json:"task"`
	Date      string         `json:"date"`
	Conc      *int           `json:"conc"`
	Metrics   result.Metrics `json:"metrics"`
	Timestamp string         `json:"timestamp"`
	RunURL    *string        `json:"run_url"`

	RunID  string `json:"run_id"`
	ISL    int    `json:"isl,omitempty"`
	OSL    int    `json:"osl,omitempty"`
	Credit string `json:"credit,omitempty"`
}

func evalRowOf(e curve.Eval) evalRow {
	return evalRow{
		ID:        e.ID,
		ConfigID:  configID(&e.Config),
		config:    configOf(&e.Config),
		Task:      e.Task,
		Date:      e.Run.Date,
		Conc:      null(e.Conc),
		Metrics:   e.Metrics,
		Timestamp: createdAt(e.Run),
		RunURL:    null(e.Run.URL),
		RunID:     e.RunID,
		ISL:       e.ISL,
		OSL:       e.OSL,
		Credit:    e.Run.Credit,
	}
}

// configID is a hash, so that it is the same on every server. Scripts keep it,
// so the hashed text must never change: a new field joins it only where it is set.
func configID(c *result.Config) int {
	role := func(r result.Role) string {
		text := fmt.Sprintf("{%d %d %d %d %d %t %d %d %s}", r.TP, r.EP, r.PP, r.DCP, r.PCP, r.DPAttention, r.Workers, r.GPUs, r.Hardware)
		if r.DP != 0 {
			text += fmt.Sprint("dp", r.DP)
		}
		return text
	}
	hash := fnv.New64a()
	fmt.Fprintf(hash, "{%s %s %s %s %s %t %t %s %s %d}",
		c.Model, c.Hardware, c.Framework, c.Precision, c.Spec, c.Disagg, c.Multinode, role(c.Prefill), role(c.Decode), c.GPUs)
	return int(hash.Sum64()>>12) + 1
}

func evaluations(ctx context.Context, r Request) ([]evalRow, error) {
	evals, err := r.View.Evals(ctx, r.View.EvalTracks(nil), isOfficial)
	slices.SortStableFunc(evals, func(a, b curve.Eval) int {
		return cmp.Or(cmp.Compare(b.Run.Date, a.Run.Date), cmp.Compare(a.Hardware, b.Hardware))
	})
	return lists.Map(evals, evalRowOf), err
}

type sample struct {
	DocID          int                    `json:"docId"`
	Prompt         *string                `json:"prompt"`
	Target         *string                `json:"target"`
	Response       *string                `json:"response"`
	RawResponse    *string                `json:"rawResponse"`
	Demonstrations []result.Demonstration `json:"demonstrations"`
	Passed         *bool                  `json:"passed"`
	Score          *float64               `json:"score"`
	Metrics        result.Metrics         `json:"metrics"`
}

type samplePage struct {
	Samples     []sample `json:"samples"`
	Total       int      `json:"total"`
	PassedTotal int      `json:"passedTotal"`
	FailedTotal int      `json:"failedTotal"`
	Offset      int      `json:"offset"`
	Source      string   `json:"source"`
}

// whole reads a parameter that is a whole number of at least lowest.
func (r Request) whole(name string, lowest int64) (int64, bool) {
	n, err := strconv.ParseInt(r.Params.Get(name), 10, 54)
	return n, err == nil && n >= lowest
}

// absent reports whether an error means that there is no such thing to give.
func absent(err error) bool {
	return errors.Is(err, store.ErrNotFound) || errors.Is(err, github.ErrExpired)
}

func evalSamples(ctx context.Context, r Request) (samplePage, error) {
	out := samplePage{Samples: []sample{}, Source: "db"}
	id, hasID := r.whole("eval_result_id", 1)
	docID, hasDoc := r.whole("doc_id", 0)
	filter := cmp.Or(r.Params.Get("filter"), "all")
	switch {
	case !hasID:
		return out, badRequest("eval_result_id is required and must be a positive integer")
	case !slices.Contains([]string{"all", "passed", "failed"}, filter):
		return out, badRequest("filter must be one of: all, passed, failed")
	case !hasDoc && r.Params.Has("doc_id"):
		return out, badRequest("doc_id must be a non-negative integer")
	}
	var all []result.Sample
	e, err := r.View.Eval(ctx, id)
	if err == nil {
		all, err = r.Files.Samples(ctx, e)
	}
	if err != nil && !absent(err) {
		return out, err
	}
	out.PassedTotal = lists.Count(all, func(s result.Sample) bool { return s.Matches("passed") })
	out.FailedTotal = lists.Count(all, func(s result.Sample) bool { return s.Matches("failed") })
	limit := 200
	if n, ok := r.whole("limit", 1); ok {
		limit = int(min(n, 500))
	}
	if n, ok := r.whole("offset", 0); ok {
		out.Offset = int(n)
	}
	if hasDoc {
		at := slices.IndexFunc(all, func(s result.Sample) bool { return s.DocID == docID })
		if at < 0 {
			return out, notFound("Sample not found")
		}
		out.Offset = at / limit * limit
		filter = "all"
	}
	all = slices.DeleteFunc(all, func(s result.Sample) bool { return !s.Matches(filter) })
	out.Total = len(all)
	for _, s := range lists.First(all[min(out.Offset, len(all)):], limit) {
		row := sample{
			DocID:          int(s.DocID),
			Prompt:         null(s.Prompt),
			Target:         null(s.Target),
			Response:       null(s.Answer),
			RawResponse:    null(s.RawAnswer),
			Demonstrations: s.Demonstrations,
			Score:          s.Score,
			Metrics:        s.Metrics,
		}
		if s.Score != nil {
			row.Passed = new(s.Passed())
		}
		out.Samples = append(out.Samples, row)
	}
	return out, nil
}
