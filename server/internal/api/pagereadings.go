package api

import (
	"fmt"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
)

// reading is a curve at a target, as the calculator and compare pages give it.
type reading struct {
	curveName
	// Side is set on the compare page.
	Side   string      `json:"side,omitempty"`
	Target float64     `json:"target"`
	Reach  curve.Reach `json:"reach"`
	// Thin says that the points on either side are over 2× apart in interactivity.
	Thin bool `json:"thin"`
	// These are null unless the target is within the frontier.
	Tput      *float64 `json:"tput_per_gpu"`
	Cost      *float64 `json:"cost_per_mtok"`
	TputPerMW *float64 `json:"tput_per_mw"`
	// These are set when even the slowest frontier point is faster than the target.
	TputBound *float64 `json:"tput_per_gpu_lower_bound"`
	CostBound *float64 `json:"cost_per_mtok_upper_bound"`

	Slowest *float64   `json:"min_interactivity"`
	Fastest *float64   `json:"max_interactivity"`
	Below   *neighbour `json:"point_below"`
	Above   *neighbour `json:"point_above"`
}

// neighbour is a measured point beside a target.
type neighbour struct {
	ID            int64   `json:"id,string"`
	Interactivity float64 `json:"interactivity"`
	Tput          float64 `json:"tput_per_gpu"`
	Conc          int     `json:"conc"`
}

func readingOf(r *query.Reading, side string) reading {
	return reading{
		curveName: nameOf(r.Trace),
		Side:      side,
		Target:    r.Target,
		Reach:     r.Reach,
		Thin:      r.Thin,
		Tput:      r.Tput,
		Cost:      r.Cost,
		TputPerMW: r.TputPerMW,
		TputBound: r.TputBound,
		CostBound: r.CostBound,
		Slowest:   null(r.Slowest),
		Fastest:   null(r.Fastest),
		Below:     neighbourOf(r.Below),
		Above:     neighbourOf(r.Above),
	}
}

func neighbourOf(p *curve.Placed) *neighbour {
	if p == nil {
		return nil
	}
	return &neighbour{ID: p.ID, Interactivity: p.X, Tput: p.Y, Conc: p.Conc}
}

// readingColumns keeps the old calculator's columns, and adds the bounds and the source.
func readingColumns(p query.Pricing) []csvColumn[*query.Reading] {
	metric := func(header string, m catalog.Metric) csvColumn[*query.Reading] {
		return column(header, func(r *query.Reading) any { return r.Exact(m) })
	}
	rate := func(header, field string) csvColumn[*query.Reading] {
		m := catalog.Throughput()
		m.Field = field
		return metric(header, m)
	}
	divisor := func(header, field string) csvColumn[*query.Reading] {
		return column(header, func(r *query.Reading) any {
			if r.Reach != curve.Within {
				return nil
			}
			// A figure can stand between a point of one kind and one of another.
			divisorOf := func(at curve.Point) string { return catalog.Denominator(at.Point, field, p.Axes.Assumptions) }
			return strings.Join(lists.Distinct(r.Around(), divisorOf), " and ")
		})
	}
	return []csvColumn[*query.Reading]{
		column("Chip", func(r *query.Reading) any { return r.Label }),
		column("Hardware Key", func(r *query.Reading) any { return r.Trace.Series() }),
		column("Precision", func(r *query.Reading) any { return r.Trace.Precision }),
		rate("Total Throughput (tok/s/chip)", catalog.TotalRate),
		rate("Output Throughput (tok/s/chip)", catalog.OutputRate),
		rate("Input Throughput (tok/s/chip)", catalog.InputRate),
		metric("Cost per Million Total Tokens ($)", catalog.Cost(p.Tier, catalog.TotalRate)),
		metric("Cost per Million Input Tokens ($)", catalog.Cost(p.Tier, catalog.InputRate)),
		metric("Cost per Million Output Tokens ($)", catalog.Cost(p.Tier, catalog.OutputRate)),
		metric("Total tok/s/MW", catalog.PerMegawatt(catalog.TotalRate)),
		metric("Input tok/s/MW", catalog.PerMegawatt(catalog.InputRate)),
		metric("Output tok/s/MW", catalog.PerMegawatt(catalog.OutputRate)),
		column("Concurrency at Operating Point", func(r *query.Reading) any { return r.Concurrency() }),
		column("Target Interactivity (tok/s/user)", func(r *query.Reading) any { return r.Target }),
		divisor("Input Divided By", catalog.InputRate),
		divisor("Output Divided By", catalog.OutputRate),
		column("Reach", func(r *query.Reading) any { return string(r.Reach) }),
		column("Total Throughput Lower Bound (tok/s/chip)", func(r *query.Reading) any { return r.TputBound }),
		column("Min Interactivity (tok/s/user)", func(r *query.Reading) any { return null(r.Slowest) }),
		column("Max Interactivity (tok/s/user)", func(r *query.Reading) any { return null(r.Fastest) }),
		column("Price ($/chip/hour)", func(r *query.Reading) any { return r.Price }),
		column("Model Key", func(r *query.Reading) any { return r.Trace.Model }),
		column("State", func(r *query.Reading) any { return string(r.Trace.Run.State) }),
		column("Run ID", func(r *query.Reading) any { return r.Trace.Run.ID }),
		column("Date", func(r *query.Reading) any { return r.Trace.Run.Date }),
	}
}

// thinColumn comes after the columns that each page had first, as scripts may count them.
func thinColumn[T any](reading func(T) *query.Reading) csvColumn[T] {
	return column("Thin", func(row T) any { return reading(row).Thin })
}

type overviewCell struct {
	reading
	// ChangePct is the change in throughput over the page's period.
	ChangePct *float64 `json:"change_pct"`
	// CostChangePct is the change in cost that follows from it, at today's price.
	CostChangePct *float64 `json:"cost_change_pct"`
	ChangeThin    bool     `json:"change_thin"`
}

// OverviewJSON writes /compare without sides.
func OverviewJSON(r *query.Overview) Response {
	cells := lists.Map(r.Cells, func(c *query.Cell) overviewCell {
		return overviewCell{
			reading:       readingOf(&c.Reading, r.Hardware(c.Trace.Hardware).Label),
			ChangePct:     c.ChangePct,
			CostChangePct: c.CostChangePct(),
			ChangeThin:    c.ChangeIsThin,
		}
	})
	ofEveryModel := pricedSelection(&r.Common, r.Pricing)
	ofEveryModel.Model = nil
	return JSON(pageRows[overviewCell]{Selection: ofEveryModel, Notices: r.AllNotices(), Rows: cells})
}

// OverviewCSV writes /compare without sides.
func OverviewCSV(r *query.Overview) Response {
	columns := columnsOf(readingColumns(r.Pricing), func(c *query.Cell) *query.Reading { return &c.Reading })
	return csvTable("overview.csv", r.Cells, append(columns,
		column("Side", func(c *query.Cell) any { return r.Hardware(c.Trace.Hardware).Label }),
		column(fmt.Sprintf("Throughput Change over %d Days (%%)", r.Days), func(c *query.Cell) any { return c.ChangePct }),
		column(fmt.Sprintf("Cost Change over %d Days (%%)", r.Days), func(c *query.Cell) any { return c.CostChangePct() }),
		thinColumn(func(c *query.Cell) *query.Reading { return &c.Reading }),
		column("Change Thin", func(c *query.Cell) any { return c.ChangeIsThin }),
	))
}

type rankedReading struct {
	reading
	// Rank is null for a series that does not span the target.
	Rank *int `json:"rank"`
	// The fleet is what c_mw buys.
	FleetGPUs  *float64 `json:"fleet_gpus,omitempty"`
	FleetUsers *float64 `json:"fleet_users,omitempty"`
	FleetCost  *float64 `json:"fleet_cost_per_month,omitempty"`
}

// RankingJSON writes /calculator.
func RankingJSON(r *query.Ranking) Response {
	rows := lists.Map(r.Listed(), func(row *query.Ranked) rankedReading {
		return rankedReading{
			reading:    readingOf(&row.Reading, ""),
			Rank:       null(row.Rank),
			FleetGPUs:  row.Fleet.GPUs,
			FleetUsers: row.Fleet.Users,
			FleetCost:  row.Fleet.MonthlyCost,
		}
	})
	return JSON(pageRows[rankedReading]{Selection: pricedSelection(&r.Common, r.Pricing), Notices: r.AllNotices(), Rows: rows})
}

// RankingCSV writes /calculator.
func RankingCSV(r *query.Ranking) Response {
	columns := columnsOf(readingColumns(r.Pricing), func(row *query.Ranked) *query.Reading { return &row.Reading })
	return csvTable(csvName(&r.Common, "calculator"), r.Listed(), append(columns,
		column("Fleet Chips", func(row *query.Ranked) any { return row.Fleet.GPUs }),
		column("Fleet Users", func(row *query.Ranked) any { return row.Fleet.Users }),
		column("Fleet Cost per Month ($)", func(row *query.Ranked) any { return row.Fleet.MonthlyCost }),
		column("Rank", func(row *query.Ranked) any { return blankIfZero(row.Rank) }),
		thinColumn(func(row *query.Ranked) *query.Reading { return &row.Reading }),
	))
}
