package imports

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/arrival"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/store/result"
)

func needsDate(format string, args ...any) error {
	return &InputError{Input: "date", Cause: fmt.Errorf("it is needed, and nothing was imported: "+format, args...)}
}

func (im *Importer) dateLocal(run *result.Run, r Request, rows artifact.Output) error {
	if r.Date == "" {
		if rows.BadDate != "" {
			return needsDate("%s", rows.BadDate)
		}
		if err := refusal.CheckPast(rows.Date, im.Now()); err != nil {
			return needsDate("the rows' own date is of no use, as %v", err)
		}
	}
	run.Date = cmp.Or(r.Date, rows.Date)
	if run.Date != "" {
		return nil
	}
	now := im.Now()
	run.Date = result.Day(now)
	// Of two imports dated today the later is the newer; a hash would not say so.
	if result.IsLocal(run.ID) {
		run.StartedAt = ledger.AfterEveryPublication(im.Journal.View().Runs(), now)
	}
	return nil
}

// datePublished checks the dates of runs that the rows name. The request's date serves only those that have none.
func (im *Importer) datePublished(arrivals []*arrival.Arrival, r Request, hasLocal bool) error {
	used := hasLocal
	for _, a := range arrivals {
		run := &a.Run
		if at := cmp.Or(run.StartedAt, run.CreatedAt); run.Date == "" && !at.IsZero() {
			run.Date = result.Day(at)
		}
		if stored := im.Journal.View().Run(run.ID); stored != nil {
			run.Date = cmp.Or(run.Date, stored.Date)
		}
		used = used || run.Date == ""
		if run.Date = cmp.Or(run.Date, r.Date); run.Date == "" {
			return needsDate("the rows of run %s have no date", run.ID)
		}
		if err := refusal.CheckPast(run.Date, im.Now()); err != nil {
			return refusal.Invalid("nothing was imported: correct the date in the rows of run %s, as %v", run.ID, err)
		}
	}
	switch {
	case r.RunID != "" && !hasLocal:
		return &InputError{Input: "run-id", Cause: errors.New("it does not apply, as these rows name their own runs")}
	case r.Date != "" && !used:
		return &InputError{Input: "date", Cause: errors.New("it does not apply, as these rows name their own runs and dates")}
	}
	return nil
}
