package ingest

import (
	"context"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// Artifact gives the original bytes of one of a run's artifacts.
func (in *Ingester) Artifact(ctx context.Context, run *result.Run, a result.Artifact, who Visitor) (artifact.File, error) {
	return in.evidence.Artifact(ctx, run, a, who.internal())
}

// JobLog gives the end of a job's log.
func (in *Ingester) JobLog(ctx context.Context, run *result.Run, job result.Job, who Visitor) (string, error) {
	return in.evidence.JobLog(ctx, run, job, who.internal())
}

// SourceRow gives a row as its artifact holds it.
func (in *Ingester) SourceRow(ctx context.Context, detail result.Detail, source result.Source) (string, error) {
	return in.evidence.SourceRow(ctx, detail, source)
}

// ServerLog gives the log of the server that a point measured.
func (in *Ingester) ServerLog(ctx context.Context, p curve.Point, who Visitor) (string, error) {
	return in.evidence.ServerLog(ctx, p, who.internal())
}

// Samples gives an eval's documents under the filter of its headline score.
func (in *Ingester) Samples(ctx context.Context, e curve.Eval, who Visitor) ([]result.Sample, error) {
	return in.evidence.Samples(ctx, e, who.internal())
}
