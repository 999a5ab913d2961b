package page

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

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
		problems = append(problems, lists.Keep(p.Run.Problems, func(s string) bool { return !slices.Contains(p.Run.Contradictions, s) })...)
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
