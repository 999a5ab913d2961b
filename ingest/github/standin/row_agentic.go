package standin

import (
	"cmp"
	"math"
)

const (
	agenticSeconds       = 3600
	theoreticalCacheHits = 0.96
)

type wireAgenticRow struct {
	wireRow
	ScenarioType string            `json:"scenario_type"`
	Offloading   string            `json:"kv_offloading"`
	Backend      map[string]string `json:"kv_offload_backend"`
	Requests     int               `json:"num_requests_total"`
	Successful   int               `json:"num_requests_successful"`
	Accounting   struct {
		Total    int `json:"records_total"`
		Profiled int `json:"records_profiled"`
		Dropped  int `json:"records_dropped_total"`
		Warmup   int `json:"records_warmup_dropped"`
		Errors   int `json:"records_error_dropped"`
	} `json:"request_accounting"`
	Request wireRequestMetrics `json:"request_metrics"`
	Server  wireServerMetrics  `json:"server_metrics"`
}

type wireRequestMetrics struct {
	QPS        wireStats            `json:"qps,omitzero"`
	Latency    map[string]wireStats `json:"latency,omitempty"`
	Tokens     map[string]wireStats `json:"tokens,omitempty"`
	Throughput wireThroughput       `json:"throughput,omitzero"`
	Cache      map[string]float64   `json:"cache,omitempty"`
}

type wireThroughput struct {
	Input    wireRate `json:"input"`
	Output   wireRate `json:"output"`
	Total    wireRate `json:"total"`
	Duration float64  `json:"duration_seconds"`
	PerGPU   struct {
		Total  float64 `json:"total_tput_tps"`
		Input  float64 `json:"input_tput_tps"`
		Output float64 `json:"output_tput_tps"`
	} `json:"per_gpu"`
}

type wireRate struct {
	PerSecond float64 `json:"tokens_per_second"`
}

type wireServerMetrics struct {
	Present bool               `json:"present"`
	Cache   map[string]float64 `json:"cache,omitempty"`
	KVCache map[string]float64 `json:"kv_cache,omitempty"`
	Tokens  map[string]int     `json:"tokens,omitempty"`
}

type wireStats struct {
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P75  float64 `json:"p75"`
	P90  float64 `json:"p90"`
	P95  float64 `json:"p95"`
	Std  float64 `json:"std"`
}

func (d logNormal) wire() wireStats {
	return wireStats{Mean: d.mean(), P50: d.median, P75: d.at(z75), P90: d.at(z90), P95: d.at(z95), Std: d.std()}
}

func withMean(mean, sigma float64) logNormal {
	return logNormal{median: mean * math.Exp(-sigma*sigma/2), sigma: sigma}
}

func (r Row) wireAgentic(shared wireRow) wireAgenticRow {
	wire := wireAgenticRow{wireRow: shared, ScenarioType: "agentic-coding", Offloading: "none"}
	if r.Offload != "" {
		wire.Offloading, wire.Backend = "dram", map[string]string{"name": r.Offload}
	}
	perSecond := ratio(r.Throughput*float64(r.GPUs()), float64(r.ISL+r.OSL))
	served := max(int(perSecond*agenticSeconds), 1)
	counts := &wire.Accounting
	counts.Warmup = 2 * r.Conc
	if r.Failed {
		counts.Errors = served
	} else {
		counts.Profiled = served
		counts.Errors = int(math.Round(ratio(float64(served)*r.ErrorRate, 1-r.ErrorRate)))
		wire.Request = r.requestMetrics(perSecond)
		wire.Server = r.serverMetrics(served)
	}
	counts.Dropped = counts.Warmup + counts.Errors
	counts.Total = counts.Profiled + counts.Dropped
	wire.Requests, wire.Successful = counts.Total, counts.Profiled
	return wire
}

func (r Row) requestMetrics(perSecond float64) wireRequestMetrics {
	slowTail := ratio(1, r.Interactivity)
	perToken := logNormal{median: slowTail * math.Exp(-z90*r.Spread), sigma: r.Spread}
	itl := perToken.wire()
	itl.P90 = slowTail // exact, where the round trip is not
	speed := wireStats{
		Mean: ratio(1, itl.Mean),
		P50:  ratio(1, itl.P50),
		P75:  ratio(1, itl.P75),
		P90:  r.Interactivity,
		P95:  ratio(1, itl.P95),
		Std:  ratio(r.Spread, itl.Mean),
	}
	answer := withMean(float64(r.OSL), 1.25)

	latency := logNormal{median: r.TTFT + perToken.median*answer.median, sigma: 1.1}
	if r.MeanLatency > 0 {
		latency = withMean(r.MeanLatency, 0.5)
	}

	input, output := r.rates()
	gpus := float64(r.GPUs())
	throughput := wireThroughput{
		Input:    wireRate{PerSecond: input * gpus},
		Output:   wireRate{PerSecond: output * gpus},
		Total:    wireRate{PerSecond: r.Throughput * gpus},
		Duration: agenticSeconds,
	}
	throughput.PerGPU.Total, throughput.PerGPU.Input, throughput.PerGPU.Output = r.Throughput, input, output
	return wireRequestMetrics{
		QPS: withMean(perSecond, 0.5).wire(),
		Latency: map[string]wireStats{
			"ttft": logNormal{median: r.TTFT, sigma: cmp.Or(r.TTFTSpread, 0.9)}.wire(),
			"e2el": latency.wire(),
			"itl":  itl, "tpot": itl, "full_response_itl": itl,
			"intvty": speed, "full_response_intvty": speed,
		},
		Tokens:     map[string]wireStats{"input": withMean(float64(r.ISL), 0.55).wire(), "output_actual": answer.wire()},
		Throughput: throughput,
		Cache:      map[string]float64{"theoretical_cache_hit_rate": theoreticalCacheHits},
	}
}

func (r Row) serverMetrics(served int) wireServerMetrics {
	// Six sessions fill a GPU's cache, and one that misses is full.
	usage := min(max(ratio(float64(r.Conc), 6*float64(r.GPUs())), 4*(theoreticalCacheHits-r.GPUCacheHits)), 1)
	metrics := wireServerMetrics{
		Present: true,
		Cache:   map[string]float64{"gpu_cache_hit_rate": r.GPUCacheHits},
		KVCache: map[string]float64{"gpu_usage_pct": usage},
		Tokens:  map[string]int{"prompt_total": served * r.ISL, "generation_total": served * r.OSL, "requests_completed": served},
	}
	if r.Offload != "" {
		metrics.Cache["cpu_cache_hit_rate"] = r.CPUCacheHits
	}
	return metrics
}
