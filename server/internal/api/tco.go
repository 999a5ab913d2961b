package api

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

type tcoFeed struct {
	Model           string    `json:"model"`
	Keys            []string  `json:"db_model_keys"`
	Date            *string   `json:"date"`
	Workloads       []string  `json:"workloads"`
	Tiers           []float64 `json:"tiers"`
	Weights         []float64 `json:"weights,omitempty"`
	WorkloadWeights []float64 `json:"workload_weights,omitempty"`
	Alpha           *float64  `json:"alpha,omitempty"`
	// Rows are tcoPoints, or tcoScores under view=scores.
	Rows tcoRows `json:"rows"`

	scenarios []result.Scenario
}

type tcoRows any

type tcoPoint struct {
	Hardware     string     `json:"hardware"`
	Workload     string     `json:"workload"`
	Tier         float64    `json:"tier"`
	Output       float64    `json:"output_tput_per_gpu"`
	Boundary     string     `json:"boundary"`
	Points       int        `json:"frontier_points"`
	Slowest      float64    `json:"frontier_min_interactivity"`
	Fastest      float64    `json:"frontier_max_interactivity"`
	Latest       string     `json:"latest_date"`
	Oldest       string     `json:"oldest_frontier_date"`
	Interpolated bool       `json:"is_interpolated"`
	Evidence     *dateRange `json:"evidence_date"`
}

type dateRange struct {
	From string `json:"from"`
	To   string `json:"to"`
}

type tcoScore struct {
	Hardware    string              `json:"hardware"`
	Score       float64             `json:"score"`
	ByWorkload  map[string]*float64 `json:"workload_scores"`
	Covered     int                 `json:"workloads_covered"`
	Unreachable int                 `json:"unreachable_tiers"`
	Clamped     int                 `json:"clamped_tiers"`
	Latest      string              `json:"latest_date"`
	Oldest      string              `json:"oldest_frontier_date"`
}

var boundaries = map[curve.Reach]string{curve.Within: "interpolated", curve.Faster: "clamped_low", curve.Unreachable: "unreachable"}

func thousandths(v float64) float64 { return math.Round(1000*v) / 1000 }

func invalid(name, expected string) error {
	return badRequest("Invalid %s — expected %s", name, expected)
}

func numbers(text string) (values []float64, ok bool) {
	for item := range strings.SplitSeq(text, ",") {
		n, err := strconv.ParseFloat(strings.TrimSpace(item), 64)
		if err != nil || !(n >= 0 && n <= 1e9) {
			return nil, false
		}
		values = append(values, n)
	}
	return values, true
}

// weights reads n weights that sum to 1; fallback nil makes them equal.
func (r Request) weights(name string, n int, fallback []float64) ([]float64, error) {
	values, ok := numbers(r.Params.Get(name))
	if r.Params.Get(name) == "" {
		values, ok = fallback, true
	}
	if ok && values == nil {
		values = slices.Repeat([]float64{1}, n)
	}
	sum := 0.0
	for _, w := range values {
		sum += w
	}
	if !ok || len(values) != n || sum == 0 {
		return nil, invalid(name, fmt.Sprintf("%d comma-separated non-negative numbers with a positive sum", n))
	}
	for i := range values {
		values[i] = math.Round(1e12*values[i]/sum) / 1e12
	}
	return values, nil
}

func (r Request) tcoRequest() (feed tcoFeed, err error) {
	feed.Model = cmp.Or(r.Params.Get("model"), r.View.Catalog().DefaultModel)
	feed.Keys, err = r.models(feed.Model)
	if err != nil {
		return feed, err
	}
	for workload := range strings.SplitSeq(cmp.Or(r.Params.Get("workloads"), "1024x1024,8192x1024"), ",") {
		scenario, err := result.ParseScenario(strings.Replace(workload, "x", "/", 1))
		if err != nil || scenario.Agentic() || len(feed.scenarios) == 8 || slices.Contains(feed.scenarios, scenario) {
			return feed, invalid("workloads", "up to 8 different comma-separated <isl>x<osl> pairs")
		}
		feed.scenarios = append(feed.scenarios, scenario)
		feed.Workloads = append(feed.Workloads, fmt.Sprintf("%dx%d", scenario.ISL, scenario.OSL))
	}
	tiers, ok := numbers(cmp.Or(r.Params.Get("tiers"), "30,50,75,100"))
	if !ok || len(tiers) > 20 || slices.Contains(tiers, 0) {
		return feed, invalid("tiers", "up to 20 comma-separated positive numbers")
	}
	feed.Tiers = tiers
	date, err := r.date()
	feed.Date = null(date)
	switch {
	case err != nil:
		return feed, invalid("date", "YYYY-MM-DD")
	case !slices.Contains([]string{"", "json", "csv"}, r.Params.Get("format")):
		return feed, invalid("format", "json or csv")
	case !slices.Contains([]string{"", "points", "scores"}, r.Params.Get("view")):
		return feed, invalid("view", "points or scores")
	case r.Params.Get("view") != "scores":
		return feed, nil
	}
	var usual []float64
	if slices.Equal(feed.Tiers, []float64{30, 50, 75, 100}) {
		usual = []float64{0.35, 0.4, 0.2, 0.05}
	}
	feed.Weights, err = r.weights("weights", len(feed.Tiers), usual)
	if err != nil {
		return feed, err
	}
	alpha, ok := numbers(cmp.Or(r.Params.Get("alpha"), "0.25"))
	if !ok || len(alpha) != 1 || alpha[0] > 10 {
		return feed, invalid("alpha", "a number from 0 to 10")
	}
	feed.Alpha = &alpha[0]
	feed.WorkloadWeights, err = r.weights("workload_weights", len(feed.Workloads), nil)
	return feed, err
}

// tcoPoints pools each hardware's latest points, as the old feed does, and
// reads output throughput at every tier.
func (r Request) tcoPoints(ctx context.Context, feed *tcoFeed) ([]tcoPoint, error) {
	rows := []tcoPoint{}
	for i, scenario := range feed.scenarios {
		tracks := r.View.Tracks(ofScenario(feed.Keys, scenario))
		curves, err := r.View.Curves(ctx, curve.Latest(tracks, curve.Scope{Date: r.Params.Get("date")}))
		if err != nil {
			return nil, err
		}
		pools := map[string][]curve.Point{}
		for _, c := range curves {
			pools[c.Hardware] = append(pools[c.Hardware], c.Points...)
		}
		axes := curve.DefaultAxes(r.View.Catalog(), scenario)
		axes.Y.Field = catalog.OutputRate
		for _, hardware := range slices.Sorted(maps.Keys(pools)) {
			trace := curve.Curve{Points: pools[hardware]}.Trace(axes)
			if len(trace.Frontier) == 0 {
				continue
			}
			lo, hi := trace.Range()
			dates := datesOf(trace.Frontier...)
			for _, tier := range feed.Tiers {
				at := trace.Read(tier)
				row := tcoPoint{
					Hardware:     hardware,
					Workload:     feed.Workloads[i],
					Tier:         tier,
					Output:       thousandths(at.Value),
					Boundary:     boundaries[at.Reach],
					Points:       len(trace.Frontier),
					Slowest:      thousandths(lo),
					Fastest:      thousandths(hi),
					Latest:       dates.To,
					Oldest:       dates.From,
					Interpolated: at.Reach == curve.Within && at.Below != at.Above,
				}
				if at.Reach != curve.Unreachable {
					row.Evidence = new(datesOf(cmp.Or(at.Below, at.Above), at.Above))
				}
				rows = append(rows, row)
			}
		}
	}
	return rows, nil
}

func datesOf(points ...*curve.Placed) dateRange {
	dates := dateRange{From: points[0].Run.Date}
	for _, p := range points {
		dates = dateRange{From: min(dates.From, p.Run.Date), To: max(dates.To, p.Run.Date)}
	}
	return dates
}

func (feed *tcoFeed) scores(points []tcoPoint) []tcoScore {
	byHardware := map[string][]tcoPoint{}
	for _, p := range points {
		byHardware[p.Hardware] = append(byHardware[p.Hardware], p)
	}
	scores := []tcoScore{}
	for _, hardware := range slices.Sorted(maps.Keys(byHardware)) {
		s := tcoScore{Hardware: hardware, ByWorkload: map[string]*float64{}, Oldest: byHardware[hardware][0].Oldest}
		for _, workload := range feed.Workloads {
			s.ByWorkload[workload] = nil
		}
		weight := 0.0
		for tiers := range slices.Chunk(byHardware[hardware], len(feed.Tiers)) {
			at := slices.Index(feed.Workloads, tiers[0].Workload)
			sum := 0.0
			for i, p := range tiers {
				sum += feed.Weights[i] * p.Output
			}
			s.Unreachable += lists.Count(tiers, func(p tcoPoint) bool { return p.Boundary == boundaries[curve.Unreachable] })
			s.Clamped += lists.Count(tiers, func(p tcoPoint) bool { return p.Boundary == boundaries[curve.Faster] })
			s.ByWorkload[tiers[0].Workload] = new(thousandths(sum))
			s.Covered++
			s.Latest, s.Oldest = max(s.Latest, tiers[0].Latest), min(s.Oldest, tiers[0].Oldest)
			s.Score += feed.WorkloadWeights[at] * sum * (1 + *feed.Alpha*float64(feed.scenarios[at].ISL)/float64(feed.scenarios[at].OSL))
			weight += feed.WorkloadWeights[at]
		}
		s.Score = thousandths(s.Score / cmp.Or(weight, 1))
		scores = append(scores, s)
	}
	return scores
}

func tco(ctx context.Context, r Request) (Response, error) {
	feed, err := r.tcoRequest()
	if err != nil {
		return Response{}, err
	}
	points, err := r.tcoPoints(ctx, &feed)
	if err != nil {
		return Response{}, err
	}
	asCSV := r.Params.Get("format") == "csv"
	if feed.Alpha == nil {
		feed.Rows = points
		if asCSV {
			return csvTable("", points, tcoPointColumns()), nil
		}
		return JSON(feed), nil
	}
	scores := feed.scores(points)
	feed.Rows = scores
	if asCSV {
		return csvTable("", scores, tcoScoreColumns(feed.Workloads)), nil
	}
	return JSON(feed), nil
}

func tcoPointColumns() []csvColumn[tcoPoint] {
	return []csvColumn[tcoPoint]{
		column("hardware", func(p tcoPoint) any { return p.Hardware }),
		column("workload", func(p tcoPoint) any { return p.Workload }),
		column("tier", func(p tcoPoint) any { return p.Tier }),
		column("output_tput_per_gpu", func(p tcoPoint) any { return p.Output }),
		column("boundary", func(p tcoPoint) any { return p.Boundary }),
		column("frontier_points", func(p tcoPoint) any { return p.Points }),
		column("frontier_min_interactivity", func(p tcoPoint) any { return p.Slowest }),
		column("frontier_max_interactivity", func(p tcoPoint) any { return p.Fastest }),
		column("latest_date", func(p tcoPoint) any { return p.Latest }),
		column("oldest_frontier_date", func(p tcoPoint) any { return p.Oldest }),
	}
}

func tcoScoreColumns(workloads []string) []csvColumn[tcoScore] {
	columns := []csvColumn[tcoScore]{
		column("hardware", func(s tcoScore) any { return s.Hardware }),
		column("score", func(s tcoScore) any { return s.Score }),
	}
	for _, workload := range workloads {
		columns = append(columns, column("score_"+workload, func(s tcoScore) any { return s.ByWorkload[workload] }))
	}
	return append(columns,
		column("workloads_covered", func(s tcoScore) any { return s.Covered }),
		column("unreachable_tiers", func(s tcoScore) any { return s.Unreachable }),
		column("clamped_tiers", func(s tcoScore) any { return s.Clamped }),
		column("latest_date", func(s tcoScore) any { return s.Latest }),
		column("oldest_frontier_date", func(s tcoScore) any { return s.Oldest }),
	)
}
