package arrival

import (
	"path"
	"slices"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/manifest"
	"github.com/curvehouse/curvehouse/store/result"
)

// withFiles adds imported files to a run's. A result is kept once, whatever it is
// called. Evidence is tied to a result by its path, and two jobs may have left the same bytes.
func withFiles(known, arriving []result.Artifact) []result.Artifact {
	evidence := slices.DeleteFunc(slices.Clone(arriving), func(file result.Artifact) bool { return !artifact.IsEvidence(file) })
	results := slices.DeleteFunc(slices.Clone(arriving), artifact.IsEvidence)
	newResults := manifest.Without(results, known)

	// Beside new results, a file of an old name is theirs. Otherwise it corrects the old one.
	known = slices.DeleteFunc(slices.Clone(known), func(old result.Artifact) bool {
		isCorrected := slices.ContainsFunc(evidence, func(file result.Artifact) bool { return file.Name == old.Name })
		return old.ID == 0 && artifact.IsEvidence(old) && len(newResults) == 0 && isCorrected
	})
	// A result that comes again is read as is now said of it. No other is.
	for i, old := range known {
		if at := slices.IndexFunc(results, func(file result.Artifact) bool { return file.SHA256 == old.SHA256 }); at >= 0 && old.ID == 0 {
			known[i].Reading = readingFor(old, results[at:])
		}
	}
	// A result that first came alone joins the folder that it now comes in.
	for i, old := range known {
		at := slices.IndexFunc(results, func(file result.Artifact) bool {
			return file.SHA256 == old.SHA256 && path.Base(file.Name) == old.Name
		})
		if old.ID == 0 && at >= 0 && len(evidence) > 0 {
			known[i].Name = results[at].Name
		}
	}
	return manifest.WithArchived(slices.Concat(newResults, evidence), known)
}

// readingFor prefers the file of the same name to the first, as two with the same bytes may have been given other values.
func readingFor(old result.Artifact, again []result.Artifact) string {
	at := slices.IndexFunc(again, func(file result.Artifact) bool { return file.SHA256 == old.SHA256 && file.Name == old.Name })
	return again[max(at, 0)].Reading
}
