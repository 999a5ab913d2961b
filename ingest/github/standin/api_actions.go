package standin

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"
)

const (
	searchCap = 1000
	retention = 90 * 24 * time.Hour
)

func (s *Server) getRepo(_ *http.Request, repo string) answer {
	return respond(http.StatusOK, s.wireRepo(repo))
}

func (s *Server) onRun(handle func(*http.Request, *Run) answer) endpoint {
	return func(r *http.Request, repo string) answer {
		if run, ok := s.runs[pathID(r)]; ok && strings.EqualFold(run.Repo, repo) {
			return handle(r, run)
		}
		return notFound()
	}
}

func (s *Server) getRun(_ *http.Request, run *Run) answer {
	return respond(http.StatusOK, s.wireRun(run))
}

// runsOf gives a repository's runs, newest first.
func (s *Server) runsOf(repo string) []*Run {
	var runs []*Run
	for _, run := range s.runs {
		if strings.EqualFold(run.Repo, repo) {
			runs = append(runs, run)
		}
	}
	slices.SortFunc(runs, func(a, b *Run) int { return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(b.ID, a.ID)) })
	return runs
}

func (s *Server) listRuns(r *http.Request, repo string) answer {
	runs := s.runsOf(repo)
	if workflow := r.PathValue("workflow"); workflow != "" {
		// A workflow exists once it has a run.
		runs = slices.DeleteFunc(runs, func(run *Run) bool { return run.Workflow != workflow })
		if len(runs) == 0 {
			return notFound()
		}
	}
	query := r.URL.Query()
	branch, event, created := query.Get("branch"), query.Get("event"), query.Get("created")
	from, to, err := parseCreated(created)
	if err != nil {
		return refusal(http.StatusUnprocessableEntity, err.Error())
	}
	runs = slices.DeleteFunc(runs, func(run *Run) bool {
		at := run.CreatedAt.Truncate(time.Second)
		return branch != "" && run.Branch != branch || event != "" && run.Event != event ||
			at.Before(from) || !to.IsZero() && at.After(to)
	})
	total := len(runs)
	if branch+event+created != "" {
		runs = runs[:min(total, searchCap)]
	}
	return paged(r, runs, s.wireRun, func(page []*gh.WorkflowRun) any {
		return gh.WorkflowRuns{TotalCount: &total, WorkflowRuns: page}
	})
}

// parseCreated reads >=A, <=B and A..B, of instants or whole days.
func parseCreated(text string) (from, to time.Time, err error) {
	first, last, isRange := strings.Cut(text, "..")
	switch {
	case isRange:
	case strings.HasPrefix(text, ">="):
		first, last = text[2:], ""
	case strings.HasPrefix(text, "<="):
		first, last = "", text[2:]
	default:
		last = first
	}
	from, err = parseBound(first, "T00:00:00Z")
	if err == nil {
		to, err = parseBound(last, "T23:59:59Z")
	}
	return from, to, err
}

func parseBound(text, timeOfDay string) (time.Time, error) {
	if text == "" || text == "*" {
		return time.Time{}, nil
	}
	if len(text) == len(time.DateOnly) {
		text += timeOfDay
	}
	return time.Parse(time.RFC3339, text)
}

func listJobs(r *http.Request, run *Run) answer {
	jobs := run.Jobs
	if r.URL.Query().Get("filter") != "all" {
		jobs = slices.DeleteFunc(slices.Clone(jobs), func(job Job) bool { return job.Attempt != run.Attempt })
	}
	return paged(r, jobs, run.wireJob, func(page []*gh.WorkflowJob) any {
		return gh.Jobs{TotalCount: new(len(jobs)), Jobs: page}
	})
}

func listArtifacts(r *http.Request, run *Run) answer {
	newestFirst := slices.Clone(run.Artifacts)
	slices.Reverse(newestFirst)
	return paged(r, newestFirst, run.wireArtifact, func(page []*gh.Artifact) any {
		return gh.ArtifactList{TotalCount: new(int64(len(newestFirst))), Artifacts: page}
	})
}

func (s *Server) downloadArtifact(r *http.Request, repo string) answer {
	id := pathID(r)
	for _, run := range s.runsOf(repo) {
		if i := slices.IndexFunc(run.Artifacts, func(a Artifact) bool { return a.ID == id }); i >= 0 {
			return s.redirect(run.Artifacts[i].Name, run.Artifacts[i].Data, run.Artifacts[i].Expired)
		}
	}
	return notFound()
}

func (s *Server) downloadLog(r *http.Request, repo string) answer {
	id := pathID(r)
	for _, run := range s.runsOf(repo) {
		if i := slices.IndexFunc(run.Jobs, func(job Job) bool { return job.ID == id }); i >= 0 {
			return s.redirect("log", []byte(run.Jobs[i].Log), run.Jobs[i].LogExpired)
		}
	}
	return notFound()
}

func (s *Server) wireRepo(repo string) *gh.Repository {
	key := strings.ToLower(repo)
	return &gh.Repository{ID: new(int64(crc32.ChecksumIEEE([]byte(key)))), FullName: &repo, Private: new(s.private[key])}
}

func (r *Run) url() string { return fmt.Sprintf("https://github.com/%s/actions/runs/%d", r.Repo, r.ID) }

func (s *Server) wireRun(run *Run) *gh.WorkflowRun {
	wire := &gh.WorkflowRun{
		ID:             &run.ID,
		Name:           new("Run Sweep"),
		DisplayTitle:   &run.Title,
		Path:           new(".github/workflows/" + run.Workflow),
		Event:          &run.Event,
		HeadBranch:     &run.Branch,
		HeadSHA:        &run.SHA,
		Status:         &run.Status,
		Conclusion:     optional(run.Conclusion),
		RunAttempt:     &run.Attempt,
		HTMLURL:        new(run.url()),
		Actor:          &gh.User{Login: &run.Actor},
		CreatedAt:      timestamp(run.CreatedAt),
		RunStartedAt:   timestamp(run.StartedAt),
		UpdatedAt:      timestamp(run.UpdatedAt),
		Repository:     s.wireRepo(run.Repo),
		HeadRepository: s.wireRepo(run.HeadRepo),
	}
	// GitHub lists only open pull requests, and none for a fork.
	if pr, ok := s.pulls[run.PR]; ok && pr.MergeSHA == "" && run.HeadRepo == run.Repo {
		wire.PullRequests = []*gh.PullRequest{{Number: &pr.Number, Base: &gh.PullRequestBranch{Repo: s.wireRepo(pr.Repo)}}}
	}
	return wire
}

func (r *Run) wireJob(job Job) *gh.WorkflowJob {
	return &gh.WorkflowJob{
		ID:          &job.ID,
		RunID:       &r.ID,
		RunAttempt:  new(int64(job.Attempt)),
		Name:        &job.Name,
		Status:      &job.Status,
		Conclusion:  optional(job.Conclusion),
		HTMLURL:     new(fmt.Sprintf("%s/job/%d", r.url(), job.ID)),
		StartedAt:   timestamp(job.StartedAt),
		CompletedAt: timestamp(job.EndedAt),
	}
}

func (r *Run) wireArtifact(artifact Artifact) *gh.Artifact {
	wire := &gh.Artifact{
		ID:          &artifact.ID,
		Name:        &artifact.Name,
		SizeInBytes: new(cmp.Or(artifact.ListedSize, int64(len(artifact.Data)))),
		Expired:     &artifact.Expired,
		CreatedAt:   timestamp(artifact.CreatedAt),
		UpdatedAt:   timestamp(artifact.CreatedAt),
		ExpiresAt:   timestamp(artifact.CreatedAt.Add(retention)),
		WorkflowRun: &gh.ArtifactWorkflowRun{ID: &r.ID, HeadBranch: &r.Branch, HeadSHA: &r.SHA},
	}
	if !artifact.NoDigest {
		wire.Digest = &artifact.digest
	}
	return wire
}

func timestamp(t time.Time) *gh.Timestamp {
	if t.IsZero() {
		return nil
	}
	return &gh.Timestamp{Time: t.UTC().Truncate(time.Second)}
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
