package artifact

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/store/result"
	"github.com/klauspost/compress/zip"
)

var (
	errFileSize = fmt.Errorf("it is past the limit of %d MiB for one file", MaxFileBytes>>20)
	errUnzipped = fmt.Errorf("it is past the limit of %d MiB unzipped", MaxUnzippedBytes>>20)
	errMembers  = fmt.Errorf("it is past the limit of %d members in a zip", MaxMembers)
	errZipDepth = fmt.Errorf("it is past the limit of %d zips inside one another", MaxZipDepth)
)

// member is one file inside a File's zips, or the File itself when it is bare.
type member struct {
	place
	file *result.Artifact
	// path leads from the File through any zips, and is "" for the File itself.
	path string
	size uint64
	open func() (io.ReadCloser, error)
}

// fullPath names the member for people.
func (m *member) fullPath() string { return strings.TrimSuffix(m.file.Name+"/"+m.path, "/") }

func (m *member) source(row int) result.Source {
	return result.Source{
		SHA256: m.file.SHA256, Artifact: cmp.Or(m.artifact, m.file.Name), File: cmp.Or(m.path, m.file.Name),
		Row: row, Attempt: m.file.Attempt,
	}
}

// folder tells apart the directories of a run, even of uploads with one name.
func (m *member) folder() string {
	path := strconv.FormatInt(m.file.ID, 10) + "/" + m.fullPath()
	return path[:strings.LastIndex(path, "/")]
}

// walker visits the members of one File within the limits.
type walker struct {
	// want chooses among the members of zips. A bare File is always visited.
	want  func(place) bool
	visit func(*member) error
	// fail hears of each member that could not be visited; the walk goes on.
	fail func(*member, error)
	// streams says that visit bounds its own reading, so size is no obstacle.
	streams bool

	unzipped uint64
	members  int
}

func isZipData(data []byte) bool {
	return bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("PK\x05\x06"))
}

func (w *walker) walk(f *File) {
	top := &member{place: placeOfFile(&f.Artifact), file: &f.Artifact, size: uint64(len(f.Data))}
	var err error
	switch {
	case len(f.Data) > MaxFileBytes:
		err = errFileSize
	case isZipData(f.Data) || top.isZip():
		err = w.walkZip(top, f.Data, 1)
	default:
		top.open = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(f.Data)), nil }
		err = w.visit(top)
		top.open = nil
	}
	if err != nil {
		w.fail(top, err)
	}
}

// walkStrictly is walk for callers that stop at the first failure.
func (w *walker) walkStrictly(f *File) (first error) {
	w.fail = func(m *member, err error) {
		if first == nil {
			first = fmt.Errorf("cannot read %s: %w", m.fullPath(), err)
		}
	}
	w.walk(f)
	return first
}

func (w *walker) walkZip(outer *member, data []byte, depth int) error {
	if depth > MaxZipDepth {
		return errZipDepth
	}
	// Opening a zip allocates for each entry, so count their signatures first.
	if bytes.Count(data, []byte("PK\x01\x02")) > MaxMembers {
		return errMembers
	}
	reader, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return fmt.Errorf("the zip is corrupt or truncated (%w)", err)
	}
	w.members += len(reader.File)
	if w.members > MaxMembers {
		return errMembers
	}
	chosen, err := w.wantedMembers(outer, reader.File)
	for _, m := range chosen {
		if err := w.enter(m, depth); err != nil {
			w.fail(m, err)
		}
		m.open = nil // members outlive the walk, and the zip's bytes should not
	}
	return err
}

// wantedMembers refuses a zip by its headers before any of it is unpacked. That is
// enough, as the zip reader fails a member that outgrows its header.
func (w *walker) wantedMembers(outer *member, entries []*zip.File) ([]*member, error) {
	var chosen []*member
	unzipped := w.unzipped
	oversized := false
	for _, entry := range entries {
		m := &member{
			place: outer.enter(entry.Name), file: outer.file, size: entry.UncompressedSize64, open: entry.Open,
			path: strings.TrimPrefix(outer.path+"/"+strings.ToValidUTF8(entry.Name, "\ufffd"), "/"),
		}
		wanted := !strings.HasSuffix(entry.Name, "/") && w.want(m.place)
		// An artifact of rows has no reason to hold a huge file of any other sort.
		counts := wanted && (!w.streams || m.isZip()) || m.holdsOnlyRows() && !m.besideResults()
		if counts {
			if m.size > MaxUnzippedBytes-unzipped {
				return nil, errUnzipped
			}
			unzipped += m.size
		}
		oversized = oversized || m.size > MaxUnzippedBytes && !m.besideResults()
		if wanted {
			chosen = append(chosen, m)
		}
	}
	if oversized && chosen == nil {
		return nil, errUnzipped
	}
	w.unzipped = unzipped
	return chosen, nil
}

// holdsOnlyRows is true where anything that is no row deserves a complaint.
func (p place) holdsOnlyRows() bool {
	return p.kind == JobResult || p.kind == EvalAggregate || p.kind == Aggregate && (p.certain || p.artifact == "results_bmk")
}

func (w *walker) enter(m *member, depth int) error {
	if !m.isZip() {
		return w.visit(m)
	}
	var data bytes.Buffer
	if err := m.readInto(&data); err != nil {
		return err
	}
	return w.walkZip(m, data.Bytes(), depth+1)
}

type growingWriter interface {
	io.Writer
	Grow(int)
}

func (m *member) readInto(to growingWriter) error {
	if m.size > MaxUnzippedBytes {
		return errUnzipped
	}
	// A header may lie, so a large size is proved before memory is set aside for it.
	if m.size > trustedSize {
		if err := m.copyTo(io.Discard); err != nil {
			return err
		}
	}
	to.Grow(int(m.size) + bytes.MinRead)
	return m.copyTo(to)
}

const trustedSize = 16 << 20

func (m *member) copyTo(to io.Writer) error {
	reader, err := m.open()
	if err == nil {
		defer reader.Close()
		_, err = io.Copy(to, reader)
	}
	switch {
	case errors.Is(err, zip.ErrFormat):
		return fmt.Errorf("the zip is corrupt, or unpacks to more than its headers say; the limit is %d MiB unzipped", MaxUnzippedBytes>>20)
	case err != nil:
		return fmt.Errorf("the zip is corrupt or truncated (%w)", err)
	}
	return nil
}

func (m *member) content() (string, error) {
	var content strings.Builder
	err := m.readInto(&content)
	return content.String(), err
}
