// Package arrival commits rows that come from elsewhere than GitHub, and joins
// them to what is known of their runs. Imports and mirrors both end here.
package arrival

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/blobs"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/ingest/internal/manifest"
	"github.com/curvehouse/curvehouse/store/result"
)

// Arrival is what an import or a mirror brings for one run.
type Arrival struct {
	manifest.Manifest
	// Local is set for loose files, and not for rows published elsewhere.
	Local bool
	// Redate and Relabel are set when the importer gave the date or the title.
	Redate, Relabel bool
	// Withdrawn is set for an export's rows of a retracted run, which stay unofficial.
	Withdrawn bool
	// Share is the part of its source that a mirror read.
	Share *artifact.Share

	// Commit sets these two. Lacking counts the earlier rows of Share that the source
	// does not have, and Drops says that they go, as it was the source that gave them.
	Lacking int
	Drops   bool
}

// OfPublished makes an arrival of one run's published rows, which came at some time.
func OfPublished(batch *blobs.Batch, p artifact.Published, at time.Time) (*Arrival, error) {
	rows := artifact.File{Artifact: result.Artifact{Name: "rows.json", CreatedAt: at}, Content: p.Content}
	if err := batch.Hold(&rows); err != nil {
		return nil, err
	}
	a := &Arrival{
		Manifest:  manifest.Manifest{Run: p.Run, Extracts: []result.Artifact{rows.Artifact}},
		Withdrawn: p.Run.State == result.Retracted,
	}
	a.Run.State = ""
	return a, nil
}

// LocalID names a run that GitHub has not, by what it is made of.
func LocalID(parts ...string) string {
	return "local-" + encode.Hash([]byte(strings.Join(parts, "\n")))[:8]
}

// addTo adds an arrival's files to a run's latest manifest. What is known of the
// run already stays, unless the importer says otherwise.
func (a *Arrival) addTo(m *manifest.Manifest) {
	known := m.Mirrored()
	extracts := manifest.Without(a.Extracts, m.Extracts)
	switch {
	case len(a.Extracts) == 0:
	case a.isFromSourceOf(m):
		m.Mirror = a.updatedMirroring(known)
	case known.Site != "" && len(extracts) > 0:
		m.Mirror = &known // before other rows join its own
	}
	m.Artifacts = withFiles(m.Artifacts, a.Artifacts)
	if len(extracts) > 0 {
		m.Extracts = extracts
		m.Originals = append(m.Originals, manifest.Without(a.Originals, m.Originals)...)
	}
	switch {
	case m.Run.ID == "":
		m.Run = a.Run
	case m.Run.Origin == result.FromGitHub:
	case a.Local:
		a.describeLocal(&m.Run)
	default:
		a.describePublished(&m.Run)
	}
}

// isFromSourceOf reports whether a mirror brings the arrival from the dashboard that a run follows.
func (a *Arrival) isFromSourceOf(m *manifest.Manifest) bool {
	return a.Share != nil && m.MayFollow(a.Run.Credit)
}

// updatedMirroring brings up to date which histories the source gives. One that it no
// longer offers says nothing of any point, unlike one that failed this time.
func (a *Arrival) updatedMirroring(known manifest.Mirroring) *manifest.Mirroring {
	histories := slices.Clone(a.Mirror.Histories)
	for _, h := range known.Histories {
		if !slices.Contains(a.Share.Models, h.Model) || slices.Contains(a.Share.Doubted, h.Scenario) {
			histories = append(histories, h)
		}
	}
	slices.SortFunc(histories, func(a, b manifest.History) int {
		return cmp.Or(cmp.Compare(a.Model, b.Model), a.Scenario.ISL-b.Scenario.ISL, a.Scenario.OSL-b.Scenario.OSL)
	})
	rows := a.Mirror.Rows
	if len(manifest.Without(rows, known.Rows)) == 0 {
		rows = known.Rows // with the time at which they came
	}
	return &manifest.Mirroring{Site: a.Run.Credit, Rows: rows, Histories: slices.Compact(histories)}
}

func (a *Arrival) describeLocal(run *result.Run) {
	if a.Redate && run.Date != a.Run.Date {
		run.Date = a.Run.Date
		run.CreatedAt, run.StartedAt = time.Time{}, time.Time{}
	}
	if a.Relabel {
		run.Title = a.Run.Title
	}
}

func (a *Arrival) describePublished(run *result.Run) {
	if a.Run.Attempt > run.Attempt || a.Drops && a.Run.Attempt > 0 {
		run.Attempt = a.Run.Attempt
	}
	run.AppendOnly = run.AppendOnly || a.Run.AppendOnly
	run.EvalsOnly = run.EvalsOnly || a.Run.EvalsOnly
	run.CreatedAt = cmp.Or(run.CreatedAt, a.Run.CreatedAt)
	run.Title = cmp.Or(run.Title, a.Run.Title)
	run.SHA = cmp.Or(run.SHA, a.Run.SHA)
	run.Conclusion = cmp.Or(a.Run.Conclusion, run.Conclusion)
	if len(a.Run.Changelog.Entries) > 0 {
		run.Changelog = a.Run.Changelog
	}
	if len(a.Run.Stats) > 0 {
		run.Stats = a.Run.Stats
	}
}
