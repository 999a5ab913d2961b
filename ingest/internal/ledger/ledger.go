// Package ledger sums what the journal has done to a run into its present
// state. It does no I/O.
package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/store/result"
)

// Ledger is the sum of a run's ops.
type Ledger struct {
	// Seq is the last entry folded in, which makes a replay after a crash harmless.
	Seq    int64    `json:"seq"`
	Latest Revision `json:"latest,omitzero"`
	Use    Revision `json:"use,omitzero"`
	// Manifests lists every manifest that the run has had.
	Manifests []string `json:"manifests,omitempty"`

	// State is the one that the run has, or returns to, when it is not retracted.
	State     result.State `json:"state,omitempty"`
	Why       string       `json:"why,omitempty"`
	Follows   bool         `json:"follows,omitempty"`
	Unchecked bool         `json:"unchecked,omitempty"`
	Held      string       `json:"held,omitempty"`
	Dating    *Dating      `json:"dating,omitempty"`
	Judged    int          `json:"judged,omitempty"`
	Reuse     Reuse        `json:"reuse,omitzero"`
	Retracted bool         `json:"retracted,omitempty"`

	RetractedPoints []int64           `json:"retracted_points,omitempty"`
	Measurements    map[int64]string  `json:"measurements,omitempty"`
	Decisions       []result.Decision `json:"decisions,omitempty"`
	Attached        map[string]string `json:"attached,omitempty"`
	Gone            []string          `json:"gone,omitempty"`

	// UsesArtifacts overrules all of a mirrored dashboard's corrections, and Reinstated some purges.
	UsesArtifacts bool     `json:"uses_artifacts,omitempty"`
	Reinstated    []string `json:"reinstated,omitempty"`
}

// Exists reports whether the run has a manifest or a decision.
func (l *Ledger) Exists() bool { return l.Use.SHA256 != "" || len(l.Decisions) > 0 }

// Pinned runs change only when they are staged or published again.
func (l *Ledger) Pinned() bool { return l.State == result.Staged || l.State == result.Official }

// AwaitsPolicy reports whether the policy has yet to judge an attempt, or to
// publish the sweep that the run reuses.
func (l *Ledger) AwaitsPolicy(attempt int) bool {
	return l.Judged < attempt || l.Reuse.Retry && !l.Retracted
}

// DecodeKey spells everything that calls for decoding a run again, but for the
// catalog. A dating counts, as stamping it overwrites what the manifest said.
func (l *Ledger) DecodeKey() string {
	return fmt.Sprint(l.Use.SHA256, l.RetractedPoints, l.UsesArtifacts, l.Reinstated, l.Reuse.SourceID, string(encode.JSON(l.Dating)))
}

// Fold adds an op, which actor made at some time.
func (l *Ledger) Fold(o Op, actor string, at time.Time) {
	if o.Prune {
		*l = Ledger{}
	}
	if o.Latest != nil {
		l.Latest = *o.Latest
		l.Manifests = append(l.Manifests, o.Latest.SHA256)
	}
	if o.Use != nil {
		l.Use = *o.Use
		if !slices.Contains(l.Manifests, l.Use.SHA256) {
			l.Manifests = append(l.Manifests, l.Use.SHA256)
		}
	}
	if o.State != "" {
		l.State, l.Why, l.Follows = o.State, o.Why, o.Follows
		l.Unchecked = o.Unchecked
	}
	if o.Held != "" || o.Use != nil && l.State == result.Official {
		l.Held = o.Held
	}
	if o.Reuse != nil {
		l.Reuse = *o.Reuse
	}
	l.Dating = cmp.Or(o.Dating, l.Dating)
	l.Judged = cmp.Or(o.Judged, l.Judged)
	if len(o.Attach) > 0 && l.Attached == nil {
		l.Attached = map[string]string{}
	}
	maps.Copy(l.Attached, o.Attach)
	l.Gone = append(l.Gone, o.Gone...)
	if o.Decision != "" {
		l.foldDecision(o, actor, at)
	}
}

func (l *Ledger) foldDecision(o Op, actor string, at time.Time) {
	l.Decisions = append(l.Decisions, result.Decision{
		Action: o.Decision, Actor: actor, At: at, Reason: o.Reason, PointID: o.PointID, Attempt: l.Use.Attempt,
		Forced: strings.Join(o.Forced, "\n"),
	})
	switch o.Decision {
	case Unstage:
		l.Judged = 0 // the pin kept the policy from giving it a state
	case UseArtifacts:
		l.UsesArtifacts = true
	case UseSource:
		l.UsesArtifacts = false
		l.Reinstated = nil
	case Retract, Restore:
		l.foldRetraction(o)
	}
}

// lastDecision gives the newest decision of a kind on the whole run.
func (l *Ledger) lastDecision(action string) result.Decision {
	for _, d := range slices.Backward(l.Decisions) {
		if d.Action == action && d.PointID == 0 {
			return d
		}
	}
	return result.Decision{}
}

// Stamp lays the run's life over what its manifest says.
func (l *Ledger) Stamp(run *result.Run, detail *result.Detail) {
	run.State, run.Reason = cmp.Or(l.State, result.Unofficial), l.Why
	run.Held, run.Unchecked = l.Held, l.Unchecked
	if l.Held != "" && run.State == result.Unofficial {
		run.Reason = "It is held back, as some of its results were missing."
	}
	var staging result.Decision
	if l.State == result.Staged {
		staging = l.lastDecision(Stage)
	}
	run.StagedAt, run.StagedBy = staging.At, staging.Actor
	run.NewerAttempt = 0
	if l.Latest.Attempt > l.Use.Attempt {
		run.NewerAttempt = l.Latest.Attempt
	}
	if l.Dating != nil {
		l.Dating.stamp(run)
	}
	run.ReusedRunID, run.NothingToPublish = l.Reuse.SourceID, l.Reuse.Needless
	if l.Retracted {
		run.State, run.Reason = result.Retracted, l.lastDecision(Retract).Reason
		run.Held, run.Unchecked = "", false
	}
	run.Alert = ""
	expectsRows := run.ReusedRunID == "" && run.NothingToPublish == "" && run.Origin != result.FromMirror
	if run.State == result.Official && run.Rows.Kept == 0 && expectsRows {
		run.Alert = cmp.Or(l.Reuse.Trouble, "This official run gave no rows.")
	}
	detail.Decisions = l.Decisions
	for i, a := range detail.Artifacts {
		detail.Artifacts[i].SHA256 = cmp.Or(a.SHA256, l.Attached[ArtifactKey(a.ID)])
		detail.Artifacts[i].Expired = a.Expired || slices.Contains(l.Gone, ArtifactKey(a.ID))
	}
}

func (d *Dating) stamp(run *result.Run) {
	if !d.CreatedAt.IsZero() || result.Day(run.CreatedAt) != d.Date {
		run.CreatedAt = d.CreatedAt
	}
	run.Date, run.StartedAt, run.MergeRunID = d.Date, d.StartedAt, d.MergeRunID
	if len(d.Changelog.Entries) > 0 {
		run.Changelog = d.Changelog
		run.AppendOnly, run.EvalsOnly = d.Changelog.AppendOnly(), d.Changelog.EvalsOnly()
	}
	run.AppendOnly = run.AppendOnly || d.AppendOnly
}
