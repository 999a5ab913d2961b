package ingest

import (
	"context"
	"fmt"
	"io"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/evidence"
	"github.com/curvehouse/curvehouse/ingest/internal/progress"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
)

// Artifact gives the original bytes of one of a run's artifacts.
func (in *Ingester) Artifact(ctx context.Context, run *result.Run, a result.Artifact, who Visitor) (artifact.File, error) {
	return in.evidence.Artifact(ctx, run, a, who.internal())
}

// OpenArtifact is Artifact for bytes that may not fit in memory.
func (in *Ingester) OpenArtifact(ctx context.Context, run *result.Run, a result.Artifact, who Visitor) (io.ReadSeekCloser, error) {
	file, err := in.evidence.Open(ctx, run, a, who.internal())
	if err != nil {
		return nil, err
	}
	return file, nil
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
	log, err := in.OpenLog(ctx, diagnosis.Subject{Run: p.Run, Point: p.Point}, who)
	if err != nil {
		return "", err
	}
	defer log.Close()
	text, err := io.ReadAll(log)
	return string(text), err
}

// Samples gives an eval's documents under the filter of its headline score.
func (in *Ingester) Samples(ctx context.Context, e curve.Eval, who Visitor) ([]result.Sample, error) {
	return in.evidence.Samples(ctx, e, who.internal())
}

// OpenLog is ServerLog for a point or a job, without holding the log in memory.
func (in *Ingester) OpenLog(ctx context.Context, subject diagnosis.Subject, who Visitor) (io.ReadSeekCloser, error) {
	log, err := in.evidence.Log(ctx, subject, who.internal())
	if err != nil {
		return nil, err
	}
	return log, nil
}

// KeepsEvidence reports whether [Ingester.Run] archives the evidence of staged and official runs.
func (in *Ingester) KeepsEvidence() bool {
	return in.evidenceKeeper != nil && in.github.HasToken() && !in.journal.Replica()
}

// EvidenceJobs lists the jobs of a run that left traces, logs or telemetry.
func (in *Ingester) EvidenceJobs(ctx context.Context, run *result.Run) ([]diagnosis.Job, error) {
	return in.evidence.Jobs(ctx, run)
}

// Evidence gives what has been read of some subjects, by their keys, and those of which more may be read. It never waits.
func (in *Ingester) Evidence(ctx context.Context, subjects []diagnosis.Subject) (map[string]*diagnosis.Record, []diagnosis.Subject, error) {
	return in.evidence.Stored(ctx, subjects)
}

// EvidenceCost counts those of some subjects that cannot be read without GitHub, and estimates their downloads.
func (in *Ingester) EvidenceCost(ctx context.Context, subjects []diagnosis.Subject) (jobs int, bytes int64, err error) {
	return in.evidence.Cost(ctx, subjects)
}

// WantEvidence makes sure that some subjects are being fetched and read. All who give the same name share the work.
func (in *Ingester) WantEvidence(name string, subjects []diagnosis.Subject, who Visitor) *Fetch {
	// A limit that stopped a visitor must not answer for one who has none.
	name = fmt.Sprint("evidence/", who.Trusted, "/", name)
	return (*Fetch)(in.visits.Start(name, evidence.Reading, func(ctx context.Context, report progress.Func) error {
		return in.evidence.Read(ctx, subjects, who.internal(), report)
	}))
}

// ReadTraces reads every trace that is archived and unread, and gives all the subjects that may have one.
func (in *Ingester) ReadTraces(ctx context.Context) ([]diagnosis.Subject, error) {
	return in.evidence.ReadTraces(ctx)
}
