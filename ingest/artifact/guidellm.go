package artifact

import (
	"cmp"
	"math"
	"regexp"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
)

func isGuideLLMBenchmark(r record.Record, instructed bool) bool {
	return instructed && r.Get("type_").Lower() == "generative_benchmark"
}

var (
	// GuideLLM's time per output token counts the first, so its inter-token latency is the benchmark's TPOT.
	guideLLMLatencies = []struct {
		from, family string
		perSecond    float64
	}{
		{from: "time_to_first_token_ms", family: "ttft", perSecond: 1000},
		{from: "inter_token_latency_ms", family: "tpot", perSecond: 1000},
		{from: "request_latency", family: "e2el", perSecond: 1},
	}
	guideLLMPercentiles = map[string]string{"p75": "p75", "p90": "p90", "p95": "p95", "p99": "p99", "p999": "p99.9"}
	// Generated requests are described as prompt_tokens=256,output_tokens=128, or the same in JSON.
	guideLLMLengths = [2]*regexp.Regexp{
		regexp.MustCompile(`\bprompt_tokens[\\"']*\s*[=:]\s*(\d+)`), regexp.MustCompile(`\boutput_tokens[\\"']*\s*[=:]\s*(\d+)`),
	}
)

// readGuideLLM reads one benchmark of a GuideLLM report, by its successful requests. Older reports keep their settings elsewhere.
func (d *decoder) readGuideLLM(c *candidate, raw record.Record) {
	c.id = d.rowID(raw.Without("requests"))
	d.readDate(c, raw.Get("start_time"))
	config, metrics := raw.Get("config", "args").Record(), raw.Get("metrics").Record()
	successful := func(metric string) record.Record { return metrics.Get(metric).At("successful").Record() }
	totals := metrics.Fill(raw...).Get("request_totals").Record()
	own := guideLLMLoad(config.Get("strategy").Record()).Fill(
		field("completed", totals.Get("successful")), field("failed", totals.Get("errored")),
		field("request_throughput", successful("requests_per_second").Get("mean")),
		field("output_throughput", successful("output_tokens_per_second").Get("mean")),
		field("concurrency", metrics.Get("request_concurrency").At("total", "mean")),
	)
	completed, _ := own.Get("completed").Float()
	requests := config.Fill(field("requests", raw.Get("request_loader"))).Get("requests").JSON()
	for i, metric := range []string{"prompt_token_count", "output_token_count"} {
		if mean, given := successful(metric).Get("mean").Float(); given {
			own = own.With(numberField(lengths[i].total, math.Round(mean*completed)))
		}
		if match := guideLLMLengths[i].FindStringSubmatch(requests); match != nil {
			own = own.With(textField(lengths[i].field, match[1]))
		}
	}
	own = own.Fill(field("total_token_throughput", totalByShare(own)))
	for _, latency := range guideLLMLatencies {
		block := successful(latency.from)
		stats := record.New([]record.Field{
			field("mean", block.Get("mean")), field("median", block.Get("median")), field("std", block.Get("std_dev")),
		})
		for from, stat := range guideLLMPercentiles {
			stats = stats.With(field(stat, block.Get("percentiles").At(from)))
		}
		own = withLatency(own, latency.family, stats, latency.perSecond)
	}
	model := cmp.Or(config.Get("backend").At("model").Text(), raw.Get("worker").At("backend_model").Text())
	d.readWhole(c, own, statements{hints: record.Record{textField("model", model)}})
}

func guideLLMLoad(strategy record.Record) record.Record {
	switch strategy.Get("type_").Lower() {
	case "synchronous":
		return record.Record{numberField("conc", 1)}
	case "concurrent":
		return record.Record{field("conc", strategy.Get("streams"))}
	}
	return record.Record{field("request_rate", strategy.Get("rate"))} // of which the throughput strategy has none
}
