package imports

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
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

// split gives the files their reading, and takes out the rows that name their run.
func (im *Importer) split(ctx context.Context, r Request, in instructions) (*artifact.Split, error) {
	// With nothing said of it, a summary that comes to a run with points is evidence for one of them.
	stored := im.Journal.View().Run(r.RunID)
	in.instruct(r.Files, stored != nil && stored.Points > 0 && len(r.Set)+len(r.SetFor) == 0 && r.FromName == "")
	split, err := artifact.SplitFiles(r.Files, func(to io.Writer, parquet io.Reader) error {
		return store.CopyParquetAsJSON(ctx, to, parquet, artifact.MaxRows, artifact.MaxUnzippedBytes)
	})
	if _, isOfDisk := errors.AsType[*fs.PathError](err); err != nil && !isOfDisk {
		return nil, refusal.Invalid("%v", err)
	}
	return split, err
}

// sortIntoRuns gives an arrival for each run that the rows name, and one for the rest.
func (im *Importer) sortIntoRuns(
	ctx context.Context, batch *blobs.Batch, r Request, in instructions, split *artifact.Split,
) (s sorted, err error) {
	if err := im.separateIDs(ctx, split); err != nil {
		return s, err
	}
	var originals []result.Artifact
	for _, file := range r.Files {
		if !slices.ContainsFunc(split.Local, func(f artifact.File) bool { return f.SHA256 == file.SHA256 }) {
			originals = append(originals, file.Artifact)
		}
	}
	for _, p := range split.Runs {
		a, err := arrival.OfPublished(batch, p, im.Now())
		if err != nil {
			return s, err
		}
		a.Originals = originals
		a.Run.Origin = result.FromImport
		a.Run.Title = r.Label
		a.Run.Credit = cmp.Or(a.Run.Credit, a.Run.Repo)
		s.published = append(s.published, a)
	}
	if len(split.Local) > 0 {
		s.local, err = ofLooseFiles(batch, r, in, split)
	}
	return s, err
}

// separateIDs takes from an export's rows the IDs that belong to another run, as they do once its run_id has been edited.
func (im *Importer) separateIDs(ctx context.Context, split *artifact.Split) error {
	var ids []int64
	for _, p := range split.Runs {
		ids = append(ids, p.IDs...)
	}
	owners, err := im.Journal.View().RunsOfRows(ctx, ids)
	if err != nil {
		return err
	}
	for i, p := range split.Runs {
		taken := map[int64]bool{}
		own := []string{p.Run.ID}
		for _, id := range p.IDs {
			if owners[id] == nil {
				owners[id] = own
			} else if !slices.Contains(owners[id], p.Run.ID) {
				taken[id] = true
			}
		}
		if err := split.DropIDs(&split.Runs[i], taken); err != nil {
			return err
		}
	}
	return nil
}

// ofLooseFiles makes one run of the files whose rows name none.
func ofLooseFiles(batch *blobs.Batch, r Request, in instructions, split *artifact.Split) (*arrival.Arrival, error) {
	loose := split.Local
	for i, file := range loose {
		if file.Content != nil && batch.OnDisk(file.SHA256) == nil { // the split made it
			if err := batch.Hold(&loose[i]); err != nil {
				return nil, err
			}
		}
	}
	said, err := in.complete(split, func(f artifact.File) *io.SectionReader { return cmp.Or(batch.OnDisk(f.SHA256), f.Open()) })
	if err != nil {
		return nil, err
	}
	a := &arrival.Arrival{Local: true, Redate: r.Date != "", Relabel: r.Label != ""}
	var identity []string
	for _, file := range loose {
		if file.Reading != "" && file.Open().Size() == 0 && file.Size > artifact.MaxUnzippedBytes {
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
