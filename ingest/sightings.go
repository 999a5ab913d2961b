package ingest

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github"
)

const (
	sightingsNote = "sync/sightings"
	// pushesChecked of each workflow have their artifacts listed. Most are lint or tests.
	pushesChecked = 5
)

// sightings are runs that the last sync saw on GitHub and had no reason to
// fetch. They tell a quiet repository from one that we no longer understand.
type sightings struct {
	// Pushes are of workflows that do not publish, and newer than the last push that did.
	Pushes []sighting `json:"pushes,omitempty"`
	// Sweeps are looked for only once nothing has been published for a while.
	Sweeps []sighting `json:"sweeps,omitempty"`
}

type sighting struct {
	ID        string    `json:"id"`
	Workflow  string    `json:"workflow"`
	At        time.Time `json:"at"`
	Changelog bool      `json:"changelog,omitempty"`
}

func sightingOf(run github.Run) sighting {
	return sighting{ID: strconv.FormatInt(run.ID, 10), Workflow: run.Workflow, At: run.CreatedAt}
}

func (in *Ingester) sighted() sightings {
	in.status.Lock()
	defer in.status.Unlock()
	return in.status.seen
}

// lookForDrift renews the sightings from a sync's list of pushes.
func (in *Ingester) lookForDrift(ctx context.Context, pushes []github.Run) (err error) {
	var seen sightings
	before := in.sighted()
	if seen.Pushes, err = in.otherPushes(ctx, pushes, before.Pushes); err != nil {
		return err
	}
	if seen.Sweeps, err = in.sweepsWhileSilent(ctx); err != nil {
		return err
	}
	if slices.Equal(seen.Pushes, before.Pushes) && slices.Equal(seen.Sweeps, before.Sweeps) {
		return nil
	}
	in.status.Lock()
	in.status.seen = seen
	in.status.Unlock()
	return in.opts.Store.PutNotes(ctx, map[string]string{sightingsNote: string(toJSON(seen))})
}

// otherPushes asks, once for each, whether the pushes of other workflows uploaded a changelog.
func (in *Ingester) otherPushes(ctx context.Context, pushes []github.Run, known []sighting) (seen []sighting, err error) {
	since := in.lastPublishingPush()
	checked := map[string]int{}
	for _, run := range pushes {
		if in.policy.publishes(run) || !run.CreatedAt.After(since) || checked[run.Workflow] == pushesChecked {
			continue
		}
		checked[run.Workflow]++
		push := sightingOf(run)
		if at := slices.IndexFunc(known, func(s sighting) bool { return s.ID == push.ID }); at >= 0 {
			seen = append(seen, known[at])
			continue
		}
		uploads, err := in.opts.GitHub.Artifacts(ctx, in.opts.Repos[0], run.ID)
		if err != nil && !errors.Is(err, github.ErrNotFound) {
			return nil, err
		}
		push.Changelog = slices.ContainsFunc(uploads, func(a github.Artifact) bool { return artifact.Classify(a.Name) == artifact.Changelog })
		seen = append(seen, push)
	}
	// A sign must outlast the listing, which later pushes soon fill.
	for _, push := range known {
		if push.Changelog && push.At.After(since) && checked[push.Workflow] == 0 {
			seen = append(seen, push)
		}
	}
	return seen, nil
}

// sweepsWhileSilent lists the newest finished sweeps, if nothing has been published lately.
func (in *Ingester) sweepsWhileSilent(ctx context.Context) (seen []sighting, err error) {
	if in.now().Sub(in.lastPublication()) <= longestSilence {
		return nil, nil
	}
	for _, workflow := range in.policy.sweeps {
		runs, all, err := in.opts.GitHub.NewestRuns(ctx, in.opts.Repos[0], github.RunFilter{Workflow: workflow})
		if err == nil && !all && in.lastPublication().IsZero() {
			// Only an older sweep tells a busy repository from one that has just begun.
			var older []github.Run
			filter := github.RunFilter{Workflow: workflow, To: in.now().Add(-longestSilence).Truncate(day)}
			older, _, err = in.opts.GitHub.NewestRuns(ctx, in.opts.Repos[0], filter)
			runs = append(runs, older...)
		}
		if err != nil {
			return nil, err
		}
		for _, run := range runs {
			if in.policy.isSweep(run) && (run.Conclusion == "success" || run.Conclusion == "failure") {
				seen = append(seen, sightingOf(run))
			}
		}
	}
	return seen, nil
}
