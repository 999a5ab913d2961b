package api

import (
	"context"
	"fmt"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/review"
)

type explanation struct {
	RunID  string           `json:"run_id"`
	Curves []explainedCurve `json:"curves"`
	// Missing says why some evidence could not be had just now.
	Missing []string `json:"missing"`
}

type explainedCurve struct {
	Model         string                  `json:"model"`
	Scenario      string                  `json:"scenario"`
	Series        string                  `json:"series"`
	Precision     string                  `json:"precision"`
	Label         string                  `json:"label"`
	BaselineRunID *string                 `json:"baseline_run_id"`
	Headlines     []string                `json:"headlines"`
	LaunchChanges diagnosis.LaunchChanges `json:"launch_changes"`
	Points        []explainedPoint        `json:"points"`
}

func runExplanation(ctx context.Context, r Request) (Response, error) {
	q, err := linkIn(r, "text")
	if err != nil {
		return Response{}, err
	}
	e, err := query.AskExplanation(ctx, r.Source, r.ID, q)
	if err != nil {
		return Response{}, err
	}
	if q.Format == "text" {
		return explanationText(e), nil
	}
	out := explanation{RunID: e.Run.ID, Missing: []string{}}
	if e.Progress.Failure != "" {
		out.Missing = append(out.Missing, e.Progress.Failure)
	}
	out.Curves = lists.Map(e.Curves, func(c query.ExplainedCurve) explainedCurve {
		return explainedCurve{
			Model:         c.Model,
			Scenario:      c.Scenario,
			Series:        c.Series,
			Precision:     c.Precision,
			Label:         c.Label,
			BaselineRunID: c.BaselineRunID,
			Headlines:     list(c.Headlines),
			LaunchChanges: c.Launch,
			Points:        lists.Map(c.Points, explainedPointOf),
		}
	})
	return JSON(out).asFarAs(e.Progress), nil
}

// report is text for a terminal, which no job's own text can drive.
type report struct{ strings.Builder }

func (r *report) line(depth int, format string, args ...any) {
	r.WriteString(strings.Repeat("  ", depth) + review.Printable(fmt.Sprintf(format, args...)) + "\n")
}

func (r *report) gap() { r.WriteString("\n") }

func (r *report) changes(depth int, changes []diagnosis.Change) {
	for _, c := range changes {
		r.line(depth, "%s", words.Join(" ", c.Name, c.Values(), c.Where))
	}
}

func explanationText(e *query.Explanation) Response {
	var out report
	out.line(0, "Run %s: %s. Findings inform, and are no part of the decision.", e.Run.ID, words.Plural(len(e.Curves), "curve"))
	if e.Progress.Failure != "" {
		out.line(0, "%s", e.Progress.Failure)
	}
	for _, c := range e.Curves {
		out.gap()
		out.line(0, "%s", c.Label)
		out.line(1, "Evidence has been read for %d of %s.", c.WithEvidence(), words.Plural(len(c.Points), "point"))
		for _, headline := range c.Headlines {
			out.line(1, "%s.", headline)
		}
		out.line(1, "What changed in the launch: %s", c.LaunchText())
		out.changes(2, c.Launch.Changes)
		for _, p := range c.Points {
			if len(p.Findings) > 0 {
				out.line(1, "Concurrency %d, %s (point %d)", p.Conc, p.Setup(), p.ID)
			}
			for _, f := range p.Findings {
				out.line(2, "%s", f.Message)
			}
		}
	}
	if pointless := lists.Count(e.Kept.Jobs, func(job diagnosis.Job) bool { return job.Pointless }); pointless > 0 {
		out.gap()
		out.line(0, "%s left evidence and no point: see %s.", words.Plural(pointless, "job"), link.Evidence(e.Run.ID))
	}
	return plainText("", out.String()).asFarAs(e.Progress)
}

// DiagnosisText writes the findings of a point or a job for a terminal.
func DiagnosisText(r *query.Diagnosis) Response {
	var out report
	if p := r.Point; p != nil {
		out.line(0, "Point %d of run %s: %s %s, concurrency %d", p.ID, r.Run.ID, p.Line().Curve().Series(), p.Setup(), p.Conc)
	} else {
		out.line(0, "Job %s of run %s", r.Origin.Name, r.Run.ID)
	}
	for _, f := range r.Findings {
		out.line(1, "%s From the %s.", f.Message, f.Source)
	}
	if len(r.Findings) == 0 {
		out.line(1, "No finding in what was read.")
	}
	if spent := timeSpentText(r.TimeSpent); spent != "" {
		out.line(1, "The mean request: %s.", spent)
	}
	for _, missing := range r.Missing() {
		out.line(1, "Not known: %s", missing)
	}
	if r.Launch.Compared > 0 {
		out.gap()
		out.line(0, "What changed in the launch, against point %d of run %s:", r.Baseline.ID, r.Baseline.Run.ID)
		if len(r.Launch.Changes) == 0 {
			out.line(1, "Ports, paths and secrets aside, no recorded flag or variable differs.")
		}
		out.changes(1, r.Launch.Changes)
		for _, note := range r.Launch.Notes {
			out.line(1, "%s", note)
		}
	}
	for _, l := range lists.Map(r.Record.Launches, launchOf) {
		out.gap()
		title := "Launch"
		if l.Role != nil {
			title += " of " + *l.Role
		}
		if l.FromLog {
			title += ", put together from the log"
		}
		out.line(0, "%s:", title)
		out.line(1, "%s", l.Command)
	}
	return plainText("", out.String()).asFarAs(r.Progress)
}

func timeSpentText(t diagnosis.TimeSpent) string {
	part := func(seconds *float64, what string) string {
		if seconds == nil {
			return ""
		}
		return words.Number(*seconds) + " s " + what
	}
	if t.Queued != nil {
		t.FirstToken = nil
	}
	return words.Join(", ", part(t.Queued, "queued"), part(t.Prefill, "in prefill"), part(t.FirstToken, "to the first token"),
		part(t.Decode, "in decode"))
}
