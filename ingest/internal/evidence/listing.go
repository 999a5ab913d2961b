package evidence

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/ingest/internal/jobfiles"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
)

// listing is a run's artifacts at one moment.
type listing struct {
	view   *store.View
	runID  string
	detail result.Detail
	// hash changes when the run gains a file or the reader changes, and is empty if the run has no evidence.
	hash    string
	index   *artifact.JobIndex
	typical []result.Artifact
}

// listings makes each run's listing once.
type listings struct {
	view  *store.View
	byRun map[string]*listing
}

func (r *Reader) newListings() listings {
	return listings{view: r.Journal.View(), byRun: map[string]*listing{}}
}

func (all listings) of(ctx context.Context, run *result.Run) (*listing, error) {
	if known := all.byRun[run.ID]; known != nil {
		return known, nil
	}
	detail, err := all.view.Detail(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	l := &listing{view: all.view, runID: run.ID, detail: detail}
	if hasEvidence(detail) {
		names := []byte(jobfiles.Version)
		for _, a := range detail.Artifacts {
			if a.ID == 0 { // one from GitHub gains its hash when it is fetched, and is the same file
				names = fmt.Appendln(names, a.SHA256)
			}
			names = fmt.Appendln(names, a.ID, a.Name, a.Size)
		}
		l.hash = encode.Hash(names)
	}
	all.byRun[run.ID] = l
	return l, nil
}

func hasEvidence(detail result.Detail) bool {
	return len(detail.Enclosed) > 0 || slices.ContainsFunc(detail.Artifacts, artifact.IsEvidence)
}

// isCurrent reports whether reading a subject again would give nothing new. Its record may be nil.
func (l *listing) isCurrent(record *diagnosis.Record) bool {
	return l.hash == "" || record != nil && record.Listing == l.hash
}

func (l *listing) jobs(ctx context.Context) (*artifact.JobIndex, error) {
	if l.index != nil {
		return l.index, nil
	}
	points, _, err := l.view.Results(ctx, l.runID)
	if err != nil {
		return nil, err
	}
	own := make([]*result.Point, len(points))
	for i, p := range points {
		own[i] = p.Point
	}
	l.index = artifact.NewJobIndex(l.detail, own, l.view.Catalog())
	return l.index, nil
}

// Stored gives the records of some subjects by their keys, and the subjects that have yet to be read. It never asks GitHub.
func (r *Reader) Stored(ctx context.Context, subjects []diagnosis.Subject) (map[string]*diagnosis.Record, []diagnosis.Subject, error) {
	runs := r.newListings()
	var possible, unread []diagnosis.Subject
	for _, subject := range subjects {
		listed, err := runs.of(ctx, subject.Run)
		if err != nil {
			return nil, nil, err
		}
		if listed.hash != "" {
			possible = append(possible, subject)
		}
	}
	records, err := r.Store.EvidenceRecords(ctx, possible)
	for _, subject := range possible {
		if !runs.byRun[subject.Run.ID].isCurrent(records[subject.Key()]) {
			unread = append(unread, subject)
		}
	}
	return records, unread, err
}

// Cost counts those of some subjects that need GitHub, and the bytes that they are known to need.
func (r *Reader) Cost(ctx context.Context, subjects []diagnosis.Subject) (jobs int, bytes int64, err error) {
	runs := r.newListings()
	counted := map[int64]bool{}
	for _, subject := range subjects {
		listed, err := runs.of(ctx, subject.Run)
		if err != nil {
			return 0, 0, err
		}
		index, err := listed.jobs(ctx)
		if err != nil {
			return 0, 0, err
		}
		artifacts := filesByName(index, subject).Artifacts()
		if len(artifacts) == 0 && index.HasCutNames() {
			artifacts = listed.typicalJob(index)
			clear(counted)
		}
		remote := slices.DeleteFunc(artifacts, func(a result.Artifact) bool { return !isOnGitHub(a) || counted[a.ID] })
		jobs += min(len(remote), 1)
		for _, a := range remote {
			counted[a.ID] = true
			bytes += a.Size
		}
	}
	return jobs, bytes, nil
}

// typicalJob stands in for the job of a point that cannot be found without asking GitHub.
func (l *listing) typicalJob(index *artifact.JobIndex) []result.Artifact {
	if l.typical == nil {
		jobs := index.Jobs()
		l.typical = jobs[len(jobs)/2].Artifacts
	}
	return slices.Clone(l.typical)
}

func isOnGitHub(a result.Artifact) bool { return a.SHA256 == "" && !a.Expired }

func filesByName(index *artifact.JobIndex, subject diagnosis.Subject) artifact.JobFiles {
	if subject.Point == nil {
		return index.OfJob(subject.Job)
	}
	return index.OfPoint(subject.Point)
}

// Jobs lists the jobs of a run that left evidence.
func (r *Reader) Jobs(ctx context.Context, run *result.Run) ([]diagnosis.Job, error) {
	listed, err := r.newListings().of(ctx, run)
	if err != nil || listed.hash == "" {
		return nil, err
	}
	index, err := listed.jobs(ctx)
	if err != nil {
		return nil, err
	}
	return index.Jobs(), nil
}

var errNotAsked = errors.New("GitHub is not asked")

// ReadTraces reads every trace that is archived, and gives the subjects that may have one. It never asks GitHub.
func (r *Reader) ReadTraces(ctx context.Context) ([]diagnosis.Subject, error) {
	var subjects []diagnosis.Subject
	for _, run := range r.Journal.View().Runs() {
		jobs, err := r.Jobs(ctx, run)
		if err != nil {
			return nil, err
		}
		for _, job := range jobs {
			if !slices.ContainsFunc(job.Artifacts, mayHoldTrace) {
				continue
			}
			if job.Pointless {
				subjects = append(subjects, diagnosis.Subject{Run: run, Job: job.Key})
			}
			for _, p := range job.Points {
				if !p.Retracted {
					subjects = append(subjects, diagnosis.Subject{Run: run, Point: p})
				}
			}
		}
	}
	_, unread, err := r.Stored(ctx, subjects)
	if err != nil {
		return nil, err
	}
	offline := &payer{refused: errNotAsked}
	for _, subject := range unread {
		err := r.readAll(ctx, []diagnosis.Subject{subject}, offline, nil)
		if err != nil && !errors.Is(err, errNotAsked) && !errors.Is(err, store.ErrNotFound) {
			return nil, fmt.Errorf("read the trace of %s: %w", subject.Key(), err)
		}
	}
	return subjects, nil
}

func mayHoldTrace(a result.Artifact) bool {
	isZip := a.ID == 0 && strings.EqualFold(path.Ext(a.Name), ".zip")
	return a.SHA256 != "" && (artifact.Classify(a.Name) == artifact.Trace || isZip || path.Base(a.Name) == "profile_export.jsonl")
}
