package result

import (
	"fmt"
	"strconv"
	"strings"
)

// Cell writes a value for a CSV file. An absent value is blank. Text that a
// spreadsheet would run as a formula gets a leading apostrophe, which an import
// takes off again.
func Cell(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case *float64:
		if v == nil {
			return ""
		}
		return Cell(*v)
	case float64:
		return string(appendNumber(nil, v))
	case int:
		return strconv.Itoa(v)
	case string:
		if v != "" && strings.ContainsRune("=+-@\t\r'", rune(v[0])) {
			return "'" + v
		}
		return v
	}
	return fmt.Sprint(value)
}
