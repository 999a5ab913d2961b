package api

import (
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/curve"
)

type measurement struct {
	curveName
	Target         float64     `json:"target"`
	Reach          curve.Reach `json:"reach"`
	Value          *float64    `json:"value"`
	Bound          *float64    `json:"bound"`
	ChangePct      *float64    `json:"change_pct"`
	DrawnChangePct *float64    `json:"drawn_change_pct"`
	Step           bool        `json:"step"`
	Thin           bool        `json:"thin"`
	ChangeThin     bool        `json:"change_thin"`
	Changelog      string      `json:"changelog,omitempty"`
}

// HistoryJSON writes /historical.
func HistoryJSON(r *query.History) Response {
	rows := lists.Map(r.Visible(), func(m *query.Measurement) measurement {
		return measurement{
			curveName:      nameOf(m.At.Trace),
			Target:         r.Target,
			Reach:          m.At.Reach,
			Value:          m.Value,
			Bound:          m.Bound,
			ChangePct:      m.ChangePct,
			DrawnChangePct: m.DrawnChangePct,
			Step:           m.Step,
			Thin:           m.Thin,
			ChangeThin:     m.ChangeIsThin,
			Changelog:      m.Changelog,
		}
	})
	return JSON(pageRows[measurement]{Selection: selectionOf(&r.Common, r.Axes), Notices: r.AllNotices(r.Beyond), Rows: rows})
}

// HistoryCSV writes /historical.
func HistoryCSV(r *query.History) Response {
	return csvTable(csvName(&r.Common, "historical"), r.Visible(), []csvColumn[*query.Measurement]{
		column("Chip", func(m *query.Measurement) any { return m.Label }),
		column("Hardware Key", func(m *query.Measurement) any { return m.At.Trace.Series() }),
		column("Precision", func(m *query.Measurement) any { return m.At.Trace.Precision }),
		column("Date", func(m *query.Measurement) any { return m.At.Trace.Run.Date }),
		column(r.Axes.Y.Title(), func(m *query.Measurement) any { return m.Value }),
		column("Interactivity (tok/s/user)", func(m *query.Measurement) any {
			if m.Value == nil {
				return nil
			}
			return r.Target
		}),
		column("Synthetic", func(*query.Measurement) any { return false }),
		column("Target Interactivity (tok/s/user)", func(*query.Measurement) any { return r.Target }),
		column("Reach", func(m *query.Measurement) any { return string(m.At.Reach) }),
		column("Bound", func(m *query.Measurement) any { return m.Bound }),
		column("Change (%)", func(m *query.Measurement) any { return m.ChangePct }),
		column("State", func(m *query.Measurement) any { return string(m.At.Trace.Run.State) }),
		column("Run ID", func(m *query.Measurement) any { return m.At.Trace.Run.ID }),
		column("Drawn Change (%)", func(m *query.Measurement) any { return m.DrawnChangePct }),
		column("Thin", func(m *query.Measurement) any { return m.Thin }),
		column("Change Thin", func(m *query.Measurement) any { return m.ChangeIsThin }),
		column("Step", func(m *query.Measurement) any { return m.Step }),
		column("Changelog", func(m *query.Measurement) any { return m.Changelog }),
	})
}
