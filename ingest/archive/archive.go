// Package archive keeps bytes for good, in a directory or an S3 bucket. It is
// the truth from which the database is built.
package archive

import (
	"context"
	"io"
)

// Archive is a flat store of objects under slash-separated keys. Objects are
// written once and never changed.
type Archive interface {
	// Create writes an object durably and whole. If the key is taken it fails
	// with fs.ErrExist, also when several writers race.
	Create(ctx context.Context, key string, body io.ReadSeeker) error
	// Open reads an object. A missing one gives fs.ErrNotExist.
	Open(ctx context.Context, key string) (io.ReadCloser, error)
	// List gives, in order, the keys under prefix that sort after the given one.
	List(ctx context.Context, prefix, after string) ([]string, error)
	// Delete removes an object, and succeeds if it is already gone.
	Delete(ctx context.Context, key string) error
}
