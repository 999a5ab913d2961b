package ingest

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/store/result"
)

const (
	journalPrefix = "journal/"
	// headNote holds the hash of the last entry applied.
	headNote = "journal/head"
	// parallel is how many objects or artifacts are moved at once.
	parallel = 8
)

var errForeignArchive = errors.New("the database was not built from this archive: give the right --archive, or run `curvehouse rebuild` to trust this one")

// entry is one atomic change, stored as journal/<seq>.json.
type entry struct {
	Seq int64 `json:"seq"`
	// Prev is the SHA-256 of the entry before, so a gap or an edit shows.
	Prev string `json:"prev,omitempty"`
	// Nonce tells two writers' otherwise equal entries apart.
	Nonce   string         `json:"nonce"`
	At      time.Time      `json:"at"`
	Actor   string         `json:"actor"`
	Ops     []op           `json:"ops,omitempty"`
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

func entryKey(seq int64) string { return fmt.Sprintf("%s%012d.json", journalPrefix, seq) }

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func (in *Ingester) head(ctx context.Context) (string, error) {
	notes, err := in.opts.Store.Notes(ctx, headNote)
	return notes[headNote], err
}

// readJournal gives the entries after seq, whose hash is head.
func readJournal(ctx context.Context, a archive.Archive, seq int64, head string) ([]entry, error) {
	keys, err := a.List(ctx, journalPrefix, entryKey(seq))
	if err != nil {
		return nil, fmt.Errorf("list the journal: %w", err)
	}
	entries := make([]entry, len(keys))
	err = inParallel(ctx, len(keys), func(ctx context.Context, i int) error {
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
		entries[i].hash = hashOf(data)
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

func inParallel(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for i := range n {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return do(ctx, i)
		})
	}
	return group.Wait()
}

// CatchUp applies the journal entries that the database lacks.
func (in *Ingester) CatchUp(ctx context.Context) error {
	in.committing.Lock()
	defer in.committing.Unlock()
	return in.catchUp(ctx)
}

func (in *Ingester) catchUp(ctx context.Context) error {
	seq := in.View().Seq()
	head, err := in.head(ctx)
	if err == nil && in.behind.Load() {
		err = in.checkArchive(ctx, seq, head)
	}
	if err == nil {
		err = in.decodeAgain(ctx)
	}
	if err != nil {
		return err
	}
	entries, err := readJournal(ctx, in.opts.Archive, seq, head)
	if err == nil {
		err = in.apply(ctx, entries, nil)
	}
	if err == nil && !in.opts.Replica {
		err = in.declareCatalog(ctx)
	}
	in.behind.Store(err != nil)
	return err
}

// checkArchive refuses a newer archive, and one that is not this database's.
func (in *Ingester) checkArchive(ctx context.Context, seq int64, head string) error {
	if seq > 0 {
		data, err := archive.Read(ctx, in.opts.Archive, entryKey(seq))
		if errors.Is(err, fs.ErrNotExist) || err == nil && hashOf(data) != head {
			return fmt.Errorf("%s is missing or different: %w", entryKey(seq), errForeignArchive)
		}
		if err != nil {
			return err
		}
	}
	return archive.CheckFormat(ctx, in.opts.Archive, !in.opts.Replica)
}

// publishEntry appends an entry and applies it. The caller holds in.committing.
func (in *Ingester) publishEntry(ctx context.Context, e entry, held *blobs) error {
	var err error
	if e.Prev, err = in.head(ctx); err != nil {
		return err
	}
	if e.Seq, e.Nonce = in.View().Seq()+1, rand.Text(); e.At.IsZero() {
		e.At = in.now()
	}
	data := toJSON(e)
	e.hash = hashOf(data)

	// From here the entry may exist, so a caller that leaves must not stop it.
	ctx = context.WithoutCancel(ctx)
	err = in.opts.Archive.Create(ctx, entryKey(e.Seq), bytes.NewReader(data))
	if errors.Is(err, fs.ErrExist) {
		err = refuse(ErrConflict, "another writer has appended %s to this archive, so nothing was changed: run one writer, and start the others with --follow", entryKey(e.Seq))
	} else if err != nil {
		err = fmt.Errorf("write to the archive: %w", err)
	} else if err = in.apply(ctx, []entry{e}, held); err != nil {
		err = fmt.Errorf("the change is archived and will show once the database can be written: %w", err)
	}
	if err != nil {
		in.behind.Store(true)
	}
	return err
}
