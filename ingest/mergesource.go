package ingest

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

const maxMergeLogBytes = 32 << 20

var (
	// Only JSON at the start of a line counts, as a log also quotes text that a PR's author wrote.
	sourceInLog  = regexp.MustCompile(`(?m)^(?:\S+Z )?[ \t]*(?:\{.*)?"reuse-source-run-id":\s*"(\d*)"`)
	reuseCommand = regexp.MustCompile(`(?m)^[ \t]*(?:/reuse-sweep-run(?:[ \t]+(\d+))?|(/use)[ \t]+(\d+))[ \t\r]*$`)
)

// sourceOf gives the run that a merge run reuses, or says why it needs none.
// Both are empty if its log says that it reuses none.
func (in *Ingester) sourceOf(ctx context.Context, merge *download, hint string) (reuse, error) {
	if merge.reuse != nil {
		return reuse{SourceID: merge.reuse.SourceRunID}, nil
	}
	if merge.changelog.OnlyRetires() {
		return reuse{Needless: "it only retires configurations"}, nil
	}
	log := in.readMergeLog(ctx, merge)
	if log.namesSource {
		return reuse{SourceID: log.source}, nil
	}
	if hint != "" && hint != merge.Run.ID {
		// A dispatch may name the sweep, but never lets another kind of run past the policy.
		run, err := in.locate(ctx, hint, merge.run.Repo)
		if err == nil && !in.policy.isSweep(run) {
			err = refuse(ErrInvalid, "the dispatch names run %s, which is not a pull request's sweep", hint)
		}
		return reuse{SourceID: hint}, err
	}
	noEntries := reuse{Needless: "it adds no changelog entry"}
	lacksChangelog := merge.hasIngestJob() && !merge.uploaded(artifact.Changelog)
	if lacksChangelog && log.read && log.fault == nil {
		return noEntries, nil
	}
	source, err := in.sourceFromComments(ctx, merge)
	switch {
	case err != nil && log.fault != nil:
		err = log.fault // the log may yet answer
	case lacksChangelog && errors.Is(err, store.ErrNotFound):
		return noEntries, nil
	}
	return reuse{SourceID: source}, err
}

func (m *manifest) hasIngestJob() bool { return len(jobsNamed(m.Jobs, ingestJob)) > 0 }

func (m *manifest) uploaded(kind artifact.Kind) bool {
	return slices.ContainsFunc(m.Artifacts, func(a result.Artifact) bool { return artifact.Classify(a.Name) == kind })
}

// mergeLog is what the log of the job that chose the sweep says.
type mergeLog struct {
	read, namesSource bool
	// source is empty where the log says that no sweep is reused.
	source string
	// fault is set if a log could not be read, and may be later.
	fault error
}

func (in *Ingester) readMergeLog(ctx context.Context, merge *download) (log mergeLog) {
	jobs := jobsNamed(merge.Jobs, ingestJob, "setup")
	slices.SortStableFunc(jobs, func(a, b result.Job) int { return b.Attempt - a.Attempt })
	for _, job := range jobs {
		if !succeeded(job) {
			continue
		}
		text, _, err := in.opts.GitHub.JobLog(ctx, merge.run.Repo, job.ID, maxMergeLogBytes)
		if matches := sourceInLog.FindAllSubmatch(text, -1); len(matches) > 0 {
			return mergeLog{read: true, namesSource: true, source: string(matches[len(matches)-1][1])}
		}
		if err == nil {
			log.read = true
		} else if !errors.Is(err, github.ErrExpired) && !errors.Is(err, github.ErrNotFound) {
			log.fault = err
		}
	}
	return log
}

// chosenAt is when a merge run chose its sweep: at its start, unless its ingest
// job was run again, as it is after a forgotten /use.
func chosenAt(createdAt time.Time, jobs []result.Job) time.Time {
	at := createdAt
	for _, job := range jobsNamed(jobs, ingestJob) {
		if job.Attempt > 1 && succeeded(job) && job.StartedAt.After(at) {
			at = job.StartedAt
		}
	}
	return at
}

// sweepChoice is a maintainer's command to reuse a sweep.
type sweepChoice struct {
	// runID is empty for the newest sweep that succeeded.
	runID string
	// anyPR admits a sweep of another pull request.
	anyPR bool
}

// sourceFromComments follows the command on the merged pull request.
func (in *Ingester) sourceFromComments(ctx context.Context, merge *download) (string, error) {
	repo, at := merge.run.Repo, merge.merging().at
	pulls, err := in.opts.GitHub.PullRequestsOfCommit(ctx, repo, merge.run.SHA)
	if err != nil && !errors.Is(err, github.ErrNotFound) {
		return "", err
	}
	if len(pulls) != 1 {
		return "", refuse(store.ErrNotFound, "its log names no source, and its commit belongs to %d pull requests, not one", len(pulls))
	}
	choice, err := in.lastChoice(ctx, merge, pulls[0].Number)
	if err != nil {
		return "", err
	}
	sweeps, err := in.chosenSweeps(ctx, repo, pulls[0], choice)
	if err != nil {
		return "", err
	}
	for _, sweep := range sweeps {
		if sweep.CreatedAt.After(at) {
			continue
		}
		// A named sweep is taken as the log's would be, whatever it holds.
		ok := choice.runID != "" && choice.anyPR
		if !ok {
			ok, err = in.mayHaveResults(ctx, sweep)
		}
		if ok || err != nil {
			return strconv.FormatInt(sweep.ID, 10), err
		}
	}
	return "", refuse(store.ErrNotFound, "PR %d has no successful sweep with results from before the merge", pulls[0].Number)
}

// lastChoice gives the newest command from before the merge whose author may give one.
func (in *Ingester) lastChoice(ctx context.Context, merge *download, pr int) (sweepChoice, error) {
	comments, err := in.opts.GitHub.Comments(ctx, merge.run.Repo, pr)
	if err != nil {
		return sweepChoice{}, err
	}
	slices.SortStableFunc(comments, func(a, b github.Comment) int { return a.CreatedAt.Compare(b.CreatedAt) })
	for _, comment := range slices.Backward(comments) {
		matches := reuseCommand.FindAllStringSubmatch(comment.Body, -1)
		if len(matches) == 0 || comment.CreatedAt.After(merge.merging().at) {
			continue
		}
		last := matches[len(matches)-1]
		// Before /use and the ingest job, association decided, and only a PR's own sweeps counted.
		current := last[2] != "" || merge.hasIngestJob()
		allowed := slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, comment.Association)
		if current {
			allowed, err = in.opts.GitHub.CanWrite(ctx, merge.run.Repo, comment.Author)
		}
		if allowed || err != nil {
			return sweepChoice{runID: last[1] + last[3], anyPR: current}, err
		}
	}
	return sweepChoice{}, refuse(store.ErrNotFound, "its log names no source, and PR %d has no /use or /reuse-sweep-run from a maintainer", pr)
}

func (in *Ingester) chosenSweeps(ctx context.Context, repo string, pr github.PullRequest, choice sweepChoice) ([]github.Run, error) {
	switch {
	case choice.runID == "":
		sweeps, err := in.sweepsOf(ctx, repo, pr)
		return slices.DeleteFunc(sweeps, func(run github.Run) bool { return run.Conclusion != "success" }), err
	case choice.anyPR:
		sweep, err := in.namedSweep(ctx, repo, choice.runID)
		return []github.Run{sweep}, err
	}
	sweep, err := in.namedSweepOf(ctx, repo, choice.runID, pr)
	return []github.Run{sweep}, err
}
