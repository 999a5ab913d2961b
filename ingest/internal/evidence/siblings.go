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
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// maxServerLogBytes of a point's server log are shown.
const maxServerLogBytes = 32 << 20

// ServerLog gives the log of the server that a point measured.
func (r *Reader) ServerLog(ctx context.Context, p curve.Point, who limits.Visitor) (log string, err error) {
	detail, err := r.Journal.View().Detail(ctx, p.Run.ID)
	if err != nil {
		return "", err
	}
	uploaded, err := r.beforeCorrections(ctx, p.Run, detail, p.Source)
	if err != nil {
		return "", err
	}
	if at := slices.IndexFunc(uploaded.Points, func(own result.Point) bool { return own.Source == p.Source }); at >= 0 {
		p.Point = &uploaded.Points[at]
	}
	names := r.Journal.View().Catalog()
	logs := artifact.ServerLogsOf(p.Point, detail.Artifacts, names)
	hasLogs := slices.ContainsFunc(detail.Artifacts, func(a result.Artifact) bool {
		return artifact.Classify(a.Name) == artifact.ServerLogs
	})
	if len(logs) == 0 && hasLogs {
		own, err := r.asItsJobUploadedIt(ctx, p, detail.Artifacts, who)
		if err != nil {
			return "", err
		}
		logs = artifact.ServerLogsOf(own, detail.Artifacts, names)
	}
	err = r.readFirst(ctx, p.Run, "server log for this point", who, logs, func(file artifact.File) error {
		text, truncated, err := artifact.ServerLog(file, maxServerLogBytes)
		log = text
		if truncated {
			log += fmt.Sprintf("\n[Cut at %d MiB; the artifact holds the whole log.]\n", maxServerLogBytes>>20)
		}
		return err
	})
	return log, err
}

// asItsJobUploadedIt finds a point of an aggregate in its job's own artifact,
// whose name is the one that the job's other uploads share. These are fetched
// only now, as a chart does not need them. Failing that, it gives the point as it is.
func (r *Reader) asItsJobUploadedIt(ctx context.Context, p curve.Point, all []result.Artifact, who limits.Visitor) (*result.Point, error) {
	candidates := artifact.JobResultsOf(p.Point, all, r.Journal.View().Catalog())
	// The first is usually right. Cut names of multi-node jobs can all look alike.
	for size := 1; len(candidates) > 0; size = parallel.Width {
		next := candidates[:min(size, len(candidates))]
		candidates = candidates[len(next):]
		if !who.Admitted && slices.ContainsFunc(next, func(a result.Artifact) bool { return a.SHA256 == "" }) {
			if err := r.Limiter.Admit(who); err != nil {
				return nil, err
			}
			who.Admitted = true
		}
		uploaded, err := r.pointsIn(ctx, p, next, who)
		if err != nil {
			return nil, err
		}
		if at := slices.IndexFunc(uploaded, func(own result.Point) bool { return isSamePoint(&own, p.Point) }); at >= 0 {
			return &uploaded[at], nil
		}
	}
	return p.Point, nil
}

// isSamePoint allows for a field that the collector added to the row, which changes its ID.
func isSamePoint(a, b *result.Point) bool {
	return a.ID == b.ID || ledger.Measurement(a) == ledger.Measurement(b) && a.Hardware == b.Hardware && a.Fingerprint == b.Fingerprint
}

// pointsIn decodes some artifacts of a point's run, each alone. An expired one gives nothing.
func (r *Reader) pointsIn(ctx context.Context, p curve.Point, artifacts []result.Artifact, who limits.Visitor) ([]result.Point, error) {
	names := r.Journal.View().Catalog()
	points := make([][]result.Point, len(artifacts))
	err := parallel.Each(ctx, len(artifacts), func(ctx context.Context, i int) error {
		file, err := r.Artifact(ctx, p.Run, artifacts[i], who)
		if errors.Is(err, github.ErrExpired) {
			return nil
		}
		if err != nil {
			return err
		}
		points[i] = artifact.Decode(artifact.Input{RunID: p.RunID, Files: []artifact.File{file}, Catalog: names}).Points
		return nil
	})
	return slices.Concat(points...), err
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
	err = r.readFirst(ctx, e.Run, "samples for this eval", who, candidates, func(file artifact.File) (err error) {
		samples, err = artifact.Samples(file, e.Eval)
		if err == nil && len(samples) == 0 {
			return errors.New("it has none of this task")
		}
		return err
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
	decoder := decode.Decoder{Batch: r.Journal.NewBatch(), Catalog: r.Journal.View().Catalog()}
	return decoder.Files(ctx, &manifest.Manifest{Run: *run}, []result.Artifact{a})
}

// readFirst reads candidate artifacts until one gives what is wanted.
func (r *Reader) readFirst(
	ctx context.Context, run *result.Run, what string, who limits.Visitor, candidates []result.Artifact, read func(artifact.File) error,
) error {
	failure := refusal.New(store.ErrNotFound, "run %s has no %s in its known artifacts", run.ID, what)
	for _, candidate := range candidates {
		file, err := r.Artifact(ctx, run, candidate, who)
		if errors.Is(err, github.ErrExpired) {
			failure = err
			continue
		}
		if err != nil {
			return err
		}
		if err = read(file); err == nil {
			return nil
		}
		failure = refusal.New(store.ErrNotFound, "artifact %s holds no %s: %v", candidate.Name, what, err)
	}
	return failure
}
