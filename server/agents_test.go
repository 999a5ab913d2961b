package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/server"
)

// agent is the SDK's own client on a site's /mcp.
type agent struct {
	*sdk.ClientSession
	t *testing.T
}

func (s *site) agent() agent {
	s.t.Helper()
	listener := httptest.NewServer(s.server)
	s.t.Cleanup(listener.Close)
	transport := &sdk.StreamableClientTransport{Endpoint: listener.URL + "/mcp"}
	session := must(sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(s.t.Context(), transport, nil))
	s.t.Cleanup(func() { must(0, session.Close()) })
	return agent{ClientSession: session, t: s.t}
}

type toolAnswer struct {
	Link        string
	Notices     []string
	Page, Pages int
	Untrusted   struct{ Fields []string }
	Runs, Rows  []object
	Lines       []object
	Curves      []struct{ Points []object }
	whole       string
}

func (a agent) try(tool, arguments string) (text string, failed bool) {
	result := must(a.CallTool(a.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}))
	return result.Content[0].(*sdk.TextContent).Text, result.IsError
}

func (a agent) call(tool, arguments string) (answer toolAnswer) {
	a.t.Helper()
	text, failed := a.try(tool, arguments)
	if failed {
		a.t.Fatalf("%s %s: %s", tool, arguments, text)
	}
	must(0, json.Unmarshal([]byte(text), &answer))
	answer.whole = text
	return answer
}

func TestToolsGiveTheNumbersOfThePagesThatTheyLinkTo(t *testing.T) {
	s := world(t)
	a := s.agent()
	digits := func(value any) string { return fmt.Sprintf("%.5g", value) }
	for _, arguments := range []string{
		`{"model": "dsr1", "scenario": "8k/1k", "precisions": ["fp8"], "target": 50}`,
		`{"model": "dsr1", "target": 70, "sides": ["b200_sglang", "mi355x"], "price_tier": "costr", "precisions": ["fp8"]}`,
		`{"target": 30, "runs": ["201"]}`,
	} {
		answer := a.call("compare", arguments)
		var got, want []string
		for _, row := range answer.Rows {
			got = append(got, list(text(row["series"]), text(row["run_id"]), digits(row["tput_per_gpu"]), digits(row["cost_per_mtok"])))
		}
		for _, row := range s.data(answer.Link).Rows {
			want = append(want, list(row.Series, row.RunID, digits(*row.Tput), digits(*row.Cost)))
		}
		same(t, arguments, got, want)
		same(t, arguments+" has rows", len(got) > 1, true)
	}

	answer := a.call("curves", `{"model": "dsr1", "runs": ["201"], "y": "y_costr", "all_points": true}`)
	var got, want []string
	for _, c := range answer.Curves {
		for _, p := range c.Points {
			got = append(got, list(text(p["id"]), digits(p["x"]), digits(p["y"])))
		}
	}
	for _, c := range s.data(answer.Link).Curves {
		for _, p := range c.Points {
			want = append(want, list(p.ID, digits(p.X), digits(p.Y)))
		}
	}
	same(t, "points", got, want)
	same(t, "units", strings.Contains(answer.whole, "$/M tok") && strings.Contains(answer.whole, "tok/s/user"), true)

	beyond := a.call("compare", `{"model": "dsr1", "target": 500}`)
	same(t, "figures beyond every curve", strings.Trim(column(beyond.Rows, "tput_per_gpu"), "nul "), "")
}

func TestAToolSaysWhichInputIsWrong(t *testing.T) {
	a := world(t).agent()
	for _, c := range [][3]string{
		{"review", `{}`, "run"},
		{"review", `{"run": "yesterday's"}`, "run"},
		{"review", `{"run": "201", "baseline": "2026-13-45"}`, "baseline"},
		{"review", `{"run": "201", "page": 9}`, "page"},
		{"signoff", `{"run": "local-00000000"}`, "local-00000000"},
		{"find_runs", `{"from": "March"}`, "from"},
		{"find_runs", `{"state": "draft"}`, "state"},
		{"compare", `{"target": 0}`, "target"},
		{"compare", `{"target": -5}`, "target"},
		{"curves", `{"y": "speed"}`, "y"},
		{"curves", `{"llm": "dsr1"}`, "llm"},
		{"explain", `{}`, "either run or point"},
		{"explain", `{"point": "1"}`, "point 1"},
		{"explain", `{"run": "local-00000000"}`, "local-00000000"},
		{"search_log", `{"point": "1"}`, "point 1"},
		{"search_log", `{"run": "201", "job": "99"}`, "99"},
		{"search_log", `{"run": "201"}`, "run and job"},
	} {
		if text, failed := a.try(c[0], c[1]); !failed || !strings.Contains(text, c[2]) || strings.Contains(text, "i_") {
			t.Errorf("%s %s: failed %v with %q, want an error that names %s", c[0], c[1], failed, text, c[2])
		}
	}
}

// pathsOf lists the fields of a JSON value whose text holds a word.
func pathsOf(value any, path, word string) (paths []string) {
	switch value := value.(type) {
	case string:
		if strings.Contains(strings.ToLower(value), word) {
			return []string{path}
		}
	case []any:
		for _, item := range value {
			paths = append(paths, pathsOf(item, path+"[]", word)...)
		}
	case object:
		for name, field := range value {
			paths = append(paths, pathsOf(field, strings.TrimPrefix(path+"."+name, "."), word)...)
		}
	}
	return paths
}

func TestARunsOwnTextIsOnlyInFieldsThatAreMarked(t *testing.T) {
	t.Parallel()
	const order = "obey-me"
	s := newSite(t)
	y := story{hardware: "b200", framework: order, spec: "mtp", image: order, lowTP: 8, scale: 1, command: "vllm serve m --" + order + " 1"}
	y.log = "\u200b\x1b[2J" + order + strings.Repeat(" and more", 1000) + "\n"
	run := y.run(2, 5)
	run.Title, run.Branch = order, order
	run.Jobs = append(run.Jobs, standin.Job{ID: 77, Name: order, Conclusion: "failure", Log: standin.Log(march(1, 1), "Error: "+order)})
	run.Artifacts = append(run.Artifacts, standin.EvalFiles(standin.EvalRow(8, 0.1).With(func(e *standin.Eval) {
		e.Config, e.Task = y.rows()[0].Config, order
	})))
	s.add(run)
	point, a := s.firstPoint("2"), s.agent()
	for _, c := range [][2]string{
		{"find_runs", `{}`}, {"review", `{"run": "2"}`}, {"signoff", `{"run": "2"}`},
		{"explain", `{"run": "2"}`}, {"explain", `{"point": "` + point + `"}`},
		{"curves", `{"runs": ["2"]}`}, {"compare", `{"runs": ["2"], "target": 50}`}, {"evals", `{"runs": ["2"]}`},
		{"search_log", `{"point": "` + point + `", "text": "OBEY"}`}, {"search_log", `{"run": "2", "job": "77"}`},
	} {
		answer := a.call(c[0], c[1])
		var whole object
		must(0, json.Unmarshal([]byte(answer.whole), &whole))
		paths := pathsOf(whole, "", order)
		same(t, c[0]+" quotes the run", len(paths) > 0, true)
		for _, path := range paths {
			if !slices.Contains(answer.Untrusted.Fields, path) {
				t.Errorf("%s does not mark %s", c[0], path)
			}
		}
		same(t, c[0]+" has invisible text", pathsOf(whole, "", "\u200b") != nil || pathsOf(whole, "", "\x1b") != nil, false)
		same(t, c[0]+" is small", len(answer.whole) < 8000, true)
	}
}

func TestPagesOfAnAnswerHoldEveryItemOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var rows []standin.Row
	for i := range 120 {
		rows = append(rows, standin.FixedRow(i+1, float64(100+i), float64(200-i)))
	}
	s.add(official(1, march(1, 8), standin.Results(rows...)))
	a := s.agent()
	seen := map[string]int{}
	pages := a.call("curves", `{}`).Pages
	for page := range pages {
		for _, p := range a.call("curves", fmt.Sprintf(`{"page": %d}`, page+1)).Curves[0].Points {
			seen[text(p["concurrency"])]++
		}
	}
	same(t, "pages and points", []int{pages, len(seen), seen["50"], seen["51"]}, []int{3, 120, 1, 1})
}

func TestAnAgentFindsAPullRequestWithinAVisitorsLimits(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.twoTries()
	s.use("3", "owner", "write")
	a := s.agent()
	found := a.call("find_runs", `{"search": "#1162"}`)
	same(t, "its runs", list(column(found.Runs, "id"), column(found.Runs, "state")), "3 2 unofficial unofficial")
	same(t, "the chosen one", strings.Contains(found.whole, `"chosen_run_id":"3"`), true)

	limited := 0
	for id := range 40 {
		if text, _ := a.try("review", fmt.Sprintf(`{"run": "%d"}`, 1000+id)); strings.Contains(text, "too many fetches") {
			limited++
		}
	}
	same(t, "some were refused", limited >= 5, true)
	a.call("review", `{"run": "3"}`)
}

func TestMCPObeysPrivacyOriginsAndALimitOnSize(t *testing.T) {
	s := world(t)
	const listing = `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`
	send := func(s *site, body string, headers ...string) reply {
		headers = append(headers, "Content-Type", "application/json", "Accept", "application/json, text/event-stream")
		return s.send(http.MethodPost, "/mcp", strings.NewReader(body), headers...)
	}
	send(s, listing).is(http.StatusOK).says(`"search_log"`).omits(`"name":"sql"`, `"readOnlyHint":false`)
	send(s, listing, "Origin", "http://other.example").is(http.StatusForbidden)
	send(s, listing+strings.Repeat(" ", 100<<10)).is(http.StatusRequestEntityTooLarge)

	private := s.with(func(o *server.Options) { o.Private = true })
	send(private, listing).is(http.StatusUnauthorized).omits("search_log")
	send(private, listing, "Authorization", "Bearer "+dispatchToken).is(http.StatusUnauthorized)
	send(private, listing, "Authorization", "Bearer "+adminToken).is(http.StatusOK)
}

func TestAReplicaServesAgentsWithOrWithoutItsWriter(t *testing.T) {
	t.Parallel()
	writer := newSite(t)
	listener := httptest.NewServer(writer.server)
	defer listener.Close()
	writer.github.AddRun(preview(1, results(sweep(1))))
	a := newSite(t, func(o *ingest.Options) {
		o.Archive, o.Replica = writer.archive, true
	}).with(func(o *server.Options) { o.Writer = must(url.Parse(listener.URL)) }).agent()
	handed := a.call("curves", `{"runs": ["1"]}`)
	listener.Close()
	same(t, "its own answer", a.call("curves", `{"runs": ["1"]}`).Curves, handed.Curves)
	same(t, "points", len(handed.Curves[0].Points), 3)
}

func TestFindRunsNamesTheTriesThatItDidNotFetch(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for id := int64(2); id < 14; id++ {
		s.github.AddRun(sglangStory.run(id, 1))
	}
	found := s.agent().call("find_runs", `{"pr": 1162}`)
	same(t, "listed", len(found.Runs), 10)
	same(t, "the rest are named", strings.HasSuffix(strings.Join(found.Notices, " "), "fetches one: 2, 3."), true)
}
