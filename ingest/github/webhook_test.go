package github

import (
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

func TestValidSignature(t *testing.T) {
	// The test vector of GitHub's documentation.
	const secret, header = "It's a Secret to Everybody", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
	hook := standin.Webhook{Body: []byte("Hello, World!")}
	wantEqual(t, hook.Signature(secret), header)
	wantEqual(t, ValidSignature(secret, hook.Body, header), true)
	wantEqual(t, ValidSignature(secret, []byte("Hello, World?"), header), false)
	wantEqual(t, ValidSignature("", hook.Body, hook.Signature("")), false)
	for _, bad := range []string{"", "sha256=", header[:40], header[7:], hook.Signature("other"), strings.Replace(header, "256", "1", 1)} {
		wantEqual(t, ValidSignature(secret, hook.Body, bad), false)
	}
}

func wantEvent(t *testing.T, hook standin.Webhook, want Event) {
	t.Helper()
	event, err := ParseEvent(hook.Kind, hook.Body)
	wantError(t, err, nil)
	wantEqual(t, event, want)
}

func TestParseEvent(t *testing.T) {
	server, client := start(t)
	run, err := client.Run(t.Context(), repo, server.AddRun(standin.Run{PR: 7}).ID)
	wantError(t, err, nil)
	wantEvent(t, server.RunWebhook(run.ID, "completed"), Event{Kind: "workflow_run", Action: "completed", Repo: repo, Run: run})

	added := server.AddComment(7, standin.Comment{Body: "/stage-results", CreatedAt: noon})
	want := Event{Kind: "issue_comment", Action: "created", Repo: repo, PR: 7}
	want.Comment = Comment{ID: added.ID, Body: "/stage-results", Author: "reviewer", Association: "MEMBER", CreatedAt: noon}
	wantEvent(t, server.CommentWebhook(7, "created", added), want)
	want.PR = 0
	wantEvent(t, server.CommentWebhook(8, "created", added), want)

	wantEvent(t, standin.Webhook{Kind: "ping", Body: []byte("anything")}, Event{Kind: "ping"})
}

func TestParseEventRefusesBrokenBodies(t *testing.T) {
	for _, kind := range []string{"workflow_run", "issue_comment"} {
		for _, body := range []string{"", "{", "null", "{}", "[]"} {
			if _, err := ParseEvent(kind, []byte(body)); err == nil {
				t.Errorf("accepted %q as %s", body, kind)
			}
		}
	}
}
