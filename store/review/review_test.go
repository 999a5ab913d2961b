package review

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

var names = catalog.Default()

func curvesOf(run *result.Run, points []result.Point) (curves []curve.Curve) {
	for i := range points {
		key := points[i].Line().Curve()
		at := slices.IndexFunc(curves, func(c curve.Curve) bool { return c.CurveKey == key })
		if at < 0 {
			at, curves = len(curves), append(curves, curve.Curve{CurveKey: key, Run: run})
		}
		curves[at].Points = append(curves[at].Points, curve.Point{Point: &points[i], Run: run, Seed: run})
	}
	return curves
}

// input sets a run with a passing eval against a baseline.
func input(points, baseline []result.Point) Input {
	in := Input{Catalog: names, Run: rt.Run("2", 2)}
	in.Evals = []curve.Eval{{Eval: new(rt.Eval(4, 0.9674)), Run: in.Run}}
	old := curvesOf(rt.Run("1", 1), baseline)
	for _, c := range curvesOf(in.Run, points) {
		pair := Pair{Run: c}
		if at := slices.IndexFunc(old, func(o curve.Curve) bool { return o.CurveKey == c.CurveKey }); at >= 0 {
			pair.Baseline = &old[at]
		}
		in.Pairs = append(in.Pairs, pair)
	}
	return in
}

// sweep scales the throughput of a four-point curve, from low concurrency to high.
func sweep(factors ...float64) (points []result.Point) {
	for i := range 4 {
		points = append(points, rt.Point(4<<i, factors[i%len(factors)]*float64(int(100)<<i), 80/float64(int(1)<<i)))
	}
	return points
}

func changed(points []result.Point, change func(*result.Point)) []result.Point {
	for i := range points {
		change(&points[i])
	}
	return points
}

// withMetrics sets some metrics of a point, and keeps its others.
func withMetrics(p *result.Point, values map[string]float64) {
	all := maps.Collect(p.Metrics.All())
	maps.Copy(all, values)
	p.Metrics = result.NewMetrics(all)
}

func one(conc int, throughput, interactivity float64) []result.Point {
	return []result.Point{rt.Point(conc, throughput, interactivity)}
}

func kinds(r *Review) (found []Kind) {
	for _, w := range r.Warnings {
		found = append(found, w.Kind)
	}
	return found
}

func TestVerdicts(t *testing.T) {
	h200 := func(k float64) []result.Point {
		return changed(sweep(k), func(p *result.Point) { p.Hardware = "h200" })
	}
	model := func(key string) []result.Point { return changed(sweep(1), func(p *result.Point) { p.Model = key }) }
	for _, c := range []struct {
		run, baseline []result.Point
		want          string
	}{
		{sweep(1.12), sweep(1), "Better: +12% throughput per GPU at equal interactivity on 1 curve."},
		{sweep(0.94), sweep(1), "Worse: −6.0% throughput per GPU at equal interactivity on 1 curve."},
		{sweep(0.999), sweep(1), "Unchanged: within the ±5% noise band on 1 curve."},
		{sweep(1.06, 1.06, 0.97, 0.94), sweep(1), "Unchanged:"},
		{sweep(1.06, 1.06, 0.85, 0.8), sweep(1), "Worse:"},
		{sweep(1.15, 1.1, 0.97, 0.97), sweep(1), "Better: +4.0% throughput per GPU at equal interactivity (+12% in the fastest third) on"},
		{sweep(1.3, 1.1, 0.9, 0.8), sweep(1), "Mixed: throughput per GPU is −"},
		{append(sweep(1.1), h200(0.9)...), append(sweep(1), h200(1)...), "Mixed: 1 curve better, 1 worse."},
		{
			append(sweep(1), h200(1.1)...),
			append(sweep(1), h200(1)...),
			"Better: +10% throughput per GPU at equal interactivity on 1 of 2 curves.",
		},
		{append(h200(1), sweep(1)...), sweep(1), "Unchanged:"},
		{model("glm5"), model("glm5.2"), "New: no published baseline for 1 curve."},
		{one(4, 106, 50), one(4, 100, 50), "Better: +6.0% throughput per GPU at equal concurrency"},
		{one(4, 105, 50), one(4, 100, 50), "Unchanged:"},
		{one(8, 100, 53), one(4, 100, 50), "Better: ahead on both axes"},
		{one(8, 90, 50), one(4, 100, 50), "Worse: behind on both axes"},
		{one(8, 104, 51), one(4, 100, 50), "Not comparable:"},
		{one(8, 200, 20), one(4, 100, 50), "Not comparable:"},
		{nil, sweep(1), "No results:"},
	} {
		if got := Judge(input(c.run, c.baseline)).Summary; !strings.HasPrefix(got, c.want) || !strings.HasSuffix(got, " Evals pass.") {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestANarrowBandLeavesNoEmptyBrackets(t *testing.T) {
	in := input(sweep(1.04, 1.02, 0.99, 0.99), sweep(1))
	in.Band = 1
	r := Judge(in)
	rt.Same(t, Better, r.Verdict)
	rt.Same(t, false, strings.Contains(r.Summary, "()"))
}

func TestEffectOfANewTopology(t *testing.T) {
	side := func(tp int, concs ...int) (points []result.Point) {
		for _, conc := range append(concs, 16, 32, 48) {
			points = append(points, rt.Point(conc, float64(100*conc), 100/float64(conc), func(p *result.Point) {
				p.Config = rt.Config(tp)
				if conc >= 16 {
					p.Config, p.Offload = rt.Config(8), "on"
				}
				p.Scenario, p.Hardware = result.Scenario{}, "mi355x"
			}))
		}
		return points
	}
	c := Judge(input(side(4, 1, 2, 4, 8, 10), side(8, 1, 2, 4, 8))).Curves[0]
	rt.Same(t, "drops TP8 concurrency 1, 2, 4, 8; adds TP4 concurrency 1, 2, 4, 8, 10; measures 3 points again", c.Effect())
	rt.Same(t, Difference{Aspect: "GPU count", Sides: []string{"4, 8", "8"}}, Differences(c.Run.Points, c.Baseline.Points)[1])
}

func TestWarnings(t *testing.T) {
	score := func(value float64) func(*Input) { return func(in *Input) { in.Evals[0].Eval = new(rt.Eval(4, value)) } }
	baselineEvals := func(evals ...result.Eval) func(*Input) {
		return func(in *Input) {
			for i := range evals {
				in.BaselineEvals = append(in.BaselineEvals, curve.Eval{Eval: &evals[i], Run: rt.Run("1", 1)})
			}
		}
	}
	changelog := func(link, key string) func(*Input) {
		return func(in *Input) {
			in.Run.PR, in.Run.Changelog.Entries = 1160, []result.ChangelogEntry{{PRLink: link, ConfigKeys: []string{key}}}
		}
	}
	requests := func(profiled float64) func(*Input) {
		return func(in *Input) {
			withMetrics(in.Pairs[0].Run.Points[1].Point, map[string]float64{
				"request_accounting_records_total":          150,
				"request_accounting_records_warmup_dropped": 50,
				"request_accounting_records_error_dropped":  30,
				"request_accounting_records_profiled":       profiled,
			})
		}
	}
	keep := func(from, to int) func(*Input) {
		return func(in *Input) { in.Pairs[0].Run.Points = in.Pairs[0].Run.Points[from:to] }
	}
	for _, c := range []struct {
		change func(*Input)
		want   Kind
		says   string
	}{
		{score(0.91), "", ""},
		{score(0.62), EvalFailed, "gsm8k em_strict 0.6200 ± 0.0049 (n 1319) < 0.91"},
		{baselineEvals(rt.Eval(4, 0.98), rt.Eval(8, 0.999)), "", ""},
		{baselineEvals(rt.Eval(8, 0.99), rt.Eval(64, 0.96)), EvalDropped, "from 0.9900 to 0.9674"},
		{func(in *Input) { in.Evals = nil }, EvalMissing, "B200 SGLang FP8"},
		{keep(0, 3), Coverage, "peak throughput falls from 800 to 400"},
		{keep(1, 4), Coverage, "top interactivity falls from 80 to 40"},
		{func(in *Input) { in.Run.Expired = 1 }, Incomplete, "results are missing"},
		{func(in *Input) { in.Run.FailedJobs = 2 }, JobsFailed, "2 jobs"},
		{func(in *Input) { in.Run.Rows = result.RowCounts{Read: 5, Kept: 4, Rejected: 1} }, RowsRejected, "1 was rejected"},
		{requests(95), "", ""},
		{requests(94), RequestErrors, "6 of 100"},
		{func(in *Input) { in.Pairs[0].Run.Points[0].Model = "newmodel" }, UnknownName, "newmodel"},
		{changelog("https://example.com/pull/1160", "dsr1-fp8-b200-sglang"), "", ""},
		{changelog("https://example.com/pull/1159", "dsr1-*"), ChangelogLink, "1159"},
		{changelog("", "dsr1-fp8-h200-sglang"), ChangelogUnmatched, "dsr1-fp8-h200-sglang"},
		{func(in *Input) { in.Pairs[0].AppendBroken = true }, AppendBroken, "replaces the curve"},
	} {
		in := input(sweep(1), sweep(1))
		c.change(&in)
		r := Judge(in)
		if c.want == "" {
			rt.Same(t, nil, r.Warnings)
			rt.Same(t, Ready, r.Decision)
			continue
		}
		rt.Same(t, []Kind{c.want}, kinds(r))
		blocks := c.want == EvalFailed || c.want == Incomplete || c.want == AppendBroken
		rt.Same(t, blocks, r.Has("blocked"))
		rt.Same(t, !blocks, r.Has("look"))
		rt.Same(t, 1, len(r.Reasons))
		rt.Same(t, blocks || c.want == Coverage, len(r.Blockers()) > 0)
		if !r.Has(string(c.want)) || !strings.Contains(r.Warnings[0].Message, c.says) {
			t.Errorf("got %v, want %s with %q", r.Warnings, c.want, c.says)
		}
	}
}

func TestKeepingFewPointsIsACoverageWarning(t *testing.T) {
	r := Judge(input(sweep(1)[1:3], sweep(1)))
	rt.Same(t, Coverage, r.Warnings[0].Kind)
	rt.Same(t, "peak throughput falls from 800 to 400 tok/s/GPU; top interactivity falls from 80 to 40 tok/s/user; 4 points become 2",
		r.Curves[0].Coverage)
}

func TestLosingEveryChartedPointIsACoverageWarning(t *testing.T) {
	unplaced := changed(sweep(1), func(p *result.Point) { p.Metrics = result.NewMetrics(map[string]float64{catalog.TotalRate: 100}) })
	rt.Same(t, []Kind{Coverage}, kinds(Judge(input(unplaced, sweep(1)))))
}

func TestRunTextStaysTextWithinTheLimit(t *testing.T) {
	const hostile = "x` @octocat | <img src=x> [a](b) #12\n\x1b[2J\u202e``\\"
	in := input(changed(sweep(1), func(p *result.Point) { p.Hardware, p.Offload, p.OffloadBackend = hostile, "on", hostile }), nil)
	in.Evals[0].Task, in.Run.Changelog.Entries = hostile, []result.ChangelogEntry{{ConfigKeys: []string{hostile}}}
	staysText(t, Judge(in))

	in = input(agentic(sweep(1), hostile), agentic(sweep(1), "older"))
	staysText(t, Judge(in))
	in.Run.State, in.Run.Reason = result.Retracted, hostile
	staysText(t, Judge(in))
}

func staysText(t *testing.T, r *Review) {
	t.Helper()
	whole := r.Markdown("", 65536)
	outsideCode := regexp.MustCompile("`[^`\n|]*`").ReplaceAllString(whole, "")
	if !strings.Contains(whole, "octocat") || strings.ContainsAny(outsideCode, "`@<[#\\") ||
		strings.ContainsAny(whole+r.Text(), "\x1b\u202e") {
		t.Errorf("the run's text escaped:\n%s", whole)
	}
	for limit := range len(whole) + 50 {
		if got := r.Markdown("", limit); len(got) > limit {
			t.Fatalf("%d bytes pass the limit of %d", len(got), limit)
		}
	}
}
