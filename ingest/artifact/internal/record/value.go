package record

import (
	"bytes"
	"encoding/json"
	"iter"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/text/unicode/norm"
)

type kind uint8

const (
	null kind = iota
	blank
	literal // a JSON number or boolean
	text
	object
	array
)

// Value is one JSON value or CSV cell. The zero value is absent.
type Value struct {
	raw    string
	number float64
	// fields is set for an object that was parsed with its row.
	fields  *Record
	kind    kind
	numeric bool
	// isCompact is set for an object whose text JSON wrote.
	isCompact bool
}

// String makes a value of text, which also reads as a number if it spells one.
func String(raw string) Value {
	trimmed := strings.TrimSpace(raw)
	if trimmed != "" && trimmed[0] >= utf8.RuneSelf {
		trimmed = strings.Replace(norm.NFKC.String(trimmed), "−", "-", 1)
	}
	if spellsNothing(trimmed) {
		return Value{raw: raw, kind: blank}
	}
	v := Value{raw: raw, kind: text}
	if strings.Trim(trimmed, "0123456789+-.eE") == "" {
		number, err := strconv.ParseFloat(trimmed, 64)
		v.number = number
		v.numeric = err == nil
	}
	return v
}

func spellsNothing(text string) bool {
	if len(text) > len("-infinity") {
		return false
	}
	switch strings.ToLower(text) {
	case "", "-", "–", "—", "null", "nan", "na", "n/a", "#n/a", `\n`, "inf", "-inf", "infinity", "-infinity":
		return true
	}
	return false
}

// Number makes a value of a number, absent unless it is finite.
func Number(number float64) Value {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return Value{}
	}
	return Value{raw: strconv.FormatFloat(number, 'f', -1, 64), number: number, kind: literal, numeric: true}
}

// Bool makes a value of a boolean.
func Bool(truth bool) Value { return Value{raw: strconv.FormatBool(truth), kind: literal} }

// Object makes a value of a row.
func Object(r Record) Value { return Value{raw: r.JSON(), kind: object, isCompact: true} }

func valueOf(parsed *gjson.Result) Value {
	switch {
	case parsed.Type == gjson.String:
		return String(parsed.Str)
	case parsed.Type == gjson.Null || math.IsInf(parsed.Num, 0):
		return Value{}
	case parsed.Type != gjson.JSON:
		return Value{raw: parsed.Raw, number: parsed.Num, kind: literal, numeric: parsed.Type == gjson.Number}
	case parsed.IsArray():
		return Value{raw: parsed.Raw, kind: array}
	}
	return Value{raw: parsed.Raw, kind: object}
}

// Absent reports whether the value is missing, null, blank or a spelling of NaN.
func (v Value) Absent() bool { return v.kind <= blank }

// IsObject reports whether the value is a JSON object.
func (v Value) IsObject() bool { return v.kind == object }

// IsArray reports whether the value is a JSON array.
func (v Value) IsArray() bool { return v.kind == array }

// Text gives a scalar without the space around it, and "" for anything else.
func (v Value) Text() string {
	if v.kind != text && v.kind != literal {
		return ""
	}
	return strings.TrimSpace(v.raw)
}

// Lower gives Text in lower case.
func (v Value) Lower() string { return strings.ToLower(v.Text()) }

// Keyword gives Text without full-width letters or a closing full stop.
func (v Value) Keyword() string {
	return strings.TrimRightFunc(norm.NFKC.String(v.Text()), func(r rune) bool { return r == '.' || unicode.IsSpace(r) })
}

// Verbatim gives a string exactly, and any other value as it was written.
func (v Value) Verbatim() string { return v.raw }

// Float gives a finite number, quoted or not.
func (v Value) Float() (float64, bool) { return v.number, v.numeric }

// Int gives a whole number from 0 up to 2⁵³.
func (v Value) Int() (int64, bool) {
	if !v.numeric || v.number < 0 || v.number >= 1<<53 || v.number != math.Trunc(v.number) {
		return 0, false
	}
	return int64(v.number), true
}

// Bool reads true and false, quoted or not, in any letter case.
func (v Value) Bool() (truth, ok bool) {
	word := v.Text()
	truth = strings.EqualFold(word, "true")
	return truth, truth || strings.EqualFold(word, "false")
}

// True reports whether Bool gives true.
func (v Value) True() bool {
	truth, _ := v.Bool()
	return truth
}

// Record gives an object's fields, and nil for any other value.
func (v Value) Record() Record {
	// Nested objects are read more than once. Those of a huge row are not kept, to bound memory.
	return v.record(len(v.raw) <= 64<<10)
}

// Outline is Record for a caller that will seldom look inside a field.
func (v Value) Outline() Record { return v.record(false) }

func (v Value) record(keepsNested bool) Record {
	if v.kind != object {
		return nil
	}
	if v.fields != nil {
		return *v.fields
	}
	var onStack [160]Field
	fields := onStack[:0]
	gjson.Parse(v.raw).ForEach(func(key, value gjson.Result) bool {
		field := Field{Name: Name(key.Str), Value: valueOf(&value)}
		if keepsNested && field.IsObject() {
			field.fields = new(field.Record())
		}
		fields = append(fields, field)
		return true
	})
	return New(fields)
}

// At follows names through nested objects.
func (v Value) At(path ...string) Value {
	for _, name := range path {
		v = v.Record().Get(name)
	}
	return v
}

// Items yields an array's elements, or else the value itself unless it is null.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.kind == array {
			gjson.Parse(v.raw).ForEach(func(_, item gjson.Result) bool { return yield(valueOf(&item)) })
		} else if v.kind != null {
			yield(v)
		}
	}
}

// First gives the first of Items.
func (v Value) First() Value {
	for item := range v.Items() {
		return item
	}
	return Value{}
}

// Unquoted gives the object or array that a string holds as JSON text, and
// any other value as it is.
func (v Value) Unquoted(maxDepth int) Value {
	if v.kind != text || !LooksLikeJSON(v.raw) {
		return v
	}
	s, err := splitValid(TextOf(v.raw), Limits{Depth: maxDepth, Rows: 1})
	if err != nil || s.values != 1 {
		return v
	}
	raw, _ := s.lastValue() // the text is in memory
	return Parse(raw)
}

// JSON writes the value on one line.
func (v Value) JSON() string { return string(v.appendJSON(nil)) }

func (v Value) appendJSON(to []byte) []byte {
	switch {
	case v.kind == null:
		return append(to, "null"...)
	case v.kind == blank, v.kind == text:
		return appendQuoted(to, v.raw)
	case v.kind == literal, v.isCompact:
		return append(to, v.raw...)
	}
	compact := bytes.NewBuffer(to)
	if err := json.Compact(compact, []byte(v.raw)); err != nil {
		return append(to, "null"...)
	}
	return compact.Bytes()
}
