package demo

import (
	"fmt"
	"strings"
)

// accelerator is a kind of GPU. Its speeds are relative to a B200.
type accelerator struct {
	key, cluster       string
	bandwidth, compute float64
	// memory is how many agent sessions one GPU's KV cache holds.
	memory float64
	watts  float64
	// flakiness is the share of jobs that fail for no fault of their own.
	flakiness float64
}

var (
	h100   = accelerator{"h100", "h100-cw", 0.60, 0.52, 1.2, 700, 0.01}
	h200   = accelerator{"h200", "h200-dgxc", 0.76, 0.56, 2, 700, 0.01}
	b200   = accelerator{"b200", "b200-dgxc", 1, 1, 3, 1000, 0.02}
	b300   = accelerator{"b300", "b300-nv", 1.04, 1.3, 4.5, 1200, 0.03}
	gb200  = accelerator{"gb200", "gb200-nv", 1.08, 1.12, 12, 1200, 0.06}
	gb300  = accelerator{"gb300", "gb300-nv", 1.12, 1.5, 20, 1400, 0.07}
	mi300x = accelerator{"mi300x", "mi300x-amds", 0.50, 0.40, 3, 750, 0.03}
	mi325x = accelerator{"mi325x", "mi325x-amds", 0.56, 0.46, 4, 1000, 0.04}
	mi355x = accelerator{"mi355x", "mi355x-amds", 0.85, 0.90, 4.5, 1400, 0.04}
)

func (a accelerator) amd() bool { return strings.HasPrefix(a.key, "mi") }

// model is a language model, with its speed on eight B200s in fp8.
type model struct {
	prefix, path string
	// stepMillis is the time per token of a lone request.
	stepMillis float64
	// prefillRate is prompt tokens a second per GPU.
	prefillRate float64
	gsm8k       float64
}

var (
	dsv4   = model{"dsv4", "deepseek-ai/DeepSeek-V4-Pro", 9.5, 5000, 0.966}
	dsr1   = model{"dsr1", "deepseek-ai/DeepSeek-R1-0528", 7.2, 5500, 0.957}
	gptoss = model{"gptoss", "openai/gpt-oss-120b", 2.4, 32000, 0.948}
	qwen   = model{"qwen3.5", "Qwen/Qwen3.5-397B-A17B", 5.4, 10000, 0.971}
	glm52  = model{"glm5.2", "zai-org/GLM-5.2-FP8", 9, 4600, 0.968}
	glm5   = model{"glm5", "zai-org/GLM-5-FP8", 10, 4200, 0.961}
	kimik3 = model{"kimik3", "moonshotai/Kimi-K3", 12, 3600, 0.973}
)

// engine is a serving framework. Its speeds are relative to SGLang.
type engine struct {
	key string
	// latency counts for a lone request, and batching for a full batch.
	latency, batching float64
	// cuda and rocm are the images, with a place for the release number.
	cuda, rocm string
}

var (
	sglang       = engine{"sglang", 1, 1, "lmsysorg/sglang:v0.5.%d-cu130", "lmsysorg/sglang:v0.5.%d-rocm720"}
	vllm         = engine{"vllm", 0.92, 1.05, "vllm/vllm-openai:v0.%d.0", "vllm/vllm-openai-rocm:v0.%d.0"}
	trt          = engine{"trt", 0.96, 1.18, "nvcr.io#nvidia/tensorrt-llm/release:1.3.0rc%d", ""}
	dynamoTRT    = engine{"dynamo-trt", 1, 1.2, "nvcr.io#nvidia/ai-dynamo/tensorrtllm-runtime:1.%d.0", ""}
	dynamoSGLang = engine{"dynamo-sglang", 1.03, 1.05, sglang.cuda, ""}
	moriSGLang   = engine{"sglang-disagg", 0.95, 0.85, "", "rocm/sgl-dev:sglang-0.5.%d-mori"}
)

// currentRelease numbers the images of the newest official runs.
const currentRelease = 18

func (e engine) image(on accelerator, release int) string {
	if on.amd() {
		return fmt.Sprintf(e.rocm, release)
	}
	return fmt.Sprintf(e.cuda, release)
}
