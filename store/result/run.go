// Package result holds the types that every other package shares: runs,
// points and evals. It has no dependencies and does no I/O.
package result

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// State says where a run is shown.
type State string

// The states of a run.
const (
	Unofficial State = "unofficial" // charted only when a link names it
	Staged     State = "staged"     // kept for review
	Official   State = "official"   // on the default pages
	Retracted  State = "retracted"  // withdrawn, with a reason
)

// ParseState reads a state's name in any letter case.
func ParseState(text string) (State, error) {
	switch state := State(strings.ToLower(strings.TrimSpace(text))); state {
	case Unofficial, Staged, Official, Retracted:
		return state, nil
	}
	return "", fmt.Errorf("%q is not a state: use unofficial, staged, official or retracted", text)
}

// Origin says how a run's rows reached the warehouse.
type Origin string

// The origins of a run.
const (
	FromGitHub Origin = "github"
	FromImport Origin = "import"
	FromMirror Origin = "mirror"
)

// Run is one workflow run over all its attempts, or one local import.
type Run struct {
	ID    string `json:"id"`
	State State  `json:"state"`
	// Reason says why the run is unofficial or was retracted.
	Reason string `json:"reason,omitempty"`
	// Origin is empty for a run that was retracted before it was fetched.
	Origin Origin `json:"origin,omitempty"`
	// Credit names where mirrored or re-imported rows were published.
	Credit string `json:"credit,omitempty"`

	Repo     string `json:"repo,omitempty"`
	Title    string `json:"title,omitempty"`
	Workflow string `json:"workflow,omitempty"`
	Event    string `json:"event,omitempty"`
	Branch   string `json:"branch,omitempty"`
	SHA      string `json:"sha,omitempty"`
	PR       int    `json:"pr,omitempty"`
	// Private says that the repository was private when the run was fetched.
	Private bool `json:"private,omitempty"`
	// URL is the run's page on GitHub, without an attempt.
	URL string `json:"url,omitempty"`

	Attempt int `json:"attempt,omitempty"`
	// NewerAttempt is set when a pinned run has since been re-run.
	NewerAttempt int    `json:"newer_attempt,omitempty"`
	Status       string `json:"status,omitempty"`
	Conclusion   string `json:"conclusion,omitempty"`

	// Date is the UTC day, YYYY-MM-DD, that ranks the run. Date, CreatedAt and
	// StartedAt are the merge's or the publication's when there was one.
	Date       string    `json:"date,omitempty"`
	CreatedAt  time.Time `json:"created_at,omitzero"`
	StartedAt  time.Time `json:"started_at,omitzero"`
	MergeRunID string    `json:"merge_run_id,omitempty"`
	// ReusedRunID is set on a merge run whose results stand under that run.
	ReusedRunID string `json:"reused_run_id,omitempty"`
	// NothingToPublish is set on a merge run that rightly has no results, and says
	// why: "it only retires configurations".
	NothingToPublish string    `json:"nothing_to_publish,omitempty"`
	StagedAt         time.Time `json:"staged_at,omitzero"`
	StagedBy         string    `json:"staged_by,omitempty"`

	Changelog Changelog `json:"changelog,omitzero"`
	// AppendOnly runs extend the curve before them and do not replace it.
	AppendOnly bool `json:"append_only,omitempty"`
	// EvalsOnly runs never supply an official curve or job statistics.
	EvalsOnly bool       `json:"evals_only,omitempty"`
	Stats     []JobStats `json:"stats,omitempty"`

	Rows RowCounts `json:"rows"`
	// FailedEvals could not run, and no later try of them did.
	FailedEvals []FailedEval `json:"failed_evals,omitempty"`
	// Corrections is set when a mirrored dashboard differs from the run's artifacts.
	Corrections Corrections `json:"corrections,omitzero"`
	// FailedJobs counts the jobs whose last attempt failed, timed out or was cancelled.
	FailedJobs int `json:"failed_jobs,omitempty"`
	// Problems are whole sentences that a person should read.
	Problems []string `json:"problems,omitempty"`
	// Contradictions are the Problems about imported rows that disagree with themselves, or with what was said of them.
	Contradictions []string `json:"contradictions,omitempty"`
	// UnreadArtifacts look like results, and no reader took them.
	UnreadArtifacts []string `json:"unread_artifacts,omitempty"`
	// NewerSchema is set when rows say that they are newer than the decoder.
	NewerSchema NewerSchema `json:"newer_schema,omitzero"`
	// Alert says why an official run put nothing on the official pages.
	Alert string `json:"alert,omitempty"`
	// Held says why a run, or its newest attempt, was not published by itself and waits for a person.
	Held string `json:"held,omitempty"`
	// Unchecked is set on a run that was staged while GitHub could not be asked for a newer attempt.
	Unchecked bool `json:"unchecked,omitempty"`
	// Incomplete is set while another fetch may bring more results.
	Incomplete bool `json:"incomplete,omitempty"`
	// Expired counts the result artifacts that GitHub deleted before they were archived.
	Expired int `json:"expired,omitempty"`
	// Damaged is set when the archive has lost the run's files.
	Damaged bool `json:"damaged,omitempty"`

	// The store fills these from the run's points and evals.
	Points int `json:"points"`
	Evals  int `json:"evals"`
	// RetractedPoints are not among Points.
	RetractedPoints int      `json:"retracted_points,omitempty"`
	Models          []string `json:"models,omitempty"`
	Hardware        []string `json:"hardware,omitempty"`
}

// Finished reports whether GitHub will add nothing to the current attempt.
func (r *Run) Finished() bool { return r.Status == "" || r.Status == "completed" }

// forkSweepTitle marks the run that a maintainer starts for a fork's pull request.
var forkSweepTitle = regexp.MustCompile(`^e2e Test - External PR #(\d{1,9}) @ ([0-9a-f]{12})$`)

// ForkSweepIn reads the pull request and the start of the commit from the title of a fork's sweep. It gives 0 for another title.
func ForkSweepIn(title string) (pr int, sha string) {
	match := forkSweepTitle.FindStringSubmatch(title)
	if match == nil {
		return 0, ""
	}
	pr, _ = strconv.Atoi(match[1]) // the pattern admits only digits
	return pr, match[2]
}

// IsSweep reports whether the run measured a pull request, under whatever workflow.
func (r *Run) IsSweep() bool { return r.Event == "pull_request" || forkSweepTitle.MatchString(r.Title) }

// AttemptURL is the page on GitHub of the attempt that is stored.
func (r *Run) AttemptURL() string {
	if r.URL == "" || r.Attempt == 0 {
		return r.URL
	}
	return fmt.Sprintf("%s/attempts/%d", r.URL, r.Attempt)
}

// Partial reports whether the run has results but did not end well.
func (r *Run) Partial() bool {
	return !r.Empty() && (r.LacksResults() || r.Conclusion != "" && r.Conclusion != "success")
}

// LacksResults reports whether some of what the run measures is not here:
// still to come, unreadable, expired or lost.
func (r *Run) LacksResults() bool { return r.Incomplete || r.Expired > 0 || r.Damaged }

// Empty reports whether the run has neither points nor evals.
func (r *Run) Empty() bool { return r.Points+r.Evals == 0 }

// HasOutcome reports whether the run has something to review: results, or an eval that could not run.
func (r *Run) HasOutcome() bool { return !r.Empty() || len(r.FailedEvals) > 0 }

// Day gives the UTC day of an instant as YYYY-MM-DD.
func Day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// ParseDay checks a day written YYYY-MM-DD.
func ParseDay(text string) (string, error) {
	if _, err := time.Parse(time.DateOnly, text); err != nil {
		return "", fmt.Errorf("%.40q is not a date written YYYY-MM-DD", text)
	}
	return text, nil
}

// DayStart gives the first instant of a day, or the zero time for none.
func DayStart(day string) time.Time {
	start, _ := time.Parse(time.DateOnly, day)
	return start
}

// AddDays gives the day so many after another.
func AddDays(day string, days int) string { return Day(DayStart(day).AddDate(0, 0, days)) }

// CompareIDs orders run IDs: GitHub's numerically, then local ones.
func CompareIDs(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

// NewerSchema is the highest result_schema_version of a run's rows, with an artifact that has it.
type NewerSchema struct {
	Version  int    `json:"version"`
	Artifact string `json:"artifact"`
}

// RowCounts says what became of the benchmark and eval rows of a run.
// Read is the sum of the other four.
type RowCounts struct {
	Read      int `json:"read"`
	Kept      int `json:"kept"`
	Duplicate int `json:"duplicate"`
	Failed    int `json:"failed"`
	Rejected  int `json:"rejected"`
}

// JobStats counts a run's benchmark jobs on one hardware.
type JobStats struct {
	Hardware  string `json:"hardware"`
	Succeeded int    `json:"n_success"`
	Total     int    `json:"total"`
	// Date is set on mirrored counts, which belong to a day and not to a run.
	Date string `json:"date,omitempty"`
}
