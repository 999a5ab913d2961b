package api

import (
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

type pageCurves struct {
	Selection selection    `json:"selection"`
	Notices   []string     `json:"notices"`
	Curves    []chartCurve `json:"curves"`
	// PastCutoff holds the points that the table has and the chart leaves out.
	PastCutoff []chartCurve `json:"past_cutoff,omitempty"`
}

type chartCurve struct {
	curveName
	Points []chartPoint `json:"points"`
}

type chartPoint struct {
	ID       int64   `json:"id,string"`
	X        float64 `json:"x"`
	Y        float64 `json:"y"`
	Conc     int     `json:"conc"`
	GPUs     int     `json:"gpus"`
	Setup    string  `json:"setup"`
	Frontier bool    `json:"frontier"`
	RunID    string  `json:"run_id"`
	Date     string  `json:"date"`
}

// CurvesJSON writes /inference. Curves come as their first points do in the table.
func CurvesJSON(r *query.Curves) Response {
	points := r.VisiblePoints()
	byCurve := func(isPast bool) []chartCurve {
		curves, places := []chartCurve{}, map[*query.Curve]int{}
		for _, p := range points {
			if p.PastCutoff != isPast {
				continue
			}
			if _, placed := places[p.Of]; !placed {
				places[p.Of] = len(curves)
				curves = append(curves, chartCurve{curveName: nameOf(p.Of.Trace)})
			}
			curves[places[p.Of]].Points = append(curves[places[p.Of]].Points, chartPointOf(*p.Placed))
		}
		return curves
	}
	return JSON(pageCurves{
		Selection:  selectionOf(&r.Common, r.Axes),
		Notices:    r.AllNotices(),
		Curves:     byCurve(false),
		PastCutoff: byCurve(true),
	})
}

func chartPointOf(p curve.Placed) chartPoint {
	return chartPoint{
		ID:       p.ID,
		X:        p.X,
		Y:        p.Y,
		Conc:     p.Conc,
		GPUs:     p.GPUs,
		Setup:    p.Setup(),
		Frontier: p.Frontier,
		RunID:    p.RunID,
		Date:     p.Run.Date,
	}
}

type pointColumn = csvColumn[curve.Placed]

// CurvesCSV writes /inference. It keeps the old dashboard's columns in their
// order, and adds after them what is needed to tell each point's setup and source.
func CurvesCSV(r *query.Curves) Response {
	columns := columnsOf(
		slices.Concat(oldPointColumns(r.Axes), addedPointColumns()),
		func(p query.ListedPoint) curve.Placed { return *p.Placed },
	)
	columns = append(columns, column("Past Cut-off", func(p query.ListedPoint) any { return p.PastCutoff }))
	return csvTable(csvName(&r.Common, r.Scenario().Name()+"_"+r.Axes.X.Mode), r.VisiblePoints(), columns)
}

func oldPointColumns(axes curve.Axes) []pointColumn {
	xTitle := axes.X.Title()
	if axes.X.Family == catalog.Concurrency {
		xTitle += " (x)" // which has a column already
	}
	head := []pointColumn{
		column("Model", func(p curve.Placed) any {
			model, _ := axes.Catalog.LookupModel(p.Model)
			return model.Display
		}),
		column("ISL", func(p curve.Placed) any { return blankIfZero(p.ISL) }),
		column("OSL", func(p curve.Placed) any { return blankIfZero(p.OSL) }),
		column("Hardware", func(p curve.Placed) any { return p.Hardware }),
		column("Hardware Key", func(p curve.Placed) any { return p.Line().Curve().Series() }),
		column("Framework", func(p curve.Placed) any { return p.Framework }),
		column("Precision", func(p curve.Placed) any { return p.Precision }),
		column("TP", func(p curve.Placed) any { return p.Prefill.TP }),
		column("Concurrency", func(p curve.Placed) any { return p.Conc }),
		column("Date", func(p curve.Placed) any { return p.Run.Date }),
		column(axes.Y.Title(), func(p curve.Placed) any { return p.Y }),
		column(xTitle, func(p curve.Placed) any { return p.X }),
		fieldColumn("Throughput/Chip (tok/s)", catalog.TotalRate),
		fieldColumn("Output Throughput/Chip (tok/s)", catalog.OutputRate),
		fieldColumn("Input Throughput/Chip (tok/s)", catalog.InputRate),
	}
	tail := []pointColumn{
		column("Disaggregated", func(p curve.Placed) any { return p.Disagg }),
		column("Num Prefill Chips", func(p curve.Placed) any { return poolSize(p, p.Prefill) }),
		column("Num Decode Chips", func(p curve.Placed) any { return poolSize(p, p.Decode) }),
		column("Spec Decoding", func(p curve.Placed) any { return p.Spec }),
		column("EP", func(p curve.Placed) any { return p.Prefill.EP }),
		column("DP Attention", func(p curve.Placed) any { return p.Prefill.DPAttention }),
		column("Is Multinode", func(p curve.Placed) any { return p.Multinode }),
		column("Run URL", func(p curve.Placed) any { return p.Run.AttemptURL() }),
	}
	return slices.Concat(head, latencyColumns("mean", "median", "p99", "std"), tail)
}

func addedPointColumns() []pointColumn {
	divisor := func(header, field string) pointColumn {
		return column(header, func(p curve.Placed) any { return catalog.Denominator(p.Point.Point, field, catalog.Assumptions{}) })
	}
	source := []pointColumn{
		column("State", func(p curve.Placed) any { return string(p.Run.State) }),
		column("Run ID", func(p curve.Placed) any { return p.RunID }),
		column("Point ID", func(p curve.Placed) any { return p.ID }),
		column("Model Key", func(p curve.Placed) any { return p.Model }),
		column("Chips", func(p curve.Placed) any { return p.GPUs }),
		column("Offload", func(p curve.Placed) any { return p.Offload }),
		column("Offload Backend", func(p curve.Placed) any { return p.OffloadBackend }),
		column("Image", func(p curve.Placed) any { return p.Image }),
		column("Fingerprint", func(p curve.Placed) any { return p.Fingerprint }),
		column("Frontier", func(p curve.Placed) any { return p.Frontier }),
		divisor("Input Divided By", catalog.InputRate),
		divisor("Output Divided By", catalog.OutputRate),
	}
	replicas := []pointColumn{
		column("Prefill DP", func(p curve.Placed) any { return max(p.Prefill.DP, 1) }),
		column("Decode DP", func(p curve.Placed) any { return max(p.Decode.DP, 1) }),
	}
	return slices.Concat(
		source,
		columnsOf(roleColumns("Prefill"), func(p curve.Placed) result.Role { return p.Prefill }),
		columnsOf(roleColumns("Decode"), func(p curve.Placed) result.Role { return p.Decode }),
		latencyColumns("p75", "p90", "p95"),
		replicas,
	)
}

// poolSize is blank where one engine has both roles.
func poolSize(p curve.Placed, role result.Role) any {
	if !p.Split() {
		return nil
	}
	return role.GPUs
}

func fieldColumn(header, field string) pointColumn {
	return column(header, func(p curve.Placed) any {
		if value, ok := query.Meaningful(p.Point.Point, field); ok {
			return value
		}
		return nil
	})
}

func latencyColumns(stats ...string) []pointColumn {
	var columns []pointColumn
	add := func(oldName string, family catalog.Family) {
		for _, stat := range stats {
			header := words.Capital(stat) + " " + oldName + " (" + family.Unit + ")"
			columns = append(columns, fieldColumn(header, catalog.Axis{Family: family, Stat: stat}.Field()))
		}
	}
	add("TTFT", catalog.TTFT)
	add("TPOT", catalog.TPOT)
	add("Interactivity", catalog.Interactivity)
	add("ITL", catalog.ITL)
	add("E2E Latency", catalog.EndToEnd)
	return columns
}

func roleColumns(name string) []csvColumn[result.Role] {
	return []csvColumn[result.Role]{
		column(name+" TP", func(r result.Role) any { return r.TP }),
		column(name+" EP", func(r result.Role) any { return r.EP }),
		column(name+" PP", func(r result.Role) any { return r.PP }),
		column(name+" DCP", func(r result.Role) any { return r.DCP }),
		column(name+" PCP", func(r result.Role) any { return r.PCP }),
		column(name+" DP Attention", func(r result.Role) any { return r.DPAttention }),
		column(name+" Workers", func(r result.Role) any { return r.Workers }),
		column(name+" Hardware", func(r result.Role) any { return r.Hardware }),
	}
}
