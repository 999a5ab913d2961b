package github

import (
	"bytes"
	"context"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// Quota is the state of the hourly rate limit.
type Quota struct {
	Limit     int
	Remaining int
	Reset     time.Time
}

// Quota gives the rate limit as of the last answer, and zero before any.
func (c *Client) Quota() Quota {
	c.limits.mu.Lock()
	defer c.limits.mu.Unlock()
	return c.limits.quota
}

// maxDoublings caps the wait for an unexplained limit at 16 minutes.
const maxDoublings = 4

// limits remembers what GitHub has said about its rate limits.
type limits struct {
	mu    sync.Mutex
	quota Quota
	until time.Time
	// doublings counts the limits in a row that named no time.
	doublings int
}

// wait sits out a limit that ends within longest, and reports a longer one.
func (l *limits) wait(ctx context.Context, longest time.Duration) error {
	l.mu.Lock()
	until := l.until
	l.mu.Unlock()
	switch left := time.Until(until); {
	case left <= 0:
		return nil
	case left > longest:
		return &RateLimitError{Until: until}
	}
	select {
	case <-time.After(time.Until(until)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// observe records an answer, and gives a RateLimitError if it is a limit.
func (l *limits) observe(status int, header http.Header, body []byte, now time.Time) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	quota, hasQuota := parseQuota(header)
	if hasQuota {
		l.quota = quota
	}
	if status != http.StatusForbidden && status != http.StatusTooManyRequests {
		l.doublings = 0
		return nil
	}
	var until time.Time
	seconds, err := strconv.Atoi(header.Get("Retry-After"))
	switch {
	case err == nil:
		until = now.Add(time.Duration(seconds) * time.Second)
	case hasQuota && quota.Remaining == 0:
		until = quota.Reset
		if !until.After(now) { // our clock is ahead of GitHub's
			until = now.Add(time.Second)
		}
	case status == http.StatusForbidden && !bytes.Contains(bytes.ToLower(body), []byte("rate limit")):
		return nil
	case !l.until.After(now): // parallel calls refused together count once
		until = now.Add(time.Minute << l.doublings)
		l.doublings = min(l.doublings+1, maxDoublings)
	}
	if until.After(l.until) {
		l.until = until
	}
	return &RateLimitError{Until: l.until}
}

func parseQuota(header http.Header) (Quota, bool) {
	var numbers [3]int
	for i, name := range []string{"X-Ratelimit-Limit", "X-Ratelimit-Remaining", "X-Ratelimit-Reset"} {
		var err error
		numbers[i], err = strconv.Atoi(header.Get(name))
		if err != nil {
			return Quota{}, false
		}
	}
	return Quota{Limit: numbers[0], Remaining: numbers[1], Reset: time.Unix(int64(numbers[2]), 0).UTC()}, true
}
