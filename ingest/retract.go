package ingest

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/internal/corrections"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// Retract withdraws a run, which need not be fetched yet, or one of its points.
func (in *Ingester) Retract(ctx context.Context, r Request) (*result.Run, error) {
	if strings.TrimSpace(r.Reason) == "" {
		return nil, refuse(ErrInvalid, "a retraction needs a reason")
	}
	if err := checkRunID(r.RunID); err != nil {
		return nil, err
	}
	retraction := op{Decision: actRetract}
	if r.PointID != 0 {
		point, err := in.pointOf(ctx, r)
		if err != nil {
			return nil, err
		}
		r.PointID, retraction.Measurement = point.ID, measurement(point.Point)
	} else if run := in.View().Run(r.RunID); run != nil && run.ReusedRunID != "" {
		return nil, refuse(ErrConflict, "run %s is a merge run whose results stand under run %s: retract that one", r.RunID, run.ReusedRunID)
	} else if run == nil && result.IsLocal(r.RunID) {
		return in.stored(r.RunID)
	}
	return in.decide(ctx, r, func(_ *change, l *ledger) (op, error) {
		if l.withdrawn(r.PointID) {
			return op{}, nil
		}
		return retraction, nil
	})
}

// pointOf gives the point that a request names, by its ID or an alias.
func (in *Ingester) pointOf(ctx context.Context, r Request) (curve.Point, error) {
	point, err := in.View().Point(ctx, r.PointID)
	if errors.Is(err, store.ErrNotFound) || err == nil && point.RunID != r.RunID {
		return point, refuse(store.ErrNotFound, "run %s has no point %d", r.RunID, r.PointID)
	}
	return point, err
}

// Restore undoes a retraction, or a mirrored dashboard's purge of one point.
func (in *Ingester) Restore(ctx context.Context, r Request) (*result.Run, error) {
	restoration := op{Decision: actRestore}
	if r.PointID != 0 {
		// A retracted point may be gone since, and its retraction can still be undone.
		point, err := in.pointOf(ctx, r)
		if err == nil {
			r.PointID = point.ID
			restoration.Reinstates, err = in.purgedMeasurement(ctx, point)
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	return in.decide(ctx, r, func(_ *change, l *ledger) (op, error) {
		if !l.withdrawn(r.PointID) && restoration.Reinstates == "" {
			return op{}, refuse(ErrConflict, "there is no such retraction on run %s", r.RunID)
		}
		return restoration, nil
	})
}

// purgedMeasurement gives "" unless a mirrored dashboard's purge withholds the point.
func (in *Ingester) purgedMeasurement(ctx context.Context, p curve.Point) (string, error) {
	detail, err := in.View().Detail(ctx, p.RunID)
	if slices.ContainsFunc(detail.Corrections, func(c result.Correction) bool { return c.Kind == result.Purged && c.Followed && c.PointID == p.ID }) {
		return corrections.Measurement(p.Point), err
	}
	return "", err
}

// withdrawn reports whether a point, or with ID 0 the run, is retracted.
func (l *ledger) withdrawn(pointID int64) bool {
	return pointID == 0 && l.Retracted || slices.Contains(l.RetractedPoints, pointID)
}

// UseArtifacts shows a mirrored run as its artifacts have it, without the
// dashboard's corrections, past or future.
func (in *Ingester) UseArtifacts(ctx context.Context, r Request) (*result.Run, error) {
	if strings.TrimSpace(r.Reason) == "" {
		return nil, refuse(ErrInvalid, "overruling the source needs a reason")
	}
	run, err := in.stored(r.RunID)
	if err != nil {
		return nil, err
	}
	return in.decide(ctx, r, func(_ *change, l *ledger) (op, error) {
		switch {
		case l.UsesArtifacts:
			return op{}, nil
		case run.Corrections.Source == "":
			return op{}, refuse(ErrConflict, "no mirrored dashboard differs from the artifacts of run %s; if only its mirrored rows are here, ingest it first", r.RunID)
		}
		return op{Decision: actUseArtifacts}, nil
	})
}

// UseSource undoes UseArtifacts, and the restoring of any purged point.
func (in *Ingester) UseSource(ctx context.Context, r Request) (*result.Run, error) {
	if _, err := in.stored(r.RunID); err != nil {
		return nil, err
	}
	return in.decide(ctx, r, func(_ *change, l *ledger) (op, error) {
		if !l.UsesArtifacts && len(l.Reinstated) == 0 {
			return op{}, refuse(ErrConflict, "no correction of run %s has been overruled", r.RunID)
		}
		return op{Decision: actUseSource}, nil
	})
}
