package page

import (
	"slices"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

type pointCSV = csvColumn[curve.Placed]

// csv keeps the old dashboard's columns in their order, and adds after them
// what is needed to tell each point's setup and source.
func (v *inference) csv() [][]any {
	var points []curve.Placed
	for _, d := range v.visible() {
		points = append(points, d.points...)
	}
	return csvOf(points, slices.Concat([]pointCSV{
		{"Model", func(p curve.Placed) any { model, _ := v.catalog().LookupModel(p.Model); return model.Display }},
		{"ISL", func(p curve.Placed) any { return blankIfZero(p.ISL) }},
		{"OSL", func(p curve.Placed) any { return blankIfZero(p.OSL) }},
		{"Hardware", func(p curve.Placed) any { return p.Hardware }},
		{"Hardware Key", func(p curve.Placed) any { return p.Line().Curve().Series() }},
		{"Framework", func(p curve.Placed) any { return p.Framework }},
		{"Precision", func(p curve.Placed) any { return p.Precision }},
		{"TP", func(p curve.Placed) any { return p.Prefill.TP }},
		{"Concurrency", func(p curve.Placed) any { return p.Conc }},
		{"Date", func(p curve.Placed) any { return p.Run.Date }},
		{v.axes.Y.Title(), func(p curve.Placed) any { return p.Y }},
		{v.axes.X.Title(), func(p curve.Placed) any { return p.X }},
		fieldCSV("Throughput/Chip (tok/s)", catalog.TotalRate),
		fieldCSV("Output Throughput/Chip (tok/s)", catalog.OutputRate),
		fieldCSV("Input Throughput/Chip (tok/s)", catalog.InputRate),
	}, latencyCSV("mean", "median", "p99", "std"), []pointCSV{
		{"Disaggregated", func(p curve.Placed) any { return p.Disagg }},
		{"Num Prefill Chips", func(p curve.Placed) any { return choose[any](p.Split(), p.Prefill.GPUs, nil) }},
		{"Num Decode Chips", func(p curve.Placed) any { return choose[any](p.Split(), p.Decode.GPUs, nil) }},
		{"Spec Decoding", func(p curve.Placed) any { return p.Spec }},
		{"EP", func(p curve.Placed) any { return p.Prefill.EP }},
		{"DP Attention", func(p curve.Placed) any { return p.Prefill.DPAttention }},
		{"Is Multinode", func(p curve.Placed) any { return p.Multinode }},
		{"Run URL", func(p curve.Placed) any { return p.Run.AttemptURL() }},
		{"State", func(p curve.Placed) any { return string(p.Run.State) }},
		{"Run ID", func(p curve.Placed) any { return p.RunID }},
		{"Point ID", func(p curve.Placed) any { return p.ID }},
		{"Model Key", func(p curve.Placed) any { return p.Model }},
		{"Chips", func(p curve.Placed) any { return p.GPUs }},
		{"Offload", func(p curve.Placed) any { return p.Offload }},
		{"Offload Backend", func(p curve.Placed) any { return p.OffloadBackend }},
		{"Image", func(p curve.Placed) any { return p.Image }},
		{"Fingerprint", func(p curve.Placed) any { return p.Fingerprint }},
		{"Frontier", func(p curve.Placed) any { return p.Frontier }},
		{"Input Divided By", func(p curve.Placed) any {
			return catalog.Denominator(p.Point.Point, catalog.InputRate, catalog.Assumptions{})
		}},
		{"Output Divided By", func(p curve.Placed) any {
			return catalog.Denominator(p.Point.Point, catalog.OutputRate, catalog.Assumptions{})
		}},
	},
		roleCSV("Prefill", func(p curve.Placed) result.Role { return p.Prefill }),
		roleCSV("Decode", func(p curve.Placed) result.Role { return p.Decode }),
		latencyCSV("p75", "p90", "p95"),
		[]pointCSV{
			{"Prefill DP", func(p curve.Placed) any { return max(p.Prefill.DP, 1) }},
			{"Decode DP", func(p curve.Placed) any { return max(p.Decode.DP, 1) }},
		}))
}

func fieldCSV(header, field string) pointCSV {
	return pointCSV{header, func(p curve.Placed) any { return optional(p.Metrics.Get(field)) }}
}

func latencyCSV(stats ...string) []pointCSV {
	var columns []pointCSV
	for _, old := range []struct {
		name   string
		family catalog.Family
	}{{"TTFT", catalog.TTFT}, {"TPOT", catalog.TPOT}, {"Interactivity", catalog.Interactivity}, {"ITL", catalog.ITL}, {"E2E Latency", catalog.EndToEnd}} {
		for _, stat := range stats {
			columns = append(columns, fieldCSV(capital(stat)+" "+old.name+" ("+old.family.Unit+")", catalog.Axis{Family: old.family, Stat: stat}.Field()))
		}
	}
	return columns
}

func roleCSV(name string, role func(curve.Placed) result.Role) []pointCSV {
	return []pointCSV{
		{name + " TP", func(p curve.Placed) any { return role(p).TP }},
		{name + " EP", func(p curve.Placed) any { return role(p).EP }},
		{name + " PP", func(p curve.Placed) any { return role(p).PP }},
		{name + " DCP", func(p curve.Placed) any { return role(p).DCP }},
		{name + " PCP", func(p curve.Placed) any { return role(p).PCP }},
		{name + " DP Attention", func(p curve.Placed) any { return role(p).DPAttention }},
		{name + " Workers", func(p curve.Placed) any { return role(p).Workers }},
		{name + " Hardware", func(p curve.Placed) any { return role(p).Hardware }},
	}
}
