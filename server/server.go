// Package server is the HTTP side of Curvehouse: it routes a URL to a page or
// to the API, decides who may do what, and caches and sends the answer.
package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

// Options configure a Server.
type Options struct {
	Store    *store.Store
	Ingester *ingest.Ingester
	// Band is the noise band in percent; 0 means the default.
	Band float64
	// PublicURL is the site's address as its users know it.
	PublicURL string

	// Without an AdminToken, only the local socket may change anything.
	AdminToken, DispatchToken, WebhookSecret string
	// AdminTokenPrinted says that the token was made up at the start, and printed in a link.
	AdminTokenPrinted bool
	// Private makes reading need sign-in too. So does a run of a private repository, or a private Writer.
	Private bool
	// TrustedProxies may name the client in X-Forwarded-For.
	TrustedProxies []*net.IPNet
	// WorkBytes is about how much memory visitors' requests may hold at once, and the owner's again; 0 means the default.
	WorkBytes int64

	// Writer, when set, makes this a replica that hands changes to that server.
	Writer *url.URL
	// Demo, when not nil, labels every number as generated and lists pages to try.
	Demo []views.Link
	Log  *slog.Logger
}

// Server answers HTTP requests.
type Server struct {
	opts     Options
	echo     *echo.Echo
	cache    *cache
	previews previews
	replica  *replica
	metrics  *metrics
	waits    waits
	sessions *sessionBook
	// privateRuns spares each request a look at every run.
	privateRuns atomic.Pointer[privateRuns]
	gates       gates
	// instance tells this process's downloads from those of another version or replica.
	instance string
}

// New makes a server.
func New(opts Options) *Server {
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	opts.Band = cmp.Or(opts.Band, review.DefaultBand)
	s := &Server{opts: opts, echo: echo.New(), cache: newCache(), waits: defaultWaits, instance: rand.Text()}
	s.gates = newGates(cmp.Or(opts.WorkBytes, DefaultWorkBytes))
	s.metrics = newMetrics(opts.Ingester, s.gates.visitors)
	s.sessions = &sessionBook{store: opts.Store, isReplica: opts.Writer != nil}
	if opts.Writer != nil {
		s.replica = newReplica(opts.Writer, opts.Log)
	}
	e := s.echo
	e.HTTPErrorHandler = s.fail
	e.IPExtractor = echo.ExtractIPDirect()
	if len(opts.TrustedProxies) > 0 {
		trust := []echo.TrustOption{echo.TrustLoopback(false), echo.TrustLinkLocal(false), echo.TrustPrivateNet(false)}
		for _, network := range opts.TrustedProxies {
			trust = append(trust, echo.TrustIPRange(network))
		}
		e.IPExtractor = echo.ExtractIPFromXFFHeader(trust...)
	}
	e.Pre(normalise)
	logPanic := func(_ echo.Context, err error, stack []byte) error {
		opts.Log.Error("panic", "error", err, "stack", string(stack))
		return err
	}
	recoverPanics := middleware.RecoverWithConfig(middleware.RecoverConfig{DisableErrorHandler: true, LogErrorFunc: logPanic})
	e.Use(s.observe, recoverPanics, s.secure, s.identify, wholeQuery)
	s.routePages()
	s.routeAPI()
	s.routeAgents()
	s.routeAdmin()
	s.routeSignOuts()
	s.routeService()
	return s
}

// ServeHTTP answers a request from the network.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.echo.ServeHTTP(w, r) }

// SiteHeader tells a command on the local socket what address its links start with.
const SiteHeader = "X-Curvehouse-Site"

type localKey struct{}

// Local gives the handler for the data folder's socket. Whoever can open that
// owns the data, and so needs no token.
func (s *Server) Local() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(SiteHeader, s.opts.PublicURL)
		s.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), localKey{}, true)))
	})
}

// NewToken makes an admin token for a server that was given none.
func NewToken() string { return rand.Text() }

func isLocal(c echo.Context) bool { return c.Request().Context().Value(localKey{}) != nil }

// get routes GET and HEAD.
func (s *Server) get(path string, handler echo.HandlerFunc, guards ...echo.MiddlewareFunc) {
	pattern := strings.NewReplacer("{id}", ":id", "{number}", ":number").Replace(path)
	s.echo.Match([]string{http.MethodGet, http.MethodHead}, pattern, handler, guards...)
}

// normalise drops the old dashboard's prefixes and a trailing slash.
func normalise(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		u := c.Request().URL
		path := u.Path
		for _, prefix := range []string{"/infx", "/zh"} {
			if rest, ok := strings.CutPrefix(path+"/", prefix+"/"); ok {
				path = "/" + strings.TrimSuffix(rest, "/")
			}
		}
		path = cmp.Or(strings.TrimRight(path, "/"), "/")
		if path != u.Path {
			u.Path, u.RawPath = path, ""
		}
		return next(c)
	}
}

// wholeQuery refuses a garbled query string. Go would drop the bad part unseen,
// and with it a filter, or the one point that a retraction is meant for.
func wholeQuery(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if _, err := url.ParseQuery(c.Request().URL.RawQuery); err != nil {
			return &link.Error{Param: "in the query string", Cause: err}
		}
		return next(c)
	}
}

const (
	ownSources = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; " +
		"connect-src 'self'; base-uri 'none'; "
	contentPolicy = ownSources + "form-action 'self'; frame-ancestors 'none'"
	// embedPolicy is for the one page that other sites may frame, which can change nothing.
	embedPolicy = ownSources + "form-action 'none'; frame-ancestors *"
	// picturePolicy lets an SVG that is opened by itself keep its styles, and do nothing else.
	picturePolicy = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
	// patience is how long an ordinary request may take to arrive and to be sent.
	patience = 2 * time.Minute
)

// secure sets the headers that every answer has.
func (s *Server) secure(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		h := c.Response().Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("X-Frame-Options", "DENY")
		h.Set("Referrer-Policy", "same-origin")
		if strings.HasPrefix(s.opts.PublicURL, "https://") {
			h.Set("Strict-Transport-Security", "max-age=31536000")
		}
		method := c.Request().Method
		if wantsJSON(c) && method != http.MethodPost && s.audienceOf(s.opts.Store.View()) != adminsOnly {
			h.Set("Access-Control-Allow-Origin", "*")
			h.Set("Access-Control-Expose-Headers", "ETag, Content-Disposition, "+creditHeader)
			if method == http.MethodOptions {
				h.Set("Access-Control-Allow-Methods", "GET, HEAD")
				h.Set("Access-Control-Allow-Headers", "If-None-Match, Content-Type")
				return c.NoContent(http.StatusNoContent)
			}
		}
		return next(c)
	}
}

// allowTime replaces the server's timeouts for one request that is known to be long.
func allowTime(c echo.Context, d time.Duration) {
	control := http.NewResponseController(c.Response().Writer)
	// A writer without deadlines, as in a test, has nothing to extend.
	_ = control.SetReadDeadline(time.Now().Add(d))
	_ = control.SetWriteDeadline(time.Now().Add(d))
}

// HTTP wraps a handler in a server with timeouts.
func HTTP(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       patience,
		WriteTimeout:      patience,
		IdleTimeout:       patience,
		MaxHeaderBytes:    64 << 10,
	}
}

func (s *Server) routeService() {
	s.get("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	s.get("/readyz", func(c echo.Context) error {
		if err := s.opts.Store.Ping(c.Request().Context()); err != nil {
			s.opts.Log.Error("not ready", "error", err)
			return c.String(http.StatusServiceUnavailable, "the database does not answer\n")
		}
		if why := s.whyNobodyReads(); why != "" {
			return c.String(http.StatusServiceUnavailable, why+"\n")
		}
		return c.String(http.StatusOK, "ready\n")
	})
	s.get("/metrics", echo.WrapHandler(s.metrics.handler), s.readers)
	s.routeAssets()
}
