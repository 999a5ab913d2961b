// Package blobs carries the bytes of one change to and from the archive, so
// that none of them is read or decoded twice.
package blobs

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/ingest/internal/parallel"
	"github.com/curvehouse/curvehouse/store/result"
)

// Batch reads the archive, and remembers what was written through it. It lasts
// for one change, and is safe for concurrent use.
type Batch struct {
	archive archive.Archive
	held    sync.Map
	// onDisk holds the files that are too large to hold, by their hashes.
	onDisk sync.Map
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
	if _, isOnDisk := b.onDisk.Load(file.SHA256); isOnDisk && file.Data == nil {
		return
	}
	file.SHA256 = encode.Hash(file.Data)
	file.Size = int64(len(file.Data))
	b.held.Store(file.SHA256, file.Data)
}

// HoldOnDisk is Hold for bytes that stay where they are. The file that it gives has no Data.
func (b *Batch) HoldOnDisk(name string, data *io.SectionReader) (artifact.File, error) {
	sha, err := Hash(io.NewSectionReader(data, 0, data.Size()))
	if err != nil {
		return artifact.File{}, fmt.Errorf("read %s: %w", name, err)
	}
	b.onDisk.Store(sha, data)
	return artifact.File{Artifact: result.Artifact{Name: name, Size: data.Size(), SHA256: sha}}, nil
}

// OnDisk gives the bytes that HoldOnDisk was given for a hash, or nil.
func (b *Batch) OnDisk(sha string) *io.SectionReader {
	data, ok := b.onDisk.Load(sha)
	if !ok {
		return nil
	}
	return io.NewSectionReader(data.(*io.SectionReader), 0, data.(*io.SectionReader).Size())
}

// Flush archives everything that is held.
func (b *Batch) Flush(ctx context.Context) error {
	var writes []func(context.Context) error
	for _, data := range b.held.Range {
		writes = append(writes, func(ctx context.Context) error {
			_, err := b.Put(ctx, data.([]byte))
			return err
		})
	}
	for sha, data := range b.onDisk.Range {
		writes = append(writes, func(ctx context.Context) error {
			return PutFile(ctx, b.archive, sha.(string), data.(*io.SectionReader))
		})
	}
	return parallel.Each(ctx, len(writes), func(ctx context.Context, i int) error { return writes[i](ctx) })
}

// Get gives the bytes with a hash.
func (b *Batch) Get(ctx context.Context, sha string) ([]byte, error) {
	if data, ok := b.held.Load(sha); ok {
		return data.([]byte), nil
	}
	if data := b.OnDisk(sha); data != nil {
		return io.ReadAll(data)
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
