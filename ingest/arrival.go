package ingest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/store/result"
)

// arrival is what an import or a mirror brings for one run.
type arrival struct {
	manifest
	// local is set for loose files, and not for rows published elsewhere.
	local bool
	// redate and relabel are set when the importer gave the date or the title.
	redate, relabel bool
	// withdrawn is set for an export's rows of a retracted run, which stay unofficial.
	withdrawn bool
	// share is set by a mirror, and lacking then counts the earlier rows of that
	// share which its source does not have. They are dropped only if it gave them.
	share   *artifact.Share
	lacking int
	drops   bool
}

func unseen(fresh, known []result.Artifact) []result.Artifact {
	return slices.DeleteFunc(slices.Clone(fresh), func(f result.Artifact) bool {
		return slices.ContainsFunc(known, func(k result.Artifact) bool { return k.SHA256 == f.SHA256 })
	})
}

// absorb merges the rows that were published for a run before into an
// arrival's. Otherwise a history row, which lacks the image, would replace the
// full row once its run is no longer the source's latest.
func (c *change) absorb(a *arrival, l *ledger) error {
	if len(a.Extracts) == 0 {
		return nil
	}
	m, err := c.in.readManifest(c.ctx, c.held, l.Latest.SHA256)
	if err != nil || len(m.Extracts) == 0 {
		return err
	}
	if len(a.Originals) > 0 && len(unseen(a.Originals, m.Originals)) == 0 {
		a.Extracts = nil // an old file must not undo a later one's corrections
		return nil
	}
	arrived := a.Extracts[0]
	ofSource := a.share != nil && a.sameSite(m)
	a.drops = ofSource && len(m.Originals) == 0
	if a.Extracts[0], a.lacking, err = c.mergeRows(a, m.Extracts, arrived, a.drops); err != nil || !ofSource {
		return err
	}
	// The source's rows need a merge of their own only if others are among the extracts.
	source, earlier := a.Extracts[0], m.mirrored().Rows
	if !a.drops || len(unseen(m.Extracts, earlier)) > 0 {
		source, _, err = c.mergeRows(a, earlier, arrived, true)
	}
	a.Mirror.Rows = []result.Artifact{source}
	return err
}

// mergeRows lays an arrival's rows over earlier ones. lacking counts those of its
// share that it does not have, which go if drop is set.
func (c *change) mergeRows(a *arrival, earlier []result.Artifact, arrived result.Artifact, drop bool) (_ result.Artifact, lacking int, err error) {
	var files []artifact.File
	for age, extract := range append(slices.Clone(earlier), arrived) {
		// The clock cannot order two arrivals of one second.
		file := artifact.File{Artifact: result.Artifact{Name: extract.Name, CreatedAt: time.Unix(int64(age), 0)}}
		if file.Data, err = c.held.get(c.ctx, c.in.opts.Archive, extract.SHA256); err != nil {
			return arrived, 0, fmt.Errorf("read the published rows of run %s: %w", a.Run.ID, err)
		}
		files = append(files, file)
	}
	for i := 0; a.share != nil && i < len(earlier); i++ {
		remaining, gone, err := a.share.Remaining(files[i].Data, files[len(files)-1].Data)
		if err != nil {
			return arrived, 0, fmt.Errorf("read the published rows of run %s: %w", a.Run.ID, err)
		}
		if lacking += gone; drop {
			files[i].Data = remaining
		}
	}
	merged, _, err := artifact.SplitPublished(files, nil)
	if err != nil {
		return arrived, 0, err
	}
	if len(merged) != 1 {
		return arrived, 0, fmt.Errorf("the published rows of run %s name %d runs", a.Run.ID, len(merged))
	}
	arrived.Size = int64(len(merged[0].Rows))
	arrived.SHA256, err = c.held.put(c.ctx, c.in.opts.Archive, merged[0].Rows)
	return arrived, lacking, err
}

// sameSite reports whether no other dashboard has published the run. The first one's word stands.
func (a *arrival) sameSite(m *manifest) bool {
	site := m.mirrored().Site
	return site == "" || site == unnamedSite || site == a.Run.Credit
}

// mirroring brings up to date which histories the source gives. One that it no
// longer offers says nothing of any point, unlike one that failed this time.
func (a *arrival) mirroring(known mirroring) *mirroring {
	histories := slices.Clone(a.Mirror.Histories)
	for _, h := range known.Histories {
		if !slices.Contains(a.share.Models, h.Model) || slices.Contains(a.share.Doubted, h.Scenario) {
			histories = append(histories, h)
		}
	}
	slices.SortFunc(histories, func(a, b listing) int {
		return cmp.Or(cmp.Compare(a.Model, b.Model), a.Scenario.ISL-b.Scenario.ISL, a.Scenario.OSL-b.Scenario.OSL)
	})
	rows := a.Mirror.Rows
	if len(unseen(rows, known.Rows)) == 0 {
		rows = known.Rows // with the time at which they came
	}
	return &mirroring{Site: a.Run.Credit, Rows: rows, Histories: slices.Compact(histories)}
}

// into adds an arrival's files to a run's latest manifest. What is known of the
// run already stays, unless the importer says otherwise.
func (a *arrival) into(m *manifest) {
	switch known := m.mirrored(); {
	case len(a.Extracts) == 0:
	case a.share != nil && a.sameSite(m):
		m.Mirror = a.mirroring(known)
	case known.Site != "" && len(unseen(a.Extracts, m.Extracts)) > 0:
		m.Mirror = &known // before other rows join its own
	}
	m.Artifacts = withArchived(unseen(a.Artifacts, m.Artifacts), m.Artifacts)
	if extracts := unseen(a.Extracts, m.Extracts); len(extracts) > 0 {
		m.Extracts, m.Originals = extracts, append(m.Originals, unseen(a.Originals, m.Originals)...)
	}
	if len(a.Set) > 0 {
		m.Set = a.Set
	}
	switch run := &m.Run; {
	case run.ID == "":
		*run = a.Run
	case run.Origin == result.FromGitHub:
	case a.local:
		if a.redate && run.Date != a.Run.Date {
			run.Date, run.CreatedAt, run.StartedAt = a.Run.Date, time.Time{}, time.Time{}
		}
		if a.relabel {
			run.Title = a.Run.Title
		}
	default:
		if a.Run.Attempt > run.Attempt || a.drops && a.Run.Attempt > 0 {
			run.Attempt = a.Run.Attempt
		}
		run.AppendOnly, run.EvalsOnly = run.AppendOnly || a.Run.AppendOnly, run.EvalsOnly || a.Run.EvalsOnly
		run.CreatedAt = cmp.Or(run.CreatedAt, a.Run.CreatedAt)
		run.Title, run.SHA, run.Conclusion = cmp.Or(run.Title, a.Run.Title), cmp.Or(run.SHA, a.Run.SHA), cmp.Or(a.Run.Conclusion, run.Conclusion)
		if len(a.Run.Changelog.Entries) > 0 {
			run.Changelog = a.Run.Changelog
		}
		if len(a.Run.Stats) > 0 {
			run.Stats = a.Run.Stats
		}
	}
}

// land archives some arrivals and commits them in one entry.
func (in *Ingester) land(ctx context.Context, held *blobs, arrivals []*arrival, as result.State, actor string, files []result.Artifact) error {
	if in.opts.Replica {
		return ErrReplica
	}
	in.collecting.RLock()
	defer in.collecting.RUnlock()
	if err := held.archiveAll(ctx, in.opts.Archive); err != nil {
		return err
	}
	return in.commit(ctx, actor, held, func(c *change) error {
		ids := make([]string, len(arrivals))
		for i, a := range arrivals {
			ids[i] = a.Run.ID
		}
		ledgers, err := in.ledgers(ctx, ids...)
		if err != nil {
			return err
		}
		c.entry.Files = files
		for _, a := range arrivals {
			l, as := ledgers[a.Run.ID], as
			if a.withdrawn {
				as = result.Unofficial
			}
			a.redate = a.redate && !l.pinned() && !l.Retracted
			if l.State == result.Official && as != result.Official {
				continue // kept with the run, its files would be published with the next attempt
			}
			if err := c.absorb(a, l); err != nil {
				return err
			}
			o, latest, err := c.revise(a.Run.ID, l, a.into)
			if err != nil {
				return err
			}
			a.place(&o, l, latest, as, in.View().Run(a.Run.ID))
			if err := c.correctPinned(a, &o, l, latest); err != nil {
				return err
			}
			c.add(l, o)
		}
		return nil
	})
}

// place decides what an arrival does to its run's state.
func (a *arrival) place(o *op, l *ledger, latest revision, as result.State, stored *result.Run) {
	if l.pinned() {
		// Importing as the state it has is staging or publishing again, but rows
		// from elsewhere never move the pin on a run that we fetched ourselves.
		if as == l.State && (a.local || stored.Origin != result.FromGitHub || latest.Attempt == l.Use.Attempt) {
			o.Use = &latest
		}
		return
	}
	o.Use = &latest
	switch {
	case as == result.Unofficial && l.State == "":
		o.State, o.Why = as, "It was imported from files."
	case as == result.Staged:
		o.State, o.Decision, o.Reason = as, actStage, "Imported as staged."
	case as == result.Official:
		o.State, o.Decision, o.Reason = as, actPublish, "Imported as official."
		if a.Run.Origin == result.FromMirror {
			o.Reason = "Published by " + a.Run.Credit + "."
		}
		if !a.local {
			// The publisher's date may be a merge's, which the run's own artifacts lack.
			o.Dating = &dating{Date: a.Run.Date, CreatedAt: a.Run.CreatedAt, StartedAt: a.Run.StartedAt, AppendOnly: a.Run.AppendOnly}
		}
	}
}

// correctPinned brings a mirror's rows to a published run that is pinned to an
// earlier attempt than its newest. The pin stays on that attempt.
func (c *change) correctPinned(a *arrival, o *op, l *ledger, latest revision) error {
	if a.share == nil || o.Use != nil || l.State != result.Official || a.Run.Attempt > l.Use.Attempt {
		return nil
	}
	newest, err := c.in.readManifest(c.ctx, c.held, latest.SHA256)
	if err != nil {
		return err
	}
	pinned, err := c.in.readManifest(c.ctx, c.held, l.Use.SHA256)
	if err != nil {
		return err
	}
	pinned.Extracts, pinned.Originals, pinned.Mirror = newest.Extracts, newest.Originals, newest.Mirror
	use, err := c.archive(pinned, l.Use)
	o.Use = &use
	return err
}
