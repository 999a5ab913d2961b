package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
)

// openDuckDB starts an in-memory instance whose every connection first runs setup.
func openDuckDB(settings string, setup ...string) (*sql.DB, error) {
	connector, err := duckdb.NewConnector("?"+noExtensions+"&"+settings, func(conn driver.ExecerContext) error {
		for _, statement := range setup {
			if _, err := conn.ExecContext(context.Background(), statement, nil); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// quote writes a string literal, for the statements that take no parameters.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func quoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return strings.Join(quoted, ",")
}

func joinIDs(ids []int64) string {
	var text []byte
	for _, id := range ids {
		text = strconv.AppendInt(text, id, 10)
		text = append(text, ',')
	}
	return strings.TrimSuffix(string(text), ",")
}

// eachRow runs a query and calls visit after scanning each row into dest.
func eachRow(ctx context.Context, db *sql.DB, query string, dest []any, visit func() error) error {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// transaction is one connection inside BEGIN. After the first failure it does
// nothing more: DuckDB would report a commit as fine and roll it back.
type transaction struct {
	ctx  context.Context
	conn *sql.Conn
	err  error
}

func (tx *transaction) exec(statement string, args ...any) {
	if tx.err == nil {
		_, tx.err = tx.conn.ExecContext(tx.ctx, statement, args...)
	}
}

// transact commits what write does, or none of it. The caller holds s.writing.
func (s *Store) transact(ctx context.Context, write func(*transaction)) error {
	release := s.memory.allowWrite()
	defer func() {
		log, err := os.Stat(s.path + ".wal")
		release(err != nil || log.Size() == 0)
	}()
	// A commit that a cancelled request abandons would leave its outcome unknown.
	ctx = context.WithoutCancel(ctx)
	conn, err := s.db.Load().Conn(ctx)
	if err == nil {
		tx := &transaction{ctx: ctx, conn: conn}
		tx.exec("BEGIN")
		write(tx)
		tx.exec("COMMIT")
		if tx.err != nil {
			_, _ = conn.ExecContext(ctx, "ROLLBACK") // a failed commit has rolled back already
		}
		err = errors.Join(tx.err, conn.Close())
	}
	if isFatal(err) {
		err = errors.Join(err, s.reconnect(ctx))
	}
	if err != nil {
		return fmt.Errorf("write to the database: %w", err)
	}
	return nil
}
