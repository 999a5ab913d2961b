package artifact

import (
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

// readClientResult reads the benchmark client's own file, whose rates are for
// the whole deployment and whose times are milliseconds.
func (d *decoder) readClientResult(c *candidate, raw record.Record) {
	if completed, counted := raw.Get("completed").Float(); counted && completed == 0 {
		c.fate = result.Failed
		c.reason = "no request completed"
		return
	}
	c.id = d.rowID(raw)
	d.readDate(c, raw.Get("date", "benchmark_end_time_unix"))
	stated := raw.Fill(field("conc", raw.Get("max_concurrency")))
	if strings.HasPrefix(raw.Get("dataset_name").Lower(), "random") {
		stated = stated.Fill(field("isl", raw.Get("random_input_len")), field("osl", raw.Get("random_output_len")))
	}
	r := &row{Record: d.fill(stated).Fill(field("model", raw.Get("model_id")))}
	point := d.newPoint(r, d.config(r))
	if r.rejects(c) {
		return
	}
	// server_info is the server's whole command line, keys included.
	m := d.measure(r, inSeconds(raw.Without("server_info", "max_concurrency", "model_id")))
	m.fact("model_path", raw.Get("model_id", "model").Text())
	m.supplyInteractivity(m.statsOf("tpot")["tpot"])
	m.dividePerGPU(raw, &point.Config)
	m.finishPoint(c, point)
	d.warnOfMismatch(c.from, raw, point)
}

// warnOfMismatch says where the file disagrees with what it was taken for,
// as most of that was typed in by hand.
func (d *decoder) warnOfMismatch(from *member, raw record.Record, point *result.Point) {
	completed, _ := raw.Get("completed").Float()
	for _, length := range []struct {
		field, total string
		taken        int
	}{{field: "isl", total: "total_input_tokens", taken: point.ISL}, {field: "osl", total: "total_output_tokens", taken: point.OSL}} {
		total, _ := raw.Get(length.total).Float()
		mean := total / completed
		taken := float64(length.taken)
		if completed > 0 && total > 0 && taken > 0 && (mean > 2*taken || mean < taken/4) {
			d.problem("%s is taken as %s=%d, but its requests average %.0f tokens there.",
				from.fullPath(), length.field, length.taken, mean)
		}
	}
	if tp, _ := raw.Get("server_info").At("tp_size").Int(); tp > 0 && !point.Disagg && int(tp) != point.Prefill.TP {
		d.problem("%s is taken as tp=%d, but its server_info says %d.", from.fullPath(), point.Prefill.TP, tp)
	}
	if sent, _ := raw.Get("num_prompts").Float(); completed > 0 && completed < 0.95*sent {
		d.problem("In %s only %.0f of %.0f requests completed.", from.fullPath(), completed, sent)
	}
}

func inSeconds(r record.Record) record.Record {
	fields := make([]record.Field, len(r))
	for i, f := range r {
		fields[i] = f
		name, inMilliseconds := strings.CutSuffix(f.Name, "_ms")
		if milliseconds, ok := f.Float(); ok && inMilliseconds {
			fields[i] = numberField(strings.Replace(name, "_e2e_latency", "_e2el", 1), milliseconds/1000)
		}
	}
	return record.New(fields)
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
