package store

import (
	"context"
	"database/sql/driver"
	"slices"
	"strconv"
	"time"

	"github.com/curvehouse/curvehouse/store/result"
)

// These bound the memory of an export, which a slow reader holds for long.
const (
	rowsPerRead    = 1000
	rowsPerFlatten = 100
)

// ExportFilter chooses the rows of an export. An empty field passes everything.
type ExportFilter struct {
	Evals                              bool
	Models, Hardware, Frameworks, Runs []string
	State                              result.State
	// From and To are days, both included.
	From, To string
}

func allows(list []string, value string) bool { return len(list) == 0 || slices.Contains(list, value) }

func (f *ExportFilter) passesRun(run *result.Run) bool {
	inRange := run.Date >= f.From && (f.To == "" || run.Date <= f.To)
	return inRange && allows(f.Runs, run.ID) && (f.State == "" || run.State == f.State)
}

func (f *ExportFilter) passesPack(key *packKey) bool {
	return key.evals == f.Evals && allows(f.Models, key.Model) && allows(f.Hardware, key.Hardware) && allows(f.Frameworks, key.Framework)
}

func (f *ExportFilter) columns() []column {
	if f.Evals {
		return slices.Concat(leadingColumns, evalColumns)
	}
	return slices.Concat(leadingColumns, pointColumns)
}

// exportedRow has its values in the order of ExportFilter.columns.
type exportedRow struct {
	values  []driver.Value
	metrics result.Metrics
}

// exportCursor gives the rows of an export in every format: oldest run first,
// without retracted points. It holds a few packs at a time and leaves the cache alone.
type exportCursor struct {
	store *Store
	// timeLayout writes a run's start. CSV and JSON give whole seconds.
	timeLayout string
	unread     []packBatch
	// mostRows estimates the largest batch.
	mostRows int
	// pieces are what is left of the batch that has been read, and ofRun is its run's values.
	pieces  []pack
	ofRun   []driver.Value
	pending []flatRow
}

// packBatch is some packs of one run.
type packBatch struct {
	run *result.Run
	ids []int64
}

func (v *View) exportRows(f ExportFilter) *exportCursor {
	cursor := &exportCursor{store: v.store, timeLayout: time.RFC3339}
	for _, run := range slices.Backward(v.newestFirst) {
		if !f.passesRun(run) {
			continue
		}
		var ids []int64
		for _, ref := range v.runs[run.ID].packs {
			if f.passesPack(ref.key) {
				ids = append(ids, ref.id)
			}
		}
		indexed := v.runs[run.ID]
		for batch := range slices.Chunk(ids, max(len(indexed.packs)*rowsPerRead/max(indexed.rows(), 1), 1)) {
			cursor.mostRows = max(cursor.mostRows, indexed.rowsIn(len(batch)))
			cursor.unread = append(cursor.unread, packBatch{run: run, ids: batch})
		}
	}
	return cursor
}

// next reports false after the last row.
func (c *exportCursor) next(ctx context.Context) (_ exportedRow, ok bool, err error) {
	for {
		switch {
		case len(c.pending) > 0:
			row := c.pending[0]
			if c.pending = c.pending[1:]; !row.retracted {
				values := slices.Concat([]driver.Value{strconv.FormatInt(row.id, 10)}, c.ofRun, row.values)
				return exportedRow{values: values, metrics: row.metrics}, true, nil
			}
		case len(c.pieces) > 0:
			c.pending, c.pieces = c.pieces[0].flatten(), c.pieces[1:]
		case len(c.unread) > 0:
			if err := c.read(ctx, c.unread[0]); err != nil {
				return exportedRow{}, false, err
			}
			c.unread = c.unread[1:]
		default:
			return exportedRow{}, false, nil
		}
	}
}

func (c *exportCursor) each(ctx context.Context, visit func(exportedRow) error) error {
	for {
		row, ok, err := c.next(ctx)
		if !ok {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}

func (c *exportCursor) read(ctx context.Context, batch packBatch) error {
	packs, err := c.store.readPacks(ctx, batch.ids)
	if err != nil {
		return err
	}
	c.ofRun, c.pieces = c.runValues(batch.run), nil
	for _, id := range batch.ids {
		for points := range slices.Chunk(packs[id].points, rowsPerFlatten) {
			c.pieces = append(c.pieces, pack{points: points})
		}
		for evals := range slices.Chunk(packs[id].evals, rowsPerFlatten) {
			c.pieces = append(c.pieces, pack{evals: evals})
		}
	}
	return nil
}

// runValues fills leadingColumns after the row's ID.
func (c *exportCursor) runValues(run *result.Run) []driver.Value {
	var started driver.Value
	if !run.StartedAt.IsZero() {
		started = run.StartedAt.UTC().Format(c.timeLayout)
	}
	return []driver.Value{
		run.ID, string(run.State), orNull(run.Date), orNull(run.AttemptURL()), started, run.AppendOnly, run.EvalsOnly, orNull(run.Credit),
	}
}
