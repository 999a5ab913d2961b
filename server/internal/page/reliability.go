package page

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

var windowDays = map[string]int{"last-3-days": 3, "last-7-days": 7, "last-month": 30, "last-3-months": 90}

// jobRate is one hardware's jobs over the page's period.
type jobRate struct {
	result.JobStats
	Percent float64 `json:"success_pct"`
}

type reliabilityJSON struct {
	Selection struct {
		From *string `json:"from"`
		To   *string `json:"to"`
	} `json:"selection"`
	Notices []string  `json:"notices"`
	Rows    []jobRate `json:"rows"`
}

// Reliability builds /reliability.
func Reliability(ctx context.Context, r Request) (Output, error) {
	s := newSelection(r, nil)
	s.q.Model = r.Query.Model
	from, to := s.q.From, cmp.Or(s.q.To, s.q.RunDate)
	if s.q.Window = cmp.Or(s.q.Window, "last-3-months"); from+s.q.To == "" && s.q.Window != "all-time" {
		from = result.AddDays(cmp.Or(to, result.Day(r.Now)), -windowDays[s.q.Window])
	}
	rates, period := s.jobRates(from, to), cmp.Or(from, "the start")+" to "+cmp.Or(to, "today")
	for _, run := range s.named {
		for _, notice := range runNotices(run) {
			s.alert("%s", notice)
		}
		if run.Date < from || to != "" && run.Date > to {
			s.alert("Run %s is dated %s, outside %s, so its jobs are not counted.", run.ID, run.Date, period)
		}
	}
	var empty *views.Empty
	if len(rates) == 0 {
		empty = &views.Empty{Title: "Nothing to show", Text: "No published run from " + period + " has job counts for this hardware.",
			Links: []views.Link{{Text: "Show all time", Href: link.Query{Runs: s.q.Runs, Staged: s.q.Staged, Window: "all-time"}.URL(link.Reliability)}}}
	}
	s.explain(empty)
	switch r.Query.Format {
	case "json":
		out := reliabilityJSON{Notices: s.all(), Rows: append([]jobRate{}, rates...)}
		out.Selection.From, out.Selection.To = nullable(from), nullable(to)
		return Output{JSON: out}, nil
	case "csv":
		return Output{Name: "reliability", CSV: csvOf(rates, []csvColumn[jobRate]{
			{"Chip Model", func(j jobRate) any { return s.hardware(j.Hardware).Label }},
			{"Chip Key", func(j jobRate) any { return j.Hardware }},
			{"Success Rate (%)", func(j jobRate) any { return j.Percent }},
			{"Successful Runs", func(j jobRate) any { return j.Succeeded }},
			{"Total Runs", func(j jobRate) any { return j.Total }},
		})}, nil
	}

	p, err := s.explorer(ctx, "Reliability", link.Reliability)
	if err != nil {
		return Output{}, err
	}
	counted := map[string]bool{}
	for count := range r.View.JobStats(func(run *result.Run) bool { return run.State == result.Official }) {
		counted[count.Hardware] = true
	}
	all := slices.SortedFunc(maps.Keys(counted), s.compareHardware)
	p.Form = makeForm(s.q, link.Reliability, slices.Concat([]views.Field{resetting("i_dstart i_dend", selectField("r_range", "Window",
		pairs("last-3-days", "Last 3 days", "last-7-days", "Last 7 days", "last-month", "Last month", "last-3-months", "Last 3 months", "all-time", "All time")))},
		rangeFields(), []views.Field{menu("Filters", checks("r_active", "Hardware", options(all, func(key string) string { return s.hardware(key).Label }))), s.runsMenu()})...)
	if p.Empty = empty; empty == nil {
		p.Figure, p.Exports = s.reliabilityFigure(rates, period), s.exports(link.Reliability, result.Day(r.Now))
		p.Sections = append(p.Sections, views.Section{Title: "Jobs", Table: sortable(s.q, link.Reliability, rates, nil,
			textColumn("hardware", "Hardware", func(j jobRate) string { return s.hardware(j.Hardware).Label }),
			column[jobRate]{"rate", "Success rate", func(j jobRate) (float64, bool) { return j.Percent, true }, func(j jobRate) views.Cell { return views.Cell{Text: fmt.Sprintf("%.2f%%", j.Percent)} }},
			countColumn("succeeded", "Succeeded", func(j jobRate) int { return j.Succeeded }),
			countColumn("failed", "Failed or cancelled", func(j jobRate) int { return j.Total - j.Succeeded }),
			countColumn("total", "Jobs", func(j jobRate) int { return j.Total }))})
	}
	p.Notes = append(s.notes, "Benchmark jobs over all attempts. Skipped jobs are left out, and cancelled ones count as failures.")
	return Output{Title: "Reliability", Content: views.ExplorerPage(p), Alerts: s.views(), Query: s.q}, nil
}

// jobRates sums job counts by hardware, best rate first.
func (s *selection) jobRates(from, to string) []jobRate {
	scope := curve.Scope{Staged: s.q.Staged}
	sums, hidden := map[string]jobRate{}, map[string]bool{}
	for count := range s.View.JobStats(func(run *result.Run) bool { return scope.Admits(run) || slices.Contains(s.named, run) }) {
		if count.Date < from || to != "" && count.Date > to {
			continue
		}
		if !allows(s.q.ReliableHardware, count.Hardware) || !s.passesHardware(count.Hardware) {
			hidden[count.Hardware] = true
			continue
		}
		sum := sums[count.Hardware]
		sum.JobStats = result.JobStats{Hardware: count.Hardware, Succeeded: sum.Succeeded + count.Succeeded, Total: sum.Total + count.Total}
		sum.Percent = math.Round(1e4*float64(sum.Succeeded)/float64(sum.Total)) / 100
		sums[count.Hardware] = sum
	}
	if len(hidden) > 0 {
		s.note("Filters hide %d kinds of hardware.", len(hidden))
	}
	return slices.SortedFunc(maps.Values(sums), func(a, b jobRate) int {
		return cmp.Or(cmp.Compare(b.Percent, a.Percent), cmp.Compare(a.Hardware, b.Hardware))
	})
}

func (s *selection) reliabilityFigure(rates []jobRate, period string) *views.Figure {
	f := &views.Figure{ID: "chart", Title: "Benchmark jobs that succeeded", Subtitle: period, X: views.Axis{Title: "Success rate", Suffix: "%"}}
	for _, j := range rates {
		counts := fmt.Sprintf("%.1f%% of %s", j.Percent, number(float64(j.Total)))
		barSeries(f, s.hardware(j.Hardware).Label, s.hardwareStyle(result.CurveKey{Hardware: j.Hardware}), j.Percent, choose(s.q.Labels.Or(true), counts, ""), "", counts+" jobs")
	}
	return s.dress(f, "")
}
