package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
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
	// Ranking holds the sides that are on and have a value or a bound at the first target, best first.
	Ranking []*SideReading
	// Trend is how the gap within the Pair has moved, if both are published, were then, and are nowhere thin.
	Trend *Trend
	// SplitIsImplied says that one side is split by precision, as the link names nothing to set against it.
	SplitIsImplied bool
}

// SideReading is the best curve of a side at a target.
type SideReading struct {
	Reading
	Side *Side
	// Ratio is its metric as a multiple of that of Base, the last side that is on. It is nil unless both span the target.
	Ratio *float64
	Base  *SideReading
}

// RatioIsThin reports whether either figure of the ratio is.
func (r *SideReading) RatioIsThin() bool { return r.Ratio != nil && (r.Thin || r.Base.Thin) }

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

// OverviewOf gives a link's question without its sides.
func OverviewOf(q link.Query) link.Query {
	q = q.For(link.Compare)
	q.Series, q.Dates, q.Runs, q.SplitBy = nil, nil, nil, ""
	q.Targets = lists.First(q.Targets, 1)
	return q
}

// AskComparison sets the sides of a link against each other.
func AskComparison(ctx context.Context, source Source, q link.Query) (*Comparison, error) {
	var n Notices
	s := withSharedPrecision(selectCurves(source, q, &n))
	r := &Comparison{SplitIsImplied: s.q.SplitBy != q.SplitBy}
	layers, err := loadSideLayers(ctx, s, &n, &r.Loaded)
	if err != nil {
		return nil, err
	}
	r.Pricing, err = resolvePricing(s, &n, r.Loaded.Curves, s.q.Metric)
	if err != nil {
		return nil, err
	}
	r.Sides = makeSides(s, &n, layers, r.Pricing)
	s.noteNamedRuns(&n, "curves of "+s.Subject())

	targets := q.Targets
	if len(targets) == 0 {
		targets = []float64{compareTarget}
	}
	r.readSides(s, &n, targets)
	if r.Trend, err = r.trend(ctx, s); err != nil {
		return nil, err
	}

	noteThin(&n, r.Rows, func(row *SideReading) bool { return row.Thin && !row.Side.Hidden })
	s.noteHidden(&n, r.Loaded)
	n.countOff(yourChoice, lists.Count(r.Sides, func(side *Side) bool { return side.Hidden }), "side")
	var empty *Empty
	if len(r.Sides) == 0 {
		empty = s.whyEmpty(link.Compare, r.Loaded)
	} else if len(r.Sides) == 1 {
		n.alert("Only one side has results here. Choose another under Sides.")
	}
	if r.Common, err = s.finish(ctx, r.fill(s.q, targets...), n, empty); err != nil {
		return nil, err
	}
	r.Otherwise, err = r.otherwise(ctx, s)
	return r, err
}

// readSides fills the rows and the ranking.
func (r *Comparison) readSides(s *Selection, n *Notices, targets []float64) {
	for _, target := range targets {
		rows := lists.Map(r.Sides, func(side *Side) *SideReading {
			return &SideReading{Reading: priced(s, r.Pricing, side.read(target)), Side: side}
		})
		r.Rows = append(r.Rows, rows...)
		rows = lists.Keep(rows, isOn)
		noteUnlike(s, n, rows, r.Axes)
		for _, row := range rows[:max(len(rows)-1, 0)] {
			row.Base = rows[len(rows)-1]
			if own, base := row.Exact(r.Metric), row.Base.Exact(r.Metric); own != nil && base != nil {
				row.Ratio = new(*own / *base)
			}
		}
	}
	r.Ranking = lists.Keep(r.AtFirstTarget(), func(row *SideReading) bool { return row.Claim != nil })
	slices.SortStableFunc(r.Ranking, func(a, b *SideReading) int { return bestFirst(r.Metric, *a.Claim, *b.Claim) })
}

func isOn(row *SideReading) bool { return !row.Side.Hidden }

// AtFirstTarget gives one row for each side that is on in the legend.
func (r *Comparison) AtFirstTarget() []*SideReading { return lists.Keep(r.Rows[:len(r.Sides)], isOn) }

// Visible gives the table's rows of the sides that are on in the legend.
func (r *Comparison) Visible() []*SideReading { return lists.Keep(r.Listed(), isOn) }

// VisibleSides gives the sides that are on in the legend.
func (r *Comparison) VisibleSides() []*Side {
	return lists.Keep(r.Sides, func(side *Side) bool { return !side.Hidden })
}

// Pair gives the leading side and the one that it is set against: the same thing at
// another date or in another run, or else the best other. That one spans the target. Either may be nil.
func (r *Comparison) Pair() (first, second *SideReading) {
	if len(r.Ranking) == 0 {
		return nil, nil
	}
	spanning := lists.Keep(r.Ranking[1:], spansTarget)
	return r.Ranking[0], cmp.Or(r.counterpart(0), cmp.Or(spanning...))
}

func spansTarget(row *SideReading) bool { return row.Reach == curve.Within }

// counterpart gives the best side after one of the ranking that is the same part of another layer, or nil.
func (r *Comparison) counterpart(place int) *SideReading {
	name := r.Ranking[place].Side.part.name
	return cmp.Or(lists.Keep(r.Ranking[place+1:], func(row *SideReading) bool { return row.Side.part.name == name && spansTarget(row) })...)
}

// OtherPairs sets each further hardware or series against itself at another date or in another run.
func (r *Comparison) OtherPairs() (pairs [][2]*SideReading) {
	seen := map[string]bool{}
	for place, row := range r.Ranking {
		if other := r.counterpart(place); place > 0 && other != nil && !seen[row.Side.part.name] {
			pairs = append(pairs, [2]*SideReading{row, other})
		}
		seen[row.Side.part.name] = true
	}
	return pairs
}

// Versus words a Pair's ratio: "B200 gives 1.46× the throughput per GPU of MI355X".
func (r *Comparison) Versus(first, second *SideReading) string {
	wording, bound := "%s gives %s the throughput per GPU of %s", "at least "
	if r.Metric.IsCost() {
		wording, bound = "%s has %s the cost per token of %s", "at most "
	}
	if first.Reach == curve.Within {
		bound = ""
	}
	ratio := words.Times(*first.Claim / *second.Claim, first.Thin || second.Thin)
	return fmt.Sprintf(wording, first.Side.Name, bound+ratio, second.Side.Name)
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
			"This page counts every GPU on all sides; its CSV does so for input and output only if Assumptions says so.")
	}
}

func (r *Comparison) trend(ctx context.Context, s *Selection) (*Trend, error) {
	isFirm := func(at curve.Reading) bool { return at.Reach == curve.Within && !IsThin(at) }
	isFollowed := func(row *SideReading) bool {
		return row != nil && row.Side.IsPublished() && isFirm(row.Reading.Reading)
	}
	first, second := r.Pair()
	if !isFollowed(first) || !isFollowed(second) {
		return nil, nil
	}
	axes := r.MetricAxes()
	traces, date, err := earlierTraces(ctx, s, trendDays, axes)
	if err != nil {
		return nil, err
	}
	firstThen := curve.Best(first.Side.part.of(traces, axes), first.Target)
	secondThen := curve.Best(second.Side.part.of(traces, axes), first.Target)
	if !isFirm(firstThen) || !isFirm(secondThen) {
		return nil, nil
	}
	trend := &Trend{Date: date, Ratio: firstThen.Value / secondThen.Value}
	now := *first.Claim / *second.Claim
	switch {
	case !s.IsBeyondNoise(now, trend.Ratio):
		trend.Course = Steady
	case beats(r.Metric, secondThen.Value, firstThen.Value):
		trend.Course = ChangedHands
	case beats(r.Metric, now, trend.Ratio):
		trend.Course = Widening
	default:
		trend.Course = Closing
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
