// Package diagnosis says why a point performs as it does. It holds what was read
// from a job's trace, server metrics, logs and GPU telemetry, draws [Findings]
// from that, and tells how two launches differ. It does no I/O.
//
// Findings inform. They are no part of a review's decision.
package diagnosis

import (
	"strconv"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/store/result"
)

// Subject is what evidence is about: a point or, if Point is nil, a job of the run.
type Subject struct {
	Run   *result.Run
	Point *result.Point
	// Job is a [Job.Key].
	Job string
}

// Key tells a subject from all others.
func (s Subject) Key() string {
	if s.Point != nil {
		return s.Run.ID + "/" + strconv.FormatInt(s.Point.ID, 10)
	}
	return s.Run.ID + "/job-" + s.Job
}

// Job is one attempt at a benchmark job that left evidence, or one folder of an import.
type Job struct {
	Key, Name string
	Attempt   int
	// Artifacts hold its evidence.
	Artifacts []result.Artifact
	// Points are those that it is known to have measured.
	Points []*result.Point
	// Pointless says that it gave no point. A job may have neither this nor Points, as a cut name can fit many rows.
	Pointless bool
}

// Evidence is all that was read of one subject. Its times are seconds from Summary.Origin.
type Evidence struct {
	Summary  Summary
	Requests []Request
	// Samples has a list for each of Summary.Series.
	Samples [][]Sample
}

// Record is a stored summary.
type Record struct {
	// ID names its requests and samples in the store.
	ID int64
	// Inputs identifies the files that were read and the reader. Listing identifies
	// the run's artifacts at that time, and is empty if some could not be had yet.
	Inputs, Listing string
	Summary
}

// Summary is the part of the evidence that is no time series. An absent figure is nil.
type Summary struct {
	// Origin is the start of the measurement or, if Duration is 0, of the first sample.
	Origin   time.Time `json:"origin,omitzero"`
	Duration float64   `json:"duration,omitempty"`
	// WarmupStart is negative, or 0 if no warm-up is known.
	WarmupStart float64 `json:"warmup_start,omitempty"`
	// First and Last are the ends of all the samples and requests.
	First float64 `json:"first,omitempty"`
	Last  float64 `json:"last,omitempty"`

	Server        Server         `json:"server"`
	Engines       []Engine       `json:"engines,omitempty"`
	Requests      *RequestCounts `json:"requests,omitempty"`
	Distributions Distributions  `json:"distributions,omitzero"`
	GPUs          []GPU          `json:"gpus,omitempty"`
	// Launches has one for each role.
	Launches []Launch `json:"launches,omitempty"`
	// Client is nil if no file says how the requests were sent.
	Client *Client  `json:"client,omitempty"`
	Series []Series `json:"series,omitempty"`
	// Files names what was read. Missing says, in sentences, what was not.
	Files   []string `json:"files,omitempty"`
	Missing []string `json:"missing,omitempty"`
}

// Client is how the benchmark's client sent its prompts.
type Client struct {
	// Setting is the flag or the field that says so, with its value.
	Setting string `json:"setting"`
	// Chat says that they went through the model's chat template.
	Chat bool `json:"chat"`
}

// Server sums up the engines over the measurement. Shares and KV use run from 0 to 1.
type Server struct {
	// Source is where the figures come from, and is empty if there are none.
	Source Source `json:"source"`
	// KVPeak is the fullest engine's, and KVMean the mean of all.
	KVPeak *float64 `json:"kv_peak"`
	KVMean *float64 `json:"kv_mean"`
	// QueueShare is QueueSeconds over TTFTSeconds. Both are the server's own means.
	QueueSeconds *float64 `json:"queue_seconds"`
	TTFTSeconds  *float64 `json:"ttft_seconds"`
	QueueShare   *float64 `json:"queue_share"`
	// QueueRole is where requests queue longest, if prefill and decode have engines of their own.
	QueueRole string `json:"queue_role,omitempty"`
	// These two add up each engine's own peak.
	RunningPeak *float64 `json:"running_peak"`
	WaitingPeak *float64 `json:"waiting_peak"`
	Preemptions *float64 `json:"preemptions"`
	// The hit rates are shares of the prompt tokens.
	GPUHitRate     *float64 `json:"gpu_cache_hit_rate"`
	OffloadHitRate *float64 `json:"offload_cache_hit_rate"`
}

// Engine is one data-parallel rank or worker.
type Engine struct {
	Name string `json:"name"`
	// Role is "prefill", "decode", or empty for an engine that does both.
	Role        string   `json:"role"`
	KVPeak      *float64 `json:"kv_peak"`
	KVMean      *float64 `json:"kv_mean"`
	RunningPeak *float64 `json:"running_peak"`
	WaitingPeak *float64 `json:"waiting_peak"`
	WaitingMean *float64 `json:"waiting_mean"`
}

// RequestCounts sums up a trace. Measured and Failed leave out the warm-up.
type RequestCounts struct {
	Measured int      `json:"measured"`
	Failed   int      `json:"failed"`
	Warmup   int      `json:"warmup"`
	P90TTFT  *float64 `json:"p90_ttft"`
	// CommonError is the error that most of the failed requests share, and CommonErrors how many do.
	CommonError  string `json:"common_error,omitempty"`
	CommonErrors int    `json:"common_errors,omitempty"`
	// Partial says that some of the trace could not be read.
	Partial bool `json:"partial"`
}

// GPU holds one GPU's means over the measurement.
type GPU struct {
	Index int `json:"index"`
	// Node tells apart the files of several nodes.
	Node        string   `json:"node,omitempty"`
	Power       *float64 `json:"power_w"`
	Temperature *float64 `json:"temperature_c"`
	Clock       *float64 `json:"clock_mhz"`
}

// Name gives "GPU 3", after its node if there are several.
func (g GPU) Name() string { return strings.TrimSpace(g.Node + " GPU " + strconv.Itoa(g.Index)) }

// Request is one line of a trace. Its times are seconds.
type Request struct {
	// Session is one replay of a conversation, and Parent the session that started a sub-agent.
	Session, Parent, Conversation string
	Turn, Depth                   int
	Warmup, Cancelled             bool
	// Error is empty unless the request failed.
	Error      string
	Start, End float64
	// TTFT and ITL are absent from a request that got no first, or no second, token.
	TTFT, ITL                 *float64
	InputTokens, OutputTokens *float64
}

// Source is a kind of file.
type Source string

// The sources of figures.
const (
	FromMetrics   Source = "server metrics"
	FromLog       Source = "server log"
	FromTelemetry Source = "GPU telemetry"
	FromTrace     Source = "request trace"
	FromRow       Source = "result row"
)

// Series describes a quantity over time.
type Series struct {
	Name Quantity `json:"name"`
	// Part is the engine or GPU, and is empty for the whole server.
	Part   string `json:"part,omitempty"`
	Source Source `json:"source"`
}

// Sample is a value at a time.
type Sample struct{ T, Value float64 }

// Quantity is what a series measures.
type Quantity string

// The quantities.
const (
	KVUsage     Quantity = "kv_usage"
	HostKVUsage Quantity = "host_kv_usage"
	Running     Quantity = "running"
	Waiting     Quantity = "waiting"
	// GPUHitRate and OffloadHitRate are shares of the prompt tokens. CacheHitRate is both, where a log does not tell them apart.
	GPUHitRate     Quantity = "gpu_cache_hit_rate"
	OffloadHitRate Quantity = "offload_cache_hit_rate"
	CacheHitRate   Quantity = "cache_hit_rate"
	// The lookup rates are vLLM's hits over its queries, which count a waiting request again and again.
	GPULookupRate     Quantity = "gpu_lookup_hit_rate"
	OffloadLookupRate Quantity = "offload_lookup_hit_rate"
	PromptComputed    Quantity = "prompt_computed"
	PromptFromGPU     Quantity = "prompt_from_gpu_cache"
	PromptFromOffload Quantity = "prompt_from_offload"
	PromptFromCache   Quantity = "prompt_from_cache"
	PromptRate        Quantity = "prompt_rate"
	OutputRate        Quantity = "output_rate"
	Power             Quantity = "gpu_power"
	Temperature       Quantity = "gpu_temperature"
	Clock             Quantity = "gpu_clock"
)

// Unit is "ratio" for a share from 0 to 1.
func (q Quantity) Unit() string {
	switch q {
	case Running, Waiting:
		return "requests"
	case PromptComputed, PromptFromGPU, PromptFromOffload, PromptFromCache, PromptRate, OutputRate:
		return "tok/s"
	case Power:
		return "W"
	case Temperature:
		return "°C"
	case Clock:
		return "MHz"
	}
	return "ratio"
}
