// Package imports turns files that a person brings into runs, or into a preview of them.
package imports

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/arrival"
	"github.com/curvehouse/curvehouse/ingest/internal/blobs"
	"github.com/curvehouse/curvehouse/ingest/internal/decode"
	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// Importer imports files.
type Importer struct {
	Journal *journal.Journal
	// Band is the review's noise band in percent.
	Band float64
	Now  func() time.Time
}

// Request is ingest.ImportRequest, which describes the fields.
type Request struct {
	Files              []artifact.File
	As                 result.State
	RunID, Date, Label string
	Set                map[string]string
	Actor              string
	Preview            bool
	Evidence           []artifact.Stream
}

// Imported is ingest.Imported, which describes the fields.
type Imported struct {
	Run     *result.Run
	Note    string
	Review  *review.Review
	Points  []result.Point
	Evals   []result.Eval
	Skipped []result.SkippedRow
}

// Import reads the files and, unless it is a preview, commits their runs. If
// they cannot be understood it says why and keeps nothing.
func (im *Importer) Import(ctx context.Context, r Request) ([]Imported, error) {
	if err := r.normalise(); err != nil {
		return nil, refusal.Invalid("%v", err)
	}
	batch := im.Journal.NewBatch()
	r.Files = slices.Clone(r.Files)
	for _, stream := range r.Evidence {
		if !artifact.IsEvidencePath(stream.Name) {
			return nil, refusal.Invalid("%s is no trace, log, launch command or telemetry by its name", stream.Name)
		}
		file, err := batch.HoldOnDisk(stream.Name, stream.Data)
		if err != nil {
			return nil, err
		}
		r.Files = append(r.Files, file)
	}
	arrivals, err := im.sortIntoRuns(ctx, batch, r)
	if err != nil {
		return nil, err
	}
	if r.Preview {
		return im.preview(ctx, batch, r, arrivals)
	}
	for _, a := range arrivals {
		if !a.Local {
			continue
		}
		if _, err := im.read(ctx, batch, r, a); err != nil {
			return nil, err
		}
	}
	if err := arrival.Commit(ctx, im.Journal, arrival.Delivery{Arrivals: arrivals, Batch: batch, As: r.As, Actor: r.Actor}); err != nil {
		return nil, err
	}
	imported := make([]Imported, len(arrivals))
	for i, a := range arrivals {
		run := im.Journal.View().Run(a.Run.ID)
		said, err := im.caveats(ctx, r, a, run)
		if err != nil {
			return nil, err
		}
		imported[i] = Imported{Run: run, Note: strings.Join(said, " ")}
	}
	return imported, nil
}

// normalise fills in the state and checks the rest, as the journal keeps it for good.
func (r *Request) normalise() (err error) {
	r.As, err = result.ParseState(string(cmp.Or(r.As, result.Unofficial)))
	if err != nil {
		return err
	}
	if r.As == result.Retracted {
		return errors.New("a run is imported as unofficial, staged or official; retract it afterwards, with a reason")
	}
	if len(r.Files)+len(r.Evidence) == 0 {
		return errors.New("there are no files to import: give a run's folder, a zip, or JSON, JSON Lines, CSV or Parquet files")
	}
	if r.Date != "" {
		_, err = result.ParseDay(r.Date)
	}
	if r.RunID != "" {
		err = errors.Join(err, refusal.CheckRunID(r.RunID))
	}
	return errors.Join(err, artifact.CheckSet(r.Set))
}

// read decodes an arrival. Loose files are also checked, and date their run.
func (im *Importer) read(ctx context.Context, batch *blobs.Batch, r Request, a *arrival.Arrival) (artifact.Output, error) {
	decoder := decode.Decoder{Batch: batch, Catalog: im.Journal.View().Catalog()}
	out, err := decoder.Manifest(ctx, &a.Manifest)
	if err != nil || !a.Local {
		return out, err
	}
	if err := checkUnderstood(out); err != nil {
		return out, err
	}
	return out, im.dateLocal(&a.Run, r, out)
}

func (im *Importer) dateLocal(run *result.Run, r Request, rows artifact.Output) error {
	if rows.BadDate != "" && r.Date == "" {
		return refusal.Invalid("nothing was imported: %s, or date the run with --date", rows.BadDate)
	}
	run.Date = cmp.Or(r.Date, rows.Date)
	if run.Date != "" {
		return nil
	}
	now := im.Now()
	run.Date = result.Day(now)
	// Of two imports dated today the later is the newer; a hash would not say so.
	if result.IsLocal(run.ID) {
		run.StartedAt = ledger.AfterEveryPublication(im.Journal.View().Runs(), now)
	}
	return nil
}

func (im *Importer) preview(ctx context.Context, batch *blobs.Batch, r Request, arrivals []*arrival.Arrival) ([]Imported, error) {
	imported := make([]Imported, len(arrivals))
	for i, a := range arrivals {
		out, err := im.read(ctx, batch, r, a)
		if err != nil {
			return nil, err
		}
		run := decode.Describe(&a.Manifest, out)
		run.State = r.As
		run.Points, run.Evals = len(out.Points), len(out.Evals)
		imported[i] = Imported{Run: &run, Points: out.Points, Evals: out.Evals, Skipped: out.Skipped}
		if !a.Local {
			continue
		}
		results := &store.Results{Points: out.Points, Evals: out.Evals}
		imported[i].Review, err = im.Journal.View().ReviewUnwritten(ctx, run, results, store.ReviewOptions{Band: im.Band})
		if err != nil {
			return nil, err
		}
	}
	return imported, nil
}

// caveats says where an imported run is not what its importer may expect.
func (im *Importer) caveats(ctx context.Context, r Request, a *arrival.Arrival, run *result.Run) (said []string, err error) {
	switch {
	case run.State == r.As:
	case a.Withdrawn && run.State == result.Unofficial:
		said = append(said, "Its rows say that it was retracted, so it stays unofficial.")
	default:
		said = append(said, fmt.Sprintf("It was %s already, which an import does not change.", run.State))
	}
	if !a.Local {
		return said, nil
	}
	if r.Date != "" && r.Date != run.Date {
		said = append(said, fmt.Sprintf("It keeps its date, %s, as it is %s or was fetched from GitHub.", run.Date, run.State))
	}
	view := im.Journal.View()
	for _, key := range run.Hardware {
		if _, known := view.Catalog().LookupHardware(key); !known {
			said = append(said, fmt.Sprintf("Its hardware is read as %q, which the catalog lacks.", key))
		}
	}
	if r.As == result.Official && run.State == result.Official {
		verdict, err := view.Review(ctx, run, store.ReviewOptions{Band: im.Band})
		if err != nil {
			return nil, fmt.Errorf("run %s is imported, but could not be reviewed: %w", run.ID, err)
		}
		for _, w := range verdict.Blockers() {
			said = append(said, "It is published with a warning: "+w.Message)
		}
	}
	return said, nil
}
