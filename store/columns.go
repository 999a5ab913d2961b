package store

import (
	"database/sql/driver"
	"encoding/json"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/curvehouse/curvehouse/store/result"
)

// column is one field of a flat point or eval. It has the same name in SQL and in every export.
type column struct {
	name      string
	kind      duckdb.Type
	holdsJSON bool
}

func columnsOf(kind duckdb.Type, names string) []column {
	var columns []column
	for name := range strings.FieldsSeq(names) {
		columns = append(columns, column{name: name, kind: kind})
	}
	return columns
}

func textColumns(names string) []column    { return columnsOf(duckdb.TYPE_VARCHAR, names) }
func integerColumns(names string) []column { return columnsOf(duckdb.TYPE_BIGINT, names) }
func booleanColumns(names string) []column { return columnsOf(duckdb.TYPE_BOOLEAN, names) }

var (
	// leadingColumns start an exported row.
	leadingColumns = slices.Concat(
		textColumns("id run_id state date run_url run_started_at"),
		booleanColumns("append_only evals_only"),
		textColumns("credit"),
	)
	configColumns = slices.Concat(
		textColumns("model hardware framework precision spec_method"),
		booleanColumns("disagg is_multinode"),
		integerColumns("prefill_tp prefill_ep prefill_pp prefill_dcp_size prefill_pcp_size"),
		booleanColumns("prefill_dp_attention"),
		integerColumns("prefill_num_workers"),
		textColumns("prefill_hardware"),
		integerColumns("decode_tp decode_ep decode_pp decode_dcp_size decode_pcp_size"),
		booleanColumns("decode_dp_attention"),
		integerColumns("decode_num_workers"),
		textColumns("decode_hardware"),
		integerColumns("num_prefill_gpu num_decode_gpu gpus isl osl conc"),
	)
	pointColumns = slices.Concat(
		configColumns,
		textColumns("benchmark_type offload_mode offload_backend recipe_fingerprint image"),
		[]column{
			{name: "facts", kind: duckdb.TYPE_VARCHAR, holdsJSON: true},
			{name: "workers", kind: duckdb.TYPE_VARCHAR, holdsJSON: true},
		},
		replicaColumns,
	)
	evalColumns = slices.Concat(configColumns, textColumns("task"), replicaColumns)
	// These stand last, where their migration put them.
	replicaColumns = integerColumns("prefill_dp_size decode_dp_size")
)

// flatRow is a point or an eval, with its values in column order.
type flatRow struct {
	id        int64
	retracted bool
	values    []driver.Value
	metrics   result.Metrics
}

// flatten gives a pack's rows.
func (p *pack) flatten() []flatRow {
	return slices.AppendSeq(make([]flatRow, 0, len(p.points)+len(p.evals)), p.flatRows)
}

func (p *pack) flatRows(yield func(flatRow) bool) {
	for i := range p.points {
		point := &p.points[i]
		values := configValues(&point.Config, point.Scenario, point.Conc)
		values = append(values, point.BenchmarkType(), point.Offload, orNull(point.OffloadBackend), orNull(point.Fingerprint))
		values = append(values, orNull(point.Image), orNull(factsJSON(point.Facts)), orNull(point.Workers))
		values = append(values, replicaValues(&point.Config)...)
		if !yield(flatRow{id: point.ID, retracted: point.Retracted, values: values, metrics: point.Metrics}) {
			return
		}
	}
	for i := range p.evals {
		e := &p.evals[i]
		values := append(configValues(&e.Config, e.Scenario, e.Conc), e.Task)
		values = append(values, replicaValues(&e.Config)...)
		if !yield(flatRow{id: e.ID, values: values, metrics: e.Metrics}) {
			return
		}
	}
}

func configValues(c *result.Config, s result.Scenario, conc int) []driver.Value {
	values := make([]driver.Value, 0, len(pointColumns))
	values = append(values, c.Model, c.Hardware, c.Framework, c.Precision, c.Spec, c.Disagg, c.Multinode)
	for _, r := range [2]result.Role{c.Prefill, c.Decode} {
		values = append(values, r.TP, r.EP, r.PP, r.DCP, r.PCP, r.DPAttention, r.Workers, orNull(r.Hardware))
	}
	return append(values, c.Prefill.GPUs, c.Decode.GPUs, c.GPUs, orNull(s.ISL), orNull(s.OSL), orNull(conc))
}

func replicaValues(c *result.Config) []driver.Value {
	return []driver.Value{max(c.Prefill.DP, 1), max(c.Decode.DP, 1)}
}

func orNull[T comparable](value T) driver.Value {
	if value == *new(T) {
		return nil
	}
	return value
}

func factsJSON(facts []result.Fact) string {
	if len(facts) == 0 {
		return ""
	}
	object := make(map[string]string, len(facts))
	for _, fact := range facts {
		object[fact.Name] = fact.Value
	}
	return mustJSON(object)
}

// mustJSON marshals the store's own types, which hold nothing that JSON lacks.
func mustJSON[T any](value T) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
