package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// WriteSnapshot streams a database of its own that holds runs, points, evals,
// latest_points and an empty requests. Writes wait while it is copied, so it shows one moment.
func (s *Store) WriteSnapshot(ctx context.Context, w io.Writer) error {
	return s.WriteSnapshotWith(ctx, w, nil)
}

// WriteSnapshotWith is WriteSnapshot with the requests of some subjects, which can outnumber all other rows.
func (s *Store) WriteSnapshotWith(ctx context.Context, w io.Writer, traced []diagnosis.Subject) error {
	keys := []string{""}
	for _, subject := range traced {
		keys = append(keys, subject.Key())
	}
	return viaFile(w, func(path string) error {
		s.writing.Lock()
		defer s.writing.Unlock()
		defer s.raiseMemoryLimit()()
		// The rule for curves is Go's, so that SQL cannot give a second answer.
		v := s.View()
		curves, err := v.Curves(ctx, curve.Latest(v.tracks, curve.Scope{}))
		if err != nil {
			return err
		}
		var latest []int64
		for _, c := range curves {
			for _, p := range c.Points {
				latest = append(latest, p.ID)
			}
		}
		db := s.db.Load()
		if _, err := db.ExecContext(ctx, "ATTACH "+quote(path)+" AS snapshot (TYPE duckdb)"); err != nil {
			return err
		}
		_, err = db.ExecContext(ctx, `CREATE TABLE snapshot.runs AS FROM runs;
			CREATE TABLE snapshot.points AS FROM points;
			CREATE TABLE snapshot.evals AS FROM evals;
			CREATE TABLE snapshot.requests AS FROM requests r
			SEMI JOIN (FROM evidence_records WHERE subject IN (`+quoteAll(keys)+`)) e
			ON e.run_id = r.run_id AND e.point_id IS NOT DISTINCT FROM r.point_id AND e.job IS NOT DISTINCT FROM r.job;
			CREATE TABLE snapshot.latest_points AS FROM points
			WHERE state = 'official' AND id IN (SELECT unnest(`+quote("["+joinIDs(latest)+"]")+`::BIGINT[]))`)
		_, detachErr := db.Exec("DETACH snapshot")
		return errors.Join(err, detachErr)
	})
}

// QuerySnapshot runs a user's SQL on a snapshot file. The query can change
// nothing and reach no other file. Values arrive as JSON can write them.
func QuerySnapshot(ctx context.Context, path, query string, header func([]string) error, row func([]any) error) error {
	db, err := openDuckDB("memory_limit="+workingMemory, "ATTACH "+quote(path)+" AS snapshot (READ_ONLY, TYPE duckdb)", "USE snapshot",
		"SET temp_directory = "+quote(path+".tmp"), "SET enable_external_access = false", "SET lock_configuration = true")
	if err != nil {
		return err
	}
	defer db.Close()
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err == nil {
		err = header(columns)
	}
	values := make([]any, len(columns))
	targets := make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for err == nil && rows.Next() {
		err = rows.Scan(targets...)
		if err == nil {
			for i, value := range values {
				values[i] = plainValue(value)
			}
			err = row(values)
		}
	}
	return errors.Join(err, rows.Err())
}

// plainValue turns the driver's own types into ordinary ones.
func plainValue(value any) any {
	switch v := value.(type) {
	case duckdb.OrderedMap:
		object := map[string]any{}
		for i, key := range v.Keys() {
			object[fmt.Sprint(key)] = plainValue(v.Values()[i])
		}
		return object
	case map[string]any:
		for key := range v {
			v[key] = plainValue(v[key])
		}
	case []any:
		for i := range v {
			v[i] = plainValue(v[i])
		}
	case duckdb.Decimal:
		return v.Float64()
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return fmt.Sprint(v)
		}
	case time.Time:
		if v.Equal(v.Truncate(24 * time.Hour)) {
			return v.UTC().Format(time.DateOnly)
		}
		return v.UTC().Format(time.RFC3339Nano)
	}
	return value
}
