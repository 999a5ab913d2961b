package record

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// numberStyle is the set of ways in which a cell or a column may write numbers.
type numberStyle uint8

const (
	decimalPoint numberStyle = 1 << iota
	decimalComma
	eitherStyle = decimalPoint | decimalComma
)

var (
	pointNumber = regexp.MustCompile(`^[+-]?(?:\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d+)?(?:[eE][+-]?\d+)?$`)
	commaNumber = regexp.MustCompile(`^[+-]?(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?(?:[eE][+-]?\d+)?$`)
	// Spaces and apostrophes group thousands in either style.
	spacedNumber = regexp.MustCompile(`^[+-]?\d{1,3}(?:[ '’\x{a0}\x{202f}\x{2009}]\d{3})+(?:[.,]\d+)?$`)
	groupMarks   = strings.NewReplacer(" ", "", "'", "", "’", "", "\u00a0", "", "\u202f", "", "\u2009", "")
)

// stylesOf gives the styles in which a cell with a point or a comma is a
// number, and the cell without spaces between thousands.
func stylesOf(cell string) (numberStyle, string) {
	if cell == "" || !strings.ContainsRune("0123456789+-.,", rune(cell[0])) {
		return 0, cell
	}
	whole, fraction, hasPoint := strings.Cut(cell, ".")
	if allDigits(whole) && allDigits(fraction) && len(fraction) != 3 {
		if hasPoint {
			return decimalPoint, cell
		}
		return 0, cell
	}
	if spacedNumber.MatchString(cell) {
		cell = groupMarks.Replace(cell)
	}
	var styles numberStyle
	if strings.ContainsAny(cell, ".,") {
		if pointNumber.MatchString(cell) {
			styles |= decimalPoint
		}
		if commaNumber.MatchString(cell) {
			styles |= decimalComma
		}
	}
	return styles, cell
}

func allDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return true
}

// plain rewrites a number with a decimal point and no grouping. The column's
// style settles a cell such as 1,024 that reads both ways. Without one it stays text.
func (column numberStyle) plain(cell string) Value {
	styles, cell := stylesOf(cell)
	if styles == eitherStyle {
		styles = column
	}
	switch styles {
	case decimalPoint:
		return String(strings.ReplaceAll(cell, ",", ""))
	case decimalComma:
		return String(strings.ReplaceAll(strings.ReplaceAll(cell, ".", ""), ",", "."))
	case eitherStyle:
		return Value{raw: cell, kind: text}
	}
	return String(cell)
}

// numberEvidence gathers what the cells of one column show of its style.
type numberEvidence struct {
	// seen holds the styles of the cells that read in one way only.
	seen numberStyle
	// marks holds, of the other cells, the style in which each is a decimal.
	marks     numberStyle
	doubt     string
	doubtLine int
	// fractional is set if one of them would not be whole as a decimal.
	fractional bool
}

func (e *numberEvidence) add(line int, cell string) {
	styles, _ := stylesOf(cell)
	if styles != eitherStyle {
		e.seen |= styles
		return
	}
	if e.doubt == "" {
		e.doubt, e.doubtLine = cell, line
	}
	e.fractional = e.fractional || !strings.HasSuffix(cell, "000")
	if strings.Contains(cell, ",") {
		e.marks |= decimalComma
	} else {
		e.marks |= decimalPoint
	}
}

// usualStyles go with a separator. Tabs and bars go with either.
var usualStyles = map[rune]numberStyle{',': decimalPoint, ';': decimalComma}

// style settles a column's doubtful cells, and gives eitherStyle where nothing can.
func (e *numberEvidence) style(delimiter rune, holds Content) numberStyle {
	usual := usualStyles[delimiter]
	grouping := eitherStyle &^ e.marks
	switch {
	case e.seen == eitherStyle, e.seen == 0 && e.marks == eitherStyle:
		return eitherStyle
	case e.seen != 0 && e.marks == usual && e.seen != usual:
		return eitherStyle // the separator says decimals, and a neighbour thousands
	case e.seen != 0:
		return e.seen
	case holds == Counts && (e.fractional || grouping == usual && delimiter == ','):
		return grouping
	case holds == SmallFigures, e.marks == usual:
		return e.marks
	}
	return eitherStyle
}

// AmbiguousError says that a column's numbers read in two ways.
type AmbiguousError struct {
	Column, Cell string
	Line         int
}

func (e *AmbiguousError) Error() string {
	return fmt.Sprintf("line %d has %s under %.60q, which may be a decimal or thousands", e.Line, e.Cell, e.Column)
}

var markedStyles = map[rune]numberStyle{'.': decimalPoint, ',': decimalComma}

// settleStyles gives each column its style, and refuses figures that could be read in two ways. See Table.MixedMarks.
func (s *sheet) settleStyles(evidence []numberEvidence, columns Columns) (mixed []string, err error) {
	var pooled numberStyle
	for _, e := range evidence {
		pooled |= e.seen
	}
	for i, e := range evidence {
		switch {
		case e.doubt == "":
		case markedStyles[columns.DecimalMark] != 0:
			s.styles[i] = markedStyles[columns.DecimalMark]
		case columns.Lenient && s.delimiter == ',' && e.marks == decimalPoint && e.seen != decimalComma:
			s.styles[i] = decimalPoint
		case columns.Lenient && (pooled == decimalPoint || pooled == decimalComma):
			s.styles[i] = pooled
		case columns.Lenient:
			return nil, &AmbiguousError{Column: s.headings[i], Cell: e.doubt, Line: e.doubtLine}
		default:
			s.styles[i] = e.style(s.delimiter, s.holds[i])
			if s.holds[i] == Unknown {
				continue
			}
			if s.styles[i] == eitherStyle {
				return nil, &AmbiguousError{Column: s.headings[i], Cell: e.doubt, Line: e.doubtLine}
			}
			if other := s.columnInStyle(evidence, eitherStyle&^s.styles[i]); other >= 0 && e.seen == 0 && s.holds[i] == Figures {
				mixed = []string{s.headings[i], s.headings[other]}
			}
		}
	}
	return mixed, nil
}

// columnInStyle gives the last known column whose cells show one style, or -1.
func (s *sheet) columnInStyle(evidence []numberEvidence, style numberStyle) int {
	for i, e := range slices.Backward(evidence) {
		if s.holds[i] != Unknown && e.seen == style {
			return i
		}
	}
	return -1
}
