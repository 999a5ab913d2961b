package query

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
)

// maxNeighbours bounds the points of its curve that a point is shown beside.
const maxNeighbours = 20

// Explained is a point with what its evidence shows.
type Explained struct {
	curve.Point
	// Summary is nil unless some of its files have been read.
	Summary  *diagnosis.Summary
	Findings []diagnosis.Finding
}

// Measured gives the point as package diagnosis takes it.
func (e Explained) Measured() diagnosis.Measured {
	return diagnosis.Measured{Point: e.Point.Point, Summary: e.Summary}
}

// explain gives the findings of some points of a curve.
func (r records) explain(points, whole []curve.Point) []Explained {
	beside := lists.Map(whole, r.measured)
	return lists.Map(points, func(p curve.Point) Explained {
		m := r.measured(p)
		e := Explained{Point: p, Findings: diagnosis.Findings(m, beside)}
		if m.Summary != nil && len(m.Summary.Files) > 0 {
			e.Summary = m.Summary
		}
		return e
	})
}

// Diagnosis says why a point performs as it does, or what a job left.
type Diagnosis struct {
	Read
	Findings  []diagnosis.Finding
	TimeSpent diagnosis.TimeSpent
	// Neighbours are the point and those of its curve that are nearest in concurrency, by concurrency. The curve has CurveSize.
	Neighbours []Explained
	CurveSize  int
	// Baseline is the nearest point of the curve that the point's run replaces, and Launch says how their launches differ.
	Baseline *curve.Point
	Launch   diagnosis.LaunchChanges
	// Over is the point that the link lays over this one.
	Over *Read
}

// AskDiagnosis explains a point or a job.
func AskDiagnosis(ctx context.Context, source Source, subject Subject, q link.Query) (*Diagnosis, error) {
	r := &Diagnosis{}
	needed := []diagnosis.Subject{subject.Subject}
	var over Subject
	if q.Over != 0 && (subject.Point == nil || q.Over != subject.Point.ID) {
		var err error
		if over, err = FindPoint(ctx, source, q.Over); err != nil {
			return nil, fmt.Errorf("the point to lay over this one (over): %w", err)
		}
		needed = append(needed, over.Subject)
	}
	own := curve.Point{Point: subject.Point, Run: subject.Run}
	var whole, nearest []curve.Point
	var optional []diagnosis.Subject
	if subject.Point != nil {
		var err error
		if whole, r.Baseline, err = surroundings(ctx, source.View, own); err != nil {
			return nil, err
		}
		nearest = neighbours(own, whole)
		optional = lists.Map(nearest, subjectOf)
	}
	if r.Baseline != nil {
		optional = append(optional, subjectOf(*r.Baseline))
	}
	found, progress, err := readEvidence(ctx, source, needed, optional, q.AllEvidence)
	if err != nil {
		return nil, err
	}

	r.Read = found.read(subject, progress)
	m := diagnosis.Measured{Point: subject.Point, Summary: &r.Record.Summary}
	r.Findings = diagnosis.Findings(m, lists.Map(whole, found.measured))
	r.TimeSpent = m.TimeSpent()
	r.Neighbours, r.CurveSize = found.explain(byConcurrency(nearest), whole), len(whole)
	var pairs []diagnosis.Pair
	if r.Baseline != nil {
		pairs = []diagnosis.Pair{{Run: m, Baseline: found.measured(*r.Baseline)}}
	}
	r.Launch = diagnosis.CompareLaunches(pairs)
	if over.Point != nil {
		r.Over = new(found.read(over, progress))
	}
	return r, nil
}

// surroundings gives the whole curve that a point is on, and the nearest point of the curve that its run replaces.
func surroundings(ctx context.Context, view *store.View, p curve.Point) (whole []curve.Point, baseline *curve.Point, err error) {
	track := trackOf(view, p)
	own := curve.OfRun(track, p.Run, curve.Scope{})
	curves, err := view.Curves(ctx, slices.Concat(own, curve.Latest(track, curve.BaselineScope(p.Run))))
	if err != nil {
		return nil, nil, err
	}
	whole = []curve.Point{p} // a retracted point is on no curve
	if len(own) > 0 {
		whole = append(whole, lists.Keep(curves[0].Points, func(other curve.Point) bool { return other.ID != p.ID })...)
	}
	if len(curves) > len(own) {
		baseline = nearestOf(p, curves[len(own)].Points)
	}
	return whole, baseline, nil
}

func nearestOf(p curve.Point, points []curve.Point) *curve.Point {
	at := diagnosis.Nearest(p.Point, lists.Map(points, func(other curve.Point) *result.Point { return other.Point }))
	if at < 0 {
		return nil
	}
	return &points[at]
}

// neighbours gives the nearest points first. Those of the point's own topology count as nearer than the rest.
func neighbours(p curve.Point, whole []curve.Point) []curve.Point {
	distance := func(other curve.Point) float64 {
		doublings := math.Abs(math.Log2(float64(other.Conc) / float64(p.Conc)))
		if other.Config != p.Config {
			return 1 + 2*doublings
		}
		return doublings
	}
	return lists.First(lists.Sorted(whole, func(a, b curve.Point) int { return cmp.Compare(distance(a), distance(b)) }), maxNeighbours)
}

func byConcurrency(points []curve.Point) []curve.Point {
	return lists.Sorted(points, func(a, b curve.Point) int {
		return cmp.Or(a.Conc-b.Conc, a.GPUs-b.GPUs, cmp.Compare(a.Setup(), b.Setup()), cmp.Compare(a.ID, b.ID))
	})
}

// ShownBy names the part of the subject's page that shows a finding.
func (r *Diagnosis) ShownBy(f diagnosis.Finding) string {
	part := map[diagnosis.Kind]string{
		diagnosis.KVFull:        kvPanel,
		diagnosis.BatchLimit:    queuePanel,
		diagnosis.Queueing:      queuePanel,
		diagnosis.Imbalance:     kvPanel,
		diagnosis.TraceMismatch: DistributionsPanel,
	}[f.Kind]
	if panel, overTime := FindPanel(part); part == "" || overTime && !slices.ContainsFunc(r.Record.Series, panel.Has) {
		return TimePanel // a fall from one concurrency to the next shows only beside the neighbours
	}
	return part
}
