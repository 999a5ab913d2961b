package signoff

import (
	"maps"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// launchPart is the part of a point's page that shows its launch.
const launchPart = "launch"

// evidenceOf gives an empty summary for a point of which nothing has been read.
func (j *judge) evidenceOf(p curve.Point) diagnosis.Summary {
	if record := j.Evidence[diagnosis.Subject{Run: p.Run, Point: p.Point}.Key()]; record != nil {
		return record.Summary
	}
	return diagnosis.Summary{}
}

// lacking is the outcome for a point whose files do not show something, or have yet to be read.
func (j *judge) lacking(p curve.Point, missing string) outcome {
	if j.unread[diagnosis.Subject{Run: p.Run, Point: p.Point}.Key()] {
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

// hasHiddenSettings is true of a command that takes settings from a file, unless a log lists them.
func hasHiddenSettings(l diagnosis.Launch) bool { return l.Typed["config"] != "" && len(l.Logged) == 0 }

const (
	noLaunch       = "No launch command or server log that shows the launch is known of the job"
	hiddenSettings = "The launch takes settings from a file that the job did not upload"
)

var overrideFlags = []string{"hf-overrides", "json-model-override-args"}

func (j *judge) overrides() outcome {
	return j.eachPoint(func(p curve.Point) outcome { return j.overridesOf(p).atPoint(p, launchPart) })
}

func (j *judge) overridesOf(p curve.Point) outcome {
	servers := j.serversOf(p)
	var doubts []outcome
	for _, l := range servers {
		settings := l.Settings()
		for _, name := range slices.Sorted(maps.Keys(settings)) {
			flag, field, _ := strings.Cut(name, ".")
			if !slices.Contains(overrideFlags, flag) {
				continue
			}
			given := quoted("--" + flag + " " + l.Setting(flag))
			if l.Setting(flag) == "" {
				given = quoted("--" + name + " " + settings[name])
			}
			for key := range strings.SplitSeq(strings.ReplaceAll(field, "-", "_"), ".") {
				if slices.Contains(j.lists.RefusedOverrides, key) {
					return fail("The launch has %s, and the catalog refuses any override of %s", given, quoted(key))
				}
			}
			doubts = append(doubts, unknown("The launch has %s, and a person must judge whether that changes the model", given))
		}
	}
	lacksRole := func(role string) bool {
		return !slices.ContainsFunc(servers, func(l diagnosis.Launch) bool { return l.Role == role })
	}
	isSplit := p.Split() || p.Disagg && lacksRole("")
	switch {
	case len(doubts) > 0:
		return doubts[0]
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
