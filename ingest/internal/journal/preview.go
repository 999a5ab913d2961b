package journal

import (
	"context"

	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/review"
)

// Preview is a run as an op would leave it.
type Preview struct {
	store.RunWrite
	view *store.View
}

// Preview gives a run as an op would leave it, and adds nothing.
func (c *Change) Preview(ctx context.Context, id string, o ledger.Op) (Preview, error) {
	l, err := c.Ledger(ctx, id)
	if err != nil {
		return Preview{}, err
	}
	l.Fold(o, c.entry.Actor, c.entry.At)
	w, err := c.Decoder().Run(ctx, id, l)
	if err != nil {
		return Preview{}, err
	}
	l.Stamp(&w.Run, &w.Detail)
	return Preview{RunWrite: w, view: c.journal.View()}, nil
}

// Preview is Change.Preview for a caller that will commit nothing.
func (j *Journal) Preview(ctx context.Context, id string, o ledger.Op) (Preview, error) {
	c := &Change{journal: j, batch: j.NewBatch(), entry: entry{At: j.config.Now()}}
	return c.Preview(ctx, id, o)
}

// Review judges the run at a noise band, or at the default one for 0.
func (p Preview) Review(ctx context.Context, band float64) (*review.Review, error) {
	return p.view.ReviewUnwritten(ctx, p.Run, p.Results, store.ReviewOptions{Band: band})
}

// Blockers words the warnings that publishing the run must be forced past. None depends on the noise band.
func (p Preview) Blockers(ctx context.Context) ([]string, error) {
	judged, err := p.Review(ctx, 0)
	if err != nil {
		return nil, err
	}
	var blockers []string
	for _, w := range judged.Blockers() {
		blockers = append(blockers, string(w.Kind)+": "+review.Printable(w.Message))
	}
	return blockers, nil
}
