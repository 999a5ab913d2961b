package store

import (
	"context"
	"slices"

	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// ReviewOptions are the choices of one review. The zero value is the default.
type ReviewOptions struct {
	// BaselineRun or BaselineDate replaces the official curves as the baseline.
	BaselineRun  *result.Run
	BaselineDate string
	// Band is the noise band in percent.
	Band float64
}

// Review judges a run as the curves that publishing it makes.
func (v *View) Review(ctx context.Context, run *result.Run, opts ReviewOptions) (*review.Review, error) {
	scope := curve.BaselineScope(run)
	in := review.Input{Catalog: v.catalog, Band: opts.Band, Run: run}
	if opts.BaselineRun != nil {
		in.Against = "run " + opts.BaselineRun.ID
	} else if opts.BaselineDate != "" {
		scope = curve.Scope{Date: opts.BaselineDate}
		in.Against = "what stood on " + opts.BaselineDate
	}
	var err error
	if in.Against != "" {
		in.Publishing, err = v.Review(ctx, run, ReviewOptions{Band: opts.Band})
		if err != nil {
			return nil, err
		}
	}
	if sweep := v.sweepOf(run); sweep != nil {
		in.Sweep, err = v.Review(ctx, sweep, ReviewOptions{Band: opts.Band})
		if err != nil {
			return nil, err
		}
	}
	in.Pairs, err = v.pairs(ctx, run, opts.BaselineRun, scope)
	if err != nil {
		return nil, err
	}
	if run.Evals == 0 {
		return review.Judge(in), nil
	}

	tracks := v.evalTracksOf(run)
	in.Evals, err = v.Evals(ctx, tracks, func(r *result.Run) bool { return r == run })
	if err != nil {
		return nil, err
	}
	if opts.BaselineRun != nil {
		in.BaselineEvals, err = v.Evals(ctx, tracks, func(r *result.Run) bool { return r == opts.BaselineRun })
	} else {
		in.BaselineEvals, err = v.LatestEvals(ctx, tracks, scope)
	}
	if err != nil {
		return nil, err
	}
	return review.Judge(in), nil
}

// sweepOf gives the run that a merge reuses, or nil.
func (v *View) sweepOf(merge *result.Run) *result.Run {
	if sweep := v.Run(merge.ReusedRunID); sweep != nil && sweep.ReusedRunID == "" {
		return sweep
	}
	return nil
}

// ReviewUnwritten judges a run as it would be with these results and this
// description, and writes nothing.
func (v *View) ReviewUnwritten(ctx context.Context, run result.Run, results *Results, opts ReviewOptions) (*review.Review, error) {
	supposed := v.edit(Change{})
	supposed.unwritten = map[int64]*pack{}
	var refs []packRef
	for key, p := range results.packs() {
		ref := p.ref(key, int64(-1-len(refs)))
		refs = append(refs, ref)
		supposed.unwritten[ref.id] = p
	}
	results.Describe(&run)
	supposed.put(&run, refs)
	return supposed.finish().Review(ctx, &run, opts)
}

func (v *View) pairs(ctx context.Context, run, baselineRun *result.Run, scope curve.Scope) ([]review.Pair, error) {
	if run.EvalsOnly {
		return nil, nil // publishing it changes no curve
	}
	tracks := v.TracksOf(run)
	picks := curve.OfRun(tracks, run, curve.Scope{})
	baselines := curve.Latest(tracks, scope)
	if baselineRun != nil {
		baselines = curve.OfRun(tracks, baselineRun, curve.Scope{})
	}
	pairs := make([]review.Pair, len(picks))
	for i, pick := range picks {
		pairs[i].AppendBroken = slices.ContainsFunc(pick.Chains, func(c curve.Chain) bool { return c.Broken })
		baseline, _ := curve.Find(baselines, pick.CurveKey)
		picks[i] = pick.Replace(baseline)
	}
	curves, err := v.Curves(ctx, append(picks, baselines...))
	if err != nil {
		return nil, err
	}
	old := curves[len(pairs):]
	for i := range pairs {
		pairs[i].Run = curves[i]
		byKey := func(c curve.Curve, key result.CurveKey) int { return curve.CompareKeys(c.CurveKey, key) }
		if at, found := slices.BinarySearchFunc(old, curves[i].CurveKey, byKey); found {
			pairs[i].Baseline = &old[at]
		}
	}
	return pairs, nil
}
