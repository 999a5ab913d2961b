package imports

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/arrival"
	"github.com/curvehouse/curvehouse/ingest/internal/blobs"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

// sorted is an import's files, by the runs that they make.
type sorted struct {
	published []*arrival.Arrival
	// local is nil if every file's rows name their run.
	local *arrival.Arrival
}

// sortIntoRuns gives an arrival for each run that the rows name, and one for the rest.
func (im *Importer) sortIntoRuns(ctx context.Context, batch *blobs.Batch, r Request, in instructions) (s sorted, err error) {
	for i := range r.Files {
		batch.Hold(&r.Files[i])
	}
	// With nothing said of it, a summary that comes to a run with points is evidence for one of them.
	stored := im.Journal.View().Run(r.RunID)
	in.instruct(r.Files, stored != nil && stored.Points > 0 && len(r.Set)+len(r.SetFor) == 0 && r.FromName == "")
	published, loose, err := artifact.SplitPublished(r.Files, func(data []byte) ([]byte, error) {
		var rows bytes.Buffer
		err := store.ParquetToJSON(ctx, &rows, data, artifact.MaxRows, artifact.MaxUnzippedBytes)
		return rows.Bytes(), err
	})
	if err != nil {
		return s, refusal.Invalid("%v", err)
	}
	if err := im.separateIDs(ctx, published); err != nil {
		return s, err
	}
	var originals []result.Artifact
	for _, file := range r.Files {
		if !slices.ContainsFunc(loose, func(f artifact.File) bool { return f.SHA256 == file.SHA256 && bytes.Equal(f.Data, file.Data) }) {
			originals = append(originals, file.Artifact)
		}
	}
	for _, p := range published {
		a := arrival.OfPublished(batch, p, im.Now())
		a.Originals = originals
		a.Run.Origin = result.FromImport
		a.Run.Title = r.Label
		a.Run.Credit = cmp.Or(a.Run.Credit, a.Run.Repo)
		s.published = append(s.published, a)
	}
	if len(loose) > 0 {
		s.local, err = ofLooseFiles(batch, r, in, loose)
	}
	return s, err
}

// separateIDs takes from an export's rows the IDs that belong to another run, as they do once its run_id has been edited.
func (im *Importer) separateIDs(ctx context.Context, published []artifact.Published) error {
	var ids []int64
	for _, p := range published {
		ids = append(ids, p.IDs...)
	}
	owners, err := im.Journal.View().RunsOfRows(ctx, ids)
	if err != nil {
		return err
	}
	for i, p := range published {
		taken := map[int64]bool{}
		for _, id := range p.IDs {
			if owners[id] == nil {
				owners[id] = []string{p.Run.ID}
			} else if !slices.Contains(owners[id], p.Run.ID) {
				taken[id] = true
			}
		}
		if published[i], err = p.WithOwnIDs(taken); err != nil {
			return err
		}
	}
	return nil
}

// ofLooseFiles makes one run of the files whose rows name none.
func ofLooseFiles(batch *blobs.Batch, r Request, in instructions, loose []artifact.File) (*arrival.Arrival, error) {
	for i := range loose {
		batch.Hold(&loose[i])
	}
	said, err := in.complete(loose, func(f artifact.File) *io.SectionReader {
		return cmp.Or(batch.OnDisk(f.SHA256), io.NewSectionReader(bytes.NewReader(f.Data), 0, int64(len(f.Data))))
	})
	if err != nil {
		return nil, err
	}
	a := &arrival.Arrival{Local: true, Redate: r.Date != "", Relabel: r.Label != ""}
	var identity []string
	for _, file := range loose {
		if file.Reading != "" && file.Data == nil && file.Size > artifact.MaxUnzippedBytes {
			return nil, refusal.Invalid("%s is past the limit of %d MiB for a summary", file.Name, artifact.MaxUnzippedBytes>>20)
		}
		a.Artifacts = append(a.Artifacts, file.Artifact)
		// A folder keeps the ID that it had when its traces and telemetry were passed over.
		if !artifact.IsEvidence(file.Artifact) || !strings.Contains(file.Name, "/") || artifact.WantedPath(file.Name) {
			identity = append(identity, file.SHA256)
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
	id := cmp.Or(r.RunID, arrival.LocalID(append(identity, said...)...))
	a.Run = result.Run{ID: id, Origin: result.FromImport, Title: cmp.Or(r.Label, title)}
	return a, nil
}
