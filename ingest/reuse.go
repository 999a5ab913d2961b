package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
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
	if l.Reuse.SourceID != "" {
		return nil, nil // published already, and so pinned
	}
	sweep := new(reusedSweep)
	if sweep.reuse, err = in.sourceOf(ctx, merge, hint); err == nil && sweep.SourceID != "" {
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

// load fetches the source, from the merge run's repository only.
func (s *reusedSweep) load(ctx context.Context, merge *download) error {
	in := merge.in
	if s.SourceID == merge.Run.ID || !result.ValidRunID(s.SourceID) {
		return refuse(ErrInvalid, "%q is not another run", s.SourceID)
	}
	s.dating = mergeDating(&merge.Run, merge.changelog)
	run, err := in.locate(ctx, s.SourceID, merge.run.Repo)
	stored := in.View().Run(s.SourceID)
	switch {
	case errors.Is(err, store.ErrNotFound) && (merge.reuse != nil || stored != nil && in.sameRepo(stored.Repo, merge.run.Repo)):
		return nil
	case err != nil:
		return err
	}
	s.source = &download{in: in, run: run, progress: merge.progress, held: merge.held, mergedAt: merge.merging().at}
	if err := s.source.fetch(ctx); err != nil {
		return err
	}
	if s.source.holdsOnlyVideo() {
		s.reuse = reuse{Needless: "its sweep, run " + s.SourceID + ", measured only video"}
		return nil
	}
	if run.Status != "completed" && s.source.asMerged(merge.merging()) == nil {
		return refuse(ErrConflict, "run %s is being re-run", s.SourceID)
	}
	return errors.Join(s.source.faults...)
}

// holdsOnlyVideo reports whether a sweep ran video benchmarks, which are not ours to show, and no others.
func (d *download) holdsOnlyVideo() bool {
	if d.ranBenchmarks() || d.uploaded(artifact.Bundle) || len(unknownResults(d.Artifacts, false)) > 0 {
		return false
	}
	return slices.ContainsFunc(d.Artifacts, func(a result.Artifact) bool {
		return a.Name == "video-sweep-manifest" || strings.HasPrefix(a.Name, "h3-results-")
	})
}

// merging describes a merge run that has been downloaded.
func (d *download) merging() merging {
	return merging{at: chosenAt(d.run.CreatedAt, d.Jobs), bundle: d.reuse, artifacts: d.Artifacts}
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
	merged := merging{at: chosenAt(merge.CreatedAt, m.Jobs)}
	if own.Reuse != nil && own.Reuse.SourceRunID == sourceID {
		merged.bundle, merged.artifacts = own.Reuse, m.Artifacts
	}
	return merged, err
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
