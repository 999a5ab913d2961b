// Package record reads JSON and CSV files, as programs write them and as
// people save them, into rows of named values. It knows nothing of benchmarks.
package record

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/text/unicode/norm"
)

// Field is one named value of a row.
type Field struct {
	Name string
	Value
}

// Record is a row's fields, sorted by name. Names are in lower case, with
// underscores for spaces. Its methods never change it.
type Record []Field

// Table is the rows of one file.
type Table struct {
	Len int
	// Rows yields nil for an element that is not an object. Its only error is that the file could not be read again.
	Rows iter.Seq2[Record, error]
	// Raw yields each row's text when the file is JSON, and First is the first of them.
	Raw   iter.Seq2[string, error]
	First string
	// Headings are a CSV file's, as written.
	Headings []string
	// Aside says, by its number from 1, why a row of a CSV file is no row like the others.
	Aside map[int]string
	// MixedMarks names a column that only the separator settled, and then one that has the other decimal mark.
	MixedMarks []string
}

// Limits bound what one file may hold.
type Limits struct{ Depth, Rows int }

const maxFields = 10_000

// Name spells a key or a column heading as a Record does.
func Name(text string) string {
	for i := range len(text) {
		if c := text[i]; c <= ' ' || c >= 0x80 || 'A' <= c && c <= 'Z' {
			return strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(text))), "_")
		}
	}
	return text
}

// New makes a record. Of two with one name, the later stays.
func New(fields []Field) Record {
	sorted := make(Record, 0, len(fields))
	for _, i := range sortOrder(fields) {
		if len(sorted) == 0 || sorted[len(sorted)-1].Name != fields[i].Name {
			sorted = append(sorted, fields[i])
		}
	}
	return sorted
}

// lastOrders holds what sorted the last row of each length. A file's rows
// mostly list their fields alike, and checking an order is cheaper than finding one.
var lastOrders [256]atomic.Pointer[[]int32]

func sortOrder(fields []Field) []int32 {
	last := &lastOrders[len(fields)%len(lastOrders)]
	if order := last.Load(); order != nil && ascends(fields, *order) {
		return *order
	}
	order := findOrder(fields)
	last.Store(&order)
	return order
}

func ascends(fields []Field, order []int32) bool {
	if len(order) != len(fields) {
		return false
	}
	for n := 1; n < len(order); n++ {
		if fields[order[n-1]].Name >= fields[order[n]].Name {
			return false
		}
	}
	return true
}

// findOrder sorts positions, which moves a word and not a whole field at each step.
func findOrder(fields []Field) []int32 {
	order := make([]int32, len(fields))
	for i := range order {
		order[i] = int32(i)
	}
	// Most names differ in their first eight bytes, which compare as one number.
	heads := make([]uint64, len(fields))
	for i := range fields {
		var head [8]byte
		copy(head[:], fields[i].Name)
		heads[i] = binary.BigEndian.Uint64(head[:])
	}
	slices.SortFunc(order, func(a, b int32) int {
		if heads[a] != heads[b] {
			return cmp.Compare(heads[a], heads[b])
		}
		return cmp.Or(strings.Compare(fields[a].Name, fields[b].Name), int(b-a))
	})
	return order
}

func (r Record) find(name string) (int, bool) {
	return slices.BinarySearchFunc(r, name, func(f Field, name string) int { return strings.Compare(f.Name, name) })
}

// Has reports whether any of the fields is there, even if blank.
func (r Record) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, found := r.find(name)
		return found
	})
}

// Get gives the first of the named values that is not absent.
func (r Record) Get(names ...string) Value {
	for _, name := range names {
		if i, found := r.find(name); found && !r[i].Absent() {
			return r[i].Value
		}
	}
	return Value{}
}

// Fill gives r with the fields that it lacks, or has blank, taken from others.
func (r Record) Fill(others ...Field) Record {
	var added []Field
	for _, other := range others {
		if !other.Absent() && r.Get(other.Name).Absent() {
			added = append(added, other)
		}
	}
	return r.With(added...)
}

// With gives r with the fields added or replaced.
func (r Record) With(fields ...Field) Record {
	if len(fields) == 0 {
		return r
	}
	return New(slices.Concat(r, fields))
}

// Without gives r less the named fields.
func (r Record) Without(names ...string) Record {
	return slices.DeleteFunc(slices.Clone(r), func(f Field) bool { return slices.Contains(names, f.Name) })
}

// AppendCanonical appends bytes that depend on what the row says and not on
// how it was written: key order, spacing, quoted numbers and blanks.
func (r Record) AppendCanonical(to []byte) []byte {
	for i := range r {
		if f := &r[i]; !f.Absent() {
			to = f.appendCanonical(appendSized(to, f.Name))
		}
	}
	return append(to, 0)
}

func appendSized(to []byte, text string) []byte {
	return append(binary.AppendUvarint(to, uint64(len(text))+1), text...)
}

func (v Value) appendCanonical(to []byte) []byte {
	// A huge row is folded as it goes, to bound the memory that it takes.
	if len(to) > 1<<20 {
		sum := sha256.Sum256(to)
		to = append(to[:0], sum[:]...)
	}
	if v.numeric {
		return binary.BigEndian.AppendUint64(append(to, 'n'), math.Float64bits(v.number))
	}
	if truth, ok := v.Bool(); ok {
		return strconv.AppendBool(append(to, 'b'), truth)
	}
	switch v.kind {
	case object:
		return v.Record().AppendCanonical(append(to, '{'))
	case array:
		to = append(to, '[')
		for item := range v.Items() {
			to = item.appendCanonical(to)
		}
		return append(to, ']')
	}
	return appendSized(append(to, 's'), v.Text())
}

// JSON writes the row as one object. Its values are JSON text already, and keep
// their spelling because the archive stores these bytes under their hash.
func (r Record) JSON() string {
	size := len("{}")
	for i := range r {
		size += len(r[i].Name) + len(r[i].raw) + len(`"":"",`)
	}
	return string(r.AppendJSON(make([]byte, 0, size)))
}

// AppendJSON appends what JSON gives.
func (r Record) AppendJSON(to []byte) []byte {
	to = append(to, '{')
	for i := range r {
		if i > 0 {
			to = append(to, ',')
		}
		to = r[i].appendJSON(append(appendQuoted(to, r[i].Name), ':'))
	}
	return append(to, '}')
}

// appendQuoted gives what json.Marshal does, which it calls only for text that needs an escape.
func appendQuoted(to []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			quoted, _ := json.Marshal(text) // a string always encodes
			return append(to, quoted...)
		}
	}
	return append(append(append(to, '"'), text...), '"')
}
