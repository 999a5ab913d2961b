package record

import "strings"

// repair turns what Python and editors write into JSON, keeping line numbers.
// Of a stretch that is not the last, it settles what comes before the last bracket.
func repair(text string, isLast bool) (repaired string, settled int) {
	var out strings.Builder
	var copied, settledOut int
	replace := func(from, to int, with string) int {
		if copied == 0 {
			out.Grow(len(text))
		}
		out.WriteString(text[copied:from])
		out.WriteString(with)
		copied = to
		return to - 1
	}
	for i := 0; i < len(text); i++ {
		switch rest := text[i:]; text[i] {
		case '"':
			i = stringEnd(text, i)
		case '{', '}', '[', ']':
			settled, settledOut = i+1, out.Len()+i+1-copied
		case '#', '/', '`':
			if size := commentSize(rest); size > 0 {
				i = replace(i, i+size, strings.Repeat("\n", strings.Count(rest[:size], "\n")))
			}
		case ',':
			if closesNext(rest[1:]) {
				i = replace(i, i+1, "")
			}
		case 'N', 'I', '-':
			for _, word := range [...]string{"NaN", "Infinity", "-Infinity"} {
				if strings.HasPrefix(rest, word) {
					i = replace(i, i+len(word), "null")
				}
			}
		}
	}
	repaired = text
	if copied > 0 {
		out.WriteString(text[copied:])
		repaired = out.String()
	}
	if isLast {
		return repaired, len(text)
	}
	return repaired[:settledOut], settled
}

func commentSize(text string) int {
	switch {
	case strings.HasPrefix(text, "/*"):
		inside, _, _ := strings.Cut(text[2:], "*/")
		return min(len(inside)+4, len(text))
	case strings.HasPrefix(text, "//"), strings.HasPrefix(text, "#"), strings.HasPrefix(text, "```"):
		line, _, _ := strings.Cut(text, "\n")
		return len(line)
	}
	return 0
}

func closesNext(text string) bool {
	for {
		text = strings.TrimLeft(text, " \t\r\n")
		size := commentSize(text)
		if size == 0 {
			return strings.HasPrefix(text, "}") || strings.HasPrefix(text, "]")
		}
		text = text[size:]
	}
}
