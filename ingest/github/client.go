// Package github is the one client of GitHub's API. It hides paging, retries,
// rate limits and conditional requests, and gives its own small types.
//
// A repository is named "owner/name" everywhere.
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	gh "github.com/google/go-github/v93/github"

	"github.com/curvehouse/curvehouse/ingest/internal/retry"
)

const (
	defaultTimeout = 30 * time.Second
	defaultMaxWait = 10 * time.Second
	defaultBackoff = 500 * time.Millisecond
	maxAttempts    = 4
	userAgent      = "curvehouse"
)

// Options configure a Client. Zero values get defaults.
type Options struct {
	// BaseURL is the API's base. It is required, and used as given.
	BaseURL string
	Token   string
	// Timeout bounds one API request, and a download that makes no progress.
	Timeout time.Duration
	// MaxWait is the longest rate limit that a call waits out in place. A
	// longer one gives a RateLimitError.
	MaxWait time.Duration
	// Backoff is the delay before the first retry. It doubles with each.
	Backoff time.Duration
}

// Client calls GitHub. It is safe for concurrent use.
type Client struct {
	options Options
	api     *gh.Client
	// storage fetches signed URLs, and knows no token.
	storage *http.Client
	limits  *limits
	// renamed holds the new names of repositories, by their lower-case old ones.
	renamed *sync.Map
}

// New makes a client. It sends no request.
func New(options Options) (*Client, error) {
	base, err := url.Parse(options.BaseURL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("the GitHub API's address must be an http or https URL, such as https://api.github.com")
	}
	options.Timeout = cmp.Or(options.Timeout, defaultTimeout)
	options.MaxWait = cmp.Or(options.MaxWait, defaultMaxWait)
	options.Backoff = cmp.Or(options.Backoff, defaultBackoff)

	c := &Client{options: options, limits: &limits{}, storage: newStorageClient(), renamed: new(sync.Map)}
	transport := &apiTransport{next: newPool(), base: base, token: options.Token, limits: c.limits, cache: newETagCache(cacheBytes)}
	c.api, err = gh.NewClient(
		gh.WithHTTPClient(&http.Client{Transport: transport, CheckRedirect: checkAPIRedirect}),
		gh.WithURLs(&options.BaseURL, &options.BaseURL),
		gh.WithUserAgent(userAgent),
		gh.WithDisableRateLimitCheck(),
	)
	if err != nil {
		return nil, fmt.Errorf("set up the GitHub client: %w", err)
	}
	return c, nil
}

// HasToken reports whether the client has a token. Downloads need one.
func (c *Client) HasToken() bool { return c.options.Token != "" }

// Private reports whether a repository is private.
func (c *Client) Private(ctx context.Context, repo string) (bool, error) {
	found, _, err := call(ctx, c, repo, func(ctx context.Context, owner, name string) (*gh.Repository, *gh.Response, error) {
		return c.api.Repositories.Get(ctx, owner, name)
	})
	c.noteName(repo, found)
	return found.GetPrivate(), wrap(err, "look up %s", repo)
}

// CurrentName gives the name that a repository has taken since, as far as
// GitHub's answers have shown. It sends no request. A nil client knows of none.
func (c *Client) CurrentName(repo string) string {
	if c == nil {
		return repo
	}
	if name, renamed := c.renamed.Load(strings.ToLower(repo)); renamed {
		return name.(string)
	}
	return repo
}

// noteName learns of a renaming from the repository that answered for another.
func (c *Client) noteName(asked string, answered *gh.Repository) {
	switch name := answered.GetFullName(); {
	case strings.EqualFold(name, asked):
		c.renamed.Delete(strings.ToLower(asked))
	case repoPattern.MatchString(name):
		c.renamed.Store(strings.ToLower(asked), name)
	}
}

// request is one go-github call on a repository.
type request[T any] func(ctx context.Context, owner, name string) (T, *gh.Response, error)

// call makes a request that is safe to repeat.
func call[T any](ctx context.Context, c *Client, repo string, send request[T]) (value T, response *gh.Response, err error) {
	err = c.retry(ctx, transient, func() (err error) {
		value, response, err = callOnce(ctx, c, repo, send)
		return err
	})
	return value, response, err
}

var repoPattern = regexp.MustCompile(`^([\w-][\w.-]*)/(\.*[\w-][\w.-]*)$`)

// callOnce makes a request under the rate limit and the timeout.
func callOnce[T any](ctx context.Context, c *Client, repo string, send request[T]) (T, *gh.Response, error) {
	var none T
	parts := repoPattern.FindStringSubmatch(repo)
	if parts == nil {
		return none, nil, fmt.Errorf("%q is not a repository: write OWNER/NAME", repo)
	}
	if err := c.limits.wait(ctx, c.options.MaxWait); err != nil {
		return none, nil, err
	}
	bounded, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	value, response, err := send(bounded, parts[1], parts[2])
	if err != nil {
		return none, nil, c.explain(err)
	}
	return value, response, nil
}

// retry repeats try, a bounded number of times, after a short rate limit or
// an error that repeatable accepts.
func (c *Client) retry(ctx context.Context, repeatable func(error) bool, try func() error) error {
	return retry.Do(ctx, retry.Policy{Tries: maxAttempts, Delay: c.options.Backoff}, func() error {
		err := try()
		if limit, ok := errors.AsType[*RateLimitError](err); ok && time.Until(limit.Until) <= c.options.MaxWait {
			return retry.After(0, err) // the next try waits for it, as every call does
		}
		if err != nil && !repeatable(err) {
			return retry.Stop(err)
		}
		return err
	})
}

func transient(err error) bool { return errors.Is(err, ErrUnavailable) }
