package server

import (
	"time"

	"github.com/labstack/echo/v4"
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
