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
	"github.com/curvehouse/curvehouse/internal/spool"
)

// Batch reads the archive, and remembers what was written through it. It lasts
// for one change, and is safe for concurrent use.
type Batch struct {
	archive archive.Archive
	held    sync.Map
	// remembered counts the bytes that are held although they are archived.
	remembered atomic.Int64
	// onDisk holds the files that are too large to hold, by their hashes.
	onDisk sync.Map
	// last spares a change from decoding again what it has just checked.
	last atomic.Pointer[decoding]
}

// NewBatch gives a batch that holds nothing yet.
func NewBatch(a archive.Archive) *Batch { return &Batch{archive: a} }

// mostRemembered bounds what a batch holds only to spare reading it back.
const mostRemembered = 16 << 20

// Put archives some bytes, and gives their hash.
func (b *Batch) Put(ctx context.Context, data []byte) (string, error) {
	sha, err := archive.PutBlob(ctx, b.archive, data)
	if err != nil {
		return "", fmt.Errorf("write to the archive: %w", err)
	}
	if b.remembered.Add(int64(len(data))) <= mostRemembered {
		b.held.Store(sha, data)
	}
	return sha, nil
}

// PutContent is Put for bytes that are not in memory.
func (b *Batch) PutContent(ctx context.Context, content *io.SectionReader) (string, error) {
	sha, err := Hash(spool.Again(content))
	if err != nil {
		return "", err
	}
	return sha, PutFile(ctx, b.archive, sha, content)
}

// Hold gives a file its hash and size, and keeps its bytes until Flush. Content stays where it is, and must last as long as the batch.
func (b *Batch) Hold(file *artifact.File) error {
	if file.Content == nil {
		file.SHA256, file.Size = encode.Hash(file.Data), int64(len(file.Data))
		b.held.Store(file.SHA256, file.Data)
		return nil
	}
	sha, err := Hash(file.Open())
	if err != nil {
		return fmt.Errorf("read %s: %w", file.Name, err)
	}
	file.SHA256, file.Size = sha, file.Content.Size()
	b.onDisk.Store(sha, file.Content)
	return nil
}

// OnDisk gives the bytes that Hold was given as Content for a hash, or nil.
func (b *Batch) OnDisk(sha string) *io.SectionReader {
	data, ok := b.onDisk.Load(sha)
	if !ok {
		return nil
	}
	return spool.Again(data.(*io.SectionReader))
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
		return spool.Load(data)
	}
	return archive.GetBlob(ctx, b.archive, sha)
}

// mostLoaded is the size past which Load leaves a file on disk.
const mostLoaded = 4 << 20

// Load gives a file its bytes, by its hash and size: as Data if they are few, and otherwise as Content, until release.
func (b *Batch) Load(ctx context.Context, file *artifact.File) (release func(), err error) {
	release = func() {}
	if file.Content = b.OnDisk(file.SHA256); file.Content != nil {
		return release, nil
	}
	if _, isHeld := b.held.Load(file.SHA256); isHeld || file.Size <= mostLoaded {
		file.Data, err = b.Get(ctx, file.SHA256)
		return release, err
	}
	opened, err := Open(ctx, b.archive, file.SHA256)
	if err != nil {
		return release, err
	}
	file.Content = opened.SectionReader
	return func() { _ = opened.Close() }, nil // it was only read
}

type decoding struct {
	input  artifact.Input
	output artifact.Output
}

// Decode is artifact.Decode, remembered for the last input. Its callers share the rows, and must not change them.
func (b *Batch) Decode(input artifact.Input) (artifact.Output, error) {
	last := b.last.Load()
	if last == nil || !sameInput(last.input, input) {
		b.last.Store(nil)
		last = &decoding{input: input, output: artifact.Decode(input)}
		if err := last.output.ReadFault; err != nil {
			return artifact.Output{}, err
		}
		last.input.Files = nil
		for _, file := range input.Files {
			last.input.Files = append(last.input.Files, artifact.File{Artifact: file.Artifact}) // without its bytes
		}
		b.last.Store(last)
	}
	return last.output, nil
}

func sameInput(a, b artifact.Input) bool {
	return a.RunID == b.RunID && a.Catalog == b.Catalog && maps.Equal(a.Set, b.Set) &&
		slices.EqualFunc(a.Files, b.Files, func(a, b artifact.File) bool { return a.Artifact == b.Artifact })
}
