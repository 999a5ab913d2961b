package result

import (
	"slices"
	"time"
)

// Detail is the part of a run that only its own pages need.
type Detail struct {
	Jobs      []Job      `json:"jobs,omitempty"`
	Artifacts []Artifact `json:"artifacts,omitempty"`
	// Enclosed lists the traces, logs and telemetry that lie inside artifacts of results.
	Enclosed []EnclosedFile `json:"enclosed,omitempty"`
	// Skipped lists every row that was read and not kept.
	Skipped   []SkippedRow `json:"skipped,omitempty"`
	Decisions []Decision   `json:"decisions,omitempty"`
	// Corrections are where a mirrored dashboard differs from the artifacts.
	Corrections []Correction `json:"corrections,omitempty"`
}

// Job is one attempt at one job of a workflow run.
type Job struct {
	ID         int64     `json:"id"`
	Name       string    `json:"name"`
	Attempt    int       `json:"attempt"`
	Status     string    `json:"status"`
	Conclusion string    `json:"conclusion,omitempty"`
	URL        string    `json:"url,omitempty"`
	StartedAt  time.Time `json:"started_at,omitzero"`
	EndedAt    time.Time `json:"ended_at,omitzero"`
}

// Failed reports whether the job failed, timed out or was cancelled.
func (j Job) Failed() bool {
	switch j.Conclusion {
	case "failure", "timed_out", "cancelled", "startup_failure":
		return true
	}
	return false
}

// LastAttempts keeps, of the jobs with one name, those of the newest attempt.
func LastAttempts(jobs []Job) []Job {
	newest := map[string]int{}
	for _, job := range jobs {
		newest[job.Name] = max(newest[job.Name], job.Attempt)
	}
	return slices.DeleteFunc(slices.Clone(jobs), func(job Job) bool { return job.Attempt < newest[job.Name] })
}

// Artifact is one upload of a run, or one imported file.
type Artifact struct {
	// ID is GitHub's, and 0 for an imported file.
	ID        int64     `json:"id,omitempty"`
	Name      string    `json:"name"`
	Size      int64     `json:"size"`
	CreatedAt time.Time `json:"created_at,omitzero"`
	Attempt   int       `json:"attempt,omitempty"`
	// SHA256 names the bytes in the archive, and is empty until they are there.
	SHA256  string `json:"sha256,omitempty"`
	Expired bool   `json:"expired,omitempty"`
	// ReadAsResults says that it holds rows, although its name is not known to.
	ReadAsResults bool `json:"read_as_results,omitempty"`
	// Reading is an encoded [Reading], as text so that artifacts can be compared. It is empty
	// for GitHub's artifacts, for evidence, and for files that were imported before there were readings.
	Reading string `json:"reading,omitempty"`
}

// EnclosedFile is a path inside the archived zip with a hash.
type EnclosedFile struct {
	SHA256 string `json:"sha256"`
	Path   string `json:"path"`
}

// Source locates one row among a run's artifacts.
type Source struct {
	// SHA256 names the archived artifact or file.
	SHA256 string `json:"sha256,omitempty"`
	// Artifact is the artifact's name, such as bmk_<job>.
	Artifact string `json:"artifact,omitempty"`
	// File is the path inside the archived bytes.
	File string `json:"file,omitempty"`
	// Row counts from 1 within the file.
	Row     int `json:"row,omitempty"`
	Attempt int `json:"attempt,omitempty"`
}

// Fate says why a row is not a point or an eval.
type Fate string

// The fates of a row that was not kept.
const (
	Duplicate Fate = "duplicate"
	Failed    Fate = "failed"
	Rejected  Fate = "rejected"
)

// SkippedRow is a row that was read and not kept.
type SkippedRow struct {
	Source Source `json:"source"`
	Fate   Fate   `json:"fate"`
	Reason string `json:"reason"`
}

// Decision is one journalled change of state.
type Decision struct {
	// Action is stage, unstage, publish, retract, restore, redate, use-artifacts or use-source.
	Action string    `json:"action"`
	Actor  string    `json:"actor"`
	At     time.Time `json:"at"`
	Reason string    `json:"reason,omitempty"`
	// PointID is set when the decision is about one point.
	PointID int64 `json:"point_id,omitempty"`
	Attempt int   `json:"attempt,omitempty"`
	// Forced lists, one on each line, the warnings that a publication went past.
	Forced string `json:"forced_past,omitempty"`
}

// Sample is one document of an eval with the model's answer.
type Sample struct {
	DocID  int64
	Prompt string
	Target string
	// Answer is the filtered response, and RawAnswer the model's whole text.
	Answer    string
	RawAnswer string
	// Demonstrations are the few-shot examples before the prompt.
	Demonstrations []Demonstration
	// Score is nil when the file gives none.
	Score   *float64
	Metrics Metrics
}

// Demonstration is one few-shot example.
type Demonstration struct {
	Question string `json:"question"`
	Answer   string `json:"answer"`
}

// Passed reports whether the sample scored at least one half.
func (s Sample) Passed() bool { return s.Score != nil && *s.Score >= 0.5 }

// Matches reports whether the sample is among the "passed", the "failed" or "all".
func (s Sample) Matches(filter string) bool {
	switch filter {
	case "passed":
		return s.Passed()
	case "failed":
		return s.Score != nil && !s.Passed()
	}
	return true
}
