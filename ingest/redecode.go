package ingest

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

// decoderVersion must rise whenever the same archive would give other rows, so
// that an upgrade corrects what is stored. The first version left no note.
const decoderVersion = "2"

const decoderNote = "decoder/version"

// decodeAgain brings rows that another version decoded up to date, once. A run
// whose files are lost keeps the rows that it has. The caller holds in.committing.
func (in *Ingester) decodeAgain(ctx context.Context) error {
	if in.decoded {
		return nil
	}
	notes, err := in.opts.Store.Notes(ctx, decoderNote)
	if in.decoded = notes[decoderNote] == decoderVersion; err != nil || in.decoded {
		return err
	}
	view := in.View()
	var ids []string
	for _, run := range view.Runs() {
		ids = append(ids, run.ID)
	}
	slices.SortFunc(ids, result.CompareIDs)
	ledgers, err := in.ledgers(ctx, ids...)
	if err != nil {
		return err
	}
	if len(ids) > 0 {
		in.opts.Log.Info("another version stored these runs; decoding them again, once", "runs", len(ids))
	}
	done := store.Change{Notes: map[string]string{decoderNote: decoderVersion}}
	err = in.writeRuns(ctx, ids, done, func(ctx context.Context, id string) (store.RunWrite, error) {
		w, err := in.materialise(ctx, nil, view.Catalog(), id, ledgers[id])
		if isLost(err) {
			in.opts.Log.Warn("a run keeps its rows as they were stored", "run", id, "error", err)
			w, err = asStored(ctx, view, id)
		}
		if made := w.Run.Corrections; made.Followed > view.Run(id).Corrections.Followed {
			in.opts.Log.Warn("a run now follows its mirrored source's corrections; its page lists them", "run", id, "corrections", made.Followed)
		}
		ledgers[id].stamp(&w.Run, &w.Detail)
		w.Ledger = toJSON(ledgers[id])
		return w, err
	})
	in.decoded = err == nil
	return err
}

// isLost reports whether an error says that archived bytes are gone for good.
func isLost(err error) bool {
	return errors.Is(err, archive.ErrCorrupt) || errors.Is(err, fs.ErrNotExist)
}

// asStored gives a write that leaves a run's rows alone.
func asStored(ctx context.Context, view *store.View, id string) (store.RunWrite, error) {
	detail, err := view.Detail(ctx, id)
	return store.RunWrite{Run: *view.Run(id), Detail: detail}, err
}
