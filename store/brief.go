package store

import (
	"context"
	"maps"
	"slices"

	"github.com/maypok86/otter/v2"

	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// newBriefCache holds packs with few metrics, encoded. They take an eighth of the
// memory of whole ones, and give the garbage collector nothing to follow.
func newBriefCache() *otter.Cache[int64, []byte] {
	return otter.Must(&otter.Options[int64, []byte]{
		MaximumWeight: packCacheSize,
		Weigher:       func(_ int64, data []byte) uint32 { return uint32(min(len(data)+100, 1<<30)) },
	})
}

// BriefCurves is Curves for a long history. Its points have only the metrics that pass catalog.ReadAtTarget.
func (v *View) BriefCurves(ctx context.Context, picks []curve.Pick) ([]curve.Curve, error) {
	if err := spendOnRows(ctx, v.rowsPicked(picks)*3/4); err != nil {
		return nil, err
	}
	ids := curve.Packs(picks)
	slices.Sort(ids)
	packs := make(map[int64]*pack, len(ids))
	var missing []int64
	for _, id := range slices.Compact(ids) {
		data, ok := v.store.briefs.GetIfPresent(id)
		if !ok {
			missing = append(missing, id)
			continue
		}
		var err error
		if packs[id], err = decodePack(data); err != nil {
			return nil, err
		}
	}
	read, err := v.store.readPacksWith(ctx, missing, func(id int64, data []byte) (*pack, error) {
		p, err := (&coder{brief: true}).decode(data)
		if err == nil {
			v.store.briefs.Set(id, slices.Clone(p.encode()))
		}
		return p, err
	})
	if err != nil {
		return nil, err
	}
	maps.Copy(packs, read)
	return curve.Resolve(picks, func(id int64) []result.Point { return packs[id].points }), nil
}
