package store

import (
	"database/sql"
	"fmt"
	"maps"
	"sync"
	"time"
)

// DuckDB fills whatever memory it may use with cached blocks, so it gets room only while it scans or writes.
const (
	servingMB  = 32
	scanningMB = 96
	// workingMB is generous, as a checkpoint that runs out of memory closes the database.
	workingMB     = 2000
	workingMemory = "2GB"
	// Changes come in bursts, and shrinking between two would only spill the first.
	shrinkAfter = 2 * time.Second
	// packsBetweenTrims are about 32 MB of blocks, at worst twice that.
	packsBetweenTrims = 1000
)

// memory sets DuckDB's limit to the most that anyone has been allowed.
type memory struct {
	// writing is held for each transaction.
	writing sync.Mutex

	mu      sync.Mutex
	db      *sql.DB
	limit   int
	allowed map[*allowance]bool
	// packsRead counts those since the limit was last lowered.
	packsRead int
}

type allowance struct {
	limit int
	ended bool
}

// start takes over a database that was opened with workingMemory.
func (m *memory) start(db *sql.DB) {
	m.change(func() { m.db, m.limit = db, workingMB })
}

// change does something under the lock, and then sets the limit that is called for.
func (m *memory) change(do func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.allowed == nil {
		m.allowed = map[*allowance]bool{}
	}
	do()
	limit := servingMB
	for a := range m.allowed {
		limit = max(limit, a.limit)
	}
	// Lowering fails while readers pin more, or after Close. The next change tries again.
	for _, try := range []int{limit, max(limit, scanningMB)} {
		if try == m.limit {
			return
		}
		if _, err := m.db.Exec(fmt.Sprintf("SET memory_limit = '%dMB'", try)); err == nil {
			m.limit, m.packsRead = try, 0
			return
		}
	}
}

// allow raises the limit until shortly after the returned function is called.
func (m *memory) allow(limit int) (release func()) {
	a := &allowance{limit: limit}
	m.change(func() { m.allowed[a] = true })
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		a.ended = true
		time.AfterFunc(shrinkAfter, func() { m.change(func() { delete(m.allowed, a) }) })
	}
}

// allowWrite is allow for one transaction. If that ends in a checkpoint there is nothing to
// spill, so the limit falls at once, and a long import does not fill its room with written blocks.
func (m *memory) allowWrite() (release func(checkpointed bool)) {
	m.writing.Lock()
	end := m.allow(workingMB)
	return func(checkpointed bool) {
		defer m.writing.Unlock()
		if end(); checkpointed {
			m.forgetEndedWork()
		}
	}
}

func (m *memory) forgetEndedWork() {
	m.change(func() {
		maps.DeleteFunc(m.allowed, func(a *allowance, _ bool) bool { return a.ended && a.limit == workingMB })
	})
}

// beforeReading keeps readers from filling the room of a write. Once they
// have read much, they wait for it to end, and the limit falls at once.
func (m *memory) beforeReading(packs int) {
	m.mu.Lock()
	full := m.limit == workingMB && m.packsRead > packsBetweenTrims
	m.packsRead += packs
	m.mu.Unlock()
	if full {
		m.writing.Lock()
		defer m.writing.Unlock()
		m.forgetEndedWork()
	}
}

// raiseMemoryLimit is for the owner's own long reads.
func (s *Store) raiseMemoryLimit() (release func()) { return s.memory.allow(workingMB) }
