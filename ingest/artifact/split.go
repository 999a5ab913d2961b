package artifact

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/internal/spool"
	"github.com/curvehouse/curvehouse/store/result"
)

// Split is some files, sorted by the runs that their rows name. It reads a row at a time, and
// keeps the rows in a temporary file until Discard, so its memory follows the largest run and not the files.
type Split struct {
	// Runs have Content in place of Rows.
	Runs []Published
	// Local is the rest, for Decode to read as one run. A file with no published rows
	// is there unchanged, even if it is unreadable. A file with both sorts gives
	// way to new files that hold only the rest, so that no row is read twice.
	Local []File

	parquetToJSON func(to io.Writer, parquet io.Reader) error
	spool         spool.Spool
	byRun         map[string][]extent
	members       int
	line          []byte
	paths         map[result.Artifact][]string
}

// extent is where some rows of one run and one file lie in the spool, each on a line.
type extent struct {
	start, end int64
	// file counts the members read, from the newest.
	file int
	// dropsIDs is set if a spreadsheet has rounded the file's IDs.
	dropsIDs bool
}

// SplitFiles takes the rows that name their run out of imported files, and merges the
// fields of a row that several files hold. parquetToJSON, if set, turns Parquet into a JSON array.
func SplitFiles(files []File, parquetToJSON func(to io.Writer, parquet io.Reader) error) (_ *Split, err error) {
	s := &Split{parquetToJSON: parquetToJSON, byRun: map[string][]extent{}, paths: map[result.Artifact][]string{}}
	defer func() {
		if err != nil {
			s.Discard()
		}
	}()
	for _, f := range newestFirst(files) {
		rest, err := s.split(&f)
		if err != nil {
			return nil, err
		}
		s.Local = append(s.Local, rest...)
	}
	for _, id := range slices.SortedFunc(maps.Keys(s.byRun), result.CompareIDs) {
		run, err := s.merge(s.byRun[id])
		if err != nil {
			return nil, fmt.Errorf("gather the rows of run %s: %w", id, err)
		}
		s.Runs = append(s.Runs, run)
	}
	slices.SortStableFunc(s.Local, func(a, b File) int { return cmp.Compare(a.Name, b.Name) })
	return s, nil
}

// Discard drops the Content of the runs, and of the files that were made.
func (s *Split) Discard() { s.spool.Discard() }

// SplitPublished is [SplitFiles] with all that it gives in memory.
func SplitPublished(files []File, parquetToJSON func([]byte) ([]byte, error)) (runs []Published, local []File, err error) {
	var convert func(io.Writer, io.Reader) error
	if parquetToJSON != nil {
		convert = func(to io.Writer, parquet io.Reader) error {
			data, err := io.ReadAll(parquet)
			if err == nil {
				data, err = parquetToJSON(data)
			}
			if err == nil {
				_, err = io.Copy(to, bytes.NewReader(data))
			}
			return err
		}
	}
	s, err := SplitFiles(files, convert)
	if err != nil {
		return nil, nil, err
	}
	defer s.Discard()
	for _, run := range s.Runs {
		if run.Rows, err = spool.Load(run.Content); err != nil {
			return nil, nil, err
		}
		run.Content = nil
		runs = append(runs, run)
	}
	for _, f := range s.Local {
		if f.Content != nil {
			if f.Data, err = spool.Load(f.Content); err != nil {
				return nil, nil, err
			}
			f.Content = nil
		}
		local = append(local, f)
	}
	return runs, local, nil
}

// ResultPaths lists the files that may hold rows in one of Local, by their paths inside it. A bare file's is "".
func (s *Split) ResultPaths(f File) []string {
	paths, isWalked := s.paths[f.Artifact]
	if !isWalked {
		w := walker{want: place.mayHoldRows, fail: func(*member, error) {}, visit: func(m *member) error {
			paths = append(paths, m.path)
			return nil
		}}
		w.walk(&f)
	}
	return paths
}

// split gives what remains of a file once its published rows are taken.
func (s *Split) split(f *File) ([]File, error) {
	if placeOfFile(&f.Artifact).besideResults() && f.ID == 0 {
		return []File{*f}, nil
	}
	remains := map[string][][]byte{}
	var paths []string
	var failed error
	finder := walker{want: place.mayHoldRows, fail: func(*member, error) {}, visit: func(m *member) error {
		paths = append(paths, m.path)
		rest, taken, err := s.take(m)
		if taken {
			remains[m.path] = rest
		}
		if err != nil && failed == nil {
			failed = fmt.Errorf("cannot read %s: %w", m.fullPath(), err)
		}
		return nil
	}}
	finder.walk(f)
	if failed = cmp.Or(finder.readFault, failed); failed != nil || len(remains) == 0 {
		s.paths[f.Artifact] = paths
		return []File{*f}, failed
	}
	var local []File
	copier := walker{want: func(p place) bool { return p.wanted() || p.holdsEvidence() }, visit: func(m *member) error {
		name, write := m.fullPath(), m.copyWithinLimit
		if rest, taken := remains[m.path]; taken {
			if len(rest) == 0 {
				return nil
			}
			if !m.hasExtension(".json") {
				name += ".json"
			}
			write = func(to io.Writer) error {
				array := newArrayWriter(to)
				for _, row := range rest {
					array.add(row)
				}
				return array.finish()
			}
		}
		derived, err := s.derive(f, name, write)
		local = append(local, derived)
		return err
	}}
	err := copier.walkStrictly(f)
	return local, err
}

func (s *Split) derive(from *File, name string, write func(io.Writer) error) (File, error) {
	hash := sha256.New()
	content, err := s.spool.Add(func(to io.Writer) error { return write(io.MultiWriter(to, hash)) })
	f := File{Content: content}
	f.Artifact = result.Artifact{Name: name, Size: content.Size(), CreatedAt: from.CreatedAt, SHA256: hex.EncodeToString(hash.Sum(nil))}
	if MayHoldRows(name) {
		f.Reading = from.Reading
	}
	return f, err
}

// take moves a member's published rows to their runs and gives its other rows.
// It leaves an unreadable member for Decode to report, unless it is Parquet.
func (s *Split) take(m *member) (rest [][]byte, taken bool, err error) {
	table, readErr := m.table()
	converted := errors.Is(readErr, errParquet)
	if converted {
		table, err = s.parquetTable(m)
		if err != nil {
			return nil, false, err
		}
	} else if readErr != nil {
		return nil, false, nil //nolint:nilerr // Decode names the file and the cause
	}
	s.members++
	seen := map[string][]extent{}
	others := map[int]bool{}
	var ids idSurvey
	readErr = m.tidyRows(table, func(number int, r record.Record, f format) {
		if err != nil {
			return
		}
		if f.shape == publishedRow && m.instructed {
			if r, err = withRunMended(r); err != nil {
				err = fmt.Errorf("in row %d, %w", number, err)
				return
			}
		}
		if id := runOf(r).ID; f.shape == publishedRow && id != "" {
			r = nestPublished(r)
			ids.add(r.Get("id"))
			seen[strings.Clone(id)], err = s.addRow(seen[id], r) // a key would hold on to the text around it
		} else {
			others[number] = true
		}
	})
	if err != nil {
		return nil, false, err
	}
	if !converted && (readErr != nil || len(seen) == 0) {
		return nil, false, nil //nolint:nilerr // as above
	}
	for id, extents := range seen {
		for _, e := range extents {
			e.file, e.dropsIDs = s.members, m.instructed && ids.areRounded()
			s.byRun[id] = append(s.byRun[id], e)
		}
	}
	if readErr == nil && len(others) > 0 {
		readErr = m.tidyRows(table, func(number int, r record.Record, _ format) {
			if others[number] {
				rest = append(rest, r.AppendJSON(nil))
			}
		})
	}
	return rest, true, readErr
}

// addRow spools a row, and adds its place to those of its run.
func (s *Split) addRow(extents []extent, r record.Record) ([]extent, error) {
	row, err := s.spoolRow(r)
	if last := len(extents) - 1; last >= 0 && extents[last].end == row.start {
		extents[last].end = row.end + 1
		return extents, err
	}
	return append(extents, extent{start: row.start, end: row.end + 1}), err
}

func (s *Split) parquetTable(m *member) (record.Table, error) {
	if s.parquetToJSON == nil {
		return record.Table{}, errParquet
	}
	parquet, err := m.open()
	if err != nil {
		return record.Table{}, err
	}
	defer parquet.Close()
	converted, err := s.spool.Add(func(to io.Writer) error { return s.parquetToJSON(to, parquet) })
	if err != nil {
		return record.Table{}, err
	}
	return readTable(textOf(converted), m.reading)
}
