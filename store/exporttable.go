package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

// exportedView gives an export's rows the types of the SQL views points and evals.
// Metric names cross as one string, as each string costs a call into C.
const exportedView = `CREATE VIEW exported AS
	SELECT * EXCLUDE (metric_names, metric_values)
			REPLACE (id::BIGINT AS id, date::DATE AS date, run_started_at::TIMESTAMP AS run_started_at),
		map(CASE WHEN metric_names = '' THEN [] ELSE string_split(metric_names, '` + nameSeparator + `') END, metric_values) AS metrics
	FROM exported_rows()`

// openExported starts a throw-away DuckDB whose view "exported" streams the chosen rows.
func (v *View) openExported(ctx context.Context, f ExportFilter) (*sql.DB, error) {
	// In DuckDB, where each value of a map has its name beside it, a row takes as much as several of ours.
	const growth = 8
	rows := v.exportRows(f)
	if err := spendOnRows(ctx, rows.mostRows+growth*min(len(rows.unread)*rows.mostRows, exportRowGroup)); err != nil {
		return nil, err
	}
	columns, err := tableColumns(f.columns())
	if err != nil {
		return nil, err
	}
	// The rows come one at a time, so a second thread would only spin while it waits for them.
	db, err := openDuckDB(scratchSettings + "&threads=1")
	if err != nil {
		return nil, err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	err = duckdb.RegisterTableUDF(conn, "exported_rows", duckdb.RowTableFunction{
		BindArguments: func(map[string]any, ...any) (duckdb.RowTableSource, error) {
			rows := v.exportRows(f)
			rows.timeLayout = time.RFC3339Nano // a fraction of a second can decide which run is the latest
			return &exportTable{ctx: ctx, columns: columns, rows: rows}, nil
		},
	})
	if err == nil {
		_, err = conn.ExecContext(ctx, exportedView)
	}
	if err := errors.Join(err, conn.Close()); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// tableColumns describes the table function: the given columns, then the metrics' names and values.
func tableColumns(columns []column) ([]duckdb.ColumnInfo, error) {
	var infos []duckdb.ColumnInfo
	for _, c := range slices.Concat(columns, textColumns("metric_names")) {
		kind, err := duckdb.NewTypeInfo(c.kind)
		if err != nil {
			return nil, err
		}
		infos = append(infos, duckdb.ColumnInfo{Name: c.name, T: kind})
	}
	number, err := duckdb.NewTypeInfo(duckdb.TYPE_DOUBLE)
	if err != nil {
		return nil, err
	}
	numbers, err := duckdb.NewListInfo(number)
	return append(infos, duckdb.ColumnInfo{Name: "metric_values", T: numbers}), err
}

// exportTable hands DuckDB an export's rows as it asks for them.
type exportTable struct {
	ctx     context.Context
	columns []duckdb.ColumnInfo
	rows    *exportCursor
}

func (t *exportTable) Init()                                {}
func (t *exportTable) ColumnInfos() []duckdb.ColumnInfo     { return t.columns }
func (t *exportTable) Cardinality() *duckdb.CardinalityInfo { return nil }

func (t *exportTable) FillRow(out duckdb.Row) (bool, error) {
	row, ok, err := t.rows.next(t.ctx)
	if !ok {
		return false, err
	}
	metricValues := make([]any, len(row.metrics.Values))
	for i, value := range row.metrics.Values {
		metricValues[i] = value
	}
	for i, value := range append(row.values, strings.Join(row.metrics.Names, nameSeparator), metricValues) {
		if err := out.SetRowValue(i, value); err != nil {
			return false, err
		}
	}
	return true, nil
}
