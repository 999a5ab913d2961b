package query

import (
	"context"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
)

// A page fetches, unasked, the evidence that it can do without only if that is within these.
const (
	fewJobs  = 24
	fewBytes = 300 << 20
)

// Evidence reads what jobs left beside their rows, on behalf of whoever asks.
type Evidence interface {
	Jobs(context.Context, *result.Run) ([]diagnosis.Job, error)
	// Stored gives records by their subjects' keys, and the subjects that have more to be read.
	Stored(context.Context, []diagnosis.Subject) (map[string]*diagnosis.Record, []diagnosis.Subject, error)
	// Cost counts the subjects that need GitHub, and their bytes.
	Cost(context.Context, []diagnosis.Subject) (jobs int, bytes int64, err error)
	// Read sees that some subjects are being read, once for all who give the
	// same name. If they are needed, it waits for as long as the request may.
	Read(ctx context.Context, name string, subjects []diagnosis.Subject, needed bool) (Progress, error)
	// Keeps reports whether the evidence of staged and official runs is archived unasked.
	Keeps() bool
}

// Progress says how far the evidence of an answer has been read. The zero value says that all has.
type Progress struct {
	Pending     bool
	Message     string
	Done, Total int
	// Failure is a sentence that says why some could not be had just now.
	Failure string
	// Unasked counts the subjects that are left until the link asks for them, at a cost of about UnaskedBytes.
	Unasked      int
	UnaskedBytes int64
}

// Settled reports whether asking again would give the same answer.
func (p Progress) Settled() bool { return !p.Pending && p.Failure == "" }

// records are what has been read, by the keys of its subjects.
type records map[string]*diagnosis.Record

func subjectOf(p curve.Point) diagnosis.Subject { return diagnosis.Subject{Run: p.Run, Point: p.Point} }

func (r records) measured(p curve.Point) diagnosis.Measured {
	m := diagnosis.Measured{Point: p.Point}
	if record := r[subjectOf(p).Key()]; record != nil {
		m.Summary = &record.Summary
	}
	return m
}

// readEvidence reads the needed subjects first. It reads the optional ones too if they cost little, or if all are asked for.
func readEvidence(ctx context.Context, source Source, needed, optional []diagnosis.Subject, all bool) (records, Progress, error) {
	var subjects []diagnosis.Subject
	isNeeded := map[string]bool{}
	name := fnv.New64a()
	for i, subject := range slices.Concat(needed, optional) {
		if _, listed := isNeeded[subject.Key()]; !listed {
			isNeeded[subject.Key()] = i < len(needed)
			subjects = append(subjects, subject)
			fmt.Fprintln(name, subject.Key())
		}
	}
	found, unread, err := source.Evidence.Stored(ctx, subjects)
	if err != nil || len(unread) == 0 {
		return found, Progress{}, err
	}
	wanted := lists.Keep(unread, func(subject diagnosis.Subject) bool { return isNeeded[subject.Key()] })
	lacksNeeded := len(wanted) > 0
	var jobs int
	var bytes int64
	if !all {
		jobs, bytes, err = source.Evidence.Cost(ctx, unread[len(wanted):])
		if err != nil {
			return nil, Progress{}, err
		}
	}
	if jobs <= fewJobs && bytes <= fewBytes {
		wanted = unread
	}
	var progress Progress
	if len(wanted) > 0 {
		progress, err = source.Evidence.Read(ctx, fmt.Sprint(name.Sum64(), len(wanted) == len(unread)), wanted, lacksNeeded || all)
		if err == nil {
			found, _, err = source.Evidence.Stored(ctx, subjects)
		}
	}
	if len(wanted) < len(unread) {
		progress.Unasked, progress.UnaskedBytes = len(unread)-len(wanted), bytes
	}
	return found, progress, err
}

// Subject is a point, or a job that left evidence.
type Subject struct {
	diagnosis.Subject
	Path link.Page
	// Origin is set for a job.
	Origin diagnosis.Job
}

// FileName starts the names of the subject's downloads.
func (s Subject) FileName() string {
	if s.Point != nil {
		return strconv.FormatInt(s.Point.ID, 10)
	}
	return s.Run.ID + "-" + s.Job
}

// Back leads to the subject's page.
func (s Subject) Back() Offer {
	if s.Point != nil {
		return Offer{Text: "Back to the point", URL: s.Path.URL()}
	}
	return Offer{Text: "Back to the job", URL: s.Path.URL()}
}

// FindPoint gives a stored point as a subject.
func FindPoint(ctx context.Context, source Source, id int64) (Subject, error) {
	p, err := source.View.Point(ctx, id)
	return Subject{Subject: subjectOf(p), Path: link.Point(id)}, err
}

// FindJob gives a job of a stored run as a subject.
func FindJob(ctx context.Context, source Source, runID, key string) (Subject, error) {
	run, err := FindRun(source.View, runID)
	if err != nil {
		return Subject{}, err
	}
	jobs, err := source.Evidence.Jobs(ctx, run)
	if err != nil {
		return Subject{}, err
	}
	at := slices.IndexFunc(jobs, func(job diagnosis.Job) bool { return job.Key == key })
	if at < 0 {
		return Subject{}, fmt.Errorf("job %.40s: %w among those that left evidence in run %s", key, store.ErrNotFound, runID)
	}
	return Subject{Subject: diagnosis.Subject{Run: run, Job: key}, Path: link.JobEvidence(runID, key), Origin: jobs[at]}, nil
}

// Read is a subject with what has been read of it.
type Read struct {
	Subject
	// Record is never nil. It is empty while nothing has been read.
	Record   *diagnosis.Record
	Progress Progress
}

func (r records) read(subject Subject, progress Progress) Read {
	record := r[subject.Key()]
	if record == nil {
		record = &diagnosis.Record{}
	}
	return Read{Subject: subject, Record: record, Progress: progress}
}

func readSubject(ctx context.Context, source Source, subject Subject) (Read, error) {
	found, progress, err := readEvidence(ctx, source, []diagnosis.Subject{subject.Subject}, nil, false)
	return found.read(subject, progress), err
}

// Missing says, in sentences, what is not known of the subject and why.
func (r Read) Missing() []string {
	missing := append([]string{}, r.Record.Missing...)
	if r.Progress.Failure != "" {
		missing = append(missing, r.Progress.Failure)
	}
	if len(missing)+len(r.Record.Files) == 0 && !r.Progress.Pending {
		missing = append(missing, "No trace, server metrics, log or telemetry is known to belong to this point.")
	}
	return missing
}
