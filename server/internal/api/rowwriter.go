package api

import (
	"encoding/json"
	"io"

	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// rowWriter streams a JSON array of benchmark rows. It splices in the metrics,
// which are most of the bytes, as encoding/json would scan them all again.
// BenchmarkRows measures what that saves.
type rowWriter struct {
	out io.Writer
	// keep chooses the metrics to write, and may be nil for all.
	keep func(name string) bool
	// brief leaves out the workers and an agentic row's text.
	brief   bool
	buffer  []byte
	started bool
}

func (w *rowWriter) write(points []curve.Point) error {
	for _, p := range points {
		separator := byte('[')
		if w.started {
			separator = ','
		}
		row, err := w.appendRow(append(w.buffer[:0], separator), p)
		if err != nil {
			return err
		}
		w.buffer = row
		w.started = true
		if _, err := w.out.Write(row); err != nil {
			return err
		}
	}
	return nil
}

func (w *rowWriter) appendRow(out []byte, p curve.Point) ([]byte, error) {
	head := headOf(p)
	if w.brief {
		head.Workers = nil
	}
	data, err := json.Marshal(&head)
	if err != nil {
		return nil, err
	}
	out = reopen(append(out, data...))
	out = append(out, `"metrics":`...)
	out = p.Metrics.AppendJSON(out, w.keep)
	// The old API keeps an agentic row's text among its metrics.
	if p.Agentic() && !w.brief {
		out = appendFacts(out, p)
	}
	return append(out, '}'), nil
}

func appendFacts(metrics []byte, p curve.Point) []byte {
	for _, fact := range p.Facts {
		if _, taken := p.Metrics.Get(fact.Name); taken {
			continue
		}
		metrics = result.AppendJSONString(reopen(metrics), fact.Name)
		metrics = result.AppendJSONString(append(metrics, ':'), fact.Value)
		metrics = append(metrics, '}')
	}
	return metrics
}

// reopen makes room for another member in the object, not empty, that ends some JSON.
func reopen(text []byte) []byte { return append(text[:len(text)-1], ',') }

func (w *rowWriter) close() error {
	end := "]\n"
	if !w.started {
		end = "[]\n"
	}
	_, err := io.WriteString(w.out, end)
	return err
}

func (w rowWriter) respond(points []curve.Point) Response {
	return Response{ContentType: jsonType, Write: func(out io.Writer) error {
		w.out = out
		if err := w.write(points); err != nil {
			return err
		}
		return w.close()
	}}
}
