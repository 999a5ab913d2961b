package server_test

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/ingest"
)

func realFile(t *testing.T, name string) []byte {
	if testing.Short() {
		t.Skip("-short leaves out the real results")
	}
	root := os.Getenv("CURVEHOUSE_REAL_DATA")
	if root == "" && os.Getenv("CI") == "" {
		t.Skip("CURVEHOUSE_REAL_DATA is not set")
	}
	data, err := os.ReadFile(filepath.Join(root, name))
	if err != nil {
		t.Fatalf("CURVEHOUSE_REAL_DATA must name the folder of real results: %v", err)
	}
	return data
}

type goldenCurve struct {
	Scenario, Precision, Series string
	Frontier                    [][3]float64 `json:"frontier_interactivity"`
	EndToEnd                    [][3]float64 `json:"frontier_e2e"`
	Tput                        []*float64   `json:"tput_at"`
	Cost                        []*float64   `json:"costh_at"`
	// Charted replaces the rest where the old chart drops older rows, as our rule does.
	Charted json.RawMessage `json:"latest_date_only"`
}

type golden struct {
	Targets  []float64
	Hardware map[string]struct{ Costh float64 }
	Curves   []goldenCurve
	Best     []struct {
		Scenario, Precision string
		Series              []string
	} `json:"best_per_sku"`
	Feed [][5]any `json:"tco_feed"`
}

func TestPublishedResults(t *testing.T) {
	t.Parallel()
	capture := realFile(t, "api/benchmarks.json")
	var want golden
	var rows []object
	must(0, json.Unmarshal(realFile(t, "expected/golden-curves.json"), &want))
	must(0, json.Unmarshal(capture, &rows))
	var prices []object
	for key, h := range want.Hardware {
		prices = append(prices, object{"key": key, "prices": object{"costh": h.Costh}})
	}
	s := newSite(t, func(o *ingest.Options) { o.Catalog = must(json.Marshal(object{"hardware": prices})) })
	s.upload("as=official&name=benchmarks.json", capture).is(http.StatusOK)

	checkRows(s, rows)
	checkCurves(s, want)
	checkFeed(s, want, rows)
}

func rowKey(row object) string {
	key := ""
	for _, name := range []string{
		"hardware", "framework", "precision", "spec_method", "disagg", "isl", "osl", "conc", "run_url", "is_multinode",
		"prefill_tp", "prefill_ep", "prefill_dp_attention", "prefill_num_workers", "decode_tp", "decode_ep",
		"decode_dp_attention", "decode_num_workers",
	} {
		key += fmt.Sprint(row[name], " ")
	}
	return key + fmt.Sprint(row["metrics"].(object)["tput_per_gpu"])
}

func checkRows(s *site, published []object) {
	byKey := map[string]object{}
	for _, row := range published {
		byKey[rowKey(row)] = row
	}
	latest := decode[[]object](s.get("/api/v1/benchmarks?model=DeepSeek-R1-0528"))
	same(s.t, "latest rows", len(latest), 374)
	for _, row := range latest {
		source := byKey[rowKey(row)]
		if source == nil {
			s.t.Errorf("no published row is %s", rowKey(row))
		}
		for name, value := range source {
			if (name == "num_prefill_gpu" || name == "num_decode_gpu") && source["is_multinode"] == false {
				value = source["prefill_tp"]
			}
			same(s.t, rowKey(row)+" "+name, row[name], value)
		}
	}
	var history, all []string
	for _, lengths := range []string{"isl=1024&osl=1024", "isl=8192&osl=1024", "isl=1024&osl=8192"} {
		for _, row := range decode[[]object](s.get("/api/v1/benchmarks/history?model=DeepSeek-R1-0528&" + lengths)) {
			history = append(history, rowKey(row))
		}
	}
	for _, row := range published {
		all = append(all, rowKey(row))
	}
	slices.Sort(history)
	slices.Sort(all)
	same(s.t, "rows of history", len(history), 435)
	same(s.t, "history", history, all)
}

func checkCurves(s *site, want golden) {
	pages := map[string]pageData{}
	find := func(page string, c goldenCurve) dataItem {
		path := fmt.Sprintf("%s&i_best=0&i_seq=%s&i_prec=%s", page, c.Scenario, c.Precision)
		if _, asked := pages[path]; !asked {
			pages[path] = s.data(path)
		}
		items := pages[path].items()
		at := slices.IndexFunc(items, func(i dataItem) bool { return i.Series == c.Series })
		if at < 0 {
			s.t.Fatalf("%s lacks %s", path, c.Series)
		}
		return items[at]
	}
	frontier := func(item dataItem) (points [][3]float64) {
		for _, p := range item.Points {
			if p.Frontier {
				points = append(points, [3]float64{p.X, p.Y, float64(p.Conc)})
			}
		}
		return points
	}
	for _, c := range want.Curves {
		name, priced := list(c.Scenario, c.Precision, c.Series), c.Charted == nil
		if c.Charted != nil {
			c.EndToEnd = nil
			must(0, json.Unmarshal(c.Charted, &c))
		}
		same(s.t, name, frontier(find("/inference?", c)), c.Frontier)
		if c.EndToEnd != nil {
			same(s.t, name+" end to end", frontier(find("/inference?i_xmode=e2e", c)), c.EndToEnd)
		}
		for i, target := range want.Targets {
			row := find(fmt.Sprint("/calculator?target=", target), c)
			same(s.t, fmt.Sprint(name, " reaches ", target), row.Tput != nil, c.Tput[i] != nil)
			// The old dashboard bends a line through two points.
			if c.Tput[i] != nil && len(c.Frontier) > 2 {
				near(s.t, fmt.Sprint(name, " at ", target), row.Tput, *c.Tput[i])
				if priced {
					near(s.t, fmt.Sprint(name, " cost at ", target), row.Cost, *c.Cost[i])
				}
			}
		}
	}
	for _, best := range want.Best {
		checkBest(s, "/inference?i_seq="+best.Scenario+"&i_prec="+best.Precision, best.Series)
	}
}

// checkBest holds the best series to the old dashboard's, but on hardware that has both lone points and lines.
// There a lone point could win, or decide among the lines, and we take the best line.
func checkBest(s *site, path string, old []string) {
	hardwareOf := func(series string) string { return strings.Split(series, "_")[0] }
	isLine := func(c dataItem) bool {
		return len(slices.DeleteFunc(slices.Clone(c.Points), func(p dataPoint) bool { return !p.Frontier })) > 1
	}
	has := map[bool]map[string]bool{true: {}, false: {}}
	for _, c := range s.data(path + "&i_best=0").Curves {
		has[isLine(c)][hardwareOf(c.Series)] = true
	}
	chosen := s.data(path).Curves
	same(s.t, path+" has a curve for each hardware", len(chosen), len(old))
	for _, c := range chosen {
		if hardware := hardwareOf(c.Series); has[true][hardware] && has[false][hardware] {
			same(s.t, path+" draws a line for "+hardware, isLine(c), true)
		} else {
			same(s.t, path+" agrees on "+c.Series, slices.Contains(old, c.Series), true)
		}
	}
}

func TestRealAnswersAgreeAndClaimNoMoreThanWasMeasured(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, name := range []string{"benchmarks.json", "benchmarks-history.json"} {
		s.upload("as=official&name="+name, realFile(t, "api/"+name)).is(http.StatusOK)
	}
	want := figuresOn(s, "/compare")
	same(t, "B200 over MI355X in the overview", fmt.Sprintf("%.1f", want["b200"].tput/want["mi355x"].tput), "2.3")
	walk(s, "/compare", want)

	answer := s.get("/compare?i_gpus=b200,mi355x").answer()
	holds(t, answer, "B200 gives ≈1.5× the throughput", "≈3,100 against 2,114", "In FP8", "between 18.4 and 131.9 tok/s/user",
		"FP4 would change this: B200 gives ≈2.3×")
	lacks(t, answer, "gap", "1.46")
	same(t, "series that History opens with", len(s.get("/historical").drawn()), 9)

	picture, overview := s.get("/compare?format=svg").svgText(), s.get("/compare").chart("overview-chart")
	same(t, "hardware on the overview's chart", len(overview.Items), 9)
	for _, item := range overview.Items {
		holds(t, picture, item.Marks[0].Label)
	}
}

// checkFeed compares the hardware and workloads of which our rule keeps every row.
func checkFeed(s *site, want golden, published []object) {
	dropped := map[string]int{}
	pool := func(row object) string { return fmt.Sprint(row["hardware"], " ", row["isl"], "x", row["osl"]) }
	for _, row := range published {
		dropped[pool(row)]++
	}
	for _, row := range decode[[]object](s.get("/api/v1/benchmarks?model=dsr1")) {
		dropped[pool(row)]--
	}
	feed, compared := decode[struct{ Rows []object }](s.get("/api/v1/tco-feed?model=dsr1")).Rows, 0
	same(s.t, "rows of the feed", len(feed), len(want.Feed))
	for i, row := range feed {
		old := want.Feed[i]
		same(s.t, "the feed's order", []any{row["hardware"], row["workload"], row["tier"]}, old[:3])
		if dropped[fmt.Sprint(old[0], " ", old[1])] > 0 || row["frontier_points"] == 2.0 {
			continue
		}
		compared++
		if row["boundary"] != old[4] || math.Abs(row["output_tput_per_gpu"].(float64)-old[3].(float64)) > 0.0011 {
			s.t.Errorf("the feed gives %v, want %v", row, old)
		}
	}
	if compared < 8 {
		s.t.Errorf("only %d rows of the feed were compared", compared)
	}
}
