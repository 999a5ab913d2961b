package store

import (
	"context"
	"errors"
	"io"
	"runtime"
	"testing"
	"weak"

	"github.com/curvehouse/curvehouse/store/budget"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func TestANewConnectionOpensAfterDuckDBHasSpilled(t *testing.T) {
	s := fresh(t, sweep("1", 1, result.Official, 1, 4))
	db := s.db.Load()
	_, err := db.Exec("SET memory_limit = '32MB'; CREATE TABLE memory.spilled AS SELECT random() FROM range(8000000)")
	rt.OK(t, err)
	var files int
	rt.OK(t, s.readOne(t.Context(), "SELECT count(*) FROM duckdb_temporary_files() WHERE starts_with(path, "+quote(s.path)+")", &files))
	rt.Same(t, true, files > 0)
	for range 10 {
		conn, err := db.Conn(t.Context())
		rt.OK(t, err)
		defer conn.Close()
	}
	apply(t, s, sweep("2", 2, result.Official, 1, 8))
	rt.Same(t, []string{"2/8"}, chart(t, s.View()))
}

func TestReadersCannotFillTheRoomOfAWrite(t *testing.T) {
	s := fresh(t)
	limit := func() (mb int) {
		s.memory.change(func() { mb = s.memory.limit })
		return mb
	}
	release := s.memory.allowWrite()
	s.memory.beforeReading(packsBetweenTrims + 1)
	rt.Same(t, workingMB, limit())
	waited := make(chan int)
	go func() {
		s.memory.beforeReading(1)
		waited <- limit()
	}()
	release(false)
	rt.Same(t, servingMB, <-waited)

	s.memory.allowWrite()(true)
	rt.Same(t, servingMB, limit())
}

func TestAStoreKeepsNoRowsThatItHasWritten(t *testing.T) {
	w := sweep("1", 1, result.Official, 1, 4)
	rows := weak.Make(&w.Results.Points[0])
	s := fresh(t, w)
	runtime.GC()
	rt.Same(t, true, rows.Value() == nil)
	rt.Same(t, []string{"1/4"}, chart(t, s.View()))
}

// refusing is a budget with nothing left.
type refusing struct{ budget.Meter }

var errSpent = errors.New("spent")

func (refusing) Spend(int64) error { return errSpent }

func TestEveryLoadAsksItsBudgetFirst(t *testing.T) {
	v := fresh(t, sweep("1", 1, result.Official, 1, 4)).View()
	picks := curve.Latest(v.Tracks(nil), curve.Scope{})
	second := func(_ any, err error) error { return err }
	for name, load := range map[string]func(context.Context) error{
		"curves":      func(ctx context.Context) error { return second(v.Curves(ctx, picks)) },
		"brief":       func(ctx context.Context) error { return second(v.BriefCurves(ctx, picks)) },
		"evals":       func(ctx context.Context) error { return second(v.LatestEvals(ctx, v.EvalTracks(nil), curve.Scope{})) },
		"point":       func(ctx context.Context) error { return second(v.Point(ctx, rt.RowID("1", 4))) },
		"detail":      func(ctx context.Context) error { return second(v.Detail(ctx, "1")) },
		"submissions": func(ctx context.Context) error { return second(v.Submissions(ctx)) },
		"CSV":         func(ctx context.Context) error { return v.ExportCSV(ctx, io.Discard, ExportFilter{}) },
		"JSON":        func(ctx context.Context) error { return v.ExportJSON(ctx, io.Discard, ExportFilter{}) },
		"Parquet":     func(ctx context.Context) error { return v.ExportParquet(ctx, io.Discard, ExportFilter{}) },
		"results": func(ctx context.Context) error {
			_, _, err := v.Results(ctx, "1")
			return err
		},
	} {
		if err := load(budget.With(t.Context(), refusing{})); !errors.Is(err, errSpent) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}
