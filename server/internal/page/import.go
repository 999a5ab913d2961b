package page

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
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
	// Preview is what was understood, and Err why nothing was.
	Preview []ingest.Imported
	Err     error
	// Missing names the fields that the rows lack.
	Missing []string
	// Changed says that the form was edited after its preview, so nothing was kept.
	Changed bool
}

// Import builds /import.
func Import(c *catalog.Catalog, form ImportForm) Output {
	fields := []views.Field{
		selectField("as", "Keep as", pairs("unofficial", "Unofficial", "staged", "Staged", "official", "Official")),
		input(views.Text, "label", "Label", "My H200 sweep"), input(views.Date, "date", "Date (else the rows', else today)", ""),
	}
	for _, blank := range [][3]string{
		{"hw", "Hardware", "b200"}, {"tp", "Tensor parallelism", "8"}, {"infmax_model_prefix", "Model", "dsr1"}, {"framework", "Framework", "sglang"},
		{"precision", "Precision", "fp8"}, {"isl", "Input length", "8192"}, {"osl", "Output length", "1024"},
	} {
		needed := slices.Contains(form.Missing, strings.Replace(blank[0], "infmax_model_prefix", "model", 1))
		fields = append(fields, input(views.Text, SetPrefix+blank[0], blank[1]+" ("+blank[0]+")"+choose(needed, ": needed", ""), "e.g. "+blank[2]))
	}
	fields = append(fields, input(views.Text, "more", "Other fields that the rows lack", "ep=8 spec_decoding=mtp"))
	values := map[string]string{}
	for name := range form.Values {
		values[name] = form.Values.Get(name)
	}
	p := views.Import{Fields: fill(fields, values), Ticket: form.Ticket, Ready: len(form.Preview) > 0}
	if n := len(form.Files); n > 0 {
		p.Files = "Holding " + strings.Join(form.Files[:min(n, 3)], ", ") + choose(n > 3, fmt.Sprintf(" and %d more", n-3), "")
	}
	out := Output{Title: "Import"}
	if form.Err != nil {
		out.Alerts = []views.Alert{{Tone: views.Bad, Badge: "not imported", Text: Sentence(form.Err)}}
		if len(form.Missing) > 0 {
			out.Alerts[0].Text += "\nFill in " + strings.Join(form.Missing, ", ") + " below, then preview again."
		}
	} else if form.Changed {
		out.Alerts = []views.Alert{{Tone: views.Warn, Badge: "not kept yet", Text: "The fields changed after the preview, so here is a new one."}}
	}
	for _, imported := range form.Preview {
		if imported.Review != nil {
			out.Alerts = append(out.Alerts, views.Alert{Tone: verdictTone(imported.Review.Verdict), Badge: "against published", Text: imported.Review.Summary})
			for _, w := range imported.Review.Blockers() {
				out.Alerts = append(out.Alerts, views.Alert{Tone: views.Bad, Badge: "if published", Text: w.Message})
			}
		}
	}
	if len(form.Preview) > 0 {
		p.Sections = []views.Section{previewSection(c, form.Preview)}
	}
	out.Content = views.ImportPage(p)
	return out
}

func previewSection(c *catalog.Catalog, preview []ingest.Imported) views.Section {
	type understood struct {
		run    *result.Run
		key    result.CurveKey
		points []result.Point
	}
	var curves []*understood
	var skipped []result.SkippedRow
	var problems []string
	var rows result.RowCounts
	evals := 0
	for _, imported := range preview {
		own := map[result.CurveKey]*understood{}
		for _, p := range imported.Points {
			key := p.Line().Curve()
			if own[key] == nil {
				own[key] = &understood{run: imported.Run, key: key}
				curves = append(curves, own[key])
			}
			own[key].points = append(own[key].points, p)
		}
		r := imported.Run.Rows
		rows = result.RowCounts{Read: rows.Read + r.Read, Kept: rows.Kept + r.Kept, Duplicate: rows.Duplicate + r.Duplicate, Failed: rows.Failed + r.Failed, Rejected: rows.Rejected + r.Rejected}
		skipped, problems, evals = append(skipped, imported.Skipped...), append(problems, imported.Run.Problems...), evals+len(imported.Evals)
	}
	section := views.Section{ID: "preview", Title: "What was understood",
		Text: joinPresent(" ", RowSummary(rows), fmt.Sprintf("They make %s with %s and %s.", plural(len(preview), "run"), plural(len(curves), "curve"), plural(evals, "eval")), strings.Join(problems, " "))}
	if len(curves) > 0 {
		section.Table = tabulate(curves,
			textColumn("", "Model", func(u *understood) string { m, _ := c.LookupModel(u.key.Model); return m.Release }),
			textColumn("", "Scenario", func(u *understood) string { return u.key.Name() }),
			textColumn("", "Series", func(u *understood) string {
				return c.SeriesLabel(u.key.Hardware, u.key.Framework, u.key.Spec) + " " + strings.ToUpper(u.key.Precision)
			}),
			countColumn("", "Points", func(u *understood) int { return len(u.points) }),
			textColumn("", "GPUs", func(u *understood) string {
				return strings.Join(mapped(distinct(u.points, func(p result.Point) int { return p.GPUs }), strconv.Itoa), ", ")
			}),
			textColumn("", "Date", func(u *understood) string { return u.run.Date }),
			textColumn("", "Run", func(u *understood) string { return u.run.ID }))
	}
	if len(skipped) > 0 {
		section.Sections = []views.Section{{Title: "Rows that would not be kept", Table: skippedTable(skipped)}}
	}
	return section
}
