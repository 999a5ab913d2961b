package artifact

import (
	"fmt"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

// doubtfulDate is one that could not be read alone, as 03/04/2026 cannot.
type doubtfulDate struct {
	of    *candidate
	value record.Value
}

// readDate dates a row that need not have a date, as the benchmark's own do not.
func (d *decoder) readDate(c *candidate, value record.Value) {
	var err error
	d.dayOrder.Observe(value)
	c.measuredAt, err = value.Time(0)
	if err != nil {
		d.doubtfulDates = append(d.doubtfulDates, doubtfulDate{of: c, value: value})
	}
}

// settleDates reads the doubtful dates by what the others show of their order,
// and dates the run. A bad date costs no row.
func (d *decoder) settleDates() {
	for _, date := range d.doubtfulDates {
		var err error
		date.of.measuredAt, err = date.value.Time(d.dayOrder)
		if err != nil && date.of.fate == "" && d.out.BadDate == "" {
			d.out.BadDate = fmt.Sprintf("in row %d of %s, %v", date.of.source.Row, date.of.from.fullPath(), err)
		}
	}
	for _, candidates := range [][]*candidate{d.points, d.evals} {
		for _, c := range candidates {
			if !c.measuredAt.IsZero() {
				d.out.Date = max(d.out.Date, result.Day(c.measuredAt))
			}
		}
	}
}
