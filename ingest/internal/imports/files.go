package imports

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/arrival"
	"github.com/curvehouse/curvehouse/ingest/internal/blobs"
	"github.com/curvehouse/curvehouse/ingest/internal/manifest"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// sortIntoRuns gives an arrival for each run that the rows name, and one for the rest.
func (im *Importer) sortIntoRuns(ctx context.Context, batch *blobs.Batch, r Request) ([]*arrival.Arrival, error) {
	for i := range r.Files {
		batch.Hold(&r.Files[i])
	}
	published, loose, err := artifact.SplitPublished(r.Files, func(data []byte) ([]byte, error) {
		var rows bytes.Buffer
		err := store.ParquetToJSON(ctx, &rows, data, artifact.MaxRows, artifact.MaxUnzippedBytes)
		return rows.Bytes(), err
	})
	if err != nil {
		return nil, refusal.Invalid("%v", err)
	}
	var originals []result.Artifact
	for _, file := range r.Files {
		if !slices.ContainsFunc(loose, func(f artifact.File) bool { return f.SHA256 == file.SHA256 && bytes.Equal(f.Data, file.Data) }) {
			originals = append(originals, file.Artifact)
		}
	}
	var arrivals []*arrival.Arrival
	for _, p := range published {
		a := arrival.OfPublished(batch, p, im.Now())
		a.Originals = originals
		a.Run.Origin = result.FromImport
		a.Run.Title = r.Label
		a.Run.Credit = cmp.Or(a.Run.Credit, a.Run.Repo)
		arrivals = append(arrivals, a)
	}
	if len(loose) > 0 {
		return append(arrivals, ofLooseFiles(batch, r, loose)), nil
	}
	if r.RunID != "" || r.Date != "" {
		return nil, refusal.Invalid("these rows name their own runs and dates, so --run-id and --date do not apply")
	}
	return arrivals, nil
}

// ofLooseFiles makes one run of the files whose rows name none.
func ofLooseFiles(batch *blobs.Batch, r Request, loose []artifact.File) *arrival.Arrival {
	a := &arrival.Arrival{Local: true, Redate: r.Date != "", Relabel: r.Label != "", Manifest: manifest.Manifest{Set: r.Set}}
	var identity []string
	for i := range loose {
		batch.Hold(&loose[i])
		a.Artifacts = append(a.Artifacts, loose[i].Artifact)
		// A folder keeps the ID that it had when its traces and telemetry were passed over.
		if !artifact.IsEvidence(loose[i].Artifact) || !strings.Contains(loose[i].Name, "/") || artifact.WantedPath(loose[i].Name) {
			identity = append(identity, loose[i].SHA256)
		}
	}
	if len(identity) == 0 {
		for _, file := range loose {
			identity = append(identity, file.SHA256)
		}
	}
	slices.Sort(identity)
	for _, field := range slices.Sorted(maps.Keys(r.Set)) {
		identity = append(identity, field+"="+r.Set[field])
	}
	title, _, _ := strings.Cut(loose[0].Name, "/")
	if title == r.RunID {
		title = "" // a folder named after its run says nothing more
	}
	a.Run = result.Run{ID: cmp.Or(r.RunID, arrival.LocalID(identity...)), Origin: result.FromImport, Title: cmp.Or(r.Label, title)}
	return a
}

// maxReasons bounds how many rejected rows a refusal explains.
const maxReasons = 5

// checkUnderstood refuses files that gave nothing for a reason the user can mend.
func checkUnderstood(out artifact.Output) error {
	if out.Rows.Kept > 0 || out.Rows.Rejected+len(out.Problems) == 0 {
		return nil
	}
	reasons := slices.Clone(out.Problems)
	for _, row := range out.Skipped {
		reason := "A row was rejected: " + row.Reason
		if row.Fate == result.Rejected && len(reasons) < maxReasons && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	err := refusal.Invalid("nothing was imported: %s read, %d failed, %d rejected.\n%s",
		review.Plural(out.Rows.Read, "row"), out.Rows.Failed, out.Rows.Rejected, strings.Join(reasons, "\n"))
	if len(out.Missing) > 0 {
		return &MissingFieldsError{Fields: out.Missing, Cause: err}
	}
	return err
}

// MissingFieldsError is a refusal with the fields that the rows lack. ingest.MissingFieldsError words it.
type MissingFieldsError struct {
	Fields []string
	Cause  error
}

func (e *MissingFieldsError) Error() string { return e.Cause.Error() }
