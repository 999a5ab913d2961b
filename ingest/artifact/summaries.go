package artifact

import (
	"io"
	"math"
	"path"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

// isSummary is true of the name of an AIPerf summary that no job of the benchmark uploaded. There it is evidence for the job's own row.
func (p place) isSummary() bool {
	return p.hasPrefix("profile_export") && p.hasExtension(".json", ".csv") &&
		!containsAny(p.name, "timeslice", "aggregate", "collated") && !p.certain && !p.clutter
}

// summary is an AIPerf summary, with what tells its measurement from another even if it is rejected.
type summary struct {
	*candidate
	// conc is 0 if it does not say.
	conc          int
	total, output float64
}

func summaryOf(c *candidate, own record.Record) summary {
	s := summary{candidate: c}
	conc, _ := own.Get("conc").Int()
	s.conc = int(conc)
	s.total, _ = own.Get("total_token_throughput").Float()
	s.output, _ = own.Get("output_throughput").Float()
	return s
}

func (s summary) stem() string { return strings.TrimSuffix(s.from.fullPath(), path.Ext(s.from.name)) }

// holdSummary puts off a file with a summary's name until the rows beside it are known.
func (d *decoder) holdSummary(m *member) error {
	if m.holdsEvidence() && m.path != "" {
		d.out.Enclosed = append(d.out.Enclosed, result.EnclosedFile{SHA256: m.file.SHA256, Path: m.path})
	}
	content, err := m.content()
	if err != nil {
		return err
	}
	held := *m
	held.open = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }
	d.summaryFiles = append(d.summaryFiles, &held)
	return nil
}

// readSummaries takes each summary that is the only account of its measurement.
func (d *decoder) readSummaries() {
	if len(d.summaryFiles)+len(d.summaries) == 0 {
		return
	}
	rowsIn := map[string][]*candidate{}
	for _, c := range d.points {
		if folder := JobFolder(c.from.fullPath()); c.shape == benchmarkRow || c.shape == ownRow {
			rowsIn[folder] = append(rowsIn[folder], c)
		}
	}
	for _, m := range d.summaryFiles {
		if m.holdsEvidence() && rowsIn[JobFolder(m.fullPath())] != nil && !m.holdsFigures() {
			continue // the page of the point beside it says what is wrong with its evidence
		}
		if err := d.readMember(m); err != nil {
			d.unreadable(m, err)
		}
	}
	inJSON := map[string][]summary{}
	for _, s := range d.summaries {
		if !s.from.hasExtension(".csv") {
			inJSON[s.stem()] = append(inJSON[s.stem()], s)
		}
	}
	for _, s := range d.summaries {
		c := s.candidate
		if other := s.betterAccount(inJSON[s.stem()], rowsIn[JobFolder(c.from.fullPath())]); other != nil {
			reason := other.describeRow() + " holds the same measurement"
			*c = candidate{from: c.from, source: c.source, fate: result.Duplicate, reason: reason}
			c.from.report.Fields = nil
		}
		d.admit(c)
	}
}

func (m *member) holdsFigures() bool {
	table, err := m.table()
	return err == nil && table.Len == 1 && (table.Raw == nil || isAIPerfSummary(record.Parse(table.First).Record(), true))
}

// betterAccount finds the JSON of a summary's CSV, which holds more, or else a row that was made of the summary.
func (s summary) betterAccount(inJSON []summary, rows []*candidate) *candidate {
	for _, twin := range inJSON {
		if s.from.hasExtension(".csv") && math.Abs(twin.output-s.output) <= 0.01 {
			return twin.candidate
		}
	}
	for _, c := range rows {
		rate, _ := c.point.Metrics.Get("tput_per_gpu")
		// The benchmark works its rates out again from the trace, over a slightly other time.
		if math.Abs(rate*float64(c.point.GPUs)-s.total) <= s.total/20 && (s.conc == 0 || s.conc == c.point.Conc) {
			return c
		}
	}
	return nil
}
