package curve

import (
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// evalTrack files evals on one track as a store does.
type evalTrack struct {
	Track
	packs [][]Eval
}

func (x *evalTrack) add(run *result.Run, concs ...int) {
	var pack []Eval
	var evals []result.Eval
	for _, conc := range concs {
		evals, pack = append(evals, rt.Eval(conc, 0.9)), append(pack, Eval{Eval: new(rt.Eval(conc, 0.9)), Run: run})
	}
	x.Add(Entry{Run: run, Pack: int64(len(x.packs)), Slots: SlotsOf(evals)})
	x.packs = append(x.packs, pack)
}

// latest writes the latest evals of some entries as "run/conc".
func (x *evalTrack) latest(entries []Entry) (shown []string) {
	var evals []Eval
	for _, e := range entries {
		evals = append(evals, x.packs[e.Pack]...)
	}
	for _, e := range LatestEvals(evals) {
		shown = append(shown, e.Run.ID+"/"+strconv.Itoa(e.Conc))
	}
	slices.Sort(shown)
	return shown
}

func TestLatestEvalsAreTheNewestPerConcurrency(t *testing.T) {
	var x evalTrack
	x.add(run("1", 1), 4, 8)
	x.add(run("2", 2), 4)
	x.add(run("3", 3, state(result.Staged)), 8)
	rt.Same(t, []string{"1/8", "2/4"}, x.latest(x.Unreplaced(Scope{})))
	rt.Same(t, []string{"2/4", "3/8"}, x.latest(x.Unreplaced(Scope{Staged: true})))
	rt.Same(t, []string{"1/4", "1/8"}, x.latest(x.Unreplaced(Scope{Date: x.Entries[0].Run.Date})))
}

func TestSkippingRepeatedNightsLosesNoEval(t *testing.T) {
	rt.Check(t, 200, func(t *rapid.T) {
		var x evalTrack
		for id := range 20 {
			day := rapid.IntRange(1, 9).Draw(t, "day")
			x.add(run(strconv.Itoa(id+1), day), rapid.SliceOfN(rapid.IntRange(1, 3), 1, 3).Draw(t, "concs")...)
		}
		few := x.Unreplaced(Scope{})
		rt.Same(t, x.latest(x.Entries), x.latest(few))
		if len(few) > 7 {
			t.Fatalf("%d entries for the 7 sets of three concurrencies", len(few))
		}
	})
}
