package page

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

const recentRuns = 24

// staleOn names the choices that the tracks of another model or scenario cannot serve. All others are kept.
func staleOn(q link.Query, tracks []*curve.Track) string {
	const ofSetups = "i_overview_current i_overview_baseline"
	if q.Scenario == nil {
		return ofSetups
	}
	if !slices.ContainsFunc(tracks, func(t *curve.Track) bool { return t.Agentic() == q.Scenario.Agentic() }) {
		return words.Join(" ", stalePrecisions(q, tracks), "i_pctl i_xmetric", ofSetups)
	}
	return words.Join(" ", stalePrecisions(q, tracks), ofSetups)
}

func stalePrecisions(q link.Query, tracks []*curve.Track) string {
	if slices.ContainsFunc(tracks, func(t *curve.Track) bool { return slices.Contains(q.Precisions, t.Precision) }) {
		return ""
	}
	return "i_prec"
}

func modelField(s *query.Selection, stale func(tracks []*curve.Track) string) views.Field {
	var list []views.Option
	releases := map[string]int{}
	for _, key := range lists.Distinct(s.Offered(), func(t *curve.Track) string { return t.Model }) {
		model, _ := s.Catalog().LookupModel(key)
		resets := stale(lists.Keep(s.Offered(), func(t *curve.Track) bool { return t.Model == key }))
		list = append(list, views.Option{Value: key, Label: model.Release, Resets: resets})
		releases[model.Display]++
		if releases[model.Display] == 2 {
			list = append(list, views.Option{Value: model.Display, Label: model.Display + ", all releases", Resets: resets})
		}
	}
	slices.SortFunc(list, func(a, b views.Option) int { return cmp.Compare(strings.ToLower(a.Label), strings.ToLower(b.Label)) })
	return resetting("i_active i_hide e_active e_bench", selectField("g_model", "Model", list...))
}

func scenarioField(q link.Query, tracks []*curve.Track) views.Field {
	byName := map[string][]*curve.Track{}
	for _, t := range tracks {
		name := t.Name()
		byName[name] = append(byName[name], t)
	}
	return selectField("i_seq", "Scenario", lists.Map(slices.Sorted(maps.Keys(byName)), func(name string) views.Option {
		return views.Option{Value: name, Label: name, Resets: staleOn(q, byName[name])}
	})...)
}

func precisionField(s *query.Selection) views.Field {
	return checks("i_prec", "Precision", options(query.PrecisionsOf(s.OfScenario()), strings.ToUpper))
}

// subjectForm starts a form with the model, scenario and precision.
func subjectForm(r *query.Common, page link.Page, more ...views.Field) views.Form {
	q := r.Link
	model := modelField(r.Selection, func(tracks []*curve.Track) string {
		if same := lists.Keep(tracks, func(t *curve.Track) bool { return t.Scenario == r.Scenario() }); same != nil {
			return staleOn(q, same)
		}
		return "i_seq i_prec i_pctl i_xmetric " + staleOn(q, tracks)
	})
	if page != link.Inference {
		q.Stat = q.For(page).Stat
	}
	return makeForm(q, page, append([]views.Field{model, scenarioField(q, r.OfModel()), precisionField(r.Selection)}, more...)...)
}

func metricField(metrics []catalog.Metric) views.Field {
	return selectField("i_metric", "Metric", lists.Map(metrics, func(m catalog.Metric) views.Option {
		return views.Option{Value: m.Key, Label: m.Label, Group: m.Group}
	})...)
}

func dateField(s *query.Selection, name string) views.Field {
	unset := "Latest"
	if run := s.Scope().AsOf; run != nil {
		unset = "Run " + run.ID
	}
	return resetting("g_runid i_dend", selectField(name, "As of", orUnset(unset, options(s.PublishedDays(), verbatim))...))
}

func fromField(label string) views.Field { return input(views.Date, "i_dstart", label, "") }

// toField and dateField both end the results, so each clears the other.
func toField(label string) views.Field {
	return resetting("g_rundate e_rundate g_runid", input(views.Date, "i_dend", label, ""))
}

func targetField(label string) views.Field { return input(views.Text, "target", label, "") }

func hardwareOptions(s *query.Selection, keys []string) []views.Option {
	return options(keys, func(key string) string { return s.Hardware(key).Label })
}

func seriesOptions(s *query.Selection, tracks []*curve.Track) []views.Option {
	listed := map[string]bool{}
	firsts := lists.Keep(tracks, func(t *curve.Track) bool {
		series := t.Series()
		isNew := !listed[series]
		listed[series] = true
		return isNew
	})
	slices.SortStableFunc(firsts, func(a, b *curve.Track) int { return s.CompareHardware(a.Hardware, b.Hardware) })
	return lists.Map(firsts, func(t *curve.Track) views.Option {
		return option(t.Series(), s.Catalog().SeriesLabel(t.Hardware, t.Framework, t.Spec))
	})
}

func seriesField(s *query.Selection) views.Field {
	// The sides of a comparison, which may be whole hardware, come along from it.
	whole := lists.Keep(s.HardwareOf(s.Tracks()), func(key string) bool { return slices.Contains(s.Asked().Series, key) })
	return checks("i_gpus", "Series", append(hardwareOptions(s, whole), seriesOptions(s, s.Tracks())...))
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
		checks("i_framework", "Framework", options(frameworks, s.Catalog().FrameworkLabel)),
		checks("i_disagg", "Deployment", options(lists.Set(loaded.Deployments), label)),
		checks("i_spec", "Decoding", options(lists.Set(loaded.Speculation), label)),
	}
	fields = append(fields, more...)
	for i := range fields {
		fields[i].Resets = "i_active i_hide e_active"
	}
	return menu("Filters", fields...)
}

// followingBest lets the filters and dates of a menu decide anew whether only the best series are on, unless the reader has overruled that.
func followingBest(q link.Query, byDefault bool, menu views.Field) views.Field {
	if q.Best != link.FlagOf(byDefault) {
		return menu
	}
	for i, f := range menu.Fields {
		menu.Fields[i].Resets = words.Join(" ", f.Resets, "i_best")
	}
	return menu
}

func bestToggle(q link.Query) views.Field {
	return resetting("i_active i_hide", toggle("i_best", "Best series per hardware", q.Best == link.On))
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

func contrastToggle(q link.Query) views.Field {
	return toggle("i_hc", "A colour for each series", q.HighContrast)
}

func logToggle(q link.Query) views.Field { return toggle("i_log", "Log y axis", q.LogY) }
