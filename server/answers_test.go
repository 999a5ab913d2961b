package server_test

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

var (
	record     = flag.Bool("record", false, "write testdata/answers.txt again, after a change that is meant")
	answersDir = flag.String("answers", "", "write each recorded link's answer into this folder, to compare two commits")
)

const answersFile = "../testdata/answers.txt"

// Each page of charts is asked each of these questions, as JSON and as CSV.
const recordedQuestions = `
	g_model=dsr1
	g_model=gptoss120b
	g_model=kimik2.5
	g_model=DeepSeek-R1-0528&i_seq=1k/1k
	g_model=nothing
	i_seq=1k/8k
	i_seq=agentic-traces&i_pctl=p75
	i_prec=fp4
	i_prec=fp8,fp4&i_best=0
	i_prec=int4
	unofficialRun=201
	unofficialRun=201,202&i_merge=1
	unofficialRun=203
	unofficialRun=106,nonsense
	unofficialRun=102&i_gpus=b200_sglang
	unofficialRun=105
	unofficialRun=301
	unofficialRun=302&i_gpus=b200,mi355x
	staged=1
	g_rundate=2026-03-05
	g_rundate=2025-01-01
	g_runid=102
	g_runid=201
	i_dates=2026-03-01,2026-03-10
	i_dates=2026-03-02
	i_dates=2026-03-01~r101,2026-03-10~r102&i_gpus=b200_sglang
	i_dstart=2026-03-01&i_dend=2026-03-31
	i_dstart=2026-03-05&unofficialRun=101
	i_gpus=b200
	i_gpus=b200,mi355x&target=30,60,150
	i_gpus=b200,gb200&target=10
	i_gpus=b200_sglang,b200_trt,h100&i_hide=side~b200~trtllm
	i_gpus=gb200&by=spec
	i_gpus=b200&by=precision&sort=-tput
	i_hw=b200,b999&i_fw=trt
	i_hw=h100
	i_vendor=AMD
	i_disagg=disagg&i_spec=mtp&i_metric=y_outputTputPerGpu
	i_disagg=agg&engine=community&compare=7d
	i_metric=y_inputTputPerGpu&i_best=0
	i_metric=y_inputTputPerGpu&i_best=0&basis=all
	i_metric=y_costh&i_optimal=1
	i_metric=y_costUser&gpu_price=b200:2.5,9&gpu_kw=1.5
	i_xmode=ttft&i_pctl=p99
	i_xmode=e2e
	i_active=mi355x_sglang&e_active=mi355x_sglang
	i_active=zzz&e_active=zzz
	target=60&c_mw=10&c_costcap=0.3&max_ttft=2
	target=500&c_tier=costr
	c_costcap=0.000001
	c_tier=nothing
	e_bench=mmlu
	e_bench=nothing
	e_view=time&e_rundate=2026-03-12
	preset=gb200-vs-b200
	preset=nothing`

const recordedLinks = `
	/inference?format=json
	/evaluation?format=json
	/compare?format=json
	/calculator?format=json
	/historical?format=json
	/inference?format=text
	/reliability?r_range=all-time&format=json
	/reliability?r_range=all-time&format=csv
	/reliability?r_range=all-time&r_active=b200&format=json
	/reliability?r_range=last-3-days&g_rundate=2026-03-11&format=json
	/reliability?i_dstart=2026-03-05&i_dend=2026-03-06&unofficialRun=201&format=json
	/runs?format=json
	/runs?format=csv
	/runs?state=official&i_hw=mi355x&format=json
	/runs?q=1201&format=csv
	/runs?q=tune&from=2026-03-21&page=9&format=json
	/staging?format=json
	/staging?format=csv
	/runs/201?format=json
	/runs/201?format=csv
	/runs/201?baseline=101&format=json
	/runs/201/badge.svg
	/runs/201/jobs/1?format=text
	/runs/201/jobs/9?format=json
	/points/POINT?format=json
	/points/POINT/log?format=text
	/api/v1/runs
	/api/v1/runs?state=staged
	/api/v1/runs?model=kimik2.5&to=2026-03-31
	/api/v1/runs/201
	/api/v1/runs/999
	/api/v1/runs/102/points
	/api/v1/runs/104/points
	/api/v1/runs/105/review
	/api/v1/runs/106/review
	/api/v1/runs/102/review?baseline=2026-03-01
	/api/v1/runs/201/review?format=markdown
	/api/v1/runs/201/review?format=text
	/api/v1/runs/201/review?format=csv
	/api/v1/runs/203/review?format=markdown
	/api/v1/runs/301/review?format=text
	/api/v1/runs/302/review
	/api/unofficial-run?runId=201,203
	/api/v1/benchmarks?model=dsr1
	/api/v1/benchmarks?model=dsr1&date=2026-03-10&runId=102
	/api/v1/benchmarks?model=dsr1&runId=101&exactRun=true
	/api/v1/benchmarks?model=dsr1&date=2026-03-02&exact=true
	/api/v1/benchmarks?model=kimik2.5
	/api/v1/benchmarks?model=kimik2.5&view=calculator&sequence=agentic-traces
	/api/v1/benchmarks?model=nothing
	/api/v1/benchmarks/history?model=dsr1&isl=8192&osl=1024
	/api/v1/benchmarks/history?model=kimik2.5&benchmarkType=agentic_traces
	/api/v1/availability
	/api/v1/workflow-info?date=2026-03-10
	/api/v1/evaluations
	/api/v1/eval-samples?eval_result_id=EVAL&filter=failed&limit=5&offset=2
	/api/v1/eval-samples?eval_result_id=EVAL&doc_id=7&limit=5
	/api/v1/reliability
	/api/v1/submissions
	/api/v1/server-log?id=POINT
	/api/v1/latest-images
	/api/v1/tco-feed?model=dsr1
	/api/v1/tco-feed?model=dsr1&tiers=10,60,200&format=csv
	/api/v1/tco-feed?model=dsr1&view=scores
	/api/v1/tco-feed?model=dsr1&view=scores&alpha=1&workload_weights=1,3&format=csv
	/api/v1/export?format=csv
	/api/v1/export?format=json&state=all&hardware=b200
	/api/v1/export?format=csv&table=evals&state=all
	/api/v1/export?format=json&run=201&table=evals`

// recordedSite is the world at a fixed time, with a run that loses points and one that has a bad row.
func recordedSite(t *testing.T) *site {
	s := newSite(t, func(o *ingest.Options) { o.Now = func() time.Time { return march(22, 12) } })
	s.add(worldRuns()...)
	s.add(preview(301, results(sweep(1.3)[:2], sweep(0.7, on("mi355x", "sglang")))))
	s.add(preview(302, results(sweep(1.21), []standin.Row{standin.FixedRow(2, 0, 0)})))
	s.admin("/api/v1/runs/202/stage").is(http.StatusOK)
	s.admin("/api/v1/runs/106/retract?reason=wrong+clocks").is(http.StatusOK)
	return s
}

// TestRecordedAnswers holds the JSON and CSV of many links to the bytes that
// were recorded, so that no change of structure can move a number or a notice.
func TestRecordedAnswers(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the answers were recorded on amd64; other processors round the last digit differently")
	}
	t.Parallel()
	s := recordedSite(t)
	links := strings.Fields(recordedLinks)
	for _, page := range []string{"/inference", "/evaluation", "/compare", "/calculator", "/historical"} {
		for _, question := range strings.Fields(recordedQuestions) {
			links = append(links, page+"?"+question+"&format=json", page+"?"+question+"&format=csv")
		}
	}
	eval := decode[struct{ Evals []object }](s.get("/api/v1/runs/201/review")).Evals[0]
	withIDs := strings.NewReplacer("POINT", s.firstPoint("201"), "EVAL", text(eval["id"]))

	var lines []string
	for _, link := range links {
		r := s.get(withIDs.Replace(link))
		answer := r.Header().Get("Content-Type") + "\n" + r.Header().Get("Content-Disposition") + "\n"
		if strings.HasPrefix(answer, "text/html") {
			answer += r.words()
		} else {
			answer += r.Body.String()
		}
		lines = append(lines, fmt.Sprintf("%d %.8x %s", r.Code, sha256.Sum256([]byte(answer)), link))
		if *answersDir != "" {
			must(0, os.WriteFile(filepath.Join(*answersDir, url.QueryEscape(link)), []byte(answer), 0o644))
		}
	}
	if *record {
		must(0, os.WriteFile(answersFile, []byte(strings.Join(lines, "\n")+"\n"), 0o644))
	}
	recorded := strings.Split(strings.TrimSpace(string(must(os.ReadFile(answersFile)))), "\n")
	same(t, "status, hash and link; -answers DIR writes the answers themselves", lines, recorded)
}
