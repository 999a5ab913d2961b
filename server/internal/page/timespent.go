package page

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/views"
)

// timeSpentSection sets a point's mean request beside its neighbours'.
func timeSpentSection(r *query.Pictures) views.Section {
	points := r.Neighbours
	if len(points) == 0 {
		return views.Section{}
	}
	section := views.Section{
		ID:    query.TimePanel,
		Title: "Where the time went",
		Table: tabulate(points, timeSpentColumns(r)...),
		Links: panelExports(r, link.Query{}, query.TimePanel),
	}
	var kinds []views.PartKind
	for i, p := range points {
		section.Table.Rows[i].Current = p.ID == r.Point.ID
		for _, part := range partsOf(p) {
			kinds = append(kinds, part.Kind)
		}
	}
	section.Key = lists.Keep(timeParts, func(part views.BarPart) bool { return slices.Contains(kinds, part.Kind) })
	note := "Seconds of the mean request. Decode is the row's mean latency less its mean TTFT."
	if slices.Contains(kinds, views.Queued) {
		note += " Queued is from the server's metrics, and prefill is all the rest of the time to the first token."
	}
	if r.CurveSize > len(points) {
		note += fmt.Sprintf(" These are the nearest %d of the curve's %d points.", len(points), r.CurveSize)
	}
	section.Notes = []string{note}
	return section
}

var timeParts = []views.BarPart{
	{Kind: views.Queued, Label: "Queued"},
	{Kind: views.Prefill, Label: "Prefill"},
	{Kind: views.Waiting, Label: "Queued or in prefill"},
	{Kind: views.Generating, Label: "Decode"},
}

// partsOf gives the known parts of a point's mean request, with seconds for shares.
func partsOf(p query.Explained) []views.BarPart {
	spent := p.Measured().TimeSpent()
	if spent.Queued != nil {
		spent.FirstToken = nil
	}
	var parts []views.BarPart
	for i, seconds := range []*float64{spent.Queued, spent.Prefill, spent.FirstToken, spent.Decode} {
		if seconds != nil {
			label := timeParts[i].Label + ": " + words.Number(*seconds) + " s"
			parts = append(parts, views.BarPart{Kind: timeParts[i].Kind, Label: label, Share: *seconds})
		}
	}
	return parts
}

func timeBarColumn(points []query.Explained) column[query.Explained] {
	longest := 0.0
	for _, p := range points {
		total := 0.0
		for _, part := range partsOf(p) {
			total += part.Share
		}
		longest = max(longest, total)
	}
	return cellColumn("The mean request", func(p query.Explained) views.Cell {
		parts := partsOf(p)
		if len(parts) == 0 || longest == 0 {
			return views.Cell{Text: dash}
		}
		for i := range parts {
			parts[i].Share /= longest
		}
		labels := lists.Map(parts, func(part views.BarPart) string { return part.Label })
		return views.Cell{Text: strings.Join(labels, ", "), Bar: &views.Bar{Parts: parts}}
	})
}

func timeSpentColumns(r *query.Pictures) []column[query.Explained] {
	seconds := func(label string, part func(diagnosis.TimeSpent) *float64) column[query.Explained] {
		return optionalColumn(label, func(p query.Explained) (float64, bool) { return valueOf(part(p.Measured().TimeSpent())) })
	}
	speed := catalog.DefaultAxis(r.Point.Scenario)
	columns := []column[query.Explained]{
		cellColumn("Concurrency", func(p query.Explained) views.Cell {
			if p.ID == r.Point.ID {
				return views.Cell{Text: strconv.Itoa(p.Conc) + " (this point)", Sub: p.Setup()}
			}
			return views.Cell{Text: strconv.Itoa(p.Conc), Sub: p.Setup(), Href: link.Point(p.ID).URL()}
		}),
		timeBarColumn(r.Neighbours),
		seconds("Queued (s)", func(t diagnosis.TimeSpent) *float64 { return t.Queued }),
		seconds("Prefill (s)", func(t diagnosis.TimeSpent) *float64 { return t.Prefill }),
	}
	if slices.ContainsFunc(r.Neighbours, func(p query.Explained) bool { return p.Measured().TimeSpent().Queued == nil }) {
		columns = append(columns, seconds("To first token (s)", func(t diagnosis.TimeSpent) *float64 { return t.FirstToken }))
	}
	columns = append(columns,
		seconds("Decode (s)", func(t diagnosis.TimeSpent) *float64 { return t.Decode }),
		optionalColumn("tok/s/GPU", func(p query.Explained) (float64, bool) { return p.Metrics.Get(catalog.TotalRate) }),
		optionalColumn("tok/s/user, "+speed.Stat, func(p query.Explained) (float64, bool) { return speed.Value(p.Point.Point) }),
		shareColumn("KV use, peak", func(p query.Explained) (float64, bool) { return p.Measured().KVPeak() }),
		shareColumn("GPU cache hits", func(p query.Explained) (float64, bool) {
			rate, _, ok := p.Measured().GPUHitRate()
			return rate, ok
		}),
		proseColumn("Findings", func(p query.Explained) string { return findingTitles(p.Findings) }),
	)
	return lists.Keep(columns, func(c column[query.Explained]) bool {
		return slices.ContainsFunc(r.Neighbours, func(p query.Explained) bool { return c.cell(p).Text != dash && c.cell(p).Text != "" })
	})
}

func findingTitles(findings []diagnosis.Finding) string {
	return strings.Join(lists.Map(findings, func(f diagnosis.Finding) string { return f.Kind.Title() }), "\n")
}
