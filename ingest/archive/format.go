package archive

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// Format is the version of the archive's layout that this program writes.
const Format = 1

const formatKey = "format.json"

// ErrNewer says that a later version of the program wrote the archive.
var ErrNewer = errors.New("the archive was written by a newer Curvehouse: upgrade to open it")

// CheckFormat refuses, untouched, an archive of a newer format. One with no
// format yet is accepted, and marked with ours if create is set.
func CheckFormat(ctx context.Context, a Archive, create bool) error {
	data, err := Read(ctx, a, formatKey)
	if errors.Is(err, fs.ErrNotExist) {
		if !create {
			return nil
		}
		err = a.Create(ctx, formatKey, strings.NewReader(fmt.Sprintf("{\"format\": %d}\n", Format)))
		if errors.Is(err, fs.ErrExist) { // another writer came first
			return CheckFormat(ctx, a, false)
		}
		return err
	}
	if err != nil {
		return err
	}
	var marker struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &marker); err != nil || marker.Format < 1 {
		return fmt.Errorf("%s names no format: %w", formatKey, ErrCorrupt)
	}
	if marker.Format > Format {
		return fmt.Errorf("%w (format %d; this version reads up to %d)", ErrNewer, marker.Format, Format)
	}
	return nil
}

// ErrOverwrites refuses a store in which two writers could replace each other's journal entries.
var ErrOverwrites = errors.New("the store ignores If-None-Match, so a second writer could overwrite the journal and lose runs: " +
	"use a store, or a version of it, that supports conditional writes")

// CheckWriteOnce makes sure that a bucket refuses a key that is taken, as a directory's hard links always do.
// It writes the format's marker again, unchanged, so it needs no right to delete and leaves nothing behind.
func CheckWriteOnce(ctx context.Context, a Archive) error {
	if !IsBucket(a) {
		return nil
	}
	marker, err := Read(ctx, a, formatKey)
	if err != nil {
		return err
	}
	switch err := a.Create(ctx, formatKey, bytes.NewReader(marker)); {
	case errors.Is(err, fs.ErrExist):
		return nil
	case err != nil:
		return err
	}
	return fmt.Errorf("archive %s: %w", a.(checked).location, ErrOverwrites)
}
