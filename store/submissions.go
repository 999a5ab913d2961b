package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/curvehouse/curvehouse/store/budget"
	"github.com/curvehouse/curvehouse/store/result"
)

// Submission counts the official points of one configuration on one day.
type Submission struct {
	Model          string  `json:"model"`
	Hardware       string  `json:"hardware"`
	Framework      string  `json:"framework"`
	Precision      string  `json:"precision"`
	Spec           string  `json:"spec_method"`
	Disagg         bool    `json:"disagg"`
	Multinode      bool    `json:"is_multinode"`
	PrefillGPUs    int     `json:"num_prefill_gpu"`
	DecodeGPUs     int     `json:"num_decode_gpu"`
	PrefillTP      int     `json:"prefill_tp"`
	PrefillEP      int     `json:"prefill_ep"`
	DecodeTP       int     `json:"decode_tp"`
	DecodeEP       int     `json:"decode_ep"`
	Date           string  `json:"date"`
	Points         int     `json:"total_datapoints"`
	Scenarios      int     `json:"distinct_sequences"`
	Concurrencies  int     `json:"distinct_concurrencies"`
	MaxConcurrency int     `json:"max_concurrency"`
	Image          *string `json:"image"`
}

// pointsPerCount is about how many points one query counts. DuckDB can group so many within the memory of serving.
const pointsPerCount = 30_000

// Submissions lists them newest first, then largest first.
func (v *View) Submissions(ctx context.Context) ([]Submission, error) {
	var runs []*result.Run
	packs := 0
	for _, run := range v.newestFirst {
		if run.State == result.Official && !run.EvalsOnly {
			runs = append(runs, run)
			packs += len(v.runs[run.ID].packs)
		}
	}
	if err := budget.Spend(ctx, int64(packs)*submissionBytes); err != nil {
		return nil, err
	}
	all := []Submission{}
	for _, runIDs := range inWholeDays(runs, pointsPerCount) {
		some, err := v.submissionsOf(ctx, runIDs)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, nil
}

// inWholeDays cuts runs that are in order of date into batches of IDs, each of which ends with the day that gives it enough points.
func inWholeDays(runs []*result.Run, enough int) (batches [][]string) {
	points := 0
	for i, run := range runs {
		if i == 0 || points >= enough && run.Date != runs[i-1].Date {
			batches, points = append(batches, nil), 0
		}
		last := len(batches) - 1
		batches[last] = append(batches[last], run.ID)
		points += run.Points
	}
	return batches
}

func (v *View) submissionsOf(ctx context.Context, runIDs []string) ([]Submission, error) {
	all, err := countSubmissions(ctx, v.store.read, "points WHERE run_id IN ("+quoteAll(runIDs)+")")
	if !slices.ContainsFunc(runIDs, func(id string) bool { return v.runs[id].replaced.Load() != nil }) {
		return all, err
	}
	// The table has moved on. The packs are slower to count, and have not.
	db, err := v.openExported(ctx, ExportFilter{Runs: runIDs})
	if err != nil {
		return nil, err
	}
	defer db.Close()
	read := func(ctx context.Context, query string, dest []any, visit func() error) error {
		return eachRow(ctx, db, query, dest, visit)
	}
	return countSubmissions(ctx, read, "exported")
}

type rowReader func(ctx context.Context, query string, dest []any, visit func() error) error

func countSubmissions(ctx context.Context, read rowReader, points string) ([]Submission, error) {
	query := `FROM (SELECT model, hardware, framework, precision, spec_method, disagg, is_multinode,
			num_prefill_gpu, num_decode_gpu, prefill_tp, prefill_ep, decode_tp, decode_ep, date::VARCHAR AS day,
			count(*) AS points, count(DISTINCT (isl, osl)), count(DISTINCT conc), max(conc), max(image)
		FROM ` + points + ` GROUP BY ALL) ORDER BY day DESC, points DESC, COLUMNS(*)`
	var s Submission
	fields := []any{
		&s.Model, &s.Hardware, &s.Framework, &s.Precision, &s.Spec, &s.Disagg, &s.Multinode,
		&s.PrefillGPUs, &s.DecodeGPUs, &s.PrefillTP, &s.PrefillEP, &s.DecodeTP, &s.DecodeEP, &s.Date,
		&s.Points, &s.Scenarios, &s.Concurrencies, &s.MaxConcurrency, &s.Image,
	}
	var all []Submission
	err := read(ctx, query, fields, func() error {
		all = append(all, s)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("count submissions: %w", err)
	}
	return all, nil
}
