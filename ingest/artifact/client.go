package artifact

import (
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

func isClientResult(r record.Record, _ bool) bool {
	return r.Has("output_throughput") && r.Has("completed", "max_concurrency")
}

// readClientResult reads the file of vLLM's or SGLang's benchmark client.
func (d *decoder) readClientResult(c *candidate, raw record.Record) {
	c.id = d.rowID(raw)
	d.readDate(c, raw.Get("date", "benchmark_end_time_unix"))
	server := raw.Get("server_info").Record()
	stated := statements{hints: record.Record{field("model", raw.Get("model_id"))}}
	// server_info is the server's whole command line, keys included.
	own := raw.Without("server_info", "model_id")
	if c.from.instructed {
		own = inOurTerms(own)
		own = own.Fill(failedAmong(own.Get("errors"))...)
		stated.server, stated.hints = reportedBy(server, stated.hints)
		if c.measuredAt.IsZero() {
			d.readDate(c, raw.Get("timestamp"))
		}
	} else {
		own = withReplicas(own.Without("max_concurrency"), server, d.set)
	}
	own = inSeconds(own).Fill(field("conc", raw.Get("max_concurrency")))
	if strings.HasPrefix(raw.Get("dataset_name").Lower(), "random") {
		own = own.Fill(field("isl", raw.Get("random_input_len")), field("osl", raw.Get("random_output_len")))
	}
	if texts := raw.Get("generated_texts"); c.from.instructed && texts.IsArray() && allEmpty(texts) {
		c.fate, c.reason = result.Failed, noText
		return
	}
	d.readWhole(c, own, stated)
	// With a reading, the server's own word stands.
	tp, _ := server.Get("tp_size").Int()
	if !c.from.instructed && c.point != nil && tp > 0 && !c.point.Disagg && int(tp) != c.point.Prefill.TP {
		c.doubt("tp", "is taken as tp=%d, but its server_info says %d", c.point.Prefill.TP, tp)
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

// failedAmong counts the requests that have an error, in a list with an entry for each.
func failedAmong(errors record.Value) []record.Field {
	failed := 0
	for message := range errors.Items() {
		if message.Text() != "" {
			failed++
		}
	}
	if failed == 0 || !errors.IsArray() {
		return nil
	}
	return []record.Field{numberField("failed", failed)}
}

func allEmpty(texts record.Value) bool {
	count := 0
	for text := range texts.Items() {
		if text.Verbatim() != "" {
			return false
		}
		count++
	}
	return count > 0
}

// reportedBy reads SGLang's account of itself: its sizes, and what it adds to the hints.
func reportedBy(server, hints record.Record) (sizes, more record.Record) {
	if server.Get("tp_size").Absent() {
		return nil, hints
	}
	setting := func(flag string) string { return server.Get(strings.ReplaceAll(flag, "-", "_")).Text() }
	all := setRecord(LaunchFields("sglang", setting))
	return sizesIn(all), hints.Fill(withoutSizes(all)...)
}

// withReplicas corrects a file without a reading, whose tp was once taken for all its GPUs.
func withReplicas(own, server, set record.Record) record.Record {
	said := own.Fill(set...)
	if said.Get("tp").Text() != server.Get("tp_size").Text() || said.Has("dp_size", "num_gpus", "prefill_tp") {
		return own
	}
	if replicas, _ := server.Get("dp_size").Int(); replicas > 1 && !server.Get("enable_dp_attention").True() {
		return own.With(numberField("dp_size", int(replicas)))
	}
	return own
}
