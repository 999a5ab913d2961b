package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// WriteSnapshot streams a database of its own that holds runs, points, evals,
// latest_points and an empty requests. It shows one moment, and writes go on while it is copied.
func (s *Store) WriteSnapshot(ctx context.Context, w io.Writer) error {
	return s.WriteSnapshotWith(ctx, w, nil)
}

// WriteSnapshotWith is WriteSnapshot with the requests of some subjects, which can outnumber all other rows.
func (s *Store) WriteSnapshotWith(ctx context.Context, w io.Writer, traced []diagnosis.Subject) error {
	return viaFile(w, func(path string) error {
		return s.atOneMoment(ctx, path, func(m moment) error { return m.copyTables(ctx, traced) })
	})
}

// moment is a transaction that reads the warehouse as its view shows it, and writes to an attached database.
type moment struct {
	conn *sql.Conn
	view *View
	// target names the attached database. All connections share such names.
	target string
}

// atOneMoment commits what use writes to a new database at path.
func (s *Store) atOneMoment(ctx context.Context, path string, use func(moment) error) (err error) {
	defer s.raiseMemoryLimit()()
	conn, err := s.db.Load().Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// The connection goes back to the pool, so only the copy may be cut short.
	uncancelled := context.WithoutCancel(ctx)
	exec := func(statement string) error {
		_, err := conn.ExecContext(uncancelled, statement)
		return err
	}
	m := moment{conn: conn, target: "snapshot_" + rand.Text()}
	if err := exec("ATTACH " + quote(path) + " AS " + m.target + " (TYPE duckdb)"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, exec("DETACH "+m.target)) }()

	s.writing.Lock()
	m.view = s.View()
	err = exec("BEGIN; SELECT count(*) FROM notes") // a transaction starts in a database when it first reads there
	s.writing.Unlock()
	if err == nil {
		err = use(m)
	}
	if err == nil {
		err = exec("COMMIT")
	}
	if err != nil {
		_ = exec("ROLLBACK") // a failed commit has rolled back already
	}
	return err
}

func (m moment) copyTables(ctx context.Context, traced []diagnosis.Subject) error {
	// The rule for curves is Go's, so that SQL cannot give a second answer.
	curves, err := m.view.Curves(ctx, curve.Latest(m.view.tracks, curve.Scope{}))
	if err != nil {
		return err
	}
	var latest []int64
	for _, c := range curves {
		for _, p := range c.Points {
			latest = append(latest, p.ID)
		}
	}
	keys := []string{""}
	for _, subject := range traced {
		keys = append(keys, subject.Key())
	}
	for _, table := range []string{
		"runs AS FROM runs",
		"points AS FROM points",
		"evals AS FROM evals",
		`requests AS FROM requests r SEMI JOIN (FROM evidence_records WHERE subject IN (` + quoteAll(keys) + `)) e
			ON e.run_id = r.run_id AND e.point_id IS NOT DISTINCT FROM r.point_id AND e.job IS NOT DISTINCT FROM r.job`,
		"latest_points AS FROM points WHERE state = 'official' AND id IN (SELECT unnest(" + quote("["+joinIDs(latest)+"]") + "::BIGINT[]))",
	} {
		if _, err := m.conn.ExecContext(ctx, "CREATE TABLE "+m.target+"."+table); err != nil {
			return err
		}
	}
	return nil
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
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	names, types := make([]string, len(columns)), make([]sqlType, len(columns))
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		names[i], types[i], targets[i] = column.Name(), parseType(column.DatabaseTypeName()), &values[i]
	}
	err = header(names)
	for err == nil && rows.Next() {
		err = rows.Scan(targets...)
		if err == nil {
			for i, value := range values {
				values[i] = types[i].plain(value)
			}
			err = row(values)
		}
	}
	// The driver, and not DuckDB, refuses a few types, such as VARIANT and a struct without names.
	if unread := rows.Err(); unread != nil && strings.HasPrefix(unread.Error(), "database/sql/driver") {
		return fmt.Errorf("a column's type cannot be printed; cast it, as in x::VARCHAR (%w)", unread)
	}
	return errors.Join(err, rows.Err())
}
