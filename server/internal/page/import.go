package page

import (
	"net/url"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

// How the import form names its controls.
const (
	// SetPrefix starts a field that fills every file's blanks, ForPrefix one of a single file, and MapPrefix a table's column.
	SetPrefix = "set."
	ForPrefix = "for."
	MapPrefix = "map."
	// MoreField holds several FIELD=VALUE.
	MoreField = "more"
	// LeaveOut is the choice that drops a column.
	LeaveOut = "-"
)

// ImportForm is the state of the import page.
type ImportForm struct {
	Values url.Values
	// Ticket and Files name the upload that is being previewed.
	Ticket string
	Files  []string
	// Preview is what was understood, and Refusal says why nothing was.
	Preview []PreviewedRun
	Refusal string
	// RefusedFile is set if the refusal is of what was typed for one file.
	RefusedFile string
	Reports     []result.FileReport
	// Missing names the fields that the rows lack. NeedsMap and NeedsDecimal say that a table needs a word on its columns or numbers.
	Missing                []string
	NeedsMap, NeedsDecimal bool
	// Changed says that the form was edited after its preview, so nothing was kept. Expired says that its files are gone.
	Changed, Expired bool
	// KeptAt leads to results that were kept, but not as asked, which Unapplied explains.
	KeptAt, Unapplied string
}

// PreviewedRun is a run as an import would make it. Its review may be nil.
type PreviewedRun struct {
	Run     *result.Run
	Review  *review.Review
	Points  []result.Point
	Evals   int
	Skipped []result.SkippedRow
	Note    string
}

// rowField is a field of a row that has a control of its own.
type rowField struct {
	// reported is what a list of missing fields calls it.
	name, reported        string
	label, short, example string
}

var rowFields = []rowField{
	{name: "hw", reported: "hw", label: "Hardware", short: "Hardware", example: "b200"},
	{name: "infmax_model_prefix", reported: "model", label: "Model", short: "Model", example: "dsr1"},
	{name: "framework", reported: "framework", label: "Framework", short: "Framework", example: "sglang"},
	{name: "precision", reported: "precision", label: "Precision", short: "Precision", example: "fp8"},
	{name: "tp", reported: "tp", label: "Tensor parallelism", short: "TP", example: "8"},
	{name: "isl", reported: "isl", label: "Input length", short: "Input", example: "8192"},
	{name: "osl", reported: "osl", label: "Output length", short: "Output", example: "1024"},
	{name: "conc", reported: "conc", label: "Concurrency", short: "Concurrency", example: "64"},
}

func rowFieldOf(field string) (rowField, bool) {
	at := slices.IndexFunc(rowFields, func(f rowField) bool { return f.name == field || f.reported == field })
	if at < 0 {
		return rowField{}, false
	}
	return rowFields[at], true
}

func hasControl(field string) bool {
	_, found := rowFieldOf(field)
	return found
}

var importLabels = map[string]string{
	"as": "Keep as", "label": "Label", "date": "Date", "run_id": "Run", "decimal": "Decimal mark", "from_name": "Fields in the path",
	MoreField: "Other fields",
}

// ImportControl names the control behind an input of an import, which a field and a file may narrow.
func ImportControl(input, field, file string) string {
	label := importLabels[input]
	switch f, found := rowFieldOf(field); {
	case input == "map":
		label = "Column " + field
	case input == "set" && found:
		label = f.label
	case input == "set":
		label = words.Join(", ", importLabels[MoreField], field)
	}
	return words.Join(" for ", label, file)
}

// Import is /import.
func Import(c *catalog.Catalog, form ImportForm) Page {
	const namesShown = 3
	values := map[string]string{}
	for name := range form.Values {
		values[name] = form.Values.Get(name)
	}
	p := views.Import{Ticket: form.Ticket, Ready: len(form.Preview) > 0, Suggestions: suggestions(c)}
	for _, field := range form.Missing {
		if f, found := rowFieldOf(field); found {
			p.Needed = append(p.Needed, SetPrefix+f.name)
		} else {
			p.Needed = append(p.Needed, MoreField)
		}
	}
	p.Fields, p.Columns = fill(importFields(p.Needed), values), fill(columnFields(form), values)
	p.ColumnsOpen = form.NeedsMap || slices.ContainsFunc(p.Columns, func(f views.Field) bool { return f.Value != "" }) ||
		slices.ContainsFunc(form.Reports, func(r result.FileReport) bool { return r.OwnColumns != nil && r.Rows.Kept == 0 })
	p.Table, p.TableNote = importedFiles(form)
	if len(form.Files) > namesShown {
		p.Files = "Holding " + words.Plural(len(form.Files), "file")
	} else if len(form.Files) > 0 {
		p.Files = "Holding " + strings.Join(form.Files, ", ")
	}
	if form.KeptAt != "" {
		p.Links = []views.Link{{Text: "See the results", Href: form.KeptAt}}
	}
	if p.Ready {
		p.Sections = []views.Section{previewSection(c, form.Preview)}
	}
	return Page{Title: "Import", Content: views.ImportPage(p), Alerts: importAlerts(form)}
}

func suggestions(c *catalog.Catalog) map[string][]views.Option {
	return map[string][]views.Option{
		"hw":                  lists.Map(c.Hardware, func(h catalog.Hardware) views.Option { return option(h.Key, h.Label) }),
		"infmax_model_prefix": lists.Map(c.Models, func(m catalog.Model) views.Option { return option(m.Key, modelName(c, m.Key)) }),
		"framework":           lists.Map(c.Frameworks, func(f catalog.Framework) views.Option { return option(f.Key, f.Label) }),
		"precision":           lists.Map(c.Precisions, func(p catalog.Precision) views.Option { return option(p.Key, p.Key) }),
	}
}

func importFields(needed []string) []views.Field {
	text := func(name, label, example string) views.Field {
		if slices.Contains(needed, name) {
			label += ": needed"
		}
		return input(views.Text, name, label, "e.g. "+example)
	}
	fields := lists.Map(rowFields, func(f rowField) views.Field { return text(SetPrefix+f.name, f.label, f.example) })
	return append(fields,
		selectField(SetPrefix+"scenario_type", "Workload", option("", "Fixed lengths"), option("agentic-coding", "Agentic traces")),
		text(MoreField, importLabels[MoreField], "ep=8 spec_decoding=mtp"),
		text("from_name", importLabels["from_name"], `tp(?P<tp>\d+)`),
		selectField("decimal", importLabels["decimal"],
			option("", "As the file shows"), option("point", "Point"), option("comma", "Comma")),
		text("label", importLabels["label"], "My H200 sweep"),
		input(views.Date, "date", "Date (else the rows', else today)", ""),
		selectField("as", importLabels["as"], options([]string{"unofficial", "staged", "official"}, words.Capital)...),
	)
}

// remedies says which controls would let refused files in.
func remedies(form ImportForm) string {
	var text string
	if len(form.Missing) > 0 {
		labels := lists.Map(form.Missing, func(field string) string {
			if f, found := rowFieldOf(field); found {
				return f.label
			}
			return field + " (under " + importLabels[MoreField] + ")"
		})
		text += "\nFill in " + words.List(labels) + " below, then preview again."
	}
	if slices.Contains(form.Missing, "isl") {
		text += " Agentic traces have no lengths: choose them under Workload."
	}
	if form.NeedsMap {
		text += "\nSay below what the table's own columns hold."
	}
	if form.NeedsDecimal {
		text += "\nChoose the " + importLabels["decimal"] + " below."
	}
	return text
}

func importAlerts(form ImportForm) []views.Alert {
	var alerts []views.Alert
	add := func(tone views.Tone, badge, text string) {
		alerts = append(alerts, views.Alert{Tone: tone, Badge: badge, Text: text})
	}
	if form.Expired {
		add(views.Bad, "expired", "The preview has expired, and its files are gone. Choose them again; what you typed is still here.")
	}
	if form.Unapplied != "" {
		add(views.Warn, "known already", form.Unapplied)
	}
	if form.Refusal != "" {
		add(views.Bad, "not imported", words.Sentence(form.Refusal)+remedies(form))
	} else if form.Changed {
		add(views.Warn, "not kept yet", "The files or fields changed after the preview, so here is a new one.")
	}
	const notesShown = 3
	for _, run := range lists.First(lists.Keep(form.Preview, func(run PreviewedRun) bool { return run.Note != "" }), notesShown) {
		add(views.Warn, "note", "Run "+run.Run.ID+": "+run.Note)
	}
	for _, run := range form.Preview {
		if run.Review == nil {
			continue
		}
		// Nothing is kept yet, whatever state the run is to have.
		add(reviewTone(run.Review), run.Review.Decision.Title(), words.Capital(run.Review.Grounds())+" "+run.Review.Summary)
		for _, w := range run.Review.Blockers() {
			add(views.Bad, "if published", w.Message)
		}
		for _, sentence := range run.Run.Contradictions {
			add(views.Warn, "check", sentence)
		}
	}
	return alerts
}
