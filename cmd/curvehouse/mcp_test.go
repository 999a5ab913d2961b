package main

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/curvehouse/curvehouse/cmd/curvehouse/internal/rig"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

type agent struct {
	*sdk.ClientSession
	t *testing.T
}

func connect(t *testing.T, transport sdk.Transport) agent {
	t.Helper()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	must(t, err)
	t.Cleanup(func() { must(t, session.Close()) })
	return agent{ClientSession: session, t: t}
}

// onStdio starts `curvehouse mcp` as an agent's client would.
func (w *world) onStdio() agent {
	command := exec.Command(w.binary, "mcp")
	for name, value := range w.env {
		command.Env = append(command.Env, name+"="+value)
	}
	return connect(w.t, &sdk.CommandTransport{Command: command, TerminateDuration: patience})
}

func (a agent) call(tool, arguments string, fails bool, parts ...string) {
	a.t.Helper()
	answer, err := a.CallTool(a.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	must(a.t, err)
	text := answer.Content[0].(*sdk.TextContent).Text
	if answer.IsError != fails || (answer.StructuredContent == nil) != fails {
		a.t.Errorf("%s %s: IsError is %v: %.500s", tool, arguments, answer.IsError, text)
	}
	contains(a.t, text, parts...)
}

// callsEveryTool fails if the server offers one that has no call here.
func (a agent) callsEveryTool(point string, hasSQL bool) {
	a.t.Helper()
	calls := map[string][]string{
		"find_runs":  {`{"pr": 200}`, `"id":"200"`, `"verdict":"better"`, `/pulls/200"`},
		"review":     {`{"run": "200"}`, `"change_pct":50`, `"baseline_run_id":"100"`, `/runs/200"`},
		"signoff":    {`{"run": "200"}`, `has 4 points on its frontier`, `"status":"unknown"`},
		"explain":    {`{"point": "` + point + `"}`, `--max-num-seqs 16`},
		"compare":    {`{"target": 80, "runs": ["200"]}`, `"tput_per_gpu":3000`, `"tput_per_gpu":2000`, "tok/s/GPU"},
		"curves":     {`{"model": "dsr1"}`, `"y":4000`, `"run_id":"100"`},
		"evals":      {`{"runs": ["200"]}`, `"score":0.96`, `"passed":true`},
		"search_log": {`{"point": "` + point + `", "text": "kv cache"}`, `"matches":1`, "12 GiB"},
	}
	if hasSQL {
		calls["sql"] = []string{`{"query": "SELECT count(*) AS n FROM points"}`, `"columns":["n"]`, `"rows":[["8"]]`}
	}
	offered, err := a.ListTools(a.t.Context(), nil)
	must(a.t, err)
	same(a.t, len(offered.Tools), len(calls))
	for _, tool := range offered.Tools {
		same(a.t, tool.Annotations.ReadOnlyHint && tool.OutputSchema != nil, true)
		a.call(tool.Name, calls[tool.Name][0], false, slices.Concat(calls[tool.Name][1:], []string{`"untrusted"`})...)
	}
}

func TestTheSDKsClientCallsEveryToolOfTheBinaryOverBothTransports(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out building the binary")
	}
	t.Parallel()
	w := newWorld(t)
	var err error
	w.binary, err = rig.Build(t.TempDir())
	must(t, err)
	run := sweep(200, 1.5)
	run.Artifacts = append(run.Artifacts, standin.ServerLog(sweepRows(1.5)[0],
		"INFO 01-01 12:00:00 non-default args: {'model': 'm', 'max_num_seqs': 16}\nKV cache: 12 GiB\n"))
	w.ingest(official(100, 1), run)
	point := w.sql("SELECT id FROM points WHERE run_id = '200' AND conc = 4")

	local := w.onStdio()
	local.callsEveryTool(point, true)
	local.call("sql", `{"query": "DELETE FROM points"}`, true)
	local.call("sql", `{"query": "SELECT * FROM read_text('`+tempFile(t, "secret", []byte("x"))+`')"}`, true)
	local.call("sql", `{"query": "SELECT * FROM range(120) ORDER BY 1", "page": 2}`, false, `"rows":[["50"],`, `["99"]]`, `"more":true`)
	local.call("sql", `{"query": "SELECT 'a' || chr(917569) || chr(10) || 'b'"}`, false, `"rows":[["a b"]]`) // a tag character hides text
	local.call("sql", `{"query": "SELECT uuid '00000000-0000-0000-0000-00000000000a', INTERVAL 2 DAY, ['nan'::FLOAT]"}`, false,
		`"rows":[["00000000-0000-0000-0000-00000000000a","2 days","[\"NaN\"]"]]`)
	local.call("review", `{"run": "999"}`, true, "999")

	// An agent that is idle does not hold the data folder, and goes on through a server that takes it.
	_, s := w.startServer()
	local.callsEveryTool(point, true)
	connect(t, &sdk.StreamableClientTransport{Endpoint: s.url + "/mcp"}).callsEveryTool(point, false)
	w.elsewhere().with("CURVEHOUSE_SERVER="+s.url).onStdio().callsEveryTool(point, false)
	same(t, string(w.runs()["200"].State), "unofficial")
}

func TestMCPMakesNoWarehouseInAFolderOfItsClientsChoosing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	same(t, strings.Contains(w.fails("mcp"), "there is no data folder"), true)
}
