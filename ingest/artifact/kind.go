package artifact

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/result"
)

// Kind is what an artifact holds, by its name.
type Kind int

// The kinds of artifact.
const (
	Other         Kind = iota
	Aggregate          // results_*: the benchmark rows of every job
	JobResult          // bmk_*: the benchmark rows of one job
	EvalAggregate      // eval_results_all
	EvalJob            // eval_*: one job's eval results and samples
	Changelog          // changelog-metadata
	RunStats           // run-stats
	Bundle             // reused-ingest-artifacts: another run's artifacts
	ServerLogs         // server_logs_*
	Trace              // agentic_*
	Telemetry          // gpu_metrics_* and power_audit_*
)

const agenticResultPrefix = "bmk_agentic_"

// IsAgenticResult reports whether an artifact holds the rows of an agentic job.
func IsAgenticResult(artifactName string) bool {
	return strings.HasPrefix(artifactName, agenticResultPrefix)
}

// kindPrefixes is searched in order, so a longer prefix stands first.
var kindPrefixes = []struct {
	prefix string
	kind   Kind
}{
	{prefix: "results_", kind: Aggregate},
	{prefix: agenticResultPrefix, kind: JobResult},
	{prefix: "bmk_", kind: JobResult},
	{prefix: "eval_results_all", kind: EvalAggregate},
	{prefix: "eval_server_logs_", kind: ServerLogs},
	{prefix: "eval_multinode_server_logs_", kind: ServerLogs},
	{prefix: "eval_gpu_metrics_", kind: Telemetry},
	{prefix: "eval_power_audit_", kind: Telemetry},
	{prefix: "eval_", kind: EvalJob},
	{prefix: "changelog-metadata", kind: Changelog},
	{prefix: "run-stats", kind: RunStats},
	{prefix: "run_stats", kind: RunStats},
	{prefix: "reused-ingest-artifacts", kind: Bundle},
	{prefix: "server_logs_", kind: ServerLogs},
	{prefix: "multinode_server_logs_", kind: ServerLogs},
	{prefix: "agentic_", kind: Trace},
	{prefix: "gpu_metrics_", kind: Telemetry},
	{prefix: "power_audit_", kind: Telemetry},
}

// Classify tells an artifact's kind from its name.
func Classify(artifactName string) Kind {
	kind, _ := splitArtifactName(artifactName)
	return kind
}

// The producer's artifacts that hold no rows, by how their names start.
var rowlessPrefixes = []string{
	"source-identity", "klaud-sweep-manifest", "video-sweep-manifest", "h3-results-", "job_event", "rejected_rows", "graphs_",
}

func holdsNoRows(name string) bool {
	return slices.ContainsFunc(rowlessPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

var resultWord = regexp.MustCompile(
	`(?i)(?:^|[^a-z])(?:results?|bmk|bench(?:marks?)?|agg(?:regated?s?)?|evals?|scores|rows|points|perf|throughput)(?:[^a-z]|$)`)

// LooksLikeResults reports whether an artifact of no known kind has a name that
// suggests results. Any upload of a benchmark job does, in a run that gave no points.
func LooksLikeResults(name string, runHasPoints bool) bool {
	if Classify(name) != Other || holdsNoRows(name) {
		return false
	}
	return resultWord.MatchString(name) || !runHasPoints && jobNameMark.MatchString(name)
}

// splitArtifactName also gives what follows the prefix: for the artifacts of
// one job, the job's name.
func splitArtifactName(name string) (Kind, string) {
	for _, known := range kindPrefixes {
		if job, ok := strings.CutPrefix(name, known.prefix); ok {
			return known.kind, job
		}
	}
	return Other, ""
}

// place is where a file stands among a run's artifacts.
type place struct {
	artifact string
	kind     Kind
	// bundled is set inside a Bundle.
	bundled bool
	// certain is false where a person's folder may only look like an artifact.
	certain bool
	// name is the file's own name in lower case, or "" for a whole GitHub artifact.
	name    string
	clutter bool
	// instructed is set in a file that has a reading.
	instructed bool
}

var (
	// What a browser adds to an artifact's name.
	downloadSuffix = regexp.MustCompile(`(?i)( ?\(\d+\))?(\.zip)?$`)
	jobNameMark    = regexp.MustCompile(`-ep\d+-dp|_disagg-`)
)

func placeOf(id int64, name string) place {
	if id == 0 {
		return place{}.enter(name)
	}
	kind := Classify(name)
	return place{artifact: name, kind: kind, bundled: kind == Bundle, certain: true}
}

func placeOfFile(a *result.Artifact) place {
	if a.ReadAsResults {
		return place{artifact: a.Name, kind: Aggregate}
	}
	at := placeOf(a.ID, a.Name)
	at.instructed = a.Reading != ""
	return at
}

func placeInImport(relPath string) place { return place{instructed: true}.enter(relPath) }

// enter follows a relative path, taking the nearest folder or zip with an
// artifact's name for the artifact.
func (p place) enter(relPath string) place {
	parts := strings.Split(strings.ReplaceAll(relPath, `\`, "/"), "/")
	for i, part := range parts {
		p.name = strings.ToLower(part)
		if p.name == "__macosx" || strings.HasPrefix(part, "~$") || strings.HasPrefix(part, ".") && part != "." && part != ".." {
			p.clutter = true
		}
		// What one job uploaded is that job's, whatever its folders are called.
		ofOneJob := p.certain && p.kind != Bundle
		if ofOneJob || i == len(parts)-1 && !p.isZip() {
			continue
		}
		name := downloadSuffix.ReplaceAllString(part, "")
		p.clutter = p.clutter || holdsNoRows(name)
		kind := Classify(name)
		certain := p.bundled || jobNameMark.MatchString(name)
		if kind == Other || kind == Trace && !certain {
			if p.kind == Other && (p.name == "aiperf_artifacts" || p.name == "trace_replay") {
				p.kind = Trace
			}
			continue
		}
		p.artifact = name
		p.kind = kind
		p.bundled = p.bundled || kind == Bundle
		p.certain = certain && (p.bundled || kind != Aggregate)
	}
	return p
}

func (p place) hasExtension(extensions ...string) bool {
	return slices.Contains(extensions, path.Ext(p.name))
}

func (p place) hasPrefix(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(p.name, prefix) })
}

func (p place) isZip() bool { return p.hasExtension(".zip") }

func (p place) isWorkbook() bool { return p.instructed && p.hasExtension(".xlsx", ".xlsm") }

func (p place) isSamples() bool { return p.hasPrefix("samples_") && p.hasExtension(".jsonl") }

func (p place) isEvalMeta() bool { return p.hasPrefix("meta_env") && p.hasExtension(".json") }

func (p place) isTarball() bool {
	return strings.HasSuffix(p.name, ".tar.gz") || p.hasExtension(".tgz")
}

func (p place) isLog() bool {
	return p.hasExtension(".log", ".out", ".err") || p.isTarball() && (p.kind == ServerLogs || strings.Contains(p.name, "logs"))
}

// isMeasurementDetail is true of traces, launch commands and telemetry.
func (p place) isMeasurementDetail() bool {
	return p.kind == Trace || p.kind == Telemetry || p.isCommand() ||
		p.hasPrefix("profile_export", "server_metrics_export", "gpu_metrics", "power_validation_")
}

// besideResults is true of the files known to hold no rows.
func (p place) besideResults() bool {
	switch {
	case p.instructed && p.isSummary():
		return false
	case p.instructed && (p.name == "inputs.json" || p.hasPrefix("gpu_telemetry_export")): // AIPerf leaves these beside its summary
		return true
	case p.clutter, p.isMeasurementDetail(), p.kind == ServerLogs, p.isLog(), p.part() == LogPart, p.isSamples():
		return true
	case p.name == "":
		return p.kind == Other
	case p.isZip():
		return false
	case p.kind == Bundle:
		return p.name != reuseFile
	}
	return p.kind == EvalJob && p.certain && !p.isEvalMeta() && !p.hasPrefix("results")
}

// mayHoldRows is true of the files worth opening among others.
func (p place) mayHoldRows() bool {
	return !p.besideResults() && (p.isWorkbook() || p.hasExtension(".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".parquet", ".zip"))
}

func (p place) wanted() bool {
	if p.clutter || p.isMeasurementDetail() && p.besideResults() {
		return false
	}
	return p.mayHoldRows() || p.isSamples() || p.isZip() || p.isLog() && (p.kind == ServerLogs || p.hasPrefix("server", "multinode_server"))
}

// WantedPath reports whether an import of a folder should read a file: results,
// changelog, stats, evals, samples and server logs. It leaves the rest of the evidence to [IsEvidence].
func WantedPath(relPath string) bool { return placeInImport(relPath).wanted() }

// MayHoldRows reports whether a file of an import is opened for results, by its relative path.
func MayHoldRows(relPath string) bool { return !placeInImport(relPath).besideResults() }

// IsOfJob reports whether an imported file is, or lies in, the evidence that a job of the benchmark uploaded.
func IsOfJob(relPath string) bool {
	at := placeOf(0, relPath)
	return at.kind.isEvidence() && at.artifact != ""
}

// IsHiddenByFolder reports whether a file would be read for results, but that a folder above it is named
// like an artifact without rows, and is no job's for certain.
func IsHiddenByFolder(relPath string) bool {
	at := placeInImport(relPath)
	isClutter := strings.Contains(relPath, "/.") || strings.Contains(relPath, "__MACOSX")
	return !at.certain && !isClutter && at.kind != Trace && at.besideResults() && placeInImport(at.name).mayHoldRows()
}
