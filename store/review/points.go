package review

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// PointRef names a point that a run adds, drops or measures again.
type PointRef struct {
	ID            int64    `json:"id,string"`
	Setup         string   `json:"setup"`
	Conc          int      `json:"conc"`
	GPUs          int      `json:"gpus"`
	Tput          float64  `json:"tput_per_gpu"`
	Interactivity *float64 `json:"interactivity"`
}

// PointChange is a point that both sides measured.
type PointChange struct {
	PointRef
	BaselineID       int64    `json:"baseline_id,string"`
	TputPct          float64  `json:"tput_change_pct"`
	InteractivityPct *float64 `json:"interactivity_change_pct"`
	TTFTPct          *float64 `json:"ttft_change_pct"`
	TPOTPct          *float64 `json:"tpot_change_pct"`

	// The time for which each side was measured, or 0.
	seconds, baselineSeconds float64
}

func refOf(p curve.Point) PointRef {
	ref := PointRef{ID: p.ID, Setup: p.Setup(), Conc: p.Conc, GPUs: p.GPUs}
	ref.Tput, _ = p.Metrics.Get(catalog.TotalRate)
	if x, ok := catalog.DefaultAxis(p.Scenario).Value(p.Point); ok {
		ref.Interactivity = &x
	}
	return ref
}

func compareRefs(a, b PointRef) int {
	return cmp.Or(a.GPUs-b.GPUs, cmp.Compare(a.Setup, b.Setup), a.Conc-b.Conc, cmp.Compare(a.ID, b.ID))
}

// matchPoints sorts the points of both sides into added, lost and shared.
func (c *Curve) matchPoints(baseline []curve.Point) {
	c.PointsAdded, c.PointsLost, c.PointsShared = []PointRef{}, []PointRef{}, make([]PointChange, 0, len(baseline))
	fresh := slices.Clone(c.Run.Points)
	old := make(map[int][]curve.Point, len(baseline))
	for _, p := range baseline {
		old[p.Conc] = append(old[p.Conc], p)
	}
	// Exact twins pair first. A new recipe or a backend that older rows did not
	// name still measures the same configuration and concurrency.
	for _, same := range []func(p, q *result.Point) bool{
		func(p, q *result.Point) bool { return p.Identity == q.Identity },
		func(p, q *result.Point) bool {
			return p.Config == q.Config && p.Offload == q.Offload &&
				(p.OffloadBackend == q.OffloadBackend || p.OffloadBackend == "" || q.OffloadBackend == "")
		},
	} {
		fresh = slices.DeleteFunc(fresh, func(p curve.Point) bool {
			at := slices.IndexFunc(old[p.Conc], func(q curve.Point) bool { return same(p.Point, q.Point) })
			if at < 0 {
				return false
			}
			// A point that the run only carries over was not measured by it.
			if p.Run == c.Run.Run {
				c.PointsShared = append(c.PointsShared, changeOf(p, old[p.Conc][at]))
			}
			old[p.Conc] = slices.Delete(old[p.Conc], at, at+1)
			return true
		})
	}
	for _, p := range fresh {
		c.PointsAdded = append(c.PointsAdded, refOf(p))
	}
	for _, points := range old {
		for _, p := range points {
			c.PointsLost = append(c.PointsLost, refOf(p))
		}
	}
	slices.SortFunc(c.PointsAdded, compareRefs)
	slices.SortFunc(c.PointsLost, compareRefs)
	slices.SortFunc(c.PointsShared, func(a, b PointChange) int { return compareRefs(a.PointRef, b.PointRef) })
}

func changeOf(p, old curve.Point) PointChange {
	on := func(axis catalog.Axis) *float64 {
		now, hasNow := axis.Value(p.Point)
		was, hadBefore := axis.Value(old.Point)
		if !hasNow || !hadBefore {
			return nil
		}
		return new(changePct(now, was))
	}
	axis := catalog.DefaultAxis(p.Scenario)
	ref := refOf(p)
	oldTput, _ := old.Metrics.Get(catalog.TotalRate)
	seconds, _ := p.Metrics.Get("duration_seconds")
	oldSeconds, _ := old.Metrics.Get("duration_seconds")
	return PointChange{
		PointRef:         ref,
		BaselineID:       old.ID,
		TputPct:          changePct(ref.Tput, oldTput),
		InteractivityPct: on(axis),
		TTFTPct:          on(catalog.Axis{Family: catalog.TTFT, Stat: axis.Stat}),
		TPOTPct:          on(catalog.Axis{Family: catalog.TPOT, Stat: axis.Stat}),
		seconds:          seconds,
		baselineSeconds:  oldSeconds,
	}
}

// Effect says in words what publishing the curve changes:
// "drops TP8 concurrency 1, 2; adds TP4 concurrency 1, 2, 4".
func (c *Curve) Effect() string {
	c = c.Publishing()
	var parts []string
	if len(c.PointsLost) > 0 {
		parts = append(parts, "drops "+listPoints(c.PointsLost))
	}
	if len(c.PointsAdded) > 0 {
		parts = append(parts, "adds "+listPoints(c.PointsAdded))
	}
	if n := len(c.PointsShared); n > 0 {
		parts = append(parts, "measures "+Plural(n, "point")+" again")
	}
	if n := len(c.Run.Points) - len(c.PointsAdded) - len(c.PointsShared); n > 0 {
		parts = append(parts, "keeps "+Plural(n, "earlier point"))
	}
	return strings.Join(parts, "; ")
}

func listPoints(refs []PointRef) string {
	var text strings.Builder
	for i, ref := range refs {
		switch {
		case i == 0:
			text.WriteString(ref.Setup + " concurrency ")
		case ref.Setup != refs[i-1].Setup:
			text.WriteString(" and " + ref.Setup + " concurrency ")
		default:
			text.WriteString(", ")
		}
		text.WriteString(strconv.Itoa(ref.Conc))
	}
	return text.String()
}

// Difference is one aspect of the setup with its values on each side.
type Difference struct {
	Aspect string
	Sides  []string
}

// Differences lists what is not the same on all sides: dataset, image, topology and GPU count.
func Differences(sides ...[]curve.Point) []Difference {
	var differences []Difference
	for _, aspect := range []struct {
		name  string
		value func(curve.Point) string
	}{
		{name: "Dataset", value: datasetName},
		{name: "Image", value: func(p curve.Point) string { return cmp.Or(p.Image, "an unrecorded image") }},
		{name: "Topology", value: func(p curve.Point) string { return p.Setup() }},
		{name: "GPU count", value: func(p curve.Point) string { return strconv.Itoa(p.GPUs) }},
	} {
		d := Difference{Aspect: aspect.name}
		for _, points := range sides {
			values := make([]string, len(points))
			for i, p := range points {
				values[i] = aspect.value(p)
			}
			slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
			d.Sides = append(d.Sides, strings.Join(slices.Compact(values), ", "))
		}
		if slices.ContainsFunc(d.Sides, func(side string) bool { return side != d.Sides[0] }) {
			differences = append(differences, d)
		}
	}
	return differences
}

func datasetName(p curve.Point) string {
	if !p.Agentic() {
		return ""
	}
	return cmp.Or(p.Dataset(), "an unrecorded dataset")
}
