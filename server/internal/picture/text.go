package picture

import (
	"strings"
	"sync"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	imagefont "golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"gonum.org/v1/plot/font"
)

// typeface is a size and a weight of the one font, which is built in.
type typeface struct {
	size float64
	bold bool
}

var (
	titleFont    = typeface{size: 22, bold: true}
	subtitleFont = typeface{size: 15}
	textFont     = typeface{size: 13}
	labelFont    = typeface{size: 12.5, bold: true}
	smallFont    = typeface{size: 12}
)

var loadFonts = sync.OnceValues(func() (regular, bold *opentype.Font) {
	// They are part of the binary, so they parse.
	regular, _ = opentype.Parse(liberationsansregular.TTF)
	bold, _ = opentype.Parse(liberationsansbold.TTF)
	return regular, bold
})

func (t typeface) face() font.Face {
	regular, bold := loadFonts()
	face := font.Face{Font: font.Font{Size: font.Length(t.size)}, Face: regular}
	if t.bold {
		face.Face, face.Font.Weight = bold, imagefont.WeightBold
	}
	return face
}

func (t typeface) width(text string) float64 {
	face := t.face()
	return float64(face.Width(text))
}

// plain turns what XML cannot hold, or a line cannot show, into spaces.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}

// fit cuts text short, with a mark, to fit some room.
func (t typeface) fit(text string, room float64) string {
	const mostLetters = 400
	letters := []rune(plain(text))
	if len(letters) <= mostLetters && t.width(string(letters)) <= room {
		return string(letters)
	}
	letters = letters[:min(len(letters), mostLetters)]
	for len(letters) > 0 && t.width(string(letters)+"…") > room {
		letters = letters[:len(letters)-1-len(letters)/30]
	}
	return string(letters) + "…"
}

// wrap breaks text into at most so many lines, the last of which may be cut short.
func (t typeface) wrap(text string, room float64, most int) []string {
	var lines []string
	words := strings.Fields(plain(text))
	for len(words) > 0 {
		n := 1
		for n < len(words) && (len(lines) == most-1 || t.width(strings.Join(words[:n+1], " ")) <= room) {
			n++
		}
		lines = append(lines, t.fit(strings.Join(words[:n], " "), room))
		words = words[n:]
	}
	return lines
}
