package query

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
)

// Otherwise is what the answer would be in a precision that is not selected.
type Otherwise struct{ Precision, Text string }

// otherwise asks again in each precision that the selection leaves out. ask gives
// the answer there as a clause, or nothing if it is the same or there is none.
func (s *Selection) otherwise(ask func(other *Selection) (string, error)) ([]Otherwise, error) {
	var found []Otherwise
	for _, precision := range PrecisionsOf(s.filter.passing(s.ofScenario)) {
		if allows(s.q.Precisions, precision) {
			continue
		}
		clause, err := ask(s.withPrecisions([]string{precision}))
		if err != nil {
			return nil, err
		}
		if clause != "" {
			found = append(found, Otherwise{Precision: precision, Text: strings.ToUpper(precision) + " would change this: " + clause + "."})
		}
	}
	return found, nil
}

// IsBeyondNoise reports whether two figures differ by more than the noise band.
func (s *Selection) IsBeyondNoise(a, b float64) bool { return 100*math.Abs(a/b-1) > s.Band() }

func beats(m catalog.Metric, a, b float64) bool { return a != b && (a < b) == m.LowerIsBetter }

func (r *Ranking) otherwise(ctx context.Context, s *Selection) ([]Otherwise, error) {
	return s.otherwise(func(other *Selection) (string, error) {
		there := &Ranking{Pricing: r.Pricing, Target: r.Target}
		curves, err := other.load(ctx, standingPicks(other, &Notices{}), nil, &there.Loaded)
		there.rankCurves(other, &Notices{}, curves)
		lead, here := there.Leader(), r.Leader()
		if lead == nil || here != nil && here.Trace.Series() == lead.Trace.Series() && !s.IsBeyondNoise(*lead.Claim, *here.Claim) {
			return "", err
		}
		return lead.Label + " leads there, with " + Said(lead.Reading.Reading, r.Metric), err
	})
}

func (r *Comparison) otherwise(ctx context.Context, s *Selection) ([]Otherwise, error) {
	first, second := r.Pair()
	if first == nil || s.q.SplitBy == "precision" {
		return nil, nil
	}
	return s.otherwise(func(other *Selection) (string, error) {
		layers, err := loadSideLayers(ctx, other, &Notices{}, &Loaded{})
		if err != nil {
			return "", err
		}
		// It is the same question only of the same sides.
		isAsked := func(d *Side) bool {
			return !d.Hidden && (second == nil || d.ID == first.Side.ID || d.ID == second.Side.ID)
		}
		there := &Comparison{Pricing: r.Pricing, Sides: lists.Keep(makeSides(other, &Notices{}, layers, r.Pricing), isAsked)}
		there.readSides(other, &Notices{}, []float64{first.Target})
		a, b := there.Pair()
		switch {
		case a == nil || len(there.Sides) == 1 && len(layers) > 1: // a run or a day lacks it
			return "", nil
		case b == nil:
			figures := lists.Map(there.Ranking, func(row *SideReading) string {
				return row.Side.Name + " " + Gives(row.Reading.Reading, r.Metric)
			})
			return words.List(figures) + " there", nil
		case second != nil && a.Side.ID == first.Side.ID && !s.IsBeyondNoise(*a.Claim / *b.Claim, *first.Claim / *second.Claim):
			return "", nil
		}
		return there.Versus(a, b) + " there", nil
	})
}

func (r *History) otherwise(ctx context.Context, s *Selection) ([]Otherwise, error) {
	return s.otherwise(func(other *Selection) (string, error) {
		curves, err := other.load(ctx, curve.Latest(other.tracks, rangeScope(other)), nil, &Loaded{})
		var best *curve.Reading
		var leading float64
		for _, t := range traceEach(curves, r.alongThroughput()) {
			at := t.Read(r.Target)
			if value, ok := at.Metric(r.Axes.Y); ok && (best == nil || beats(r.Axes.Y, value, leading)) {
				best, leading = &at, value
			}
		}
		isAhead := func(m *Measurement) bool { return m.Value != nil && !beats(r.Axes.Y, leading, *m.Value) }
		if best == nil || slices.ContainsFunc(r.Rows, isAhead) {
			return "", err
		}
		return other.Label(best.Trace.CurveKey) + " " + Gives(*best, r.Axes.Y) + " there, beyond any value here", err
	})
}

func (r *Overview) otherwise(ctx context.Context, s *Selection, target float64) ([]Otherwise, error) {
	return s.otherwise(func(other *Selection) (string, error) {
		curves, err := other.load(ctx, publishedLayer(other).picks, nil, &Loaded{})
		better := 0
		for key, side := range byCell(traceEach(curves, r.Axes)) {
			best := curve.Best(side, target)
			isAhead := func(c *Cell) bool { return keyOfCell(c.Trace) == key && c.Value >= best.Value }
			if best.Reach != curve.Unreachable && !slices.ContainsFunc(r.Cells, isAhead) {
				better++
			}
		}
		if better == 0 {
			return "", err
		}
		return fmt.Sprintf("it would better or fill %s", words.Plural(better, "cell")), err
	})
}
