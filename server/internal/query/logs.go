package query

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
)

const logLinesPerPage = 1000

// LogLine is a numbered line of a log or, if LeftOut is set, stands for so many lines.
type LogLine struct {
	Number  int
	Text    string
	Marked  bool
	LeftOut int
}

func linesOf(log string) []LogLine {
	var lines []LogLine
	for text := range strings.Lines(log) {
		lines = append(lines, LogLine{Number: len(lines) + 1, Text: text})
	}
	return lines
}

// aroundMarks keeps the marked lines with some context.
func aroundMarks(lines []LogLine, before, after int) []LogLine {
	var kept []LogLine
	next := 0
	for i, line := range lines {
		if !line.Marked {
			continue
		}
		from := max(i-before, next)
		if from > next {
			kept = append(kept, LogLine{LeftOut: from - next})
		}
		next = min(i+after+1, len(lines))
		kept = append(kept, lines[from:next]...)
	}
	return kept
}

// JobLog is the log of one job.
type JobLog struct {
	Run  *result.Run
	Job  result.Job
	Text string
}

// AskJobLog fetches a job's log.
func AskJobLog(ctx context.Context, source Source, runID string, jobID int64) (*JobLog, error) {
	run, err := FindRun(source.View, runID)
	if err != nil {
		return nil, err
	}
	detail, err := source.View.Detail(ctx, runID)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(detail.Jobs, func(j result.Job) bool { return j.ID == jobID })
	if at < 0 {
		return nil, fmt.Errorf("job %d: %w in run %s", jobID, store.ErrNotFound, runID)
	}
	text, err := source.Files.JobLog(ctx, run, detail.Jobs[at])
	return &JobLog{Run: run, Job: detail.Jobs[at], Text: text}, err
}

const (
	outOfMemory = "Out of memory."
	timedOut    = "Timed out."
)

// failures come likeliest cause first.
var failures = []struct {
	cause   string
	pattern *regexp.Regexp
}{
	{cause: outOfMemory, pattern: regexp.MustCompile(`(?i)out ?of ?memory|\boom\b|oom[-_ ]?kill|cannot allocate memory|alloc_failed`)},
	{
		cause:   timedOut,
		pattern: regexp.MustCompile(`(?i)timed out|timeouterror|exceeded the maximum execution time|due to time limit|deadline exceeded`),
	},
	{cause: "Failed with an error.", pattern: regexp.MustCompile(`##\[error\]|Traceback \(most recent|\b[A-Z]\w+Error:|\bFATAL\b`)},
}

// Diagnose names the cause of the job's failure, and gives the lines around it.
func (r *JobLog) Diagnose() (cause string, lines []LogLine) {
	const marksPerKind = 5
	lines = linesOf(r.Text)
	for _, failure := range failures {
		marks := 0
		for i := len(lines) - 1; i >= 0 && marks < marksPerKind; i-- {
			if failure.pattern.MatchString(lines[i].Text) {
				lines[i].Marked = true
				marks++
			}
		}
		if marks > 0 && cause == "" {
			cause = failure.cause
		}
	}
	if cause == "" && len(lines) > 0 {
		lines[len(lines)-1].Marked = true
		cause = "No known error stands in the log; this is its end."
	}
	if r.Job.Conclusion == "timed_out" && cause != outOfMemory {
		cause = timedOut
	}
	return cause, aroundMarks(lines, 20, 6)
}

// ServerLog is the log of the server of a point or a job.
type ServerLog struct {
	Catalog *catalog.Catalog
	// Link holds the search, the page and the way back.
	Link link.Query
	Subject
	Text string
}

// AskServerLog fetches a subject's log.
func AskServerLog(ctx context.Context, source Source, subject Subject, q link.Query) (*ServerLog, error) {
	text, err := source.Files.ServerLog(ctx, subject.Subject)
	if err != nil {
		return nil, orNeverUploaded(err, "No server log", subject.Back())
	}
	return &ServerLog{
		Catalog: source.View.Catalog(),
		Link:    link.Query{Search: q.Search, PageNumber: q.PageNumber, Back: q.Back},
		Subject: subject,
		Text:    text,
	}, nil
}

// Excerpt is one page of a log, or of the lines around a search's matches.
type Excerpt struct {
	Lines  []LogLine
	Paging Paging
	// Total counts the log's lines, and Matches those that the search found.
	Total, Matches int
}

// Excerpt gives the part of the log that the link asks for.
func (r *ServerLog) Excerpt() Excerpt {
	excerpt := SearchLog(r.Text, r.Link.Search)
	excerpt.Lines, excerpt.Paging = paged(excerpt.Lines, logLinesPerPage, r.Link.PageNumber)
	return excerpt
}

// SearchLog gives, unpaged, the lines around those that hold some text, or all of them for none.
func SearchLog(log, text string) Excerpt {
	lines := linesOf(log)
	excerpt := Excerpt{Total: len(lines)}
	if wanted := strings.ToLower(text); wanted != "" {
		for i := range lines {
			if strings.Contains(strings.ToLower(lines[i].Text), wanted) {
				lines[i].Marked = true
				excerpt.Matches++
			}
		}
		lines = aroundMarks(lines, 2, 2)
	}
	excerpt.Lines = lines
	return excerpt
}
