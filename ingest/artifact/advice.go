package artifact

import (
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/catalog"
)

// listColumns tells the owner of a table that gives no results what it has, and what is wanted.
func listColumns(headings []string) string {
	headings = slices.DeleteFunc(slices.Clone(headings), func(heading string) bool { return heading == "" })
	shown := make([]string, min(len(headings), maxColumnsListed))
	for i := range shown {
		shown[i] = strconv.Quote(headings[i][:min(len(headings[i]), 60)])
	}
	return "Its columns are " + andOthers(strings.Join(shown, ", "), len(headings)-len(shown)) +
		". The fields wanted are " + wantedFields
}

// figuresIn gives the names of a JSON row's plain values, and of its nested metrics.
func figuresIn(r record.Record) (names []string) {
	for _, f := range r.Fill(r.Get("metrics").Record()...) {
		if !f.IsObject() && !f.IsArray() {
			names = append(names, f.Name)
		}
	}
	return names
}

// looksMeasured tells someone's results from the settings and notes that lie beside them.
func looksMeasured(name string) bool {
	return containsAny(name, "throughput", "tput", "tps", "tok", "ttft", "tpot", "latency")
}

// reportTable says what a file was taken for, and what its owner may need to know of its columns.
func (d *decoder) reportTable(m *member, f format, mixedMarks, headings []string, read []*candidate) {
	if m.report == nil {
		return
	}
	m.report.Format = f.name
	if mixedMarks != nil {
		d.out.Contradictions = append(d.out.Contradictions, d.problem(
			"%s has one decimal mark under %.60q and another under %.60q. If that one marks thousands, say which the decimal mark is.",
			m.fullPath(), mixedMarks[1], mixedMarks[0]))
	}
	// Any other fault, but a field that can be given, shows that the columns were understood.
	lacksRate := func(c *candidate) bool {
		return strings.Contains(c.reason, noThroughput) && strings.Count(c.reason, "; ") == len(c.missing)
	}
	unread := len(read) > 0 && !slices.ContainsFunc(read, func(c *candidate) bool { return !lacksRate(c) })
	if unread {
		d.out.NeedsMap = true
		d.problem("No row of %s has a throughput. %s.", m.fullPath(), listColumns(headings))
	}
	if isCSV := !m.hasExtension(".json", ".jsonl"); unread || f.shape == ownRow || f.shape == benchmarkRow && isCSV {
		m.report.noteColumns(headings)
	}
}

// reportGaps names the imported points that the default chart cannot show, and those with many failed requests.
func (d *decoder) reportGaps(points []*candidate) {
	var unplaced, failing []*candidate
	for _, c := range points {
		if !c.from.instructed && c.shape != clientResult || c.shape == publishedRow {
			continue
		}
		if _, placed := catalog.DefaultAxis(c.point.Scenario).Value(c.point); !placed && c.from.instructed {
			unplaced = append(unplaced, c)
		}
		if c.shape.isClient() && c.point.Metrics.HasManyFailures() {
			failing = append(failing, c)
		}
	}
	if len(unplaced) > 0 {
		c := slices.MinFunc(unplaced, bySource)
		d.problem("%s: there is no %s TPOT or interactivity, so a chart must have another x axis to show that.",
			andOthers(c.describeRow(), len(unplaced)-1), catalog.DefaultAxis(c.point.Scenario).Stat)
	}
	if len(failing) > 0 {
		c := slices.MinFunc(failing, bySource)
		failed, measured := c.point.Metrics.RequestFailures()
		d.problem("In %s only %.0f of %.0f requests completed.%s", c.describeRow(), measured-failed, measured, likewise(len(failing)-1))
	}
}
