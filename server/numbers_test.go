package server_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

func (s *site) item(path, name string) dataItem {
	s.t.Helper()
	d := s.data(path)
	at := slices.IndexFunc(d.items(), func(i dataItem) bool { return i.Series+"/"+i.Precision+"@"+i.RunID == name })
	if at < 0 {
		s.t.Fatalf("%s shows %s, without %s", path, d.shown(), name)
	}
	return d.items()[at]
}

func TestEveryPageGivesTheSameNumber(t *testing.T) {
	s := world(t)
	// Steffen's spline through (20, 4800), (60, 2400) and (100, 1200), worked by hand.
	for target, want := range map[int]float64{20: 4800, 40: 3487.5, 60: 2400, 100: 1200} {
		cost := 2 * 1e6 / (3600 * want)
		query := fmt.Sprintf("i_prec=fp8&gpu_price=2&target=%d", target)
		for _, page := range []string{"/calculator?", "/compare?", "/compare?i_gpus=b200,mi355x&", "/compare?unofficialRun=201&"} {
			row := s.item(page+query, b200)
			near(t, page+query+" throughput", row.Tput, want)
			near(t, page+query+" cost", row.Cost, cost)
		}
		near(t, "history of throughput", s.item("/historical?"+query, b200).Value, want)
		near(t, "history of cost", s.item("/historical?i_metric=y_costUser&"+query, b200).Value, cost)
		near(t, "history of a tier's cost at an own price", s.item("/historical?i_metric=y_costr&"+query, b200).Value, cost)
		near(t, "history per megawatt at an own power", s.item("/historical?i_metric=y_tpPerMw&gpu_kw=2&"+query, b200).Value, 500*want)
		near(t, "history's step", s.item("/historical?"+query, b200).ChangePct, 20)
		near(t, "the preview's step", s.item("/historical?unofficialRun=201&"+query, b200PR).ChangePct, 25)
		near(t, "the preview", s.item("/calculator?unofficialRun=201&"+query, b200PR).Tput, 1.25*want)
	}
	var frontier []string
	for _, p := range s.item("/inference", b200).Points {
		frontier = append(frontier, fmt.Sprintf("%.0f:%.0f:%t", p.X, p.Y, p.Frontier))
	}
	same(t, "the chart", list(frontier...), "20:4800:true 60:2400:true 70:900:false 100:1200:true")
	near(t, "the review", decode[pageData](s.get("/api/v1/runs/201/review")).Curves[0].ChangePct, 25)
	s.get("/runs/201").says("+25", "2,400", "3,000")
	s.get("/runs/201/badge.svg").says("curvehouse: blocked: an eval scores 0.6200", "better +25")
}

func TestTargetOutsideAFrontierIsNeverClamped(t *testing.T) {
	s := world(t)
	for _, page := range []string{"/calculator?", "/compare?", "/compare?i_gpus=b200,mi355x&", "/historical?"} {
		slow, fast := s.item(page+"i_prec=fp8&target=10", b200), s.item(page+"i_prec=fp8&target=500", b200)
		same(t, page+" reach", list(slow.Reach, fast.Reach), "lower_bound unreachable")
		same(t, page+" values", []*float64{
			slow.Tput,
			slow.Cost,
			slow.Value,
			fast.Tput,
			fast.Cost,
			fast.Value,
			fast.TputBound,
			fast.Bound,
		}, make([]*float64, 8))
		same(t, page+" ranks", []*int{slow.Rank, fast.Rank}, make([]*int, 2))
		if page == "/historical?" {
			slow.TputBound = slow.Bound
		}
		near(t, page+" bound", slow.TputBound, 4800)
		s.get(page + "i_prec=fp8&target=10").says("≥")
	}
	s.get("/calculator?target=500").says("cannot reach 500: measured from 20 to 100")
}

func TestCalculatorRanksAndSizesAFleet(t *testing.T) {
	s := world(t)
	rows := func(query string) []object {
		return decode[struct{ Rows []object }](s.get("/calculator?format=json&i_prec=fp8&target=60&" + query)).Rows
	}
	same(t, "by throughput", column(rows(""), "series"), "gb200_dynamo-trt_mtp b200_sglang mi355x_sglang b200_trt")
	same(
		t,
		"by cost",
		column(rows("i_metric=y_costh&gpu_price=9,mi355x:1"), "series"),
		"mi355x_sglang gb200_dynamo-trt_mtp b200_sglang b200_trt",
	)
	fleet := rows("i_gpus=b200_sglang&c_mw=1&gpu_kw=2&gpu_price=3")
	same(
		t,
		"GPUs, users and monthly cost",
		list(column(fleet, "fleet_gpus"), column(fleet, "fleet_users"), column(fleet, "fleet_cost_per_month")),
		"500 2222 1095000",
	)
}

func TestDisaggregatedRatesNameTheirDenominator(t *testing.T) {
	s := world(t)
	const path = "/inference?i_metric=y_outputTputPerGpu"
	perPool, perAll := s.item(path, gb200).Points[0], s.item(path+"&basis=all", gb200).Points[0]
	same(t, "GPUs", perPool.GPUs, 20)
	near(t, "the rate over all GPUs", &perAll.Y, perPool.Y*16/20)
	same(t, "the denominator", s.get(path + "&i_hw=gb200&format=csv").csv()[0]["Output Divided By"], "decode GPUs")
}

func TestCutOffsAreCounted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(
		official(1, march(1, 8), results(sweep(1), []standin.Row{standin.FixedRow(1, 10, 200).With(func(r *standin.Row) { r.TTFT = 90 })})),
	)
	for query, want := range map[string]int{"i_metric=y_costh": 3, "i_xmode=ttft": 3, "i_metric=y_costUser": 4, "i_xmode=e2e": 4} {
		d := s.data("/inference?" + query)
		same(t, query+" points", countRows(d), want)
		same(t, query+" has a notice", strings.Contains(list(d.Notices...), "Cut-offs hide 1 point"), want == 3)
	}
}

func TestPageCSVHasTrueUnitsAndProvenance(t *testing.T) {
	s := world(t)
	answer := s.get("/inference?unofficialRun=201&i_metric=y_costUser&gpu_price=5.4&i_hw=b200&format=csv")
	same(
		t,
		"starts with the old header",
		strings.HasPrefix(answer.Body.String(), "Model,ISL,OSL,Hardware,Hardware Key,Framework,Precision,TP,Concurrency,Date,"),
		true,
	)
	same(t, "credit", strings.Contains(answer.Header().Get("X-Data-Source"), standin.Repo), true)
	row := answer.csv()[2]
	same(
		t,
		"the preview's row",
		list(row["State"], row["Run ID"], row["Date"], row["Concurrency"], row["Median TTFT (s)"], row["Num Prefill Chips"]),
		"unofficial 201 2026-03-21 4 0.25 ",
	)
	same(t, "the run's address", strings.HasSuffix(row["Run URL"], "/actions/runs/201/attempts/1"), true)
	same(t, "the plotted cost", strings.Split(strings.Split(answer.Body.String(), "\n")[3], ",")[10], "1")
	same(t, "the date of measurement", s.get("/inference?g_rundate=2026-03-09&format=csv").csv()[0]["Date"], "2026-03-01")
}

func TestPageCSVImportsBack(t *testing.T) {
	s, other := world(t), newSite(t)
	points := func(d pageData) map[string][]dataPoint {
		all := map[string][]dataPoint{}
		for _, c := range d.Curves {
			for _, p := range c.Points {
				p.ID = ""
				all[c.Series+c.Precision] = append(all[c.Series+c.Precision], p)
			}
		}
		return all
	}
	for _, query := range []string{
		"i_best=0", "i_best=0&i_metric=y_outputTputPerGpu&basis=all", "g_model=kimik2.5",
		"i_seq=1k/1k&i_metric=y_costh&i_xmode=ttft",
	} {
		imported := decode[struct{ Runs []object }](
			other.upload("name=page.csv", s.get("/inference?format=csv&"+query).is(http.StatusOK).Body.Bytes()),
		)
		same(
			t,
			query,
			points(other.data("/inference?"+query+"&unofficialRun="+column(imported.Runs, "id"))),
			points(s.data("/inference?"+query)),
		)
	}
}

func TestRunThatReplacesOneLineGivesTheFiguresThatPublishingWill(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	split := func(r *standin.Row) { disaggregated(r); r.Spec = "none" }
	s.add(official(1, march(1, 8), results(sweep(1), sweep(2, split))), preview(2, results(sweep(1.5))))
	const name = "b200_sglang/fp8@2"
	same(t, "points on the chart", len(s.item("/inference?unofficialRun=2", name).Points), 3)
	s.get("/api/v1/runs/2/review").says(`"verdict":"unchanged"`)
	for _, query := range []string{"?target=60&unofficialRun=2", "?target=60"} {
		near(t, "the calculator"+query, s.item("/calculator"+query, name).Tput, 4000)
		near(t, "the comparison"+query, s.item("/compare"+query, name).Tput, 4000)
		near(t, "the history"+query, s.item("/historical"+query, name).Value, 4000)
		if s.state("2") == "unofficial" {
			s.get("/calculator" + query).says("measures only some lines")
			s.admin("/api/v1/runs/2/publish").is(http.StatusOK)
		}
	}
}

func TestRunsDrawnAsOneKeepEveryPoint(t *testing.T) {
	s := world(t)
	const path = "/inference?unofficialRun=101,201,202&i_prec=fp8&i_hw=b200,mi355x"
	s.shows(path+"&i_merge=1", list(b200, b200PR, amd, amdStaged))
	same(t, "points", countRows(s.data(path+"&i_merge=1")), countRows(s.data(path)))
	for _, p := range s.item(path+"&i_merge=1", b200PR).Points {
		same(t, fmt.Sprint(p.Y, " is on the frontier"), p.Frontier, slices.Contains([]float64{1500, 3000, 6000}, p.Y))
	}
	s.get(path + "&i_merge=1").is(http.StatusOK).says("3 runs as one")
}

func TestCompareSaysWhereSidesCross(t *testing.T) {
	t.Parallel()
	line := func(hardware, framework string, points ...[2]float64) (rows []standin.Row) {
		// A point at each 20 tok/s/user leaves no stretch thin.
		for i, to := range points[1:] {
			for from, x := points[i], points[i][0]; x <= to[0]; x += 20 {
				y := from[1] + (to[1]-from[1])*(x-from[0])/(to[0]-from[0])
				rows = append(rows, standin.FixedRow(len(rows)+1, y, x).With(on(hardware, framework)))
			}
		}
		return rows
	}
	s := newSite(t)
	s.add(official(1, march(1, 8), results(
		line("b200", "sglang", [2]float64{20, 4000}, [2]float64{60, 2000}, [2]float64{100, 0.5}),
		line("mi355x", "sglang", [2]float64{20, 3000}, [2]float64{60, 2000}, [2]float64{100, 1000}),
		line("h200", "sglang", [2]float64{20, 3500}, [2]float64{100, 300}),
		line("h100", "sglang", [2]float64{20, 2500}, [2]float64{100, 900}),
		line("b300", "sglang", [2]float64{20, 9000}, [2]float64{40, 8000}), line("b300", "trt", [2]float64{80, 200}, [2]float64{100, 100}),
		line("mi300x", "sglang", [2]float64{20, 200}, [2]float64{100, 100}))))
	for sides, want := range map[string]string{
		"h200,h100":        "they cross at 70.0 tok/s/user",
		"b200,mi355x":      "they cross at 60.0 tok/s/user",
		"b300,h100":        "they cross between 40 and 80 tok/s/user",
		"h200,h100,mi300x": "H200 and H100 cross at 70.0 tok/s/user",
		"h100,mi300x":      "they do not cross",
	} {
		s.get("/compare?i_gpus=" + sides).says(want)
	}
}

func TestHistoryReadsEveryMetricAlongTheThroughputFrontier(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	rows := sweep(1)
	for i, watts := range []float64{300, 500, 800} {
		rows[i].Extra = []standin.Metric{{Name: "avg_power_w", Value: watts}}
	}
	s.add(official(1, march(1, 8), results(rows)), official(2, march(2, 8), results(sweep(1))))
	const path = "/historical?i_metric=y_measuredAvgPower&target=60"
	s.shows(path, "b200_sglang/fp8@1")
	near(t, "the power of the point at 60 tok/s/user", s.data(path).Rows[0].Value, 500)
	s.get(path).says("1 measurement whose frontier lacks measured average power")
}

func TestAgenticSidesSplitBySpeculation(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(official(1, march(1, 8), results(sweep(1, agentic), sweep(2, agentic, func(r *standin.Row) { r.Spec = "mtp" }))))
	rows := s.data("/compare?i_gpus=b200&by=spec&target=50").Rows
	same(t, "sides", list(rows[0].Side, rows[1].Side), list("B200 with speculation", "B200 without speculation"))
	near(t, "with speculation", rows[0].Tput, 2**rows[1].Tput)
}

func TestCalculatorRanksNoCurveThatALinkedRunReplaced(t *testing.T) {
	s := world(t)
	s.shows("/calculator?i_prec=fp8&i_gpus=mi355x&unofficialRun=103", amd)
	s.get("/calculator?i_prec=fp8&i_gpus=mi355x&i_dates=2026-03-01").says("MI355X SGLang · 2026-03-01")
	s.get("/compare?i_prec=fp8&i_gpus=mi355x&unofficialRun=103").says("published by other runs")
}

func TestOverviewCellsLeadToTheirOwnFigure(t *testing.T) {
	s := world(t)
	for _, choices := range []string{"i_pctl=p99", "max_ttft=2&target=80", "c_tier=costr&i_fw=sglang"} {
		path := "/compare?i_prec=fp8&" + choices
		cell := s.get(path).html().Find("#overview td a[href*=i_gpus]").AttrOr("href", "")
		want, got := s.item(path, b200), s.item(cell, b200)
		same(t, path, []*float64{got.Tput, got.Cost}, []*float64{want.Tput, want.Cost})
	}
}

func TestWordsNeverFlatterOrMisname(t *testing.T) {
	s := world(t)
	s.get("/runs/201?baseline=104").says("the chosen baseline, run 104, has no match").omits("no published baseline")
	s.get("/runs/201?baseline=2020-01-01").says("what stood on 2020-01-01")
	s.get("/inference?unofficialRun=103&g_model=dsr1").says("Replaced by a linked run").omits("Published, same series")
	s.get("/inference?unofficialRun=101").says("Published, same series").omits("Replaced by a linked run")
	failing := s.get("/evaluation?unofficialRun=201").html().Find(".entry").AttrOr("data-item", "")
	s.get("/evaluation?unofficialRun=201&i_hide="+failing).says("off in the legend", "Under the threshold")
}

func TestARetractedPointIsCounted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(preview(1, results(sweep(1))))
	s.admin("/api/v1/runs/1/retract?reason=noisy&point=" + s.firstPoint("1")).is(http.StatusOK)
	s.admin("/api/v1/runs/1/stage").is(http.StatusOK)
	s.get("/inference?unofficialRun=1").says("1 retracted point")
	s.get("/runs").says("2 points")
}

func TestASideThatIsOffLeavesTheTableAndTheExports(t *testing.T) {
	s := world(t)
	const sides = "/compare?g_model=dsr1&i_prec=fp8&target=30,50&i_gpus="
	id, _ := s.get(sides + "b200,mi355x").html().Find(".entry").First().Attr("data-item")
	// The ID must follow its side to another place.
	path := sides + "mi355x,b200&i_hide=" + id
	s.shows(path, list(amd, amd))
	s.shows(path+"&unofficialRun=202", list(amd, amd, amdStaged, amdStaged))
	s.shows(sides+"b200_trt,b200_trtllm", list(b200TRT, b200TRT))
	same(t, "CSV rows", len(s.get(as("csv", path)).csv()), 2)
	same(t, "table rows", s.get(path).says("1 side off in the legend").html().Find("tr[data-item]:not([hidden])").Length(), 2)
}

func TestManyCurvesOfSeveralRunsAllLookDifferent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	wide := results(
		sweep(1),
		sweep(2, fp4),
		sweep(1, on("b200", "vllm")),
		sweep(2, on("b200", "vllm"), fp4),
		sweep(1, on("h200", "vllm")),
		sweep(2, on("h200", "vllm"), fp4),
	)
	s.add(preview(1, wide), preview(2, wide))
	swatches := map[string]bool{}
	for _, swatch := range s.get("/inference?unofficialRun=1,2").html().Find(".entry svg").EachIter() {
		swatches[must(swatch.Html())] = true
	}
	same(t, "looks", len(swatches), 12)
}

func TestFiguresAtATargetNameTheirDenominators(t *testing.T) {
	s := world(t)
	for query, want := range map[string]string{
		"target=50":           "prefill GPUs, decode GPUs",
		"target=50&basis=all": "all GPUs, all GPUs",
		"target=500":          ", ",
	} {
		for _, page := range []string{"/compare", "/calculator"} {
			row := s.get(page + "?g_model=dsr1&i_gpus=gb200&format=csv&" + query).csv()[0]
			same(t, page+" "+query, row["Input Divided By"]+", "+row["Output Divided By"], want)
		}
	}
}

func TestAnEvalsPictureIsDatedByAnEvalsOnlyRunToo(t *testing.T) {
	world(t).get("/evaluation?g_model=dsr1&format=svg").says("latest (2026-03-15)")
}
