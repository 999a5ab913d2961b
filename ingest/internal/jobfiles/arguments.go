package jobfiles

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// What stands before a server's arguments in its log.
const (
	vllmArguments   = "non-default args: "
	sglangArguments = "server_args=ServerArgs("
)

// SGLang logs hundreds of settings and does not say which were typed. These are the ones that recipes tune.
var mainSGLangFlags = strings.Fields(`
	model-path served-model-name trust-remote-code tp-size pp-size dp-size ep-size enable-dp-attention quantization kv-cache-dtype
	context-length mem-fraction-static max-running-requests chunked-prefill-size max-prefill-tokens cuda-graph-max-bs page-size
	attention-backend moe-runner-backend moe-a2a-backend disable-radix-cache enable-hierarchical-cache
	speculative-algorithm speculative-num-steps speculative-eagle-topk speculative-num-draft-tokens speculative-draft-model-path
	reasoning-parser tool-call-parser enable-metrics`)

// loggedArguments reads the line in which vLLM or SGLang prints its arguments, and puts a command together from them.
func loggedArguments(line string) (diagnosis.Launch, error) {
	launch := diagnosis.Launch{Engine: "vllm", Logged: map[string]string{}}
	_, printed, isVLLM := strings.Cut(line, vllmArguments)
	if !isVLLM {
		_, printed, _ = strings.Cut(line, sglangArguments)
		printed = "ServerArgs(" + printed
		launch.Engine, launch.ListsDefaults = "sglang", true
	}
	arguments, err := parsePython(printed[:min(len(printed), maxCommandBytes)])
	if err != nil || len(arguments.names) == 0 {
		return launch, cmp.Or(err, errors.New("it has no arguments"))
	}
	var flags []string
	for i, argument := range arguments.names {
		name := flagName(argument)
		values := arguments.items[i].words()
		for i := range values {
			values[i] = safeValue(name, values[i])
		}
		value := cmp.Or(clip(strings.Join(values, " "), longestValue), diagnosis.Unset)
		launch.Logged[name] = value
		switch {
		case value == diagnosis.Unset, name == "model", name == "model-tag", !isVLLM && !isMainFlag(name, launch.Logged):
		case value == "true":
			flags = append(flags, shellescape.Quote("--"+name))
		case value == "false" && isVLLM:
			flags = append(flags, shellescape.Quote("--no-"+name))
		case value != "false":
			flags = append(flags, shellescape.QuoteCommand(append([]string{"--" + name}, values...)))
		}
	}
	program := "python3 -m sglang.launch_server"
	if isVLLM {
		program = "vllm serve"
		if model := cmp.Or(launch.Logged["model-tag"], launch.Logged["model"]); model != "" {
			program += " " + shellescape.Quote(model)
		}
	}
	launch.Command = append([]string{program}, flags...)
	return launch, nil
}

func isMainFlag(name string, before map[string]string) bool {
	return slices.Contains(mainSGLangFlags, name) || strings.HasPrefix(name, "hicache-") && before["enable-hierarchical-cache"] == "true"
}
