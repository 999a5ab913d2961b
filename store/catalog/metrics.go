package catalog

import (
	"math"
	"strings"

	"github.com/curvehouse/curvehouse/store/result"
)

// The row fields that hold tokens per second per GPU.
const (
	TotalRate  = "tput_per_gpu"
	OutputRate = "output_tput_per_gpu"
	InputRate  = "input_tput_per_gpu"
)

// The row fields that hold shares of the prompt tokens, from 0 to 1.
const (
	GPUCacheHits      = "server_gpu_cache_hit_rate"
	OffloadCacheHits  = "server_cpu_cache_hit_rate"
	PossibleCacheHits = "theoretical_cache_hit_rate"
)

// PeakKVUse is the row field that holds how full the KV cache got, from 0 to 1.
const PeakKVUse = "gpu_kv_cache_usage_pct"

// UserTier is the price tier that a link supplies itself.
const UserTier = "user"

// formula says how a metric follows from its measured field.
type formula int

const (
	asMeasured formula = iota
	perMegawatt
	costPerMillion
	perDollar
	joulesPerToken
	percentage
)

// Metric is one thing that a chart's y axis can show.
type Metric struct {
	Key, Group, Label, Unit string
	LowerIsBetter           bool
	// Field is the measured value that the metric is computed from.
	Field string
	// Tier is the price tier of a metric in dollars.
	Tier string
	// UserPower says that the link's power replaces the catalog's.
	UserPower bool
	// Diagnostic says that the metric explains a curve and does not rank it, so it has no frontier.
	Diagnostic bool
	formula    formula
}

const ttftKey = "y_ttft"

// metrics is the one table of labels, units and directions.
var metrics = func() []Metric {
	var table []Metric
	rates := [3]struct{ name, field string }{
		{name: "Total", field: TotalRate},
		{name: "Output", field: OutputRate},
		{name: "Input", field: InputRate},
	}
	// family adds a metric for each of the total, output and input rates, as far as it has keys for them.
	family := func(m Metric, keys ...string) {
		label := m.Label
		for i, key := range keys {
			m.Key = "y_" + key
			m.Field = rates[i].field
			m.Label = strings.NewReplacer("{Rate}", rates[i].name, "{rate}", strings.ToLower(rates[i].name)).Replace(label)
			table = append(table, m)
		}
	}
	measured := func(key, label, unit, field string) {
		table = append(table, Metric{Key: "y_" + key, Group: "Measured power", Label: label, Unit: unit, Field: field, LowerIsBetter: true})
	}
	tiers := []struct{ key, letter, name string }{
		{key: "costh", letter: "h", name: "hyperscaler"},
		{key: "costr", letter: "r", name: "rental"},
		{key: "costn", letter: "n", name: "neocloud"},
	}

	throughput := Metric{Group: "Throughput", Label: "{Rate} throughput per GPU", Unit: "tok/s/GPU"}
	family(throughput, "tpPerGpu", "outputTputPerGpu", "inputTputPerGpu")

	perPower := Metric{Group: "Per megawatt", Label: "{Rate} throughput per megawatt", Unit: "tok/s/MW", formula: perMegawatt}
	family(perPower, "tpPerMw", "outputTputPerMw", "inputTputPerMw")

	cost := Metric{Group: "Cost", Unit: "$/M tok", LowerIsBetter: true, formula: costPerMillion}
	for _, t := range tiers {
		cost.Label = "Cost per million {rate} tokens, " + t.name
		cost.Tier = t.key
		family(cost, t.key, t.key+"Output", t.key+"i")
	}

	tokens := Metric{Group: "Tokens per dollar", Unit: "tok/$", formula: perDollar}
	for _, t := range tiers {
		tokens.Label = "{Rate} tokens per dollar, " + t.name
		tokens.Tier = t.key
		letter := strings.ToUpper(t.letter)
		family(tokens, "tokensPerDollar"+letter, "outputTokensPerDollar"+letter, "inputTokensPerDollar"+letter)
	}

	energy := Metric{
		Group:         "Provisioned energy",
		Label:         "Provisioned energy per {rate} token",
		Unit:          "J/tok",
		LowerIsBetter: true,
		formula:       joulesPerToken,
	}
	family(energy, "jTotal", "jOutput", "jInput")

	measured("measuredJPerTotalToken", "Measured energy per total token", "J/tok", "joules_per_total_token")
	measured("measuredJPerOutputToken", "Measured energy per output token", "J/tok", "joules_per_output_token")
	measured("measuredJPerInputToken", "Measured energy per input token", "J/tok", "joules_per_input_token")
	measured("measuredAvgPower", "Measured average power", "W/GPU", "avg_power_w")
	measured("measuredPrefillAvgPower", "Measured prefill power", "W/GPU", "prefill_avg_power_w")
	measured("measuredDecodeAvgPower", "Measured decode power", "W/GPU", "decode_avg_power_w")
	family(Metric{
		Group:         "Your own figures",
		Label:         "Cost per million {rate} tokens, your price",
		Unit:          "$/M tok",
		LowerIsBetter: true,
		Tier:          UserTier,
		formula:       costPerMillion,
	}, "costUser")
	family(Metric{
		Group:     "Your own figures",
		Label:     "{Rate} throughput per megawatt, your power",
		Unit:      "tok/s/MW",
		UserPower: true,
		formula:   perMegawatt,
	}, "powerUser")

	const why = "Latency and cache"
	table = append(table, Metric{
		Key: ttftKey, Group: why, Label: TTFT.Label, Unit: TTFT.Unit, Field: "mean_ttft", LowerIsBetter: true, Diagnostic: true,
	})
	share := func(key, label, field string) {
		table = append(table, Metric{
			Key: "y_" + key, Group: why, Label: label, Unit: "%", Field: field, Diagnostic: true, formula: percentage,
		})
	}
	share("kvUse", "Peak KV cache use", PeakKVUse)
	share("gpuCacheHits", "GPU cache hit rate", GPUCacheHits)
	share("offloadCacheHits", "Offload cache hit rate", OffloadCacheHits)
	share("possibleCacheHits", "Theoretical cache hit rate", PossibleCacheHits)
	return table
}()

// Metrics lists every y metric in menu order.
func Metrics() []Metric { return metrics }

// LookupMetric finds a metric by its key, with or without the y_ prefix.
func LookupMetric(key string) (Metric, bool) {
	for _, m := range metrics {
		if strings.EqualFold(m.Key, key) || strings.EqualFold(strings.TrimPrefix(m.Key, "y_"), key) {
			return m, true
		}
	}
	return Metric{}, false
}

// Throughput is the default metric: total tokens per second per GPU.
func Throughput() Metric { return metrics[0] }

// Cost gives the cost per million tokens of a rate at a tier.
func Cost(tier, rate string) Metric {
	m, _ := LookupMetric("costh")
	m.Key = ""
	m.Label = "Cost per million tokens"
	m.Tier = tier
	m.Field = rate
	return m
}

// PerMegawatt gives tokens per second per megawatt of a rate, at the link's
// power where it gives one.
func PerMegawatt(rate string) Metric {
	m, _ := LookupMetric("powerUser")
	m.Key = ""
	m.Label = "Throughput per megawatt"
	m.Field = rate
	return m
}

// Under gives the metric at the user's own price or power, where it has one and they gave it.
func (m Metric) Under(a Assumptions) Metric {
	if len(a.Price) > 0 && m.Tier != "" {
		label, _, _ := strings.Cut(m.Label, ", ")
		m.Label = label + ", your price"
		m.Tier = UserTier
	}
	if len(a.KW) > 0 && !m.UserPower && (m.formula == perMegawatt || m.formula == joulesPerToken) {
		m.Label += ", your power"
		m.UserPower = true
	}
	return m
}

// AtStat gives the metric under a statistic, if rows report it under several.
func (m Metric) AtStat(stat string) Metric {
	if m.Key == ttftKey {
		m.Label = TTFT.Label + ", " + stat
		m.Field = Axis{Family: TTFT, Stat: stat}.Field()
	}
	return m
}

// Title gives the label with its unit.
func (m Metric) Title() string { return m.Label + " (" + m.Unit + ")" }

// IsCost reports whether the metric is in dollars per million tokens.
func (m Metric) IsCost() bool { return m.formula == costPerMillion }

// Assumptions are the choices of a link that change a metric's value.
type Assumptions struct {
	// AllGPUs divides input and output rates by every GPU of the deployment.
	AllGPUs bool
	// Price and KW map hardware to the user's own figure; the key "" covers
	// all hardware. Hardware with neither keeps the catalog's.
	Price, KW map[string]float64
}

// PerPool reports whether a point's input rate is per prefill GPU and its
// output rate per decode GPU. The rates tell: per all GPUs, they add up.
func PerPool(p *result.Point) bool {
	if !p.Disagg {
		return false
	}
	total, _ := p.Metrics.Get(TotalRate)
	in, hasIn := p.Metrics.Get(InputRate)
	out, hasOut := p.Metrics.Get(OutputRate)
	if hasIn && hasOut {
		return math.Abs(in+out-total) > total/1000
	}
	return p.Split() && !p.Agentic()
}

// Denominator names the GPUs that a field of a point is divided by.
func Denominator(p *result.Point, field string, a Assumptions) string {
	switch {
	case a.AllGPUs || !PerPool(p):
	case field == InputRate:
		return "prefill GPUs"
	case field == OutputRate:
		return "decode GPUs"
	}
	return "all GPUs"
}

// Measured gives the value of a metric's field on a point.
func (m Metric) Measured(p *result.Point, a Assumptions) (float64, bool) {
	value, ok := p.Metrics.Get(m.Field)
	if !ok || value < 0 || value == 0 && m.formula != percentage {
		return 0, false
	}
	if !a.AllGPUs || m.Field != InputRate && m.Field != OutputRate || !PerPool(p) {
		return value, true
	}
	if !p.Split() {
		return 0, false // the pools' sizes are unknown
	}
	pool := p.Decode.GPUs
	if m.Field == InputRate {
		pool = p.Prefill.GPUs
	}
	return value * float64(pool) / float64(p.GPUs), true
}

// Scale turns a measured value into a metric's. It is nil when the hardware
// has no price or power.
type Scale func(measured float64) float64

// Scale gives the function from m's measured field to m, on some hardware.
func (c *Catalog) Scale(m Metric, hardware string, a Assumptions) Scale {
	if !m.UserPower {
		a.KW = nil
	}
	price := c.Price(hardware, m.Tier, a)
	kw := c.KW(hardware, a)
	switch {
	case m.formula == asMeasured:
		return func(v float64) float64 { return v }
	case m.formula == percentage:
		return func(v float64) float64 { return 100 * v }
	case m.formula == perMegawatt && kw > 0:
		return func(v float64) float64 { return 1000 * v / kw }
	case m.formula == joulesPerToken && kw > 0:
		return func(v float64) float64 { return 1000 * kw / v }
	case m.formula == costPerMillion && price > 0:
		return func(v float64) float64 { return price * 1e6 / (3600 * v) }
	case m.formula == perDollar && price > 0:
		return func(v float64) float64 { return 3600 * v / price }
	}
	return nil
}

// Price gives dollars per GPU-hour, or 0 when it is unknown. The user's tier
// falls back to the hyperscaler price.
func (c *Catalog) Price(hardware, tier string, a Assumptions) float64 {
	h, _ := c.LookupHardware(hardware)
	if tier == UserTier {
		return userFigure(a.Price, hardware, h.Prices["costh"])
	}
	return h.Prices[tier]
}

// KW gives kilowatts per GPU, or 0 when it is unknown.
func (c *Catalog) KW(hardware string, a Assumptions) float64 {
	h, _ := c.LookupHardware(hardware)
	return userFigure(a.KW, hardware, h.KW)
}

func userFigure(figures map[string]float64, hardware string, fallback float64) float64 {
	for _, key := range []string{hardware, ""} {
		if figure, ok := figures[key]; ok {
			return figure
		}
	}
	return fallback
}
