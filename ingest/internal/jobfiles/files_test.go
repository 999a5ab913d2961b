package jobfiles

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// The files here are made up, in the forms of the real ones. Their measurement is the minute from start.
var (
	start  = time.Date(2026, 6, 11, 3, 0, 0, 0, time.UTC)
	minute = Job{Window: NewSpan(unixSeconds(start), unixSeconds(start)+60), Near: start}
)

func at(seconds float64) time.Time { return start.Add(time.Duration(seconds * float64(time.Second))) }

type file struct {
	kind       artifact.PartKind
	name, text string
}

func read(job Job, files ...file) *diagnosis.Evidence {
	r := NewReader(job)
	for _, f := range files {
		r.Read(artifact.Part{Kind: f.kind, Path: f.name, Reader: strings.NewReader(f.text)})
	}
	return r.Finish()
}

func lines(each ...string) string { return strings.Join(each, "\n") + "\n" }

func traceFile(each ...string) file {
	return file{kind: artifact.TracePart, name: "profile_export.jsonl", text: lines(each...)}
}

func tableFile(each ...string) file {
	return file{kind: artifact.MetricsPart, name: "server_metrics_export.csv", text: lines(each...)}
}

func logFile(name string, each ...string) file {
	return file{kind: artifact.LogPart, name: name, text: lines(each...)}
}

func commandFile(text string) file {
	return file{kind: artifact.CommandPart, name: "vllm_command.txt", text: text}
}

func telemetryFile(each ...string) file {
	return file{kind: artifact.TelemetryPart, name: "gpu_metrics.csv", text: lines(each...)}
}

func seriesFile(text string) file {
	return file{kind: artifact.SeriesPart, name: "server_metrics_export.json", text: text}
}

// request takes two seconds. more holds further metadata, and rest further fields.
func request(from, ttftMillis float64, more, rest string) string {
	return fmt.Sprintf(`{"metadata":{"request_start_ns":%d,"request_end_ns":%d,"conversation_id":"c"%s},`+
		`"metrics":{"time_to_first_token":{"value":%g,"unit":"ms"},"inter_chunk_latency":{"value":[1,2],"unit":"ms"}}%s}`,
		at(from).UnixNano(), at(from+2).UnixNano(), more, ttftMillis, rest)
}

func vllmLine(seconds float64, engine, running, waiting int, kvPercent float64) string {
	return fmt.Sprintf("\x1b[0;36m(APIServer pid=1)\x1b[0;0m INFO %s [loggers.py:1] Engine %03d: Avg prompt throughput: 100.0 tokens/s, "+
		"Avg generation throughput: 50.0 tokens/s, Running: %d reqs, Waiting: %d reqs, GPU KV cache usage: %.1f%%, "+
		"Prefix cache hit rate: 80.0%%, External prefix cache hit rate: 5.0%%", at(seconds).Format("01-02 15:04:05"), engine, running,
		waiting, kvPercent)
}

func sglangLine(seconds float64, rank string, running int, kv float64) string {
	return fmt.Sprintf("[%s %s] Decode batch, #running-req: %d, #token: 9, token usage: %.2f, gen throughput (token/s): 7.5, #queue-req: 1",
		at(seconds).Format(time.DateTime), rank, running, kv)
}

func nvidiaLine(seconds float64, gpu int, watts float64) string {
	return fmt.Sprintf("%s, %d, %.2f W, 40, 1980 MHz, 99 %%", at(seconds).Format("2006/01/02 15:04:05.000"), gpu, watts)
}

func timeslices(field string, values ...float64) string {
	var each []string
	for i, value := range values {
		each = append(each, fmt.Sprintf(`{"start_ns":%d,"end_ns":%d,%q:%g}`, at(float64(i)).UnixNano(), at(float64(i+1)).UnixNano(),
			field, value))
	}
	return `"timeslices":[` + strings.Join(each, ",") + "]"
}

const nvidiaHeader = "timestamp, index, power.draw [W], temperature.gpu, clocks.current.sm [MHz], utilization.gpu [%]"

// One sound file of each kind.
var (
	someTrace = traceFile(
		request(-5, 9000, `,"benchmark_phase":"warmup"`, ""),
		request(0, 100, "", ""),
		request(10, 200, `,"benchmark_phase":"profiling","x_correlation_id":"b","parent_correlation_id":"a","agent_depth":1`, ""),
		request(20, 1100, "", `,"error":null`),
		request(30, 9000, "", `,"error":{"type":"Refused","message":"api_key=hunter2 is wrong"}`),
	)
	someTable = tableFile(
		"# A comment",
		"Endpoint,Type,Metric,avg,max,engine,Description",
		`h:1,gauge,vllm:kv_cache_usage_perc,0.5,0.9,0,"Use, from 0 to 1"`,
		"h:1,gauge,vllm:num_requests_running,3,4,0,",
		"",
		"Endpoint,Type,Metric,count,sum,engine",
		"h:1,histogram,vllm:request_queue_time_seconds,10,60,0",
		"h:1,histogram,vllm:time_to_first_token_seconds,10,80,0",
	)
	someSeries = seriesFile(`{"schema_version":"1","metrics":{` +
		`"vllm:e2e":{"series":[{"timeslices":[{"buckets":{"1":2}}]}]},` +
		`"vllm:kv_cache_usage_perc":{"type":"gauge","series":[{"labels":{"engine":"0"},"stats":{"avg":0.2,"max":0.3},` +
		timeslices("avg", 0.1, 0.3) + `}]},` +
		`"vllm:generation_tokens":{"series":[{"labels":null,` + timeslices("rate", 10, 30) + `}]}}}`)
	someLog = logFile("server.log",
		"INFO 06-11 02:58:00 non-default args: {'model': 'org/m', 'port': 8888, 'max_num_seqs': 16, 'enable_prefix_caching': False}",
		vllmLine(-30, 0, 9, 9, 99), "Loading: 10%\rLoading: 100%\x00\x00", vllmLine(10, 0, 2, 0, 20), vllmLine(20, 0, 4, 3, 40))
	someCommand   = commandFile("VLLM_USE_V1=1 vllm serve org/m --max-num-seqs 16 --tensor-parallel-size=4 --trust-remote-code\n")
	someTelemetry = telemetryFile(nvidiaHeader, nvidiaLine(-100, 0, 70), nvidiaLine(1, 0, 400), nvidiaLine(1, 1, 75), nvidiaLine(2, 0, 600))

	oneOfEach = []file{someTrace, someTable, someSeries, someLog, someCommand, someTelemetry}
)

// series gives each series of a quantity as "part: t=value …".
func series(e *diagnosis.Evidence, name diagnosis.Quantity) (found []string) {
	for i, s := range e.Summary.Series {
		if s.Name != name {
			continue
		}
		text := s.Part + ":"
		for _, sample := range e.Samples[i] {
			text += fmt.Sprintf(" %g=%g", sample.T, sample.Value)
		}
		found = append(found, text)
	}
	return found
}

func says(t *testing.T, e *diagnosis.Evidence, want string) {
	t.Helper()
	if missing := strings.Join(e.Summary.Missing, "\n"); !strings.Contains(missing, want) {
		t.Errorf("nothing says %q:\n%s", want, missing)
	}
}

func near(t *testing.T, want float64, got *float64) {
	t.Helper()
	if got == nil {
		t.Fatalf("want %v, got nothing", want)
	}
	rt.Near(t, want, *got)
}
