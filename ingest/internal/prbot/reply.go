package prbot

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/notes"
)

// ReplyPrefix starts the notes that keep the ID of each comment of ours, so that it is edited and
// never repeated. Until GitHub has given the ID, a note holds the comment's mark. They are not in the archive.
const ReplyPrefix = "reply/"

const (
	// markStart opens a line that readers do not see. The rest is random, so that nobody can post it first.
	markStart = "<!-- curvehouse "
	// longestBody leaves room for the mark.
	longestBody = github.MaxCommentLength - 100
)

// reply posts the comment that key names, or edits it if it has been posted.
func (b *Bot) reply(ctx context.Context, key, repo string, pr int, body string) error {
	key = ReplyPrefix + key
	id, err := b.postedComment(ctx, key, repo, pr)
	if err != nil {
		return err
	}
	if id != 0 {
		if err := b.GitHub.EditComment(ctx, repo, id, body); !errors.Is(err, github.ErrNotFound) {
			return err
		}
	}
	mark := markStart + rand.Text() + " -->"
	if err := notes.Put(ctx, b.Notes, key, mark); err != nil {
		return err
	}
	if id, err = b.GitHub.PostComment(ctx, repo, pr, body+"\n\n"+mark); err != nil {
		return err
	}
	return notes.Put(ctx, b.Notes, key, strconv.FormatInt(id, 10))
}

// postedComment gives the ID of a comment of ours, or 0. GitHub may have taken a comment and failed to say so.
func (b *Bot) postedComment(ctx context.Context, key, repo string, pr int) (int64, error) {
	noted, err := notes.Get(ctx, b.Notes, key)
	if err != nil || noted == "" {
		return 0, err
	}
	if !strings.HasPrefix(noted, markStart) {
		return strconv.ParseInt(noted, 10, 64)
	}
	comments, err := b.GitHub.Comments(ctx, repo, pr)
	if err != nil {
		return 0, err
	}
	for _, comment := range comments {
		if strings.Contains(comment.Body, noted) {
			return comment.ID, notes.Put(ctx, b.Notes, key, strconv.FormatInt(comment.ID, 10))
		}
	}
	return 0, nil
}
