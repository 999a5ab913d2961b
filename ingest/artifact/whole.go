package artifact

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

// readWhole makes a point of any client's figures. They are in the terms of vLLM's
// client, with rates for the whole deployment, but with times in seconds.
func (d *decoder) readWhole(c *candidate, own record.Record, stated statements) {
	if completed, counted := own.Get("completed", "num_requests", "requests_ok").Float(); counted && completed == 0 {
		c.fate, c.reason = result.Failed, "no request completed"
		return
	}
	var load string
	if c.from.instructed {
		own = withTotalRate(own)
		load = offeredLoad(own, c.shape)
		stated.named, stated.averages = lengthsOf(c, own)
		if load != "" {
			stated.averages = stated.averages.Fill(field("conc", meanInFlight(own)))
		}
	}
	r := d.fill(c, own, stated)
	point := d.newPoint(r, d.config(r))
	if r.rejects(c) {
		noteAverages(c, r)
		return
	}
	m := d.measure(r, own)
	m.fact("model_path", cmp.Or(stated.hints.Get("model").Text(), own.Get("model").Text()))
	if load != "" {
		point.Fingerprint = d.intern(strings.TrimSpace(point.Fingerprint + " " + load))
	}
	if r.givers["conc"] == result.GivenAverage {
		m.fact("concurrency", "the mean number of requests in flight, as the client set no limit")
	}
	m.supplyInteractivity(m.statsOf("tpot")["tpot"])
	m.dividePerGPU(own, &point.Config)
	m.finishPoint(c, point)
	if c.point != nil && !point.Agentic() {
		d.holdAverages(c, r, own)
	}
}

// withTotalRate serves older clients, which give the tokens and the time but no total rate.
func withTotalRate(r record.Record) record.Record {
	input, hasInput := r.Get("total_input_tokens").Float()
	output, hasOutput := r.Get("total_output_tokens").Float()
	seconds, _ := r.Get("duration").Float()
	if !hasInput || !hasOutput || seconds <= 0 || !r.Get("input_throughput").Absent() {
		return r
	}
	return r.Fill(numberField("total_token_throughput", (input+output)/seconds))
}

// totalByShare gives the total rate that goes with an output rate, by the tokens of each kind.
func totalByShare(r record.Record) record.Value {
	input, hasInput := r.Get("total_input_tokens").Float()
	output, _ := r.Get("total_output_tokens").Float()
	rate, hasRate := r.Get("output_throughput").Float()
	if !hasInput || !hasRate {
		return record.Value{}
	}
	return record.Number(rate * (input + output) / output)
}

// withLatency adds one latency's statistics, in seconds. Without a known unit, perSecond is 0 and none is added.
func withLatency(own record.Record, family string, stats record.Record, perSecond float64) record.Record {
	for _, f := range stats {
		stat := cmp.Or(statSynonyms[f.Name], f.Name)
		if value, ok := f.Float(); ok && isStat(stat) && perSecond > 0 {
			own = own.With(numberField(stat+"_"+family, value/perSecond))
		}
	}
	return own
}

// offeredLoad names a load that is set by a rate, so that each rate is a point. It gives "" for one set by concurrency alone.
func offeredLoad(r record.Record, s shape) string {
	if rate, finite := r.Get("request_rate").Float(); finite && rate > 0 {
		return result.RateMark + strconv.FormatFloat(rate, 'g', 6, 64)
	}
	// A client writes no limit as Infinity or null. In a table, a blank is only a blank.
	if r.Has("request_rate") && r.Get("conc").Absent() && s != ownRow {
		return result.RateMark + "inf"
	}
	return ""
}

// meanInFlight is the client's own figure, or else Little's law: requests a second, times how long one takes.
func meanInFlight(r record.Record) record.Value {
	figure := func(names ...string) float64 {
		value, _ := r.Get(names...).Float()
		return value
	}
	latency := figure("mean_e2el")
	if latency == 0 {
		latency = figure("mean_ttft") + figure("mean_tpot")*(figure("total_output_tokens")/figure("completed")-1)
	}
	inFlight := cmp.Or(figure("concurrency"), cmp.Or(figure("request_throughput"), figure("completed")/figure("duration"))*latency)
	if !(inFlight > 0) { // or NaN, for want of a figure
		return record.Value{}
	}
	return record.Number(max(math.Round(inFlight), 1))
}

// dividePerGPU uses the producer's denominators, so that the point compares
// with those of a sweep.
func (m *measurement) dividePerGPU(raw record.Record, config *result.Config) {
	output, hasOutput := raw.Get("output_throughput").Float()
	total, hasTotal := raw.Get("total_token_throughput", "total_throughput").Float()
	if input, hasInput := raw.Get("input_throughput").Float(); !hasTotal && hasInput && hasOutput {
		total = input + output
		hasTotal = true
	}
	if !hasTotal {
		return
	}
	m.values["tput_per_gpu"] = total / float64(config.GPUs)
	if hasOutput {
		m.values["output_tput_per_gpu"] = output / float64(config.Decode.GPUs)
		m.values["input_tput_per_gpu"] = (total - output) / float64(config.Prefill.GPUs)
	}
}
