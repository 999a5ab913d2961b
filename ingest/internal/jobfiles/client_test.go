package jobfiles

import (
	"testing"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func clientCommand(text string) file {
	return file{kind: artifact.CommandPart, name: "results/benchmark_command.txt", text: text}
}

func TestTheClientsCommandSaysWhetherItUsedTheChatTemplate(t *testing.T) {
	for command, want := range map[string]*diagnosis.Client{
		"aiperf profile --endpoint-type chat --url http://h":        {Setting: "--endpoint-type chat", Chat: true},
		"aiperf profile --endpoint-type completions":                {Setting: "--endpoint-type completions"},
		"python3 bench.py --endpoint=/v1/chat/completions":          {Setting: "--endpoint /v1/chat/completions", Chat: true},
		"python3 bench.py --backend vllm --use-chat-template":       {Setting: "--use-chat-template", Chat: true},
		"python3 bench.py --backend vllm --model some/chat-weights": {Setting: "--backend vllm"},
		"python3 bench.py --model m":                                nil,
	} {
		got := read(minute, clientCommand(command)).Summary
		rt.Same(t, want, got.Client)
		rt.Same(t, nil, got.Launches)
	}
}

func TestWhatTheClientRecordedWinsOverItsCommand(t *testing.T) {
	summary := file{kind: artifact.ClientPart, name: "profile_export_aiperf.json",
		text: `{"input_config": {"endpoint": {"type": "completions"}}}`}
	got := read(minute, clientCommand("aiperf profile --endpoint-type chat"), summary).Summary.Client
	rt.Same(t, &diagnosis.Client{Setting: "endpoint type completions"}, got)

	shared := minute
	shared.Unproven = true
	rt.Same(t, nil, read(shared, clientCommand("aiperf profile --endpoint-type chat")).Summary.Client)
}

func TestALogThatListsOnlyItsEnvironmentAddsItToTheCommand(t *testing.T) {
	log := logFile("server.log", "SGLANG_SIMULATE_ACC_LEN=2.49", "TLLM_SPEC_DECODE_FORCE_NUM_ACCEPTED_TOKENS=1.49", "starting")
	launches := read(minute, commandFile("python3 -m sglang.launch_server --tp 8"), log).Summary.Launches
	rt.Same(t, map[string]string{"SGLANG_SIMULATE_ACC_LEN": "2.49", "TLLM_SPEC_DECODE_FORCE_NUM_ACCEPTED_TOKENS": "1.49"},
		launches[0].Env())
	rt.Same(t, nil, read(minute, log).Summary.Launches)
}
