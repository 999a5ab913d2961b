package ingest

import (
	"slices"
	"time"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/store/result"
)

// mergedAttempt gives the attempt that a merge at some moment publishes, or 0
// for the newest. Nobody has reviewed one that started after the merge, so that
// is taken only if no results from before are listed and no bundle holds them.
func (m *manifest) mergedAttempt(mergedAt time.Time, bundle *artifact.Reuse) int {
	if mergedAt.IsZero() || m.Run.Attempt <= 1 || !m.Run.StartedAt.After(mergedAt) {
		return 0
	}
	attempt := m.attemptBefore(mergedAt)
	if bundle != nil {
		return max(bundle.Attempt, attempt)
	}
	if slices.ContainsFunc(m.Artifacts, func(a result.Artifact) bool { return a.Attempt <= attempt && holdsResults(a.Name) }) {
		return attempt
	}
	return 0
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
	// A later aggregate may have been downloaded in place of this attempt's own artifacts.
	run.Incomplete = run.Incomplete || slices.ContainsFunc(m.Artifacts, func(a result.Artifact) bool {
		return !a.Expired && artifact.Classify(a.Name) != artifact.Bundle && lacksResults(a, m.Artifacts)
	})
}

// asMerged gives the revision that a merge publishes, where latest is the
// run's newest. bundled are the merge run's copies of its artifacts, if any.
func (c *change) asMerged(l *ledger, latest revision, attempt int, bundled []result.Artifact) (revision, error) {
	switch {
	case attempt == 0:
		return latest, nil
	case l.pinned() && l.Use.Attempt > attempt:
		return l.Use, nil // a person has chosen that attempt
	}
	m, err := c.in.readManifest(c.ctx, c.held, latest.SHA256)
	if err != nil {
		return revision{}, err
	}
	if m.rewind(attempt); bundled != nil {
		m.Artifacts = withArchived(m.Artifacts, bundled)
	}
	return c.archive(m, l.Use)
}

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
