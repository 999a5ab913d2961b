package manifest

import (
	"cmp"
	"slices"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/store/result"
)

// Without gives the files whose hashes are not among the known ones.
func Without(files, known []result.Artifact) []result.Artifact {
	return slices.DeleteFunc(slices.Clone(files), func(f result.Artifact) bool {
		return slices.ContainsFunc(known, func(k result.Artifact) bool { return k.SHA256 == f.SHA256 })
	})
}

// WithArchived gives fresh, with the hashes that old knows and those of old's
// artifacts that GitHub no longer lists.
func WithArchived(fresh, old []result.Artifact) []result.Artifact {
	merged := slices.Clone(fresh)
	for _, a := range old {
		at := slices.IndexFunc(merged, func(b result.Artifact) bool {
			return a.ID == b.ID && (a.ID != 0 || a.SHA256 == b.SHA256 && a.Name == b.Name)
		})
		switch {
		case at < 0:
			a.Expired = a.ID != 0 && a.SHA256 == ""
			merged = append(merged, a)
		case a.ID == 0 || a.SHA256 != "" && cmp.Or(merged[at].SHA256, a.SHA256) == a.SHA256:
			merged[at] = a
		}
	}
	slices.SortFunc(merged, func(a, b result.Artifact) int {
		return cmp.Or(
			cmp.Compare(a.ID, b.ID),
			a.CreatedAt.Compare(b.CreatedAt),
			cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.SHA256, b.SHA256),
		)
	})
	return merged
}

// HoldsResults reports whether an artifact is read for points or evals.
func HoldsResults(a result.Artifact) bool {
	switch artifact.Classify(a.Name) {
	case artifact.Aggregate, artifact.JobResult, artifact.EvalAggregate, artifact.EvalJob, artifact.Bundle:
		return true
	}
	return a.ReadAsResults
}

// Uploaded reports whether the run has an artifact of a kind.
func (m *Manifest) Uploaded(kind artifact.Kind) bool {
	return slices.ContainsFunc(m.Artifacts, func(a result.Artifact) bool { return artifact.Classify(a.Name) == kind })
}

// ExpiredResults counts the result artifacts that expired before any aggregate
// that covers them was archived.
func (m *Manifest) ExpiredResults() int {
	n := 0
	for _, a := range m.Artifacts {
		if a.Expired && m.LacksResultsOf(a) {
			n++
		}
	}
	return n
}

// LacksResultsOf reports whether an artifact's results are in no archived file.
func (m *Manifest) LacksResultsOf(a result.Artifact) bool {
	return !isArchived(a) && HoldsResults(a) && !m.Covers(a, isArchived) && !m.isRemade(a)
}

func isArchived(a result.Artifact) bool { return a.SHA256 != "" }

// isRemade reports whether a re-run has given an artifact's results again. A new
// aggregate does not, if a job's upload that it should have gathered was gone by then.
func (m *Manifest) isRemade(a result.Artifact) bool {
	exists := func(b result.Artifact) bool { return isArchived(b) || !b.Expired }
	return m.hasLater(a, isArchived) && !slices.ContainsFunc(m.Artifacts, func(job result.Artifact) bool {
		kind, perJob := aggregateOf(job)
		return perJob && kind == artifact.Classify(a.Name) && !exists(job) && !m.hasLater(job, exists)
	})
}

// hasLater reports whether a usable artifact of the same name was uploaded after one.
func (m *Manifest) hasLater(a result.Artifact, usable func(result.Artifact) bool) bool {
	return slices.ContainsFunc(m.Artifacts, func(b result.Artifact) bool { return b.Name == a.Name && b.ID > a.ID && usable(b) })
}

// aggregateOf gives the kind of artifact that gathers a per-job one.
func aggregateOf(a result.Artifact) (kind artifact.Kind, ok bool) {
	switch artifact.Classify(a.Name) {
	case artifact.JobResult:
		return artifact.Aggregate, true
	case artifact.EvalJob:
		return artifact.EvalAggregate, true
	}
	return kind, false
}

// Covers reports whether a usable aggregate was made after a per-job artifact.
func (m *Manifest) Covers(a result.Artifact, usable func(result.Artifact) bool) bool {
	aggregate, perJob := aggregateOf(a)
	return perJob && slices.ContainsFunc(m.Artifacts, func(b result.Artifact) bool {
		return !b.CreatedAt.Before(a.CreatedAt) && usable(b) && artifact.Classify(b.Name) == aggregate
	})
}

// UnknownResults names the uploads that look like results, and are of no kind that is read.
func (m *Manifest) UnknownResults(hasPoints bool) (names []string) {
	for _, a := range m.Artifacts {
		if a.ID != 0 && !a.ReadAsResults && artifact.LooksLikeResults(a.Name, hasPoints) && !slices.Contains(names, a.Name) {
			names = append(names, a.Name)
		}
	}
	return names
}
