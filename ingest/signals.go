package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/store/result"
)

// Either command stages only as a whole comment.
var (
	stageCommand = regexp.MustCompile(`^/stage-results(?:[ \t]+(\S{1,200}))?$`)
	useCommand   = regexp.MustCompile(`^/use[\s\p{Zs}]+(\d{1,200})$`)
)

// Webhook queues what a delivery, whose signature the caller has checked, asks
// for. It reports whether that was anything.
func (in *Ingester) Webhook(ctx context.Context, kind string, body []byte) (queued bool, err error) {
	event, err := github.ParseEvent(kind, body)
	if err != nil {
		return false, refuse(ErrInvalid, "%v", err)
	}
	t, wanted := in.taskOf(event)
	if !wanted {
		return false, nil
	}
	if t.Repo, wanted = in.configuredOrRenamed(ctx, event.Repo); !wanted {
		return false, nil
	}
	return true, in.enqueue(ctx, t)
}

// taskOf gives the work that an event asks for, if any.
func (in *Ingester) taskOf(event github.Event) (task, bool) {
	if event.Kind == "workflow_run" && event.Action == "completed" {
		id := strconv.FormatInt(event.Run.ID, 10)
		watched := in.policy.publishes(event.Run) || in.policy.isSweep(event.Run) || in.View().Run(id) != nil
		return task{Key: "run/" + id, RunID: id}, watched
	}
	if event.Kind != "issue_comment" || event.Action != "created" || event.PR == 0 {
		return task{}, false
	}
	t := task{Key: fmt.Sprint("comment/", event.Comment.ID), Stage: true, PR: event.PR, Actor: event.Comment.Author, Once: true}
	body := strings.TrimSpace(event.Comment.Body)
	if match := useCommand.FindStringSubmatch(body); match != nil {
		t.RunID, t.Use = match[1], true
		return t, true
	}
	if match := stageCommand.FindStringSubmatch(body); match != nil {
		t.RunID = match[1]
		return t, true
	}
	return task{}, false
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

// Dispatch queues a repository_dispatch body as the benchmark's workflows send it.
func (in *Ingester) Dispatch(ctx context.Context, body []byte) error {
	var dispatch struct {
		Type    string `json:"event_type"`
		Payload struct {
			Source    looseText `json:"source-run-id"`
			Merge     looseText `json:"merge-run-id"`
			Run       looseText `json:"run-id"`
			Repo      looseText `json:"source-repository"`
			PR        looseText `json:"pr-number"`
			Requester looseText `json:"requested-by"`
			Comment   looseText `json:"comment-id"`
		} `json:"client_payload"`
	}
	if err := json.Unmarshal(body, &dispatch); err != nil {
		return refuse(ErrInvalid, "the body is not a dispatch: %v", err)
	}
	p := dispatch.Payload
	t := task{Repo: in.opts.Repos[0], RunID: string(cmp.Or(p.Merge, p.Run, p.Source)), SourceHint: string(p.Source)}
	if !result.ValidRunID(t.RunID) || result.IsLocal(t.RunID) || t.SourceHint != "" && !result.ValidRunID(t.SourceHint) {
		return refuse(ErrInvalid, "client_payload needs a GitHub run's ID in run-id, or in source-run-id and merge-run-id")
	}
	switch dispatch.Type {
	case "ingest-results", "ingest-agentic-results":
		t.Key = "run/" + t.RunID
	case "stage-results":
		var ours bool
		if t.Repo, ours = in.configuredOrRenamed(ctx, cmp.Or(string(p.Repo), t.Repo)); !ours {
			return refuse(ErrInvalid, "source-repository %q is not among this server's --repo", p.Repo)
		}
		t.PR, _ = strconv.Atoi(string(p.PR)) // without one there is nowhere to reply
		t.Stage, t.Vetted, t.Actor = true, true, cmp.Or(string(p.Requester), "dispatch")
		// A retried dispatch edits the same reply.
		t.Key = "dispatch/" + t.RunID + "/" + string(p.Comment)
	default:
		return refuse(ErrInvalid, "event_type %q is not ingest-results, ingest-agentic-results or stage-results", dispatch.Type)
	}
	return in.enqueue(ctx, t)
}

// judgeQueuedRun waits for a run to finish, then lets the policy give its state.
func (in *Ingester) judgeQueuedRun(ctx context.Context, t *task) error {
	located, err := in.locate(ctx, t.RunID, t.Repo)
	if err != nil {
		return err
	}
	if located.Status != "completed" {
		return errUnfinished
	}
	if err := in.fetchLocated(ctx, located, fetchOptions{actor: "github", judge: true, sourceHint: t.SourceHint}); err != nil {
		return err
	}
	l, err := in.ledger(ctx, t.RunID)
	if err != nil {
		return err
	}
	// A server that does not poll has only the queue to try again.
	if l.Judged < located.Attempt || l.Reuse.Retry && !l.Retracted {
		return fmt.Errorf("some results of run %s could not be fetched yet", t.RunID)
	}
	run := in.View().Run(t.RunID)
	ofPR := run.PR != 0 && (run.Event == "pull_request" || in.policy.isSweep(located))
	if !in.opts.ReviewComments || !ofPR || run.Empty() && len(run.FailedEvals) == 0 {
		return nil
	}
	body, err := in.withReview(ctx, run, fmt.Sprintf("Results of run %s, attempt %d: [curves](%s) and [evals](%s).",
		run.ID, run.Attempt, in.opts.PublicURL+run.ChartPath(), in.opts.PublicURL+run.EvalsPath()))
	if err != nil {
		return err
	}
	return in.reply(ctx, "review/"+run.ID, run.Repo, run.PR, body)
}
