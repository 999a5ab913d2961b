package journal

import (
	"context"
	"errors"
	"slices"

	"github.com/curvehouse/curvehouse/ingest/internal/blobs"
	"github.com/curvehouse/curvehouse/ingest/internal/decode"
	"github.com/curvehouse/curvehouse/ingest/internal/notes"
	"github.com/curvehouse/curvehouse/internal/panics"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

// decoderNote holds the decode.Version that made the stored rows.
const decoderNote = "decoder/version"

// decodeAgain brings rows that another version decoded up to date, once. A run
// whose files are lost, or set off a bug, keeps the rows that it has. The caller holds j.committing.
func (j *Journal) decodeAgain(ctx context.Context) error {
	if j.decoded {
		return nil
	}
	version, err := notes.Get(ctx, j.config.Store, decoderNote)
	if err != nil {
		return err
	}
	if version != decode.Version {
		err = j.decodeAll(ctx)
	}
	j.decoded = err == nil
	return err
}

func (j *Journal) decodeAll(ctx context.Context) error {
	view := j.View()
	var ids []string
	for _, run := range view.Runs() {
		ids = append(ids, run.ID)
	}
	slices.SortFunc(ids, result.CompareIDs)
	ledgers, err := j.Ledgers(ctx, ids...)
	if err != nil {
		return err
	}
	log := j.config.Log
	if len(ids) > 0 {
		log.Info("another version stored these runs; decoding them again, once", "runs", len(ids))
	}
	decoder := decode.Decoder{Batch: j.NewBatch(), Catalog: view.Catalog()}
	done := store.Change{Notes: map[string]string{decoderNote: decode.Version}}
	return j.writeRuns(ctx, ids, done, func(ctx context.Context, id string) (store.RunWrite, error) {
		w, err := Decode(ctx, decoder, id, ledgers[id])
		if blobs.IsLost(err) || errors.Is(err, panics.ErrBug) {
			log.Warn("a run keeps its rows as they were stored", "run", id, "error", err, panics.Stack(err))
			w, err = asStored(ctx, view, id)
		}
		if followed := w.Run.Corrections.Followed; followed > view.Run(id).Corrections.Followed {
			log.Warn("a run now follows its mirrored source's corrections; its page lists them", "run", id, "corrections", followed)
		}
		return withLedger(w, ledgers[id]), err
	})
}
