package signoff

import (
	"maps"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
	"github.com/curvehouse/curvehouse/store/review"
)

// facts are a sweep and what is known around it. A test changes some, and has them judged.
type facts struct {
	catalog          *catalog.Catalog
	run              *result.Run
	points, baseline []result.Point
	evals            []result.Eval
	jobs             []result.Job
	pull             *result.Pull
	pullFault        string
	published        []result.CurveKey
	launches         []diagnosis.Launch
	client           *diagnosis.Client
	// unread counts the points, from the first, whose files have not been read.
	unread int
}

func point(conc int, throughput, latency float64) result.Point {
	return rt.Point(conc, throughput, 100/latency, func(p *result.Point) {
		p.Model, p.Hardware, p.Precision, p.Spec, p.Scenario = "dsv4", "mi355x", "fp4", "mtp", result.Scenario{}
		p.Image = "lmsysorg/sglang:v1"
		all := maps.Collect(p.Metrics.All())
		all["p90_e2el"], all["median_e2el"] = latency, latency
		p.Metrics = result.NewMetrics(all)
	})
}

func eval(conc int, score float64) result.Eval {
	e := rt.Eval(conc, score)
	e.Config, e.Scenario = point(conc, 1, 1).Config, result.Scenario{}
	return e
}

func frontier(n int) (points []result.Point) {
	for i := range n {
		points = append(points, point(1<<i, float64(100*(i+1)), float64(i+1)))
	}
	return points
}

func pairs(text string) map[string]string {
	values := map[string]string{}
	for _, pair := range strings.Fields(text) {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	return values
}

const sglangMTP = "speculative-algorithm=EAGLE speculative-num-steps=3"

// passing is DeepSeek-V4 on MI355X with SGLang and MTP, of which every check that applies passes.
func passing() *facts {
	run := rt.Run("2", 25)
	run.State, run.Event, run.PR, run.SHA, run.Attempt, run.Status = result.Unofficial, "pull_request", 7, "abcdef123456", 1, "completed"
	run.Repo = "o/r"
	run.Changelog.Entries = []result.ChangelogEntry{{
		ConfigKeys: []string{"dsv4-fp4-mi355x-sglang-agentic-mtp"},
		PRLink:     "https://github.com/o/r/pull/7",
	}}
	f := &facts{
		catalog: catalog.Default(),
		run:     run,
		points:  frontier(5),
		evals:   []result.Eval{eval(4, 0.9674)},
		jobs: []result.Job{
			{Name: "setup", Conclusion: "success", Attempt: 1},
			{Name: "agentic / dsv4 c1", Conclusion: "success", Attempt: 1},
			{Name: "agentic / dsv4 c2", Conclusion: "success", Attempt: 1},
			{Name: "multi-node / ${{ matrix.config }}", Conclusion: "skipped", Attempt: 1},
			{Name: "collect-evals / collect", Conclusion: "success", Attempt: 1},
		},
		pull: &result.Pull{
			Number: 7, URL: "https://github.com/o/r/pull/7", HeadSHA: "fedcba", Commits: []string{run.SHA, "fedcba"},
			Reuse: &result.ReuseChoice{Command: "/use", RunID: "2", Author: "owner", URL: "https://github.com/o/r/pull/7#c"},
		},
		client: &diagnosis.Client{Setting: "endpoint type chat", Chat: true},
	}
	f.launch("sglang", sglangMTP, "SGLANG_SIMULATE_ACC_LEN=2.49 SGLANG_DEFAULT_THINKING=1")
	return f
}

func (f *facts) launch(engine, flags, env string) {
	f.launches = []diagnosis.Launch{{Engine: engine, Typed: pairs(flags), LoggedEnv: pairs(env)}}
}

func (f *facts) each(change func(*result.Point)) {
	for i := range f.points {
		change(&f.points[i])
	}
}

func (f *facts) framework(name string) { f.each(func(p *result.Point) { p.Framework = name }) }

func (f *facts) fixedLength(isl int) {
	f.each(func(p *result.Point) { p.Scenario = result.Scenario{ISL: isl, OSL: 1024} })
}

// appending makes the run add one point to four that are published.
func (f *facts) appending() {
	f.run.AppendOnly = true
	f.baseline, f.points = frontier(4), frontier(5)[4:]
}

func (f *facts) extend(section string) {
	extended, err := f.catalog.Extend([]byte(`{"signoff": ` + section + `}`))
	if err != nil {
		panic(err)
	}
	f.catalog = extended
}

func curvesOf(run *result.Run, points []result.Point) (curves []curve.Curve) {
	for i := range points {
		points[i].ID = rt.RowID(run.ID, i)
		key := points[i].Line().Curve()
		at := slices.IndexFunc(curves, func(c curve.Curve) bool { return c.CurveKey == key })
		if at < 0 {
			at, curves = len(curves), append(curves, curve.Curve{CurveKey: key, Run: run})
		}
		curves[at].Points = append(curves[at].Points, curve.Point{Point: &points[i], Run: run, Seed: run})
	}
	return curves
}

func (f *facts) reviewed() *review.Review {
	f.run.Points, f.run.Evals = len(f.points), len(f.evals)
	in := review.Input{Catalog: f.catalog, Run: f.run}
	for i := range f.evals {
		in.Evals = append(in.Evals, curve.Eval{Eval: &f.evals[i], Run: f.run})
	}
	for _, c := range curvesOf(f.run, f.points) {
		pair := review.Pair{Run: c}
		for _, old := range curvesOf(rt.Run("1", 1), f.baseline) {
			pair.Baseline = &old
			for _, p := range old.Points {
				isMeasuredAgain := slices.ContainsFunc(f.points, func(own result.Point) bool { return own.Identity == p.Identity })
				if p.Seed = f.run; f.run.AppendOnly && !isMeasuredAgain {
					pair.Run.Points = append(pair.Run.Points, p)
				}
			}
		}
		in.Pairs = append(in.Pairs, pair)
	}
	return review.Judge(in)
}

func (f *facts) judge() *Signoff {
	in := Input{
		Catalog: f.catalog, Review: f.reviewed(), Jobs: f.jobs, Published: f.published,
		Pull: f.pull, PullFault: f.pullFault, Evidence: map[string]*diagnosis.Record{},
	}
	for i, subject := range Subjects(in.Review) {
		if i < f.unread {
			in.Unread = append(in.Unread, subject)
		} else {
			in.Evidence[subject.Key()] = &diagnosis.Record{Summary: diagnosis.Summary{Launches: f.launches, Client: f.client}}
		}
	}
	return Judge(in)
}

func (s *Signoff) check(id string) Check {
	return s.Checks[slices.IndexFunc(s.Checks, func(c Check) bool { return c.ID == id })]
}
