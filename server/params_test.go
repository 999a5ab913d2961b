package server_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func list(names ...string) string { return strings.Join(names, " ") }

const (
	fp8Chart = "/inference?i_prec=fp8&"
	b200Only = fp8Chart + "i_gpus=b200_sglang&"
)

var overviewPair = "i_overview_current=" + url.QueryEscape(`["dsr1","b200","trt","none","fp8",false,false,"off"]`) +
	"&i_overview_baseline=" + url.QueryEscape(`["dsr1","b200","sglang","none","fp8",false,false,"off"]`)

// selections pairs links with what they show.
var selections = [][2]string{
	{"/inference", list(b200FP4, b200, gb200, amd)},
	{"/inference?g_model=DeepSeek-R1-0528&i_prec=fp4%2Cfp8&i_seq=8k%2F1k", list(b200FP4, b200, gb200, amd)},
	{"/inference?g_model=gpt-oss-120b", "h200_vllm/fp4@103"},
	{"/inference?g_model=kimi", "b300_sglang/fp4@104"},
	{"/inference?i_seq=1k/1k", "h200_vllm/fp8@102"},
	{"/inference?i_seq=agentic-traces&i_pctl=p75", "b300_sglang/fp4@104"},
	{"/inference?i_prec=nvfp4&g_model=dsr1", b200FP4},
	{"/inference?g_rundate=2026-03-09", list(b200Old, amdOld)},
	{"/inference?g_runid=101", list(b200Old, amdOld)},
	{"/inference?preset=gb200-vs-b200", list(b200FP4, b200, gb200)},
	{fp8Chart + "g_runid=102", list(b200, gb200, amdOld)},
	{fp8Chart + "g_rundate=2026-03-09&g_runid=999", list(b200Old, amdOld)},
	{fp8Chart + "i_best=0", list(b200, b200TRT, gb200, amd)},
	{fp8Chart + "i_active=b200_trt", b200TRT},
	{fp8Chart + "i_active=b200_trtllm", b200TRT},
	{fp8Chart + "i_active=b200", list(b200, b200TRT)},
	{fp8Chart + "i_active=h100", list(b200, b200TRT, gb200, amd)},
	{fp8Chart + "i_hide=b200_sglang~fp8~dsr1", list(gb200, amd)},
	{fp8Chart + "i_gpus=b200_trt,mi355x_sglang", list(b200TRT, amd)},
	{fp8Chart + "i_vendor=AMD", amd},
	{fp8Chart + "i_hw=gb200", gb200},
	{fp8Chart + "i_fw=trt", list(b200TRT, gb200)},
	{fp8Chart + "i_disagg=disagg", gb200},
	{fp8Chart + "i_disagg=agg", list(b200, amd)},
	{fp8Chart + "i_disagg=single-node", list(b200, amd)},
	{fp8Chart + "i_spec=mtp", gb200},
	{fp8Chart + "i_spec=stp", list(b200, amd)},
	{fp8Chart + "staged=1", list(b200, gb200, amdStaged)},
	{fp8Chart + overviewPair + "&i_dates=2026-03-01", list(b200Old, b200TRT)},
	{b200Only + "i_dates=2026-03-01,2026-03-10", list(b200Old, b200)},
	{b200Only + "i_dates=2026-03-01~r101~1of2,2026-03-10~r102", list(b200Old, b200)},
	{b200Only + "i_dates=2026-03-01,2026-03-10~r999", b200Old},
	{b200Only + "i_dstart=2026-02-01&i_dend=2026-03-31", list(b200Old, b200)},
	{b200Only + "i_dstart=2026-03-02&i_dend=2026-03-31", b200},
	{b200Only + "i_metric=y_inputTputPerGpu&i_xmetric=p99_ttft", b200},
	{b200Only + "i_metric=y_costUser&gpu_price=b200:3&i_xmode=e2e&i_optimal=1", b200},

	{"/inference?unofficialRun=201", list(b200, b200PR, gb200, amd)},
	{"/inference?UNOFFICIALRUNS=201,%20202,201", list(b200, b200PR, gb200, amd, amdStaged)},
	{"/inference?unofficialRun=201&baseline=201", list(b200, b200PR, gb200, amd)},
	{"/inference?unofficialRun=203", "x999_vllm/fp8@203"},
	{"/inference?unofficialRun=203&g_model=gptoss120b", "h200_vllm/fp4@103"},
	{"/inference?unofficialRun=202&i_active=mi355x_sglang", list(amd, amdStaged)},
	{"/inference?unofficialRun=202&i_active=b200_trt", list(b200TRT, amdStaged)},
	{"/inference?i_dates=2026-01-01~r202", list(b200, gb200, amd, amdStaged)},
	{b200Only + "unofficialRun=106", list(b200, "b200_sglang/fp8@106")},

	{"/evaluation", list("b200_sglang/fp8@105", amdOld)},
	{"/evaluation?e_bench=mmlu", "b200_sglang/fp8@105"},
	{"/evaluation?e_rundate=2026-03-02&g_rundate=2026-03-30", list(b200Old, amdOld)},
	{"/evaluation?e_active=mi355x_sglang", amdOld},
	{"/evaluation?e_view=time", list(b200Old, "b200_sglang/fp8@105", amdOld)},
	{"/evaluation?unofficialRun=201", list("b200_sglang/fp8@105", b200PR, amdOld)},

	{"/calculator?i_prec=fp8", list(b200, b200TRT, gb200, amd)},
	{"/calculator?g_model=gptoss&c_mw=2", "h200_vllm/fp4@103"},
	{"/calculator?i_seq=1k/1k&c_tier=costr", "h200_vllm/fp8@102"},
	{"/calculator?g_rundate=2026-03-01", list(b200Old, amdOld)},
	{"/calculator?i_prec=fp8&target=60&gpu_price=3.6&c_costcap=0.5", list(b200, gb200)},
	{"/calculator?unofficialRun=201&i_hw=b200", list(b200, b200PR, b200TRT)},
	{"/calculator?staged=1&i_vendor=amd", amdStaged},

	{"/historical?i_active=b200_sglang&i_prec=fp8&i_metric=y_costh", list(b200Old, b200)},
	{"/historical?g_model=kimik2.5", "b300_sglang/fp4@104"},
	{"/historical?i_seq=1k/1k", "h200_vllm/fp8@102"},
	{"/historical?i_hw=mi355x&staged=1", list(amdOld, amd, amdStaged)},
	{"/historical?i_hw=mi355x&i_dstart=2026-03-05", amd},
	{"/historical?i_hw=mi355x&unofficialRun=103", list(amdOld, amd)},
	{"/historical?i_hw=mi355x&i_dstart=2026-03-05&unofficialRun=101", list(amdOld, amd)},
	{"/historical?i_hw=mi355x&i_dend=2026-03-05&unofficialRun=103", list(amdOld, amd)},

	{"/compare", list(b200FP4, gb200, "h200_vllm/fp4@103", amd)},
	{"/compare?engine=community&i_prec=fp8&tier=75&ref=mi355x&compare=7d&models=all", list(b200, amd)},
	{"/compare?i_gpus=b200,mi355x", list(b200, amd)},
	{"/compare?i_gpus=b200_sglang", list(b200FP4, b200)},
	{"/compare?i_gpus=mi355x&i_dates=2026-03-05", list(amdOld, amd)},
	{"/compare?unofficialRun=201", list(b200, b200PR)},
}

func TestParametersChooseWhatIsShown(t *testing.T) {
	s := world(t)
	for _, c := range selections {
		s.shows(c[0], c[1])
		rows, items := s.get(as("csv", c[0])).csv(), s.data(c[0])
		if len(rows) != countRows(items) {
			t.Errorf("%s: the CSV has %d rows and the JSON %d", c[0], len(rows), countRows(items))
		}
	}
}

func countRows(d pageData) (n int) {
	for _, item := range d.items() {
		n += max(len(item.Points), 1)
	}
	return n
}

func TestParametersChooseTheAxes(t *testing.T) {
	s := world(t)
	for query, want := range map[string]string{
		"i_metric=y":                                    "median_intvty y_tpPerGpu",
		"i_metric=y_tokensPerDollarH":                   "median_intvty y_tokensPerDollarH",
		"i_xmode=e2e&i_e2e_xmetric=p90_ttft":            "median_e2el y_tpPerGpu",
		"i_xmode=ttft&i_pctl=p99":                       "p99_ttft y_tpPerGpu",
		"i_xmode=ttft&i_xmetric=p90_ttft":               "median_ttft y_tpPerGpu",
		"i_metric=y_inputTputPerGpu":                    "p90_ttft y_inputTputPerGpu",
		"i_metric=y_costhi&i_xmetric=p99_ttft":          "p99_ttft y_costhi",
		"g_model=kimik2.5":                              "p90_intvty y_tpPerGpu",
		"g_model=kimik2.5&i_pctl=p75":                   "p75_intvty y_tpPerGpu",
		"g_model=kimik2.5&i_metric=y_costhi":            "p90_intvty y_costhi",
		"g_tco=1&i_speed=1&i_mc=1&i_gradlabel=1&c_ly=3": "median_intvty y_tpPerGpu",
	} {
		d := s.data("/inference?" + query)
		same(t, query, list(text(d.Selection["x"]), text(d.Selection["y"])), want)
		s.get(as("json", "/inference?"+query)).omits("No row here")
	}
}

func TestDisplayParametersChangeTheChart(t *testing.T) {
	s := world(t)
	chart := func(path string) string {
		return must(s.get(path).is(http.StatusOK).html().Find("figure.main").Clone().Find("figcaption").Remove().End().Html())
	}
	for base, changes := range map[string]string{
		"/inference?i_best=0": "i_optimal=1 i_legend=0 i_label=1 i_advlabel=1 i_linelabel=0 i_log=1 " +
			"i_hc=1 i_scale=log zoom=1,50,1,900",
		"/inference?i_metric=y_inputTputPerGpu": "i_scale=linear basis=all",
		"/evaluation?g_model=dsr1":              "e_hc=1 e_legend=0 e_view=concurrency",
		"/historical?g_model=dsr1":              "i_log=1 target=60 i_metric=y_jTotal",
		"/reliability?r_range=all-time":         "r_pct=0 r_active=b200",
	} {
		for change := range strings.FieldsSeq(changes) {
			if chart(base) == chart(base+"&"+change) {
				t.Errorf("%s changes nothing on %s", change, base)
			}
		}
	}
}

func TestWhatIsHiddenOrReplacedGetsANotice(t *testing.T) {
	s := world(t)
	for path, notice := range map[string]string{
		"/inference":                                         "1 curve off in the legend",
		"/inference?i_seq=1k/8k":                             "no results for the scenario 1k/8k",
		"/inference?i_prec=int4":                             "has no results in INT4",
		"/inference?g_model=nothing":                         `no curves for the model "nothing"`,
		"/inference?preset=nothing":                          "no preset",
		"/inference?g_rundate=2020-01-01":                    "from 2026-03-01 to 2026-03-10",
		"/inference?i_metric=y_costn":                        "retired",
		"/inference?i_metric=y_outputTputPerGpu":             "decode GPUs only",
		"/inference?i_metric=y_measuredAvgPower":             "Not drawn",
		"/inference?i_xmode=e2e-normalized-interactivity":    "No row here has end-to-end-normalised interactivity",
		"/inference?unofficialRun=201,abc":                   "abc",
		"/inference?unofficialRun=201,999":                   "999",
		"/inference?unofficialRun=106":                       "retracted: wrong clocks",
		"/inference?unofficialRun=203&i_metric=y_costh":      "no price",
		"/inference?unofficialRun=203&g_model=dsr1":          "Run 203 has no curves",
		"/inference?i_metric=y_costUser&gpu_price=1000":      "Prices are your own",
		fp8Chart + "i_vendor=AMD":                            "Filters hide 3 curves",
		fp8Chart + "i_active=h100":                           "among those ticked in the legend",
		b200Only + "i_optimal=1":                             "1 dominated point hidden",
		b200Only + "max_ttft=2":                              "TTFT limit hide 1 point",
		b200Only + "i_dates=2026-03-02":                      "was measured on 2026-03-02",
		b200Only + "i_dates=2026-03-01,2026-03-10~r999":      "999",
		"/reliability?i_dstart=2026-03-05&unofficialRun=101": "Run 101 is dated 2026-03-01",
		"/evaluation?e_bench=nothing":                        "no evals of the task nothing",
		"/evaluation?e_active=h100":                          "among those ticked in the legend",
		"/evaluation?unofficialRun=202":                      "Run 202 has no evals",
		"/evaluation?i_spec=mtp":                             "Filters hide",
		"/inference?i_gpus=b200_sglang,b200_sglangx":         "matches i_gpus=b200_sglangx",
		"/inference?i_prec=fp4,fp9":                          "matches i_prec=fp9",
		"/inference?i_vendor=AMD,Nvidea":                     "matches i_vendor=",
		"/calculator?gpu_price=b2000:9":                      "matches gpu_price=b2000",
		"/calculator?i_dstart=2026-03-01":                    "do not apply",
		"/compare?i_gpus=mi355x&unofficialRun=201":           "has no curve on the chosen sides",
		"/calculator?target=10,20":                           "takes the first",
		"/compare?i_gpus=b200,h100":                          "H100 has no results",
		"/reliability?r_range=last-3-days":                   "No published run",
		"/reliability?r_range=all-time&unofficialRun=106":    "retracted",
		"/reliability?r_range=all-time&r_active=b200,h100":   "Filters hide",
	} {
		if notices := strings.Join(s.data(path).Notices, "\n"); !strings.Contains(notices, notice) {
			t.Errorf("%s does not say %q: %s", path, notice, notices)
		}
		s.get(path).is(http.StatusOK).says(notice)
	}
}

func TestReliabilitySumsJobsOverTheWindow(t *testing.T) {
	s := world(t)
	for query, want := range map[string]string{
		"r_range=all-time":                          "mi355x b200: 100 66.67",
		"r_range=all-time&r_active=b200":            "b200: 66.67",
		"r_range=all-time&i_vendor=AMD":             "mi355x: 100",
		"r_range=last-3-days&g_rundate=2026-03-12":  "b200: 100",
		"r_range=last-7-days&g_rundate=2026-03-07":  "mi355x b200: 100 50",
		"r_range=last-7-days&g_rundate=2026-03-08":  ": ",
		"r_range=last-month&g_rundate=2026-04-05":   "b200: 100",
		"g_rundate=2026-05-01":                      "mi355x b200: 100 66.67",
		"i_dstart=2026-03-01&i_dend=2026-03-01":     "mi355x b200: 100 50",
		"i_dstart=2026-03-05&unofficialRun=101,102": "b200: 100",
	} {
		rows := decode[struct{ Rows []object }](s.get("/reliability?format=json&" + query)).Rows
		same(t, query, column(rows, "hardware")+": "+column(rows, "success_pct"), want)
	}
}

var dataPages = []string{"/inference", "/evaluation", "/compare", "/calculator", "/historical", "/reliability"}

func TestBadParameterIsNamed(t *testing.T) {
	s := world(t)
	for bad := range strings.FieldsSeq(`unofficialRun=abc g_rundate=2026-02-30 g_runid=x i_seq=8k
		i_dates=yesterday i_dates=2026-03-01~rx i_dend=1 i_metric=y_none
		i_xmode=up i_pctl=p101 i_xmetric=x i_disagg=some i_spec=x i_best=maybe i_scale=x i_overview_current=[
		basis=x gpu_price=-1 gpu_kw=b200:NaN zoom=1,2
		target=0 target=Inf c_mw=1e999 c_costcap=x max_ttft=-1 r_range=ever e_rundate=x eval=-1 sample=x
		page=0 format=xml format=markdown staged=2
		unofficialRun=1,2,3,4,5,6,7,8,9,10,11 i_dstart=2026-03-02&i_dend=2026-03-01`) {
		name, _, _ := strings.Cut(bad, "=")
		for _, page := range dataPages {
			s.get(page + "?" + bad).is(http.StatusBadRequest).says(name)
		}
	}
	s.get("/calculator?c_tier=gold&format=json").is(http.StatusBadRequest).says(`{"error":`, "c_tier")
}

func TestGarbledQueryIsRefusedAndNotHalfRead(t *testing.T) {
	s := world(t)
	for _, path := range []string{
		"/inference?i_prec=%zz", "/api/v1/export?model=dsr1;kimik2.5", "/api/v1/benchmarks?model=dsr1&date=%2",
		"/api/v1/runs?state=%",
	} {
		s.get(path).is(http.StatusBadRequest).says("query string")
	}
	s.admin("/api/v1/runs/999/retract?reason=x&point=%zz").is(http.StatusBadRequest).says("query string")
}

func TestEmptySelectionsAnswerInEveryFormat(t *testing.T) {
	s := world(t)
	for _, page := range dataPages {
		for _, query := range []string{
			"g_rundate=2020-01-01", "i_prec=int4&r_active=none", "i_hw=none&r_active=none",
			"i_gpus=none&g_model=none&r_active=none", "i_gpus=none&by=spec&i_dates=2020-01-01&r_active=none",
		} {
			path := page + "?" + query
			s.shows(path, "")
			same(t, path+" CSV rows", len(s.get(as("csv", path)).csv()), 0)
			offer, _ := s.get(path).is(http.StatusOK).html().Find(".empty a").Attr("href")
			s.get(offer).is(http.StatusOK)
		}
	}
}

func TestEmptyStoreAnswersOnEveryPage(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, page := range dataPages {
		for _, query := range []string{
			"", "?staged=1&i_dstart=2026-01-01", "?i_gpus=b200&i_dates=2026-01-01", "?g_model=dsr1&i_seq=agentic-traces",
		} {
			s.get(page + query).is(http.StatusOK)
			s.shows(page+query, "")
			s.get(as("json", page+query)).omits(`"rows":null`, `"curves":null`, `"evals":null`, `"notices":null`)
			same(t, page+" CSV rows", len(s.get(as("csv", page+query)).csv()), 0)
		}
	}
	s.get("/inference").says("curvehouse mirror", "curvehouse import")
	for _, path := range []string{"/runs", "/staging", "/healthz", "/readyz", "/api/v1/export", "/api/v1/export?format=parquet"} {
		s.get(path).is(http.StatusOK)
	}
	for _, path := range []string{
		"/points/1", "/points/x/log", "/runs/x", "/runs/local-00000000", "/evaluation?eval=1", "/runs/1/jobs/1",
		"/runs/1/artifacts/1", "/nothing",
	} {
		s.get(path).is(http.StatusNotFound)
	}
	const routes = "benchmarks?model=dsr1 benchmarks/history?model=dsr1&isl=1&osl=1 availability evaluations reliability latest-images"
	for route := range strings.FieldsSeq(routes) {
		same(t, route, s.get("/api/v1/"+route).Body.String(), "[]\n")
	}
	s.get("/api/v1/submissions").says(`{"summary":[],"volume":[]}`)
}
