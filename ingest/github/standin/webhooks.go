package standin

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"

	gh "github.com/google/go-github/v93/github"
)

// Webhook is one delivery. Sending it twice is a redelivery.
type Webhook struct {
	Kind     string
	Delivery string
	Body     []byte
}

// RunWebhook makes a workflow_run delivery of a run as it is now. The action
// is requested, in_progress or completed.
func (s *Server) RunWebhook(id int64, action string) Webhook {
	s.mu.Lock()
	defer s.mu.Unlock()
	run := s.wireRun(s.mustRun(id))
	return newWebhook("workflow_run", gh.WorkflowRunEvent{Action: &action, WorkflowRun: run, Repo: run.Repository, Sender: run.Actor})
}

// CommentWebhook makes an issue_comment delivery of a comment, which usually
// comes from AddComment. A number that is no pull request's is an issue in Repo.
func (s *Server) CommentWebhook(number int, action string, comment Comment) Webhook {
	s.mu.Lock()
	defer s.mu.Unlock()
	event := gh.IssueCommentEvent{Action: &action, Issue: &gh.Issue{Number: &number}, Comment: wireComment(comment), Repo: s.wireRepo(Repo)}
	event.Sender = event.Comment.User
	if pr, ok := s.pulls[number]; ok {
		event.Repo = s.wireRepo(pr.Repo)
		event.Issue.PullRequestLinks = &gh.PullRequestLinks{HTMLURL: new(PullRequestURL(pr.Repo, number))}
	}
	return newWebhook("issue_comment", event)
}

// PullRequestURL gives the address of a pull request's page.
func PullRequestURL(repo string, number int) string {
	return fmt.Sprintf("https://github.com/%s/pull/%d", repo, number)
}

func newWebhook(kind string, payload any) Webhook {
	return Webhook{Kind: kind, Delivery: rand.Text(), Body: marshal(payload)}
}

// Signature gives the delivery's X-Hub-Signature-256 header under a secret.
func (w Webhook) Signature(secret string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(w.Body)
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

// Request gives the delivery as GitHub would send it to a URL.
func (w Webhook) Request(ctx context.Context, url, secret string) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(w.Body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-GitHub-Event", w.Kind)
	request.Header.Set("X-GitHub-Delivery", w.Delivery)
	request.Header.Set("X-Hub-Signature-256", w.Signature(secret))
	return request, nil
}
