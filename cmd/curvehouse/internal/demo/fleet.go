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
	h100   = accelerator{key: "h100", cluster: "h100-cw", bandwidth: 0.60, compute: 0.52, memory: 1.2, watts: 700, flakiness: 0.01}
	h200   = accelerator{key: "h200", cluster: "h200-dgxc", bandwidth: 0.76, compute: 0.56, memory: 2, watts: 700, flakiness: 0.01}
	b200   = accelerator{key: "b200", cluster: "b200-dgxc", bandwidth: 1, compute: 1, memory: 3, watts: 1000, flakiness: 0.02}
	b300   = accelerator{key: "b300", cluster: "b300-nv", bandwidth: 1.04, compute: 1.3, memory: 4.5, watts: 1200, flakiness: 0.03}
	gb200  = accelerator{key: "gb200", cluster: "gb200-nv", bandwidth: 1.08, compute: 1.12, memory: 12, watts: 1200, flakiness: 0.06}
	gb300  = accelerator{key: "gb300", cluster: "gb300-nv", bandwidth: 1.12, compute: 1.5, memory: 20, watts: 1400, flakiness: 0.07}
	mi300x = accelerator{key: "mi300x", cluster: "mi300x-amds", bandwidth: 0.50, compute: 0.40, memory: 3, watts: 750, flakiness: 0.03}
	mi325x = accelerator{key: "mi325x", cluster: "mi325x-amds", bandwidth: 0.56, compute: 0.46, memory: 4, watts: 1000, flakiness: 0.04}
	mi355x = accelerator{key: "mi355x", cluster: "mi355x-amds", bandwidth: 0.85, compute: 0.90, memory: 4.5, watts: 1400, flakiness: 0.04}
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
	dsv4   = model{prefix: "dsv4", path: "deepseek-ai/DeepSeek-V4-Pro", stepMillis: 9.5, prefillRate: 5000, gsm8k: 0.966}
	dsr1   = model{prefix: "dsr1", path: "deepseek-ai/DeepSeek-R1-0528", stepMillis: 7.2, prefillRate: 5500, gsm8k: 0.957}
	gptoss = model{prefix: "gptoss", path: "openai/gpt-oss-120b", stepMillis: 2.4, prefillRate: 32000, gsm8k: 0.948}
	qwen   = model{prefix: "qwen3.5", path: "Qwen/Qwen3.5-397B-A17B", stepMillis: 5.4, prefillRate: 10000, gsm8k: 0.971}
	glm52  = model{prefix: "glm5.2", path: "zai-org/GLM-5.2-FP8", stepMillis: 9, prefillRate: 4600, gsm8k: 0.968}
	glm5   = model{prefix: "glm5", path: "zai-org/GLM-5-FP8", stepMillis: 10, prefillRate: 4200, gsm8k: 0.961}
	kimik3 = model{prefix: "kimik3", path: "moonshotai/Kimi-K3", stepMillis: 12, prefillRate: 3600, gsm8k: 0.973}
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
	sglang = engine{
		key:      "sglang",
		latency:  1,
		batching: 1,
		cuda:     "lmsysorg/sglang:v0.5.%d-cu130",
		rocm:     "lmsysorg/sglang:v0.5.%d-rocm720",
	}
	vllm = engine{
		key:      "vllm",
		latency:  0.92,
		batching: 1.05,
		cuda:     "vllm/vllm-openai:v0.%d.0",
		rocm:     "vllm/vllm-openai-rocm:v0.%d.0",
	}
	trt       = engine{key: "trt", latency: 0.96, batching: 1.18, cuda: "nvcr.io#nvidia/tensorrt-llm/release:1.3.0rc%d", rocm: ""}
	dynamoTRT = engine{
		key:      "dynamo-trt",
		latency:  1,
		batching: 1.2,
		cuda:     "nvcr.io#nvidia/ai-dynamo/tensorrtllm-runtime:1.%d.0",
		rocm:     "",
	}
	dynamoSGLang = engine{key: "dynamo-sglang", latency: 1.03, batching: 1.05, cuda: sglang.cuda, rocm: ""}
	moriSGLang   = engine{key: "sglang-disagg", latency: 0.95, batching: 0.85, cuda: "", rocm: "rocm/sgl-dev:sglang-0.5.%d-mori"}
)

// currentRelease numbers the images of the newest official runs.
const currentRelease = 18

func (e engine) image(on accelerator, release int) string {
	if on.amd() {
		return fmt.Sprintf(e.rocm, release)
	}
	return fmt.Sprintf(e.cuda, release)
}
