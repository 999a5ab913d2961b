package query_test

import (
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
	"github.com/curvehouse/curvehouse/store/review"
)

func TestALinkChoosesItsCurves(t *testing.T) {
	source := warehouse(t)
	for text, want := range map[string]string{
		"":                                   "b200_sglang@2 mi355x_sglang@2",
		"i_best=0":                           "b200_sglang@2 b200_trt@2 mi355x_sglang@2",
		"i_active=b200_trt":                  "b200_trt@2",
		"i_vendor=amd":                       "mi355x_sglang@2",
		"g_rundate=2026-08-20":               "b200_sglang@1 mi355x_sglang@1",
		"staged=1":                           "b200_sglang@2 mi355x_sglang@4",
		"unofficialRun=3":                    "b200_sglang@3 b200_sglang@2 mi355x_sglang@2",
		"i_dstart=2026-08-01&i_gpus=mi355x":  "mi355x_sglang@1 mi355x_sglang@2",
		"i_dates=2026-08-01&i_gpus=b200":     "b200_sglang@1",
		"i_hide=b200_sglang~fp8~dsr1&i_fw=g": "mi355x_sglang@2",
	} {
		visible := lists.Map(ask(t, query.AskCurves, source, text).Visible(), func(c *query.Curve) string { return named(c.Trace) })
		rt.Same(t, text+": "+want, text+": "+strings.Join(visible, " "))
	}
}

func TestAResultSpellsOutItsDefaultsAndAskingThatGivesTheSame(t *testing.T) {
	source := warehouse(t)
	const filled = "g_model=dsr1&i_seq=8k/1k&i_prec=fp8&i_metric=y_tpPerGpu&i_xmode=interactivity&i_pctl=median" +
		"&i_best=1&i_optimal=0&i_linelabel=1"
	for _, text := range []string{"", "format=csv", filled} {
		r := ask(t, query.AskCurves, source, text)
		rt.Same(t, "/inference?"+filled, r.Link.URL(link.Inference))
		rt.Same(t, "2026-09-09", r.Share.RunDate)
		rt.Same(t, query.Notices{Legend: "Best series per hardware: 1 curve off in the legend."}, r.Notices)
	}
}

func TestALinkedRunComesWithItsReviewAndBaseline(t *testing.T) {
	r := ask(t, query.AskCurves, warehouse(t), "unofficialRun=3")
	rt.Same(t, 1, len(r.Linked))
	rt.Same(t, review.Better, r.Linked[0].Review.Verdict)
	rt.Near(t, 25, *r.Linked[0].Review.Curves[0].ChangePct)
	baselines := lists.Keep(r.Curves, func(c *query.Curve) bool { return c.Baseline })
	rt.Same(t, []string{"b200_sglang@2"}, lists.Map(baselines, func(c *query.Curve) string { return named(c.Trace) }))
}

func TestWhatIsLeftOutIsCounted(t *testing.T) {
	source := warehouse(t)
	says(t, ask(t, query.AskCurves, source, "i_hw=b200,b999").Notices.Notes, "Nothing stored matches i_hw=b999.")
	says(t, ask(t, query.AskCurves, source, "i_hw=b200").Notices.Notes, "Filters hide 1 curve.")
	says(t, ask(t, query.AskCurves, source, "i_seq=1k/1k").Notices.Alerts, "has no results for the scenario 1k/1k, so this shows 8k/1k.")
	says(t, ask(t, query.AskCurves, source, "i_xmode=ttft").Notices.Alerts, "so this shows interactivity.")
}

func TestAnEmptyResultOffersALinkThatIsNot(t *testing.T) {
	source := warehouse(t)
	for text, why := range map[string]string{
		"g_model=dsv4":         "no curves for the model",
		"i_prec=fp4":           "has no results in FP4",
		"i_hw=h100":            "The filters hide every result.",
		"g_rundate=2026-01-01": "Its results run from 2026-08-01 to 2026-09-09.",
	} {
		empty := ask(t, query.AskCurves, source, text).Empty
		says(t, []string{empty.Text}, why)
		_, offered, _ := strings.Cut(empty.Offers[0].URL, "?")
		rt.Same(t, nil, ask(t, query.AskCurves, source, offered).Empty)
	}
}

func TestANewWarehouseNeedsData(t *testing.T) {
	source := sourceOf(t, write("3", 1, result.Unofficial, line(2, 1)))
	rt.Same(t, true, ask(t, query.AskCurves, source, "").Empty.NeedsData)
	rt.Same(t, nil, ask(t, query.AskCurves, source, "unofficialRun=3").Empty)
}

func TestEvalsOpenOnTheTaskThatALinkedRunFails(t *testing.T) {
	source := warehouse(t)
	r := ask(t, query.AskEvals, source, "unofficialRun=3")
	rt.Same(t, "mmlu", r.Link.Task)
	rt.Same(t, 1, len(r.Evals))
	rt.Same(t, false, r.Evals[0].Passed)
	says(t, r.Notices.Notes, "The linked runs also have evals of gsm8k.")

	r = ask(t, query.AskEvals, source, "unofficialRun=3&e_bench=gsm8k")
	rt.Same(t, []float64{0.96, 0.95}, lists.Map(r.Evals, func(e *query.Eval) float64 { return e.Score }))
	rt.Near(t, 0.9551, r.Evals[0].Low())
}
