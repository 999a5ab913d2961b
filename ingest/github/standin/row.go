package standin

import (
	"math"
	"strconv"
)

// Row is a benchmark row. It marshals to the producer's JSON, with every
// latency, percentile and rate derived from the few figures given.
type Row struct {
	Config
	Conc int
	// ISL and OSL are the lengths in tokens. An agentic row has them as means.
	ISL, OSL int
	// Throughput is input and output tokens a second per GPU.
	Throughput float64
	// Interactivity is tokens a second per user, as charts show it by default:
	// the median, or p90 for an agentic row.
	Interactivity float64
	// TTFT is the median time to first token, in seconds.
	TTFT float64
	// Spread is the standard deviation of the logarithm of time per token.
	Spread float64
	// Watts is the mean power per GPU, and 0 if not measured.
	Watts float64
	// Extra are further numeric fields.
	Extra []Metric
	// Failed makes it the row of a benchmark in which no request succeeded.
	Failed bool

	// Agentic makes it a nested agentic row, to which the rest applies.
	Agentic bool
	// Offload is the backend that keeps KV cache in host memory, if any.
	Offload string
	// GPUCacheHits and CPUCacheHits are shares of the prompt tokens.
	GPUCacheHits, CPUCacheHits float64
	// ErrorRate is the share of measured requests that failed.
	ErrorRate float64
	// TTFTSpread is as Spread, and MeanLatency is a whole request's in seconds. At 0, both are made up.
	TTFTSpread, MeanLatency float64
}

// Metric is a named number.
type Metric struct {
	Name  string
	Value float64
}

// FixedRow makes a row of DefaultConfig at 8192/1024.
func FixedRow(conc int, throughput, interactivity float64) Row {
	return Row{
		Config:        DefaultConfig(),
		Conc:          conc,
		ISL:           8192,
		OSL:           1024,
		Throughput:    throughput,
		Interactivity: interactivity,
		TTFT:          0.25,
		Spread:        0.08,
	}
}

// AgenticRow makes an agentic row of DefaultConfig. Interactivity is at p90.
func AgenticRow(conc int, throughput, interactivity float64) Row {
	row := FixedRow(conc, throughput, interactivity)
	row.Agentic = true
	row.ISL = 90_000
	row.OSL = 900
	row.Spread = 0.2
	row.GPUCacheHits = 0.9
	return row
}

// With gives a changed copy.
func (r Row) With(change func(*Row)) Row {
	change(&r)
	return r
}

// wireRow holds what fixed-length and agentic rows share.
type wireRow struct {
	wireIdentity
	ModelPrefix   string `json:"infmax_model_prefix"`
	Image         string `json:"image,omitempty"`
	Fingerprint   string `json:"recipe_fingerprint,omitempty"`
	Disaggregated bool   `json:"disagg"`
	PrefillGPUs   int    `json:"num_prefill_gpu,omitempty"`
	DecodeGPUs    int    `json:"num_decode_gpu,omitempty"`
}

type wireFixedRow struct {
	wireRow
	ISL     int               `json:"isl"`
	OSL     int               `json:"osl"`
	Outcome map[string]string `json:"benchmark_outcome,omitempty"`
}

// MarshalJSON writes the row as the producer does.
func (r Row) MarshalJSON() ([]byte, error) { return r.appendJSON(nil), nil }

func (r Row) appendJSON(out []byte) []byte {
	shared := wireRow{
		wireIdentity:  r.wire(r.Conc),
		ModelPrefix:   r.Model,
		Image:         r.Image,
		Fingerprint:   r.Fingerprint,
		Disaggregated: r.Disaggregated(),
		PrefillGPUs:   r.Prefill.GPUs(),
		DecodeGPUs:    r.Decode.GPUs(),
	}
	var metrics []Metric
	if r.Agentic {
		out = append(out, marshal(r.wireAgentic(shared))...)
	} else {
		fixed := wireFixedRow{wireRow: shared, ISL: r.ISL, OSL: r.OSL}
		if r.Failed {
			fixed.Outcome = map[string]string{"status": "failed"}
		}
		out = append(out, marshal(fixed)...)
		metrics = r.fixedMetrics()
	}
	// The metrics' names vary, so they go into the object by hand.
	out = out[:len(out)-1]
	for _, group := range [][]Metric{metrics, r.powerMetrics(), r.Extra} {
		for _, metric := range group {
			if !math.IsInf(metric.Value, 0) && !math.IsNaN(metric.Value) {
				out = append(strconv.AppendQuote(append(out, ','), metric.Name), ':')
				out = strconv.AppendFloat(out, metric.Value, 'f', -1, 64)
			}
		}
	}
	return append(out, '}')
}

// rates splits the throughput per GPU into input and output.
func (r Row) rates() (input, output float64) {
	output = ratio(r.Throughput*float64(r.OSL), float64(r.ISL+r.OSL))
	return r.Throughput - output, output
}

func (r Row) fixedMetrics() []Metric {
	input, output := r.rates()
	if r.Disaggregated() {
		input *= float64(r.GPUs()) / float64(r.Prefill.GPUs())
		output *= float64(r.GPUs()) / float64(r.Decode.GPUs())
	}
	metrics := append(make([]Metric, 0, 32),
		Metric{Name: "tput_per_gpu", Value: r.Throughput},
		Metric{Name: "input_tput_per_gpu", Value: input},
		Metric{Name: "output_tput_per_gpu", Value: output})
	tpot := logNormal{median: 1 / r.Interactivity, sigma: r.Spread}
	metrics = tpot.appendFlat(metrics, "tpot")
	metrics = logNormal{median: r.TTFT, sigma: 6 * r.Spread}.appendFlat(metrics, "ttft")
	metrics = logNormal{median: tpot.median * math.Exp(-4*r.Spread*r.Spread), sigma: 3 * r.Spread}.appendFlat(metrics, "itl")
	metrics = logNormal{median: r.TTFT + tpot.median*float64(r.OSL-1), sigma: 1.5 * r.Spread}.appendFlat(metrics, "e2el")
	return append(metrics,
		Metric{Name: "mean_intvty", Value: 1 / tpot.mean()},
		Metric{Name: "median_intvty", Value: r.Interactivity},
		Metric{Name: "p90_intvty", Value: 1 / tpot.at(z90)},
		Metric{Name: "p99_intvty", Value: 1 / tpot.at(z99)})
}

func (r Row) powerMetrics() []Metric {
	if r.Watts == 0 {
		return nil
	}
	input, output := r.rates()
	return []Metric{
		{Name: "power_metric_schema_version", Value: 2}, {Name: "power_valid", Value: 1},
		{Name: "avg_power_w", Value: r.Watts}, {Name: "avg_total_gpu_power_w", Value: r.Watts * float64(r.GPUs())},
		{Name: "joules_per_input_token", Value: r.Watts / input}, {Name: "joules_per_output_token", Value: r.Watts / output},
		{Name: "joules_per_total_token", Value: r.Watts / r.Throughput},
	}
}

// ratio is 0 where a row was given a zero to divide by.
func ratio(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}

// The standard normal's quantiles.
const z75, z90, z95, z99 = 0.6745, 1.2816, 1.6449, 2.3263

// logNormal is the distribution that all of a row's statistics come from.
type logNormal struct{ median, sigma float64 }

func (d logNormal) at(z float64) float64 { return d.median * math.Exp(z*d.sigma) }
func (d logNormal) mean() float64        { return d.at(d.sigma / 2) }
func (d logNormal) std() float64         { return d.mean() * math.Sqrt(math.Expm1(d.sigma*d.sigma)) }

func (d logNormal) appendFlat(metrics []Metric, name string) []Metric {
	return append(metrics,
		Metric{Name: "mean_" + name, Value: d.mean()},
		Metric{Name: "median_" + name, Value: d.median},
		Metric{Name: "std_" + name, Value: d.std()},
		Metric{Name: "p90_" + name, Value: d.at(z90)},
		Metric{Name: "p99_" + name, Value: d.at(z99)})
}
