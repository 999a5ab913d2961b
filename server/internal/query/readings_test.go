package query_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func TestAComparisonRanksItsSidesAndFollowsTheGap(t *testing.T) {
	source := warehouse(t)
	r := ask(t, query.AskComparison, source, "i_gpus=mi355x,b200&target=60,101")
	rt.Same(t, []string{"B200", "MI355X"}, lists.Map(r.Ranking, func(row *query.SideReading) string { return row.Side.Name }))
	rt.Near(t, 2400, r.Ranking[0].Value)
	rt.Near(t, 2000, r.Ranking[1].Value)
	rt.Same(t, &query.Trend{Date: "2026-08-10", Ratio: 2, Course: query.Closing}, r.Trend)
	rt.Same(t, curve.Unreachable, r.Rows[3].Reach)

	// 4700 − 45x meets 4200 − 30x at a third of 100.
	toLast, _ := r.Ratios()
	rt.Same(t, "33.333", fmt.Sprintf("%.3f", toLast[0].Crossings[0].From))

	// At 20 tok/s/user it is 3800 against 3600, where it was 1500 against 3000.
	rt.Same(t, query.ChangedHands, ask(t, query.AskComparison, source, "i_gpus=mi355x,b200&target=20").Trend.Course)
	rt.Same(t, nil, ask(t, query.AskComparison, source, "unofficialRun=3").Trend)
}

func TestTheOverviewAndTheComparisonThatItLinksToAgree(t *testing.T) {
	source := warehouse(t)
	r := ask(t, query.AskOverview, source, "target=60&i_metric=y")
	row := r.Rows()[0]
	rt.Same(t, []bool{true, false}, lists.Map(row, func(c *query.Cell) bool { return r.IsBest(c, row) }))
	rt.Near(t, 20, *row[0].ChangePct)
	rt.Near(t, 100, *row[1].ChangePct)
	compared, err := query.AskComparison(t.Context(), source, r.Comparing(row[1], row))
	rt.OK(t, err)
	for i, cell := range row {
		rt.Near(t, cell.Value, compared.Rows[i].Value)
	}

	// Twice the throughput is half the cost.
	costs := ask(t, query.AskOverview, source, "target=60")
	rt.Near(t, -50, *costs.ChangeOf(costs.Cells[1]))
}

func TestARankingGoesByThroughputOrByCost(t *testing.T) {
	source := warehouse(t)
	order := func(r *query.Ranking) []string {
		return lists.Map(r.Rows, func(row *query.Ranked) string { return fmt.Sprint(row.Rank, " ", named(row.Trace)) })
	}
	rt.Same(t, []string{"1 b200_sglang@2", "2 mi355x_sglang@2", "3 b200_trt@2"}, order(ask(t, query.AskRanking, source, "target=60")))

	r := ask(t, query.AskRanking, source, "target=60&i_metric=y_costh&gpu_price=b200:8.64,mi355x:3.6&c_costcap=2&c_mw=1&gpu_kw=2")
	rt.Same(t, []string{"1 mi355x_sglang@2", "2 b200_sglang@2"}, order(r))
	rt.Near(t, 0.5, *r.Rows[0].Cost) // $3.60 for 7.2 million tokens
	rt.Near(t, 500, *r.Rows[0].Fleet.GPUs)
	rt.Near(t, 500*3.6*730, *r.Rows[0].Fleet.MonthlyCost)
	says(t, r.Notices.Notes, "The cost cap of $2 hides 1 series.")

	// Every series is faster than this, so each is a bound and none has a rank.
	r = ask(t, query.AskRanking, source, "target=10")
	rt.Same(t, []string{"0 mi355x_sglang@2", "0 b200_sglang@2", "0 b200_trt@2"}, order(r))
	rt.Same(t, nil, r.Rows[0].Tput)
	rt.Near(t, 3800, *r.Rows[0].TputBound)

	_, err := query.AskRanking(t.Context(), source, parse(t, "c_tier=free"))
	refused, _ := errors.AsType[*link.Error](err)
	rt.Same(t, "c_tier", refused.Param)
}

func historyOf(limit int) asker[*query.History] {
	return func(ctx context.Context, source query.Source, q link.Query) (*query.History, error) {
		return query.AskHistory(ctx, source, q, limit)
	}
}

func TestHistorySetsEachRunAgainstTheLastPublished(t *testing.T) {
	source := warehouse(t)
	r := ask(t, historyOf(100), source, "i_gpus=b200_sglang&target=60&unofficialRun=3")
	rt.Same(t, []float64{2000, 2400, 3000}, lists.Map(r.Rows, func(m *query.Measurement) float64 { return *m.Value }))
	rt.Same(t, []bool{false, true, true}, lists.Map(r.Rows, func(m *query.Measurement) bool { return m.Step }))
	rt.Near(t, 25, *r.Rows[2].ChangePct)

	r = ask(t, historyOf(4), source, "")
	rt.Same(t, 3, len(r.Rows))
	says(t, r.Notices.Alerts, "This shows the runs since 2026-09-09. Narrow the filters or the dates to see the 2 curves before.")
}

func TestHistoryStartsFromTheLastValueWithinEightRuns(t *testing.T) {
	for misses, want := range map[int]*float64{0: new(2400.0), 1: new(2400.0), 7: new(2400.0), 8: nil} {
		t.Run(fmt.Sprint(misses, " runs miss the target"), func(t *testing.T) {
			runs := []store.RunWrite{
				write("1", 1, result.Official, line(3000, 1000)),
				write("2", 2, result.Official, line(3600, 1200)),
				write("3", 20, result.Official, line(4500, 1500)),
			}
			for i := range misses {
				runs = append(runs, write(fmt.Sprint(10+i), 3+i, result.Official, line(9000, 3000)[:2]))
			}
			r := ask(t, historyOf(100), sourceOf(t, runs...), "target=60&from=2026-08-20")
			rt.Same(t, 1, len(r.Rows))
			rt.Same(t, want, r.Rows[0].Standing)
		})
	}
}

func TestReliabilitySumsTheJobsOfItsWindow(t *testing.T) {
	old, recent := write("1", 1, result.Official), write("2", 48, result.Official)
	old.Run.Stats = []result.JobStats{{Hardware: "b200", Succeeded: 0, Total: 5}}
	recent.Run.Stats = []result.JobStats{{Hardware: "b200", Succeeded: 2, Total: 3}, {Hardware: "h100", Succeeded: 1, Total: 1}}
	source := sourceOf(t, old, recent)
	rates := func(text string) []string {
		r := ask(t, query.AskReliability, source, text)
		rt.Same(t, "2026-09-20", r.Share.RunDate)
		return lists.Map(r.Rates, func(j query.JobRate) string { return fmt.Sprint(j.Hardware, " ", j.Percent) })
	}
	rt.Same(t, []string{"h100 100", "b200 25"}, rates(""))
	rt.Same(t, []string{"h100 100", "b200 66.67"}, rates("r_range=last-7-days"))
	rt.Same(t, []string{"b200 25"}, rates("r_active=b200"))
}
