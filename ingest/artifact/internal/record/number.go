package record

import (
	"fmt"
	"regexp"
	"strings"
)

// numberStyle is the set of ways in which a cell or a file may write numbers.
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

// plain rewrites a number with a decimal point and no grouping. The file's
// style settles a cell such as 1,024 that reads both ways.
func (file numberStyle) plain(cell string) string {
	styles, cell := stylesOf(cell)
	if styles == eitherStyle {
		styles = file
	}
	switch styles {
	case decimalPoint:
		return strings.ReplaceAll(cell, ",", "")
	case decimalComma:
		return strings.ReplaceAll(strings.ReplaceAll(cell, ".", ""), ",", ".")
	}
	return cell
}

// numberEvidence gathers what a file's cells show of its style.
type numberEvidence struct {
	seen      numberStyle
	doubt     string
	doubtLine int
}

func (e *numberEvidence) add(line int, cell string) {
	switch styles, _ := stylesOf(cell); {
	case styles != eitherStyle:
		e.seen |= styles
	case e.doubt == "" || strings.Contains(cell, ",") && !strings.Contains(e.doubt, ","):
		e.doubt = cell
		e.doubtLine = line
	}
}

func (e *numberEvidence) style(delimiter rune) (numberStyle, error) {
	switch {
	case e.seen == decimalPoint || e.seen == decimalComma:
		return e.seen, nil
	case e.doubt == "", e.seen == 0 && delimiter == ',' && !strings.Contains(e.doubt, ","):
		return decimalPoint, nil
	}
	return 0, fmt.Errorf("line %d has %s, which may be a decimal or thousands: "+
		"save the file with decimal points and no thousands separators", e.doubtLine, e.doubt)
}
