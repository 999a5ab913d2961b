package artifact

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
)

// JobIndex sorts a run's evidence by the job that left it. A job's uploads share
// its name. Files in a folder made by hand belong to the results beside them.
type JobIndex struct {
	catalog *catalog.Catalog
	points  []*result.Point
	jobs    []*indexedJob
	// origins holds the artifacts by their hashes, and bare the names of imported files.
	origins map[string]result.Artifact
	bare    map[string]bool
	// hasResults holds the jobs with a per-job artifact of rows, and failed those whose row was no point.
	hasResults, failed map[string]bool
	// rowsIn counts the points that were read from each folder or per-job artifact.
	rowsIn map[string]int
}

type indexedJob struct {
	// name is the folder's if byHand is set.
	name    string
	byHand  bool
	attempt int
	files   []evidenceFile
	// named is what the name says, if parsed. cut says that it ends in a hash.
	named       job
	parsed, cut bool
}

func (j *indexedJob) key() string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, j.name, "\n", j.attempt)))
}

// NewJobIndex indexes the artifacts of a run that has these points.
func NewJobIndex(detail result.Detail, points []*result.Point, c *catalog.Catalog) *JobIndex {
	x := &JobIndex{
		catalog: c, points: points, origins: map[string]result.Artifact{}, bare: map[string]bool{},
		hasResults: map[string]bool{}, failed: map[string]bool{}, rowsIn: map[string]int{},
	}
	var files []evidenceFile
	for _, a := range detail.Artifacts {
		x.origins[a.SHA256] = a
		x.bare[a.Name] = a.ID == 0
		if kind, stem := splitArtifactName(a.Name); kind == JobResult && obtainable(a) {
			x.hasResults[stem] = true
		}
		if IsEvidencePath(a.Name) && a.Reading != "" || IsEvidence(a) { // a summary is a result and evidence too
			files = append(files, evidenceFile{Artifact: a, at: placeOfFile(&a)})
		}
	}
	for _, inner := range detail.Enclosed {
		a := x.origins[inner.SHA256]
		files = append(files, evidenceFile{Artifact: a, member: inner.Path, at: placeOfFile(&a).enter(inner.Path)})
	}
	for _, p := range points {
		x.rowsIn[x.folderOf(p.Source)]++
	}
	for _, row := range detail.Skipped {
		if row.Fate != result.Duplicate {
			_, stem := splitArtifactName(row.Source.Artifact)
			x.failed[stem] = true
		}
	}
	x.sortIntoJobs(files)
	return x
}

// folderOf gives the folder of the file that a row was read from.
func (x *JobIndex) folderOf(source result.Source) string {
	file := evidenceFile{Artifact: x.origins[source.SHA256], member: source.File}
	if x.bare[source.File] {
		file = evidenceFile{Artifact: result.Artifact{Name: source.File}}
	}
	folder := path.Dir(file.fullPath())
	if path.Base(folder) == "aiperf_artifacts" { // the server's log lies one above
		return path.Dir(folder)
	}
	return folder
}

// A job keeps its files in these, under its own folder.
var innerFolder = regexp.MustCompile(`^(?:aiperf_artifacts|trace_replay|results|logs|conc_\d+)$`)

// homeOf names the job of a file: the folder of the results beside it, or else the artifact that it lies in.
func (x *JobIndex) homeOf(f evidenceFile) (name string, byHand bool) {
	folder := path.Dir(f.fullPath())
	for x.rowsIn[folder] == 0 && innerFolder.MatchString(path.Base(folder)) {
		folder = path.Dir(folder)
	}
	isArtifact := f.at.name == "" || f.at.isZip()
	if x.rowsIn[folder] > 0 && !isArtifact {
		return folder, true
	}
	parts := strings.Split(f.fullPath(), "/")
	if !isArtifact {
		parts = parts[:len(parts)-1]
	}
	for _, part := range slices.Backward(parts) {
		if kind, stem := splitArtifactName(downloadSuffix.ReplaceAllString(part, "")); kind.isEvidence() {
			if strings.HasPrefix(part, "eval_") {
				return "eval_" + stem, false // another server than the benchmark's
			}
			return strings.TrimPrefix(stem, "agentic_"), false
		}
	}
	return folder, true
}

func (x *JobIndex) sortIntoJobs(files []evidenceFile) {
	// Newest first, so that of two uploads with one name the first is kept.
	slices.SortStableFunc(files, func(a, b evidenceFile) int {
		return cmp.Or(compareUploads(&a.Artifact, &b.Artifact), cmp.Compare(a.fullPath(), b.fullPath()))
	})
	byKey := map[string]*indexedJob{}
	for _, f := range files {
		j := &indexedJob{attempt: f.Attempt}
		j.name, j.byHand = x.homeOf(f)
		if known := byKey[j.key()]; known != nil {
			j = known
		} else {
			j.named, j.parsed = parseJob(j.name)
			j.cut = cutJobName.MatchString(j.name)
			byKey[j.key()] = j
			x.jobs = append(x.jobs, j)
		}
		if f.ID == 0 || !slices.ContainsFunc(j.files, func(known evidenceFile) bool { return known.fullPath() == f.fullPath() }) {
			j.files = append(j.files, f)
		}
	}
	for _, j := range x.jobs {
		// An agentic upload has a copy of the log, which may have been taken earlier.
		slices.SortStableFunc(j.files, func(a, b evidenceFile) int { return cmp.Compare(a.at.kind, b.at.kind) })
	}
}

// candidates gives the jobs that measured a point, best first. It gives none rather than one that may be another.
func (x *JobIndex) candidates(p *result.Point) []*indexedJob {
	kind, ownJob := splitArtifactName(p.Source.Artifact)
	audited := auditedJob(p)
	folder := x.folderOf(p.Source)
	var found []*indexedJob
	for _, j := range x.jobs {
		var measured bool
		switch {
		case isOtherAttempt(p.Source, kind == JobResult, j.attempt), strings.HasPrefix(j.name, "eval_") && !j.byHand:
		case j.byHand:
			if j.name == folder {
				return []*indexedJob{j}
			}
		case kind == JobResult:
			measured = j.name == ownJob
		case audited == j.name || j.cut && strings.HasPrefix(audited, j.name+"_"):
			measured = true
		case j.cut && x.hasResults[j.name]: // the job's own rows can say for certain
		case j.parsed && slices.Contains(j.named.concs, strconv.Itoa(p.Conc)):
			otherRunner := audited != "" && !strings.HasPrefix(audited, j.name+"_")
			measured = !otherRunner && j.named.measured(p, x.catalog)
		}
		if measured {
			found = append(found, j)
		}
	}
	return found
}

// OfPoint gives the evidence of the job that measured a point. A row from an aggregate has none
// if its job's name is cut: [JobIndex.HasCutNames] says that [JobResultsOf] may help to find that job.
func (x *JobIndex) OfPoint(p *result.Point) JobFiles {
	found := x.candidates(p)
	if len(found) == 0 {
		return JobFiles{}
	}
	j := found[0]
	several := x.rowsIn[x.folderOf(p.Source)] > 1
	shared := len(j.named.concs) > 1 || several && (j.byHand || Classify(p.Source.Artifact) == JobResult)
	return JobFiles{files: j.files, conc: p.Conc, Shared: shared, Unproven: j.byHand && several}
}

// OfJob gives the evidence of the job with a key.
func (x *JobIndex) OfJob(key string) JobFiles {
	at := slices.IndexFunc(x.jobs, func(j *indexedJob) bool { return j.key() == key })
	if at < 0 {
		return JobFiles{}
	}
	return JobFiles{files: x.jobs[at].files}
}

// HasCutNames reports whether only a per-job artifact of rows can say what some job measured.
func (x *JobIndex) HasCutNames() bool {
	return slices.ContainsFunc(x.jobs, func(j *indexedJob) bool { return !j.parsed && !j.byHand || j.cut })
}

// NamesJob reports whether an artifact holds the rows of a job whose evidence cannot be tied to a point without them.
func (x *JobIndex) NamesJob(a result.Artifact) bool {
	kind, stem := splitArtifactName(a.Name)
	return kind == JobResult && slices.ContainsFunc(x.jobs, func(j *indexedJob) bool { return j.name == stem && (j.cut || !j.parsed) })
}

// Jobs lists the jobs by name.
func (x *JobIndex) Jobs() []diagnosis.Job {
	measured := map[*indexedJob][]*result.Point{}
	for _, p := range x.points {
		if found := x.candidates(p); len(found) > 0 {
			measured[found[0]] = append(measured[found[0]], p)
		}
	}
	jobs := make([]diagnosis.Job, len(x.jobs))
	for i, j := range x.jobs {
		isEval := strings.HasPrefix(j.name, "eval_") && !j.byHand
		mayHavePoints := (j.cut || !j.parsed) && x.hasResults[j.name] && !x.failed[j.name]
		jobs[i] = diagnosis.Job{
			Key: j.key(), Name: j.name, Attempt: j.attempt, Artifacts: JobFiles{files: j.files}.Artifacts(),
			Points: measured[j], Pointless: len(measured[j]) == 0 && !mayHavePoints && !isEval,
		}
	}
	slices.SortFunc(jobs, func(a, b diagnosis.Job) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Attempt-b.Attempt) })
	return jobs
}
