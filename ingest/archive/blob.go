package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/ingest/internal/retry"
)

// ErrCorrupt says that an object is not what was written.
var ErrCorrupt = errors.New("the archive's copy is damaged: restore it from a backup")

// BlobKey gives the key of the bytes with a SHA-256, in lower-case hex.
func BlobKey(sha string) string { return fmt.Sprintf("blobs/%.2s/%s", sha, sha) }

// PutBlob stores bytes under their SHA-256, which it returns. Storing them
// again changes nothing.
func PutBlob(ctx context.Context, a Archive, data []byte) (sha string, err error) {
	sha = encode.Hash(data)
	if err := a.Create(ctx, BlobKey(sha), bytes.NewReader(data)); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return sha, nil
}

// GetBlob reads the bytes with a SHA-256 and checks them. It fails with
// fs.ErrNotExist or ErrCorrupt.
func GetBlob(ctx context.Context, a Archive, sha string) ([]byte, error) {
	data, err := Read(ctx, a, BlobKey(sha))
	if err != nil {
		return nil, err
	}
	if found := encode.Hash(data); found != sha {
		return nil, fmt.Errorf("%s hashes to %s: %w", BlobKey(sha), found, ErrCorrupt)
	}
	return data, nil
}

// DeleteBlob removes the bytes with a SHA-256, if they are there.
func DeleteBlob(ctx context.Context, a Archive, sha string) error { return a.Delete(ctx, BlobKey(sha)) }

// Read gives a whole object, and starts again if the download breaks off.
func Read(ctx context.Context, a Archive, key string) ([]byte, error) {
	var data []byte
	open := func() (io.ReadCloser, error) { return a.Open(ctx, key) }
	err := retry.Reading(ctx, open, func(body io.ReadCloser) (err error) {
		data, err = io.ReadAll(body)
		if err := errors.Join(err, body.Close()); err != nil {
			return fmt.Errorf("read %q from the archive: %w", key, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return data, nil
}
