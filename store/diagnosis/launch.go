package diagnosis

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/store/catalog"
)

const (
	// Hidden stands for the value of a key, a token or a password.
	Hidden = "REDACTED"
	// Unset is the value of a setting that a log lists as having none.
	Unset = "None"
)

// Launch is how a server was started. Flags are named as on a command line, without their dashes.
type Launch struct {
	// Role is "prefill", "decode", or empty.
	Role   string `json:"role,omitempty"`
	Engine string `json:"engine"`
	// Command holds the quoted words of a shell command, a flag and its values at a time.
	// Unless there are Typed flags, it is put together from the log.
	Command []string `json:"command"`
	// Typed and TypedEnv come from the command's own file.
	Typed    map[string]string `json:"typed,omitempty"`
	TypedEnv map[string]string `json:"typed_env,omitempty"`
	// Logged and LoggedEnv come from the server's log. ListsDefaults says that Logged has every setting.
	Logged        map[string]string `json:"logged,omitempty"`
	LoggedEnv     map[string]string `json:"logged_env,omitempty"`
	ListsDefaults bool              `json:"lists_defaults,omitempty"`
}

// longNames gives the name that both vLLM and SGLang take for a flag with several.
var longNames = map[string]string{
	"tp": "tensor-parallel-size", "tp-size": "tensor-parallel-size",
	"pp": "pipeline-parallel-size", "pp-size": "pipeline-parallel-size",
	"dp": "data-parallel-size", "dp-size": "data-parallel-size",
	"ep": "expert-parallel-size", "ep-size": "expert-parallel-size",
	"model-path": "model", "model-tag": "model",
}

func longName(flag string) string { return cmp.Or(longNames[flag], flag) }

// Setting gives a flag's value, under any of its names, as the server logged it or else as it was typed.
func (l Launch) Setting(flag string) string {
	for _, settings := range []map[string]string{l.Logged, l.Typed} {
		for name, value := range settings {
			if longName(name) == longName(flag) && value != Unset {
				return value
			}
		}
	}
	return ""
}

// Flags gives the typed flags, or else the logged ones that have a value.
func (l Launch) Flags() map[string]string {
	if len(l.Typed) > 0 {
		return l.Typed
	}
	flags := map[string]string{}
	for name, value := range l.Logged {
		if value != Unset {
			flags[name] = value
		}
	}
	return flags
}

// Settings gives every flag that has a value, and each field of a JSON one under a dotted name. The log's word counts most.
func (l Launch) Settings() map[string]string {
	settings := flattened(l.Typed)
	maps.Copy(settings, flattened(l.Logged))
	return settings
}

// Env gives all that is known of the environment.
func (l Launch) Env() map[string]string {
	env := map[string]string{}
	maps.Copy(env, l.LoggedEnv)
	maps.Copy(env, l.TypedEnv)
	return env
}

// difference is one setting in which two launches differ. An empty value is not set.
type difference struct{ name, from, to string }

// The caveats of a comparison.
const (
	otherSources = "One side's flags are from its command and the other's from its log, so only those that both name are compared."
	oneSidedEnv  = "Only one side's log lists its environment, so that is not compared."
	otherVersion = "Settings that only one side's version of the server has are left out."
	otherRoles   = "Only the roles that both sides have are compared."
)

// differences compares like with like: commands if both have one, and else logs.
func differences(from, to Launch) (found []difference, caveats []string) {
	before, after := from.Typed, to.Typed
	onlyShared := false
	switch {
	case len(before) > 0 && len(after) > 0:
		found = compareSettings(from.TypedEnv, to.TypedEnv, false)
	case len(from.Logged) > 0 && len(to.Logged) > 0:
		before, after = from.Logged, to.Logged
		onlyShared = from.ListsDefaults || to.ListsDefaults
		if onlyShared && !slices.Equal(slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after))) {
			caveats = append(caveats, otherVersion)
		}
	default:
		before, after = flattened(from.Flags()), flattened(to.Flags())
		onlyShared = true
		caveats = append(caveats, otherSources)
	}
	found = append(compareSettings(before, after, onlyShared), found...)
	if len(from.LoggedEnv) > 0 && len(to.LoggedEnv) > 0 {
		for _, d := range compareSettings(from.LoggedEnv, to.LoggedEnv, false) {
			if !slices.ContainsFunc(found, func(known difference) bool { return known.name == d.name }) {
				found = append(found, d)
			}
		}
	} else if len(from.LoggedEnv)+len(to.LoggedEnv) > 0 {
		caveats = append(caveats, oneSidedEnv)
	}
	return found, caveats
}

func compareSettings(before, after map[string]string, onlyShared bool) []difference {
	if onlyShared {
		before, after = sharedWith(before, after), sharedWith(after, before)
	}
	before, after = flattened(before), flattened(after)
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(names)
	var found []difference
	for _, name := range slices.Compact(names) {
		d := difference{name: name, from: before[name], to: after[name]}
		if !sameValue(d.from, d.to) && !d.isIncidental() {
			d.from, d.to = withoutPath(d.from), withoutPath(d.to)
			found = append(found, d)
		}
	}
	return found
}

func sharedWith(settings, others map[string]string) map[string]string {
	shared := maps.Clone(settings)
	maps.DeleteFunc(shared, func(name, _ string) bool { return others[name] == "" })
	return shared
}

// flattened gives each field of a JSON object a name of its own, so that a port inside one can be left out.
func flattened(settings map[string]string) map[string]string {
	flat := map[string]string{}
	var add func(name, value string)
	add = func(name, value string) {
		var fields map[string]json.RawMessage
		if !strings.HasPrefix(value, "{") || json.Unmarshal([]byte(value), &fields) != nil {
			if value != Unset && value != "null" {
				flat[name] = value
			}
			return
		}
		for field, raw := range fields {
			text := string(raw)
			_ = json.Unmarshal(raw, &text) // anything but a string stays as it is written
			add(name+"."+strings.ReplaceAll(field, "_", "-"), text)
		}
	}
	for name, value := range settings {
		add(longName(name), value)
	}
	return flat
}

func sameValue(a, b string) bool {
	x, xErr := strconv.ParseFloat(a, 64)
	y, yErr := strconv.ParseFloat(b, 64)
	return a == b || xErr == nil && yErr == nil && x == y
}

var (
	// What differs from job to job, by the end of its name or by its value.
	incidentalName = regexp.MustCompile(
		`(?i)(?:^|[-_.])(?:ports?|hosts?|hostname|addr|address|ip|urls?|endpoints?|seed|id|pid|ifname|visible[-_]devices|node[-_]rank)$`)
	address   = regexp.MustCompile(`^\[?"?(?:[a-z]+://|\d+\.\d+\.\d+\.\d+|localhost\b)`)
	localPath = regexp.MustCompile(`^\[?"?(?:/|\.\.?/|~/)`)
	// A path under such a name is a choice, so its coming or going counts.
	chosenFile = regexp.MustCompile(`draft|template|config|lora`)
)

func (d difference) isIncidental() bool {
	either := func(pattern *regexp.Regexp) bool { return pattern.MatchString(d.from) || pattern.MatchString(d.to) }
	if either(localPath) {
		if d.from == "" || d.to == "" {
			return !chosenFile.MatchString(d.name)
		}
		// A model's name and a folder of that name are the same weights.
		return localPath.MatchString(d.from) == localPath.MatchString(d.to) || catalog.WeightsName(d.from) == catalog.WeightsName(d.to)
	}
	return incidentalName.MatchString(d.name) || either(address) || strings.Contains(d.from+d.to, Hidden)
}

func withoutPath(value string) string {
	if localPath.MatchString(value) {
		return "a local file"
	}
	return value
}
