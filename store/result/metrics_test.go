package result

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"testing"
)

func BenchmarkMetricsJSON(b *testing.B) {
	values := map[string]float64{}
	for i := range 40 {
		values[fmt.Sprint("median_metric_", i)] = 1000 / float64(i+7)
	}
	metrics := NewMetrics(values)
	b.Run("by hand", func(b *testing.B) {
		var out []byte
		for b.Loop() {
			out = metrics.AppendJSON(out[:0], nil)
		}
	})
	b.Run("encoding/json", func(b *testing.B) {
		out := json.NewEncoder(io.Discard)
		for b.Loop() {
			if err := out.Encode(maps.Collect(metrics.All())); err != nil {
				b.Fatal(err)
			}
		}
	})
}
