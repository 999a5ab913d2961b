package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

func configuration(p curve.Point) []views.Fact {
	var facts []views.Fact
	add := func(name, value string) { facts = append(facts, views.Fact{Name: name, Value: value}) }
	add("Deployment", filterLabels[query.DeploymentOf(&p.Config)]+", "+words.Plural(p.GPUs, "GPU"))
	if p.Split() {
		add("Prefill", describeRole(p.Prefill))
		add("Decode", describeRole(p.Decode))
	} else {
		add("Engine", describeRole(p.Prefill))
	}
	add("Speculation", p.Spec)
	add("KV offload", words.Join(", ", p.Offload, p.OffloadBackend))
	add("Image", cmp.Or(p.Image, "not recorded"))
	add("Recipe fingerprint", p.Fingerprint)
	add("Input rate", describeRate(p, catalog.InputRate))
	add("Output rate", describeRate(p, catalog.OutputRate))
	for _, fact := range p.Facts {
		add(words.Capital(spaced(fact.Name)), fact.Value)
	}
	return present(facts...)
}

func describeRole(r result.Role) string {
	var workers, attention string
	if r.Workers > 0 {
		workers = words.Plural(r.Workers, "worker")
	}
	if r.DPAttention {
		attention = "DP attention"
	}
	sizes := fmt.Sprintf("TP %d, EP %d, PP %d, DCP %d, PCP %d", r.TP, r.EP, r.PP, r.DCP, r.PCP)
	return words.Join(", ", workers, sizes, numbered("DP", r.DP), attention, words.Plural(r.GPUs, "GPU"), r.Hardware)
}

func describeRate(p curve.Point, field string) string {
	value, ok := p.Metrics.Get(field)
	if !ok {
		return ""
	}
	text := words.Number(value) + " tok/s/GPU, divided by " + catalog.Denominator(p.Point, field, catalog.Assumptions{})
	overall, ok := catalog.Metric{Field: field}.Measured(p.Point, catalog.Assumptions{AllGPUs: true})
	if ok && overall != value {
		text += "; " + words.Number(overall) + " by all GPUs"
	}
	return text
}

func latencySection(p curve.Point) views.Section {
	value := func(f catalog.Family, stat string) (float64, bool) {
		return query.Meaningful(p.Point, catalog.Axis{Family: f, Stat: stat}.Field())
	}
	columns := []column[catalog.Family]{textColumn("Measure", func(f catalog.Family) string { return f.Label + " (" + f.Unit + ")" })}
	var measured []catalog.Family
	for _, stat := range append(catalog.Stats(), "std") {
		having := lists.Keep(catalog.Families(), func(f catalog.Family) bool {
			_, ok := value(f, stat)
			return ok
		})
		if len(having) > 0 {
			measured = append(measured, having...)
			columns = append(columns, optionalColumn(stat, func(f catalog.Family) (float64, bool) { return value(f, stat) }))
		}
	}
	if len(measured) == 0 {
		return views.Section{}
	}
	families := lists.Keep(catalog.Families(), func(f catalog.Family) bool { return slices.Contains(measured, f) })
	return views.Section{Title: "Latency", Table: tabulate(families, columns...)}
}

var hitRateWords = strings.NewReplacer("server_cache_", "server ", "_", " ", "gpu", "GPU", "cpu", "CPU")

// requestsSection gives an agentic point's requests and cache hit rates.
func requestsSection(p curve.Point) views.Section {
	var facts []views.Fact
	addCount := func(name, field string) {
		if value, ok := p.Metrics.Get(field); ok {
			facts = append(facts, views.Fact{Name: name, Value: words.Number(value)})
		}
	}
	addCount("Requests", "num_requests_total")
	addCount("Succeeded", "num_requests_successful")
	addCount("Warm-up, not measured", "request_accounting_records_warmup_dropped")
	if failed, measured := review.RequestFailures(p.Metrics); measured > 0 {
		value := fmt.Sprintf("%s of %s measured (%.1f%%)", words.Number(failed), words.Number(measured), 100*failed/measured)
		facts = append(facts, views.Fact{Name: "Failed", Value: value})
	}
	for name, value := range p.Metrics.All() {
		if strings.HasSuffix(name, "hit_rate") {
			facts = append(facts, views.Fact{Name: words.Capital(hitRateWords.Replace(name)), Value: fmt.Sprintf("%.1f%%", 100*value)})
		}
	}
	if len(facts) == 0 {
		return views.Section{}
	}
	return views.Section{ID: "requests", Title: "Requests and cache", Facts: facts}
}

func metricsSection(r *query.Point) views.Section {
	measured := tabulate(r.Point.Metrics.Names,
		textColumn("Field", verbatim),
		optionalColumn("Value", func(field string) (float64, bool) { return query.Meaningful(r.Point.Point, field) }),
		textColumn("Unit", catalog.FieldUnit),
	)
	derived := tabulate(r.Derived(),
		textColumn("Metric", func(d query.Derived) string { return d.Label }),
		numberColumn("Value", func(d query.Derived) float64 { return d.Value }),
		textColumn("Unit", func(d query.Derived) string { return d.Unit }),
	)
	return views.Section{Title: "All metrics", Sections: []views.Section{
		{Title: "As measured", Table: measured},
		{Title: "Cost, power and energy", Folded: true, Table: derived},
	}}
}
