package github

import (
	"context"
	"fmt"
	"time"
	"unicode/utf8"

	gh "github.com/google/go-github/v93/github"
)

// MaxCommentLength is the most characters that GitHub takes in a comment.
const MaxCommentLength = 65536

// Comment is a comment on a pull request or an issue.
type Comment struct {
	ID     int64
	Body   string
	Author string
	// Association is OWNER, MEMBER, COLLABORATOR and so on. It is not a permission.
	Association string
	CreatedAt   time.Time
}

// Comments lists the comments of a pull request, oldest first.
func (c *Client) Comments(ctx context.Context, repo string, n int) ([]Comment, error) {
	readPage := func(ctx context.Context, owner, name string, page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		return c.api.Issues.ListComments(ctx, owner, name, n, &gh.IssueListCommentsOptions{ListOptions: page})
	}
	comments, err := list(ctx, c, repo, readPage)
	return distinct(comments, convertComment), wrap(err, "list the comments of pull request %d", n)
}

// PostComment comments on a pull request and gives the comment's ID. After
// ErrUnavailable the comment may or may not exist, so it is not sent again.
func (c *Client) PostComment(ctx context.Context, repo string, n int, body string) (int64, error) {
	post := func(ctx context.Context, owner, name string) (*gh.IssueComment, *gh.Response, error) {
		return c.api.Issues.CreateComment(ctx, owner, name, n, gh.IssueCommentRequest{Body: body})
	}
	var posted *gh.IssueComment
	err := checkCommentLength(body)
	if err == nil {
		err = c.retry(ctx, func(error) bool { return false }, func() (err error) {
			posted, _, err = callOnce(ctx, c, c.CurrentName(repo), post)
			return err
		})
	}
	return posted.GetID(), wrap(err, "comment on pull request %d", n)
}

// EditComment replaces the text of a comment.
func (c *Client) EditComment(ctx context.Context, repo string, id int64, body string) error {
	edit := func(ctx context.Context, owner, name string) (*gh.IssueComment, *gh.Response, error) {
		return c.api.Issues.UpdateComment(ctx, owner, name, id, gh.IssueCommentRequest{Body: body})
	}
	err := checkCommentLength(body)
	if err == nil {
		_, _, err = call(ctx, c, c.CurrentName(repo), edit)
	}
	return wrap(err, "edit comment %d", id)
}

func checkCommentLength(body string) error {
	if utf8.RuneCountInString(body) > MaxCommentLength {
		return fmt.Errorf("%w of %d characters", ErrTooLarge, MaxCommentLength)
	}
	return nil
}

func convertComment(comment *gh.IssueComment) Comment {
	return Comment{
		ID:          comment.GetID(),
		Body:        comment.GetBody(),
		Author:      comment.GetUser().GetLogin(),
		Association: comment.GetAuthorAssociation(),
		CreatedAt:   comment.GetCreatedAt().UTC(),
	}
}
