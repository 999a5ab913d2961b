package api

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"time"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/result"
)

const (
	jsonType = "application/json"
	textType = "text/plain; charset=utf-8"
)

// Response writes one answer.
type Response struct {
	ContentType string
	// FileName, if set, makes the answer a download.
	FileName string
	Write    func(io.Writer) error
	// Fleeting says that the answer lacks something that a retry may bring, so it must not be cached.
	Fleeting bool
	// Packed says that its bytes are compressed already.
	Packed bool
}

// JSON answers with a value.
func JSON[T any](value T) Response {
	return Response{ContentType: jsonType, Write: func(w io.Writer) error { return json.NewEncoder(w).Encode(value) }}
}

// jsonList is JSON for a list that may be long, which the encoder would hold whole.
func jsonList[T any](items []T) Response {
	return Response{ContentType: jsonType, Write: func(w io.Writer) error { return writeAll(w, eachItem(items), verbatim("\n")) }}
}

// piece writes one part of an answer.
type piece func(io.Writer) error

func writeAll(w io.Writer, pieces ...piece) error {
	for _, write := range pieces {
		if err := write(w); err != nil {
			return err
		}
	}
	return nil
}

func verbatim(text string) piece {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

// eachItem writes a JSON array an item at a time.
func eachItem[T any](items []T) piece {
	return writeBetween("[", "]", func(w io.Writer) error {
		for i := range items {
			encoded, err := json.Marshal(&items[i])
			if err != nil {
				return err
			}
			if i+1 < len(items) {
				encoded = append(encoded, ',')
			}
			if _, err := w.Write(encoded); err != nil {
				return err
			}
		}
		return nil
	})
}

func writeBetween(before, after string, middle piece) piece {
	return func(w io.Writer) error { return writeAll(w, verbatim(before), middle, verbatim(after)) }
}

// plainText answers with text, as a download if fileName is set.
func plainText(fileName, text string) Response {
	return Response{ContentType: textType, FileName: fileName, Write: verbatim(text)}
}

// csvColumn is one column of a CSV file. Its values are what result.Cell takes.
type csvColumn[T any] struct {
	header string
	value  func(T) any
}

func column[T any](header string, value func(T) any) csvColumn[T] {
	return csvColumn[T]{header: header, value: value}
}

// columnsOf lets the columns of a part serve the rows that hold one.
func columnsOf[Row, Part any](columns []csvColumn[Part], partOf func(Row) Part) []csvColumn[Row] {
	return lists.Map(columns, func(c csvColumn[Part]) csvColumn[Row] {
		return column(c.header, func(row Row) any { return c.value(partOf(row)) })
	})
}

// csvTable answers with a table, as a download if fileName is set.
func csvTable[T any](fileName string, rows []T, columns []csvColumn[T]) Response {
	return Response{ContentType: "text/csv; charset=utf-8", FileName: fileName, Write: func(w io.Writer) error {
		out := csv.NewWriter(w)
		err := out.Write(lists.Map(columns, func(c csvColumn[T]) string { return result.Cell(c.header) }))
		for i := 0; i < len(rows) && err == nil; i++ {
			err = out.Write(lists.Map(columns, func(c csvColumn[T]) string { return result.Cell(c.value(rows[i])) }))
		}
		out.Flush()
		return out.Error()
	}}
}

// blankIfZero is for counts and lengths, where 0 means absent.
func blankIfZero(n int) any {
	if n == 0 {
		return nil
	}
	return n
}

// null gives nil, which JSON writes as null, for a zero value.
func null[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// list gives an empty list, and not null, for nil.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

func timestamp(t time.Time, layout string) *string {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC().Format(layout))
}
