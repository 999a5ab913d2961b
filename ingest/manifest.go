package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// manifest is everything known of a run at one moment, archived as a blob.
// Each one carries forward all the archived originals of the one before.
type manifest struct {
	// Run holds what GitHub or the importer said, and nothing from the artifacts.
	Run  result.Run   `json:"run"`
	Jobs []result.Job `json:"jobs,omitempty"`
	// Artifacts are the run's own. Those with a hash are decoded.
	Artifacts []result.Artifact `json:"artifacts,omitempty"`
	// Extracts are the run's share of rows published elsewhere, cut from
	// Originals so that a rebuild need not read every original for every run.
	// Each arrival is merged with the last, whose place it takes.
	Extracts  []result.Artifact `json:"extracts,omitempty"`
	Originals []result.Artifact `json:"originals,omitempty"`
	Set       map[string]string `json:"set,omitempty"`
	Mirror    *mirroring        `json:"mirror,omitempty"`
}

func (m *manifest) files() []result.Artifact {
	return slices.Concat(m.Artifacts, m.Extracts, m.Originals, unseen(m.mirrored().Rows, m.Extracts))
}

// withArchived gives fresh, with the hashes that old knows and those of old's
// artifacts that GitHub no longer lists.
func withArchived(fresh, old []result.Artifact) []result.Artifact {
	merged := slices.Clone(fresh)
	for _, a := range old {
		at := slices.IndexFunc(merged, func(b result.Artifact) bool {
			return a.ID == b.ID && (a.ID != 0 || a.SHA256 == b.SHA256 && a.Name == b.Name)
		})
		switch {
		case at < 0:
			a.Expired = a.ID != 0 && a.SHA256 == ""
			merged = append(merged, a)
		case a.ID == 0 || a.SHA256 != "" && cmp.Or(merged[at].SHA256, a.SHA256) == a.SHA256:
			merged[at] = a
		}
	}
	slices.SortFunc(merged, func(a, b result.Artifact) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.Name, b.Name), cmp.Compare(a.SHA256, b.SHA256))
	})
	return merged
}

// blobs reads archived bytes, sparing the archive those that one change has
// just written. A nil *blobs holds none.
type blobs struct {
	held sync.Map
	// decoded spares a change from decoding again what it has just checked.
	decoded atomic.Pointer[decoding]
}

type decoding struct {
	input artifact.Input
	out   artifact.Output
}

// decode is artifact.Decode, remembered for one input.
func (b *blobs) decode(input artifact.Input) artifact.Output {
	if b == nil {
		return artifact.Decode(input)
	}
	last := b.decoded.Load()
	if last == nil || last.input.RunID != input.RunID || last.input.Catalog != input.Catalog || !maps.Equal(last.input.Set, input.Set) ||
		!slices.EqualFunc(last.input.Files, input.Files, func(a, b artifact.File) bool { return a.Artifact == b.Artifact }) {
		last = &decoding{input, artifact.Decode(input)}
		b.decoded.Store(last)
	}
	out := last.out
	out.Points = slices.Clone(out.Points) // retractions are marked on them
	return out
}

func (b *blobs) put(ctx context.Context, a archive.Archive, data []byte) (string, error) {
	sha, err := archive.PutBlob(ctx, a, data)
	if err != nil {
		return "", fmt.Errorf("write to the archive: %w", err)
	}
	b.held.Store(sha, data)
	return sha, nil
}

// archiveAll writes every held blob.
func (b *blobs) archiveAll(ctx context.Context, a archive.Archive) error {
	var all [][]byte
	for _, data := range b.held.Range {
		all = append(all, data.([]byte))
	}
	return inParallel(ctx, len(all), func(ctx context.Context, i int) error {
		_, err := b.put(ctx, a, all[i])
		return err
	})
}

func (b *blobs) get(ctx context.Context, a archive.Archive, sha string) ([]byte, error) {
	if b != nil {
		if data, ok := b.held.Load(sha); ok {
			return data.([]byte), nil
		}
	}
	return archive.GetBlob(ctx, a, sha)
}

// readManifest gives an empty manifest for an empty hash.
func (in *Ingester) readManifest(ctx context.Context, held *blobs, sha string) (*manifest, error) {
	m := new(manifest)
	if sha == "" {
		return m, nil
	}
	data, err := held.get(ctx, in.opts.Archive, sha)
	if err == nil {
		err = json.Unmarshal(data, m)
	}
	if err != nil {
		return nil, fmt.Errorf("read a run's manifest: %w", err)
	}
	return m, nil
}

func (in *Ingester) decodeFiles(ctx context.Context, held *blobs, c *catalog.Catalog, m *manifest, artifacts []result.Artifact) (artifact.Output, error) {
	var files []artifact.File
	for _, a := range artifacts {
		if a.SHA256 != "" {
			files = append(files, artifact.File{Artifact: a})
		}
	}
	if len(files) == 0 {
		return artifact.Output{}, nil
	}
	err := inParallel(ctx, len(files), func(ctx context.Context, i int) (err error) {
		if files[i].Data, err = held.get(ctx, in.opts.Archive, files[i].SHA256); err != nil {
			return fmt.Errorf("read %s of run %s: %w", files[i].Name, m.Run.ID, err)
		}
		return nil
	})
	if err != nil {
		return artifact.Output{}, err
	}
	return held.decode(artifact.Input{RunID: m.Run.ID, Files: files, Set: m.Set, Catalog: c}), nil
}

func holdsResults(a result.Artifact) bool {
	switch artifact.Classify(a.Name) {
	case artifact.Aggregate, artifact.JobResult, artifact.EvalAggregate, artifact.EvalJob, artifact.Bundle:
		return true
	}
	return a.ReadAsResults
}

// expiredResults counts the result artifacts that expired before any aggregate
// that covers them was archived.
func expiredResults(artifacts []result.Artifact) int {
	n := 0
	for _, a := range artifacts {
		if a.Expired && lacksResults(a, artifacts) {
			n++
		}
	}
	return n
}

// lacksResults reports whether an artifact's results are in no archived file.
func lacksResults(a result.Artifact, all []result.Artifact) bool {
	return a.SHA256 == "" && holdsResults(a) && !covered(a, all, func(b result.Artifact) bool { return b.SHA256 != "" })
}

// covered reports whether a usable aggregate was made after a per-job artifact.
func covered(a result.Artifact, all []result.Artifact, usable func(result.Artifact) bool) bool {
	var aggregate artifact.Kind
	switch artifact.Classify(a.Name) {
	case artifact.JobResult:
		aggregate = artifact.Aggregate
	case artifact.EvalJob:
		aggregate = artifact.EvalAggregate
	default:
		return false
	}
	return slices.ContainsFunc(all, func(b result.Artifact) bool {
		return !b.CreatedAt.Before(a.CreatedAt) && usable(b) && artifact.Classify(b.Name) == aggregate
	})
}

// materialise decodes the manifest that a ledger uses.
func (in *Ingester) materialise(ctx context.Context, held *blobs, c *catalog.Catalog, id string, l *ledger) (store.RunWrite, error) {
	m, err := in.readManifest(ctx, held, l.Use.SHA256)
	if err != nil {
		return store.RunWrite{}, fmt.Errorf("run %s: %w", id, err)
	}
	rows, err := in.decode(ctx, held, c, m, l)
	if err != nil {
		return store.RunWrite{}, err
	}
	if l.Reuse.SourceID != "" {
		rows = runRows{Output: artifact.Output{Changelog: rows.Changelog}} // the rows stand under the source's ID
	}
	rows.moveIDs(l.markRetracted(rows.Points, rows.Aliases.Points))
	w := store.RunWrite{
		Run:     m.describe(rows.Output),
		Detail:  result.Detail{Jobs: m.Jobs, Artifacts: m.files(), Skipped: rows.Skipped, Corrections: rows.corrections},
		Results: &store.Results{Points: rows.Points, Evals: rows.Evals, Aliases: rows.Aliases},
	}
	w.Run.ID, w.Run.Corrections = id, rows.summary(m.mirrored().Site, l)
	return w, nil
}

func (m *manifest) describe(out artifact.Output) result.Run {
	run := m.Run
	run.Rows, run.Problems = out.Rows, slices.Concat(run.Problems, out.Problems)
	run.FailedEvals, run.NewerSchema = out.FailedEvals, out.NewerSchema
	unknown := unknownResults(m.Artifacts, len(out.Points) > 0)
	if len(unknown) > 0 {
		run.Problems = append(run.Problems, fmt.Sprintf("No reader takes %s with a name that suggests results, such as %s. If it holds rows, name it in --result-artifacts.",
			review.Plural(len(unknown), "artifact"), unknown[0]))
	}
	run.UnreadArtifacts = slices.Concat(unknown, out.Unrecognised)
	slices.Sort(run.UnreadArtifacts)
	run.UnreadArtifacts = slices.Compact(run.UnreadArtifacts)
	run.Incomplete = run.Incomplete || len(out.Unreadable) > 0 || !run.Finished()
	if len(out.Stats) > 0 {
		run.Stats = out.Stats
	}
	if log := out.Changelog; len(log.Entries) > 0 {
		run.Changelog, run.AppendOnly, run.EvalsOnly = log, log.AppendOnly(), log.EvalsOnly()
	}
	if !run.AppendOnly && slices.ContainsFunc(run.Changelog.Entries, func(e result.ChangelogEntry) bool { return e.AppendOnly }) {
		run.Problems = append(run.Problems, "The changelog mixes append-only entries with others, so the run replaces its curves.")
	}
	if run.EvalsOnly && len(out.Points) > 0 {
		run.Problems = append(run.Problems, "The changelog says evals-only, so the run's benchmark rows join no official curve.")
	}
	if n := expiredResults(m.Artifacts); n > 0 && len(m.Extracts) == 0 {
		run.Expired = n
		run.Problems = append(run.Problems, fmt.Sprintf("%d of the run's result artifacts expired on GitHub before they were archived. Re-run the workflow, import a saved copy, or mirror the published history.", n))
	}
	run.FailedJobs = failedJobs(m.Jobs)
	return run
}

// unknownResults names the uploads that look like results, and are of no kind that is read.
func unknownResults(artifacts []result.Artifact, hasPoints bool) (names []string) {
	for _, a := range artifacts {
		if a.ID != 0 && !a.ReadAsResults && artifact.LooksLikeResults(a.Name, hasPoints) && !slices.Contains(names, a.Name) {
			names = append(names, a.Name)
		}
	}
	return names
}
