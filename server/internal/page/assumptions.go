package page

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/views"
)

// tierField says when the reader's own prices stand in the tier's place, for all hardware or for some.
func tierField(r *query.Common) views.Field {
	q := r.Link
	tiers := lists.Map(r.Catalog().Tiers, func(t catalog.Tier) views.Option {
		if t.Retired != "" {
			return option(t.Key, t.Label+" (retired)")
		}
		return option(t.Key, t.Label)
	})
	switch {
	case q.Price[""] > 0:
		return resetting("gpu_price", selectField("c_tier", "Price", slices.Insert(tiers, 0, option(q.Tier, "Your own price"))...))
	case q.Tier == catalog.UserTier:
		tiers = append(tiers, option(q.Tier, "Your own, or else owning"))
	case len(q.Price) > 0:
		return selectField("c_tier", "Price, where you give none", tiers...)
	}
	return selectField("c_tier", "Price", tiers...)
}

func ttftField(s *query.Selection) views.Field {
	return input(views.Number, "max_ttft", "Longest "+s.TTFTAxis().Stat+" TTFT, seconds", "")
}

// statField is for the pages that read curves at a target, where the usual statistic needs no saying.
func statField(r *query.Common, loaded query.Loaded) views.Field {
	usual := catalog.DefaultAxis(r.Scenario()).Stat
	others := lists.Keep(loaded.InteractivityStats(), func(stat string) bool { return stat != usual })
	return selectField("i_pctl", "Statistic of interactivity", orUnset(usual, options(others, verbatim))...)
}

// assumptionsMenu ends some fields with those that change how rates, costs and power are worked out.
func assumptionsMenu(r *query.Common, fields ...views.Field) views.Field {
	q := r.Link
	tier := cmp.Or(r.MetricTier(), link.DefaultTier)
	if q.Tier != "" {
		tier = q.Tier
	}
	price := func(h catalog.Hardware) float64 { return r.Catalog().Price(h.Key, tier, catalog.Assumptions{}) }
	return menu("Assumptions", append(fields,
		selectField("basis", "Disaggregated input and output rates",
			option("", "Per prefill or decode GPU, as reported"), option("all", "Per GPU of the whole deployment")),
		figuresField(r, "gpu_price", q.Price, price),
		figuresField(r, "gpu_kw", q.KW, func(h catalog.Hardware) float64 { return h.KW }),
	)...)
}

// figuresField has a field for all hardware, and one for each. An empty one shows the figure that is used in its place.
func figuresField(r *query.Common, param string, own map[string]float64, usual func(catalog.Hardware) float64) views.Field {
	text := func(value float64) string {
		if value == 0 {
			return ""
		}
		return fmt.Sprint(value)
	}
	group := views.Field{Kind: views.Group, Name: param, Label: link.Control(param)}
	group.Fields = []views.Field{{Kind: views.Number, Name: param, Label: "All", Value: text(own[""])}}
	keys := lists.Set(slices.Concat(r.HardwareOf(r.OfScenario()), slices.Collect(maps.Keys(own))))
	for _, key := range lists.Sorted(lists.Keep(keys, isSaid), r.CompareHardware) {
		h := r.Hardware(key)
		field := input(views.Number, link.FigureField(param, key), h.Label, text(cmp.Or(own[""], usual(h))))
		field.Value = text(own[key])
		group.Fields = append(group.Fields, field)
	}
	return group
}
