package record

import (
	"fmt"
	"iter"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"
)

// LimitError says that a file holds more than the limits allow.
type LimitError struct {
	What  string
	Limit int
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("it is past the limit of %d %s", e.Limit, e.What)
}

var jsonStart = regexp.MustCompile(`^(?:\s|(?://|#|\x60{3})[^\n]*\n|/\*(?s:.*?)\*/)*(?:\{|\[\s*(?:[^\pL\s]|null|$))`)

// TellingSize is how much of a text LooksLikeJSON needs.
const TellingSize = 4096

// LooksLikeJSON reports whether text opens, after any comments, an object or array.
func LooksLikeJSON(text string) bool {
	return jsonStart.MatchString(text[:min(len(text), TellingSize)])
}

// Parse gives the value of valid JSON text.
func Parse(raw string) Value {
	parsed := gjson.Parse(raw)
	return valueOf(&parsed)
}

// ReadJSON reads one object, an array of them, or JSON Lines. It accepts bare
// NaN and Infinity, comments, code fences and trailing commas. An object that only wraps
// arrays under the given names gives their elements, and is held whole, as any one row is.
func ReadJSON(text Text, limits Limits, wrappers ...string) (Table, error) {
	s, err := splitValid(text, limits)
	if err != nil {
		return Table{}, err
	}
	table := Table{Len: s.rows, First: s.first, Raw: s.again}
	if s.values == 1 && !s.isArray {
		rows := unwrap(s.first, wrappers, limits.Rows+1)
		table = Table{Len: len(rows), First: rows[0], Raw: func(yield func(string, error) bool) {
			for _, raw := range rows {
				if !yield(raw, nil) {
					return
				}
			}
		}}
	}
	if table.Len > limits.Rows {
		return Table{}, &LimitError{What: "rows", Limit: limits.Rows}
	}
	table.Rows = parsedAhead(table.Raw)
	return table, nil
}

// parsedAhead parses the next batch of rows on another core while the caller reads the last.
func parsedAhead(rows iter.Seq2[string, error]) iter.Seq2[Record, error] {
	const batchSize = 32
	return func(yield func(Record, error) bool) {
		var batch []string
		wait := func() []Record { return nil }
		advance := func() bool {
			ready := wait()
			wait, batch = startParsing(batch), nil
			return !slices.ContainsFunc(ready, func(r Record) bool { return !yield(r, nil) })
		}
		for raw, err := range rows {
			if err != nil {
				yield(nil, err)
				return
			}
			if batch = append(batch, raw); len(batch) == batchSize && !advance() {
				return
			}
		}
		if advance() {
			advance()
		}
	}
}

// startParsing hands a panic to the goroutine that waits, which may be able to recover from it.
func startParsing(rows []string) (wait func() []Record) {
	records := make([]Record, len(rows))
	panicked := make(chan any, 1)
	go func() {
		defer func() { panicked <- recover() }()
		for i, raw := range rows {
			records[i] = Parse(raw).Record()
		}
	}()
	return func() []Record {
		if cause := <-panicked; cause != nil {
			panic(cause)
		}
		return records
	}
}

// unwrap gives the rows of a file that is one object, up to a number.
func unwrap(raw string, wrappers []string, most int) []string {
	var rows []string
	outer := Parse(raw).Record()
	for _, name := range wrappers {
		inner := outer.Get(name)
		if !inner.IsArray() || !inner.First().IsObject() {
			continue
		}
		for item := range inner.Items() {
			if len(rows) == most {
				return rows
			}
			rows = append(rows, rowText(item))
		}
	}
	if rows == nil {
		return []string{raw}
	}
	return rows
}

func rowText(item Value) string {
	if item.IsObject() {
		return item.raw
	}
	return item.JSON()
}
