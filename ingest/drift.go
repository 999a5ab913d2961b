package ingest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// Drift is a sign that the benchmark has changed in a way that is not followed.
type Drift struct {
	// Kind is renamed_repository, unpublished_merges, unread_artifacts, newer_schema or nothing_published.
	Kind string `json:"kind"`
	// Subject is the workflow, artifact or repository, and Setting the flag to try.
	Subject string `json:"subject"`
	Setting string `json:"setting"`
	// RunID is the newest run that shows it, if any does.
	RunID   string `json:"run_id,omitempty"`
	Message string `json:"message"`
}

const (
	longestSilence = 14 * day
	// A run's artifacts and rows raise a sign until the newest run is so many days later.
	driftDays = 14
	// One merge that fails is an accident, and one sweep that waits is a review.
	enoughForAPattern = 2
)

// Drift lists the signs that stand now, from the stored runs and what the last sync saw.
func (in *Ingester) Drift() []Drift {
	seen, recent := in.sighted(), in.recentRuns()
	return slices.Concat(in.renames(), in.unpublishedMerges(seen.Pushes), in.unreadArtifacts(recent), in.newerSchema(recent), in.silence(seen.Sweeps))
}

// logDrift logs the signs that were not there before, and gives all of them.
func (in *Ingester) logDrift(before []Drift) []Drift {
	now := in.Drift()
	for _, d := range now {
		if !slices.Contains(before, d) {
			in.opts.Log.Warn(d.Message, "drift", d.Kind)
		}
	}
	return now
}

func (in *Ingester) renames() (found []Drift) {
	for _, repo := range in.opts.Repos {
		name := in.opts.GitHub.CurrentName(repo)
		if slices.ContainsFunc(in.opts.Repos, func(listed string) bool { return strings.EqualFold(listed, name) }) {
			continue
		}
		found = append(found, Drift{Kind: "renamed_repository", Subject: repo + " is now " + name, Setting: "--repo", Message: fmt.Sprintf(
			"%s has been renamed %s. It is followed for as long as GitHub redirects the old name. Set --repo %[2]s,%[1]s, which also keeps the stored runs within reach.",
			repo, name)})
	}
	return found
}

// isPush reports whether a stored run is of the official repository, branch and event.
func (in *Ingester) isPush(run *result.Run) bool {
	return run.Event == in.policy.event && run.Branch == in.policy.branch && len(in.opts.Repos) > 0 && in.sameRepo(run.Repo, in.opts.Repos[0])
}

// lastPublishingPush gives the time of the newest push that published results.
func (in *Ingester) lastPublishingPush() (last time.Time) {
	view := in.View()
	for _, run := range view.Runs() {
		results := cmp.Or(view.Run(run.ReusedRunID), run)
		published := run.State != result.Unofficial && run.State != result.Staged && !results.Empty()
		if published && run.CreatedAt.After(last) && in.isPush(run) {
			last = run.CreatedAt
		}
	}
	return last
}

// lastPublication gives the start of the last day on which anything became official.
func (in *Ingester) lastPublication() time.Time {
	for _, run := range in.View().Runs() {
		if run.State == result.Official && !run.Empty() {
			return result.DayStart(run.Date)
		}
	}
	return time.Time{}
}

// unpublishedMerges finds the pushes with a changelog since the last one that published.
func (in *Ingester) unpublishedMerges(sighted []sighting) (found []Drift) {
	view, since := in.View(), in.lastPublishingPush()
	byWorkflow := map[string][]sighting{}
	for _, run := range view.Runs() {
		inVain := run.State == result.Unofficial || alertOf(view, run) != ""
		if inVain && run.Finished() && len(run.Changelog.Entries) > 0 && run.CreatedAt.After(since) && in.isPush(run) {
			byWorkflow[run.Workflow] = append(byWorkflow[run.Workflow], sighting{ID: run.ID, At: run.CreatedAt})
		}
	}
	for _, push := range sighted {
		if push.Changelog && push.At.After(since) && view.Run(push.ID) == nil && !slices.Contains(in.policy.publishing, push.Workflow) {
			byWorkflow[push.Workflow] = append(byWorkflow[push.Workflow], push)
		}
	}
	for _, workflow := range slices.Sorted(maps.Keys(byWorkflow)) {
		pushes := byWorkflow[workflow]
		newest := slices.MaxFunc(pushes, func(a, b sighting) int { return a.At.Compare(b.At) })
		d := Drift{Kind: "unpublished_merges", Subject: workflow, RunID: newest.ID}
		d.Message = fmt.Sprintf("Runs of %s on %s upload changelogs and publish nothing, the last on %s. ", workflow, in.policy.branch, result.Day(newest.At))
		switch {
		case !slices.Contains(in.policy.publishing, workflow):
			d.Setting = "--official-workflow"
			d.Message += fmt.Sprintf("If merges have moved there, set --official-workflow %s,%s.", strings.Join(in.policy.publishing, ","), workflow)
		case len(pushes) >= enoughForAPattern:
			run := view.Run(newest.ID)
			d.Setting = "--sweep-workflow"
			d.Message += fmt.Sprintf("Of run %s: %s If sweeps or merges have moved, set --sweep-workflow or --official-workflow.", run.ID, cmp.Or(alertOf(view, run), run.Reason))
		default:
			continue
		}
		found = append(found, d)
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
func (in *Ingester) recentRuns() (recent []*result.Run) {
	since := ""
	for _, run := range in.View().Runs() {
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
func (in *Ingester) unreadArtifacts(recent []*result.Run) (found []Drift) {
	for _, run := range recent {
		for _, name := range run.UnreadArtifacts {
			d := Drift{Kind: "unread_artifacts", Subject: name, Setting: "--ignore-artifacts", RunID: run.ID}
			// A staged or merged run is pinned, so ingesting it takes nothing new.
			again := "curvehouse " + cmp.Or(map[result.State]string{result.Staged: "stage", result.Official: "publish"}[run.State], "ingest") + " " + run.ID
			var advice string
			switch {
			case artifact.Classify(name) != artifact.Other:
				advice = "Its name is read, but not what it holds: upgrade Curvehouse."
			case matchesAny(in.opts.ResultArtifacts, name):
				advice = "It is among --result-artifacts: run `" + again + "`, and if this stays, upgrade Curvehouse."
			default:
				d.Setting = "--result-artifacts"
				advice = "If it holds rows, name it in --result-artifacts, then run `" + again + "`."
			}
			if matchesAny(in.opts.IgnoredArtifacts, name) || slices.ContainsFunc(found, func(known Drift) bool { return known.Setting == d.Setting }) {
				continue
			}
			d.Message = fmt.Sprintf("No reader takes the artifact %s of run %s (%s), which looks like results. %s If it holds none, name it in --ignore-artifacts.",
				name, run.ID, run.Workflow, advice)
			found = append(found, d)
		}
	}
	return found
}

func (in *Ingester) newerSchema(recent []*result.Run) []Drift {
	for _, run := range recent {
		if newer := run.NewerSchema; newer.Version > in.opts.ResultSchema {
			return []Drift{{Kind: "newer_schema", Subject: newer.Artifact, Setting: "--result-schema", RunID: run.ID, Message: fmt.Sprintf(
				"Rows in the artifact %s of run %s have result_schema_version %d, which is newer than this Curvehouse. They are shown, and may be misread. "+
					"Upgrade, or check a point against its row and set --result-schema %[3]d.", newer.Artifact, run.ID, newer.Version)}}
		}
	}
	return nil
}

// silence reports sweeps that keep finishing while nothing is published, whatever the cause.
func (in *Ingester) silence(sighted []sighting) []Drift {
	last, since := in.lastPublication(), in.now().Add(-longestSilence)
	if !last.Add(day).Before(since) {
		return nil
	}
	sweeps := slices.Clone(sighted)
	for _, run := range in.View().Runs() {
		isSweep := run.Event == "pull_request" || forkSweepTitle.MatchString(run.Title)
		if isSweep && run.Finished() && !run.Empty() && !slices.ContainsFunc(sighted, func(s sighting) bool { return s.ID == run.ID }) {
			sweeps = append(sweeps, sighting{ID: run.ID, Workflow: run.Workflow, At: run.CreatedAt})
		}
	}
	lately := slices.DeleteFunc(slices.Clone(sweeps), func(s sighting) bool { return s.At.Before(since) })
	// A repository that has only just begun to sweep is not yet late.
	if len(lately) < enoughForAPattern || last.IsZero() && len(lately) == len(sweeps) {
		return nil
	}
	newest := slices.MaxFunc(lately, func(a, b sighting) int { return a.At.Compare(b.At) })
	published := "Nothing has been published"
	if !last.IsZero() {
		published += " since " + result.Day(last)
	}
	return []Drift{{Kind: "nothing_published", Subject: newest.Workflow, Setting: "--official-workflow", RunID: newest.ID, Message: fmt.Sprintf(
		"%s, although at least %s finished in the last two weeks, the newest of %s. Only %s runs of %s on %s publish: "+
			"if merges have moved, set --official-workflow, --official-branch or --official-event.",
		published, review.Plural(len(lately), "sweep run"), newest.Workflow, in.policy.event, strings.Join(in.policy.publishing, " or "), in.policy.branch)}}
}
