package query

import (
	"context"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
)

// Kept says what evidence a run has, and where that is.
type Kept struct {
	Jobs []diagnosis.Job
	// These count its files.
	Archived, OnGitHub, Expired int
	// Keeping says that those on GitHub are being archived unasked.
	Keeping bool
}

func keptOf(ctx context.Context, source Source, run *result.Run) (Kept, error) {
	jobs, err := source.Evidence.Jobs(ctx, run)
	kept := KeptOf(jobs...)
	kept.Keeping = source.Evidence.Keeps() && (run.State == result.Staged || run.State == result.Official)
	return kept, err
}

// KeptOf counts the files of some jobs.
func KeptOf(jobs ...diagnosis.Job) Kept {
	kept := Kept{Jobs: jobs}
	counted := map[result.Artifact]bool{}
	for _, job := range jobs {
		for _, a := range job.Artifacts {
			switch {
			case counted[a]:
			case a.SHA256 != "":
				kept.Archived++
			case a.Expired:
				kept.Expired++
			default:
				kept.OnGitHub++
			}
			counted[a] = true
		}
	}
	return kept
}

// RunEvidence is the result behind /runs/{id}/evidence.
type RunEvidence struct {
	Catalog *catalog.Catalog
	// Link holds the search, the panel that the jobs' links lead to, and the page.
	Link link.Query
	Run  *result.Run
	Kept Kept
	// Jobs are one page of the Matching jobs, which have a file whose name holds the search. Those without a point come first.
	Jobs     []diagnosis.Job
	Matching int
	Paging   Paging
}

// AskRunEvidence lists the jobs of a run that left evidence.
func AskRunEvidence(ctx context.Context, source Source, id string, q link.Query) (*RunEvidence, error) {
	const jobsPerPage = 200
	run, err := FindResults(source.View, id)
	if err != nil {
		return nil, err
	}
	r := &RunEvidence{Catalog: source.View.Catalog(), Link: link.Query{Search: q.Search, PageNumber: q.PageNumber}, Run: run}
	if _, ok := FindPanel(q.Panel); ok {
		r.Link.Panel = q.Panel
	}
	if r.Kept, err = keptOf(ctx, source, run); err != nil {
		return nil, err
	}
	matches := func(a result.Artifact) bool {
		return strings.Contains(strings.ToLower(a.Name), strings.ToLower(q.Search))
	}
	jobs := lists.Keep(r.Kept.Jobs, func(job diagnosis.Job) bool { return slices.ContainsFunc(job.Artifacts, matches) })
	slices.SortStableFunc(jobs, func(a, b diagnosis.Job) int { return lists.FalseFirst(!a.Pointless, !b.Pointless) })
	r.Matching = len(jobs)
	r.Jobs, r.Paging = paged(jobs, jobsPerPage, q.PageNumber)
	return r, nil
}
