package artifact

import (
	"cmp"
	"encoding/json"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

// LaunchFields gives the fields of a row that a server's settings state. setting gives a flag's value, or "".
// Sizes that are 1 are left out, but for tp, since a server does not know of replicas behind a router.
func LaunchFields(engine string, setting func(flag string) string) map[string]string {
	fields := map[string]string{}
	size := func(flag string) int {
		n, _ := strconv.Atoi(setting(flag))
		return n
	}
	role := engineFields
	if mode := setting("disaggregation-mode"); mode == "prefill" || mode == "decode" {
		role = fieldsOfRole(mode)
		fields["disagg"] = "true"
	}
	if tp := size("tp-size"); tp > 0 {
		fields[role.tp] = strconv.Itoa(tp)
		ep := size("ep-size")
		if setting("enable-expert-parallel") == "true" {
			ep = tp * max(size("dp-size"), 1)
		}
		for name, n := range map[string]int{
			role.pp: size("pp-size"), role.dp: size("dp-size"), role.ep: ep,
			role.dcp: size("decode-context-parallel-size"), role.pcp: size("prefill-context-parallel-size"),
		} {
			if n > 1 {
				fields[name] = strconv.Itoa(n)
			}
		}
		if setting("enable-dp-attention") == "true" {
			fields[role.dpAttention] = "true"
		}
	}
	for name, value := range map[string]string{
		"framework": engine, "model": setting("model-path"), "precision": precisionOf(setting("quantization")),
		"spec_decoding": speculationOf(setting),
	} {
		if value != "" {
			fields[name] = value
		}
	}
	return fields
}

// precisionOf gives "" for a method such as quark or awq, which serves several.
func precisionOf(quantization string) string {
	for _, precision := range []string{"fp4", "fp8"} {
		if strings.Contains(quantization, precision) {
			return precision
		}
	}
	return ""
}

func speculationOf(setting func(flag string) string) string {
	var config struct{ Method string }
	named := setting("speculative-config")
	if json.Unmarshal([]byte(named), &config) == nil && config.Method == "" && named != "null" {
		config.Method = "draft_model"
	}
	method := strings.ToLower(cmp.Or(config.Method, setting("speculative-algorithm")))
	// SGLang runs a model's own MTP layers as EAGLE with no draft model.
	if strings.Contains(method, "mtp") || method == "nextn" || method == "eagle" && config.Method == "" &&
		setting("speculative-draft-model-path") == "" {
		return "mtp"
	}
	return method
}

var sizeFields = slices.Concat(engineFields.all(), prefillFields.all(), decodeFields.all(), []string{"disagg"})

// IsSize reports whether a field is among those that make up a deployment's GPU count.
func IsSize(field string) bool { return field != "hw" && slices.Contains(sizeFields, field) }

func sizesIn(r record.Record) record.Record {
	return slices.DeleteFunc(slices.Clone(r), func(f record.Field) bool { return !IsSize(f.Name) })
}

func withoutSizes(r record.Record) record.Record {
	return slices.DeleteFunc(slices.Clone(r), func(f record.Field) bool { return IsSize(f.Name) })
}

// JobFolder gives the folder of the job that left a file, given its path with slashes.
func JobFolder(file string) string {
	folder := path.Dir(strings.ReplaceAll(file, `\`, "/"))
	for innerFolder.MatchString(path.Base(folder)) {
		folder = path.Dir(folder)
	}
	return folder
}

// WalkLaunches hands over the logs and commands that are, or are in, an imported file, if their job's folder is wanted.
// It passes over one that cannot be unpacked, which the point's own page reports.
func WalkLaunches(a result.Artifact, data *io.SectionReader, wanted func(folder string) bool, read func(folder string, part Part)) {
	isLaunch := func(p place) bool { return p.part() == LogPart || p.part() == CommandPart }
	left := int64(MaxEvidenceBytes)
	w := walker{
		streams: true,
		want:    func(p place) bool { return isLaunch(p) || p.isZip() && !p.clutter },
		fail:    func(*member, error) {},
		visit: func(m *member) error {
			folder := JobFolder(m.fullPath())
			if !isLaunch(m.place) || !wanted(folder) {
				return nil
			}
			return m.eachPart(&left, func(part Part) { read(folder, part) })
		},
	}
	w.walkAt(&a, data)
}
