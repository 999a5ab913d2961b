package artifact

import (
	"bytes"
	"encoding/json"
	"fmt"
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
				raw = rowText(table, src.Row)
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

func rowText(table record.Table, number int) string {
	if number < 1 || number > table.Len {
		return ""
	}
	if table.Raw != nil {
		return table.Raw[number-1]
	}
	for r := range table.Rows {
		number--
		if number == 0 {
			return r.JSON()
		}
	}
	return ""
}
