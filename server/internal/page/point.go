package page

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

const (
	// maxPointHistory bounds the runs that a point's page looks back over.
	maxPointHistory = 90
	sourceRowWait   = 5 * time.Second
)

type pointPage struct {
	Request
	point  curve.Point
	key    result.CurveKey
	axes   curve.Axes
	detail result.Detail
	// rowMissing says that the archive did not give the source row.
	rowMissing bool
}

// Point builds /points/{id}.
func Point(id int64) Builder {
	return func(ctx context.Context, r Request) (Output, error) {
		p, err := r.View.Point(ctx, id)
		if err != nil {
			return Output{}, err
		}
		v := &pointPage{Request: r, point: p, key: p.Line().Curve(), axes: curve.DefaultAxes(r.catalog(), p.Scenario)}
		carried := link.Query{Model: p.Model, Scenario: &p.Scenario, Precisions: []string{p.Precision}, Runs: choose(p.Run.State == result.Official, nil, []string{p.RunID})}
		if v.detail, err = r.View.Detail(ctx, p.RunID); err != nil {
			return Output{}, err
		}
		doc := v.heading(carried)
		// Unpacking the source row takes as long as all the rest.
		var source views.Section
		var unpacking sync.WaitGroup
		unpacking.Go(func() { source = v.source(ctx) })
		sections := []views.Section{{Title: "Configuration", Facts: v.configuration()}, v.latencies(), v.accounting()}
		for _, build := range []func(context.Context) (views.Section, error){v.siblings, v.history, v.evals} {
			section, err := build(ctx)
			if err != nil {
				return Output{}, err
			}
			sections = append(sections, section)
		}
		unpacking.Wait()
		doc.Sections = keep(append(sections, source, v.allMetrics()), func(s views.Section) bool { return s.Title != "" })
		return Output{Title: doc.Heading, Content: views.DocumentPage(doc), Query: carried, Fleeting: v.rowMissing}, nil
	}
}

func (v *pointPage) heading(carried link.Query) views.Document {
	p := v.point
	model, _ := v.catalog().LookupModel(p.Model)
	doc := views.Document{
		Heading: fmt.Sprintf("%s %s, %s, concurrency %d", v.catalog().SeriesLabel(p.Hardware, p.Framework, p.Spec), strings.ToUpper(p.Precision), p.Setup(), p.Conc),
		Byline:  joinPresent(" · ", model.Release, p.Name(), plural(p.GPUs, "GPU"), p.Run.Date, "run "+p.RunID), Badges: []views.Cell{stateCell(p.Run)}, Contents: true, LeadTone: views.Info,
		Lead: figure(p.Metrics.Get(catalog.TotalRate)) + " tok/s/GPU at " + figure(v.axes.X.Value(p.Point)) + " tok/s/user (" + v.axes.X.Stat + ").",
		Links: []views.Link{
			{Text: "Its curve", Href: carried.With(func(q *link.Query) { q.Runs, q.Active = []string{p.RunID}, []string{v.key.Series()} }).URL(link.Inference)},
			{Text: "Its run's review", Href: p.Run.Path()}, {Text: "Server log", Href: pointPath(p.ID) + "/log"}},
	}
	action := runAction(p.Run, "Retract this point", "retract")
	if p.Retracted {
		action = runAction(p.Run, "Restore this point", "restore")
		doc.Warnings = []views.Alert{{Tone: views.Bad, Badge: "retracted", Text: "This point is withdrawn and joins no curve. Its run's page says why."}}
	}
	doc.Warnings = append(doc.Warnings, v.corrections()...)
	if action.PointID = fmt.Sprint(p.ID); v.Visitor.Trusted {
		doc.Actions = []views.Action{action}
	}
	return doc
}

func describeRole(r result.Role) string {
	return joinPresent(", ", choose(r.Workers > 0, plural(r.Workers, "worker"), ""), fmt.Sprintf("TP %d, EP %d, PP %d, DCP %d, PCP %d", r.TP, r.EP, r.PP, r.DCP, r.PCP),
		choose(r.DP > 0, fmt.Sprint("DP ", r.DP), ""), choose(r.DPAttention, "DP attention", ""), plural(r.GPUs, "GPU"), r.Hardware)
}

func (v *pointPage) configuration() []views.Fact {
	p := v.point
	facts := []views.Fact{{Name: "Deployment", Value: capital(strings.Replace(deploymentOf(&p.Config), "disagg", "disaggregated", 1)) + ", " + plural(p.GPUs, "GPU")},
		{Name: choose(p.Split(), "Prefill", "Engine"), Value: describeRole(p.Prefill)}, {Name: "Decode", Value: choose(p.Split(), describeRole(p.Decode), "")},
		{Name: "Speculation", Value: p.Spec}, {Name: "KV offload", Value: joinPresent(", ", p.Offload, p.OffloadBackend)},
		{Name: "Image", Value: cmp.Or(p.Image, "not recorded")}, {Name: "Recipe fingerprint", Value: p.Fingerprint}}
	for _, rate := range []struct{ name, field string }{{"Input rate", catalog.InputRate}, {"Output rate", catalog.OutputRate}} {
		if value, ok := p.Metrics.Get(rate.field); ok {
			text := number(value) + " tok/s/GPU, divided by " + catalog.Denominator(p.Point, rate.field, catalog.Assumptions{})
			if overall, ok := (catalog.Metric{Field: rate.field}).Measured(p.Point, catalog.Assumptions{AllGPUs: true}); ok && overall != value {
				text += "; " + number(overall) + " by all GPUs"
			}
			facts = append(facts, views.Fact{Name: rate.name, Value: text})
		}
	}
	return present(append(facts, mapped(p.Facts, func(f result.Fact) views.Fact {
		return views.Fact{Name: capital(strings.ReplaceAll(f.Name, "_", " ")), Value: f.Value}
	})...)...)
}

func (v *pointPage) latencies() views.Section {
	value := func(f catalog.Family, stat string) (float64, bool) {
		measured, ok := v.point.Metrics.Get(catalog.Axis{Family: f, Stat: stat}.Field())
		// The inverse of a deviation says nothing.
		return measured, ok && (stat != "std" || f.Unit != catalog.Interactivity.Unit)
	}
	columns := []column[catalog.Family]{textColumn("", "Measure", func(f catalog.Family) string { return f.Label + " (" + f.Unit + ")" })}
	var families []catalog.Family
	for _, stat := range append(catalog.Stats(), "std") {
		having := keep(catalog.Families(), func(f catalog.Family) bool { _, ok := value(f, stat); return ok })
		if families = append(families, having...); len(having) > 0 {
			columns = append(columns, column[catalog.Family]{label: stat, value: func(f catalog.Family) (float64, bool) { return value(f, stat) }})
		}
	}
	if len(families) == 0 {
		return views.Section{}
	}
	return views.Section{Title: "Latency", Table: tabulate(keep(catalog.Families(), func(f catalog.Family) bool { return slices.Contains(families, f) }), columns...)}
}

// accounting gives an agentic point's requests and cache hit rates.
func (v *pointPage) accounting() views.Section {
	m := v.point.Metrics
	var facts []views.Fact
	for _, count := range [][2]string{{"Requests", "num_requests_total"}, {"Succeeded", "num_requests_successful"}, {"Warm-up, not measured", "request_accounting_records_warmup_dropped"}} {
		if value, ok := m.Get(count[1]); ok {
			facts = append(facts, views.Fact{Name: count[0], Value: number(value)})
		}
	}
	if failed, measured := review.RequestFailures(m); measured > 0 {
		facts = append(facts, views.Fact{Name: "Failed", Value: fmt.Sprintf("%s of %s measured (%.1f%%)", number(failed), number(measured), 100*failed/measured)})
	}
	for name, value := range m.All() {
		if strings.HasSuffix(name, "hit_rate") {
			facts = append(facts, views.Fact{Name: capital(strings.NewReplacer("_", " ", "gpu", "GPU", "cpu", "CPU").Replace(strings.Replace(name, "server_cache_", "server_", 1))), Value: fmt.Sprintf("%.1f%%", 100*value)})
		}
	}
	return choose(len(facts) == 0, views.Section{}, views.Section{ID: "requests", Title: "Requests and cache", Facts: facts})
}

func (v *pointPage) pointTable(points []curve.Point, lead ...column[curve.Point]) *views.Table {
	ttft := catalog.Axis{Family: catalog.TTFT, Stat: v.axes.X.Stat}
	return tabulate(points, append(lead,
		column[curve.Point]{label: v.axes.Y.Title(), value: func(p curve.Point) (float64, bool) { return p.Metrics.Get(catalog.TotalRate) }},
		column[curve.Point]{label: v.axes.X.Title(), value: func(p curve.Point) (float64, bool) { return v.axes.X.Value(p.Point) }},
		column[curve.Point]{label: ttft.Title(), value: func(p curve.Point) (float64, bool) { return ttft.Value(p.Point) }})...)
}

func (v *pointPage) linkTo(p curve.Point, text string) views.Cell {
	return choose(p.ID == v.point.ID, views.Cell{Text: text + " (this point)"}, views.Cell{Text: text, Href: pointPath(p.ID)})
}

func (v *pointPage) ownTrack() []*curve.Track {
	own := curve.TrackOf(v.point.Line())
	return keep(v.View.Tracks(nil), func(t *curve.Track) bool { return t.TrackKey == own })
}

func (v *pointPage) siblings(ctx context.Context) (views.Section, error) {
	curves, err := v.View.Curves(ctx, curve.OfRun(v.ownTrack(), v.point.Run, curve.Scope{}))
	if err != nil || len(curves) == 0 {
		return views.Section{}, err
	}
	points := keep(curves[0].Points, func(p curve.Point) bool { return p.Config == v.point.Config && p.Offload == v.point.Offload })
	slices.SortStableFunc(points, func(a, b curve.Point) int { return a.Conc - b.Conc })
	return views.Section{ID: "siblings", Title: "By concurrency", Table: v.pointTable(points,
		column[curve.Point]{label: "Concurrency", cell: func(p curve.Point) views.Cell { return v.linkTo(p, fmt.Sprint(p.Conc)) }})}, nil
}

func (v *pointPage) history(ctx context.Context) (views.Section, error) {
	picks := curve.History(v.ownTrack(), curve.Scope{Except: []*result.Run{v.point.Run}}, "")
	curves, err := v.View.Curves(ctx, picks[max(len(picks)-maxPointHistory, 0):])
	if err != nil {
		return views.Section{}, err
	}
	points := []curve.Point{v.point}
	for _, c := range curves {
		points = append(points, keep(c.Points, func(p curve.Point) bool {
			return p.Run == c.Run && p.Conc == v.point.Conc && p.Config == v.point.Config && p.Offload == v.point.Offload && p.OffloadBackend == v.point.OffloadBackend
		})...)
	}
	if len(points) == 1 {
		return views.Section{ID: "history", Title: "Across runs", Text: "No other published run measured this configuration at this concurrency."}, nil
	}
	slices.SortStableFunc(points, func(a, b curve.Point) int { return cmp.Compare(millis(b.Run), millis(a.Run)) })
	series := views.Series{ID: "history", Name: "This configuration", Style: views.RunStyle(0, 1)}
	for _, p := range points {
		tput, _ := p.Metrics.Get(catalog.TotalRate)
		series.Marks = append(series.Marks, views.Mark{X: millis(p.Run), Y: tput, Flagged: p.ID == v.point.ID, Href: pointPath(p.ID), Tip: append([]string{number(tput) + " " + v.axes.Y.Unit}, sourceTip(p)...)})
	}
	chart := &views.Figure{ID: "history-chart", Title: v.axes.Y.Label + ", with this point ringed", Series: []views.Series{series}, X: views.Axis{Title: "Date (UTC)", Scale: views.Time}, Y: views.Axis{Title: v.axes.Y.Title()}}
	return views.Section{ID: "history", Title: "Across runs", Figures: []*views.Figure{chart}, Text: choose(len(picks) > maxPointHistory, fmt.Sprintf("The newest %d published runs.", maxPointHistory), ""),
		Table: v.pointTable(points,
			column[curve.Point]{label: "Date", cell: func(p curve.Point) views.Cell { return v.linkTo(p, p.Run.Date) }},
			column[curve.Point]{label: "Run", cell: func(p curve.Point) views.Cell { return runCell(p.Run) }},
			column[curve.Point]{label: "Image", cell: func(p curve.Point) views.Cell { return views.Cell{Text: p.Image, Wrap: true} }})}, nil
}

// evals gives the run's own evals of the point's series, or else the published ones.
func (v *pointPage) evals(ctx context.Context) (views.Section, error) {
	p, scope := v.point, curve.Scope{}
	tracks := v.View.EvalTracks(func(key result.CurveKey) bool {
		return key == result.CurveKey{Model: p.Model, Hardware: p.Hardware, Framework: p.Framework, Spec: p.Spec, Precision: p.Precision}
	})
	section := views.Section{Title: "Evals", Text: "Of this series, from the same run."}
	evals, err := v.View.Evals(ctx, tracks, func(run *result.Run) bool { return run == p.Run })
	if err == nil && len(evals) == 0 {
		evals, err = v.View.LatestEvals(ctx, tracks, scope)
		section.Text = "This run has none for the series; these are the latest published."
	}
	if len(evals) == 0 {
		section.Text = "No eval covers this series."
		return section, err
	}
	section.Table = tabulate(mapped(evals, func(e curve.Eval) *review.Eval { return new(review.CheckEval(v.catalog(), e)) }), evalColumns(func(e *review.Eval) *review.Eval { return e })...)
	return section, err
}

func (v *pointPage) source(ctx context.Context) views.Section {
	p, detail := v.point, v.detail
	from := views.Fact{Name: "Row", Value: sourceName(p.Source) + choose(p.Source.Attempt > 0, fmt.Sprint(", uploaded by attempt ", p.Source.Attempt), "")}
	if at := slices.IndexFunc(detail.Artifacts, func(a result.Artifact) bool { return a.SHA256 == p.Source.SHA256 }); at >= 0 {
		from.Href = artifactPath(p.Run, detail.Artifacts[at])
	}
	row := views.Section{Title: "The row as uploaded", Folded: true}
	// The page is worth showing even while the archive is slow or out of reach.
	ctx, cancel := context.WithTimeout(ctx, sourceRowWait)
	defer cancel()
	var err error
	if row.Code, err = v.Ingester.SourceRow(ctx, detail, p.Source); err != nil {
		row.Text, v.rowMissing = "It cannot be read just now.", true
	}
	return views.Section{Title: "Source", Facts: append(provenance(p.Run), from, views.Fact{Name: "SHA-256", Value: p.Source.SHA256}), Sections: []views.Section{row}}
}

func (v *pointPage) allMetrics() views.Section {
	p := v.point
	type derived struct {
		catalog.Metric
		value float64
	}
	var worked []derived
	for _, m := range catalog.Metrics() {
		measured, ok := m.Measured(p.Point, catalog.Assumptions{})
		if scale := v.catalog().Scale(m, p.Hardware, catalog.Assumptions{}); ok && scale != nil && m.Tier != catalog.UserTier && !m.UserPower {
			worked = append(worked, derived{m, scale(measured)})
		}
	}
	return views.Section{Title: "All metrics", Sections: []views.Section{
		{Title: "As measured", Table: tabulate(p.Metrics.Names, textColumn("", "Field", verbatim),
			column[string]{label: "Value", value: p.Metrics.Get}, textColumn("", "Unit", catalog.FieldUnit))},
		{Title: "Cost, power and energy", Folded: true, Table: tabulate(worked, textColumn("", "Metric", func(d derived) string { return d.Label }),
			column[derived]{label: "Value", value: func(d derived) (float64, bool) { return d.value, true }}, textColumn("", "Unit", func(d derived) string { return d.Unit }))},
	}}
}
