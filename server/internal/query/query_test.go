package query_test

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

type pointChange = func(*result.Point)

func onAMD(p *result.Point)   { p.Hardware = "mi355x" }
func withTRT(p *result.Point) { p.Framework = "trt" }

// line is a straight frontier that is nowhere thin: slow tok/s/GPU at 20 tok/s/user, and fast at 100.
func line(slow, fast float64, changes ...pointChange) []result.Point {
	at := func(conc int, x float64) result.Point {
		return rt.Point(conc, slow+(fast-slow)*(x-20)/80, x, changes...)
	}
	return []result.Point{at(64, 20), at(32, 40), at(16, 80), at(4, 100)}
}

// write makes a run of a day in August 2026.
func write(id string, day int, state result.State, lines ...[]result.Point) store.RunWrite {
	w := store.RunWrite{Run: *rt.Run(id, day), Ledger: []byte("{}"), Results: &store.Results{Points: slices.Concat(lines...)}}
	w.Run.State = state
	for i := range w.Results.Points {
		w.Results.Points[i].ID = rt.RowID(id, i)
		w.Results.Points[i].RunID = id
	}
	return w
}

func withEval(w store.RunWrite, task string, score float64) store.RunWrite {
	e := rt.Eval(4, score)
	e.ID = rt.RowID(w.Run.ID, 100+len(w.Results.Evals))
	e.RunID = w.Run.ID
	e.Task = task
	w.Results.Evals = append(w.Results.Evals, e)
	return w
}

// files stands in for the archive and GitHub. It has one log, and one sample for each score.
type files struct {
	log    string
	scores []float64
}

func (f files) SourceRow(context.Context, result.Detail, result.Source) (string, error) {
	return "", context.DeadlineExceeded
}

func (f files) Samples(context.Context, curve.Eval) ([]result.Sample, error) {
	var samples []result.Sample
	for i, score := range f.scores {
		samples = append(samples, result.Sample{DocID: int64(i), Score: &score})
	}
	return samples, nil
}

func (f files) ServerLog(context.Context, diagnosis.Subject) (io.ReadSeekCloser, error) {
	if f.log == "" {
		return nil, fmt.Errorf("the log: %w", store.ErrNotFound)
	}
	return struct {
		io.ReadSeeker
		io.Closer
	}{strings.NewReader(f.log), io.NopCloser(nil)}, nil
}

func (f files) JobLog(context.Context, *result.Run, result.Job) (string, error) { return f.log, nil }

// noEvidence is that of runs whose jobs left nothing.
type noEvidence struct{ query.Evidence }

func (noEvidence) Stored(context.Context, []diagnosis.Subject) (map[string]*diagnosis.Record, []diagnosis.Subject, error) {
	return nil, nil, nil
}

func point(t *testing.T, source query.Source, id int64) query.Subject {
	t.Helper()
	subject, err := query.FindPoint(t.Context(), source, id)
	rt.OK(t, err)
	return subject
}

func sourceOf(t *testing.T, writes ...store.RunWrite) query.Source {
	t.Parallel()
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), store.FileName))
	rt.OK(t, err)
	t.Cleanup(func() { rt.OK(t, s.Close()) })
	rt.OK(t, s.Apply(t.Context(), store.Change{Runs: writes}))
	return query.Source{View: s.View(), Files: files{}, Evidence: noEvidence{}, Band: 5, Now: time.Date(2026, 9, 20, 12, 0, 0, 0, time.UTC)}
}

// warehouse has, in tok/s/GPU at 60 tok/s/user:
//
//	run 1, August 1:     B200 SGLang 2000, MI355X 1000
//	run 2, September 9:  B200 SGLang 2400, MI355X 2000, B200 TRT 600
//	run 3, unofficial:   B200 SGLang 3000
//	run 4, staged:       MI355X 4000
func warehouse(t *testing.T) query.Source {
	return sourceOf(t,
		withEval(write("1", 1, result.Official, line(3000, 1000), line(1500, 500, onAMD)), "gsm8k", 0.95),
		write("2", 40, result.Official, line(3600, 1200), line(3800, 200, onAMD), line(900, 300, withTRT)),
		withEval(withEval(write("3", 41, result.Unofficial, line(4500, 1500)), "gsm8k", 0.96), "mmlu", 0.1),
		write("4", 42, result.Staged, line(6000, 2000, onAMD)),
	)
}

func parse(t *testing.T, text string) link.Query {
	t.Helper()
	values, err := url.ParseQuery(text)
	rt.OK(t, err)
	q, err := link.Parse(values)
	rt.OK(t, err)
	return q
}

type asker[R any] = func(context.Context, query.Source, link.Query) (R, error)

// ask also checks that a question leaves its link as it was.
func ask[R any](t *testing.T, question asker[R], source query.Source, text string) R {
	t.Helper()
	q := parse(t, text)
	r, err := question(t.Context(), source, q)
	rt.OK(t, err)
	rt.Same(t, parse(t, text), q)
	return r
}

func says(t *testing.T, notices []string, want string) {
	t.Helper()
	if !slices.ContainsFunc(notices, func(notice string) bool { return strings.Contains(notice, want) }) {
		t.Errorf("no notice says %q: %q", want, notices)
	}
}

func named(t *curve.Trace) string { return t.Series() + "@" + t.Run.ID }
