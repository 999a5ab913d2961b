package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// maxServerLogBytes of a point's server log are shown.
const maxServerLogBytes = 32 << 20

// ServerLog gives the log of the server that a point measured.
func (in *Ingester) ServerLog(ctx context.Context, p curve.Point, who Visitor) (log string, err error) {
	detail, err := in.View().Detail(ctx, p.Run.ID)
	if err != nil {
		return "", err
	}
	uploaded, err := in.beforeCorrections(ctx, p.Run, detail, p.Source)
	if err != nil {
		return "", err
	}
	if at := slices.IndexFunc(uploaded.Points, func(own result.Point) bool { return own.Source == p.Source }); at >= 0 {
		p.Point = &uploaded.Points[at]
	}
	names, all := in.View().Catalog(), detail.Artifacts
	logs := artifact.ServerLogsOf(p.Point, all, names)
	hasLogs := slices.ContainsFunc(all, func(a result.Artifact) bool { return artifact.Classify(a.Name) == artifact.ServerLogs })
	if len(logs) == 0 && hasLogs {
		own, err := in.asItsJobUploadedIt(ctx, p, all, who)
		if err != nil {
			return "", err
		}
		logs = artifact.ServerLogsOf(own, all, names)
	}
	err = in.firstOf(ctx, p.Run, "server log for this point", who, logs, func(file artifact.File) error {
		text, truncated, err := artifact.ServerLog(file, maxServerLogBytes)
		if log = text; truncated {
			log += fmt.Sprintf("\n[Cut at %d MiB; the artifact holds the whole log.]\n", maxServerLogBytes>>20)
		}
		return err
	})
	return log, err
}

// asItsJobUploadedIt finds a point of an aggregate in its job's own artifact,
// whose name is the one that the job's other uploads share. These are fetched
// only now, as a chart does not need them. Failing that, it gives the point as it is.
func (in *Ingester) asItsJobUploadedIt(ctx context.Context, p curve.Point, all []result.Artifact, who Visitor) (*result.Point, error) {
	names := in.View().Catalog()
	candidates := artifact.JobResultsOf(p.Point, all, names)
	// The first is usually right. Cut names of multi-node jobs can all look alike.
	for size := 1; len(candidates) > 0; size = parallel {
		batch := candidates[:min(size, len(candidates))]
		candidates = candidates[len(batch):]
		if !who.admitted && slices.ContainsFunc(batch, func(a result.Artifact) bool { return a.SHA256 == "" }) {
			if err := in.admit(who); err != nil {
				return nil, err
			}
			who.admitted = true
		}
		uploaded := make([][]result.Point, len(batch))
		err := inParallel(ctx, len(batch), func(ctx context.Context, i int) error {
			file, err := in.Artifact(ctx, p.Run, batch[i], who)
			if err == nil {
				uploaded[i] = artifact.Decode(artifact.Input{RunID: p.RunID, Files: []artifact.File{file}, Catalog: names}).Points
			} else if errors.Is(err, github.ErrExpired) {
				return nil
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		for _, own := range slices.Concat(uploaded...) {
			// The collector may add a field to the row, which changes its ID.
			if own.ID == p.ID || measurement(&own) == measurement(p.Point) && own.Hardware == p.Hardware && own.Fingerprint == p.Fingerprint {
				return &own, nil
			}
		}
	}
	return p.Point, nil
}

// Samples gives an eval's documents under the filter of its headline score.
func (in *Ingester) Samples(ctx context.Context, e curve.Eval, who Visitor) (samples []result.Sample, err error) {
	detail, err := in.View().Detail(ctx, e.Run.ID)
	if err != nil {
		return nil, err
	}
	uploaded, err := in.beforeCorrections(ctx, e.Run, detail, e.Source)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(uploaded.Evals, func(own result.Eval) bool { return own.Source == e.Source && own.Task == e.Task }); at >= 0 {
		e.Eval = &uploaded.Evals[at]
	}
	candidates := artifact.SampleArtifactsOf(e.Eval, detail.Artifacts, in.View().Catalog())
	err = in.firstOf(ctx, e.Run, "samples for this eval", who, candidates, func(file artifact.File) (err error) {
		if samples, err = artifact.Samples(file, e.Eval); err == nil && len(samples) == 0 {
			err = errors.New("it has none of this task")
		}
		return err
	})
	return samples, err
}

// beforeCorrections decodes the file that a corrected run's row came from, as
// its siblings are named by the labels that it had there. Other runs give nothing.
func (in *Ingester) beforeCorrections(ctx context.Context, run *result.Run, detail result.Detail, source result.Source) (artifact.Output, error) {
	at := slices.IndexFunc(detail.Artifacts, func(a result.Artifact) bool { return a.SHA256 == source.SHA256 })
	if run.Corrections.Followed == 0 || at < 0 {
		return artifact.Output{}, nil
	}
	return in.decodeFiles(ctx, nil, in.View().Catalog(), &manifest{Run: *run}, detail.Artifacts[at:at+1])
}

// firstOf reads candidate artifacts until one gives what is wanted.
func (in *Ingester) firstOf(ctx context.Context, run *result.Run, what string, who Visitor, candidates []result.Artifact, read func(artifact.File) error) error {
	err := refuse(store.ErrNotFound, "run %s has no %s in its known artifacts", run.ID, what)
	for _, candidate := range candidates {
		var file artifact.File
		if file, err = in.Artifact(ctx, run, candidate, who); errors.Is(err, github.ErrExpired) {
			continue
		} else if err != nil {
			return err
		}
		if err = read(file); err == nil {
			return nil
		}
		err = refuse(store.ErrNotFound, "artifact %s holds no %s: %v", candidate.Name, what, err)
	}
	return err
}
