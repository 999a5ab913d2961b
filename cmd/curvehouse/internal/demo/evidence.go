package demo

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// withEvidence uploads what each job of an agentic SGLang recipe leaves: its command, log, server
// metrics and telemetry. With traces, the rows take their TTFT from those, as the benchmark's do.
func (s *sweep) withEvidence(r recipe, memoryFraction float64, traces bool) {
	for i, row := range s.rows {
		if !row.Agentic || row.Model != r.model.prefix || row.Framework != r.engine.key {
			continue
		}
		j := job{recipe: r, row: row, start: s.at.Add(10 * time.Minute)}
		j.requests = r.replay(row, seeded(s.id, row.JobName()))
		j.moments = r.watch(row, j.requests)
		files := map[string]string{
			"sglang_command.txt": j.command(memoryFraction),
			"server.log":         j.log(),
			"aiperf_artifacts/server_metrics_export.csv":  j.serverMetrics(),
			"aiperf_artifacts/profile_export_aiperf.json": j.clientSummary(),
		}
		if traces {
			files["aiperf_artifacts/profile_export.jsonl"] = j.trace()
			j.fit(&s.rows[i])
		}
		s.extras = append(s.extras,
			standin.Artifact{Name: "agentic_" + row.JobName(), Data: standin.Zip(files)},
			standin.Zipped("gpu_metrics_"+row.JobName(), "gpu_metrics.csv", j.telemetry()))
	}
}

// job writes the files of one generated replay.
type job struct {
	recipe   recipe
	row      standin.Row
	start    time.Time
	requests []request
	moments  []moment
}

func (j job) at(seconds float64) time.Time {
	return j.start.Add(time.Duration(seconds * float64(time.Second)))
}

func (j job) measured() []request { return j.requests[2*j.row.Conc:] }

// fit gives a row the trace's mean latency, and its mean and p90 TTFT.
func (j job) fit(row *standin.Row) {
	const z90 = 1.2816
	var ttfts []float64
	waited, took := 0.0, 0.0
	for _, r := range j.measured() {
		if !r.failed {
			ttfts = append(ttfts, r.first-r.sent)
			waited, took = waited+r.first-r.sent, took+r.last-r.sent
		}
	}
	count, p90 := float64(len(ttfts)), diagnosis.Percentile(ttfts, 0.9)
	row.TTFTSpread = z90 - math.Sqrt(max(z90*z90-2*math.Log(p90*count/waited), 0))
	row.TTFT = p90 / math.Exp(z90*row.TTFTSpread)
	row.MeanLatency = took / count
}

func (j job) command(memoryFraction float64) string {
	command := fmt.Sprintf("python3 -m sglang.launch_server --model-path %s --port %d --tp-size %d --mem-fraction-static %g "+
		"--max-running-requests %d --chunked-prefill-size 16384 --enable-metrics",
		j.row.ModelPath, 8800+j.row.Conc+j.row.TP, j.row.TP, memoryFraction, 2*j.row.Conc)
	if j.row.Offload != "" {
		command += " --enable-hierarchical-cache"
	}
	if j.recipe.mtp {
		command += " --speculative-algorithm EAGLE --speculative-num-steps 3 --speculative-eagle-topk 1 --speculative-num-draft-tokens 4"
	}
	return command + "\n"
}

func (j job) log() string {
	var log strings.Builder
	log.WriteString(strings.Join(startupLog(j.row), "\n") + "\n")
	if j.recipe.acceptance > 0 {
		fmt.Fprintf(&log, "SGLANG_DEFAULT_THINKING=1\nSGLANG_SIMULATE_ACC_LEN=%g\n", j.recipe.acceptance)
	}
	sent := 0
	for _, m := range j.moments {
		prompt := 0.0
		for ; sent < len(j.requests) && j.requests[sent].admitted <= m.at; sent++ {
			prompt += float64(j.requests[sent].input)
		}
		stamp := j.at(m.at).Format(time.DateTime)
		state := fmt.Sprintf("token usage: %.2f, #running-req: %.0f, #queue-req: %.0f", m.kv, m.running, m.waiting)
		cached := prompt * (j.row.GPUCacheHits + j.row.CPUCacheHits)
		fmt.Fprintf(&log, "[%s TP0] Prefill batch, #new-token: %.0f, #cached-token: %.0f, %s\n", stamp, prompt-cached, cached, state)
		fmt.Fprintf(&log, "[%s TP0] Decode batch, gen throughput (token/s): %.2f, %s\n", stamp, m.tokens, state)
	}
	return log.String()
}

func (j job) serverMetrics() string {
	var table strings.Builder
	table.WriteString("# Generated for the demo.\nEndpoint,Type,Metric,avg,max\n")
	gauge := func(name string, value func(moment) float64) {
		sum, peak := 0.0, 0.0
		for _, m := range j.moments {
			sum, peak = sum+value(m), max(peak, value(m))
		}
		fmt.Fprintf(&table, "localhost,gauge,sglang:%s,%.4f,%.4f\n", name, sum/float64(len(j.moments)), peak)
	}
	gauge("token_usage", func(m moment) float64 { return m.kv })
	gauge("num_running_reqs", func(m moment) float64 { return m.running })
	gauge("num_queue_reqs", func(m moment) float64 { return m.waiting })

	table.WriteString("\nEndpoint,Type,Metric,count,sum\n")
	queued, toFirstToken := 0.0, 0.0
	for _, r := range j.measured() {
		queued, toFirstToken = queued+r.admitted-r.sent, toFirstToken+r.first-r.sent
	}
	fmt.Fprintf(&table, "localhost,histogram,sglang:queue_time_seconds,%d,%.4f\n", len(j.measured()), queued)
	fmt.Fprintf(&table, "localhost,histogram,sglang:time_to_first_token_seconds,%d,%.4f\n", len(j.measured()), toFirstToken)
	return table.String()
}

func (j job) clientSummary() string {
	return fmt.Sprintf(`{"input_config": {"endpoint": {"type": "chat"}}, `+
		`"min_request_timestamp": {"avg": %d}, "max_response_timestamp": {"avg": %d}}`,
		j.at(j.measured()[0].sent).UnixNano(), j.at(j.moments[len(j.moments)-1].at).UnixNano())
}

func (j job) trace() string {
	var trace strings.Builder
	for _, r := range j.requests {
		phase, depth := "profiling", 0
		if r.warmup {
			phase = "warmup"
		}
		if r.parent != "" {
			depth = 1
		}
		fmt.Fprintf(&trace, `{"metadata":{"request_start_ns":%d,"request_end_ns":%d,"conversation_id":%[3]q,"x_correlation_id":%[3]q,`+
			`"parent_correlation_id":%q,"turn_index":%d,"agent_depth":%d,"benchmark_phase":%q},`,
			j.at(r.sent).UnixNano(), j.at(r.last).UnixNano(), r.session, r.parent, r.turn, depth, phase)
		if r.failed {
			trace.WriteString(`"error":{"message":"The generated server closed the connection"}}` + "\n")
			continue
		}
		fmt.Fprintf(&trace, `"metrics":{"time_to_first_token":{"value":%.4f},"inter_token_latency":{"value":%.3f},`+
			`"input_sequence_length":{"value":%d},"output_sequence_length":{"value":%d}}}`+"\n",
			1000*(r.first-r.sent), 1000*(r.last-r.first)/float64(r.output-1), r.input, r.output)
	}
	return trace.String()
}

// telemetry is as amd-smi writes it.
func (j job) telemetry() string {
	var table strings.Builder
	table.WriteString("timestamp,gpu,socket_power,hotspot,gfx_0_clk\n")
	random := seeded(0, j.row.JobName())
	heat := 0.0
	for _, m := range j.moments {
		load := m.running / (m.running + float64(j.row.TP))
		heat += (load - heat) / 6
		for gpu := range j.row.TP {
			fmt.Fprintf(&table, "%d,%d,%.0f,%.0f,%.0f\n", j.at(m.at).Unix(), gpu,
				j.recipe.gpu.watts*(0.25+0.7*load)*jitter(random, 0.02), 38+float64(gpu)+40*heat, (2400-500*load)*jitter(random, 0.005))
		}
	}
	return table.String()
}
