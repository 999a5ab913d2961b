package query

import (
	"context"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// MaxPointHistory bounds the runs that a point's history looks back over.
const MaxPointHistory = 90

// Point is the result behind /points/{id}.
type Point struct {
	Point    curve.Point
	Axes     curve.Axes
	Detail   result.Detail
	Pictures *Pictures
	// History is this point and the published ones of its setup and concurrency,
	// newest first. HistoryCut says that there were more than MaxPointHistory runs.
	History    []curve.Point
	HistoryCut bool
	// Evals are of its series: its run's own if OwnEvals, or else the published ones.
	Evals    []review.Eval
	OwnEvals bool
}

// AskPoint describes one point.
func AskPoint(ctx context.Context, source Source, subject Subject, q link.Query) (*Point, error) {
	view := source.View
	p := curve.Point{Point: subject.Point, Run: subject.Run}
	detail, err := view.Detail(ctx, p.RunID)
	if err != nil {
		return nil, err
	}
	r := &Point{Point: p, Axes: curve.DefaultAxes(view.Catalog(), p.Scenario), Detail: detail}
	r.Pictures, err = AskPictures(ctx, source, subject, q)
	if err != nil {
		return nil, err
	}
	r.History, r.HistoryCut, err = historyOf(ctx, view, trackOf(view, p), p)
	if err != nil {
		return nil, err
	}
	r.Evals, r.OwnEvals, err = evalsOf(ctx, view, p)
	return r, err
}

// SourceRow is the result behind /points/{id}/row.
type SourceRow struct {
	Subject
	// Text is the row as it was uploaded, as JSON.
	Text string
}

// AskSourceRow unpacks a point's row from its artifact, which takes longer than all the rest of its page.
func AskSourceRow(ctx context.Context, source Source, subject Subject, _ link.Query) (*SourceRow, error) {
	detail, err := source.View.Detail(ctx, subject.Run.ID)
	if err != nil {
		return nil, err
	}
	text, err := source.Files.SourceRow(ctx, detail, subject.Point.Source)
	return &SourceRow{Subject: subject, Text: text}, err
}

func sameSetup(a, b curve.Point) bool { return a.Config == b.Config && a.Offload == b.Offload }

func trackOf(view *store.View, p curve.Point) []*curve.Track {
	own := curve.TrackOf(p.Line())
	return lists.Keep(view.Tracks(nil), func(t *curve.Track) bool { return t.TrackKey == own })
}

func historyOf(ctx context.Context, view *store.View, track []*curve.Track, p curve.Point) (points []curve.Point, cut bool, err error) {
	picks := curve.History(track, curve.Scope{Except: []*result.Run{p.Run}}, "")
	curves, err := view.Curves(ctx, picks[max(len(picks)-MaxPointHistory, 0):])
	if err != nil {
		return nil, false, err
	}
	points = []curve.Point{p}
	for _, c := range curves {
		for _, other := range c.Points {
			if other.Run == c.Run && other.Conc == p.Conc && sameSetup(p, other) && other.OffloadBackend == p.OffloadBackend {
				points = append(points, other)
			}
		}
	}
	slices.SortStableFunc(points, func(a, b curve.Point) int { return TimeOf(b.Run).Compare(TimeOf(a.Run)) })
	return points, len(picks) > MaxPointHistory, nil
}

func evalsOf(ctx context.Context, view *store.View, p curve.Point) (checked []review.Eval, own bool, err error) {
	series := evalKey(&p.Config)
	tracks := view.EvalTracks(func(key result.CurveKey) bool { return key == series })
	evals, err := view.Evals(ctx, tracks, func(run *result.Run) bool { return run == p.Run })
	own = len(evals) > 0
	if err == nil && !own {
		evals, err = view.LatestEvals(ctx, tracks, curve.Scope{})
	}
	return lists.Map(evals, func(e curve.Eval) review.Eval { return review.CheckEval(view.Catalog(), e) }), own, err
}

// Derived is a metric with its value at a point.
type Derived struct {
	catalog.Metric
	Value float64
}

// Derived works out every metric that needs none of the reader's own figures.
func (r *Point) Derived() []Derived {
	var derived []Derived
	for _, m := range catalog.Metrics() {
		measured, ok := m.Measured(r.Point.Point, catalog.Assumptions{})
		scale := r.Axes.Catalog.Scale(m, r.Point.Hardware, catalog.Assumptions{})
		if ok && scale != nil && m.Tier != catalog.UserTier && !m.UserPower && !m.Diagnostic {
			derived = append(derived, Derived{Metric: m, Value: scale(measured)})
		}
	}
	return derived
}

// Meaningful gives a field of a point, but for a deviation of interactivity.
// The producer writes the inverse of TPOT's there, which says nothing.
func Meaningful(p *result.Point, field string) (float64, bool) {
	if strings.HasPrefix(field, "std_") && catalog.FieldUnit(field) == catalog.Interactivity.Unit {
		return 0, false
	}
	return p.Metrics.Get(field)
}
