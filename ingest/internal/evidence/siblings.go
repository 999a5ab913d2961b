package evidence

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/decode"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/limits"
	"github.com/curvehouse/curvehouse/ingest/internal/manifest"
	"github.com/curvehouse/curvehouse/ingest/internal/parallel"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/budget"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
)

// filesOf finds a subject's evidence, which may take a look at the rows that its job uploaded.
func (r *Reader) filesOf(ctx context.Context, subject diagnosis.Subject, listed *listing, p *payer) (artifact.JobFiles, error) {
	index, err := listed.jobs(ctx)
	if err != nil {
		return artifact.JobFiles{}, err
	}
	if subject.Point == nil {
		return index.OfJob(subject.Job), nil
	}
	point := subject.Point
	uploaded, err := r.beforeCorrections(ctx, subject.Run, listed.detail, point.Source)
	if err != nil {
		return artifact.JobFiles{}, err
	}
	if at := slices.IndexFunc(uploaded.Points, func(own result.Point) bool { return own.Source == point.Source }); at >= 0 {
		point = &uploaded.Points[at]
	}
	if files := index.OfPoint(point); len(files.Artifacts()) > 0 || !index.HasCutNames() {
		return files, nil
	}
	point, err = r.asItsJobUploadedIt(ctx, subject.Run, point, listed.detail.Artifacts, p)
	if err != nil {
		return artifact.JobFiles{}, err
	}
	return index.OfPoint(point), nil
}

// asItsJobUploadedIt finds a point of an aggregate in its job's own artifact,
// whose name is the one that the job's other uploads share. These are fetched
// only now, as a chart does not need them. Failing that, it gives the point as it is.
func (r *Reader) asItsJobUploadedIt(
	ctx context.Context, run *result.Run, point *result.Point, all []result.Artifact, p *payer,
) (*result.Point, error) {
	candidates := artifact.JobResultsOf(point, all, r.Journal.View().Catalog())
	// The first is usually right. Cut names of multi-node jobs can all look alike.
	for size := 1; len(candidates) > 0; size = parallel.Width {
		next := candidates[:min(size, len(candidates))]
		candidates = candidates[len(next):]
		uploaded, err := r.pointsIn(ctx, run, next, p)
		if err != nil {
			return nil, err
		}
		if at := slices.IndexFunc(uploaded, func(own result.Point) bool { return isSamePoint(&own, point) }); at >= 0 {
			return &uploaded[at], nil
		}
	}
	return point, nil
}

// isSamePoint allows for a field that the collector added to the row, which changes its ID.
func isSamePoint(a, b *result.Point) bool {
	return a.ID == b.ID || ledger.Measurement(a) == ledger.Measurement(b) && a.Hardware == b.Hardware && a.Fingerprint == b.Fingerprint
}

// pointsIn decodes some artifacts of a run, each alone. An expired one gives nothing.
func (r *Reader) pointsIn(ctx context.Context, run *result.Run, artifacts []result.Artifact, p *payer) ([]result.Point, error) {
	outcomes, err := r.fetch(ctx, run, p, artifacts)
	if err != nil {
		return nil, err
	}
	var points []result.Point
	for _, a := range outcomes {
		if errors.Is(a.err, github.ErrExpired) {
			continue
		}
		if a.err != nil {
			return nil, fmt.Errorf("artifact %s: %w", a.Name, a.err)
		}
		file, err := r.load(ctx, run, p, a.Artifact)
		if err != nil {
			return nil, err
		}
		input := artifact.Input{RunID: run.ID, Files: []artifact.File{file}, Catalog: r.Journal.View().Catalog()}
		points = append(points, artifact.Decode(input).Points...)
	}
	return points, nil
}

// Samples gives an eval's documents under the filter of its headline score.
func (r *Reader) Samples(ctx context.Context, e curve.Eval, who limits.Visitor) (samples []result.Sample, err error) {
	detail, err := r.Journal.View().Detail(ctx, e.Run.ID)
	if err != nil {
		return nil, err
	}
	uploaded, err := r.beforeCorrections(ctx, e.Run, detail, e.Source)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(uploaded.Evals, func(own result.Eval) bool { return own.Source == e.Source && own.Task == e.Task }); at >= 0 {
		e.Eval = &uploaded.Evals[at]
	}
	candidates := artifact.SampleArtifactsOf(e.Eval, detail.Artifacts, r.Journal.View().Catalog())
	p := r.visitor(who)
	err = readFirst(e.Run, "samples for this eval", candidates, func(a result.Artifact) (lacks, err error) {
		file, err := r.load(ctx, e.Run, p, a)
		if err != nil {
			return nil, err
		}
		samples, lacks = artifact.Samples(file, e.Eval)
		if lacks == nil && len(samples) == 0 {
			lacks = errors.New("it has none of this task")
		}
		return lacks, nil
	})
	return samples, err
}

// beforeCorrections decodes the file that a corrected run's row came from, as
// its siblings are named by the labels that it had there. Other runs give nothing.
func (r *Reader) beforeCorrections(
	ctx context.Context, run *result.Run, detail result.Detail, source result.Source,
) (artifact.Output, error) {
	a, ok := artifactOf(detail, source)
	if run.Corrections.Followed == 0 || !ok {
		return artifact.Output{}, nil
	}
	if err := budget.Spend(ctx, int64(run.Points+run.Evals)*decodedRowBytes); err != nil {
		return artifact.Output{}, err
	}
	decoder := decode.Decoder{Batch: r.Journal.NewBatch(), Catalog: r.Journal.View().Catalog()}
	return decoder.Files(ctx, &manifest.Manifest{Run: *run}, []result.Artifact{a})
}

// readFirst reads candidate artifacts until one gives what is wanted. read says why one lacks it, or why it cannot be had.
func readFirst(run *result.Run, what string, candidates []result.Artifact, read func(result.Artifact) (lacks, err error)) error {
	failure := refusal.New(store.ErrNotFound, "run %s has no %s in its known artifacts", run.ID, what)
	for _, candidate := range candidates {
		switch lacks, err := read(candidate); {
		case errors.Is(err, github.ErrExpired):
			failure = err
		case err != nil || lacks == nil:
			return err
		default:
			failure = refusal.New(store.ErrNotFound, "artifact %s holds no %s: %v", candidate.Name, what, lacks)
		}
	}
	return failure
}
