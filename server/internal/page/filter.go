package page

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// passesCurve applies the filters that take or leave a whole curve.
func (s *selection) passesCurve(key result.CurveKey) bool {
	q := s.q
	return s.passesHardware(key.Hardware) &&
		(q.Series == nil || s.listsSeries(q.Series, key)) &&
		(q.Frameworks == nil || s.usesEngine(key, q.Frameworks...)) &&
		(q.Engine != "community" || s.usesEngine(key, "vllm", "sglang"))
}

func (s *selection) passesHardware(key string) bool {
	return allows(s.q.Hardware, key) && (s.q.Vendors == nil || slices.ContainsFunc(s.q.Vendors, func(v string) bool { return s.isOfVendor(v, key) }))
}

// noteUnknownNames names the values of a link that match nothing, as a slip in
// one of a list would otherwise pass unseen.
func (s *selection) noteUnknownNames() {
	c, tracks := s.catalog(), slices.Concat(s.View.Tracks(nil), s.View.EvalTracks(nil))
	check := func(param string, names []string, matches func(name string, key result.CurveKey) bool) {
		for _, name := range names {
			inCatalog := slices.ContainsFunc(c.Hardware, func(h catalog.Hardware) bool { return matches(name, result.CurveKey{Hardware: h.Key}) })
			if name != "" && !inCatalog && !slices.ContainsFunc(tracks, func(t *curve.Track) bool { return matches(name, t.CurveKey) }) {
				s.note("Nothing stored matches %s=%s.", param, name)
			}
		}
	}
	isHardware := func(name string, key result.CurveKey) bool { return name == key.Hardware }
	check("i_hw", s.q.Hardware, isHardware)
	check("gpu_price", slices.Sorted(maps.Keys(s.q.Price)), isHardware)
	check("gpu_kw", slices.Sorted(maps.Keys(s.q.KW)), isHardware)
	check("i_gpus", s.q.Series, func(name string, key result.CurveKey) bool { return s.listsSeries([]string{name}, key) })
	check("i_prec", s.q.Precisions, func(name string, key result.CurveKey) bool { return c.PrecisionKey(name) == key.Precision })
	check("i_fw", s.q.Frameworks, func(name string, key result.CurveKey) bool { return s.usesEngine(key, name) })
	check("i_vendor", s.q.Vendors, func(name string, key result.CurveKey) bool { return s.isOfVendor(name, key.Hardware) })
}

func (s *selection) usesEngine(key result.CurveKey, engines ...string) bool {
	return slices.ContainsFunc(engines, func(name string) bool {
		return strings.Contains(key.Framework, s.catalog().ReplaceFrameworkAliases(name))
	})
}

func (s *selection) isOfVendor(vendor, hardware string) bool {
	return strings.EqualFold(vendor, s.hardware(hardware).Vendor)
}

func deploymentOf(c *result.Config) string {
	return choose(c.Disagg, "disagg", choose(c.Multinode, "multi-node", "single-node"))
}

func speculationOf(c *result.Config) string { return choose(c.Spec == "none", "stp", "mtp") }

func (s *selection) passesConfig(c *result.Config) bool {
	return (allows(s.q.Deployments, deploymentOf(c)) || !c.Disagg && slices.Contains(s.q.Deployments, "agg")) && allows(s.q.Speculation, speculationOf(c))
}

// passesPoint applies the filters that can cut into a curve.
func (s *selection) passesPoint(p curve.Point, setup *link.Setup) bool {
	if s.q.TTFTLimit > 0 {
		if ttft, ok := s.ttftAxis().Value(p.Point); !ok || ttft > s.q.TTFTLimit {
			return false
		}
	}
	return s.passesConfig(&p.Config) &&
		(setup == nil || *setup == link.Setup{Model: p.Model, Hardware: p.Hardware, Framework: p.Framework, Spec: p.Spec,
			Precision: p.Precision, Disagg: p.Disagg, Multinode: p.Multinode, Offload: p.Offload})
}

func (s *selection) ttftAxis() catalog.Axis {
	return catalog.Axis{Family: catalog.TTFT, Stat: catalog.DefaultAxis(s.scenario).Stat}
}

// loaded is some curves after the link's filters, with a count of what those hid.
type loaded struct {
	curves []curve.Curve
	// deployments and speculation list what the rows had before filtering, for the menus.
	deployments, speculation []string
	hiddenCurves             int
	hiddenPoints             int
}

// load gives the picks that pass the link's filters, and adds what they hid to tally.
func (s *selection) load(ctx context.Context, picks []curve.Pick, setup *link.Setup, tally *loaded) ([]curve.Curve, error) {
	wanted := keep(picks, func(p curve.Pick) bool { return s.passesCurve(p.CurveKey) })
	tally.hiddenCurves += len(picks) - len(wanted)
	curves, err := s.View.Curves(ctx, wanted)
	for i := range curves {
		before := len(curves[i].Points)
		curves[i].Points = slices.DeleteFunc(curves[i].Points, func(p curve.Point) bool {
			tally.deployments = addNew(tally.deployments, deploymentOf(&p.Config))
			tally.speculation = addNew(tally.speculation, speculationOf(&p.Config))
			return !s.passesPoint(p, setup)
		})
		tally.hiddenPoints += before - len(curves[i].Points)
	}
	curves = slices.DeleteFunc(curves, func(c curve.Curve) bool { return len(c.Points) == 0 })
	tally.curves = append(tally.curves, curves...)
	return curves, err
}

func (s *selection) noteFiltered(tally *loaded) {
	if tally.hiddenCurves > 0 {
		s.note("Filters hide %s.", plural(tally.hiddenCurves, "curve"))
	}
	if tally.hiddenPoints > 0 {
		s.note("Filters%s hide %s.", choose(s.q.TTFTLimit > 0, " and the TTFT limit", ""), plural(tally.hiddenPoints, "point"))
	}
}

// noteHidden counts what the filters and the choice of precision left out.
func (s *selection) noteHidden(tally *loaded) {
	s.noteFiltered(tally)
	other := keep(s.ofScenario, func(t *curve.Track) bool { return !slices.Contains(s.q.Precisions, t.Precision) })
	if n := len(distinct(other, func(t *curve.Track) string { return t.Series() + t.Precision })); n > 0 {
		s.note("Not selected: %s in %s.", plural(n, "curve"), strings.ToUpper(strings.Join(distinct(other, precisionOf), ", ")))
	}
}

// axesOffered lists the statistics of each family that some point has.
func axesOffered(curves []curve.Curve) map[string][]string {
	offered := map[string][]string{}
	var shapes []result.Metrics
	for _, c := range curves {
		var last []string
		for _, p := range c.Points {
			// Neighbours that have the same names share one slice of them.
			if names := p.Metrics.Names; len(names) > 0 && (last == nil || &names[0] != &last[0]) {
				if last = names; len(shapes) < 100 && !slices.ContainsFunc(shapes, func(m result.Metrics) bool { return slices.Equal(m.Names, names) }) {
					shapes = append(shapes, p.Metrics)
				}
			}
		}
	}
	for _, family := range catalog.AxisFamilies() {
		offered[family.Mode] = keep(catalog.Stats(), func(stat string) bool {
			return slices.ContainsFunc(shapes, func(m result.Metrics) bool {
				_, ok := m.Get(catalog.Axis{Family: family, Stat: stat}.Field())
				return ok
			})
		})
	}
	return offered
}

// resolveAxes settles the y metric and, within a family, the statistic on x.
func (s *selection) resolveAxes(family catalog.Family, stat string, offered map[string][]string) curve.Axes {
	axes := curve.DefaultAxes(s.catalog(), s.scenario)
	axes.Assumptions = catalog.Assumptions{AllGPUs: s.q.AllGPUs, Price: s.q.Price, KW: s.q.KW}
	if metric, ok := catalog.LookupMetric(s.q.Metric); ok {
		axes.Y = metric.Under(axes.Assumptions)
	}
	axes.X.Family = family
	stats := offered[family.Mode]
	if len(stats) > 0 && !slices.Contains(stats, axes.X.Stat) {
		axes.X.Stat = stats[0]
	}
	if stat != "" && (len(stats) == 0 || slices.Contains(stats, stat)) {
		axes.X.Stat = stat
	} else if stat != "" && s.Query.Stat+s.Query.XMetric != "" {
		s.alert("No row here has the %s of %s (i_pctl or i_xmetric), so this shows the %s.", stat, strings.ToLower(family.Label), axes.X.Stat)
	}
	s.q.Metric, s.q.Stat = axes.Y.Key, axes.X.Stat
	s.notePrices(axes.Y)
	return axes
}

// notePrices says where a metric's prices or power come from.
func (s *selection) notePrices(m catalog.Metric) {
	if tier, ok := s.catalog().Tier(m.Tier); ok {
		s.note("Prices: %s. Source: %s, %s.", tier.Label, s.catalog().PriceSource, tier.AsOf)
		if tier.Retired != "" {
			s.alert("The %s tier was retired on %s, so this uses its last price.", tier.Key, tier.Retired)
		}
	}
	if m.Tier == catalog.UserTier {
		s.note("Prices are your own where gpu_price gives one, and the hyperscaler tier's elsewhere.")
	}
	if m.UserPower {
		s.note("Power is your own where gpu_kw gives it, and the catalog's elsewhere.")
	}
}

// noteUnplaced counts the points of some traces that lack a value on their axes.
func (s *selection) noteUnplaced(traces []*curve.Trace, axes curve.Axes) {
	unplaced := 0
	for _, t := range traces {
		if s.catalog().Scale(axes.Y, t.Hardware, axes.Assumptions) != nil {
			unplaced += len(t.Points) - len(t.Placed)
		}
	}
	if unplaced > 0 {
		s.note("Not drawn: %s without %s or %s.", plural(unplaced, "point"), axes.X.Field(), axes.Y.Field)
	}
}

// noteCaveats says what could mislead when a metric is read from some traces.
func (s *selection) noteCaveats(traces []*curve.Trace, axes curve.Axes) {
	perPool, oneRole := 0, 0
	for _, t := range traces {
		if s.catalog().Scale(axes.Y, t.Hardware, axes.Assumptions) == nil {
			s.alert("%s has no price or power in the catalog, so it has no %s.", s.hardware(t.Hardware).Label, strings.ToLower(axes.Y.Label))
			continue
		}
		for _, p := range t.Placed {
			if axes.Y.Field != catalog.TotalRate && catalog.Denominator(p.Point.Point, axes.Y.Field, axes.Assumptions) != "all GPUs" {
				perPool++
			}
			if version, _ := p.Metrics.Get("power_metric_schema_version"); p.Disagg && version < 2 && strings.HasPrefix(axes.Y.Field, "joules_per_") {
				oneRole++
			}
		}
	}
	if perPool > 0 {
		s.alert("%s divide this rate by their %s GPUs only, which flatters them beside the others. Choose basis=all to divide by every GPU.",
			plural(perPool, "disaggregated point"), choose(axes.Y.Field == catalog.InputRate, "prefill", "decode"))
	}
	if oneRole > 0 {
		s.alert("The measured energy of %s may cover one role only, so do not compare it with the others.", plural(oneRole, "disaggregated point"))
	}
}
