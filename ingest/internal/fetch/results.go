package fetch

import (
	"context"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/decode"
	"github.com/curvehouse/curvehouse/ingest/internal/manifest"
	"github.com/curvehouse/curvehouse/ingest/internal/merges"
	"github.com/curvehouse/curvehouse/store/result"
)

// getResults downloads the aggregates and, to spare the quota, per-job artifacts
// only where the aggregate cannot speak for them.
func (d *download) getResults(ctx context.Context) error {
	// A per-job row beats the aggregate's. So once one is archived, a later
	// upload of that job must be as well, or the stale row would win.
	wantsAll := map[artifact.Kind]bool{}
	for _, a := range d.Artifacts {
		if a.SHA256 != "" {
			wantsAll[artifact.Classify(a.Name)] = true
		}
	}
	merged := merges.EarlierAttempt(&d.Manifest, d.mergedAt)
	usable := func(a result.Artifact) bool {
		return (a.SHA256 != "" || !a.Expired && !d.tried[a.ID]) && (merged == 0 || a.Attempt <= merged)
	}
	wanted := func(a result.Artifact) bool {
		kind := artifact.Classify(a.Name)
		return kind == artifact.Changelog || kind == artifact.RunStats || a.Name == sourceIdentityArtifact ||
			manifest.HoldsResults(a) && (wantsAll[kind] || !d.Covers(a, usable))
	}
	if err := d.get(ctx, wanted); err != nil {
		return err
	}

	out, err := d.decodeArchived(ctx)
	if err != nil {
		return err
	}
	damaged := len(out.Unreadable) > 0
	d.bundle, d.changelog = out.Reuse, out.Changelog
	d.rowless = out.Rows.Read == 0 && !damaged
	rows := rowsByKind(out)
	if damaged || out.Conflicts || d.leavesOutPoints(out, rows[artifact.Aggregate]) {
		wantsAll[artifact.JobResult] = true
	}
	if damaged || out.EvalConflicts || len(out.Evals) == 0 || rows[artifact.EvalAggregate] < d.countJobs(artifact.EvalJob) {
		wantsAll[artifact.EvalJob] = true
	}
	d.forgetUnreadable(out.Unreadable)
	if err := d.get(ctx, wanted); err != nil {
		return err
	}
	hasResults := slices.ContainsFunc(d.Artifacts, func(a result.Artifact) bool { return a.SHA256 != "" && manifest.HoldsResults(a) })
	if len(d.faults) > 0 && !hasResults {
		return d.faults[0]
	}
	return nil
}

func (d *download) decodeArchived(ctx context.Context) (artifact.Output, error) {
	d.fetcher.unpacking.Lock()
	defer d.fetcher.unpacking.Unlock()
	decoder := decode.Decoder{Batch: d.batch, Catalog: d.fetcher.Journal.View().Catalog()}
	return decoder.Files(ctx, &d.Manifest, d.Artifacts)
}

// leavesOutPoints reports whether the aggregate gave no point, fewer rows than
// there are jobs, or none of the agentic jobs' rows.
func (d *download) leavesOutPoints(out artifact.Output, aggregateRows int) bool {
	if len(out.Points) == 0 || aggregateRows < d.countJobs(artifact.JobResult) {
		return true
	}
	ranAgentic := slices.ContainsFunc(d.Artifacts, func(a result.Artifact) bool { return artifact.IsAgenticResult(a.Name) })
	return ranAgentic && !slices.ContainsFunc(out.Points, func(p result.Point) bool { return p.Agentic() })
}

// forgetUnreadable has the artifacts that some problems name downloaded again.
// Without a digest, unreadable bytes may have been damaged on the way.
func (d *download) forgetUnreadable(problems []string) {
	for i, a := range d.Artifacts {
		if a.ID == 0 || a.SHA256 == d.digests[a.ID] || a.Expired || d.tried[a.ID] {
			continue
		}
		if slices.ContainsFunc(problems, func(problem string) bool { return strings.Contains(problem, a.Name) }) {
			d.Artifacts[i].SHA256 = ""
		}
	}
}

// rowsByKind counts the rows read from each kind of artifact. Of several uploads
// with one name, the fullest counts.
func rowsByKind(out artifact.Output) map[artifact.Kind]int {
	read := map[result.Source]bool{}
	for i := range out.Points {
		read[out.Points[i].Source] = true
	}
	for i := range out.Evals {
		read[out.Evals[i].Source] = true
	}
	for _, row := range out.Skipped {
		read[row.Source] = true
	}
	rows := map[result.Source]int{}
	fullest := map[string]int{}
	for source := range read {
		upload := result.Source{SHA256: source.SHA256, Artifact: source.Artifact, Attempt: source.Attempt}
		rows[upload]++
		fullest[source.Artifact] = max(fullest[source.Artifact], rows[upload])
	}
	byKind := map[artifact.Kind]int{}
	for name, n := range fullest {
		byKind[artifact.Classify(name)] += n
	}
	return byKind
}

// countJobs counts the jobs that uploaded an artifact of a kind.
func (d *download) countJobs(kind artifact.Kind) int {
	jobs := map[string]bool{}
	for _, a := range d.Artifacts {
		if artifact.Classify(a.Name) == kind {
			jobs[a.Name] = true
		}
	}
	return len(jobs)
}

// ranBenchmarks reports whether the run has, or may have had, results of its own.
func (d *download) ranBenchmarks() bool {
	return d.bundle == nil && slices.ContainsFunc(d.Artifacts, func(a result.Artifact) bool {
		kind := artifact.Classify(a.Name)
		emptyAggregate := d.rowless && a.SHA256 != "" && (kind == artifact.Aggregate || kind == artifact.EvalAggregate)
		return manifest.HoldsResults(a) && kind != artifact.Bundle && !emptyAggregate
	})
}

// holdsOnlyVideo reports whether a sweep ran video benchmarks, which are not ours to show, and no others.
func (d *download) holdsOnlyVideo() bool {
	if d.ranBenchmarks() || d.Uploaded(artifact.Bundle) || len(d.UnknownResults(false)) > 0 {
		return false
	}
	return slices.ContainsFunc(d.Artifacts, func(a result.Artifact) bool {
		return a.Name == "video-sweep-manifest" || strings.HasPrefix(a.Name, "h3-results-")
	})
}
