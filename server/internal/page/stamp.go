package page

import (
	"cmp"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/result"
)

// stamped are the choices that a picture names beyond its title, its dates and its legend.
var stamped = strings.Fields(`staged i_vendor i_hw i_framework i_fw engine i_disagg i_spec i_overview_current i_overview_baseline
	basis gpu_price gpu_kw max_ttft c_costcap i_optimal r_active`)

// stampOf says which data a picture shows: its dates, its runs with their states, its prices, and each limit in force.
func stampOf(r *query.Common, page link.Page, dates, priceBasis string) string {
	parts := []string{dates}
	for _, run := range r.Named() {
		parts = append(parts, "run "+runAndState(run))
	}
	if priceBasis != "" {
		parts = append(parts, "prices: "+priceBasis)
	}
	for _, pair := range r.Link.InForce(page) {
		if slices.Contains(stamped, pair.Name) && (pair.Name != "gpu_price" || priceBasis != "") {
			parts = append(parts, describe(pair))
		}
	}
	return words.Capital(words.Join(" · ", parts...))
}

var bareList = strings.NewReplacer(`"`, "", "[", "", "]", "", ",", ", ", ":", " ")

// describe words one choice of a link.
func describe(pair link.Pair) string {
	if shape, _ := link.ShapeOf(pair.Name); shape.Kind == link.Switch {
		return link.Control(pair.Name)
	}
	return link.Control(pair.Name) + ": " + bareList.Replace(pair.Value)
}

// moment says which published results a page shows.
func moment(s *query.Selection) string {
	scope := s.Scope()
	if scope.AsOf != nil {
		return "published results as of run " + scope.AsOf.ID + " of " + scope.AsOf.Date
	}
	if scope.Date != "" {
		return "published results as of " + scope.Date
	}
	if newest := s.NewestDate(); newest != "" {
		return "published results, latest (" + newest + ")"
	}
	return ""
}

// period names the dates of some published runs, within the range that the link asks for.
func period(q link.Query, runs []*result.Run) string {
	dates := lists.Distinct(runs, func(run *result.Run) string { return run.Date })
	if len(dates) == 0 {
		return ""
	}
	return "published runs from " + cmp.Or(q.From, dates[0]) + " to " + cmp.Or(q.To, q.RunDate, dates[len(dates)-1])
}

// listedDays names the days that a link lists beside its runs.
func listedDays(q link.Query, prefix string) string {
	days := lists.Keep(q.Dates, func(w link.When) bool { return w.RunID == "" })
	if days == nil {
		return ""
	}
	return prefix + words.List(lists.Map(days, link.When.String))
}

// basisOf names the prices behind a chart's metric, if it is in dollars.
func basisOf(r *query.Common) string {
	if tier := r.MetricTier(); tier != "" {
		return r.PriceBasis(tier)
	}
	return ""
}
