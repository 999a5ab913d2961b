package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"testing"

	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func firstRow(t *testing.T, path, query string) (first []any) {
	t.Helper()
	rt.OK(t, QuerySnapshot(t.Context(), path, query, func([]string) error { return nil }, func(row []any) error {
		first = row
		return nil
	}))
	return first
}

func TestWritesGoOnDuringASnapshotAndStayOutOfIt(t *testing.T) {
	s := fresh(t, sweep("1", 1, result.Official, 1, 4, 8), sweep("2", 2, result.Staged, 1, 16))
	path := filepath.Join(t.TempDir(), "snapshot")
	rt.OK(t, s.atOneMoment(t.Context(), path, func(m moment) error {
		if !s.writing.TryLock() {
			return errors.New("the snapshot holds up writes")
		}
		s.writing.Unlock()
		rt.OK(t, s.PutNotes(t.Context(), map[string]string{"queue/a": "a webhook"}))
		later := []RunWrite{sweep("1", 1, result.Official, 2, 32), sweep("3", 3, result.Official, 1, 64)}
		rt.OK(t, s.Apply(t.Context(), Change{Runs: later, Remove: []string{"2"}}))
		rt.OK(t, s.WriteSnapshot(t.Context(), io.Discard)) // and so may another snapshot
		return m.copyTables(t.Context(), nil)
	}))
	rt.Same(t, "[[1 2] [4 8 16] [4 8] 2]", fmt.Sprint(firstRow(t, path, `SELECT (SELECT list(id ORDER BY id) FROM runs),
		(SELECT list(conc ORDER BY conc) FROM points), (SELECT list(conc ORDER BY conc) FROM latest_points),
		(SELECT count(*) FROM evals)`)))
	rt.Same(t, []string{"3/64"}, chart(t, s.View()))
	rt.OK(t, s.CheckTables(t.Context()))
}

func TestASnapshotStopsWithItsClientAndLeavesNothingBehind(t *testing.T) {
	s := fresh(t, sweep("1", 1, result.Official, 1, 4, 8))
	s.db.Load().SetMaxOpenConns(1)
	ctx, leave := context.WithCancel(t.Context())
	err := s.atOneMoment(ctx, filepath.Join(t.TempDir(), "snapshot"), func(m moment) error {
		go leave()
		_, err := m.conn.ExecContext(ctx, "CREATE TABLE "+m.target+".endless AS SELECT sum(hash(range)) FROM range(1000000000000000)")
		return err
	})
	rt.Same(t, true, errors.Is(err, context.Canceled))
	var attached int
	rt.OK(t, s.readOne(t.Context(), "SELECT count(*) FROM duckdb_databases() WHERE database_name LIKE 'snapshot%'", &attached))
	rt.Same(t, 0, attached)
	rt.OK(t, s.PutNotes(t.Context(), map[string]string{"the connection": "is in no transaction"}))
}

func TestEveryTypeIsSpelledAsDuckDBReadsIt(t *testing.T) {
	s := fresh(t)
	path := filepath.Join(t.TempDir(), "snapshot")
	rt.OK(t, s.atOneMoment(t.Context(), path, func(m moment) error { return m.copyTables(t.Context(), nil) }))
	for _, c := range []struct{ sqlType, json string }{
		{"UUID", `"550e8400-e29b-41d4-a716-446655440000"`},
		{"BLOB", `"sixteen bytes\\x00\\x5C\\xFF"`},
		{"INTERVAL", `"1 year 2 months 1 day 100:02:03.5"`}, {"INTERVAL", `"-3 days -00:00:00.000001"`}, {"INTERVAL", `"00:00:00"`},
		{"DOUBLE", `"NaN"`}, {"DOUBLE", `"Infinity"`}, {"DOUBLE", `"-Infinity"`},
		{"FLOAT", `"NaN"`}, {"FLOAT", `"-Infinity"`}, {"FLOAT", `0.1`},
		{"HUGEINT", `-170141183460469231731687303715884105727`}, {"UBIGINT", `18446744073709551615`},
		{"DECIMAL(38,2)", `12345678901234567890.12`}, {"DECIMAL(4,2)", `-0.05`},
		{"DATE", `"2026-01-02"`}, {"DATE", `"infinity"`}, {"DATE", `"-infinity"`},
		{"TIME", `"00:00:00"`}, {"TIME", `"01:02:03.25"`}, {"TIMETZ", `"01:02:03+05:30"`},
		{"TIMESTAMP", `"2026-01-02T00:00:00Z"`}, {"TIMESTAMPTZ", `"2026-01-02T00:00:00Z"`},
		{"TIMESTAMP_NS", `"2026-01-02T03:04:05.123456789Z"`},
		{"TIMESTAMP", `"infinity"`}, {"TIMESTAMPTZ", `"-infinity"`}, {"TIMESTAMP_S", `"infinity"`}, {"TIMESTAMP_MS", `"-infinity"`},
		{"TIMESTAMP_NS", `"infinity"`},
		{"BIT", `"00101"`}, {"ENUM('a', 'b')", `"b"`}, {"JSON", `{"a":[1]}`},
	} {
		text := c.json
		_ = json.Unmarshal([]byte(c.json), &text) // only a string has quotes to lose
		got, err := json.Marshal(firstRow(t, path, `SELECT v, [v, NULL], array_value(v), {'a", (b': {'c': v}, 'd': 1.5},
			MAP {DATE '2026-01-02': [v]},
			union_value(u := v) FROM (SELECT `+quote(text)+"::"+c.sqlType+" AS v)"))
		rt.OK(t, err)
		const want = `[%[1]s,[%[1]s,null],[%[1]s],{"a\", (b":{"c":%[1]s},"d":1.5},{"2026-01-02":[%[1]s]},%[1]s]`
		rt.Same(t, fmt.Sprintf(want, c.json), string(got))
	}
}
