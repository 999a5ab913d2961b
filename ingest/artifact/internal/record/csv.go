package record

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
)

const (
	maxPreambleLines = 100
	maxLineBytes     = 1 << 20
)

// Content is what a column is known to hold.
type Content uint8

// The kinds of content.
const (
	// Unknown columns keep a doubtful number as text, as nothing depends on it.
	Unknown Content = iota
	// Words stay as written, even where they look like numbers.
	Words
	Figures
	// Counts have no decimals, and SmallFigures no thousands.
	Counts
	SmallFigures
)

// Columns tells ReadCSV what it cannot tell from the file.
type Columns struct {
	// IsHeader is given a line's cells as names without values.
	IsHeader func(Record) bool
	Holds    func(name string) Content
	// DecimalMark, if it is a point or a comma, settles every number that reads both ways.
	DecimalMark rune
	// Lenient serves files that were once read so: other columns settle such a number, and a second header is a row.
	Lenient bool
}

// sheet is a CSV file below its header.
type sheet struct {
	body       Text
	delimiter  rune
	headings   []string
	columns    []string
	holds      []Content
	styles     []numberStyle
	headerLine int
	// headerEnd is where the body starts in the file.
	headerEnd int
	// endsInLine is set if no newline ends the file.
	endsInLine bool
}

// ReadCSV reads the table under the first line that is a header, split at commas, semicolons,
// tabs or bars. Titles, comments and blank rows are passed over, and numbers lose their local spelling.
func ReadCSV(text Text, limits Limits, columns Columns) (Table, error) {
	text, err := withNewlines(text)
	if err != nil {
		return Table{}, err
	}
	top, endsInLine, err := surveyLines(text)
	if err != nil {
		return Table{}, err
	}
	s, err := findHeader(top, columns)
	if err != nil {
		return Table{}, err
	}
	s.body, s.endsInLine = text.from(s.headerEnd), endsInLine
	table, evidence, err := s.survey(limits, columns)
	if err == nil {
		table.MixedMarks, err = s.settleStyles(evidence, columns)
	}
	if err != nil {
		return Table{}, err
	}
	table.Rows = func(yield func(Record, error) bool) {
		err := s.each(func(_ int, cells []string) error {
			if !yield(s.record(cells), nil) {
				return errEnough
			}
			return nil
		})
		if unlessEnough(err) != nil {
			yield(nil, err)
		}
	}
	return table, nil
}

// withNewlines serves a file whose lines end in carriage returns alone.
func withNewlines(text Text) (Text, error) {
	hasNewlines := false
	err := text.scan(func(stretch string, _ bool) (int, error) {
		stretch = strings.TrimRight(stretch, "\n")
		if hasNewlines = strings.Contains(stretch, "\n"); hasNewlines {
			return 0, errEnough
		}
		return len(stretch), nil
	})
	if hasNewlines {
		return text, err
	}
	return text.rewritten(func(stretch string, _ bool) (string, int) {
		return strings.ReplaceAll(stretch, "\r", "\n"), len(stretch)
	}), err
}

// surveyLines refuses a line that is too long, and gives those among which the header may be.
func surveyLines(text Text) (top string, endsInLine bool, err error) {
	var lines []string
	err = text.scan(func(stretch string, isLast bool) (settled int, _ error) {
		for line := range strings.Lines(stretch) {
			if len(line) > maxLineBytes {
				return 0, &LimitError{What: "bytes in one line", Limit: maxLineBytes}
			}
			if endsInLine = !strings.HasSuffix(line, "\n"); endsInLine && !isLast {
				break
			}
			if settled += len(line); len(lines) < maxPreambleLines {
				lines = append(lines, line)
			}
		}
		return settled, nil
	})
	return strings.Join(lines, ""), endsInLine, err
}

func newReader(text io.Reader, delimiter rune) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma = delimiter
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	reader.TrimLeadingSpace = delimiter != '\t'
	return reader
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
	next, stop := iter.Pull2(iter.Seq2[string, error](s.body))
	defer stop()
	var unseen bytes.Buffer
	reader := newReader(io.TeeReader(&textReader{next: next}, &unseen), s.delimiter)
	reader.Comment = '#'
	line := s.headerLine + 1
	for {
		before := reader.InputOffset()
		cells, err := reader.Read()
		passed := unseen.Next(int(reader.InputOffset() - before))
		if err := s.eachMarked(passed, line, visit); err != nil {
			return err
		}
		line += bytes.Count(passed, []byte("\n"))
		var malformed *csv.ParseError
		if errors.As(err, &malformed) {
			return fmt.Errorf("line %d is not valid CSV: %w", s.headerLine+malformed.StartLine, malformed.Err)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && s.holdsData(cells) {
			start, _ := reader.FieldPos(0)
			err = visit(s.headerLine+start, cells)
		}
		if err != nil {
			return err
		}
	}
}

// eachMarked visits the full rows among the # lines that start a text. Each is parsed alone, as a comment may hold a stray quote.
func (s *sheet) eachMarked(text []byte, number int, visit func(line int, cells []string) error) error {
	for line := range bytes.Lines(text) {
		if line[0] != '#' && string(line) != "\n" && string(line) != "\r\n" {
			break
		}
		if cells, err := newReader(bytes.NewReader(line), s.delimiter).Read(); err == nil && s.holdsData(cells) {
			if err := visit(number, cells); err != nil {
				return err
			}
		}
		number++
	}
	return nil
}

// holdsData is false for blank rows, notes, totals of a few columns and repeats of the header.
func (s *sheet) holdsData(cells []string) bool {
	filled := 0
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			filled++
		}
	}
	repeatsHeader := slices.EqualFunc(cells, s.columns, func(cell, name string) bool { return Name(unguard(cell)) == name })
	if filled <= 1 || repeatsHeader {
		return false
	}
	if s.aside(cells) == "" {
		return true
	}
	fits := len(cells) <= len(s.columns) || strings.TrimSpace(strings.Join(cells[len(s.columns):], "")) == ""
	return 2*filled > len(s.columns) && fits && slices.ContainsFunc(cells[1:], isNumber)
}

var (
	numberedLabel = regexp.MustCompile(`^#(?:\d+\b| \d+$)`)
	totalLabel    = regexp.MustCompile(`(?i)^\s*(?:(?:grand |sub-?)?totals?|sum)[ :]*$`)
)

// aside says why a row's first cell sets it apart, or gives "".
func (s *sheet) aside(cells []string) string {
	label := strings.TrimSpace(cells[0])
	switch {
	case strings.HasPrefix(label, "#") && (!numberedLabel.MatchString(label) || s.holds[0] != Unknown):
		return "a # comments it out"
	case len(label) < len("grand totals : ") && totalLabel.MatchString(label):
		return fmt.Sprintf("it is labelled %q, so it sums up other rows", label)
	}
	return ""
}

// survey counts the rows, sees how each column writes numbers, and refuses a file that is out of shape.
func (s *sheet) survey(limits Limits, columns Columns) (Table, []numberEvidence, error) {
	table := Table{Headings: s.headings, Aside: map[int]string{}}
	evidence := make([]numberEvidence, len(s.columns))
	var shortLines, lastLine, lastShortLine int
	twins := s.twinColumns()
	err := s.each(func(line int, cells []string) error {
		table.Len++
		if table.Len > limits.Rows {
			return &LimitError{What: "rows", Limit: limits.Rows}
		}
		lastLine = line
		if why := s.aside(cells); why != "" {
			table.Aside[table.Len] = why
			return nil
		}
		if !columns.Lenient && isOtherHeader(cells, columns) {
			return fmt.Errorf("line %d starts another table, with other columns: give each table a file or a sheet of its own", line)
		}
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
			if cell != "" && s.holds[i] != Words {
				evidence[i].add(line, cell)
			}
		}
		return nil
	})
	if err == nil && table.Len > 1 && shortLines == 1 && lastShortLine == lastLine && s.endsInLine {
		err = fmt.Errorf("it is truncated: line %d ends before its last columns", lastLine)
	}
	return table, evidence, err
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

func (s *sheet) record(cells []string) Record {
	fields := make([]Field, 0, len(s.columns))
	for i, name := range s.columns {
		if name == "" {
			continue
		}
		field := Field{Name: name}
		if i < len(cells) && s.holds[i] == Words {
			field.Value = String(unguard(cells[i]))
		} else if i < len(cells) {
			field.Value = s.styles[i].plain(unguard(cells[i]))
		}
		fields = append(fields, field)
	}
	return New(fields)
}
