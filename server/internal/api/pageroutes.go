package api

import (
	"reflect"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/review"
)

// PageRoutes describes the JSON of the pages. They have no Handle, and list only the parameters that change their data.
func PageRoutes() []Route {
	const (
		asData    = "format=json|csv! "
		selection = asData + "unofficialRun staged g_model i_prec g_rundate g_runid i_gpus i_vendor i_hw i_fw i_disagg i_spec "
		ofCurves  = selection + "i_seq i_pctl basis gpu_price gpu_kw max_ttft i_active i_hide "
	)
	page := func(path link.Page, summary, params string, body reflect.Type) Route {
		return Route{Path: path.URL(), Summary: summary + ". Without format, it is a page", Params: params, Body: body}
	}
	return []Route{
		page(link.Inference, "A model's curves", ofCurves+"i_dates i_dstart i_dend i_merge i_metric i_xmode i_xmetric i_best i_optimal",
			reflect.TypeFor[pageCurves]()),
		page(link.Evaluation, "A model's evals of one task", selection+"e_bench e_rundate e_active i_hide i_dstart i_dend",
			reflect.TypeFor[pageEvals]()),
		page(link.Compare, "Sides at some interactivities or, with none, every model and hardware",
			ofCurves+"target i_dates by c_tier ref compare engine", reflect.TypeFor[pageRows[comparedReading]]()),
		page(link.Calculator, "Every series at one interactivity, ranked", ofCurves+"target i_metric c_tier c_costcap c_mw",
			reflect.TypeFor[pageRows[rankedReading]]()),
		page(link.Historical, "Each series at one interactivity, run by run", ofCurves+"target i_metric i_dstart i_dend",
			reflect.TypeFor[pageRows[measurement]]()),
		page(link.Reliability, "The share of jobs that succeed, by hardware", asData+"r_range r_active i_dstart i_dend",
			reflect.TypeFor[pageReliability]()),
		page(link.Runs, "Runs with their decisions, newest first", asData+runFilters, reflect.TypeFor[pageRuns]()),
		page(link.Staging, "The staged runs", asData+"page", reflect.TypeFor[pageRuns]()),
		page("/runs/{id}", "A run's review", "format=json! baseline", reflect.TypeFor[review.Review]()),
		page("/pulls/{number}", "A pull request's tries", "format=json! repo", reflect.TypeFor[pull]()),
		page("/points/{id}", "A point's diagnosis", "format=json|text! evidence", reflect.TypeFor[pointDiagnosis]()),
	}
}

// comparedReading describes a row of /compare, which has a change only in the overview.
type comparedReading struct {
	reading
	ChangePct *float64 `json:"change_pct,omitempty"`
}
