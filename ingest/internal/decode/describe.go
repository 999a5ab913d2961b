package decode

import (
	"fmt"
	"slices"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/manifest"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// Describe gives a manifest's run, with what its decoded files say of it.
func Describe(m *manifest.Manifest, out artifact.Output) result.Run {
	run := m.Run
	run.Rows, run.FailedEvals, run.NewerSchema, run.Contradictions = out.Rows, out.FailedEvals, out.NewerSchema, out.Contradictions
	run.Problems = slices.Concat(run.Problems, out.Problems)
	unknown := m.UnknownResults(len(out.Points) > 0)
	if len(unknown) > 0 {
		run.Problems = append(run.Problems, fmt.Sprintf(
			"No reader takes %s with a name that suggests results, such as %s. If it holds rows, name it in --result-artifacts.",
			review.Plural(len(unknown), "artifact"), unknown[0]))
	}
	run.UnreadArtifacts = slices.Concat(unknown, out.Unrecognised)
	slices.Sort(run.UnreadArtifacts)
	run.UnreadArtifacts = slices.Compact(run.UnreadArtifacts)
	run.Incomplete = run.Incomplete || len(out.Unreadable) > 0 || !run.Finished()
	if len(out.Stats) > 0 {
		run.Stats = out.Stats
	}
	if log := out.Changelog; len(log.Entries) > 0 {
		run.Changelog, run.AppendOnly, run.EvalsOnly = log, log.AppendOnly(), log.EvalsOnly()
	}
	if !run.AppendOnly && slices.ContainsFunc(run.Changelog.Entries, func(e result.ChangelogEntry) bool { return e.AppendOnly }) {
		run.Problems = append(run.Problems, "The changelog mixes append-only entries with others, so the run replaces its curves.")
	}
	if run.EvalsOnly && len(out.Points) > 0 {
		run.Problems = append(run.Problems, "The changelog says evals-only, so the run's benchmark rows join no official curve.")
	}
	if n := m.ExpiredResults(); n > 0 && len(m.Extracts) == 0 {
		run.Expired = n
		run.Problems = append(run.Problems, fmt.Sprintf("%d of the run's result artifacts expired on GitHub before they were archived. "+
			"Re-run the workflow, import a saved copy, or mirror the published history.", n))
	}
	run.FailedJobs = m.FailedJobs()
	return run
}
