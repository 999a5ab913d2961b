package artifact

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

func (d *decoder) unreadable(m *member, err error) {
	_, ambiguous := errors.AsType[*record.AmbiguousError](err)
	d.out.NeedsDecimal = d.out.NeedsDecimal || ambiguous
	d.out.Unreadable = append(d.out.Unreadable, d.problem("Cannot read %s: %v.", m.fullPath(), err))
	d.noteTrouble(m, err.Error())
}

func (d *decoder) noteTrouble(m *member, why string) {
	if d.startReport(m); m.report != nil {
		m.report.Format, m.report.Trouble = "", why
	}
}

func (d *decoder) notResults(m *member) {
	const why = "it holds no benchmark rows, client results or evals"
	d.problem("%s was passed over: %s.", m.fullPath(), why)
	d.noteTrouble(m, why)
}

func (d *decoder) unknownTable(m *member, headings []string) {
	const why = "no column is known to hold the throughput"
	d.out.NeedsMap = true
	d.noteMapped(m, headings)
	d.problem("%s was passed over: %s. %s.", m.fullPath(), why, listColumns(headings))
	d.noteTrouble(m, why)
	m.report.noteColumns(headings)
}

// readMember keeps all of a member's rows or, with an error, none.
func (d *decoder) readMember(m *member) error {
	table, err := m.table()
	unknown, isTable := errors.AsType[*record.HeaderError](err)
	foreign := errors.Is(err, record.ErrNoHeader) || errors.Is(err, record.ErrBinary)
	damagedCSV := errors.Is(err, record.ErrBinary) && m.hasExtension(".csv", ".tsv")
	switch {
	case isTable && m.instructed && !m.hasExtension(".json", ".jsonl"):
		d.unknownTable(m, unknown.Headings)
		return nil
	case foreign && m.name != "" && !m.holdsOnlyRows() && !m.hasExtension(".json", ".jsonl", ".parquet") && !damagedCSV:
		d.notResults(m)
		return nil
	case errors.Is(err, record.ErrNoHeader):
		return errors.New("it is corrupt, or neither a zip, JSON nor a CSV file of results")
	case err != nil:
		return err
	case d.rows+table.Len > MaxRows:
		return errRunRows
	}
	if handled, err := d.readRunInfo(m, table); handled {
		d.recognised = true
		return err
	}
	return d.readRows(m, table)
}

func (d *decoder) readRows(m *member, table record.Table) error {
	d.startReport(m)
	m.rows = table.Len
	var read []*candidate
	var known format
	summaries := len(d.summaries)
	err := m.tidyRows(table, func(number int, r record.Record, f format) {
		if known.shape != otherPageRow && f.name != "" {
			known = f
		}
		d.noteSchema(m, r)
		if c := d.readRow(m, number, r, f); f.shape != harnessResult {
			read = append(read, c)
		}
	})
	d.recognised = d.recognised || table.Len == 0 || known.shape != unknownShape
	headings := table.Headings
	if table.First != "" && m.instructed {
		headings = figuresIn(record.Parse(table.First).Record())
	}
	d.noteMapped(m, headings)
	switch {
	case err != nil, known.shape == otherPageRow:
		d.summaries = d.summaries[:summaries]
		return cmp.Or(err, errOtherPage)
	case known.shape != unknownShape, m.holdsOnlyRows(), table.Len == 0, len(table.Aside) > 0:
	case m.instructed && slices.ContainsFunc(headings, looksMeasured):
		d.unknownTable(m, headings)
		return nil
	default:
		d.notResults(m)
		return nil
	}
	d.rows += table.Len
	for _, c := range read {
		if c.shape != aiperfSummary {
			d.admit(c)
		}
	}
	d.reportTable(m, known, table.MixedMarks, headings, read)
	return nil
}

// knownSchema is the newest result_schema_version that the readers were written for.
const knownSchema = 1

// noteSchema keeps reading a newer row, as most changes only add fields.
func (d *decoder) noteSchema(m *member, r record.Record) {
	version, _ := r.Get("result_schema_version").Float()
	if newest := int(math.Ceil(min(version, math.MaxInt32))); newest > max(knownSchema, d.out.NewerSchema.Version) {
		d.out.NewerSchema = result.NewerSchema{Version: newest, Artifact: m.source(0).Artifact}
	}
}

func (d *decoder) readRow(m *member, number int, r record.Record, f format) *candidate {
	c := &candidate{from: m, source: m.source(number), shape: f.shape}
	if f.read == nil {
		c.fate, c.reason = result.Rejected, "it is not a benchmark row, a client result or an eval"
		return c
	}
	f.read(d, c, r)
	return c
}
