package server_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

const correctedRun = "9"

// addCorrectedRun mirrors a run of sweep(1) from a dashboard that calls its
// framework atom and has purged concurrency 16, and then ingests it.
func (s *site) addCorrectedRun() {
	var rows []object
	for i, own := range sweep(1) {
		if own.Conc != 16 {
			rows = append(rows, object{
				"id":              427 + i,
				"model":           "dsr1",
				"hardware":        "b200",
				"framework":       "atom",
				"precision":       "fp8",
				"spec_method":     "none",
				"disagg":          false,
				"is_multinode":    false,
				"prefill_tp":      8,
				"prefill_ep":      1,
				"decode_tp":       8,
				"decode_ep":       1,
				"num_prefill_gpu": 8,
				"num_decode_gpu":  8,
				"isl":             8192,
				"osl":             1024,
				"conc":            own.Conc,
				"date":            "2026-02-01",
				"run_url":         "https://github.com/" + standin.Repo + "/actions/runs/9/attempts/1",
				"metrics":         object{"tput_per_gpu": own.Throughput, "median_intvty": own.Interactivity},
			})
		}
	}
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "benchmarks") || strings.HasSuffix(r.URL.Path, "availability") {
			must(0, json.NewEncoder(w).Encode(rows))
		} else {
			http.NotFound(w, r)
		}
	}))
	defer source.Close()
	s.admin("/api/v1/mirror?url=" + source.URL).is(http.StatusOK)
	s.get("/points/427").is(http.StatusOK).says("concurrency 4")
	s.add(official(9, march(1, 0), results(sweep(1))))
}

func TestCorrectionsAreShownAndCanBeReversed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.addCorrectedRun()
	s.shows("/inference", "b200_atom/fp8@9")
	same(t, "points", len(s.item("/inference", "b200_atom/fp8@9").Points), 2)
	page := s.get("/runs/9").
		says("and not its own artifacts, in 4 places", "framework sglang", "framework atom", "purged", "2000 tok/s/GPU on 8 GPUs")
	s.get(page.href("dsr1 b200_atom fp8 8k/1k, TP8, concurrency 16")).
		says("withdrawn", "purged", "absent", "framework atom, for other points of its series")
	s.get(s.get("/inference/agentic/429").is(http.StatusFound).Header().Get("Location")).
		says("concurrency 64", "relabelled", "results_bmk").
		omits("for other points")

	s.admin("/api/v1/runs/9/use-artifacts").is(http.StatusBadRequest).says("needs a reason")
	s.admin("/api/v1/runs/9/use-artifacts?reason=it+was+SGLang").is(http.StatusOK).says(`"overruled":true`)
	same(t, "points", len(s.item("/inference", "b200_sglang/fp8@9").Points), 3)
	s.get("/runs/9").says("by a maintainer's choice", "use-artifacts", "it was SGLang").omits("and not its own artifacts")
	s.get("/points/429").says("SGLang", "shown as in the artifacts")
}

func TestTheCatalogsModelIsTheDefaultOnlyWhileItHasRecentResults(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(official(1, march(1, 0), results(sweep(1, model("dsv4")))),
		official(2, march(20, 0), results(sweep(1, model("dsv41flash")), sweep(1, model("dsv41flash"), on("h200", "vllm")), sweep(1))))
	s.shows("/inference", "b200_sglang/fp8@1")
	s.add(official(3, march(45, 0), results(sweep(2))))
	s.shows("/inference", "b200_sglang/fp8@2 h200_vllm/fp8@2")
	s.add(official(4, march(46, 0), results(sweep(1, model("dsv4")))))
	s.shows("/inference", "b200_sglang/fp8@4")
}

func TestLatestImagesSayWhichKindOfBenchmarkRanThem(t *testing.T) {
	kinds := map[string]string{}
	for _, row := range decode[[]object](world(t).get("/api/v1/latest-images")) {
		kinds[text(row["model"])] = text(row["benchmark_type"])
	}
	same(t, "kinds", kinds, map[string]string{"dsr1": "single_turn", "gptoss120b": "single_turn", "kimik2.5": "agentic_traces"})
}

func TestReplicasChangeOnlyTheirOwnConfigIDsAndSurviveAnExport(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const eval = `{"hw": "b200", "model_prefix": "dsr1", "framework": "sglang", "precision": "fp8", "spec_decoding": "none", ` +
		`"conc": 4, "task": "gsm8k", "em_strict": 0.9, `
	s.upload("as=official", []byte("["+eval+`"tp": 8, "ep": 1}, `+eval+`"tp": 1, "dp_size": 8}, `+eval+`"tp": 1, "num_gpus": 8}]`)).
		is(http.StatusOK)
	ids := map[string]bool{}
	for _, row := range decode[[]object](s.get("/api/v1/evaluations")) {
		ids[text(row["config_id"])] = true
	}
	const releasedIDOfTP8 = "1087554354126916"
	same(t, "three IDs", len(ids), 3)
	same(t, "the released ID", ids[releasedIDOfTP8], true)

	replicated := standin.FixedRow(4, 100, 50).With(func(r *standin.Row) {
		r.TP, r.Extra = 1, []standin.Metric{{Name: "dp_size", Value: 8}}
	})
	s.upload("as=official", standin.RowsJSON(replicated)).is(http.StatusOK)
	for _, format := range []string{"csv", "json", "parquet"} {
		other := newSite(t)
		other.upload("as=official", s.get("/api/v1/export?format="+format).Body.Bytes()).is(http.StatusOK)
		other.get("/points/"+s.firstPoint(text(decode[[]object](s.get("/api/v1/export?format=json"))[0]["run_id"]))).
			says("TP1/DP8", "8 GPUs")
	}
}

func TestALinkOpensOnTheTaskThatCouldNotRun(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	other := standin.EvalRow(4, 0.8).With(func(e *standin.Eval) { e.Task = "gpqa" })
	s.add(official(1, march(1, 0), standin.EvalResults(standin.EvalRow(4, 0.96), other)),
		preview(2, standin.EvalResults(standin.EvalRow(4, 0).With(func(e *standin.Eval) { e.Error = "no server" }))))
	s.get("/evaluation?unofficialRun=2").says("gsm8k could not run", "0.9600").omits("0.8000")
}
