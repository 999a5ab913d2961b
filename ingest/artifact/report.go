package artifact

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
)

// reportedFields are those whose source is followed.
var reportedFields = strings.Fields(`
	hw model infmax_model_prefix framework precision tp isl osl conc spec_decoding prefill_tp decode_tp dp_size pp ep num_gpus disagg`)

// fileReport gathers what is read from a member that has a reading. Its methods do nothing on nil.
type fileReport struct {
	result.FileReport
	given struct{ typed, named, logged, set record.Record }
	// filled holds the fields that some row took from what was given for all files.
	filled map[string]bool
}

func (d *decoder) startReport(m *member) {
	if !m.instructed || m.report != nil {
		return
	}
	m.report = &fileReport{
		FileReport: result.FileReport{Upload: m.file.Name, Path: m.fullPath(), Fields: map[string]result.Taken{}},
		filled:     map[string]bool{},
	}
	given, of := &m.report.given, m.reading.Given[m.path]
	given.typed, given.named, given.logged = setRecord(of.Typed), setRecord(of.Named), setRecord(of.Logged)
	given.set = setRecord(m.reading.Set)
	d.reports = append(d.reports, m.report)
}

func (f *fileReport) note(name, value string, from result.Giver) {
	const mostValues = 12
	if f == nil || f.Fields == nil || value == "" {
		return
	}
	taken := f.Fields[name]
	switch {
	case slices.Contains(taken.Values, value):
	case len(taken.Values) < mostValues:
		taken.Values = append(taken.Values, strings.Clone(value))
	default:
		taken.HasMore = true
	}
	if from != "" && !slices.Contains(taken.From, from) {
		taken.From = append(taken.From, from)
	}
	f.Fields[name] = taken
}

func (d *decoder) reportFields(c *candidate, r *row) {
	report := c.from.report
	for name, from := range r.givers {
		if from == result.GivenForAll {
			report.filled[name] = true
		}
		value := r.Get(name).Text()
		switch name {
		case "hw":
			value = d.catalog.HardwareKey(value)
		case "model", "infmax_model_prefix":
			name, value, from = "model", d.modelKey(&row{Record: r.Record, instructed: true}), r.giverOf("model")
		case "isl", "osl":
			if isAgentic(r.Record) || from == result.GivenAverage { // which is noted once it is settled
				continue
			}
		}
		report.note(name, value, from)
	}
	if isAgentic(r.Record) {
		report.note("scenario_type", "agentic", cmp.Or(r.givers["scenario_type"], result.GivenByFile))
	}
}

// excuses is true of a value that was given for all files, and that other rows of this one needed.
func (f *fileReport) excuses(d doubt) bool {
	name, _, _ := strings.Cut(d.kind, " ")
	return f != nil && d.kind == conflictKind(name, result.GivenForAll) && f.filled[name]
}

// count notes what became of a row. Its fate is empty if it was kept.
func (f *fileReport) count(c *candidate, fate result.Fate) {
	if f == nil {
		return
	}
	countRow(&f.Rows, fate)
	if fate == "" {
		config, _, _ := c.coordinates()
		f.note("gpus", strconv.Itoa(config.GPUs), "")
	}
	for _, name := range c.missing {
		if !slices.Contains(f.Missing, name) {
			f.Missing = append(f.Missing, name)
		}
	}
}

func countRow(rows *result.RowCounts, fate result.Fate) {
	rows.Read++
	switch fate {
	case result.Duplicate:
		rows.Duplicate++
	case result.Failed:
		rows.Failed++
	case result.Rejected:
		rows.Rejected++
	default:
		rows.Kept++
	}
}

// noteMapped notes which of the mapped columns a table has.
func (d *decoder) noteMapped(m *member, headings []string) {
	for _, heading := range headings {
		if name := record.Name(heading); m.reading.Columns != nil && !slices.Contains(d.out.Mapped, name) {
			if _, isMapped := m.reading.Columns[name]; isMapped {
				d.out.Mapped = append(d.out.Mapped, name)
			}
		}
	}
}

// noteColumns keeps the headings of a table that could be mapped.
func (f *fileReport) noteColumns(headings []string) {
	if f == nil {
		return
	}
	for _, heading := range headings {
		if name, _ := ownName(record.Name(heading)); heading != "" && !isField(name) && len(f.OwnColumns) < maxColumnsListed {
			f.OwnColumns = append(f.OwnColumns, heading)
		}
	}
}

const maxColumnsListed = 60

// listColumns tells the owner of a table that gives no results what it has, and what is wanted.
func listColumns(headings []string) string {
	headings = slices.DeleteFunc(slices.Clone(headings), func(heading string) bool { return heading == "" })
	shown := make([]string, min(len(headings), maxColumnsListed))
	for i := range shown {
		shown[i] = strconv.Quote(headings[i][:min(len(headings[i]), 60)])
	}
	return "Its columns are " + andOthers(strings.Join(shown, ", "), len(headings)-len(shown)) +
		". The fields wanted are " + WantedFields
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
	lacksRate := func(c *candidate) bool { return strings.Contains(c.reason, noThroughput) }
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
		if failed, measured := c.point.Metrics.RequestFailures(); failed > measured/20 && c.shape.isClient() {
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

func (d *decoder) finishReports() {
	for _, report := range d.reports {
		for _, taken := range report.Fields {
			slices.SortFunc(taken.Values, result.CompareIDs) // which puts whole numbers in order
		}
		d.out.Files = append(d.out.Files, report.FileReport)
	}
	slices.SortStableFunc(d.out.Files, func(a, b result.FileReport) int { return cmp.Compare(a.Path, b.Path) })
}
