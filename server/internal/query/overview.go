package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/curve"
)

// Overview is the result behind /compare until sides are chosen: every model
// on every hardware at one target.
type Overview struct {
	Common
	Pricing
	Loaded Loaded
	// Days is how far back changes are measured, and Since that date.
	Days  int
	Since string
	// Columns lists the hardware that passes the filters.
	Columns []string
	// Cells come by model, then hardware.
	Cells []*Cell
}

// Cell is the best curve of one model on one hardware.
type Cell struct {
	Reading
	// ChangePct is the change in throughput over the overview's days.
	ChangePct *float64
	// ChangeIsThin says that the reading is thin, now or then.
	ChangeIsThin bool
}

// AskOverview gives the overview of a link.
func AskOverview(ctx context.Context, source Source, q link.Query) (*Overview, error) {
	var n Notices
	s := selectEveryModel(source, q, &n)
	r := &Overview{Columns: s.HardwareOf(s.Filtered())}
	curves, err := s.load(ctx, publishedLayer(s).picks, nil, &r.Loaded)
	if err != nil {
		return nil, err
	}
	r.Pricing, err = resolvePricing(s, &n, curves, cmp.Or(s.q.Metric, CostKey))
	if err != nil {
		return nil, err
	}
	for _, run := range s.named {
		n.alert("The overview shows published results, and run %s is %s.", run.ID, run.State)
	}
	days, _ := strconv.Atoi(strings.TrimSuffix(q.ChangeOver, "d")) // "hardware" names no period
	r.Days = cmp.Or(days, trendDays)
	before, since, err := earlierTraces(ctx, s, r.Days, r.Axes)
	if err != nil {
		return nil, err
	}
	target := oneTarget(s, &n, compareTarget)
	r.Since = since
	r.Cells = cellsOf(s, r.Pricing, drawable(&n, curves, r.Axes), before, target)
	noteThin(&n, r.Cells, func(c *Cell) bool { return c.Thin })
	s.noteHidden(&n, r.Loaded)

	filled := r.fill(s.q, target)
	filled.Model = q.Model
	filled.ChangeOver = fmt.Sprintf("%dd", r.Days)
	filled.Reference = cmp.Or(q.Reference, defaultReference(r.Columns))
	r.Common = Common{Selection: s, Link: filled, Share: s.pinned(filled), Notices: n, Preview: s.preview()}
	if len(s.offered) == 0 {
		r.Empty = noData(source.View)
	} else if len(r.Cells) == 0 {
		const text = "No published curve matches this scenario, date and filters."
		r.Empty = nothingToShow(text, "Show the default overview", link.Compare.URL())
	}
	r.Otherwise, err = r.otherwise(ctx, s, target)
	return r, err
}

func selectEveryModel(source Source, q link.Query, n *Notices) *Selection {
	s := selectRuns(source, q, n).amongPoints().withModel()
	scenario := preferredScenario(s.offered)
	if q.Scenario != nil {
		scenario = *q.Scenario
	}
	return s.inScenario(scenario, s.offered).withPrecisions(q.Precisions)
}

func defaultReference(hardware []string) string {
	if slices.Contains(hardware, "b200") {
		return "b200"
	}
	return cmp.Or(hardware...)
}

type cellKey struct{ model, hardware string }

func keyOfCell(t *curve.Trace) cellKey { return cellKey{model: t.Model, hardware: t.Hardware} }

func byCell(traces []*curve.Trace) map[cellKey]curve.Side {
	sides := map[cellKey]curve.Side{}
	for _, t := range traces {
		sides[keyOfCell(t)] = append(sides[keyOfCell(t)], t)
	}
	return sides
}

func cellsOf(s *Selection, p Pricing, now, before []*curve.Trace, target float64) []*Cell {
	var cells []*Cell
	old := byCell(before)
	for key, side := range byCell(now) {
		cell := &Cell{Reading: priced(s, p, curve.Best(side, target))}
		if then := curve.Best(old[key], target); then.Reach == curve.Within && cell.Reach == curve.Within {
			cell.ChangePct = new(100 * (cell.Value/then.Value - 1))
			cell.ChangeIsThin = then.Value != cell.Value && (cell.Thin || IsThin(then))
		}
		cells = append(cells, cell)
	}
	slices.SortFunc(cells, func(a, b *Cell) int {
		return cmp.Or(cmp.Compare(a.Trace.Model, b.Trace.Model), s.CompareHardware(a.Trace.Hardware, b.Trace.Hardware))
	})
	return cells
}

// Rows gives the cells of each model.
func (r *Overview) Rows() [][]*Cell {
	return lists.Groups(r.Cells, func(c *Cell) string { return c.Trace.Model })
}

// CostChangePct is the change in cost per token, at today's price.
func (c *Cell) CostChangePct() *float64 {
	if c.ChangePct == nil || c.Cost == nil {
		return nil
	}
	return new(100 * (100/(100+*c.ChangePct) - 1))
}

// ChangeOf gives a cell's change in the overview's metric.
func (r *Overview) ChangeOf(c *Cell) *float64 {
	if r.Metric.IsCost() {
		return c.CostChangePct()
	}
	return c.ChangePct
}

// IsBest reports whether a cell has rivals in its row, and no value or bound of theirs beats its own value or bound.
func (r *Overview) IsBest(c *Cell, row []*Cell) bool {
	isBetter := func(other *Cell) bool { return other.Claim != nil && beats(r.Metric, *other.Claim, *c.Claim) }
	return c.Claim != nil && len(row) > 1 && !slices.ContainsFunc(row, isBetter)
}

// OfModel gives the overview's question about one model. Any precision is spelled as all that it has, as other pages would choose one.
func (r *Overview) OfModel(model string) link.Query {
	q := r.Link
	q.Model = model
	q.Reference, q.ChangeOver, q.Sort = "", "", ""
	own := PrecisionsOf(lists.Keep(r.tracks, func(t *curve.Track) bool { return t.Model == model }))
	if len(own) > 0 {
		q.Precisions = own
	}
	return q
}

// Comparing gives the link that sets a cell against the reference of its row, or against the whole row.
func (r *Overview) Comparing(c *Cell, row []*Cell) link.Query {
	sides := lists.Keep(row, func(other *Cell) bool { return other == c || other.Trace.Hardware == r.Link.Reference })
	if len(sides) == 1 {
		sides = row
	}
	q := r.OfModel(c.Trace.Model)
	q.Series = lists.Map(sides, func(side *Cell) string { return side.Trace.Hardware })
	return q
}

// Question is what the overview's tabs ask of other pages, which show one model.
func (r *Overview) Question() link.Query {
	if len(r.Cells) == 0 {
		return r.Common.Question()
	}
	model := r.Cells[0].Trace.Model
	if slices.ContainsFunc(r.Cells, func(c *Cell) bool { return c.Trace.Model == r.ModelKey() }) {
		model = r.ModelKey()
	}
	q := r.OfModel(model)
	q.Metric = r.asked.Metric
	return q
}
