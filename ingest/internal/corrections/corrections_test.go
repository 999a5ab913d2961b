package corrections

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func point(id int64, hardware, framework string, conc int, rate, ttft float64) result.Point {
	engine := result.Role{TP: 8, EP: 1, PP: 1, DCP: 1, PCP: 1, GPUs: 8}
	p := result.Point{ID: id, Metrics: result.NewMetrics(map[string]float64{"tput_per_gpu": rate, "median_ttft": ttft})}
	p.Config = result.Config{
		Model:     "dsr1",
		Hardware:  hardware,
		Framework: framework,
		Precision: "fp8",
		Spec:      "none",
		Prefill:   engine,
		Decode:    engine,
		GPUs:      8,
	}
	p.Scenario = result.Scenario{ISL: 8192, OSL: 1024}
	p.Conc = conc
	p.Offload = "off"
	return p
}

func charted(points []result.Point) (shown []string) {
	for _, p := range points {
		if !p.Retracted {
			shown = append(shown, fmt.Sprint(p.Identity, p.Metrics))
		}
	}
	slices.Sort(shown)
	return shown
}

func always(*result.Point) bool { return true }

func TestWhateverTheSourceDidItsPointsAreTheOnesCharted(t *testing.T) {
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 0))
		var own, published []result.Point
		wantAliases := map[int64]int64{}
		for _, hardware := range []string{"b200", "h200", "mi355x"} {
			framework := []string{"sglang", "atom"}[random.IntN(2)]
			scale := float64(1 + random.IntN(2))
			for conc := range random.IntN(6) {
				id := int64(len(own) + len(published) + 1)
				rate := 100 + random.Float64()
				ttft := 1 + random.Float64()
				inArtifacts, inSource := random.IntN(5) > 0, random.IntN(5) > 0
				if inArtifacts {
					own = append(own, point(id, hardware, "sglang", conc, rate, ttft))
				}
				if inSource {
					published = append(published, point(id+1000, hardware, framework, conc, rate*scale, ttft))
				}
				if inArtifacts && inSource {
					wantAliases[id+1000] = id
				}
			}
		}
		random.Shuffle(len(published), func(i, j int) { published[i], published[j] = published[j], published[i] })
		before := fmt.Sprint(own, published)
		out := Apply(Input{Own: Rows{Points: own}, Published: Rows{Points: published}, Seen: always, Listed: always})
		rt.Same(t, charted(published), charted(out.Points))
		rt.Same(t, wantAliases, out.Aliases.Points)
		rt.Same(t, len(own)+len(published)-len(wantAliases), len(out.Points))
		rt.Same(t, before, fmt.Sprint(own, published))
	}
}

func TestWhatTheSourceCannotSayIsNoCorrection(t *testing.T) {
	own := point(1, "b200", "sglang", 4, 400.123456789, 0.25)
	own.Spec = "mtp"
	own.Fingerprint = "abc"
	own.GPUs = 16
	own.Prefill.PP, own.Prefill.GPUs = 2, 16
	out := Apply(Input{
		Own:       Rows{Points: []result.Point{own}},
		Published: Rows{Points: []result.Point{point(2, "b200", "sglang", 4, 400.12, 0.25)}},
		Seen:      always,
		Listed:    always,
	})
	rt.Same(t, nil, out.Corrections)
	rt.Same(t, []result.Point{own}, out.Points)
}
