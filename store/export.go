package store

import (
	"bufio"
	"context"
	"encoding/csv"
	"encoding/json"
	"io"
	"maps"
	"slices"

	"github.com/curvehouse/curvehouse/store/result"
)

// ExportCSV streams the chosen rows, with a column for each of their metrics.
func (v *View) ExportCSV(ctx context.Context, w io.Writer, f ExportFilter) error {
	rows := v.exportRows(f)
	if err := spendOnRows(ctx, rows.mostRows); err != nil {
		return err
	}
	metricNames, err := v.exportedMetricNames(ctx, f)
	if err != nil {
		return err
	}
	var record []string
	for _, c := range f.columns() {
		record = append(record, c.name)
	}
	for _, name := range metricNames {
		record = append(record, result.Cell(name))
	}
	out := csv.NewWriter(w)
	if err := out.Write(record); err != nil {
		return err
	}
	err = rows.each(ctx, func(row exportedRow) error {
		record = record[:0]
		for _, value := range row.values {
			record = append(record, result.Cell(value))
		}
		// Both lists of names are sorted, so one pass pairs them.
		next := 0
		for _, name := range metricNames {
			cell := ""
			if next < len(row.metrics.Names) && row.metrics.Names[next] == name {
				cell = result.Cell(row.metrics.Values[next])
				next++
			}
			record = append(record, cell)
		}
		return out.Write(record)
	})
	out.Flush()
	if err != nil {
		return err
	}
	return out.Error()
}

// exportedMetricNames lists, in order, every metric that a chosen row has.
func (v *View) exportedMetricNames(ctx context.Context, f ExportFilter) ([]string, error) {
	seen := map[string]bool{}
	var previous []string
	note := func(names []string) {
		if !slices.Equal(names, previous) {
			for _, name := range names {
				seen[name] = true
			}
			previous = names
		}
	}
	for _, batch := range v.exportRows(f).unread {
		packs, err := v.store.readPacks(ctx, batch.ids)
		if err != nil {
			return nil, err
		}
		for _, p := range packs {
			for i := range p.points {
				if !p.points[i].Retracted {
					note(p.points[i].Metrics.Names)
				}
			}
			for i := range p.evals {
				note(p.evals[i].Metrics.Names)
			}
		}
	}
	return slices.Sorted(maps.Keys(seen)), nil
}

// ExportJSON streams the chosen rows as one array, a row on each line.
func (v *View) ExportJSON(ctx context.Context, w io.Writer, f ExportFilter) error {
	rows := v.exportRows(f)
	if err := spendOnRows(ctx, rows.mostRows); err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 64<<10)
	columns := f.columns()
	separator := "\n"
	_, _ = out.WriteString("[") // Flush reports a failure
	var line []byte
	err := rows.each(ctx, func(row exportedRow) (err error) {
		line = append(line[:0], separator...)
		separator = ",\n"
		line, err = row.appendJSON(line, columns)
		if err != nil {
			return err
		}
		_, err = out.Write(line)
		return err
	})
	if err != nil {
		return err
	}
	_, _ = out.WriteString("\n]\n")
	return out.Flush()
}

// appendJSON writes the object by hand, which keeps the columns in their order.
// BenchmarkRowJSON shows it to be several times as fast as encoding/json on a map.
func (row exportedRow) appendJSON(out []byte, columns []column) ([]byte, error) {
	out = append(out, '{')
	for i, value := range row.values {
		if text, ok := value.(string); ok && columns[i].holdsJSON {
			value = json.RawMessage(text)
		}
		encoded, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		out = result.AppendJSONString(out, columns[i].name)
		out = append(out, ':')
		out = append(out, encoded...)
		out = append(out, ',')
	}
	out = append(out, `"metrics":`...)
	out = row.metrics.AppendJSON(out, nil)
	return append(out, '}'), nil
}

// ExportParquet writes the chosen rows as one Parquet file.
func (v *View) ExportParquet(ctx context.Context, w io.Writer, f ExportFilter) error {
	return viaFile(w, func(path string) error {
		db, err := v.openExported(ctx, f)
		if err != nil {
			return err
		}
		defer db.Close()
		_, err = db.ExecContext(ctx, "COPY exported TO "+quote(path)+" ("+parquetOptions(exportRowGroup)+")")
		return err
	})
}
