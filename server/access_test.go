package server_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/server"
)

// signIn gives the cookie of a browser that has signed in.
func (s *site) signIn() string {
	s.t.Helper()
	cookie, _, _ := strings.Cut(s.post("/login", "name=Ada&token="+adminToken).is(http.StatusSeeOther).Header().Get("Set-Cookie"), ";")
	return cookie
}

func (s *site) state(run string) string {
	s.t.Helper()
	return text(decode[object](s.get("/api/v1/runs/"+run, "Authorization", "Bearer "+adminToken))["state"])
}

// changePaths lists every route that changes something.
func (s *site) changePaths() []string {
	paths := []string{"/import"}
	for path, methods := range decode[struct{ Paths map[string]object }](s.get("/api/openapi.json")).Paths {
		if methods["post"] != nil {
			paths = append(paths, strings.Replace(path, "{id}", "201", 1)+"?reason=x")
		}
	}
	return paths
}

func TestChangesNeedTheAdminToken(t *testing.T) {
	s := world(t)
	cookie := s.signIn()
	closed := s.with(func(o *server.Options) { o.AdminToken, o.DispatchToken, o.WebhookSecret = "", "", "" })
	rotated := s.with(func(o *server.Options) { o.AdminToken = "another" })
	for _, path := range s.changePaths() {
		s.post(path, "").is(http.StatusUnauthorized)
		s.post(path, "", "Authorization", "Bearer wrong").is(http.StatusUnauthorized)
		s.post(path, "token="+adminToken, "Cookie", strings.Replace(cookie, "=", "=9", 1)).is(http.StatusUnauthorized)
		rotated.post(path, "", "Cookie", cookie).is(http.StatusUnauthorized)
		s.post(path, "", "Cookie", cookie, "Sec-Fetch-Site", "cross-site").is(http.StatusForbidden)
		s.post(path, "", "Cookie", cookie, "Origin", "http://other.example").is(http.StatusForbidden)
		closed.post(path, "", "Authorization", "Bearer ").is(http.StatusForbidden).says("CURVEHOUSE_ADMIN_TOKEN")
		if !strings.Contains(path, "dispatches") {
			s.post(path, "", "Authorization", "Bearer "+dispatchToken).is(http.StatusUnauthorized)
		}
	}
	s.get("/api/v1/runs/201/stage", "Cookie", cookie).is(http.StatusMethodNotAllowed)
	same(t, "a cookie with sign-in off", closed.post("/login", "token=").says("Sign-in is off").Header().Get("Set-Cookie"), "")
	closed.serve(must(s.github.RunWebhook(201, "completed").Request(t.Context(), "/webhooks/github", ""))).is(http.StatusForbidden)
	same(t, "the state", s.state("201"), "unofficial")
}

func TestSignIn(t *testing.T) {
	s := world(t)
	cookie := must(http.ParseSetCookie(s.get("/login?token=" + adminToken).is(http.StatusSeeOther).Header().Get("Set-Cookie")))
	same(
		t,
		"HttpOnly, SameSite and Secure",
		[]any{cookie.HttpOnly, cookie.SameSite, cookie.Secure},
		[]any{true, http.SameSiteLaxMode, false},
	)
	behindTLS := s.with(func(o *server.Options) { o.PublicURL = "https://curves.example" })
	same(
		t,
		"Secure behind TLS",
		must(
			http.ParseSetCookie(
				behindTLS.post("/login", "token="+adminToken, "Origin", "https://curves.example").Header().Get("Set-Cookie"),
			),
		).Secure,
		true,
	)
	s.post("/login", "token=wrong").is(http.StatusUnauthorized)
	s.post("/login", "token="+adminToken, "Sec-Fetch-Site", "cross-site").is(http.StatusForbidden)
	for next, want := range map[string]string{
		"/runs?pr=1":                 "/runs?pr=1",
		"https://other.example/runs": "/runs",
		"//other.example":            "/inference",
		`/\other.example`:            "/%5Cother.example",
		"/login":                     "/inference",
	} {
		same(t, next, s.post("/login", "token="+adminToken+"&next="+url.QueryEscape(next)).Header().Get("Location"), want)
	}
	same(t, "the age after signing out", must(http.ParseSetCookie(s.post("/logout", "").Header().Get("Set-Cookie"))).MaxAge, -1)

	signedIn := s.get("/runs/201", "Cookie", s.signIn())
	same(t, "a shared cache keeps an admin's page", !strings.Contains(signedIn.Header().Get("Cache-Control"), "private"), false)
	for _, secret := range []string{adminToken, dispatchToken, webhookSecret, s.github.Token} {
		for what, content := range map[string]string{
			"log":     s.log.String(),
			"cookie":  cookie.Value,
			"page":    signedIn.Body.String(),
			"metrics": s.get("/metrics").Body.String(),
			"refusal": s.get("/login?token=" + secret + "x").Body.String(),
		} {
			if strings.Contains(content, secret) {
				t.Errorf("the %s holds %s", what, secret)
			}
		}
	}
}

func TestPrivateSiteShowsNothingWithoutSignIn(t *testing.T) {
	s := world(t)
	private, cookie := s.with(func(o *server.Options) { o.Private = true }), s.signIn()
	for _, path := range append([]string{
		"/runs", "/staging", "/runs/201", "/runs/201/badge.svg", "/runs/201/jobs/1",
		"/points/" + s.firstPoint("201") + "/log", "/import",
	}, dataPages...) {
		private.get(path, "Cookie", cookie).is(http.StatusOK)
		same(t, path, private.get(path).is(http.StatusSeeOther).Header().Get("Location"), "/login?next="+url.QueryEscape(path))
	}
	for _, path := range []string{
		"/inference?format=json", "/inference?unofficialRun=888&format=csv", "/api/v1/runs", "/api/v1/export",
		"/api/openapi.json", "/metrics", "/api/v1/runs/201/check",
	} {
		same(
			t,
			path+" origins",
			private.get(path, "Authorization", "Bearer "+dispatchToken).
				is(http.StatusUnauthorized).
				Header().
				Get("Access-Control-Allow-Origin"),
			"",
		)
	}
	same(t, "requests to GitHub", len(s.github.Requests("/888")), 0)
	private.get("/healthz").is(http.StatusOK)
	private.get("/runs/201/jobs/1?%zz").is(http.StatusBadRequest).omits("201")
	same(
		t,
		"the sign-in page names the repository",
		strings.Contains(private.get("/login").is(http.StatusOK).Body.String(), "InferenceX"),
		false,
	)
}

func TestASessionEndsInTimeOrWithItsToken(t *testing.T) {
	s := world(t)
	s.signIn() // a new database ends the sessions before its first
	cookieUntil := server.New(s.options).CookieUntil
	current := cookieUntil(time.Now().Add(time.Hour))
	s.get("/import", "Cookie", current).is(http.StatusOK)
	s.get("/import", "Cookie", cookieUntil(time.Now().Add(-time.Second))).is(http.StatusSeeOther)
	s.get("/import", "Cookie", strings.Replace(current, "=", "=9", 1)).is(http.StatusSeeOther)
	s.with(func(o *server.Options) { o.AdminToken = "another" }).get("/import", "Cookie", current).is(http.StatusSeeOther)
}

func TestLocalSocketNeedsNoToken(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(preview(1, results(sweep(1))))
	local := s.with(func(o *server.Options) { o.AdminToken = "" })
	local.server = local.server.(*server.Server).Local()
	local.post("/api/v1/runs/1/stage", "", server.ActorHeader, "Ada").is(http.StatusOK).says(`"staged_by":"Ada"`)
	local.get("/api/v1/snapshot").is(http.StatusOK).says("DUCK")
}

func (s *site) eventually(run, state string) {
	s.t.Helper()
	deadline := time.Now().Add(time.Minute)
	for !strings.Contains(s.get("/api/v1/runs/"+run).Body.String(), `"state":"`+state) {
		time.Sleep(5 * time.Millisecond)
		if time.Now().After(deadline) {
			s.t.Fatalf("run %s never became %s: %s", run, state, s.log)
		}
	}
}

func TestWebhooksAndDispatchesQueueWork(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.github.AddRun(official(1, march(1, 8), results(sweep(1))))
	s.github.AddRun(official(2, march(2, 8), results(sweep(2))))
	deliver := func(secret string) reply {
		return s.serve(must(s.github.RunWebhook(1, "completed").Request(t.Context(), "/webhooks/github", secret)))
	}
	const dispatch = `{"event_type":"ingest-results","client_payload":{"run-id":"2","run-attempt":"1"}}`
	deliver("wrong").is(http.StatusUnauthorized)
	s.post("/api/v1/dispatches", dispatch, "Authorization", "Bearer "+webhookSecret).is(http.StatusUnauthorized)
	s.post("/api/v1/dispatches", "{", "Authorization", "Bearer "+dispatchToken).is(http.StatusBadRequest)
	s.get("/metrics").says("curvehouse_queue_length 0")

	deliver(webhookSecret).is(http.StatusAccepted)
	s.post("/api/v1/dispatches", dispatch, "Authorization", "token "+dispatchToken).is(http.StatusAccepted)
	s.get("/metrics").says("curvehouse_queue_length 2")
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() { defer close(done); s.options.Ingester.Run(ctx, 0) }()
	defer func() { stop(); <-done }()
	s.eventually("1", "official")
	s.eventually("2", "official")
}

func TestOnlyTrustedProxiesNameTheClient(t *testing.T) {
	s := world(t)
	_, proxies, _ := net.ParseCIDR("192.0.2.0/24") // where httptest's requests come from
	s.get("/healthz", "X-Forwarded-For", "198.51.100.1")
	s.with(func(o *server.Options) { o.TrustedProxies = []*net.IPNet{proxies} }).
		get("/healthz", "X-Forwarded-For", "198.51.100.2, 198.51.100.3")
	for address, want := range map[string]bool{"198.51.100.1": false, "198.51.100.2": false, "198.51.100.3": true} {
		same(t, address+" is taken for the client", strings.Contains(s.log.String(), "client="+address), want)
	}
}

func TestReplicaHandsChangesAndFirstFetchesToItsWriter(t *testing.T) {
	t.Parallel()
	writer := newSite(t)
	listener := httptest.NewServer(writer.server)
	defer listener.Close()
	replica := newSite(t, func(o *ingest.Options) {
		o.Archive, o.Replica = writer.archive, true
	}).with(func(o *server.Options) { o.Writer = must(url.Parse(listener.URL)) })
	writer.github.AddRun(preview(1, results(sweep(1))))

	replica.shows("/inference?unofficialRun=1", "b200_sglang/fp8@1")
	replica.get("/inference?unofficialRun=999&format=json").is(http.StatusNotFound)
	replica.post("/api/v1/runs/1/stage", "").is(http.StatusUnauthorized)
	replica.post("/api/v1/runs/1/stage", "", "Cookie", replica.signIn(), "Origin", "http://other.example").is(http.StatusForbidden)
	replica.post("/api/v1/runs/1/stage", "", "Cookie", replica.signIn(), "Origin", "http://example.com", "Accept", "text/html").
		is(http.StatusSeeOther)
	same(t, "states", list(writer.state("1"), replica.state("1")), "staged staged")
	replica.admin("/api/v1/runs/1/publish").is(http.StatusOK)
	same(t, "the replica's requests to GitHub", len(replica.github.Requests("")), 0)

	listener.Close()
	replica.shows("/inference", "b200_sglang/fp8@1")
	replica.admin("/api/v1/runs/1/retract?reason=x").is(http.StatusBadGateway).says("cannot reach its writer")
	replica.shows("/inference?unofficialRun=1,2", "b200_sglang/fp8@1")
	replica.get("/inference?unofficialRun=2").is(http.StatusBadGateway).says("cannot reach its writer")
}
