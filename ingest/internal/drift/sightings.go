package drift

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/ingest/internal/notes"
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

// Load restores what the last sync saw.
func (w *Watcher) Load(ctx context.Context) error {
	text, err := notes.Get(ctx, w.Notes, sightingsNote)
	if err != nil {
		return err
	}
	_ = json.Unmarshal([]byte(text), &w.seen) // there are none before the first sync
	return nil
}

func (w *Watcher) lastSeen() sightings {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.seen
}

// Observe renews the sightings from a sync's list of pushes.
func (w *Watcher) Observe(ctx context.Context, pushes []github.Run) (err error) {
	var seen sightings
	before := w.lastSeen()
	seen.Pushes, err = w.otherPushes(ctx, pushes, before.Pushes)
	if err != nil {
		return err
	}
	seen.Sweeps, err = w.sweepsWhileSilent(ctx)
	if err != nil {
		return err
	}
	if slices.Equal(seen.Pushes, before.Pushes) && slices.Equal(seen.Sweeps, before.Sweeps) {
		return nil
	}
	w.mu.Lock()
	w.seen = seen
	w.mu.Unlock()
	return notes.Put(ctx, w.Notes, sightingsNote, string(encode.JSON(seen)))
}

// otherPushes asks, once for each, whether the pushes of other workflows uploaded a changelog.
func (w *Watcher) otherPushes(ctx context.Context, pushes []github.Run, known []sighting) (seen []sighting, err error) {
	since := w.lastPublishingPush()
	checked := map[string]int{}
	for _, run := range pushes {
		if w.Rules.Publishes(run) || !run.CreatedAt.After(since) || checked[run.Workflow] == pushesChecked {
			continue
		}
		checked[run.Workflow]++
		push := sightingOf(run)
		if at := slices.IndexFunc(known, func(s sighting) bool { return s.ID == push.ID }); at >= 0 {
			seen = append(seen, known[at])
			continue
		}
		uploads, err := w.GitHub.Artifacts(ctx, w.Repos.Official(), run.ID)
		if err != nil && !errors.Is(err, github.ErrNotFound) {
			return nil, err
		}
		push.Changelog = slices.ContainsFunc(uploads, func(a github.Artifact) bool {
			return artifact.Classify(a.Name) == artifact.Changelog
		})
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
func (w *Watcher) sweepsWhileSilent(ctx context.Context) (seen []sighting, err error) {
	if w.Now().Sub(w.lastPublication()) <= longestSilence {
		return nil, nil
	}
	for _, workflow := range w.Rules.Sweeping {
		runs, all, err := w.GitHub.NewestRuns(ctx, w.Repos.Official(), github.RunFilter{Workflow: workflow})
		if err == nil && !all && w.lastPublication().IsZero() {
			// Only an older sweep tells a busy repository from one that has just begun.
			var older []github.Run
			filter := github.RunFilter{Workflow: workflow, To: w.Now().Add(-longestSilence).Truncate(day)}
			older, _, err = w.GitHub.NewestRuns(ctx, w.Repos.Official(), filter)
			runs = append(runs, older...)
		}
		if err != nil {
			return nil, err
		}
		for _, run := range runs {
			if w.Rules.IsSweep(run) && (run.Conclusion == "success" || run.Conclusion == "failure") {
				seen = append(seen, sightingOf(run))
			}
		}
	}
	return seen, nil
}
