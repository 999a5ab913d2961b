package ingest

import (
	"slices"
	"time"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/store/result"
)

// merging is what a merge run says of the sweep that it publishes.
type merging struct {
	at time.Time
	// bundle is set when the merge run holds a copy of the sweep, in its artifacts.
	bundle    *artifact.Reuse
	artifacts []result.Artifact
}

// rerunAfter reports whether the newest attempt is a re-run that started after a moment.
func (m *manifest) rerunAfter(moment time.Time) bool {
	return !moment.IsZero() && m.Run.Attempt > 1 && m.Run.StartedAt.After(moment)
}

// asMerged gives the run as it stood at its merge, or nil for the newest attempt.
// Nobody has reviewed one that started after the merge, but it is better than
// part of a sweep, and so is taken if the results from before cannot all be had.
func (m *manifest) asMerged(merge merging) *manifest {
	if !m.rerunAfter(merge.at) {
		return nil
	}
	then, attempt := *m, m.attemptBefore(merge.at)
	if merge.bundle != nil {
		attempt = max(attempt, merge.bundle.Attempt)
	}
	if attempt == 0 {
		return nil
	}
	if then.rewind(attempt); merge.bundle != nil {
		then.Artifacts = withArchived(then.Artifacts, merge.artifacts)
		return &then
	}
	if !slices.ContainsFunc(then.Artifacts, holdsResults) ||
		slices.ContainsFunc(then.Artifacts, func(a result.Artifact) bool { return lacksResults(a, then.Artifacts) }) {
		return nil
	}
	return &then
}

// attemptBefore gives the last attempt that is known to have started by a moment, or 0.
func (m *manifest) attemptBefore(moment time.Time) (attempt int) {
	for _, job := range m.Jobs {
		if !job.StartedAt.IsZero() && !job.StartedAt.After(moment) {
			attempt = max(attempt, job.Attempt)
		}
	}
	for _, a := range m.Artifacts {
		if a.ID != 0 && !a.CreatedAt.After(moment) {
			attempt = max(attempt, a.Attempt)
		}
	}
	return attempt
}

// rewind drops what came after an attempt.
func (m *manifest) rewind(attempt int) {
	run := &m.Run
	run.Attempt = attempt
	m.Artifacts = slices.DeleteFunc(slices.Clone(m.Artifacts), func(a result.Artifact) bool { return a.Attempt > attempt })
	m.Jobs = slices.DeleteFunc(slices.Clone(m.Jobs), func(j result.Job) bool { return j.Attempt > attempt })
	// GitHub describes only the newest attempt.
	if run.Status, run.Conclusion = "completed", "success"; failedJobs(m.Jobs) > 0 {
		run.Conclusion = "failure"
	}
}

// pinMerged gives the revision that a merge publishes, where latest is the run's
// newest. standIn says that it is a later attempt, in place of the merged one.
func (c *change) pinMerged(l *ledger, latest revision, merge merging) (_ revision, standIn bool, err error) {
	m, err := c.in.readManifest(c.ctx, c.held, latest.SHA256)
	if err != nil {
		return revision{}, false, err
	}
	then := m.asMerged(merge)
	switch {
	case then == nil:
		return latest, m.rerunAfter(merge.at) && (!l.pinned() || l.Use != latest), nil
	case l.pinned() && l.Use.Attempt > then.Run.Attempt:
		return l.Use, false, nil // a person has chosen that attempt
	}
	use, err := c.archive(then, l.Use)
	return use, false, err
}

const mergedAttemptLost = "The attempt that was merged can no longer be had whole, so this takes one that started after the merge."

// failedJobs counts the jobs whose last attempt failed.
func failedJobs(jobs []result.Job) (n int) {
	lastAttempt := map[string]int{}
	for _, job := range jobs {
		lastAttempt[job.Name] = max(lastAttempt[job.Name], job.Attempt)
	}
	for _, job := range jobs {
		if job.Failed() && job.Attempt == lastAttempt[job.Name] {
			n++
		}
	}
	return n
}
