// Package words writes figures the same way in a review and in a finding.
package words

import (
	"math"
	"strconv"
	"strings"
)

// Plural gives "1 curve" or "3 curves".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(float64(n)) + " " + noun + "s"
}

// Number writes a figure for people: about four digits, thousands separated.
func Number(v float64) string {
	size := math.Abs(v)
	if size != 0 && (size < 1e-4 || size >= 1e15) {
		return strconv.FormatFloat(v, 'g', 3, 64)
	}
	decimals := 0
	if v != math.Trunc(v) {
		decimals = min(max(3-int(math.Floor(math.Log10(size))), 0), 6)
		if size < 100 {
			decimals--
		}
	}
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(size, 'f', decimals, 64), ".")
	for at := len(whole) - 3; at > 0; at -= 3 {
		whole = whole[:at] + "," + whole[at:]
	}
	if v < 0 {
		whole = "−" + whole
	}
	if fraction == "" {
		return whole
	}
	return whole + "." + fraction
}
