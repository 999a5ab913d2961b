package jobfiles

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// serverLog is what one log says. Its times are the node's until they are corrected.
type serverLog struct {
	name, role string
	engines    map[string]*loggedEngine
	// launches has several if the server was started again.
	launches []loggedLaunch
	env      map[string]string
}

type loggedEngine struct {
	// rank is the tensor-parallel rank that speaks for it. Any other would repeat it.
	rank    string
	samples map[diagnosis.Quantity][]diagnosis.Sample
}

type loggedLaunch struct {
	diagnosis.Launch
	// at is 0 if the line has no time.
	at float64
}

// logField is a figure that follows a label in a line of statistics.
type logField struct {
	label    string
	quantity diagnosis.Quantity
	divisor  float64
}

var (
	vllmFields = []logField{
		{label: "Avg prompt throughput: ", quantity: diagnosis.PromptRate, divisor: 1},
		{label: "Avg generation throughput: ", quantity: diagnosis.OutputRate, divisor: 1},
		{label: "Running: ", quantity: diagnosis.Running, divisor: 1},
		{label: "Waiting: ", quantity: diagnosis.Waiting, divisor: 1},
		{label: "Pending: ", quantity: diagnosis.Waiting, divisor: 1},
		{label: "GPU KV cache usage: ", quantity: diagnosis.KVUsage, divisor: 100},
		{label: "Prefix cache hit rate: ", quantity: diagnosis.GPULookupRate, divisor: 100},
		{label: "External prefix cache hit rate: ", quantity: diagnosis.OffloadLookupRate, divisor: 100},
	}
	sglangFields = []logField{
		{label: "#running-req: ", quantity: diagnosis.Running, divisor: 1},
		{label: "#queue-req: ", quantity: diagnosis.Waiting, divisor: 1},
		{label: "token usage: ", quantity: diagnosis.KVUsage, divisor: 1},
		{label: "swa token usage: ", quantity: diagnosis.KVUsage, divisor: 1}, // the fuller of a hybrid model's pools counts
		{label: "gen throughput (token/s): ", quantity: diagnosis.OutputRate, divisor: 1},
		{label: "#new-token: ", quantity: diagnosis.PromptComputed, divisor: 1},
		{label: "#cached-token: ", quantity: diagnosis.PromptFromCache, divisor: 1},
	}

	terminalCodes = regexp.MustCompile(`\x1b\[[0-9;?]*[a-zA-Z]|\x00+`)
	logTime       = regexp.MustCompile(`(\d{4}-)?(\d\d-\d\d)[ T](\d\d:\d\d:\d\d)`)
	engineMark    = regexp.MustCompile(`\bEngine 0*(\d+):| DP(\d+)\b`)
	rankMark      = regexp.MustCompile(`\b(?:PP|TP|CP|EP)\d+\b`)
	envLine       = regexp.MustCompile(`^((?:SGLANG|SGL|VLLM|TLLM)_\w+)=(.*)$`)
)

const maxEnv, mostLaunches = 500, 100

func (r *Reader) readLog(name string, text io.Reader) (bool, error) {
	if len(r.logs) == maxParts {
		return false, errTooManyParts
	}
	log := &serverLog{name: name, role: roleIn(name), engines: map[string]*loggedEngine{}, env: map[string]string{}}
	err := eachLine(text, func(raw []byte) error {
		has := func(mark string) bool { return bytes.Contains(raw, []byte(mark)) }
		starts := func(mark string) bool { return bytes.HasPrefix(raw, []byte(mark)) }
		clean := func() string { return terminalCodes.ReplaceAllString(string(raw), "") }
		switch {
		case has("Avg generation throughput"):
			return log.addStatistics(r, clean(), vllmFields)
		case has("#running-req") && (has("Decode batch") || has("Prefill batch")):
			return log.addStatistics(r, clean(), sglangFields)
		case has(vllmArguments) || has(sglangArguments):
			return log.addLaunch(clean())
		case len(log.env) < maxEnv && (starts("SGL") || starts("VLLM_") || starts("TLLM_")):
			if match := envLine.FindStringSubmatch(clean()); match != nil {
				log.env[clip(match[1], 200)] = safeValue(match[1], match[2])
			}
		}
		return nil
	})
	found := len(log.engines)+len(log.launches)+len(log.env) > 0
	if found {
		r.addLog(log)
	} else if errors.Is(err, errEmpty) && !strings.HasPrefix(path.Base(name), "server") {
		return false, nil // a worker's empty error stream is no fault
	}
	return found, err
}

var roleFolder = regexp.MustCompile(`(?i)(?:^|/)(prefill|decode)(?:[-_]?(?:workers?|node|w))?[-_]?\d*/`)

// roleIn gives the role that a file's name shows, or else a folder that is named for nothing but a role.
func roleIn(name string) string {
	for _, role := range []string{"prefill", "decode"} {
		if strings.Contains(strings.ToLower(path.Base(name)), role) {
			return role
		}
	}
	if match := roleFolder.FindStringSubmatch(name); match != nil {
		return strings.ToLower(match[1])
	}
	return ""
}

// addLog keeps only the longer of a log and an earlier copy of it, whose counts would otherwise be added.
func (r *Reader) addLog(log *serverLog) {
	for i, known := range r.logs {
		if known.isStartOf(log) {
			r.logs[i] = log
			return
		}
		if log.isStartOf(known) {
			return
		}
	}
	r.logs = append(r.logs, log)
}

func (log *serverLog) isStartOf(other *serverLog) bool {
	for name, engine := range log.engines {
		for _, q := range []diagnosis.Quantity{diagnosis.Running, diagnosis.KVUsage, diagnosis.OutputRate} {
			// The last line may be cut.
			own := engine.samples[q][:max(len(engine.samples[q])-1, 0)]
			twin := other.engines[name]
			if twin == nil || len(twin.samples[q]) < len(engine.samples[q]) || !slices.Equal(own, twin.samples[q][:len(own)]) {
				return false
			}
		}
	}
	isBusy := func(e *loggedEngine) bool {
		return len(e.samples[diagnosis.Running]) > 2 && slices.ContainsFunc(e.samples[diagnosis.Running], isPositive)
	}
	return log.role == other.role && slices.ContainsFunc(slices.Collect(maps.Values(log.engines)), isBusy)
}

// timeIn gives the first time in a line, as the node's clock showed it.
func timeIn(line string) (seconds float64, ok bool) {
	match := logTime.FindStringSubmatch(line[:min(len(line), 200)])
	if match == nil {
		return 0, false
	}
	t, err := time.Parse(time.DateTime, cmp.Or(match[1], fmt.Sprint(placeholderYear, "-"))+match[2]+" "+match[3])
	return unixSeconds(t), err == nil && isInstant(unixSeconds(t))
}

func (log *serverLog) addStatistics(r *Reader, line string, fields []logField) error {
	t, ok := timeIn(line)
	if !ok {
		return errBadLine
	}
	head := line[:min(len(line), 200)]
	name := "engine 0"
	if match := engineMark.FindStringSubmatch(head); match != nil && match[1] != "" {
		name = "engine " + match[1]
	} else if match != nil {
		name = "DP rank " + match[2]
	}
	rank := strings.Join(rankMark.FindAllString(head, 4), " ")
	if log.engines[name] == nil {
		if len(log.engines) == maxParts {
			return errTooManyParts
		}
		log.engines[name] = &loggedEngine{rank: rank, samples: map[diagnosis.Quantity][]diagnosis.Sample{}}
	}
	engine := log.engines[name]
	if rank != engine.rank {
		return nil
	}
	for _, field := range fields {
		_, rest, found := strings.Cut(line, field.label)
		if end := strings.IndexAny(rest, ",%"); end >= 0 {
			rest = rest[:end]
		}
		if value := number(rest); found && value != nil {
			engine.samples[field.quantity] = append(engine.samples[field.quantity], diagnosis.Sample{T: t, Value: *value / field.divisor})
			if err := r.countSample(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (log *serverLog) addLaunch(line string) error {
	launch, err := loggedArguments(line)
	if err != nil {
		return errBadLine
	}
	if mode := launch.Logged["disaggregation-mode"]; mode == "prefill" || mode == "decode" {
		log.role = mode
	}
	if at, _ := timeIn(line); len(log.launches) < mostLaunches {
		log.launches = append(log.launches, loggedLaunch{Launch: launch, at: at})
	}
	return nil
}

func (log *serverLog) correct(clock nodeClock) {
	for _, engine := range log.engines {
		for _, samples := range engine.samples {
			clock.correct(samples)
		}
	}
	for i, launch := range log.launches {
		if isInstant(launch.at) {
			log.launches[i].at = clock.toUTC(launch.at)
		}
	}
}

func (log *serverLog) span() (s Span) {
	for _, engine := range log.engines {
		s = s.withAll(engine.samples[diagnosis.Running])
	}
	return s
}

// launch gives the last one before the measurement. A log that shows none still gives its role and its environment.
func (log *serverLog) launch(window Span) (launch diagnosis.Launch, shown bool) {
	if len(log.launches) == 0 {
		return diagnosis.Launch{Role: log.role, LoggedEnv: log.env}, false
	}
	chosen := log.launches[0]
	for _, launch := range log.launches {
		if !window.known() || launch.at <= window.From {
			chosen = launch
		}
	}
	chosen.Role, chosen.LoggedEnv = log.role, log.env
	return chosen.Launch, true
}
