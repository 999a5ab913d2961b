package server_test

import (
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
)

// figure is a hardware's best at the target. History gives only one of the two, and the other is then 0.
type figure struct{ tput, cost float64 }

// figuresOn reads each hardware's figure from the JSON link of a page.
func figuresOn(s *site, path string) map[string]figure {
	s.t.Helper()
	d := decode[pageData](s.get(s.get(path).is(http.StatusOK).href("JSON")))
	// History comes newest first, or else as a link sorts it.
	rows := slices.SortedStableFunc(slices.Values(d.Rows), func(a, b dataItem) int { return strings.Compare(b.Date, a.Date) })
	figures, seen := map[string]figure{}, map[string]bool{}
	for _, row := range rows {
		var f figure
		switch {
		case seen[row.Series+row.Precision]:
		case row.Tput != nil:
			f = figure{tput: *row.Tput, cost: *row.Cost}
		case row.Value != nil && strings.HasPrefix(text(d.Selection["y"]), "y_cost"):
			f.cost = *row.Value
		case row.Value != nil:
			f.tput = *row.Value
		}
		seen[row.Series+row.Precision] = true
		hardware := strings.Split(row.Series, "_")[0]
		if best, known := figures[hardware]; f != (figure{}) && (!known || f.tput > best.tput || f.tput == 0 && f.cost < best.cost) {
			figures[hardware] = f
		}
	}
	return figures
}

// walk follows every link between the overview, the comparison, the calculator and the history,
// but those that say that they ask something else, and expects the same figures at each.
func walk(s *site, start string, want map[string]figure) (visited []string) {
	s.t.Helper()
	pages := []string{"/compare", "/calculator", "/historical"}
	visited = []string{start}
	for i := 0; i < len(visited); i++ {
		figures, compared := figuresOn(s, visited[i]), 0
		for _, hardware := range []string{"b200", "mi355x"} {
			got, shown := figures[hardware]
			if !shown {
				continue
			}
			compared++
			if got.tput != 0 && math.Abs(got.tput/want[hardware].tput-1) > 1e-9 ||
				got.cost != 0 && math.Abs(got.cost/want[hardware].cost-1) > 1e-9 {
				s.t.Errorf("%s gives %s %+v, and %s gave %+v", visited[i], hardware, got, start, want[hardware])
			}
		}
		same(s.t, visited[i]+" has a figure to compare", compared > 0, true)
		for _, a := range s.get(visited[i]).html().Find("a[href]").Not("th a, .tools a, .links a, .in-force a").EachIter() {
			href := a.AttrOr("href", "")
			asksElse := strings.HasPrefix(a.Text(), "Show FP") || strings.HasPrefix(a.Text(), "Add 3 months")
			if slices.Contains(pages, must(url.Parse(href)).Path) && !asksElse && !slices.Contains(visited, href) {
				visited = append(visited, href)
			}
		}
	}
	return visited
}

func TestEveryLinkBetweenThePagesOfFiguresGivesTheSame(t *testing.T) {
	s := market(t)
	want := figuresOn(s, "/compare?target=60")
	near(t, "B200 over MI355X in the overview", new(want["b200"].tput/want["mi355x"].tput), 2.3)
	same(t, "many links were followed", len(walk(s, "/compare?target=60", want)) > 10, true)

	for _, start := range []string{
		"/compare",
		"/compare?i_gpus=b200,mi355x&c_tier=costr&i_metric=y_costh&g_rundate=2026-02-15&i_pctl=p99",
		"/calculator?c_tier=costr&gpu_price=b200:3&gpu_kw=2&max_ttft=3&c_mw=5&c_costcap=9&target=45&i_fw=sglang",
	} {
		asked := must(url.Parse(start)).Query()
		for _, path := range walk(s, start, figuresOn(s, start))[1:] {
			got := must(url.Parse(path)).Query()
			for _, name := range []string{"gpu_price", "gpu_kw", "max_ttft", "c_mw", "c_costcap", "g_rundate"} {
				same(t, name+" in "+path, got.Get(name), asked.Get(name))
			}
		}
	}
}

func TestAChangeOfScenarioAndBackKeepsTheQuestion(t *testing.T) {
	s := market(t)
	for _, start := range []string{
		"/calculator?i_prec=fp4&c_tier=costr&max_ttft=3&i_pctl=p99", "/compare?i_gpus=b200,mi355x&i_prec=fp4", "/compare",
	} {
		there := s.get(start).change("i_seq", "1k/1k")
		same(t, "the scenario", text(s.data(there).Selection["scenario"]), "1k/1k")
		same(t, start+" and back", s.data(s.get(there).change("i_seq", "8k/1k")).Rows, s.data(start).Rows)
	}
	one := s.get("/compare").change("i_gpus", "b200")
	holds(t, s.get(s.get(one).change("i_gpus", "mi355x")).answer(), "gives 2.3× its throughput")
}

func TestNoHiddenChoiceOverrulesALaterOne(t *testing.T) {
	s := market(t)
	calculator := s.get(s.get("/historical?i_dend=2026-02-15").href("Calculator"))
	same(t, "the end of the range", s.data(calculator.path).Selection["date"], "2026-02-15")
	latest := s.get(calculator.change("g_rundate", ""))
	same(t, "after choosing Latest", s.data(latest.href("Compare")).Selection["date"], nil)
	both := s.get("/historical?g_rundate=2026-02-01&i_dend=2026-03-31")
	same(t, "As of beside To", both.html().Find("#g_rundate option[selected]").Text(), "Latest")

	throughput := s.get(s.get("/historical?i_metric=y_costr").change("i_metric", "y_tpPerGpu"))
	holds(t, s.get(throughput.href("Calculator")).answer(), "renting")
	owning := s.get(throughput.change("i_metric", "y_costh"))
	holds(t, s.get(owning.href("Calculator")).answer(), "owning")

	same(t, "the overview's tab ranks as it does", s.data(s.get("/compare").href("Calculator")).Selection["ranked_by"], "cost_per_mtok")
	point := s.get(s.get("/calculator?c_tier=costr&i_hw=b200").html().Find(`#table a[href^="/points/"]`).AttrOr("href", ""))
	holds(t, point.href("Calculator"), "c_tier=costr", "i_hw=b200")
}

func TestAnAnswerNamesItsPrecisionAndPricesAndWhatWouldChangeIt(t *testing.T) {
	s := market(t)
	for path, parts := range map[string][]string{
		"/compare?i_gpus=b200,mi355x": {"1.50×", "In FP8", "owning at hyperscaler volume", "FP4 would change this: B200 gives 2.3×"},
		"/calculator?c_tier=costr&max_ttft=3&c_costcap=2": {
			"In FP8", "renting", "TTFT at most 3 s", "at most $2 per", "FP4 would change this: B200 SGLang leads there, with 6,900",
		},
		"/calculator?gpu_price=b200:2&c_tier=costr": {"your own for B200, and otherwise renting"},
		"/compare":            {"in FP4", "In any precision", "owning"},
		"/compare?i_prec=fp8": {"FP4 would change this"},
	} {
		holds(t, s.get(path).answer(), parts...)
	}
	s.get("/historical").says("FP4 would change this: B200 SGLang gives 6,900")
	s.get("/calculator?format=json").says("FP4 would change this")
	holds(t, s.get(s.get("/compare?i_gpus=b200,mi355x").href("Show FP4")).answer(), "gives 2.3×")
	lacks(t, s.get("/calculator?i_hw=mi355x&i_prec=fp8").answer(), "would change") // it is as fast in both
}

func TestHardwareWithoutAPriceOfYoursKeepsTheChosenTier(t *testing.T) {
	s := market(t)
	rented := figuresOn(s, "/calculator?c_tier=costr")["mi355x"]
	for _, path := range []string{"/calculator?c_tier=costr&gpu_price=b200:1", "/historical?i_metric=y_costr&gpu_price=b200:1"} {
		near(t, path, new(figuresOn(s, path)["mi355x"].cost), rented.cost)
	}
	chosen := func(path string) string { return s.get(path).html().Find("#c_tier option[selected]").Text() }
	same(t, "Price with one for all", chosen("/calculator?c_tier=costr&gpu_price=2"), "Your own price")
	same(
		t,
		"Price after choosing a tier again",
		chosen(s.get("/calculator?gpu_price=2").change("c_tier", "costr")),
		"Renting, 3-year commitment",
	)
}

// Whatever changes a page's numbers must stand in one of its controls, or in a link that clears it.
func TestNothingIsInForceWithoutAControl(t *testing.T) {
	s := market(t)
	setup := url.QueryEscape(`["dsr1","b200","trt","none","fp8",false,false,"off"]`)
	choices := strings.Fields(`unofficialRun=4 g_rundate=2026-02-15 g_runid=2 i_dates=2026-02-01 i_dstart=2026-03-11 i_dend=2026-02-15
		i_gpus=b200 i_vendor=AMD i_hw=b200 i_framework=trt i_fw=trt i_disagg=disagg i_spec=mtp engine=community i_prec=fp4 i_seq=1k/1k
		i_pctl=p99 i_metric=y_costr gpu_price=9 gpu_price=b200:9 gpu_kw=b200:9 max_ttft=2.5 target=70 c_tier=costr c_mw=3 c_costcap=0.3
		by=spec i_best=0 i_optimal=1 r_active=b200 i_overview_current=` + setup)
	inForce := 0
	for _, page := range []string{
		"/inference?i_metric=y_costh", "/evaluation?", "/compare?", "/compare?i_gpus=b200,mi355x", "/calculator?",
		"/historical?i_metric=y_costh", "/reliability?r_range=all-time",
	} {
		data := func(path string) string { return s.get(as("csv", path)).is(http.StatusOK).Body.String() }
		for _, choice := range choices {
			path := page + "&" + choice
			if data(path) == data(page) {
				continue
			}
			inForce++
			name, _, _ := strings.Cut(choice, "=")
			if strings.HasPrefix(page, "/evaluation") && name == "g_rundate" {
				name = "e_rundate"
			}
			html := s.get(path).html()
			shown := html.Find(`#controls [name="` + name + `"]`).FilterFunction(func(_ int, control *goquery.Selection) bool {
				return control.Is("[checked], [type=text]:not([value='']), [type=date]:not([value=''])") ||
					control.Find("option[selected]").Length() > 0 || control.Is("[type=checkbox][value='1']")
			})
			clears := html.Find(".in-force a").FilterFunction(func(_ int, a *goquery.Selection) bool {
				return !must(url.Parse(a.AttrOr("href", ""))).Query().Has(name)
			})
			if shown.Length()+clears.Length() == 0 {
				t.Errorf("%s is in force on %s, and nothing shows it", choice, page)
			}
		}
	}
	same(t, "most choices were in force somewhere", inForce > 100, true)
}

func TestAWindowHasItsDaysAndGivesWayToARange(t *testing.T) {
	s := market(t)
	same(
		t,
		"seven days",
		s.data("/reliability?r_range=last-7-days&g_rundate=2026-03-16").Selection,
		object{"from": "2026-03-10", "to": "2026-03-16"},
	)
	ranged := s.get("/reliability?r_range=last-7-days&i_dstart=2026-01-01")
	same(t, "Window", ranged.html().Find("#r_range option[selected]").Text(), "From and To")
	same(t, "choosing one again", s.data(ranged.change("r_range", "all-time")).Selection["from"], nil)
}

func TestAMessageNamesTheControlAndACommaIsNeverMisread(t *testing.T) {
	s := market(t)
	for query, message := range map[string]string{
		"c_mw=ten":           `Power budget, megawatts: "ten" is not a positive number`,
		"c_costcap=0,45":     "Cost cap, $ per million tokens: write a number with a decimal point",
		"gpu_price=2,5":      "Your price, $ per GPU-hour: write a number with a decimal point",
		"gpu_price=b200:2,5": "Your price, $ per GPU-hour: write a number with a decimal point",
		"gpu_kw.b200=1,4":    "Your power, kW per GPU, for B200: write a number with a decimal point",
	} {
		lead := s.get("/calculator?" + query).is(http.StatusBadRequest).html().Find("#verdict").Text()
		holds(t, lead, message)
		lacks(t, lead, "_")
	}
	page := s.get("/calculator?gpu_price.b200=2.5&gpu_price.mi355x=")
	same(t, "its field", page.html().Find(`[name="gpu_price.b200"]`).AttrOr("value", ""), "2.5")
	same(t, "its figures", s.data(page.path).Rows, s.data("/calculator?gpu_price=b200:2.5").Rows)
}

func TestAMistypedRunLeavesThePageStanding(t *testing.T) {
	s := market(t)
	page := s.get("/inference?g_model=dsr1&unofficialRun=999").is(http.StatusOK).says("999")
	same(t, "its curves", page.drawn(), s.get("/inference").drawn())
	s.get("/inference?unofficialRun=999").is(http.StatusNotFound)
	s.get("/inference?g_model=dsr1&unofficialRun=999&format=json").is(http.StatusNotFound)
}

func TestPointsSamplesAndLogsLeadBackToTheirView(t *testing.T) {
	s := world(t)
	const chart = "/inference?unofficialRun=201&i_hw=b200&i_metric=y_costr&sort=-y"
	point := s.get(s.get(chart).html().Find(`#points tr[data-item$="r201"] a`).Last().Closest("tr").Find("a").AttrOr("href", ""))
	same(t, "from a point", point.href("Back to the chart"), chart)
	same(t, "from its neighbour", s.get(point.html().Find(`table a[href^="/points/"]`).AttrOr("href", "")).href("Back to the chart"), chart)
	log := s.get(s.get("/points/" + s.firstPoint("201") + "?back=" + url.QueryEscape(chart)).href("Server log"))
	same(t, "from a search of its log", s.get(submitted(log.html().Find("form.controls"))).href("Back to the chart"), chart)

	const scores = "/evaluation?unofficialRun=201&i_hw=b200&e_view=concurrency"
	samples := s.get(s.get(scores).href("View"))
	same(t, "from the failed samples", s.get(samples.href("Failed")).href("Back to the scores"), scores)
	same(t, "from their next page", s.get(samples.href("Next")).href("Back to the scores"), scores)

	const review = "/runs/201?baseline=101"
	same(t, "from a job's log", s.get(s.get(review).href("Show the error")).href("Back to the run"), review)
	for _, elsewhere := range []string{
		"https://example.com/inference", "//example.com/inference", `/\example.com`, "/logout", "/runs/../logout",
	} {
		s.get("/points/" + s.firstPoint("201") + "?back=" + url.QueryEscape(elsewhere)).is(http.StatusBadRequest)
	}
}
