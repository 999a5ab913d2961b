package curve

import (
	"cmp"
	"slices"

	"github.com/curvehouse/curvehouse/store/result"
)

// Rank orders runs from old to new: by date, start time (unknown first) and ID.
// Staged runs are the newest, as publishing dates a run now.
func Rank(a, b *result.Run) int {
	if a.State == result.Staged || b.State == result.Staged {
		if order := compareBools(a.State == result.Staged, b.State == result.Staged); order != 0 {
			return order
		}
		return cmp.Or(a.StagedAt.Compare(b.StagedAt), result.CompareIDs(a.ID, b.ID))
	}
	if a.Date != b.Date {
		return cmp.Compare(a.Date, b.Date)
	}
	return cmp.Or(a.StartedAt.Compare(b.StartedAt), result.CompareIDs(a.ID, b.ID))
}

// Scope says which runs may seed a curve. The zero value is every official run.
type Scope struct {
	// Staged counts staged runs as published, whatever the date.
	Staged bool
	// Date leaves out later days, and Exact earlier ones as well.
	Date  string
	Exact bool
	// AsOf leaves out runs that started after it.
	AsOf *result.Run
	// Before leaves out itself and the runs that rank above it.
	Before *result.Run
	// Except leaves out runs that a page draws on their own.
	Except []*result.Run
}

func (s Scope) counts(r *result.Run) bool {
	return r.State == result.Official || s.Staged && r.State == result.Staged
}

// Admits reports whether a run is inside the scope.
func (s Scope) Admits(r *result.Run) bool {
	switch {
	case !s.counts(r), slices.Contains(s.Except, r), s.Before != nil && Rank(r, s.Before) >= 0:
		return false
	case r.State == result.Staged && !s.Exact:
		return true
	case s.Date != "" && (r.Date > s.Date || s.Exact && r.Date != s.Date):
		return false
	}
	return s.AsOf == nil || s.AsOf.StartedAt.IsZero() || !r.StartedAt.After(s.AsOf.StartedAt)
}

// BaselineScope holds what a run would replace now or, if it is official, what
// it did replace.
func BaselineScope(run *result.Run) Scope {
	if run.State == result.Official {
		return Scope{Before: run}
	}
	return Scope{}
}

// Chain is a track's seed run followed by the runs that it extends.
type Chain struct {
	Track   *Track
	Entries []Entry
	// Broken says that the seed is append-only and yet replaces the curve
	// before it, because their images are not known to be the same.
	Broken bool
}

// Pick is a curve whose runs are chosen and whose points are not yet loaded.
type Pick struct {
	result.CurveKey
	// Run is the newest seed, or the run that the curve was picked for.
	Run    *result.Run
	Chains []Chain
}

// pick gathers the chains of tracks, which come in TrackKey.Compare order.
func pick(tracks []*Track, scope Scope, seedOf func(*Track) (Entry, bool)) []Pick {
	var picks []Pick
	for _, track := range tracks {
		seed, ok := seedOf(track)
		if !ok {
			continue
		}
		if len(picks) == 0 || picks[len(picks)-1].CurveKey != track.CurveKey {
			picks = append(picks, Pick{CurveKey: track.CurveKey, Run: seed.Run})
		}
		p := &picks[len(picks)-1]
		p.Chains = append(p.Chains, track.chain(seed, scope))
		if Rank(seed.Run, p.Run) > 0 {
			p.Run = seed.Run
		}
	}
	return picks
}

// Latest is the one rule for curves: on each track the newest run in scope
// supplies all the points, with those of the runs it is appended to.
func Latest(tracks []*Track, scope Scope) []Pick {
	return pick(tracks, scope, func(t *Track) (Entry, bool) { return t.newest(scope.Admits) })
}

// OfRun gives the curves that one run, of any state, seeds.
func OfRun(tracks []*Track, run *result.Run, scope Scope) []Pick {
	return pick(tracks, scope, func(t *Track) (Entry, bool) { return t.Entry(run) })
}

// Replace gives the curve that publishing p over old makes: p's tracks, and
// those of old that p does not touch.
func (p Pick) Replace(old Pick) Pick {
	p.Chains = slices.Clone(p.Chains)
	for _, chain := range old.Chains {
		if !slices.ContainsFunc(p.Chains, func(c Chain) bool { return c.Track == chain.Track }) {
			p.Chains = append(p.Chains, chain)
		}
	}
	return p
}

// Find gives the pick of one curve from a list in key order.
func Find(picks []Pick, key result.CurveKey) (Pick, bool) {
	i, ok := slices.BinarySearchFunc(picks, key, func(p Pick, key result.CurveKey) int { return CompareKeys(p.CurveKey, key) })
	if !ok {
		return Pick{}, false
	}
	return picks[i], true
}

// History gives each curve as it stood after every run in scope, from a date
// on, that measured it. Curves come in key order, each from old to new.
func History(tracks []*Track, scope Scope, from string) []Pick {
	var history []Pick
	for len(tracks) > 0 {
		n := 1
		for n < len(tracks) && tracks[n].CurveKey == tracks[0].CurveKey {
			n++
		}
		history = append(history, curveHistory(tracks[:n], scope, from)...)
		tracks = tracks[n:]
	}
	return history
}

func curveHistory(tracks []*Track, scope Scope, from string) []Pick {
	type seeded struct {
		track *Track
		seed  Entry
	}
	var seeds []seeded
	for _, t := range tracks {
		for _, e := range t.Entries {
			if (e.Run.Date >= from || e.Run.State == result.Staged) && !e.Run.EvalsOnly && scope.Admits(e.Run) {
				seeds = append(seeds, seeded{track: t, seed: e})
			}
		}
	}
	if len(seeds) == 0 {
		return nil
	}
	slices.SortStableFunc(seeds, func(a, b seeded) int { return Rank(a.seed.Run, b.seed.Run) })

	key := tracks[0].CurveKey
	standing, _ := Find(Latest(tracks, Scope{Staged: scope.Staged, Before: seeds[0].seed.Run}), key)
	var history []Pick
	for i, s := range seeds {
		standing = Pick{CurveKey: key, Run: s.seed.Run, Chains: []Chain{s.track.chain(s.seed, scope)}}.Replace(standing)
		if i+1 == len(seeds) || seeds[i+1].seed.Run != s.seed.Run {
			history = append(history, standing)
		}
	}
	return history
}

// Point is a point with the run that measured it.
type Point struct {
	*result.Point
	Run *result.Run
	// Seed is the run that put it on the curve: another, if that one is append-only.
	Seed *result.Run
}

// Curve is the points of one model, scenario, series and precision that stand together.
type Curve struct {
	result.CurveKey
	Run    *result.Run
	Points []Point
}

// Packs lists the store's handles for the points of some picks.
func Packs(picks []Pick) []int64 {
	var packs []int64
	for _, p := range picks {
		for _, chain := range p.Chains {
			for _, e := range chain.Entries {
				packs = append(packs, e.Pack)
			}
		}
	}
	return packs
}

// Resolve fills picks with their points. Where a point recurs in a chain, the
// newest wins.
func Resolve(picks []Pick, pointsOf func(pack int64) []result.Point) []Curve {
	curves := make([]Curve, len(picks))
	for n, p := range picks {
		c := Curve{CurveKey: p.CurveKey, Run: p.Run}
		for _, chain := range p.Chains {
			start := len(c.Points)
			for _, e := range chain.Entries {
				points := pointsOf(e.Pack)
				c.Points = slices.Grow(c.Points, len(points))
				newer := c.Points[start:]
				for i := range points {
					point := &points[i]
					recurs := func(q Point) bool { return q.Conc == point.Conc && q.Identity == point.Identity }
					if !point.Retracted && !slices.ContainsFunc(newer, recurs) {
						c.Points = append(c.Points, Point{Point: point, Run: e.Run, Seed: chain.Entries[0].Run})
					}
				}
			}
		}
		curves[n] = c
	}
	return curves
}
