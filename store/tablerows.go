package store

import (
	"database/sql/driver"
	"errors"

	"github.com/duckdb/duckdb-go/v2"
)

// rowsPerFlush bounds the copy of its rows that an appender keeps.
const rowsPerFlush = 2048

// tableRows appends rows to any tables as they are made. After the first failure it does nothing more.
type tableRows struct {
	conn      driver.Conn
	appenders map[string]*duckdb.Appender
	counts    map[string]int
	err       error
	// metricSets are those that it has added.
	metricSets []int64
}

func (t *tableRows) add(table string, values ...driver.Value) {
	if t.err == nil && t.appenders[table] == nil {
		appender, err := duckdb.NewAppender(t.conn, "warehouse", "main", table)
		if t.err = err; err == nil {
			t.appenders[table] = appender
		}
	}
	if t.err == nil {
		t.err = t.appenders[table].AppendRow(values...)
	}
	if t.counts[table]++; t.err == nil && t.counts[table]%rowsPerFlush == 0 {
		t.err = t.appenders[table].Flush()
	}
}

// appendTo bulk-loads what fill adds to rows.
func (tx *transaction) appendTo(rows *tableRows, fill func()) {
	if tx.err != nil {
		return
	}
	tx.err = tx.conn.Raw(func(conn any) error {
		rows.conn, rows.appenders, rows.counts = conn.(driver.Conn), map[string]*duckdb.Appender{}, map[string]int{}
		fill()
		for _, appender := range rows.appenders {
			rows.err = errors.Join(rows.err, appender.Close())
		}
		return rows.err
	})
}
