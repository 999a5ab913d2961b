// Package store keeps runs, points and evals in DuckDB, and holds all the SQL.
//
// Apply is the one way to write. Readers take a View: an immutable index of
// every run and track, through which points are loaded as they are needed.
package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/gofrs/flock"
	"github.com/maypok86/otter/v2"
)

// FileName is the database's name inside the data folder.
const FileName = "curvehouse.duckdb"

// The kinds of failure that callers act on.
var (
	ErrLocked   = errors.New("another process has the database open")
	ErrNotFound = errors.New("not found")
)

const (
	packCacheSize = 16 << 20

	// Extensions would be downloaded, and everything we use is linked in.
	noExtensions = "autoinstall_known_extensions=false&autoload_known_extensions=false"
)

// Store is an open database. It is safe for concurrent use.
type Store struct {
	path    string
	db      atomic.Pointer[sql.DB]
	view    atomic.Pointer[View]
	packs   *otter.Cache[int64, *pack]
	details *otter.Cache[*replacedSlot, string]
	briefs  *otter.Cache[int64, []byte]
	// outlines is keyed by everything that a review reads, so none is ever stale.
	outlines *otter.Cache[[sha256.Size]byte, *Outline]
	// evidenceVersion counts the writes of evidence.
	evidenceVersion atomic.Uint64

	writing  sync.Mutex
	nextPack int64
	// metricSets holds the IDs in the table of that name.
	metricSets map[int64]bool

	memory memory
}

// Open opens the database file, making or migrating it as needed.
func Open(ctx context.Context, path string) (*Store, error) {
	// DuckDB would cut the path there, and keep its log in a file that we do not know.
	if strings.Contains(path, "?") {
		return nil, fmt.Errorf("open %s: DuckDB cannot use a path with a question mark; choose another data folder", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, fmt.Errorf("make the data folder: %w", err)
	}
	s := &Store{
		path:    path,
		details: newDetailCache(),
		briefs:  newBriefCache(),
		packs: otter.Must(&otter.Options[int64, *pack]{
			MaximumWeight: packCacheSize,
			Weigher:       func(_ int64, p *pack) uint32 { return p.weight },
		}),
		outlines: otter.Must(&otter.Options[[sha256.Size]byte, *Outline]{MaximumSize: 20_000}),
	}
	if err := s.connect(ctx); err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	if err := s.fillBriefPacks(ctx); err != nil {
		return nil, fmt.Errorf("open %s: %w", path, errors.Join(err, s.Close()))
	}
	return s, nil
}

func (s *Store) connect(ctx context.Context) error {
	// The path is attached, not given as a DSN, where % would be syntax.
	// Small row groups keep a checkpoint from rewriting much that is old, and
	// small blocks keep the read of one pack from loading many others. A file
	// opens only with the block size that made it, so that must never change.
	// The folder to spill to is set for the instance: once it is in use, DuckDB refuses even to set it to itself.
	db, err := openDuckDB("memory_limit="+workingMemory+"&preserve_insertion_order=false&temp_directory="+url.QueryEscape(s.path+".tmp"),
		"ATTACH IF NOT EXISTS "+quote(s.path)+" AS warehouse (ROW_GROUP_SIZE 16384, BLOCK_SIZE 65536)", "USE warehouse")
	if err != nil {
		return err
	}
	db.SetMaxIdleConns(8)
	err = attach(ctx, db, filepath.Dir(s.path))
	if err != nil && strings.Contains(err.Error(), "Could not set lock") {
		err = ErrLocked
	}
	if err == nil {
		err = migrate(ctx, db)
	}
	if err == nil {
		err = s.loadView(ctx, db)
	}
	if err != nil {
		return errors.Join(err, db.Close())
	}
	s.db.Store(db)
	s.memory.start(db)
	return nil
}

const openingLock = "opening.lock"

// attach makes the first connection, one process at a time. DuckDB reads a file's
// header before it asks for the lock, and would take a file that another process
// is just making for a damaged one.
func attach(ctx context.Context, db *sql.DB, dir string) error {
	opening := flock.New(filepath.Join(dir, openingLock))
	if _, err := opening.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	return errors.Join(db.PingContext(ctx), opening.Unlock())
}

// reconnect recovers from a fault, such as a full disk during a checkpoint,
// after which DuckDB refuses all work until it is opened again.
func (s *Store) reconnect(ctx context.Context) error {
	if s.Ping(ctx) == nil {
		return nil
	}
	_ = s.db.Load().Close() // it is already broken
	s.packs.InvalidateAll()
	s.outlines.InvalidateAll()
	s.details.InvalidateAll()
	s.briefs.InvalidateAll()
	return s.connect(ctx)
}

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error {
	var notes int
	return s.readOne(ctx, "SELECT count(*) FROM notes", &notes)
}

// read is eachRow on the warehouse. A query that needs more than serving allows gets it.
func (s *Store) read(ctx context.Context, query string, dest []any, visit func() error) error {
	err := eachRow(ctx, s.db.Load(), query, dest, visit)
	for _, limit := range []int{scanningMB, workingMB} {
		if failure, ok := errors.AsType[*duckdb.Error](err); ok && failure.Type == duckdb.ErrorTypeOutOfMemory {
			release := s.memory.allow(limit)
			err = eachRow(ctx, s.db.Load(), query, dest, visit) // the last try failed before any row
			release()
		}
	}
	return err
}

// readOne reads a row that may not exist, which gives ErrNotFound.
func (s *Store) readOne(ctx context.Context, query string, dest ...any) error {
	missing := ErrNotFound
	err := s.read(ctx, query, dest, func() error {
		missing = nil
		return nil
	})
	return cmp.Or(err, missing)
}

// Close writes a checkpoint and releases the file.
func (s *Store) Close() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.raiseMemoryLimit()
	s.packs.StopAllGoroutines()
	return s.db.Load().Close()
}

// View gives the warehouse as it is now.
func (s *Store) View() *View { return s.view.Load() }

// Replace moves a closed database over another, as a rebuild's last step.
func Replace(path, fresh string) error {
	if _, err := os.Stat(fresh + ".wal"); err == nil {
		return fmt.Errorf("%s was not closed cleanly; is the disk full?", fresh)
	}
	// The old log must go first: replayed over the new file, it would corrupt it.
	if err := os.Remove(path + ".wal"); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return os.Rename(fresh, path)
}

// Remove deletes a closed database, if it exists.
func Remove(path string) error {
	return errors.Join(os.RemoveAll(path+".wal"), os.RemoveAll(path+".tmp"), os.RemoveAll(path))
}

func isFatal(err error) bool {
	if err == nil {
		return false
	}
	if failure, ok := errors.AsType[*duckdb.Error](err); ok {
		if failure.Type == duckdb.ErrorTypeFatal || strings.Contains(failure.Msg, "invalidated") {
			return true
		}
	}
	return strings.Contains(err.Error(), "database is closed")
}
