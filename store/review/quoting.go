package review

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable turns a run's own text into one line with no control characters,
// so that it cannot drive a terminal or break a table.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return ' '
		}
		return r
	}, text)
}

// Visible is Printable without the characters that a program reads and a person does not see.
func Visible(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, Printable(text))
}

// Shorten keeps the first characters of a longer text, and marks the cut.
func Shorten(text string, characters int) string {
	if utf8.RuneCountInString(text) > characters {
		return string([]rune(text)[:characters]) + "…"
	}
	return text
}

// Literal makes a run's own text safe in GitHub's Markdown. Inside a code span
// nothing is a mention, a link or markup; the characters that could end the
// span or its table cell give way to look-alikes.
func Literal(text string) string {
	return "`" + strings.NewReplacer("`", "ˋ", "|", "∣", "@", "＠", "<", "‹").Replace(Shorten(Printable(text), 400)) + " `"
}
