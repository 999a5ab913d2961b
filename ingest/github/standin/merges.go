package standin

import (
	"fmt"
	"slices"
)

// Merge describes the run of a merge that reuses a pull request's sweep.
type Merge struct {
	// Run may set any field. Its artifacts default to the source's changelog.
	Run Run
	// Source is the ID of the reused run. A Merge Ingest run may have none.
	Source int64
	// OmitLogLine leaves the source out of the job's log, so that only a
	// comment, added before, can tell it.
	OmitLogLine bool
	// PR is the pull request that is marked merged, by default the source's.
	PR int
}

// AddMergeRun adds an official run of run-sweep.yml with only a changelog and
// skipped benchmarks, as merges made until September 2026.
func (s *Server) AddMergeRun(merge Merge) Run {
	s.mu.Lock()
	defer s.mu.Unlock()
	run, log := s.startMerge(&merge)
	run.Jobs = append([]Job{
		{Name: "setup", Log: log},
		{Name: "single-node 8k1k", Conclusion: "skipped"},
		{Name: "agentic", Conclusion: "skipped"},
	}, run.Jobs...)
	return s.finishMerge(Official(run), merge.PR)
}

// AddMergeIngestRun adds a run of merge-ingest.yml, as merges have made since.
// Its one job ends as the run does.
func (s *Server) AddMergeIngestRun(merge Merge) Run {
	s.mu.Lock()
	defer s.mu.Unlock()
	run, log := s.startMerge(&merge)
	fill(&run.Workflow, "merge-ingest.yml")
	run.Event = "push"
	run.Branch = "main"
	run.Title = "Merge Ingest - " + run.Title
	run.Jobs = append([]Job{{Name: "ingest", Status: run.Status, Conclusion: run.Conclusion, Log: log}}, run.Jobs...)
	return s.finishMerge(run, merge.PR)
}

// startMerge fills a merge's defaults from its source, and writes the log that names it.
func (s *Server) startMerge(merge *Merge) (run Run, log string) {
	run = merge.Run
	source := &Run{Title: "Update the changelog"}
	if merge.Source != 0 {
		source = s.mustRun(merge.Source)
	}
	fill(&run.Repo, source.Repo)
	fill(&run.Title, source.Title)
	fill(&merge.PR, source.PR)
	if run.Artifacts == nil {
		run.Artifacts = []Artifact{Changelog()}
		for _, artifact := range source.Artifacts {
			if artifact.Name == changelogName {
				run.Artifacts[0].Data = artifact.Data
			}
		}
	}
	lines := []string{"Reading perf-changelog.yaml", "{"}
	if merge.Source != 0 && !merge.OmitLogLine {
		lines = append(lines, `  "reuse-enabled": "true",`, fmt.Sprintf(`  "reuse-source-run-id": "%d",`, source.ID))
	}
	return run, Log(later(run.CreatedAt, source.UpdatedAt), append(lines, `  "search-space-config": []`, "}")...)
}

func (s *Server) finishMerge(run Run, number int) Run {
	run = s.addRun(run)
	if pr, ok := s.pulls[number]; ok {
		pr.MergeSHA, pr.MergedAt = run.SHA, run.CreatedAt
	}
	return run
}

// ForkSweep makes a run the sweep of a fork's pull request. A maintainer starts
// that on main, so only its title and an artifact say what it tested.
func ForkSweep(run Run, pr int, headSHA string) Run {
	run.Workflow = "e2e-tests.yml"
	run.Event = "workflow_dispatch"
	run.Branch = "main"
	run.PR = 0
	run.Title = fmt.Sprintf("e2e Test - External PR #%d @ %.12s", pr, headSHA)
	identity := marshal(struct {
		PR       int    `json:"pr_number"`
		HeadSHA  string `json:"head_sha"`
		MergeSHA string `json:"merge_sha"`
	}{PR: pr, HeadSHA: headSHA, MergeSHA: CommitSHA(int64(-pr))})
	run.Artifacts = append(slices.Clone(run.Artifacts), Zipped("source-identity", "source_identity.json", identity))
	return run
}
