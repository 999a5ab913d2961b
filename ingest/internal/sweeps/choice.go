package sweeps

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
)

var reuseCommand = regexp.MustCompile(`(?m)^[ \t]*(?:/reuse-sweep-run(?:[ \t]+(\d+))?|(/use)[ \t]+(\d+))[ \t\r]*$`)

// maxAuthors bounds the permissions that one pull request's comments can make us look up.
const maxAuthors = 50

// Choice is a maintainer's command to take a sweep.
type Choice struct {
	// RunID is empty for the newest sweep that succeeded.
	RunID string
	// AnyPR admits a sweep of another pull request.
	AnyPR bool
	// Command and Comment are set by [Finder.LastChoice].
	Command string
	Comment github.Comment
}

// HasChoice reports whether a line of a comment chooses a sweep, whoever wrote it.
func HasChoice(body string) bool { return reuseCommand.MatchString(body) }

// Counting says which commands count.
type Counting struct {
	// Until leaves out later ones, unless it is zero.
	Until time.Time
	// ByAssociation takes /reuse-sweep-run as merges did before they had an ingest job:
	// from any member or collaborator, and only for a pull request's own sweeps.
	ByAssociation bool
}

// LastChoice gives the newest command on a pull request whose author may give one, or nil.
func (f *Finder) LastChoice(ctx context.Context, repo string, pr int, counting Counting) (*Choice, error) {
	comments, err := f.GitHub.Comments(ctx, repo, pr)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(comments, func(a, b github.Comment) int { return a.CreatedAt.Compare(b.CreatedAt) })
	var refused []string
	for _, comment := range slices.Backward(comments) {
		matches := reuseCommand.FindAllStringSubmatch(comment.Body, -1)
		if len(matches) == 0 || !counting.Until.IsZero() && comment.CreatedAt.After(counting.Until) {
			continue
		}
		last := matches[len(matches)-1]
		choice := &Choice{RunID: last[1] + last[3], Command: cmp.Or(last[2], "/reuse-sweep-run"), Comment: comment}
		choice.AnyPR = choice.Command == "/use" || !counting.ByAssociation
		switch {
		case !choice.AnyPR:
			if slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, comment.Association) {
				return choice, nil
			}
		case slices.Contains(refused, comment.Author):
		case len(refused) == maxAuthors:
			return nil, refusal.Invalid("over %d people without write access have commented a command on PR %d", maxAuthors, pr)
		default:
			if allowed, err := f.GitHub.CanWrite(ctx, repo, comment.Author); allowed || err != nil {
				return choice, err
			}
			refused = append(refused, comment.Author)
		}
	}
	return nil, nil
}
