package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/curvehouse/curvehouse/internal/panics"
)

// packTable is a table of packs by their IDs.
type packTable struct {
	name string
	// perQuery is how many are asked for at once. More would pin more blocks than serving has memory for.
	perQuery int
}

// A pack of points is in both tables, under one ID.
var (
	wholePacks = packTable{name: "packs", perQuery: 160}
	briefPacks = packTable{name: "brief_packs", perQuery: 320}
)

// readPacks loads whole packs from the database, past the cache.
func (s *Store) readPacks(ctx context.Context, ids []int64) (map[int64]*pack, error) {
	return s.readPacksFrom(ctx, wholePacks, ids, func(int64, []byte) {})
}

// readPacksFrom shows each pack's bytes to seen, which may be called from two goroutines, and must copy what it keeps.
func (s *Store) readPacksFrom(
	ctx context.Context, table packTable, ids []int64, seen func(id int64, data []byte),
) (map[int64]*pack, error) {
	packs := make(map[int64]*pack, len(ids))
	var adding sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2)
	// In order of ID, the packs that share a block fall in one batch.
	for batch := range slices.Chunk(slices.Sorted(slices.Values(ids)), table.perQuery) {
		group.Go(panics.Guard(func() error {
			s.memory.beforeReading(len(batch))
			var id int64
			var data sql.RawBytes
			// No pack has ID -1. Without it DuckDB turns consecutive IDs into a range,
			// and scans the table instead of using its index.
			return s.read(ctx, "SELECT id, data FROM "+table.name+" WHERE id IN (-1,"+joinIDs(batch)+")", []any{&id, &data}, func() error {
				p, err := decodePack(data)
				if err != nil {
					return err
				}
				seen(id, data)
				adding.Lock()
				defer adding.Unlock()
				packs[id] = p
				return nil
			})
		}))
	}
	err := group.Wait()
	if err == nil && len(packs) != len(ids) {
		err = errors.New("some are missing; try again, and run `curvehouse verify` if it repeats")
	}
	if err != nil {
		return nil, fmt.Errorf("read points: %w", err)
	}
	return packs, nil
}
