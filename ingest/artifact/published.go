package artifact

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"slices"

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
	// Content is the same bytes outside memory, in the runs of a [Split].
	Content *io.SectionReader
	// IDs are those that an export gives its rows.
	IDs []int64
}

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
	var kept bytes.Buffer
	withdrawn, err = s.CopyRemaining(&kept, sectionOf(earlier), sectionOf(present))
	return kept.Bytes(), withdrawn, err
}

// CopyRemaining is Remaining for rows that are not in memory.
func (s Share) CopyRemaining(to io.Writer, earlier, present *io.SectionReader) (withdrawn int, err error) {
	each := func(data *io.SectionReader, visit func(r record.Record, identity rowIdentity)) error {
		table, err := readTable(textOf(data), new(result.Reading))
		if err != nil {
			return err
		}
		for r, err := range table.Rows {
			if err != nil {
				return err
			}
			visit(r, identify(r))
		}
		return nil
	}
	attempts := map[rowIdentity]int{}
	kept := newArrayWriter(to)
	err = errors.Join(
		each(present, func(r record.Record, identity rowIdentity) {
			attempts[identity] = max(attempts[identity], runOf(r).Attempt)
		}),
		each(earlier, func(r record.Record, identity rowIdentity) {
			attempt, listed := attempts[identity]
			if s.holds(r) && (!listed || attempt > 0 && attempt < runOf(r).Attempt) {
				withdrawn++
			} else {
				kept.add(r.AppendJSON(nil))
			}
		}),
		kept.finish())
	return withdrawn, err
}

// rowIdentity is the hash of a row's publishedIdentity.
type rowIdentity [sha256.Size]byte

func identify(r record.Record) rowIdentity {
	return sha256.Sum256(publishedIdentity(r).AppendCanonical(nil))
}

// arrayWriter writes rows as a JSON array, each on a line. finish reports any failure.
type arrayWriter struct {
	out       *bufio.Writer
	separator string
}

func newArrayWriter(to io.Writer) *arrayWriter {
	w := &arrayWriter{out: bufio.NewWriter(to)}
	_, _ = w.out.WriteString("[\n")
	return w
}

func (w *arrayWriter) add(row []byte) {
	_, _ = w.out.WriteString(w.separator)
	_, _ = w.out.Write(row)
	w.separator = ",\n"
}

func (w *arrayWriter) finish() error {
	_, _ = w.out.WriteString("\n]\n")
	return w.out.Flush()
}
