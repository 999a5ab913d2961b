// Package drift notices when the benchmark has changed in a way that is not followed.
package drift

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/notes"
	"github.com/curvehouse/curvehouse/ingest/internal/policy"
	"github.com/curvehouse/curvehouse/ingest/internal/repos"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// Watcher looks for signs of drift. It changes no run, and is safe for concurrent use after Load.
type Watcher struct {
	GitHub *github.Client
	Notes  notes.Store
	View   func() *store.View
	Repos  *repos.Set
	Rules  policy.Rules
	// IgnoredArtifacts only look like results, and raise no sign.
	IgnoredArtifacts policy.Patterns
	// ResultSchema is the newest result_schema_version that raises no sign.
	ResultSchema int
	Log          *slog.Logger
	Now          func() time.Time

	mu   sync.Mutex
	seen sightings
}

// Sign is ingest.Drift, which describes the fields.
type Sign struct {
	Kind    string
	Subject string
	Setting string
	RunID   string
	Message string
}

const (
	day            = 24 * time.Hour
	longestSilence = 14 * day
	// A run's artifacts and rows raise a sign until the newest run is so many days later.
	driftDays = 14
	// One merge that fails is an accident, and one sweep that waits is a review.
	enoughForAPattern = 2
)

// Signs lists the signs that stand now, from the stored runs and what the last sync saw.
func (w *Watcher) Signs() []Sign {
	seen := w.lastSeen()
	recent := w.recentRuns()
	return slices.Concat(
		w.Renames(),
		w.unpublishedMerges(seen.Pushes),
		w.unreadArtifacts(recent),
		w.newerSchema(recent),
		w.silence(seen.Sweeps),
	)
}

// LogNew logs the signs that were not there before, and gives all of them.
func (w *Watcher) LogNew(before []Sign) []Sign {
	now := w.Signs()
	for _, sign := range now {
		if !slices.Contains(before, sign) {
			w.Log.Warn(sign.Message, "drift", sign.Kind)
		}
	}
	return now
}

// Renames lists the repositories that the settings know only by an old name.
func (w *Watcher) Renames() (found []Sign) {
	for _, repo := range w.Repos.Names {
		name := w.GitHub.CurrentName(repo)
		if slices.ContainsFunc(w.Repos.Names, func(listed string) bool { return strings.EqualFold(listed, name) }) {
			continue
		}
		message := fmt.Sprintf("%s has been renamed %s. It is followed for as long as GitHub redirects the old name. "+
			"Set --repo %[2]s,%[1]s, which also keeps the stored runs within reach.", repo, name)
		found = append(found, Sign{Kind: "renamed_repository", Subject: repo + " is now " + name, Setting: "--repo", Message: message})
	}
	return found
}

// isPush reports whether a stored run is of the official repository, branch and event.
func (w *Watcher) isPush(run *result.Run) bool {
	return run.Event == w.Rules.Event && run.Branch == w.Rules.Branch &&
		len(w.Repos.Names) > 0 && w.Repos.Same(run.Repo, w.Repos.Official())
}

// lastPublishingPush gives the time of the newest push that published results.
func (w *Watcher) lastPublishingPush() (last time.Time) {
	view := w.View()
	for _, run := range view.Runs() {
		results := cmp.Or(view.Run(run.ReusedRunID), run)
		published := run.State != result.Unofficial && run.State != result.Staged && !results.Empty()
		if published && run.CreatedAt.After(last) && w.isPush(run) {
			last = run.CreatedAt
		}
	}
	return last
}

// lastPublication gives the start of the last day on which anything became official.
func (w *Watcher) lastPublication() time.Time {
	runs := w.View().Runs()
	at := slices.IndexFunc(runs, func(run *result.Run) bool { return run.State == result.Official && !run.Empty() })
	if at < 0 {
		return time.Time{}
	}
	return result.DayStart(runs[at].Date)
}

// unpublishedMerges finds the pushes with a changelog since the last one that published.
func (w *Watcher) unpublishedMerges(sighted []sighting) (found []Sign) {
	view := w.View()
	since := w.lastPublishingPush()
	byWorkflow := map[string][]sighting{}
	for _, run := range view.Runs() {
		inVain := run.State == result.Unofficial || alertOf(view, run) != ""
		if inVain && run.Finished() && len(run.Changelog.Entries) > 0 && run.CreatedAt.After(since) && w.isPush(run) {
			byWorkflow[run.Workflow] = append(byWorkflow[run.Workflow], sighting{ID: run.ID, At: run.CreatedAt})
		}
	}
	for _, push := range sighted {
		if push.Changelog && push.At.After(since) && view.Run(push.ID) == nil && !slices.Contains(w.Rules.Publishing, push.Workflow) {
			byWorkflow[push.Workflow] = append(byWorkflow[push.Workflow], push)
		}
	}
	for _, workflow := range slices.Sorted(maps.Keys(byWorkflow)) {
		pushes := byWorkflow[workflow]
		newest := slices.MaxFunc(pushes, func(a, b sighting) int { return a.At.Compare(b.At) })
		sign := Sign{Kind: "unpublished_merges", Subject: workflow, RunID: newest.ID}
		sign.Message = fmt.Sprintf("Runs of %s on %s upload changelogs and publish nothing, the last on %s. ",
			workflow, w.Rules.Branch, result.Day(newest.At))
		switch {
		case !slices.Contains(w.Rules.Publishing, workflow):
			sign.Setting = "--official-workflow"
			sign.Message += fmt.Sprintf("If merges have moved there, set --official-workflow %s,%s.",
				strings.Join(w.Rules.Publishing, ","), workflow)
		case len(pushes) >= enoughForAPattern:
			run := view.Run(newest.ID)
			sign.Setting = "--sweep-workflow"
			sign.Message += fmt.Sprintf("Of run %s: %s If sweeps or merges have moved, set --sweep-workflow or --official-workflow.",
				run.ID, cmp.Or(alertOf(view, run), run.Reason))
		default:
			continue
		}
		found = append(found, sign)
	}
	return found
}

// alertOf says why an official run, or the sweep that it reuses, gave no rows.
func alertOf(view *store.View, run *result.Run) string {
	if sweep := view.Run(run.ReusedRunID); sweep != nil && sweep.Alert != "" {
		return "Its sweep, run " + sweep.ID + ", gave no rows."
	}
	return run.Alert
}

// recentRuns gives the newest runs from GitHub that are not retracted, newest first.
func (w *Watcher) recentRuns() (recent []*result.Run) {
	since := ""
	for _, run := range w.View().Runs() {
		if run.Date < since {
			break
		}
		if run.Origin == result.FromGitHub && run.State != result.Retracted {
			since = cmp.Or(since, result.AddDays(run.Date, -driftDays))
			recent = append(recent, run)
		}
	}
	return recent
}

// unreadArtifacts reports the newest artifact of an unknown name, and the newest of unknown contents.
func (w *Watcher) unreadArtifacts(recent []*result.Run) (found []Sign) {
	for _, run := range recent {
		for _, name := range run.UnreadArtifacts {
			sign := Sign{Kind: "unread_artifacts", Subject: name, Setting: "--ignore-artifacts", RunID: run.ID}
			again := commandToReadAgain(run)
			var advice string
			switch {
			case artifact.Classify(name) != artifact.Other:
				advice = "Its name is read, but not what it holds: upgrade Curvehouse."
			case w.Rules.ResultArtifacts.Match(name):
				advice = "It is among --result-artifacts: run `" + again + "`, and if this stays, upgrade Curvehouse."
			default:
				sign.Setting = "--result-artifacts"
				advice = "If it holds rows, name it in --result-artifacts, then run `" + again + "`."
			}
			reported := slices.ContainsFunc(found, func(known Sign) bool { return known.Setting == sign.Setting })
			if reported || w.IgnoredArtifacts.Match(name) {
				continue
			}
			sign.Message = fmt.Sprintf("No reader takes the artifact %s of run %s (%s), which looks like results. %s "+
				"If it holds none, name it in --ignore-artifacts.", name, run.ID, run.Workflow, advice)
			found = append(found, sign)
		}
	}
	return found
}

// commandToReadAgain allows for a staged or merged run being pinned, so that ingesting it takes nothing new.
func commandToReadAgain(run *result.Run) string {
	switch run.State {
	case result.Staged:
		return "curvehouse stage " + run.ID
	case result.Official:
		return "curvehouse publish " + run.ID
	}
	return "curvehouse ingest " + run.ID
}

func (w *Watcher) newerSchema(recent []*result.Run) []Sign {
	at := slices.IndexFunc(recent, func(run *result.Run) bool { return run.NewerSchema.Version > w.ResultSchema })
	if at < 0 {
		return nil
	}
	run := recent[at]
	newer := run.NewerSchema
	message := fmt.Sprintf("Rows in the artifact %s of run %s have result_schema_version %d, which is newer than this Curvehouse. "+
		"They are shown, and may be misread. Upgrade, or check a point against its row and set --result-schema %[3]d.",
		newer.Artifact, run.ID, newer.Version)
	return []Sign{{Kind: "newer_schema", Subject: newer.Artifact, Setting: "--result-schema", RunID: run.ID, Message: message}}
}

// silence reports sweeps that keep finishing while nothing is published, whatever the cause.
func (w *Watcher) silence(sighted []sighting) []Sign {
	last := w.lastPublication()
	since := w.Now().Add(-longestSilence)
	if !last.Add(day).Before(since) {
		return nil
	}
	finished := slices.Clone(sighted)
	for _, run := range w.View().Runs() {
		measured := run.IsSweep() && run.Finished() && !run.Empty()
		if measured && !slices.ContainsFunc(sighted, func(s sighting) bool { return s.ID == run.ID }) {
			finished = append(finished, sighting{ID: run.ID, Workflow: run.Workflow, At: run.CreatedAt})
		}
	}
	lately := slices.DeleteFunc(slices.Clone(finished), func(s sighting) bool { return s.At.Before(since) })
	// A repository that has only just begun to sweep is not yet late.
	if len(lately) < enoughForAPattern || last.IsZero() && len(lately) == len(finished) {
		return nil
	}
	newest := slices.MaxFunc(lately, func(a, b sighting) int { return a.At.Compare(b.At) })
	published := "Nothing has been published"
	if !last.IsZero() {
		published += " since " + result.Day(last)
	}
	message := fmt.Sprintf("%s, although at least %s finished in the last two weeks, the newest of %s. Only %s runs of %s on %s publish: "+
		"if merges have moved, set --official-workflow, --official-branch or --official-event.",
		published, review.Plural(len(lately), "sweep run"), newest.Workflow,
		w.Rules.Event, strings.Join(w.Rules.Publishing, " or "), w.Rules.Branch)
	return []Sign{{Kind: "nothing_published", Subject: newest.Workflow, Setting: "--official-workflow", RunID: newest.ID, Message: message}}
}
