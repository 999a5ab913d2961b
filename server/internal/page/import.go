package page

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

// SetPrefix starts the names of the import form's fields that fill a row's blanks.
const SetPrefix = "set."

// ImportForm is the state of the import page.
type ImportForm struct {
	Values url.Values
	// Ticket and Files name the upload that is being previewed.
	Ticket string
	Files  []string
	// Preview is what was understood, and Refusal says why nothing was.
	Preview []PreviewedRun
	Refusal string
	// Missing names the fields that the rows lack.
	Missing []string
	// Changed says that the form was edited after its preview, so nothing was kept.
	Changed bool
}

// PreviewedRun is a run as an import would make it. Its review may be nil.
type PreviewedRun struct {
	Run     *result.Run
	Review  *review.Review
	Points  []result.Point
	Evals   int
	Skipped []result.SkippedRow
}

// Import is /import.
func Import(c *catalog.Catalog, form ImportForm) Page {
	const filesShown = 3
	values := map[string]string{}
	for name := range form.Values {
		values[name] = form.Values.Get(name)
	}
	p := views.Import{Fields: fill(importFields(form.Missing), values), Ticket: form.Ticket, Ready: len(form.Preview) > 0}
	if len(form.Files) > 0 {
		p.Files = "Holding " + strings.Join(lists.First(form.Files, filesShown), ", ")
	}
	if more := len(form.Files) - filesShown; more > 0 {
		p.Files += fmt.Sprintf(" and %d more", more)
	}
	if p.Ready {
		p.Sections = []views.Section{previewSection(c, form.Preview)}
	}
	return Page{Title: "Import", Content: views.ImportPage(p), Alerts: importAlerts(form)}
}

func importFields(missing []string) []views.Field {
	// A row's field goes by a shorter name in the list of what is missing.
	blank := func(field, missingAs, label, example string) views.Field {
		label += " (" + field + ")"
		if slices.Contains(missing, missingAs) {
			label += ": needed"
		}
		return input(views.Text, SetPrefix+field, label, "e.g. "+example)
	}
	return []views.Field{
		selectField("as", "Keep as", options([]string{"unofficial", "staged", "official"}, words.Capital)...),
		input(views.Text, "label", "Label", "My H200 sweep"),
		input(views.Date, "date", "Date (else the rows', else today)", ""),
		blank("hw", "hw", "Hardware", "b200"),
		blank("tp", "tp", "Tensor parallelism", "8"),
		blank("infmax_model_prefix", "model", "Model", "dsr1"),
		blank("framework", "framework", "Framework", "sglang"),
		blank("precision", "precision", "Precision", "fp8"),
		blank("isl", "isl", "Input length", "8192"),
		blank("osl", "osl", "Output length", "1024"),
		input(views.Text, "more", "Other fields that the rows lack", "ep=8 spec_decoding=mtp"),
	}
}

func importAlerts(form ImportForm) []views.Alert {
	var alerts []views.Alert
	add := func(tone views.Tone, badge, text string) {
		alerts = append(alerts, views.Alert{Tone: tone, Badge: badge, Text: text})
	}
	if form.Refusal != "" {
		text := words.Sentence(form.Refusal)
		if len(form.Missing) > 0 {
			text += "\nFill in " + strings.Join(form.Missing, ", ") + " below, then preview again."
		}
		add(views.Bad, "not imported", text)
	} else if form.Changed {
		add(views.Warn, "not kept yet", "The fields changed after the preview, so here is a new one.")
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
	}
	return alerts
}

type previewedCurve struct {
	result.CurveKey
	run *result.Run
	// gpus has an entry for each point.
	gpus []int
}

func previewedCurves(run PreviewedRun) []*previewedCurve {
	var curves []*previewedCurve
	byKey := map[result.CurveKey]*previewedCurve{}
	for _, p := range run.Points {
		key := p.Line().Curve()
		if byKey[key] == nil {
			byKey[key] = &previewedCurve{CurveKey: key, run: run.Run}
			curves = append(curves, byKey[key])
		}
		byKey[key].gpus = append(byKey[key].gpus, p.GPUs)
	}
	return curves
}

func previewSection(c *catalog.Catalog, preview []PreviewedRun) views.Section {
	var curves []*previewedCurve
	var skipped []result.SkippedRow
	var problems []string
	var rows result.RowCounts
	evals := 0
	for _, p := range preview {
		curves = append(curves, previewedCurves(p)...)
		skipped = append(skipped, p.Skipped...)
		problems = append(problems, p.Run.Problems...)
		evals += p.Evals
		rows.Read += p.Run.Rows.Read
		rows.Kept += p.Run.Rows.Kept
		rows.Duplicate += p.Run.Rows.Duplicate
		rows.Failed += p.Run.Rows.Failed
		rows.Rejected += p.Run.Rows.Rejected
	}
	made := fmt.Sprintf("They make %s with %s and %s.",
		words.Plural(len(preview), "run"), words.Plural(len(curves), "curve"), words.Plural(evals, "eval"))
	section := views.Section{ID: "preview", Title: "What was understood"}
	section.Text = words.Join(" ", rowSummary(rows), made, strings.Join(problems, " "))
	if len(curves) > 0 {
		section.Table = tabulate(curves,
			textColumn("Model", func(p *previewedCurve) string { return modelName(c, p.Model) }),
			textColumn("Scenario", (*previewedCurve).Name),
			textColumn("Series", func(p *previewedCurve) string {
				return c.SeriesLabel(p.Hardware, p.Framework, p.Spec) + " " + strings.ToUpper(p.Precision)
			}),
			numberColumn("Points", func(p *previewedCurve) int { return len(p.gpus) }),
			textColumn("GPUs", func(p *previewedCurve) string { return strings.Join(lists.Map(lists.Set(p.gpus), strconv.Itoa), ", ") }),
			textColumn("Date", func(p *previewedCurve) string { return p.run.Date }),
			textColumn("Run", func(p *previewedCurve) string { return p.run.ID }),
		)
	}
	if len(skipped) > 0 {
		section.Sections = []views.Section{{Title: "Rows that would not be kept", Table: skippedTable(skipped)}}
	}
	return section
}
