package artifact

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
)

// ServerLogsOf gives the server logs of the job that measured a point, best
// first. It gives none rather than one that may be another job's, as for a row
// from an aggregate whose job's name is cut: [JobResultsOf] helps to find that job.
func ServerLogsOf(p *result.Point, all []result.Artifact, c *catalog.Catalog) []result.Artifact {
	var logs []result.Artifact
	for _, j := range NewJobIndex(result.Detail{Artifacts: all}, nil, c).candidates(p) {
		for _, f := range j.files {
			if f.at.kind == ServerLogs {
				logs = append(logs, f.Artifact)
			}
		}
	}
	slices.SortStableFunc(logs, func(a, b result.Artifact) int { return compareUploads(&a, &b) })
	return logs
}

// JobResultsOf gives the per-job artifacts that may hold a point which was read
// from an aggregate, likeliest first. The one that does names the point's siblings.
func JobResultsOf(p *result.Point, all []result.Artifact, c *catalog.Catalog) []result.Artifact {
	if Classify(p.Source.Artifact) != Aggregate {
		return nil
	}
	found := siblings(p.Source, false, all, func(at place, a *result.Artifact) bool {
		return a.ID != 0 && at.kind == JobResult && obtainable(*a)
	})
	unlikely := map[string]int{}
	for _, a := range found {
		_, stem := splitArtifactName(a.Name)
		unlikely[a.Name] = mismatches(stem, p, c)
	}
	slices.SortStableFunc(found, func(a, b result.Artifact) int { return unlikely[a.Name] - unlikely[b.Name] })
	return found
}

func obtainable(a result.Artifact) bool { return a.SHA256 != "" || !a.Expired }

// auditedJob gives the job's name where the row's power audit records it,
// perhaps with more after it. Nothing else can confirm a name that was cut.
func auditedJob(p *result.Point) string {
	for _, fact := range p.Facts {
		if name, found := strings.CutPrefix(fact.Value, "power_validation_"); found && fact.Name == "power_audit_source" {
			return strings.TrimSuffix(name, ".json")
		}
	}
	return ""
}

// SampleArtifactsOf gives the artifacts or imported files that may hold an
// eval's samples, best first. It gives none that may be another job's.
func SampleArtifactsOf(e *result.Eval, all []result.Artifact, c *catalog.Catalog) []result.Artifact {
	ownJob := Classify(e.Source.Artifact) == EvalJob
	var origin *result.Artifact
	if at := slices.IndexFunc(all, func(a result.Artifact) bool { return isOrigin(&a, e.Source) }); at >= 0 {
		origin = &all[at]
	}
	namedJob := jobOfResultFile(e.ResultFile)
	if namedJob == "" && e.ResultFile != "" {
		namedJob = onlyEvalJob(all) // the collector unpacks a lone artifact without its folder
	}
	return siblings(e.Source, ownJob, all, func(at place, a *result.Artifact) bool {
		switch {
		case a.ID == 0 && !at.isZip() && !holdsSamplesOf(at, e):
			return false
		case at.kind == EvalJob && ownJob:
			return at.artifact == e.Source.Artifact
		case at.kind == EvalJob && namedJob != "":
			return at.artifact == namedJob
		case at.kind == EvalJob:
			_, name := splitArtifactName(at.artifact)
			j, parsed := parseJob(name)
			return parsed && j.evaluated(e, c)
		case origin == nil:
			return false
		case isOrigin(a, e.Source):
			return at.kind == Other && at.isZip() || at.kind == Bundle
		}
		return a.ID == 0 && at.hasPrefix("samples") && path.Dir(a.Name) == path.Dir(origin.Name)
	})
}

// jobOfResultFile gives the name of the eval artifact in an aggregate's path, or "".
func jobOfResultFile(file string) string {
	for _, folder := range slices.Backward(strings.Split(path.Dir(file), "/")) {
		// The collector's own folder only looks like one.
		if Classify(folder) == EvalJob && folder != "eval_results" {
			return folder
		}
	}
	return ""
}

// onlyEvalJob gives the name of a run's one eval artifact, or "" unless there is just one.
func onlyEvalJob(all []result.Artifact) (name string) {
	for _, a := range all {
		at := placeOf(a.ID, a.Name)
		if at.kind != EvalJob {
			continue
		}
		if name != "" && name != at.artifact {
			return ""
		}
		name = at.artifact
	}
	return name
}

func isOrigin(a *result.Artifact, source result.Source) bool {
	return a.ID == 0 && a.Name == source.File || a.SHA256 == source.SHA256 && (a.SHA256 != "" || a.Name == source.Artifact)
}

// isOtherAttempt knows that a row from its job's own upload is of that attempt,
// and one from an aggregate of the aggregate's or an earlier one.
func isOtherAttempt(source result.Source, ownUpload bool, attempt int) bool {
	return source.Attempt > 0 && (attempt > source.Attempt || ownUpload && attempt > 0 && attempt < source.Attempt)
}

// siblings picks among a run's artifacts and leaves out other attempts.
func siblings(source result.Source, ownUpload bool, all []result.Artifact, belongs func(place, *result.Artifact) bool) []result.Artifact {
	var found []result.Artifact
	var origin result.Artifact
	for _, a := range all {
		if isOrigin(&a, source) {
			origin = a
		}
		if at := placeOf(a.ID, a.Name); !isOtherAttempt(source, ownUpload, a.Attempt) && !at.clutter && belongs(at, &a) {
			found = append(found, a)
		}
	}
	slices.SortFunc(found, func(a, b result.Artifact) int {
		nearer := 0
		if ownUpload && !origin.CreatedAt.IsZero() {
			nearer = cmp.Compare(a.CreatedAt.Sub(origin.CreatedAt).Abs(), b.CreatedAt.Sub(origin.CreatedAt).Abs())
		}
		if a.ID == 0 && b.ID == 0 {
			return cmp.Compare(b.Name, a.Name) // names hold the time; a copied file's own says nothing
		}
		return cmp.Or(nearer, compareUploads(&a, &b))
	})
	return found
}
