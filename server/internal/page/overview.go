package page

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/views"
)

// standing is the best curve of one model on one hardware.
type standing struct {
	*reading
	// ChangePct is the change in throughput over the page's period.
	ChangePct *float64 `json:"change_pct"`
}

type overviewPage struct {
	*selection
	pricing
	tally loaded
	days  int
	since string
	cells []standing
}

// overview sets every model against every hardware at one target.
func overview(ctx context.Context, r Request) (Output, error) {
	v := &overviewPage{selection: newSelection(r, r.View.Tracks(nil))}
	v.scenario = *cmp.Or(v.q.Scenario, new(preferredScenario(v.offered)))
	v.ofScenario = keep(v.offered, func(t *curve.Track) bool { return t.Scenario == v.scenario })
	v.q.Scenario, v.q.Model, v.q.Precisions = &v.scenario, r.Query.Model, mapped(v.q.Precisions, v.catalog().PrecisionKey)
	v.tracks = keep(v.ofScenario, func(t *curve.Track) bool { return allows(v.q.Precisions, t.Precision) })
	curves, err := v.load(ctx, v.publishedLayer().picks, nil, &v.tally)
	if err != nil {
		return Output{}, err
	}
	if v.pricing, err = v.resolvePricing(compareTarget, curves); err != nil {
		return Output{}, err
	}
	if v.days, _ = strconv.Atoi(strings.TrimSuffix(v.q.ChangeOver, "d")); v.days == 0 {
		v.days = trendDays
	}
	for _, run := range v.named {
		v.alert("The overview shows published results, and run %s (g_runid) is %s.", run.ID, run.State)
	}
	if err := v.fill(ctx, curves); err != nil {
		return Output{}, err
	}
	switch r.Query.Format {
	case "json":
		v.models = []string{""}
		return rowsOf(v.selection, v.axes, v.cells), nil
	case "csv":
		rows := csvOf(mapped(v.cells, func(c standing) *reading { return c.reading }), v.sideColumns(v.pricing))
		rows[0] = append(rows[0], fmt.Sprintf("Throughput Change over %d Days (%%)", v.days))
		for i, c := range v.cells {
			rows[i+1] = append(rows[i+1], c.ChangePct)
		}
		return Output{CSV: rows, Name: "overview"}, nil
	}
	return v.html(), nil
}

func byModelAndHardware(traces []*curve.Trace) map[[2]string][]*curve.Trace {
	groups := map[[2]string][]*curve.Trace{}
	for _, t := range traces {
		groups[[2]string{t.Model, t.Hardware}] = append(groups[[2]string{t.Model, t.Hardware}], t)
	}
	return groups
}

func (v *overviewPage) fill(ctx context.Context, curves []curve.Curve) error {
	old, since, err := v.earlier(ctx, v.days, v.axes)
	if err != nil {
		return err
	}
	before, target := byModelAndHardware(old), v.oneTarget()
	for key, traces := range byModelAndHardware(v.traceAll(curves, v.axes)) {
		cell := standing{reading: v.describeReading(v.pricing, curve.Best(traces, target))}
		cell.Side = v.hardware(key[1]).Label
		if then := curve.Best(before[key], target); then.Reach == curve.Within && cell.Reach == curve.Within {
			cell.ChangePct = new(100 * (*cell.Tput/then.Value - 1))
		}
		v.cells = append(v.cells, cell)
	}
	slices.SortFunc(v.cells, func(a, b standing) int {
		return cmp.Or(cmp.Compare(a.Model, b.Model), v.compareHardware(a.at.Trace.Hardware, b.at.Trace.Hardware))
	})
	v.since = since
	v.noteFiltered(&v.tally)
	return nil
}

func (v *overviewPage) html() Output {
	asked, _ := catalog.LookupMetric(v.q.Metric)
	metric := choose(asked.IsCost() || v.q.Metric == "", catalog.Cost(v.tier, catalog.TotalRate), catalog.Throughput())
	v.q.Metric, v.q.ChangeOver = choose(metric.IsCost(), "y_costh", metric.Key), fmt.Sprintf("%dd", v.days)
	hardware := v.hardwareOptions(keep(v.tracks, func(t *curve.Track) bool { return v.passesCurve(t.CurveKey) }))
	if v.q.Reference == "" && len(hardware) > 0 {
		v.q.Reference = choose(slices.ContainsFunc(hardware, func(o views.Option) bool { return o.Value == "b200" }), "b200", hardware[0].Value)
	}
	p := views.Explorer{Heading: "Overview", Exports: v.exports(link.Compare, v.newestDate())}
	precision := precisionField(v.ofScenario)
	precision.Label += choose(len(v.q.Precisions) == 0, ": any", "")
	p.Form = makeForm(v.q, link.Compare, scenarioField(v.offered), precision, targetField("Target, tok/s/user"),
		selectField("i_metric", "Show", pairs("y_costh", "Cost per token", catalog.Throughput().Key, "Throughput per GPU")), v.tierField(),
		selectField("ref", "Cells compare with", hardware), selectField("compare", "Change over", pairs("7d", "7 days", "30d", "30 days", "60d", "60 days", "90d", "90 days")),
		v.dateField("g_rundate", v.tracks), v.sidesMenu(), v.filterMenu(&v.tally), v.runsMenu())
	if len(v.cells) == 0 {
		p.Empty = &views.Empty{Title: "Nothing to show", Text: "No published curve matches this scenario, date and filters.", Links: []views.Link{{Text: "Show the default overview", Href: string(link.Compare)}}}
		p.Empty = choose(len(v.offered) == 0, v.noData(), p.Empty)
		return v.finish(p, "Overview")
	}

	columns := []column[string]{{label: "Model", cell: func(key string) views.Cell {
		model, _ := v.catalog().LookupModel(key)
		return views.Cell{Text: model.Release, Href: v.q.Carried().With(func(q *link.Query) { q.Model = key }).URL(link.Calculator)}
	}}}
	for _, h := range hardware {
		columns = append(columns, column[string]{label: h.Label, cell: func(model string) views.Cell { return v.cell(model, h.Value, metric) }})
	}
	p.Sections = []views.Section{{
		ID: "overview", Title: fmt.Sprintf("%s at %g tok/s/user, %s", metric.Title(), v.q.Targets[0], v.scenario.Name()),
		Text: fmt.Sprintf("Each cell is that hardware's best curve, with its change since %s. The best of a row is marked. Choose a cell to set its curves against %s. ≥ and ≤ mark a bound: the series was measured only at higher speeds.",
			v.since, v.hardware(v.q.Reference).Label),
		Table: tabulate(distinct(v.cells, func(c standing) string { return c.Model }), columns...),
	}}
	return v.finish(p, "Overview")
}

func (v *overviewPage) cell(model, hardware string, metric catalog.Metric) views.Cell {
	row := keep(v.cells, func(c standing) bool { return c.Model == model })
	at := slices.IndexFunc(row, func(c standing) bool { return c.at.Trace.Hardware == hardware })
	if at < 0 {
		return views.Cell{Text: "–", Tone: views.Quiet}
	}
	c, key := row[at], row[at].at.Trace.CurveKey
	// The comparison keeps every choice and takes the cells' precisions, so that it gives the same figure.
	q := v.q.With(func(q *link.Query) {
		q.Model, q.Reference, q.ChangeOver = model, "", ""
		sides := keep(row, func(other standing) bool {
			return other.at.Trace.Hardware == v.q.Reference || other.reading == c.reading
		})
		if len(sides) == 1 {
			sides = row
		}
		q.Series = mapped(sides, func(s standing) string { return s.at.Trace.Hardware })
		q.Precisions = distinct(sides, func(s standing) string { return s.Precision })
	})
	cell := views.Cell{Href: q.URL(link.Compare), Sub: strings.TrimPrefix(v.catalog().SeriesLabel(hardware, key.Framework, key.Spec), c.Side+" ") + " " + strings.ToUpper(c.Precision)}
	value, ok := c.at.Metric(metric)
	if !ok {
		cell.Text = choose(c.Reach == curve.Unreachable, "tops out at "+figure(deref(c.Fastest)), "no price")
		cell.Tone = views.Quiet
		return cell
	}
	cell.Text = bounded(value, c.Reach, metric.LowerIsBetter)
	if c.ChangePct != nil {
		change := choose(metric.IsCost(), 100*(100/(100+*c.ChangePct)-1), *c.ChangePct)
		cell.Sub += "\n" + changeCell(&change, v.Band, metric.LowerIsBetter).Text
	}
	beaten := slices.ContainsFunc(row, func(other standing) bool {
		theirs, ok := other.at.Metric(metric)
		return ok && theirs != value && (theirs < value) == metric.LowerIsBetter
	})
	if c.Reach == curve.Within && !beaten && len(row) > 1 {
		cell.Tone, cell.Badge, cell.Text = views.Good, true, cell.Text+" best"
	}
	return cell
}
