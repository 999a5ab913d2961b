package journal

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

// Ledgers loads the ledgers of some runs; an unknown run gets an empty one.
func (j *Journal) Ledgers(ctx context.Context, ids ...string) (map[string]*ledger.Ledger, error) {
	stored, err := j.config.Store.Ledgers(ctx, ids...)
	if err != nil {
		return nil, err
	}
	ledgers := make(map[string]*ledger.Ledger, len(ids))
	for _, id := range ids {
		ledgers[id] = new(ledger.Ledger)
		if stored[id] == nil {
			continue
		}
		if err := json.Unmarshal(stored[id], ledgers[id]); err != nil {
			return nil, fmt.Errorf("read the ledger of run %s: %w", id, err)
		}
	}
	return ledgers, nil
}

// Ledger is Ledgers for one run.
func (j *Journal) Ledger(ctx context.Context, id string) (*ledger.Ledger, error) {
	ledgers, err := j.Ledgers(ctx, id)
	return ledgers[id], err
}

// History is the whole journal, folded.
type History struct {
	Ledgers map[string]*ledger.Ledger
	// Shared holds the blobs that belong to no one run.
	Shared []result.Artifact
}

// History reads the journal from the archive alone, and folds it as far as a view has applied it.
func (j *Journal) History(ctx context.Context, view *store.View) (History, error) {
	entries, err := readEntries(ctx, j.config.Archive, 0, "")
	if err == nil {
		err = checkWhole(entries)
	}
	if err != nil {
		return History{}, err
	}
	if int64(len(entries)) < view.Seq() {
		return History{}, fmt.Errorf("the database has applied %d journal entries, and the archive has only %d", view.Seq(), len(entries))
	}
	h := History{Ledgers: map[string]*ledger.Ledger{}}
	foldAll(h.Ledgers, entries[:view.Seq()])
	maps.DeleteFunc(h.Ledgers, func(_ string, l *ledger.Ledger) bool { return !l.Exists() })
	for _, e := range entries {
		h.Shared = append(h.Shared, e.Files...)
	}
	return h, nil
}

// foldAll adds entries to the ledgers of the runs that they touch.
func foldAll(ledgers map[string]*ledger.Ledger, entries []entry) {
	for _, e := range entries {
		for _, o := range e.Ops {
			if ledgers[o.RunID] == nil {
				ledgers[o.RunID] = new(ledger.Ledger)
			}
			if l := ledgers[o.RunID]; l.Seq < e.Seq {
				l.Fold(o, e.Actor, e.At)
			}
		}
		for _, o := range e.Ops {
			ledgers[o.RunID].Seq = max(ledgers[o.RunID].Seq, e.Seq)
		}
	}
}
