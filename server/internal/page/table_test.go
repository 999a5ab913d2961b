package page

import (
	"testing"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
	"github.com/curvehouse/curvehouse/views"
)

func TestATableSortsItsRowsAndNotItsResult(t *testing.T) {
	result := []float64{2, 0, 3, 1}
	value := optionalColumn("Value", func(v float64) (float64, bool) { return v, v != 0 }).sortKey("v")
	for sort, want := range map[string][]string{"": {"2", dash, "3", "1"}, "v": {"1", "2", "3", dash}, "-v": {"3", "2", "1", dash}} {
		table := sortable(link.Query{Sort: sort}, link.Runs, result, nil, value)
		rt.Same(t, want, lists.Map(table.Rows, func(row views.Row) string { return row.Cells[0].Text }))
		rt.Same(t, []float64{2, 0, 3, 1}, result)
	}
}
