package curve

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/curvehouse/curvehouse/store/result"
)

// TrackKey names what one run replaces as a whole: a line of a fixed-length
// curve, or an entire agentic curve.
type TrackKey struct {
	result.CurveKey
	Disagg  bool
	Offload string
}

// TrackOf gives the track that a line is on.
func TrackOf(line result.Line) TrackKey {
	if line.Agentic() {
		return TrackKey{CurveKey: line.Curve()}
	}
	return TrackKey{CurveKey: line.Curve(), Disagg: line.Disagg, Offload: line.Offload}
}

// CompareKeys orders curves by model, scenario, series and precision.
func CompareKeys(a, b result.CurveKey) int {
	return cmp.Or(cmp.Compare(a.Model, b.Model), a.ISL-b.ISL, a.OSL-b.OSL, cmp.Compare(a.Hardware, b.Hardware),
		cmp.Compare(a.Framework, b.Framework), compareSpecs(a.Spec, b.Spec), cmp.Compare(a.Precision, b.Precision))
}

func compareSpecs(a, b string) int {
	return cmp.Or(compareBools(a != "none", b != "none"), cmp.Compare(a, b))
}

// Compare orders tracks so that those of one curve stand together.
func (k TrackKey) Compare(other TrackKey) int {
	return cmp.Or(CompareKeys(k.CurveKey, other.CurveKey), compareBools(k.Disagg, other.Disagg), cmp.Compare(k.Offload, other.Offload))
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// Track lists every run, of any state, that has a live point on it.
type Track struct {
	TrackKey
	// Entries are by [Rank], oldest first. [Track.Add] keeps them so.
	Entries []Entry
}

// Add gives a run its place on the track.
func (t *Track) Add(e Entry) {
	at := len(t.Entries)
	if at > 0 && Rank(e.Run, t.Entries[at-1].Run) < 0 {
		at, _ = t.find(e.Run)
	}
	t.Entries = slices.Insert(t.Entries, at, e)
}

func (t *Track) find(run *result.Run) (at int, found bool) {
	return slices.BinarySearchFunc(t.Entries, run, func(e Entry, run *result.Run) int { return Rank(e.Run, run) })
}

// Entry is one run's share of a track.
type Entry struct {
	Run *result.Run
	// Pack is the store's handle for the points.
	Pack int64
	// Lines describes the lines that the points are on. Entries may share it.
	Lines []LineImage
	// Slots is equal for entries whose evals measure the same things. See [SlotsOf].
	Slots string
}

// LineImage is one line of a track with the image that a run measured it on.
type LineImage struct {
	Spec    string `json:"spec"`
	Disagg  bool   `json:"disagg"`
	Offload string `json:"offload"`
	// Image is empty when a point has none or the points disagree.
	Image string `json:"image"`
}

// Line gives the whole key of one of a track's lines.
func (k TrackKey) Line(l LineImage) result.Line {
	return result.Line{Model: k.Model, Hardware: k.Hardware, Framework: k.Framework, Precision: k.Precision,
		Spec: l.Spec, Scenario: k.Scenario, Disagg: l.Disagg, Offload: l.Offload}
}

func (l LineImage) name() string {
	return l.Spec + " " + strconv.FormatBool(l.Disagg) + " " + l.Offload
}

// LinesOf describes the live points of one run on one track.
func LinesOf(points []result.Point) []LineImage {
	var lines []LineImage
	for i := range points {
		p := &points[i]
		if p.Retracted {
			continue
		}
		line := LineImage{Spec: p.Spec, Disagg: p.Disagg, Offload: p.Offload, Image: p.Image}
		at := slices.IndexFunc(lines, func(l LineImage) bool {
			return l.Spec == line.Spec && l.Disagg == line.Disagg && l.Offload == line.Offload
		})
		if at < 0 {
			lines = append(lines, line)
		} else if lines[at].Image != line.Image {
			lines[at].Image = ""
		}
	}
	return lines
}

// Entry gives a run's entry, if it has points on the track.
func (t *Track) Entry(run *result.Run) (Entry, bool) {
	if at, found := t.find(run); found && t.Entries[at].Run == run {
		return t.Entries[at], true
	}
	return Entry{}, false
}

// newest gives the highest-ranked entry whose run passes a test.
func (t *Track) newest(admit func(*result.Run) bool) (Entry, bool) {
	for _, e := range slices.Backward(t.Entries) {
		if !e.Run.EvalsOnly && admit(e.Run) {
			return e, true
		}
	}
	return Entry{}, false
}

// chain gives a seed with the runs that it extends: while the run just taken
// is append-only, the next in rank follows, as long as the images agree.
func (t *Track) chain(seed Entry, scope Scope) Chain {
	chain := Chain{Track: t, Entries: []Entry{seed}}
	if !seed.Run.AppendOnly {
		return chain
	}
	images := map[string]string{}
	agrees := func(e Entry) bool {
		for _, line := range e.Lines {
			if known, ok := images[line.name()]; line.Image == "" || ok && known != line.Image {
				return false
			}
			images[line.name()] = line.Image
		}
		return true
	}
	seedAgrees := agrees(seed)
	for last := seed; last.Run.AppendOnly; {
		next, ok := t.newest(func(r *result.Run) bool {
			return scope.counts(r) && (!scope.counts(last.Run) || Rank(r, last.Run) < 0)
		})
		if !ok {
			break
		}
		if !seedAgrees || !agrees(next) {
			chain.Broken = last.Run == seed.Run
			break
		}
		chain.Entries = append(chain.Entries, next)
		last = next
	}
	return chain
}
