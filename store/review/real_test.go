package review

import (
	"slices"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func TestRealReviews(t *testing.T) {
	points := func(id string) []result.Point {
		file := artifact.File{
			Artifact: result.Artifact{Name: "results_bmk/agg_bmk.json"},
			Data:     rt.RealFile(t, "runs/"+id+"/results_bmk/agg_bmk.json"),
		}
		return artifact.Decode(artifact.Input{RunID: id, Files: []artifact.File{file}}).Points
	}
	var pairs []struct {
		Run, Baseline string
		Curves        []Curve
	}
	rt.RealJSON(t, "expected/reviews.json", &pairs)
	rt.Same(t, 5, len(pairs))
	for _, pair := range pairs {
		judged := Judge(input(points(pair.Run), points(pair.Baseline)))
		overlapping := slices.DeleteFunc(judged.Curves, func(c Curve) bool { return c.Method != ByOverlap })
		rt.Same(t, len(pair.Curves), len(overlapping))
		for _, want := range pair.Curves {
			got := overlapping[slices.IndexFunc(overlapping, func(c Curve) bool {
				return c.Model == want.Model && c.Scenario == want.Scenario && c.Series == want.Series && c.Precision == want.Precision
			})]
			rt.Same(t, want.Verdict, got.Verdict)
			rt.Near(t, *want.ChangePct, *got.ChangePct)
			for i, third := range want.ThirdsPct {
				rt.Near(t, third, got.ThirdsPct[i])
			}
		}
	}
	rt.Same(t, true, Judge(input(points("20316427102"), points("20218553330"))).Has("coverage"))
}
