package artifact

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// logReader gathers the start of a job's logs.
type logReader struct {
	limit int
	logs  []namedLog
	size  int
	// unpacked counts NULs and skipped files too, which cost time and give no text.
	unpacked  int64
	truncated bool
}

type namedLog struct {
	name string
	text []byte
}

// ServerLog gives at most limit bytes of the logs in f, as valid UTF-8 without
// NULs. f is a log, a tar.gz of logs, or a zip of either. Where there are
// several logs, each follows a line with its name.
func ServerLog(f File, limit int) (text string, truncated bool, err error) {
	l := &logReader{limit: min(max(limit, 0), MaxUnzippedBytes)}
	w := walker{streams: true, want: isLogFile, visit: func(m *member) error {
		reader, err := m.open()
		if err != nil {
			return err
		}
		defer reader.Close()
		return l.read(m.source(0).File, reader)
	}}
	err = w.walkStrictly(&f)
	if len(l.logs) == 0 && err == nil && !l.truncated {
		err = fmt.Errorf("%s holds no log", f.Name)
	}
	if l.size == 0 && err != nil {
		return "", false, err
	}
	text, cut := l.join()
	// The start of a damaged log is still worth reading.
	return text, cut || l.truncated || err != nil, nil
}

func isLogFile(p place) bool {
	return !p.clutter && (p.isLog() || p.isTarball() || p.hasExtension(".txt") || p.isZip() && p.kind == ServerLogs)
}

func (l *logReader) full() bool {
	l.truncated = l.truncated || l.size > l.limit || l.unpacked >= MaxUnzippedBytes || len(l.logs) >= MaxMembers
	return l.truncated
}

func (l *logReader) read(name string, from io.Reader) error {
	buffered := bufio.NewReader(from)
	if start, _ := buffered.Peek(2); string(start) != "\x1f\x8b" {
		return l.readText(name, l.metered(buffered))
	}
	unzipped, err := gzip.NewReader(buffered)
	if err != nil {
		return err
	}
	const magic = "ustar"
	const magicAt = 257
	buffered = bufio.NewReader(l.metered(unzipped))
	if start, _ := buffered.Peek(magicAt + len(magic)); !bytes.HasSuffix(start, []byte(magic)) {
		return l.readText(name, buffered)
	}
	return l.readTar(tar.NewReader(buffered))
}

func (l *logReader) readTar(archive *tar.Reader) error {
	for !l.full() {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		if at := (place{}).enter(header.Name); header.Typeflag == tar.TypeReg && isLogFile(at) && !at.isTarball() && !at.isZip() {
			// Metered again, as the holes of a sparse file come from no stream.
			if err := l.readText(header.Name, l.metered(archive)); err != nil {
				return err
			}
		}
	}
	return nil
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (l *logReader) metered(from io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		if l.unpacked >= MaxUnzippedBytes {
			return 0, errUnzipped
		}
		n, err := from.Read(p)
		l.unpacked += int64(n)
		return n, err
	})
}

func (l *logReader) readText(name string, from io.Reader) error {
	if l.full() {
		return nil
	}
	l.logs = append(l.logs, namedLog{name: name})
	log := &l.logs[len(l.logs)-1]
	chunk := make([]byte, 32<<10)
	for l.size <= l.limit {
		n, err := from.Read(chunk)
		for _, b := range chunk[:n] {
			if b != 0 {
				log.text = append(log.text, b)
				l.size++
			}
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *logReader) join() (text string, cut bool) {
	var all strings.Builder
	for i, log := range l.logs {
		if i > 0 && !strings.HasSuffix(all.String(), "\n") {
			all.WriteByte('\n')
		}
		if len(l.logs) > 1 {
			fmt.Fprintf(&all, "==> %s <==\n", strings.ReplaceAll(log.name, "\x00", ""))
		}
		all.Write(log.text)
	}
	text = strings.ToValidUTF8(all.String(), "\ufffd")
	if len(text) <= l.limit {
		return text, l.size > l.limit
	}
	end := l.limit
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end], true
}
