package signoff

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// launchPart is the part of a point's page that shows its launch.
const launchPart = "launch"

// evidenceOf gives an empty summary for a point of which nothing has been read.
func (j *judge) evidenceOf(p curve.Point) diagnosis.Summary {
	if len(j.Evidence) == 0 {
		return diagnosis.Summary{}
	}
	if record := j.Evidence[diagnosis.Subject{Run: p.Run, Point: p.Point}.Key()]; record != nil {
		return record.Summary
	}
	return diagnosis.Summary{}
}

// lacking is the outcome for a point whose files do not show something, or have yet to be read.
func (j *judge) lacking(p curve.Point, missing string) outcome {
	if len(j.unread) > 0 && j.unread[diagnosis.Subject{Run: p.Run, Point: p.Point}.Key()] {
		missing = "The job's launch command and logs have not been read yet"
	}
	return unknown("%s", missing)
}

// serversOf leaves out the launches of helpers, such as a cache.
func (j *judge) serversOf(p curve.Point) []diagnosis.Launch {
	return slices.DeleteFunc(slices.Clone(j.evidenceOf(p).Launches), func(l diagnosis.Launch) bool {
		return l.Role != "" && l.Role != "prefill" && l.Role != "decode"
	})
}

// unexpanded matches a script, or a shell variable, whose flags a command does not show.
var unexpanded = regexp.MustCompile(`\.sh\b|\$[{(@\w]`)

// hasHiddenSettings is true of a command that takes settings from elsewhere, unless a log lists them.
func hasHiddenSettings(l diagnosis.Launch) bool {
	return len(l.Logged) == 0 && (l.Typed["config"] != "" || slices.ContainsFunc(l.Command, unexpanded.MatchString))
}

const (
	noLaunch       = "No launch command or server log that shows the launch is known of the job"
	hiddenSettings = "The launch takes settings from a file, a script or a variable that the job's files do not show"
)

var overrideFlags = []string{"hf-overrides", "json-model-override-args"}

// override is a flag that changes the model's configuration, with the keys that it names at any depth.
type override struct {
	given quoted
	keys  []string
}

var objectKey = regexp.MustCompile(`["']([\w-]+)["']\s*:`)

// overridesIn reads the flags whole, as one that sets a field to null changes the model too.
func overridesIn(l diagnosis.Launch) (found []override) {
	for _, settings := range []map[string]string{l.Logged, l.Typed} {
		for _, name := range slices.Sorted(maps.Keys(settings)) {
			path, value := strings.Split(name, "."), settings[name]
			isEmpty := len(path) == 1 && slices.Contains([]string{"", "{}", "null", diagnosis.Unset}, value)
			if !slices.Contains(overrideFlags, path[0]) || isEmpty {
				continue
			}
			keys := path[1:]
			for _, match := range objectKey.FindAllStringSubmatch(value, -1) {
				keys = append(keys, match[1])
			}
			for i := range keys {
				keys[i] = strings.ReplaceAll(keys[i], "-", "_")
			}
			found = append(found, override{given: quoted("--" + name + " " + value), keys: keys})
		}
	}
	return found
}

func (j *judge) overrides() outcome {
	return j.eachPoint(func(p curve.Point) outcome { return j.overridesOf(p).atPoint(p, launchPart) })
}

func (j *judge) overridesOf(p curve.Point) outcome {
	servers := j.serversOf(p)
	var found []override
	for _, l := range servers {
		found = append(found, overridesIn(l)...)
	}
	for _, o := range found {
		for _, key := range o.keys {
			if slices.Contains(j.lists.RefusedOverrides, key) {
				return fail("The launch has %s, and the catalog refuses any override of %s", o.given, quoted(key))
			}
		}
	}
	lacksRole := func(role string) bool {
		return !slices.ContainsFunc(servers, func(l diagnosis.Launch) bool { return l.Role == role })
	}
	isSplit := p.Split() || p.Disagg && lacksRole("")
	switch {
	case len(found) > 0:
		return unknown("The launch has %s, and a person must judge whether that changes the model", found[0].given)
	case len(servers) == 0:
		return j.lacking(p, noLaunch)
	case isSplit && (lacksRole("prefill") || lacksRole("decode")):
		return j.lacking(p, "The launches of the prefill and the decode workers are not both known")
	case slices.ContainsFunc(servers, hasHiddenSettings):
		return unknown(hiddenSettings)
	}
	return pass("No launch has %s or %s", quoted("--"+overrideFlags[0]), quoted("--"+overrideFlags[1]))
}

func (j *judge) chatTemplate() outcome {
	return j.eachPoint(func(p curve.Point) outcome { return j.templateOf(p).atPoint(p, launchPart) })
}

func (j *judge) templateOf(p curve.Point) outcome {
	client := j.evidenceOf(p).Client
	switch {
	case !j.speculates(p):
		return notApplicable(noSpeculation)
	case client == nil:
		return j.lacking(p, "Neither the client's command nor its summary is among the job's files, so its endpoint is not known")
	case client.Chat:
		return pass("The client's prompts went through the chat template (%s)", quoted(client.Setting))
	}
	return fail("The client sent raw prompts (%s) to a server that speculates", quoted(client.Setting))
}
