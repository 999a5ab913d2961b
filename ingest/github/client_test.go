package github

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

const repo = standin.Repo

var noon = time.Date(2026, 8, 24, 12, 0, 0, 0, time.UTC)

func start(t *testing.T) (*standin.Server, *Client) {
	t.Helper()
	server, err := standin.Start()
	wantError(t, err, nil)
	t.Cleanup(server.Close)
	return server, connect(t, Options{BaseURL: server.URL, Token: server.Token})
}

func connect(t *testing.T, options Options) *Client {
	t.Helper()
	options.Backoff = time.Millisecond
	client, err := New(options)
	wantError(t, err, nil)
	return client
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
	if got != nil && (strings.Contains(got.Error(), "standin-") || strings.Contains(got.Error(), "sig=")) {
		t.Errorf("error holds a secret: %v", got)
	}
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantStatuses(t *testing.T, server *standin.Server, match string, want ...int) {
	t.Helper()
	var got []int
	for _, request := range server.Requests(match) {
		got = append(got, request.Status)
	}
	wantEqual(t, got, want)
}

// lookUp makes the cheapest call.
func lookUp(t *testing.T, client *Client) error {
	_, err := client.Private(t.Context(), repo)
	return err
}

func TestNewNeedsABaseURL(t *testing.T) {
	for _, base := range []string{"", "localhost", "ftp://localhost", "http://"} {
		if _, err := New(Options{BaseURL: base}); err == nil {
			t.Errorf("New accepted %q", base)
		}
	}
}

func TestBaseURLIsUsedAsGiven(t *testing.T) {
	paths := make(chan string, 1)
	base := serve(t, func(_ http.ResponseWriter, r *http.Request) { paths <- r.URL.Path })
	wantError(t, lookUp(t, connect(t, Options{BaseURL: base + "/proxy"})), nil)
	wantEqual(t, <-paths, "/proxy/repos/"+repo)
}

func TestBadRepositoryNamesSendNothing(t *testing.T) {
	server, client := start(t)
	for _, name := range []string{"", "owner", "a/b/c", "a/..", "../b", "a/b?c"} {
		if _, err := client.Private(t.Context(), name); err == nil {
			t.Errorf("accepted %q", name)
		}
	}
	wantStatuses(t, server, "")
}

func TestAccess(t *testing.T) {
	server, client := start(t)
	server.SetPrivate(repo, true)
	private, err := client.Private(t.Context(), repo)
	wantError(t, err, nil)
	anonymous := connect(t, Options{BaseURL: server.URL})
	wantEqual(t, []bool{private, client.HasToken(), anonymous.HasToken()}, []bool{true, true, false})
	wantError(t, lookUp(t, anonymous), ErrNotFound)
	wantError(t, lookUp(t, connect(t, Options{BaseURL: server.URL, Token: "standin-revoked"})), ErrBadToken)
	server.Fail("", http.StatusForbidden, 1)
	wantError(t, lookUp(t, client), ErrForbidden)
	wantStatuses(t, server, "", 200, 404, 401, 403)
}

func TestRetriesAreBounded(t *testing.T) {
	server, client := start(t)
	server.Fail("", http.StatusBadGateway, 3)
	wantError(t, lookUp(t, client), nil)
	server.Fail("", http.StatusServiceUnavailable, standin.Always)
	wantError(t, lookUp(t, client), ErrUnavailable)
	wantStatuses(t, server, "", 502, 502, 502, 200, 503, 503, 503, 503)

	server.ClearFaults()
	server.SetDown(true)
	wantError(t, lookUp(t, client), ErrUnavailable)
	server.SetDown(false)
	wantError(t, lookUp(t, client), nil)
}

func TestTimeoutIsNotTheCallersDeadline(t *testing.T) {
	server, patient := start(t)
	server.SetLatency(time.Hour)
	err := lookUp(t, connect(t, Options{BaseURL: server.URL, Timeout: 20 * time.Millisecond}))
	wantError(t, err, ErrUnavailable)
	wantEqual(t, errors.Is(err, context.DeadlineExceeded), false)

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err = patient.Private(ctx, repo)
	wantError(t, err, context.DeadlineExceeded)
}

func TestTokenStaysOnItsHostAndPort(t *testing.T) {
	var elsewhere, renamed atomic.Value
	other := serve(t, func(_ http.ResponseWriter, r *http.Request) { elsewhere.Store(r.Header.Get("Authorization")) })
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/repositories/1" {
			http.Redirect(w, r, "/repositories/1", http.StatusMovedPermanently)
			return
		}
		renamed.Store(r.Header.Get("Authorization"))
		http.Redirect(w, r, other, http.StatusTemporaryRedirect)
	})
	client := connect(t, Options{BaseURL: base, Token: "dummy"})
	wantError(t, lookUp(t, client), nil)
	wantEqual(t, []any{renamed.Load(), elsewhere.Load()}, []any{"Bearer dummy", ""})

	if _, err := client.PostComment(t.Context(), repo, 1, "text"); err == nil {
		t.Error("a POST that was redirected into a GET counted as posted")
	}
}

func TestCacheIsBoundedInBytes(t *testing.T) {
	cache := newETagCache(250)
	for _, key := range []string{"a", "b", "a", "c"} {
		cache.Set(key, cachedAnswer{etag: key, body: make([]byte, 100)})
	}
	wantEqual(t, cache.EstimatedSize(), 2)
	wantEqual(t, cache.WeightedSize(), 2*102)
	cache.Set("huge", cachedAnswer{body: make([]byte, 300)})
	_, kept := cache.GetIfPresent("huge")
	wantEqual(t, kept, false)
	wantEqual(t, cache.WeightedSize() <= 250, true)
}
