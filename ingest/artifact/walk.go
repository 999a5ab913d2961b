package artifact

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/internal/spool"
	"github.com/curvehouse/curvehouse/store/result"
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
	// reading is the File's, and is never nil.
	reading *result.Reading
	// report and rows are set as it is read.
	report *fileReport
	rows   int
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
	// passed, if set, hears of each member of a zip that is not wanted.
	passed func(*member)
	// streams says that visit bounds its own reading, so size is no obstacle.
	streams bool

	unzipped uint64
	members  int
	// readFault is set by walk if the disk failed, which a visit takes for a corrupt file.
	readFault error
}

func isZipData(data []byte) bool {
	return bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("PK\x05\x06"))
}

func sectionOf(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func (w *walker) walk(f *File) {
	data := &watchedReader{SectionReader: f.Open()}
	w.walkAt(&f.Artifact, io.NewSectionReader(data, 0, data.Size()))
	if data.fault != nil {
		w.readFault = fmt.Errorf("read %s: %w", f.Name, data.fault)
	}
}

type watchedReader struct {
	*io.SectionReader
	fault error
}

func (r *watchedReader) ReadAt(to []byte, offset int64) (int, error) {
	n, err := r.SectionReader.ReadAt(to, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		r.fault = err
	}
	return n, err
}

func (w *walker) walkAt(a *result.Artifact, data *io.SectionReader) {
	reading, err := result.ParseReading(a.Reading)
	top := &member{place: placeOfFile(a), file: a, size: uint64(data.Size()), reading: &reading}
	top.open = func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(data, 0, data.Size())), nil }
	start := make([]byte, 4)
	_, _ = data.ReadAt(start, 0) // a shorter file is no zip
	switch {
	case err != nil:
	case data.Size() > MaxFileBytes && !w.streams:
		err = errFileSize
	case top.isWorkbook():
		err = w.walkWorkbook(top)
	case isZipData(start) || top.isZip():
		err = w.walkZip(top, data, 1)
	default:
		err = w.visit(top)
	}
	top.open = nil
	if err != nil {
		w.fail(top, err)
	}
}

// walkStrictly is walk for callers that stop at the first failure.
func (w *walker) walkStrictly(f *File) error { return w.walkStrictlyAt(&f.Artifact, f.Open()) }

func (w *walker) walkStrictlyAt(a *result.Artifact, data *io.SectionReader) (first error) {
	w.fail = func(m *member, err error) {
		if first == nil {
			first = fmt.Errorf("cannot read %s: %w", m.fullPath(), err)
		}
	}
	w.walkAt(a, data)
	return first
}

func (w *walker) walkZip(outer *member, data *io.SectionReader, depth int) error {
	if depth > MaxZipDepth {
		return errZipDepth
	}
	// Opening a zip allocates for each entry, so count their signatures first.
	if countEntries(data) > MaxMembers {
		return errMembers
	}
	reader, err := zip.NewReader(data, data.Size())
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

// countEntries counts the signatures that start the entries of a zip's directory.
func countEntries(data *io.SectionReader) (entries int) {
	signature := []byte("PK\x01\x02")
	chunk := make([]byte, min(data.Size(), 64<<10))
	for at := int64(0); ; at += int64(len(chunk) - len(signature) + 1) {
		n, _ := data.ReadAt(chunk, at) // the zip reader meets any error again
		entries += bytes.Count(chunk[:n], signature)
		if n < len(chunk) || at+int64(n) == data.Size() {
			return entries
		}
	}
}

// wantedMembers refuses a zip by its headers before any of it is unpacked. That is
// enough, as the zip reader fails a member that outgrows its header.
func (w *walker) wantedMembers(outer *member, entries []*zip.File) ([]*member, error) {
	var chosen []*member
	unzipped := w.unzipped
	oversized := false
	for _, entry := range entries {
		m := &member{
			place: outer.enter(entry.Name), file: outer.file, size: entry.UncompressedSize64, open: entry.Open, reading: outer.reading,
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
		} else if w.passed != nil && !strings.HasSuffix(entry.Name, "/") {
			w.passed(m)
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
	if m.isWorkbook() {
		return w.walkWorkbook(m)
	}
	if !m.isZip() {
		return w.visit(m)
	}
	var data bytes.Buffer
	if err := m.readInto(&data); err != nil {
		return err
	}
	return w.walkZip(m, sectionOf(data.Bytes()), depth+1)
}

// walkWorkbook visits each sheet as a CSV file.
func (w *walker) walkWorkbook(book *member) error {
	if w.streams {
		return nil // it holds no evidence
	}
	var data bytes.Buffer
	if err := book.readInto(&data); err != nil {
		return err
	}
	sheets, err := record.Sheets(&data, int(MaxUnzippedBytes-w.unzipped))
	for _, sheet := range sheets {
		m := *book
		if book.reading.Decimal == "comma" { // which cannot be meant of the numbers that a workbook stores
			m.reading = new(*book.reading)
			m.reading.Decimal = ""
		}
		m.name, m.path, m.size = "sheet.csv", strings.TrimPrefix(book.path+"/"+sheet.Name, "/"), uint64(len(sheet.CSV))
		m.open = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(sheet.CSV)), nil }
		w.unzipped = min(w.unzipped+m.size, MaxUnzippedBytes)
		if err := w.visit(&m); err != nil {
			w.fail(&m, err)
		}
		m.open = nil
	}
	return err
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

func (m *member) copyWithinLimit(to io.Writer) error {
	if m.size > MaxUnzippedBytes {
		return errUnzipped
	}
	return m.copyTo(to)
}

func (m *member) copyTo(to io.Writer) error {
	reader, err := m.open()
	if err == nil {
		defer reader.Close()
		_, err = io.Copy(to, reader)
	}
	switch _, isOfDisk := errors.AsType[*fs.PathError](err); {
	case isOfDisk:
		return err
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

// heldSize is the size up to which a member is unpacked once and held. A larger one is read again for each pass over it.
const heldSize = 8 << 20

func (m *member) text() (record.Text, error) {
	if m.size <= heldSize {
		content, err := m.content()
		return record.TextOf(content), err
	}
	opened := *m // the text may outlive the walk
	return record.TextFrom(opened.copyWithinLimit), nil
}

func textOf(data *io.SectionReader) record.Text {
	return record.TextFrom(func(to io.Writer) error {
		_, err := io.Copy(to, spool.Again(data))
		return err
	})
}
