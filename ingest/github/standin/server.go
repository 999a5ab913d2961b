// Package standin is a stand-in for GitHub on loopback, for the demo and for
// tests. It answers the endpoints that the client uses as GitHub does, takes
// injected faults, and builds artifacts in the benchmark's own formats.
//
// A builder that is misused, say with an unknown run's ID, panics.
package standin

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"
)

// Repo is the repository of whatever names no other.
const Repo = "SemiAnalysisAI/InferenceX"

const (
	hourlyQuota = 5000
	// firstID is past 2³², as real IDs are.
	firstID = 30_000_000_001
)

// Server is a running stand-in. It is safe for concurrent use.
type Server struct {
	// URL is the API's base.
	URL string
	// Token is the one token that the API accepts.
	Token string

	api, storage *http.Server
	storageURL   string

	mu          sync.Mutex
	private     map[string]bool // by lower-case name; holds every repository
	permissions map[string]string
	renamed     map[string]string // the new names, by lower-case old name
	runs        map[int64]*Run
	pulls       map[int]*PullRequest
	signed      map[string][]byte
	nextID      int64
	lastTick    time.Time
	quota       quota
	faults      faults
	requests    []Request
}

// Start listens on two loopback ports: the API, and the storage that
// downloads redirect to.
func Start() (*Server, error) {
	s := &Server{
		Token:       "standin-" + rand.Text(),
		private:     map[string]bool{},
		permissions: map[string]string{},
		renamed:     map[string]string{},
		runs:        map[int64]*Run{},
		pulls:       map[int]*PullRequest{},
		signed:      map[string][]byte{},
		nextID:      firstID,
		quota:       quota{limit: hourlyQuota},
	}
	s.ensureRepo(Repo)
	var err error
	s.storage, s.storageURL, err = listen(http.HandlerFunc(s.serveStorage))
	if err != nil {
		return nil, err
	}
	s.api, s.URL, err = listen(s.routes())
	if err != nil {
		return nil, errors.Join(err, s.storage.Close())
	}
	return s, nil
}

func listen(handler http.Handler) (*http.Server, string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, "", fmt.Errorf("start the stand-in GitHub: %w", err)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it ends on Close
	return server, "http://" + listener.Addr().String(), nil
}

// Close stops the server and drops its connections.
func (s *Server) Close() {
	_ = s.api.Close()
	_ = s.storage.Close()
}

func (s *Server) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *Server) newID() int64 {
	s.nextID++
	return s.nextID - 1
}

// tick gives the present, but always a later second than before, so that
// things added without a time are in the order of their adding.
func (s *Server) tick() time.Time {
	s.lastTick = later(time.Now().UTC().Truncate(time.Second), s.lastTick.Add(time.Second))
	return s.lastTick
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// fill gives a zero field its default.
func fill[T comparable](field *T, value T) {
	var zero T
	if *field == zero {
		*field = value
	}
}
