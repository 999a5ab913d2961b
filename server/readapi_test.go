package server_test

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

// Fields are name:kind, where s is a string, n a number, b a boolean, o an
// object and a an array. A closing ? allows null.
const (
	baseFields   = "model:s hardware:s framework:s precision:s spec_method:s disagg:b "
	configFields = baseFields + "is_multinode:b prefill_tp:n prefill_ep:n prefill_dp_attention:b " +
		"prefill_num_workers:n decode_tp:n decode_ep:n decode_dp_attention:b " +
		"decode_num_workers:n num_prefill_gpu:n num_decode_gpu:n "
	rowFields = configFields + "benchmark_type:s offload_mode:s isl:n? osl:n? conc:n image:s? metrics:o workers:a? " +
		"date:s run_url:s? workflow_run_id:s run_started_at:s? " +
		"recipe_fingerprint:s? curve_date:s curve_workflow_run_id:s curve_run_started_at:s "
	evalFields = configFields + "config_id:n task:s date:s conc:n? metrics:o timestamp:s run_url:s? "
)

// rows gives a route's array, or the one under a member of its object.
func (s *site) rows(path, member string) (rows []object) {
	s.t.Helper()
	if member == "" {
		return decode[[]object](s.get(path))
	}
	must(0, json.Unmarshal(decode[map[string]json.RawMessage](s.get(path))[member], &rows))
	return rows
}

func (s *site) evalOfPreview() string {
	return column(s.rows("/api/unofficial-run?runId=201", "evaluations"), "eval_id")
}

func TestRoutesHaveTheOldFields(t *testing.T) {
	s := world(t)
	kinds := map[byte]string{'"': "s", 't': "b", 'f': "b", '{': "o", '[': "a", 'n': "?"}
	for _, c := range [][3]string{
		{"v1/benchmarks?model=DeepSeek-R1-0528", "", rowFields + "id:s"},
		{"v1/benchmarks?model=Kimi-K2.5", "", rowFields + "id:s"},
		{"v1/benchmarks/history?model=Kimi-K2.5&benchmarkType=agentic_traces", "", rowFields + "id:s"},
		{"v1/runs/201/points", "", rowFields + "id:s gpus:n"},
		{"v1/availability", "", baseFields + "isl:n? osl:n? benchmark_type:s date:s"},
		{"v1/workflow-info?date=2026-03-10", "runs", "github_run_id:s name:s conclusion:s run_attempt:n html_url:s? created_at:s date:s"},
		{
			"v1/workflow-info?date=2026-03-10",
			"changelogs",
			"workflow_run_id:s date:s base_ref:s head_ref:s config_keys:a description:s pr_link:s?",
		},
		{"v1/workflow-info?date=2026-03-10", "configs", baseFields + "isl:n? osl:n?"},
		{"v1/workflow-info?date=2026-03-10", "runConfigs", baseFields + "github_run_id:s run_started_at:s html_url:s? head_sha:s?"},
		{"v1/evaluations", "", evalFields + "id:s"},
		{
			"v1/eval-samples?eval_result_id=" + s.evalOfPreview(),
			"samples",
			"docId:n prompt:s? target:s? response:s? rawResponse:s? demonstrations:a? passed:b? score:n? metrics:o",
		},
		{"v1/reliability", "", "hardware:s date:s n_success:n total:n"},
		{
			"v1/submissions",
			"summary",
			baseFields + "is_multinode:b num_prefill_gpu:n num_decode_gpu:n prefill_tp:n prefill_ep:n decode_tp:n decode_ep:n date:s " +
				"total_datapoints:n distinct_sequences:n distinct_concurrencies:n max_concurrency:n image:s?",
		},
		{"v1/submissions", "volume", "date:s hardware:s datapoints:n"},
		{"v1/latest-images", "", baseFields + "isl:n? osl:n? image:s date:s"},
		{
			"v1/tco-feed?model=dsr1&tiers=50,500",
			"rows",
			"hardware:s workload:s tier:n output_tput_per_gpu:n boundary:s frontier_points:n frontier_min_interactivity:n " +
				"frontier_max_interactivity:n latest_date:s oldest_frontier_date:s is_interpolated:b evidence_date:o?",
		},
		{
			"v1/tco-feed?model=dsr1&view=scores",
			"rows",
			"hardware:s score:n workload_scores:o workloads_covered:n unreachable_tiers:n clamped_tiers:n latest_date:s " +
				"oldest_frontier_date:s",
		},
		{
			"unofficial-run?runId=201,203",
			"runInfos",
			"id:n name:s branch:s sha:s createdAt:s url:s conclusion:s status:s isNonMainBranch:b",
		},
		{"unofficial-run?runId=201,203", "benchmarks", rowFields + "id:n"},
		{"unofficial-run?runId=201,203", "evaluations", evalFields + "id:n"},
		{"v1/runs", "runs", "id:s state:s attempt:n status:s conclusion:s date:s points:n evals:n rows:o problems:a"},
		{
			"v1/runs/201/review",
			"curves",
			"model:s scenario:s series:s precision:s verdict:s change_pct:n thirds_pct:a baseline_run_id:s points_added:a points_lost:a",
		},
	} {
		rows := s.rows("/api/"+c[0], c[1])
		if len(rows) == 0 {
			t.Errorf("%s has no %s rows", c[0], c[1])
		}
		for _, row := range rows {
			for field := range strings.FieldsSeq(c[2]) {
				name, allowed, _ := strings.Cut(field, ":")
				value, present := row[name]
				kind, known := kinds[must(json.Marshal(value))[0]]
				if !known {
					kind = "n"
				}
				if !present || !strings.Contains(allowed, kind) {
					t.Errorf("%s: %s is %v", c[0], field, value)
				}
			}
		}
	}
}

func TestRoutesChooseAndOrderRows(t *testing.T) {
	s := world(t)
	const benchmarks = "benchmarks?model=DeepSeek-R1-0528"
	samples := "eval-samples?eval_result_id=" + s.evalOfPreview()
	// Each case gives a route, a member, a field, and the field's values with repeats run together.
	for _, c := range [][4]string{
		{benchmarks, "", "run_id", "102 103"},
		{benchmarks, "", "hardware", "b200 gb200 h200 mi355x"},
		{benchmarks + "&date=2026-03-09", "", "conc", "4 16 64 4 16 64"},
		{benchmarks + "&date=2026-03-09&exact=true", "", "run_id", ""},
		{benchmarks + "&date=2026-03-01&exact=true", "", "run_id", "101"},
		{benchmarks + "&date=2026-03-10&runId=102", "", "run_id", "102 101"},
		{benchmarks + "&date=2026-03-10&runId=999", "", "run_id", "102 103"},
		{benchmarks + "&runId=101", "", "run_id", "102 103"},
		{benchmarks + "&runId=101&exactRun=true", "", "run_id", "101"},
		{benchmarks + "&runId=201&exactRun=true", "", "run_id", ""},
		{benchmarks + "&runId=x&exactRun=true", "", "run_id", "102 103"},
		{benchmarks + "&view=calculator&sequence=1k/1k", "", "hardware", "h200"},
		{benchmarks + "&powerValid=strictV2", "", "run_id", ""},
		{"benchmarks?model=Kimi-K2.5", "", "isl", "null"},
		{"benchmarks?model=Kimi-K2.5", "", "run_started_at", "2026-03-12 08:30:00+00"},
		{"benchmarks/history?model=dsr1&isl=8192&osl=1024", "", "run_id", "101 102 103"},
		{"availability", "", "date", "2026-03-01 2026-03-10 2026-03-12"},
		{"workflow-info?date=2026-03-10", "runs", "created_at", "2026-03-10T08:30:00Z 2026-03-10T16:30:00Z"},
		{"workflow-info?date=2026-03-10&benchmarkType=agentic_traces", "runs", "github_run_id", ""},
		{"workflow-info?date=2026-03-20", "runs", "github_run_id", ""},
		{"evaluations", "", "date", "2026-03-15 2026-03-01"},
		{"evaluations", "", "hardware", "b200 mi355x"},
		{"reliability", "", "date", "2026-03-10 2026-03-01"},
		{"latest-images", "", "model", "dsr1 gptoss120b kimik2.5"},
		{samples + "&filter=passed&offset=1&limit=2", "samples", "docId", "3 6"},
		{samples + "&filter=passed&doc_id=5&limit=2", "samples", "docId", "4 5"},
		{samples + "&offset=99", "samples", "docId", ""},
		{
			"tco-feed?model=dsr1&date=2026-03-01&tiers=10,60,500",
			"rows",
			"boundary",
			"clamped_low interpolated unreachable clamped_low interpolated unreachable",
		},
		{"tco-feed?model=dsr1&date=2026-03-01&tiers=60,500", "rows", "output_tput_per_gpu", "222.222 0 177.778 0"},
		// (3 × 222.222 + 111.111) ÷ 4 × (1 + 0.5 × 8), over the one workload with data.
		{"tco-feed?model=dsr1&date=2026-03-01&tiers=60,100&weights=3,1&alpha=0.5&view=scores", "rows", "score", "972.221 777.779"},
		{"runs?state=official&from=2026-03-10&to=2026-03-12", "runs", "id", "104 103 102"},
		{"runs?state=retracted", "runs", "reason", "wrong clocks"},
	} {
		var values []string
		for _, row := range s.rows("/api/v1/"+c[0], c[1]) {
			values = append(values, strings.ReplaceAll(text(row[c[2]]), `\u002b`, "+"))
		}
		same(t, c[0]+" "+c[2], list(slices.Compact(values)...), c[3])
	}
	summary, volume := strings.Fields(
		column(s.rows("/api/v1/submissions", "summary"), "date"),
	), strings.Fields(
		column(s.rows("/api/v1/submissions", "volume"), "date"),
	)
	slices.Reverse(summary)
	same(t, "submissions fall and their volume rises by date", slices.IsSorted(summary) && slices.IsSorted(volume), true)
	same(t, "the first day's volume", s.rows("/api/v1/submissions", "volume")[0], object{
		"date":       "2026-03-01",
		"hardware":   "b200",
		"datapoints": 3.0,
	})
	s.get("/api/v1/benchmarks/history?model=dsr1&isl=8192&osl=1024").says("median_ttft").omits("mean_ttft", "std_e2el")
	s.get("/api/v1/" + samples).says(`"total":30,"passedTotal":10,"failedTotal":20,"offset":0,"source":"db"`)
	s.get("/api/v1/server-log?id=" + s.firstPoint("201")).says(`{"id":` + s.firstPoint("201") + `,"serverLog":"starting`)
	s.get("/api/v1/tco-feed?model=dsr1&view=scores&format=csv").says("hardware,score,score_1024x1024,score_8192x1024,workloads_covered")
	s.get("/api/v1/runs/201/review?format=markdown&baseline=101").says("+50")
}

func TestRoutesRefuseInTheOldWords(t *testing.T) {
	s := world(t)
	const badDate = "Invalid date format (YYYY-MM-DD required)"
	for status, cases := range map[int]map[string]string{
		http.StatusBadRequest: {
			"v1/benchmarks":                                "Unknown model",
			"v1/benchmarks?model=x":                        "Unknown model",
			"v1/benchmarks?model=dsr1&date=1":              badDate,
			"v1/benchmarks?model=dsr1&view=calculator":     "Unknown calculator sequence",
			"v1/benchmarks?model=dsr1&powerValid=1":        "Unknown powerValid filter",
			"v1/benchmarks/history?model=dsr1&isl=1":       "model, isl, and osl are required",
			"v1/benchmarks/history?model=x&isl=1&osl=1":    "Unknown model",
			"v1/workflow-info":                             badDate,
			"v1/eval-samples?eval_result_id=0":             "eval_result_id is required and must be a positive integer",
			"v1/eval-samples?eval_result_id=1&filter=x":    "filter must be one of: all, passed, failed",
			"v1/eval-samples?eval_result_id=1&doc_id=-1":   "doc_id must be a non-negative integer",
			"v1/server-log":                                "id is required (benchmark_result_id)",
			"v1/tco-feed?model=x":                          "Unknown model",
			"v1/tco-feed?workloads=1x":                     "Invalid workloads — expected …",
			"v1/tco-feed?workloads=1x1,1x1":                "Invalid workloads — expected …",
			"v1/tco-feed?tiers=0":                          "Invalid tiers — expected …",
			"v1/tco-feed?date=x":                           "Invalid date — expected …",
			"v1/tco-feed?format=x":                         "Invalid format — expected …",
			"v1/tco-feed?view=x":                           "Invalid view — expected …",
			"v1/tco-feed?view=scores&weights=1":            "Invalid weights — expected …",
			"v1/tco-feed?view=scores&workload_weights=0,0": "Invalid workload_weights — expected …",
			"v1/tco-feed?view=scores&alpha=11":             "Invalid alpha — expected …",
			"unofficial-run":                               "runId must be provided",
			"unofficial-run?runId=1,x":                     "runId must be a comma-separated list of numeric values",
			"v1/runs?state=x":                              "bad parameter state…",
			"v1/runs/201/review?baseline=x":                "bad parameter baseline…",
			"v1/runs/201/review?format=csv":                "bad parameter format…",
			"v1/export?table=x":                            "bad parameter table…",
			"v1/export?format=x":                           "bad parameter format…",
			"v1/export?run=999":                            "bad parameter run…",
			"v1/export?from=2026-03-02&to=2026-03-01":      "bad parameter from…",
			"v1/export?state=official,staged":              "bad parameter state…",
		},
		http.StatusNotFound: {
			"v1/eval-samples?eval_result_id=1&doc_id=1": "Sample not found",
			"v1/server-log?id=1":                        "Not found",
			"unofficial-run?runId=201,999":              "GitHub API error for runId 999: …",
			"v1/runs/999/points":                        "…",
			"v1/runs/x/review":                          "…",
			"v1/snapshot":                               "SQL is for the local user…",
			"v1/nothing":                                "Not Found",
			"":                                          "Not Found",
		},
	} {
		for route, want := range cases {
			r := s.get("/api/" + route)
			var body map[string]string
			err := json.Unmarshal(r.Body.Bytes(), &body)
			start, open := strings.CutSuffix(want, "…")
			if got := body["error"]; err != nil || r.Code != status || len(body) != 1 ||
				got != want && (!open || !strings.HasPrefix(got, start)) {
				t.Errorf("%s answers %d %.200s, want %d %s", route, r.Code, r.Body, status, want)
			}
		}
	}
	s.post("/api/v1/benchmarks", "").is(http.StatusMethodNotAllowed).says(`{"error":`)
}

// operation is what the OpenAPI document promises of one route.
type operation struct {
	Parameters []struct {
		Name     string
		Required bool
		Schema   *jsonschema.Schema
	}
	RequestBody content
	Responses   map[string]content
}

type content struct {
	Content map[string]struct{ Schema *jsonschema.Schema }
}

// operations gives the document's operations by path and method.
func (s *site) operations() map[string]map[string]operation {
	return decode[struct {
		Paths map[string]map[string]operation
	}](s.get("/api/openapi.json")).Paths
}

func (r reply) keeps(op operation) {
	r.t.Helper()
	response, listed := op.Responses[text(r.Code)]
	if !listed {
		response = op.Responses["default"]
	}
	var body any
	must(0, json.Unmarshal(r.Body.Bytes(), &body))
	if err := must(response.Content["application/json"].Schema.Resolve(nil)).Validate(body); err != nil {
		r.t.Errorf("%s: %.600v", r.path, err)
	}
}

func TestChangesAnswerAsTheOpenAPIDocumentSays(t *testing.T) {
	source := httptest.NewServer(world(t).server)
	defer source.Close()
	s := newSite(t)
	s.github.AddRun(preview(1, results(sweep(1))))
	s.github.AddRun(official(2, march(1, 8), results(sweep(1))))
	paths := s.operations()
	s.addCorrectedRun()
	for _, call := range []struct{ path, query, body string }{
		{"runs/{id}/use-artifacts", "reason=x", ""},
		{"runs/{id}/use-source", "", ""},
		{"runs/{id}/ingest", "", ""},
		{"prune", "before=2999-01-01", ""},
		{"runs/{id}/stage", "", ""},
		{"runs/{id}/unstage", "", ""},
		{"runs/{id}/publish", "", ""},
		{"runs/{id}/retract", "reason=x", ""},
		{"runs/{id}/restore", "", ""},
		{"sync", "since=2026-03-01", ""},
		{"verify", "", ""},
		{"mirror", "url=" + source.URL, ""},
		{"imports", "run_id=77&as=official", string(standin.RowsJSON(sweep(2)...))},
		{"runs/{id}/redate", "date=2026-03-01", ""},
		{"dispatches", "", `{"event_type": "ingest-results", "client_payload": {"run-id": "2"}}`},
	} {
		path := "/api/v1/" + call.path
		address := strings.NewReplacer("{id}/use", correctedRun+"/use", "{id}/redate", "77/redate", "{id}", "1").Replace(path)
		address += "?" + call.query
		s.post(address, "").is(http.StatusUnauthorized).keeps(paths[path]["post"])
		answer := s.send(http.MethodPost, address, strings.NewReader(call.body), "Authorization", "Bearer "+adminToken)
		same(t, address+" succeeds", answer.Code/100, 2)
		answer.keeps(paths[path]["post"])
		delete(paths, path)
	}
	for path, methods := range paths {
		if _, changes := methods["post"]; changes {
			t.Errorf("%s was not tried", path)
		}
	}
}

func TestAnswersMatchTheOpenAPIDocument(t *testing.T) {
	s := world(t)
	paths := s.operations()
	queries := map[string][]string{
		"/api/v1/benchmarks":         {"model=dsr1", "model=kimik2.5", "model=dsr1&view=calculator&sequence=8k/1k", "model=x"},
		"/api/v1/benchmarks/history": {"model=dsr1&isl=8192&osl=1024"},
		"/api/v1/workflow-info":      {"date=2026-03-10", "date=2020-01-01"},
		"/api/v1/eval-samples":       {"eval_result_id=" + s.evalOfPreview()},
		"/api/v1/server-log":         {"id=" + s.firstPoint("201")},
		"/api/v1/tco-feed":           {"model=dsr1", "model=dsr1&view=scores", "model=dsv4"},
		"/api/unofficial-run":        {"runId=201,203"},
		"/inference":                 {"format=json", "format=json&unofficialRun=201,203", "format=json&g_model=kimik2.5"},
		"/evaluation":                {"format=json", "format=json&unofficialRun=201"},
		"/compare": {
			"format=json", "format=json&compare=7d", "format=json&g_model=dsr1&i_gpus=b200,mi355x&target=10,50,500",
		},
		"/calculator": {"format=json", "format=json&target=10&c_mw=1", "format=json&target=500"},
	}
	for path, methods := range paths {
		op, reads := methods["get"]
		if !reads || path == "/api/v1/export" {
			continue
		}
		var addresses []string
		for _, query := range queries[path] {
			addresses = append(addresses, path+"?"+query)
		}
		if addresses == nil {
			for _, id := range []string{"101", "105", "106", "201", "203"} {
				if strings.Contains(path, "/points/{id}") {
					id = s.firstPoint(id)
				}
				address := strings.NewReplacer("{id}", id, "{number}", "1201").Replace(path)
				if !strings.HasPrefix(path, "/api/") {
					address = as("json", address)
				}
				addresses = append(addresses, address)
			}
		}
		for _, address := range slices.Compact(addresses) {
			r := s.get(address)
			same(t, address+" succeeds", r.Code == http.StatusOK, !strings.HasSuffix(address, "model=x"))
			r.keeps(op)
		}
	}
	same(t, "paths", len(paths), 49)
}

func TestTheOpenAPIDocumentTypesParametersAndBodies(t *testing.T) {
	s := world(t)
	paths := s.operations()
	typeOf := func(path, name string) string {
		for _, op := range paths[path] {
			for _, p := range op.Parameters {
				if p.Name == name {
					return string(must(json.Marshal(p.Schema)))
				}
			}
		}
		return "absent"
	}
	for _, c := range [][3]string{
		{"/api/v1/benchmarks/history", "isl", `{"type":"integer"}`},
		{"/api/v1/benchmarks", "date", `{"type":"string","format":"date"}`},
		{"/api/v1/pulls/{number}", "number", `{"type":"integer"}`},
		{"/api/v1/runs/{id}/publish", "force", `{"type":"boolean"}`},
		{"/calculator", "target", `{"type":"array","items":{"type":"number"}}`},
		{"/inference", "i_spec", `{"type":"array","items":{"type":"string","enum":["mtp","stp"]}}`},
		{"/inference", "format", `{"type":"string","enum":["json","csv"]}`},
	} {
		same(t, c[0]+" "+c[1], typeOf(c[0], c[1]), c[2])
	}
	for _, c := range []struct {
		path, body string
		fits       bool
	}{
		{"/api/v1/dispatches", `{"event_type": "stage-results", "client_payload": {"run-id": 2}}`, true},
		{"/api/v1/dispatches", `{"event_type": "other", "client_payload": {}}`, false},
		{"/api/v1/runs/{id}/retract", `{"reason": "wrong clocks", "point": 7}`, true},
		{"/api/v1/runs/{id}/retract", `{"point": [7]}`, false},
	} {
		var body any
		must(0, json.Unmarshal([]byte(c.body), &body))
		schema := paths[c.path]["post"].RequestBody.Content["application/json"].Schema
		same(t, c.body+" fits", must(schema.Resolve(nil)).Validate(body) == nil, c.fits)
	}
	same(t, "an import's bodies", len(paths["/api/v1/imports"]["post"].RequestBody.Content), 2)
}

func TestEveryChoiceInTheOpenAPIDocumentIsTaken(t *testing.T) {
	s := world(t)
	tried := 0
	for path, methods := range s.operations() {
		if strings.Contains(path, "{") || strings.HasPrefix(path, "/api/") {
			continue
		}
		for _, p := range methods["get"].Parameters {
			choices := p.Schema.Enum
			if p.Schema.Items != nil {
				choices = p.Schema.Items.Enum
			}
			for _, choice := range choices {
				s.get(path + "?format=json&" + p.Name + "=" + text(choice)).is(http.StatusOK)
				tried++
			}
		}
	}
	same(t, "over a hundred were tried", tried > 100, true)
}

func TestReadsAllowOtherOriginsCachingAndCompression(t *testing.T) {
	s := world(t)
	for _, path := range []string{"/api/v1/availability", "/inference?format=json", "/calculator?format=csv", "/api/v1/export"} {
		plain, packed := s.get(path, "Accept-Encoding", "gzip;q=0").is(http.StatusOK), s.get(path, "Accept-Encoding", "br, gzip;q=0.5")
		same(t, path+" unpacked", string(must(io.ReadAll(must(gzip.NewReader(packed.Body))))), plain.Body.String())
		same(t, path+" origins", plain.Header().Get("Access-Control-Allow-Origin"), "*")
		same(
			t,
			path+" preflight",
			s.send(http.MethodOptions, path, nil).is(http.StatusNoContent).Header().Get("Access-Control-Allow-Methods"),
			"GET, HEAD",
		)
		if path != "/api/v1/export" {
			same(t, path+" unchanged", s.get(path, "If-None-Match", plain.Header().Get("ETag")).is(http.StatusNotModified).Body.Len(), 0)
			s.get(path, "If-None-Match", `W/"other"`).is(http.StatusOK)
		}
	}
	same(t, "an error's origins", s.get("/api/v1/nothing").Header().Get("Access-Control-Allow-Origin"), "*")
	same(t, "a page's origins", s.get("/inference").Header().Get("Access-Control-Allow-Origin"), "")
}

func TestExportFilters(t *testing.T) {
	s := world(t)
	for query, want := range map[string]string{
		"to=2026-03-12":                               "101 102 103 104",
		"model=gpt-oss-120b&model=kimi":               "103 104",
		"hardware=MI355X,h200":                        "101 102 103",
		"framework=trtllm":                            "102",
		"run=201,106":                                 "106 201",
		"state=staged":                                "202",
		"state=all&from=2026-03-20":                   "106 201 202 203",
		"table=evals":                                 "101 105",
		"table=evals&state=unofficial":                "201",
		"from=2026-03-10&to=2026-03-10":               "102 103",
		"model=llama70b&hardware=h100&framework=atom": "",
	} {
		fromCSV, fromJSON := map[string]int{}, map[string]int{}
		for _, row := range s.get("/api/v1/export?" + query).csv() {
			fromCSV[row["run_id"]]++
		}
		for _, row := range s.rows("/api/v1/export?format=json&"+query, "") {
			fromJSON[text(row["run_id"])]++
		}
		same(t, query, list(slices.Sorted(maps.Keys(fromCSV))...), want)
		same(t, query+" as JSON", fromJSON, fromCSV)
	}
	for _, param := range []string{"model", "hardware", "framework"} {
		s.get("/api/v1/export?"+param+"="+url.QueryEscape("' or 1")).is(http.StatusBadRequest).says(param, "nothing stored matches")
	}
	s.get("/api/v1/export?format=parquet").is(http.StatusOK).says("PAR1")
}

func TestMirrorOfAnotherCurvehouseHasItsCurves(t *testing.T) {
	t.Parallel()
	source, mirror := newSite(t), newSite(t)
	appended := standin.Changelog(standin.ChangelogEntry{AppendOnly: true, Description: []string{"More points"}})
	source.add(worldRuns()[:5]...)
	source.add(
		official(
			110,
			march(16, 8),
			appended,
			standin.Results(
				standin.FixedRow(128, 6000, 10),
				standin.FixedRow(4, 1300, 100).With(func(r *standin.Row) { r.Fingerprint = "other" }),
			),
		),
		official(111, march(16, 9), appended, standin.Results(standin.FixedRow(256, 7000, 5))),
		official(112, march(17, 9), results(sweep(1, model("newmodel"), on("x999", "vllm")))),
	)
	listener := httptest.NewServer(source.server)
	defer listener.Close()
	mirror.admin("/api/v1/mirror?url=" + listener.URL).is(http.StatusOK).says(`"skipped":[]`)

	same(t, "points of the appended curve", len(mirror.item("/inference?g_model=dsr1", "b200_sglang/fp8@111").Points), 7)
	for _, path := range []string{
		"/inference?g_model=dsr1&i_best=0", "/inference?g_model=dsr1&g_runid=110", "/inference?g_model=kimik2.5",
		"/inference?g_model=newmodel", "/inference?i_seq=1k/1k", "/historical?g_model=dsr1", "/compare", "/evaluation",
		"/reliability?r_range=all-time",
	} {
		withoutIDs := func(s *site) []dataItem {
			items := s.data(path).items()
			for _, item := range items {
				for i := range item.Points {
					item.Points[i].ID = ""
				}
				slices.SortFunc(item.Points, func(a, b dataPoint) int { return int(a.Y - b.Y) })
			}
			return items
		}
		same(t, path, withoutIDs(mirror), withoutIDs(source))
	}
	mirror.admin("/api/v1/mirror?url=" + listener.URL).is(http.StatusOK).says(`"runs":0`)
}
