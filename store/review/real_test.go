package review

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// realPoints decodes the real files that match a pattern.
func realPoints(t *testing.T, pattern string) []result.Point {
	paths, err := filepath.Glob(rt.RealPath(t, pattern))
	rt.OK(t, err)
	var files []artifact.File
	for _, path := range paths {
		data, err := os.ReadFile(path)
		rt.OK(t, err)
		name := filepath.Base(filepath.Dir(path)) + "/" + filepath.Base(path)
		files = append(files, artifact.File{Artifact: result.Artifact{Name: name}, Data: data})
	}
	return artifact.Decode(artifact.Input{RunID: "1", Files: files}).Points
}

func aggregateOf(t *testing.T, id string) []result.Point {
	return realPoints(t, "runs/"+id+"/results_bmk/agg_bmk.json")
}

// eachRealPair calls check with every curve of a file of expected reviews, and our own review of it.
func eachRealPair(t *testing.T, file string, check func(want, got Curve)) {
	var pairs []struct {
		Run, Baseline string
		Curves        []Curve
	}
	rt.RealJSON(t, file, &pairs)
	rt.Same(t, 5, len(pairs))
	for _, pair := range pairs {
		r := Judge(input(aggregateOf(t, pair.Run), aggregateOf(t, pair.Baseline)))
		overlapping := slices.DeleteFunc(r.Curves, func(c Curve) bool { return c.Method != ByOverlap })
		rt.Same(t, len(pair.Curves), len(overlapping))
		for _, want := range pair.Curves {
			check(want, overlapping[slices.IndexFunc(overlapping, func(c Curve) bool {
				return c.Model == want.Model && c.Scenario == want.Scenario && c.Series == want.Series && c.Precision == want.Precision
			})])
		}
	}
}

func TestRealReviews(t *testing.T) {
	eachRealPair(t, "expected/reviews-backed.json", func(want, got Curve) {
		rt.Same(t, want.Verdict, got.Verdict)
		rt.Near(t, *want.ChangePct, *got.ChangePct)
		rt.Near(t, *want.DrawnChangePct, *got.DrawnChangePct)
		for i, third := range want.ThirdsPct {
			rt.Near(t, third, got.ThirdsPct[i])
		}
	})
	eachRealPair(t, "expected/reviews.json", func(want, got Curve) { rt.Near(t, *want.ChangePct, *got.DrawnChangePct) })
	rt.Same(t, true, Judge(input(aggregateOf(t, "20316427102"), aggregateOf(t, "20218553330"))).Has("coverage"))
}

func TestNoRealCurveGainsByLeavingConcurrenciesOut(t *testing.T) {
	runs, err := filepath.Glob(rt.RealPath(t, "runs/*/results_bmk"))
	rt.OK(t, err)
	curves, drawnGains := 0, 0
	for _, run := range runs {
		all := aggregateOf(t, filepath.Base(filepath.Dir(run)))
		for _, leftOut := range [][]int{{8}, {16}, {32}, {8, 16}, {16, 32}, {8, 16, 32}} {
			some := slices.DeleteFunc(slices.Clone(all), func(p result.Point) bool { return slices.Contains(leftOut, p.Conc) })
			r := Judge(input(some, all))
			for i, c := range r.Curves {
				if c.Method != ByOverlap || len(c.PointsLost) == 0 {
					continue
				}
				curves++
				rt.Same(t, true, *c.ChangePct <= 0 && slices.Max(c.ThirdsPct[:]) <= 0)
				if *c.DrawnChangePct > DefaultBand {
					drawnGains++
					rt.Same(t, true, slices.ContainsFunc(r.Warnings, func(w Warning) bool { return w.Kind == Gap && w.Curve == i }))
				}
			}
		}
	}
	t.Logf("%d of %d curves would gain by their drawn lines", drawnGains, curves)
	rt.Same(t, true, drawnGains > 0)
}

func TestARealAgenticRunWithTenTimesTheTTFT(t *testing.T) {
	older := realPoints(t, "runs/29003473063/bmk_agentic_*/*.json")
	r := Judge(input(scaled(older, "p90_ttft", 10), older))
	rt.Same(t, "p90_intvty", r.Curves[0].Axis)
	rt.Same(t, Look, r.Decision)
	rt.Same(t, "p90 time to first token rises by 900% over the 5 points measured in both", r.Reasons[0])

	newer := realPoints(t, "rows/dsv4_tp8_conc*.json")
	r = Judge(input(scaled(scaled(newer, "p90_ttft", 10), "p90_e2e_norm_intvty", 0.8), newer))
	rt.Same(t, "p90_e2e_norm_intvty", r.Curves[0].Axis)
	rt.Same(t, true, r.Has("latency") && r.Has("coverage"))
}

func TestARealAgenticRunOnAnotherDataset(t *testing.T) {
	baseline := realPoints(t, "runs/29003473063/bmk_agentic_*/*.json")
	r := Judge(input(agentic(scaled(baseline, catalog.TotalRate, 1.2), "shorter"), baseline))
	rt.Same(t, NotComparable, r.Verdict)
	rt.Same(t, "the dataset differs (was cc-traces-weka-062126-256k, now shorter)", r.Reasons[0])
}
