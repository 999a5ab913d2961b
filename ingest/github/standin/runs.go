package standin

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"
)

// Run is a workflow run. The zero Run is a completed, successful pull_request
// run of run-sweep.yml in Repo, created now.
type Run struct {
	ID                             int64
	Repo, HeadRepo                 string
	Title, Workflow, Event, Branch string
	SHA, Status, Conclusion, Actor string
	Attempt                        int
	CreatedAt                      time.Time
	StartedAt, UpdatedAt           time.Time
	// PR is the run's pull request, which is made if it does not exist and
	// gains the run's commit.
	PR int
	// Artifacts and Jobs are those of all attempts.
	Artifacts []Artifact
	Jobs      []Job
}

// Artifact is an upload. Data is served as it is, so a ZIP comes from Zip and
// any other bytes make an unzipped artifact.
type Artifact struct {
	ID   int64
	Name string
	Data []byte
	// CreatedAt defaults to the run's UpdatedAt.
	CreatedAt time.Time
	Expired   bool
	// NoDigest lists the artifact as old uploads are, without a digest.
	NoDigest bool
	// ListedSize, when set, is listed in place of the size of Data.
	ListedSize int64

	digest string
}

// Job is one attempt at a job. It defaults to a success in the run's current
// attempt.
type Job struct {
	ID                       int64
	Name, Status, Conclusion string
	Attempt                  int
	StartedAt, EndedAt       time.Time
	Log                      string
	LogExpired               bool
}

const completed = "completed"

// AddRun adds a run and returns it with its defaults filled in.
func (s *Server) AddRun(run Run) Run {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addRun(run)
}

func (s *Server) addRun(run Run) Run {
	if run.ID == 0 {
		run.ID = s.newID()
	}
	if run.CreatedAt.IsZero() {
		run.CreatedAt = s.tick()
	}
	fill(&run.Repo, Repo)
	fill(&run.Title, "Run Sweep")
	fill(&run.Workflow, "run-sweep.yml")
	fill(&run.Event, "pull_request")
	fill(&run.SHA, CommitSHA(run.ID))
	fill(&run.Actor, "contributor")
	fill(&run.Attempt, 1)
	fill(&run.StartedAt, run.CreatedAt)
	fill(&run.UpdatedAt, run.StartedAt)
	if run.PR != 0 {
		s.attachToPullRequest(&run)
	}
	fill(&run.HeadRepo, run.Repo)
	fill(&run.Branch, "feature")
	s.ensureRepo(run.Repo)
	return s.save(run.clone())
}

// save fills the defaults that a change may have left open, and keeps the run.
func (s *Server) save(run Run) Run {
	fillOutcome(&run.Status, &run.Conclusion)
	for i := range run.Artifacts {
		artifact := &run.Artifacts[i]
		fill(&artifact.ID, s.newID())
		fill(&artifact.CreatedAt, run.UpdatedAt)
		artifact.digest = fmt.Sprintf("sha256:%x", sha256.Sum256(artifact.Data))
	}
	for i := range run.Jobs {
		job := &run.Jobs[i]
		fill(&job.ID, s.newID())
		fill(&job.Attempt, run.Attempt)
		fill(&job.StartedAt, run.StartedAt)
		fillOutcome(&job.Status, &job.Conclusion)
		if job.Status == completed {
			fill(&job.EndedAt, run.UpdatedAt)
		}
	}
	s.runs[run.ID] = &run
	return run.clone()
}

// fillOutcome defaults to a success. Only what is completed has a conclusion.
func fillOutcome(status, conclusion *string) {
	fill(status, completed)
	if *status == completed {
		fill(conclusion, "success")
	} else {
		*conclusion = ""
	}
}

func (r Run) clone() Run {
	r.Artifacts = slices.Clone(r.Artifacts)
	r.Jobs = slices.Clone(r.Jobs)
	return r
}

func (s *Server) mustRun(id int64) *Run {
	run, ok := s.runs[id]
	if !ok {
		panic(fmt.Sprintf("standin: no run %d", id))
	}
	return run
}

// UpdateRun changes a run and moves its UpdatedAt on. What change adds gets
// defaults as in AddRun. It must not call the server.
func (s *Server) UpdateRun(id int64, change func(*Run)) Run {
	s.mu.Lock()
	defer s.mu.Unlock()
	run := s.mustRun(id).clone()
	run.UpdatedAt = later(s.tick(), run.UpdatedAt.Add(time.Second))
	change(&run)
	return s.save(run)
}

// Rerun starts a run's next attempt, a success unless change says otherwise.
// Earlier artifacts and jobs stay; change, which may be nil, appends new ones.
func (s *Server) Rerun(id int64, change func(*Run)) Run {
	return s.UpdateRun(id, func(run *Run) {
		run.Attempt++
		run.StartedAt = run.UpdatedAt
		run.Status = ""
		run.Conclusion = ""
		if change != nil {
			change(run)
		}
	})
}

// DeleteRun makes a run, its artifacts and its jobs answer 404.
func (s *Server) DeleteRun(id int64) { s.locked(func() { delete(s.runs, id) }) }

// ExpireArtifacts expires a run's artifacts with those names. With no name,
// all expire, and so do its logs.
func (s *Server) ExpireArtifacts(id int64, names ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	run := s.mustRun(id)
	all := len(names) == 0
	for i, artifact := range run.Artifacts {
		run.Artifacts[i].Expired = artifact.Expired || all || slices.Contains(names, artifact.Name)
	}
	for i, job := range run.Jobs {
		run.Jobs[i].LogExpired = job.LogExpired || all
	}
}

// CommitSHA makes up a commit's SHA from a number. A run's default is that of its ID.
func CommitSHA(n int64) string {
	sum := sha256.Sum256(fmt.Append(nil, "commit ", n))
	return fmt.Sprintf("%x", sum[:20])
}

// Official makes a run one that publishes: a push to main with a successful
// trigger-ingest job.
func Official(run Run) Run {
	run.Event, run.Branch = "push", "main"
	run.Jobs = append(slices.Clone(run.Jobs), Job{Name: "trigger-ingest"})
	return run
}

// Log writes lines as a job's log, each after a timestamp, a second apart.
func Log(start time.Time, lines ...string) string {
	var log []byte
	for i, line := range lines {
		log = start.Add(time.Duration(i)*time.Second).UTC().AppendFormat(log, "2006-01-02T15:04:05.0000000Z ")
		log = append(log, line+"\n"...)
	}
	return string(log)
}
