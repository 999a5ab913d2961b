package store

import (
	"bufio"
	"context"
	"database/sql/driver"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/store/result"
)

// ExportFilter chooses the rows of an export. An empty field passes everything.
type ExportFilter struct {
	Evals                              bool
	Models, Hardware, Frameworks, Runs []string
	State                              result.State
	// From and To are days, both included.
	From, To string
}

func allows(list []string, value string) bool { return len(list) == 0 || slices.Contains(list, value) }

func (f *ExportFilter) columns() []string {
	columns := pointColumns
	if f.Evals {
		columns = evalColumns
	}
	return append(strings.Fields("id run_id state date run_url run_started_at append_only evals_only credit"), columns...)
}

// eachExported visits the chosen rows, oldest run first, with values in the
// order of columns. It holds a few packs at a time and leaves the cache alone.
func (v *View) eachExported(ctx context.Context, f ExportFilter, visit func([]driver.Value, result.Metrics) error) error {
	for _, run := range slices.Backward(v.newestFirst) {
		if !allows(f.Runs, run.ID) || f.State != "" && run.State != f.State || run.Date < f.From || f.To != "" && run.Date > f.To {
			continue
		}
		var ids []int64
		for _, ref := range v.runs[run.ID].packs {
			if at := ref.shelf; at.evals == f.Evals && allows(f.Models, at.Model) && allows(f.Hardware, at.Hardware) && allows(f.Frameworks, at.Framework) {
				ids = append(ids, ref.id)
			}
		}
		var started driver.Value
		if !run.StartedAt.IsZero() {
			started = run.StartedAt.UTC().Format(time.RFC3339)
		}
		head := []driver.Value{nil, run.ID, string(run.State), orNull(run.Date), orNull(run.AttemptURL()), started, run.AppendOnly, run.EvalsOnly, orNull(run.Credit)}
		for batch := range slices.Chunk(ids, 200) {
			packs, err := v.store.readPacks(ctx, batch)
			if err != nil {
				return err
			}
			for _, id := range batch {
				for _, row := range packs[id].flatten() {
					if row.retracted {
						continue
					}
					head[0] = strconv.FormatInt(row.id, 10)
					if err := visit(slices.Concat(head, row.values), row.metrics); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

// ExportCSV streams the chosen rows, with a column for each of their metrics.
func (v *View) ExportCSV(ctx context.Context, w io.Writer, f ExportFilter) error {
	seen := map[string]bool{}
	var last []string
	err := v.eachExported(ctx, f, func(_ []driver.Value, m result.Metrics) error {
		if !slices.Equal(m.Names, last) {
			for _, name := range m.Names {
				seen[name] = true
			}
			last = m.Names
		}
		return nil
	})
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(seen))
	out := csv.NewWriter(w)
	record := f.columns()
	for _, name := range names {
		record = append(record, result.Cell(name))
	}
	if err := out.Write(record); err != nil {
		return err
	}
	err = v.eachExported(ctx, f, func(values []driver.Value, m result.Metrics) error {
		record = record[:0]
		for _, value := range values {
			record = append(record, result.Cell(value))
		}
		next := 0
		for _, name := range names {
			if record = append(record, ""); next < len(m.Names) && m.Names[next] == name {
				record[len(record)-1] = result.Cell(m.Values[next])
				next++
			}
		}
		return out.Write(record)
	})
	if out.Flush(); err != nil {
		return err
	}
	return out.Error()
}

// ExportJSON streams the chosen rows as one array, a row on each line.
func (v *View) ExportJSON(ctx context.Context, w io.Writer, f ExportFilter) error {
	out, columns, separator := bufio.NewWriterSize(w, 64<<10), f.columns(), "\n"
	fmt.Fprint(out, "[")
	var line []byte
	err := v.eachExported(ctx, f, func(values []driver.Value, m result.Metrics) error {
		line = append(append(line[:0], separator...), '{')
		for i, value := range values {
			if text, ok := value.(string); ok && (columns[i] == "facts" || columns[i] == "workers") {
				value = json.RawMessage(text)
			}
			encoded, err := json.Marshal(value)
			if err != nil {
				return err
			}
			line = append(append(append(line, `"`+columns[i]+`":`...), encoded...), ',')
		}
		line, separator = append(m.AppendJSON(append(line, `"metrics":`...), nil), '}'), ",\n"
		_, err := out.Write(line)
		return err
	})
	if err != nil {
		return err
	}
	fmt.Fprint(out, "\n]\n")
	return out.Flush()
}
