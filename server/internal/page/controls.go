package page

import (
	"cmp"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

const (
	// A new model or scenario makes these choices stale.
	seriesChoices = "i_prec i_pctl i_xmetric i_active i_hide e_active e_bench i_overview_current i_overview_baseline"
	recentRuns    = 24
)

func modelField(s *query.Selection) views.Field {
	var list []views.Option
	releases := map[string]int{}
	for _, key := range lists.Distinct(s.Offered(), func(t *curve.Track) string { return t.Model }) {
		model, _ := s.Catalog().LookupModel(key)
		list = append(list, option(key, model.Release))
		releases[model.Display]++
		if releases[model.Display] == 2 {
			list = append(list, option(model.Display, model.Display+", all releases"))
		}
	}
	slices.SortFunc(list, func(a, b views.Option) int { return cmp.Compare(strings.ToLower(a.Label), strings.ToLower(b.Label)) })
	return resetting(seriesChoices+" i_seq", selectField("g_model", "Model", list...))
}

func scenarioField(tracks []*curve.Track) views.Field {
	names := lists.Distinct(tracks, (*curve.Track).Name)
	return resetting(seriesChoices, selectField("i_seq", "Scenario", options(names, verbatim)...))
}

func precisionField(s *query.Selection) views.Field {
	choices := options(query.PrecisionsOf(s.OfScenario()), strings.ToUpper)
	return resetting("i_active i_hide e_active", checks("i_prec", "Precision", choices))
}

// subjectForm starts a form with the model, scenario and precision.
func subjectForm(r *query.Common, page link.Page, more ...views.Field) views.Form {
	subject := []views.Field{modelField(r.Selection), scenarioField(r.OfModel()), precisionField(r.Selection)}
	return makeForm(r.Link, page, append(subject, more...)...)
}

func metricField(metrics []catalog.Metric) views.Field {
	return selectField("i_metric", "Metric", lists.Map(metrics, func(m catalog.Metric) views.Option {
		return views.Option{Value: m.Key, Label: m.Label, Group: m.Group}
	})...)
}

func dateField(s *query.Selection, name string) views.Field {
	return resetting("g_runid", selectField(name, "As of", orUnset("Latest", options(s.PublishedDays(), verbatim))...))
}

func fromField(label string) views.Field { return input(views.Date, "i_dstart", label, "") }
func toField(label string) views.Field   { return input(views.Date, "i_dend", label, "") }

func targetField(label string) views.Field { return input(views.Text, "target", label, "") }

func tierField(s *query.Selection) views.Field {
	tiers := lists.Map(s.Catalog().Tiers, func(t catalog.Tier) views.Option {
		if t.Retired != "" {
			return option(t.Key, t.Label+" (retired)")
		}
		return option(t.Key, t.Label)
	})
	return resetting("gpu_price", selectField("c_tier", "Price", tiers...))
}

func hardwareOptions(s *query.Selection, keys []string) []views.Option {
	return options(keys, func(key string) string { return s.Hardware(key).Label })
}

func seriesOptions(s *query.Selection, tracks []*curve.Track) []views.Option {
	var list []views.Option
	for _, t := range lists.Sorted(tracks, func(a, b *curve.Track) int { return s.CompareHardware(a.Hardware, b.Hardware) }) {
		list = lists.AppendNew(list, option(t.Series(), s.Catalog().SeriesLabel(t.Hardware, t.Framework, t.Spec)))
	}
	return list
}

func seriesField(s *query.Selection) views.Field {
	return checks("i_gpus", "Series", seriesOptions(s, s.Tracks()))
}

var filterLabels = map[string]string{
	"single-node": "Single-node",
	"multi-node":  "Multi-node",
	"disagg":      "Disaggregated",
	"mtp":         "Speculative",
	"stp":         "Plain",
}

// filterMenu offers each filter that would tell some of the data from the rest.
func filterMenu(s *query.Selection, loaded query.Loaded, more ...views.Field) views.Field {
	vendors := lists.Distinct(s.Tracks(), func(t *curve.Track) string { return s.Hardware(t.Hardware).Vendor })
	frameworks := lists.Distinct(s.Tracks(), func(t *curve.Track) string { return t.Framework })
	label := func(value string) string { return filterLabels[value] }
	fields := []views.Field{
		checks("i_vendor", "Vendor", options(vendors, verbatim)),
		checks("i_hw", "Hardware", hardwareOptions(s, s.HardwareOf(s.Tracks()))),
		checks("i_fw", "Framework", options(frameworks, s.Catalog().FrameworkLabel)),
		checks("i_disagg", "Deployment", options(lists.Set(loaded.Deployments), label)),
		checks("i_spec", "Decoding", options(lists.Set(loaded.Speculation), label)),
	}
	fields = append(fields, more...)
	for i := range fields {
		fields[i].Resets = "i_active i_hide"
	}
	return menu("Filters", fields...)
}

func runLabel(run *result.Run) string {
	const longest = 48
	return run.Date + " · " + run.ID + " " + review.Shorten(strings.TrimPrefix(run.Title, "Run Sweep - "), longest)
}

// sideBySideField offers recent runs to draw beside each other.
func sideBySideField(s *query.Selection, label string) views.Field {
	return checks("i_dates", label, lists.Map(s.RecentRuns(s.Filtered(), recentRuns), func(run *result.Run) views.Option {
		return option(link.When{Date: run.Date, RunID: run.ID}.String(), runLabel(run))
	}))
}

// runsMenu adds runs of any state to a page.
func runsMenu(q link.Query, more ...views.Field) views.Field {
	fields := []views.Field{
		input(views.Text, "unofficialRun", "Add runs of any state", "IDs or URLs, separated by commas"),
		toggle("staged", "Count staged runs as published", q.Staged),
	}
	return menu("Runs", append(fields, more...)...)
}

func sidesMenu(s *query.Selection) views.Field {
	sides := append(hardwareOptions(s, s.HardwareOf(s.OfScenario())), seriesOptions(s, s.OfScenario())...)
	return menu("Sides",
		resetting("by", checks("i_gpus", "Hardware, at its best, or series", sides)),
		selectField("by", "Split each", option("", "No further"), option("precision", "By precision"), option("spec", "By speculation")),
		sideBySideField(s, "Runs"),
	)
}

// assumptionsMenu ends some fields with those that change how rates, costs and power are worked out.
func assumptionsMenu(label string, fields ...views.Field) views.Field {
	return menu(label, append(fields,
		selectField("basis", "Disaggregated input and output rates",
			option("", "Per prefill or decode GPU, as reported"), option("all", "Per GPU of the whole deployment")),
		input(views.Text, "gpu_price", "Your price, $ per GPU-hour", "2.5, or b200:2.5,mi355x:1.8"),
		input(views.Text, "gpu_kw", "Your power, kW per GPU", "1.4, or b200:1.6,mi355x:2"),
	)...)
}

func contrastToggle(q link.Query) views.Field {
	return toggle("i_hc", "A colour for each series", q.HighContrast)
}

func logToggle(q link.Query) views.Field { return toggle("i_log", "Log y axis", q.LogY) }
