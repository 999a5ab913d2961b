package api

import (
	"fmt"
	"io"

	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// selection is the resolved link in a page's JSON.
type selection struct {
	Model      *string   `json:"model"`
	Scenario   string    `json:"scenario"`
	Precisions []string  `json:"precisions"`
	X          string    `json:"x"`
	Y          string    `json:"y"`
	Date       *string   `json:"date"`
	Targets    []float64 `json:"targets,omitempty"`
	// These are set on the pages that give costs at a target.
	RankedBy string `json:"ranked_by,omitempty"`
	Prices   string `json:"prices,omitempty"`
}

func pricedSelection(r *query.Common, p query.Pricing) selection {
	s := selectionOf(r, p.Axes)
	s.RankedBy, s.Prices = "tput_per_gpu", p.Basis
	if p.Metric.IsCost() {
		s.RankedBy = "cost_per_mtok"
	}
	return s
}

func selectionOf(r *query.Common, axes curve.Axes) selection {
	return selection{
		Model:      null(r.ModelKey()),
		Scenario:   r.Scenario().Name(),
		Precisions: list(r.Link.Precisions),
		X:          axes.X.Field(),
		Y:          axes.Y.Key,
		Date:       null(r.Scope().Date),
		Targets:    r.Link.Targets,
	}
}

// pageRows is the JSON of a page that is a list of rows.
type pageRows[T any] struct {
	Selection selection `json:"selection"`
	Notices   []string  `json:"notices"`
	Rows      []T       `json:"rows"`
}

// csvName names a page's file after its model.
func csvName(r *query.Common, what string) string { return r.Models()[0] + "_" + what + ".csv" }

// curveName names a curve in a page's JSON.
type curveName struct {
	Model     string       `json:"model"`
	Series    string       `json:"series"`
	Precision string       `json:"precision"`
	State     result.State `json:"state"`
	RunID     string       `json:"run_id"`
	Date      string       `json:"date"`
}

func nameOf(t *curve.Trace) curveName {
	return curveName{Model: t.Model, Series: t.Series(), Precision: t.Precision, State: t.Run.State, RunID: t.Run.ID, Date: t.Run.Date}
}

// ReviewJSON writes a run's page, which is its review.
func ReviewJSON(r *query.Run) Response { return JSON(r.Review) }

// JobLogText writes a job's whole log.
func JobLogText(r *query.JobLog) Response {
	return plainText(fmt.Sprintf("job-%d.log", r.Job.ID), r.Text)
}

// ServerLogText writes a server's whole log.
func ServerLogText(r *query.WholeLog) Response {
	return Response{ContentType: textType, FileName: "server-" + r.FileName() + ".log", Write: func(w io.Writer) error {
		return r.Read(func(log io.Reader) error {
			_, err := io.Copy(w, log)
			return err
		})
	}}
}

// SourceRowJSON writes a point's row as it was uploaded.
func SourceRowJSON(r *query.SourceRow) Response {
	response := plainText("", r.Text+"\n")
	response.ContentType = jsonType
	return response
}
