package artifact

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

// SourceRow gives the raw row that src locates in f, as indented JSON.
func SourceRow(f File, src result.Source) ([]byte, error) {
	var raw string
	var readErr error
	w := walker{want: place.mayHoldRows, visit: func(m *member) error {
		if raw == "" && (m.path == "" || m.path == src.File) {
			var table record.Table
			table, readErr = m.table()
			if readErr == nil {
				raw, readErr = rowText(table, src.Row)
			}
			return readErr
		}
		return nil
	}}
	err := w.walkStrictly(&f)
	switch {
	case raw != "":
	case err != nil:
		return nil, err
	default:
		return nil, fmt.Errorf("%s has no row %d in %s", f.Name, src.Row, src.File)
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, []byte(strings.TrimSpace(raw)), "", "  "); err != nil {
		return nil, fmt.Errorf("row %d of %s: %w", src.Row, src.File, err)
	}
	return indented.Bytes(), nil
}

func rowText(table record.Table, number int) (string, error) {
	if table.Raw != nil {
		return nth(table.Raw, number)
	}
	r, err := nth(table.Rows, number)
	if r == nil {
		return "", err
	}
	return r.JSON(), err
}

// nth gives the row with a number from 1, or the zero value.
func nth[Row any](rows iter.Seq2[Row, error], number int) (none Row, _ error) {
	for row, err := range rows {
		if number--; number == 0 || err != nil {
			return row, err
		}
	}
	return none, nil
}
