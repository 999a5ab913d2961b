package artifact

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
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

	texts   map[string]string
	columns map[string]string
	// nameLists holds the last few lists of metric names of each length.
	nameLists map[int][][]string
	values    map[string]float64
	canonical []byte
}

// Decode reads every file of a run and chooses its points and evals. It never
// fails: a file that cannot be read is named in the output and hides no other.
func Decode(in Input) Output {
	d := &decoder{
		runID: in.RunID, catalog: in.Catalog, set: setRecord(in.Set),
		missing: map[string]bool{}, whole: map[string]bool{}, evalMetas: map[string]*evalMetaFile{},
		texts: map[string]string{}, columns: map[string]string{}, values: map[string]float64{}, nameLists: map[int][][]string{},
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
	d.out.Points = slices.Grow(d.out.Points, len(points))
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
	d.reportDoubts(d.points, d.evals)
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
	d.out.ReadFault = cmp.Or(d.out.ReadFault, w.readFault)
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
