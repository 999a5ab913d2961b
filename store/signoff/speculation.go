package signoff

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/diagnosis"
)

const noSpeculation = "No point uses speculation"

// speculation is what a launch shows of how the server drafts tokens.
type speculation struct {
	// method is as the catalog's tables name it, and drafts is 0 if it is not known.
	method string
	drafts int
	// simulated says that acceptance is forced, to length unless that is 0. If it is
	// false, isReal says whether the launch is known well enough to rule it out.
	simulated, isReal bool
	length            float64
	// thinking is "on", "off", or empty if it is not shown.
	thinking string
}

func number(text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0
	}
	return value
}

// logsEnvironment reports whether the log has the benchmark's list of every SGLANG_ variable. A command shows only some.
func logsEnvironment(l diagnosis.Launch) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(l.LoggedEnv)), func(name string) bool { return strings.HasPrefix(name, "SGLANG_") })
}

func speculationOf(l diagnosis.Launch) speculation {
	settings, env := l.Settings(), l.Env()
	s := speculation{}
	thinking := cmp.Or(settings["default-chat-template-kwargs.thinking"], settings["default-chat-template-kwargs.enable-thinking"],
		env["SGLANG_DEFAULT_THINKING"])
	if on, err := strconv.ParseBool(thinking); err == nil {
		s.thinking = map[bool]string{true: "on", false: "off"}[on]
	}
	switch l.Engine {
	case "vllm":
		field := func(name string) string { return settings["speculative-config."+name] }
		s.method, s.drafts = strings.ToLower(field("method")), int(number(field("num-speculative-tokens")))
		s.length = number(field("synthetic-acceptance-length"))
		sampling := field("rejection-sample-method")
		s.simulated = sampling == "synthetic" || sampling == "" && s.length > 0
		s.isReal = !s.simulated && s.drafts > 0
	case "sglang":
		s.method, s.drafts = strings.ToLower(settings["speculative-algorithm"]), int(number(settings["speculative-num-steps"]))
		// DSpark drafts a whole block in one step.
		if s.method == "dspark" {
			verified := int(number(settings["speculative-num-draft-tokens"]))
			s.drafts = cmp.Or(int(number(settings["speculative-dspark-block-size"])), max(verified-1, 0))
		}
		// SGLang runs a model's own MTP head under these names.
		if s.method == "eagle" || s.method == "nextn" {
			s.method = "mtp"
		}
		forced := strings.Trim(env["SGLANG_SIMULATE_ACC_LEN"], `"' `)
		_, unreadable := strconv.ParseFloat(cmp.Or(forced, "0"), 64)
		s.length = max(number(forced), 0)
		s.simulated = s.length > 0
		s.isReal = !s.simulated && unreadable == nil && logsEnvironment(l)
	case "trtllm":
		// It counts the accepted drafts, without the token that verification adds.
		if accepted := number(env["TLLM_SPEC_DECODE_FORCE_NUM_ACCEPTED_TOKENS"]); accepted > 0 {
			s.simulated, s.length = true, math.Round((accepted+1)*1e6)/1e6
		}
	}
	if strings.HasSuffix(s.method, "_mtp") {
		s.method = "mtp"
	}
	return s
}

// decoderOf gives the launch of the server that generates a point's tokens.
func (j *judge) decoderOf(p curve.Point) (diagnosis.Launch, bool) {
	servers := j.serversOf(p)
	for _, role := range []string{"decode", ""} {
		for _, l := range servers {
			if l.Role == role {
				return l, true
			}
		}
	}
	return diagnosis.Launch{}, false
}

// speculates believes the row or the launch, whichever says so.
func (j *judge) speculates(p curve.Point) bool {
	if p.Spec != "none" {
		return true
	}
	launch, known := j.decoderOf(p)
	if !known {
		return false
	}
	s := speculationOf(launch)
	return s.method != "" || s.drafts > 0
}

func (j *judge) acceptanceLength() outcome {
	return j.eachPoint(func(p curve.Point) outcome { return j.acceptanceOf(p).atPoint(p, launchPart) })
}

func (j *judge) acceptanceOf(p curve.Point) outcome {
	if !j.speculates(p) {
		return notApplicable(noSpeculation)
	}
	launch, known := j.decoderOf(p)
	s := speculationOf(launch)
	switch {
	case !known:
		return j.lacking(p, noLaunch)
	case s.simulated && !p.Agentic():
		return fail("A fixed-length point simulates acceptance, where it must be measured")
	case s.isReal && !p.Agentic():
		return pass("Acceptance is measured and not simulated, as fixed-length points require")
	case s.isReal:
		return fail("An agentic point speculates with real acceptance, where it must simulate the agreed length")
	case !s.simulated:
		return j.lacking(p, "The job's files do not show the setting or the environment that would simulate acceptance")
	case s.length == 0:
		return unknown("Acceptance is simulated, but the launch names no length")
	}
	s.method = cmp.Or(s.method, p.Spec)
	return j.agreedLength(p.Model, s)
}

// agreed is one table's value for some number of draft tokens.
type agreed struct {
	length            float64
	thinking, variant string
}

func (a agreed) where() string {
	return strings.TrimSuffix("thinking "+a.thinking+", "+a.variant, ", ")
}

func agreedValues(tables []catalog.AcceptanceTable, model string, s speculation) (values []agreed) {
	for _, table := range tables {
		add := func(thinking string, lengths []float64) {
			if s.drafts >= 1 && s.drafts <= len(lengths) && (s.thinking == "" || s.thinking == thinking) {
				values = append(values, agreed{length: lengths[s.drafts-1], thinking: thinking, variant: table.Variant})
			}
		}
		if table.Model == model && table.Method == s.method {
			add("on", table.ThinkingOn)
			add("off", table.ThinkingOff)
		}
	}
	return values
}

var methodNames = map[string]string{"mtp": "MTP", "eagle3": "EAGLE-3", "dspark": "DSpark"}

func draftTokens(n int) string {
	if names := strings.Fields("no one two three four five six seven eight"); n < len(names) {
		return strings.Replace(names[n]+" draft tokens", "one draft tokens", "one draft token", 1)
	}
	return fmt.Sprint(n, " draft tokens")
}

func (j *judge) agreedLength(model string, s speculation) outcome {
	if s.drafts <= 0 {
		return unknown("Acceptance length %g is simulated, but the launch does not show how many tokens are drafted", s.length)
	}
	method := named(cmp.Or(methodNames[s.method], s.method), methodNames[s.method] != "")
	subject := say("%s, %s, %s", j.model(model), method, draftTokens(s.drafts))
	values := agreedValues(j.lists.Acceptance, model, s)
	list := dated(j.lists.AsOf.Acceptance)
	if len(values) == 0 {
		if s.thinking != "" {
			subject = say("%s, thinking %s", subject, s.thinking)
		}
		return unknown("Acceptance length %g is simulated, but %s has no agreed value for %s", s.length, list, subject)
	}
	var matching, expected []string
	for _, value := range values {
		expected = append(expected, fmt.Sprintf("%g (%s)", value.length, value.where()))
		if math.Abs(value.length-s.length) < 1e-6 {
			matching = append(matching, value.where())
		}
	}
	if len(matching) == 0 {
		return fail("Acceptance length %g is not agreed for %s: %s has %s", s.length, subject, list, strings.Join(expected, " or "))
	}
	o := pass("Acceptance length %g is the agreed value for %s (%s)", s.length, subject, strings.Join(matching, "; or "))
	if len(matching) == len(values) {
		return o
	}
	if slices.ContainsFunc(values, func(a agreed) bool { return a.thinking != values[0].thinking }) {
		return o.then(", though the run does not show its thinking mode")
	}
	return o.then(", though the run does not show which variant it uses")
}
