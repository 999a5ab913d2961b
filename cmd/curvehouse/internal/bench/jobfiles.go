package main

import (
	"archive/zip"
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"
)

// The generated job: an hour on four engines and eight GPUs.
const (
	jobSeconds   = 3600
	jobEngines   = 4
	jobRequests  = 50_000
	jobUsers     = 256
	metricsBytes = 500_000_000
)

var jobStart = time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)

func nanosAt(seconds float64) int64 { return jobStart.UnixNano() + int64(seconds*1e9) }

// jobFile is too large to hold, so it is written straight into its zip.
type jobFile struct {
	name  string
	write func(io.Writer, *rand.Rand)
}

var (
	metricsFile   = jobFile{name: "aiperf_artifacts/server_metrics_export.json", write: writeMetrics}
	traceFile     = jobFile{name: "aiperf_artifacts/profile_export.jsonl", write: writeTrace}
	telemetryFile = jobFile{name: "gpu_metrics.csv", write: writeTelemetry}
)

func zipped(files ...jobFile) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, file := range files {
		buffered := bufio.NewWriter(must(archive.Create(file.name)))
		file.write(buffered, rand.New(rand.NewPCG(1, 1)))
		check(buffered.Flush())
	}
	check(archive.Close())
	return out.Bytes()
}

// writeMetrics fills the file with histograms, as they fill a real one. It has no indentation, which would be quicker to read.
func writeMetrics(w io.Writer, random *rand.Rand) {
	written := 0
	write := func(format string, args ...any) { written += must(fmt.Fprintf(w, format, args...)) }
	metric := func(name string, slice func() string) {
		write(`"vllm:%s":{"series":[`, name)
		for engine := range jobEngines {
			write(`%s{"labels":{"engine":"%d"},"stats":{"avg":0.5,"max":1},"timeslices":[`, strings.Repeat(",", min(engine, 1)), engine)
			for second := range jobSeconds {
				write(`%s{"start_ns":%d,"end_ns":%d,%s}`,
					strings.Repeat(",", min(second, 1)), nanosAt(float64(second)), nanosAt(float64(second+1)), slice())
			}
			write("]}")
		}
		write("]}")
	}
	histogram := func() string {
		slice := fmt.Appendf(nil, `"count":%d,"sum":%f,"buckets":{"0":0`, random.IntN(20), random.Float64())
		for bound := range 24 {
			slice = fmt.Appendf(slice, `,"%d.5":%d`, bound, bound*random.IntN(8)/7)
		}
		return string(slice) + "}"
	}
	write(`{"metrics":{`)
	for i := 0; written < metricsBytes; i++ {
		metric(fmt.Sprint("histogram_", i), histogram)
		write(",")
	}
	for _, counter := range []string{"prompt_tokens", "generation_tokens", "prefix_cache_hits", "prefix_cache_queries"} {
		metric(counter, func() string { return fmt.Sprintf(`"rate":%f`, 1000*random.Float64()) })
		write(",")
	}
	for _, gauge := range []string{"num_requests_running", "num_requests_waiting"} {
		metric(gauge, func() string { return fmt.Sprintf(`"avg":%d`, 40+random.IntN(20)) })
		write(",")
	}
	metric("kv_cache_usage_perc", func() string { return fmt.Sprintf(`"avg":%f`, 0.8+0.2*random.Float64()) })
	write("}}")
}

// writeTrace leaves out the time of each chunk, which is most of a real line and is never read.
func writeTrace(w io.Writer, random *rand.Rand) {
	const turnSeconds = float64(jobSeconds) * jobUsers / jobRequests
	for i := range jobRequests {
		user, turn := i%jobUsers, i/jobUsers
		conversation := fmt.Sprintf("%018x%018x", user, turn/40)
		session, parent, depth := conversation, "", 0
		if turn%10 >= 7 {
			session, parent, depth = fmt.Sprint(conversation, "::sa:", turn/10), conversation, 1
		}
		start := (float64(turn) + 0.2*random.Float64()) * turnSeconds
		fmt.Fprintf(w, `{"metadata":{"request_start_ns":%d,"request_end_ns":%d,"conversation_id":%[3]q,"x_correlation_id":%[3]q,`+
			`"parent_correlation_id":%q,"turn_index":%d,"agent_depth":%d},"metrics":{"time_to_first_token":{"value":%f},`+
			`"inter_token_latency":{"value":%f},"input_sequence_length":{"value":%d},"output_sequence_length":{"value":%d}}}`+"\n",
			nanosAt(start), nanosAt(start+(0.4+0.4*random.Float64())*turnSeconds), session, parent, turn, depth,
			4000*random.Float64(), 20+10*random.Float64(), random.IntN(200_000), random.IntN(1000))
	}
}

func writeTelemetry(w io.Writer, random *rand.Rand) {
	fmt.Fprintln(w, "timestamp,gpu,socket_power,hotspot,gfx_0_clk")
	for second := range int64(jobSeconds) {
		for gpu := range 8 {
			fmt.Fprintf(w, "%d,%d,%d,%d,%d\n", jobStart.Unix()+second, gpu, 900+random.IntN(200), 60+random.IntN(5), 2000+random.IntN(200))
		}
	}
}
