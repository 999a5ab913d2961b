// Package lifecycle carries out a person's decisions about a run: staging,
// publishing, retracting, and the undoing of each.
package lifecycle

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/ingest/internal/fetch"
	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/progress"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/ingest/internal/repos"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// Decider checks decisions and commits them.
type Decider struct {
	Journal *journal.Journal
	Fetcher *fetch.Fetcher
	Repos   *repos.Set
	// Band is the review's noise band in percent.
	Band float64
}

// Request is a person's decision about a run.
type Request struct {
	RunID  string
	Actor  string
	Reason string
	// PointID narrows a retraction, or its undoing, to one point.
	PointID int64
	// MergeRunID dates a publication by that run and takes its changelog.
	MergeRunID string
	// Attempt, unless 0, is the one that was reviewed. No other is staged or published.
	Attempt int
	// Date is the day that Redate gives the run.
	Date string
	// Force publishes past the review's blockers.
	Force    bool
	Progress progress.Func
}

// Review judges a run against the official results.
func (d *Decider) Review(ctx context.Context, run *result.Run) (*review.Review, error) {
	return d.Journal.View().Review(ctx, run, store.ReviewOptions{Band: d.Band})
}

// stored gives a run that has been fetched or imported.
func (d *Decider) stored(id string) (*result.Run, error) {
	if run := d.Journal.View().Run(id); run != nil && run.Origin != "" {
		return run, nil
	}
	return nil, refusal.New(store.ErrNotFound, "run %s is not in the warehouse: check the ID, or ingest or import it first", id)
}

// refresh gives a run with what GitHub now has of it, and leaves its state alone.
func (d *Decider) refresh(ctx context.Context, id string, r Request, mergedAt time.Time) (*result.Run, error) {
	if err := d.Fetcher.Refresh(ctx, id, fetch.Options{Actor: r.Actor, Progress: r.Progress, MergedAt: mergedAt}); err != nil {
		return nil, err
	}
	return d.stored(id)
}

// planner makes an op of a run's ledger, or refuses to. An empty op changes nothing.
type planner func(*journal.Change, *ledger.Ledger) (ledger.Op, error)

// decide commits the op that plan makes.
func (d *Decider) decide(ctx context.Context, r Request, plan planner) (*result.Run, error) {
	err := d.Journal.Commit(ctx, r.Actor, d.Journal.NewBatch(), func(c *journal.Change) error {
		l, err := c.Ledger(ctx, r.RunID)
		if err != nil {
			return err
		}
		o, err := plan(c, l)
		if err != nil {
			return err
		}
		o.RunID, o.PointID = r.RunID, r.PointID
		o.Reason = cmp.Or(strings.TrimSpace(r.Reason), o.Reason)
		c.Add(l, o)
		return nil
	})
	return d.Journal.View().Run(r.RunID), err
}

// checkPinnable refuses to pin a run that is withdrawn, not as it was reviewed, unfinished or empty.
func (d *Decider) checkPinnable(ctx context.Context, c *journal.Change, r Request, l *ledger.Ledger, use ledger.Revision) error {
	id := r.RunID
	if l.Retracted {
		return refusal.Conflict("run %s is retracted: restore it first", id)
	}
	if err := d.checkAttempt(ctx, c, r, use); err != nil {
		return err
	}
	m, err := c.Manifest(ctx, use)
	if err != nil {
		return err
	}
	run := d.Journal.View().Run(id)
	switch {
	case !m.Run.Finished():
		return refusal.Conflict("run %s is still in progress: try again when it has finished", id)
	case run.ReusedRunID != "":
		return refusal.Conflict("run %s is a merge run whose results stand under run %s", id, run.ReusedRunID)
	case run.Empty() && use == l.Use:
		return refusal.Conflict("run %s has no results. %s", id, strings.Join(run.Problems, " "))
	}
	return nil
}
