package catalog

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func TestGoldenDerivedMetrics(t *testing.T) {
	var golden struct {
		Hardware map[string]map[string]float64
		Samples  []struct {
			Row struct {
				Hardware string
				Metrics  map[string]any
			}
			Y map[string]*float64
		}
	}
	rt.RealJSON(t, "expected/golden-curves.json", &golden)
	for _, sample := range golden.Samples {
		h := golden.Hardware[sample.Row.Hardware]
		c, err := Default().Extend(fmt.Appendf(nil,
			`{"hardware": [{"key": %q, "kw": %v, "prices": {"costh": %v, "costn": %v, "costr": %v}}]}`,
			sample.Row.Hardware, h["power_kw"], h["costh"], h["costn"], h["costr"]))
		rt.OK(t, err)
		numbers := map[string]float64{}
		for name, value := range sample.Row.Metrics {
			if number, ok := value.(float64); ok {
				numbers[name] = number
			}
		}
		for key, want := range sample.Y {
			m, known := LookupMetric(key)
			measured, ok := m.Measured(&result.Point{Metrics: result.NewMetrics(numbers)}, Assumptions{})
			// The old dashboard gives 0 for a cost that it cannot work out.
			if !known || ok != (want != nil && *want != 0) {
				t.Fatalf("%s on %s: known %v, has a value %v", key, sample.Row.Hardware, known, ok)
			}
			if ok {
				rt.Near(t, *want, c.Scale(m, sample.Row.Hardware, Assumptions{})(measured))
			}
		}
	}
}

func TestNames(t *testing.T) {
	c := Default()
	for raw, want := range map[string]string{
		"cluster:B300-nv": "b300", "b200-dgxc_3": "b200", "VRNVL72": "vr200", "X999-a": "x999", "trainium-aws_01": "trainium",
		"NVIDIA H200": "h200", "NVIDIA H100 80GB HBM3": "h100", "AMD Instinct MI300X OAM": "mi300x", "nvidia-b200": "b200",
		"GB200 NVL72": "gb200", "RTX-PRO-6000": "rtx6000pro", "H100 PCIe": "h100pcie", "NVIDIA A100-SXM4-80GB": "a100",
		"RTX-4090": "rtx4090", "NVIDIA GeForce RTX 4090": "rtx4090", "rtx-3090-ti": "rtx3090ti", "-x": "",
	} {
		rt.Same(t, want, c.HardwareKey(raw))
		rt.Same(t, want, c.HardwareKey(want))
	}
	for raw, want := range map[[2]string]string{
		{"GPTOSS", ""}:              "gptoss120b",
		{"kimik2.7", ""}:            "kimik2.7-code",
		{"dsr1-nvfp4-v2", ""}:       "dsr1",
		{"glm5.2", ""}:              "glm5.2",
		{"glm5", ""}:                "glm5",
		{"", "openai/gpt-oss-120b"}: "gptoss120b",
		{"newmodel", "a/b"}:         "newmodel",
		{"", "Qwen/Qwen3-0.6B/"}:    "qwen3-0.6b",
		{"", ""}:                    "",
	} {
		rt.Same(t, want, c.ModelKey(raw[0], raw[1]))
	}
	frameworks := map[string]string{"TRTLLM": "trt false", "sglang-disagg": "mori-sglang true", "vllm-disagg": "vllm-disagg false"}
	for raw, want := range frameworks {
		key, disagg := c.FrameworkKey(raw)
		rt.Same(t, want, fmt.Sprint(key, " ", disagg))
	}
	rt.Same(t, "fp4", c.PrecisionKey("MXFP4"))
	rt.Same(t, []string{"kimik2.5", "kimik2.6", "kimik2.7-code"}, c.ModelKeys("Kimi-K2.5"))
	rt.Same(t, []string{"kimik2.5"}, c.ModelKeys("kimik2.5"))
	rt.Same(t, nil, c.ModelKeys("newmodel"))
	rt.Same(t, "x999 SGLang MTP", c.SeriesLabel("x999", "sglang", "mtp"))
}

func TestThresholds(t *testing.T) {
	thresholds := map[[2]string]float64{{"gptoss120b", "gsm8k"}: 0.91,
		{"newmodel", "gsm8k"}: 0.9, {"dsr1", "bfcl_v4"}: 0, {"dsr1", "other"}: 0.85}
	for of, want := range thresholds {
		rt.Same(t, want, Default().Threshold(of[0], of[1]))
	}
}

func TestExtendChangesOnlyWhatItNames(t *testing.T) {
	base := Default()
	priced, err := base.Extend([]byte("\ufeff" + `{"hardware": [{"key": "b200", "prices": {"costh": 9}}], "thresholds": {"mmlu": 0.7}}`))
	rt.OK(t, err)
	rt.Same(t, Default(), base)
	rt.Same(t, []float64{9, 3.7, 0.7}, []float64{
		priced.Price("b200", "costh", Assumptions{}),
		priced.Price("b200", "costr", Assumptions{}),
		priced.Threshold("dsr1", "mmlu"),
	})
	rt.Same(t, true, priced.NamesAlike(base))

	renamed, err := priced.Extend([]byte(`{"hardware": [{"key": "b200", "aliases": ["x999"]}]}`))
	rt.OK(t, err)
	rt.Same(t, false, renamed.NamesAlike(base))
	whole, err := json.Marshal(renamed)
	rt.OK(t, err)
	parsed, err := Parse(whole)
	rt.OK(t, err)
	rt.Same(t, renamed, parsed)
}

func TestExtendRefusesWhatItWouldMisread(t *testing.T) {
	for file, want := range map[string]string{
		`{"hardwares": []}`:                                            "hardwares",
		`{"hardware": [{"key": "a", "watts": 1}]}`:                     "hardware entry 1",
		`{"models": [{"key": "Big"}]}`:                                 "lower-case",
		`{"hardware": [{"key": "a", "color": "red"}]}`:                 "#rrggbb",
		`{"hardware": [{"key": "a", "kw": -1}]}`:                       "negative",
		`{"hardware": [{"key": "a", "prices": {"free": 1}}]}`:          "known tier",
		`{} {"hardware": [{"key": "a"}]}`:                              "after",
		`{"hardware": [{"key": "a", "aliases": ["X9"]}]}`:              "X9",
		`{"models": [{"key": "a", "aliases": ["gptoss"]}]}`:            "gptoss120b",
		`{"thresholds": {"gsm8k": 91}}`:                                "from 0 to 1",
		`{"models": [{"key": "dsr1", "thresholds": {"gsm8k": -0.5}}]}`: "from 0 to 1",
	} {
		if _, err := Default().Extend([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", file, err, want)
		}
	}
}

func TestMatchesKey(t *testing.T) {
	line := result.Line{
		Model:     "gptoss120b",
		Hardware:  "mi355x",
		Framework: "mori-sglang",
		Precision: "fp4",
		Spec:      "none",
		Scenario:  result.Scenario{ISL: 1, OSL: 1},
	}
	for key, want := range map[string]bool{
		"gptoss-fp4-mi355x-sglang-disagg":           true,
		"gptoss120b-mxfp4-mi355x-mori-sglang-tuned": true,
		"gptoss*":                       true,
		"*-mi355x-*":                    true,
		"gptoss-*-mi355x-*":             true,
		"gptoss-*-b200-*":               false,
		"gptoss-fp8-mi355x-mori-sglang": false,
		"gptoss-fp4-mi355x-sglang":      false,
		"gptoss-*-mtp":                  false,
		"gptoss-*-agentic":              false,
		"[":                             false,
	} {
		if got := Default().MatchesKey(key, line); got != want {
			t.Errorf("%s: got %v", key, got)
		}
	}
}

func TestBasisAllDividesByEveryGPU(t *testing.T) {
	p := rt.Point(4, 0, 0)
	p.Disagg = true
	p.Prefill.GPUs = 4
	p.Decode.GPUs = 16
	p.GPUs = 20
	p.Metrics = result.NewMetrics(map[string]float64{TotalRate: 720, OutputRate: 100, InputRate: 3200})
	read := func(field string, all bool) string {
		value, ok := Metric{Field: field}.Measured(&p, Assumptions{AllGPUs: all})
		return fmt.Sprint(value, ok, " ", Denominator(&p, field, Assumptions{AllGPUs: all}))
	}
	rt.Same(t, "100 true decode GPUs", read(OutputRate, false))
	rt.Same(t, "80 true all GPUs", read(OutputRate, true))
	rt.Same(t, "640 true all GPUs", read(InputRate, true))
	rt.Same(t, "720 true all GPUs", read(TotalRate, true))
	p.GPUs = 16
	rt.Same(t, "0 false all GPUs", read(OutputRate, true))
	p.Metrics = result.NewMetrics(map[string]float64{TotalRate: 720, OutputRate: 80, InputRate: 640})
	rt.Same(t, "80 true all GPUs", read(OutputRate, true))
}

func TestUnknownHardwareHasACostOnlyAtTheUsersPrice(t *testing.T) {
	own := Assumptions{Price: map[string]float64{"": 3.6}}
	rt.Same(t, true, Default().Scale(Cost("costh", TotalRate), "x999", own) == nil)
	rt.Near(t, 1, Default().Scale(Cost(UserTier, TotalRate), "x999", own)(1000))
}
