package github

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	gh "github.com/google/go-github/v93/github"
)

// Event is a webhook delivery.
type Event struct {
	// Kind is the X-GitHub-Event header.
	Kind   string
	Action string
	Repo   string
	// Run is set for workflow_run.
	Run Run
	// PR and Comment are set for issue_comment. PR is 0 when the comment is on an issue.
	PR      int
	Comment Comment
}

// ValidSignature checks an X-Hub-Signature-256 header in constant time.
// Nothing is valid under an empty secret.
func ValidSignature(secret string, body []byte, header string) bool {
	return secret != "" && strings.HasPrefix(header, "sha256=") && gh.ValidateSignature(header, body, []byte(secret)) == nil
}

// ParseEvent reads a workflow_run or issue_comment delivery. Any other kind
// gives only Kind.
func ParseEvent(kind string, body []byte) (Event, error) {
	event := Event{Kind: kind}
	var err error
	switch kind {
	case "workflow_run":
		err = event.readRun(body)
	case "issue_comment":
		err = event.readComment(body)
	}
	return event, wrap(err, "read the %s event", kind)
}

func (e *Event) readRun(body []byte) error {
	var payload gh.WorkflowRunEvent
	if err := json.Unmarshal(body, &payload); err != nil {
		return err
	}
	if payload.GetWorkflowRun().GetID() == 0 {
		return errors.New("it names no run")
	}
	e.Action = payload.GetAction()
	e.Repo = payload.GetRepo().GetFullName()
	e.Run = convertRun(payload.WorkflowRun)
	e.Run.Repo = cmp.Or(e.Run.Repo, e.Repo)
	return nil
}

func (e *Event) readComment(body []byte) error {
	var payload gh.IssueCommentEvent
	if err := json.Unmarshal(body, &payload); err != nil {
		return err
	}
	if payload.Issue == nil || payload.Comment == nil {
		return errors.New("it names no comment")
	}
	e.Action = payload.GetAction()
	e.Repo = payload.GetRepo().GetFullName()
	e.Comment = convertComment(payload.Comment)
	if payload.Issue.IsPullRequest() {
		e.PR = payload.Issue.GetNumber()
	}
	return nil
}
