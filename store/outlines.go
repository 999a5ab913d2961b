package store

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/curvehouse/curvehouse/internal/panics"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// Outline is the little of a review that a list of runs shows.
type Outline struct {
	Decision review.Decision
	Verdict  review.Verdict
	// Change is the figure, when one curve carries the verdict.
	Change string
	Kinds  []review.Kind
}

// Outlines reviews some runs against the official results. An outline is
// reused for as long as the run and its baseline stay as they are.
func (v *View) Outlines(ctx context.Context, runs []*result.Run, band float64) ([]*Outline, error) {
	outlines := make([]*Outline, len(runs))
	settings := fmt.Sprint(mustJSON(v.catalog), band)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, run := range runs {
		group.Go(panics.Guard(func() error {
			key := v.outlineKey(run, band, settings)
			if cached, ok := v.store.outlines.GetIfPresent(key); ok {
				outlines[i] = cached
				return nil
			}
			r, err := v.Review(ctx, run, ReviewOptions{Band: band})
			if err == nil {
				outlines[i] = outline(r)
				v.store.outlines.Set(key, outlines[i])
			}
			return err
		}))
	}
	return outlines, group.Wait()
}

func (v *View) outlineKey(run *result.Run, band float64, settings string) [sha256.Size]byte {
	type asked struct {
		run  *result.Run
		band float64
	}
	question := asked{run: run, band: band}
	key, known := v.outlineKeys.Load(question)
	if !known {
		key = v.reviewKey(run, settings)
		v.outlineKeys.Store(question, key)
	}
	return key.([sha256.Size]byte)
}

func outline(r *review.Review) *Outline {
	o := &Outline{Decision: r.Decision, Verdict: r.Verdict}
	if n := r.Count(r.Verdict); r.Verdict.Changed() && n > 0 && r.Curves[0].Verdict == r.Verdict {
		o.Change = r.Curves[0].Change()
		if n > 1 {
			o.Change = review.Plural(n, "curve")
		}
	}
	for _, w := range r.Warnings {
		o.Kinds = append(o.Kinds, w.Kind)
	}
	o.Kinds = slices.Compact(o.Kinds)
	return o
}

// reviewKey hashes a run with the packs that its review would read.
func (v *View) reviewKey(run *result.Run, settings string) [sha256.Size]byte {
	tracks := v.TracksOf(run)
	scope := curve.BaselineScope(run)
	key := append([]byte(settings), mustJSON(run)...)
	for _, packs := range [][]int64{curve.Packs(curve.OfRun(tracks, run, curve.Scope{})), curve.Packs(curve.Latest(tracks, scope))} {
		for _, id := range append(packs, 0) {
			key = binary.AppendVarint(key, id)
		}
	}
	for _, track := range v.evalTracksOf(run) {
		own, _ := track.Entry(run)
		for _, e := range append(track.Unreplaced(scope), own) {
			key = binary.AppendVarint(key, e.Pack)
		}
	}
	if sweep := v.sweepOf(run); sweep != nil {
		ofSweep := v.reviewKey(sweep, settings)
		key = append(key, ofSweep[:]...)
	}
	return sha256.Sum256(key)
}

func (v *View) evalTracksOf(run *result.Run) []*curve.Track {
	var tracks []*curve.Track
	for _, ref := range v.runs[run.ID].packs {
		if ref.key.evals {
			tracks = append(tracks, v.tracksByKey[*ref.key])
		}
	}
	return tracks
}
