package store

import (
	"errors"
	"testing"

	"pgregory.net/rapid"

	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// Filling every field by reflection catches one that the coder does not know.
func TestPacksKeepEveryField(t *testing.T) {
	names := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", "a", "a" + nameSeparator + "b"}))
	metrics := rapid.Map(rapid.MapOfN(names, rapid.Float64(), 0, 3), result.NewMetrics)
	points := rapid.SliceOfN(rapid.Make[result.Point](), 0, 3)
	evals := rapid.SliceOfN(rapid.Make[result.Eval](), 0, 3)
	rt.Check(t, 100, func(t *rapid.T) {
		want := pack{points: points.Draw(t, "points"), evals: evals.Draw(t, "evals")}
		for i := range want.points {
			want.points[i].Metrics = metrics.Draw(t, "metrics")
		}
		for i := range want.evals {
			want.evals[i].Metrics = metrics.Draw(t, "metrics")
		}
		data := want.encode()
		got, err := decodePack(data)
		rt.OK(t, err)
		rt.Same(t, want.points, got.points)
		rt.Same(t, want.evals, got.evals)
		_, err = decodePack(data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")])
		rt.Same(t, true, errors.Is(err, errBadPack))
	})
}
