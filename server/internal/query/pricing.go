package query

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
)

// CostKey is the i_metric that ranks or shows cost, whatever the price tier.
const CostKey = "y_costh"

// Pricing is how a question that reads curves at a target turns rates into money.
type Pricing struct {
	// Axes is always throughput against interactivity.
	Axes curve.Axes
	// Tier is in force, and linkTier is the link's, which a price of its own overrides.
	Tier, linkTier string
	// Metric is what the question goes by: throughput or cost.
	Metric catalog.Metric
	// Basis names the prices in a few words.
	Basis string
}

// Cost is the metric of cost per million total tokens.
func (p Pricing) Cost() catalog.Metric { return catalog.Cost(p.Tier, catalog.TotalRate) }

// LacksPrice reports whether the question goes by cost, and a hardware has none.
func (p Pricing) LacksPrice(hardware string) bool { return !canScale(p.MetricAxes(), hardware) }

// MetricAxes is the question's metric against interactivity.
func (p Pricing) MetricAxes() curve.Axes {
	p.Axes.Y = p.Metric
	return p.Axes
}

// resolvePricing settles the statistic, the price tier and the metric with the given key.
func resolvePricing(s *Selection, n *Notices, curves []curve.Curve, metric string) (Pricing, error) {
	if s.q.HasRange() {
		n.note("This page reads one moment, so From and To do not apply. History takes a range.")
	}
	tier := s.q.PriceTier()
	if _, known := s.Catalog().Tier(tier); !known && tier != catalog.UserTier {
		return Pricing{}, &link.Error{Param: "c_tier", Cause: fmt.Errorf("%.40q is not a price tier such as costh, costr or user", tier)}
	}
	p := Pricing{Axes: againstInteractivity(s, n, "", curves), Tier: tier, linkTier: tier, Metric: catalog.Throughput()}
	p.Axes.Assumptions = assumptionsAt(s, tier)
	p.Basis = s.PriceBasis(tier)
	if len(s.q.Price) > 0 {
		p.Tier = catalog.UserTier // a price that the link gives is meant to be used
	}
	if asked, _ := catalog.LookupMetric(metric); asked.IsCost() {
		p.Metric = p.Cost()
	}
	notePrices(s, n, tier)
	for _, c := range curves {
		if p.LacksPrice(c.Hardware) {
			n.alert("%s has no price, so it is not compared on cost. Give your own under Assumptions.", s.Hardware(c.Hardware).Label)
		}
	}
	if len(s.q.KW) > 0 {
		n.note(ownPowerNote)
	}
	return p, nil
}

// fill spells out the pricing and the targets in a link.
func (p Pricing) fill(q link.Query, targets ...float64) link.Query {
	q.Stat = p.Axes.X.Stat
	q.Tier = p.linkTier
	q.Targets = targets
	q.Metric = catalog.Throughput().Key
	if p.Metric.IsCost() {
		q.Metric = CostKey
	}
	return q
}

// restTier is the catalog's tier for hardware that the link gives no price for.
func (s *Selection) restTier(key string) catalog.Tier {
	tier, known := s.Catalog().Tier(key)
	if !known {
		tier, _ = s.Catalog().Tier(link.DefaultTier)
	}
	return tier
}

func (s *Selection) pricesAll() bool { return s.q.Price[""] > 0 }

// assumptionsAt gives the link's assumptions. Hardware without a price of the link's keeps that of the tier.
func assumptionsAt(s *Selection, tier string) catalog.Assumptions {
	a := catalog.Assumptions{AllGPUs: s.q.AllGPUs, Price: s.q.Price, KW: s.q.KW}
	if len(a.Price) == 0 || s.pricesAll() {
		return a
	}
	a.Price = map[string]float64{}
	for _, h := range s.Catalog().Hardware {
		a.Price[h.Key] = h.Prices[s.restTier(tier).Key]
	}
	maps.Copy(a.Price, s.q.Price)
	return a
}

// PriceBasis names the prices that are in force at a tier, to stand within a sentence.
func (s *Selection) PriceBasis(tier string) string {
	label := s.restTier(tier).Label
	if label != "" {
		label = strings.ToLower(label[:1]) + label[1:]
	}
	switch {
	case s.pricesAll():
		return "your own"
	case len(s.q.Price) == 0:
		return label
	}
	own := lists.Map(slices.Sorted(maps.Keys(s.q.Price)), func(key string) string { return s.Hardware(key).Label })
	return "your own for " + words.List(own) + ", and otherwise " + label
}

const ownPowerNote = "Power is your own where you give it, and the catalog's elsewhere."

// notePrices says where a tier's prices come from.
func notePrices(s *Selection, n *Notices, key string) {
	if len(s.q.Price) > 0 {
		n.note("Prices are %s.", s.PriceBasis(key))
	}
	if s.pricesAll() {
		return
	}
	tier := s.restTier(key)
	n.caveat("Prices: %s. Source: %s, %s.", tier.Label, s.Catalog().PriceSource, tier.AsOf)
	if tier.Retired != "" {
		n.alert("The tier %q was retired on %s, so this uses its last price.", tier.Label, tier.Retired)
	}
}

// withMetric spells a chart's metric out in a link. One in dollars has its tier in its name, which then stands for the next page too.
func withMetric(q link.Query, m catalog.Metric) link.Query {
	q.Metric = m.Key
	if named, _ := catalog.LookupMetric(m.Key); named.Tier != "" {
		q.Tier = named.Tier
	}
	if q.Tier == link.DefaultTier || q.Tier == catalog.UserTier {
		q.Tier = ""
	}
	return q
}

// MetricTier is the price tier in the name of the link's metric, or empty if that is not in dollars.
func (r *Common) MetricTier() string {
	m, _ := catalog.LookupMetric(r.Link.Metric)
	return m.Tier
}
