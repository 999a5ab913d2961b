package query

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

var windowDays = map[string]int{"last-3-days": 3, "last-7-days": 7, "last-month": 30, "last-3-months": 90}

// Reliability is the result behind /reliability.
type Reliability struct {
	Common
	// From and To are days, both included. An empty one is open.
	From, To string
	// Rates come best first.
	Rates []JobRate
	// Counted lists all hardware that has job counts, whatever the link says.
	Counted []string
}

// JobRate is one hardware's jobs over the period.
type JobRate struct {
	result.JobStats
	Percent float64
}

// Period names the result's days.
func (r *Reliability) Period() string {
	return cmp.Or(r.From, "the start") + " to " + cmp.Or(r.To, r.Today())
}

func (r *Reliability) covers(day string) bool { return day >= r.From && (r.To == "" || day <= r.To) }

// AskReliability sums the job counts of a link's period by hardware.
func AskReliability(ctx context.Context, source Source, q link.Query) (*Reliability, error) {
	var n Notices
	s := selectRuns(source, q, &n)
	today := s.Today()
	filled := s.q
	filled.Window = cmp.Or(q.Window, "last-3-months")
	r := &Reliability{Common: Common{Selection: s}, From: q.From, To: cmp.Or(q.To, q.RunDate), Counted: countedHardware(s)}
	if q.HasRange() {
		filled.Window = ""
	} else if filled.Window != "all-time" {
		r.From = result.AddDays(cmp.Or(r.To, today), 1-windowDays[filled.Window]) // the last day is one of them
	}
	r.Rates = jobRates(s, &n, r.covers)
	for _, run := range s.named {
		n.alertOfRun(run)
		if !r.covers(run.Date) {
			n.alert("Run %s is dated %s, outside %s, so its jobs are not counted.", run.ID, run.Date, r.Period())
		}
	}
	var empty *Empty
	if len(r.Rates) == 0 {
		allTime := link.Query{Runs: q.Runs, Staged: q.Staged, Window: "all-time"}.URL(link.Reliability)
		empty = nothingToShow("No published run from "+r.Period()+" has job counts for this hardware.", "Show all time", allTime)
	}
	common, err := s.finish(ctx, filled, n, empty)
	if !isDated(filled) {
		common.Share.RunDate = today // a window ends today, and not at the newest results
	}
	r.Common = common
	return r, err
}

func countedHardware(s *Selection) []string {
	counted := map[string]bool{}
	for count := range s.source.View.JobStats(func(run *result.Run) bool { return run.State == result.Official }) {
		counted[count.Hardware] = true
	}
	return slices.SortedFunc(maps.Keys(counted), s.CompareHardware)
}

func jobRates(s *Selection, n *Notices, covers func(day string) bool) []JobRate {
	scope := curve.Scope{Staged: s.q.Staged}
	sums := map[string]JobRate{}
	hidden := map[string]bool{}
	for count := range s.source.View.JobStats(func(run *result.Run) bool { return scope.Admits(run) || s.isNamed(run) }) {
		if !covers(count.Date) {
			continue
		}
		if !allows(s.q.ReliableHardware, count.Hardware) || !s.filter.passesHardware(count.Hardware) {
			hidden[count.Hardware] = true
			continue
		}
		sum := sums[count.Hardware]
		sum.Hardware = count.Hardware
		sum.Succeeded += count.Succeeded
		sum.Total += count.Total
		sum.Percent = math.Round(1e4*float64(sum.Succeeded)/float64(sum.Total)) / 100
		sums[count.Hardware] = sum
	}
	if len(hidden) > 0 {
		n.note("Filters hide %d kinds of hardware.", len(hidden))
	}
	return slices.SortedFunc(maps.Values(sums), func(a, b JobRate) int {
		return cmp.Or(cmp.Compare(b.Percent, a.Percent), cmp.Compare(a.Hardware, b.Hardware))
	})
}
