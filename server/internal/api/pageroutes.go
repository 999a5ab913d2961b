package api

import (
	"reflect"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/review"
)

// PageRoutes describes the JSON of the pages. They have no Handle, and list only the parameters that change their data.
func PageRoutes() []Route {
	const asData = "format=json|csv! "
	page := func(path link.Page, summary, params string, body reflect.Type) Route {
		return Route{Path: path.URL(), Summary: summary + ". Without format, it is a page", Params: params, Body: body}
	}
	ofCharts := func(path link.Page, summary string, body reflect.Type) Route {
		return page(path, summary, asData+strings.Join(path.Reads(), " "), body)
	}
	return []Route{
		ofCharts(link.Inference, "A model's curves", reflect.TypeFor[pageCurves]()),
		ofCharts(link.Evaluation, "A model's evals of one task", reflect.TypeFor[pageEvals]()),
		ofCharts(link.Compare, "Sides at some interactivities or, with none, every model and hardware", reflect.TypeFor[pageComparison]()),
		ofCharts(link.Calculator, "Every series at one interactivity, ranked", reflect.TypeFor[pageRows[rankedReading]]()),
		ofCharts(link.Historical, "Each series at one interactivity, run by run", reflect.TypeFor[pageRows[measurement]]()),
		ofCharts(link.Reliability, "The share of jobs that succeed, by hardware", reflect.TypeFor[pageReliability]()),
		page(link.Runs, "Runs with their decisions, newest first", asData+runFilters+" all", reflect.TypeFor[pageRuns]()),
		page(link.Staging, "The staged runs", asData+"page all", reflect.TypeFor[pageRuns]()),
		page("/runs/{id}", "A run's review", "format=json! baseline", reflect.TypeFor[review.Review]()),
		page("/pulls/{number}", "A pull request's tries", "format=json! repo", reflect.TypeFor[pull]()),
		page("/points/{id}", "A point's diagnosis", "format=json|text! evidence", reflect.TypeFor[pointDiagnosis]()),
	}
}
