// Package api answers programs. It writes each result of package query as the
// JSON and CSV of its page, and serves the read API: the old dashboard's routes
// with the same fields and errors, and our own for runs. One table of routes
// serves both the requests and the OpenAPI document.
package api

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/store/signoff"
)

// Request is one call.
type Request struct {
	query.Source
	Params url.Values
	// ID is the {id} or the {number} in the route's path.
	ID string
	// Notices say what could not be fetched, for the answers that can do without it.
	Notices []string
}

// Error is a refusal in the old dashboard's words.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string { return e.Message }

func badRequest(format string, args ...any) error {
	return &Error{Status: http.StatusBadRequest, Message: fmt.Sprintf(format, args...)}
}

func notFound(message string) error { return &Error{Status: http.StatusNotFound, Message: message} }

// Route is one route.
type Route struct {
	Path, Summary string
	// Params are the query's names, separated by spaces. "format=json|csv" lists the values, and a last "!" makes one required.
	Params string
	// Body is the type of the JSON answer.
	Body reflect.Type
	// Sent is what a POST takes as its body, if that is more than its Params.
	Sent *RequestBody
	// Needs says what to fetch from GitHub first. It may be nil.
	Needs  func(Request) (query.Needs, error)
	Handle func(context.Context, Request) (Response, error)
	// ReadsEvidence says that the answer changes as evidence is read.
	ReadsEvidence bool
	// Streams says that the answer is sent as it is written, and never cached.
	Streams bool
}

// UnofficialRunPath is the route whose errors name GitHub, as the old dashboard's do.
const UnofficialRunPath = "/api/unofficial-run"

const (
	benchmarkTypes = "benchmarkType=single_turn|agentic_traces"
	runFilters     = "state decision verdict from to model hardware branch pr repo q page"
)

// Routes lists the read API.
func Routes() []Route {
	return []Route{
		{
			Path:    "/api/v1/benchmarks",
			Summary: "The latest points of a model",
			Params:  "model! date exact runId exactRun view=calculator sequence powerValid=strictV2",
			Body:    reflect.TypeFor[[]benchmarkRow](),
			Handle:  benchmarks,
		},
		{
			Path:    "/api/v1/benchmarks/history",
			Summary: "The points of every official run of a model and scenario",
			Params:  "model! isl osl " + benchmarkTypes,
			Body:    reflect.TypeFor[[]benchmarkRow](),
			Handle:  history,
		},
		listed("/api/v1/availability", "What was measured on which day", "", availability),
		typed("/api/v1/workflow-info", "The runs and changelogs of one day", "date "+benchmarkTypes, workflowInfo),
		listed("/api/v1/evaluations", "Every official eval", "", evaluations),
		typed("/api/v1/eval-samples", "The documents of one eval", "eval_result_id! filter offset limit doc_id", evalSamples),
		typed("/api/v1/reliability", "Job counts by run and hardware", "", reliability),
		{
			Path:    "/api/v1/submissions",
			Summary: "Point counts by configuration and day",
			Body:    reflect.TypeFor[submitted](),
			Handle:  submissions,
		},
		{
			Path:    "/api/v1/server-log",
			Summary: "The server log of one point",
			Params:  "id!",
			Body:    reflect.TypeFor[pointLog](),
			Handle:  serverLog,
			Streams: true,
		},
		typed("/api/v1/latest-images", "The newest image of each series and scenario", "", latestImages),
		{
			Path:    "/api/v1/tco-feed",
			Summary: "Output throughput by hardware at interactivity tiers",
			Params:  "model workloads tiers date format=json|csv view=points|scores weights workload_weights alpha",
			Body:    reflect.TypeFor[tcoFeed](),
			Handle:  tco,
		},
		{
			Path:    UnofficialRunPath,
			Summary: "The rows of runs of any state, fetched if need be",
			Params:  "runId!",
			Body:    reflect.TypeFor[unofficialRuns](),
			Needs:   unofficialRunNeeds,
			Handle:  unofficialRun,
		},
		typed("/api/v1/runs", "Runs, newest first; next is the address of the following page", runFilters, listRuns),
		typed("/api/v1/runs/{id}", "One run", "", oneRun),
		{
			Path:    "/api/v1/runs/{id}/points",
			Summary: "The points of one run",
			Body:    reflect.TypeFor[[]benchmarkRow](),
			Handle:  runPoints,
		},
		{
			Path:    "/api/v1/runs/{id}/review",
			Summary: "A run against its baseline",
			Params:  "baseline format=json|text|markdown",
			Body:    reflect.TypeFor[review.Review](),
			Needs:   reviewedRuns,
			Handle:  runReview,
		},
		{
			Path:          "/api/v1/runs/{id}/explanation",
			Summary:       "The findings of a run's curves, and what changed in their launch",
			Params:        "baseline format=json|text",
			Body:          reflect.TypeFor[explanation](),
			Needs:         reviewedRuns,
			Handle:        runExplanation,
			ReadsEvidence: true,
		},
		{
			Path:          "/api/v1/runs/{id}/signoff",
			Summary:       "The checks that a run must pass before its pull request merges",
			Params:        "format=json|text|markdown",
			Body:          reflect.TypeFor[signoff.Signoff](),
			Needs:         signedOffRun,
			Handle:        runSignoff,
			ReadsEvidence: true,
		},
		{
			Path:    "/api/v1/pulls/{number}",
			Summary: "The sweeps of a pull request, oldest first, found on GitHub",
			Params:  "repo",
			Body:    reflect.TypeFor[pull](),
			Needs:   namedPull,
			Handle:  onePull,
		},
		ofPoint[pointDiagnosis]("diagnosis", "Why a point performs as it does", "evidence",
			query.AskDiagnosis, DiagnosisJSON, "text", DiagnosisText),
		ofPoint[timeSeries]("series", "A point's server and GPUs over time", "panel span samples",
			query.AskSeries, SeriesJSON, "csv", SeriesCSV),
		ofPoint[trace]("requests", "A point's request trace", "",
			query.AskRequests, RequestsJSON, "csv", RequestsCSV),
	}
}

// typed makes a route of a function that gives its answer as a value.
func typed[T any](path, summary, params string, get func(context.Context, Request) (T, error)) Route {
	handle := func(ctx context.Context, r Request) (Response, error) {
		value, err := get(ctx, r)
		return JSON(value), err
	}
	return Route{Path: path, Summary: summary, Params: params, Body: reflect.TypeFor[T](), Handle: handle}
}

// listed is typed for a list that grows with the warehouse.
func listed[T any](path, summary, params string, get func(context.Context, Request) ([]T, error)) Route {
	route := typed(path, summary, params, get)
	route.Handle = func(ctx context.Context, r Request) (Response, error) {
		items, err := get(ctx, r)
		return jsonList(items), err
	}
	return route
}

// models gives the row keys that the model parameter stands for.
func (r Request) models(fallback string) ([]string, error) {
	name := strings.TrimSpace(r.Params.Get("model"))
	if name == "" {
		name = fallback
	}
	keys := query.ModelKeys(r.View.Catalog(), name)
	if _, known := r.View.Catalog().LookupModel(keys[0]); !known && len(r.View.Tracks(ofModels(keys))) == 0 {
		return nil, badRequest("Unknown model")
	}
	return keys, nil
}

func ofModels(keys []string) func(result.CurveKey) bool {
	return func(key result.CurveKey) bool { return slices.Contains(keys, key.Model) }
}

func ofScenario(models []string, scenario result.Scenario) func(result.CurveKey) bool {
	return func(key result.CurveKey) bool { return key.Scenario == scenario && slices.Contains(models, key.Model) }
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
