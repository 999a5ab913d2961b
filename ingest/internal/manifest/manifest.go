// Package manifest is the archived record of a run: what was said of it, and
// which of its files are in the archive.
package manifest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/curvehouse/curvehouse/ingest/internal/blobs"
	"github.com/curvehouse/curvehouse/store/result"
)

// Manifest is everything known of a run at one moment, archived as a blob.
// Each one carries forward all the archived originals of the one before.
type Manifest struct {
	// Run holds what GitHub or the importer said, and nothing from the artifacts.
	Run  result.Run   `json:"run"`
	Jobs []result.Job `json:"jobs,omitempty"`
	// Artifacts are the run's own. Those with a hash are decoded.
	Artifacts []result.Artifact `json:"artifacts,omitempty"`
	// Extracts are the run's share of rows published elsewhere, cut from
	// Originals so that a rebuild need not read every original for every run.
	// Each arrival is merged with the last, whose place it takes.
	Extracts  []result.Artifact `json:"extracts,omitempty"`
	Originals []result.Artifact `json:"originals,omitempty"`
	// Set serves the files that have no reading, and is no longer written.
	Set    map[string]string `json:"set,omitempty"`
	Mirror *Mirroring        `json:"mirror,omitempty"`
}

// Read gives the manifest with a hash, and an empty one for an empty hash.
func Read(ctx context.Context, batch *blobs.Batch, sha string) (*Manifest, error) {
	m := new(Manifest)
	if sha == "" {
		return m, nil
	}
	data, err := batch.Get(ctx, sha)
	if err == nil {
		err = json.Unmarshal(data, m)
	}
	if err != nil {
		return nil, fmt.Errorf("read a run's manifest: %w", err)
	}
	return m, nil
}

// Files lists every file that the manifest names.
func (m *Manifest) Files() []result.Artifact {
	return slices.Concat(m.Artifacts, m.Extracts, m.Originals, Without(m.Mirrored().Rows, m.Extracts))
}

// FailedJobs counts the jobs whose last attempt failed.
func (m *Manifest) FailedJobs() int {
	failed := 0
	for _, job := range result.LastAttempts(m.Jobs) {
		if job.Failed() {
			failed++
		}
	}
	return failed
}

// Mirroring is what the first dashboard to publish a run has said of it.
type Mirroring struct {
	Site string `json:"site"`
	// Rows are its own. The manifest's extracts also take in imports and other dashboards.
	Rows []result.Artifact `json:"rows"`
	// Histories are those that it gave in full, so that a point missing from one was purged.
	Histories []History `json:"histories,omitempty"`
	// HistoriesUnknown is set for rows that were mirrored in format 1.
	HistoriesUnknown bool `json:"histories_unknown,omitempty"`
}

// History names a dashboard's history of one model and scenario.
type History struct {
	Model    string          `json:"model"`
	Scenario result.Scenario `json:"scenario"`
}

const unnamedSite = "the mirrored dashboard"

// Mirrored gives the zero value for a run that was never mirrored. Format 1
// records no mirroring, but there only an import leaves originals.
func (m *Manifest) Mirrored() Mirroring {
	switch {
	case m.Mirror != nil:
		return *m.Mirror
	case len(m.Extracts) > 0 && len(m.Originals) == 0:
		return Mirroring{Site: cmp.Or(m.Run.Credit, unnamedSite), Rows: m.Extracts, HistoriesUnknown: true}
	}
	return Mirroring{}
}

// MayFollow reports whether no other dashboard has published the run. The first one's word stands.
func (m *Manifest) MayFollow(site string) bool {
	first := m.Mirrored().Site
	return first == "" || first == unnamedSite || first == site
}
