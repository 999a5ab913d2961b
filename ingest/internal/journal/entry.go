package journal

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/parallel"
	"github.com/curvehouse/curvehouse/store/result"
)

const (
	keyPrefix = "journal/"
	// maxGap is how many entries in a row may be missing.
	maxGap = 100_000
)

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
	// Lost numbers earlier entries that an operator chose to go on without. One that is restored counts again.
	Lost []int64 `json:"lost,omitempty"`

	hash string
	// damage says why an entry could not be read. It then has only its number.
	damage string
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

// readEntries gives the entries after seq, whose hash is head. A missing or unreadable one stands in its place, with its damage.
func readEntries(ctx context.Context, a archive.Archive, seq int64, head string) ([]entry, error) {
	keys, err := a.List(ctx, keyPrefix, entryKey(seq))
	if err != nil {
		return nil, fmt.Errorf("list the journal: %w", err)
	}
	read := make([]entry, len(keys))
	err = parallel.Each(ctx, len(keys), func(ctx context.Context, i int) (err error) {
		read[i], err = readEntry(ctx, a, keys[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	entries := make([]entry, 0, len(read))
	for _, e := range read {
		if e.Seq-seq > maxGap {
			return nil, fmt.Errorf("%s stands where %s should, so it is not this journal's: move it away", entryKey(e.Seq), entryKey(seq+1))
		}
		for seq++; seq < e.Seq; seq++ {
			entries = append(entries, entry{Seq: seq, damage: "is missing"})
		}
		entries = append(entries, e)
	}
	return entries, checkChain(entries, head)
}

func readEntry(ctx context.Context, a archive.Archive, key string) (e entry, err error) {
	seq, _ := strconv.ParseInt(strings.TrimSuffix(strings.TrimPrefix(key, keyPrefix), ".json"), 10, 64)
	if key != entryKey(seq) {
		return e, fmt.Errorf("%s is not an entry of the journal: move it away", key)
	}
	data, err := archive.Read(ctx, a, key)
	switch {
	case err != nil:
		return e, fmt.Errorf("read %s: %w", key, err)
	case len(data) == 0:
		e = entry{Seq: seq, damage: "is empty"}
	case json.Unmarshal(data, &e) != nil || e.Seq != seq:
		e = entry{Seq: seq, damage: "is damaged"}
	}
	e.hash = encode.Hash(data)
	return e, nil
}

// checkChain makes sure that each entry follows from the one before, where that is known.
func checkChain(entries []entry, head string) error {
	lost := lostIn(entries)
	known := true
	for _, e := range entries {
		if known && e.damage == "" && e.Prev != head && !lost[e.Seq-1] {
			return fmt.Errorf("%s does not follow from %s, so one of them was changed: restore it from a backup, "+
				"or move it away and run `curvehouse rebuild --skip-damaged`", entryKey(e.Seq), entryKey(e.Seq-1))
		}
		head, known = e.hash, e.damage == ""
	}
	return nil
}
