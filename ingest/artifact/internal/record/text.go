package record

import (
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// ErrBinary says that a file is not text in any encoding that Text reads.
var ErrBinary = errors.New("it holds NUL bytes, so it is corrupt or not a text file")

// Text gives a file as UTF-8 without a byte-order mark. It reads UTF-8, UTF-16
// with or without a mark, and Windows-1252.
func Text(content string) (string, error) {
	if source := encodingOf(content); source != nil {
		var err error
		content, err = source.NewDecoder().String(content)
		if err != nil {
			return "", ErrBinary
		}
	}
	// Joined files have a mark at the start of each, and DOS ends one with ^Z.
	content = strings.TrimRight(strings.ReplaceAll(strings.TrimPrefix(content, "\ufeff"), "\n\ufeff", "\n"), "\x1a")
	if strings.IndexByte(content, 0) >= 0 {
		return "", ErrBinary
	}
	return content, nil
}

func encodingOf(content string) encoding.Encoding {
	zeroAt := func(a, b int) bool { return len(content) > 3 && content[a] == 0 && content[b] != 0 }
	switch {
	case strings.HasPrefix(content, "\xff\xfe"), zeroAt(1, 0) && zeroAt(3, 2):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case strings.HasPrefix(content, "\xfe\xff"), zeroAt(0, 1) && zeroAt(2, 3):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case utf8.ValidString(content), strings.IndexByte(content, 0) >= 0:
		return nil
	}
	return charmap.Windows1252
}
