package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/views"
)

// maxTableRows bounds a table in HTML. Its CSV and JSON are whole.
const maxTableRows = 600

// column says how to show, and so how to sort by, one aspect of a T.
type column[T any] struct {
	// key is the column's name in the sort parameter.
	key, label string
	// A numeric column has value, a text column cell, and some have both.
	value func(T) (float64, bool)
	cell  func(T) views.Cell
}

func textColumn[T any](key, label string, text func(T) string) column[T] {
	return column[T]{key: key, label: label, cell: func(item T) views.Cell { return views.Cell{Text: text(item)} }}
}

func countColumn[T any](key, label string, count func(T) int) column[T] {
	return column[T]{key: key, label: label, value: func(item T) (float64, bool) { return float64(count(item)), true }}
}

// tabulate makes a table of items in the order given.
func tabulate[T any](items []T, columns ...column[T]) *views.Table {
	table := &views.Table{}
	for _, c := range columns {
		table.Columns = append(table.Columns, views.Column{Label: c.label, Numeric: c.value != nil})
	}
	if len(items) > maxTableRows {
		table.Caption = fmt.Sprintf("The first %d of %s. The exports hold them all.", maxTableRows, plural(len(items), "row"))
		items = items[:maxTableRows]
	}
	for _, item := range items {
		row := views.Row{Cells: make([]views.Cell, len(columns))}
		for i, c := range columns {
			if c.cell != nil {
				row.Cells[i] = c.cell(item)
			} else {
				row.Cells[i].Text = figure(c.value(item))
			}
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

// sortable sorts items in place as the link asks, and makes a table whose
// headings sort it otherwise. legend, if not nil, ties a row to its series.
func sortable[T any](q link.Query, page link.Page, items []T, legend func(T) (item string, hidden bool), columns ...column[T]) *views.Table {
	key, descending := strings.CutPrefix(q.Sort, "-")
	if at := slices.IndexFunc(columns, func(c column[T]) bool { return c.key == key }); at >= 0 && key != "" {
		slices.SortStableFunc(items, columns[at].order(choose(descending, -1, 1)))
	}
	if legend != nil && len(items) > maxTableRows {
		hidden := func(item T) int { _, off := legend(item); return choose(off, 1, 0) }
		slices.SortStableFunc(items, func(a, b T) int { return hidden(a) - hidden(b) })
	}
	table := tabulate(items, columns...)
	for i, c := range columns {
		if c.key == "" {
			continue
		}
		if q.Sort = c.key; c.key == key {
			table.Columns[i].Sorted, q.Sort = choose(descending, "descending", "ascending"), choose(descending, key, "-"+key)
		}
		table.Columns[i].SortHref = q.URL(page)
	}
	for i := range table.Rows {
		if legend != nil {
			table.Rows[i].Item, table.Rows[i].Hidden = legend(items[i])
		}
	}
	return table
}

// order puts absent values last in either direction.
func (c column[T]) order(direction int) func(a, b T) int {
	return func(a, b T) int {
		if c.value == nil {
			return direction * cmp.Compare(c.cell(a).Text, c.cell(b).Text)
		}
		x, hasX := c.value(a)
		y, hasY := c.value(b)
		return cmp.Or(choose(hasX, 0, 1)-choose(hasY, 0, 1), direction*cmp.Compare(x, y))
	}
}

// csvColumn is one column of a page's CSV.
type csvColumn[T any] struct {
	header string
	value  func(T) any
}

func csvOf[T any](items []T, columns []csvColumn[T]) [][]any {
	rows := [][]any{mapped(columns, func(c csvColumn[T]) any { return c.header })}
	for _, item := range items {
		rows = append(rows, mapped(columns, func(c csvColumn[T]) any { return c.value(item) }))
	}
	return rows
}

// blankIfZero is for counts and lengths, where 0 means absent.
func blankIfZero(n int) any { return choose[any](n == 0, nil, n) }
