package artifact

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

// maxRowValues is twenty times what the widest real row holds.
const maxRowValues = 4000

// notMetrics are the fields that identify a row or its run. A metric of such a
// name would also clash with a column of the CSV export.
var notMetrics = func() map[string]bool {
	names := map[string]bool{}
	for _, name := range strings.Fields(`
		hw hardware model infmax_model_prefix model_prefix framework precision spec_decoding spec_method mtp
		disagg is_multinode gpus num_gpus num_aggregate_gpu isl osl conc users scenario_type benchmark_type
		image recipe_fingerprint recipe-fingerprint offload_mode offload_backend task facts workers metrics
		id config_id run_id state date timestamp run_url run_started_at append_only evals_only credit
		workflow_run_id curve_date curve_workflow_run_id curve_run_started_at`) {
		names[name] = true
	}
	for _, role := range []roleFields{engineFields, prefillFields, decodeFields} {
		for _, name := range role.all() {
			names[name] = true
		}
	}
	delete(names, engineFields.dp) // the API has always given it among the metrics
	return names
}()

func (f roleFields) all() []string {
	return []string{f.tp, f.ep, f.pp, f.dp, f.dcp, f.pcp, f.dpAttention, f.workers, f.gpus, f.hw, f.hardware}
}

// The nested agentic fields that have a name of their own, by their joined path.
var (
	renamedMetrics = map[string]string{
		"throughput_input_tokens_per_second":   "input_tput_tps",
		"throughput_output_tokens_per_second":  "output_tput_tps",
		"throughput_total_tokens_per_second":   "total_tput_tps",
		"throughput_duration_seconds":          "duration_seconds",
		"throughput_per_gpu_total_tput_tps":    "tput_per_gpu",
		"throughput_per_gpu_input_tput_tps":    "input_tput_per_gpu",
		"throughput_per_gpu_output_tput_tps":   "output_tput_per_gpu",
		"cache_theoretical_cache_hit_rate":     "theoretical_cache_hit_rate",
		"server_cache_gpu_cache_hit_rate":      "server_gpu_cache_hit_rate",
		"server_cache_cpu_cache_hit_rate":      "server_cpu_cache_hit_rate",
		"server_cache_external_cache_hit_rate": "server_external_cache_hit_rate",
		"server_kv_cache_gpu_usage_pct":        "gpu_kv_cache_usage_pct",
		"server_tokens_prompt_total":           "total_prompt_tokens",
		"server_tokens_generation_total":       "total_generation_tokens",
		"server_tokens_requests_completed":     "total_requests_completed",
	}
	statBlocks = map[string]string{
		"latency_ttft_": "ttft", "latency_e2el_": "e2el", "latency_itl_": "itl", "latency_tpot_": "tpot",
		"latency_intvty_": "intvty", "latency_e2e_norm_intvty_": "e2e_norm_intvty",
		"latency_full_response_itl_": "full_response_itl", "latency_full_response_intvty_": "full_response_intvty",
		"qps_": "qps", "tokens_input_": "input_tokens",
		"tokens_output_actual_": "output_tokens_actual", "tokens_output_expected_": "output_tokens_expected",
	}
)

func isStat(word string) bool {
	percentile, isPercentile := strings.CutPrefix(word, "p")
	return word == "mean" || word == "median" || word == "std" ||
		isPercentile && percentile != "" && strings.Trim(percentile, "0123456789.") == ""
}

// measurement gathers the numbers and the text of one row.
type measurement struct {
	decoder *decoder
	row     *row
	// values is the decoder's, and good until it measures the next row.
	values  map[string]float64
	facts   map[string]string
	workers string
}

// measure takes in every field that does not identify the row.
func (d *decoder) measure(r *row, fields record.Record) *measurement {
	clear(d.values)
	m := &measurement{decoder: d, row: r, values: d.values, facts: map[string]string{}}
	for i := range fields {
		switch f := &fields[i]; {
		case notMetrics[f.Name]:
		case f.Name == "request_metrics":
			m.addNested("", f.Record())
		case f.Name == "server_metrics":
			m.addNested("server_", f.Record())
		case f.Name == "router" || f.Name == "kv_offload_backend":
			m.fact(f.Name, describe(f.Name, f.Value))
		case f.Name == "dataset":
			m.fact(f.Name, describe(f.Name, f.Value))
			m.addNested("dataset_", f.Record())
		default:
			m.add(f.Name, f.Value)
		}
	}
	if workers := r.Get("workers").Unquoted(MaxJSONDepth); workers.IsArray() && !workers.First().Absent() {
		m.workers = workers.JSON()
	}
	return m
}

func (m *measurement) add(name string, value record.Value) {
	number, numeric := value.Float()
	switch {
	case name == "" || value.Absent():
	case len(m.values)+len(m.facts) >= maxRowValues:
		m.row.fault("it is past the limit of %d values in one row", maxRowValues)
	case numeric:
		m.values[name] = number
	case value.IsObject():
		m.addNested(name+"_", value.Record())
	case value.IsArray():
		if name == "warnings" || strings.HasSuffix(name, "_reasons") {
			m.fact(name, strings.Join(texts(value), "; "))
		}
	case isChartedMetric(name) && value.Lower() != "none":
		m.row.fault("%s is %.40q, not a number", name, value.Text())
	default:
		m.fact(name, value.Text())
	}
}

// isChartedMetric is true of the names that must never be taken for text.
func isChartedMetric(name string) bool {
	stat, _, found := strings.Cut(name, "_")
	return found && isStat(stat) || strings.HasSuffix(name, "tput_per_gpu") || name == "score" || strings.HasPrefix(name, "em_")
}

func texts(list record.Value) []string {
	var all []string
	for item := range list.Items() {
		if text := item.Text(); text != "" && len(all) < maxRowValues {
			all = append(all, strings.Clone(text))
		}
	}
	return all
}

func (m *measurement) addNested(prefix string, fields record.Record) {
	for _, f := range fields {
		name := prefix + f.Name
		if family, isBlock := statBlocks[prefix]; isBlock && f.Name == "p50" {
			name = "median_" + family
		} else if isBlock && isStat(f.Name) {
			name = f.Name + "_" + family
		} else if renamed, ok := renamedMetrics[name]; ok {
			name = renamed
		}
		if !notMetrics[name] {
			m.add(name, f.Value)
		}
	}
}

func (m *measurement) fact(name, text string) {
	if text != "" {
		m.facts[name] = text
	}
}

// stats are a row's values of one family, such as itl, by statistic.
type stats map[string]float64

// statsOf gathers some families in one pass over the row.
func (m *measurement) statsOf(families ...string) map[string]stats {
	found := make(map[string]stats, len(families))
	for name, value := range m.values {
		if stat, family, _ := strings.Cut(name, "_"); slices.Contains(families, family) && isStat(stat) {
			if found[family] == nil {
				found[family] = stats{}
			}
			found[family][stat] = value
		}
	}
	return found
}

func (m *measurement) supply(name string, value float64) {
	if _, given := m.values[name]; !given {
		m.values[name] = value
	}
}

// deriveAgenticLatencies never trusts a row's interactivity: flat rows hold
// percentiles of 1/ITL, which is the opposite tail.
func (m *measurement) deriveAgenticLatencies() {
	of := m.statsOf("ttlt", "itl", "intvty", "full_response_itl", "full_response_intvty")
	for stat, value := range of["ttlt"] {
		m.supply(stat+"_e2el", value)
	}
	if len(of["full_response_itl"]) > 0 {
		for _, family := range []string{"itl", "intvty"} {
			for stat := range of[family] {
				delete(m.values, stat+"_"+family)
			}
			of[family] = of["full_response_"+family]
			for stat, value := range of[family] {
				m.values[stat+"_"+family] = value
			}
		}
	}
	for stat := range of["intvty"] {
		if stat != "std" {
			delete(m.values, stat+"_intvty")
		}
	}
	m.supplyInteractivity(of["itl"])
}

func (m *measurement) supplyInteractivity(latencies stats) {
	for stat, seconds := range latencies {
		if stat != "std" && seconds > 0 {
			m.supply(stat+"_intvty", 1/seconds)
		}
	}
}

func (m *measurement) deriveFixedLengthRates(split bool) {
	total, hasTotal := m.values["tput_per_gpu"]
	output, hasOutput := m.values["output_tput_per_gpu"]
	// With separate pools the two rates have different denominators.
	if hasTotal && hasOutput && !split && total >= output {
		m.supply("input_tput_per_gpu", total-output)
	}
	if _, given := m.values["median_intvty"]; !given {
		m.supplyInteractivity(m.statsOf("tpot")["tpot"])
	}
}

// restoreAgenticRates undoes the old dashboard's scaling of a disaggregated agentic
// row's rates to each pool. The producer divides all three by all GPUs.
func (m *measurement) restoreAgenticRates(config *result.Config) {
	input, hasInput := m.values["input_tput_per_total_gpu"]
	output, hasOutput := m.values["output_tput_per_total_gpu"]
	if !hasInput || !hasOutput {
		if !config.Split() {
			return
		}
		// A page's CSV lacks the originals, but only scaled rates add up this way.
		input = m.values["input_tput_per_gpu"] * float64(config.Prefill.GPUs) / float64(config.GPUs)
		output = m.values["output_tput_per_gpu"] * float64(config.Decode.GPUs) / float64(config.GPUs)
		if total := m.values["tput_per_gpu"]; input <= 0 || output <= 0 || math.Abs(input+output-total) > total/1000 {
			return
		}
	}
	m.values["input_tput_per_gpu"], m.values["output_tput_per_gpu"] = input, output
}

// withholdInvalidPower keeps the point and drops what its own audit distrusts.
func (m *measurement) withholdInvalidPower(fields record.Record) {
	verdict := fields.Get("power_valid")
	number, numeric := verdict.Float()
	invalid := !verdict.Absent() && number != 1
	if invalid {
		m.workers = ""
		if !numeric {
			m.values["power_valid"] = 0
			delete(m.facts, "power_valid")
		}
	}
	hostValid := m.values["cpu_power_valid"] == 1
	for name := range m.values {
		isPower := strings.HasSuffix(name, "_w") || strings.HasSuffix(name, "_j") || strings.Contains(name, "joules_per_")
		if isPower && !hostValid && containsAny(name, "cpu_", "module_") ||
			invalid && (isPower || containsAny(name, "temp_c", "util_pct", "mem_used")) {
			delete(m.values, name)
		}
	}
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// metrics shares the names of an earlier row, which most rows repeat.
func (m *measurement) metrics() result.Metrics {
	const mostLists = 8
	d := m.decoder
	lists := d.nameLists[len(m.values)]
	values := make([]float64, 0, len(m.values))
	for _, names := range lists {
		values = values[:0]
		for _, name := range names {
			value, ok := m.values[name]
			if !ok || math.IsInf(value, 0) {
				break
			}
			values = append(values, value)
		}
		if len(values) == len(names) {
			return result.Metrics{Names: names, Values: values}
		}
	}
	metrics := result.NewMetrics(m.values)
	for i, name := range metrics.Names {
		metrics.Names[i] = d.intern(name)
	}
	metrics.Names = slices.Clip(metrics.Names)
	if len(metrics.Names) == len(m.values) {
		d.nameLists[len(m.values)] = slices.Insert(lists[:min(len(lists), mostLists-1)], 0, metrics.Names)
	}
	return metrics
}

const noThroughput = "it has no usable tput_per_gpu"

// finishPoint gives the candidate its point, or the reason why it has none.
func (m *measurement) finishPoint(c *candidate, point *result.Point) {
	if point.Agentic() {
		m.restoreAgenticRates(&point.Config)
	}
	if why := broken(m.values); why != "" && c.from.instructed {
		c.fate, c.reason = result.Failed, why
		return
	}
	if throughput, given := m.values["tput_per_gpu"]; !given {
		m.row.fault(noThroughput)
	} else if throughput <= 0 {
		m.row.fault("tput_per_gpu is %g", throughput)
	}
	if m.row.rejects(c) {
		return
	}
	if c.from.instructed || c.shape == clientResult {
		m.check(c, point)
	}
	point.Metrics = m.metrics()
	point.Workers = m.workers
	for _, name := range slices.Sorted(maps.Keys(m.facts)) {
		point.Facts = append(point.Facts, result.Fact{Name: m.decoder.intern(name), Value: m.decoder.intern(m.facts[name])})
	}
	c.point = point
}
