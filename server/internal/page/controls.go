package page

import (
	"cmp"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// makeForm fills some controls from a query, and carries the rest of its state
// in hidden fields. Values are spelled by the query, so a form cannot disagree
// with a link.
func makeForm(q link.Query, page link.Page, fields ...views.Field) views.Form {
	q.Zoom, q.PageNumber = nil, 0
	values := map[string]string{}
	for _, pair := range q.Pairs() {
		values[pair.Name] = pair.Value
	}
	form := views.Form{Action: string(page), Fields: fill(fields, values)}
	for _, pair := range q.Pairs() {
		if _, unused := values[pair.Name]; unused {
			form.Hidden = append(form.Hidden, views.Field{Name: pair.Name, Value: pair.Value})
		}
	}
	return form
}

// fill sets each control's value and removes it from values.
func fill(fields []views.Field, values map[string]string) []views.Field {
	for i := range fields {
		f := &fields[i]
		f.Value = values[f.Name]
		delete(values, f.Name)
		switch f.Kind {
		case views.Menu:
			f.Fields = fill(f.Fields, values)
			for _, inner := range f.Fields {
				if inner.Value != "" && inner.Kind != views.Toggle {
					f.Count += 1 + strings.Count(inner.Value, ",")
				}
			}
		case views.Select:
			selectOption(f, f.Value)
		case views.Checks:
			for value := range strings.SplitSeq(f.Value, ",") {
				selectOption(f, value)
			}
		}
	}
	return fields
}

// selectOption adds the link's value if the menu lacks it, so that submitting
// the form never changes a choice unasked.
func selectOption(f *views.Field, value string) {
	if at := slices.IndexFunc(f.Options, func(o views.Option) bool { return strings.EqualFold(o.Value, value) }); at >= 0 {
		f.Options[at].Selected = true
	} else if value != "" {
		f.Options = append(f.Options, views.Option{Value: value, Label: value, Selected: true})
	}
}

func options(values []string, label func(string) string) []views.Option {
	return mapped(values, func(value string) views.Option { return views.Option{Value: value, Label: label(value)} })
}

// pairs makes options of value, label, value, label…
func pairs(texts ...string) []views.Option {
	var list []views.Option
	for pair := range slices.Chunk(texts, 2) {
		list = append(list, views.Option{Value: pair[0], Label: pair[1]})
	}
	return list
}

func verbatim(text string) string { return text }

func selectField(name, label string, options []views.Option) views.Field {
	return views.Field{Kind: views.Select, Name: name, Label: label, Options: options}
}

func checks(name, label string, options []views.Option) views.Field {
	return views.Field{Kind: views.Checks, Name: name, Label: label, Options: options}
}

func input(kind views.FieldKind, name, label, placeholder string) views.Field {
	return views.Field{Kind: kind, Name: name, Label: label, Placeholder: placeholder}
}

func toggle(name, label string, on bool) views.Field {
	return views.Field{Kind: views.Toggle, Name: name, Label: label, On: on}
}

func menu(label string, fields ...views.Field) views.Field {
	return views.Field{Kind: views.Menu, Name: strings.ToLower(strings.Fields(label)[0]) + "-menu", Label: label, Fields: fields}
}

func resetting(params string, f views.Field) views.Field {
	f.Resets = params
	return f
}

// A new model or scenario makes these choices stale.
const seriesChoices = "i_prec i_pctl i_xmetric i_active i_hide e_active e_bench i_overview_current i_overview_baseline"

func (s *selection) modelField() views.Field {
	var list []views.Option
	releases := map[string]int{}
	for _, key := range distinct(s.offered, modelOf) {
		model, _ := s.catalog().LookupModel(key)
		list = append(list, views.Option{Value: key, Label: model.Release})
		if releases[model.Display]++; releases[model.Display] == 2 {
			list = append(list, views.Option{Value: model.Display, Label: model.Display + ", all releases"})
		}
	}
	slices.SortFunc(list, func(a, b views.Option) int { return cmp.Compare(strings.ToLower(a.Label), strings.ToLower(b.Label)) })
	return resetting(seriesChoices+" i_seq", selectField("g_model", "Model", list))
}

func scenarioField(tracks []*curve.Track) views.Field {
	names := distinct(tracks, func(t *curve.Track) string { return t.Name() })
	return resetting(seriesChoices, selectField("i_seq", "Scenario", options(names, verbatim)))
}

func precisionField(tracks []*curve.Track) views.Field {
	return resetting("i_active i_hide e_active", checks("i_prec", "Precision", options(distinct(tracks, precisionOf), strings.ToUpper)))
}

// subjectFields choose the model, scenario and precision.
func (s *selection) subjectFields() []views.Field {
	return []views.Field{s.modelField(), scenarioField(s.ofModel()), precisionField(s.ofScenario)}
}

// metricField offers the metrics that some of the curves have.
func metricField(curves []curve.Curve) views.Field {
	var list []views.Option
	measured := map[string]bool{}
	for _, m := range catalog.Metrics() {
		if _, looked := measured[m.Field]; !looked {
			measured[m.Field] = slices.ContainsFunc(curves, func(c curve.Curve) bool {
				return slices.ContainsFunc(c.Points, func(p curve.Point) bool { _, ok := m.Measured(p.Point, catalog.Assumptions{}); return ok })
			})
		}
		if measured[m.Field] || len(curves) == 0 {
			list = append(list, views.Option{Value: m.Key, Label: m.Label, Group: m.Group})
		}
	}
	return selectField("i_metric", "Metric", list)
}

func (s *selection) dateField(name string, tracks []*curve.Track) views.Field {
	return resetting("g_runid", selectField(name, "As of", append(pairs("", "Latest"), options(s.publishedDays(tracks), verbatim)...)))
}

func (s *selection) hardwareOptions(tracks []*curve.Track) []views.Option {
	keys := distinct(tracks, func(t *curve.Track) string { return t.Hardware })
	slices.SortFunc(keys, s.compareHardware)
	return options(keys, func(key string) string { return s.hardware(key).Label })
}

func (s *selection) seriesOptions(tracks []*curve.Track) []views.Option {
	var list []views.Option
	for _, t := range slices.SortedStableFunc(slices.Values(tracks), func(a, b *curve.Track) int { return s.compareHardware(a.Hardware, b.Hardware) }) {
		list = addNew(list, views.Option{Value: t.Series(), Label: s.catalog().SeriesLabel(t.Hardware, t.Framework, t.Spec)})
	}
	return list
}

// filterMenu offers each filter that would tell some of the data from the rest.
func (s *selection) filterMenu(tally *loaded, more ...views.Field) views.Field {
	labels := map[string]string{"single-node": "Single-node", "multi-node": "Multi-node", "disagg": "Disaggregated", "mtp": "Speculative", "stp": "Plain"}
	label := func(value string) string { return labels[value] }
	fields := append([]views.Field{
		checks("i_vendor", "Vendor", options(distinct(s.tracks, func(t *curve.Track) string { return s.hardware(t.Hardware).Vendor }), verbatim)),
		checks("i_hw", "Hardware", s.hardwareOptions(s.tracks)),
		checks("i_fw", "Framework", options(distinct(s.tracks, func(t *curve.Track) string { return t.Framework }), s.catalog().FrameworkLabel)),
		checks("i_disagg", "Deployment", options(distinct(tally.deployments, verbatim), label)),
		checks("i_spec", "Decoding", options(distinct(tally.speculation, verbatim), label)),
	}, more...)
	for i := range fields {
		fields[i].Resets = "i_active i_hide"
	}
	return menu("Filters", fields...)
}

const recentRuns = 24

func runOption(run *result.Run) views.Option {
	title := []rune(strings.TrimPrefix(run.Title, "Run Sweep - "))
	return views.Option{Value: run.ID, Label: run.Date + " · " + run.ID + " " + string(title[:min(len(title), 48)]) + choose(len(title) > 48, "…", "")}
}

// sideBySideField offers recent runs to draw beside each other.
func (s *selection) sideBySideField(label string) views.Field {
	runs := s.recentlyPublished(keep(s.tracks, func(t *curve.Track) bool { return s.passesCurve(t.CurveKey) }), recentRuns)
	return checks("i_dates", label, mapped(runs, func(run *result.Run) views.Option {
		option := runOption(run)
		option.Value = link.When{Date: run.Date, RunID: run.ID}.String()
		return option
	}))
}

// runsMenu adds runs of any state to a page.
func (s *selection) runsMenu(more ...views.Field) views.Field {
	return menu("Runs", append([]views.Field{
		input(views.Text, "unofficialRun", "Add runs of any state", "IDs or URLs, separated by commas"),
		toggle("staged", "Count staged runs as published", s.q.Staged),
	}, more...)...)
}

func rangeFields() []views.Field {
	return []views.Field{input(views.Date, "i_dstart", "From", ""), input(views.Date, "i_dend", "To", "")}
}

// assumptionFields change how rates, costs and power are worked out.
func assumptionFields() []views.Field {
	return []views.Field{
		selectField("basis", "Disaggregated input and output rates", pairs("", "Per prefill or decode GPU, as reported", "all", "Per GPU of the whole deployment")),
		input(views.Text, "gpu_price", "Your price, $ per GPU-hour", "2.5, or b200:2.5,mi355x:1.8"),
		input(views.Text, "gpu_kw", "Your power, kW per GPU", "1.4, or b200:1.6,mi355x:2"),
	}
}

// exports gives a page's other forms. Its share link spells out every choice,
// and the date, so that it shows the same data whatever changes later.
func (s *selection) exports(page link.Page, newest string) views.Exports {
	q, share := s.q, s.q
	if share.RunDate == "" && share.AsOfRun == "" && share.EvalDate == "" && share.To == "" {
		share.RunDate = newest
		// Today is not over, so the link also stops at the last run to have started.
		started := keep(s.View.Runs(), func(run *result.Run) bool {
			return run.State == result.Official && !run.Empty() && !run.StartedAt.IsZero()
		})
		if newest == result.Day(s.Now) && len(started) > 0 && page != link.Reliability {
			share.AsOfRun = slices.MaxFunc(started, func(a, b *result.Run) int { return a.StartedAt.Compare(b.StartedAt) }).ID
		}
	}
	as := func(format string) string { return q.With(func(q *link.Query) { q.Format = format }).URL(page) }
	return views.Exports{Share: share.URL(page), CSV: as("csv"), JSON: as("json")}
}

// newestDate is the day of the last published run on the selection's tracks.
func (s *selection) newestDate() string {
	if runs := s.recentlyPublished(s.tracks, 1); len(runs) > 0 {
		return runs[0].Date
	}
	return ""
}
