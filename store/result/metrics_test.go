package result

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"testing"
)

func TestMetricsJSONReadsBackAsItWas(t *testing.T) {
	want := map[string]float64{"plain": 0.1, "zero": 0, "tiny": -1e-9, "huge": 3e25, `a "quote" \ <b>`: 1, "größe": 2}
	text := NewMetrics(want).AppendJSON(nil, nil)
	var got map[string]float64
	if err := json.Unmarshal(text, &got); err != nil || !maps.Equal(want, got) {
		t.Errorf("%s reads back as %v, %v", text, got, err)
	}
}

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
