package record

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func inPieces(content string, size int) Text {
	return func(yield func(string, error) bool) {
		for piece := range slices.Chunk([]byte(content), size) {
			if !yield(string(piece), nil) {
				return
			}
		}
	}
}

var twoColumns = Columns{IsHeader: func(r Record) bool { return r.Has("a") }, Holds: func(string) Content { return Unknown }}

// readings spells all that the readers make of a file.
func readings(file Text) []string {
	text, err := AsUTF8(file)
	if err != nil {
		return []string{err.Error()}
	}
	whole, _ := text.Head(1 << 20)
	tail, _ := text.Tail(3)
	word, _ := text.Word()
	said := []string{whole, tail, fmt.Sprint(word == "", word == "null")}
	note := func(table Table, err error) {
		if said = append(said, fmt.Sprint(err)); err != nil {
			return
		}
		said = append(said, fmt.Sprint(table.Len, table.First, table.Aside))
		for r, err := range table.Rows {
			said = append(said, fmt.Sprint(r.JSON(), err))
		}
	}
	note(ReadJSON(text, roomy, "a"))
	note(ReadCSV(text, roomy, twoColumns))
	return said
}

var (
	fileStarts = []string{"", "[", "[", `{"a":[`, "a,b\n", "a,b\n", "a;b\r", "\ufeff[", "\xff\xfe"}
	fileParts  = []string{
		`{"a":1}`, `{"a":1},`, `{"b":"é\"],"},`, `{"a":[NaN,{"c":-Infinity,}]}`, "null", ",", "[", "]", "{", "}", ":", `"`, `\`,
		"/* ]\n */", "/*", "// [\n", "```\n", "1,2\n", "1,2\n", "#3,4\n", "# a \" note\n", "\"x\ny\",5\n", "6;7\r", "total,8\n", "9",
		" ", "\n", "\r\n", "\n\ufeff", "\x1a", "\xf1", "\u2003", "=\xd8", "\x01\xde", "a\x00",
	}
	fileEnds = []string{"", "]", "{}]", "{}]}", "\x1a"}
)

func drawFile(t *rapid.T) string {
	parts := rapid.SliceOfN(rapid.SampledFrom(fileParts), 0, 8).Draw(t, "parts")
	return rapid.SampledFrom(fileStarts).Draw(t, "start") + strings.Join(parts, "") + rapid.SampledFrom(fileEnds).Draw(t, "end")
}

func TestAFileReadsAlikeWhereverItIsCut(t *testing.T) {
	rt.Check(t, 3000, func(t *rapid.T) {
		file := drawFile(t)
		rt.Same(t, readings(TextOf(file)), readings(inPieces(file, rapid.IntRange(1, 9).Draw(t, "size"))))
	})
}

func TestRowsSayWhenTheFileCannotBeReadAgain(t *testing.T) {
	gone := errors.New("the disk has gone")
	for content, read := range map[string]func(Text) (Table, error){
		"[{},{}]":         func(text Text) (Table, error) { return ReadJSON(text, roomy) },
		"a,b\n1,2\n3,4\n": func(text Text) (Table, error) { return ReadCSV(text, roomy, twoColumns) },
	} {
		var fault error
		table, err := read(func(yield func(string, error) bool) { yield(content, fault) })
		rt.OK(t, err)
		fault = gone
		for _, err = range table.Rows {
			continue
		}
		rt.Same(t, true, errors.Is(err, gone))
	}
}
