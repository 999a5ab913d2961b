package store

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"testing"

	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// benchmarkView holds 100 runs of 500 made-up points, each with 40 metrics.
func benchmarkView(b *testing.B) *View {
	s, err := Open(b.Context(), filepath.Join(b.TempDir(), FileName))
	rt.OK(b, err)
	b.Cleanup(func() { rt.OK(b, s.Close()) })
	var change Change
	for run := 1; run <= 100; run++ {
		w := RunWrite{Run: *rt.Run(fmt.Sprint(run), run), Ledger: []byte("{}"), Results: &Results{}}
		for n := range 500 {
			metrics := map[string]float64{}
			for m := range 40 {
				metrics[fmt.Sprint("median_metric_", m)] = float64(run*n+1) / float64(m+7)
			}
			p := rt.Point(1+n%10, 0, 0)
			p.ID = rt.RowID(w.Run.ID, n)
			p.RunID = w.Run.ID
			p.Hardware = fmt.Sprint("gpu", n/10)
			p.Metrics = result.NewMetrics(metrics)
			w.Results.Points = append(w.Results.Points, p)
		}
		change.Runs = append(change.Runs, w)
	}
	rt.OK(b, s.Apply(b.Context(), change))
	return s.View()
}

func BenchmarkExport(b *testing.B) {
	v := benchmarkView(b)
	for _, format := range []struct {
		name   string
		export func(context.Context, io.Writer, ExportFilter) error
	}{
		{"CSV", v.ExportCSV},
		{"JSON", v.ExportJSON},
		{"Parquet", v.ExportParquet},
	} {
		b.Run(format.name, func(b *testing.B) {
			for b.Loop() {
				rt.OK(b, format.export(b.Context(), io.Discard, ExportFilter{}))
			}
		})
	}
}

func BenchmarkRowJSON(b *testing.B) {
	var filter ExportFilter
	columns := filter.columns()
	row, _, err := benchmarkView(b).exportRows(filter).next(b.Context())
	rt.OK(b, err)
	b.Run("by hand", func(b *testing.B) {
		var line []byte
		for b.Loop() {
			line, err = row.appendJSON(line[:0], columns)
			rt.OK(b, err)
		}
	})
	b.Run("encoding/json", func(b *testing.B) {
		out := json.NewEncoder(io.Discard)
		for b.Loop() {
			object := map[string]any{"metrics": maps.Collect(row.metrics.All())}
			for i, value := range row.values {
				object[columns[i].name] = value
			}
			rt.OK(b, out.Encode(object))
		}
	})
}
