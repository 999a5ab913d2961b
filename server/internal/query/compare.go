package query

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/review"
)

// Comparison is the result behind /compare, once sides are chosen.
type Comparison struct {
	Common
	Pricing
	Loaded Loaded
	Sides  []*Side
	// Rows holds each side at the first target, then at the next.
	Rows []*SideReading
	// Ranking holds the sides that span the first target, best first.
	Ranking []*SideReading
	// Trend is how the gap between the best two has moved, if both are published and were then.
	Trend *Trend
}

// SideReading is the best curve of a side at a target.
type SideReading struct {
	Reading
	Side *Side
}

// Course is the way that a gap has gone.
type Course int

// The courses.
const (
	Steady Course = iota
	Closing
	Widening
	ChangedHands
)

// Trend is the ratio of two sides on an earlier date.
type Trend struct {
	Date   string
	Ratio  float64
	Course Course
}

// HasSides reports whether a link asks for a comparison, and not for the overview.
func HasSides(q link.Query) bool {
	return len(q.Series)+len(q.Dates)+len(q.Runs) > 0 || q.SplitBy != ""
}

// AskComparison sets the sides of a link against each other.
func AskComparison(ctx context.Context, source Source, q link.Query) (*Comparison, error) {
	var n Notices
	s := withSharedPrecision(selectCurves(source, q, &n))
	r := &Comparison{}
	layers, err := loadSideLayers(ctx, s, &n, &r.Loaded)
	if err != nil {
		return nil, err
	}
	r.Pricing, err = resolvePricing(s, &n, r.Loaded.Curves)
	if err != nil {
		return nil, err
	}
	r.Sides = makeSides(s, &n, layers, r.Axes)
	s.noteNamedRuns(&n, "curves of "+s.Subject())

	targets := q.Targets
	if len(targets) == 0 {
		targets = []float64{compareTarget}
	}
	for _, target := range targets {
		rows := lists.Map(r.Sides, func(side *Side) *SideReading {
			return &SideReading{Reading: priced(s, r.Pricing, curve.Best(side.Traces, target)), Side: side}
		})
		noteUnlike(s, &n, rows, r.Axes)
		r.Rows = append(r.Rows, rows...)
	}
	r.Ranking = lists.Keep(r.AtFirstTarget(), func(row *SideReading) bool { return row.Reach == curve.Within })
	slices.SortStableFunc(r.Ranking, func(a, b *SideReading) int { return cmp.Compare(b.Value, a.Value) })
	if len(r.Ranking) > 1 {
		r.Trend, err = trendOf(ctx, s, r.Ranking[0], r.Ranking[1], r.Axes)
		if err != nil {
			return nil, err
		}
	}

	s.noteHidden(&n, r.Loaded)
	n.countOff(yourChoice, lists.Count(r.Sides, func(side *Side) bool { return side.Hidden }), "side")
	var empty *Empty
	if len(r.Sides) == 0 {
		empty = s.whyEmpty(link.Compare, r.Loaded)
	} else if len(r.Sides) == 1 {
		n.alert("Only one side has results here. Choose another under Sides.")
	}
	r.Common, err = s.finish(ctx, r.fill(s.q, targets...), n, empty)
	return r, err
}

// AtFirstTarget gives one row for each side.
func (r *Comparison) AtFirstTarget() []*SideReading { return r.Rows[:len(r.Sides)] }

// Visible gives the rows of the sides that are on in the legend.
func (r *Comparison) Visible() []*SideReading {
	return lists.Keep(r.Rows, func(row *SideReading) bool { return !row.Side.Hidden })
}

func loadSideLayers(ctx context.Context, s *Selection, n *Notices, loaded *Loaded) ([]*Layer, error) {
	layers := standingLayers(s, n)
	if len(layers) < 2 || len(s.q.Dates) == 0 && len(s.q.Series) > 0 {
		layers = append(layers, publishedLayer(s))
	}
	for _, l := range layers {
		curves, err := s.load(ctx, l.picks, nil, loaded)
		if err != nil {
			return nil, err
		}
		l.curves = curves
	}
	loaded.hiddenCurves = 0 // choosing sides is the point of the question, not a filter
	return layers, nil
}

// noteUnlike warns where the figures at one target are not like for like.
func noteUnlike(s *Selection, n *Notices, rows []*SideReading, axes curve.Axes) {
	reached := lists.Keep(rows, func(row *SideReading) bool { return row.Reach != curve.Unreachable })
	precisions := lists.Distinct(reached, func(row *SideReading) string { return strings.ToUpper(row.Trace.Precision) })
	if len(precisions) > 1 && s.q.SplitBy != "precision" {
		n.alert("The sides differ in precision (%s), so their accuracy may differ too.", strings.Join(precisions, ", "))
	}
	divisors := lists.Distinct(reached, func(row *SideReading) string {
		return catalog.Denominator(row.Above.Point.Point, catalog.OutputRate, axes.Assumptions)
	})
	if len(divisors) > 1 {
		n.note("Denominators differ: a disaggregated side reports input and output rates per prefill or decode GPU. " +
			"This page counts every GPU on all sides; its CSV does so for input and output only with basis=all.")
	}
}

func trendOf(ctx context.Context, s *Selection, first, second *SideReading, axes curve.Axes) (*Trend, error) {
	if first.Side.layer.Kind != PublishedLayer || second.Side.layer.Kind != PublishedLayer {
		return nil, nil
	}
	traces, date, err := earlierTraces(ctx, s, trendDays, axes)
	if err != nil {
		return nil, err
	}
	firstThen, hadFirst := first.Side.part.of(traces, axes).At(first.Target)
	secondThen, hadSecond := second.Side.part.of(traces, axes).At(first.Target)
	if !hadFirst || !hadSecond {
		return nil, nil
	}
	trend := &Trend{Date: date, Ratio: firstThen / secondThen}
	change := 100 * (first.Value/second.Value/trend.Ratio - 1)
	switch {
	case math.Abs(change) <= s.Band():
		trend.Course = Steady
	case firstThen < secondThen:
		trend.Course = ChangedHands
	case change < 0:
		trend.Course = Closing
	default:
		trend.Course = Widening
	}
	return trend, nil
}

// Differences sets out what is not the same behind the figures at the first target.
func (r *Comparison) Differences() []review.Difference {
	rows := r.AtFirstTarget()
	aspects := []review.Difference{
		{Aspect: "Series", Sides: lists.Map(rows, func(row *SideReading) string { return row.Label })},
		{Aspect: "Precision", Sides: lists.Map(rows, func(row *SideReading) string { return strings.ToUpper(row.Trace.Precision) })},
		{Aspect: "Measured", Sides: lists.Map(rows, func(row *SideReading) string { return row.Trace.Run.Date })},
	}
	found := lists.Keep(aspects, func(d review.Difference) bool { return len(lists.Set(d.Sides)) > 1 })
	return append(found, review.Differences(lists.Map(rows, (*SideReading).Around)...)...)
}

// Ratio is one side as a multiple of another, along interactivity.
type Ratio struct {
	Side, Other *Side
	curve.Ratio
}

func ratioOf(side, other *Side) Ratio {
	return Ratio{Side: side, Other: other, Ratio: side.Traces.Over(other.Traces)}
}

// Known gives the line without its gaps.
func (r Ratio) Known() []curve.XY {
	return lists.Keep(r.Line, func(at curve.XY) bool { return !math.IsNaN(at.Y) })
}

// Ratios sets each side against the last, and then the others against each other.
func (r *Comparison) Ratios() (toLast, amongOthers []Ratio) {
	last := len(r.Sides) - 1
	for i := range last {
		toLast = append(toLast, ratioOf(r.Sides[i], r.Sides[last]))
		for _, other := range r.Sides[i+1 : last] {
			amongOthers = append(amongOthers, ratioOf(r.Sides[i], other))
		}
	}
	return toLast, amongOthers
}
