package artifact

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
)

// wholeRates are tokens a second for the whole deployment.
var wholeRates = []string{"total_token_throughput", "output_throughput", "input_throughput"}

// otherNames are the plain ways to name a field. A name that could mean two things, as throughput can, is not here.
var otherNames = func() map[string]string {
	names := map[string]string{}
	for field, others := range map[string]string{
		"hw":                     "hardware",
		"conc":                   "concurrency max_concurrency",
		"tp":                     "tp_size tensor_parallel_size",
		"pp":                     "pp_size pipeline_parallel_size",
		"ep":                     "ep_size",
		"dp_size":                "dp data_parallel_size",
		"num_gpus":               "gpus n_gpus gpu_count",
		"isl":                    "input_len input_length",
		"osl":                    "output_len output_length",
		"offloading":             "offload",
		"tput_per_gpu":           "tput/gpu throughput/gpu throughput_per_gpu",
		"output_tput_per_gpu":    "output_tput/gpu output_throughput/gpu output_throughput_per_gpu",
		"total_token_throughput": "total_throughput total_throughput_tps",
		"output_throughput":      "output_token_throughput output_throughput_tps",
		"input_throughput":       "input_token_throughput input_throughput_tps",
		"completed":              "successful_requests",
	} {
		for other := range strings.FieldsSeq(others) {
			names[other] = field
		}
	}
	return names
}()

var (
	unitInName  = regexp.MustCompile(`^(.+?)(?:_?[(\[]([^()\[\]]+)[)\]]|_(ms|msec|s|sec|seconds|us))$`)
	latencyName = regexp.MustCompile(`^(?:(mean|avg|median|std|p[\d.]+)_(ttft|tpot|itl|e2el|e2e_latency|e2e|latency)|` +
		`(ttft|tpot|itl|e2el|e2e_latency|e2e|latency)_(mean|avg|median|std|p[\d.]+))$`)
	// unitsPerSecond also knows the Greek letter, which is how a Record spells the micro sign.
	unitsPerSecond = map[string]float64{
		"s": 1, "sec": 1, "seconds": 1, "ms": 1e3, "msec": 1e3, "milliseconds": 1e3, "us": 1e6, "μs": 1e6, "ns": 1e9,
	}
	rateUnits    = []string{"tok/s", "tokens/s", "tokens/sec", "tps", "tok/s/user"}
	statSynonyms = map[string]string{"avg": "mean", "p50": "median"}
)

func splitUnit(name string) (base, unit string) {
	if !strings.HasSuffix(name, "s") && !strings.ContainsAny(name[max(len(name)-1, 0):], "c)]") {
		return name, "" // most names, and far cheaper than the pattern
	}
	if match := unitInName.FindStringSubmatch(name); match != nil {
		return match[1], match[2] + match[3]
	}
	return name, ""
}

func isLatency(name string) bool {
	stat, family, _ := strings.Cut(name, "_")
	return isStat(stat) && slices.Contains([]string{"ttft", "tpot", "itl", "e2el"}, family)
}

// ownName gives the field that a column names, or else the column. A latency's values are so many to a second.
func ownName(column string) (name string, perSecond float64) {
	base, unit := splitUnit(column)
	if perSecond := unitsPerSecond[unit]; perSecond > 0 {
		if match := latencyName.FindStringSubmatch(base); match != nil {
			stat, family := match[1]+match[4], match[2]+match[3]
			if !isLatency("mean_" + family) {
				family = "e2el"
			}
			return cmp.Or(statSynonyms[stat], stat) + "_" + family, perSecond
		}
	}
	if slices.Contains(rateUnits, unit) {
		if name := cmp.Or(otherNames[base], pageFamilies.Replace(base)); isField(name) {
			return name, 1
		}
	}
	return cmp.Or(otherNames[column], column), 1
}

// inOurTerms gives a row's fields under our names and in our units. A field that has our name already stands.
func inOurTerms(r record.Record) record.Record {
	if nested := r.Get("metrics"); nested.IsObject() {
		r = r.Without("metrics").Fill(nested.Record()...)
	}
	var old []string
	var renamed []record.Field
	for _, f := range r {
		name, perSecond := ownName(f.Name)
		// Beside the limit, SGLang's concurrency is a measured mean.
		if name == f.Name || f.Name == "concurrency" && r.Has("max_concurrency") {
			continue
		}
		if number, ok := f.Float(); ok && perSecond != 1 {
			f.Value = record.Number(number / perSecond)
		}
		old, renamed = append(old, f.Name), append(renamed, field(name, f.Value))
	}
	if old == nil {
		return r
	}
	// A header's fields have no values, and Fill alone would drop them.
	return record.New(slices.Concat(renamed, r.Without(old...))).Fill(renamed...)
}

// mappedName gives the name that a column is mapped to. A latency keeps its column's unit, unless it was given another.
func mappedName(column string, columns map[string]string) string {
	name, isMapped := columns[column]
	if !isMapped {
		return column
	}
	if _, unit := splitUnit(column); isLatency(name) && unitsPerSecond[unit] > 0 {
		return name + "_(" + unit + ")"
	}
	return name
}

// mapped renames a row's columns, also among its nested metrics. A mapped column outranks one that had the name already.
func mapped(r record.Record, columns map[string]string) record.Record {
	if len(columns) == 0 {
		return r
	}
	var kept, renamed []record.Field
	targets := map[string]bool{}
	for _, f := range r {
		if f.Name == "metrics" && f.IsObject() {
			f.Value = record.Object(mapped(f.Record(), columns))
		}
		switch name := mappedName(f.Name, columns); name {
		case f.Name:
			kept = append(kept, f)
		case "":
		default:
			renamed = append(renamed, field(name, f.Value))
			target, _ := ownName(name)
			targets[target] = true
		}
	}
	kept = slices.DeleteFunc(kept, func(f record.Field) bool {
		name, _ := ownName(f.Name)
		return targets[name]
	})
	return record.New(append(kept, renamed...))
}

// otherFields can be mapped to, beside those that can be set and the statistics.
var otherFields = slices.Concat(wholeRates, strings.Fields(`
	tput_per_gpu output_tput_per_gpu input_tput_per_gpu request_rate completed failed num_prompts duration
	total_input_tokens total_output_tokens offloading model_prefix status date timestamp score score_se n_eff avg_power_w`))

func isField(name string) bool {
	stat, family, _ := strings.Cut(name, "_")
	return setFieldIndex(name) >= 0 || slices.Contains(otherFields, name) || isLatency(name) || isStat(stat) && family == "intvty"
}

// wantedFields says in words which fields a table of results needs.
const wantedFields = "conc; tput_per_gpu or total_token_throughput; median_tpot or median_intvty; " +
	"and, unless they are given, hw, model, framework, precision, tp, isl and osl"

// MapColumn checks that a column can be read as a field, and gives both as a [result.Reading] spells them.
// An empty field leaves the column out.
func MapColumn(column, as string) (from, to string, err error) {
	from, to = record.Name(column), record.Name(as)
	if name, _ := ownName(to); to != "" && !isField(name) {
		return from, to, fmt.Errorf("%.40q is not a field. Those most wanted are %s. A latency may have a unit, as median_tpot_ms has",
			as, wantedFields)
	}
	holds := contentOf(to)
	if scale := otherScale.FindString(strings.ToLower(column)); scale != "" && (holds == record.Figures || holds == record.SmallFigures) {
		return from, to, fmt.Errorf("its name says %q: give rates in tokens a second, and latencies in s or ms", scale)
	}
	return from, to, nil
}

var otherScale = regexp.MustCompile(
	`\b(?:[km]|thousands?(?: of)?|millions?(?: of)?)[ _]?(?:tok|tps)|(?:/|per[ _])(?:min|h\b|hour)|\btpm\b|\(min\)`)
