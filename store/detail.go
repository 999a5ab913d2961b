package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/maypok86/otter/v2"

	"github.com/curvehouse/curvehouse/store/budget"
	"github.com/curvehouse/curvehouse/store/result"
)

// newDetailCache holds the text of details, which one page asks for several times. Each change of a run gives it a new slot.
func newDetailCache() *otter.Cache[*replacedSlot, string] {
	return otter.Must(&otter.Options[*replacedSlot, string]{
		MaximumWeight: 4 << 20,
		Weigher:       func(_ *replacedSlot, text string) uint32 { return uint32(min(len(text)+200, 1<<30)) },
	})
}

// Detail gives a run's jobs, artifacts, skipped rows and decisions.
func (v *View) Detail(ctx context.Context, runID string) (detail result.Detail, err error) {
	run, ok := v.runs[runID]
	if !ok {
		return detail, fmt.Errorf("run %s: %w", runID, ErrNotFound)
	}
	text, ok := v.store.details.GetIfPresent(run.replaced)
	if !ok {
		texts, err := v.detailTexts(ctx, []string{runID})
		if err != nil {
			return detail, err
		}
		text = texts[runID]
		v.store.details.Set(run.replaced, text)
	}
	return parseDetail(ctx, runID, text)
}

// EachDetail is Detail for many of the view's runs. Finding one takes as long as finding a few dozen.
func (v *View) EachDetail(ctx context.Context, runIDs []string, visit func(runID string, detail result.Detail)) error {
	for some := range slices.Chunk(runIDs, 64) {
		texts, err := v.detailTexts(ctx, some)
		if err != nil {
			return err
		}
		for _, id := range some {
			detail, err := parseDetail(ctx, id, texts[id])
			if err != nil {
				return err
			}
			visit(id, detail)
		}
	}
	return nil
}

func (v *View) detailTexts(ctx context.Context, runIDs []string) (map[string]string, error) {
	texts := map[string]string{}
	var id, text string
	err := v.store.read(ctx, "SELECT id, detail FROM run_records WHERE id IN ("+quoteAll(runIDs)+")", []any{&id, &text}, func() error {
		texts[id] = text
		return nil
	})
	for _, id := range runIDs {
		if kept := v.runs[id].replaced.Load(); kept != nil {
			texts[id] = kept.detail
		} else if _, found := texts[id]; err != nil || !found {
			return nil, fmt.Errorf("run %s: %w", id, cmp.Or(err, ErrNotFound))
		}
	}
	return texts, nil
}

func parseDetail(ctx context.Context, runID, text string) (detail result.Detail, err error) {
	if err := budget.Spend(ctx, 2*int64(len(text))); err != nil {
		return detail, err
	}
	if err := json.Unmarshal([]byte(text), &detail); err != nil {
		return detail, fmt.Errorf("run %s: %w", runID, err)
	}
	return detail, nil
}
