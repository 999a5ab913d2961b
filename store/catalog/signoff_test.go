package catalog

import (
	"encoding/json"
	"strings"
	"testing"

	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func TestSignoffListsAreExtendedByKeyAndNamesReplaced(t *testing.T) {
	base := Default()
	extended, err := base.Extend([]byte(`{"signoff": {
		"off": ["reuse"], "established_hardware": ["x999"], "as_of": {"images": "2026-12-01"},
		"images": [{"key": "vllm", "prefixes": ["mine/"]}, {"key": "trt", "prefixes": ["nvcr.io/"]}]
	}}`))
	rt.OK(t, err)
	rt.Same(t, Default(), base)
	want := Default().Signoff
	want.Off, want.EstablishedHardware, want.AsOf.Images = []string{"reuse"}, []string{"x999"}, "2026-12-01"
	want.Images = []UpstreamImage{{Key: "vllm", Prefixes: []string{"mine/"}}, want.Images[1], {Key: "trt", Prefixes: []string{"nvcr.io/"}}}
	rt.Same(t, want, extended.Signoff)

	whole, err := json.Marshal(extended)
	rt.OK(t, err)
	parsed, err := Parse(whole)
	rt.OK(t, err)
	rt.Same(t, extended, parsed)
}

func TestASignoffSectionThatWouldBeMisreadIsRefused(t *testing.T) {
	for section, want := range map[string]string{
		`{"off": ["image"]}`:                                     `"image" is not one of sweep,`,
		`{"of": []}`:                                             `"of"`,
		`{"as_of": {"images": "yesterday"}}`:                     "YYYY-MM-DD",
		`{"established_hardware": ["B200"]}`:                     "lower-case",
		`{"deprecations": [{"key": "a", "from": "2026-01-01"}]}`: "needs models",
		`{"deprecations": [{"key": "a", "from": "2026-01-01", "scenario": "long"}]}`:        "deprecation a",
		`{"acceptance": [{"key": "a", "model": "m", "method": "mtp", "thinking_on": [0]}]}`: "at least 1",
	} {
		if _, err := Default().Extend([]byte(`{"signoff": ` + section + `}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", section, err, want)
		}
	}
}
