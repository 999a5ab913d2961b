package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// tempFolder holds writes in progress. No key can name it.
	tempFolder = ".tmp"
	// strayAge is when a temporary file is taken to be left by a dead process.
	strayAge = time.Hour
	// listBatch bounds the directory entries in memory at once.
	listBatch = 1024
)

// directory keeps each object in the file that its key names.
type directory struct {
	root  string
	sweep sync.Once
	// folderMu keeps a writer out of a new folder until that is durable.
	folderMu sync.Mutex
}

func openDirectory(location string) (Archive, error) {
	root, err := filepath.Abs(location)
	if err != nil {
		return nil, fmt.Errorf("archive %s: %w", location, err)
	}
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("archive %s: not a directory", location)
	}
	return checked{backend: &directory{root: root}, location: location}, nil
}

func (d *directory) path(key string) string { return filepath.Join(d.root, filepath.FromSlash(key)) }

func (d *directory) Create(_ context.Context, key string, body io.ReadSeeker) error {
	target := d.path(key)
	folder := filepath.Dir(target)
	if _, err := os.Lstat(target); err == nil {
		return taken(folder)
	}
	d.sweep.Do(d.removeStrays)
	if err := d.makeFolders(d.path(tempFolder)); err != nil {
		return err
	}
	temp, err := os.CreateTemp(d.path(tempFolder), "")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }() // a leftover is swept later
	_, err = io.Copy(temp, body)
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := d.makeFolders(folder); err != nil {
		return err
	}
	// Unlike a rename, a link fails if the name is taken.
	switch err := os.Link(temp.Name(), target); {
	case errors.Is(err, fs.ErrExist):
		return taken(folder)
	case err != nil:
		return err
	}
	return syncFolder(folder)
}

// taken reports an existing key. The caller may now rely on that object, whose
// writer may not have lived to sync the folder.
func taken(folder string) error {
	if err := syncFolder(folder); err != nil {
		return err
	}
	return fs.ErrExist
}

// makeFolders is os.MkdirAll, made durable.
func (d *directory) makeFolders(folder string) error {
	d.folderMu.Lock()
	defer d.folderMu.Unlock()
	var parents []string
	for missing := folder; missing != filepath.Dir(missing); missing = filepath.Dir(missing) {
		if _, err := os.Stat(missing); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		parents = append(parents, filepath.Dir(missing))
	}
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	for _, parent := range parents {
		if err := syncFolder(parent); err != nil {
			return err
		}
	}
	return nil
}

func syncFolder(name string) error {
	folder, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// removeStrays frees the space of writes that a crash cut short. They do no
// other harm, so failures are ignored.
func (d *directory) removeStrays() {
	entries, _ := os.ReadDir(d.path(tempFolder))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > strayAge {
			_ = os.Remove(d.path(path.Join(tempFolder, entry.Name())))
		}
	}
}

func (d *directory) Open(_ context.Context, key string) (io.ReadCloser, error) {
	file, err := os.Open(d.path(key))
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, errors.Join(fs.ErrNotExist, file.Close())
	}
	return file, nil
}

func (d *directory) List(ctx context.Context, prefix, after string) ([]string, error) {
	folder, _ := path.Split(prefix)
	keys, err := d.collect(ctx, nil, folder, prefix, after)
	slices.Sort(keys)
	return keys, err
}

// collect appends the wanted keys below a folder, which is empty or ends in a
// slash. It reads names only, unsorted, and skips folders wholly before after.
func (d *directory) collect(ctx context.Context, keys []string, folder, prefix, after string) ([]string, error) {
	if folder < after && !strings.HasPrefix(after, folder) {
		return keys, nil
	}
	handle, err := os.Open(d.path(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return keys, nil
	} else if err != nil {
		return nil, err
	}
	defer handle.Close()
	for ctx.Err() == nil {
		entries, err := handle.ReadDir(listBatch)
		if errors.Is(err, io.EOF) {
			return keys, nil
		} else if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			switch key := folder + entry.Name(); {
			case strings.HasPrefix(entry.Name(), ".") || !strings.HasPrefix(key, prefix):
			case entry.IsDir():
				keys, err = d.collect(ctx, keys, key+"/", prefix, after)
				if err != nil {
					return nil, err
				}
			case key > after:
				keys = append(keys, key)
			}
		}
	}
	return nil, ctx.Err()
}

func (d *directory) Delete(_ context.Context, key string) error {
	switch err := os.Remove(d.path(key)); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	}
	return syncFolder(filepath.Dir(d.path(key)))
}
