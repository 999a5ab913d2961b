package fetch

import (
	"context"
	"errors"
	"fmt"

	"github.com/curvehouse/curvehouse/ingest/internal/blobs"
	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/manifest"
	"github.com/curvehouse/curvehouse/ingest/internal/merges"
	"github.com/curvehouse/curvehouse/ingest/internal/progress"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

// reusedSweep is the pull-request run whose results a merge run publishes.
type reusedSweep struct {
	merge   merges.Run
	outcome ledger.Reuse
	// source is nil when GitHub no longer has the run.
	source *download
}

// findReusedSweep gives nil for an official run that ran its own benchmarks.
// Not finding the source is no error: the merge run then carries an alert.
func (f *Fetcher) findReusedSweep(ctx context.Context, d *download, hint string) (*reusedSweep, error) {
	if d.ranBenchmarks() {
		return nil, nil
	}
	l, err := f.Journal.Ledger(ctx, d.Run.ID)
	if err != nil {
		return nil, err
	}
	if l.Reuse.SourceID != "" {
		return nil, nil // published already, and so pinned
	}
	s := &reusedSweep{merge: merges.Run{Manifest: &d.Manifest, Commit: d.remote.SHA, Bundle: d.bundle, Changelog: d.changelog}}
	s.outcome, err = f.Merges.SourceOf(ctx, s.merge, hint)
	if err == nil && s.outcome.SourceID != "" {
		err = f.downloadSource(ctx, s, d.batch, d.report)
	}
	if isRateLimit(err) || ctx.Err() != nil {
		return nil, errors.Join(err, ctx.Err())
	}
	if err != nil {
		s.outcome = ledger.Reuse{
			Retry: !errors.Is(err, store.ErrNotFound) && !errors.Is(err, refusal.ErrInvalid),
			Trouble: fmt.Sprintf("This official run gave no rows, and the sweep that it reuses could not be published: %v. "+
				"Name it with `curvehouse publish RUN --merge-run %s`.", err, d.Run.ID),
		}
	}
	return s, nil
}

// downloadSource fetches the sweep, from the merge run's repository only.
func (f *Fetcher) downloadSource(ctx context.Context, s *reusedSweep, batch *blobs.Batch, report progress.Func) error {
	id := s.outcome.SourceID
	if id == s.merge.Run.ID || !result.ValidRunID(id) {
		return refusal.Invalid("%q is not another run", id)
	}
	run, err := f.Repos.Locate(ctx, id, s.merge.Run.Repo)
	stored := f.Journal.View().Run(id)
	hasCopy := s.merge.Bundle != nil || stored != nil && f.Repos.Same(stored.Repo, s.merge.Run.Repo)
	switch {
	case errors.Is(err, store.ErrNotFound) && hasCopy:
		return nil
	case err != nil:
		return err
	}
	merge := s.merge.Merge()
	s.source = &download{fetcher: f, remote: run, batch: batch, mergedAt: merge.At, report: report}
	if err := s.source.fetch(ctx); err != nil {
		return err
	}
	if s.source.holdsOnlyVideo() {
		s.outcome = ledger.Reuse{Needless: "its sweep, run " + id + ", measured only video"}
		return nil
	}
	if run.Status != "completed" && merge.Rewind(&s.source.Manifest) == nil {
		return refusal.Conflict("run %s is being re-run", id)
	}
	return errors.Join(s.source.faults...)
}

// publish makes the sweep, if one was found, official in the same entry as the merge run.
func (s *reusedSweep) publish(ctx context.Context, c *journal.Change) error {
	id := s.outcome.SourceID
	if id == "" {
		return nil
	}
	l, err := c.Ledger(ctx, id)
	if err != nil {
		return err
	}
	dating := merges.Dating(&s.merge.Run, s.merge.Changelog)
	if l.Dating != nil && l.Dating.MergeRunID != "" && l.Dating.CreatedAt.After(dating.CreatedAt) {
		return nil // a later merge reused it too, and ingest order must not matter
	}
	o, latest, err := c.Revise(ctx, id, l, s.addTo)
	if err != nil {
		return err
	}
	use, standIn, err := s.merge.Merge().Pin(ctx, c, l, latest)
	if err != nil {
		return err
	}
	o.Use = &use
	o.State = result.Official
	o.Dating = dating
	o.Decision, o.Reason = ledger.Publish, "Merge run "+s.merge.Run.ID+" reuses this sweep."
	if standIn {
		o.Reason += " " + merges.AttemptLost
	}
	o, err = holdIfPartial(ctx, c, l, o)
	if err != nil {
		return err
	}
	c.Add(l, o)
	return nil
}

// addTo lays what GitHub and the merge run have of the sweep over its latest manifest.
func (s *reusedSweep) addTo(m *manifest.Manifest) {
	bundle := s.merge.Bundle
	if s.source != nil {
		s.source.addTo(m)
	} else if m.Run.ID == "" {
		m.Run = result.Run{
			ID: s.outcome.SourceID, Origin: result.FromGitHub, Repo: s.merge.Run.Repo, Title: s.merge.Run.Title,
			PR: bundle.PR, Attempt: bundle.Attempt,
		}
	}
	if bundle != nil {
		m.Artifacts = manifest.WithArchived(m.Artifacts, s.merge.Artifacts) // the bundle holds the sweep's rows
	}
}
