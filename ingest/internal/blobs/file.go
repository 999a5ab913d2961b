package blobs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/internal/retry"
	"github.com/curvehouse/curvehouse/internal/spool"
)

// Whole gives all of a file, for as long as that is open.
func Whole(file *os.File) (*io.SectionReader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return io.NewSectionReader(file, 0, info.Size()), nil
}

// Hash gives the SHA-256 of what a reader has left.
func Hash(from io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, from)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// PutFile is archive.PutBlob for bytes on disk, whose hash is known.
func PutFile(ctx context.Context, a archive.Archive, sha string, data *io.SectionReader) error {
	err := a.Create(ctx, archive.BlobKey(sha), io.NewSectionReader(data, 0, data.Size()))
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("write to the archive: %w", err)
	}
	return nil
}

// File is a blob on disk.
type File struct {
	*io.SectionReader
	io.Closer
}

// Open is archive.GetBlob for bytes that may not fit in memory. Those of a bucket go to a temporary file.
func Open(ctx context.Context, a archive.Archive, sha string) (file *File, err error) {
	err = reading(ctx, a, sha, func(body io.ReadCloser) (err error) {
		file, err = onDisk(sha, body)
		return err
	})
	return file, err
}

func reading(ctx context.Context, a archive.Archive, sha string, read func(io.ReadCloser) error) error {
	return retry.Reading(ctx, func() (io.ReadCloser, error) { return a.Open(ctx, archive.BlobKey(sha)) }, read)
}

func onDisk(sha string, body io.ReadCloser) (_ *File, err error) {
	file, isLocal := body.(*os.File)
	checked := io.Reader(body)
	if !isLocal {
		defer body.Close()
		file, err = spool.Scratch()
		if err != nil {
			return nil, err
		}
		checked = io.TeeReader(body, file)
	}
	var whole *io.SectionReader
	err = check(sha, checked)
	if err == nil {
		whole, err = Whole(file)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &File{SectionReader: whole, Closer: file}, nil
}

// Check reads a blob through, and fails as archive.GetBlob does.
func Check(ctx context.Context, a archive.Archive, sha string) error {
	return reading(ctx, a, sha, func(body io.ReadCloser) error {
		defer body.Close()
		return check(sha, body)
	})
}

func check(sha string, body io.Reader) error {
	found, err := Hash(body)
	switch {
	case err != nil:
		return fmt.Errorf("read %q from the archive: %w", archive.BlobKey(sha), err)
	case found != sha:
		return retry.Stop(fmt.Errorf("%s hashes to %s: %w", archive.BlobKey(sha), found, archive.ErrCorrupt))
	}
	return nil
}

// IsLost reports whether an error says that archived bytes are gone for good.
func IsLost(err error) bool {
	return errors.Is(err, archive.ErrCorrupt) || errors.Is(err, fs.ErrNotExist)
}
