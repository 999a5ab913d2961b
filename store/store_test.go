package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
	"github.com/curvehouse/curvehouse/store/review"
)

func open(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(t.Context(), path)
	rt.OK(t, err)
	t.Cleanup(func() { rt.OK(t, s.Close()) })
	return s
}

// fresh makes the test parallel. The folder's name would be syntax in a DSN or in SQL.
func fresh(t *testing.T, writes ...RunWrite) *Store {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "it's 100%", FileName))
	apply(t, s, writes...)
	return s
}

func apply(t *testing.T, s *Store, writes ...RunWrite) {
	t.Helper()
	rt.OK(t, s.Apply(t.Context(), Change{Runs: writes}))
}

// sweep is a run of one passing eval and some points, with throughput scaled by k.
func sweep(id string, day int, state result.State, k float64, concs ...int) RunWrite {
	w := RunWrite{Run: *rt.Run(id, day), Ledger: []byte("{}"), Results: &Results{Evals: []result.Eval{rt.Eval(4, 0.95)}}}
	w.Run.State = state
	w.Results.Evals[0].ID = rt.RowID(id, 0)
	w.Results.Evals[0].RunID = id
	for _, conc := range concs {
		p := rt.Point(conc, k*float64(100*conc), 1000/float64(conc))
		p.ID = rt.RowID(id, conc)
		p.RunID = id
		w.Results.Points = append(w.Results.Points, p)
	}
	return w
}

func chart(t *testing.T, v *View) (points []string) {
	t.Helper()
	curves, err := v.Curves(t.Context(), curve.Latest(v.Tracks(nil), curve.Scope{}))
	rt.OK(t, err)
	for _, c := range curves {
		for _, p := range c.Points {
			points = append(points, fmt.Sprint(p.RunID, "/", p.Conc))
		}
	}
	return points
}

func TestAFailedChangeLeavesNoTrace(t *testing.T) {
	s := fresh(t, sweep("1", 1, result.Official, 1, 4))
	before := s.View()
	twice := sweep("2", 2, result.Official, 1, 8)
	err := s.Apply(t.Context(), Change{Seq: 9, Remove: []string{"1"}, Runs: []RunWrite{twice, twice}, Notes: map[string]string{"a": "b"}})
	rt.Same(t, true, err != nil && s.View() == before)
	// A pack ID that is taken makes the transaction fail after its deletions.
	_, err = s.db.Load().Exec("INSERT INTO packs VALUES (?, '')", s.nextPack+1)
	rt.OK(t, err)
	err = s.Apply(t.Context(), Change{Seq: 9, Remove: []string{"1"}, Runs: []RunWrite{twice}, Notes: map[string]string{"a": "b"}})
	rt.Same(t, true, err != nil && s.View() == before)
	rt.OK(t, s.Close())

	s = open(t, s.path)
	rt.Same(t, []string{"1/4"}, chart(t, s.View()))
	rt.Same(t, 0, s.View().Seq())
	notes, err := s.Notes(t.Context(), "a")
	rt.OK(t, errors.Join(err, s.CheckTables(t.Context())))
	rt.Same(t, nil, notes)
}

func TestOldViewsStayWholeAndReopeningGivesTheLast(t *testing.T) {
	s := fresh(t, sweep("1", 1, result.Official, 1, 2), sweep("2", 2, result.Official, 1, 4, 8), sweep("3", 3, result.Staged, 1, 16))
	old := s.View()
	priced, err := catalog.Default().Extend([]byte(`{"default_model": "dsr1"}`))
	rt.OK(t, err)
	again := sweep("2", 2, result.Official, 1, 32, 64)
	again.Results.Points[0].Retracted = true
	rt.OK(t, s.Apply(t.Context(), Change{Seq: 7, Catalog: priced, Remove: []string{"1"}, Runs: []RunWrite{again, {Run: *rt.Run("3", 1)}}}))
	rt.Same(t, []string{"2/4", "2/8"}, chart(t, old))
	rt.Same(t, result.Staged, old.Run("3").State)
	rt.Same(t, 1, s.View().Run("3").Points)
	_, err = s.View().Point(t.Context(), rt.RowID("1", 2))
	rt.Same(t, true, errors.Is(err, ErrNotFound))
	rt.OK(t, s.Close())

	reopened := open(t, s.path)
	v := reopened.View()
	rt.Same(t, []string{"2/64"}, chart(t, v))
	rt.Same(t, s.View().Runs(), v.Runs())
	rt.Same(t, priced, v.Catalog())
	rt.Same(t, 7, v.Seq())
	point, err := v.Point(t.Context(), rt.RowID("2", 32))
	rt.OK(t, err)
	rt.Same(t, again.Results.Points[0], *point.Point)
	eval, err := v.Eval(t.Context(), rt.RowID("2", 0))
	rt.OK(t, err)
	rt.Same(t, again.Results.Evals[0], *eval.Eval)
	apply(t, reopened, sweep("4", 4, result.Official, 1, 1))
	rt.Same(t, []string{"4/1"}, chart(t, reopened.View()))
}

func TestARewrittenRunStoresOnlyItsChangedPacks(t *testing.T) {
	s := fresh(t, sweep("1", 1, result.Official, 1, 4, 8))
	count := func() (packs int) {
		rt.OK(t, s.readOne(t.Context(), "SELECT count(*) FROM packs", &packs))
		return packs
	}
	before := count()
	apply(t, s, sweep("1", 1, result.Official, 1, 4, 8))
	rt.Same(t, before, count())
	apply(t, s, sweep("1", 1, result.Official, 1, 4, 8, 16))
	rt.Same(t, []string{"1/4", "1/8", "1/16"}, chart(t, s.View()))
	rt.OK(t, s.CheckTables(t.Context()))
}

func TestAPathThatDuckDBWouldCutIsRefused(t *testing.T) {
	_, err := Open(t.Context(), filepath.Join(t.TempDir(), "why?", FileName))
	rt.Same(t, true, strings.Contains(fmt.Sprint(err), "question mark"))
}

func TestANewerSchemaIsRefusedUntouched(t *testing.T) {
	s := fresh(t)
	_, err := s.db.Load().Exec("INSERT INTO schema_versions VALUES (999, true, now())")
	rt.OK(t, errors.Join(err, s.Close()))
	before, err := os.ReadFile(s.path)
	rt.OK(t, err)
	_, err = Open(t.Context(), s.path)
	rt.Same(t, true, errors.Is(err, ErrNewer))
	after, err := os.ReadFile(s.path)
	rt.OK(t, err)
	rt.Same(t, true, bytes.Equal(before, after))
}

func TestOutlinesFollowTheBaseline(t *testing.T) {
	s := fresh(t, sweep("9", 9, result.Staged, 1.2, 4, 8))
	want := func(band float64, outline string) {
		t.Helper()
		got, err := s.View().Outlines(t.Context(), []*result.Run{s.View().Run("9")}, band)
		rt.OK(t, err)
		rt.Same(t, outline, fmt.Sprint(*got[0]))
	}
	want(0, "{ready new  []}")
	apply(t, s, sweep("1", 1, result.Official, 1, 4, 8))
	want(0, "{ready better +20% []}")
	want(30, "{ready unchanged  []}")
	stronger := sweep("2", 2, result.Unofficial, 1.5, 4, 8)
	stronger.Results.Evals[0].Metrics = rt.Eval(4, 0.99).Metrics
	apply(t, s, stronger)
	want(0, "{ready better +20% []}")
	apply(t, s, RunWrite{Run: *rt.Run("2", 2)})
	want(0, "{look worse −20% [coverage eval_dropped]}")
	apply(t, s, RunWrite{Run: *rt.Run("1", 3)})
	want(0, "{ready better +20% []}")
	strict, err := catalog.Default().Extend([]byte(`{"models": [{"key": "dsr1", "thresholds": {"gsm8k": 0.99}}]}`))
	rt.OK(t, errors.Join(err, s.Apply(t.Context(), Change{Catalog: strict})))
	want(0, "{blocked better +20% [eval_failed]}")
}

func TestReviewJudgesTheCurveThatPublishingMakes(t *testing.T) {
	split, extra := sweep("2", 2, result.Official, 1, 64), sweep("4", 1, result.Unofficial, 1, 16)
	split.Results.Points[0].Disagg = true
	extra.Run.AppendOnly = true
	v := fresh(t, sweep("1", 1, result.Official, 1, 4, 8), split, sweep("3", 3, result.Official, 1, 2, 4), extra).View()
	judge := func(id string, opts ReviewOptions) *review.Curve {
		r, err := v.Review(t.Context(), v.Run(id), opts)
		rt.OK(t, err)
		return &r.Curves[0]
	}
	rt.Same(t, review.New, judge("1", ReviewOptions{}).Verdict)
	rt.Same(t, "drops TP8 concurrency 8; adds TP8 concurrency 2; measures 1 point again; keeps 1 earlier point",
		judge("3", ReviewOptions{}).Effect())
	rt.Same(t, "adds TP8 concurrency 16; keeps 3 earlier points", judge("4", ReviewOptions{}).Effect())
	rt.Same(t, "1", *judge("3", ReviewOptions{BaselineDate: "2026-08-01"}).BaselineRunID)
	rt.Same(t, "3", *judge("1", ReviewOptions{BaselineRun: v.Run("3")}).BaselineRunID)

	unwritten := sweep("5", 5, result.Official, 2, 2, 4)
	r, err := v.ReviewUnwritten(t.Context(), unwritten.Run, unwritten.Results, ReviewOptions{})
	rt.OK(t, err)
	rt.Same(t, review.Better, r.Verdict)
	rt.Same(t, []string{"3/2", "3/4", "2/64"}, chart(t, v))
}

func TestSnapshotSQLOnlyReads(t *testing.T) {
	s := fresh(t, sweep("1", 1, result.Official, 1, 4, 8), sweep("2", 2, result.Official, 1, 16), sweep("3", 3, result.Staged, 1, 32))
	dir := t.TempDir()
	path, other := filepath.Join(dir, "snapshot"), filepath.Join(dir, "other.csv")
	var snapshot bytes.Buffer
	rt.OK(t, s.WriteSnapshot(t.Context(), &snapshot))
	rt.OK(t, errors.Join(os.WriteFile(path, snapshot.Bytes(), 0o600), os.WriteFile(other, []byte("a\n1\n"), 0o600)))
	query := func(sql string) (got string, err error) {
		err = QuerySnapshot(t.Context(), path, sql, func([]string) error { return nil }, func(row []any) error {
			got += fmt.Sprint(row)
			return nil
		})
		return got, err
	}
	for _, sql := range []string{"DELETE FROM points", "FROM read_csv(" + quote(other) + ")", "COPY points TO " + quote(other),
		"ATTACH " + quote(filepath.Join(dir, "new.duckdb")), "SET enable_external_access = true"} {
		if _, err := query(sql); err == nil {
			t.Errorf("%s was allowed", sql)
		}
	}
	got, err := query("SELECT run_id, date, metrics['tput_per_gpu'], (SELECT count(*) FROM points), " +
		"(SELECT count(*) FROM evals), (SELECT count(*) FROM runs) FROM latest_points")
	rt.OK(t, err)
	rt.Same(t, "[2 2026-08-02 1600 4 3 3]", got)
}

func TestOpenWaitsForAnotherProcessToMakeTheFile(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), FileName)
	maker := flock.New(filepath.Join(filepath.Dir(path), openingLock))
	rt.OK(t, maker.Lock())
	rt.OK(t, os.WriteFile(path, nil, 0o600)) // it has no header yet

	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err := Open(ctx, path)
	rt.Same(t, true, errors.Is(err, context.DeadlineExceeded))

	rt.OK(t, errors.Join(os.Remove(path), maker.Unlock()))
	open(t, path)
}
