package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"
)

// The kinds of failure, for errors.Is. No error holds the token or a signed URL.
var (
	ErrNotFound = errors.New("not found on GitHub: check the ID and the repository, and that the token may read it; " +
		"GitHub deletes runs after 90 days")
	ErrExpired = errors.New("expired on GitHub, which keeps artifacts and logs for 90 days: " +
		"re-run the workflow, or import a saved copy")
	ErrNoToken     = errors.New("GitHub needs a token for this, even in a public repository: set GITHUB_TOKEN")
	ErrBadToken    = errors.New("GitHub does not accept the token: set GITHUB_TOKEN to one that has not expired or been revoked")
	ErrForbidden   = errors.New("GitHub refused: check that the token may read Actions and, to comment, write to pull requests")
	ErrTooLarge    = errors.New("over the size limit")
	ErrUnavailable = errors.New("GitHub is unavailable: try again later")
)

// RateLimitError says that GitHub's primary or secondary rate limit was hit.
// Until then, calls fail without a request.
type RateLimitError struct{ Until time.Time }

func (e *RateLimitError) Error() string {
	return fmt.Sprintf("GitHub's rate limit is reached until %s UTC: try again then", e.Until.UTC().Format(time.DateTime))
}

// explain turns an error of go-github into one of this package.
func (c *Client) explain(err error) error {
	if limit, ok := errors.AsType[*RateLimitError](err); ok {
		if !c.HasToken() {
			return fmt.Errorf("%w, or set GITHUB_TOKEN for a higher limit", limit)
		}
		return limit
	}
	if errors.Is(err, ErrTooLarge) {
		return withoutURL(err)
	}
	if redirect, ok := errors.AsType[*gh.RedirectionError](err); ok {
		return fmt.Errorf("GitHub answered %d: if the repository was renamed, use its new name", redirect.StatusCode)
	}
	if answer, ok := errors.AsType[*gh.ErrorResponse](err); ok {
		return c.explainStatus(answer.Response.StatusCode, answer.Message)
	}
	return unavailable(err)
}

func (c *Client) explainStatus(status int, message string) error {
	said := fmt.Sprintf("status %d", status)
	if message != "" {
		if c.HasToken() {
			message = strings.ReplaceAll(message, c.options.Token, "[token]")
		}
		said += fmt.Sprintf(": %.200s", message)
	}
	denied := status == http.StatusUnauthorized || status == http.StatusForbidden
	switch {
	case status == http.StatusNotFound:
		return ErrNotFound
	case status == http.StatusGone:
		return ErrExpired
	case denied && !c.HasToken():
		return ErrNoToken
	case status == http.StatusUnauthorized:
		return ErrBadToken
	case status == http.StatusForbidden:
		return fmt.Errorf("%w (%s)", ErrForbidden, said)
	case status >= http.StatusInternalServerError || status == http.StatusRequestTimeout:
		return fmt.Errorf("%w (%s)", ErrUnavailable, said)
	}
	return fmt.Errorf("GitHub rejected the request (%s)", said)
}

var errTimeout = errors.New("no answer in time")

// unavailable reports a fault on the way. The cause is kept as text only, so
// that our own timeout is never taken for the caller's deadline.
func unavailable(cause error) error {
	if errors.Is(cause, context.DeadlineExceeded) {
		cause = errTimeout
	}
	return fmt.Errorf("%w (%s)", ErrUnavailable, withoutURL(cause).Error())
}

// withoutURL drops the URL that net/http adds to an error: it may be signed.
func withoutURL(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}

// wrap names the operation that failed, and passes nil through.
func wrap(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}
