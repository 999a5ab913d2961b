package store

import (
	"context"
	"fmt"
)

// The store's own notes. Callers' keys must not start with "store/".
const (
	seqNote      = "store/seq"
	catalogNote  = "store/catalog"
	nextPackNote = "store/next-pack"
)

func (tx *transaction) putNotes(notes map[string]string) {
	for key, value := range notes {
		tx.exec("DELETE FROM notes WHERE key = ?", key)
		if value != "" {
			tx.exec("INSERT INTO notes VALUES (?, ?)", key, value)
		}
	}
}

// PutNotes durably writes small values that no View shows, such as queued
// work. An empty value deletes its key.
func (s *Store) PutNotes(ctx context.Context, notes map[string]string) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.transact(ctx, func(tx *transaction) { tx.putNotes(notes) })
}

// Notes gives the notes whose keys start with prefix.
func (s *Store) Notes(ctx context.Context, prefix string) (map[string]string, error) {
	notes := map[string]string{}
	var key, value string
	err := s.read(ctx, "SELECT key, value FROM notes WHERE starts_with(key, "+quote(prefix)+")", []any{&key, &value}, func() error {
		notes[key] = value
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read notes: %w", err)
	}
	return notes, nil
}
