package server

import (
	"context"
	"io"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/server/internal/admit"
	"github.com/curvehouse/curvehouse/server/internal/api"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/budget"
)

// Waiting sets how long a program's request waits for a first fetch, and for a check.
func (s *Server) Waiting(data, check time.Duration) *Server {
	s.waits.data, s.waits.check, s.waits.adminCheck = data, check, check
	return s
}

// CookieUntil gives the cookie of a session that ends at a moment.
func (s *Server) CookieUntil(end time.Time) string {
	return sessionCookie + "=" + s.cookieOf(session{began: time.Now().UnixNano(), expiry: end})
}

// Routes lists every route.
func (s *Server) Routes() []*echo.Route { return s.echo.Routes() }

// RouteForReaders adds a page.
func (s *Server) RouteForReaders(path string, handler echo.HandlerFunc) {
	s.get(path, handler, s.readers)
}

// Stalling sets how long a visitor may take no more of an answer.
func (s *Server) Stalling(d time.Duration) { s.waits.stall = d }

// Crowded fills the visitors' room for heavy work for as long as ctx lasts, and has them wait only a moment for it.
func (s *Server) Crowded(ctx context.Context) {
	s.gates.visitors = admit.New(DefaultWorkBytes, 100*time.Millisecond)
	s.occupy(ctx, DefaultWorkBytes)
}

// Jammed has all the visitors' work wait for as long as ctx lasts.
func (s *Server) Jammed(ctx context.Context) (waiting func() int64) {
	s.gates.visitors = admit.New(1, time.Hour)
	s.occupy(ctx, 0)
	return s.gates.visitors.Queued
}

func (s *Server) occupy(ctx context.Context, bytes int64) {
	full := make(chan error)
	go func() {
		_ = s.gates.visitors.Do(ctx, func(ctx context.Context) error {
			full <- budget.Spend(ctx, bytes)
			<-ctx.Done()
			return nil
		})
	}()
	<-full
}

// RouteCached adds a cached answer that takes some work.
func (s *Server) RouteCached(path string, work func(context.Context) error) {
	s.get(path, func(c echo.Context) error {
		return s.sendCached(c, "", func(ctx context.Context, _ *store.View) (*answer, error) {
			if err := work(ctx); err != nil {
				return nil, err
			}
			return s.dataAnswer(ctx, api.JSON("done"))
		})
	})
}

// RouteBytes serves what content gives, as a cached answer.
func (s *Server) RouteBytes(path string, content func() []byte) {
	s.get(path, func(c echo.Context) error {
		return s.sendCached(c, "", func(ctx context.Context, _ *store.View) (*answer, error) {
			return s.dataAnswer(ctx, api.Response{ContentType: echo.MIMEOctetStream, Write: func(w io.Writer) error {
				_, err := w.Write(content())
				return err
			}})
		})
	})
}
