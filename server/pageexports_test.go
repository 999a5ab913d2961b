package server_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

func TestTheExportsFollowEverySortOfATable(t *testing.T) {
	s := market(t)
	const perGPU = "Total throughput per GPU (tok/s/GPU)"
	sorts := 0
	for _, table := range []struct{ page, heading, header string }{
		{page: "/inference?i_best=0&i_prec=fp8,fp4&unofficialRun=4", heading: "Total throughput", header: perGPU},
		{page: "/calculator?i_prec=fp8,fp4&c_mw=2", heading: "Throughput", header: "Total Throughput (tok/s/chip)"},
		{page: "/compare?i_gpus=b200,mi355x,h200&target=60,35", heading: "Throughput (", header: "Total Throughput (tok/s/chip)"},
		{page: "/historical?i_prec=fp8", heading: "Total throughput", header: perGPU},
		{page: "/evaluation", heading: "Score", header: "Mean Score"},
		{page: "/reliability?r_range=all-time", heading: "Jobs", header: "Total Runs"},
	} {
		number := func(text string) float64 { return must(strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)) }
		paths := []string{table.page}
		for _, a := range s.get(table.page).html().Find("#table th a").EachIter() {
			paths = append(paths, a.AttrOr("href", ""))
		}
		for _, path := range paths {
			page := s.get(path)
			html := page.html().Find("#table")
			at := slices.IndexFunc(html.Find("th").Map(textOf), func(label string) bool { return strings.HasPrefix(label, table.heading) })
			rows := html.Find("tbody tr:not([hidden])")
			exported := s.get(page.href("CSV")).csv()
			same(t, path+" rows", len(exported), rows.Length())
			for i, row := range rows.EachIter() {
				if shown, got := number(row.Find("td").Eq(at).Text()), number(exported[i][table.header]); math.Abs(got/shown-1) > 1e-3 {
					t.Errorf("%s: row %d is %v in the table and %v in the CSV", path, i, shown, got)
				}
			}
			// The column that says it is sorted must be.
			if sorted := html.Find(`th[aria-sort="ascending"]`); sorted.Length() == 1 {
				sorts++
				cells := rows.Find(fmt.Sprintf("td:nth-child(%d)", sorted.Index()+1)).Map(textOf)
				same(t, fmt.Sprint(path, " is in order: ", cells), slices.IsSortedFunc(cells, compareCells), true)
			}
		}
	}
	same(t, "many sorts were tried", sorts > 40, true)
}

func textOf(_ int, s *goquery.Selection) string {
	return strings.TrimSpace(s.Clone().Find("small").Remove().End().Text())
}

// compareCells goes by number where both have one, and puts a dash last.
func compareCells(a, b string) int {
	digits := strings.NewReplacer(",", "", "%", "", "×", "", "−", "-", "–", "Inf")
	x, errA := strconv.ParseFloat(digits.Replace(a), 64)
	y, errB := strconv.ParseFloat(digits.Replace(b), 64)
	if errA == nil && errB == nil {
		return cmp.Compare(x, y)
	}
	return strings.Compare(a, b)
}

func TestExportsHoldRanksRatiosChangelogsAndChangesInCost(t *testing.T) {
	s := market(t)
	ranked := s.get("/calculator?format=csv").csv()
	same(t, "ranks", list(ranked[0]["Rank"], ranked[0]["Hardware Key"], ranked[4]["Rank"]), "1 b200_sglang 5")

	steps := s.get("/historical?i_gpus=b200_sglang&i_prec=fp8&format=csv").csv()
	same(t, "the step's changelog", list(steps[1]["Step"], steps[1]["Changelog"]), "true Faster kernels")

	cell := s.get("/compare?i_prec=fp8&i_hw=b200&format=csv").csv()[0]
	near(t, "25% more throughput", new(must(strconv.ParseFloat(cell["Cost Change over 30 Days (%)"], 64))), -20)
	near(
		t,
		"and in JSON",
		new(decode[struct{ Rows []object }](s.get("/compare?i_prec=fp8&i_hw=b200&format=json")).Rows[0]["cost_change_pct"].(float64)),
		-20,
	)

	// This H100 gives 2,000 at 60 tok/s/user as MI355X does, more below and less above.
	s.add(
		official(
			8,
			march(11, 8),
			results(
				closeSweep(1.5, on("h100", "vllm"))[2:],
				closeSweep(1, on("h100", "vllm"))[1:2],
				closeSweep(0.5, on("h100", "vllm"))[:1],
			),
		),
	)
	const compare = "/compare?i_gpus=h100,mi355x&target=35"
	row := s.get(as("csv", compare)).csv()[0]
	same(t, "the CSV", list(row["Throughput Ratio"], row["Ratio To"], row["Crossings (tok/s/user)"]), "1.5 MI355X MI355X: 60.0")
	type ratio struct {
		Side, Other string
		Least       float64 `json:"min_ratio"`
		Crossings   []struct{ From float64 }
	}
	ratios := decode[struct{ Ratios []ratio }](s.get(as("json", compare))).Ratios
	same(
		t,
		"the JSON",
		fmt.Sprintf("%s %s %.2f %.1f", ratios[0].Side, ratios[0].Other, ratios[0].Least, ratios[0].Crossings),
		"H100 MI355X 0.50 [{60.0}]",
	)
}

func TestAnExportOfRunsHasEveryPageOfItsFilter(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for id := range int64(27) {
		s.upload(fmt.Sprint("name=rows.json&run_id=", id+1), standin.RowsJSON(closeSweep(1)...)).is(200)
	}
	for path, want := range map[string]int{
		"/runs?state=unofficial&format=csv":         27,
		"/runs?state=unofficial&page=2&format=csv":  2,
		"/runs?format=csv":                          25,
		s.get("/runs").href("CSV"):                  27,
		s.get("/runs?i_hw=b200&page=2").href("CSV"): 27,
	} {
		same(t, path, len(s.get(path).csv()), want)
	}
	same(t, "a page stays a page", s.get("/runs?all=1").html().Find("#table tbody tr").Length(), 25)
}

func TestPointsPastACutOffStayInTheTableAndTheExports(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	// At $1.73 an hour, under 96 tok/s costs over $5 a million. Every point of the MI355X does.
	s.add(official(1, march(1, 8), results(closeSweep(0.06), closeSweep(0.01, onAMD))))
	page := s.get("/inference?i_metric=y_costh")
	same(t, "marked rows", page.html().Find(`#table small:contains("cut-off")`).Length(), 5)
	same(t, "marks on the chart", len(page.chart("chart").Items[0].Marks)+len(page.chart("chart").Items[1].Marks), 3)
	var marks []string
	for _, row := range s.get(page.href("CSV")).csv() {
		marks = append(marks, row["Past Cut-off"])
		same(t, "a deviation of interactivity", row["Std Interactivity (tok/s/user)"], "")
		same(t, "one of TPOT is there", row["Std TPOT (s)"] != "", true)
	}
	same(t, "the CSV", list(marks...), "false false false true true true true true")
	data := decode[struct {
		Curves     []dataItem
		PastCutoff []dataItem `json:"past_cutoff"`
	}](s.get(page.href("JSON")))
	same(
		t,
		"the JSON",
		[]int{len(data.Curves), len(data.Curves[0].Points), len(data.PastCutoff), len(data.PastCutoff[1].Points)},
		[]int{1, 3, 2, 4},
	)
}
