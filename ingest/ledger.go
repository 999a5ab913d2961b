package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
)

// The decisions that a run's page lists.
const (
	actStage   = "stage"
	actUnstage = "unstage"
	actPublish = "publish"
	actRetract = "retract"
	actRestore = "restore"
	// These two choose between a run's artifacts and a mirrored dashboard's corrections.
	actUseArtifacts = "use-artifacts"
	actUseSource    = "use-source"
)

// op is what an entry does to one run. It records outcomes and not requests,
// so replaying it never depends on a rule or a setting that has since changed.
// An empty field changes nothing.
type op struct {
	RunID string `json:"run"`
	// Latest is a newly fetched or imported manifest, and Use the one to show.
	Latest *revision `json:"latest,omitempty"`
	Use    *revision `json:"use,omitempty"`

	State result.State `json:"state,omitempty"`
	// Why goes with State, and says why the run is unofficial.
	Why string `json:"why,omitempty"`
	// Follows goes with State, and lets an official run take new attempts.
	Follows bool    `json:"follows,omitempty"`
	Dating  *dating `json:"dating,omitempty"`
	// Judged is the attempt that the policy has now been applied to.
	Judged int    `json:"judged,omitempty"`
	Reuse  *reuse `json:"reuse,omitempty"`

	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`
	PointID  int64  `json:"point,omitempty"`
	// Measurement goes with a point's retraction. See [ledger.markRetracted].
	Measurement string `json:"measurement,omitempty"`
	// Reinstates is the measurement of a restored point that a mirrored dashboard purged.
	Reinstates string `json:"reinstates,omitempty"`

	// Attach maps a name such as artifact/12 or job/34 to bytes fetched on demand.
	Attach map[string]string `json:"attach,omitempty"`
	Prune  bool              `json:"prune,omitempty"`
}

// revision names one manifest of a run.
type revision struct {
	SHA256  string `json:"sha256"`
	Attempt int    `json:"attempt,omitempty"`
}

// dating places a run in time by its publication and not by its creation.
type dating struct {
	CreatedAt  time.Time `json:"created_at,omitzero"`
	StartedAt  time.Time `json:"started_at,omitzero"`
	Date       string    `json:"date"`
	MergeRunID string    `json:"merge_run,omitempty"`
	// Changelog replaces the run's own when it has entries.
	Changelog  result.Changelog `json:"changelog,omitzero"`
	AppendOnly bool             `json:"append_only,omitempty"`
}

// reuse is what became of the search for the sweep that a merge run reuses.
type reuse struct {
	SourceID string `json:"source,omitempty"`
	// Needless says why the merge has nothing to publish.
	Needless string `json:"needless,omitempty"`
	Trouble  string `json:"trouble,omitempty"`
	// Retry says that the trouble may pass.
	Retry bool `json:"retry,omitempty"`
}

// ledger is the sum of a run's ops.
type ledger struct {
	// Seq is the last entry folded in, which makes a replay after a crash harmless.
	Seq    int64    `json:"seq"`
	Latest revision `json:"latest,omitzero"`
	Use    revision `json:"use,omitzero"`
	// Manifests lists every manifest that the run has had.
	Manifests []string `json:"manifests,omitempty"`

	// State is the one that the run has, or returns to, when it is not retracted.
	State     result.State `json:"state,omitempty"`
	Why       string       `json:"why,omitempty"`
	Follows   bool         `json:"follows,omitempty"`
	Dating    *dating      `json:"dating,omitempty"`
	Judged    int          `json:"judged,omitempty"`
	Reuse     reuse        `json:"reuse,omitzero"`
	Retracted bool         `json:"retracted,omitempty"`

	RetractedPoints []int64           `json:"retracted_points,omitempty"`
	Measurements    map[int64]string  `json:"measurements,omitempty"`
	Decisions       []result.Decision `json:"decisions,omitempty"`
	Attached        map[string]string `json:"attached,omitempty"`

	// UsesArtifacts overrules all of a mirrored dashboard's corrections, and Reinstated some purges.
	UsesArtifacts bool     `json:"uses_artifacts,omitempty"`
	Reinstated    []string `json:"reinstated,omitempty"`
}

func (l *ledger) exists() bool { return l.Use.SHA256 != "" || len(l.Decisions) > 0 }

// pinned runs change only when they are staged or published again.
func (l *ledger) pinned() bool { return l.State == result.Staged || l.State == result.Official }

// contents names everything that calls for decoding a run again, but for the
// catalog. A dating counts, as stamping it overwrites what the manifest said.
func (l *ledger) contents() string {
	return fmt.Sprint(l.Use.SHA256, l.RetractedPoints, l.UsesArtifacts, l.Reinstated, l.Reuse.SourceID, string(toJSON(l.Dating)))
}

func (l *ledger) fold(e *entry, o op) {
	if o.Prune {
		*l = ledger{}
	}
	if o.Latest != nil {
		l.Latest, l.Manifests = *o.Latest, append(l.Manifests, o.Latest.SHA256)
	}
	if o.Use != nil {
		if l.Use = *o.Use; !slices.Contains(l.Manifests, l.Use.SHA256) {
			l.Manifests = append(l.Manifests, l.Use.SHA256)
		}
	}
	if o.State != "" {
		l.State, l.Why, l.Follows = o.State, o.Why, o.Follows
	}
	if o.Reuse != nil {
		l.Reuse = *o.Reuse
	}
	l.Dating, l.Judged = cmp.Or(o.Dating, l.Dating), cmp.Or(o.Judged, l.Judged)
	for name, sha := range o.Attach {
		if l.Attached == nil {
			l.Attached = map[string]string{}
		}
		l.Attached[name] = sha
	}
	if o.Decision == "" {
		return
	}
	l.Decisions = append(l.Decisions, result.Decision{Action: o.Decision, Actor: e.Actor, At: e.At, Reason: o.Reason, PointID: o.PointID, Attempt: l.Use.Attempt})
	switch o.Decision {
	case actUnstage:
		l.Judged = 0 // the pin kept the policy from giving it a state
	case actUseArtifacts:
		l.UsesArtifacts = true
	case actUseSource:
		l.UsesArtifacts, l.Reinstated = false, nil
	case actRetract, actRestore:
		l.foldRetraction(o)
	}
}

func (l *ledger) foldRetraction(o op) {
	if o.Reinstates != "" {
		l.Reinstated = append(l.Reinstated, o.Reinstates)
	}
	if o.PointID == 0 {
		l.Retracted = o.Decision == actRetract
		return
	}
	l.RetractedPoints = slices.DeleteFunc(l.RetractedPoints, func(id int64) bool { return id == o.PointID })
	if o.Decision == actRetract {
		l.RetractedPoints = append(l.RetractedPoints, o.PointID)
		if l.Measurements == nil {
			l.Measurements = map[int64]string{}
		}
		l.Measurements[o.PointID] = o.Measurement
	}
}

// measurement tells a point by what neither an alias nor a publisher changes.
func measurement(p *result.Point) string {
	throughput, _ := p.Metrics.Get(catalog.TotalRate)
	return fmt.Sprint(p.ISL, p.OSL, p.Conc, throughput)
}

// markRetracted marks a run's retracted points. An ID changes when a mirrored
// row gives way to the run's own artifact, and the retraction must not lapse:
// the point that it leads to, or the one with the same measurement, takes over
// the ID. moves leads from the IDs that such points had.
func (l *ledger) markRetracted(points []result.Point, aliases map[int64]int64) (moves map[int64]int64) {
	moves = map[int64]int64{}
	for _, id := range l.RetractedPoints {
		at := slices.IndexFunc(points, func(p result.Point) bool { return p.ID == id || p.ID == aliases[id] })
		same := func(p result.Point) bool { return measurement(&p) == l.Measurements[id] }
		if at < 0 {
			if at = slices.IndexFunc(points, same); at < 0 || slices.ContainsFunc(points[at+1:], same) {
				continue
			}
		}
		moves[points[at].ID] = id
		points[at].ID, points[at].Retracted = id, true
	}
	return moves
}

// foldAll adds entries to the ledgers of the runs that they touch.
func foldAll(ledgers map[string]*ledger, entries []entry) {
	for i := range entries {
		e := &entries[i]
		for _, o := range e.Ops {
			if ledgers[o.RunID] == nil {
				ledgers[o.RunID] = new(ledger)
			}
			if l := ledgers[o.RunID]; l.Seq < e.Seq {
				l.fold(e, o)
			}
		}
		for _, o := range e.Ops {
			ledgers[o.RunID].Seq = max(ledgers[o.RunID].Seq, e.Seq)
		}
	}
}

func (l *ledger) last(action string) (found result.Decision) {
	for _, d := range l.Decisions {
		if d.Action == action && d.PointID == 0 {
			found = d
		}
	}
	return found
}

// stamp lays the run's life over what its manifest says.
func (l *ledger) stamp(run *result.Run, detail *result.Detail) {
	run.State, run.Reason = cmp.Or(l.State, result.Unofficial), l.Why
	run.StagedAt, run.StagedBy, run.NewerAttempt, run.Alert = time.Time{}, "", 0, ""
	if l.State == result.Staged {
		staging := l.last(actStage)
		run.StagedAt, run.StagedBy = staging.At, staging.Actor
	}
	if l.Latest.Attempt > l.Use.Attempt {
		run.NewerAttempt = l.Latest.Attempt
	}
	if d := l.Dating; d != nil {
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
	run.ReusedRunID, run.NothingToPublish = l.Reuse.SourceID, l.Reuse.Needless
	if l.Retracted {
		run.State, run.Reason = result.Retracted, l.last(actRetract).Reason
	}
	if run.State == result.Official && run.Rows.Kept == 0 && run.ReusedRunID == "" && run.NothingToPublish == "" && run.Origin != result.FromMirror {
		run.Alert = cmp.Or(l.Reuse.Trouble, "This official run gave no rows.")
	}
	detail.Decisions = l.Decisions
	for i, a := range detail.Artifacts {
		detail.Artifacts[i].SHA256 = cmp.Or(a.SHA256, l.Attached[artifactAttachment(a.ID)])
	}
}

// ledgers loads the ledgers of some runs; an unknown run gets an empty one.
func (in *Ingester) ledgers(ctx context.Context, ids ...string) (map[string]*ledger, error) {
	stored, err := in.opts.Store.Ledgers(ctx, ids...)
	if err != nil {
		return nil, err
	}
	ledgers := make(map[string]*ledger, len(ids))
	for _, id := range ids {
		if ledgers[id] = new(ledger); stored[id] != nil {
			if err := json.Unmarshal(stored[id], ledgers[id]); err != nil {
				return nil, fmt.Errorf("read the ledger of run %s: %w", id, err)
			}
		}
	}
	return ledgers, nil
}

func (in *Ingester) ledger(ctx context.Context, id string) (*ledger, error) {
	ledgers, err := in.ledgers(ctx, id)
	return ledgers[id], err
}
