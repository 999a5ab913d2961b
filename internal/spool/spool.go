// Package spool keeps bytes that may be too many for memory.
package spool

import (
	"cmp"
	"io"
	"os"
	"sync"
)

const defaultMemory = 1 << 20

// Spool is a temporary file that only grows. The zero value is empty, and a small one never touches the disk.
// It has one writer at a time, and any number of readers.
type Spool struct {
	// Memory is how much it holds before it writes to disk, if not a mebibyte.
	Memory int

	mu   sync.RWMutex
	file *os.File
	// written is the size of the file, which buffer follows.
	written  int64
	buffer   []byte
	isClosed bool
}

// Scratch gives a temporary file that has no name, so that it goes when it is closed, or when the process is killed.
func Scratch() (*os.File, error) {
	file, err := os.CreateTemp("", "curvehouse-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

// Add appends what write gives, and returns that part of the spool.
func (s *Spool) Add(write func(io.Writer) error) (*io.SectionReader, error) {
	start := s.Size()
	err := write(s)
	return io.NewSectionReader(s, start, s.Size()-start), err
}

// Copy is Add for all that a reader has left.
func (s *Spool) Copy(from io.Reader) (*io.SectionReader, error) {
	return s.Add(func(to io.Writer) error {
		_, err := io.Copy(to, from)
		return err
	})
}

// Size is where the next write will start.
func (s *Spool) Size() int64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.written + int64(len(s.buffer))
}

func (s *Spool) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isClosed {
		return 0, os.ErrClosed
	}
	if len(s.buffer) >= cmp.Or(s.Memory, defaultMemory) {
		if err := s.flush(); err != nil {
			return 0, err
		}
	}
	s.buffer = append(s.buffer, data...)
	return len(data), nil
}

func (s *Spool) flush() (err error) {
	if s.file == nil {
		if s.file, err = Scratch(); err != nil {
			return err
		}
	}
	if _, err := s.file.WriteAt(s.buffer, s.written); err != nil {
		return err
	}
	s.written += int64(len(s.buffer))
	s.buffer = s.buffer[:0]
	return nil
}

// ReadAt reads what has been written.
func (s *Spool) ReadAt(to []byte, offset int64) (n int, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.isClosed {
		return 0, os.ErrClosed
	}
	if offset < s.written {
		if n, err = s.file.ReadAt(to[:min(int64(len(to)), s.written-offset)], offset); err != nil {
			return n, err
		}
	}
	if n += copy(to[n:], s.buffer[min(max(offset-s.written, 0), int64(len(s.buffer))):]); n < len(to) {
		return n, io.EOF
	}
	return n, nil
}

// Discard drops the bytes, after which every read fails.
func (s *Spool) Discard() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file != nil {
		_ = s.file.Close() // it has no name, so nothing of it is kept either way
	}
	s.file, s.buffer, s.isClosed = nil, nil, true
}

// Again gives a reader of its own, from the start of a part.
func Again(part *io.SectionReader) *io.SectionReader {
	return io.NewSectionReader(part, 0, part.Size())
}

// Load reads a part into memory.
func Load(part *io.SectionReader) ([]byte, error) {
	data := make([]byte, part.Size())
	_, err := io.ReadFull(Again(part), data)
	return data, err
}
