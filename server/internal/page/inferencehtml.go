package page

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

func (v *inference) html(ctx context.Context) (Output, error) {
	p, err := v.explorer(ctx, "Inference results", link.Inference)
	if err != nil {
		return Output{}, err
	}
	v.q.FrontierOnly, v.q.LineLabels = link.FlagOf(v.q.FrontierOnly.Or(false)), link.FlagOf(v.q.LineLabels.Or(true))
	p.Form, p.Empty = v.form(), v.empty
	if v.empty == nil {
		p.Figure, p.Exports = v.figure(), v.exports(link.Inference, v.newestDate())
		if changes := v.changelog(); len(changes.Rows) > 0 {
			p.Sections = append(p.Sections, views.Section{Title: "Changelog", Table: changes})
		}
		p.Sections = append(p.Sections, views.Section{Title: "Points", Table: v.table()})
	}
	return v.finish(p, v.subject()), nil
}

func (v *inference) form() views.Form {
	modes := keep(catalog.AxisFamilies(), func(f catalog.Family) bool { return len(v.offered[f.Mode]) > 0 })
	runs := v.recentlyPublished(v.tracks, 2*recentRuns)
	asOfRun := selectField("g_runid", "As of a run", append(pairs("", "Any"), mapped(runs, runOption)...))
	return makeForm(v.q, link.Inference, append(v.subjectFields(),
		metricField(v.tally.curves),
		selectField("i_xmode", "Against", mapped(modes, func(f catalog.Family) views.Option { return views.Option{Value: f.Mode, Label: f.Label} })),
		selectField("i_pctl", "Statistic", options(v.offered[v.axes.X.Mode], verbatim)),
		v.dateField("g_rundate", v.tracks),
		v.filterMenu(&v.tally, checks("i_gpus", "Series", v.seriesOptions(v.tracks))),
		v.runsMenu(slices.Concat(
			[]views.Field{toggle("i_merge", "Draw the added runs as one curve", v.q.Merge), resetting("g_rundate", asOfRun)},
			mapped(rangeFields(), func(f views.Field) views.Field {
				f.Label = "Every run " + strings.ToLower(f.Label)
				return resetting("i_best", f)
			}),
			[]views.Field{resetting("i_best", v.sideBySideField("Side by side"))})...),
		menu("Display", append([]views.Field{
			resetting("i_active i_hide", toggle("i_best", "Best series per hardware", v.bestOnly())),
			toggle("i_optimal", "Frontier points only", v.q.FrontierOnly == link.On),
			toggle("i_linelabel", "Name the lines", v.q.LineLabels == link.On),
			toggle("i_label", "Label points with concurrency", v.q.Labels == link.On),
			toggle("i_advlabel", "Label points with topology", v.q.SetupLabels == link.On),
			toggle("i_hc", "A colour for each series", v.q.HighContrast),
			toggle("i_log", "Log y axis", v.q.LogY),
			selectField("i_scale", "X axis", pairs("", "Automatic", "linear", "Linear", "log", "Log")),
		}, assumptionFields()...)...),
	)...)
}

func (v *inference) figure() *views.Figure {
	f := curveFigure("chart", v.axes.Y.Label+" against "+strings.ToLower(v.axes.X.Label), v.axes)
	f.Subtitle, f.LineLabels, f.Framed = v.subject(), v.q.LineLabels == link.On, true
	f.X.Scale, f.Y.Scale = v.xScale(), choose(v.q.LogY, views.Log, views.Linear)
	// A run's baseline follows it in the legend, and what is off comes last.
	order := slices.Clone(v.curves)
	slices.SortStableFunc(order, func(a, b *drawn) int {
		rank := func(d *drawn) int {
			return choose(d.layer.kind == publishedLayer && !d.baseline, choose(d.hidden, 3, 2), choose(d.replaced, 1, 0))
		}
		return rank(a) - rank(b)
	})
	for _, d := range order {
		series := v.series(d)
		plot(&series, keep(d.Line(), v.within), d.points, v.axes)
		for i, p := range thin(d.points, maxMarks) {
			setup, conc := choose(v.q.SetupLabels == link.On, p.Setup(), ""), choose(v.q.Labels == link.On, "c"+strconv.Itoa(p.Conc), "")
			series.Marks[i].Label = strings.TrimSpace(setup + " " + conc)
		}
		if len(d.points) > maxMarks {
			v.note("A curve of over %d points is drawn with an even sample of them. The exports hold all.", maxMarks)
		}
		f.Series = append(f.Series, series)
	}
	return v.dress(f, "i_active")
}

// xScale is log, unless the link says otherwise, for input rates over a wide range of TTFT.
func (v *inference) xScale() views.Scale {
	if v.q.XScale == "log" {
		return views.Log
	}
	if v.q.XScale == "linear" || v.axes.X.Family != catalog.TTFT || v.axes.Y.Field != catalog.InputRate {
		return views.Linear
	}
	lo, hi := v.curves[0].points[0].X, 0.0
	for _, d := range v.curves {
		lo, hi = min(lo, d.points[0].X), max(hi, d.points[len(d.points)-1].X)
	}
	return choose(hi > 10*lo, views.Log, views.Linear)
}

// series names and styles a curve by its layer.
func (v *inference) series(d *drawn) views.Series {
	name := v.label(d.CurveKey)
	s := views.Series{ID: d.id, Key: d.Series(), Name: name, Note: d.Run.Date, Hidden: d.hidden, Style: v.hardwareStyle(d.CurveKey)}
	switch d.layer.kind {
	case runLayer, dateLayer:
		named := keep(v.curves, func(other *drawn) bool { return other.layer.kind <= dateLayer })
		style := views.RunStyle(d.layer.place, slices.Index(named, d))
		if len(named) == 1 {
			style = views.RunStyle(d.layer.place, views.RunColorBeside(s.Color))
		} else if len(named) > link.MaxRuns { // too many for colours of their own
			style.Color, style.DarkColor = s.Color, s.DarkColor
			if named[len(named)-1].layer.place == 0 {
				style.Symbol, style.Dash = s.Symbol, s.Dash
			} else { // the line and marker tell the run, so a shade tells one hardware's curves apart
				siblings := distinct(keep(named, func(other *drawn) bool { return other.Hardware == d.Hardware }), func(other *drawn) string { return itemID(other.CurveKey, "") })
				style = style.Shaded(float64(slices.Index(siblings, itemID(d.CurveKey, ""))) / float64(len(siblings)))
			}
		}
		s.Style, s.Group, s.Label = style, d.layer.name, name+" · "+d.layer.tag
		if d.layer.kind == runLayer {
			s.Key, s.Label = "", name+" · "+choose(len(v.named) == 1, "this run", strings.TrimPrefix(d.layer.tag, "r"))
		}
	case rangeLayer:
		own := keep(v.curves, func(other *drawn) bool { return other.layer == d.layer && other.CurveKey == d.CurveKey })
		alone := !slices.ContainsFunc(v.curves, func(other *drawn) bool { return other.layer == d.layer && other.CurveKey != d.CurveKey })
		s.Style = s.Aged(float64(len(own)-1-slices.Index(own, d))/float64(max(len(own)-1, 1)), alone)
		s.Group, s.Name, s.Note, s.Label = name, d.Run.Date, "run "+d.Run.ID, choose(alone, d.Run.Date, name+" · "+d.Run.Date)
	case publishedLayer:
		s.Group = v.hardware(d.Hardware).Vendor + choose(d.hidden, ", more series", "")
		s.Faded = !d.baseline && v.curves[0].layer.kind == runLayer
		if d.baseline {
			s.Group, s.Label = choose(d.replaced, "Replaced by a linked run", "Published, same series"), name+choose(d.replaced, " · replaced", " · published")
			// Among several curves of one run, a shared colour pairs each with its baseline.
			own := keep(v.curves, func(other *drawn) bool { return other.layer.kind == runLayer })
			if at := slices.IndexFunc(own, func(other *drawn) bool { return other.CurveKey == d.CurveKey }); at >= 0 && len(v.named) == 1 && len(own) > 1 {
				twin := v.series(own[at])
				s.Color, s.DarkColor, s.Dash = twin.Color, twin.DarkColor, views.NeutralStyle().Dash
				if s.Unlabelled = len(own) > 3; len(own) > link.MaxRuns { // dashes then tell the run's own curves apart
					s.Dash, s.Faded = twin.Dash, true
				}
			}
		}
		if d.Run.State == result.Staged {
			s.Note = "staged"
		}
	}
	return s
}

// changelog lists the entries behind the visible curves of named runs, dates and ranges.
func (v *inference) changelog() *views.Table {
	type change struct {
		run   *result.Run
		entry result.ChangelogEntry
	}
	var changes []change
	for _, d := range v.visible() {
		if d.layer.kind == publishedLayer && d.Run != v.scope.AsOf && d.Run.Date != v.scope.Date {
			continue
		}
		for _, entry := range changesOf(v.catalog(), d.Curve) {
			if !slices.ContainsFunc(changes, func(c change) bool { return c.run == d.Run && c.entry.Description == entry.Description }) {
				changes = append(changes, change{d.Run, entry})
			}
		}
	}
	slices.SortStableFunc(changes, func(a, b change) int { return curve.Rank(b.run, a.run) })
	return tabulate(changes,
		textColumn("", "Date", func(c change) string { return c.run.Date }),
		column[change]{label: "Run", cell: func(c change) views.Cell { return runCell(c.run) }},
		column[change]{label: "Change", cell: func(c change) views.Cell {
			return views.Cell{Text: c.entry.Description, Sub: strings.Join(c.entry.ConfigKeys, ", "), Wrap: true}
		}})
}

type inferenceRow struct {
	*curve.Placed
	of    *drawn
	label string
}

func (v *inference) table() *views.Table {
	var rows []inferenceRow
	for _, d := range v.curves {
		label := v.label(d.CurveKey)
		for i := range d.points {
			rows = append(rows, inferenceRow{&d.points[i], d, label})
		}
	}
	columns := []column[inferenceRow]{
		{key: "series", label: "Series", cell: func(r inferenceRow) views.Cell { return views.Cell{Text: r.label, Href: pointPath(r.ID)} }},
		textColumn("setup", "Topology", func(r inferenceRow) string { return r.Setup() }),
		countColumn("conc", "Concurrency", func(r inferenceRow) int { return r.Conc }),
		countColumn("gpus", "GPUs", func(r inferenceRow) int { return r.GPUs }),
		{key: "y", label: v.axes.Y.Title(), value: func(r inferenceRow) (float64, bool) { return r.Y, true }},
		{key: "x", label: v.axes.X.Title(), value: func(r inferenceRow) (float64, bool) { return r.X, true }},
	}
	other := catalog.Axis{Family: choose(v.axes.X.Family == catalog.TTFT, catalog.Interactivity, catalog.TTFT), Stat: v.axes.X.Stat}
	columns = append(columns,
		column[inferenceRow]{key: other.Suffix, label: other.Title(), value: func(r inferenceRow) (float64, bool) { return other.Value(r.Point.Point) }},
		textColumn("frontier", "Frontier", func(r inferenceRow) string { return choose(r.Frontier, "yes", "no") }),
		textColumn("date", "Date", func(r inferenceRow) string { return r.Run.Date }),
		column[inferenceRow]{key: "run", label: "Run", cell: func(r inferenceRow) views.Cell { return runCell(r.Run) }})
	return sortable(v.q, link.Inference, rows, func(r inferenceRow) (string, bool) { return r.of.id, r.of.hidden }, columns...)
}
