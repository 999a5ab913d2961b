package api

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// generatedPoints have as many metrics as real rows do.
func generatedPoints(n int) []curve.Point {
	run := rt.Run("1", 1)
	var points []curve.Point
	for conc := 1; conc <= n; conc++ {
		metrics := map[string]float64{}
		for i := range 40 {
			metrics[fmt.Sprint("metric_", i)] = 1000 / float64(conc+7*i)
		}
		p := rt.Point(conc, 1, 1, func(p *result.Point) { p.Metrics = result.NewMetrics(metrics) })
		points = append(points, curve.Point{Point: &p, Run: run, Seed: run})
	}
	return points
}

func plainRows(points []curve.Point) Response {
	return JSON(lists.Map(points, func(p curve.Point) benchmarkRow { return benchmarkRow{benchmarkHead: headOf(p), Metrics: p.Metrics} }))
}

func TestSplicedRowsAreWhatEncodingJSONWrites(t *testing.T) {
	for n := range 4 {
		var plain, spliced strings.Builder
		rt.OK(t, plainRows(generatedPoints(n)).Write(&plain))
		rt.OK(t, rowWriter{}.respond(generatedPoints(n)).Write(&spliced))
		rt.Same(t, plain.String(), spliced.String())
	}
}

func BenchmarkRows(b *testing.B) {
	points := generatedPoints(1000)
	b.Run("spliced", func(b *testing.B) {
		for b.Loop() {
			rt.OK(b, rowWriter{}.respond(points).Write(io.Discard))
		}
	})
	b.Run("plain", func(b *testing.B) {
		for b.Loop() {
			rt.OK(b, plainRows(points).Write(io.Discard))
		}
	})
}
