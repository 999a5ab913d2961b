package record

import (
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// ErrBinary says that a file is not text in any encoding that AsUTF8 reads.
var ErrBinary = errors.New("it holds NUL bytes, so it is corrupt or not a text file")

const byteOrderMark = "\ufeff"

// AsUTF8 gives a file as UTF-8 without a byte-order mark. It reads UTF-8, UTF-16
// with or without a mark, and Windows-1252.
func AsUTF8(text Text) (Text, error) {
	head, err := text.Head(4)
	if err != nil {
		return nil, err
	}
	if source := wideEncodingOf(head); source != nil {
		text = text.decoded(source)
	}
	isValid, hasNUL := true, false
	err = text.scan(func(stretch string, isLast bool) (int, error) {
		if !isLast {
			stretch = withoutCutRune(stretch)
		}
		isValid = isValid && utf8.ValidString(stretch)
		hasNUL = hasNUL || strings.IndexByte(stretch, 0) >= 0
		return len(stretch), nil
	})
	switch {
	case err != nil:
		return nil, err
	case hasNUL:
		return nil, ErrBinary
	case !isValid:
		text = text.decoded(charmap.Windows1252)
	}
	if head, err = text.Head(len(byteOrderMark)); head == byteOrderMark {
		text = text.from(len(byteOrderMark))
	}
	return text.rewritten(withoutMarks), err
}

func wideEncodingOf(head string) encoding.Encoding {
	zeroAt := func(a, b int) bool { return len(head) > 3 && head[a] == 0 && head[b] != 0 }
	switch {
	case strings.HasPrefix(head, "\xff\xfe"), zeroAt(1, 0) && zeroAt(3, 2):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case strings.HasPrefix(head, "\xfe\xff"), zeroAt(0, 1) && zeroAt(2, 3):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

func withoutCutRune(stretch string) string {
	for at := len(stretch) - 1; at >= max(len(stretch)-utf8.UTFMax, 0); at-- {
		if utf8.RuneStart(stretch[at]) && !utf8.FullRuneInString(stretch[at:]) {
			return stretch[:at]
		}
	}
	return stretch
}

func (t Text) decoded(source encoding.Encoding) Text {
	return t.rewritten(func(stretch string, isLast bool) (string, int) {
		const mostGrowth = 3
		out := make([]byte, mostGrowth*len(stretch))
		// These decoders replace what is invalid, so they stop only at a character that is cut.
		written, settled, _ := source.NewDecoder().Transform(out, []byte(stretch), isLast)
		return string(out[:written]), settled
	})
}

// withoutMarks drops the mark that each of some joined files starts with, and the ^Z with which DOS ends one.
func withoutMarks(stretch string, isLast bool) (string, int) {
	stretch = strings.TrimRight(stretch, "\x1a")
	if at := strings.LastIndexByte(stretch, '\n'); !isLast && at >= 0 && strings.HasPrefix(byteOrderMark, stretch[at+1:]) {
		stretch = stretch[:at]
	}
	return strings.ReplaceAll(stretch, "\n"+byteOrderMark, "\n"), len(stretch)
}
