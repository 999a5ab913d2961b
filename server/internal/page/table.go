package page

import (
	"fmt"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/views"
)

// maxTableRows bounds a table in HTML. Its CSV and JSON are whole.
const maxTableRows = 600

// column says how to show one aspect of a T.
type column[T any] struct {
	label string
	// key is the column's name in the sort parameter, if the result can sort by it.
	key       string
	cell      func(T) views.Cell
	isNumeric bool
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
	c.isNumeric = true
	return c
}

func numberColumn[T any, N int | float64](label string, value func(T) N) column[T] {
	return optionalColumn(label, func(item T) (float64, bool) { return float64(value(item)), true })
}

func changeColumn[T any](label string, band float64, lowerIsBetter bool, change func(T) *float64) column[T] {
	return figureColumn(label, func(item T) views.Cell { return changeCell(change(item), band, lowerIsBetter) })
}

func (c column[T]) sortKey(key string) column[T] {
	c.key = key
	return c
}

// columnsOf lets the columns of a part serve the rows that hold one.
func columnsOf[Row, Part any](columns []column[Part], partOf func(Row) Part) []column[Row] {
	return lists.Map(columns, func(c column[Part]) column[Row] {
		outer := cellColumn(c.label, func(row Row) views.Cell { return c.cell(partOf(row)) }).sortKey(c.key)
		outer.isNumeric = c.isNumeric
		return outer
	})
}

// tabulate makes a table of items in the order given.
func tabulate[T any](items []T, columns ...column[T]) *views.Table {
	table := &views.Table{}
	for _, c := range columns {
		table.Columns = append(table.Columns, views.Column{Label: c.label, Numeric: c.isNumeric})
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

// sortable makes a main table of items that are in the link's order, whose
// headings ask for another. The legend may be nil.
func sortable[T any](q link.Query, page link.Page, items []T, legend legendOf[T], columns ...column[T]) *views.Table {
	key, descending := strings.CutPrefix(q.Sort, "-")
	if legend != nil && len(items) > maxTableRows {
		items = lists.Sorted(items, func(a, b T) int {
			_, aHidden := legend(a)
			_, bHidden := legend(b)
			return lists.FalseFirst(aHidden, bHidden)
		})
	}
	table := tabulate(items, columns...)
	table.ID = mainTable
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

// figureColumn holds numbers that their cells write.
func figureColumn[T any](label string, cell func(T) views.Cell) column[T] {
	return column[T]{label: label, cell: cell, isNumeric: true}
}
