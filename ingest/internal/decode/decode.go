// Package decode turns a run's archived files into the rows that the database
// stores. What it gives depends on the archive and the catalog, and on no setting.
package decode

import (
	"context"
	"fmt"
	"slices"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/blobs"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/manifest"
	"github.com/curvehouse/curvehouse/ingest/internal/parallel"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
)

// Version must rise whenever the same archive would give other rows, so that an
// upgrade corrects what is stored. The first version left no note.
const Version = "4"

// Decoder reads files through one batch, and names their rows by one catalog.
type Decoder struct {
	Batch   *blobs.Batch
	Catalog *catalog.Catalog
}

// Run decodes the manifest that a ledger uses. The caller stamps the ledger on it.
func (d Decoder) Run(ctx context.Context, id string, l *ledger.Ledger) (store.RunWrite, error) {
	m, err := manifest.Read(ctx, d.Batch, l.Use.SHA256)
	if err != nil {
		return store.RunWrite{}, fmt.Errorf("run %s: %w", id, err)
	}
	rows, err := d.rows(ctx, m, l)
	if err != nil {
		return store.RunWrite{}, err
	}
	if l.Reuse.SourceID != "" {
		rows = runRows{Output: artifact.Output{Changelog: rows.Changelog}} // the rows stand under the source's ID
	}
	if len(l.RetractedPoints) > 0 {
		rows.Points = slices.Clone(rows.Points) // the batch shares them
	}
	rows.moveIDs(l.MarkRetracted(rows.Points, rows.Aliases.Points))
	w := store.RunWrite{
		Run: Describe(m, rows.Output),
		Detail: result.Detail{
			Jobs: m.Jobs, Artifacts: m.Files(), Enclosed: rows.Enclosed, Skipped: rows.Skipped, Corrections: rows.corrections,
		},
		Results: &store.Results{Points: rows.Points, Evals: rows.Evals, Aliases: rows.Aliases},
	}
	w.Run.ID = id
	w.Run.Corrections = rows.summary(m.Mirrored().Site, l)
	return w, nil
}

// Manifest gives the rows of a manifest on which nothing has been decided.
func (d Decoder) Manifest(ctx context.Context, m *manifest.Manifest) (artifact.Output, error) {
	rows, err := d.rows(ctx, m, new(ledger.Ledger))
	return rows.Output, err
}

// Files decodes those of some files of a manifest that are archived and may hold rows.
func (d Decoder) Files(ctx context.Context, m *manifest.Manifest, artifacts []result.Artifact) (artifact.Output, error) {
	var files []artifact.File
	for _, a := range artifacts {
		if a.SHA256 != "" && !artifact.IsEvidence(a) {
			files = append(files, artifact.File{Artifact: a})
		}
	}
	if len(files) == 0 {
		return artifact.Output{}, nil
	}
	releases := make([]func(), len(files))
	defer func() {
		for _, release := range releases {
			if release != nil {
				release()
			}
		}
	}()
	err := parallel.Each(ctx, len(files), func(ctx context.Context, i int) (err error) {
		if releases[i], err = d.Batch.Load(ctx, &files[i]); err != nil {
			return fmt.Errorf("read %s of run %s: %w", files[i].Name, m.Run.ID, err)
		}
		return nil
	})
	if err != nil {
		return artifact.Output{}, err
	}
	return d.Batch.Decode(artifact.Input{RunID: m.Run.ID, Files: files, Set: m.Set, Catalog: d.Catalog})
}
