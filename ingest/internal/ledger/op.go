package ledger

import (
	"strconv"
	"time"

	"github.com/curvehouse/curvehouse/store/result"
)

// The decisions that a run's page lists.
const (
	Stage   = "stage"
	Unstage = "unstage"
	Publish = "publish"
	Retract = "retract"
	Restore = "restore"
	Redate  = "redate"
	// These two choose between a run's artifacts and a mirrored dashboard's corrections.
	UseArtifacts = "use-artifacts"
	UseSource    = "use-source"
)

// Op is what a journal entry does to one run. It records outcomes and not requests,
// so replaying it never depends on a rule or a setting that has since changed.
// An empty field changes nothing.
type Op struct {
	RunID string `json:"run"`
	// Latest is a newly fetched or imported manifest, and Use the one to show.
	Latest *Revision `json:"latest,omitempty"`
	Use    *Revision `json:"use,omitempty"`

	State result.State `json:"state,omitempty"`
	// Why goes with State, and says why the run is unofficial.
	Why string `json:"why,omitempty"`
	// Follows goes with State, and lets an official run take new attempts.
	Follows bool `json:"follows,omitempty"`
	// Unchecked goes with State, and says that GitHub could not be asked for a newer attempt.
	Unchecked bool `json:"unchecked,omitempty"`
	// Held says why the run was not published by itself. It lasts until a revision of it is.
	Held   string  `json:"held,omitempty"`
	Dating *Dating `json:"dating,omitempty"`
	// Judged is the attempt that the policy has now been applied to.
	Judged int    `json:"judged,omitempty"`
	Reuse  *Reuse `json:"reuse,omitempty"`

	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`
	PointID  int64  `json:"point,omitempty"`
	// Forced lists the warnings that a publication went past.
	Forced []string `json:"forced_past,omitempty"`
	// Measurement goes with a point's retraction. See [Ledger.MarkRetracted].
	Measurement string `json:"measurement,omitempty"`
	// Reinstates is the measurement of a restored point that a mirrored dashboard purged.
	Reinstates string `json:"reinstates,omitempty"`

	// Attach maps an [ArtifactKey] or a [JobKey] to bytes fetched on demand.
	Attach map[string]string `json:"attach,omitempty"`
	// Gone lists the keys of those that GitHub has deleted.
	Gone  []string `json:"gone,omitempty"`
	Prune bool     `json:"prune,omitempty"`
}

// ArtifactKey names an artifact among a run's attachments.
func ArtifactKey(id int64) string { return "artifact/" + strconv.FormatInt(id, 10) }

// JobKey names a job's log among a run's attachments.
func JobKey(id int64) string { return "job/" + strconv.FormatInt(id, 10) }

// Revision names one manifest of a run.
type Revision struct {
	SHA256  string `json:"sha256"`
	Attempt int    `json:"attempt,omitempty"`
}

// Reuse is what became of the search for the sweep that a merge run reuses.
type Reuse struct {
	SourceID string `json:"source,omitempty"`
	// Needless says why the merge has nothing to publish.
	Needless string `json:"needless,omitempty"`
	Trouble  string `json:"trouble,omitempty"`
	// Retry says that the trouble may pass.
	Retry bool `json:"retry,omitempty"`
}

// Dating places a run in time by its publication and not by its creation.
type Dating struct {
	CreatedAt  time.Time `json:"created_at,omitzero"`
	StartedAt  time.Time `json:"started_at,omitzero"`
	Date       string    `json:"date"`
	MergeRunID string    `json:"merge_run,omitempty"`
	// Changelog replaces the run's own when it has entries.
	Changelog  result.Changelog `json:"changelog,omitzero"`
	AppendOnly bool             `json:"append_only,omitempty"`
}

// AfterEveryPublication gives a start for a run that is published now, which
// keeps two publications within one second in order.
func AfterEveryPublication(runs []*result.Run, now time.Time) time.Time {
	at := now
	for _, run := range runs {
		if run.State == result.Official && !run.StartedAt.Before(at) && run.StartedAt.Before(now.Add(time.Minute)) {
			at = run.StartedAt.Add(time.Second)
		}
	}
	return at
}
