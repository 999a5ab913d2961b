// Package words writes the small pieces of English that notices and pages share.
package words

import (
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
