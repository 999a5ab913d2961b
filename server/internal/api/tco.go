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

func numbers(text string) (list []float64, ok bool) {
	for item := range strings.SplitSeq(text, ",") {
		n, err := strconv.ParseFloat(strings.TrimSpace(item), 64)
		if err != nil || !(n >= 0 && n <= 1e9) {
			return nil, false
		}
		list = append(list, n)
	}
	return list, true
}

// weights reads n weights that sum to 1; fallback nil makes them equal.
func (r Request) weights(name string, n int, fallback []float64) ([]float64, error) {
	list, ok := numbers(r.Params.Get(name))
	if r.Params.Get(name) == "" {
		if list, ok = fallback, true; fallback == nil {
			list = slices.Repeat([]float64{1}, n)
		}
	}
	sum := 0.0
	for _, w := range list {
		sum += w
	}
	if !ok || len(list) != n || sum == 0 {
		return nil, invalid(name, fmt.Sprintf("%d comma-separated non-negative numbers with a positive sum", n))
	}
	for i := range list {
		list[i] = math.Round(1e12*list[i]/sum) / 1e12
	}
	return list, nil
}

func (r Request) tcoRequest() (feed tcoFeed, err error) {
	feed.Model = cmp.Or(r.Params.Get("model"), r.View.Catalog().DefaultModel)
	if feed.Keys, err = r.models(feed.Model); err != nil {
		return feed, err
	}
	for workload := range strings.SplitSeq(cmp.Or(r.Params.Get("workloads"), "1024x1024,8192x1024"), ",") {
		scenario, err := result.ParseScenario(strings.Replace(workload, "x", "/", 1))
		if err != nil || scenario.Agentic() || len(feed.scenarios) == 8 || slices.Contains(feed.scenarios, scenario) {
			return feed, invalid("workloads", "up to 8 different comma-separated <isl>x<osl> pairs")
		}
		feed.scenarios, feed.Workloads = append(feed.scenarios, scenario), append(feed.Workloads, fmt.Sprintf("%dx%d", scenario.ISL, scenario.OSL))
	}
	var ok bool
	if feed.Tiers, ok = numbers(cmp.Or(r.Params.Get("tiers"), "30,50,75,100")); !ok || len(feed.Tiers) > 20 || slices.Contains(feed.Tiers, 0) {
		return feed, invalid("tiers", "up to 20 comma-separated positive numbers")
	}
	date, err := r.date()
	switch feed.Date = null(date); {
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
	if feed.Weights, err = r.weights("weights", len(feed.Tiers), usual); err != nil {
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
		tracks := r.View.Tracks(func(key result.CurveKey) bool {
			return key.Scenario == scenario && slices.Contains(feed.Keys, key.Model)
		})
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
				row := tcoPoint{hardware, feed.Workloads[i], tier, thousandths(at.Value), boundaries[at.Reach], len(trace.Frontier), thousandths(lo), thousandths(hi),
					dates.To, dates.From, at.Reach == curve.Within && at.Below != at.Above, nil}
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
		dates = dateRange{min(dates.From, p.Run.Date), max(dates.To, p.Run.Date)}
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
			sum, at := 0.0, slices.Index(feed.Workloads, tiers[0].Workload)
			for i, p := range tiers {
				sum += feed.Weights[i] * p.Output
				s.Unreachable += bit(p.Boundary == boundaries[curve.Unreachable])
				s.Clamped += bit(p.Boundary == boundaries[curve.Faster])
			}
			s.ByWorkload[tiers[0].Workload], s.Covered = new(thousandths(sum)), s.Covered+1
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
	table := [][]any{{"hardware", "workload", "tier", "output_tput_per_gpu", "boundary", "frontier_points", "frontier_min_interactivity", "frontier_max_interactivity", "latest_date", "oldest_frontier_date"}}
	for _, p := range points {
		table = append(table, []any{p.Hardware, p.Workload, p.Tier, p.Output, p.Boundary, p.Points, p.Slowest, p.Fastest, p.Latest, p.Oldest})
	}
	if feed.Rows = points; feed.Alpha != nil {
		scores := feed.scores(points)
		feed.Rows, table = scores, feed.scoreTable(scores)
	}
	if r.Params.Get("format") == "csv" {
		return CSV(table), nil
	}
	return JSON(feed), nil
}

func (feed *tcoFeed) scoreTable(scores []tcoScore) [][]any {
	header := []any{"hardware", "score"}
	for _, workload := range feed.Workloads {
		header = append(header, "score_"+workload)
	}
	table := [][]any{append(header, "workloads_covered", "unreachable_tiers", "clamped_tiers", "latest_date", "oldest_frontier_date")}
	for _, s := range scores {
		row := []any{s.Hardware, s.Score}
		for _, workload := range feed.Workloads {
			row = append(row, s.ByWorkload[workload])
		}
		table = append(table, append(row, s.Covered, s.Unreachable, s.Clamped, s.Latest, s.Oldest))
	}
	return table
}
