package demo

import "slices"

// The usual topologies.
var (
	eightGPUs = node(8, 4, 8, 16, 32, 64, 128, 256)
	fourGPUs  = node(4, 4, 8, 16, 32, 64, 128, 256)
	twoGPUs   = node(2, 4, 8, 16, 32, 64, 128)
	smallRack = []leg{split(1, 8, 8, 24, 64), split(2, 8, 128, 256), split(4, 8, 512, 1024)}
	fullRack  = []leg{split(1, 16, 8, 32, 96), split(3, 16, 256, 512), split(6, 16, 1024, 2048), split(10, 16, 4096)}
)

// The official recipes that a story changes.
var (
	dsv4B200SGLang     = newRecipe(dsv4, b200, sglang, fp4, eightGPUs)
	dsv4B300MTP        = newRecipe(dsv4, b300, sglang, fp4, fourGPUs).withMTP()
	dsv4H200SGLang     = newRecipe(dsv4, h200, sglang, fp8, eightGPUs)
	dsv4B200VLLM       = newRecipe(dsv4, b200, vllm, fp4, eightGPUs)
	dsv4B200TRT        = newRecipe(dsv4, b200, trt, fp4, eightGPUs)
	dsv4MI355X         = newRecipe(dsv4, mi355x, sglang, fp4, eightGPUs)
	dsv4HostOffload    = offloaded(8, "hicache", 16, 32, 48)
	dsv4MI355XAgents   = newRecipe(dsv4, mi355x, sglang, fp4, node(8, 1, 2, 4, 8), dsv4HostOffload).agentic()
	dsv4B200VLLMAgents = newRecipe(dsv4, b200, vllm, fp4, node(8, 1, 2, 4, 8, 16), offloaded(8, "lmcache", 32, 64)).agentic()
	dsv4GB200          = newRecipe(dsv4, gb200, dynamoTRT, fp4, fullRack...)
	dsv4GB300Agents    = newRecipe(dsv4, gb300, dynamoSGLang, fp4, split(1, 8, 8, 16, 64, 128), split(3, 16, 256, 512)).withMTP().agentic()
	dsr1B200SGLang     = newRecipe(dsr1, b200, sglang, fp8, eightGPUs)
	dsr1GB200          = newRecipe(dsr1, gb200, dynamoTRT, fp4, fullRack...)
	gptossH200         = newRecipe(gptoss, h200, vllm, fp4, twoGPUs)
	qwenMI355X         = newRecipe(qwen, mi355x, sglang, fp8, fourGPUs)
	glm52B200          = newRecipe(glm52, b200, sglang, fp8, eightGPUs)
)

// suite is the recipes that one pull request updates together.
type suite struct {
	name string
	// runs are spread over the history.
	runs    int
	recipes []recipe
}

var suites = []suite{
	{name: "DeepSeek-V4 SGLang on NVIDIA", runs: 6, recipes: append(
		inBothLengths(dsv4B200SGLang, dsv4B200SGLang.withMTP(), dsv4B300MTP, dsv4H200SGLang, newRecipe(dsv4, b200, sglang, fp8, eightGPUs)),
		newRecipe(dsv4, b200, sglang, fp4, node(8, 1, 2, 4, 8, 16), offloaded(8, "hicache", 32, 48, 64)).agentic(),
		newRecipe(dsv4, b300, sglang, fp4, node(4, 1, 2, 4, 8, 16), offloaded(4, "hicache", 32, 48)).withMTP().agentic(),
	)},
	{name: "DeepSeek-V4 on AMD", runs: 6, recipes: append(
		inBothLengths(
			dsv4MI355X, dsv4MI355X.withMTP(), newRecipe(dsv4, mi355x, vllm, fp8, eightGPUs),
			newRecipe(dsv4, mi325x, sglang, fp8, eightGPUs), newRecipe(dsv4, mi355x, moriSGLang, fp4, smallRack...),
		),
		dsv4MI355XAgents,
	)},
	{name: "DeepSeek-V4 vLLM and TRT-LLM", runs: 5, recipes: append(
		inBothLengths(dsv4B200VLLM, dsv4B200TRT, newRecipe(dsv4, b300, trt, fp4, fourGPUs).withMTP(),
			newRecipe(dsv4, h200, vllm, fp8, eightGPUs)),
		dsv4B200VLLMAgents,
	)},
	{name: "DeepSeek-V4 Dynamo on NVL72", runs: 5, recipes: append(
		inBothLengths(dsv4GB200, newRecipe(dsv4, gb300, dynamoSGLang, fp4, fullRack...).withMTP()),
		dsv4GB300Agents,
	)},
	{name: "DeepSeek-R1", runs: 5, recipes: slices.Concat(
		inBothLengths(dsr1B200SGLang, newRecipe(dsr1, h200, trt, fp8, eightGPUs), newRecipe(dsr1, mi355x, sglang, fp8, eightGPUs)),
		inBothLengths(dsr1GB200, newRecipe(dsr1, b200, trt, fp4, fourGPUs).withMTP(), newRecipe(dsr1, mi355x, sglang, fp4, fourGPUs)),
		[]recipe{newRecipe(dsr1, mi300x, sglang, fp8, eightGPUs)},
	)},
	{name: "gpt-oss-120b", runs: 4, recipes: inBothLengths(
		gptossH200, newRecipe(gptoss, h100, vllm, fp4, twoGPUs), newRecipe(gptoss, b200, trt, fp4, twoGPUs),
		newRecipe(gptoss, mi300x, vllm, fp4, twoGPUs), newRecipe(gptoss, mi355x, vllm, fp4, twoGPUs),
	)},
	{name: "Qwen3.5", runs: 4, recipes: inBothLengths(
		qwenMI355X, newRecipe(qwen, b200, sglang, fp8, fourGPUs), newRecipe(qwen, b200, sglang, fp4, fourGPUs).withMTP(),
		newRecipe(qwen, h200, sglang, fp8, eightGPUs),
	)},
	{name: "GLM-5.2", runs: 4, recipes: append(
		inBothLengths(glm52B200, newRecipe(glm52, mi355x, sglang, fp8, eightGPUs)),
		newRecipe(glm52, h200, sglang, fp8, node(8, 1, 2, 4, 8), offloaded(8, "hicache", 16, 32)).agentic(),
	)},
}
