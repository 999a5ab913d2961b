// Package journal keeps the database a function of the archive, and is the only
// code that writes a run to it.
//
// Every change is an entry, appended to the archive's journal and only then
// applied. A restart, a replica and a rebuild apply the same entries with the same code.
package journal

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/internal/blobs"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/ingest/internal/notes"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/internal/panics"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/catalog"
)

const (
	// headNote holds the hash of the last entry applied.
	headNote      = "journal/head"
	extensionNote = "catalog/extension"
)

// ErrForeignArchive says that the database has applied an entry that the archive lacks.
var ErrForeignArchive = errors.New("the database was not built from this archive: " +
	"give the right --archive, or run `curvehouse rebuild` to trust this one")

// Config is what a Journal needs.
type Config struct {
	Store   *store.Store
	Archive archive.Archive
	// Catalog extends the built-in catalog. Nil keeps the extension in force.
	Catalog []byte
	// Replica follows the archive and never writes to it.
	Replica bool
	// SkipDamaged leaves a run empty when its archived bytes are lost, and goes past a lost entry. Otherwise either stops the work.
	SkipDamaged bool
	// OnLoss is told of each entry that is gone past.
	OnLoss func(sentence string)
	Log    *slog.Logger
	Now    func() time.Time
}

// Journal appends and applies entries. It is safe for concurrent use.
type Journal struct {
	config Config

	// committing orders entries. behind is set while the archive may hold one that the database lacks.
	committing sync.Mutex
	behind     atomic.Bool
	gaveUpAt   atomic.Int64
	// decoded is set, under committing, once the stored rows are known to be this version's.
	decoded bool
	// writeOnce is set, under committing, once the archive is known to refuse a key that is taken.
	writeOnce bool
	// collecting keeps a prune from deleting bytes that a change is about to name.
	// It is taken before committing.
	collecting sync.RWMutex
}

// Open brings the database up to date with the archive. If the archive cannot
// be reached but the database has data, it opens anyway, and is Behind.
func Open(ctx context.Context, config Config) (*Journal, error) {
	if config.Catalog != nil {
		if _, err := catalog.Default().Extend(config.Catalog); err != nil {
			return nil, err
		}
	}
	j := &Journal{config: config}
	j.behind.Store(true)
	if err := j.CatchUp(ctx); err != nil {
		lasting := errors.Is(err, archive.ErrNewer) || errors.Is(err, archive.ErrOverwrites) || errors.Is(err, ErrForeignArchive)
		if lasting || j.View().Seq() == 0 {
			return nil, err
		}
		config.Log.Warn("the archive cannot be read; serving what the database holds", "error", err, panics.Stack(err))
	}
	return j, nil
}

// View gives the warehouse as it is now.
func (j *Journal) View() *store.View { return j.config.Store.View() }

// SettledView waits for any change under way, as a long replay passes through views that match no entry.
func (j *Journal) SettledView() *store.View {
	j.committing.Lock()
	defer j.committing.Unlock()
	return j.View()
}

// Replica reports whether the journal only follows another's writes.
func (j *Journal) Replica() bool { return j.config.Replica }

// Behind reports whether the archive may hold an entry that the database lacks.
func (j *Journal) Behind() bool { return j.config.Replica || j.behind.Load() }

// NewBatch gives a batch on the journal's archive.
func (j *Journal) NewBatch() *blobs.Batch { return blobs.NewBatch(j.config.Archive) }

// KeepBlobs holds off any prune until release. A change takes it before it
// archives bytes, or counts on archived ones, and keeps it until it has committed.
func (j *Journal) KeepBlobs() (release func()) {
	j.collecting.RLock()
	return j.collecting.RUnlock
}

// OwnBlobs waits until nobody keeps the blobs, and lets the caller alone delete some until release.
func (j *Journal) OwnBlobs() (release func()) {
	j.collecting.Lock()
	return j.collecting.Unlock
}

// CatchUp applies the entries that the database lacks.
func (j *Journal) CatchUp(ctx context.Context) error {
	j.committing.Lock()
	defer j.committing.Unlock()
	return j.catchUp(ctx)
}

func (j *Journal) catchUp(ctx context.Context) error {
	err := panics.Catch(func() error { return j.applyMissing(ctx) })
	j.behind.Store(err != nil)
	return err
}

func (j *Journal) applyMissing(ctx context.Context) error {
	seq := j.View().Seq()
	head, err := notes.Get(ctx, j.config.Store, headNote)
	if err == nil && j.behind.Load() {
		err = j.checkArchive(ctx, seq, head)
	}
	if err == nil {
		err = j.decodeAgain(ctx)
	}
	if err != nil {
		return err
	}
	entries, err := readEntries(ctx, j.config.Archive, seq, head)
	if err != nil {
		return err
	}
	lost, err := j.checkLosses(entries, seq)
	if err == nil {
		err = j.apply(ctx, entries, j.NewBatch())
	}
	if err == nil && len(lost) > 0 {
		err = j.appendEntry(ctx, entry{Actor: "rebuild", At: j.config.Now(), Lost: lost}, j.NewBatch())
	}
	if err == nil && !j.config.Replica {
		err = j.declareCatalog(ctx)
	}
	return err
}

// checkArchive refuses a newer archive, and one that is not this database's.
func (j *Journal) checkArchive(ctx context.Context, seq int64, head string) error {
	if seq > 0 {
		data, err := archive.Read(ctx, j.config.Archive, entryKey(seq))
		if errors.Is(err, fs.ErrNotExist) || err == nil && encode.Hash(data) != head {
			return fmt.Errorf("%s is missing or different: %w", entryKey(seq), ErrForeignArchive)
		}
		if err != nil {
			return err
		}
	}
	if err := archive.CheckFormat(ctx, j.config.Archive, !j.config.Replica); err != nil || j.config.Replica {
		return err
	}
	// Keys that may only read leave it unknown, which stops nothing but a change.
	if err := j.checkWriteOnce(ctx); errors.Is(err, archive.ErrOverwrites) {
		return err
	}
	return nil
}

func (j *Journal) checkWriteOnce(ctx context.Context) (err error) {
	if !j.writeOnce {
		err = archive.CheckWriteOnce(ctx, j.config.Archive)
		j.writeOnce = err == nil
	}
	return err
}

// declareCatalog journals the catalog if it is not the one in force: after a
// new --catalog file, or an upgrade. The caller holds j.committing.
func (j *Journal) declareCatalog(ctx context.Context) error {
	inForce, err := notes.Get(ctx, j.config.Store, extensionNote)
	if err != nil {
		return err
	}
	extension := cmp.Or(string(j.config.Catalog), inForce, "{}")
	resolved, err := catalog.Default().Extend([]byte(extension))
	if err != nil {
		return err
	}
	wanted := encode.JSON(resolved)
	if extension == inForce && bytes.Equal(wanted, encode.JSON(j.View().Catalog())) {
		return nil
	}
	e := entry{Actor: "settings", At: j.config.Now(), Catalog: &catalogRecord{Extension: extension, Resolved: wanted}}
	return j.appendEntry(ctx, e, j.NewBatch())
}

// appendEntry writes an entry and applies it. The caller holds j.committing.
func (j *Journal) appendEntry(ctx context.Context, e entry, batch *blobs.Batch) error {
	if err := j.checkWriteOnce(ctx); err != nil {
		return fmt.Errorf("write to the archive: %w", err)
	}
	head, err := notes.Get(ctx, j.config.Store, headNote)
	if err != nil {
		return err
	}
	e.Prev = head
	e.Seq = j.View().Seq() + 1
	e.Nonce = rand.Text()

	// From here the entry may exist, so a caller that leaves must not stop it.
	err = panics.Catch(func() error { return j.writeAndApply(context.WithoutCancel(ctx), e, batch) })
	if err != nil {
		j.behind.Store(true)
	}
	return err
}

func (j *Journal) writeAndApply(ctx context.Context, e entry, batch *blobs.Batch) error {
	data := encode.JSON(e)
	e.hash = encode.Hash(data)
	err := j.config.Archive.Create(ctx, entryKey(e.Seq), bytes.NewReader(data))
	if errors.Is(err, fs.ErrExist) {
		return refusal.Conflict("another writer has appended %s to this archive, so nothing was changed: "+
			"run one writer, and start the others with --follow", entryKey(e.Seq))
	}
	if err != nil {
		return fmt.Errorf("write to the archive: %w", err)
	}
	if err := j.apply(ctx, []entry{e}, batch); err != nil {
		return fmt.Errorf("the change is archived and will show once the database can be written: %w", err)
	}
	return nil
}
