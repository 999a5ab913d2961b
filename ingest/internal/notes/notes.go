// Package notes reads and writes the small texts that a job keeps in the
// database between restarts. It gives a job no way to change a run.
package notes

import "context"

// Store is the part of the database that holds notes.
type Store interface {
	// Notes gives those whose keys start with prefix.
	Notes(ctx context.Context, prefix string) (map[string]string, error)
	// PutNotes writes some together. An empty text removes its note.
	PutNotes(ctx context.Context, notes map[string]string) error
}

// Get gives one note, or "" if there is none.
func Get(ctx context.Context, s Store, key string) (string, error) {
	found, err := s.Notes(ctx, key)
	return found[key], err
}

// Put writes one note.
func Put(ctx context.Context, s Store, key, text string) error {
	return s.PutNotes(ctx, map[string]string{key: text})
}
