// Package words writes the small pieces of English that notices and pages share.
package words

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/review"
)

// Number writes a figure as a review does.
func Number(value float64) string { return review.Number(value) }

// Plural gives "1 curve" or "3 curves".
func Plural(n int, noun string) string { return review.Plural(n, noun) }

// Capital raises the first letter, if that is ASCII.
func Capital(text string) string {
	if text == "" || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// Sentence writes an error's message as a page says it.
func Sentence(message string) string { return strings.TrimSuffix(Capital(message), ".") + "." }

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	return strings.Join(lists.Keep(parts, func(part string) bool { return part != "" }), separator)
}

// Rough writes a figure as Number does or, if it is thin, with ≈ and two digits.
func Rough(value float64, thin bool) string {
	if !thin {
		return Number(value)
	}
	digits := strconv.FormatFloat(value, 'e', 1, 64)
	rounded, _ := strconv.ParseFloat(digits, 64) // it reads what it wrote
	if rounded >= 10 || rounded < 1e-4 {
		return "≈" + Number(rounded)
	}
	return "≈" + strconv.FormatFloat(rounded, 'f', 1-int(math.Floor(math.Log10(rounded)+1e-9)), 64)
}

// Dollars is Rough for a price.
func Dollars(value float64, thin bool) string {
	if digits, isRough := strings.CutPrefix(Rough(value, thin), "≈"); isRough {
		return "≈$" + digits
	}
	return "$" + Number(value)
}

// Times writes a ratio: 1.46×, 12× or, if it is thin, ≈1.5×.
func Times(ratio float64, thin bool) string {
	switch {
	case thin:
		return Rough(ratio, true) + "×"
	case ratio < 2:
		return fmt.Sprintf("%.2f×", ratio)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", ratio), ".0") + "×"
}

// List gives "A, B and C".
func List(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}
