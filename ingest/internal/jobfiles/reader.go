// Package jobfiles reads what a benchmark job leaves beside its row: the request
// trace, server metrics, logs, the launch command and GPU telemetry. It streams
// each file once, and does no I/O of its own.
//
// Hand each file to [Reader.Read], in any order, and take the whole from
// [Reader.Finish]. Neither fails: what cannot be read is said in the summary.
package jobfiles

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// Version must rise whenever the same files would give other evidence, so that it is read again.
const Version = "2"

// The limits on one job. What comes before a limit is kept.
const (
	maxRequests = 1_000_000
	maxSamples  = 10_000_000
	// maxParts bounds its engines, its GPUs and its logs, each.
	maxParts = 4096
	// maxLineBytes bounds a line of text, and a single value of JSON.
	maxLineBytes = 16 << 20
	maxNotes     = 20
)

var (
	errTooManySamples = fmt.Errorf("the job is past the limit of %d samples", maxSamples)
	errTooManyParts   = fmt.Errorf("the job is past the limit of %d engines, GPUs or logs", maxParts)
)

// Job is what is known of a job before its files are read.
type Job struct {
	// Window is the measurement, if the row says when that was.
	Window Span
	// Zone is how far the node's clock is ahead of UTC, if the row shows it.
	Zone time.Duration
	// Near is a time in the same half-year, as vLLM's log names none.
	Near time.Time
	// Agentic jobs should have a trace and server metrics.
	Agentic bool
	// Shared and Unproven are as in artifact.JobFiles.
	Shared, Unproven bool
}

// Reader gathers the files of one job. Until Finish, its times are seconds since 1970.
type Reader struct {
	job     Job
	samples int
	files   []string
	notes   []string
	// taken holds, for each kind of part, the upload that supplied it. Others hold copies.
	taken map[artifact.PartKind]string
	// seen holds the kinds of part that the job has, readable or not.
	seen map[artifact.PartKind]bool

	trace    *trace
	client   clientSummary
	table    []metric
	series   metricSeries
	logs     []*serverLog
	commands []diagnosis.Launch
	// typedClient is what the client's own command says.
	typedClient *diagnosis.Client
	telemetry   []*gpuTrack
}

// NewReader gives a reader that has read nothing.
func NewReader(job Job) *Reader {
	return &Reader{job: job, taken: map[artifact.PartKind]string{}, seen: map[artifact.PartKind]bool{}}
}

// Note adds a sentence to what the summary says is missing.
func (r *Reader) Note(format string, args ...any) {
	note := strings.ToValidUTF8(fmt.Sprintf(format, args...), "\ufffd")
	switch {
	case slices.Contains(r.notes, note):
	case len(r.notes) < maxNotes:
		r.notes = append(r.notes, note)
	case len(r.notes) == maxNotes:
		r.notes = append(r.notes, "More files than these could not be read.")
	}
}

// Read takes in one file.
func (r *Reader) Read(part artifact.Part) {
	upload, known := r.taken[part.Kind]
	isSingle := part.Kind != artifact.LogPart && part.Kind != artifact.TelemetryPart && part.Kind != artifact.CommandPart
	text := textOf(part)
	switch {
	case isClients(part) && part.Kind == artifact.CommandPart:
		r.readClientCommand(part.Path, text)
		return
	case isClients(part):
		return
	case known && upload != part.Upload && part.Kind != artifact.CommandPart:
		return
	case known && isSingle:
		r.Note("%s was left out, as the job has another file of that name.", part.Path)
		return
	}
	r.seen[part.Kind] = true
	found, err := readers[part.Kind](r, part.Path, text)
	switch {
	case found && err != nil:
		r.Note("%s was read only in part: %v.", part.Path, err)
	case err != nil:
		r.Note("%s could not be read: %v.", part.Path, err)
	}
	if found {
		r.taken[part.Kind] = part.Upload
		r.files = append(r.files, part.Path)
	}
}

func textOf(part artifact.Part) io.Reader {
	return transform.NewReader(part.Reader, unicode.BOMOverride(transform.Nop))
}

// readers has a function for each kind of part. It reports whether the file gave anything, even if it then failed.
var readers = map[artifact.PartKind]func(r *Reader, name string, text io.Reader) (found bool, err error){
	artifact.TracePart:     (*Reader).readTrace,
	artifact.ClientPart:    (*Reader).readClientSummary,
	artifact.MetricsPart:   (*Reader).readMetricsTable,
	artifact.SeriesPart:    (*Reader).readMetricsSeries,
	artifact.LogPart:       (*Reader).readLog,
	artifact.CommandPart:   (*Reader).readCommand,
	artifact.TelemetryPart: (*Reader).readTelemetry,
}

// countSample must be called for each sample that is kept.
func (r *Reader) countSample() error {
	r.samples++
	if r.samples > maxSamples {
		return errTooManySamples
	}
	return nil
}
