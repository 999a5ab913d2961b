package store

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

// sqlType is a column's type. The driver's values alone do not tell a UUID from a BLOB, or a DATE from a TIMESTAMP.
type sqlType struct {
	name string
	// parts holds the fields of a struct or a union, a map's "key" and "value", or a list's "item".
	parts map[string]sqlType
}

// parseType reads a type as the driver spells it: MAP(UUID, STRUCT("a" DATE[], "b" DECIMAL(4,1)))[3].
func parseType(text string) sqlType {
	text = strings.TrimSpace(text)
	if strings.HasSuffix(text, "]") {
		return sqlType{name: "LIST", parts: map[string]sqlType{"item": parseType(text[:strings.LastIndex(text, "[")])}}
	}
	name, inside, _ := strings.Cut(strings.TrimSuffix(text, ")"), "(")
	t := sqlType{name: name, parts: map[string]sqlType{}}
	switch name {
	case "MAP":
		key, value := cutOutside(inside, ',')
		t.parts["key"], t.parts["value"] = parseType(key), parseType(value)
	case "STRUCT", "UNION":
		for inside != "" {
			var field string
			field, inside = cutOutside(inside, ',')
			quoted, fieldType := cutOutside(strings.TrimSpace(field), ' ')
			t.parts[strings.ReplaceAll(quoted[1:len(quoted)-1], `""`, `"`)] = parseType(fieldType)
		}
	}
	return t
}

// cutOutside cuts at the first separator that is in no quotes or parentheses.
func cutOutside(text string, separator rune) (before, after string) {
	depth, quoted := 0, false
	for i, r := range text {
		switch {
		case r == '"':
			quoted = !quoted
		case quoted:
		case r == '(':
			depth++
		case r == ')':
			depth--
		case r == separator && depth == 0:
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}

// signed is a negative value that JSON can hold only as a string. It is nobody's text, so a CSV file need not guard it.
type signed string

func withSign(text string) any {
	if strings.HasPrefix(text, "-") {
		return signed(text)
	}
	return text
}

// plain turns a value of the driver's into one that JSON can write, in a spelling that DuckDB reads back.
func (t sqlType) plain(value any) any {
	switch v := value.(type) {
	case duckdb.OrderedMap:
		object := map[string]any{}
		for i, key := range v.Keys() {
			object[fmt.Sprint(t.parts["key"].plain(key))] = t.parts["value"].plain(v.Values()[i])
		}
		return object
	case map[string]any:
		for key := range v {
			v[key] = t.parts[key].plain(v[key])
		}
	case []any:
		for i := range v {
			v[i] = t.parts["item"].plain(v[i])
		}
	case duckdb.Union:
		return t.parts[v.Tag].plain(v.Value)
	case duckdb.Decimal:
		if near := v.Float64(); strconv.FormatFloat(near, 'f', -1, 64) == v.String() {
			return near
		}
		return json.Number(v.String())
	case float32:
		short, _ := strconv.ParseFloat(strconv.FormatFloat(float64(v), 'g', -1, 32), 64) // 0.1, and not 0.10000000149011612
		return plainFloat(short)
	case float64:
		return plainFloat(v)
	case duckdb.Bit:
		return v.String()
	case duckdb.Interval:
		return withSign(intervalText(v))
	case time.Time:
		return withSign(t.timeText(v))
	case []byte:
		if t.name == "UUID" {
			return new(duckdb.UUID(v)).String()
		}
		return blobText(v)
	}
	return value
}

func plainFloat(v float64) any {
	switch {
	case math.IsNaN(v):
		return "NaN"
	case math.IsInf(v, 1):
		return "Infinity"
	case math.IsInf(v, -1):
		return signed("-Infinity")
	}
	return v
}

func (t sqlType) timeText(v time.Time) string {
	// DuckDB keeps infinity as the greatest count of a type's unit.
	count, greatest, layout := v.UnixMicro(), int64(math.MaxInt64), time.RFC3339Nano
	switch t.name {
	case "TIME":
		return v.Format("15:04:05.999999")
	case "TIMETZ":
		return v.Format("15:04:05.999999-07:00")
	case "DATE":
		count, greatest, layout = v.Unix()/(24*60*60), math.MaxInt32, time.DateOnly
	case "TIMESTAMP_S":
		count = v.Unix()
	case "TIMESTAMP_MS":
		count = v.UnixMilli()
	case "TIMESTAMP_NS":
		count = v.UnixNano()
	}
	switch count {
	case greatest:
		return "infinity"
	case -greatest:
		return "-infinity"
	}
	return v.UTC().Format(layout)
}

func intervalText(v duckdb.Interval) string {
	var parts []string
	add := func(count int32, unit string) {
		if count != 1 && count != -1 {
			unit += "s"
		}
		if count != 0 {
			parts = append(parts, fmt.Sprint(count, " ", unit))
		}
	}
	add(v.Months/12, "year")
	add(v.Months%12, "month")
	add(v.Days, "day")
	if v.Micros != 0 || parts == nil {
		sign, micros := "", uint64(v.Micros)
		if v.Micros < 0 {
			sign, micros = "-", -micros
		}
		const hour = 3600e6
		parts = append(parts, fmt.Sprintf("%s%02d:%s", sign, micros/hour, time.UnixMicro(int64(micros%hour)).UTC().Format("04:05.999999")))
	}
	return strings.Join(parts, " ")
}

func blobText(data []byte) string {
	var text strings.Builder
	for _, b := range data {
		if b < ' ' || b > '~' || b == '\\' || b == '\'' || b == '"' {
			fmt.Fprintf(&text, `\x%02X`, b)
		} else {
			text.WriteByte(b)
		}
	}
	return text.String()
}
