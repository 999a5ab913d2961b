package page

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

const (
	logLinesPerPage = 1000
	longestLogLine  = 2000
)

var (
	// A job log's timestamps and a terminal's colours are noise on a page.
	logNoise = regexp.MustCompile(`^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z |\x1b\[[0-9;?]*[a-zA-Z]`)

	outOfMemory = regexp.MustCompile(`(?i)out ?of ?memory|\boom\b|oom[-_ ]?kill|cannot allocate memory|alloc_failed`)
	timedOut    = regexp.MustCompile(`(?i)timed out|timeouterror|exceeded the maximum execution time|due to time limit|deadline exceeded`)
	anyError    = regexp.MustCompile(`##\[error\]|Traceback \(most recent|\b[A-Z]\w+Error:|\bFATAL\b`)
)

func logLines(log string) []views.LogLine {
	var lines []views.LogLine
	for text := range strings.Lines(log) {
		lines = append(lines, views.LogLine{Number: len(lines) + 1, Text: text})
	}
	return lines
}

func tidied(lines []views.LogLine) []views.LogLine {
	for i := range lines {
		text := strings.TrimRight(logNoise.ReplaceAllString(lines[i].Text, ""), "\r\n")
		lines[i].Text = strings.ToValidUTF8(text[:min(len(text), longestLogLine)], "") + choose(len(text) > longestLogLine, " …", "")
	}
	return lines
}

// around keeps the marked lines with some context, and says what it leaves out.
func around(lines []views.LogLine, before, after int) []views.LogLine {
	var kept []views.LogLine
	next := 0
	for i, line := range lines {
		if !line.Marked {
			continue
		}
		from, to := max(i-before, next), min(i+after+1, len(lines))
		if from > next {
			kept = append(kept, views.LogLine{Text: plural(from-next, "line") + " left out"})
		}
		kept, next = append(kept, lines[from:max(to, from)]...), max(to, next)
	}
	return kept
}

// diagnose marks the lines of a failed job's log that matter, and names the cause.
func diagnose(lines []views.LogLine, job result.Job) string {
	const marksPerKind = 5
	cause := ""
	for _, kind := range []struct {
		pattern *regexp.Regexp
		cause   string
	}{{outOfMemory, "Out of memory."}, {timedOut, "Timed out."}, {anyError, "Failed with an error."}} {
		marks := 0
		for i := len(lines) - 1; i >= 0 && marks < marksPerKind; i-- {
			if kind.pattern.MatchString(lines[i].Text) {
				lines[i].Marked, marks = true, marks+1
			}
		}
		if marks > 0 && cause == "" {
			cause = kind.cause
		}
	}
	if cause == "" && len(lines) > 0 {
		lines[len(lines)-1].Marked, cause = true, "No known error stands in the log; this is its end."
	}
	return choose(job.Conclusion == "timed_out" && !strings.HasPrefix(cause, "Out"), "Timed out.", cause)
}

// JobLog builds the lines around a job's error.
func JobLog(runID string, jobID int64) Builder {
	return func(ctx context.Context, r Request) (Output, error) {
		run, err := FindRun(r.View, runID)
		if err != nil {
			return Output{}, err
		}
		detail, err := r.View.Detail(ctx, runID)
		if err != nil {
			return Output{}, err
		}
		at := slices.IndexFunc(detail.Jobs, func(j result.Job) bool { return j.ID == jobID })
		if at < 0 {
			return Output{}, fmt.Errorf("job %d: %w in run %s", jobID, store.ErrNotFound, runID)
		}
		job := detail.Jobs[at]
		log, err := r.Ingester.JobLog(ctx, run, job, r.Visitor)
		if err != nil || r.Query.Format == "text" {
			return Output{Text: log, Name: fmt.Sprint("job-", jobID)}, err
		}
		lines := logLines(log)
		doc := views.Document{Heading: job.Name, Byline: fmt.Sprintf("Run %s · attempt %d · %s", runID, job.Attempt, jobOutcome(job)), Lead: diagnose(lines, job), LeadTone: views.Bad,
			Links: []views.Link{{Text: "Back to the review", Href: run.Path() + "#jobs"}, {Text: "Open on GitHub", Href: job.URL}, {Text: "Download", Href: "?format=text"}}}
		doc.Log = tidied(around(lines, 20, 6))
		return Output{Title: "Log of " + job.Name, Content: views.DocumentPage(doc)}, nil
	}
}

// ServerLog builds the searchable log of a point's server.
func ServerLog(pointID int64) Builder {
	return func(ctx context.Context, r Request) (Output, error) {
		p, err := r.View.Point(ctx, pointID)
		if err != nil {
			return Output{}, err
		}
		log, err := r.Ingester.ServerLog(ctx, p, r.Visitor)
		if err != nil {
			return r.neverUploaded(err, "No server log", views.Link{Text: "Back to the point", Href: pointPath(pointID)})
		}
		if r.Query.Format == "text" {
			return Output{Text: log, Name: fmt.Sprint("server-", pointID)}, nil
		}
		page, q := link.Page(pointPath(pointID)+"/log"), link.Query{Search: r.Query.Search, PageNumber: r.Query.PageNumber}
		lines := logLines(log)
		doc := views.Document{Heading: "Server log", Form: new(makeForm(q, page, input(views.Search, "q", "Find", "Text, in any letter case"))),
			Byline: fmt.Sprintf("%s %s, concurrency %d · run %s · %s", r.catalog().SeriesLabel(p.Hardware, p.Framework, p.Spec), p.Setup(), p.Conc, p.RunID, plural(len(lines), "line")),
			Links:  []views.Link{{Text: "Back to the point", Href: pointPath(pointID)}, {Text: "Download", Href: link.Query{Format: "text"}.URL(page)}}}
		if wanted := strings.ToLower(q.Search); wanted != "" {
			matches := 0
			for i := range lines {
				lines[i].Marked = strings.Contains(strings.ToLower(lines[i].Text), wanted)
				matches += choose(lines[i].Marked, 1, 0)
			}
			lines, doc.Lead, doc.LeadTone = around(lines, 2, 2), "Found on "+plural(matches, "line")+".", views.Info
		}
		lines, doc.Pager = paged(lines, logLinesPerPage, q, page)
		doc.Log = tidied(lines)
		return Output{Title: "Server log", Content: views.DocumentPage(doc)}, nil
	}
}
