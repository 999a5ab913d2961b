package curve

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func curveOf(hardware string, points ...result.Point) Curve {
	c := Curve{CurveKey: result.CurveKey{Hardware: hardware}}
	for i := range points {
		c.Points = append(c.Points, Point{Point: &points[i]})
	}
	return c
}

func traceOf(points ...result.Point) *Trace {
	return curveOf("b200", points...).Trace(DefaultAxes(catalog.Default(), points[0].Scenario))
}

type goldenValues struct {
	Interactivity [][3]float64 `json:"frontier_interactivity"`
	EndToEnd      [][3]float64 `json:"frontier_e2e"`
	Tput          []*float64   `json:"tput_at"`
	Cost          []*float64   `json:"costh_at"`
}

func TestGoldenCurves(t *testing.T) {
	var golden struct {
		Targets  []float64
		Hardware map[string]struct{ Costh float64 }
		Curves   []struct {
			Scenario, Precision, Series string
			Points                      [][]any
			goldenValues
			Latest *struct {
				Rows []float64 `json:"row_indexes"`
				goldenValues
			} `json:"latest_date_only"`
		}
		Best []struct {
			Scenario, Precision string
			Series              []string
		} `json:"best_per_sku"`
	}
	rt.RealJSON(t, "expected/golden-curves.json", &golden)
	names := catalog.Default()
	for key, h := range golden.Hardware {
		var err error
		names, err = names.Extend(fmt.Appendf(nil, `{"hardware": [{"key": %q, "prices": {"costh": %v}}]}`, key, h.Costh))
		rt.OK(t, err)
	}
	rivals, series := map[[3]string][]*Trace{}, map[*Trace]string{}
	for _, g := range golden.Curves {
		t.Run(g.Scenario+" "+g.Precision+" "+g.Series, func(t *testing.T) {
			hardware, _, _ := strings.Cut(g.Series, "_")
			var all, latest []result.Point
			for _, row := range g.Points {
				p := at(int(row[3].(float64)))
				p.Metrics = result.NewMetrics(map[string]float64{
					"median_intvty": row[0].(float64),
					"median_e2el":   row[1].(float64),
					"tput_per_gpu":  row[2].(float64),
				})
				all = append(all, p)
				if g.Latest != nil && slices.Contains(g.Latest.Rows, row[6].(float64)) {
					latest = append(latest, p)
				}
			}
			trace := checkGolden(t, names, curveOf(hardware, all...), golden.Targets, g.goldenValues)
			if g.Latest != nil {
				trace = checkGolden(t, names, curveOf(hardware, latest...), golden.Targets, g.Latest.goldenValues)
			}
			key := [3]string{g.Scenario, g.Precision, hardware}
			rivals[key], series[trace] = append(rivals[key], trace), g.Series
		})
	}
	for _, best := range golden.Best {
		for _, want := range best.Series {
			hardware, _, _ := strings.Cut(want, "_")
			rt.Same(t, want, series[Leader(rivals[[3]string{best.Scenario, best.Precision, hardware}])])
		}
	}
}

func checkGolden(t *testing.T, names *catalog.Catalog, c Curve, targets []float64, want goldenValues) *Trace {
	on := func(family catalog.Family, y catalog.Metric) *Trace {
		return c.Trace(Axes{Catalog: names, X: catalog.Axis{Family: family, Stat: "median"}, Y: y})
	}
	frontier := func(trace *Trace) (points [][3]float64) {
		for _, p := range trace.Frontier {
			points = append(points, [3]float64{p.X, p.Y, float64(p.Conc)})
		}
		return points
	}
	tput, cost := on(catalog.Interactivity, catalog.Throughput()), on(catalog.Interactivity, catalog.Cost("costh", catalog.TotalRate))
	rt.Same(t, want.Interactivity, frontier(tput))
	rt.Same(t, want.EndToEnd, frontier(on(catalog.EndToEnd, catalog.Throughput())))
	for i, x := range targets {
		gotTput, inside := tput.At(x)
		gotCost, costed := cost.At(x)
		rt.Same(t, [2]bool{want.Tput[i] != nil, want.Cost[i] != nil}, [2]bool{inside, costed})
		if f := want.Interactivity; inside && len(f) == 2 {
			rt.Near(t, f[0][1]+(f[1][1]-f[0][1])*(x-f[0][0])/(f[1][0]-f[0][0]), gotTput)
		} else if inside {
			rt.Near(t, *want.Tput[i], gotTput)
			rt.Near(t, *want.Cost[i], gotCost)
		}
	}
	return tput
}

// A coarse grid makes ties on either axis common.
var places = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) XY {
	return XY{X: math.Pow(1.7, float64(rapid.IntRange(0, 14).Draw(t, "x"))), Y: math.Pow(2.3, float64(rapid.IntRange(0, 14).Draw(t, "y")))}
}), 1, 20)

func TestFrontierIsExactlyTheUndominatedInAnyOrder(t *testing.T) {
	rt.Check(t, 300, func(t *rapid.T) {
		points, lowerX, lowerY := places.Draw(t, "points"), rapid.Bool().Draw(t, "lowerX"), rapid.Bool().Draw(t, "lowerY")
		var want, got []XY
		for _, p := range points {
			if !slices.Contains(want, p) && !slices.ContainsFunc(points, func(q XY) bool {
				return q != p && (q.X == p.X || q.X < p.X == lowerX) && (q.Y == p.Y || q.Y < p.Y == lowerY)
			}) {
				want = append(want, p)
			}
		}
		slices.SortFunc(want, func(a, b XY) int { return int(sign(a.X - b.X)) })
		shuffled := rapid.Permutation(points).Draw(t, "order")
		for _, i := range Frontier(shuffled, lowerX, lowerY) {
			got = append(got, shuffled[i])
		}
		rt.Same(t, want, got)
	})
}

func TestLineNeverOvershootsOrExtrapolates(t *testing.T) {
	names := catalog.Default()
	rt.Check(t, 300, func(t *rapid.T) {
		var points []result.Point
		for i, p := range places.Draw(t, "points") {
			points = append(points, rt.Point(i+1, p.Y, p.X))
		}
		trace := curveOf("b200", points...).Trace(DefaultAxes(names, points[0].Scenario))
		line := trace.Line()
		for i, p := range line {
			y, _ := trace.At(p.X)
			rt.Near(t, p.Y, y)
			if i > 0 && (p.X <= line[i-1].X || p.Y > line[i-1].Y) {
				t.Fatalf("the line turns back from %v to %v", line[i-1], p)
			}
		}
		lo, hi := trace.Range()
		_, below := trace.At(math.Nextafter(lo, 0))
		_, above := trace.At(math.Nextafter(hi, math.Inf(1)))
		rt.Same(t, false, below || above)
	})
}

func TestReadingATarget(t *testing.T) {
	slow, fast := traceOf(rt.Point(8, 300, 10), rt.Point(4, 100, 30)), traceOf(rt.Point(8, 150, 40), rt.Point(4, 50, 80))
	for target, want := range map[float64]string{
		5: "lower_bound 300", 20: "interpolated 200", 30: "lower_bound 150", 60: "interpolated 100", 81: "unreachable 0",
	} {
		best := Best([]*Trace{slow, fast}, target)
		rt.Same(t, want, fmt.Sprint(best.Reach, " ", best.Value))
	}
	cost, _ := slow.Read(20).Metric(catalog.Cost("costh", catalog.TotalRate))
	rt.Near(t, 1.73e6/3600/200, cost)
	_, has := slow.Read(20).Metric(catalog.Cost("costh", catalog.InputRate))
	rt.Same(t, false, has)
}

func TestPointsWithoutAValueAreNotPlaced(t *testing.T) {
	bare := at(2)
	rt.OK(t, json.Unmarshal([]byte(`{"tput_per_gpu": 900}`), &bare.Metrics))
	rt.Same(t, 1, len(traceOf(at(4), bare, rt.Point(8, 0, 10)).Placed))
}

func TestRoundSteps(t *testing.T) {
	rt.Same(t, []float64{20, 40, 60, 80, 100}, RoundSteps(13, 112, 8))
	rt.Same(t, []float64{0.2, 0.3, 0.4}, RoundSteps(0.11, 0.45, 4))
	rt.Same(t, nil, RoundSteps(5, 5, 8))
}

func TestALonePointCanLead(t *testing.T) {
	line, lone := traceOf(rt.Point(8, 300, 10), rt.Point(4, 100, 30)), traceOf(rt.Point(4, 250, 20))
	rt.Same(t, true, Leader([]*Trace{line, lone}) == lone)
	rt.Same(t, true, Leader([]*Trace{traceOf(rt.Point(4, 250, 40)), line}) == line)
}
