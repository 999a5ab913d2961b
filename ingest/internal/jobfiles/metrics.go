package jobfiles

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// meaning is what a server's metric measures, whatever its engine calls it.
type meaning int

const (
	unwanted meaning = iota
	// Gauges.
	kvUse
	running
	waiting
	hostKVUsed
	hostKVSize
	// Histograms.
	queueTime
	firstTokenTime
	// Counters.
	preemptions
	promptTokens
	outputTokens
	tokensBySource
	cachedTokens
	cacheHits
	cacheQueries
)

func (m meaning) isGauge() bool   { return m >= kvUse && m <= hostKVSize }
func (m meaning) isCounter() bool { return m >= preemptions }

// SGLang's num_retracted_reqs is a gauge, so it gives no count of preemptions.
var meanings = map[string]meaning{
	"vllm:kv_cache_usage_perc": kvUse, "vllm:gpu_cache_usage_perc": kvUse, "sglang:token_usage": kvUse,
	"vllm:num_requests_running": running, "sglang:num_running_reqs": running,
	"vllm:num_requests_waiting": waiting, "sglang:num_queue_reqs": waiting,
	"sglang:hicache_host_used_tokens": hostKVUsed, "sglang:hicache_host_total_tokens": hostKVSize,
	"vllm:request_queue_time_seconds": queueTime, "sglang:queue_time_seconds": queueTime,
	"vllm:time_to_first_token_seconds": firstTokenTime, "sglang:time_to_first_token_seconds": firstTokenTime,
	"vllm:num_preemptions": preemptions,
	"vllm:prompt_tokens":   promptTokens, "sglang:prompt_tokens": promptTokens,
	"vllm:generation_tokens": outputTokens, "sglang:generation_tokens": outputTokens,
	"vllm:prompt_tokens_by_source": tokensBySource, "sglang:cached_tokens": cachedTokens,
	"vllm:prefix_cache_hits": cacheHits, "vllm:prefix_cache_queries": cacheQueries,
}

func newMetric(name string) metric {
	return metric{meaning: meanings[strings.TrimSuffix(name, "_total")], ofSGLang: strings.HasPrefix(name, "sglang:")}
}

var errUnknownMetrics = errors.New("it has none of the metrics of vLLM or SGLang")

// metric is one series of a server's metrics: a row of the CSV, or an entry of the JSON.
type metric struct {
	meaning  meaning
	ofSGLang bool
	endpoint string
	labels   map[string]string
	stats    metricStats
	// samples are a gauge's values, or how much a counter rose from each time on.
	samples []diagnosis.Sample
}

type metricStats struct {
	Mean  *float64 `json:"avg"`
	Peak  *float64 `json:"max"`
	Total *float64 `json:"total"`
	Count *float64 `json:"count"`
	Sum   *float64 `json:"sum"`
}

// SGLang repeats a series for each of these.
var rankLabels = []string{"tp_rank", "pp_rank", "moe_ep_rank", "attn_cp_rank", "pid"}

// metricSet keeps each series once.
type metricSet struct {
	metrics []metric
	seen    map[string]bool
}

func (s *metricSet) add(m metric) error {
	// A gauge by priority is a part of the one without.
	if m.labels["dynamo_component"] == "frontend" || m.meaning.isGauge() && m.labels["priority"] != "" {
		return nil
	}
	m.endpoint = strings.TrimSuffix(strings.TrimPrefix(m.endpoint, "http://"), "/metrics")
	maps.DeleteFunc(m.labels, func(name, value string) bool { return value == "" || slices.Contains(rankLabels, name) })
	key := fmt.Sprint(m.meaning, m.endpoint, m.labels)
	if s.seen[key] {
		return nil
	}
	if len(s.metrics) == maxParts*len(meanings) {
		return errTooManyParts
	}
	if s.seen == nil {
		s.seen = map[string]bool{}
	}
	s.seen[key] = true
	s.metrics = append(s.metrics, m)
	return nil
}

func (m metric) role() string {
	switch cmp.Or(m.labels["dynamo_component"], m.labels["engine_type"]) {
	case "prefill":
		return "prefill"
	case "backend", "decode":
		return "decode"
	}
	return ""
}

// source says where the prompt tokens that a counter counts came from.
func (m metric) source() diagnosis.Quantity {
	switch cmp.Or(m.labels["source"], m.labels["cache_source"]) {
	case "local_compute":
		return diagnosis.PromptComputed
	case "local_cache_hit", "device":
		return diagnosis.PromptFromGPU
	case "", "total":
		return diagnosis.PromptFromCache
	}
	return diagnosis.PromptFromOffload
}
