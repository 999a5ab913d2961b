package ingest

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

var (
	sourceInLog  = regexp.MustCompile(`"reuse-source-run-id":\s*"(\d*)"`)
	reuseCommand = regexp.MustCompile(`(?m)^[ \t]*/reuse-sweep-run(?:[ \t]+(\d+))?[ \t\r]*$`)
)

// reusedSweep is the pull-request run whose results a merge run publishes.
type reusedSweep struct {
	reuse
	// source is nil when GitHub no longer has the run.
	source *download
	dating dating
}

// findReusedSweep gives nil for an official run that ran its own benchmarks.
// Not finding the source is no error: the merge run then carries an alert.
func (in *Ingester) findReusedSweep(ctx context.Context, merge *download, hint string) (*reusedSweep, error) {
	if merge.ranBenchmarks() {
		return nil, nil
	}
	l, err := in.ledger(ctx, merge.Run.ID)
	if err != nil {
		return nil, err
	}
	sweep := &reusedSweep{reuse: reuse{SourceID: l.Reuse.SourceID}}
	if sweep.SourceID != "" {
		return nil, nil // published already, and so pinned
	}
	if sweep.SourceID, err = in.sourceOf(ctx, merge, hint); err == nil && sweep.SourceID != "" {
		err = sweep.load(ctx, merge)
	}
	var limited *github.RateLimitError
	if errors.As(err, &limited) || ctx.Err() != nil {
		return nil, errors.Join(err, ctx.Err())
	}
	if err != nil {
		sweep.reuse = reuse{
			Retry:   !errors.Is(err, store.ErrNotFound) && !errors.Is(err, ErrInvalid),
			Trouble: fmt.Sprintf("This official run gave no rows, and the sweep that it reuses could not be published: %v. Name it with `curvehouse publish RUN --merge-run %s`.", err, merge.Run.ID),
		}
	}
	return sweep, nil
}

// sourceOf gives the run that a merge run reuses, or "" if it says it reuses none.
func (in *Ingester) sourceOf(ctx context.Context, merge *download, hint string) (string, error) {
	if merge.reuse != nil {
		return merge.reuse.SourceRunID, nil
	}
	var logFault error
	for _, job := range slices.Backward(merge.Jobs) {
		if !isJob(job, "setup") {
			continue
		}
		log, _, err := in.opts.GitHub.JobLog(ctx, merge.run.Repo, job.ID, maxSetupLogBytes)
		if matches := sourceInLog.FindAllSubmatch(log, -1); len(matches) > 0 {
			return string(matches[len(matches)-1][1]), nil
		}
		if err != nil && !errors.Is(err, github.ErrExpired) && !errors.Is(err, github.ErrNotFound) {
			logFault = err
		}
	}
	if hint != "" && hint != merge.Run.ID {
		// A dispatch may name the sweep, but never lets another kind of run past the policy.
		run, err := in.locate(ctx, hint, merge.run.Repo)
		if err == nil && !in.isSweep(run) {
			err = refuse(ErrInvalid, "the dispatch names run %s, which is not a pull request's sweep", hint)
		}
		return hint, err
	}
	source, err := in.sourceFromComments(ctx, merge.run)
	if err != nil && logFault != nil {
		err = logFault // the log may yet answer
	}
	return source, err
}

const maxSetupLogBytes = 32 << 20

// sourceFromComments follows the last /reuse-sweep-run that a maintainer wrote
// on the merged pull request before the merge.
func (in *Ingester) sourceFromComments(ctx context.Context, merge github.Run) (string, error) {
	pulls, err := in.opts.GitHub.PullRequestsOfCommit(ctx, merge.Repo, merge.SHA)
	if err != nil && !errors.Is(err, github.ErrNotFound) {
		return "", err
	}
	if len(pulls) != 1 {
		return "", refuse(store.ErrNotFound, "its setup log names no source, and its commit belongs to %d pull requests, not one", len(pulls))
	}
	comments, err := in.opts.GitHub.Comments(ctx, merge.Repo, pulls[0].Number)
	if err != nil {
		return "", err
	}
	var command []string
	for _, comment := range comments {
		if !comment.CreatedAt.After(merge.CreatedAt) && slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, comment.Association) {
			for _, match := range reuseCommand.FindAllStringSubmatch(comment.Body, -1) {
				command = match
			}
		}
	}
	if command == nil {
		return "", refuse(store.ErrNotFound, "its setup log names no source, and PR %d has no /reuse-sweep-run from a maintainer", pulls[0].Number)
	}
	sweeps, err := in.sweepsOf(ctx, merge.Repo, pulls[0], command[1])
	if err != nil {
		return "", err
	}
	for _, sweep := range sweeps {
		if sweep.CreatedAt.After(merge.CreatedAt) || command[1] == "" && sweep.Conclusion != "success" {
			continue
		}
		if ok, err := in.mayHaveResults(ctx, sweep); ok || err != nil {
			return strconv.FormatInt(sweep.ID, 10), err
		}
	}
	return "", refuse(store.ErrNotFound, "PR %d has no successful sweep with results from before the merge", pulls[0].Number)
}

// sweepsOf lists a pull request's finished sweeps, newest first, or checks
// that the named run is one.
func (in *Ingester) sweepsOf(ctx context.Context, repo string, pr github.PullRequest, named string) ([]github.Run, error) {
	commits, err := in.opts.GitHub.PullRequestCommits(ctx, repo, pr.Number)
	if err != nil {
		return nil, err
	}
	onCommit := func(run github.Run) bool { return run.SHA == pr.HeadSHA || slices.Contains(commits, run.SHA) }
	if named == "" {
		runs, err := in.opts.GitHub.Runs(ctx, repo, github.RunFilter{Workflow: in.opts.Policy.Workflow, Branch: pr.Branch, Event: "pull_request"})
		return slices.DeleteFunc(runs, func(run github.Run) bool { return !onCommit(run) || run.Status != "completed" }), err
	}
	run, err := in.locate(ctx, named, repo)
	switch {
	case err != nil:
		return nil, err
	// After a rebase the commit is gone from the PR, but GitHub still ties the run to it.
	case !in.isSweep(run) || !onCommit(run) && !slices.Contains(run.PRs, pr.Number):
		return nil, refuse(ErrInvalid, "run %s is not a sweep of PR %d", named, pr.Number)
	case run.Status != "completed":
		return nil, refuse(ErrConflict, "run %s has not finished", named)
	}
	return []github.Run{run}, nil
}

func (in *Ingester) isSweep(run github.Run) bool {
	return run.Event == "pull_request" && run.Workflow == in.opts.Policy.Workflow
}

func (in *Ingester) mayHaveResults(ctx context.Context, run github.Run) (bool, error) {
	if stored := in.View().Run(strconv.FormatInt(run.ID, 10)); stored != nil && !stored.Empty() {
		return true, nil
	}
	artifacts, err := in.opts.GitHub.Artifacts(ctx, run.Repo, run.ID)
	return slices.ContainsFunc(artifacts, func(a github.Artifact) bool { return !a.Expired && holdsResults(a.Name) }), err
}

// load fetches the source, from the merge run's repository only.
func (s *reusedSweep) load(ctx context.Context, merge *download) error {
	in := merge.in
	if s.SourceID == merge.Run.ID || !result.ValidRunID(s.SourceID) {
		return refuse(ErrInvalid, "%q is not another run", s.SourceID)
	}
	own, err := in.decodeFiles(ctx, merge.held, in.View().Catalog(), &merge.manifest, merge.Artifacts)
	if err != nil {
		return err
	}
	s.dating = mergeDating(&merge.Run, own.Changelog)
	run, err := in.locate(ctx, s.SourceID, merge.run.Repo)
	stored := in.View().Run(s.SourceID)
	switch {
	case errors.Is(err, store.ErrNotFound) && (merge.reuse != nil || stored != nil && stored.Repo == merge.run.Repo):
		return nil
	case err != nil:
		return err
	}
	s.source = &download{in: in, run: run, progress: merge.progress, held: merge.held, mergedAt: merge.run.CreatedAt}
	if err := s.source.fetch(ctx); err != nil {
		return err
	}
	if run.Status != "completed" && s.source.asMerged(merge.merging()) == nil {
		return refuse(ErrConflict, "run %s is being re-run", s.SourceID)
	}
	return errors.Join(s.source.faults...)
}

// merging describes a merge run that has been downloaded.
func (d *download) merging() merging {
	return merging{d.run.CreatedAt, d.reuse, d.Artifacts}
}

// storedMerging describes a stored merge run, for the sweep that a person says it reuses.
func (c *change) storedMerging(merge *result.Run, sourceID string) (merging, error) {
	l, err := c.in.ledger(c.ctx, merge.ID)
	if err != nil {
		return merging{}, err
	}
	m, err := c.in.readManifest(c.ctx, c.held, l.Use.SHA256)
	if err != nil {
		return merging{}, err
	}
	own, err := c.in.decodeFiles(c.ctx, c.held, c.in.View().Catalog(), m, m.Artifacts)
	if own.Reuse == nil || own.Reuse.SourceRunID != sourceID {
		return merging{at: merge.CreatedAt}, err
	}
	return merging{merge.CreatedAt, own.Reuse, m.Artifacts}, nil
}

func mergeDating(merge *result.Run, changelog result.Changelog) dating {
	return dating{Date: merge.Date, CreatedAt: merge.CreatedAt, StartedAt: merge.StartedAt, MergeRunID: merge.ID, Changelog: changelog}
}

// publish makes the source official in the same entry as the merge run.
func (s *reusedSweep) publish(c *change, merge *download, mergeLedger *ledger, mergeOp *op) error {
	if mergeLedger.Reuse.SourceID != "" {
		return nil
	}
	if mergeOp.Reuse = &s.reuse; s.SourceID == "" {
		return nil
	}
	l, err := c.in.ledger(c.ctx, s.SourceID)
	if err != nil {
		return err
	}
	if d := l.Dating; d != nil && d.MergeRunID != "" && d.CreatedAt.After(s.dating.CreatedAt) {
		return nil // a later merge reused it too, and ingest order must not matter
	}
	o, latest, err := c.revise(s.SourceID, l, func(m *manifest) {
		if s.source != nil {
			s.source.into(m)
		} else if m.Run.ID == "" {
			m.Run = result.Run{ID: s.SourceID, Origin: result.FromGitHub, Repo: merge.Run.Repo, Title: merge.Run.Title, PR: merge.reuse.PR, Attempt: merge.reuse.Attempt}
		}
		if merge.reuse != nil {
			m.Artifacts = withArchived(m.Artifacts, merge.Artifacts) // the bundle holds the source's rows
		}
	})
	if err != nil {
		return err
	}
	use, standIn, err := c.pinMerged(l, latest, merge.merging())
	o.Use, o.State, o.Dating = &use, result.Official, &s.dating
	o.Decision, o.Reason = actPublish, "Merge run "+merge.Run.ID+" reuses this sweep."
	if standIn {
		o.Reason += " " + mergedAttemptLost
	}
	c.add(l, o)
	return err
}
