package journal

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/parallel"
	"github.com/curvehouse/curvehouse/store/result"
)

const keyPrefix = "journal/"

// entry is one atomic change, stored as journal/<seq>.json.
type entry struct {
	Seq int64 `json:"seq"`
	// Prev is the SHA-256 of the entry before, so a gap or an edit shows.
	Prev string `json:"prev,omitempty"`
	// Nonce tells two writers' otherwise equal entries apart.
	Nonce   string         `json:"nonce"`
	At      time.Time      `json:"at"`
	Actor   string         `json:"actor"`
	Ops     []ledger.Op    `json:"ops,omitempty"`
	Catalog *catalogRecord `json:"catalog,omitempty"`
	// Files are archived originals that belong to no one run, such as a mirror's responses.
	Files []result.Artifact `json:"files,omitempty"`

	hash string
}

// catalogRecord is the catalog in force from an entry on.
type catalogRecord struct {
	Extension string          `json:"extension"`
	Resolved  json.RawMessage `json:"resolved"`
}

func entryKey(seq int64) string { return fmt.Sprintf("%s%012d.json", keyPrefix, seq) }

// IsEmpty reports whether an archive holds no entry.
func IsEmpty(ctx context.Context, a archive.Archive) (bool, error) {
	keys, err := a.List(ctx, keyPrefix, "")
	return len(keys) == 0, err
}

// readEntries gives the entries after seq, whose hash is head.
func readEntries(ctx context.Context, a archive.Archive, seq int64, head string) ([]entry, error) {
	keys, err := a.List(ctx, keyPrefix, entryKey(seq))
	if err != nil {
		return nil, fmt.Errorf("list the journal: %w", err)
	}
	entries := make([]entry, len(keys))
	err = parallel.Each(ctx, len(keys), func(ctx context.Context, i int) error {
		if want := entryKey(seq + int64(i) + 1); keys[i] != want {
			return fmt.Errorf("the journal has a gap: %s stands where %s should", keys[i], want)
		}
		data, err := archive.Read(ctx, a, keys[i])
		if err == nil {
			err = json.Unmarshal(data, &entries[i])
		}
		if err != nil {
			return fmt.Errorf("read %s: %w", keys[i], err)
		}
		entries[i].hash = encode.Hash(data)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i, e := range entries {
		if e.Prev != head {
			return nil, fmt.Errorf("%s does not follow from %s: one of them was changed", keys[i], entryKey(seq+int64(i)))
		}
		head = e.hash
	}
	return entries, nil
}
