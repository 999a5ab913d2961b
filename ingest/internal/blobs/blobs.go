// Package blobs carries the bytes of one change to and from the archive, so
// that none of them is read or decoded twice.
package blobs

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/ingest/internal/parallel"
)

// Batch reads the archive, and remembers what was written through it. It lasts
// for one change, and is safe for concurrent use.
type Batch struct {
	archive archive.Archive
	held    sync.Map
	// last spares a change from decoding again what it has just checked.
	last atomic.Pointer[decoding]
}

// NewBatch gives a batch that holds nothing yet.
func NewBatch(a archive.Archive) *Batch { return &Batch{archive: a} }

// Put archives some bytes, and gives their hash.
func (b *Batch) Put(ctx context.Context, data []byte) (string, error) {
	sha, err := archive.PutBlob(ctx, b.archive, data)
	if err != nil {
		return "", fmt.Errorf("write to the archive: %w", err)
	}
	b.held.Store(sha, data)
	return sha, nil
}

// Hold gives a file its hash and size, and keeps its bytes until Flush.
func (b *Batch) Hold(file *artifact.File) {
	file.SHA256 = encode.Hash(file.Data)
	file.Size = int64(len(file.Data))
	b.held.Store(file.SHA256, file.Data)
}

// Flush archives everything that is held.
func (b *Batch) Flush(ctx context.Context) error {
	var all [][]byte
	for _, data := range b.held.Range {
		all = append(all, data.([]byte))
	}
	return parallel.Each(ctx, len(all), func(ctx context.Context, i int) error {
		_, err := b.Put(ctx, all[i])
		return err
	})
}

// Get gives the bytes with a hash.
func (b *Batch) Get(ctx context.Context, sha string) ([]byte, error) {
	if data, ok := b.held.Load(sha); ok {
		return data.([]byte), nil
	}
	return archive.GetBlob(ctx, b.archive, sha)
}

type decoding struct {
	input  artifact.Input
	output artifact.Output
}

// Decode is artifact.Decode, remembered for the last input.
func (b *Batch) Decode(input artifact.Input) artifact.Output {
	last := b.last.Load()
	if last == nil || !sameInput(last.input, input) {
		last = &decoding{input: input, output: artifact.Decode(input)}
		b.last.Store(last)
	}
	out := last.output
	out.Points = slices.Clone(out.Points) // retractions are marked on them
	return out
}

func sameInput(a, b artifact.Input) bool {
	return a.RunID == b.RunID && a.Catalog == b.Catalog && maps.Equal(a.Set, b.Set) &&
		slices.EqualFunc(a.Files, b.Files, func(a, b artifact.File) bool { return a.Artifact == b.Artifact })
}
