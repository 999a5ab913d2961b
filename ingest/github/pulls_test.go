package github

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

func TestMergedPullRequest(t *testing.T) {
	server, client := start(t)
	first := server.AddRun(standin.Run{PR: 7, Branch: "tune"})
	second := server.AddRun(standin.Run{PR: 7})
	want := PullRequest{
		Number: 7, Branch: "tune", HeadRepo: repo, HeadSHA: second.SHA, Labels: []string{standin.SweepLabel},
		Title: first.Title, Author: first.Actor, URL: standin.PullRequestURL(repo, 7),
	}
	pr, err := client.PullRequest(t.Context(), repo, 7)
	wantError(t, err, nil)
	wantEqual(t, pr, want)
	commits, err := client.PullRequestCommits(t.Context(), repo, 7)
	wantError(t, err, nil)
	wantEqual(t, commits, []string{first.SHA, second.SHA})

	merge := server.AddMergeRun(standin.Merge{Source: second.ID})
	want.Merged, want.ClosedAt = true, merge.CreatedAt
	prs, err := client.PullRequestsOfCommit(t.Context(), repo, merge.SHA)
	wantError(t, err, nil)
	wantEqual(t, prs, []PullRequest{want})
	log, _, err := client.JobLog(t.Context(), repo, merge.Jobs[0].ID, 1000)
	wantError(t, err, nil)
	wantEqual(t, strings.Contains(string(log), fmt.Sprintf(`"reuse-source-run-id": "%d",`, second.ID)), true)

	_, err = client.PullRequest(t.Context(), repo, 8)
	wantError(t, err, ErrNotFound)
}

func TestLabelsAt(t *testing.T) {
	server, client := start(t)
	second := func(n int) time.Time { return noon.Add(time.Duration(n) * time.Second) }
	server.AddPullRequest(standin.PullRequest{Number: 7, Labels: []string{"amd"}, LabelEvents: []standin.LabelEvent{
		{Label: "sweep", At: second(0)}, {Label: "sweep", Removed: true, At: second(10)}, {Label: "sweep", At: second(19)},
	}})
	for at, want := range map[int]string{-1: "amd", 0: "amd sweep", 10: "amd", 18: "amd", 19: "amd sweep"} {
		labels, err := client.LabelsAt(t.Context(), repo, 7, second(at))
		wantError(t, err, nil)
		wantEqual(t, strings.Join(labels, " "), want)
	}
}

func TestCanWrite(t *testing.T) {
	server, client := start(t)
	for user, want := range map[string]bool{"admin": true, "write": true, "read": false, "none": false, "stranger[bot]": false} {
		if user != "stranger[bot]" {
			server.SetPermission(user, user)
		}
		can, err := client.CanWrite(t.Context(), repo, user)
		wantError(t, err, nil)
		wantEqual(t, can, want)
	}
	_, err := connect(t, Options{BaseURL: server.URL}).CanWrite(t.Context(), repo, "admin")
	wantError(t, err, ErrNoToken)
}

func TestPostThenEditComment(t *testing.T) {
	server, client := start(t)
	server.AddPullRequest(standin.PullRequest{Number: 7, Comments: make([]standin.Comment, 120)})
	id, err := client.PostComment(t.Context(), repo, 7, "working")
	wantError(t, err, nil)
	longest := strings.Repeat("é", MaxCommentLength)
	server.Fail("PATCH", http.StatusBadGateway, 1)
	wantError(t, client.EditComment(t.Context(), repo, id, longest), nil)
	wantError(t, client.EditComment(t.Context(), repo, id, longest+"!"), ErrTooLarge)

	comments, err := client.Comments(t.Context(), repo, 7)
	wantError(t, err, nil)
	kept := server.Comments(7)[120]
	wantEqual(t, comments[120:], []Comment{{ID: id, Body: longest, Author: standin.Bot, Association: "NONE", CreatedAt: kept.CreatedAt}})
	wantEqual(t, kept.Edits, 1)
}

func TestPostIsRepeatedOnlyWhenSurelyRefused(t *testing.T) {
	server, client := start(t)
	server.AddPullRequest(standin.PullRequest{Number: 7})
	post := func(want error) {
		t.Helper()
		_, err := client.PostComment(t.Context(), repo, 7, "text")
		wantError(t, err, want)
	}
	server.Fail("POST", http.StatusBadGateway, 1)
	post(ErrUnavailable)
	server.SecondaryRateLimit(time.Second, 1)
	post(nil)
	server.RefuseComments(true)
	post(ErrForbidden)
	wantStatuses(t, server, "POST", 502, 403, 201, 403)
	wantEqual(t, len(server.Comments(7)), 1)
}
