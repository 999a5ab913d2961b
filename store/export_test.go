package store

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// textRow is a row with every value as text, and without those that are absent.
// Metrics stand beside the other columns, as they do in CSV.
type textRow map[string]string

func textOf(t *testing.T, value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(value, 'g', -1, 64)
	case map[string]any, []any:
		text, err := json.Marshal(value)
		rt.OK(t, err)
		return string(text)
	}
	return fmt.Sprint(value)
}

func textRowOf(t *testing.T, object map[string]any) textRow {
	metrics, ok := object["metrics"].(map[string]any)
	if !ok {
		t.Fatalf("the metrics of %v are not an object", object)
	}
	delete(object, "metrics")
	maps.Copy(object, metrics)
	row := textRow{}
	for name, value := range object {
		if value != nil {
			row[name] = textOf(t, value)
		}
	}
	return row
}

func exported(t *testing.T, export func(context.Context, io.Writer, ExportFilter) error, f ExportFilter) []byte {
	t.Helper()
	var out bytes.Buffer
	rt.OK(t, export(t.Context(), &out, f))
	return out.Bytes()
}

func csvRows(t *testing.T, v *View, f ExportFilter) (rows []textRow) {
	records, err := csv.NewReader(bytes.NewReader(exported(t, v.ExportCSV, f))).ReadAll()
	rt.OK(t, err)
	for _, record := range records[1:] {
		row := textRow{}
		for i, cell := range record {
			if number, err := strconv.ParseFloat(cell, 64); err == nil && i >= len(f.columns()) {
				cell = textOf(t, number)
			}
			if cell != "" {
				row[records[0][i]] = strings.TrimPrefix(cell, "'") // a guard against formulas
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func jsonRows(t *testing.T, v *View, f ExportFilter) (rows []textRow) {
	var objects []map[string]any
	rt.OK(t, json.Unmarshal(exported(t, v.ExportJSON, f), &objects))
	for _, object := range objects {
		rows = append(rows, textRowOf(t, object))
	}
	return rows
}

// queryRows gives a query's rows, and its columns with their types.
func queryRows(t *testing.T, s *Store, query string) (rows []textRow, schema []string) {
	answer, err := s.db.Load().QueryContext(t.Context(), query)
	rt.OK(t, err)
	defer answer.Close()
	columns, err := answer.ColumnTypes()
	rt.OK(t, err)
	targets := make([]any, len(columns))
	for i, c := range columns {
		schema = append(schema, c.Name()+" "+c.DatabaseTypeName())
		targets[i] = new(any)
	}
	for answer.Next() {
		rt.OK(t, answer.Scan(targets...))
		object := map[string]any{}
		for i, c := range columns {
			object[c.Name()] = parseType(c.DatabaseTypeName()).plain(*targets[i].(*any))
		}
		rows = append(rows, textRowOf(t, object))
	}
	rt.OK(t, answer.Err())
	return rows, schema
}

func parquetRows(t *testing.T, v *View, f ExportFilter) (rows []textRow, schema []string) {
	path := filepath.Join(t.TempDir(), "export.parquet")
	rt.OK(t, os.WriteFile(path, exported(t, v.ExportParquet, f), 0o600))
	return queryRows(t, v.store, "FROM read_parquet("+quote(path)+")")
}

// variedRuns fills every column in some row, and leaves it empty in another.
func variedRuns() []RunWrite {
	rich := sweep("2", 2, result.Official, 1, 16, 32, 64, 128)
	rich.Run.URL = "https://example.com/runs/2"
	rich.Run.Attempt = 3
	rich.Run.StartedAt = time.Date(2026, 8, 2, 10, 30, 5, 0, time.UTC)
	rich.Run.AppendOnly = true
	rich.Run.Credit = `=Someone's "lab", Zürich`
	points := rich.Results.Points
	points[0].Retracted = true
	points[1].Hardware = "h200"
	points[1].Metrics = result.NewMetrics(map[string]float64{"tiny": 1e-9, "huge": -3e25, "a, \"b\"": 0})
	points[2].Framework = "vllm"
	points[2].Disagg = true
	points[2].Multinode = true
	points[2].Prefill = result.Role{TP: 2, EP: 3, PP: 4, DCP: 5, PCP: 6, DPAttention: true, Workers: 7, GPUs: 8, Hardware: "h100", DP: 9}
	points[2].Decode = result.Role{TP: 12, EP: 13, PP: 14, DCP: 15, PCP: 16, Workers: 17, GPUs: 18, Hardware: "mi355x", DP: 19}
	points[2].OffloadBackend = "lmcache"
	points[2].Fingerprint = "abc"
	points[2].Facts = []result.Fact{{Name: "router", Value: "line\nbreak"}}
	points[2].Workers = `[{"role":"prefill"}]`
	points[3].Model = "dsv4"
	points[3].Scenario = result.Scenario{}
	points[3].Metrics = result.Metrics{}

	evalsOnly := sweep("5", 5, result.Unofficial, 1)
	evalsOnly.Run.EvalsOnly = true
	evalsOnly.Results.Evals[0].Conc = 0
	evalsOnly.Results.Evals[0].Hardware = "h200"
	return []RunWrite{
		sweep("1", 1, result.Official, 1, 4, 8), rich, sweep("3", 3, result.Staged, 1, 1), sweep("4", 4, result.Retracted, 1, 2), evalsOnly,
	}
}

func TestEveryFormatExportsTheSameRows(t *testing.T) {
	s := fresh(t, variedRuns()...)
	v := s.View()
	for _, c := range []struct {
		filter ExportFilter
		// want is each row's run and concurrency, in order.
		want string
	}{
		{ExportFilter{}, "1/4 1/8 2/64 2/32 2/128 3/1 4/2"},
		{ExportFilter{State: result.Official}, "1/4 1/8 2/64 2/32 2/128"},
		{ExportFilter{State: result.Retracted}, "4/2"},
		{ExportFilter{From: "2026-08-02", To: "2026-08-03"}, "2/64 2/32 2/128 3/1"},
		{ExportFilter{To: "2026-08-01"}, "1/4 1/8"},
		{ExportFilter{Hardware: []string{"h200", "h100"}}, "2/32"},
		{ExportFilter{Models: []string{"dsr1"}, Frameworks: []string{"sglang"}, Runs: []string{"2", "4"}}, "2/32 4/2"},
		{ExportFilter{Models: []string{"it's none"}}, ""},
		{ExportFilter{Evals: true}, "1/4 2/4 3/4 4/4 5/"},
		{ExportFilter{Evals: true, Runs: []string{"1", "3"}, State: result.Staged}, "3/4"},
		{ExportFilter{Evals: true, Hardware: []string{"h200"}}, "5/"},
	} {
		t.Run(fmt.Sprintf("%v", c.filter), func(t *testing.T) {
			rows := jsonRows(t, v, c.filter)
			var got []string
			for _, row := range rows {
				got = append(got, row["run_id"]+"/"+row["conc"])
			}
			rt.Same(t, c.want, strings.Join(got, " "))
			rt.Same(t, rows, csvRows(t, v, c.filter))
			fromParquet, _ := parquetRows(t, v, c.filter)
			rt.Same(t, rows, fromParquet)
		})
	}
}

// The views are written by other code than the exports, so each checks the other.
func TestParquetHasTheRowsAndTypesOfTheSQLViews(t *testing.T) {
	runs := variedRuns()
	runs[0].Run.StartedAt = time.Date(2026, 8, 1, 10, 0, 0, 789_000_000, time.UTC)
	s := fresh(t, runs...)
	byID := func(a, b textRow) int { return strings.Compare(a["id"], b["id"]) }
	for view, filter := range map[string]ExportFilter{"points": {}, "evals": {Evals: true}} {
		want, wantSchema := queryRows(t, s, "FROM "+view)
		got, gotSchema := parquetRows(t, s.View(), filter)
		slices.SortFunc(want, byID)
		slices.SortFunc(got, byID)
		rt.Same(t, wantSchema, gotSchema)
		rt.Same(t, want, got)
	}
}

func TestAnExportOfManyRowsIsWhole(t *testing.T) {
	// It takes more than one read of packs, and more than one of DuckDB's chunks.
	large := sweep("1", 1, result.Official, 1)
	for n := range 2500 {
		p := rt.Point(n+1, float64(n), 1)
		p.ID = rt.RowID("1", n+1)
		p.RunID = "1"
		p.Hardware = fmt.Sprint("gpu", n%250)
		large.Results.Points = append(large.Results.Points, p)
	}
	v := fresh(t, large).View()
	want := jsonRows(t, v, ExportFilter{})
	got, _ := parquetRows(t, v, ExportFilter{})
	rt.Same(t, 2500, len(want))
	rt.Same(t, true, slices.EqualFunc(want, got, maps.Equal))
}

func TestAnExportThatCannotReadItsRowsFails(t *testing.T) {
	s := fresh(t, variedRuns()...)
	v := s.View()
	_, err := s.db.Load().Exec("UPDATE packs SET data = '' WHERE id = ?", v.runs["3"].packs[0].id)
	rt.OK(t, err)
	for _, export := range []func(context.Context, io.Writer, ExportFilter) error{v.ExportCSV, v.ExportJSON, v.ExportParquet} {
		if err := export(t.Context(), io.Discard, ExportFilter{}); !strings.Contains(fmt.Sprint(err), "damaged") {
			t.Errorf("want a damaged pack, got %v", err)
		}
	}
}

func TestParquetPastALimitIsRefused(t *testing.T) {
	data := exported(t, fresh(t, variedRuns()...).View().ExportParquet, ExportFilter{})
	rt.OK(t, ParquetToJSON(t.Context(), io.Discard, data, 7, 1<<20))
	rt.Same(t, true, strings.Contains(fmt.Sprint(ParquetToJSON(t.Context(), io.Discard, data, 6, 1<<20)), "limit of 6 rows"))
	rt.Same(t, true, strings.Contains(fmt.Sprint(ParquetToJSON(t.Context(), io.Discard, data, 7, 100)), "limit of 100 bytes"))
}
