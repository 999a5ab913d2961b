package jobfiles

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// lenient reads what Python writes, and spares the work of checking names.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Python writes these, and JSON has no such numbers.
var (
	notFinite = regexp.MustCompile(`([:,\[]\s*)(?:NaN|-?Infinity)\b`)
	nullAfter = []byte("${1}null")
)

type trace struct {
	requests []diagnosis.Request
	partial  bool
	// names holds each name once, as a session has many requests.
	names map[string]string
}

// traceLine is one line of profile_export.jsonl.
type traceLine struct {
	Metadata struct {
		Start        float64 `json:"request_start_ns"`
		End          float64 `json:"request_end_ns"`
		Conversation string  `json:"conversation_id"`
		Session      string  `json:"x_correlation_id"`
		Parent       string  `json:"parent_correlation_id"`
		Turn         float64 `json:"turn_index"`
		Depth        float64 `json:"agent_depth"`
		Phase        string  `json:"benchmark_phase"`
		Cancelled    bool    `json:"was_cancelled"`
	} `json:"metadata"`
	Metrics struct {
		TTFT    traceValue `json:"time_to_first_token"`
		Latency traceValue `json:"request_latency"`
		ITL     traceValue `json:"inter_token_latency"`
		Input   traceValue `json:"input_sequence_length"`
		Output  traceValue `json:"output_sequence_length"`
	} `json:"metrics"`
	Error jsontext.Value `json:"error"`
}

type traceValue struct {
	Value *float64 `json:"value"`
	Unit  string   `json:"unit"`
}

func (v traceValue) count() *float64 {
	if v.Value == nil || !isSound(*v.Value) {
		return nil
	}
	return v.Value
}

var unitsPerSecond = map[string]float64{"": 1e3, "ms": 1e3, "s": 1, "sec": 1, "seconds": 1, "us": 1e6, "ns": 1e9}

func (v traceValue) seconds() *float64 { return ratio(v.count(), new(unitsPerSecond[v.Unit])) }

func (r *Reader) readTrace(_ string, text io.Reader) (bool, error) {
	t := &trace{names: map[string]string{}}
	err := eachLine(text, func(line []byte) error {
		if len(t.requests) == maxRequests {
			return fmt.Errorf("it is past the limit of %d requests", maxRequests)
		}
		var parsed traceLine
		if json.Unmarshal(line, &parsed, lenient) != nil && json.Unmarshal(notFinite.ReplaceAll(line, nullAfter), &parsed, lenient) != nil {
			return errBadLine
		}
		return t.add(&parsed)
	})
	if len(t.requests) > 0 {
		t.partial = err != nil
		r.trace = t
	}
	return len(t.requests) > 0, err
}

func (t *trace) add(line *traceLine) error {
	meta := &line.Metadata
	request := diagnosis.Request{
		Session: t.name(cmp.Or(meta.Session, meta.Conversation)), Parent: t.name(meta.Parent), Conversation: t.name(meta.Conversation),
		Turn: index(meta.Turn), Depth: index(meta.Depth),
		Warmup: meta.Phase != "" && meta.Phase != "profiling", Cancelled: meta.Cancelled, Error: t.name(errorText(line.Error)),
		Start: meta.Start / 1e9, End: meta.End / 1e9,
		TTFT: line.Metrics.TTFT.seconds(), ITL: line.Metrics.ITL.seconds(),
		InputTokens: line.Metrics.Input.count(), OutputTokens: line.Metrics.Output.count(),
	}
	if request.End == 0 {
		request.End = *plus(&request.Start, line.Metrics.Latency.seconds())
	}
	if !isInstant(request.Start) || !isInstant(request.End) || request.End < request.Start {
		return errBadLine
	}
	t.requests = append(t.requests, request)
	return nil
}

// index keeps a count within what the store holds. A table library may have written it as 1.0.
func index(value float64) int { return int(min(max(value, 0), math.MaxInt32)) }

func (t *trace) name(text string) string {
	text = clip(text, 200)
	if _, known := t.names[text]; !known {
		t.names[text] = text
	}
	return t.names[text]
}

// errorText words a request's error, which is an object, a string or absent.
func errorText(raw jsontext.Value) string {
	if len(raw) == 0 || raw.Kind() == 'n' {
		return ""
	}
	var described struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	}
	if json.Unmarshal(raw, &described, lenient) != nil {
		_ = json.Unmarshal(raw, &described.Message, lenient) // anything else is an error with no words
	}
	if described.Type != "" && described.Message != "" && !strings.HasPrefix(described.Message, described.Type) {
		described.Message = described.Type + ": " + described.Message
	}
	return withoutSecrets(clip(cmp.Or(described.Message, described.Type, "failed"), 1000))
}

func (t *trace) counts() *diagnosis.RequestCounts {
	counts := &diagnosis.RequestCounts{Partial: t.partial}
	byError := map[string]int{}
	for _, request := range t.requests {
		switch {
		case request.Warmup:
			counts.Warmup++
		case request.Error != "":
			counts.Failed++
			if byError[request.Error]++; byError[request.Error] > counts.CommonErrors {
				counts.CommonError, counts.CommonErrors = request.Error, byError[request.Error]
			}
		default:
			counts.Measured++
		}
	}
	return counts
}

// span covers the warm-up's requests, or the others.
func (t *trace) span(warmup bool) (s Span) {
	if t == nil {
		return s
	}
	for _, request := range t.requests {
		if request.Warmup == warmup {
			s = s.with(request.Start).with(request.End)
		}
	}
	return s
}

// clientSummary is the little that is needed of profile_export_aiperf.json: when things happened, and where requests went.
type clientSummary struct {
	clientPhase
	Warmup clientPhase `json:"warmup_metrics"`
	// LocalStart is on the node's own clock.
	LocalStart string `json:"start_time"`
	Config     struct {
		Endpoint struct {
			Type string `json:"type"`
		} `json:"endpoint"`
	} `json:"input_config"`
}

type clientPhase struct {
	FirstRequest clientStat `json:"min_request_timestamp"`
	LastResponse clientStat `json:"max_response_timestamp"`
}

type clientStat struct {
	Nanoseconds float64 `json:"avg"`
}

func (p clientPhase) span() Span {
	return NewSpan(p.FirstRequest.Nanoseconds/1e9, p.LastResponse.Nanoseconds/1e9)
}

func (c clientSummary) zone() time.Duration {
	local, err := time.Parse("2006-01-02T15:04:05", c.LocalStart)
	if err != nil {
		return 0
	}
	return ZoneOf(local, c.span().From)
}

func (r *Reader) readClientSummary(_ string, text io.Reader) (bool, error) {
	var summary clientSummary
	if err := json.UnmarshalRead(io.LimitReader(text, maxLineBytes), &summary, lenient); err != nil {
		return false, jsonFault(err)
	}
	r.client = summary
	return true, nil
}

// jsonFault says in plain words why JSON could not be read.
func jsonFault(err error) error {
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	_, isShape := errors.AsType[*json.SemanticError](err)
	switch {
	case errors.Is(err, io.EOF):
		return errEmpty
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("it is cut short")
	case isSyntax:
		return fmt.Errorf("it is not JSON from byte %d on", syntax.ByteOffset)
	case isShape:
		return errUnknownShape
	}
	return err
}

var errUnknownShape = errors.New("it is JSON of an unknown shape")
