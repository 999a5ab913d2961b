package api

import (
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
)

// pageComparison is the JSON of /compare. The overview has the changes, and a comparison the ratios.
type pageComparison struct {
	Selection selection         `json:"selection"`
	Notices   []string          `json:"notices"`
	Rows      []comparedReading `json:"rows"`
	Ratios    []sideRatio       `json:"ratios,omitempty"`
}

type comparedReading struct {
	reading
	ChangePct     *float64 `json:"change_pct,omitempty"`
	CostChangePct *float64 `json:"cost_change_pct,omitempty"`
	ChangeThin    bool     `json:"change_thin,omitempty"`
	// Ratio is the row's figure of ranked_by as a multiple of that of the side RatioTo.
	Ratio     *float64 `json:"ratio,omitempty"`
	RatioTo   string   `json:"ratio_to,omitempty"`
	RatioThin bool     `json:"ratio_thin,omitempty"`
}

// sideRatio is one side as a multiple of another, over the interactivities that they share.
type sideRatio struct {
	Side      string     `json:"side"`
	Other     string     `json:"other"`
	From      *float64   `json:"min_interactivity"`
	To        *float64   `json:"max_interactivity"`
	Least     *float64   `json:"min_ratio"`
	Most      *float64   `json:"max_ratio"`
	Thin      bool       `json:"thin"`
	Crossings []crossing `json:"crossings"`
}

// crossing has two ends that differ if the lines change places across a gap.
type crossing struct {
	From float64 `json:"from"`
	To   float64 `json:"to"`
	Thin bool    `json:"thin"`
}

func ratiosOf(r *query.Comparison) []sideRatio {
	return lists.Map(slices.Concat(r.Ratios()), func(ratio query.Ratio) sideRatio {
		out := sideRatio{Side: ratio.Side.Key, Other: ratio.Other.Key, Thin: ratio.HasThinStretch()}
		if e := ratio.Extent(); e != nil {
			out.From, out.To, out.Least, out.Most = &e.From, &e.To, &e.Least.Y, &e.Most.Y
		}
		out.Crossings = lists.Map(
			ratio.Crossings,
			func(c query.Crossing) crossing { return crossing{From: c.From, To: c.To, Thin: c.Thin} },
		)
		return out
	})
}

func ratioTo(row *query.SideReading) string {
	if row.Ratio == nil {
		return ""
	}
	return row.Base.Side.Key
}

// ComparisonJSON writes /compare with its sides.
func ComparisonJSON(r *query.Comparison) Response {
	rows := lists.Map(r.Visible(), func(row *query.SideReading) comparedReading {
		return comparedReading{
			reading:   readingOf(&row.Reading, row.Side.Key),
			Ratio:     row.Ratio,
			RatioTo:   ratioTo(row),
			RatioThin: row.RatioIsThin(),
		}
	})
	return JSON(pageComparison{Selection: pricedSelection(&r.Common, r.Pricing), Notices: r.AllNotices(), Rows: rows, Ratios: ratiosOf(r)})
}

// ComparisonCSV writes /compare with its sides.
func ComparisonCSV(r *query.Comparison) Response {
	readingOf := func(row *query.SideReading) *query.Reading { return &row.Reading }
	ratios := ratiosOf(r)
	ratioHeader := "Throughput Ratio"
	if r.Metric.IsCost() {
		ratioHeader = "Cost Ratio"
	}
	return csvTable(csvName(&r.Common, "compare"), r.Visible(), append(columnsOf(readingColumns(r.Pricing), readingOf),
		column("Side", func(row *query.SideReading) any { return row.Side.Key }),
		thinColumn(readingOf),
		column(ratioHeader, func(row *query.SideReading) any { return row.Ratio }),
		column("Ratio To", func(row *query.SideReading) any { return ratioTo(row) }),
		column("Crossings (tok/s/user)", func(row *query.SideReading) any { return crossingsOf(row.Side.Key, ratios) }),
	))
}

// crossingsOf gives "MI355X: 42.0, 60.0 to 80.0; H200: 35.5 (thin)".
func crossingsOf(side string, ratios []sideRatio) string {
	var parts []string
	for _, ratio := range lists.Keep(ratios, func(r sideRatio) bool { return r.Side == side && len(r.Crossings) > 0 }) {
		places := lists.Map(ratio.Crossings, func(c crossing) string {
			text := words.Number(c.From)
			if c.To != c.From {
				text += " to " + words.Number(c.To)
			}
			if c.Thin {
				text += " (thin)"
			}
			return text
		})
		parts = append(parts, ratio.Other+": "+strings.Join(places, ", "))
	}
	return strings.Join(parts, "; ")
}
