package result

import (
	"fmt"
	"strconv"
	"strings"
)

// Role is the parallelism of one engine, or of the prefill or decode pool.
// PP, DCP and PCP are 1 when a row does not give them.
type Role struct {
	TP, EP, PP, DCP, PCP int
	DPAttention          bool
	Workers              int
	GPUs                 int
	// Hardware is set only when it differs from the configuration's.
	Hardware string
	// DP is the number of data-parallel replicas, and 0 unless there are several.
	DP int
}

// Config is a serving setup, in the catalog's names. One engine is mirrored
// into both roles.
type Config struct {
	Model, Hardware, Framework, Precision string
	// Spec is the speculation method, "none" without one.
	Spec              string
	Disagg, Multinode bool
	Prefill, Decode   Role
	// GPUs is the whole deployment's count.
	GPUs int
}

// Split reports whether prefill and decode run on separate pools of known size.
func (c *Config) Split() bool {
	return c.Disagg && c.Prefill.GPUs > 0 && c.Decode.GPUs > 0 && c.Prefill.GPUs+c.Decode.GPUs == c.GPUs
}

// Topology names the parallelism: "TP8/EP8/DPA", or "2×TP4 + 1×TP16" for
// prefill and decode pools.
func (c *Config) Topology() string {
	if !c.Split() {
		return c.Prefill.label(c.Prefill.Workers > 1)
	}
	return c.Prefill.label(true) + " + " + c.Decode.label(true)
}

func (r Role) label(withWorkers bool) string {
	text := "TP" + strconv.Itoa(r.TP)
	if r.TP == 0 { // a source that gives only the pool's size
		text = strconv.Itoa(r.GPUs) + " GPUs"
	}
	if withWorkers && r.Workers > 0 {
		text = strconv.Itoa(r.Workers) + "×" + text
	}
	for _, way := range []struct {
		name string
		size int
	}{
		{name: "/DP", size: r.DP},
		{name: "/PP", size: r.PP},
		{name: "/EP", size: r.EP},
		{name: "/DCP", size: r.DCP},
		{name: "/PCP", size: r.PCP},
	} {
		if way.size > 1 {
			text += way.name + strconv.Itoa(way.size)
		}
	}
	if r.DPAttention {
		text += "/DPA"
	}
	if r.Hardware != "" {
		text += " on " + r.Hardware
	}
	return text
}

// Scenario is a workload's input and output lengths in tokens. The zero value
// is the agentic traces, which have no fixed lengths.
type Scenario struct{ ISL, OSL int }

const agenticName = "agentic-traces"

// Agentic reports whether the workload has no fixed lengths.
func (s Scenario) Agentic() bool { return s == Scenario{} }

// Name gives "8k/1k", "128/32" or "agentic-traces".
func (s Scenario) Name() string {
	if s.Agentic() {
		return agenticName
	}
	if s.ISL%1024 == 0 && s.OSL%1024 == 0 {
		return strconv.Itoa(s.ISL/1024) + "k/" + strconv.Itoa(s.OSL/1024) + "k"
	}
	return strconv.Itoa(s.ISL) + "/" + strconv.Itoa(s.OSL)
}

// BenchmarkType gives the API's name for the kind of workload.
func (s Scenario) BenchmarkType() string {
	if s.Agentic() {
		return "agentic_traces"
	}
	return "single_turn"
}

// ParseScenario reads what Name writes, and 8192/1024 as well.
func ParseScenario(text string) (Scenario, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	if name == agenticName {
		return Scenario{}, nil
	}
	in, out, _ := strings.Cut(name, "/")
	scenario := Scenario{ISL: parseLength(in), OSL: parseLength(out)}
	if scenario.ISL <= 0 || scenario.OSL <= 0 {
		return Scenario{}, fmt.Errorf("%q is not a scenario: use lengths such as 8k/1k or 128/32, or %s", text, agenticName)
	}
	return scenario, nil
}

func parseLength(text string) int {
	digits, inK := strings.CutSuffix(text, "k")
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0
	}
	if inK {
		n *= 1024
	}
	return int(n)
}

// Identity tells a point from the others of its run.
type Identity struct {
	Config
	Scenario
	Conc int
	// Offload is the KV-offload mode, "off" without one.
	Offload        string
	OffloadBackend string
	Fingerprint    string
}

// Point is one measured configuration at one concurrency.
type Point struct {
	// ID is positive and under 2⁵³.
	ID    int64
	RunID string
	Identity
	Image   string
	Metrics Metrics
	// Facts are the row's text fields, such as its router and dataset, by name.
	Facts []Fact
	// Workers is the row's per-worker telemetry as a JSON array, or empty.
	Workers string
	Source  Source
	// Retracted points stay with their run and join no curve.
	Retracted bool
}

// Fact is a named piece of text from a row.
type Fact struct{ Name, Value string }

// Dataset names the traces that an agentic point replayed, if its row says.
func (p *Point) Dataset() string {
	if !p.Agentic() {
		return ""
	}
	for _, fact := range p.Facts {
		if fact.Name == "dataset" {
			return fact.Value
		}
	}
	return ""
}

// Setup names what, beside concurrency, tells the points of a curve apart.
func (id *Identity) Setup() string {
	text := id.Topology()
	if id.Offload != "off" && id.Offload != "" {
		text += strings.TrimRight(" offload "+id.OffloadBackend, " ")
	}
	if id.Agentic() && id.Spec != "none" {
		text += " " + strings.ToUpper(id.Spec)
	}
	switch _, rate, _ := strings.Cut(id.Fingerprint, RateMark); rate {
	case "":
		return text
	case "inf":
		return text + " with all requests at once"
	default:
		return text + " at " + rate + " req/s"
	}
}

// RateMark and a number end the fingerprint of a point whose requests were sent at a set rate.
const RateMark = "request_rate="

// Line is the unit that one run replaces in a fixed-length curve. It leaves
// out topology and concurrency.
type Line struct {
	Model, Hardware, Framework, Precision, Spec string
	Scenario
	Disagg  bool
	Offload string
}

// Line gives the line that the point stands on.
func (id *Identity) Line() Line {
	return Line{
		Model:     id.Model,
		Hardware:  id.Hardware,
		Framework: id.Framework,
		Precision: id.Precision,
		Spec:      id.Spec,
		Scenario:  id.Scenario,
		Disagg:    id.Disagg,
		Offload:   id.Offload,
	}
}

// CurveKey names a curve: one model, scenario, series and precision.
type CurveKey struct {
	Model string
	Scenario
	Hardware, Framework string
	// Spec is "none" on agentic curves, which pool speculation methods.
	Spec      string
	Precision string
}

// Curve gives the curve that the line belongs to.
func (l Line) Curve() CurveKey {
	key := CurveKey{
		Model:     l.Model,
		Scenario:  l.Scenario,
		Hardware:  l.Hardware,
		Framework: l.Framework,
		Spec:      l.Spec,
		Precision: l.Precision,
	}
	if l.Agentic() {
		key.Spec = "none"
	}
	return key
}

// Series gives <hardware>_<framework>[_<spec>].
func (k CurveKey) Series() string {
	if k.Spec == "none" || k.Spec == "" {
		return k.Hardware + "_" + k.Framework
	}
	return k.Hardware + "_" + k.Framework + "_" + k.Spec
}
