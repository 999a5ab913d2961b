package query

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// passesPoint applies the filters that can cut into a curve. The setup may be nil.
func (s *Selection) passesPoint(p curve.Point, setup *link.Setup) bool {
	if s.q.TTFTLimit > 0 {
		if ttft, ok := s.TTFTAxis().Value(p.Point); !ok || ttft > s.q.TTFTLimit {
			return false
		}
	}
	return s.filter.passesConfig(&p.Config) && (setup == nil || *setup == setupOf(p))
}

func setupOf(p curve.Point) link.Setup {
	return link.Setup{
		Model:     p.Model,
		Hardware:  p.Hardware,
		Framework: p.Framework,
		Spec:      p.Spec,
		Precision: p.Precision,
		Disagg:    p.Disagg,
		Multinode: p.Multinode,
		Offload:   p.Offload,
	}
}

// TTFTAxis is the statistic that max_ttft limits.
func (s *Selection) TTFTAxis() catalog.Axis {
	return catalog.Axis{Family: catalog.TTFT, Stat: catalog.DefaultAxis(s.scenario).Stat}
}

// Loaded is the curves that passed a link's filters, with a count of what those hid.
type Loaded struct {
	Curves []curve.Curve
	// Deployments and Speculation list what the rows had before filtering.
	Deployments, Speculation   []string
	hiddenCurves, hiddenPoints int
}

// load gives the picks that pass the link's filters, and adds them to all.
func (s *Selection) load(ctx context.Context, picks []curve.Pick, setup *link.Setup, all *Loaded) ([]curve.Curve, error) {
	wanted := lists.Keep(picks, func(p curve.Pick) bool { return s.filter.passesCurve(p.CurveKey) })
	all.hiddenCurves += len(picks) - len(wanted)
	read := s.source.View.Curves
	if s.brief {
		read = s.source.View.BriefCurves
	}
	curves, err := read(ctx, wanted)
	if err != nil {
		return nil, err
	}
	for i := range curves {
		before := len(curves[i].Points)
		curves[i].Points = slices.DeleteFunc(curves[i].Points, func(p curve.Point) bool {
			all.Deployments = lists.AppendNew(all.Deployments, DeploymentOf(&p.Config))
			all.Speculation = lists.AppendNew(all.Speculation, speculationOf(&p.Config))
			return !s.passesPoint(p, setup)
		})
		all.hiddenPoints += before - len(curves[i].Points)
	}
	curves = slices.DeleteFunc(curves, func(c curve.Curve) bool { return len(c.Points) == 0 })
	all.Curves = append(all.Curves, curves...)
	return curves, nil
}

// noteHidden counts what the filters and the choice of precision left out.
func (s *Selection) noteHidden(n *Notices, loaded Loaded) {
	if loaded.hiddenCurves > 0 {
		n.note("Filters hide %s.", words.Plural(loaded.hiddenCurves, "curve"))
	}
	if loaded.hiddenPoints > 0 && s.q.TTFTLimit > 0 {
		n.note("Filters and the TTFT limit hide %s.", words.Plural(loaded.hiddenPoints, "point"))
	} else if loaded.hiddenPoints > 0 {
		n.note("Filters hide %s.", words.Plural(loaded.hiddenPoints, "point"))
	}
	other := lists.Keep(s.ofScenario, func(t *curve.Track) bool { return !allows(s.q.Precisions, t.Precision) })
	if curves := lists.Distinct(other, func(t *curve.Track) string { return t.Series() + t.Precision }); len(curves) > 0 {
		n.note("Not selected: %s in %s.", words.Plural(len(curves), "curve"), strings.ToUpper(strings.Join(PrecisionsOf(other), ", ")))
	}
}

// noteUnknownNames names the values of a link that match nothing, as a slip in
// one of a list would otherwise pass unseen.
func (s *Selection) noteUnknownNames(n *Notices) {
	c := s.Catalog()
	view := s.source.View
	tracks := slices.Concat(view.Tracks(nil), view.EvalTracks(nil))
	check := func(param string, names []string, matches func(name string, key result.CurveKey) bool) {
		for _, name := range names {
			known := func(h catalog.Hardware) bool { return matches(name, result.CurveKey{Hardware: h.Key}) }
			stored := func(t *curve.Track) bool { return matches(name, t.CurveKey) }
			if name != "" && !slices.ContainsFunc(c.Hardware, known) && !slices.ContainsFunc(tracks, stored) {
				n.note("Nothing stored matches %s=%s.", param, name)
			}
		}
	}
	isHardware := func(name string, key result.CurveKey) bool { return name == key.Hardware }
	check("i_hw", s.q.Hardware, isHardware)
	check("gpu_price", slices.Sorted(maps.Keys(s.q.Price)), isHardware)
	check("gpu_kw", slices.Sorted(maps.Keys(s.q.KW)), isHardware)
	check("i_gpus", s.q.Series, s.filter.isSeries)
	check("i_prec", s.q.Precisions, func(name string, key result.CurveKey) bool { return c.PrecisionKey(name) == key.Precision })
	check("i_framework", s.q.Frameworks, s.filter.isFramework)
	check("i_fw", s.q.FrameworkParts, func(name string, key result.CurveKey) bool { return s.filter.usesEngine(key, name) })
	check("i_vendor", s.q.Vendors, func(name string, key result.CurveKey) bool { return s.filter.isOfVendor(name, key.Hardware) })
}

// activeTest gives the legend's choice from i_active, or nil if the link makes none.
func (s *Selection) activeTest(n *Notices, keys []result.CurveKey) func(result.CurveKey) bool {
	if len(s.q.Active) == 0 {
		return nil
	}
	listed := func(key result.CurveKey) bool { return s.filter.listsSeries(s.q.Active, key) }
	if slices.ContainsFunc(keys, listed) {
		return listed
	}
	n.note("No series here is among those ticked in the legend, so all are shown.")
	return func(result.CurveKey) bool { return true }
}
