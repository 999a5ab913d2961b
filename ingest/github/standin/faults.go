package standin

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Always is the count of requests that makes a fault last until ClearFaults.
const Always = -1

// Request is one entry of the request log.
type Request struct {
	Method string
	// Path includes the query. A download's is /storage/<artifact name> or /storage/log.
	Path string
	// Status is 0 when the connection was dropped.
	Status int
	// Authorized says that an Authorization header came with it.
	Authorized bool
	// Storage says that it went to the storage listener, not the API.
	Storage bool
}

func (r Request) matches(match string) bool { return strings.Contains(r.Method+" "+r.Path, match) }

// damage is what happens to a download's body.
type damage int

const (
	cut damage = iota + 1
	stalled
	corrupted
)

// fault replaces the answer to the next requests that match.
type fault struct {
	match  string
	left   int
	answer answer
	damage damage
	// carriedOut says that the request takes effect all the same.
	carriedOut bool
}

type faults struct {
	latency        time.Duration
	down           bool
	refuseComments bool
	pending        []*fault
	// held, when not nil, is closed to let the answers go.
	held chan struct{}
}

// take uses up the first fault that applies, or gives a zero one.
func (f *faults) take(request Request) fault {
	for _, fault := range f.pending {
		if fault.left != 0 && request.matches(fault.match) {
			fault.left--
			return *fault
		}
	}
	return fault{}
}

func (s *Server) inject(f fault) {
	s.locked(func() { s.faults.pending = append(s.faults.pending, &f) })
}

// Fail answers with a status the next n requests whose "METHOD /path?query"
// contains match. "/storage/<artifact name>" matches one artifact's download.
func (s *Server) Fail(match string, status, n int) {
	s.inject(fault{match: match, left: n, answer: refusal(status, http.StatusText(status))})
}

// LoseAnswers carries out the next n requests that match, as for Fail, and answers 502.
func (s *Server) LoseAnswers(match string, n int) {
	s.inject(fault{match: match, left: n, answer: refusal(http.StatusBadGateway, "Bad Gateway"), carriedOut: true})
}

// SecondaryRateLimit refuses the next n API requests. A retryAfter of zero
// sends no Retry-After header.
func (s *Server) SecondaryRateLimit(retryAfter time.Duration, n int) {
	limited := refusal(http.StatusForbidden, "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.")
	if retryAfter > 0 {
		limited.header = http.Header{"Retry-After": {fmt.Sprintf("%.0f", retryAfter.Seconds())}}
	}
	s.inject(fault{match: "/repos/", left: n, answer: limited})
}

// CutDownloads drops the connection halfway through the next n downloads.
func (s *Server) CutDownloads(n int) { s.inject(fault{match: storagePath, left: n, damage: cut}) }

// StallDownloads goes silent halfway through the next n downloads.
func (s *Server) StallDownloads(n int) { s.inject(fault{match: storagePath, left: n, damage: stalled}) }

// CorruptDownloads changes a byte in each of the next n downloads.
func (s *Server) CorruptDownloads(n int) {
	s.inject(fault{match: storagePath, left: n, damage: corrupted})
}

// SetLatency delays every answer, of the API and of storage.
func (s *Server) SetLatency(latency time.Duration) { s.locked(func() { s.faults.latency = latency }) }

// Hold keeps every answer back until release is called.
func (s *Server) Hold() (release func()) {
	held := make(chan struct{})
	s.locked(func() { s.faults.held = held })
	return sync.OnceFunc(func() { close(held) })
}

// SetDown makes both listeners drop every connection without an answer.
func (s *Server) SetDown(down bool) { s.locked(func() { s.faults.down = down }) }

// RefuseComments answers 403 to posting and editing comments.
func (s *Server) RefuseComments(refuse bool) { s.locked(func() { s.faults.refuseComments = refuse }) }

// ClearFaults ends every fault and latency, and refills the quota.
func (s *Server) ClearFaults() {
	s.locked(func() { s.faults, s.quota = faults{}, quota{limit: s.quota.limit} })
}

// quota is the primary rate limit. A 304 does not count against it.
type quota struct {
	limit, used int
	reset       time.Time
}

// SetQuota sets the primary rate limit, by default 5,000 requests an hour.
func (s *Server) SetQuota(limit, remaining int, reset time.Time) {
	s.locked(func() { s.quota = quota{limit: limit, used: limit - remaining, reset: reset.Truncate(time.Second)} })
}

// RateLimit uses up the primary rate limit until then, cut to a whole second.
func (s *Server) RateLimit(until time.Time) { s.SetQuota(hourlyQuota, 0, until) }

func (q *quota) renew(now time.Time) {
	if !now.Before(q.reset) {
		q.used = 0
		q.reset = now.Add(time.Hour).Truncate(time.Second)
	}
}

func (q *quota) describe(header http.Header) {
	header.Set("X-Ratelimit-Limit", strconv.Itoa(q.limit))
	header.Set("X-Ratelimit-Remaining", strconv.Itoa(q.limit-q.used))
	header.Set("X-Ratelimit-Used", strconv.Itoa(q.used))
	header.Set("X-Ratelimit-Reset", strconv.FormatInt(q.reset.Unix(), 10))
	header.Set("X-Ratelimit-Resource", "core")
}

// Requests gives, in order, the logged requests whose "METHOD /path?query"
// contains match. An empty match gives all.
func (s *Server) Requests(match string) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool { return !r.matches(match) })
}

// ClearRequests empties the request log.
func (s *Server) ClearRequests() { s.locked(func() { s.requests = nil }) }

// TokenLeaked reports whether a logged request took an Authorization header to storage.
func (s *Server) TokenLeaked() bool {
	return slices.ContainsFunc(s.Requests(""), func(r Request) bool { return r.Storage && r.Authorized })
}

// admit applies delays and downtime, and starts the request's log entry.
func (s *Server) admit(r *http.Request, storage bool) Request {
	request := Request{Method: r.Method, Path: r.URL.RequestURI(), Authorized: r.Header.Get("Authorization") != "", Storage: storage}
	var current faults
	s.locked(func() {
		current = s.faults
		if current.down {
			s.requests = append(s.requests, request)
		}
	})
	if current.down {
		panic(http.ErrAbortHandler)
	}
	if current.held != nil {
		select {
		case <-current.held:
		case <-r.Context().Done():
		}
	}
	select {
	case <-time.After(current.latency):
	case <-r.Context().Done():
	}
	return request
}
