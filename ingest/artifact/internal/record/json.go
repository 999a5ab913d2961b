package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"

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

// LooksLikeJSON reports whether text opens, after any comments, an object or array.
func LooksLikeJSON(text string) bool { return jsonStart.MatchString(text[:min(len(text), 4096)]) }

// Parse gives the value of valid JSON text.
func Parse(raw string) Value {
	parsed := gjson.Parse(raw)
	return valueOf(&parsed)
}

// ReadJSON reads one object, an array of them, or JSON Lines. It accepts bare
// NaN and Infinity, comments, code fences and trailing commas. An object that only wraps
// arrays under the given names gives their elements.
func ReadJSON(text string, limits Limits, wrappers ...string) (Table, error) {
	values, err := splitValid(text, limits)
	if err != nil {
		return Table{}, err
	}
	if len(values) == 1 && values[0][0] == '{' {
		values = unwrap(values[0], wrappers)
	}
	var rows []string
	for _, raw := range values {
		for item := range Parse(raw).Items() {
			if len(rows) == limits.Rows {
				return Table{}, &LimitError{What: "rows", Limit: limits.Rows}
			}
			if !item.IsObject() {
				item.raw = item.JSON()
			}
			rows = append(rows, item.raw)
		}
	}
	return Table{Len: len(rows), Raw: rows, Rows: parsedAhead(rows)}, nil
}

// parsedAhead parses the next batch of rows on another core while the caller reads the last.
func parsedAhead(rows []string) iter.Seq[Record] {
	const batchSize = 32
	start := func(at int) <-chan []Record {
		parsed := make(chan []Record, 1)
		go func() {
			var batch []Record
			for _, raw := range rows[min(at, len(rows)):min(at+batchSize, len(rows))] {
				batch = append(batch, Parse(raw).Record())
			}
			parsed <- batch
		}()
		return parsed
	}
	return func(yield func(Record) bool) {
		next := start(0)
		for at := 0; at < len(rows); at += batchSize {
			batch := <-next
			next = start(at + batchSize)
			for _, r := range batch {
				if !yield(r) {
					return
				}
			}
		}
	}
}

func unwrap(raw string, wrappers []string) []string {
	var arrays []string
	outer := Parse(raw).Record()
	for _, name := range wrappers {
		if inner := outer.Get(name); inner.IsArray() && inner.First().IsObject() {
			arrays = append(arrays, inner.raw)
		}
	}
	if arrays == nil {
		return []string{raw}
	}
	return arrays
}

// splitValid gives the top-level values, repairing the text only if it must.
func splitValid(text string, limits Limits) ([]string, error) {
	values, err := split(text, limits)
	if err != nil && !errors.As(err, new(*LimitError)) {
		return split(repair(text), limits)
	}
	return values, err
}

var structural = [256]bool{'{': true, '}': true, '[': true, ']': true, '"': true, ':': true}

// split checks nesting before anything recursive sees the text.
func split(text string, limits Limits) ([]string, error) {
	var values []string
	var fieldCounts []int // one for each open bracket
	start := 0
	for i := 0; i < len(text); i++ {
		if !structural[text[i]] && len(fieldCounts) > 0 {
			continue
		}
		c := text[i]
		depth := len(fieldCounts)
		switch {
		case c == '{' || c == '[':
			if depth == limits.Depth {
				return nil, &LimitError{What: "levels of JSON nesting", Limit: limits.Depth}
			}
			if depth == 0 {
				start = i
			}
			fieldCounts = append(fieldCounts, 0)
		case depth == 0:
			if c > ' ' && c != ',' {
				return nil, fmt.Errorf("line %d has text outside any JSON object", lineAt(text, i))
			}
		case c == '"':
			i = stringEnd(text, i)
		case c == ':':
			fieldCounts[depth-1]++
			if fieldCounts[depth-1] > maxFields {
				return nil, &LimitError{What: "fields in one object", Limit: maxFields}
			}
		case c == '}' || c == ']':
			fieldCounts = fieldCounts[:depth-1]
			if depth > 1 {
				continue
			}
			if len(values) == limits.Rows {
				return nil, &LimitError{What: "rows", Limit: limits.Rows}
			}
			if !gjson.Valid(text[start : i+1]) {
				return nil, syntaxError(text, start, i+1)
			}
			values = append(values, text[start:i+1])
		}
	}
	if len(fieldCounts) > 0 {
		return nil, fmt.Errorf("the JSON is truncated: it ends at line %d before its brackets close", lineAt(text, len(text)))
	}
	return values, nil
}

// stringEnd gives the position of the quote that closes the one at open.
func stringEnd(text string, open int) int {
	for i := open + 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i
		}
	}
	return len(text) - 1
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

func syntaxError(text string, start, end int) error {
	// Explaining takes a copy, which a huge file is not worth.
	const explainable = 16 << 20
	var syntax *json.SyntaxError
	if end-start < explainable && errors.As(json.Unmarshal([]byte(text[start:end]), new(struct{})), &syntax) {
		return fmt.Errorf("line %d is not valid JSON: %w", lineAt(text, start+int(syntax.Offset)), syntax)
	}
	return fmt.Errorf("the value that starts on line %d is not valid JSON", lineAt(text, start))
}

// repair turns what Python and editors write into JSON, keeping line numbers.
func repair(text string) string {
	var out strings.Builder
	copied := 0
	replace := func(from, to int, with string) int {
		if copied == 0 {
			out.Grow(len(text))
		}
		out.WriteString(text[copied:from])
		out.WriteString(with)
		copied = to
		return to - 1
	}
	for i := 0; i < len(text); i++ {
		switch rest := text[i:]; text[i] {
		case '"':
			i = stringEnd(text, i)
		case '#', '/', '`':
			if size := commentSize(rest); size > 0 {
				i = replace(i, i+size, strings.Repeat("\n", strings.Count(rest[:size], "\n")))
			}
		case ',':
			if closesNext(rest[1:]) {
				i = replace(i, i+1, "")
			}
		case 'N', 'I', '-':
			for _, word := range [...]string{"NaN", "Infinity", "-Infinity"} {
				if strings.HasPrefix(rest, word) {
					i = replace(i, i+len(word), "null")
				}
			}
		}
	}
	if copied == 0 {
		return text
	}
	out.WriteString(text[copied:])
	return out.String()
}

func commentSize(text string) int {
	switch {
	case strings.HasPrefix(text, "/*"):
		inside, _, _ := strings.Cut(text[2:], "*/")
		return min(len(inside)+4, len(text))
	case strings.HasPrefix(text, "//"), strings.HasPrefix(text, "#"), strings.HasPrefix(text, "```"):
		line, _, _ := strings.Cut(text, "\n")
		return len(line)
	}
	return 0
}

func closesNext(text string) bool {
	for {
		text = strings.TrimLeft(text, " \t\r\n")
		size := commentSize(text)
		if size == 0 {
			return strings.HasPrefix(text, "}") || strings.HasPrefix(text, "]")
		}
		text = text[size:]
	}
}
