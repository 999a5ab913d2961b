package api

import (
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/result"
)

type pageReliability struct {
	Selection period    `json:"selection"`
	Notices   []string  `json:"notices"`
	Rows      []jobRate `json:"rows"`
}

type period struct {
	From *string `json:"from"`
	To   *string `json:"to"`
}

type jobRate struct {
	result.JobStats
	Percent float64 `json:"success_pct"`
}

// ReliabilityJSON writes /reliability.
func ReliabilityJSON(r *query.Reliability) Response {
	return JSON(pageReliability{
		Selection: period{From: null(r.From), To: null(r.To)},
		Notices:   r.AllNotices(),
		Rows:      lists.Map(r.Listed(), func(j query.JobRate) jobRate { return jobRate{JobStats: j.JobStats, Percent: j.Percent} }),
	})
}

// ReliabilityCSV writes /reliability.
func ReliabilityCSV(r *query.Reliability) Response {
	return csvTable("reliability.csv", r.Listed(), []csvColumn[query.JobRate]{
		column("Chip Model", func(j query.JobRate) any { return r.Hardware(j.Hardware).Label }),
		column("Chip Key", func(j query.JobRate) any { return j.Hardware }),
		column("Success Rate (%)", func(j query.JobRate) any { return j.Percent }),
		column("Successful Runs", func(j query.JobRate) any { return j.Succeeded }),
		column("Total Runs", func(j query.JobRate) any { return j.Total }),
	})
}
