package ingest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// ImportRequest is a set of files that a person brings.
type ImportRequest struct {
	// Files need only Name and Data.
	Files []artifact.File
	// As is the state of the runs that are new or unofficial.
	As result.State
	// RunID, Date and Label describe the run that loose files become. Rows that
	// name their own run keep it and its date.
	RunID, Date, Label string
	// Set fills the fields that rows lack.
	Set   map[string]string
	Actor string
	// Preview reads the files and keeps nothing.
	Preview bool
}

// settle fills in the state and checks the rest, as the journal keeps it for good.
func (r *ImportRequest) settle() (err error) {
	if r.As, err = result.ParseState(string(cmp.Or(r.As, result.Unofficial))); err != nil {
		return err
	}
	if r.As == result.Retracted {
		return errors.New("a run is imported as unofficial, staged or official; retract it afterwards, with a reason")
	}
	if len(r.Files) == 0 {
		return errors.New("there are no files to import: give a run's folder, a zip, or JSON, JSON Lines, CSV or Parquet files")
	}
	if r.Date != "" {
		_, err = result.ParseDay(r.Date)
	}
	if r.RunID != "" {
		err = errors.Join(err, checkRunID(r.RunID))
	}
	return errors.Join(err, artifact.CheckSet(r.Set))
}

// Imported is one run of an import.
type Imported struct {
	Run *result.Run
	// Note says where the run is not as the request may expect.
	Note string
	// The rest is filled in a preview, and Review only when loose files make the run.
	Review  *review.Review
	Points  []result.Point
	Evals   []result.Eval
	Skipped []result.SkippedRow
}

// Import takes files through the same archive, decoder and tables as GitHub's
// artifacts. If they cannot be understood it says why and keeps nothing.
func (in *Ingester) Import(ctx context.Context, r ImportRequest) ([]Imported, error) {
	if err := r.settle(); err != nil {
		return nil, refuse(ErrInvalid, "%v", err)
	}
	held := new(blobs)
	arrivals, err := in.sortFiles(ctx, held, r)
	if err != nil {
		return nil, err
	}
	imported := make([]Imported, len(arrivals))
	for i, a := range arrivals {
		if !a.local && !r.Preview {
			continue
		}
		rows, err := in.decode(ctx, held, in.View().Catalog(), &a.manifest, new(ledger))
		out := rows.Output
		if err == nil && a.local {
			err = cmp.Or(checkUnderstood(out), in.dateLocal(&a.Run, r, out))
		}
		if err != nil {
			return nil, err
		}
		if !r.Preview {
			continue
		}
		run := a.describe(out)
		run.State, run.Points, run.Evals = r.As, len(out.Points), len(out.Evals)
		imported[i] = Imported{Run: &run, Points: out.Points, Evals: out.Evals, Skipped: out.Skipped}
		if a.local {
			results := &store.Results{Points: out.Points, Evals: out.Evals}
			if imported[i].Review, err = in.View().ReviewUnwritten(ctx, run, results, store.ReviewOptions{Band: in.opts.Band}); err != nil {
				return nil, err
			}
		}
	}
	if r.Preview {
		return imported, nil
	}
	if err := in.land(ctx, held, arrivals, r.As, r.Actor, nil); err != nil {
		return nil, err
	}
	for i, a := range arrivals {
		run := in.View().Run(a.Run.ID)
		said := in.surprises(r, a, run)
		if a.local && r.As == result.Official && run.State == result.Official {
			verdict, err := in.Review(ctx, run)
			if err != nil {
				return nil, fmt.Errorf("run %s is imported, but could not be reviewed: %w", run.ID, err)
			}
			for _, w := range verdict.Blockers() {
				said = append(said, "It is published with a warning: "+w.Message)
			}
		}
		imported[i] = Imported{Run: run, Note: strings.Join(said, " ")}
	}
	return imported, nil
}

// surprises says where an imported run is not what its importer may expect.
func (in *Ingester) surprises(r ImportRequest, a *arrival, run *result.Run) (said []string) {
	switch {
	case run.State == r.As:
	case a.withdrawn && run.State == result.Unofficial:
		said = append(said, "Its rows say that it was retracted, so it stays unofficial.")
	default:
		said = append(said, fmt.Sprintf("It was %s already, which an import does not change.", run.State))
	}
	if a.local && r.Date != "" && r.Date != run.Date {
		said = append(said, fmt.Sprintf("It keeps its date, %s, as it is %s or was fetched from GitHub.", run.Date, run.State))
	}
	for _, key := range run.Hardware {
		if _, known := in.View().Catalog().LookupHardware(key); !known && a.local {
			said = append(said, fmt.Sprintf("Its hardware is read as %q, which the catalog lacks.", key))
		}
	}
	return said
}

// hold hashes a file and keeps its bytes for the archive.
func (b *blobs) hold(file *artifact.File) {
	file.SHA256, file.Size = hashOf(file.Data), int64(len(file.Data))
	b.held.Store(file.SHA256, file.Data)
}

// sortFiles gives an arrival for each run that the rows name, and one for the rest.
func (in *Ingester) sortFiles(ctx context.Context, held *blobs, r ImportRequest) ([]*arrival, error) {
	for i := range r.Files {
		held.hold(&r.Files[i])
	}
	published, loose, err := artifact.SplitPublished(r.Files, func(data []byte) ([]byte, error) {
		var rows bytes.Buffer
		err := store.ParquetToJSON(ctx, &rows, data, artifact.MaxRows, artifact.MaxUnzippedBytes)
		return rows.Bytes(), err
	})
	if err != nil {
		return nil, refuse(ErrInvalid, "%v", err)
	}
	var originals []result.Artifact
	for _, file := range r.Files {
		if !slices.ContainsFunc(loose, func(f artifact.File) bool { return f.SHA256 == file.SHA256 && bytes.Equal(f.Data, file.Data) }) {
			originals = append(originals, file.Artifact)
		}
	}
	var arrivals []*arrival
	for _, p := range published {
		a := in.extract(held, p, originals)
		a.Run.Origin, a.Run.Title = result.FromImport, r.Label
		if a.Run.Repo != "" {
			a.Run.Credit = cmp.Or(a.Run.Credit, a.Run.Repo)
		}
		arrivals = append(arrivals, a)
	}
	if len(loose) == 0 {
		if r.RunID != "" || r.Date != "" {
			return nil, refuse(ErrInvalid, "these rows name their own runs and dates, so --run-id and --date do not apply")
		}
		return arrivals, nil
	}

	local := &arrival{local: true, redate: r.Date != "", relabel: r.Label != "", manifest: manifest{Set: r.Set}}
	var identity []string
	for i := range loose {
		held.hold(&loose[i])
		local.Artifacts, identity = append(local.Artifacts, loose[i].Artifact), append(identity, loose[i].SHA256)
	}
	slices.Sort(identity)
	for _, field := range slices.Sorted(maps.Keys(r.Set)) {
		identity = append(identity, field+"="+r.Set[field])
	}
	title, _, _ := strings.Cut(loose[0].Name, "/")
	if title == r.RunID {
		title = "" // a folder named after its run says nothing more
	}
	local.Run = result.Run{ID: cmp.Or(r.RunID, localID(identity...)), Origin: result.FromImport, Title: cmp.Or(r.Label, title)}
	return append(arrivals, local), nil
}

func localID(parts ...string) string { return "local-" + hashOf([]byte(strings.Join(parts, "\n")))[:8] }

// extract makes an arrival of one run's published rows.
func (in *Ingester) extract(held *blobs, p artifact.Published, originals []result.Artifact) *arrival {
	rows := artifact.File{Artifact: result.Artifact{Name: "rows.json", CreatedAt: in.now()}, Data: p.Rows}
	held.hold(&rows)
	a := &arrival{manifest: manifest{Run: p.Run, Extracts: []result.Artifact{rows.Artifact}, Originals: originals}}
	a.withdrawn, a.Run.State = p.Run.State == result.Retracted, ""
	return a
}

func (in *Ingester) dateLocal(run *result.Run, r ImportRequest, rows artifact.Output) error {
	if rows.BadDate != "" && r.Date == "" {
		return refuse(ErrInvalid, "nothing was imported: %s, or date the run with --date", rows.BadDate)
	}
	if run.Date = cmp.Or(r.Date, rows.Date); run.Date != "" {
		return nil
	}
	// Of two imports dated today the later is the newer; a hash would not say so.
	if run.Date = result.Day(in.now()); result.IsLocal(run.ID) {
		run.StartedAt = in.afterEveryPublication(in.now())
	}
	return nil
}

// checkUnderstood refuses files that gave nothing for a reason the user can mend.
func checkUnderstood(out artifact.Output) error {
	if out.Rows.Kept > 0 || out.Rows.Rejected+len(out.Problems) == 0 {
		return nil
	}
	reasons := slices.Clone(out.Problems)
	for _, row := range out.Skipped {
		if reason := "A row was rejected: " + row.Reason; row.Fate == result.Rejected && len(reasons) < 5 && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	err := refuse(ErrInvalid, "nothing was imported: %s read, %d failed, %d rejected.\n%s", review.Plural(out.Rows.Read, "row"), out.Rows.Failed, out.Rows.Rejected, strings.Join(reasons, "\n"))
	if len(out.Missing) > 0 {
		return &MissingFieldsError{out.Missing, err}
	}
	return err
}

// MissingFieldsError refuses an import whose rows lack fields that Set could fill.
type MissingFieldsError struct {
	Fields []string
	Cause  error
}

func (e *MissingFieldsError) Error() string {
	return fmt.Sprintf("%v\nThe rows lack %s. Supply them, for example: %s", e.Cause, strings.Join(e.Fields, ", "), artifact.ExampleSet(e.Fields))
}

func (e *MissingFieldsError) Unwrap() error { return e.Cause }
