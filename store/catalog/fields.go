package catalog

import (
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/result"
)

// Family is a latency or speed that rows report under several statistics.
type Family struct {
	// Mode is the name that links use, and is empty for a family that is no axis.
	Mode string
	// Suffix follows the statistic in a field's name: median_<suffix>.
	Suffix        string
	Label, Unit   string
	LowerIsBetter bool
}

// The families that charts and exports name.
var (
	Interactivity = Family{Mode: "interactivity", Suffix: "intvty", Label: "Interactivity", Unit: "tok/s/user", LowerIsBetter: false}
	EndToEnd      = Family{Mode: "e2e", Suffix: "e2el", Label: "End-to-end latency", Unit: "s", LowerIsBetter: true}
	TTFT          = Family{Mode: "ttft", Suffix: "ttft", Label: "Time to first token", Unit: "s", LowerIsBetter: true}
	normalised    = Family{
		Mode:          "e2e-normalized-interactivity",
		Suffix:        "e2e_norm_intvty",
		Label:         "End-to-end-normalised interactivity",
		Unit:          "tok/s/user",
		LowerIsBetter: false,
	}
	// Concurrency is a point's setting and has no statistic. An axis of it keeps its Stat for the other figures beside it.
	Concurrency = Family{Mode: "concurrency", Suffix: "conc", Label: "Concurrency"}

	TPOT = Family{Mode: "", Suffix: "tpot", Label: "Time per output token", Unit: "s", LowerIsBetter: true}
	ITL  = Family{Mode: "", Suffix: "itl", Label: "Inter-token latency", Unit: "s", LowerIsBetter: true}
)

// AxisFamilies lists the measurements that an x axis can show, in menu order.
func AxisFamilies() []Family { return []Family{Interactivity, EndToEnd, TTFT, normalised} }

// ChartFamilies lists all that an x axis can show, in menu order.
func ChartFamilies() []Family { return append(AxisFamilies(), Concurrency) }

// Families lists everything that rows report by statistic.
func Families() []Family {
	return append(AxisFamilies(), TPOT, ITL,
		Family{Suffix: "full_response_itl", Label: "Full-response inter-token latency", Unit: "s"},
		Family{Suffix: "full_response_intvty", Label: "Full-response interactivity", Unit: "tok/s/user"},
		Family{Suffix: "ttlt", Label: "Time to last token", Unit: "s"},
		Family{Suffix: "qps", Label: "Request rate", Unit: "req/s"},
		Family{Suffix: "input_tokens", Label: "Input length", Unit: "tok"},
		Family{Suffix: "output_tokens_actual", Label: "Output length", Unit: "tok"},
		Family{Suffix: "output_tokens_expected", Label: "Expected output length", Unit: "tok"})
}

// Stats lists the statistics that an axis can use, in menu order.
func Stats() []string { return []string{"mean", "median", "p75", "p90", "p95", "p99", "p99.9"} }

// Axis is one statistic of a family.
type Axis struct {
	Family
	Stat string
}

// DefaultAxis is median interactivity, or p90 on agentic traces, where some
// rows have no median.
func DefaultAxis(s result.Scenario) Axis {
	if s.Agentic() {
		return Axis{Family: Interactivity, Stat: "p90"}
	}
	return Axis{Family: Interactivity, Stat: "median"}
}

// NormalisedAxis is the benchmark's primary axis for agentic traces. It counts the
// wait for the first token, and older rows lack it.
func NormalisedAxis() Axis { return Axis{Family: normalised, Stat: "p90"} }

// Field gives the row field that the axis reads.
func (a Axis) Field() string {
	if a.Family == Concurrency {
		return a.Suffix
	}
	return a.Stat + "_" + a.Suffix
}

// Title gives the label with its statistic and unit.
func (a Axis) Title() string {
	if a.Family == Concurrency {
		return a.Label
	}
	return a.Label + ", " + a.Stat + " (" + a.Unit + ")"
}

// Value gives a point's place on the axis, if it has a positive one.
func (a Axis) Value(p *result.Point) (float64, bool) {
	if a.Family == Concurrency {
		return float64(p.Conc), p.Conc > 0
	}
	value, ok := p.Metrics.Get(a.Field())
	return value, ok && value > 0
}

// ParseAxis reads a field name such as p90_ttft.
func ParseAxis(field string) (Axis, bool) {
	stat, suffix, _ := strings.Cut(strings.ToLower(field), "_")
	for _, family := range AxisFamilies() {
		if family.Suffix == suffix && slices.Contains(Stats(), stat) {
			return Axis{Family: family, Stat: stat}, true
		}
	}
	return Axis{}, false
}

// unitsByName gives the unit of a field by a part of its name; the first match wins.
var unitsByName = [][2]string{
	{"_per_gpu", "tok/s/GPU"}, {"_per_total_gpu", "tok/s/GPU"}, {"_tps", "tok/s"},
	{"joules_per_successful_query", "J/query"}, {"joules_per_", "J/tok"}, {"_energy_j", "J"},
	{"total_gpu_power_w", "W"}, {"_power_w", "W/GPU"},
	{"hit_rate", "fraction"}, {"failure_rate", "fraction"}, {"usage_pct", "fraction"}, {"_pct", "%"},
	{"bytes_per_second", "B/s"}, {"bytes", "B"}, {"_seconds", "s"}, {"_unix", "s since 1970"}, {"_gap_s", "s"},
	{"_gb", "GB"}, {"_mb", "MB"}, {"_temp_c", "°C"}, {"tokens", "tok"}, {"requests", "requests"}, {"records", "requests"},
}

// FieldUnit gives the unit of a row field, or "" for a plain or unknown number.
func FieldUnit(field string) string {
	_, suffix, _ := strings.Cut(field, "_")
	for _, family := range Families() {
		if family.Suffix == suffix {
			return family.Unit
		}
	}
	for _, rule := range unitsByName {
		if strings.Contains(field, rule[0]) {
			return rule[1]
		}
	}
	return ""
}
