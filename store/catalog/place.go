package catalog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// place leads to a value in a catalog file. A step is a member's name, or an item's position, "key" or own text.
type place []string

// anyStep is a step that matches every member and item.
const anyStep = "\x00"

func (p place) to(steps ...string) place { return slices.Concat(p, steps) }

func position(n int) string { return anyStep + strconv.Itoa(n) }

// find gives where the deepest value on the way to a place starts, and how many steps lead there.
// Of two such values it takes the later, which is the one in force.
func (p place) find(within gjson.Result) (offset, depth int) {
	offset = within.Index
	if len(p) == 0 || within.Type != gjson.JSON {
		return offset, 0
	}
	n := 0
	within.ForEach(func(name, value gjson.Result) bool {
		matches := within.IsObject() && strings.EqualFold(name.Str, p[0])
		if within.IsArray() {
			matches = p[0] == position(n) || p[0] == value.Get("key").Str && value.IsObject() || p[0] == value.Str && !value.IsObject()
		}
		n++
		if matches || p[0] == anyStep {
			if at, steps := p[1:].find(value); steps+1 >= depth {
				offset, depth = at, steps+1
			}
		}
		return true
	})
	return offset, depth
}

// fault is a mistake in a catalog file.
type fault struct {
	error
	// at lists where it may stand, likeliest first, and offset counts bytes from the start of that value.
	at     []place
	offset int
}

func faultAt(at place, format string, args ...any) fault {
	return fault{error: fmt.Errorf(format, args...), at: []place{at}}
}

// line gives the line of the first place that the file has, or else of the value nearest to the likeliest.
func (f fault) line(file []byte) int {
	root := gjson.ParseBytes(file)
	offset, _ := f.at[0].find(root)
	for _, at := range f.at {
		if start, depth := at.find(root); depth == len(at) {
			offset = start
			break
		}
	}
	return lineAt(file, offset+f.offset)
}

func lineAt(file []byte, offset int) int {
	return 1 + bytes.Count(file[:max(min(offset, len(file)), 0)], []byte("\n"))
}

// withLines words a file's faults, each after its line.
func withLines(file []byte, err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var each []error
		for _, one := range joined.Unwrap() {
			each = append(each, withLines(file, one))
		}
		return errors.Join(each...)
	}
	if f, ok := errors.AsType[fault](err); ok {
		return fmt.Errorf("catalog: line %d: %w", f.line(file), err)
	}
	return fmt.Errorf("catalog: %w", err)
}

// checkSyntax makes sure that a file is one JSON value, in which places can be found.
func checkSyntax(file []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(file))
	err := decoder.Decode(new(json.RawMessage))
	offset := len(bytes.TrimRight(file, " \t\r\n"))
	rest := bytes.TrimSpace(file[decoder.InputOffset():])
	switch syntax, ok := errors.AsType[*json.SyntaxError](err); {
	case ok:
		offset = int(syntax.Offset) - 1
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the file ends before its closing brace")
	case len(rest) > 0:
		offset, err = offset-len(rest), errors.New("there is text after the closing brace")
	default:
		return nil
	}
	return fmt.Errorf("catalog: line %d: %w", lineAt(file, offset), err)
}

// decodeStrict reads the value at a place, and refuses a field that it does not know.
func decodeStrict[T any](at place, data []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimSpace(data)))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil {
		return nil
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		f := faultAt(at, "found a JSON %s where %s belongs", wrong.Value, kindOf(wrong.Type))
		if field := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]; field != "" {
			f.error = fmt.Errorf("%s: %w", strings.ToLower(field), f.error)
		}
		f.offset = int(wrong.Offset) - 1
		return f
	}
	// The decoder gives an unknown field neither a type of error nor an offset.
	text := strings.TrimPrefix(err.Error(), "json: ")
	name, _ := strconv.Unquote(strings.TrimPrefix(text, "unknown field "))
	return fault{error: errors.New(text), at: []place{at.to(name), at.to(anyStep, name)}}
}

func kindOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	}
	return "a number"
}
