package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// splitter cuts JSON into rows, one at a time: its top-level objects, and the elements of its top-level arrays.
type splitter struct {
	text   Text
	limits Limits
	// yield takes the rows of a text that is known to be valid. Without it, they are checked.
	yield func(string, error) bool

	// values counts those at the top level.
	values, rows int
	first        string
	// offset is where the stretch in hand starts in the text.
	offset int
	topValue
}

// topValue is the top-level value that is being read, or else the last.
type topValue struct {
	start, end      int
	isOpen, isArray bool
	// isBroken is told only once the brackets close, as a limit or a truncation explains more.
	isBroken bool
	elements int
	// fields counts the colons between its own brackets.
	fields int
}

// splitValid checks and counts the rows, repairing the text only if it must.
func splitValid(text Text, limits Limits) (*splitter, error) {
	s := &splitter{text: text, limits: limits}
	err := text.scan(s.read)
	if err != nil && !errors.As(err, new(*LimitError)) {
		s = &splitter{text: text.rewritten(repair), limits: limits}
		err = s.text.scan(s.read)
	}
	return s, err
}

// again yields the rows that were counted.
func (s *splitter) again(yield func(string, error) bool) {
	second := &splitter{text: s.text, limits: s.limits, yield: yield}
	if err := s.text.scan(second.read); err != nil {
		yield("", err)
	}
}

func (s *splitter) lastValue() (string, error) { return s.text.from(s.start).Head(s.end - s.start) }

func (s *splitter) read(stretch string, isLast bool) (at int, err error) {
	for at < len(stretch) {
		size, err := s.step(stretch[at:], s.offset+at)
		if err != nil {
			return 0, err
		}
		if size == 0 {
			break
		}
		at += size
	}
	if isLast && s.isOpen {
		return 0, fmt.Errorf("the JSON is truncated: it ends at line %d before its brackets close", s.text.lineAt(s.offset+len(stretch)))
	}
	s.offset += at
	return at, nil
}

// step reads the row, or the byte between rows, that starts a text. It gives the size of that, or 0 if the text ends first.
func (s *splitter) step(text string, offset int) (size int, err error) {
	if c := text[0]; !s.isOpen {
		switch {
		case c <= ' ' || c == ',':
			return 1, nil
		case c != '{' && c != '[':
			return 0, fmt.Errorf("line %d has text outside any JSON object", s.text.lineAt(offset))
		}
		if s.topValue = (topValue{start: offset, isOpen: true, isArray: c == '['}); s.isArray {
			return 1, nil
		}
	}
	end, err := s.rowEnd(text)
	if end < 0 {
		return 0, err
	}
	row, closes := text[:end+1], text[end] != ','
	if s.isArray {
		row = strings.Trim(text[:end], " \t\r\n")
		s.isBroken = s.isBroken || text[end] == '}'
	}
	if isEmptyArray := row == "" && closes && s.elements == 0; !isEmptyArray {
		err = s.take(row)
	}
	if closes && err == nil {
		err = s.close(offset + end + 1)
	}
	return end + 1, err
}

func (s *splitter) take(row string) error {
	s.rows++
	s.elements++
	if s.isBroken = s.isBroken || s.yield == nil && !gjson.Valid(row); s.isBroken {
		return nil
	}
	if s.rows == 1 {
		s.first = rowText(Parse(row))
	}
	if s.yield != nil && !s.yield(rowText(Parse(row)), nil) {
		return errEnough
	}
	return nil
}

func (s *splitter) close(end int) error {
	s.isOpen, s.end = false, end
	if s.values++; s.values > s.limits.Rows {
		return &LimitError{What: "rows", Limit: s.limits.Rows}
	}
	if s.isBroken {
		return s.syntaxError()
	}
	return nil
}

var structural = [256]bool{'{': true, '}': true, '[': true, ']': true, '"': true, ':': true, ',': true}

// rowEnd finds the comma or bracket that ends the row at the start of a text, or gives -1.
// It checks nesting before anything recursive sees the row.
func (s *splitter) rowEnd(text string) (int, error) {
	fieldCounts := append(make([]int, 0, 8), s.fields) // one for each open bracket
	start := 0
	if !s.isArray {
		start = 1 // the object's own bracket
	}
	for i := start; i < len(text); i++ {
		if !structural[text[i]] {
			continue
		}
		switch c, depth := text[i], len(fieldCounts); {
		case c == '"':
			i = stringEnd(text, i)
		case c == ':':
			if fieldCounts[depth-1]++; fieldCounts[depth-1] > maxFields {
				return -1, &LimitError{What: "fields in one object", Limit: maxFields}
			}
		case c == '{' || c == '[':
			if depth == s.limits.Depth {
				return -1, &LimitError{What: "levels of JSON nesting", Limit: s.limits.Depth}
			}
			fieldCounts = append(fieldCounts, 0)
		case depth == 1 && (c != ',' || s.isArray):
			s.fields = fieldCounts[0]
			return i, nil
		case c != ',':
			fieldCounts = fieldCounts[:depth-1]
		}
	}
	return -1, nil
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

func (s *splitter) syntaxError() error {
	// Explaining takes a copy, which a huge file is not worth.
	const explainable = 16 << 20
	if s.end-s.start < explainable {
		value, err := s.lastValue()
		if err != nil {
			return err
		}
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(value), new(struct{}))); ok {
			return fmt.Errorf("line %d is not valid JSON: %w", s.text.lineAt(s.start+int(syntax.Offset)), syntax)
		}
	}
	return fmt.Errorf("the value that starts on line %d is not valid JSON", s.text.lineAt(s.start))
}
