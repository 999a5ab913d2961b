package record

import (
	"errors"
	"slices"
	"strings"
)

// ErrNoHeader says that no line near the top of a file is a known header.
var ErrNoHeader = errors.New("it has no header line with known column names")

// HeaderError is ErrNoHeader for a file that looks like a table all the same.
type HeaderError struct{ Headings []string }

func (e *HeaderError) Error() string { return ErrNoHeader.Error() }
func (e *HeaderError) Unwrap() error { return ErrNoHeader }

// findHeader takes a line that starts with # for the header only if no other is one before the rows begin.
func findHeader(top string, columns Columns) (*sheet, error) {
	text := top
	var marked *sheet
	var widest []string
	for number := 1; text != ""; number++ {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		bare := strings.TrimPrefix(line, "#")
		for _, delimiter := range ",;\t|" {
			cells, err := newReader(strings.NewReader(bare), delimiter).Read()
			if err != nil || len(cells) > maxFields {
				continue
			}
			s := newSheet(cells, columns)
			s.headerEnd, s.delimiter, s.headerLine = len(top)-len(text), delimiter, number
			isHeader := columns.IsHeader(s.record(nil))
			isMarked := bare != line || slices.ContainsFunc(s.headings, func(cell string) bool { return strings.HasPrefix(cell, "# ") })
			switch named := s.namedHeadings(); {
			case marked != nil && delimiter == marked.delimiter && !isHeader && s.hasNumber() && marked.holdsData(cells):
				return marked, nil
			case isHeader && !isMarked:
				return s, nil
			case isHeader:
				marked = s
			case len(named) > 1 && len(named) >= len(widest):
				widest = named
			}
		}
	}
	switch {
	case marked != nil:
		return marked, nil
	case widest != nil:
		return nil, &HeaderError{Headings: widest}
	}
	return nil, ErrNoHeader
}

func newSheet(cells []string, columns Columns) *sheet {
	s := &sheet{styles: make([]numberStyle, len(cells))}
	for _, cell := range cells {
		name := Name(unguard(cell))
		s.headings = append(s.headings, strings.Clone(unguard(cell)))
		s.columns = append(s.columns, name)
		s.holds = append(s.holds, columns.Holds(name))
	}
	return s
}

func (s *sheet) hasNumber() bool { return slices.ContainsFunc(s.headings, isNumber) }

func isNumber(cell string) bool { return decimalPoint.plain(strings.TrimSpace(cell)).numeric }

// namedHeadings gives the cells that are not blank, or none if one is a number, as in a row of data.
func (s *sheet) namedHeadings() []string {
	if s.hasNumber() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.headings), func(cell string) bool { return cell == "" })
}

// isOtherHeader is true of a line below the header that names columns too.
func isOtherHeader(cells []string, columns Columns) bool {
	if slices.ContainsFunc(cells, isNumber) {
		return false
	}
	known := slices.DeleteFunc(newSheet(cells, columns).holds, func(holds Content) bool { return holds == Unknown })
	return len(known) > 1
}
