package main

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// relay stands before a loopback server and can make it slow, dead or unreliable.
type relay struct {
	t     *testing.T
	url   string
	fault atomic.Pointer[fault]
}

// fault handles a request in place of next.
type fault func(w http.ResponseWriter, r *http.Request, next http.Handler)

func newRelay(t *testing.T, target string) *relay {
	t.Helper()
	address, err := url.Parse(target)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(address)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	r := &relay{t: t}
	r.mend()
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		(*r.fault.Load())(w, request, proxy)
	}))
	t.Cleanup(front.Close)
	r.url = front.URL
	return r
}

func (r *relay) set(f fault) { r.fault.Store(&f) }

func (r *relay) mend() {
	r.set(func(w http.ResponseWriter, request *http.Request, next http.Handler) { next.ServeHTTP(w, request) })
}

func (r *relay) down() {
	r.set(func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })
}

// hold keeps the requests whose path contains match waiting until release.
func (r *relay) hold(match string) (arrived func() bool, release func()) {
	var waiting atomic.Bool
	gate := make(chan struct{})
	r.set(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if strings.Contains(request.URL.Path, match) {
			waiting.Store(true)
			<-gate
		}
		next.ServeHTTP(w, request)
	})
	release = sync.OnceFunc(func() { close(gate) })
	r.t.Cleanup(release)
	return waiting.Load, release
}

// cut breaks off, halfway, the first download of each path that contains match.
func (r *relay) cut(match string) (cuts *atomic.Int64) {
	var seen sync.Map
	cuts = new(atomic.Int64)
	r.set(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if request.Method != http.MethodGet || !strings.Contains(request.URL.Path, match) {
			next.ServeHTTP(w, request)
			return
		}
		if _, again := seen.LoadOrStore(request.URL.Path, true); again {
			next.ServeHTTP(w, request)
			return
		}
		whole := httptest.NewRecorder()
		next.ServeHTTP(whole, request)
		for name, values := range whole.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(whole.Code)
		_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
		_ = http.NewResponseController(w).Flush()
		cuts.Add(1)
		panic(http.ErrAbortHandler)
	})
	return cuts
}
