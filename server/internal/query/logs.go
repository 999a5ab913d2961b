package query

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
)

const logLinesPerPage = 1000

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
	total := strings.Count(strings.TrimSuffix(r.Text, "\n"), "\n") + 1
	marked := map[int]bool{}
	for _, failure := range failures {
		marks := 0
		rest := strings.TrimSuffix(r.Text, "\n")
		for number := total; number > 0 && marks < marksPerKind; number-- {
			start := strings.LastIndexByte(rest, '\n') + 1
			if failure.pattern.MatchString(rest[start:]) {
				marked[number] = true
				marks++
			}
			rest = rest[:max(start-1, 0)]
		}
		if marks > 0 && cause == "" {
			cause = failure.cause
		}
	}
	if cause == "" && r.Text != "" {
		marked[total] = true
		cause = "No known error stands in the log; this is its end."
	}
	if r.Job.Conclusion == "timed_out" && cause != outOfMemory {
		cause = timedOut
	}
	isMarked := func(number int, _ []byte) bool { return marked[number] }
	// Reading a string cannot fail.
	_, _ = aroundMarks(context.Background(), strings.NewReader(r.Text), isMarked, 20, 6, func(line LogLine, text []byte) {
		line.Text = string(text)
		lines = append(lines, line)
	})
	return cause, lines
}

// ServerLog is a page of the log of the server of a point or a job.
type ServerLog struct {
	Catalog *catalog.Catalog
	// Link holds the search, the page and the way back.
	Link link.Query
	Subject
	Excerpt Excerpt
}

// AskServerLog gives the part of a subject's log that a link asks for.
func AskServerLog(ctx context.Context, source Source, subject Subject, q link.Query) (*ServerLog, error) {
	excerpt, err := SearchServerLog(ctx, source, subject, LogSearch{Text: q.Search, Page: q.PageNumber, PageSize: logLinesPerPage})
	if err != nil {
		return nil, err
	}
	return &ServerLog{
		Catalog: source.View.Catalog(),
		Link:    link.Query{Search: q.Search, PageNumber: q.PageNumber, Back: q.Back},
		Subject: subject,
		Excerpt: excerpt,
	}, nil
}

// SearchServerLog gives one page of a subject's log.
func SearchServerLog(ctx context.Context, source Source, subject Subject, search LogSearch) (excerpt Excerpt, err error) {
	err = readServerLog(ctx, source, subject, func(log io.Reader) (err error) {
		excerpt, err = search.In(ctx, log)
		return err
	})
	return excerpt, err
}

func readServerLog(ctx context.Context, source Source, subject Subject, read func(io.Reader) error) error {
	log, err := source.Files.ServerLog(ctx, subject.Subject)
	if err != nil {
		return orNeverUploaded(err, "No server log", subject.Back())
	}
	defer log.Close()
	return read(log)
}

// WholeLog is all of a subject's log. It is fetched when it is read.
type WholeLog struct {
	Subject
	Read func(use func(log io.Reader) error) error
}

// AskWholeLog gives a log for one who will copy it.
func AskWholeLog(ctx context.Context, source Source, subject Subject, _ link.Query) (*WholeLog, error) {
	read := func(use func(io.Reader) error) error { return readServerLog(ctx, source, subject, use) }
	return &WholeLog{Subject: subject, Read: read}, nil
}
