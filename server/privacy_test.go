package server_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/server"
)

// pair is a writer, at an address that outlasts its restarts, and a replica of it.
type pair struct {
	writer, replica *site
	running         atomic.Pointer[site]
}

func newPair(t *testing.T, changes ...func(*ingest.Options)) *pair {
	p := &pair{writer: newSite(t, changes...)}
	p.running.Store(p.writer)
	address := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		running := p.running.Load()
		if running == nil {
			panic(http.ErrAbortHandler)
		}
		running.server.ServeHTTP(w, r)
	}))
	t.Cleanup(address.Close)
	p.replica = newSite(t, func(o *ingest.Options) { o.Archive, o.Replica = p.writer.archive, true })
	p.replica.options.Writer = must(url.Parse(address.URL))
	p.replica = p.replica.restarted()
	return p
}

func (s *site) restarted() *site { return s.with(func(*server.Options) {}) }

func (p *pair) startWriter(private bool) {
	p.writer = p.writer.with(func(o *server.Options) { o.Private = private })
	p.running.Store(p.writer)
}

func (p *pair) stopWriter() { p.running.Store(nil) }

// publish adds an official run, which the replica then reads from the archive.
func (p *pair) publish(id int64) {
	p.writer.add(official(id, march(int(id), 8), results(sweep(1))))
	must(0, p.replica.options.Ingester.CatchUp(context.Background()))
}

// follow does what serve does for a replica in the background.
func (s *site) follow() {
	ctx, stop := context.WithCancel(s.t.Context())
	done := make(chan struct{})
	go func() { defer close(done); s.server.(*server.Server).Follow(ctx) }()
	s.t.Cleanup(func() { stop(); <-done })
}

func (s *site) comesToAnswer(status int, path string, headers ...string) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); s.get(path, headers...).Code != status; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("%s never answered %d: %s", path, status, s.log)
		}
	}
}

// showsNothing asks every route there is as a visitor, so that a new one cannot be left unguarded.
func (s *site) showsNothing(refusals ...int) {
	s.t.Helper()
	open := []string{"/healthz", "/readyz", "/login", "/logout", "/static/:version/*", "/api/v1/snapshot", "/webhooks/github"}
	asked := 0
	for _, route := range s.server.(*server.Server).Routes() {
		if slices.Contains(open, route.Path) {
			continue
		}
		path := regexp.MustCompile(`:\w+`).ReplaceAllString(route.Path, "1")
		for _, query := range []string{"", "?format=json", "?format=svg", "?embed=1"} {
			r := s.send(route.Method, path+query, nil)
			toSignIn := strings.HasPrefix(r.Header().Get("Location"), "/login?")
			// These lead on without a look at the warehouse.
			leadsOn := r.Code == http.StatusFound || route.Path == "/pulls"
			if !toSignIn && !leadsOn && !slices.Contains(refusals, r.Code) {
				s.t.Errorf("%s %s answered %d", route.Method, path+query, r.Code)
			}
			lacks(s.t, r.Body.String()+r.Header().Get("X-Data-Source"), "InferenceX", "b200")
			asked++
		}
	}
	same(s.t, "hundreds of requests were made", asked > 300, true)
}

func TestAReplicaOfAPrivateWriterIsPrivate(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	p.startWriter(true)
	p.publish(1) // of a public repository
	p.replica.showsNothing(http.StatusUnauthorized)
	p.replica.get("/readyz").is(http.StatusOK)
	cookie := p.replica.signIn()
	for _, path := range []string{"/inference", "/inference?format=png", "/api/v1/runs", "/api/v1/export", "/metrics"} {
		header := p.replica.get(path, "Cookie", cookie).is(http.StatusOK).Header()
		holds(t, header.Get("Cache-Control"), "private")
		same(t, path+" origins", header.Get("Access-Control-Allow-Origin"), "")
	}

	tokenless := p.replica.with(func(o *server.Options) { o.AdminToken = "" })
	tokenless.showsNothing(http.StatusUnauthorized, http.StatusForbidden)
	tokenless.get("/inference").is(http.StatusForbidden).says("private", "CURVEHOUSE_ADMIN_TOKEN")
	tokenless.get("/readyz").is(http.StatusServiceUnavailable).says("CURVEHOUSE_ADMIN_TOKEN")
}

func TestAReplicaServesNothingUntilItKnows(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	p.publish(1)
	p.stopWriter()
	p.replica.showsNothing(http.StatusServiceUnavailable, http.StatusBadGateway, http.StatusUnauthorized)
	same(t, "when to ask again", p.replica.get("/api/v1/runs").says("cannot reach its writer").Header().Get("Retry-After"), "2")
	p.replica.get("/readyz").is(http.StatusServiceUnavailable).says("whether its runs are private")
	p.replica.get("/healthz").is(http.StatusOK)
	p.replica.asOwner("/api/v1/runs/1").is(http.StatusOK)

	p.running.Store(&site{server: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}) // a proxy's own page
	p.replica.get("/api/v1/runs").is(http.StatusServiceUnavailable)

	p.startWriter(false)
	p.replica.get("/readyz").is(http.StatusOK)
	p.replica.with(func(o *server.Options) { o.AdminToken = "" }).get("/api/v1/runs/1").is(http.StatusOK)
	p.replica.with(func(o *server.Options) { o.Private = true }).get("/api/v1/runs/1").is(http.StatusUnauthorized)
	p.stopWriter()
	p.replica.get("/api/v1/runs/1").is(http.StatusOK)

	// The writer may have come back as private, added this, and gone again.
	p.publish(2)
	p.replica.get("/api/v1/runs/2").is(http.StatusServiceUnavailable)
	p.startWriter(true)
	p.replica.get("/api/v1/runs/2").is(http.StatusUnauthorized)
}

func TestAReplicaFollowsItsWritersRestarts(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	p.publish(1)
	p.replica.follow()
	const page = "/inference?format=json"
	etag := p.replica.get(page).is(http.StatusOK).Header().Get("ETag")
	p.startWriter(true)
	p.replica.comesToAnswer(http.StatusUnauthorized, page) // though it is cached
	p.replica.get(page, "If-None-Match", etag).is(http.StatusUnauthorized)
	p.startWriter(false)
	p.replica.comesToAnswer(http.StatusOK, page)
}

func TestAPrivateRunMakesItsWarehousePrivate(t *testing.T) {
	t.Parallel()
	p := newPair(t, func(o *ingest.Options) { o.AllowPrivate = true })
	p.replica.get("/api/v1/runs").is(http.StatusOK)
	p.writer.github.SetPrivate(standin.Repo, true)
	p.publish(1)
	p.writer.get("/api/v1/runs").is(http.StatusUnauthorized)
	p.stopWriter()
	p.replica.get("/api/v1/runs").is(http.StatusUnauthorized)
}

func TestAnAnswerIsWithheldIfAPrivateRunOvertakesIt(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	p.replica.server.(*server.Server).RouteForReaders("/slow", func(c echo.Context) error {
		p.startWriter(true)
		p.publish(1)
		c.Response().Header().Set("X-Data-Source", "secret")
		defer c.Response().Flush()
		return c.String(http.StatusOK, "secret")
	})
	r := p.replica.get("/slow").is(http.StatusServiceUnavailable).says("ask again").omits("secret")
	same(t, "its headers", r.Header().Get("X-Data-Source"), "")
}
