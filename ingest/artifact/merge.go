package artifact

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

// spooledRow is where a published row's JSON lies in the spool.
type spooledRow struct {
	start, end int64
	// head is enough of it to order nearly all rows without reading them again.
	head string
}

const headSize = 1 << 10

func spooledAt(start int64, text string) spooledRow {
	return spooledRow{start: start, end: start + int64(len(text)), head: strings.Clone(text[:min(len(text), headSize)])}
}

// spoolRow writes a row on a line of its own.
func (s *Split) spoolRow(r record.Record) (spooledRow, error) {
	start := s.spool.Size()
	line := append(withSortedObjects(r).AppendJSON(s.line[:0]), '\n')
	s.line = line
	_, err := s.spool.Write(line)
	return spooledRow{start: start, end: start + int64(len(line)) - 1, head: string(line[:min(len(line)-1, headSize)])}, err
}

func (s *Split) text(row spooledRow) ([]byte, error) {
	text := make([]byte, row.end-row.start)
	_, err := s.spool.ReadAt(text, row.start)
	return text, err
}

func (s *Split) fields(row spooledRow) (record.Record, error) {
	text, err := s.text(row)
	return record.Parse(string(text)).Record(), err
}

// rowCopy is a published row as one file has it.
type rowCopy struct {
	spooledRow
	// run is shared by the rows that say the same of it.
	run      *result.Run
	file     int
	identity rowIdentity
	id       string
	// ownID is set if an export gave the row its ID.
	ownID bool
}

func (c *rowCopy) noteID(r record.Record) {
	_, isGiven := r.Get("id").Int()
	c.id, c.ownID = strings.Clone(r.Get("id").Text()), isGiven && isOurs(r)
}

// copiesIn reads back what a merge must know of each row.
func (s *Split) copiesIn(extents []extent) (copies []*rowCopy, err error) {
	run := new(result.Run)
	lines := bufio.NewReaderSize(nil, 64<<10)
	for _, e := range extents {
		lines.Reset(io.NewSectionReader(&s.spool, e.start, e.end-e.start))
		for at := e.start; at < e.end; {
			line, err := lines.ReadString('\n')
			if err != nil {
				return nil, err
			}
			text := strings.TrimSuffix(line, "\n")
			r := record.Parse(text).Outline()
			if own := runOf(r); !reflect.DeepEqual(own, *run) {
				run = &own
			}
			c := &rowCopy{spooledRow: spooledAt(at, text), run: run, file: e.file, identity: identify(r)}
			if e.dropsIDs {
				r = r.Without("id")
				if c.spooledRow, err = s.spoolRow(r); err != nil {
					return nil, err
				}
			}
			c.noteID(r)
			copies = append(copies, c)
			at += int64(len(line))
		}
	}
	return copies, nil
}

// merge makes one run of its rows. Rows of one identity in one file
// stay apart, so that Decode counts them as duplicates.
func (s *Split) merge(extents []extent) (p Published, err error) {
	copies, err := s.copiesIn(extents)
	if err != nil {
		return p, err
	}
	slices.SortStableFunc(copies, func(a, b *rowCopy) int {
		return cmp.Or(b.run.Attempt-a.run.Attempt, a.file-b.file, cmp.Compare(b.id, a.id))
	})
	type inFile struct {
		identity rowIdentity
		file     int
	}
	merged := map[rowIdentity][]*rowCopy{}
	repeats := map[inFile]int{}
	for _, row := range copies {
		p.Run = mergeRuns(p.Run, *row.run)
		if repeat := repeats[inFile{identity: row.identity, file: row.file}]; repeat >= len(merged[row.identity]) {
			merged[row.identity] = append(merged[row.identity], row)
		} else if err := s.fillFrom(merged[row.identity][repeat], row); err != nil {
			return p, err
		}
		repeats[inFile{identity: row.identity, file: row.file}]++
	}
	var rows []spooledRow
	for _, same := range merged {
		for _, row := range same {
			rows = append(rows, row.spooledRow)
			if id, _ := record.String(row.id).Int(); row.ownID {
				p.IDs = append(p.IDs, id)
			}
		}
	}
	slices.Sort(p.IDs)
	p.Content, err = s.sortedArray(rows)
	return p, err
}

// fillFrom gives a row what it lacks of an older copy.
func (s *Split) fillFrom(kept, older *rowCopy) error {
	own, ownErr := s.fields(kept.spooledRow)
	other, otherErr := s.fields(older.spooledRow)
	err := errors.Join(ownErr, otherErr)
	// A later attempt that measured the point again may not borrow the earlier one's figures.
	isMeasuredAgain := older.run.Attempt != 0 && older.run.Attempt != kept.run.Attempt && throughputText(own) != throughputText(other)
	if err != nil || isMeasuredAgain {
		return err
	}
	own = mergeRows(own, other)
	kept.noteID(own)
	kept.spooledRow, err = s.spoolRow(own)
	return err
}

func throughputText(r record.Record) string {
	return r.Get("metrics").Record().Get("tput_per_gpu").Text()
}

// sortedArray writes rows in the order of their text, so that the same rows always give the same bytes.
func (s *Split) sortedArray(rows []spooledRow) (*io.SectionReader, error) {
	var fault error
	text := func(row spooledRow) []byte {
		text, err := s.text(row)
		fault = cmp.Or(fault, err)
		return text
	}
	slices.SortFunc(rows, func(a, b spooledRow) int {
		if by := strings.Compare(a.head, b.head); by != 0 {
			return by
		}
		return bytes.Compare(text(a), text(b))
	})
	return s.spool.Add(func(to io.Writer) error {
		array := newArrayWriter(to)
		for _, row := range rows {
			array.add(text(row))
		}
		return cmp.Or(fault, array.finish())
	})
}

// mergeRuns copies its texts, which would otherwise keep a whole row in memory.
func mergeRuns(newer, older result.Run) result.Run {
	either := func(newer, older string) string {
		if newer != "" {
			return newer
		}
		return strings.Clone(older)
	}
	return result.Run{
		ID: either(newer.ID, older.ID), Repo: either(newer.Repo, older.Repo), URL: either(newer.URL, older.URL),
		Attempt: max(newer.Attempt, older.Attempt), Date: either(newer.Date, older.Date),
		StartedAt: cmp.Or(newer.StartedAt, older.StartedAt), AppendOnly: newer.AppendOnly || older.AppendOnly,
		CreatedAt: cmp.Or(newer.CreatedAt, older.CreatedAt), EvalsOnly: newer.EvalsOnly || older.EvalsOnly,
		Credit: either(newer.Credit, older.Credit), State: cmp.Or(newer.State, older.State),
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
