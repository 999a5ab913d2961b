package lifecycle

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/internal/corrections"
	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// Retract withdraws a run, which need not be fetched yet, or one of its points.
func (d *Decider) Retract(ctx context.Context, r Request) (*result.Run, error) {
	if strings.TrimSpace(r.Reason) == "" {
		return nil, refusal.Invalid("a retraction needs a reason")
	}
	if err := refusal.CheckRunID(r.RunID); err != nil {
		return nil, err
	}
	retraction := ledger.Op{Decision: ledger.Retract}
	run := d.Journal.View().Run(r.RunID)
	switch {
	case r.PointID != 0:
		point, err := d.pointOf(ctx, r)
		if err != nil {
			return nil, err
		}
		r.PointID = point.ID
		retraction.Measurement = ledger.Measurement(point.Point)
	case run != nil && run.ReusedRunID != "":
		return nil, refusal.Conflict("run %s is a merge run whose results stand under run %s: retract that one", r.RunID, run.ReusedRunID)
	case run == nil && result.IsLocal(r.RunID):
		return d.stored(r.RunID)
	}
	return d.decide(ctx, r, func(_ *journal.Change, l *ledger.Ledger) (ledger.Op, error) {
		if l.Withdrawn(r.PointID) {
			return ledger.Op{}, nil
		}
		return retraction, nil
	})
}

// pointOf gives the point that a request names, by its ID or an alias.
func (d *Decider) pointOf(ctx context.Context, r Request) (curve.Point, error) {
	point, err := d.Journal.View().Point(ctx, r.PointID)
	if errors.Is(err, store.ErrNotFound) || err == nil && point.RunID != r.RunID {
		return point, refusal.New(store.ErrNotFound, "run %s has no point %d", r.RunID, r.PointID)
	}
	return point, err
}

// Restore undoes a retraction, or a mirrored dashboard's purge of one point.
func (d *Decider) Restore(ctx context.Context, r Request) (*result.Run, error) {
	restoration := ledger.Op{Decision: ledger.Restore}
	if r.PointID != 0 {
		// A retracted point may be gone since, and its retraction can still be undone.
		point, err := d.pointOf(ctx, r)
		if err == nil {
			r.PointID = point.ID
			restoration.Reinstates, err = d.purgedMeasurement(ctx, point)
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	return d.decide(ctx, r, func(_ *journal.Change, l *ledger.Ledger) (ledger.Op, error) {
		if !l.Withdrawn(r.PointID) && restoration.Reinstates == "" {
			return ledger.Op{}, refusal.Conflict("there is no such retraction on run %s", r.RunID)
		}
		return restoration, nil
	})
}

// purgedMeasurement gives "" unless a mirrored dashboard's purge withholds the point.
func (d *Decider) purgedMeasurement(ctx context.Context, p curve.Point) (string, error) {
	detail, err := d.Journal.View().Detail(ctx, p.RunID)
	purges := func(c result.Correction) bool { return c.Kind == result.Purged && c.Followed && c.PointID == p.ID }
	if slices.ContainsFunc(detail.Corrections, purges) {
		return corrections.Measurement(p.Point), err
	}
	return "", err
}

// UseArtifacts shows a mirrored run as its artifacts have it, without the
// dashboard's corrections, past or future.
func (d *Decider) UseArtifacts(ctx context.Context, r Request) (*result.Run, error) {
	if strings.TrimSpace(r.Reason) == "" {
		return nil, refusal.Invalid("overruling the source needs a reason")
	}
	run, err := d.stored(r.RunID)
	if err != nil {
		return nil, err
	}
	return d.decide(ctx, r, func(_ *journal.Change, l *ledger.Ledger) (ledger.Op, error) {
		switch {
		case l.UsesArtifacts:
			return ledger.Op{}, nil
		case run.Corrections.Source == "":
			return ledger.Op{}, refusal.Conflict(
				"no mirrored dashboard differs from the artifacts of run %s; if only its mirrored rows are here, ingest it first", r.RunID)
		}
		return ledger.Op{Decision: ledger.UseArtifacts}, nil
	})
}

// UseSource undoes UseArtifacts, and the restoring of any purged point.
func (d *Decider) UseSource(ctx context.Context, r Request) (*result.Run, error) {
	if _, err := d.stored(r.RunID); err != nil {
		return nil, err
	}
	return d.decide(ctx, r, func(_ *journal.Change, l *ledger.Ledger) (ledger.Op, error) {
		if !l.UsesArtifacts && len(l.Reinstated) == 0 {
			return ledger.Op{}, refusal.Conflict("no correction of run %s has been overruled", r.RunID)
		}
		return ledger.Op{Decision: ledger.UseSource}, nil
	})
}
