package artifact

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/curvehouse/curvehouse/store/result"
)

// logReader gathers the start of a job's logs.
type logReader struct {
	limit int
	logs  []namedLog
	size  int
	// left counts NULs and skipped files too, which cost time and give no text.
	left      int64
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
	return readLogs(&f.Artifact, sectionOf(f.Data), limit, func(*member) bool { return true })
}

// ServerLog is [ServerLog] for the job's logs in one of its artifacts.
func (j JobFiles) ServerLog(a result.Artifact, data *io.SectionReader, limit int) (text string, truncated bool, err error) {
	return readLogs(&a, data, limit, func(m *member) bool { return m.part() == LogPart && j.takes(m) })
}

func readLogs(f *result.Artifact, data *io.SectionReader, limit int, takes func(*member) bool) (text string, truncated bool, err error) {
	l := &logReader{limit: min(max(limit, 0), MaxUnzippedBytes), left: MaxUnzippedBytes}
	w := walker{streams: true, want: isLogFile, visit: func(m *member) error {
		if !takes(m) {
			return nil
		}
		reader, err := m.open()
		if err != nil {
			return err
		}
		defer reader.Close()
		return eachLog(m.source(0).File, reader, &l.left, errUnzipped, func(name string, log io.Reader) (bool, error) {
			err := l.readText(name, log)
			return !l.full(), err
		})
	}}
	err = w.walkStrictlyAt(f, data)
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
	return !p.clutter && (p.isLog() || p.hasExtension(".txt", ".gz", ".tgz") || p.isZip() && p.kind.isEvidence())
}

func (l *logReader) full() bool {
	l.truncated = l.truncated || l.size > l.limit || l.left <= 0 || len(l.logs) >= MaxMembers
	return l.truncated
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
