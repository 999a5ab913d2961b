// Package imports turns files that a person brings into runs, or into a preview of them.
package imports

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/arrival"
	"github.com/curvehouse/curvehouse/ingest/internal/blobs"
	"github.com/curvehouse/curvehouse/ingest/internal/decode"
	"github.com/curvehouse/curvehouse/ingest/internal/journal"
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
	SetFor             map[string]map[string]string
	FromName           string
	Columns            map[string]string
	Decimal            string
}

// Imported is ingest.Imported, which describes the fields.
type Imported struct {
	Run       *result.Run
	Note      string
	Review    *review.Review
	Points    []result.Point
	Evals     []result.Eval
	Skipped   []result.SkippedRow
	Unapplied string
	Files     []result.FileReport
}

// Import reads the files and, unless it is a preview, commits their runs. If
// they cannot be understood it says why and keeps nothing.
func (im *Importer) Import(ctx context.Context, r Request) ([]Imported, error) {
	if err := r.normalise(im.Now()); err != nil {
		return nil, err
	}
	in, err := instructionsOf(r)
	if err != nil {
		return nil, err
	}
	batch := im.Journal.NewBatch()
	r.Files = slices.Clone(r.Files)
	for i := range r.Files {
		if err := batch.Hold(&r.Files[i]); err != nil {
			return nil, err
		}
	}
	for _, stream := range r.Evidence {
		if !artifact.IsEvidencePath(stream.Name) {
			return nil, refusal.Invalid("%s is no trace, log, launch command or telemetry by its name", stream.Name)
		}
		file := artifact.File{Artifact: result.Artifact{Name: stream.Name}, Content: stream.Data}
		if err := batch.Hold(&file); err != nil {
			return nil, err
		}
		r.Files = append(r.Files, artifact.File{Artifact: file.Artifact}) // without its bytes, as it holds no published rows
	}
	split, err := im.split(ctx, r, in)
	if err != nil {
		return nil, err
	}
	defer split.Discard()
	s, err := im.sortIntoRuns(ctx, batch, r, in, split)
	if err != nil {
		return nil, err
	}
	var local localRun
	if s.local != nil {
		if local, err = im.readLocal(ctx, batch, r, &s); err != nil {
			return nil, err
		}
	}
	if err := im.datePublished(s.published, r, s.local != nil); err != nil {
		return nil, err
	}
	arrivals := s.published
	if s.local != nil {
		arrivals = append(arrivals, s.local)
	}
	var imported []Imported
	if r.Preview {
		imported, err = im.preview(ctx, batch, r, arrivals)
	} else {
		imported, err = im.commit(ctx, batch, r, arrivals, local.Output)
	}
	if err != nil {
		return nil, err
	}
	last := &imported[len(imported)-1]
	last.Files = local.Files
	last.Note = strings.TrimSpace(strings.Join(append([]string{last.Note}, local.notes...), " "))
	return imported, nil
}

// normalise fills in the state and checks the rest, as the journal keeps it for good.
func (r *Request) normalise(now time.Time) (err error) {
	r.As, err = result.ParseState(string(cmp.Or(r.As, result.Unofficial)))
	switch {
	case err != nil:
		return refusal.Invalid("%v", err)
	case r.As == result.Retracted:
		return refusal.Invalid("a run is imported as unofficial, staged or official; retract it afterwards, with a reason")
	case len(r.Files)+len(r.Evidence) == 0:
		return refusal.Invalid("there are no files to import: give a run's folder, a zip, or JSON, JSON Lines, CSV, Excel or Parquet files")
	}
	if r.Date != "" {
		_, err = result.ParseDay(r.Date)
		if err = cmp.Or(err, refusal.CheckPast(r.Date, now)); err != nil {
			return &InputError{Input: "date", Cause: err}
		}
	}
	if r.RunID != "" {
		return refusal.CheckRunID(r.RunID)
	}
	return nil
}

func (im *Importer) decode(ctx context.Context, batch *blobs.Batch, a *arrival.Arrival) (artifact.Output, error) {
	return decode.Decoder{Batch: batch, Catalog: im.Journal.View().Catalog()}.Manifest(ctx, &a.Manifest)
}

// localRun is what loose files hold, with what must be said of them.
type localRun struct {
	artifact.Output
	notes []string
}

// readLocal checks the loose files, and dates their run. It drops that run if they are only what lies beside an export.
func (im *Importer) readLocal(ctx context.Context, batch *blobs.Batch, r Request, s *sorted) (local localRun, err error) {
	a := s.local
	if local.Output, err = im.decode(ctx, batch, a); err != nil {
		return local, err
	}
	if len(s.published) > 0 && local.Rows.Kept+local.Rows.Failed+len(local.Missing)+len(local.Unreadable) == 0 {
		s.local = nil
		local.notes = local.Problems
		for _, row := range local.Skipped[:min(len(local.Skipped), maxReasons)] {
			local.notes = append(local.notes, fmt.Sprintf("A row of %s was left out: %s.", row.Source.File, row.Reason))
		}
		return local, nil
	}
	isJobs := slices.ContainsFunc(a.Artifacts, func(file result.Artifact) bool { return artifact.IsOfJob(file.Name) })
	addsToRun := isJobs || im.Journal.View().Run(a.Run.ID) != nil && len(local.Files) == 0
	if err := checkUnderstood(local.Output, addsToRun); err != nil {
		return local, err
	}
	for _, column := range slices.Sorted(maps.Keys(r.Columns)) {
		if name, _, _ := artifact.MapColumn(column, ""); !slices.Contains(local.Mapped, name) && len(s.published) == 0 {
			return local, &InputError{Input: "map", Field: column, Cause: errors.New("no table has such a column")}
		}
	}
	if local.notes, err = im.rereadNote(ctx, r, a); err != nil {
		return local, err
	}
	return local, im.dateLocal(&a.Run, r, local.Output)
}

func (im *Importer) commit(
	ctx context.Context, batch *blobs.Batch, r Request, arrivals []*arrival.Arrival, local artifact.Output,
) ([]Imported, error) {
	if err := arrival.Commit(ctx, im.Journal, arrival.Delivery{Arrivals: arrivals, Batch: batch, As: r.As, Actor: r.Actor}); err != nil {
		return nil, err
	}
	imported := make([]Imported, len(arrivals))
	for i, a := range arrivals {
		run := im.Journal.View().Run(a.Run.ID)
		said := unapplied(r, a, run)
		imported[i] = Imported{Run: run, Unapplied: strings.Join(said, " ")}
		if a.Local {
			more, err := im.caveats(ctx, r, run, local)
			if err != nil {
				return nil, err
			}
			said = append(said, more...)
		}
		imported[i].Note = strings.Join(said, " ")
	}
	return imported, nil
}

func (im *Importer) preview(ctx context.Context, batch *blobs.Batch, r Request, arrivals []*arrival.Arrival) ([]Imported, error) {
	imported := make([]Imported, len(arrivals))
	for i, a := range arrivals {
		out, err := im.decode(ctx, batch, a)
		if err != nil {
			return nil, err
		}
		run := decode.Describe(&a.Manifest, out)
		asItWouldBe(&run, im.Journal.View().Run(run.ID), r, a)
		run.Points, run.Evals = len(out.Points), len(out.Evals)
		said := strings.Join(unapplied(r, a, &run), " ")
		imported[i] = Imported{Run: &run, Points: out.Points, Evals: out.Evals, Skipped: out.Skipped, Note: said, Unapplied: said}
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
