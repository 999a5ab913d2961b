package store

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/maypok86/otter/v2"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// packsPerFill is how many packs are read and written together while filling in brief ones.
const packsPerFill = 2000

// newBriefCache holds brief packs as they are stored, which gives the garbage collector nothing to follow.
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
	read, err := v.store.readPacksFrom(ctx, briefPacks, missing, func(id int64, data []byte) { v.store.briefs.Set(id, slices.Clone(data)) })
	if err != nil {
		return nil, err
	}
	maps.Copy(packs, read)
	return curve.Resolve(picks, func(id int64) []result.Point { return packs[id].points }), nil
}

// brief gives a pack's points with only the metrics that pass catalog.ReadAtTarget.
func (p *pack) brief() *pack {
	points := slices.Clone(p.points)
	for i := range points {
		var kept result.Metrics
		for name, value := range points[i].Metrics.All() {
			if catalog.ReadAtTarget(name) {
				kept.Names = append(kept.Names, name)
				kept.Values = append(kept.Values, value)
			}
		}
		points[i].Metrics = kept
	}
	return &pack{points: points}
}

// fillBriefPacks adds those of the packs that were stored before the table was.
// It goes in order of ID, so a fill that was cut short goes on where it stopped.
func (s *Store) fillBriefPacks(ctx context.Context) error {
	var last int64
	if err := s.readOne(ctx, "SELECT coalesce(max(id), 0) FROM "+briefPacks.name, &last); err != nil {
		return err
	}
	var lacking []int64
	for _, run := range s.View().runs {
		for _, ref := range run.packs {
			if ref.id > last && !ref.key.evals {
				lacking = append(lacking, ref.id)
			}
		}
	}
	slices.Sort(lacking)
	s.writing.Lock()
	defer s.writing.Unlock()
	for ids := range slices.Chunk(lacking, packsPerFill) {
		packs, err := s.readPacks(ctx, ids)
		if err != nil {
			return fmt.Errorf("upgrade the database: %w", err)
		}
		rows := new(tableRows)
		err = s.transact(ctx, func(tx *transaction) {
			tx.appendTo(rows, func() {
				for _, id := range ids {
					rows.add(briefPacks.name, id, packs[id].brief().encode())
				}
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
