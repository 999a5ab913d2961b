package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/views"
)

// maxTableRows bounds a table in HTML. Its CSV and JSON are whole.
const maxTableRows = 600

// column says how to show, and so how to sort by, one aspect of a T.
type column[T any] struct {
	label string
	// key is the column's name in the sort parameter, if it can sort.
	key  string
	cell func(T) views.Cell
	// value is set for a column of numbers.
	value func(T) (float64, bool)
}

func cellColumn[T any](label string, cell func(T) views.Cell) column[T] {
	return column[T]{label: label, cell: cell}
}

func textColumn[T any](label string, text func(T) string) column[T] {
	return cellColumn(label, func(item T) views.Cell { return views.Cell{Text: text(item)} })
}

// proseColumn holds text that may break across lines.
func proseColumn[T any](label string, text func(T) string) column[T] {
	return cellColumn(label, func(item T) views.Cell { return views.Cell{Text: text(item), Wrap: true} })
}

// optionalColumn holds numbers that some rows lack.
func optionalColumn[T any](label string, value func(T) (float64, bool)) column[T] {
	c := textColumn(label, func(item T) string { return numberOrDash(value(item)) })
	c.value = value
	return c
}

func numberColumn[T any, N int | float64](label string, value func(T) N) column[T] {
	return optionalColumn(label, func(item T) (float64, bool) { return float64(value(item)), true })
}

func changeColumn[T any](label string, band float64, lowerIsBetter bool, change func(T) *float64) column[T] {
	c := optionalColumn(label, func(item T) (float64, bool) { return valueOf(change(item)) })
	return c.shownAs(func(item T) views.Cell { return changeCell(change(item), band, lowerIsBetter) })
}

func (c column[T]) sortKey(key string) column[T] {
	c.key = key
	return c
}

// shownAs gives a column of numbers its own way to write them.
func (c column[T]) shownAs(cell func(T) views.Cell) column[T] {
	c.cell = cell
	return c
}

// columnsOf lets the columns of a part serve the rows that hold one.
func columnsOf[Row, Part any](columns []column[Part], partOf func(Row) Part) []column[Row] {
	return lists.Map(columns, func(c column[Part]) column[Row] {
		outer := cellColumn(c.label, func(row Row) views.Cell { return c.cell(partOf(row)) }).sortKey(c.key)
		if c.value != nil {
			outer.value = func(row Row) (float64, bool) { return c.value(partOf(row)) }
		}
		return outer
	})
}

// order puts absent values last in either direction.
func (c column[T]) order(descending bool) func(a, b T) int {
	direction := 1
	if descending {
		direction = -1
	}
	return func(a, b T) int {
		if c.value == nil {
			return direction * cmp.Compare(c.cell(a).Text, c.cell(b).Text)
		}
		x, hasX := c.value(a)
		y, hasY := c.value(b)
		return cmp.Or(lists.FalseFirst(!hasX, !hasY), direction*cmp.Compare(x, y))
	}
}

// tabulate makes a table of items in the order given.
func tabulate[T any](items []T, columns ...column[T]) *views.Table {
	table := &views.Table{}
	for _, c := range columns {
		table.Columns = append(table.Columns, views.Column{Label: c.label, Numeric: c.value != nil})
	}
	if len(items) > maxTableRows {
		table.Caption = fmt.Sprintf("The first %d of %s. The exports hold them all.", maxTableRows, words.Plural(len(items), "row"))
	}
	for _, item := range lists.First(items, maxTableRows) {
		table.Rows = append(table.Rows, views.Row{Cells: lists.Map(columns, func(c column[T]) views.Cell { return c.cell(item) })})
	}
	return table
}

// legendOf ties a row to its entry in the legend.
type legendOf[T any] func(T) (item string, hidden bool)

// sortable makes a table in the order that the link asks for, whose headings
// sort it otherwise. The legend may be nil.
func sortable[T any](q link.Query, page link.Page, items []T, legend legendOf[T], columns ...column[T]) *views.Table {
	key, descending := strings.CutPrefix(q.Sort, "-")
	if at := slices.IndexFunc(columns, func(c column[T]) bool { return c.key == key }); at >= 0 && key != "" {
		items = lists.Sorted(items, columns[at].order(descending))
	}
	if legend != nil && len(items) > maxTableRows {
		items = lists.Sorted(items, func(a, b T) int {
			_, aHidden := legend(a)
			_, bHidden := legend(b)
			return lists.FalseFirst(aHidden, bHidden)
		})
	}
	table := tabulate(items, columns...)
	for i, c := range columns {
		if c.key == "" {
			continue
		}
		q.Sort = c.key
		if c.key == key && descending {
			table.Columns[i].Sorted = "descending"
		} else if c.key == key {
			table.Columns[i].Sorted = "ascending"
			q.Sort = "-" + key
		}
		table.Columns[i].SortHref = q.URL(page)
	}
	if legend != nil {
		for i := range table.Rows {
			table.Rows[i].Item, table.Rows[i].Hidden = legend(items[i])
		}
	}
	return table
}
