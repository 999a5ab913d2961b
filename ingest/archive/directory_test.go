package archive

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"
)

func tempFiles(t *testing.T, root string) []string {
	t.Helper()
	names, err := fs.Glob(os.DirFS(filepath.Join(root, tempFolder)), "*")
	wantError(t, err, nil)
	return names
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	root := t.TempDir()
	a := mustOpen(t, root)
	halfWritten := struct {
		io.Reader
		io.Seeker
	}{Reader: io.MultiReader(strings.NewReader("half"), iotest.ErrReader(syscall.ENOSPC))}

	wantError(t, a.Create(t.Context(), "journal/1", halfWritten), syscall.ENOSPC)
	wantKeys(t, a, "", "")
	if left := tempFiles(t, root); len(left) != 0 {
		t.Errorf("left behind %v", left)
	}
	wantError(t, create(t, a, "journal/1", "whole"), nil)
	wantContent(t, a, "journal/1", "whole")
}

func TestStrayFilesAreIgnoredThenSwept(t *testing.T) {
	root := t.TempDir()
	wantError(t, os.Mkdir(filepath.Join(root, tempFolder), 0o700), nil)
	for name, age := range map[string]time.Duration{"dead": 2 * strayAge, "live": 0} {
		file := filepath.Join(root, tempFolder, name)
		wantError(t, os.WriteFile(file, []byte("half"), 0o600), nil)
		wantError(t, os.Chtimes(file, time.Time{}, time.Now().Add(-age)), nil)
	}
	a := mustOpen(t, root)
	wantKeys(t, a, "", "")
	wantError(t, create(t, a, "key", "x"), nil)
	if left := tempFiles(t, root); len(left) != 1 || left[0] != "live" {
		t.Errorf("temporary files are %v, want only the recent one", left)
	}
}

func TestFolderIsNoObject(t *testing.T) {
	a := mustOpen(t, t.TempDir())
	wantError(t, create(t, a, "runs/1", "x"), nil)
	_, err := a.Open(t.Context(), "runs")
	wantError(t, err, fs.ErrNotExist)
}

func BenchmarkListJournalTail(b *testing.B) {
	const entries = 50_000
	root := b.TempDir()
	if err := os.Mkdir(filepath.Join(root, "journal"), 0o700); err != nil {
		b.Fatal(err)
	}
	key := func(i int) string { return fmt.Sprintf("journal/%012d.json", i) }
	for i := range entries {
		if err := os.WriteFile(filepath.Join(root, key(i)), nil, 0o600); err != nil {
			b.Fatal(err)
		}
	}
	a := &directory{root: root}
	for b.Loop() {
		if keys, err := a.List(b.Context(), "journal/", key(entries-2)); err != nil || len(keys) != 1 {
			b.Fatal(keys, err)
		}
	}
}
