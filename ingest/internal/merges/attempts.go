// Package merges works out what a merge run publishes: which sweep, at which
// attempt, and under which date.
package merges

import (
	"context"
	"slices"
	"time"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/manifest"
	"github.com/curvehouse/curvehouse/ingest/internal/policy"
	"github.com/curvehouse/curvehouse/store/result"
)

// AttemptLost is said of a publication that could not take the attempt that was merged.
const AttemptLost = "The attempt that was merged can no longer be had whole, so this takes one that started after the merge."

// Merge is what a merge run says of the sweep that it publishes.
type Merge struct {
	// At is when it chose the sweep.
	At time.Time
	// Bundle is set when the merge run holds a copy of the sweep, in Artifacts.
	Bundle    *artifact.Reuse
	Artifacts []result.Artifact
}

// ChosenAt is when a merge run chose its sweep: at its start, unless its ingest
// job was run again, as it is after a forgotten /use.
func ChosenAt(createdAt time.Time, jobs []result.Job) time.Time {
	at := createdAt
	for _, job := range policy.JobsNamed(jobs, policy.IngestJob) {
		if job.Attempt > 1 && policy.Succeeded(job) && job.StartedAt.After(at) {
			at = job.StartedAt
		}
	}
	return at
}

// Dating dates a sweep by its merge run.
func Dating(merge *result.Run, changelog result.Changelog) *ledger.Dating {
	return &ledger.Dating{
		Date:       merge.Date,
		CreatedAt:  merge.CreatedAt,
		StartedAt:  merge.StartedAt,
		MergeRunID: merge.ID,
		Changelog:  changelog,
	}
}

// Stored describes a stored merge run, for the sweep that a person says it reuses.
func Stored(ctx context.Context, c *journal.Change, run *result.Run, sweepID string) (Merge, error) {
	l, err := c.Ledger(ctx, run.ID)
	if err != nil {
		return Merge{}, err
	}
	m, err := c.Manifest(ctx, l.Use)
	if err != nil {
		return Merge{}, err
	}
	own, err := c.Decoder().Files(ctx, m, m.Artifacts)
	merge := Merge{At: ChosenAt(run.CreatedAt, m.Jobs)}
	if own.Reuse != nil && own.Reuse.SourceRunID == sweepID {
		merge.Bundle = own.Reuse
		merge.Artifacts = m.Artifacts
	}
	return merge, err
}

// Pin gives the revision of a sweep that the merge publishes, where latest is its
// newest. standIn says that it is a later attempt, in place of the merged one.
func (m Merge) Pin(
	ctx context.Context, c *journal.Change, l *ledger.Ledger, latest ledger.Revision,
) (use ledger.Revision, standIn bool, err error) {
	sweep, err := c.Manifest(ctx, latest)
	if err != nil {
		return ledger.Revision{}, false, err
	}
	then := m.Rewind(sweep)
	switch {
	case then == nil:
		return latest, rerunAfter(sweep, m.At) && (!l.Pinned() || l.Use != latest), nil
	case l.Pinned() && l.Use.Attempt > then.Run.Attempt:
		return l.Use, false, nil // a person has chosen that attempt
	}
	use, err = c.Archive(ctx, then, l.Use)
	return use, false, err
}

// Rewind gives a sweep as it stood at the merge, or nil for the newest attempt.
// Nobody has reviewed one that started after the merge, but it is better than
// part of a sweep, and so is taken if the results from before cannot all be had.
func (m Merge) Rewind(sweep *manifest.Manifest) *manifest.Manifest {
	if !rerunAfter(sweep, m.At) {
		return nil
	}
	attempt := EarlierAttempt(sweep, m.At)
	if m.Bundle != nil {
		attempt = max(attempt, m.Bundle.Attempt)
	}
	if attempt == 0 {
		return nil
	}
	then := upTo(*sweep, attempt)
	if m.Bundle != nil {
		then.Artifacts = manifest.WithArchived(then.Artifacts, m.Artifacts)
		return then
	}
	if !slices.ContainsFunc(then.Artifacts, manifest.HoldsResults) || slices.ContainsFunc(then.Artifacts, then.LacksResultsOf) {
		return nil
	}
	return then
}

// rerunAfter reports whether the newest attempt is a re-run that started after a moment.
func rerunAfter(sweep *manifest.Manifest, moment time.Time) bool {
	return !moment.IsZero() && sweep.Run.Attempt > 1 && sweep.Run.StartedAt.After(moment)
}

// EarlierAttempt gives, for a sweep that was re-run after a moment, the last
// attempt that is known to have started by then. Otherwise it gives 0.
func EarlierAttempt(sweep *manifest.Manifest, moment time.Time) int {
	if !rerunAfter(sweep, moment) {
		return 0
	}
	attempt := 0
	for _, job := range sweep.Jobs {
		if !job.StartedAt.IsZero() && !job.StartedAt.After(moment) {
			attempt = max(attempt, job.Attempt)
		}
	}
	for _, a := range sweep.Artifacts {
		if a.ID != 0 && !a.CreatedAt.After(moment) {
			attempt = max(attempt, a.Attempt)
		}
	}
	return attempt
}

// upTo drops what came after an attempt.
func upTo(m manifest.Manifest, attempt int) *manifest.Manifest {
	m.Run.Attempt = attempt
	m.Artifacts = slices.DeleteFunc(slices.Clone(m.Artifacts), func(a result.Artifact) bool { return a.Attempt > attempt })
	m.Jobs = slices.DeleteFunc(slices.Clone(m.Jobs), func(j result.Job) bool { return j.Attempt > attempt })
	// GitHub describes only the newest attempt.
	m.Run.Status, m.Run.Conclusion = "completed", "success"
	if m.FailedJobs() > 0 {
		m.Run.Conclusion = "failure"
	}
	return &m
}
