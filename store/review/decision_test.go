package review

import (
	"slices"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// agentic makes an hour's replay of a dataset of each point.
func agentic(points []result.Point, dataset string) []result.Point {
	return changed(points, func(p *result.Point) {
		p.Scenario, p.Facts = result.Scenario{}, []result.Fact{{Name: "dataset", Value: dataset}}
		withMetrics(p, map[string]float64{"p90_ttft": 2, "p90_tpot": 0.02, "duration_seconds": 3600})
	})
}

func normalised(points []result.Point, share float64) []result.Point {
	return changed(points, func(p *result.Point) {
		x, _ := p.Metrics.Get("p90_intvty")
		withMetrics(p, map[string]float64{"p90_e2e_norm_intvty": share * x})
	})
}

func unofficial(points, baseline []result.Point) Input {
	in := input(points, baseline)
	in.Run.State = result.Unofficial
	return in
}

func TestHeadlines(t *testing.T) {
	with := func(in Input, change func(*Input)) Input {
		change(&in)
		return in
	}
	h200 := func(k float64) []result.Point {
		return changed(sweep(k), func(p *result.Point) { p.Hardware = "h200" })
	}
	for _, c := range []struct {
		in   Input
		want Decision
		says string
	}{
		{unofficial(sweep(1.2), sweep(1)), Ready, "Ready to publish: no warning, and no curve is worse."},
		{unofficial(sweep(1), nil), Ready, "Ready to publish: no warning, and no curve is worse."},
		{unofficial(nil, nil), Ready, "Ready to publish: no warning, and no curve is worse."},
		{input(sweep(1), sweep(1)), Ready, "Ready (already published): no warning, and no curve is worse."},
		{
			unofficial(scaled(sweep(2), "median_intvty", 0.83), sweep(1)), Look,
			"Look first: top interactivity falls from 80 to 66 tok/s/user.",
		},
		{unofficial(sweep(0.93), sweep(1)), Look, "Look first: throughput per GPU falls by 7.0%."},
		{
			unofficial(sweep(0.8, 0.9, 1.1, 1.3), sweep(1)), Look,
			"Look first: throughput per GPU falls by 15% in the fastest third of the range.",
		},
		{
			unofficial(append(sweep(1.1), h200(0.93)...), append(sweep(1), h200(1)...)), Look,
			"Look first: on one curve, throughput per GPU falls by 7.0%; no eval covers 1 of 2 curves.",
		},
		{
			unofficial(append(sweep(0.5), h200(0.5)...), append(sweep(1), h200(1)...)), Look,
			"Look first: throughput per GPU falls on 2 curves; 2 curves lose range or points; no eval covers 1 of 2 curves.",
		},
		{unofficial(one(8, 104, 51), one(4, 100, 50)), Look, "Look first: the curve cannot be compared with what came before."},
		{with(unofficial(nil, nil), func(in *Input) { in.Evals = nil }), Blocked, "Blocked: it has no results."},
		{
			with(unofficial(sweep(0.5), sweep(1)), func(in *Input) { in.Evals[0].Eval = new(rt.Eval(4, 0.62)) }), Blocked,
			"Blocked: an eval scores 0.6200, under its threshold of 0.91 (gsm8k).",
		},
		{
			with(input(sweep(1.64), sweep(1)), func(in *Input) { in.Run.State, in.Run.Reason = result.Retracted, "Wrong clocks." }),
			Blocked, "Retracted: Wrong clocks.",
		},
	} {
		r := Judge(c.in)
		rt.Same(t, c.says, r.Headline)
		rt.Same(t, c.want, r.Decision)
		rt.Same(t, true, strings.HasPrefix(r.Text(), c.says+"\n"+r.Summary))
		rt.Same(t, true, strings.HasPrefix(r.Markdown("", 9999), "**"+r.Title()+": "))
	}
}

func TestAHeadlineCountsTheReasonsThatItHasNoRoomFor(t *testing.T) {
	in := unofficial(sweep(0.5), sweep(1))
	in.Evals, in.Run.FailedJobs, in.Run.Rows = nil, 1, result.RowCounts{Read: 5, Kept: 4, Rejected: 1}
	r := Judge(in)
	rt.Same(t, 5, len(r.Reasons))
	rt.Same(t, "Look first: "+strings.Join(r.Reasons[:3], "; ")+"; and 2 more reasons.", r.Headline)
}

func TestAMergeTakesItsSweepsDecision(t *testing.T) {
	sweepRun := input(sweep(0.93), sweep(1))
	merge := Input{Catalog: names, Run: rt.Run("3", 3), Sweep: Judge(sweepRun)}
	merge.Run.ReusedRunID = "2"
	rt.Same(t, "Look first (already published): throughput per GPU falls by 7.0%.", Judge(merge).Headline)
	rt.Same(t, "this merge published run 2.", Judge(merge).Finding)

	sweepRun.Run.State, sweepRun.Run.Reason = result.Retracted, "wrong clocks"
	merge.Sweep = Judge(sweepRun)
	rt.Same(t, "Retracted: wrong clocks.", Judge(merge).Headline)
	rt.Same(t, "this merge reused run 2, which has been retracted.", Judge(merge).Finding)
}

func TestAChosenBaselineChangesNothingThatIsSaidOfPublishing(t *testing.T) {
	run := agentic(sweep(1)[1:], "a")
	publishing := Judge(unofficial(run, agentic(sweep(1), "a")))
	for _, chosen := range [][]result.Point{nil, run, scaled(run, "p90_ttft", 0.1)} {
		in := unofficial(run, chosen)
		in.Against, in.Publishing = "run 7", publishing
		r := Judge(in)
		rt.Same(t, "Look first: top interactivity falls from 80 to 40 tok/s/user.", r.Headline)
		rt.Same(t, "drops TP8 concurrency 4; measures 3 points again", r.Curves[0].Effect())
		rt.Same(t, 1, len(r.Curves[0].PointsLost))
		rt.Same(t, publishing.Warnings, r.Blockers())
	}

	in := unofficial(run, scaled(run, "p90_ttft", 0.1))
	in.Against, in.Publishing = "run 7", Judge(unofficial(run, run))
	r := Judge(in)
	rt.Same(t, "Ready to publish: against what is published, there is no warning and no curve is worse.", r.Headline)
	rt.Same(t, []Kind{Latency}, kinds(r))
	rt.Same(t, true, strings.HasSuffix(r.Warnings[0].Message, "This is against run 7, so the decision does not count it."))
}

func TestLatency(t *testing.T) {
	baseline := agentic(sweep(1), "a")
	rt.Same(t, nil, kinds(Judge(input(scaled(baseline, "p90_ttft", 1.25), baseline))))
	rt.Same(t, nil, kinds(Judge(input(slices.Concat(scaled(baseline[:1], "p90_ttft", 2), baseline[1:]), baseline))))
	r := Judge(unofficial(scaled(scaled(baseline, "p90_ttft", 1.3), "p90_tpot", 0.9), baseline))
	rt.Same(t, []Kind{Latency}, kinds(r))
	rt.Same(t, "Look first: p90 time to first token rises by 30% over the 4 points measured in both.", r.Headline)
	want := "| Topology | Concurrency | Throughput | TTFT (p90) | TPOT (p90) |\n|---|--:|--:|--:|--:|\n" +
		"| `TP8 ` | 4 | 0.0% | +30% | −10% |\n"
	rt.Same(t, true, strings.Contains(r.Markdown("", 9999), want))
}

func TestAgenticCurvesAreJudgedOnTheNormalisedAxisIfAllPointsHaveIt(t *testing.T) {
	baseline, slowToStart := normalised(agentic(sweep(1), "a"), 0.9), normalised(agentic(sweep(1), "a"), 0.6)
	c := judged(slowToStart, baseline)
	rt.Same(t, "p90_e2e_norm_intvty", c.Axis)
	rt.Same(t, Worse, c.Verdict)
	rt.Same(t, "top normalised interactivity falls from 72 to 48 tok/s/user", c.Coverage)

	oneLacksIt := slices.Concat(agentic(sweep(1), "a")[:1], baseline[1:])
	for _, c := range []Curve{judged(slowToStart, oneLacksIt), judged(oneLacksIt, slowToStart)} {
		rt.Same(t, "p90_intvty", c.Axis)
		rt.Same(t, Unchanged, c.Verdict)
	}
	rt.Same(t, "median_intvty", judged(normalised(sweep(1), 0.5), normalised(sweep(1), 1)).Axis)
	rt.Same(t, "top interactivity falls from 80 to 40 tok/s/user", judged(scaled(baseline, "p90_intvty", 0.5), baseline).Coverage)
}

func TestWorkload(t *testing.T) {
	baseline := agentic(sweep(1), "traces-june")
	r := Judge(unofficial(agentic(sweep(1.2), "traces-july"), baseline))
	rt.Same(t, NotComparable, r.Verdict)
	rt.Same(t, nil, r.Curves[0].ChangePct)
	rt.Same(t, []Kind{Workload}, kinds(r))
	rt.Same(t, "Look first: the dataset differs (was traces-june, now traces-july).", r.Headline)
	rt.Same(t, "Not comparable: another dataset than the baseline's on 1 curve. Evals pass.", r.Summary)
	c := r.Curves[0]
	differences := Differences(c.Baseline.Points, c.Run.Points)
	rt.Same(t, []Difference{{Aspect: "Dataset", Sides: []string{"traces-june", "traces-july"}}}, differences)

	rt.Same(t, Better, judged(agentic(sweep(1.2), ""), baseline).Verdict)
	faster := scaled(baseline, catalog.TotalRate, 1.2)
	for k, want := range map[float64][]Kind{0.5: {Workload}, 0.8: nil, 1.25: nil, 1.26: {Workload}} {
		r := Judge(input(scaled(faster, "duration_seconds", k), baseline))
		rt.Same(t, want, kinds(r))
		rt.Same(t, Better, r.Verdict)
	}
}
