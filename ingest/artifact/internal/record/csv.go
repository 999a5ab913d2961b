package record

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// ErrNoHeader says that no line near the top of a file is a known header.
var ErrNoHeader = errors.New("it has no header line with known column names")

const (
	maxPreambleLines = 100
	maxLineBytes     = 1 << 20
)

// Columns tells ReadCSV what it cannot tell from the file.
type Columns struct {
	// IsHeader is given a line's cells as names without values.
	IsHeader func(Record) bool
	// IsText is true of a column whose cells stay as written, even like numbers.
	IsText func(name string) bool
}

// sheet is a CSV file below its header.
type sheet struct {
	body       string
	delimiter  rune
	columns    []string
	isText     []bool
	headerLine int
}

// ReadCSV reads the table under the first line that is a header, split at
// commas, semicolons, tabs or bars. Titles, comments, totals and blank rows are passed
// over, and numbers lose their local spelling.
func ReadCSV(text string, limits Limits, columns Columns) (Table, error) {
	if !strings.Contains(strings.TrimRight(text, "\n"), "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	for line := range strings.Lines(text) {
		if len(line) > maxLineBytes {
			return Table{}, &LimitError{What: "bytes in one line", Limit: maxLineBytes}
		}
	}
	s, err := findHeader(text, columns)
	if err != nil {
		return Table{}, err
	}
	count, style, err := s.survey(limits)
	if err != nil {
		return Table{}, err
	}
	return Table{Len: count, Rows: func(yield func(Record) bool) {
		// The survey has read the same text without an error.
		_ = s.each(func(_ int, cells []string) error {
			if !yield(s.record(cells, style)) {
				return io.EOF
			}
			return nil
		})
	}}, nil
}

func newReader(text string, delimiter rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = delimiter
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	reader.TrimLeadingSpace = delimiter != '\t'
	return reader
}

func findHeader(text string, columns Columns) (*sheet, error) {
	for number := 1; number <= maxPreambleLines && text != ""; number++ {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		for _, delimiter := range ",;\t|" {
			cells, err := newReader(strings.TrimPrefix(line, "#"), delimiter).Read()
			if err != nil || len(cells) > maxFields {
				continue
			}
			s := &sheet{body: text, delimiter: delimiter, headerLine: number}
			for _, cell := range cells {
				name := Name(unguard(cell))
				s.columns = append(s.columns, name)
				s.isText = append(s.isText, columns.IsText(name))
			}
			if columns.IsHeader(s.record(nil, decimalPoint)) {
				return s, nil
			}
		}
	}
	return nil, ErrNoHeader
}

// unguard removes the apostrophe that keeps a spreadsheet from running text.
func unguard(cell string) string {
	cell = strings.TrimSpace(cell)
	if len(cell) > 1 && cell[0] == '\'' && strings.ContainsRune("=+-@\t\r'", rune(cell[1])) {
		return cell[1:]
	}
	return cell
}

// each visits the lines that hold data.
func (s *sheet) each(visit func(line int, cells []string) error) error {
	reader := newReader(s.body, s.delimiter)
	reader.Comment = '#'
	for {
		cells, err := reader.Read()
		var malformed *csv.ParseError
		if errors.As(err, &malformed) {
			return fmt.Errorf("line %d is not valid CSV: %w", s.headerLine+malformed.StartLine, malformed.Err)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && s.holdsData(cells) {
			line, _ := reader.FieldPos(0)
			err = visit(s.headerLine+line, cells)
		}
		if err != nil {
			return err
		}
	}
}

// holdsData is false for blank rows, one-cell notes, totals and repeats of the header.
func (s *sheet) holdsData(cells []string) bool {
	filled := 0
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			filled++
		}
	}
	repeatsHeader := slices.EqualFunc(cells, s.columns, func(cell, name string) bool { return Name(unguard(cell)) == name })
	isTotal := strings.EqualFold(strings.Trim(cells[0], " :"), "total")
	return filled > 1 && !repeatsHeader && !isTotal && !strings.HasPrefix(cells[0], "#")
}

// survey counts the rows, finds how they write numbers, and refuses a file
// that could be read in two ways.
func (s *sheet) survey(limits Limits) (count int, style numberStyle, err error) {
	var evidence numberEvidence
	var shortLines, lastLine, lastShortLine int
	twins := s.twinColumns()
	err = s.each(func(line int, cells []string) error {
		count++
		if count > limits.Rows {
			return &LimitError{What: "rows", Limit: limits.Rows}
		}
		lastLine = line
		if len(cells) < len(s.columns) && s.columns[len(cells)] != "" {
			shortLines++
			lastShortLine = line
		}
		for i, cell := range cells {
			cell = strings.TrimSpace(cell)
			if cell != "" && i >= len(s.columns) {
				return fmt.Errorf("line %d has more cells than the header has columns: quote text and numbers that hold a %q",
					line, s.delimiter)
			}
			if first, repeated := twins[i]; repeated && strings.TrimSpace(cells[first]) != cell {
				return fmt.Errorf("two columns are named %.60q and line %d gives them different values: remove one", s.columns[i], line)
			}
			if cell != "" && !s.isText[i] {
				evidence.add(line, cell)
			}
		}
		return nil
	})
	if err != nil {
		return 0, 0, err
	}
	if count > 1 && shortLines == 1 && lastShortLine == lastLine && !strings.HasSuffix(s.body, "\n") {
		return 0, 0, fmt.Errorf("it is truncated: line %d ends before its last columns", lastLine)
	}
	style, err = evidence.style(s.delimiter)
	return count, style, err
}

// twinColumns maps each column that repeats a name to the first of that name.
func (s *sheet) twinColumns() map[int]int {
	twins := map[int]int{}
	first := map[string]int{}
	for i, name := range s.columns {
		if at, seen := first[name]; !seen {
			first[name] = i
		} else if name != "" {
			twins[i] = at
		}
	}
	return twins
}

func (s *sheet) record(cells []string, style numberStyle) Record {
	fields := make([]Field, 0, len(s.columns))
	for i, name := range s.columns {
		if name == "" {
			continue
		}
		field := Field{Name: name}
		if i < len(cells) && s.isText[i] {
			field.Value = String(unguard(cells[i]))
		} else if i < len(cells) {
			field.Value = String(style.plain(unguard(cells[i])))
		}
		fields = append(fields, field)
	}
	return New(fields)
}
