package store

import (
	"fmt"
	"maps"
	"testing"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// checkBriefCurves holds a view's brief history against its whole one.
func checkBriefCurves(t *testing.T, v *View) {
	t.Helper()
	picks := curve.History(v.Tracks(nil), curve.Scope{Staged: true}, "")
	whole, err := v.Curves(t.Context(), picks)
	rt.OK(t, err)
	var want, got []string
	dropped := 0
	for _, c := range whole {
		for _, p := range c.Points {
			values := maps.Collect(p.Metrics.All())
			maps.DeleteFunc(values, func(name string, _ float64) bool { return !catalog.ReadAtTarget(name) })
			dropped += len(p.Metrics.Names) - len(values)
			kept := *p.Point
			kept.Metrics = result.NewMetrics(values)
			want = append(want, mustJSON(kept))
		}
	}
	rt.Same(t, true, dropped > 0)
	brief, err := v.BriefCurves(t.Context(), picks)
	rt.OK(t, err)
	for _, c := range brief {
		for _, p := range c.Points {
			got = append(got, mustJSON(p.Point))
		}
	}
	rt.Same(t, want, got)
}

func TestBriefCurvesDifferOnlyInTheirMetrics(t *testing.T) {
	s := fresh(t, variedRuns()...)
	before := s.View()
	checkBriefCurves(t, before)

	rewritten := variedRuns()
	rewritten[0].Results.Points[0].Retracted = true
	apply(t, s, rewritten...)
	checkBriefCurves(t, s.View())
	checkBriefCurves(t, before) // this time from the cache
}

func TestOpeningFillsInBriefPacks(t *testing.T) {
	for name, done := range map[string]int{"from the start": 0, "after a fill was cut short": 2} {
		t.Run(name, func(t *testing.T) {
			s := fresh(t, variedRuns()...)
			_, err := s.db.Load().Exec(fmt.Sprintf(`CREATE TABLE done AS FROM brief_packs ORDER BY id LIMIT %d;
				CREATE OR REPLACE TABLE brief_packs (id BIGINT PRIMARY KEY, data BLOB);
				INSERT INTO brief_packs FROM done`, done))
			rt.OK(t, err)
			_, err = s.View().BriefCurves(t.Context(), curve.History(s.View().Tracks(nil), curve.Scope{Staged: true}, ""))
			rt.Same(t, true, err != nil)
			rt.OK(t, s.Close())
			checkBriefCurves(t, open(t, s.path).View())
		})
	}
}
