package journal

import (
	"bytes"
	"context"
	"time"

	"github.com/curvehouse/curvehouse/ingest/internal/blobs"
	"github.com/curvehouse/curvehouse/ingest/internal/decode"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/manifest"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/store/result"
)

// Change gathers the ops of one entry while no other can be made.
type Change struct {
	journal *Journal
	batch   *blobs.Batch
	entry   entry
}

// Commit journals and applies what plan adds to the change, if anything.
func (j *Journal) Commit(ctx context.Context, actor string, batch *blobs.Batch, plan func(*Change) error) error {
	if j.config.Replica {
		return refusal.ErrReplica
	}
	j.committing.Lock()
	defer j.committing.Unlock()
	if j.behind.Load() {
		if err := j.catchUp(ctx); err != nil {
			return err
		}
	}
	c := &Change{journal: j, batch: batch, entry: entry{Actor: actor, At: j.config.Now()}}
	if err := plan(c); err != nil {
		return err
	}
	if len(c.entry.Ops)+len(c.entry.Files) == 0 {
		return nil
	}
	return j.appendEntry(ctx, c.entry, batch)
}

// At is the time that the entry will bear.
func (c *Change) At() time.Time { return c.entry.At }

// Ledger loads a run's ledger as it was before the change.
func (c *Change) Ledger(ctx context.Context, id string) (*ledger.Ledger, error) {
	return c.journal.Ledger(ctx, id)
}

// Manifest reads one revision of a run.
func (c *Change) Manifest(ctx context.Context, r ledger.Revision) (*manifest.Manifest, error) {
	return manifest.Read(ctx, c.batch, r.SHA256)
}

// Decoder reads through the change's batch, with the catalog in force.
func (c *Change) Decoder() decode.Decoder {
	return decode.Decoder{Batch: c.batch, Catalog: c.journal.View().Catalog()}
}

// Add folds an op into its run's ledger, and appends it unless that left the
// ledger as it was. This is why doing anything twice changes nothing.
func (c *Change) Add(l *ledger.Ledger, o ledger.Op) {
	before := encode.JSON(l)
	l.Fold(o, c.entry.Actor, c.entry.At)
	if !bytes.Equal(encode.JSON(l), before) {
		c.entry.Ops = append(c.entry.Ops, o)
	}
}

// AddShared names archived files that belong to no one run.
func (c *Change) AddShared(files []result.Artifact) { c.entry.Files = append(c.entry.Files, files...) }

// Revise lets edit change a run's latest manifest, and archives the result. It
// gives that revision, and an op for the run that records it if it is new.
func (c *Change) Revise(
	ctx context.Context, id string, l *ledger.Ledger, edit func(*manifest.Manifest),
) (ledger.Op, ledger.Revision, error) {
	m, err := c.Manifest(ctx, l.Latest)
	if err != nil {
		return ledger.Op{}, ledger.Revision{}, err
	}
	edit(m)
	latest, err := c.Archive(ctx, m, l.Latest)
	o := ledger.Op{RunID: id}
	if latest != l.Latest {
		o.Latest = &latest
	}
	return o, latest, err
}

// Archive stores a manifest, unless it is the known one.
func (c *Change) Archive(ctx context.Context, m *manifest.Manifest, known ledger.Revision) (ledger.Revision, error) {
	data := encode.JSON(m)
	if encode.Hash(data) == known.SHA256 {
		return known, nil
	}
	sha, err := c.batch.Put(ctx, data)
	return ledger.Revision{SHA256: sha, Attempt: m.Run.Attempt}, err
}
