package server_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lucasb-eyer/go-colorful"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

func TestWhatIsTickedIsDrawn(t *testing.T) {
	s := market(t)
	everyB200 := []string{"B200 Dynamo TRTLLM", "B200 SGLang", "B200 TRTLLM"}
	for _, page := range []string{"/inference", "/historical"} {
		opened := s.get(page)
		same(t, page, opened.drawn(), []string{"H200 vLLM", "B200 SGLang", "MI355X SGLang"})
		same(t, page+" on one hardware", s.get(opened.change("i_hw", "b200")).drawn(), everyB200)
		same(t, page+" on one framework", s.get(opened.change("i_framework", "trt")).drawn(), []string{"B200 TRTLLM"})
		two := s.get(s.get(opened.change("i_gpus", "b200_trt")).change("i_gpus", "b200_sglang"))
		same(t, page+" with two series", two.drawn(), everyB200[1:])
		same(t, page+" with two series and no script", s.get(page+"?i_best=1&i_gpus=b200_trt,b200_sglang").drawn(), everyB200[1:])
		same(t, page+" with all, then a vendor", len(s.get(s.get(page+"?i_best=0").change("i_vendor", "NVIDIA")).drawn()), 4)
	}
	same(t, "an old link", s.get("/inference?i_fw=trt&i_best=0").drawn(), []string{"B200 Dynamo TRTLLM", "B200 TRTLLM"})
}

func TestALineLeadsOverALonePoint(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(official(1, march(1, 8), results(closeSweep(1), closeSweep(9, on("b200", "trt"))[3:], closeSweep(1, onAMD)[:1])))
	same(t, "the best series", s.get("/inference").drawn(), []string{"B200 SGLang", "MI355X SGLang"})
}

func TestHistoryExportsEverySeriesUnlessItsPageSaysOtherwise(t *testing.T) {
	s := market(t)
	series := func(path string) (names []string) {
		for _, row := range s.get(path).csv() {
			names = append(names, row["Hardware Key"])
		}
		slices.Sort(names)
		return slices.Compact(names)
	}
	same(t, "a bare URL", len(series("/historical?format=csv")), 5)
	same(t, "the page's link", series(s.get("/historical").href("CSV")), []string{"b200_sglang", "h200_vllm", "mi355x_sglang"})
	same(t, "a tick away", s.get("/historical").html().Find(".entry input:not([checked])").Length(), 2)
}

func coloursOf(r reply) map[string][2]string {
	colours := map[string][2]string{}
	for _, item := range r.chart("chart").Items {
		colours[item.ID] = [2]string{item.Color, item.DarkColor}
	}
	return colours
}

func TestColoursAreDistinctAndStay(t *testing.T) {
	s := market(t)
	for _, path := range []string{
		"/inference?i_hw=b200&i_prec=fp8,fp4", "/inference?i_gpus=b200,mi355x&i_prec=fp8", "/inference?i_hc=1&i_prec=fp8,fp4",
		"/inference?i_gpus=b200_sglang&i_prec=fp8&i_dates=2025-12-01~r1,2026-02-01~r2,2026-03-10~r3",
		"/inference?i_gpus=b200_sglang&i_prec=fp8&i_dstart=2025-01-01", "/historical?i_hw=b200&i_prec=fp8,fp4",
		"/historical?i_hw=b200&unofficialRun=4", "/compare?i_gpus=b200_trt,b200_sglang,b200_dynamo-trt",
	} {
		page := s.get(path)
		colours := coloursOf(page)
		for id, own := range colours {
			for other, theirs := range colours {
				for theme := range own {
					apart := must(colorful.Hex(own[theme])).DistanceCIEDE2000(must(colorful.Hex(theirs[theme])))
					if id < other && apart < 0.08 {
						t.Errorf("%s draws %s in %s and %s in %s", path, id, own[theme], other, theirs[theme])
					}
				}
			}
		}
		for what, again := range map[string]string{
			"copied": page.href("Copy link"),
			"sorted": page.html().Find("#table th a").AttrOr("href", ""),
			"ticked": path + "&i_active=b200_trt",
			"sent":   submitted(page.html().Find("form#controls")),
		} {
			// A form lists runs newest first, and the first run has the first colour.
			if what != "sent" || !strings.Contains(path, "i_dates") {
				same(t, path+" "+what, coloursOf(s.get(again)), colours)
			}
		}
	}
}

func TestLinesOfDatesAndImportsAreLabelledSo(t *testing.T) {
	s := market(t)
	const series = "/inference?i_gpus=b200_sglang&i_prec=fp8&"
	same(
		t,
		"dates",
		s.get(series+"i_dates=2025-12-01~r1,2026-02-01~r2").drawn(),
		[]string{"B200 SGLang · 2025-12-01", "B200 SGLang · 2026-02-01"},
	)
	s.add(official(8, march(10, 20), results(closeSweep(1.6))))
	holds(t, list(s.get(series+"i_dates=2026-03-10~r3,2026-03-10~r8").drawn()...), "2026-03-10 · 3", "2026-03-10 · 8")

	s.upload("name=rows.json&run_id=77&label=new+kernels", standin.RowsJSON(closeSweep(2)...)).is(http.StatusOK)
	for _, page := range []string{"/inference", "/historical", "/calculator"} {
		holds(t, list(s.get(page+"?unofficialRun=77").drawn()...), "B200 SGLang · new kernels")
	}
	holds(t, s.get("/compare?unofficialRun=77").answer(), "New kernels gives 1.25×")
}

func TestAnyDateIsASide(t *testing.T) {
	s := market(t)
	page := s.get("/compare?i_gpus=b200&i_prec=fp8")
	same(t, "a field for any date", page.html().Find(`input[type=date][name=i_dates]`).Length(), 1)
	// Nothing was measured on that day. What stood then gave 1,000 for each 1,500 of today.
	holds(t, s.get(page.href("Add 3 months earlier (2025-12-10)")).answer(), "gives 1.50× the throughput per GPU of B200, as of 2025-12-10")
	dated := s.get("/compare?i_gpus=b200&i_prec=fp8&i_dates=2026-02-20")
	holds(t, dated.answer(), "gives 1.25×")
	same(t, "it can be unticked", dated.html().Find(`[name=i_dates][value="2026-02-20"][checked]`).Length(), 1)

	now := time.Now().UTC()
	s.add(official(8, now, results(closeSweep(2))))
	holds(
		t,
		s.get("/compare?i_gpus=b200").href(fmt.Sprintf("Add 3 months ago (%s)", now.AddDate(0, -3, 0).Format(time.DateOnly))),
		"i_dates=",
	)
}

func TestASplitWorksOnASeriesAndBringsItsPrecisions(t *testing.T) {
	s := market(t)
	page := s.get("/compare?i_gpus=b200_sglang&i_prec=fp8")
	holds(t, s.get(page.change("by", "precision")).answer(), "B200 SGLang FP4 gives 1.53× the throughput per GPU of B200 SGLang FP8")
	holds(t, s.get(page.change("by", "spec")).answer(),
		"B200 SGLang without speculation gives 1.10× the throughput per GPU of B200 SGLang with speculation", "In FP4")
	holds(t, s.get(page.change("i_gpus", "b200_sglang_mtp")).answer(), "B200 SGLang gives 1.10× the throughput per GPU of B200 SGLang MTP")
}

func TestCompareDrawsCost(t *testing.T) {
	s := market(t)
	page := s.get(s.get("/compare-per-dollar/deepseek-r1-b200-vs-mi355x?gpu_price=b200:7.5,mi355x:2").Header().Get("Location"))
	page.says("Lowest cost per token at each speed", "Cost per token as a multiple of MI355X", "B200 costs 2.5× to 2.5× what MI355X does")
	holds(t, page.answer(), "MI355X has 0.40× the cost per token of B200", "gives 0.67× its throughput")
	holds(t, s.get(page.change("i_metric", "y_tpPerGpu")).answer(), "B200 gives 1.50× the throughput")
}
