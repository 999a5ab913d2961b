package link

import (
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
)

// presets are the old dashboard's named views. All are at 8k/1k.
var presets = map[string]Query{
	"kimi-k3-launch":     {Model: "kimik3", Precisions: []string{"fp4", "fp8"}},
	"minimax-m3-launch":  {Model: "minimaxm3", Precisions: []string{"fp4", "fp8"}},
	"dsv4-launch":        {Model: "dsv4", Precisions: []string{"fp4", "fp8", "fp4fp8"}},
	"dsv4-launch-nvidia": {Model: "dsv4", Precisions: []string{"fp4", "fp8", "fp4fp8"}, Vendors: []string{"NVIDIA"}},
	"gb200-vs-b200":      {Model: "dsr1", Hardware: []string{"gb200", "b200"}},
	"b200-vs-h200":       {Model: "dsr1", Hardware: []string{"b200", "h200"}, Precisions: []string{"fp8"}},
	"amd-generations":    {Model: "dsr1", Hardware: []string{"mi300x", "mi325x", "mi355x"}, Precisions: []string{"fp8"}},
	"h100-vs-gb300-disagg": {
		Model:       "dsr1",
		Hardware:    []string{"h100", "gb300"},
		Deployments: []string{"disagg"},
		Precisions:  []string{"fp8"},
	},
	"disagg-b200-vs-mi355x":         {Model: "dsr1", Hardware: []string{"b200", "mi355x"}, Deployments: []string{"disagg"}},
	"mi355x-sglang-disagg-timeline": {Model: "dsr1", Series: []string{"mi355x_mori-sglang", "mi355x_mori-sglang_mtp"}, From: "2025-10-01"},
}

func (q *Query) applyPreset(name string) {
	preset, ok := presets[strings.ToLower(name)]
	if !ok {
		q.Notices = append(q.Notices, fmt.Sprintf("There is no preset %.40q, so the link's other choices stand alone.", name))
		return
	}
	*q = preset
	q.Scenario = &result.Scenario{ISL: 8192, OSL: 1024}
}

// ComparePath reads the last part of one of the old comparison pages:
//
//	/compare/[<model>-]<hw>-vs-<hw>, and the same under /compare-per-dollar
//	/compare-precision/<model>-<hw>-<precision>-vs-<precision>
//	/compare-spec-decode/<model>-<hw>-<precision>-mtp-vs-none
func (q Query) ComparePath(c *catalog.Catalog, kind, slug string) (Query, error) {
	left, right, ok := strings.Cut(strings.ToLower(slug), "-vs-")
	words := strings.Split(left, "-")
	pop := func() (word string) {
		if len(words) == 0 {
			ok = false
			return ""
		}
		word = words[len(words)-1]
		words = words[:len(words)-1]
		return word
	}
	switch kind {
	case "compare-precision":
		q.SplitBy = "precision"
		q.Precisions = []string{c.PrecisionKey(pop()), c.PrecisionKey(right)}
		q.Series = []string{c.HardwareKey(pop())}
	case "compare-spec-decode":
		pop()
		q.SplitBy = "spec"
		q.Precisions = []string{c.PrecisionKey(pop())}
		q.Series = []string{c.HardwareKey(pop())}
	default:
		q.Series = []string{c.HardwareKey(pop()), c.HardwareKey(right)}
		if kind == "compare-per-dollar" {
			q.Metric = "y_costh"
		}
	}
	q.Model = strings.Join(words, "-")
	if q.Model == "" {
		q.Model = "dsr1"
	}
	if !ok || slices.Contains(q.Series, "") {
		return q, &Error{Param: "in the path", Cause: fmt.Errorf("%.80q is not a comparison such as deepseek-r1-b200-vs-mi355x", slug)}
	}
	return q, nil
}
