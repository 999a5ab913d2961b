package api

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// base names a series as the old API does.
type base struct {
	Model     string `json:"model"`
	Hardware  string `json:"hardware"`
	Framework string `json:"framework"`
	Precision string `json:"precision"`
	Spec      string `json:"spec_method"`
	Disagg    bool   `json:"disagg"`
}

func baseOf(l result.Line) base {
	return base{Model: l.Model, Hardware: l.Hardware, Framework: l.Framework, Precision: l.Precision, Spec: l.Spec, Disagg: l.Disagg}
}

func (a base) compare(b base) int {
	return cmp.Or(
		cmp.Compare(a.Model, b.Model),
		cmp.Compare(a.Hardware, b.Hardware),
		cmp.Compare(a.Framework, b.Framework),
		cmp.Compare(a.Precision, b.Precision),
		cmp.Compare(a.Spec, b.Spec),
		lists.FalseFirst(a.Disagg, b.Disagg),
	)
}

type lengths struct {
	ISL *int `json:"isl"`
	OSL *int `json:"osl"`
}

func lengthsOf(s result.Scenario) lengths { return lengths{ISL: null(s.ISL), OSL: null(s.OSL)} }

// config is the old API's configuration. What follows gpus is our addition,
// and is left out where it has its usual value.
type config struct {
	base
	Multinode          bool `json:"is_multinode"`
	PrefillTP          int  `json:"prefill_tp"`
	PrefillEP          int  `json:"prefill_ep"`
	PrefillDPAttention bool `json:"prefill_dp_attention"`
	PrefillWorkers     int  `json:"prefill_num_workers"`
	DecodeTP           int  `json:"decode_tp"`
	DecodeEP           int  `json:"decode_ep"`
	DecodeDPAttention  bool `json:"decode_dp_attention"`
	DecodeWorkers      int  `json:"decode_num_workers"`
	PrefillGPUs        int  `json:"num_prefill_gpu"`
	DecodeGPUs         int  `json:"num_decode_gpu"`

	GPUs            int    `json:"gpus"`
	PrefillPP       int    `json:"prefill_pp,omitempty"`
	PrefillDCP      int    `json:"prefill_dcp_size,omitempty"`
	PrefillPCP      int    `json:"prefill_pcp_size,omitempty"`
	PrefillHardware string `json:"prefill_hardware,omitempty"`
	DecodePP        int    `json:"decode_pp,omitempty"`
	DecodeDCP       int    `json:"decode_dcp_size,omitempty"`
	DecodePCP       int    `json:"decode_pcp_size,omitempty"`
	DecodeHardware  string `json:"decode_hardware,omitempty"`
	PrefillDP       int    `json:"prefill_dp_size,omitempty"`
	DecodeDP        int    `json:"decode_dp_size,omitempty"`
}

func configOf(c *result.Config) config {
	p, d := c.Prefill, c.Decode
	unusual := func(size int) int {
		if size == 1 {
			return 0
		}
		return size
	}
	return config{
		base: base{
			Model:     c.Model,
			Hardware:  c.Hardware,
			Framework: c.Framework,
			Precision: c.Precision,
			Spec:      c.Spec,
			Disagg:    c.Disagg,
		},
		Multinode: c.Multinode, GPUs: c.GPUs,

		PrefillTP: p.TP, PrefillEP: p.EP, PrefillDPAttention: p.DPAttention, PrefillWorkers: p.Workers, PrefillGPUs: p.GPUs,
		PrefillPP: unusual(p.PP), PrefillDCP: unusual(p.DCP), PrefillPCP: unusual(p.PCP), PrefillDP: p.DP, PrefillHardware: p.Hardware,

		DecodeTP: d.TP, DecodeEP: d.EP, DecodeDPAttention: d.DPAttention, DecodeWorkers: d.Workers, DecodeGPUs: d.GPUs,
		DecodePP: unusual(d.PP), DecodeDCP: unusual(d.DCP), DecodePCP: unusual(d.PCP), DecodeDP: d.DP, DecodeHardware: d.Hardware,
	}
}

// benchmarkHead is a benchmark row but for its metrics.
type benchmarkHead struct {
	ID int64 `json:"id,string"`
	config
	Type    string `json:"benchmark_type"`
	Offload string `json:"offload_mode"`
	lengths
	Conc        int             `json:"conc"`
	Image       *string         `json:"image"`
	Fingerprint *string         `json:"recipe_fingerprint"`
	Workers     json.RawMessage `json:"workers"`
	Date        string          `json:"date"`
	RunURL      *string         `json:"run_url"`

	WorkflowRunID  string  `json:"workflow_run_id"`
	RunStartedAt   *string `json:"run_started_at"`
	CurveDate      string  `json:"curve_date"`
	CurveRunID     string  `json:"curve_workflow_run_id"`
	CurveStartedAt *string `json:"curve_run_started_at"`

	RunID          string `json:"run_id"`
	OffloadBackend string `json:"offload_backend,omitempty"`
	Credit         string `json:"credit,omitempty"`
}

// benchmarkRow is the whole row, as the OpenAPI document describes it.
type benchmarkRow struct {
	benchmarkHead
	Metrics result.Metrics `json:"metrics"`
}

func headOf(p curve.Point) benchmarkHead {
	head := benchmarkHead{
		ID:             p.ID,
		config:         configOf(&p.Config),
		Type:           p.BenchmarkType(),
		Offload:        p.Offload,
		lengths:        lengthsOf(p.Scenario),
		Conc:           p.Conc,
		Image:          null(p.Image),
		Fingerprint:    null(p.Fingerprint),
		Date:           p.Run.Date,
		RunURL:         null(p.Run.AttemptURL()),
		WorkflowRunID:  p.RunID,
		RunStartedAt:   timestamp(p.Run.StartedAt, postgresTime),
		RunID:          p.RunID,
		OffloadBackend: p.OffloadBackend,
		Credit:         p.Run.Credit,
		CurveDate:      p.Seed.Date,
		CurveRunID:     p.Seed.ID,
		CurveStartedAt: timestamp(p.Seed.StartedAt, postgresTime),
	}
	if p.Workers != "" {
		head.Workers = json.RawMessage(p.Workers)
	}
	return head
}

// byConfig gives the points of some curves by configuration, concurrency and lengths.
func byConfig(curves []curve.Curve) []curve.Point {
	var points []curve.Point
	for _, c := range curves {
		points = append(points, c.Points...)
	}
	slices.SortStableFunc(points, func(a, b curve.Point) int {
		if a.Config != b.Config {
			bySeries := baseOf(a.Line()).compare(baseOf(b.Line()))
			if order := cmp.Or(bySeries, compareRoles(&a.Prefill, &b.Prefill), compareRoles(&a.Decode, &b.Decode)); order != 0 {
				return order
			}
		}
		return cmp.Or(a.Conc-b.Conc, a.ISL-b.ISL, a.OSL-b.OSL, cmp.Compare(a.ID, b.ID), curve.Rank(a.Seed, b.Seed))
	})
	return points
}

func compareRoles(a, b *result.Role) int {
	return cmp.Or(a.GPUs-b.GPUs, a.TP-b.TP, a.EP-b.EP, a.Workers-b.Workers, lists.FalseFirst(a.DPAttention, b.DPAttention))
}
