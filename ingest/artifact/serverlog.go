package artifact

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/curvehouse/curvehouse/store/result"
)

// ServerLog gives at most limit bytes of the logs in f, as valid UTF-8 without
// NULs. f is a log, a tar.gz of logs, or a zip of either. Where there are
// several logs, each follows a line with its name.
func ServerLog(f File, limit int) (text string, truncated bool, err error) {
	logs := Logs{artifact: &f.Artifact, data: sectionOf(f.Data), limit: limit, takes: func(*member) bool { return true }}
	if err := logs.survey(); err != nil {
		return "", false, err
	}
	var all strings.Builder
	truncated, err = logs.Copy(&all)
	return all.String(), truncated, err
}

// Logs is the text that [ServerLog] gives, left in its artifact.
type Logs struct {
	artifact *result.Artifact
	data     *io.SectionReader
	limit    int
	takes    func(*member) bool
	several  bool
}

// LogsIn finds the job's logs in one of its artifacts, or says why there are none.
func (j JobFiles) LogsIn(a result.Artifact, data *io.SectionReader, limit int) (*Logs, error) {
	logs := &Logs{artifact: &a, data: data, limit: limit, takes: func(m *member) bool { return m.part() == LogPart && j.takes(m) }}
	return logs, logs.survey()
}

// survey reads as far as a second log, which decides whether the first needs its name.
func (l *Logs) survey() error {
	l.limit = min(max(l.limit, 0), MaxUnzippedBytes)
	text := &logText{out: bufio.NewWriter(io.Discard), room: l.limit}
	count := 0
	stopped, err := l.each(func(_ string, log io.Reader) (bool, error) {
		count++
		if l.several = count > 1; l.several && text.written > 0 {
			return false, nil
		}
		err := text.copy(log)
		return !text.cut, err
	})
	switch {
	case count == 0 && err == nil && !stopped:
		return fmt.Errorf("%s holds no log", l.artifact.Name)
	case text.written == 0:
		return err
	}
	return nil // the start of a damaged log is still worth reading
}

// Copy writes the text. An error is the writer's.
func (l *Logs) Copy(w io.Writer) (truncated bool, err error) {
	text := &logText{out: bufio.NewWriterSize(w, 64<<10), room: l.limit}
	stopped, unread := l.each(func(name string, log io.Reader) (bool, error) {
		if l.several {
			heading := "==> " + name + " <==\n"
			if text.midLine {
				heading = "\n" + heading
			}
			log = io.MultiReader(strings.NewReader(heading), log)
		}
		err := text.copy(log)
		return !text.cut, err
	})
	return stopped || unread != nil, text.out.Flush()
}

// each visits the logs until read wants no more, or a limit is reached.
func (l *Logs) each(read func(name string, log io.Reader) (more bool, err error)) (stopped bool, err error) {
	// This counts NULs and skipped files too, which cost time and give no text.
	left := int64(MaxUnzippedBytes)
	count := 0
	w := walker{streams: true, want: isLogFile, visit: func(m *member) error {
		if stopped || !l.takes(m) {
			return nil
		}
		reader, err := m.open()
		if err != nil {
			return err
		}
		defer reader.Close()
		return eachLog(m.source(0).File, reader, &left, errUnzipped, func(name string, log io.Reader) (bool, error) {
			more, err := read(name, log)
			count++
			stopped = !more || left <= 0 || count >= MaxMembers
			return !stopped, err
		})
	}}
	err = w.walkStrictlyAt(l.artifact, l.data)
	return stopped, err
}

func isLogFile(p place) bool {
	return !p.clutter && (p.isLog() || p.hasExtension(".txt", ".gz", ".tgz") || p.isZip() && p.kind.isEvidence())
}

// logText writes whole characters, without NULs, for as long as there is room.
type logText struct {
	// out keeps its first error for Flush.
	out           *bufio.Writer
	room, written int
	midLine, cut  bool
}

func (t *logText) copy(log io.Reader) error {
	valid := unicode.UTF8.NewDecoder().Reader(log) // which gives whole characters to a read as large as ours
	chunk := make([]byte, 8<<10)
	for !t.cut {
		n, err := valid.Read(chunk)
		t.write(chunk[:n])
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *logText) write(text []byte) {
	text = slices.DeleteFunc(text, func(b byte) bool { return b == 0 })
	if end := t.room - t.written; len(text) > end {
		for end > 0 && !utf8.RuneStart(text[end]) {
			end--
		}
		text, t.cut = text[:end], true
	}
	if len(text) > 0 {
		_, _ = t.out.Write(text)
		t.written += len(text)
		t.midLine = text[len(text)-1] != '\n'
	}
}
