package artifact

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
)

var errRunRows = &record.LimitError{What: "rows in one run", Limit: MaxRows}

// decoder gathers the rows of one run.
type decoder struct {
	runID   string
	catalog *catalog.Catalog
	set     record.Record

	out    Output
	points []*candidate
	evals  []*candidate
	// failedEvals are among the skipped rows already.
	failedEvals []*candidate
	missing     map[string]bool
	rows        int
	// whole names the uploads that were read without a fault. They come newest first.
	whole map[string]bool
	// recognised is set once a reader has known something in the file being read.
	recognised bool

	dayOrder      record.DayOrder
	doubtfulDates []doubtfulDate

	// summaryFiles wait until the other rows are read, and summaries until all of them are.
	summaryFiles []*member
	summaries    []summary
	averaged     [len(lengths)][]averaged
	reports      []*fileReport

	harnessResults []harnessFile
	evalMetas      map[string]*evalMetaFile
	// The members that supplied the changelog, the stats and the reuse.
	changelogFrom, statsFrom, reuseFrom *member

	texts       map[string]string
	columns     map[string]string
	metricNames []string
	values      map[string]float64
	canonical   []byte
}

// Decode reads every file of a run and chooses its points and evals. It never
// fails: a file that cannot be read is named in the output and hides no other.
func Decode(in Input) Output {
	d := &decoder{
		runID: in.RunID, catalog: in.Catalog, set: setRecord(in.Set),
		missing: map[string]bool{}, whole: map[string]bool{}, evalMetas: map[string]*evalMetaFile{},
		texts: map[string]string{}, columns: map[string]string{}, values: map[string]float64{},
	}
	if d.catalog == nil {
		d.catalog = catalog.Default()
	}
	for _, f := range newestFirst(in.Files) {
		d.readFile(&f)
	}
	d.readSummaries()
	d.readHarnessResults()
	d.settleLengths()
	d.settleDates()
	separateCollidingPageRows(d.points)
	points := d.keepBest(d.points)
	for _, c := range points {
		c.point.ID = c.id
		c.point.Source = c.source
		d.out.Points = append(d.out.Points, *c.point)
	}
	identifyEvalsByJob(slices.Concat(d.evals, d.failedEvals))
	evals := d.keepBest(d.evals)
	for _, c := range evals {
		c.eval.ID = c.id
		c.eval.Source = c.source
		d.out.Evals = append(d.out.Evals, *c.eval)
	}
	d.out.Aliases = result.Aliases{Points: publishersIDs(points), Evals: publishersIDs(evals)}
	d.reportFailedEvals(evals)
	d.reportDoubts(slices.Concat(d.points, d.evals))
	d.reportGaps(points)
	d.finishReports()
	d.finish()
	return d.out
}

func newestFirst(files []File) []File {
	return slices.SortedStableFunc(slices.Values(files), func(a, b File) int {
		if by := cmp.Or(compareUploads(&a.Artifact, &b.Artifact), cmp.Compare(b.Name, a.Name), cmp.Compare(a.SHA256, b.SHA256)); by != 0 {
			return by
		}
		return slices.Compare(a.Data, b.Data)
	})
}

// compareUploads puts the newer first.
func compareUploads(a, b *result.Artifact) int {
	return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(b.ID, a.ID))
}

func (d *decoder) readFile(f *File) {
	top := placeOfFile(&f.Artifact)
	if top.besideResults() {
		return
	}
	found := false
	damaged := false
	d.recognised = false
	w := walker{
		want: func(p place) bool {
			found = found || p.mayHoldRows() || p.isSamples() || p.isLog() && !top.holdsOnlyRows()
			return p.mayHoldRows()
		},
		passed: func(m *member) {
			if m.holdsEvidence() {
				found = found || !top.holdsOnlyRows()
				d.out.Enclosed = append(d.out.Enclosed, result.EnclosedFile{SHA256: f.SHA256, Path: m.path})
			}
		},
		visit: func(m *member) error {
			found = true
			if m.instructed && m.isSummary() {
				return d.holdSummary(m)
			}
			return d.readMember(m)
		},
		fail: func(m *member, err error) {
			found = true
			damaged = damaged || !errors.Is(err, errParquet)
			// A re-run has made up for it if it uploaded the same name again.
			if !d.whole[f.Name] {
				d.unreadable(m, err)
			}
		},
	}
	w.walk(f)
	if f.ID != 0 && d.recognised && !damaged {
		d.whole[f.Name] = true
	}
	if !found {
		d.problem("%s holds no JSON or CSV file of results.", f.Name)
	}
	if f.ID != 0 && !d.recognised && !damaged {
		d.out.Unrecognised = append(d.out.Unrecognised, f.Name)
	}
}

func (d *decoder) problem(format string, args ...any) string {
	sentence := strings.ToValidUTF8(fmt.Sprintf(format, args...), "\ufffd")
	d.out.Problems = append(d.out.Problems, sentence)
	return sentence
}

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
	if len(table.Raw) > 0 && m.instructed {
		headings = figuresIn(record.Parse(table.Raw[0]).Record())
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

func (d *decoder) admit(c *candidate) {
	c.admitted = c.fate == ""
	switch {
	case c.fate != "":
		d.skip(c, c.fate, c.reason)
		for _, name := range c.missing {
			d.missing[name] = true
		}
		if c.evalError != "" {
			d.failedEvals = append(d.failedEvals, c)
		}
	case c.point != nil:
		d.points = append(d.points, c)
	default:
		d.evals = append(d.evals, c)
	}
}

func (d *decoder) skip(c *candidate, fate result.Fate, reason string) {
	d.out.Skipped = append(d.out.Skipped, result.SkippedRow{Source: c.source, Fate: fate, Reason: reason})
	countRow(&d.out.Rows, fate)
	c.from.report.count(c, fate)
}

func (d *decoder) finish() {
	out := &d.out
	if newer := out.NewerSchema; newer.Version != 0 {
		d.problem("Rows of %s have result_schema_version %d, and were read as version %d, so a field may have changed its meaning.",
			newer.Artifact, newer.Version, knownSchema)
	}
	out.Rows.Kept = len(out.Points) + len(out.Evals)
	out.Rows.Read = out.Rows.Kept + len(out.Skipped)
	out.Missing = slices.SortedFunc(maps.Keys(d.missing), compareSetFields)
	slices.SortStableFunc(out.Skipped, func(a, b result.SkippedRow) int { return compareSources(a.Source, b.Source) })
}

func compareSources(a, b result.Source) int {
	return cmp.Or(
		cmp.Compare(a.Artifact, b.Artifact),
		cmp.Compare(a.File, b.File),
		cmp.Compare(a.SHA256, b.SHA256),
		cmp.Compare(a.Row, b.Row),
	)
}

// intern copies text once, so that a point does not hold its whole file in memory.
func (d *decoder) intern(text string) string {
	kept, known := d.texts[text]
	if !known {
		kept = strings.Clone(text)
		d.texts[kept] = kept
	}
	return kept
}
