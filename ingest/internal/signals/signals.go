// Package signals acts on GitHub's webhooks and dispatches. A Receiver queues
// what each asks for at once, and a Worker carries it out later.
package signals

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/policy"
	"github.com/curvehouse/curvehouse/ingest/internal/prbot"
	"github.com/curvehouse/curvehouse/ingest/internal/queue"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/ingest/internal/repos"
	"github.com/curvehouse/curvehouse/ingest/internal/sweeps"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

// Receiver turns deliveries into tasks.
type Receiver struct {
	Queue *queue.Queue
	Repos *repos.Set
	Rules policy.Rules
	View  func() *store.View
	Bot   *prbot.Bot
}

// Webhook queues what a delivery asks for, and reports whether that was anything.
func (r *Receiver) Webhook(ctx context.Context, kind string, body []byte) (queued bool, err error) {
	event, err := github.ParseEvent(kind, body)
	if err != nil {
		return false, refusal.Invalid("%v", err)
	}
	tasks := r.tasksOf(event)
	if len(tasks) == 0 {
		return false, nil
	}
	repo, ours := r.Repos.Resolve(ctx, event.Repo)
	if !ours {
		return false, nil
	}
	for _, t := range tasks {
		t.Repo = repo
		if err := r.Queue.Add(ctx, t); err != nil {
			return true, err
		}
	}
	return true, nil
}

// tasksOf gives the work that an event asks for.
func (r *Receiver) tasksOf(event github.Event) (tasks []queue.Task) {
	switch {
	case event.Kind == "workflow_run" && event.Action == "completed":
		id := strconv.FormatInt(event.Run.ID, 10)
		if r.Rules.Publishes(event.Run) || r.Rules.IsSweep(event.Run) || r.View().Run(id) != nil {
			tasks = append(tasks, queue.Task{Key: "run/" + id, RunID: id})
		}
	case event.Kind == "issue_comment" && event.PR != 0:
		if t, asked := prbot.StageTask(event.PR, event.Comment); asked && event.Action == "created" {
			tasks = append(tasks, t)
		}
		if r.Bot.PostsReviews && sweeps.HasChoice(event.Comment.Body) {
			tasks = append(tasks, prbot.ReviewTask(event.Repo, event.PR))
		}
	}
	return tasks
}

// dispatch is a repository_dispatch body as the benchmark's workflows send it.
type dispatch struct {
	Type    string `json:"event_type"`
	Payload struct {
		Source    looseText `json:"source-run-id"`
		Merge     looseText `json:"merge-run-id"`
		Run       looseText `json:"run-id"`
		Attempt   looseText `json:"run-attempt"`
		Repo      looseText `json:"source-repository"`
		PR        looseText `json:"pr-number"`
		Requester looseText `json:"requested-by"`
		Comment   looseText `json:"comment-id"`
	} `json:"client_payload"`
}

// looseText reads a JSON string or number.
type looseText string

func (t *looseText) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		text = string(data)
	}
	*t = looseText(strings.TrimSpace(text))
	return nil
}

// Dispatch queues a repository_dispatch body.
func (r *Receiver) Dispatch(ctx context.Context, body []byte) error {
	var sent dispatch
	if err := json.Unmarshal(body, &sent); err != nil {
		return refusal.Invalid("the body is not a dispatch: %v", err)
	}
	p := sent.Payload
	t := queue.Task{Repo: r.Repos.Official(), RunID: string(cmp.Or(p.Merge, p.Run, p.Source)), SourceHint: string(p.Source)}
	if !result.ValidRunID(t.RunID) || result.IsLocal(t.RunID) || t.SourceHint != "" && !result.ValidRunID(t.SourceHint) {
		return refusal.Invalid("client_payload needs a GitHub run's ID in run-id, or in source-run-id and merge-run-id")
	}
	// The attempt is that of the run with the results, and says nothing of a merge run.
	if p.Attempt != "" && string(cmp.Or(p.Run, p.Source)) == t.RunID {
		attempt, err := strconv.Atoi(string(p.Attempt))
		if err != nil || attempt < 1 {
			return refusal.Invalid("run-attempt %.40q is not the number of an attempt", p.Attempt)
		}
		t.Attempt = attempt
	}
	switch sent.Type {
	case "ingest-results", "ingest-agentic-results":
		t.Key = "run/" + t.RunID
	case "stage-results":
		repo, ours := r.Repos.Resolve(ctx, cmp.Or(string(p.Repo), t.Repo))
		if !ours {
			return refusal.Invalid("source-repository %q is not among this server's --repo", p.Repo)
		}
		t.Repo = repo
		t.PR, _ = strconv.Atoi(string(p.PR)) // without one there is nowhere to reply
		t.Stage = true
		t.Vetted = true
		t.Actor = cmp.Or(string(p.Requester), "dispatch")
		// A retried dispatch edits the same reply.
		t.Key = "dispatch/" + t.RunID + "/" + string(p.Comment)
	default:
		return refusal.Invalid("event_type %q is not ingest-results, ingest-agentic-results or stage-results", sent.Type)
	}
	return r.Queue.Add(ctx, t)
}
