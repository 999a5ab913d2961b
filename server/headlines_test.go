package server_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

func TestABoundThatBeatsRankOneLeadsEverywhere(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	// B200 was measured only from 60 tok/s/user up, where it gives more than MI355X does at 35.
	s.add(official(1, march(1, 8), results(closeSweep(3)[:2], closeSweep(1, onAMD))))

	calculator := s.get("/calculator")
	holds(
		t,
		calculator.answer(),
		"B200 SGLang leads with at least 6,000 tok/s/GPU",
		"Rank 1 of those measured on both sides is MI355X SGLang, with 3,000",
	)
	lacks(t, calculator.answer(), "MI355X SGLang leads")
	same(t, "the first bar", calculator.chart("chart").Items[0].Marks[0].Label, "≥ 6,000")
	holds(t, s.get("/calculator?i_metric=y_costh").answer(), "B200 SGLang leads with at most $")
	holds(t, s.get("/calculator?c_costcap=0.15&gpu_price=b200:9").answer(), "MI355X SGLang leads") // the bound is over the cap

	compare := s.get("/compare?i_gpus=mi355x,b200&target=35")
	holds(t, compare.answer(), "B200 gives at least 2× the throughput per GPU of MI355X")
	marks := compare.chart("chart").Items[1].Marks
	same(t, "the ring at the target", marks[len(marks)-1].Label, "≥ 6,000")

	overview := s.get("/compare?target=35&i_metric=y")
	holds(t, overview.answer(), "B200 leads on DeepSeek-R1-0528 with at least 6,000")
	same(t, "the best cell", overview.html().Find("#overview .badge").Text(), "≥ 6,000 best")
	holds(t, overview.chart("overview-chart").Items[0].Marks[0].Label, "≥ 6,000")
}

func TestACostCapNeverReadsAsNothingMeasured(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(official(1, march(1, 8), results(closeSweep(3)[:2], closeSweep(1, onAMD))))
	for _, limit := range []string{"0.01", "0.1"} { // B200's bound is between them
		answer := s.get("/calculator?c_costcap=" + limit).answer()
		holds(t, answer, "Every series that spans 35 tok/s/user costs more than $"+limit)
		lacks(t, answer, "No series was measured")
	}
}

func TestAnAnswerInDollarsNamesTheHardwareThatHasNoPrice(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(official(1, march(1, 8), results(closeSweep(3, on("z900", "sglang")), closeSweep(1, onAMD))))
	const sides = "/compare?i_gpus=z900,mi355x&i_metric=y_costh"
	for path, want := range map[string]string{
		"/compare?target=50":           "z900 has no price, so it is not compared on cost",
		"/calculator?i_metric=y_costh": "z900 has no price, so it is not compared on cost",
		sides:                          "z900 has no price, so it is not compared on cost",
		"/calculator?c_costcap=5":      "z900 has no price, so it may cost more than the cap",
	} {
		same(t, "notices on "+path, strings.Count(s.get(path).words(), want), 1)
		holds(t, s.get(path+"&format=svg").svgText(), want)
		lacks(t, s.get(path+"&gpu_price.z900=2").words(), "has no price")
	}
	holds(t, s.get(sides).words(), "have no ratio of cost, as a price is missing")
	lacks(t, s.get(sides).words(), "share no range")
}

func TestABoundThatBeatsItsOwnHardwareIsNeverLeftUnsaid(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(official(1, march(1, 8),
		results(closeSweep(0.2), closeSweep(1, on("b200", "trt"))[:2], closeSweep(0.1, mtp)[:2], closeSweep(1, onAMD))))
	same(t, "the bars", s.get("/calculator").drawn(), []string{"MI355X SGLang", "B200 TRTLLM", "B200 SGLang"})
	picture := s.get("/historical?format=svg").svgText()
	for _, said := range []string{s.get("/historical").answer(), picture, s.get("/historical?embed=1").words()} {
		holds(t, said, "B200 TRTLLM gives at least 2,000 tok/s/GPU")
		lacks(t, said, "MTP gives")
	}
	holds(t, picture, "Not drawn: 2 measurements")
}

func TestWithADateEachSideMeetsItsOwnPast(t *testing.T) {
	s := market(t)
	answer := s.get("/compare?i_gpus=b200,mi355x&i_dates=2025-12-10").answer()
	holds(t, answer,
		"B200, published gives 1.50× the throughput per GPU of B200, as of 2025-12-10",
		"MI355X, published gives 1.25× the throughput per GPU of MI355X, as of 2025-12-10.",
		"FP4 would change this: B200, published gives 1.15× the throughput per GPU of B200, as of 2025-12-10")

	s.add(official(8, march(12, 8), results(closeSweep(0.1), closeSweep(1.2, fp4, onAMD)[:2])))
	holds(t, s.get("/calculator?i_prec=fp8&i_dates=2026-03-10").answer(), "B200 SGLang · 2026-03-10 leads", "has since been replaced")
	holds(t, s.get("/compare?i_gpus=b200,mi355x&i_prec=fp8").answer(), "and MI355X gives at least 2,400 tok/s/GPU there")
}

func TestAThinReadingIsMarkedAndShowsNoTrendStepOrCrossing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	ends := func(conc int, slow float64) []standin.Row {
		return []standin.Row{standin.FixedRow(4, 200, 100), standin.FixedRow(conc, slow, 20)}
	}
	s.add(
		official(1, march(1, 8).AddDate(0, -2, 0), results(ends(32, 4000), closeSweep(0.8, onAMD))),
		official(2, march(1, 8), results(ends(64, 6000))),
	)

	const compare = "/compare?i_gpus=b200,mi355x&target=60"
	page := s.get(compare).says("too far apart to tell").omits("they cross", "the gap is")
	holds(t, page.answer(), "gives ≈1.9× the throughput", "(≈3,100 against 1,600 tok/s/GPU)", "between 20 and 100 tok/s/user")
	same(t, "thin in JSON", column(decode[struct{ Rows []object }](s.get(as("json", compare))).Rows, "thin"), "true false")
	for _, path := range []string{"/calculator?target=60", "/compare?target=60&i_metric=y", "/historical?target=60"} {
		s.get(path).says("≈3,100").omits("Steps beyond")
		rows := s.get(as("csv", path)).csv()
		same(t, path+" has thin and firm rows", []bool{
			slices.ContainsFunc(rows, func(row map[string]string) bool { return row["Thin"] == "true" }),
			slices.ContainsFunc(rows, func(row map[string]string) bool { return row["Thin"] == "false" }),
		}, []bool{true, true})
	}
	same(t, "a measured point is not thin", s.data("/calculator?target=20").Rows[0].Thin, false)

	for _, path := range []string{compare, "/inference"} {
		opacities := map[string][]float64{}
		for _, series := range s.get(path).chart("chart").Option.Series {
			if series.Type == "line" && len(series.Data) > 0 {
				opacities[series.Name] = append(opacities[series.Name], series.LineStyle.Opacity)
			}
		}
		same(t, path+" draws B200 faintly, and MI355X in full", opacities, map[string][]float64{"0": {0.4}, "1": {1}})
	}

	// Here the two points themselves have moved.
	s.add(official(3, march(2, 8), results(ends(64, 3000))))
	steps := s.get("/historical?target=60").says("Not marked as steps: 1 change").html().Find("#steps tbody tr")
	same(t, "steps", steps.Length(), 1)
	holds(t, steps.Text(), "2026-03-02", "≈ −")
}

func TestEvaluationLeadsWithTheLinkedRunOnItsOwnModel(t *testing.T) {
	s := market(t) // one of its published evals is under the threshold
	s.add(
		preview(5, results(closeSweep(1, model("qwen3.5")))),
		preview(6, results(closeSweep(1)), standin.EvalResults(standin.EvalRow(16, 0.97))),
		preview(7, standin.EvalResults(standin.EvalRow(16, 0.6))),
	)
	for run, lead := range map[string]string{
		"4": "Run 4 has no evals.",
		"5": "Run 5 has no evals.",
		"6": "Run 6 reaches the threshold of gsm8k in 1 of 1 eval.",
		"7": "Run 7 fails. Under the threshold: 1 of 1 eval.",
	} {
		answer := s.get("/evaluation?unofficialRun=" + run).answer()
		same(t, answer, strings.HasPrefix(answer, lead), true)
		lacks(t, strings.TrimPrefix(answer, lead), "Under the threshold", "Every eval")
	}
	same(t, "the model of a run without evals", text(s.data("/evaluation?unofficialRun=5").Selection["model"]), "qwen3.5")
	holds(t, s.get("/evaluation?unofficialRun=7&i_hw=mi355x").answer(), "It fails 1 eval outside this selection")
}

func TestARowThatFailsOnItsFlexibleScoreSaysSo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	row := object{}
	must(0, json.Unmarshal(must(json.Marshal(standin.EvalRow(16, 0.95))), &row))
	row["em_flexible"] = 0.8
	s.add(preview(1, standin.Zipped("eval_results_all", "agg_eval_all.json", must(json.Marshal([]object{row})))))
	page := s.get("/evaluation?unofficialRun=1")
	holds(t, page.html().Find("#table tbody").Text(), "fail", "on em_flexible 0.8000", "0.9500")
	holds(t, page.chart("chart").Items[0].Marks[0].Label, "em_flexible")
	same(t, "the CSV", s.get(page.href("CSV")).csv()[0]["Lowest Score"], "0.8")
}

func TestARangeOfHistoryKeepsItsFirstStep(t *testing.T) {
	s := market(t)
	const series = "/historical?i_gpus=b200_sglang&i_prec=fp8"
	whole, ranged := s.data(series).Rows, s.data(series+"&i_dstart=2026-01-15").Rows
	same(t, "the rows of the range", ranged, whole[1:])
	near(t, "the first step", ranged[0].ChangePct, 20)
	same(t, "steps in the table", s.get(series+"&i_dstart=2026-01-15").html().Find("#steps tbody tr").Length(), 2)
	off := s.get("/historical?i_active=h200_vllm").html()
	same(t, "steps of series that are off", off.Find("#steps tbody tr:not([hidden])").Length(), 3)

	// The run before the range does not reach the target, and the one before that does.
	s.add(official(8, march(12, 8), results(closeSweep(1.5)[:2])), official(9, march(20, 8), results(closeSweep(3))))
	near(t, "a step over a run without a value", s.data(series + "&i_dstart=2026-03-15").Rows[0].ChangePct, 100)
}

func TestCompareSpeaksOnlyOfSidesThatAreOnAndNamesTheirCurves(t *testing.T) {
	s := market(t)
	page := s.get("/compare?i_gpus=b200,mi355x,h200&i_prec=fp8&i_hide=side~b200").is(http.StatusOK)
	holds(t, page.answer(), "MI355X gives 3.3× the throughput per GPU of H200")
	lacks(t, page.answer()+page.html().Find("title, #ratio-along-interactivity .prose, #what-differs").Text(), "B200")
	holds(t, s.get("/compare?unofficialRun=4").answer(), "That is B200 SGLang (the best there of the run's 3 curves) against B200 SGLang.")
}
