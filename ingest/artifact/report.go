package artifact

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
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
			name, value, from = "model", d.modelIn(r.Record), r.giverOf("model")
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
		name := record.Name(heading)
		if _, isMapped := m.reading.Columns[name]; isMapped && !slices.Contains(d.out.Mapped, name) {
			d.out.Mapped = append(d.out.Mapped, name)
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

func (d *decoder) finishReports() {
	for _, report := range d.reports {
		for _, taken := range report.Fields {
			slices.SortFunc(taken.Values, result.CompareIDs) // which puts whole numbers in order
		}
		d.out.Files = append(d.out.Files, report.FileReport)
	}
	slices.SortStableFunc(d.out.Files, func(a, b result.FileReport) int { return cmp.Compare(a.Path, b.Path) })
}
