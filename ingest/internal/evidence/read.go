package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/blobs"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/ingest/internal/jobfiles"
	"github.com/curvehouse/curvehouse/ingest/internal/limits"
	"github.com/curvehouse/curvehouse/ingest/internal/progress"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
)

// subjectsPerAdmission is how many jobs' evidence counts as one fetch of a visitor's.
const subjectsPerAdmission = 12

// Reading is what [Reader.Read] reports that it is doing.
const Reading = "Reading traces, logs and telemetry"

// Read fetches, decodes and stores the evidence of some subjects, in order. It goes on
// past one that fails, with what is archived, and gives the first failure.
func (r *Reader) Read(ctx context.Context, subjects []diagnosis.Subject, who limits.Visitor, report progress.Func) error {
	who.Browsing = true
	if !who.Trusted {
		// Each holds its run's points until it is done, and anyone can start one for every point.
		if err := r.browsing.Acquire(ctx, 1); err != nil {
			return err
		}
		defer r.browsing.Release(1)
	}
	return r.readAll(ctx, subjects, r.visitor(who), report)
}

func (r *Reader) readAll(ctx context.Context, subjects []diagnosis.Subject, p *payer, report progress.Func) (first error) {
	runs := r.newListings()
	for i, subject := range subjects {
		if i%subjectsPerAdmission == 0 {
			p.who.Admitted = false
		}
		report.Count(i, len(subjects), Reading)
		listed, err := runs.of(ctx, subject.Run)
		if err == nil {
			err = r.read(ctx, subject, listed, p)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if isOutage(err) {
			p.refused = err
		}
		first = cmp.Or(first, err)
	}
	return first
}

// isOutage is true of a failure that the next download would meet too.
func isOutage(err error) bool {
	_, limited := errors.AsType[*github.RateLimitError](err)
	return limited || slices.ContainsFunc([]error{github.ErrUnavailable, github.ErrBadToken, github.ErrForbidden, github.ErrNoToken},
		func(kind error) bool { return errors.Is(err, kind) })
}

// read stores what can be had of one subject. Its error says why more may be had later.
func (r *Reader) read(ctx context.Context, subject diagnosis.Subject, listed *listing, p *payer) error {
	unlock, err := r.fetching.Lock(ctx, subject.Key())
	if err != nil {
		return err
	}
	defer unlock()
	records, err := r.Store.EvidenceRecords(ctx, []diagnosis.Subject{subject})
	stored := records[subject.Key()]
	if err != nil || listed.isCurrent(stored) {
		return err
	}
	files, err := r.filesOf(ctx, subject, listed, p)
	if err != nil {
		return err
	}
	outcomes, err := r.fetch(ctx, subject.Run, p, files.Artifacts())
	if err != nil {
		return err
	}

	inputs := []string{jobfiles.Version, fmt.Sprint(files.Shared, files.Unproven)}
	var lacking error
	for _, a := range outcomes {
		inputs = append(inputs, a.Name, a.SHA256, fmt.Sprint(isFinal(a.err)))
		if !isFinal(a.err) {
			lacking = cmp.Or(lacking, a.err)
		}
	}
	record := diagnosis.Record{Inputs: encode.Hash(encode.JSON(inputs))}
	if lacking == nil {
		record.Listing = listed.hash
	}
	if stored != nil && stored.Inputs == record.Inputs {
		if stored.Listing != record.Listing {
			err = r.Store.ConfirmEvidence(ctx, stored.ID, record.Listing)
		}
		return cmp.Or(err, lacking)
	}
	return cmp.Or(r.decode(ctx, subject, listed, files, outcomes, record), lacking)
}

// isFinal is true of a fetch whose outcome another try would not change.
func isFinal(err error) bool {
	return err == nil || errors.Is(err, github.ErrExpired) || errors.Is(err, github.ErrTooLarge)
}

func (r *Reader) decode(
	ctx context.Context, subject diagnosis.Subject, listed *listing, files artifact.JobFiles, outcomes []fetched, record diagnosis.Record,
) error {
	if len(outcomes) == 0 {
		return r.Store.PutEvidence(ctx, subject, record.Inputs, record.Listing, &diagnosis.Evidence{})
	}
	// What is decoded is held until it is stored, so this bounds the memory too.
	select {
	case r.decoding <- struct{}{}:
		defer func() { <-r.decoding }()
	case <-ctx.Done():
		return ctx.Err()
	}
	reader := jobfiles.NewReader(r.describe(ctx, subject, listed, files))
	var lost error
	for i, a := range outcomes {
		switch {
		case errors.Is(a.err, github.ErrExpired):
			reader.Note("%s expired on GitHub before it was archived.", a.Name)
		case errors.Is(a.err, github.ErrTooLarge):
			reader.Note("%s is past the limit of %d GiB.", a.Name, artifact.MaxEvidenceBytes>>30)
		case a.err != nil:
			reader.Note("%s has not been fetched from GitHub yet.", a.Name)
		default:
			err := r.decodeArtifact(ctx, reader, files, files.Artifacts()[i], a.SHA256)
			if blobs.IsLost(err) {
				reader.Note("The archive has lost %s; `curvehouse verify` says more.", a.Name)
				record.Inputs, record.Listing, lost = "", "", errLost
			} else if err != nil {
				return err
			}
		}
	}
	return cmp.Or(r.Store.PutEvidence(ctx, subject, record.Inputs, record.Listing, reader.Finish()), lost)
}

var errLost = errors.New("the archive has lost a file of evidence")

func (r *Reader) decodeArtifact(ctx context.Context, into *jobfiles.Reader, files artifact.JobFiles, a result.Artifact, sha string) error {
	data, err := blobs.Open(ctx, r.Archive, sha)
	if err != nil {
		return err
	}
	defer data.Close()
	failures := files.Walk(a, data.SectionReader, func(part artifact.Part) {
		part.Reader = untilDone{ctx: ctx, Reader: part.Reader}
		into.Read(part)
	})
	for _, failure := range failures {
		into.Note("%v.", failure)
	}
	return ctx.Err()
}

// describe gives what a subject's row says of its job.
func (r *Reader) describe(ctx context.Context, subject diagnosis.Subject, listed *listing, files artifact.JobFiles) jobfiles.Job {
	job := jobfiles.Job{Near: result.DayStart(subject.Run.Date), Shared: files.Shared, Unproven: files.Unproven}
	if uploaded := files.Artifacts()[0].CreatedAt; !uploaded.IsZero() {
		job.Near = uploaded
	}
	p := subject.Point
	if p == nil {
		return job
	}
	job.Agentic = p.Agentic()
	between := func(from, to string) jobfiles.Span {
		start, _ := p.Metrics.Get(from)
		end, _ := p.Metrics.Get(to)
		return jobfiles.NewSpan(start, end)
	}
	client := between("benchmark_start_time_unix", "benchmark_end_time_unix")
	job.Window = cmp.Or(client, between("power_audit_window_start_unix", "power_audit_window_end_unix"))
	if client.To > 0 {
		// The client dates its file by the node's clock as it ends. Without that, the clock is taken for UTC.
		row, _ := r.SourceRow(ctx, listed.detail, p.Source)
		if shown, err := time.Parse("20060102-150405", gjson.Get(row, "date").String()); err == nil {
			job.Zone = jobfiles.ZoneOf(shown, client.To)
		}
	}
	return job
}

// untilDone stops a long file when its task ends.
type untilDone struct {
	ctx context.Context
	io.Reader
}

func (u untilDone) Read(p []byte) (int, error) {
	if err := u.ctx.Err(); err != nil {
		return 0, err
	}
	return u.Reader.Read(p)
}
