package curve

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// index files points under tracks as a store does.
type index struct {
	tracks []*Track
	packs  [][]result.Point
}

func (x *index) add(run *result.Run, points ...result.Point) *result.Run {
	byTrack := map[TrackKey][]result.Point{}
	for _, p := range points {
		byTrack[TrackOf(p.Line())] = append(byTrack[TrackOf(p.Line())], p)
	}
	for key, pack := range byTrack {
		at, found := slices.BinarySearchFunc(x.tracks, key, func(t *Track, key TrackKey) int { return t.Compare(key) })
		if !found {
			x.tracks = slices.Insert(x.tracks, at, &Track{TrackKey: key})
		}
		x.tracks[at].Add(Entry{Run: run, Pack: int64(len(x.packs)), Lines: LinesOf(pack)})
		x.packs = append(x.packs, pack)
	}
	return run
}

// show writes each curve as "seed[run/conc …]".
func (x *index) show(picks []Pick) (text string) {
	for _, c := range Resolve(picks, func(pack int64) []result.Point { return x.packs[pack] }) {
		var points []string
		for _, p := range c.Points {
			points = append(points, fmt.Sprint(p.Run.ID, "/", p.Conc))
		}
		slices.Sort(points)
		text += fmt.Sprint(c.Run.ID, points)
	}
	return text
}

func (x *index) latest(scope Scope) string { return x.show(Latest(x.tracks, scope)) }

func at(conc int, changes ...func(*result.Point)) result.Point {
	return rt.Point(conc, 100, 50, changes...)
}

func run(id string, day int, changes ...func(*result.Run)) *result.Run {
	r := rt.Run(id, day)
	for _, change := range changes {
		change(r)
	}
	return r
}

func appended(r *result.Run)    { r.AppendOnly = true }
func agentic(p *result.Point)   { p.Scenario = result.Scenario{} }
func offloaded(p *result.Point) { p.Offload = "on" }
func disagg(p *result.Point)    { p.Disagg = true }
func mtp(p *result.Point)       { p.Spec = "mtp" }

func image(name string) func(*result.Point)  { return func(p *result.Point) { p.Image = name } }
func state(s result.State) func(*result.Run) { return func(r *result.Run) { r.State = s } }

func started(hour int) func(*result.Run) {
	return func(r *result.Run) { r.StartedAt = result.DayStart(r.Date).Add(time.Duration(hour) * time.Hour) }
}

type sweep struct {
	run    *result.Run
	points []result.Point
}

func of(r *result.Run, points ...result.Point) sweep { return sweep{run: r, points: points} }

func TestLatestCurve(t *testing.T) {
	first := of(run("1", 1), at(4), at(8))
	for _, c := range []struct {
		name, want string
		sweeps     []sweep
	}{
		{"a narrow sweep replaces the line", "2[2/4]", []sweep{first, of(run("2", 2), at(4))}},
		{
			"another topology replaces the line",
			"2[2/2]",
			[]sweep{first, of(run("2", 2), at(2, func(p *result.Point) { p.Config = rt.Config(4) }))},
		},
		{"date outranks start and ID", "1[1/4]", []sweep{of(run("1", 2), at(4)), of(run("2", 1, started(90)), at(8))}},
		{"start outranks ID", "1[1/4]", []sweep{of(run("1", 1, started(9)), at(4)), of(run("2", 1, started(8)), at(8))}},
		{"an unknown start is oldest", "1[1/4]", []sweep{of(run("1", 1, started(0)), at(4)), of(run("2", 1), at(8))}},
		{"IDs compare as numbers", "10[10/8]", []sweep{of(run("9", 1), at(4)), of(run("10", 1), at(8))}},
		{
			"the conclusion is irrelevant",
			"2[2/2]",
			[]sweep{first, of(run("2", 2, func(r *result.Run) { r.Conclusion = "failure" }), at(2))},
		},
		{
			"only official runs count",
			"1[1/4 1/8]",
			[]sweep{
				first,
				of(run("2", 2, state(result.Staged)), at(2)),
				of(run("3", 3, state(result.Retracted)), at(2)),
				of(run("4", 4, state(result.Unofficial)), at(2)),
			},
		},
		{"evals-only runs do not count", "1[1/4 1/8]", []sweep{first, of(run("2", 2, func(r *result.Run) { r.EvalsOnly = true }), at(2))}},
		{
			"fixed-length lines pool",
			"3[1/4 1/8 2/16 3/32]",
			[]sweep{first, of(run("2", 2), at(16, disagg)), of(run("3", 3), at(32, offloaded))},
		},
		{"speculation is another series", "1[1/4 1/8]2[2/4]", []sweep{first, of(run("2", 2), at(4, mtp))}},
		{
			"an agentic curve is replaced whole",
			"2[2/2]",
			[]sweep{of(run("1", 1), at(4, agentic, offloaded), at(8, agentic, mtp, disagg)), of(run("2", 2), at(2, agentic))},
		},
		{
			"fingerprints stay distinct",
			"2[1/4 2/4 2/8]",
			[]sweep{of(run("1", 1), at(4)), of(run("2", 2, appended), at(8), at(4, func(p *result.Point) { p.Fingerprint = "f" }))},
		},
		{"the newest of a recurring point wins", "2[1/8 2/4]", []sweep{first, of(run("2", 2, appended), at(4))}},
		{
			"a chain ends at the first normal run",
			"4[2/2 3/16 4/32]",
			[]sweep{first, of(run("2", 2), at(2)), of(run("3", 3, appended), at(16)), of(run("4", 4, appended), at(32))},
		},
		{
			"a chain skips a retracted run",
			"3[1/4 1/8 3/16]",
			[]sweep{first, of(run("2", 2, state(result.Retracted)), at(2)), of(run("3", 3, appended), at(16))},
		},
		{"another image breaks a chain", "2[2/16]", []sweep{first, of(run("2", 2, appended), at(16, image("new")))}},
		{"no image breaks a chain", "2[2/16]", []sweep{of(run("1", 1), at(4, image(""))), of(run("2", 2, appended), at(16, image("")))}},
		{"two images on a line break a chain", "2[2/16 2/32]", []sweep{first, of(run("2", 2, appended), at(16), at(32, image("new")))}},
		{
			"each agentic line has its image",
			"2[1/4 2/8]",
			[]sweep{of(run("1", 1), at(4, agentic)), of(run("2", 2, appended), at(8, agentic, offloaded, image("new")))},
		},
		{"a retracted point is left out", "1[1/4]", []sweep{of(run("1", 1), at(4), at(8, func(p *result.Point) { p.Retracted = true }))}},
	} {
		t.Run(c.name, func(t *testing.T) {
			x := new(index)
			for _, s := range c.sweeps {
				x.add(s.run, s.points...)
			}
			rt.Same(t, c.want, x.latest(Scope{}))
		})
	}
}

func TestScopes(t *testing.T) {
	x := new(index)
	one, two := x.add(run("1", 1, started(1)), at(4)), x.add(run("2", 3, started(1), appended), at(8))
	three := x.add(run("3", 3, started(5)), at(16))
	staged := x.add(run("4", 2, state(result.Staged), appended), at(32))
	broken := x.add(run("5", 2, state(result.Unofficial), appended), at(64, image("new")))
	rt.Same(t, "", x.latest(Scope{Date: "2026-07-31"}))
	rt.Same(t, "1[1/4]", x.latest(Scope{Date: "2026-08-02"}))
	rt.Same(t, "", x.latest(Scope{Date: "2026-08-02", Exact: true}))
	rt.Same(t, "2[1/4 2/8]", x.latest(Scope{AsOf: two}))
	rt.Same(t, "3[3/16]", x.latest(Scope{AsOf: broken}))
	rt.Same(t, "2[1/4 2/8]", x.latest(Scope{Except: []*result.Run{three}}))
	rt.Same(t, "4[3/16 4/32]", x.latest(Scope{Staged: true}))
	rt.Same(t, "", x.latest(BaselineScope(one)))
	rt.Same(t, "2[1/4 2/8]", x.latest(BaselineScope(three)))
	rt.Same(t, "3[3/16]", x.latest(BaselineScope(staged)))
	rt.Same(t, "2[1/4 2/8]", x.show(OfRun(x.tracks, two, Scope{})))
	rt.Same(t, "4[3/16 4/32]", x.show(OfRun(x.tracks, staged, Scope{})))
	rt.Same(t, false, OfRun(x.tracks, staged, Scope{})[0].Chains[0].Broken)
	rt.Same(t, true, OfRun(x.tracks, broken, Scope{})[0].Chains[0].Broken)
}

func TestHistoryKeepsTheLinesThatARunLeavesAlone(t *testing.T) {
	x := new(index)
	x.add(run("1", 1), at(4), at(8, disagg))
	x.add(run("2", 2), at(16))
	x.add(run("3", 3, appended), at(32, disagg))
	rt.Same(t, "1[1/4 1/8]2[1/8 2/16]3[1/8 2/16 3/32]", x.show(History(x.tracks, Scope{}, "")))
	rt.Same(t, "3[1/8 2/16 3/32]", x.show(History(x.tracks, Scope{}, "2026-08-03")))
}

func TestIngestOrderNeverMatters(t *testing.T) {
	rt.Check(t, 200, func(t *rapid.T) {
		var sweeps []sweep
		change := rapid.SampledFrom([]func(*result.Point){agentic, disagg, offloaded, mtp, image("new"), image("sglang:1")})
		for id := range rapid.IntRange(1, 8).Draw(t, "runs") {
			r := run(strconv.Itoa(id+5), rapid.IntRange(1, 3).Draw(t, "day"), started(rapid.IntRange(0, 1).Draw(t, "hour")))
			r.AppendOnly = rapid.Bool().Draw(t, "append")
			sweeps = append(sweeps, of(r, at(id+1, change.Draw(t, "a")), at(64, change.Draw(t, "b"))))
		}
		var sorted, shuffled index
		for i, s := range rapid.Permutation(sweeps).Draw(t, "order") {
			sorted.add(sweeps[i].run, sweeps[i].points...)
			shuffled.add(s.run, s.points...)
		}
		rt.Same(t, sorted.latest(Scope{}), shuffled.latest(Scope{}))
		rt.Same(t, sorted.show(History(sorted.tracks, Scope{}, "")), shuffled.show(History(shuffled.tracks, Scope{}, "")))
	})
}
