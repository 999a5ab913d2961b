package arrival

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/blobs"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/manifest"
	"github.com/curvehouse/curvehouse/internal/spool"
	"github.com/curvehouse/curvehouse/store/result"
)

// mergeEarlierRows merges the rows that were published for a run before, as its
// manifest has them, into the arrival's. Otherwise a history row, which lacks the
// image, would replace the full row once its run is no longer the source's latest.
func (a *Arrival) mergeEarlierRows(ctx context.Context, batch *blobs.Batch, l *ledger.Ledger) error {
	if len(a.Extracts) == 0 {
		return nil
	}
	m, err := manifest.Read(ctx, batch, l.Latest.SHA256)
	if err != nil || len(m.Extracts) == 0 {
		return err
	}
	if len(a.Originals) > 0 && len(manifest.Without(a.Originals, m.Originals)) == 0 {
		a.Extracts = nil // an old file must not undo a later one's corrections
		return nil
	}
	arrived := a.Extracts[0]
	fromSource := a.isFromSourceOf(m)
	a.Drops = fromSource && len(m.Originals) == 0
	a.Extracts[0], a.Lacking, err = a.mergeRows(ctx, batch, m.Extracts, arrived, a.Drops)
	if err != nil || !fromSource {
		return err
	}
	// The source's rows need a merge of their own only if others are among the extracts.
	ofSource := a.Extracts[0]
	if earlier := m.Mirrored().Rows; !a.Drops || len(manifest.Without(m.Extracts, earlier)) > 0 {
		ofSource, _, err = a.mergeRows(ctx, batch, earlier, arrived, true)
	}
	a.Mirror.Rows = []result.Artifact{ofSource}
	return err
}

// mergeRows lays arrived rows over earlier ones. lacking counts those of the
// arrival's share that it does not have, which go if drop is set.
func (a *Arrival) mergeRows(
	ctx context.Context, batch *blobs.Batch, earlier []result.Artifact, arrived result.Artifact, drop bool,
) (_ result.Artifact, lacking int, err error) {
	var files []artifact.File
	for age, extract := range append(slices.Clone(earlier), arrived) {
		// The clock cannot order two arrivals of one second.
		file := artifact.File{Artifact: extract}
		file.CreatedAt = time.Unix(int64(age), 0)
		release, err := batch.Load(ctx, &file)
		if err != nil {
			return arrived, 0, fmt.Errorf("read the published rows of run %s: %w", a.Run.ID, err)
		}
		defer release()
		files = append(files, file)
	}
	var remaining spool.Spool
	defer remaining.Discard()
	for i := 0; a.Share != nil && i < len(earlier); i++ {
		rows, err := remaining.Add(func(to io.Writer) error {
			gone, err := a.Share.CopyRemaining(to, files[i].Open(), files[len(earlier)].Open())
			lacking += gone
			return err
		})
		if err != nil {
			return arrived, 0, fmt.Errorf("read the published rows of run %s: %w", a.Run.ID, err)
		}
		if drop {
			files[i].Content = rows
		}
	}
	merged, err := artifact.SplitFiles(files, nil)
	if err != nil {
		return arrived, 0, err
	}
	defer merged.Discard()
	if len(merged.Runs) != 1 {
		return arrived, 0, fmt.Errorf("the published rows of run %s name %d runs", a.Run.ID, len(merged.Runs))
	}
	arrived.Size = merged.Runs[0].Content.Size()
	arrived.SHA256, err = batch.PutContent(ctx, merged.Runs[0].Content)
	return arrived, lacking, err
}
