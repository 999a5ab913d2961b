// Package artifact turns the bytes of benchmark artifacts and imported files
// into points and evals. It reads only what it is given, and writes only a temporary file.
//
// [Decode] reads all the files of one run and accounts for every row in them.
// An import first passes its files through [SplitFiles], which takes out
// the rows that name a run of their own. [SourceRow], [ServerLog] and [Samples]
// go back to the bytes for the detail behind one point or eval. A [JobIndex] ties
// traces, logs and telemetry to the points that their jobs measured.
package artifact

import (
	"io"

	"github.com/curvehouse/curvehouse/internal/spool"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
)

// The limits on input. A file past one is refused by a message that names it.
const (
	// MaxFileBytes bounds one artifact or imported file, as stored.
	MaxFileBytes = 2 << 30
	// MaxUnzippedBytes bounds what is read out of one file. Logs and traces
	// beside the results are never unpacked and do not count.
	MaxUnzippedBytes = 256 << 20
	// MaxMembers bounds the entries of one zip, with those of the zips in it.
	MaxMembers = 50_000
	// MaxZipDepth bounds how many zips may stand inside one another.
	MaxZipDepth = 4
	// MaxJSONDepth bounds the nesting of JSON objects and arrays.
	MaxJSONDepth = 64
	// MaxRows bounds the rows of one file and of one run.
	MaxRows = 500_000
)

// ReadingRules is the version of the rules for a file that has a [result.Reading]. One without is read as the
// first release read it, but for its misreads: in fewer formats, and with less taken from it. So old runs keep their rows.
const ReadingRules = 2

// File is one artifact or imported file, zipped or bare. Name is the GitHub
// artifact's name or, when ID is 0, the file's relative path with slashes.
type File struct {
	result.Artifact
	Data []byte
	// Content, if set, stands for Data, so that a large file need not be in memory.
	Content *io.SectionReader
}

// Open gives the file's bytes, wherever they are.
func (f *File) Open() *io.SectionReader {
	if f.Content != nil {
		return spool.Again(f.Content)
	}
	return sectionOf(f.Data)
}

// Input is everything known about one run's results.
type Input struct {
	RunID string
	Files []File
	// Set fills the fields that a row lacks or has blank, in the files that have no reading. See [CheckSet].
	Set map[string]string
	// Catalog is the built-in one when nil.
	Catalog *catalog.Catalog
}

// Output is what a run's files hold. It does not depend on their order.
type Output struct {
	Points  []result.Point
	Evals   []result.Eval
	Skipped []result.SkippedRow
	// Aliases lead from the IDs that published rows had at their source.
	Aliases result.Aliases
	// FailedEvals could not run, and no later try of them did.
	FailedEvals []result.FailedEval
	// Rows counts benchmark and eval rows together.
	Rows      result.RowCounts
	Changelog result.Changelog
	Stats     []result.JobStats
	// Enclosed lists the evidence that lies in the same zips as results.
	Enclosed []result.EnclosedFile
	// Problems are whole sentences for people.
	Problems []string
	// Unreadable are the Problems about files that could not be read at all:
	// corrupt, ambiguous or past a limit.
	Unreadable []string
	// Contradictions are the Problems about rows that were kept although something is at odds with them.
	Contradictions []string
	// Files reports on each file that has a reading.
	Files []result.FileReport
	// Mapped names the columns that a reading maps and a table has.
	Mapped []string
	// NeedsMap is set if a table's columns were not understood, and NeedsDecimal if its numbers read in two ways.
	NeedsMap, NeedsDecimal bool
	// Unrecognised names the result artifacts of GitHub in which no reader knew anything.
	Unrecognised []string
	// NewerSchema is set when rows say that they are newer than this decoder.
	NewerSchema result.NewerSchema
	// Missing names the fields that rejected rows lacked and Set could fill.
	Missing []string
	// Conflicts is set when an aggregate holds two different good values for
	// one point, which only the per-job artifacts can settle. So is EvalConflicts
	// for an eval, and also when the aggregate leaves an eval's size in doubt.
	Conflicts, EvalConflicts bool
	// Date is the newest day of measurement that the rows vouch for, or "".
	Date string
	// BadDate says what is wrong with the first date that could not be read.
	BadDate string
	// Reuse is set when a bundle of reused artifacts names their run.
	Reuse *Reuse
	// ReadFault is set if a file's Content failed. That says nothing of the file, so the rest must not be kept.
	ReadFault error
}

// Reuse names the run whose results a merge run took over.
type Reuse struct {
	SourceRunID string
	Attempt, PR int
}
