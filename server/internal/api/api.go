// Package api is the read API: the old dashboard's routes with the same
// fields and errors, and our own for runs. One table of routes serves both the
// requests and the OpenAPI document.
package api

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/server/internal/page"
	"github.com/curvehouse/curvehouse/store/result"
)

// Request is one call.
type Request struct {
	page.Request
	Params url.Values
	// ID is the {id} in the route's path.
	ID string
	// Origin starts an absolute link to this server.
	Origin string
}

// Response writes one answer.
type Response struct {
	ContentType string
	Write       func(io.Writer) error
}

// Error is a refusal in the old dashboard's words.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string { return e.Message }

func badRequest(format string, args ...any) error {
	return &Error{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

// Route is one GET route.
type Route struct {
	Path, Summary string
	// Params are the query's names, separated by spaces.
	Params string
	// Body is the type of the JSON answer.
	Body reflect.Type
	// Runs names the runs to fetch from GitHub first. It may be nil.
	Runs   func(Request) ([]string, error)
	Handle func(context.Context, Request) (Response, error)
}

// Routes lists the read API.
func Routes() []Route {
	return []Route{
		{"/api/v1/benchmarks", "The latest points of a model", "model date exact runId exactRun view sequence powerValid", reflect.TypeFor[[]benchmarkRow](), nil, benchmarks},
		{"/api/v1/benchmarks/history", "The points of every official run of a model and scenario", "model isl osl benchmarkType", reflect.TypeFor[[]benchmarkRow](), nil, history},
		typed("/api/v1/availability", "What was measured on which day", "", availability),
		typed("/api/v1/workflow-info", "The runs and changelogs of one day", "date benchmarkType", workflowInfo),
		typed("/api/v1/evaluations", "Every official eval", "", evaluations),
		typed("/api/v1/eval-samples", "The documents of one eval", "eval_result_id filter offset limit doc_id", evalSamples),
		typed("/api/v1/reliability", "Job counts by run and hardware", "", reliability),
		typed("/api/v1/submissions", "Point counts by configuration and day", "", submissions),
		typed("/api/v1/server-log", "The server log of one point", "id", serverLog),
		typed("/api/v1/latest-images", "The newest image of each series and scenario", "", latestImages),
		{"/api/v1/tco-feed", "Output throughput by hardware at interactivity tiers", "model workloads tiers date format view weights workload_weights alpha", reflect.TypeFor[tcoFeed](), nil, tco},
		{"/api/unofficial-run", "The rows of runs of any state, fetched if need be", "runId", reflect.TypeFor[unofficialRuns](), unofficialRunIDs, unofficialRun},
		typed("/api/v1/runs", "Runs, newest first; next is the address of the following page", "state from to model hardware branch pr q page", listRuns),
		typed("/api/v1/runs/{id}", "One run", "", oneRun),
		{"/api/v1/runs/{id}/points", "The points of one run", "", reflect.TypeFor[[]benchmarkRow](), nil, runPoints},
		{"/api/v1/runs/{id}/review", "A run against its baseline; format may be json, text or markdown", "baseline format", reviewType, reviewedRuns, runReview},
	}
}

// typed makes a route of a function that gives its answer as a value.
func typed[T any](path, summary, params string, get func(context.Context, Request) (T, error)) Route {
	return Route{path, summary, params, reflect.TypeFor[T](), nil, func(ctx context.Context, r Request) (Response, error) {
		value, err := get(ctx, r)
		return JSON(value), err
	}}
}

const jsonType = "application/json"

// JSON answers with a value.
func JSON[T any](value T) Response {
	return Response{jsonType, func(w io.Writer) error { return json.NewEncoder(w).Encode(value) }}
}

// Text answers with plain text.
func Text(text string) Response {
	return Response{"text/plain; charset=utf-8", func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}}
}

// CSV answers with a table whose first row is its header.
func CSV(table [][]any) Response {
	return Response{"text/csv; charset=utf-8", func(w io.Writer) error {
		records := make([][]string, len(table))
		for i, row := range table {
			for _, value := range row {
				records[i] = append(records[i], result.Cell(value))
			}
		}
		return csv.NewWriter(w).WriteAll(records)
	}}
}

// models gives the row keys that the model parameter stands for.
func (r Request) models(fallback string) ([]string, error) {
	name := strings.TrimSpace(r.Params.Get("model"))
	if name == "" {
		name = fallback
	}
	keys := page.ModelKeys(r.View.Catalog(), name)
	if _, known := r.View.Catalog().LookupModel(keys[0]); !known && len(r.View.Tracks(ofModels(keys))) == 0 {
		return nil, badRequest("Unknown model")
	}
	return keys, nil
}

func ofModels(keys []string) func(result.CurveKey) bool {
	return func(key result.CurveKey) bool { return slices.Contains(keys, key.Model) }
}

// date reads the date parameter, which may be absent.
func (r Request) date() (string, error) {
	date := r.Params.Get("date")
	if _, err := result.ParseDay(date); date != "" && err != nil {
		return "", errBadDate
	}
	return date, nil
}

var errBadDate = badRequest("Invalid date format (YYYY-MM-DD required)")

// null gives nil, which JSON writes as null, for a zero value.
func null[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

func timestamp(t time.Time, layout string) *string {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC().Format(layout))
}

// The old API writes start times as PostgreSQL does.
const postgresTime = "2006-01-02 15:04:05+00"

// createdAt is a run's creation, or the start of its day if that is all we know.
func createdAt(run *result.Run) string {
	if run.CreatedAt.IsZero() {
		return result.DayStart(run.Date).Format(time.RFC3339)
	}
	return run.CreatedAt.UTC().Format(time.RFC3339)
}

func isOfficial(run *result.Run) bool { return run.State == result.Official }
