package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
)

// replacedRun is what the tables said of a run, beyond its packs, before a change rewrote or removed it.
type replacedRun struct {
	detail  string
	aliases map[aliasKey][]int64
}

// aliasKey is another ID of a row in pointTable or evalTable.
type aliasKey struct {
	table string
	alias int64
}

// replacedSlot is shared by the Views that hold one version of a run, and goes when they do.
//
// Apply fills it before it writes. A reader therefore asks the tables first and
// looks here second: if the slot is still empty, what it read was that version's.
type replacedSlot = atomic.Pointer[replacedRun]

// keepForOldViews fills the slots of runs that are about to change. The caller holds s.writing.
func (s *Store) keepForOldViews(ctx context.Context, runIDs []string) error {
	kept := map[string]*replacedRun{}
	for _, id := range runIDs {
		if s.View().Run(id) != nil {
			kept[id] = &replacedRun{aliases: map[aliasKey][]int64{}}
		}
	}
	if len(kept) == 0 {
		return nil
	}
	list := quoteAll(slices.Collect(maps.Keys(kept)))
	var runID, detail string
	err := s.read(ctx, "SELECT id, detail FROM run_records WHERE id IN ("+list+")", []any{&runID, &detail}, func() error {
		kept[runID].detail = detail
		return nil
	})
	if err != nil {
		return fmt.Errorf("read the runs to replace: %w", err)
	}
	var key aliasKey
	var rowID int64
	query := "SELECT run_id, records, alias, id FROM row_aliases WHERE run_id IN (" + list + ")"
	err = s.read(ctx, query, []any{&runID, &key.table, &key.alias, &rowID}, func() error {
		kept[runID].aliases[key] = append(kept[runID].aliases[key], rowID)
		return nil
	})
	if err != nil {
		return fmt.Errorf("read the aliases to replace: %w", err)
	}
	for id, run := range kept {
		s.View().runs[id].replaced.Store(run)
	}
	return nil
}
