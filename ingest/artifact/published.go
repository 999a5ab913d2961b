package artifact

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

// Published is the rows of one run that a dashboard's API or an export gave.
type Published struct {
	// Run has its ID, address, attempt, times, flags and credit, as far as the
	// rows say. It has a state only if that is retracted.
	Run result.Run
	// Rows is JSON that Decode reads as a File named "rows.json". The same
	// rows always give the same bytes.
	Rows []byte
	// IDs are those that an export gives its rows.
	IDs []int64
}

// rowCopy is a published row as one file has it.
type rowCopy struct {
	fields record.Record
	run    result.Run
	// file counts the members read, from the newest.
	file int
}

type splitter struct {
	parquetToJSON func([]byte) ([]byte, error)
	byRun         map[string][]rowCopy
	members       int
}

// SplitPublished takes the rows that name their run out of imported files, and
// merges the fields of a row that several files hold. parquetToJSON turns
// Parquet into a JSON array.
//
// local is the rest, for Decode to read as one run. A file with no such rows
// is there unchanged, even if it is unreadable. A file with both sorts gives
// way to new files that hold only the rest, so that no row is read twice.
func SplitPublished(files []File, parquetToJSON func([]byte) ([]byte, error)) (runs []Published, local []File, err error) {
	s := &splitter{parquetToJSON: parquetToJSON, byRun: map[string][]rowCopy{}}
	for _, f := range newestFirst(files) {
		rest, err := s.split(&f)
		if err != nil {
			return nil, nil, err
		}
		local = append(local, rest...)
	}
	for _, id := range slices.SortedFunc(maps.Keys(s.byRun), result.CompareIDs) {
		runs = append(runs, mergeCopies(s.byRun[id]))
	}
	slices.SortStableFunc(local, func(a, b File) int { return cmp.Compare(a.Name, b.Name) })
	return runs, local, nil
}

// split gives what remains of a file once its published rows are taken.
func (s *splitter) split(f *File) ([]File, error) {
	if placeOfFile(&f.Artifact).besideResults() && f.ID == 0 {
		return []File{*f}, nil
	}
	remains := map[string][]string{}
	var failed error
	finder := walker{want: place.mayHoldRows, fail: func(*member, error) {}, visit: func(m *member) error {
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
	if failed != nil || len(remains) == 0 {
		return []File{*f}, failed
	}
	var local []File
	copier := walker{want: func(p place) bool { return p.wanted() || p.holdsEvidence() }, visit: func(m *member) (err error) {
		rest, taken := remains[m.path]
		name := m.fullPath()
		content := jsonArray(rest)
		if !taken {
			content, err = m.content()
		} else if !m.hasExtension(".json") {
			name += ".json"
		}
		if !taken || len(rest) > 0 {
			local = append(local, derivedFile(f, name, content))
		}
		return err
	}}
	err := copier.walkStrictly(f)
	return local, err
}

func derivedFile(from *File, name, content string) File {
	f := File{Data: []byte(content)}
	sum := sha256.Sum256(f.Data)
	f.Artifact = result.Artifact{Name: name, Size: int64(len(content)), CreatedAt: from.CreatedAt, SHA256: hex.EncodeToString(sum[:])}
	if MayHoldRows(name) {
		f.Reading = from.Reading
	}
	return f
}

func jsonArray(rows []string) string { return "[\n" + strings.Join(rows, ",\n") + "\n]\n" }

// take moves a member's published rows to their runs and gives its other rows.
// It leaves an unreadable member for Decode to report, unless it is Parquet.
func (s *splitter) take(m *member) (rest []string, taken bool, err error) {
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
	var seen []rowCopy
	others := map[int]bool{}
	readErr = m.tidyRows(table, func(number int, r record.Record, f format) {
		if f.shape == publishedRow && m.instructed && err == nil {
			if r, err = withRunMended(r); err != nil {
				err = fmt.Errorf("in row %d, %w", number, err)
			}
		}
		if run := runOf(r); f.shape == publishedRow && run.ID != "" {
			seen = append(seen, rowCopy{fields: nestPublished(r), run: run, file: s.members})
		} else {
			others[number] = true
		}
	})
	if err != nil {
		return nil, false, err
	}
	if m.instructed {
		dropRoundedIDs(seen)
	}
	if !converted && (readErr != nil || len(seen) == 0) {
		return nil, false, nil //nolint:nilerr // as above
	}
	for _, row := range seen {
		s.byRun[row.run.ID] = append(s.byRun[row.run.ID], row)
	}
	if readErr == nil && len(others) > 0 {
		readErr = m.tidyRows(table, func(number int, r record.Record, _ format) {
			if others[number] {
				rest = append(rest, r.JSON())
			}
		})
	}
	return rest, true, readErr
}

func (s *splitter) parquetTable(m *member) (record.Table, error) {
	if s.parquetToJSON == nil {
		return record.Table{}, errParquet
	}
	content, err := m.content()
	if err != nil {
		return record.Table{}, err
	}
	converted, err := s.parquetToJSON([]byte(content))
	if err != nil {
		return record.Table{}, err
	}
	return readTable(string(converted), m.reading)
}

// mergeCopies makes one run of its rows. Rows of one identity in one file
// stay apart, so that Decode counts them as duplicates.
func mergeCopies(seen []rowCopy) Published {
	slices.SortStableFunc(seen, func(a, b rowCopy) int {
		if by := cmp.Or(b.run.Attempt-a.run.Attempt, a.file-b.file); by != 0 {
			return by
		}
		return cmp.Compare(b.fields.Get("id").Text(), a.fields.Get("id").Text())
	})
	type inFile struct {
		identity string
		file     int
	}
	var run result.Run
	merged := map[string][]rowCopy{}
	repeats := map[inFile]int{}
	for _, row := range seen {
		run = mergeRuns(run, row.run)
		identity := string(publishedIdentity(row.fields).AppendCanonical(nil))
		if repeat := repeats[inFile{identity: identity, file: row.file}]; repeat >= len(merged[identity]) {
			merged[identity] = append(merged[identity], row)
		} else if kept := &merged[identity][repeat]; kept.sameMeasurement(row) {
			kept.fields = mergeRows(kept.fields, row.fields)
		}
		repeats[inFile{identity: identity, file: row.file}]++
	}
	var rows []string
	var ids []int64
	for _, same := range merged {
		for _, r := range same {
			rows = append(rows, withSortedObjects(r.fields).JSON())
			if id, given := r.fields.Get("id").Int(); given && isOurs(r.fields) {
				ids = append(ids, id)
			}
		}
	}
	slices.Sort(rows)
	slices.Sort(ids)
	return Published{Run: run, Rows: []byte(jsonArray(rows)), IDs: ids}
}

// sameMeasurement is false when a later attempt measured the point again, and
// so may not borrow the earlier one's figures.
func (s *rowCopy) sameMeasurement(older rowCopy) bool {
	throughput := func(r record.Record) string { return r.Get("metrics").Record().Get("tput_per_gpu").Text() }
	return older.run.Attempt == 0 || older.run.Attempt == s.run.Attempt || throughput(s.fields) == throughput(older.fields)
}

func mergeRuns(newer, older result.Run) result.Run {
	return result.Run{
		ID: older.ID, Repo: cmp.Or(newer.Repo, older.Repo), URL: cmp.Or(newer.URL, older.URL),
		Attempt: max(newer.Attempt, older.Attempt), Date: cmp.Or(newer.Date, older.Date),
		StartedAt: cmp.Or(newer.StartedAt, older.StartedAt), AppendOnly: newer.AppendOnly || older.AppendOnly,
		CreatedAt: cmp.Or(newer.CreatedAt, older.CreatedAt), EvalsOnly: newer.EvalsOnly || older.EvalsOnly,
		Credit: cmp.Or(newer.Credit, older.Credit), State: cmp.Or(newer.State, older.State),
	}
}

var nestedFields = []string{"metrics", "facts"}

func mergeRows(newer, older record.Record) record.Record {
	for _, name := range nestedFields {
		if own := newer.Get(name); own.IsObject() {
			newer = newer.With(field(name, record.Object(own.Record().Fill(older.Get(name).Record()...))))
		}
	}
	return newer.Fill(older...)
}

func withSortedObjects(r record.Record) record.Record { return mergeRows(r, nil) }

// Share is the part of a source's rows that some of its answers give in full.
type Share struct {
	// Evals is all evals. Without it, the share is the points of Models.
	Evals  bool
	Models []string
	// Doubted are scenarios of which the source offers rows and gave none.
	Doubted []result.Scenario
}

func (s Share) holds(r record.Record) bool {
	if s.Evals || isPublishedEval(r) {
		return s.Evals && isPublishedEval(r)
	}
	isl, _ := r.Get("isl").Int()
	osl, _ := r.Get("osl").Int()
	return slices.Contains(s.Models, r.Get("model").Text()) && !slices.Contains(s.Doubted, result.Scenario{ISL: int(isl), OSL: int(osl)})
}

// Remaining drops from a run's earlier rows those of the share that its present
// rows have withdrawn: a point that is gone, or an attempt that was purged.
func (s Share) Remaining(earlier, present []byte) (rows []byte, withdrawn int, err error) {
	each := func(data []byte, visit func(r record.Record, identity string)) error {
		table, err := readTable(string(data), new(result.Reading))
		if err != nil {
			return err
		}
		for r := range table.Rows {
			visit(r, string(publishedIdentity(r).AppendCanonical(nil)))
		}
		return nil
	}
	attempts := map[string]int{}
	var kept []string
	err = errors.Join(
		each(present, func(r record.Record, identity string) { attempts[identity] = max(attempts[identity], runOf(r).Attempt) }),
		each(earlier, func(r record.Record, identity string) {
			attempt, listed := attempts[identity]
			if s.holds(r) && (!listed || attempt > 0 && attempt < runOf(r).Attempt) {
				withdrawn++
			} else {
				kept = append(kept, r.JSON())
			}
		}))
	return []byte(jsonArray(kept)), withdrawn, err
}
